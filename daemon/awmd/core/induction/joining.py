"""Placing a success: with the routine that it repeats, shortens or overtakes, or as a new one."""

from collections.abc import Sequence
from datetime import datetime
from itertools import combinations
from operator import eq

from awmd.core.induction import keeping, matching, parts, repair, ways
from awmd.core.induction.instances import Instance
from awmd.core.induction.routines import Routines
from awmd.core.matching import steps as shapes
from awmd.core.model.evidence import JudgedRun

_CANDIDATES = 12
_RIVALS_IN_A_MERGE = 4
# Two ways of one task conflict when they have this share of their steps in common.
_CONFLICT = 0.5
# Without pages or dates to go by, this many runs in a row that take a new way overtake the old one.
_RUNS_TO_OVERTAKE = 3


def place(routines: Routines, instance: Instance, run: JudgedRun) -> None:
    known = _repeated(routines, instance, routines.with_shape(instance.shape))
    rivals = [] if known else routines.rivals(instance)
    known = known or _repeated(routines, instance, rivals)
    if known:
        id, places = known
        instance = as_taken(instance, id, run)
        is_news = _reinforce(routines, id, instance, places)
    else:
        if any(_is_overtaken(routines, instance, rival) for rival in rivals):
            return
        id, is_news = _join(routines, instance, rivals, run), True
    if is_news:
        id = _settle_conflicts(routines, id, instance, is_blind=not run.pages and run.memory is None)
        parts.support(routines, id, instance)
    routines.note_use(id, instance.at)


def as_taken(instance: Instance, id: str, run: JudgedRun) -> Instance:
    """Marks it as no discovery if the run was served the workflow that it took."""
    memory = run.memory
    if memory is None or id not in (*memory.workflows, *(memory.followed or ())):
        return instance
    if memory.followed is not None and id not in memory.followed:
        return instance
    return instance.revised(source=instance.source.model_copy(update={"followed": True}))


def _repeated(routines: Routines, instance: Instance, ids: Sequence[str]) -> tuple[str, list[int]] | None:
    for id in ids[:_CANDIDATES]:
        if places := matching.places_in(routines.routines[id].workflow, routines.shapes[id], instance):
            return id, places
    return None


def _reinforce(routines: Routines, id: str, instance: Instance, places: Sequence[int]) -> bool:
    kept, workflow = routines.instances(id), routines.routines[id].workflow
    if keeping.without_copies([*kept, instance]) == list(kept):
        return False
    may_shape = instance.grade >= max(one.grade for one in kept)
    is_news = may_shape and not matching.shows_nothing_new(workflow, instance, places)
    if is_news or keeping.strengthens(kept, instance):
        routines.save(id, [*kept, instance])
        return True
    return False


def _join(routines: Routines, instance: Instance, rivals: Sequence[str], run: JudgedRun) -> str:
    """Joins the routines that make one workflow with this instance, or else starts a new one."""
    # Weaker evidence cannot reshape a routine, and so stays apart from it.
    peers = [id for id in rivals if ways.strongest(routines.instances(id))[0].grade == instance.grade]

    def go_together(ids: Sequence[str]) -> bool:
        return routines.draft([*(one for id in ids for one in routines.instances(id)), instance]).covers_all

    groups = [*((id,) for id in peers), *combinations(peers[:_RIVALS_IN_A_MERGE], 2)]
    members = next((list(group) for group in groups if go_together(group)), [])
    if not members:
        id = routines.new_id(instance.shape)
        routines.save(id, [instance])
        parts.find(routines, id, instance)
        return id
    for id in peers:
        if id not in members and go_together([*members, id]):
            members.append(id)
    eldest = min(members, key=lambda id: _seniority(routines, id))
    routines.merge(eldest, [id for id in members if id != eldest], [as_taken(instance, eldest, run)])
    return eldest


def _seniority(routines: Routines, id: str) -> tuple[bool, int, datetime, str]:
    """In a merge, a repaired routine keeps its id. Otherwise the best known one does."""
    instances = routines.instances(id)
    return routines.routines[id].heritage is None, -len(instances), instances[0].at, id


def _conflict(ours: Sequence[object], theirs: Sequence[object]) -> bool:
    """Alike, but each has a step that the other lacks."""
    shared = len(shapes.common(ours, theirs, eq))
    return shared < min(len(ours), len(theirs)) and 2 * shared >= _CONFLICT * (len(ours) + len(theirs))


def _is_overtaken(routines: Routines, instance: Instance, rival: str) -> bool:
    """Whether a fresher way was known already, as when an old pool is learned after live runs."""
    evidence = ways.strongest(routines.instances(rival))
    is_stale = min(one.at for one in evidence) - instance.at > ways.FRESHNESS
    return (
        is_stale and evidence[0].grade >= instance.grade and _conflict(instance.shape, routines.shapes[rival])
    )


def _settle_conflicts(routines: Routines, id: str, instance: Instance, *, is_blind: bool) -> str:
    """A way that has not been seen since a conflicting one appeared gives its id and name over to that.

    Runs with pages or a memory echo are drift detection's to judge, unless their dates lie far apart.
    """
    ours = ways.strongest(routines.instances(id))
    first = min(one.at for one in ours)
    is_established = len({one.voice for one in ours}) >= _RUNS_TO_OVERTAKE
    for rival in routines.rivals(instance):
        theirs, lead = ways.strongest(routines.instances(rival)), first - routines.last_seen(rival)
        is_fresher = lead > ways.FRESHNESS or (is_blind and is_established and lead.total_seconds() > 0)
        is_proven = ours[0].grade >= theirs[0].grade and (ours[0].grade == ways.CHECKED or is_established)
        if (
            rival != id
            and is_fresher
            and is_proven
            and _conflict(routines.shapes[id], routines.shapes[rival])
        ):
            repair.take_over(routines, rival, id)
            return rival
    return id
