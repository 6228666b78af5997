"""Model induction, beside the inducer: take what is new, ask the model, apply what is sound.

Taking and applying are one short transaction each, and none is open while the model thinks.
"""

import asyncio
import json
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Annotated, Any, get_args

import structlog
from pydantic import BaseModel, SkipValidation, ValidationError

from awmd.core.authoring.agenda import Due, pairs_in, ripe, section
from awmd.core.authoring.answers import Change, Refusal, RefusalKind
from awmd.core.judging.transcript import BYTES_PER_TOKEN
from awmd.core.learner import Learner
from awmd.core.model.errors import Conflict, Defect, NotFound, Transient
from awmd.core.model.proposals import Proposal
from awmd.core.site.history import Cause
from awmd.core.site.state import MODEL_DUE
from awmd.llm.client import PATIENCE_SECONDS, ModelClient, Unavailable, Unusable
from awmd.pipeline import prompts
from awmd.pipeline.defects import contained
from awmd.pipeline.editing import Edit, Editor
from awmd.pipeline.site_cache import SiteCache
from awmd.store import runs as stored_runs
from awmd.store.ledgers import sites_with_entries
from awmd.telemetry import metrics

PROMPT = prompts.load("induce")
_POLL_SECONDS = 1
_SITES_AT_ONCE = 4
_MAX_CHANGES = 24
_QUOTED_CHARS = 3000
_ASK = 'Now give your answer, as the one JSON object with the key "changes".'
_ASK_AGAIN = "Your other changes were made. These were refused. Give each again, mended, or leave it out:"
# What brings out a bug is tried again so seldom, because each try may cost a call.
_REST_AFTER_DEFECT = timedelta(hours=1)

log = structlog.get_logger()


class _Answer(BaseModel):
    # Each is checked by itself, so that one bad change does not cost the good ones.
    changes: list[Annotated[Change, SkipValidation]]


@dataclass(frozen=True)
class _Batch:
    namespace: str
    site: str
    # All are for everyone, or all for one user.
    shown: dict[str, Proposal]
    text: str

    @property
    def ids(self) -> list[str]:
        return list(self.shown)


@dataclass
class _Result:
    made: int
    # Each refused change, with the reason, as the model is told.
    refused: list[str]


class ModelInduction:
    def __init__(self, editor: Editor, model: ModelClient, cache: SiteCache | None = None) -> None:
        """`cache` is that of the inducer in this process."""
        self._editor = editor
        self._edit = partial(editor.edit_cached, cache) if cache else editor.edit
        self._options = editor.options
        self._model = model
        # Sites on which a bug keeps any batch from being made, and when to try them again.
        self._resting: dict[int, datetime] = {}
        for result in ("made", *get_args(RefusalKind)) if self.enabled else ():
            metrics.MODEL_CHANGES.labels(result)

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
                    except Unusable:
                        await asyncio.to_thread(self._put_back, batch)
                        size = 0
                    except Defect as error:
                        # From here on one workflow a call, so that only the one at fault rests.
                        rest = datetime.now(UTC) + _REST_AFTER_DEFECT if len(batch.ids) == 1 else None
                        await asyncio.to_thread(self._put_back, batch, rest)
                        defect, size = error, 0
        except Defect:
            self._resting[site_id] = datetime.now(UTC) + _REST_AFTER_DEFECT
            raise
        if defect:
            raise defect
        return changes

    async def _induce(self, batch: _Batch) -> int:
        """Raises `Unusable` where a smaller batch may yet get an answer."""
        try:
            try:
                answer = await self._model.ask("induce", PROMPT.text, batch.text + _ASK, _Answer)
            except Unusable as error:
                log.warning("model induction got no usable answer", site=batch.site, cause=str(error))
                if len(batch.ids) > 1:
                    raise
                answer = _Answer(changes=[])
        except (Transient, asyncio.CancelledError):
            with suppress(Transient):  # Then the hold runs out by itself.
                await asyncio.to_thread(self._put_back, batch)
            raise
        result = await asyncio.to_thread(self._apply, batch, answer)
        if result.refused:
            told = "\n".join([batch.text + _ASK_AGAIN, *result.refused, "", _ASK])
            with suppress(Unusable, Unavailable):  # The drafts stay, and that is no loss.
                answer = await self._model.ask("induce", PROMPT.text, told, _Answer)
                result.made += (await asyncio.to_thread(self._apply, batch, answer)).made
        return result.made

    def _take(self, site_id: int, namespace: str, name: str, eager: bool, size: int) -> _Batch | None:
        """A `size` of 0 is one workflow."""
        stored = self._editor.store.sites.ledger(site_id, MODEL_DUE, Due)
        # Looks first without the site's lock: an edit makes another replica's inducer load the site again.
        if not self._ripe(stored, eager, size):
            return None
        held_for = timedelta(seconds=2 * self._model.options.model_timeout + PATIENCE_SECONDS)
        with self._edit(namespace, name) as edit:
            authoring = edit.learner.induction.authoring
            while due := self._ripe(authoring.due, eager, size):
                if batch := self._batch(edit.learner, due):
                    authoring.hold(batch.ids, until=datetime.now(UTC) + held_for)
                    return batch
        return None

    def _batch(self, learner: Learner, due: list[str]) -> _Batch | None:
        """What it leaves of `due` stays due, unless it can never be shown."""
        authoring, room = learner.induction.authoring, self._options.model_induction_tokens * BYTES_PER_TOKEN
        shown: dict[str, Proposal] = {}
        text, owner, pairs, parts = "", None, None, []
        for id in due:
            proposal = _open_to_change(learner, id)
            if not (proposal and proposal.workflow):
                del authoring.due[id]
                continue
            if pairs is None or not shown:
                owner = proposal.workflow.owner
                pairs, parts = pairs_in(authoring.parts.tasks_for(owner)), authoring.parts.visible_to(owner)
            if proposal.workflow.owner != owner:
                continue
            more = f"{section(proposal.workflow, pairs, parts)}\n\n"
            if len(more.encode()) > room:
                del authoring.due[id]
            elif len((text + more).encode()) <= room:
                shown[id], text = proposal, text + more
        return _Batch(learner.site.namespace, learner.site.name, shown, text) if shown else None

    def _ripe(self, due: Mapping[str, Due], eager: bool, size: int) -> list[str]:
        seconds = 0 if eager else self._options.model_induction_seconds
        return ripe(due, datetime.now(UTC), size or 1, seconds)

    def _put_back(self, batch: _Batch, until: datetime | None = None) -> None:
        with self._edit(batch.namespace, batch.site) as edit:
            edit.learner.induction.authoring.hold(batch.ids, until=until)

    def _apply(self, batch: _Batch, answer: _Answer) -> _Result:
        result, outcomes = _Result(0, []), list[str]()

        def make(documents: Iterable[Any]) -> None:
            for document in documents:
                try:
                    _make(learner, _change(document), batch.shown)
                    outcomes.append("made")
                except Refusal as refusal:
                    said = json.dumps(document, ensure_ascii=False)[:_QUOTED_CHARS]
                    result.refused.append(f"{said}\nRefused: {refusal}.")
                    outcomes.append(refusal.kind)

        with self._edit(batch.namespace, batch.site) as edit:
            learner, authoring = edit.learner, edit.learner.induction.authoring
            runs = {source.run for one in batch.shown.values() for source in one.sources}
            if len(_successes(edit, runs)) < len(runs):  # One was forgotten or overruled meanwhile.
                authoring.hold(batch.ids, until=None)
                return result
            documents = answer.changes[:_MAX_CHANGES]
            # The descriptions first: a sub-routine rests on tasks as they are then served.
            make(document for document in documents if not _is_a_share(document))
            for shown in batch.shown.values():
                authoring.note_seen(shown)
            learner.propose(learner.induction.revise(batch.ids))
            make(filter(_is_a_share, documents))
            reason = f"induced by {self._model.options.model} with prompt {PROMPT.version}"
            learner.release(Cause("learned", reason, datetime.now(UTC), runs=tuple(sorted(runs))))
        for outcome in outcomes:
            metrics.MODEL_CHANGES.labels(outcome).inc()
        result.made = outcomes.count("made")
        log.info(
            "model induction",
            site=batch.site,
            made=result.made,
            refused=[one for one in outcomes if one != "made"],
        )
        return result


def _open_to_change(learner: Learner, id: str) -> Proposal | None:
    """The task as its runs have taught it, unless it is an operator's or may not be served."""
    served, candidate = learner.site.head.workflows.get(id), learner.admission.candidates.get(id)
    # With a hint or a slot, a blocked way would pass for another.
    if (served and served.curated) or (candidate and candidate.waiting == "blocked"):
        return None
    proposal = next(iter(learner.induction.tasks.revise([id])), None)
    return proposal if proposal and learner.admission.suffice(proposal.sources) else None


def _is_a_share(document: Any) -> bool:
    return isinstance(document, dict) and document.get("change") == "share"


def _make(learner: Learner, change: Change, shown: Mapping[str, Proposal]) -> None:
    induction, proposal = learner.induction, shown.get(change.id)
    if not proposal:
        raise Refusal("workflow", "it names a workflow that was not shown")
    if change.change == "describe":
        induction.authoring.describe(change, proposal)
    else:
        part, users = induction.authoring.share(change, proposal)
        learner.propose([part, *induction.revise(users)])


def _successes(edit: Edit, ids: Collection[str]) -> list[str]:
    return [
        id
        for id, run in stored_runs.read(edit.connection, edit.site.namespace, set(ids)).items()
        if run.succeeded
    ]


def _change(document: Any) -> Change:
    try:
        return Change.model_validate(document)
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"]))
        raise Refusal("form", f"{place or 'a change'}: {error.errors()[0]['msg']}") from None
