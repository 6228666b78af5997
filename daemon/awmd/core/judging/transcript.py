"""A run written out for the model judge, within a budget. It never holds the sender's outcome."""

import json
from collections.abc import Iterable
from itertools import chain

from awmd.core.judging.labelled_cells import secrets_in_cells
from awmd.core.judging.page_lines import LINE_CHARS, WORD, by_relevance, readable_lines
from awmd.core.model.evidence import JudgedRun, JudgedStep
from awmd.core.model.pages import clip, secrets_in_fields
from awmd.core.model.runs import Run
from awmd.core.text.redaction import Redactor

# Budgets are in bytes, of which a token has at least about this many in any script.
BYTES_PER_TOKEN = 3
_EARLIER_PAGES = 2
_MAX_WORDS = 60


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
        parts.append(f"value {quoted(clip(step.value, 300))}")
    return " ".join(parts)


def transcript(run: Run, distilled: JudgedRun, redactor: Redactor, tokens: int) -> str:
    """The goal, the steps, the pages that matter and the answer. `redactor` is the one that distilled it.

    Thoughts are left out: they argue for the agent's own view of the run.
    """
    room = tokens * BYTES_PER_TOKEN
    goal = f"Goal: {quoted(_within(distilled.goal, room // 5))}"
    answer = quoted(_within(distilled.answer, room // 6)) if distilled.answer else "none given"
    ending = f"The agent's answer, unchecked: {answer}"
    steps = _steps(distilled, room // 3)
    room -= _size(goal + ending + steps) + 40
    words = set(WORD.findall(f"{distilled.goal} {distilled.answer or ''}".lower())[:_MAX_WORDS])
    sections = []
    pages = _pages_that_matter(run, words)
    for _, page in pages:
        # An excerpt may hold a value without the line that labels it.
        for value, kind in chain(secrets_in_fields(page), secrets_in_cells(page)):
            redactor.add(value, kind)
    for position, (label, page) in enumerate(pages):
        # The last page counts double, and what one page leaves goes to the next.
        share = room * (2 if position == 0 else 1) // (len(pages) - position + (position == 0))
        sections.append(f"{label}:\n{_excerpt(page, words, redactor, share - len(label) - 4)}")
        room -= _size(sections[-1]) + 2
    return "\n\n".join([goal, steps, *reversed(sections), ending])


def _size(text: str) -> int:
    return len(text.encode())


def _within(text: str, size: int) -> str:
    return text.encode()[: max(0, size)].decode(errors="ignore")


def _steps(run: JudgedRun, room: int) -> str:
    """Where there are too many, the middle ones are left out."""
    lines, url = [], None
    for number, step in enumerate(run.steps, 1):
        line = f"{number}. {step_line(step)}"
        if step.url and step.url != url:
            line += f" at {quoted(clip(step.url, 120))}"
        if step.error and not step.changed:
            line += f", error {quoted(clip(step.error, 80))}"
        lines.append(line + (", page unchanged" if step.changed is False else ""))
        url = step.url
    end = [f"Ended at {quoted(clip(run.final_url, 200))}"] if run.final_url else []
    room -= _size("".join(end)) + 40
    if _size("\n".join(lines)) > room:
        first, last = _fitting(lines, room // 3), _fitting(lines[::-1], 2 * room // 3)[::-1]
        lines = [*first, f"({len(lines) - len(first) - len(last)} steps left out)", *last]
    return "\n".join(["Steps:" if lines else "Steps: none", *lines, *end])


def _fitting(lines: Iterable[str], room: int) -> list[str]:
    fitting = []
    for line in lines:
        room -= _size(line) + 1
        if room < 0:
            break
        fitting.append(line)
    return fitting


def _pages_that_matter(run: Run, words: set[str]) -> list[tuple[str, str]]:
    """Latest first: the last page, the one before it, and the one that speaks most of goal and answer."""
    labels = {
        step.page: f"Page before step {number}" for number, step in enumerate(run.steps, 1) if step.page
    }
    chosen = []
    if run.final.page:
        labels.pop(run.final.page, None)
        chosen.append(("Last page", run.final.page))
    earlier = sorted(labels, key=lambda page: int(labels[page].split()[-1]))[-20:]
    latest, others = earlier[-1:], earlier[:-1]
    if len(others) > 1:
        others.sort(key=lambda page: sum(map(page[:200_000].lower().__contains__, words)))
    return chosen + [(labels[page], page) for page in [*latest, *reversed(others)][:_EARLIER_PAGES]]


def _excerpt(page: str, words: set[str], redactor: Redactor, room: int) -> str:
    """The lines that bear most on the task, in page order. Only they are redacted, and all are marked."""
    lines = readable_lines(page)
    ranked = by_relevance(lines, words)
    ranked = ranked[: len(_fitting((lines[index][:LINE_CHARS] for index in ranked), room))]
    redacted = [f"| {clip(line, LINE_CHARS)}" for line in redactor.redact([lines[index] for index in ranked])]
    kept = sorted(zip(ranked, _fitting(redacted, room), strict=False))
    return "\n".join(line for _, line in kept)
