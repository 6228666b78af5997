"""Values of a run's writes that its goal does not give: read off the page, or the agent's own choice."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from awmd.core.shared import templates, urls
from awmd.core.shared.dates import is_date
from awmd.core.shared.evidence import Field
from awmd.core.shared.templates import holds
from awmd.core.tasks.examples import TakenStep
from awmd.core.tasks.lessons import Lesson, remembered
from awmd.core.tasks.naming import slot_name
from awmd.core.tasks.writes import Instance
from awmd.core.text import slots
from awmd.core.text.secrets import REDACTED
from awmd.core.text.words import words


@dataclass
class Decisions:
    # The same lessons, with a slot for each such value.
    lessons: list[Lesson]
    # By slot, where the page showed its value in every run.
    shown_at: dict[str, str] = field(default_factory=dict)
    # The slots that only an agent can fill.
    open: list[str] = field(default_factory=list)


def decisions_in(
    lessons: Sequence[Lesson], is_vouched_for: Callable[[str], bool], kin: Sequence[Lesson] = ()
) -> Decisions:
    """Text that all runs typed alike is a constant if it `is_vouched_for`. A number or a date never is."""
    found = Decisions([Lesson(one.example, dict(one.slots), memo=one.memo) for one in lessons])
    by_control: dict[object, list[tuple[Lesson, int, str]]] = {}
    for lesson, copy in zip(lessons, found.lessons, strict=True):
        for index, step in enumerate(lesson.steps):
            if (
                (text := _own_value(step))
                and not _is_given(text, lesson, [*lessons, *kin])
                and (not lesson.example.is_recorded or _is_sent(text, lesson, index))
            ):
                key = (step.name, step.context) if step.has_own_text or step.action == "select" else step.role
                by_control.setdefault(key, []).append((copy, index, text))
    for uses in by_control.values():
        steps, texts = [lesson.steps[index] for lesson, index, _ in uses], {text for *_, text in uses}
        is_everywhere = {lesson for lesson, *_ in uses} == set(found.lessons)
        labels = set.intersection(
            *({lesson.name_for(one) for one in lesson.steps[at].evidence.shown} for lesson, at, _ in uses)
        )
        is_constant = (
            is_everywhere and len(texts) == 1 and not (is_a_number(min(texts)) or REDACTED.search(min(texts)))
        )
        if is_constant and is_vouched_for(min(texts)):
            continue
        name = slot_name(
            [*REDACTED.findall(min(texts))[:1], steps[0].name, steps[0].evidence.field],
            found.lessons[0].slots.keys() | {*found.open, *found.shown_at},
        )
        for lesson, index, text in uses:
            lesson.add_own_slot(index, name, text)
        if is_everywhere and labels:
            found.shown_at[name] = min(labels, key=lambda label: (len(label), label))
        else:
            found.open.append(name)
    return found


def picks_a_record(instance: Instance) -> bool:
    """Whether the write has the id of a row that the goal does not name, such as "the newest order"."""
    lesson = instance.lesson
    ids = [one.value or "" for one in instance.write.fields if is_an_id(one) and not lesson.slots_in(one)]
    for step in (one for one in lesson.steps[: instance.step + 1] if one.in_row or one.has_namesakes):
        texts = [text for text in (step.name, *(cell for _, cell in step.evidence.row)) if text]
        own = [text for text in texts if not (step.has_namesakes and text == step.name)]
        is_named = any(
            holds(lesson.example.goal, text) or templates.names(lesson.name_for(text)) for text in own
        )
        link = urls.parse(step.evidence.href)
        texts += re.split("[/=&]", f"{link.path}/{link.query}")
        if not is_named and any(holds(text, id) for text in texts for id in ids):
            return True
    return False


def is_an_id(one: Field) -> bool:
    is_placed = one.name.startswith("/") or one.name.lower().rstrip("[]").endswith("id")
    return is_placed and any(map(str.isdigit, one.value or "")) and not re.fullmatch(r"v\d+", one.value or "")


def _own_value(step: TakenStep) -> str | None:
    if step.has_own_text:
        return step.value
    chosen = step.value if step.action == "select" else step.name if step.action == "click" else None
    return chosen if chosen and is_a_number(chosen) else None


def _is_given(text: str, lesson: Lesson, lessons: Sequence[Lesson]) -> bool:
    """A value of the goal's, with no words around it but those that another run typed too."""
    lists = ((slot, value) for slot, value in lesson.slots.items() if not isinstance(value, str))
    each = (lesson.with_item(slot, item) for slot, items in lists for item in items)
    found = [template for one in (lesson, *each) for template in one.templates_for(text)]
    if any(len(words("".join(slots.split(one)[0]))) < 2 for one in found):
        return True
    return bool(found) and any(not _entered(one).isdisjoint(found) for one in lessons if one is not lesson)


@remembered
def _entered(lesson: Lesson) -> set[str]:
    """Every template for each of its steps' values."""
    return {template for step in lesson.steps if step.value for template in lesson.templates_for(step.value)}


def is_a_number(text: str) -> bool:
    return is_date(text) or bool(re.fullmatch(r"\W*\d[\d\W]*", text))


def _is_sent(text: str, lesson: Lesson, index: int) -> bool:
    """What was only typed into a search is a part of the route."""
    step = lesson.steps[index]
    writes = (write for one in lesson.steps[index:] for write in one.evidence.writes if write.cause != "page")
    changed = [
        one
        for write in writes
        if write.method != "GET"
        for one in (write.fields if is_a_number(text) else write.data)
        if "loaded" not in one.seen
    ]
    if step.action == "click":
        return any(re.search(rf"(?<!\d)0?{re.escape(text)}(?!\d)", one.value or "") for one in changed)
    spelled = Lesson(lesson.example, {"v": text})
    return any(
        one.name == step.evidence.field
        or holds(one.value or "", text)
        or templates.names(spelled.template_for(one.value or ""))
        for one in changed
    )
