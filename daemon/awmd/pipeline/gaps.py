"""Which runs the store should have, and does not."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from awmd.core.model.evidence import JudgedRun
from awmd.pipeline.retention import RetentionOptions
from awmd.store import forgettings
from awmd.store import runs as stored_runs
from awmd.store.store import Store


def recent(options: RetentionOptions, runs: Sequence[JudgedRun]) -> list[JudgedRun]:
    """Those whose ids are still kept. Of an older one, the store cannot tell whether it has had it."""
    oldest = datetime.now(UTC) - timedelta(options.keep_run_ids_days)
    return [run for run in runs if run.received_at > oldest]


def lacking(store: Store, options: RetentionOptions, runs: Sequence[JudgedRun]) -> list[JudgedRun]:
    """In their order. Not those that were forgotten, or whose ids are too old to be kept."""
    due = recent(options, runs)
    absent: set[tuple[str, str]] = set()
    for namespace in {run.namespace for run in due}:
        own = [run for run in due if run.namespace == namespace]
        with store.database.read() as connection:
            states = stored_runs.states(connection, namespace, [run.id for run in own])
            orders = forgettings.covering(connection, namespace, own)
        absent.update(
            (namespace, run.id)
            for run in own
            if states.get(run.id, "awaited") == "awaited" and not any(one.covers(run) for one in orders)
        )
    return [run for run in due if (run.namespace, run.id) in absent]
