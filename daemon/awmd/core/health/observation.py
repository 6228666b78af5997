"""Lays a run against the ways that it bears on: those that it was served, and those of its task."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import islice

from awmd.core.health.alarms import Alarm
from awmd.core.health.encounters import Encounter, meet
from awmd.core.health.indexed_run import IndexedRun
from awmd.core.health.rates import Outcome
from awmd.core.health.watched import Watched, ways_for
from awmd.core.model.evidence import JudgedRun
from awmd.core.retrieval.asks import Ask
from awmd.core.retrieval.known import Known

# A run that was served the whole memory counts for this many of its workflows, and those of its task.
_MAX_SERVED = 20
_MAX_OF_TASK = 6


@dataclass
class Observation:
    """What one run showed."""

    indexed: IndexedRun
    # With the way that each workflow serves, and with its others and those that wait to be served.
    encounters: list[Encounter] = field(default_factory=list)
    others: list[Encounter] = field(default_factory=list)
    # False for a run that comes so late that it may have seen an earlier design.
    is_recent: bool = True
    outcomes: list[Outcome] = field(default_factory=list)
    alarms: list[Alarm] = field(default_factory=list)
    # The workflows that have a way back which was out.
    returned: list[str] = field(default_factory=list)


def observation_of(
    indexed: IndexedRun, known: Known, is_current: Callable[[JudgedRun, Watched], bool]
) -> Observation:
    """`is_current` says whether the run was served the steps that a workflow has now."""
    run, memory, observation = indexed.run, indexed.run.memory, Observation(indexed)
    named = (
        (*(one.workflow for one in memory.stops), *(memory.followed or ()), *memory.workflows)
        if memory
        else ()
    )
    served = list(islice(dict.fromkeys(named), _MAX_SERVED))
    of_task = 0
    for id in dict.fromkeys([*served, *known.near(Ask.of(run))]):
        found = [ways_for(one, run) for one in known.revisions(id)]
        is_asked = any(is_its for _, is_its in found)
        of_task += is_asked and id not in served
        if not found or not (id in served or (is_asked and of_task <= _MAX_OF_TASK)):
            continue
        first, *others = {way.way_id: None for ways, _ in found for way in ways}
        by_id = {way.way_id: way for ways, _ in reversed(found) for way in ways}
        encounter = meet(indexed, by_id[first], is_asked=is_asked, is_current=is_current(run, by_id[first]))
        (observation.encounters if known.is_served(id) else observation.others).append(encounter)
        for watched in map(by_id.__getitem__, others if encounter.is_meant else ()):
            is_same = watched.workflow is encounter.watched.workflow
            observation.others.append(meet(indexed, watched, is_asked=is_asked, is_current=is_same))
    return observation
