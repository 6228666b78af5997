"""Steps that a run took for each item of a list in its goal, or as often as a number there says."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from awmd.core.model.steps import Repeat, WorkflowStep
from awmd.core.shared.templates import holds
from awmd.core.tasks.examples import ENTERING, TO_AN_ADDRESS, TakenStep
from awmd.core.tasks.lessons import Lesson, remembered


def for_its_item(lesson: Lesson, step: TakenStep) -> Lesson:
    """With the one item that this step is for in the place of each list."""
    if not lesson.has_a_list:
        return lesson
    own_texts, row = [step.value or "", step.name], [text for _, text in step.evidence.row]
    for slot, items in lesson.slots.items():
        for texts in () if isinstance(items, str) else (own_texts, row):
            own = [item for item in items if any(holds(text, item) for text in texts)]
            own = [item for item in own if not any(item != other and holds(other, item) for other in own)]
            if own:
                # Several are the whole list, typed or chosen at once.
                is_whole = len(own) > 1 and step.action in (*ENTERING, *TO_AN_ADDRESS, "select")
                lesson = lesson if is_whole else lesson.with_item(slot, own[0])
                break
    return lesson


def for_alike_item(lesson: Lesson, step: TakenStep) -> Lesson:
    return (_narrowed_for(lesson, step.action, step.role) or [lesson])[0] if lesson.has_a_list else lesson


@remembered
def _narrowed_for(lesson: Lesson, action: str, role: str) -> list[Lesson]:
    narrowed = (for_its_item(lesson, one) for one in lesson.steps if (one.action, one.role) == (action, role))
    return [one for one in narrowed if one is not lesson]


def with_repeats(
    steps: Sequence[WorkflowStep], lesson: Lesson, lessons: Sequence[Lesson]
) -> list[WorkflowStep] | None:
    """Steps for each item of a list stand once, and so do clicks whose number follows the goal's."""
    folded: list[WorkflowStep] | None = list(_with_counts(steps, lesson, lessons))
    for slot, items in lesson.slots.items():
        if folded is not None and not isinstance(items, str):
            folded = _for_each(folded, slot, len(items))
    return folded


def with_items_numbered(steps: Sequence[WorkflowStep], lesson: Lesson) -> list[WorkflowStep]:
    """Where the steps differ from item to item, the second item is `{name_2}`, as among the arguments."""
    lists = {slot: items for slot, items in lesson.slots.items() if not isinstance(items, str)}
    numbered = []
    for step, taken in zip(steps, lesson.steps, strict=True):
        own = for_its_item(lesson, taken).slots
        places = {slot: items.index(own[slot]) for slot, items in lists.items() if own[slot] in items}
        numbered.append(
            step.with_slots_renamed({slot: f"{slot}_{at + 1}" for slot, at in places.items() if at})
        )
    return numbered


def _for_each(steps: list[WorkflowStep], slot: str, count: int) -> list[WorkflowStep] | None:
    """The steps for the first item, and before them those that lie between two items."""
    uses = [at for at, step in enumerate(steps) if slot in step.parameters and step.action != "press"]
    if not uses:
        return steps
    if count < 2 or len(uses) % count:
        return None
    span = steps[uses[0] : uses[-1] + 1]
    if all(step.checked is not None or step.action in ("fill", "select") for step in span) and not any(
        step.sends for step in span
    ):
        # A form's fields can be filled in any order.
        steps = [
            *steps[: uses[0]],
            *sorted(span, key=lambda step: slot not in step.parameters),
            *steps[uses[-1] + 1 :],
        ]
        uses = list(range(uses[0], uses[0] + len(uses)))
    first, end, second = uses[0], uses[len(uses) // count - 1] + 1, uses[len(uses) // count]
    own, between = steps[first:end], steps[end:second]
    if [step.doing for step in steps[first : uses[-1] + 1]] != [
        step.doing for step in own + (between + own) * (count - 1)
    ]:
        return None
    repeats = [
        *((step, Repeat(slot=slot, is_between=True)) for step in between),
        *((step, Repeat(slot=slot)) for step in own),
    ]
    return [
        *steps[:first],
        *(step.model_copy(update={"repeat": repeat}) for step, repeat in repeats),
        *steps[uses[-1] + 1 :],
    ]


def _with_counts(
    steps: Sequence[WorkflowStep], lesson: Lesson, lessons: Sequence[Lesson]
) -> Iterator[WorkflowStep]:
    numeric = [slot for slot in lesson.slots if all(str(one.slots.get(slot)).isdecimal() for one in lessons)]
    if len(lessons) < 2 or not numeric:
        yield from steps
        return
    for _, group in groupby(steps, key=lambda step: step.doing):
        same = list(group)
        name = same[0].target.name if same[0].target and same[0].action == "click" else None
        counts = [sum(step.name == name for step in one.steps) for one in lessons]
        for slot in numeric if len(set(counts)) > 1 else ():
            gaps = {count - int(str(one.slots[slot])) for count, one in zip(counts, lessons, strict=True)}
            if len(gaps) == 1:
                same = [same[0].model_copy(update={"repeat": Repeat(slot=slot, plus=gaps.pop())})]
                break
        yield from same
