"""Model induction, beside the inducer: take what is new, ask the model, apply what is sound.

Taking and applying are one short transaction each, and none is open while the model thinks.
"""

import asyncio
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial

import structlog
from pydantic import ValidationError

from awmd.core.induction.model.grounding import Change, Changes, Example, briefing
from awmd.core.induction.model.novelty import Due, ripe
from awmd.core.model.errors import Conflict, Defect, NotFound, Transient
from awmd.core.model.evidence import JudgedRun
from awmd.core.model.workflows import Workflow
from awmd.core.site.history import Cause
from awmd.core.site.state import MODEL_DUE
from awmd.llm.client import PATIENCE_SECONDS, ModelClient, Unusable
from awmd.pipeline import prompts
from awmd.pipeline.defects import contained
from awmd.pipeline.editing import Edit, Editor
from awmd.store import runs as stored_runs
from awmd.store.ledgers import sites_with_entries

PROMPT = prompts.load("induce")
_POLL_SECONDS = 1
_SITES_AT_ONCE = 4
_MAX_CHANGES = 12
# What brings out a bug is tried again so seldom, because each try may cost a call.
_REST_AFTER_DEFECT = timedelta(hours=1)

log = structlog.get_logger()


@dataclass(frozen=True)
class _Batch:
    namespace: str
    site: str
    shapes: list[str]
    examples: list[Example]
    related: list[Workflow]


class ModelInduction:
    def __init__(self, editor: Editor, model: ModelClient) -> None:
        self._editor = editor
        self._options = editor.options
        self._model = model
        # Sites on which a bug keeps any batch from being made, and when to try them again.
        self._resting: dict[int, datetime] = {}

    @property
    def enabled(self) -> bool:
        return self._model.enabled and self._options.model_induction != "off"

    async def run_forever(self) -> None:
        """For the inducer role. Any number of replicas may run it."""
        while True:
            with suppress(
                Transient, Defect
            ):  # The work is still in the store, and the cause has been logged.
                await self.run_once()
            await asyncio.sleep(_POLL_SECONDS)

    async def run_to_completion(self) -> int:
        """For `awmd learn`. Gives the number of changes. Raises `Transient` if the model stays away."""
        return await self.run_once(eager=True)

    async def run_once(self, *, eager: bool = False) -> int:
        """Works until nothing is ripe. If `eager`, a batch does not wait to fill up.

        If it met a bug, it raises `Defect` once all the other work is done.
        """
        if not self.enabled:
            return 0
        turns = asyncio.Semaphore(_SITES_AT_ONCE)

        async def work(site_id: int, namespace: str, name: str) -> int:
            async with turns:
                return await self._work_on(site_id, namespace, name, eager)

        sites = await asyncio.to_thread(sites_with_entries, self._editor.store.database, MODEL_DUE)
        now = datetime.now(UTC)
        awake = [site for site in sites if self._resting.get(site[0], now) <= now]
        results = await asyncio.gather(*(work(*site) for site in awake), return_exceptions=True)
        for result in results:
            if isinstance(result, BaseException) and not isinstance(result, NotFound | Conflict):
                raise result
        return sum(result for result in results if isinstance(result, int))

    async def _work_on(self, site_id: int, namespace: str, name: str, eager: bool) -> int:
        guard = partial(contained, "model_induction", namespace=namespace, site=name)
        changes, defect, size = 0, None, self._options.model_induction_runs
        try:
            with guard():
                while batch := await asyncio.to_thread(self._take, site_id, namespace, name, eager, size):
                    try:
                        with guard():
                            changes += await self._induce(batch)
                    except Defect as error:
                        # From here on one shape a call, so that only the one at fault rests.
                        rest = datetime.now(UTC) + _REST_AFTER_DEFECT if len(batch.shapes) == 1 else None
                        await asyncio.to_thread(self._put_back, batch, rest)
                        defect, size = error, 1
        except Defect:
            self._resting[site_id] = datetime.now(UTC) + _REST_AFTER_DEFECT
            raise
        if defect:
            raise defect
        return changes

    async def _induce(self, batch: _Batch) -> int:
        try:
            answer = await self._model.ask(
                "induce", PROMPT.text, briefing(batch.examples, batch.related), Changes
            )
        except Unusable as error:
            log.warning("model induction changed nothing", site=batch.site, cause=str(error))
            answer = Changes(changes=[])
        except (Transient, asyncio.CancelledError):
            with suppress(Transient):  # Then the hold runs out by itself.
                await asyncio.to_thread(self._put_back, batch)
            raise
        return await asyncio.to_thread(self._apply, batch, answer)

    def _take(self, site_id: int, namespace: str, name: str, eager: bool, size: int) -> _Batch | None:
        stored = self._editor.store.sites.ledger(site_id, MODEL_DUE, Due)
        # Looks first without the site's lock: every edit makes the inducer load the site again.
        if not self._ripe(stored, eager, size):
            return None
        held_for = timedelta(seconds=2 * self._model.options.model_timeout + PATIENCE_SECONDS)
        with self._editor.edit(namespace, name) as edit:
            authoring = edit.learner.induction.authoring
            while shapes := self._ripe(authoring.novelty.due, eager, size):
                examples = {key: _example(edit, key) for key in shapes}
                authoring.novelty.finish([key for key in shapes if not examples[key]], datetime.now(UTC))
                if found := {key: example for key, example in examples.items() if example}:
                    authoring.novelty.hold(shapes, until=datetime.now(UTC) + held_for)
                    shown = list(found.values())
                    return _Batch(namespace, name, list(found), shown, authoring.related(shown))
        return None

    def _ripe(self, due: Mapping[str, Due], eager: bool, size: int) -> list[str]:
        seconds = 0 if eager else self._options.model_induction_seconds
        return ripe(due, datetime.now(UTC), size, seconds)

    def _put_back(self, batch: _Batch, until: datetime | None = None) -> None:
        with self._editor.edit(batch.namespace, batch.site) as edit:
            edit.learner.induction.authoring.novelty.hold(batch.shapes, until=until)

    def _apply(self, batch: _Batch, answer: Changes) -> int:
        with self._editor.edit(batch.namespace, batch.site) as edit:
            authoring, now = edit.learner.induction.authoring, datetime.now(UTC)
            shown = [example.run.id for example in batch.examples]
            if len(_successes(edit, shown)) < len(set(shown)):  # One was forgotten or overruled meanwhile.
                edit.learner.induction.authoring.novelty.hold(batch.shapes, until=None)
                return 0
            alike = {
                id
                for key in batch.shapes
                if key in authoring.novelty.due
                for id in authoring.novelty.due[key].runs
            }
            runs = _successes(edit, alike | authoring.runs_behind(workflow.id for workflow in batch.related))
            made = 0
            for change in _well_formed(answer, len(batch.examples)):
                proposals = authoring.apply(change, batch.examples, runs)
                edit.learner.propose(proposals, batch.examples[change.run - 1].run)
                made += bool(proposals)
            authoring.novelty.finish(batch.shapes, now)
            reason = f"induced by {self._model.options.model} with prompt {PROMPT.version}"
            edit.learner.release(Cause("learned", reason, now, runs=tuple(shown)))
        log.info("model induction", site=batch.site, proposed=len(answer.changes), applied=made)
        return made


def _successes(edit: Edit, ids: Iterable[str]) -> list[JudgedRun]:
    runs = stored_runs.read(edit.connection, edit.site.namespace, set(ids), with_pages=True).values()
    return sorted((run for run in runs if run.succeeded), key=lambda run: (run.received_at, run.id))


def _example(edit: Edit, shape: str) -> Example | None:
    """The best-attested run of a shape. None once they have all expired."""
    runs = _successes(edit, edit.learner.induction.authoring.novelty.due[shape].runs)
    return Example(min(runs, key=lambda run: run.verdict.basis != "check")) if runs else None


def _well_formed(answer: Changes, examples: int) -> list[Change]:
    changes = []
    for document in answer.changes[:_MAX_CHANGES]:
        with suppress(ValidationError):
            changes.append(Change.model_validate(document))
    return [change for change in changes if 1 <= change.run <= examples]
