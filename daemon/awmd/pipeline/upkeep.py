"""What an inducer does by the clock, so that quiet sites are looked after too."""

import asyncio
import random
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime

import structlog

from awmd.core.model.errors import Defect, Transient
from awmd.core.release.reports import TrialReport
from awmd.core.site.state import TRIALS
from awmd.pipeline.defects import contained
from awmd.pipeline.editing import Editor
from awmd.pipeline.retention import RetentionOptions, prune
from awmd.store.ledgers import sites_with_entries

_TRIALS_SECONDS = 60
_RETENTION_SECONDS = 3600

log = structlog.get_logger()


def end_overdue_trials(editor: Editor, now: datetime) -> None:
    store = editor.store
    for site_id, namespace, name in sites_with_entries(store.database, TRIALS):
        with suppress(Defect), contained("upkeep", namespace=namespace, site=name):
            if any(
                trial.ends_by <= now for trial in store.sites.ledger(site_id, TRIALS, TrialReport).values()
            ):
                with editor.edit(namespace, name) as edit:
                    edit.learner.tick(now)


async def keep_ending_trials(editor: Editor) -> None:
    await _repeat(_TRIALS_SECONDS, lambda now: end_overdue_trials(editor, now))


async def keep_pruning(editor: Editor, options: RetentionOptions) -> None:
    await _repeat(_RETENTION_SECONDS, lambda now: prune(editor, options, now))


async def _repeat(seconds: float, job: Callable[[datetime], object]) -> None:
    while True:
        # Uneven, so that replicas that started together do not keep meeting.
        await asyncio.sleep(seconds * random.uniform(0.5, 1))
        try:
            await asyncio.to_thread(job, datetime.now(UTC))
        except Transient as error:
            log.warning("upkeep is put off", cause=str(error))
