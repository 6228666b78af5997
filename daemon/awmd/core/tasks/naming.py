"""Names for a task and its slots, in ASCII, since agents offer them to a model as tools."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import count, pairwise
from urllib.parse import unquote

from anyascii import anyascii

from awmd.core.matching.wordings import fixed_words
from awmd.core.shared.evidence import Field
from awmd.core.shared.templates import START, fold, holds
from awmd.core.tasks.examples import ENTERING
from awmd.core.tasks.lessons import Lesson, is_one_slot
from awmd.core.tasks.wordings import Wording
from awmd.core.text import slots, urls
from awmd.core.text.secrets import REDACTED

_WORDS_IN_A_NAME = 4
# Shorter words are mostly grammar.
_TELLING_CHARS = 4


def task_name(task: str | None, wording: str, taken: Collection[str]) -> str:
    """The caller's own, or else the wording's first word and its longer ones."""
    first, *rest = _words(" ".join(slots.split(wording)[0])) or ["workflow"]
    words = [first, *(word for word in rest if len(word) >= _TELLING_CHARS)]
    opening = [
        first,
        *(word for word in _words(slots.split(wording)[0][0])[1:] if len(word) >= _TELLING_CHARS),
    ]
    choices = ["_".join(_words(task))] if task and _words(task) else []
    choices += ["_".join(some[:_WORDS_IN_A_NAME]) for some in (opening, words) if len(some) > 1] or [first]
    return next(
        one
        for one in (*choices, *(f"{choices[0]}_{n}" for n in range(2, len(taken) + 3)))
        if one not in taken
    )


def slot_name(labels: Iterable[str], taken: Collection[str]) -> str:
    """No name ends in a number after an underscore, as those of a list's further items do."""
    named = (
        _words(label.partition("(")[0])
        for label in labels
        if not re.search(r"\d\d|@", label) and not REDACTED.search(label)
    )
    names = [
        "_".join(words) for words in named if 0 < len(words) < _WORDS_IN_A_NAME and words != [START]
    ] or ["value"]
    return next(one for one in _with_numbers(names) if one not in taken)


def with_names(wordings: Sequence[Wording], earlier: Sequence[str]) -> list[Wording]:
    """A slot keeps the name that it has in an `earlier` wording.

    Slots that the same field carries are one.
    """
    known = {fixed_words(text): slots.split(text)[1] for text in earlier}
    by_carrier: dict[object, str] = {}
    named: dict[int, Wording] = {}
    # The names that are settled come first.
    for at, wording in sorted(
        enumerate(wordings),
        key=lambda pair: (not pair[1].lessons[0].example.inputs, fixed_words(pair[1].text) not in known),
    ):
        lesson = wording.lessons[0]
        names = {slot: slot for slot in map(slots.name_from, lesson.example.inputs) if slot in wording.slots}
        if not names and len(set(old := known.get(fixed_words(wording.text), ()))) == len(wording.slots):
            names = dict(zip(slots.split(wording.text)[1], old, strict=True))
        for slot in wording.slots:
            carriers = _carriers(wording.lessons, slot)
            shared = (
                by_carrier[one]
                for one in carriers
                if one in by_carrier and by_carrier[one] not in names.values()
            )
            labels = [label for one in wording.lessons for label in _labels(one, slot)]
            labels.sort(key=lambda pair: pair[0])
            taken = {*names.values(), *by_carrier.values()}
            names[slot] = (
                names.get(slot) or next(shared, None) or slot_name((label for _, label in labels), taken)
            )
            by_carrier = dict.fromkeys(carriers, names[slot]) | by_carrier
        named[at] = wording.renamed(names)
    return [named[at] for at in range(len(wordings))]


def _carriers(lessons: Sequence[Lesson], slot: str) -> list[object]:
    writes = (
        (one, write)
        for one in lessons
        for write in one.example.writes
        if not write.cause and write.method != "GET"
    )
    found: list[object] = [
        (write.method, field.name)
        for one, write in writes
        for field in write.fields
        if one.slots_in(field) == {slot}
    ]
    return found or [label for one in lessons for label in _labels(one, slot)]


def _labels(lesson: Lesson, slot: str) -> Iterator[tuple[int, str]]:
    """What the site calls the value, each with its rank: its field, its column, or its place in a write."""
    value = lesson.slots[slot]
    text = value if isinstance(value, str) else value[0]
    last_page = lesson.steps[-1].url if lesson.steps else None
    for url in (*(step.url for step in lesson.steps), lesson.example.final_url):
        # A path names the collection that its record is in.
        parts = map(unquote, urls.parse(url or "").page.split("/"))
        yield from (
            (3, before.removesuffix("s"))
            for before, part in pairwise(parts)
            if slot in lesson.slots_in(Field("", part))
        )
    for step in lesson.steps:
        if (
            step.action in (*ENTERING, "select")
            and holds(step.value or "", text)
            and not holds(step.name, text)
        ):
            is_search = (
                step.role == "searchbox"
                or step.url != last_page
                or re.search("search|filter", step.name, re.IGNORECASE)
            )
            yield 4 if is_search else 0, step.name
        yield from (
            (1, heading) for heading, cell in step.evidence.row if heading and fold(cell) == fold(text)
        )
        for write in (one for one in step.own_writes if one.method != "GET"):
            for before, field in pairwise(write.fields):
                template = lesson.template_for(field.value or "")
                is_whole = is_one_slot(template) or not slots.names(template)
                if is_whole and slot in lesson.slots_in(field):
                    name = re.sub(r".*[.\[](?=\w)|_?\bids?\b|_ids?\b", "", field.name)
                    yield (
                        (3, (before.value or "").removesuffix("s"))
                        if field.name.startswith("/")
                        else (2, name)
                    )


def _words(text: str) -> list[str]:
    return re.findall(
        r"[a-z][a-z0-9]*", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", anyascii(REDACTED.sub("", text))).lower()
    )


def _with_numbers(names: Sequence[str]) -> Iterator[str]:
    yield from names
    yield from (f"{names[0]}{number}" for number in count(2))
