"""Dead ends: a control that several failed runs used, and that no success did."""

from collections.abc import Callable, Collection
from datetime import datetime

from awmd.core.induction import naming
from awmd.core.induction.catalogue import Catalogue, step_mark
from awmd.core.induction.drafts import DraftStep, draft_of
from awmd.core.induction.examples import Example
from awmd.core.matching.wordings import OTHER
from awmd.core.model.evidence import Value
from awmd.core.model.runs import Target
from awmd.core.model.workflows import Proposal, Source, Workflow, WorkflowStep
from awmd.core.site import state
from awmd.core.site.site import Site
from awmd.core.text import slots
from awmd.core.text.digests import mark
from awmd.core.text.secrets import REDACTED
from awmd.core.text.words import words

_FAILURES = 3
_MAX_FAILURES = 8
_MAX_DEAD_ENDS = 200


class Failure(Value):
    source: Source
    wording: str


class DeadEnd(Value):
    step: WorkflowStep
    failures: tuple[Failure, ...]
    at: datetime


class Pitfalls:
    def __init__(
        self, site: Site, catalogue: Catalogue, other_controls: Callable[[], Collection[tuple[str, str]]]
    ) -> None:
        """`other_controls` gives the roles and names of those that tasks outside the catalogue use."""
        self._other_controls = other_controls
        self._dead_ends = site.ledger(state.DEAD_ENDS, DeadEnd)
        self._catalogue = catalogue

    @property
    def has_any(self) -> bool:
        return bool(self._dead_ends)

    def knows(self, id: str) -> bool:
        return id in self._dead_ends

    def note_failure(self, example: Example) -> list[Proposal]:
        """The run is blamed on the first control that no task uses. With no task yet, any could be right."""
        draft = draft_of(example)
        used = self._other_controls()
        suspects = (
            one
            for one in filter(self._is_suspect, draft.steps)
            if (one.taken.role, one.taken.name) not in used
        )
        step = next(suspects, None) if self._catalogue.tasks or used else None
        if not step:
            return []
        id = _id(step)
        earlier = self._dead_ends[id].failures if id in self._dead_ends else ()
        wording = REDACTED.sub(OTHER, slots.replace(draft.wording, dict.fromkeys(draft.values, OTHER)))
        others = [one for one in earlier if _voice(one.source) != _voice(example.source)]
        failures = (*others, Failure(source=example.source, wording=wording))[-_MAX_FAILURES:]
        taken = WorkflowStep(
            action=step.taken.action, target=Target(role=step.taken.role, name=step.texts["name"])
        )
        proposals = self._put(id, DeadEnd(step=taken, failures=failures, at=example.at))
        if len(self._dead_ends) > _MAX_DEAD_ENDS:
            ends = self._dead_ends
            proposals += self._put(
                min(ends, key=lambda id: (len(ends[id].failures) >= _FAILURES, ends[id].at)), None
            )
        return proposals

    def note_success(self, example: Example) -> list[Proposal]:
        """A control that a success used is no dead end. Checked failures yield only to a checked one."""
        ids = [_id(step) for step in draft_of(example).steps] if self._dead_ends else []
        refuted = (
            id
            for id in dict.fromkeys(ids)
            if id in self._dead_ends
            and (
                example.is_checked or all(one.source.basis != "check" for one in self._dead_ends[id].failures)
            )
        )
        return [proposal for id in refuted for proposal in self._put(id, None)]

    def retract(self, run_ids: Collection[str]) -> list[Proposal]:
        proposals: list[Proposal] = []
        for id, dead_end in list(self._dead_ends.items()):
            kept = tuple(one for one in dead_end.failures if one.source.run not in run_ids)
            if kept != dead_end.failures:
                proposals += self._put(id, dead_end.model_copy(update={"failures": kept}) if kept else None)
        return proposals

    def withdraw(self, id: str) -> list[Proposal]:
        return self._put(id, None) if id in self._dead_ends else []

    def _is_suspect(self, step: DraftStep) -> bool:
        taken = step.taken
        is_control = taken.action == "click" and bool(words(taken.name)) and not REDACTED.search(taken.name)
        is_data = taken.is_pick or taken.in_row or bool(step.slots)
        return is_control and not is_data and not self._catalogue.having(step_mark(step.key))

    def _put(self, id: str, dead_end: DeadEnd | None) -> list[Proposal]:
        before = self._proposal(id)
        if dead_end:
            self._dead_ends[id] = dead_end
        else:
            del self._dead_ends[id]
        now = self._proposal(id)
        return [] if now == before else [now or Proposal(id=id, workflow=None)]

    def _proposal(self, id: str) -> Proposal | None:
        dead_end = self._dead_ends.get(id)
        if not dead_end or len(dead_end.failures) < _FAILURES:
            return None
        step, wordings = dead_end.step, [one.wording for one in dead_end.failures]
        shared = (
            one.wording for one in dead_end.failures if not one.source.user or wordings.count(one.wording) > 1
        )
        workflow = Workflow(
            id=id,
            kind="pitfall",
            name=f"avoid_{naming.identifier(words(step.target.name if step.target else ''))}",
            description="Several runs that used it failed, and none succeeded.",
            steps=(step,),
            goals=tuple(sorted(set(shared))),
        )
        return Proposal(id=id, workflow=workflow, sources=tuple(one.source for one in dead_end.failures))


def _id(step: DraftStep) -> str:
    return mark("dead end", step.key)[:10]


def _voice(source: Source) -> str:
    return source.user or source.fingerprint
