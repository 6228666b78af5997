"""Dead ends: a control that several failed runs used, and that no success did."""

from collections.abc import Callable, Collection
from datetime import datetime

from awmd.core.matching.steps import step_key
from awmd.core.matching.wordings import OTHER
from awmd.core.model.evidence import CHECKED, JudgedRun, Value
from awmd.core.model.proposals import Proposal, Source
from awmd.core.model.runs import Target
from awmd.core.model.steps import WorkflowStep
from awmd.core.model.workflows import EVERYONE, Case, Way, Workflow
from awmd.core.shared.templates import escape
from awmd.core.site import state
from awmd.core.site.site import Site
from awmd.core.tasks.examples import example_of
from awmd.core.tasks.guidance import is_a_pick
from awmd.core.tasks.lessons import Lesson
from awmd.core.tasks.sharing import Sharing
from awmd.core.tasks.wordings import wordings_of
from awmd.core.text import slots
from awmd.core.text.digests import mark
from awmd.core.text.names import identifier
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
    def __init__(self, site: Site, is_used: Callable[[str, str], bool]) -> None:
        """`is_used` says whether a way has a control of this role and name."""
        self._site, self._is_used = site, is_used
        self._dead_ends = site.ledger(state.DEAD_ENDS, DeadEnd)

    def knows(self, id: str) -> bool:
        return id in self._dead_ends

    def note_failure(self, run: JudgedRun) -> list[Proposal]:
        """The run is blamed on the first control that no task uses."""
        if not any(step.action == "click" and not self._is_used(step.role, step.name) for step in run.steps):
            return []
        wording = wordings_of([example_of(run)])[0]
        lesson = wording.lessons[0]
        step = next((one for at, one in enumerate(lesson.steps) if self._is_suspect(lesson, at)), None)
        if not step:
            return []
        id, source = mark("dead end", step_key(step))[:10], lesson.example.source
        earlier = self._dead_ends[id].failures if id in self._dead_ends else ()
        text = REDACTED.sub(OTHER, slots.replace(wording.text, dict.fromkeys(wording.slots, OTHER)))
        others = [one for one in earlier if _voice(one.source) != _voice(source)]
        failures = (*others, Failure(source=source, wording=text))[-_MAX_FAILURES:]
        taken = WorkflowStep(action=step.action, target=Target(role=step.role, name=escape(step.name)))
        proposals = self._put(id, DeadEnd(step=taken, failures=failures, at=run.at))
        if len(ends := self._dead_ends) > _MAX_DEAD_ENDS:
            proposals += self._put(
                min(ends, key=lambda id: (len(ends[id].failures) >= _FAILURES, ends[id].at)), None
            )
        return proposals

    def note_success(self, run: JudgedRun) -> list[Proposal]:
        """A control that a success used is no dead end. Checked failures yield only to a checked one."""
        ids = dict.fromkeys(mark("dead end", step_key(step))[:10] for step in run.steps if self._dead_ends)
        refuted = (
            id
            for id in ids
            if id in self._dead_ends
            and (
                run.verdict.basis in CHECKED
                or not any(one.source.is_checked for one in self._dead_ends[id].failures)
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

    def _is_suspect(self, lesson: Lesson, index: int) -> bool:
        step = lesson.steps[index]
        is_control = step.action == "click" and bool(words(step.name)) and not REDACTED.search(step.name)
        is_data = step.in_row or is_a_pick(lesson, index) or slots.names(lesson.name_for(step.name))
        return is_control and not is_data and not self._is_used(step.role, step.name)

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
        step, sharing = dead_end.step, Sharing.of(self._site.policy)
        owners = {sharing.owner_of(one.source.user) for one in dead_end.failures}
        owner = owners.pop() if len(owners) == 1 else None
        # Its failures' goals only say when it is worth a warning.
        goals = tuple(sorted({one.wording for one in dead_end.failures}))
        workflow = Workflow(
            id=id,
            kind="pitfall",
            name=f"avoid_{identifier(step.target.name if step.target else '')}",
            description="Several runs that used it failed, and none succeeded.",
            steps=(step,),
            owner=owner,
            cases=(Case(goals=goals, untold=goals, ways=(Way(steps=(step,)),), owner=owner),),
        )
        return Proposal(id=id, workflow=workflow, sources=tuple(one.source for one in dead_end.failures))


def _voice(source: Source) -> str:
    return source.user if source.user and source.user != EVERYONE else source.fingerprint
