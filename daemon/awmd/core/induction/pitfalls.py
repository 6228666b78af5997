"""Dead ends: a control that several failed runs used, and that no success did."""

from collections.abc import Collection, Iterator
from functools import lru_cache

from awmd.core.induction import keeping, naming, patterns, ways, wording
from awmd.core.induction.catalogue import digest
from awmd.core.induction.instances import Instance, StepKey
from awmd.core.induction.routines import Routines
from awmd.core.model.evidence import Value
from awmd.core.model.workflows import Proposal, Workflow
from awmd.core.site.site import Site
from awmd.core.text import slots

_FAILURES = 3
_MAX_DEAD_ENDS = 200


class DeadEnd(Value):
    """The failed runs that used one control, each cut down to that step."""

    instances: tuple[Instance, ...]
    # Whether it leads nowhere only for these runs' task, since other routines do use the control.
    for_task: bool = False
    turn: int = 0


class Pitfalls:
    def __init__(self, site: Site, routines: Routines) -> None:
        self._dead_ends = site.ledger("dead_end", DeadEnd)
        self._routines = routines
        self._turns = {id: dead_end.turn for id, dead_end in self._dead_ends.items()}

    def note_failure(self, instance: Instance) -> list[Proposal]:
        proposals: list[Proposal] = []
        suspects = [(_id(instance.shape[place]), place) for place in self._suspects(instance)]
        # One warning for a failure is enough: one that stands already takes the run.
        for id, place in sorted(suspects, key=lambda suspect: self._proposal(suspect[0]) is None):
            held = self._dead_ends[id].instances if id in self._dead_ends else ()
            step = instance.stretch(place, place + 1)
            if keeping.strengthens(held, step):
                kept = keeping.within_bound(keeping.without_copies([*held, step]), lambda _: None)
                turn = max(self._turns.values(), default=0) + 1
                for_task = self._routines.has_step(step.shape[0])
                proposals += self._put(id, DeadEnd(instances=tuple(kept), for_task=for_task, turn=turn))
            if self._is_shared(id):
                break
        while len(self._dead_ends) > _MAX_DEAD_ENDS:
            oldest = min(self._turns, key=lambda id: (self._is_shared(id), self._turns[id]))
            proposals += self._put(oldest, None)
        return proposals

    def note_success(self, instance: Instance, grade: int) -> list[Proposal]:
        """A control that a success used is no dead end."""
        proposals: list[Proposal] = []
        for id in map(_id, dict.fromkeys(instance.shape)) if self._turns else ():
            dead_end = self._dead_ends.get(id)
            if dead_end and grade >= ways.strongest(dead_end.instances)[0].grade:
                is_same_task = any(
                    patterns.is_same_task(one.goal, instance.goal) for one in dead_end.instances
                )
                if is_same_task or not dead_end.for_task:
                    proposals += self._put(id, None)
        return proposals

    def retract(self, run_ids: Collection[str]) -> list[Proposal]:
        proposals: list[Proposal] = []
        for id, dead_end in list(self._dead_ends.items()):
            kept = tuple(one for one in dead_end.instances if one.source.run not in run_ids)
            if kept != dead_end.instances:
                proposals += self._put(id, dead_end.model_copy(update={"instances": kept}) if kept else None)
        return proposals

    def withdraw(self, id: str) -> list[Proposal]:
        return self._put(id, None) if id in self._dead_ends else []

    def _suspects(self, instance: Instance) -> Iterator[int]:
        """Where it left the ways known for its task, and where it ended."""
        routines = self._routines
        known = {key for id in routines.rivals(instance) for key in routines.shapes[id]}
        strange = [
            place
            for place, (move, key) in enumerate(zip(instance.moves, instance.shape, strict=True))
            if move.name
            and not slots.names(move.name)
            and not (key in known if known else routines.has_step(key))
        ]
        last = [place for place in strange[-1:] if place == len(instance.moves) - 1]
        yield from dict.fromkeys((strange[:1] if known else []) + last)

    def _put(self, id: str, dead_end: DeadEnd | None) -> list[Proposal]:
        before = self._proposal(id)
        if dead_end:
            self._dead_ends[id], self._turns[id] = dead_end, dead_end.turn
        else:
            del self._dead_ends[id], self._turns[id]
        now = self._proposal(id)
        return [] if now == before else [now or Proposal(id=id, workflow=None)]

    def _is_shared(self, id: str) -> bool:
        instances = ways.strongest(self._dead_ends[id].instances) if id in self._dead_ends else []
        return len({instance.voice for instance in instances}) >= _FAILURES

    def _proposal(self, id: str) -> Proposal | None:
        if not self._is_shared(id):
            return None
        instances = self._dead_ends[id].instances
        draft = self._routines.draft(instances)
        step = draft.steps[0]
        workflow = Workflow(
            id=id,
            kind="pitfall",
            name=f"avoid_{naming.name_for_control(step)}",
            description=wording.describe_dead_end(step),
            start_url=step.url,
            steps=(step,),
            goals=draft.goals,
        )
        return Proposal(id=id, workflow=workflow, sources=tuple(instance.source for instance in instances))


@lru_cache(maxsize=16_384)
def _id(key: StepKey) -> str:
    return digest(("dead end", key))
