"""Names for a task and its slots, from the site's words, and from a goal's once those may be served."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import count, pairwise
from urllib.parse import parse_qsl, unquote

from awmd.core.matching.wordings import fixed_words
from awmd.core.model.pages import FIELD_ROLES
from awmd.core.model.workflows import Way
from awmd.core.shared import urls
from awmd.core.shared.evidence import Field
from awmd.core.shared.spellings import as_list
from awmd.core.shared.templates import START, fold, holds
from awmd.core.tasks.examples import ENTERING
from awmd.core.tasks.lessons import Lesson, is_one_slot, remembered
from awmd.core.tasks.wordings import Wording
from awmd.core.text import slots
from awmd.core.text.names import ascii_words, unique
from awmd.core.text.secrets import REDACTED
from awmd.core.text.words import is_id, places_of, terms, words

_WORDS_IN_A_NAME = 4
# Shorter words are mostly grammar.
_TELLING_CHARS = 4


def task_name(
    task: str | None, wording: str | None, way: Way, taken: Collection[str], label: str = ""
) -> str:
    """The caller's own, or else the wording's, or else those of its answer's `label` or its last controls."""
    named = ascii_words(task or "")
    choices = [named] if named else _from_wording(wording, way) if wording else _from_controls(way, label)
    names = [
        "_".join(list(dict.fromkeys(one))[:_WORDS_IN_A_NAME] if one is not named else one) for one in choices
    ]
    return next((one for one in names if one not in taken), None) or unique(names[0], taken)


def _from_wording(wording: str, way: Way) -> list[list[str]]:
    """Its first word and its longer ones. Those that the site uses too say the most."""
    literals = slots.split(wording)[0]
    first, *rest = ascii_words(" ".join(literals)) or ["workflow"]
    telling = [word for word in rest if len(word) >= _TELLING_CHARS]
    short = [word for word in rest if word not in telling]
    opening = [word for word in ascii_words(literals[0])[1:] if word in telling]
    sites = terms(" ".join(step.target.name for step in way.steps if step.target))
    own = [word for word in telling if terms(word) <= sites]
    return [[first, *some] for some in (own, opening, telling, [*telling, *short[:1]], rest) if some] or [
        [first]
    ]


def _from_controls(way: Way, label: str) -> list[list[str]]:
    controls = [step.target for step in way.steps if step.target and step.target.role not in FIELD_ROLES]
    texts = [*(one.name for one in controls), *[f"read {label}"] * bool(label)]
    names = [ascii_words(" ".join(slots.split(text)[0])) for text in texts]
    *before, last = [one for one in names if 0 < len(one) <= _WORDS_IN_A_NAME] or [["workflow"]]
    page = [part for part in urls.segments(way.steps[-1].url or "") if part.isalpha()] if way.steps else []
    longer = [[*last, *one] for one in reversed(before)] or [[*last, *ascii_words(one)] for one in page[-1:]]
    return [last, *longer] if len(last) > 1 or not longer else longer


def slot_name(labels: Iterable[str], taken: Collection[str]) -> str:
    """No name ends in a number after an underscore, as those of a list's further items do."""
    names = list(filter(None, map(_name_for, labels))) or ["value"]
    return next(one for one in _with_numbers(names) if one not in taken)


@lru_cache(maxsize=4096)
def _name_for(label: str) -> str | None:
    found = ascii_words(re.sub(r"^\[\w+\]", "", label).partition("(")[0])
    # Of a long label, its first phrase, or else its longer words.
    if len(found) >= _WORDS_IN_A_NAME:
        phrase = ascii_words(re.split(r"[*:.]|(?<=[a-z]) (?=[A-Z][a-z]+ [a-z])", label)[0])
        found = (
            phrase
            if len(phrase) < _WORDS_IN_A_NAME
            else [one for one in phrase if len(one) >= _TELLING_CHARS][:2]
        )
    is_data = (
        re.search(r"\d\d|@", label)
        or REDACTED.search(label)
        or re.fullmatch(r"v\d", label)
        or any(map(is_id, words(label)))
    )
    return "_".join(found) if 0 < len(found) < _WORDS_IN_A_NAME and found != [START] and not is_data else None


def with_names(wordings: Sequence[Wording], earlier: Sequence[str]) -> list[Wording]:
    """A slot keeps the name that it has in an `earlier` wording.

    Slots that the same field carries are one.
    """
    known = {fixed_words(text): slots.split(text)[1] for text in earlier}
    labels = {
        (lesson, slot): _ranked_labels(lesson, slot)
        for one in wordings
        for lesson in one.lessons
        for slot in one.slots
    }
    users = defaultdict[str | None, set[str | None]](set)
    for (lesson, _), own in labels.items():
        for _, label in own:
            users[_name_for(label)].add(lesson.example.source.user)

    def may_have(name: str | None, wording: Wording) -> bool:
        """A label may be one user's own, such as "Note for Ingrid"."""
        theirs = {one.example.source.user for one in wording.lessons}
        return name not in users or len(users[name]) > 1 or theirs == users[name]

    by_carrier: dict[object, str] = {}
    named: dict[int, Wording] = {}
    # The names that are settled come first.
    for at, wording in sorted(
        enumerate(wordings),
        key=lambda pair: (not pair[1].lessons[0].example.inputs, fixed_words(pair[1].text) not in known),
    ):
        lesson = wording.lessons[0]
        names = {slot: slot for slot in map(slots.name_from, lesson.example.inputs) if slot in wording.slots}
        own_slots, old = slots.split(wording.text)[1], known.get(fixed_words(wording.text), ())
        if not names and len(set(old)) == len(wording.slots) and "_" not in old:
            names = {slot: name for slot, name in zip(own_slots, old, strict=True) if may_have(name, wording)}
        for slot in wording.slots:
            ranked = sorted(
                (one for lesson in wording.lessons for one in labels[lesson, slot]), key=lambda one: one[0]
            )
            carriers = _carriers(wording.lessons, slot) or ranked
            shared = (
                name
                for name in map(by_carrier.get, carriers)
                if name and name not in names.values() and may_have(name, wording)
            )
            own_labels = (label for _, label in ranked if may_have(_name_for(label), wording))
            taken = {*names.values(), *by_carrier.values()}
            names[slot] = names.get(slot) or next(shared, None) or slot_name(own_labels, taken)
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
    return [
        (write.method, field.name)
        for one, write in writes
        for field in write.fields
        if one.slots_in(field) == {slot}
    ]


@remembered
def _ranked_labels(lesson: Lesson, slot: str) -> list[tuple[int, str]]:
    return sorted(_labels(lesson, slot))


def _labels(lesson: Lesson, slot: str) -> Iterator[tuple[int, str]]:
    """What the site calls the value, each with its rank: its field, its column, or its place in a write."""
    value = lesson.slots[slot]
    text = as_list(value)[0]
    last_page = lesson.steps[-1].url if lesson.steps else None
    for url in (*(step.url for step in lesson.steps), lesson.example.final_url):
        # A path names the collection that its record is in.
        parts = map(unquote, urls.parse(url or "").page.split("/"))
        yield from (
            (3, before.removesuffix("s"))
            for before, part in pairwise(parts)
            if len(before) > 2 and slot in lesson.slots_in(Field("", part))
        )
    query = parse_qsl(urls.parse(lesson.example.start_url).query)
    yield from ((3, name) for name, part in query if holds(part, text))
    yield from ((0, kind.rstrip("0123456789")) for kind in REDACTED.findall(text)[:1])
    sites = terms(" ".join(step.name for step in lesson.steps if not slots.names(lesson.name_for(step.name))))
    for start, _ in places_of(text, lesson.example.goal)[:1]:
        # The goal may call it as the site does: "order 41".
        yield from (
            (3, word)
            for word in words(lesson.example.goal[:start])[1:][-1:]
            if len(word) >= _TELLING_CHARS and terms(word) <= sites
        )
    for step in lesson.steps:
        if holds(step.name, text) and step.role not in FIELD_ROLES:
            yield (
                5,
                step.column
                or ("option" if step.role in ("option", "radio") or step.checked is not None else "item"),
            )
        if (
            step.action in (*ENTERING, "select")
            and (holds(step.value or "", text) or slot in lesson.slots_in(Field("", step.value)))
            and not holds(step.name, text)
        ):
            is_search = step.role == "searchbox" or re.search("search|filter", step.name, re.IGNORECASE)
            is_whole = is_one_slot(lesson.template_for(step.value or "")) or not isinstance(value, str)
            yield 4 if is_search or not is_whole else 0 if step.url == last_page else 2, step.name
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


def _with_numbers(names: Sequence[str]) -> Iterator[str]:
    yield from names
    yield from (f"{names[0]}{number}" for number in count(2))
