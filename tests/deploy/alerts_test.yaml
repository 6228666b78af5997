# For `promtool test rules`. Each alert fires once, and stays quiet in the cases nearest to that.
rule_files: [../../helm/awmd/files/alerts.yaml]
evaluation_interval: 1m

tests:
  - name: one stalled replica is enough, and waiting for the model is no stall
    interval: 1m
    input_series:
      - {series: 'awmd_consumer_stalled_seconds{job="a", instance="1", stage="inducer"}', values: "0+60x20"}
      - {series: 'awmd_consumer_stalled_seconds{job="a", instance="2", stage="inducer"}', values: "0x20"}
      - {series: 'awmd_consumer_stalled_seconds{job="a", instance="3", stage="model"}', values: "0+60x20"}
    alert_rule_test:
      - {alertname: AwmdConsumerStalled, eval_time: 8m}
      - alertname: AwmdConsumerStalled
        eval_time: 12m
        exp_alerts: &stalled
          - exp_labels: {severity: critical, job: a, stage: inducer}
            exp_annotations:
              summary: The inducer stage is stalled or gone.
              description: Memory is still served, but nothing new is learned.
              runbook_url: docs/runbooks.md#awmdconsumerstalled

  - name: a stage with no consumer left is stalled, and one whose replica was replaced is not
    interval: 1m
    input_series:
      - {series: 'awmd_consumer_lag{job="a", instance="1", stage="inducer"}', values: "0x5 stale"}
      - {series: 'awmd_consumer_lag{job="b", instance="1", stage="inducer"}', values: "0x20"}
      - {series: 'awmd_consumer_lag{job="a", instance="2", stage="judge"}', values: "0x5 stale"}
      - {series: 'awmd_consumer_lag{job="a", instance="3", stage="judge"}', values: "_x7 0x20"}
    alert_rule_test:
      - {alertname: AwmdConsumerStalled, eval_time: 9m}
      - {alertname: AwmdConsumerStalled, eval_time: 15m, exp_alerts: *stalled}

  - name: lag that grows, and not lag that shrinks or that replicas only add up to
    interval: 1m
    input_series:
      - {series: 'awmd_consumer_lag{job="a", instance="1", stage="judge"}', values: "0+200x40"}
      - {series: 'awmd_consumer_lag{job="a", instance="2", stage="inducer"}', values: "90000-1000x40"}
      - {series: 'awmd_consumer_lag{job="b", instance="1", stage="judge"}', values: "600+5x40"}
      - {series: 'awmd_consumer_lag{job="b", instance="2", stage="judge"}', values: "600+5x40"}
    alert_rule_test:
      - {alertname: AwmdLagGrowing, eval_time: 15m}
      - alertname: AwmdLagGrowing
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, job: a, stage: judge}
            exp_annotations:
              summary: The judge stage is falling behind.
              description: Runs that wait longer than their topic's retention are lost.
              runbook_url: docs/runbooks.md#awmdlaggrowing

  - name: one dead letter fires, and then clears
    interval: 1m
    input_series:
      - {series: 'awmd_dead_letters_total{job="a", instance="1", stage="judge"}', values: "0x20 1x40"}
      - {series: 'awmd_dead_letters_total{job="a", instance="2", stage="inducer"}', values: "0x60"}
    alert_rule_test:
      - {alertname: AwmdDeadLetters, eval_time: 19m}
      - alertname: AwmdDeadLetters
        eval_time: 22m
        exp_alerts: &dead
          - exp_labels: {severity: warning, job: a, stage: judge}
            exp_annotations:
              summary: The judge stage has set messages aside.
              description: They can be listed and replayed until the dead-letter topic's retention ends.
              runbook_url: docs/runbooks.md#awmddeadletters
      - {alertname: AwmdDeadLetters, eval_time: 40m}

  - name: one inducer has seen that the store is behind, until it is rewound
    interval: 1m
    input_series:
      - {series: 'awmd_store_behind{job="a", instance="1"}', values: "1x10 0x10"}
      - {series: 'awmd_store_behind{job="a", instance="2"}', values: "0x20"}
    alert_rule_test:
      - alertname: AwmdStoreBehind
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, job: a}
            exp_annotations:
              summary: The store lacks runs that the inducers have finished.
              description: It is catching up from Kafka. Check that it is the right store.
              runbook_url: docs/runbooks.md#awmdstorebehind
      - {alertname: AwmdStoreBehind, eval_time: 15m}

  - name: a dead letter before the first scrape
    interval: 1m
    input_series:
      - {series: 'awmd_dead_letters_total{job="a", instance="1", stage="judge"}', values: "_x20 1x40"}
    alert_rule_test:
      - {alertname: AwmdDeadLetters, eval_time: 22m, exp_alerts: *dead}
      - {alertname: AwmdDeadLetters, eval_time: 40m}

  - name: a bug fires for an hour, also in a series that is born with it
    interval: 1m
    input_series:
      - {series: 'awmd_defects_total{job="a", instance="1", stage="inducer"}', values: "0x80 1x80"}
      - {series: 'awmd_defects_total{job="a", instance="1", stage="upkeep"}', values: "_x80 1x80"}
      - {series: 'awmd_defects_total{job="a", instance="1", stage="judge"}', values: "0x160"}
    alert_rule_test:
      - {alertname: AwmdDefect, eval_time: 79m}
      - alertname: AwmdDefect
        eval_time: 130m
        exp_alerts:
          - exp_labels: {severity: warning, job: a, stage: inducer}
            exp_annotations:
              summary: The inducer stage met a bug in awmd, and went on.
              description: The run or site that brought it out waits for a fix. The log says where the bug is.
              runbook_url: docs/runbooks.md#awmddefect
          - exp_labels: {severity: warning, job: a, stage: upkeep}
            exp_annotations:
              summary: The upkeep stage met a bug in awmd, and went on.
              description: The run or site that brought it out waits for a fix. The log says where the bug is.
              runbook_url: docs/runbooks.md#awmddefect
      - {alertname: AwmdDefect, eval_time: 150m}

  - name: drift that stays, once for all replicas and across a rollout, and not drift that is repaired
    interval: 1m
    input_series:
      - series: awmd_site_trouble{job="a", instance="1", awmd_namespace="n", site="shop", concern="drift"}
        values: 1x60 stale
      - series: awmd_site_trouble{job="a", instance="2", awmd_namespace="n", site="shop", concern="drift"}
        values: _x63 1x70
      - series: awmd_site_trouble{job="a", instance="3", awmd_namespace="n", site="shop", concern="drift"}
        values: _x63 1x70
      - series: awmd_site_trouble{job="a", instance="2", awmd_namespace="n", site="wiki", concern="drift"}
        values: 1x100 stale
      - series: awmd_site_trouble{job="a", instance="2", awmd_namespace="n", site="blog", concern="not learning"}
        values: 1x130
    alert_rule_test:
      - {alertname: AwmdDriftUnrepaired, eval_time: 90m}
      - alertname: AwmdDriftUnrepaired
        eval_time: 125m
        exp_alerts:
          - exp_labels: {severity: warning, job: a, awmd_namespace: "n", site: shop}
            exp_annotations:
              summary: n/shop has had broken workflows for two hours.
              description: The site has changed, and no successful run has shown the new way yet.
              runbook_url: docs/runbooks.md#awmddriftunrepaired

  - name: a rollback on a site that had no series before
    interval: 1m
    input_series:
      - series: awmd_site_trouble{job="a", instance="1", awmd_namespace="n", site="shop", concern="rolled back"}
        values: _x10 1x60 stale
    alert_rule_test:
      - {alertname: AwmdAutomaticRollback, eval_time: 5m}
      - alertname: AwmdAutomaticRollback
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning, job: a, awmd_namespace: "n", site: shop}
            exp_annotations:
              summary: n/shop rolled a harmful revision back.
              description: The revision is out of service and blocked.
              runbook_url: docs/runbooks.md#awmdautomaticrollback
      - {alertname: AwmdAutomaticRollback, eval_time: 80m}

  - name: a failed replay that two replicas report, and not another concern
    interval: 1m
    input_series:
      - series: awmd_site_trouble{job="a", instance="1", awmd_namespace="n", site="shop", concern="replay failed"}
        values: _x10 1x60 stale
      - series: awmd_site_trouble{job="a", instance="2", awmd_namespace="n", site="shop", concern="replay failed"}
        values: _x10 1x60 stale
      - series: awmd_site_trouble{job="a", instance="1", awmd_namespace="n", site="wiki", concern="drift"}
        values: 1x80
    alert_rule_test:
      - {alertname: AwmdReplayFailed, eval_time: 5m}
      - alertname: AwmdReplayFailed
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning, job: a, awmd_namespace: "n", site: shop}
            exp_annotations:
              summary: n/shop had a replay that a check failed.
              description: The replay made no stop, so it may have changed the wrong data.
              runbook_url: docs/runbooks.md#awmdreplayfailed
      - {alertname: AwmdReplayFailed, eval_time: 80m}

  - name: negative lift that lasts
    interval: 1m
    input_series:
      - series: awmd_site_trouble{job="a", instance="1", awmd_namespace="n", site="shop", concern="negative lift"}
        values: 1x40
      - series: awmd_site_trouble{job="a", instance="1", awmd_namespace="n", site="wiki", concern="negative lift"}
        values: 1x15 stale
    alert_rule_test:
      - {alertname: AwmdNegativeLift, eval_time: 15m}
      - alertname: AwmdNegativeLift
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, job: a, awmd_namespace: "n", site: shop}
            exp_annotations:
              summary: n/shop does better without memory.
              description: The whole interval of memory's effect on success is below zero.
              runbook_url: docs/runbooks.md#awmdnegativelift

  - name: a model that answers nothing, and not one that is flaky, idle or out of budget
    interval: 1m
    input_series:
      - {series: 'awmd_model_calls_total{job="a", result="answered"}', values: "0+9x5 45x24 50+9x10"}
      - {series: 'awmd_model_calls_total{job="a", result="outage"}', values: "0x5 3+3x24 75x10"}
      - {series: 'awmd_model_calls_total{job="a", result="answered", purpose="probe"}', values: "0+1x40"}
      - {series: 'awmd_model_calls_total{job="flaky", instance="1", result="outage"}', values: "0+3x40"}
      - {series: 'awmd_model_calls_total{job="flaky", instance="2", result="answered"}', values: "0+1x40"}
      - {series: 'awmd_model_calls_total{job="idle", result="outage"}', values: "0x5 1x35"}
      - {series: 'awmd_model_waiting{job="spent", reason="budget"}', values: "4x40"}
    alert_rule_test:
      - {alertname: AwmdModelDown, eval_time: 12m}
      - alertname: AwmdModelDown
        eval_time: 25m
        exp_alerts: &down
          - exp_labels: {severity: warning, job: a}
            exp_annotations:
              summary: The model has answered no call for ten minutes.
              description: Runs that need it wait in Kafka. Runs with their own outcome go on.
              runbook_url: docs/runbooks.md#awmdmodeldown
      - {alertname: AwmdModelDown, eval_time: 35m}

  - name: calls that wait a long time between tries
    interval: 1m
    input_series:
      - {series: 'awmd_model_waiting{job="a", reason="outage"}', values: "4x20"}
    alert_rule_test:
      - {alertname: AwmdModelDown, eval_time: 15m, exp_alerts: *down}

  - name: a spent budget, which replicas share and do not add up to
    interval: 1m
    input_series:
      - {series: 'awmd_model_budget_used_ratio{job="a", instance="1"}', values: "0.9x10 1x10 0x20"}
      - {series: 'awmd_model_budget_used_ratio{job="a", instance="2"}', values: "0.9x21 0x20"}
    alert_rule_test:
      - {alertname: AwmdBudgetSpent, eval_time: 9m}
      - alertname: AwmdBudgetSpent
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, job: a}
            exp_annotations:
              summary: Today's model budget is spent.
              description: Runs that need the model wait in Kafka until midnight UTC.
              runbook_url: docs/runbooks.md#awmdbudgetspent
      - {alertname: AwmdBudgetSpent, eval_time: 30m}
