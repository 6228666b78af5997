# Prometheus loads this file as it is. The chart narrows each `job` matcher to its own release.
groups:
  - name: awmd
    rules:
      - alert: AwmdConsumerStalled
        # The model stage waits by design, and has alerts of its own.
        # The second half finds a stage with no consumer left to report.
        expr: |
          max by (job, stage) (awmd_consumer_stalled_seconds{job=~".+", stage!="model"}) > 300
          or (
            max by (job, stage) (max_over_time(awmd_consumer_lag{job=~".+", stage!="model"}[1d]))
            unless max by (job, stage) (awmd_consumer_lag{job=~".+"})
          )
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: The {{ $labels.stage }} stage is stalled or gone.
          description: Memory is still served, but nothing new is learned.
          runbook_url: docs/runbooks.md#awmdconsumerstalled

      - alert: AwmdLagGrowing
        # Averages, because lag is a sawtooth that would keep restarting the wait.
        expr: |
          max by (job, stage) (avg_over_time(awmd_consumer_lag{job=~".+"}[5m])) > 1000
          and max by (job, stage) (avg_over_time(awmd_consumer_lag{job=~".+"}[5m]))
            > max by (job, stage) (avg_over_time(awmd_consumer_lag{job=~".+"}[5m] offset 10m))
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The {{ $labels.stage }} stage is falling behind.
          description: Runs that wait longer than their topic's retention are lost.
          runbook_url: docs/runbooks.md#awmdlaggrowing

      - alert: AwmdStoreBehind
        expr: max by (job) (awmd_store_behind{job=~".+"}) > 0
        labels:
          severity: warning
        annotations:
          summary: The store lacks runs that the inducers have finished.
          description: It is catching up from Kafka. Check that it is the right store.
          runbook_url: docs/runbooks.md#awmdstorebehind

      - alert: AwmdDeadLetters
        # The second half counts what a new process set aside before its first scrape.
        expr: |
          sum by (job, stage) (
            increase(awmd_dead_letters_total{job=~".+"}[15m]) > 0
            or (awmd_dead_letters_total{job=~".+"} > 0 unless last_over_time(awmd_dead_letters_total{job=~".+"}[1h] offset 15m))
          )
        labels:
          severity: warning
        annotations:
          summary: The {{ $labels.stage }} stage has set messages aside.
          description: They can be listed and replayed until the dead-letter topic's retention ends.
          runbook_url: docs/runbooks.md#awmddeadletters

      - alert: AwmdDefect
        # The second half counts a series that was born above 0.
        expr: |
          sum by (job, stage) (
            increase(awmd_defects_total{job=~".+"}[1h]) > 0
            or (awmd_defects_total{job=~".+"} > 0 unless last_over_time(awmd_defects_total{job=~".+"}[1h] offset 1h))
          )
        labels:
          severity: warning
        annotations:
          summary: The {{ $labels.stage }} stage met a bug in awmd, and went on.
          description: The run or site that brought it out waits for a fix. The log says where the bug is.
          runbook_url: docs/runbooks.md#awmddefect

      - alert: AwmdDriftUnrepaired
        # Looking back, so that a missed scrape or a rollout does not restart the wait.
        expr: max by (job, awmd_namespace, site) (max_over_time(awmd_site_trouble{job=~".+", concern="drift"}[5m]))
        for: 2h
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.awmd_namespace }}/{{ $labels.site }} has had broken workflows for two hours."
          description: The site has changed, and no successful run has shown the new way yet.
          runbook_url: docs/runbooks.md#awmddriftunrepaired

      - alert: AwmdAutomaticRollback
        # The daemon reports this concern for an hour.
        expr: max by (job, awmd_namespace, site) (max_over_time(awmd_site_trouble{job=~".+", concern="rolled back"}[5m]))
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.awmd_namespace }}/{{ $labels.site }} rolled a harmful revision back."
          description: The revision is out of service and blocked.
          runbook_url: docs/runbooks.md#awmdautomaticrollback

      - alert: AwmdReplayFailed
        # The daemon reports this concern for an hour.
        expr: max by (job, awmd_namespace, site) (max_over_time(awmd_site_trouble{job=~".+", concern="replay failed"}[5m]))
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.awmd_namespace }}/{{ $labels.site }} had a replay that a check failed."
          description: The replay made no stop, so it may have changed the wrong data.
          runbook_url: docs/runbooks.md#awmdreplayfailed

      - alert: AwmdNegativeLift
        expr: max by (job, awmd_namespace, site) (max_over_time(awmd_site_trouble{job=~".+", concern="negative lift"}[5m]))
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.awmd_namespace }}/{{ $labels.site }} does better without memory."
          description: The whole interval of memory's effect on success is below zero.
          runbook_url: docs/runbooks.md#awmdnegativelift

      - alert: AwmdModelDown
        expr: |
          (
            sum by (job) (increase(awmd_model_calls_total{job=~".+", result!="answered"}[5m])) > 0
            or sum by (job) (max_over_time(awmd_model_waiting{job=~".+", reason=~"outage|quota"}[5m])) > 0
          )
          unless sum by (job) (increase(awmd_model_calls_total{job=~".+", result="answered", purpose!="probe"}[5m])) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: The model has answered no call for ten minutes.
          description: Runs that need it wait in Kafka. Runs with their own outcome go on.
          runbook_url: docs/runbooks.md#awmdmodeldown

      - alert: AwmdBudgetSpent
        expr: max by (job) (max_over_time(awmd_model_budget_used_ratio{job=~".+"}[5m])) >= 1
        labels:
          severity: warning
        annotations:
          summary: Today's model budget is spent.
          description: Runs that need the model wait in Kafka until midnight UTC.
          runbook_url: docs/runbooks.md#awmdbudgetspent
