"""Every kind of state that is stored with a site, with its version and its upgrade.

A kind's name is part of the store format. Replicas of the last release drop a field that they do not know
when they write an entry, so what must outlive them goes into a kind of its own.
"""

from collections.abc import Callable, Mapping
from typing import Any

# Takes an entry's JSON from one version to the next.
Upgrade = Callable[[dict[str, Any]], dict[str, Any]]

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
MODEL_SHOWN = "model_shown"
MODEL_AUTHORED = "model_authored"
MODEL_GROUNDS = "model_grounds"

# Each durable kind's upgrades, in order. Its version is one more than their number.
DURABLE: Mapping[str, tuple[Upgrade, ...]] = {
    BLOCKS: (),
    CANDIDATES: (),
    HOSTS: (),
    VOTES: (),
    TRUST: (),
    REPLAY_OFF: (),
    TRACK_RECORDS: (),
    STANDING: (),
    CONTROL_TESTS: (),
    SUCCESS_RATES: (),
    RECENT_OUTCOMES: (),
    BROKEN: (),
    TRIALS: (),
    APPEALS: (),
    LIFT: (),
    SAVINGS: (),
    TASK_COSTS: (),
    NOT_LEARNING: (),
    PROBES: (),
    MODEL_DUE: (),
    MODEL_SHOWN: (),
    MODEL_AUTHORED: (),
    MODEL_GROUNDS: (),
}

# Derived: mining works it out from the stored runs. All of it has one version, which is part of each name, so
# that two releases never read each other's. `awmd relearn` is its upgrade.
DERIVED_VERSION = 2
TASKS = f"task.{DERIVED_VERSION}"
TASK_EXAMPLES = f"task_examples.{DERIVED_VERSION}"
TASK_USES = f"task_use.{DERIVED_VERSION}"
DEAD_ENDS = f"dead_end.{DERIVED_VERSION}"
WHOLE_RUNS = f"whole_run.{DERIVED_VERSION}"
CHECKED_TASKS = f"checked_task.{DERIVED_VERSION}"
CHECKED_EXAMPLES = f"checked_examples.{DERIVED_VERSION}"
DERIVED = (TASKS, TASK_EXAMPLES, TASK_USES, DEAD_ENDS, WHOLE_RUNS, CHECKED_TASKS, CHECKED_EXAMPLES)

# Derived state of earlier versions. It is never read. `relearn` drops it, and so does erasing a run.
OUTDATED = ("routine", "routine_instances", "routine_sighting", "routine_withdrawn", "dead_end")


def upgrades_of(kind: str) -> tuple[Upgrade, ...]:
    """Raises KeyError for a kind that is not listed here."""
    return () if kind in (*DERIVED, *OUTDATED) else DURABLE[kind]
