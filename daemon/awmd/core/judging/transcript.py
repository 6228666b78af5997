"""A run written out for the model judge, within a budget. It never holds the sender's outcome."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, groupby
from operator import attrgetter
from typing import TypeVar

from awmd.core.judging.bearing import Moment, Shown, by_bearing
from awmd.core.judging.labelled_cells import secrets_in_cells
from awmd.core.judging.page_lines import readable_lines
from awmd.core.model.evidence import JudgedRun, JudgedStep
from awmd.core.model.pages import clip, secrets_in_fields
from awmd.core.model.runs import Run
from awmd.core.shared import urls
from awmd.core.text.redaction import Redactor

Item = TypeVar("Item")

# Budgets are in bytes, of which a token has at least about this many in any script.
BYTES_PER_TOKEN = 3
_MAX_PAGES = 20
_LINE_CHARS = 360
_VALUE_CHARS = 300
_URL_CHARS = 160
# A line's mark, and its share of the marks of cuts.
_BYTES_AROUND_LINE = 8
# What is worth less says nothing that a verdict needs, however much room is left.
_LEAST_WORTH = 0.3
_ONLY_LOOKS = ("goto", "back", "scroll", "wait", "hover")


def quoted(text: str) -> str:
    """On one line and in quotes, so that it cannot pass for a part of the prompt."""
    return json.dumps(" ".join(text.split()), ensure_ascii=False)


def step_line(step: JudgedStep) -> str:
    parts = [step.action if step.action.isidentifier() else quoted(step.action)]
    if step.target:
        role = step.target.role
        parts.append(f"{role if role.isidentifier() else quoted(role)} {quoted(step.target.name)}")
        if step.target.context:
            parts.append(f"in {quoted(step.target.context)}")
    if step.value is not None:
        parts.append(f"value {quoted(_cut(step.value, _VALUE_CHARS))}")
    return " ".join(parts)


def transcript(run: Run, distilled: JudgedRun, redactor: Redactor, tokens: int) -> str:
    """The goal, each step with what it changed, and the answer. `redactor` is the one that distilled it.

    Thoughts are left out: they argue for the agent's own view of the run.
    """
    room = tokens * BYTES_PER_TOKEN
    goal = f"Goal: {quoted(_within(distilled.goal, room // 5))}"
    answer = quoted(_within(distilled.answer, room // 8)) if distilled.answer else "none given"
    ending = f"The agent's answer, unchecked: {answer}"
    steps = _steps(distilled, room // 2)
    moments = list(_moments(run, distilled, redactor))
    room -= _size("\n".join([goal, *steps.values(), ending])) + 80 + 16 * len(moments)
    typed = " ".join(step.value for step in distilled.steps[-50:] if step.value and step.target)
    ranked = by_bearing(moments, f"{distilled.goal} {typed}", distilled.answer or "")
    pages = {
        moments[at].steps: _page(list(lines), moments[at], is_last=at == len(moments) - 1)
        for at, lines in groupby(_redacted(ranked, redactor, room), attrgetter("moment"))
    }
    story = (text for at in sorted({*steps, *pages}) for text in (steps.get(at), pages.get(at)) if text)
    unseen = [] if run.final.page else ["(The page after the last step was not recorded.)"]
    return "\n".join([goal, "", *story, *unseen, "", ending])


def _size(text: str) -> int:
    return len(text.encode())


def _cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{clip(text, limit)}…"


def _within(text: str, size: int) -> str:
    return text if _size(text) <= size else f"{text.encode()[: max(0, size)].decode(errors='ignore')}…"


def _steps(run: JudgedRun, room: int) -> dict[int, str]:
    """By number, with the start as 0. Where there are too many, the middle ones are left out."""
    addresses = [*(step.url for step in run.steps), run.final_url]
    home = urls.parse(addresses[0] or "").origin
    lines = [f"Start at {quoted(_cut(addresses[0], _URL_CHARS))}" if addresses[0] else "Start"]
    for number, (step, url) in enumerate(zip(run.steps, addresses[1:], strict=True), 1):
        line = f"{number}. {step_line(step)}"
        if url and url != step.url:
            address = url.removeprefix(home) if urls.parse(url).origin == home else url
            line += f" -> {quoted(_cut(address, _URL_CHARS))}"
        if step.error and not step.changed:
            line += f", error {quoted(_cut(step.error, 80))}"
        lines.append(line + (", page unchanged" if step.changed is False else ""))
    numbered = list(enumerate(lines))
    if _size("\n".join(lines)) <= room:
        return dict(numbered)
    first = _fitting(numbered, room // 3, lambda step: _size(step[1]) + 1)
    last = _fitting(numbered[::-1], 2 * room // 3 - 30, lambda step: _size(step[1]) + 1)
    return dict([*first, (len(first), f"({len(lines) - len(first) - len(last)} steps left out)"), *last])


def _fitting(items: Iterable[Item], room: int, size: Callable[[Item], int]) -> list[Item]:
    fitting = []
    for item in items:
        room -= size(item)
        if room < 0:
            break
        fitting.append(item)
    return fitting


def _moments(run: Run, distilled: JudgedRun, redactor: Redactor) -> Iterator[Moment]:
    """The last so many pages that differ from the one before."""
    seen = [*((step.page, step.url) for step in run.steps), (run.final.page, run.final.url)]
    recorded = ((at, page) for at, (page, _) in enumerate(seen) if page)
    changes = [next(same) for _, same in groupby(recorded, lambda one: one[1])]
    for at, page in changes[-_MAX_PAGES:]:
        # An excerpt may hold a value without the line that labels it.
        for value, kind in chain(secrets_in_fields(page), secrets_in_cells(page)):
            redactor.add(value, kind)
        step = distilled.steps[at - 1] if at else None
        writes = step is not None and step.action not in _ONLY_LOOKS and step.role != "link"
        stays = at > 0 and urls.segments(seen[at][1] or "") == urls.segments(seen[at - 1][1] or "")
        yield Moment(at, readable_lines(page), writes or bool(step and step.changes_data), stays)


def _redacted(ranked: Sequence[Shown], redactor: Redactor, room: int) -> list[Shown]:
    """As many of the best as fit, in the run's order. Only they are redacted."""

    def size(one: Shown) -> int:
        return _size(_cut(one.line.text, _LINE_CHARS)) + _BYTES_AROUND_LINE

    chosen = _fitting((one for one in ranked if one.worth >= _LEAST_WORTH), room, size)
    for one, text in zip(chosen, redactor.redact([one.line.text for one in chosen]), strict=False):
        one.line = one.line._replace(text=text)
    return sorted(_fitting(chosen, room, size), key=attrgetter("moment", "position"))


def _page(shown: Sequence[Shown], moment: Moment, *, is_last: bool) -> str:
    """Each line begins with a mark, so that none can pass for a part of the prompt."""
    lines, position = ["Last page:"] * is_last, 0
    for one in shown:
        lines += [f"~{one.position - position}"] * (one.position > position)
        lines.append(f"{one.mark} {_cut(one.line.text, _LINE_CHARS)}")
        position = one.position + 1
    return "\n".join(lines + [f"~{len(moment.lines) - position}"] * (position < len(moment.lines)))
