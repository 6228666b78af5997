"""What shows that a task is done: the lines that its page comes to have, and the place of its answer."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from awmd.core.shared import templates, urls
from awmd.core.shared.contracts import AnswerRule
from awmd.core.shared.evidence import Place
from awmd.core.shared.templates import fold, holds
from awmd.core.tasks import patterns
from awmd.core.tasks.lessons import Lesson, is_one_slot
from awmd.core.tasks.targets import loosened
from awmd.core.text import slots

_MAX_LINES = 3

Said = Sequence[tuple[str, str]]


def end_of(said: Sequence[tuple[Lesson, Said]]) -> tuple[str, ...]:
    """The messages that every run's last write brought. With none, its headings and paragraphs."""
    if messages := _common_lines(said, ("error", "message")):
        return messages[:_MAX_LINES]
    lines = _common_lines(said, ("line",))
    # One run's lines are mostly its record's.
    return lines[:_MAX_LINES] if len(said) > 1 or len(lines) == 1 else ()


def _common_lines(said: Sequence[tuple[Lesson, Said]], kinds: Sequence[str]) -> tuple[str, ...]:
    is_claimed = any(lesson.example.source.basis != "check" for lesson, _ in said)
    lines = [
        [
            patterns.without_numbers(patterns.sketch(lesson, text, counts=True))
            for text in _texts(lesson, own, kinds)
        ]
        for lesson, own in said
    ]
    found = []
    for line in lines[0]:
        alike = [
            line if line in others else next((one for one in others if patterns.is_alike(line, one)), "")
            for others in lines
        ]
        # "Borg was created" is like "Acme was refused", and only a check says that both mean yes.
        if not all(alike) or (is_claimed and _differ_in_sites_words(alike, [lesson for lesson, _ in said])):
            continue
        if re.search(r"\w\w", "".join(slots.split(text := patterns.common(alike))[0])):
            found.append(text)
    return tuple(dict.fromkeys(found))


def _differ_in_sites_words(lines: Sequence[str], lessons: Sequence[Lesson]) -> bool:
    """A word with a capital, or one that its run met in a row or sent, may be a record's."""
    said = [set(re.findall(r"[^\W\d_]+", " ".join(slots.split(line)[0]))) for line in lines]
    for own, lesson in zip(said, lessons, strict=True):
        met = [
            text for step in lesson.steps for text in (step.name, *(cell for _, cell in step.evidence.row))
        ]
        met += [one.value or "" for write in lesson.example.writes for one in write.fields]
        if any(
            word.islower() and not any(holds(text, word) for text in met)
            for word in own - set.intersection(*said)
        ):
            return True
    return False


def _agree(said: Sequence[tuple[Lesson, Said]]) -> bool:
    """Runs that were each told something must have been told the same, whatever else their pages share."""
    return bool(_common_lines(said, ("error", "message")) if _are_told(said) else end_of(said))


def _are_told(said: Sequence[tuple[Lesson, Said]]) -> bool:
    return all(any(kind == "message" for kind, _ in own) for _, own in said)


def _texts(lesson: Lesson, said: Said, kinds: Sequence[str]) -> list[str]:
    """A heading with a record's id goes on to describe it, so it counts only if nothing else does."""
    texts = [text for kind, text in said if kind in kinds]
    parts = urls.segments(lesson.steps[-1].url or "") if "line" in kinds and lesson.steps else ()
    ids = [part for part in parts if any(map(str.isdigit, part))]
    return [text for text in texts if not any(holds(text, id) for id in ids)] or texts


def without_false_claims(said: Sequence[tuple[Lesson, Said]]) -> Sequence[tuple[Lesson, Said]]:
    """A site may say no in the manner of a yes.

    A claim that ended otherwise than the rest loosens nothing.
    """
    showing = {lesson for lesson, own in said if any(kind == "typed" for kind, _ in own)}
    claims = [lesson for lesson, _ in said if lesson.example.source.basis != "check"]
    if not claims or _agree(said):
        return said
    unshown = [one for one in claims if showing and one not in showing]
    for doubted in (unshown, *([one] for one in claims)):
        rest = [pair for pair in said if pair[0] not in doubted]
        if len(rest) > 1 and _agree(rest):
            return rest
    return said


def are_at_odds(said: Sequence[tuple[Lesson, Said]]) -> bool:
    """Each run was told something else, and no outside check says which of that is a yes."""
    is_claimed = any(lesson.example.source.basis != "check" for lesson, _ in said)
    return len(said) > 1 and _are_told(said) and is_claimed and not _agree(said)


def shown_values(said: Sequence[tuple[Lesson, Said]]) -> tuple[str, ...]:
    """A list may not have room for a new record, so these count only where no message is left to go by."""
    if len(said) < 2 or _are_told(said):
        return ()
    shown = ({lesson.name_for(text) for kind, text in own if kind == "typed"} for lesson, own in said)
    return tuple(sorted(one for one in set.intersection(*shown) if is_one_slot(one)))[:1]


def answer_rules(lessons: Sequence[Lesson]) -> tuple[tuple[AnswerRule, ...], list[Lesson]]:
    """The places that runs agree on, and those runs. Runs that end on different pages have different ones."""
    rules: list[AnswerRule] = []
    left = {lesson: list(_candidates(lesson)) for lesson in lessons}
    agreeing: list[Lesson] = []
    while left:
        keys = dict.fromkeys(_key(rule) for found in left.values() for rule, _ in found)
        groups = (
            [lesson for lesson, found in left.items() if any(_key(rule) == key for rule, _ in found)]
            for key in keys
        )
        merged = [(group, list(_merged([left[one] for one in group], group))) for group in groups]
        group, own = max((one for one in merged if one[1]), key=lambda one: len(one[0]), default=([], []))
        if len(group) < min(2, len(lessons)):
            break
        rules, agreeing = [*rules, *own], [*agreeing, *group]
        left = {lesson: found for lesson, found in left.items() if lesson not in group}
    return tuple(dict.fromkeys(rules)), agreeing


def tells_more(lesson: Lesson) -> bool:
    """Whether its answer has a number that its goal did not, and so is more than "Done"."""
    return not _numbers(lesson.example.answer or "") <= _numbers(lesson.example.goal)


def _key(rule: AnswerRule) -> object:
    return rule.markup, rule.before, rule.after


def _candidates(lesson: Lesson) -> Iterator[tuple[AnswerRule, Place]]:
    """An answer may be a sentence around the page's text, or a part of one of the page's lines."""
    answer, goal = " ".join((lesson.example.answer or "").split()), lesson.example.goal
    for place in lesson.example.places if answer else ():
        before, found, after = place.text.partition(answer)
        if not (found and holds(place.text, answer)):
            before = after = ""
            says_no_more = _numbers(answer) <= _numbers(f"{place.text} {goal}")
            if not (
                holds(answer, place.text) and says_no_more and any(map(str.isalnum, place.text))
            ) or holds(goal, place.text):
                continue
        cells = (lesson.name_for(text) for text in place.row if fold(text) != fold(place.text))
        # Of the cells that have a value, the one that has the least beside it.
        best = {tuple(templates.names(cell)): loosened(cell) for cell in sorted(cells, key=len, reverse=True)}
        headed = [
            f"{{{slot}}}"
            for slot, value in lesson.slots.items()
            if any(holds(one, str(value)) for one in place.headings)
        ]
        rule = AnswerRule(
            place.markup,
            lesson.name_for(place.label),
            before=lesson.name_for(before),
            after=lesson.name_for(after),
            row=tuple(cell for names, cell in best.items() if names),
            headings=tuple(headed),
        )
        yield rule, replace(place, text=place.text[len(before) : len(place.text) - len(after)])


def _merged(
    found: Sequence[Sequence[tuple[AnswerRule, Place]]], lessons: Sequence[Lesson]
) -> Iterator[AnswerRule]:
    answers = {fold(one.example.answer or "") for one in lessons}
    for first, _ in found[0]:
        alike = [[pair for pair in own if _key(pair[0]) == _key(first)] for own in found]
        if not all(alike):
            continue
        pairs = [
            max(own, key=lambda pair: (pair[0].label == first.label, pair[0].row == first.row))
            for own in alike
        ]
        rules, places = [rule for rule, _ in pairs], [place for _, place in pairs]
        has_label = all(rule.label == first.label for rule in rules) and bool(first.label)
        positions = {place.position_under_label if has_label else place.position for place in places}
        row = tuple(cell for cell in first.row if all(cell in rule.row for rule in rules))
        merged = replace(
            first,
            label=first.label * has_label,
            position=positions.pop() if len(positions) == 1 and not (row and has_label) else 0,
            row=row,
            headings=tuple(one for one in first.headings if all(one in rule.headings for rule in rules)),
        )
        # A word of the page that every answer happens to use is not the answer.
        is_furniture = (
            len({fold(place.text) for place in places}) == 1
            and answers != {fold(places[0].text)}
            and len(lessons) > 1
        )
        is_tied = not lessons[0].slots or bool(tied_slots([merged]))
        if is_tied and (merged.label or merged.position or merged.before or row) and not is_furniture:
            yield merged


def tied_slots(rules: Sequence[AnswerRule]) -> set[str]:
    texts = (
        text for rule in rules for text in (rule.label, rule.before, rule.after, *rule.row, *rule.headings)
    )
    return {templates.slot_of(name) for text in texts for name in templates.names(text)}


def _numbers(text: str) -> set[str]:
    return set(re.findall(r"\d+", text))
