"""Of all the descriptions of a step's target, those that follow the goal, or that every run has."""

import re
from collections.abc import Sequence

from awmd.core.matching.targets import context_parts
from awmd.core.model.pages import FIELD_ROLES
from awmd.core.model.runs import Target
from awmd.core.shared import templates
from awmd.core.shared.templates import CUT, escape, fold, holds
from awmd.core.tasks import patterns
from awmd.core.tasks.examples import TakenStep
from awmd.core.tasks.lessons import Lesson, is_one_slot, remembered
from awmd.core.text.words import plain, without_counts

_LONGEST_NAME = 80
_BEFORE = re.compile(r"^[^{]*\w[^{]*?((?:[,:;)\]]|\s[-–—|·/])\s\W?)(?=\{\w)")
_AFTER = re.compile(r"(?<=\w\})(\W?(?:(?:[,:;]|\s[-–—|·/])\s|\s?[(\[<]))[^{]*\w[^{]*$")


def loosened(template: str) -> str:
    """What punctuation sets apart from a value is the record's own: "{city}, France" is "{city}, …"."""
    return _AFTER.sub(rf"\1{CUT}", _BEFORE.sub(rf"{CUT}\1", template))


def target_of(step: TakenStep, lesson: Lesson, others: Sequence[Lesson]) -> tuple[Target, str | None]:
    """The target with slots, and the heading of the column that says which record is meant."""
    name, parts = _name(step, lesson, others)
    rows = _rows(step, lesson, set(templates.names(name)))
    recorded = context_parts(step.context)
    # A position was counted among the controls that the recorder's own description left.
    is_recounted = rows and "row" not in dict(recorded)
    for kind, text in (one for one in recorded if not (is_recounted and one[0] == "position")):
        slotted = _text(text, lesson, others) if kind != "icon" else text
        if kind == "position":  # Only an ordinal of the goal's is a value, and never the count.
            ordinal, of, count = text.partition(" ")
            slotted = _text(ordinal, lesson, others) + of + count
        if kind == "dialog" and _has_a_count(text, lesson, others):
            slotted = patterns.without_numbers(slotted)
        # The recorder's own choice of a row's text is needed only where none follows the goal.
        if kind != "row" or not (rows or templates.names(name) or templates.names(slotted)):
            parts.append(f"{kind}: {slotted}".rstrip() if kind else slotted)
    context = "; ".join([*(f"row: {text}" for _, text in rows), *parts]) or None
    if rows:
        return Target(role=step.role, name=name, context=context), rows[0][0] if len(rows) == 1 else None
    return Target(role=step.role, name=name, context=context), step.column if templates.names(name) else None


def option_of(text: str, lesson: Lesson, others: Sequence[Lesson]) -> str:
    exact = lesson.name_for(text)
    is_attested = any(
        other.name_for(one.value or "") == exact
        for other in others
        for one in other.steps
        if one.value != text
    )
    return exact if is_attested else loosened(exact)


def question_of(text: str, lesson: Lesson, others: Sequence[Lesson]) -> str:
    """A dialog's words, but for what varied from run to run."""
    own = patterns.sketch(lesson, text)
    asked = (
        [
            patterns.sketch(other, one.evidence.question or one.value or "")
            for one in other.steps
            if one.evidence.question or one.action == "accept_dialog"
        ]
        for other in others
    )
    alike = (
        own if own in texts else next((one for one in texts if patterns.is_alike(own, one)), own)
        for texts in asked
    )
    return patterns.common([own, *alike])


def _has_a_count(title: str, lesson: Lesson, others: Sequence[Lesson]) -> bool:
    """Whether a dialog's title has a list's length, or a number that runs differ in."""
    titles = (
        dict(context_parts(one.context)).get("dialog", title) for other in others for one in other.steps
    )
    return patterns.sketch(lesson, title) != lesson.name_for(title) or any(
        one != title and patterns.without_numbers(one) == patterns.without_numbers(title) for one in titles
    )


def _name(step: TakenStep, lesson: Lesson, others: Sequence[Lesson]) -> tuple[str, list[str]]:
    exact = _text(step.name, lesson, others)
    theirs = [name for other in others for name in other.names_of(step.role)]
    if not templates.names(exact):
        return _without_what_varies(step, lesson, theirs), []
    if exact not in theirs and _is_by_chance(step, lesson):
        return escape(step.name), []
    if is_one_slot(exact) or exact in theirs:
        return exact, []
    if part := next((one for one in map(lesson.name_for, step.evidence.parts) if is_one_slot(one)), None):
        return f"{CUT}{part}{CUT}", [f"part: {part}"]
    return loosened(exact), []


def _is_by_chance(step: TakenStep, lesson: Lesson) -> bool:
    """What a run typed may be in a button's name too: the 2 of "Step 2", or a label that is called "Save"."""
    typed = {one.value for one in lesson.steps if one.has_own_text}
    values = [lesson.spellings.get(name, "") for name in templates.names(lesson.name_for(step.name))]
    is_its_name = values == [step.name] and step is lesson.steps[-1]
    is_small = all(one.isdigit() and len(one) == 1 for one in values)
    return (
        step.role == "button" and not step.in_row and typed.issuperset(values) and (is_its_name or is_small)
    )


def _without_what_varies(step: TakenStep, lesson: Lesson, theirs: Sequence[str]) -> str:
    """For a name that holds another text of its record, or a number that runs differ in."""
    name = escape(step.name)
    if len(step.name) > _LONGEST_NAME and not lesson.example.is_recorded:
        return escape(step.name[:_LONGEST_NAME].rpartition(" ")[0] or step.name[:_LONGEST_NAME]) + CUT
    if name in theirs and not step.own_writes:
        return name
    cells = [text for _, text in step.evidence.row if holds(step.name, text) and step.role not in FIELD_ROLES]
    is_in_goals_row = any(templates.names(lesson.name_for(text)) for _, text in step.evidence.row)
    if (
        cells
        and is_in_goals_row
        and not step.has_namesakes
        and name not in theirs
        and theirs
        and name != max(cells, key=len)
    ):
        return escape(re.sub(re.escape(max(cells, key=len)), CUT, step.name, flags=re.IGNORECASE))
    # An executor ignores the counts in other names by itself, but they would keep a way from being shared.
    varies = step.own_writes or not lesson.example.is_recorded
    alike = (
        one for one in theirs if without_counts(one) == without_counts(name) and plain(one) != plain(name)
    )
    return patterns.common([name, *(alike if varies else ())])


def _text(text: str, lesson: Lesson, others: Sequence[Lesson]) -> str:
    """A text that a run with other values met too is the site's own, like "New issue"."""
    slotted = lesson.name_for(text)
    for other in others if templates.names(slotted) else ():
        is_met = text in _texts_met(other)
        if is_met and not templates.names(other.name_for(text)) and not holds(other.example.goal, text):
            return escape(text)
    return slotted


@remembered
def _texts_met(lesson: Lesson) -> set[str]:
    parts = (part for step in lesson.steps for _, part in context_parts(step.context))
    return {*parts, *(step.name for step in lesson.steps)}


def _rows(step: TakenStep, lesson: Lesson, in_name: set[str]) -> list[tuple[str | None, str]]:
    """For each value that the target's row has, the cell that has the least beside it."""
    found: dict[str, tuple[str | None, str]] = {}
    for heading, text in sorted(step.evidence.row, key=lambda cell: len(cell[1])):
        cell = lesson.name_for(text)
        # The other boxes of a group that shares a row say nothing of whose this one is.
        for name in (
            templates.names(cell)
            if fold(text) != fold(step.name) and not (in_name and step.checked is not None)
            else ()
        ):
            if name not in in_name and templates.SPELLED not in name:
                found.setdefault(name, (heading or None, loosened(cell)))
    return list(dict.fromkeys(found.values()))
