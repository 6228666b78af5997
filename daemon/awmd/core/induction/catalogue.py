"""A site's routines in its ledgers, and the indexes that find them in bounded time."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from datetime import datetime
from itertools import islice, pairwise, product

from awmd.core.induction.instances import Instance, StepKey, step_key
from awmd.core.induction.patterns import task_of
from awmd.core.matching.steps import plain
from awmd.core.model.evidence import JudgedStep, Value
from awmd.core.model.workflows import Proposal, Source, Workflow, WorkflowStep
from awmd.core.site.site import Site

Shape = tuple[StepKey, ...]

# A pair of steps that more routines than this have says little about any of them.
_COMMON = 64
_MAX_WITHDRAWN = 200


class Heritage(Value):
    """What a repaired workflow keeps from before its repair, and the runs behind that."""

    name: str
    goals: tuple[str, ...] = ()
    sources: tuple[Source, ...] = ()


class Routine(Value):
    workflow: Workflow
    sources: tuple[Source, ...]
    # The name before it was told apart from others.
    stem: str
    heritage: Heritage | None = None

    @property
    def is_part(self) -> bool:
        return self.workflow.is_part

    @property
    def proposal(self) -> Proposal:
        return Proposal(id=self.workflow.id, workflow=self.workflow, sources=self.sources)


class Instances(Value):
    """Oldest first."""

    kept: tuple[Instance, ...]


class Sighting(Value):
    """When a run last took a routine: by the runs' clocks, and in the order of learning."""

    at: datetime
    turn: int


def digest(thing: object) -> str:
    return hashlib.sha256(repr(thing).encode(errors="replace")).hexdigest()[:10]


def shape_of(workflow: Workflow) -> Shape:
    return tuple(map(step_key, workflow.steps))


def _end(step: WorkflowStep) -> tuple[str, str | None]:
    name = step.target.name if step.target else ""
    return step.action, None if "{" in name else plain(name)


def _named_or_not(step: JudgedStep) -> list[tuple[str, str | None]]:
    return [(step.action, plain(step.target.name if step.target else "")), (step.action, None)]


class Catalogue:
    def __init__(self, site: Site) -> None:
        self.routines = site.ledger("routine", Routine)
        self.withdrawn = site.ledger("routine_withdrawn", Heritage)
        self._instances = site.ledger("routine_instances", Instances)
        self._sightings = site.ledger("routine_sighting", Sighting)
        # In the order of their last use.
        self._turns = {
            id: one.turn for id, one in sorted(self._sightings.items(), key=lambda item: item[1].turn)
        }
        self._turn = max(self._turns.values(), default=0)
        self.shapes: dict[str, Shape] = {}
        self._index: defaultdict[Hashable, set[str]] = defaultdict(set)
        # Each id's proposal as it was before the changes that have not been taken yet.
        self._before: dict[str, Proposal | None] = {}
        for id, routine in self.routines.items():
            self._enter(id, routine)

    def instances(self, id: str) -> tuple[Instance, ...]:
        return self._instances[id].kept

    def last_seen(self, id: str) -> datetime:
        return self._sightings[id].at

    def new_id(self, shape: Shape) -> str:
        ids = (digest((shape, attempt)) for attempt in range(len(self.routines) + 1))
        return next(id for id in ids if id not in self.routines)

    def put(self, routine: Routine, instances: Sequence[Instance] | None = None) -> None:
        id = routine.workflow.id
        if routine != self.routines.get(id):
            self._leave(id)
            self.routines[id] = routine
            self._enter(id, routine)
        if instances is not None:
            self._instances[id] = Instances(kept=tuple(instances))
            self.withdrawn.pop(id, None)

    def remove(self, id: str) -> None:
        self._leave(id)
        del self.routines[id], self._instances[id], self._sightings[id], self._turns[id]

    def remember_withdrawn(self, id: str, heritage: Heritage) -> None:
        if len(self.withdrawn) >= _MAX_WITHDRAWN:
            del self.withdrawn[next(iter(self.withdrawn))]
        self.withdrawn[id] = heritage

    def note_sighting(self, id: str, at: datetime) -> None:
        self._turns.pop(id, None)
        self._turn = self._turns[id] = self._turn + 1
        latest = max(at, self._sightings[id].at) if id in self._sightings else at
        self._sightings[id] = Sighting(at=latest, turn=self._turn)

    def note_use(self, id: str, at: datetime) -> None:
        """A run that took a routine took its parts too."""
        for used in (*self.routines[id].workflow.uses, id):
            self.note_sighting(used, at)

    def longest_unused(self) -> str:
        return next(iter(self._turns))

    def take_proposals(self) -> list[Proposal]:
        """One for each id whose workflow or sources changed since the last call."""
        before, self._before = self._before, {}
        now = {id: self.routines[id].proposal if id in self.routines else None for id in sorted(before)}
        return [new or Proposal(id=id, workflow=None) for id, new in now.items() if new != before[id]]

    def with_shape(self, shape: Shape) -> list[str]:
        return self._found(("shape", shape))

    def for_task(self, pattern: str) -> list[str]:
        return self._found(("task", task_of(pattern)))

    def named(self, name: str) -> list[str]:
        return self._found(("name", name))

    def users_of(self, id: str) -> list[str]:
        return self._found(("uses", id))

    def resting_on(self, run_ids: Collection[str]) -> list[str]:
        return sorted({id for run in run_ids for id in self._index.get(("run", run), ())})

    def between(self, first: JudgedStep, last: JudgedStep) -> list[str]:
        """The whole routines that may begin and end with these steps."""
        ends = product(*(_named_or_not(step) for step in (first, last)))
        return [id for pair in ends for id in self._found(("ends", pair))]

    def has_step(self, key: StepKey) -> bool:
        return ("step", key) in self._index

    def like(self, shape: Shape, limit: int) -> list[str]:
        """The routines that share most with a shape, for their length."""
        shared = Counter[str]()
        for key in {*(("step", step) for step in shape), *(("pair", pair) for pair in pairwise(shape))}:
            ids = self._index.get(key, ())
            if len(ids) <= _COMMON:
                shared.update(ids)
        return sorted(shared, key=lambda id: (-shared[id] / (len(shape) + len(self.shapes[id])), id))[:limit]

    def sharing_pairs(self, shape: Shape, each: int) -> list[str]:
        """For each pair of steps in a row, a few routines that have it too."""
        found = (islice(self._found(("pair", pair)), each) for pair in pairwise(shape))
        return list(dict.fromkeys(id for ids in found for id in ids))

    def _found(self, key: Hashable) -> list[str]:
        return sorted(self._index.get(key, ()))

    def _keys(self, routine: Routine, shape: Shape) -> Iterator[Hashable]:
        workflow = routine.workflow
        groups: dict[str, Iterable[Hashable]] = {
            "shape": [shape],
            "name": [workflow.name],
            "step": shape,
            "pair": pairwise(shape),
            "ends": () if routine.is_part else [(_end(workflow.steps[0]), _end(workflow.steps[-1]))],
            "uses": workflow.uses,
            "run": (source.run for source in routine.sources),
            "task": () if routine.is_part else map(task_of, workflow.goals),
        }
        return ((kind, key) for kind, keys in groups.items() for key in keys)

    def _enter(self, id: str, routine: Routine) -> None:
        self.shapes[id] = shape_of(routine.workflow)
        for key in self._keys(routine, self.shapes[id]):
            self._index[key].add(id)

    def _leave(self, id: str) -> None:
        routine = self.routines.get(id)
        self._before.setdefault(id, routine.proposal if routine else None)
        for key in set(self._keys(routine, self.shapes.pop(id))) if routine else ():
            self._index[key].remove(id)
            if not self._index[key]:
                del self._index[key]
