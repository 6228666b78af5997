"""A task's examples as its one workflow."""

from collections.abc import Collection, Iterator, Sequence

from awmd.core.matching.wordings import fixed_words
from awmd.core.model.evidence import Value
from awmd.core.model.proposals import Proposal, Source
from awmd.core.model.workflows import Case, Way, Workflow
from awmd.core.retrieval.descriptions import description_of
from awmd.core.tasks import naming
from awmd.core.tasks.audiences import cases_of
from awmd.core.tasks.cases import Learned
from awmd.core.tasks.context import Context
from awmd.core.tasks.examples import Example
from awmd.core.tasks.lessons import Lesson
from awmd.core.tasks.wordings import wordings_of
from awmd.core.text.secrets import REDACTED


class Names(Value):
    """What a task and its slots are called.

    Callers know them by these, so they change only for better ones.
    """

    name: str = ""
    # What it was made from: 0 for controls, 1 for a wording, 2 for the caller's `task`.
    rank: int = 0
    # Whose words it may hold.
    owner: str | None = None
    wordings: tuple[str, ...] = ()


def proposal_of(
    id: str,
    examples: Sequence[Example],
    inherited: Sequence[Proposal],
    names: Names,
    taken: Collection[str],
    context: Context,
) -> tuple[Proposal, Names]:
    """`inherited` were served for the task before it had examples. `taken` are other workflows' names."""
    kinds = ([one for one in examples if one.is_recorded is kind] for kind in (True, False))
    wordings = naming.with_names([one for some in kinds for one in wordings_of(some)], names.wordings)
    found = cases_of(wordings, context)
    cases = _joined([one.case for one in found])
    old = [(one, case) for one in inherited if (case := _still_needed(one, cases))]
    own = list(_sources(examples, found))
    behind = (source for one, _ in old for source in one.sources if all(source.run != new.run for new in own))
    sources = (*own, *behind)
    cases = sorted(
        [*cases, *(case for _, case in old)], key=lambda one: (context.is_gone(one.ways[0]), bool(one.owner))
    )
    if not cases:
        return Proposal(id=id, workflow=None, sources=sources), names
    first = cases[0]
    lessons = [lesson for one in found if one.case.owner == first.owner for lesson in one.lessons]
    named = [one for one in lessons if one.example.task]
    task = named[0].example.task if named and (first.owner or context.sharing.is_shared(named)) else None
    wording = next(iter(first.told), None)
    names = _named(names, cases, task, context.sharing.is_shared(named), taken)
    names = names.model_copy(update={"wordings": tuple(one.text for one in wordings)})
    description = wording or description_of(first)
    workflow = next((one.workflow for one, case in old if case is first), None) or Workflow(
        id=id, name=names.name, description=description, steps=(), task=task
    )
    workflow = workflow.revised(id=id, cases=tuple(cases), loose_goals=()).with_cases(cases)
    return Proposal(id=id, workflow=workflow, sources=sources), names


def _named(
    old: Names, cases: Sequence[Case], task: str | None, is_task_shared: bool, taken: Collection[str]
) -> Names:
    """A name is served with every case, so it holds only words that all their owners may see."""
    first, others = cases[0], [one for one in cases if cases[0].owner not in (None, one.owner)]
    owner, wording, way = first.owner, next(iter(first.told), None), first.ways[0]
    if others:
        theirs = {step.target for case in others for one in case.ways for step in one.steps}
        way = Way(steps=tuple(step for step in way.steps if step.target in theirs))
        owner, wording, task = None, None, task if is_task_shared else None
    rank = 2 if task else int(bool(wording))
    if old.name and old.rank >= rank and old.owner in (None, owner):
        return old
    label = next((one.label for one in first.contract.answers), "") if first.contract and not others else ""
    return Names(name=naming.task_name(task, wording, way, taken, label), rank=rank, owner=owner)


def _joined(cases: Sequence[Case]) -> list[Case]:
    """Wordings share no ways, even with one contract: "the draft X" and "the template X" are in two lists."""
    joined: dict[Case, list[Case]] = {}
    for case in cases:
        joined.setdefault(case.model_copy(update={"goals": (), "untold": ()}), []).append(case)
    return [
        rest.model_copy(
            update={
                "goals": tuple(goal for one in alike for goal in one.goals),
                "untold": tuple(goal for one in alike for goal in one.untold),
            }
        )
        for rest, alike in joined.items()
    ]


def _still_needed(inherited: Proposal, cases: Sequence[Case]) -> Case | None:
    """With the wordings that new runs have not yet taught to all who were served them."""
    assert inherited.workflow
    old = inherited.workflow.as_cases[0]
    heirs = [one for one in cases if one.owner in (None, old.owner)]
    taught = {fixed_words(goal) for one in heirs for goal in one.goals}
    goals = tuple(goal for goal in old.goals if fixed_words(goal) not in taught)
    return old.model_copy(update={"goals": goals}) if goals or not heirs else None


def _sources(examples: Sequence[Example], found: Sequence[Learned]) -> Iterator[Source]:
    """Of successes with the same values, only the first counts towards replay."""
    behind = {lesson.example.source.run for one in found for lesson in one.lessons}
    proving = (one for one in found if one.case.contract and not one.disagrees)
    lessons = {lesson.example.source.run: lesson for one in proving for lesson in one.lessons}
    seen = set[object]()
    for source in sorted((one.source for one in examples), key=lambda one: not one.is_checked):
        lesson = lessons.get(source.run)
        values = lesson and _values(lesson)
        counted = source.model_copy(update={"proves": bool(lesson) and values not in seen})
        yield counted if source.run in behind else source.only_quoted()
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
