"""Prefect's goals, values and checks. The records that they name are seeded by seed.py."""

from bench.replay.prefect import scripts
from bench.replay.tasks import Kind

_MISSING_DEPLOYMENTS = [
    {"deployment": "inventory"},
    {"deployment": "orders-load-us"},
    {"deployment": "payroll"},
]

KINDS = (
    Kind(
        scripts.add_variable,
        ('Add the variable {name} with the value "{value}" and the tag {tag}',),
        ("name", "value", "tag"),
        taught=[
            ("export_bucket", "acme-exports", "finance"),
            ("alert_channel", "data-oncall", "ops"),
            ("model_stage", "candidate", "ml"),
        ],
        fresh=[
            ("archive_path", "s3://acme/archive", "storage"),
            ("report_owner", "Zoë Müller", "finance"),
            ("crm_instance", "emea-2", "sales"),
            ("digest_subject", "Sales & returns, this week", "marketing"),
        ],
        check="SELECT value ->> '$' = :value AND json(tags) = json_array(:tag)"
        " FROM variable WHERE name = :name",
        opposites=(
            'Remove the variable {name} with the value "{value}" and the tag {tag}',
            'Add the variable {name} with the value "{value}" and without the tag {tag}',
        ),
        condition='Add the variable {name} with the value "{value}" and the tag {tag}'
        " unless batch_size exists",
    ),
    Kind(
        scripts.limit_pool,
        ("Limit the work pool {pool} to {limit} concurrent flow runs",),
        ("pool", "limit"),
        taught=[("analytics", "10"), ("ingest", "7"), ("ml-training", "3")],
        fresh=[("reporting", "12"), ("staging", "2"), ("backfill", "25"), ("etl", "9")],
        check="SELECT concurrency_limit = CAST(:limit AS INTEGER) FROM work_pool WHERE name = :pool",
        opposites=(
            "Stop limiting the work pool {pool} to {limit} concurrent flow runs",
            "Is the work pool {pool} limited to {limit} concurrent flow runs?",
        ),
        condition="Limit the work pool {pool} to {limit} concurrent flow runs if it is paused",
        missing=[{"pool": "report"}, {"pool": "staging-eu"}, {"pool": "payroll"}],
    ),
    Kind(
        scripts.delete_deployment,
        ("Delete the deployment {deployment}",),
        ("deployment",),
        taught=[("churn-retrain",), ("partner-feed",), ("daily-revenue",)],
        fresh=[("inventory-load",), ("orders-load",), ("tax-archive",), ("crm-sync",)],
        check="SELECT count(*) = 0 FROM deployment WHERE name = :deployment",
        opposites=("Keep the deployment {deployment}", "Duplicate the deployment {deployment}"),
        condition="Delete the deployment {deployment} if it has a schedule",
        missing=_MISSING_DEPLOYMENTS,
    ),
    Kind(
        scripts.mark_run,
        ('Mark the flow run {run} as {state} with the reason "{reason}"',),
        ("run", "state", "reason"),
        taught=[
            ("amber-falcon", "Completed", "Finished by hand"),
            ("brisk-otter", "Cancelled", "No longer needed"),
            ("hasty-badger", "Failed", "The output was empty"),
        ],
        fresh=[
            ("daring-lynx", "Completed", "Rows were loaded before the crash"),
            ("fancy-walrus", "Failed", "Totals are off by 3%"),
            ("eager-marmot", "Crashed", "The node was evicted"),
            ("ivory-seal", "Cancelled", "Replaced by tonight's run"),
        ],
        check="SELECT state.name = :state AND state.message = :reason FROM flow_run AS run"
        " JOIN flow_run_state AS state ON state.id = run.state_id WHERE run.name = :run",
        opposites=(
            'Never mark the flow run {run} as {state} with the reason "{reason}"',
            'Mark the flow run {run} as anything but {state} with the reason "{reason}"',
        ),
        condition='Mark the flow run {run} as {state} with the reason "{reason}" if it is still running',
        missing=[{"run": "daring"}, {"state": "Archived"}, {"run": "quiet-moose"}],
    ),
    Kind(
        scripts.switch_limit,
        ("Make the global concurrency limit {limit} {state}",),
        ("limit", "state"),
        taught=[("crm-api", "inactive"), ("geocoder", "active"), ("mail-relay", "inactive")],
        fresh=[
            ("payments-api", "active"),
            ("sftp-upload", "inactive"),
            ("search-index", "active"),
            ("warehouse", "inactive"),
        ],
        check="SELECT active = (:state = 'active') FROM concurrency_limit_v2 WHERE name = :limit",
        opposites=(
            "Is the global concurrency limit {limit} {state}?",
            "Make all but the global concurrency limit {limit} {state}",
        ),
        condition="Make the global concurrency limit {limit} {state} if its slots are all taken",
        missing=[{"limit": "payments"}, {"limit": "sftp-uploads"}, {"limit": "payroll"}],
        needless=[{"state": "inactive"}, {"state": "active"}],
    ),
    Kind(
        scripts.delete_runs,
        ("Delete the flow runs {runs}",),
        ("runs",),
        taught=[
            (["calm-heron", "amber-falcon"],),
            (["brisk-otter", "gentle-ibis", "daring-lynx"],),
            (["eager-marmot", "hasty-badger"],),
        ],
        fresh=[
            (["fancy-walrus", "amber-falcon", "eager-marmot"],),
            (["daring-lynx", "calm-heron"],),
            (["hasty-badger", "brisk-otter", "fancy-walrus", "gentle-ibis"],),
            (["ivory-seal", "brisk-otter"],),
        ],
        check="SELECT count(*) = 0 FROM flow_run WHERE name IN (SELECT value FROM json_each(:runs))",
        opposites=("Retry the flow runs {runs}", "Delete all but the flow runs {runs}"),
        condition="Delete the flow runs {runs} if they are over a month old",
        missing=[
            {"runs": ["fancy", "amber"]},
            {"runs": ["daring-lynx-2", "calm-herons"]},
            {"runs": ["quiet-moose", "red-panda"]},
        ],
    ),
    Kind(
        scripts.add_schedule,
        ('Schedule the deployment {deployment} with the cron expression "{cron}"',),
        ("deployment", "cron"),
        taught=[
            ("billing-export", "0 6 1 * *"),
            ("crm-sync", "*/15 * * * *"),
            ("fraud-scoring", "30 2 * * 1"),
        ],
        fresh=[
            ("inventory-load", "0 4 * * *"),
            ("orders-load", "5 */2 * * *"),
            ("newsletter-stats", "45 7 * * 1-5"),
            ("weekly-digest", "0 9 * * 5"),
        ],
        check="SELECT active AND schedule ->> 'cron' = :cron FROM deployment_schedule"
        " JOIN deployment ON deployment.id = deployment_id WHERE name = :deployment",
        opposites=(
            'Unschedule the deployment {deployment} with the cron expression "{cron}"',
            'Find the deployment {deployment} with the cron expression "{cron}"',
        ),
        condition='Schedule the deployment {deployment} with the cron expression "{cron}" in Tokyo time',
        missing=_MISSING_DEPLOYMENTS,
    ),
    Kind(
        scripts.find_pool,
        ("Which work pool does the deployment {deployment} run on?",),
        ("deployment",),
        taught=[("billing-export",), ("churn-retrain",), ("crm-sync",)],
        fresh=[("inventory-load",), ("orders-load",), ("daily-revenue",), ("partner-feed",)],
        check="SELECT pool.name FROM deployment JOIN work_queue AS queue ON queue.id = work_queue_id"
        " JOIN work_pool AS pool ON pool.id = queue.work_pool_id WHERE deployment.name = :deployment",
        opposites=(
            "Which work queue does the deployment {deployment} run on?",
            "Change the work pool that the deployment {deployment} runs on",
        ),
        condition="Which work pool did the deployment {deployment} run on last year?",
        missing=_MISSING_DEPLOYMENTS,
        is_question=True,
    ),
)
