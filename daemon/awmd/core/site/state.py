"""Every kind of state that is stored with a site.

A kind's name and its entries' fields are part of the store format: changing either takes a migration.
"""

# Durable: nothing could work it out again, so it is never lost. The policy and the summary are durable too,
# and stand in the site's own row.
BLOCKS = "block"
CANDIDATES = "candidate"
HOSTS = "hosts"
VOTES = "votes"
TRUST = "trust"
REPLAY_OFF = "replay_off"
TRACK_RECORDS = "track_record"
STANDING = "standing"
CONTROL_TESTS = "presence"
SUCCESS_RATES = "success_rate"
RECENT_OUTCOMES = "pulse"
BROKEN = "broken"
TRIALS = "trial"
APPEALS = "appeal"
LIFT = "lift"
SAVINGS = "savings"
TASK_COSTS = "task_cost"
NOT_LEARNING = "drought"
PROBES = "probes"
MODEL_DUE = "model_due"
MERGED = "merged"
NAMES = "model_names"
PARTS = "model_part"

# Derived: `awmd relearn` works it out from the stored runs.
TASKS = "task.3"
EXAMPLES = "task_examples.3"
DEAD_ENDS = "dead_end.2"
WHOLE_RUNS = "whole_run.3"
SHARING = "sharing"
DERIVED = (TASKS, EXAMPLES, DEAD_ENDS, WHOLE_RUNS, SHARING)
