"""The catalogue of what each process counts. No label here takes a value from a run.

Figures for each site are read from the store instead, so that replicas agree on them.
"""

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

disable_created_metrics()  # type: ignore[no-untyped-call]

_QUICK = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
_SLOW = (0.1, 0.25, 0.5, 1, 2, 5, 10, 30, 60, 300, 1800, 7200)

RUNS_RECEIVED = Counter("awmd_runs_received_total", "Runs that the API handed to Kafka.")
CLIENT_DROPS = Counter(
    "awmd_client_dropped_runs_total", "Runs that clients say they dropped: from a full spool, or as invalid."
)
VERDICTS = Counter("awmd_verdicts_total", "Verdicts given by the judge.", ["verdict", "basis"])
RUNS = Counter(
    "awmd_runs_total", "Runs that reached the inducer: recorded, duplicate or forgotten.", ["result"]
)
VERSIONS = Counter("awmd_versions_total", "Versions committed, by what caused them.", ["kind"])
EVENTS_PUBLISHED = Counter("awmd_events_published_total", "Events published on the releases topic.", ["kind"])
CACHED_SITE_BYTES = Gauge("awmd_cached_site_bytes", "The estimated size of the sites in an inducer's memory.")
CONFLICTS = Counter("awmd_commit_conflicts_total", "Commits decided again because another writer came first.")
STAGE_SECONDS = Histogram(
    "awmd_stage_seconds", "Time that a stage works on one run.", ["stage"], buckets=_QUICK
)
RUN_TO_SERVED_SECONDS = Histogram(
    "awmd_run_to_served_seconds", "From a run's arrival to the commit of what it taught.", buckets=_SLOW
)

CONSUMER_LAG = Gauge("awmd_consumer_lag", "Messages that a consumer group has yet to commit.", ["stage"])
STORE_BEHIND = Gauge("awmd_store_behind", "1 while this inducer's store is catching up from Kafka.")
CONSUMED = Counter("awmd_consumed_total", "Messages that a stage finished.", ["stage"])
CONSUMER_STALLED_SECONDS = Gauge(
    "awmd_consumer_stalled_seconds", "How long this consumer has had work and finished none.", ["stage"]
)
DEAD_LETTERS = Counter("awmd_dead_letters_total", "Messages set aside as dead letters.", ["stage"])
DEFECTS = Counter(
    "awmd_defects_total",
    "Bugs in awmd that work went on past, in redaction, the judge, model, inducer, model_induction, prober"
    " or upkeep.",
    ["stage"],
)
RETRIES = Counter("awmd_retries_total", "Tries repeated because something was away.", ["stage"])

MODEL_CALLS = Counter("awmd_model_calls_total", "Calls to the model.", ["purpose", "result"])
MODEL_TOKENS = Counter("awmd_model_tokens_total", "Tokens sent and received.", ["purpose", "direction"])
MODEL_SECONDS = Histogram("awmd_model_call_seconds", "Time of one model call.", ["purpose"], buckets=_SLOW)
MODEL_WAITING = Gauge(
    "awmd_model_waiting", "Calls that wait, by reason: outage, rate_limit, quota or budget.", ["reason"]
)
MODEL_BUDGET_USED = Gauge(
    "awmd_model_budget_used_ratio", "The share of today's budget that all replicas have spent."
)
MODEL_CHANGES = Counter(
    "awmd_model_changes_total",
    "The model's changes to workflows: made, or refused for its form, workflow, words, slots or runs.",
    ["result"],
)
JUDGE_AUDITS = Counter(
    "awmd_judge_audits_total",
    "Checked runs that the model judged too: agree, disagree or abstain.",
    ["result"],
)
REDACTIONS = Counter("awmd_redactions_total", "Secrets removed from runs.", ["kind"])

PROBES = Counter(
    "awmd_probes_total",
    "Probes of workflows: ok, partial, healed, refused, missing, unchecked, login, captcha, outage or error.",
    ["result"],
)

MEMORY_SERVED = Counter("awmd_memory_served_total", "Requests for memory: hit, empty or stale.", ["result"])
HTTP_REQUESTS = Counter("awmd_http_requests_total", "HTTP requests answered.", ["route", "status"])
HTTP_SECONDS = Histogram("awmd_http_request_seconds", "Time to answer a request.", ["route"], buckets=_QUICK)
