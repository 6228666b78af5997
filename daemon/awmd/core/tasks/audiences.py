"""A task's cases: for each wording, everyone's, and where that will not do, each user's own."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from awmd.core.matching.wordings import splits
from awmd.core.tasks.cases import Learned, learned
from awmd.core.tasks.context import Context
from awmd.core.tasks.guidance import guidance
from awmd.core.tasks.lessons import Lesson
from awmd.core.tasks.rescues import with_rescue
from awmd.core.tasks.wordings import Wording


def cases_of(wordings: Sequence[Wording], context: Context) -> list[Learned]:
    """Everyone's come first, and of those the one that has the most values and runs."""
    recorded = [one for one in wordings if one.lessons[0].example.is_recorded]
    own = _of_alike(recorded, context)
    found = [replace(one, case=with_rescue(one, own, context)) for one in own]
    unrecorded = _of_alike([one for one in wordings if one not in recorded], context)
    found += [one for one in unrecorded if not any(_covers(other, one, context) for other in found)]
    # A wording that rests on too little evidence waits, and does not hold up the others.
    backed = [one for one in found if context.are_enough(_behind(one, found))]
    return sorted(
        backed or found,
        key=lambda one: (
            context.is_gone(one.case.ways[0]),
            bool(one.case.owner),
            not one.case.contract,
            bool(one.case.why_not),
            not one.case.told,
            -len(one.case.slots),
            -len(one.lessons),
        ),
    )


def _of_alike(wordings: Sequence[Wording], context: Context) -> list[Learned]:
    found = [
        one for wording in wordings for one in _for_each_audience(wording, wordings, context) if one.case.ways
    ]
    # Users who each have their own words still share the task, which others can ask for by its name.
    by_slots = defaultdict[object, list[Wording]](list)
    for wording in wordings:
        by_slots[frozenset(wording.slots), frozenset(wording.joints), wording.unused_inputs].append(wording)
    for alike in by_slots.values():
        lessons = [lesson for one in alike for lesson in one.lessons]
        has_shared = any(
            not one.case.owner and one.case.goals[:1] == (own.text,) for one in found for own in alike
        )
        if len(alike) > 1 and context.sharing.is_shared(lessons) and not has_shared:
            pooled = _case(replace(alike[0], text="", lessons=lessons), [], None, context)
            found += [pooled] * bool(pooled.case.ways)
    return found


def _for_each_audience(wording: Wording, wordings: Sequence[Wording], context: Context) -> Iterator[Learned]:
    kin, sharing = (
        [lesson for one in wordings if one is not wording for lesson in one.lessons],
        context.sharing,
    )
    shared = _case(wording, kin, None, context) if sharing.is_shared(wording.lessons) else None
    yield from filter(None, [shared])
    live = shared if shared and not all(map(context.is_gone, shared.case.ways)) else None
    if live and live.case.contract and not live.case.why_not:
        return
    for owner in filter(None, sharing.owners(wording.lessons)):
        own = [one for one in wording.lessons if sharing.owners([one]) == [owner]]
        if live and not live.case.contract and len(own) < context.literal_runs:
            continue
        others = [*kin, *(one for one in wording.lessons if one not in own)]
        mine = _case(replace(wording, lessons=own), others, owner, context)
        if not live or _is_better(mine, live):
            yield mine


def _is_better(own: Learned, shared: Learned) -> bool:
    if own.case.contract:
        # One run of one's own says less than the runs of all, where those disagree.
        return not (own.case.why_not or (shared.disagrees and len(own.lessons) < 2))
    ours, theirs = (
        {name for step in one.case.ways[0].steps for name in step.parameters} for one in (own, shared)
    )
    return ours < theirs


def _case(wording: Wording, kin: Sequence[Lesson], owner: str | None, context: Context) -> Learned:
    is_recorded = wording.lessons[0].example.is_recorded
    found = learned(wording, kin, owner, context) if is_recorded else guidance(wording, owner, context)
    if not context.sharing.may_tell(wording.lessons):
        found.case = found.case.model_copy(update={"untold": found.case.goals})
    return found


def _covers(checked: Learned, other: Learned, context: Context) -> bool:
    """Whether a contract with a way that works serves all the same goals, to the same users."""
    case = checked.case
    goals = (one.example.goal for one in other.lessons)
    is_served = case.owner in (None, other.case.owner) and not context.is_gone(case.ways[0])
    return is_served and all(any(splits(wording, goal) for wording in case.goals) for goal in goals)


def _behind(one: Learned, found: Sequence[Learned]) -> list[Lesson]:
    """Steps that only guide are as good in one wording as in another."""
    alike = (other for other in found if other is one or one.case.ways[0].does_as(other.case.ways[0]))
    return one.lessons if one.case.contract else [lesson for other in alike for lesson in other.lessons]
