"""Sub-routines: stretches that the model cut from one task's way. Each lasts while some task takes it."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from awmd.core.authoring.answers import Change, Refusal
from awmd.core.authoring.notes import notes_from, shown_ways, with_notes
from awmd.core.matching.steps import StepKey, step_key
from awmd.core.model.proposals import Proposal
from awmd.core.model.steps import WorkflowStep
from awmd.core.model.workflows import Way, Workflow
from awmd.core.site import state
from awmd.core.site.candidates import candidates_of
from awmd.core.site.site import Site
from awmd.core.text.digests import mark

_MAX_PARTS = 100
_LEAST_STEPS = _LEAST_TASKS = 2

Keys = Sequence[StepKey]


class Parts:
    def __init__(self, site: Site, is_gone: Callable[[str, Way], bool]) -> None:
        self._is_gone = is_gone
        self._candidates = candidates_of(site)
        self._parts = site.ledger(state.PARTS, Proposal)

    def __contains__(self, id: str) -> bool:
        return id in self._parts

    def visible_to(self, owner: str | None) -> list[Workflow]:
        parts = (one.workflow for one in self._parts.values())
        return [one for one in parts if one and one.owner in (None, owner)]

    def tasks_for(self, owner: str | None) -> list[Workflow]:
        """Those that a sub-routine may rest on: what is held back must not return as a part."""
        return [
            task
            for one in self._candidates.values()
            if (task := one.workflow) and task.kind == "workflow" and not task.is_part
            if task.owner in (None, owner) and one.waiting in (None, "review") and not one.foreign_hosts
        ]

    def linked(self, workflow: Workflow) -> Workflow:
        """With the sub-routines that it takes."""
        parts = [one for one in self.visible_to(workflow.owner) if one.id != workflow.id]
        ways = self._keys_of(workflow) if parts else []
        uses = tuple(sorted(one.id for one in parts if _takes(ways, one.steps)))
        return workflow.revised(uses=uses) if uses != workflow.uses else workflow

    def add(self, change: Change, shown: Proposal, taken: Collection[str]) -> tuple[Proposal, list[str]]:
        """A sub-routine, and the ids of the tasks that take it. Raises `Refusal` unless several do."""
        assert shown.workflow
        owner, steps = shown.workflow.owner, _stretch(change, shown.workflow)
        id = f"m{mark(owner, *map(step_key, steps))[:9]}"
        known = [list(map(step_key, one.steps)) for one in self.visible_to(owner)]
        if list(map(step_key, steps)) in known or len(self._parts) >= _MAX_PARTS:
            raise Refusal("workflow", "memory has this sub-routine already, or has no room for another")
        start_url = steps[0].url if steps[0].action != "goto" else None
        part = Workflow(
            id=id, name="", description="", start_url=start_url, steps=steps, is_part=True, owner=owner
        )
        users = [one for one in self.tasks_for(owner) if _takes(self._keys_of(one), steps)]
        if len(users) < _LEAST_TASKS or not any(self._grounds(one, part) for one in users):
            raise Refusal("runs", "fewer than two tasks take these very steps")
        part = with_notes(part, notes_from(change.model_copy(update={"steps": []}), part, taken))
        self._parts[id] = Proposal(id=id, workflow=self.linked(part), sources=shown.sources)
        return self._parts[id], [one.id for one in users]

    def drop_ungrounded(self, changed: Sequence[Proposal]) -> list[Proposal]:
        """Withdraws those that no task takes once these are proposed, as after a redesign."""
        before = (self._candidates.get(one.id) for one in changed)
        used = {id for one in before if one and one.workflow for id in one.workflow.uses}
        ids, gone = {one.id for one in changed}, []
        for part in (self._parts[id].workflow for id in sorted(used) if id in self._parts):
            assert part
            if any(one.workflow and self._grounds(one.workflow, part) for one in changed):
                continue
            if not any(self._grounds(one, part) for one in self.tasks_for(part.owner) if one.id not in ids):
                gone.append(part.id)
        return self._withdraw(gone)

    def retract(self, run_ids: Collection[str]) -> tuple[list[Proposal], list[str]]:
        """The withdrawals of those that these runs shaped, and the ids of the tasks that took them."""
        gone = {id for id, one in self._parts.items() if any(source.run in run_ids for source in one.sources)}
        learned = self._candidates.items() if gone else ()
        users = [id for id, one in learned if one.workflow and not gone.isdisjoint(one.workflow.uses)]
        return self._withdraw(sorted(gone)), users

    def _ways_of(self, task: Workflow) -> list[Way]:
        """Those that its owner is served: a contract's other ways are tried too."""
        own = (case for case in task.as_cases if case.owner == task.owner)
        ways = (way for case in own for way in (case.ways if case.contract else case.ways[:1]))
        return [way for way in ways if not self._is_gone(task.id, way)]

    def _keys_of(self, task: Workflow) -> list[Keys]:
        return [list(map(step_key, way.steps)) for way in self._ways_of(task)]

    def _grounds(self, task: Workflow, part: Workflow) -> bool:
        """Whether all who are served the part are served its very texts in this task too."""
        if task.is_part or task.owner not in (None, part.owner):
            return False
        wanted = list(map(_texts, part.steps))
        return any(True for way in self._ways_of(task) for _ in places(wanted, list(map(_texts, way.steps))))

    def _withdraw(self, ids: Sequence[str]) -> list[Proposal]:
        """With the longer sub-routines that were built from them, which stay."""
        for id in ids:
            del self._parts[id]
        proposals = [Proposal(id=id, workflow=None) for id in ids]
        for id, one in list(self._parts.items()) if ids else ():
            if one.workflow and not set(ids).isdisjoint(one.workflow.uses):
                self._parts[id] = one.model_copy(update={"workflow": self.linked(one.workflow)})
                proposals.append(self._parts[id])
        return proposals


def places(part: Sequence[object], whole: Sequence[object]) -> Iterator[int]:
    return (at for at in range(len(whole)) if whole[at : at + len(part)] == part)


def _stretch(change: Change, workflow: Workflow) -> tuple[WorkflowStep, ...]:
    """Without what ties them to the task's contract, or to the step that comes next."""
    start, end = (change.first or 0) - 1, change.last or 0
    for way in shown_ways(workflow):
        if 0 <= start <= end - _LEAST_STEPS and end <= len(way):
            return tuple(one.model_copy(update={"sends": (), "leads_to": None}) for one in way[start:end])
        start, end = start - len(way), end - len(way)
    raise Refusal("form", f"`first` and `last` must span {_LEAST_STEPS} or more steps of one way")


def _takes(ways: Iterable[Keys], steps: Sequence[WorkflowStep]) -> bool:
    wanted = list(map(step_key, steps))
    return any(True for way in ways for _ in places(wanted, way))


def _texts(step: WorkflowStep) -> object:
    bare = step.with_slots_renamed(dict.fromkeys(step.parameters, "_"))
    return bare.action, bare.target, bare.value
