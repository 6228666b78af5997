"""A task's examples as its one workflow."""

from collections.abc import Collection, Iterator, Sequence

from awmd.core.model.workflows import Case, Proposal, Source, Workflow, owner_of
from awmd.core.tasks import naming, sharing
from awmd.core.tasks.cases import Learned, learned
from awmd.core.tasks.examples import Example
from awmd.core.tasks.lessons import Lesson
from awmd.core.tasks.wordings import Wording, wordings_of
from awmd.core.text.secrets import REDACTED


def proposal_of(
    id: str, examples: Sequence[Example], earlier: Workflow | None, names: Collection[str]
) -> Proposal:
    """`earlier` lends its name and its slots' names. `names` are those of the site's other workflows."""
    known = [goal for case in earlier.cases for goal in case.goals] or list(earlier.goals) if earlier else []
    wordings = naming.with_names(wordings_of(examples), known)
    found = [one for wording in wordings for one in _for_each_audience(wording, wordings) if one.case.ways]
    # Everyone's come first, and of those the one that has the most values and runs.
    found.sort(
        key=lambda one: (
            bool(one.case.owner),
            bool(one.case.why_not),
            -len(one.case.slots),
            -len(one.lessons),
        )
    )
    sources = tuple(_sources(examples, found))
    if not found:
        return Proposal(id=id, workflow=None, sources=sources)
    cases = _joined([one.case for one in found])
    first, seen = cases[0], [one for one in found if one.case.owner == cases[0].owner]
    named = [lesson for one in seen for lesson in one.lessons if lesson.example.task]
    is_task_shown = named and (first.owner or sharing.is_shared(named))
    task = named[0].example.task if is_task_shown else None
    # One run's guess at a wording may have given a poor name.
    is_settled = earlier and (
        any(case.is_compared for case in earlier.cases)
        or not earlier.cases
        or earlier.name != naming.task_name(earlier.task, earlier.cases[0].goals[0], names)
    )
    keeps_name = (
        earlier and is_settled and earlier.owner in (None, first.owner) and (earlier.task or not task)
    )
    workflow = Workflow(
        id=id,
        name=earlier.name if earlier and keeps_name else naming.task_name(task, first.goals[0], names),
        description=first.goals[0],
        start_url=first.ways[0].start_url,
        steps=first.ways[0].steps,
        goals=tuple(
            dict.fromkeys(goal for case in cases if case.owner == first.owner for goal in case.goals)
        ),
        task=task,
        slots=first.slots,
        owner=first.owner,
        cases=cases,
    )
    return Proposal(id=id, workflow=workflow, sources=sources)


def _for_each_audience(wording: Wording, wordings: Sequence[Wording]) -> Iterator[Learned]:
    """Everyone's, and where that does not run alone, each user's own."""
    kin = [lesson for other in wordings if other is not wording for lesson in other.lessons]
    shared = learned(wording, kin, None) if sharing.is_shared(wording.lessons) else None
    yield from filter(None, [shared])
    users = dict.fromkeys(one.example.source.user for one in wording.lessons)
    for user in filter(None, users) if not shared or shared.case.why_not else ():
        own = [one for one in wording.lessons if one.example.source.user == user]
        others = [*kin, *(one for one in wording.lessons if one not in own)]
        mine = learned(
            Wording(wording.text, own, wording.joints, wording.unused_inputs), others, owner_of(user)
        )
        # One run of one's own says less than the runs of all, where those disagree.
        if not (shared and shared.case.ways and (mine.case.why_not or (shared.disagrees and len(own) < 2))):
            yield mine


def _joined(cases: Sequence[Case]) -> tuple[Case, ...]:
    """Wordings share no ways, even with one contract: "the draft X" and "the template X" are in different
    lists.
    """
    joined: dict[Case, tuple[str, ...]] = {}
    for case in cases:
        rest = case.model_copy(update={"goals": ()})
        joined[rest] = (*joined.get(rest, ()), *case.goals)
    return tuple(case.model_copy(update={"goals": goals}) for case, goals in joined.items())


def _sources(examples: Sequence[Example], found: Sequence[Learned]) -> Iterator[Source]:
    """Of successes with the same values, only the first counts towards replay."""
    lessons = {
        lesson.example.source.run: lesson for one in found if not one.disagrees for lesson in one.lessons
    }
    seen = set[object]()
    for example in sorted(examples, key=lambda one: one.source.basis != "check"):
        lesson = lessons.get(example.source.run)
        values = lesson and _values(lesson)
        yield example.source.model_copy(update={"proves": bool(lesson) and values not in seen})
        seen.add(values)


def _values(lesson: Lesson) -> object:
    """Runs with no values, or with redacted ones, can be told apart only by their ids."""
    given = str(
        sorted((slot, value) for slot, value in lesson.slots.items() if slot not in lesson.own_slots.values())
    )
    return (
        lesson.example.source.run
        if given == "[]" or REDACTED.search(given)
        else (given.casefold(), lesson.example.goal)
    )
