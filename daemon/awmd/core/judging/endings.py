"""What a run's last step did to the page, and where on it the answer stands.

Only the judge sees whole pages, so this is all that learning will know of a run's end.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from awmd.core.matching.expected import headings_above, read_answer
from awmd.core.matching.targets import CUT
from awmd.core.model.evidence import AnswerPlace, PageDigest
from awmd.core.model.lines import CELL_ROLES, FIELD_ROLES, Line, lines_of
from awmd.core.model.pages import CONTROL_ROLES, MAX_NAME_CHARS, tidy
from awmd.core.model.runs import Run
from awmd.core.text import slots
from awmd.core.text.secrets import opaque_words
from awmd.core.text.words import plain, words

# The roles by which a page announces a result.
_NOTICES = ("status", "alert")
_ALERT = re.compile(r"alert(?: \[[^\]\n]{0,40}\]){0,3}(?::| [\"'])")
_FULL_STOPS = (".", "!", "。")
_ON_THE_PAGE = ("goto", "back", "press")
_MAX_VALUES = 20
_MAX_APPEARED = 16
_MAX_VANISHED = 4
# So many lines before an answer may be its label, or the first cell of its row.
_MAX_DISTANCE = 12
_MAX_ANSWER_LINES = 3
_MAX_LINES_RANKED = 100


def ending_of(run: Run) -> PageDigest:
    """Those fields of the last page's digest that tell how the run ended. Nothing is redacted yet."""
    last = next((step for step in reversed(run.steps) if step.target or step.action in _ON_THE_PAGE), None)
    if not (last and run.final.page):
        return PageDigest()
    after, answer = lines_of(run.final.page), tidy(run.final.answer or "")
    before = lines_of(last.page) if last.page else after
    typed = (step.value for step in run.steps if step.value and step.action != "press")
    values = [value[:MAX_NAME_CHARS] for value in islice(typed, _MAX_VALUES)]
    holding = _lines_holding(answer, after)
    return PageDigest(
        appeared=tuple(_appeared(before, after, values)),
        vanished=tuple(_vanished(before, after, f"{run.goal} {last.target.name if last.target else ''}")),
        answer_places=tuple(_answer_places(after, holding, answer, run.goal)),
        has_alert=bool(_ALERT.search(run.final.page)),
        # A cell and the link in it are one place.
        has_answer_twice=bool(holding) and holding[-1] - holding[0] > 1,
    )


def texts_of(ending: PageDigest) -> Iterator[str]:
    yield from (*ending.appeared, *ending.vanished)
    for place in ending.answer_places:
        yield from (place.prefix, place.suffix, place.below or "")


def with_ending(page: PageDigest, ending: PageDigest, redacted: Mapping[str, str]) -> PageDigest:
    places = (
        place
        for place in ending.answer_places
        if all(redacted[text] == text for text in (place.prefix, place.suffix, place.below or ""))
    )
    return page.model_copy(
        update={
            "appeared": tuple(redacted[text] for text in ending.appeared),
            "vanished": tuple(redacted[text] for text in ending.vanished),
            "answer_places": tuple(places),
            "has_answer_twice": ending.has_answer_twice,
            "has_alert": ending.has_alert,
        }
    )


def _appeared(before: Sequence[Line], after: Sequence[Line], values: Sequence[str]) -> list[str]:
    """The new lines, the most telling first. `values` are the texts that the run typed or chose."""
    # Also in another role: a suggestion that was picked is no news when it stands in the form.
    old = {plain(line.text) for line in set(before)}
    typed = [f" {plain(value)} " for value in values if words(value)]

    def rank(line: Line) -> tuple[bool, ...]:
        has_value = any(value in f" {plain(line.text)} " for value in typed)
        is_sentence = (
            line.text.endswith(_FULL_STOPS) and len(words(line.text)) > 1 and line.text.count(".") < 2
        )
        return (
            line.role not in _NOTICES,
            not is_sentence,
            not has_value,
            line.role != "heading",
            line.role in CONTROL_ROLES,
        )

    new = [line for line in dict.fromkeys(after) if plain(line.text) not in old and _is_telling(line)]
    ranked = dict.fromkeys(line.text for line in sorted(new, key=rank))
    return list(islice((text for text in ranked if not _may_hold_a_key(text, typed)), _MAX_APPEARED))


def _vanished(before: Sequence[Line], after: Sequence[Line], goal: str) -> list[str]:
    """The lines that are gone and that the goal names, as a deleted record's is, or the last control."""
    left, said = {plain(line.text) for line in set(after)}, f" {plain(goal)} "
    named = (line for line in dict.fromkeys(before) if f" {plain(line.text)} " in said)
    gone = (line.text for line in named if plain(line.text) not in left and _is_telling(line))
    return list(dict.fromkeys(gone))[:_MAX_VANISHED]


def _lines_holding(answer: str, lines: Sequence[Line]) -> list[int]:
    if not words(answer) or len(answer) > MAX_NAME_CHARS:
        return []
    return [at for at, line in enumerate(lines) if answer in line.text and _is_whole_in(answer, line)]


def _answer_places(
    lines: Sequence[Line], holding: Sequence[int], answer: str, goal: str
) -> list[AnswerPlace]:
    """Each way to find this answer again, and nothing else. First beneath what the goal names."""
    said = f" {plain(goal)} "

    def distance_from_goal(at: int) -> int:
        above = reversed(lines[max(0, at - _MAX_DISTANCE) : at])
        return next((far for far, line in enumerate(above) if f" {plain(line.text)} " in said), _MAX_DISTANCE)

    likeliest = sorted(holding[:_MAX_LINES_RANKED], key=distance_from_goal)[:_MAX_ANSWER_LINES]
    places = (place for at in likeliest for place in _places_of(lines, at, answer))
    return [place for place in dict.fromkeys(places) if read_answer(place, lines) == answer]


def _is_telling(line: Line) -> bool:
    return line.role not in FIELD_ROLES and len(line.text) <= MAX_NAME_CHARS and bool(words(line.text))


def _may_hold_a_key(text: str, typed: Sequence[str]) -> bool:
    """A key that the site has just made is known for one only by the line above it."""
    return any(all(plain(word) not in value for value in typed) for word in opaque_words(text))


def _is_whole_in(answer: str, line: Line) -> bool:
    return _is_telling(line) and f" {plain(answer)} " in f" {plain(line.text)} "


def _places_of(lines: Sequence[Line], at: int, answer: str) -> Iterator[AnswerPlace]:
    role = lines[at].role
    prefix, _, suffix = map(slots.escape, lines[at].text.partition(answer))
    if words(prefix) or words(suffix):
        yield AnswerPlace(role=role, prefix=prefix, suffix=suffix)
    distance, headings = 1, headings_above(lines, at) if role in CELL_ROLES else None
    for far, line in enumerate(reversed(lines[max(0, at - _MAX_DISTANCE) : at]), 1):
        # An empty cell keeps its place, and a cell may hold any number of lines.
        within = None if role in CELL_ROLES else far
        if _is_telling(line) and answer not in line.text:
            # Neighbouring texts run together in one line, so a label may be only the end of it.
            is_run_on = distance == 1 and line.text.endswith(":") and line.text.count(":") > 1
            for below in [CUT + line.text.split()[-1]] * is_run_on + [line.text]:
                yield AnswerPlace(
                    role=role,
                    prefix=prefix,
                    suffix=suffix,
                    below=slots.escape(below),
                    distance=distance,
                    within=within,
                    headings=headings,
                )
        distance += line.role == role
