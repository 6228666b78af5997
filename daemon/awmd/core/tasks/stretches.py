"""The stretches of a goal that a run's steps follow. Those are its values, or may be."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate, groupby, permutations
from threading import Lock
from typing import NamedTuple
from urllib.parse import unquote_plus
from weakref import WeakKeyDictionary

from cachetools import LRUCache, cached

from awmd.core.matching.needed import TYPING
from awmd.core.matching.targets import context_parts
from awmd.core.matching.wordings import COMMAS, NUMBER_SIGN
from awmd.core.model.pages import FIELD_ROLES
from awmd.core.shared import urls
from awmd.core.shared.dates import dates_in
from awmd.core.shared.spellings import Value, is_part, spellings_of
from awmd.core.shared.templates import fold, holds
from awmd.core.shared.urls import start_values
from awmd.core.tasks.examples import CHOOSING, TO_AN_ADDRESS, Example, TakenStep
from awmd.core.tasks.lessons import Lesson
from awmd.core.text.words import QUOTE, places_of, quotations, tokens

# Where a name goes on to say more, as in "Lyon, France" and "Ann Lee (alee)".
AFTER_A_NAME = re.compile(r"(?:[,:;]|\s[-–—|·/])\s|\s?[(\[<]")
_OPTIONS = ("option", "radio", "menuitemradio")


class Use(NamedTuple):
    """A text that a step entered or chose."""

    text: str
    # It was entered or picked as an option. Any other may be in the goal by chance, as a menu's name is.
    is_sure: bool
    # The same for the items of one list.
    kind: object = None
    step: TakenStep | None = None
    # It says which record is meant.
    is_in_row: bool = False


class Stretch(NamedTuple):
    start: int
    end: int
    value: Value
    use: Use
    # For a list, the words between its items, beside commas.
    joints: tuple[str, ...] = ()

    def overlaps(self, other: "Stretch") -> bool:
        return self.start < other.end and other.start < self.end

    def covers(self, token: tuple[str, int, int]) -> bool:
        return self.start <= token[1] and token[2] <= self.end


class Stretches:
    """Of one example."""

    def __init__(self, example: Example) -> None:
        self.example = example
        self._uses = [*(use for step in example.steps for use in _uses_of(step)), *self._further_uses()]
        self._texts = list(dict.fromkeys(use.text for use in self._uses))
        self._followed: dict[str, bool] = {}
        self._lessons: dict[object, Lesson] = {}
        # What it was found to have otherwise than each example that is still about.
        self.differences = WeakKeyDictionary[Stretches, list[Stretch] | None]()

    @cached_property
    def said(self) -> set[str]:
        return {token.text for token in tokens(self.example.goal)}

    @cached_property
    def goes_by_address(self) -> bool:
        return any(step.action in TO_AN_ADDRESS for step in self.example.steps)

    @cached_property
    def outline(self) -> list[tuple[str, int, int]]:
        """The goal's tokens with their places, and one for each sure value."""
        sure = [("", one.start, one.end) for one in self.sure]
        said = (token[:3] for token in tokens(self.example.goal))
        rest = [token for token in said if not any(one.covers(token) for one in self.sure)]
        return sorted([*sure, *rest], key=lambda token: token[1])

    def lesson(self, slots: dict[str, Value]) -> Lesson:
        """The same one for the same slots, so that what it has worked out lasts."""
        key = tuple(slots.items())
        if key not in self._lessons:
            self._lessons[key] = Lesson(self.example, slots)
        return self._lessons[key]

    def is_followed(self, value: Value) -> bool:
        """Whether a step, or the answer's place, has it in some spelling."""
        if not isinstance(value, str):
            return all(map(self.is_followed, value))
        if value not in self._followed:
            whole, spelled = whole_spellings(value), spellings_of(value).values()
            self._followed[value] = any(
                text in spelled or any(holds(text, one) for one in whole) for text in self._texts
            )
        return self._followed[value]

    @cached_property
    def unfollowed_words(self) -> set[str]:
        """The goal's words that no step has in any form, and so that belong to its wording."""
        used = " ".join(map(fold, self._texts))
        said = (one for one in tokens(self.example.goal) if one.text.isalpha() and one.text not in used)
        return {one.text for one in said if not any(own.start <= one.start < own.end for own in self.all)}

    @cached_property
    def all(self) -> list[Stretch]:
        """None overlaps another. Lists come first, then quotations, sure ones and long ones."""
        found = [*self._quoted(), *(one for use in self._uses for one in self._stretches_of(use))]
        ranked = sorted(
            found, key=lambda one: (not self._is_quoted(one), not one.use.is_sure, one.start - one.end)
        )
        # A search for "Web" may come before a click on "Web Shop".
        longer = (
            next((other for other in ranked if _is_within(one, other) and not self._is_quoted(one)), one)
            for one in ranked
        )
        return _apart([*self._lists(found), *longer])

    @cached_property
    def sure(self) -> list[Stretch]:
        return [one for one in self.all if one.use.is_sure]

    def _is_quoted(self, stretch: Stretch) -> bool:
        return (stretch.start, stretch.end) in self._quotations

    @cached_property
    def _quotations(self) -> list[tuple[int, int]]:
        return quotations(self.example.goal)

    def _quoted(self) -> Iterator[Stretch]:
        for start, end in self._quotations:
            value = self.example.goal[start:end].strip()
            if value and self.is_followed(value):
                use = next((one for one in self._uses if holds(one.text, value)), Use(value, True))
                yield Stretch(start, end, value, use._replace(is_sure=True))

    def _stretches_of(self, use: Use) -> Iterator[Stretch]:
        goal = self.example.goal
        places = places_of(use.text, goal) if any(map(str.isalnum, use.text)) else []
        places = places or [place for place, texts in self._spelled_units if use.text in texts]
        for start, end in places:
            inside = [span for span in self._quotations if span[0] <= start and end <= span[1]]
            if not inside or inside == [(start, end)]:
                yield Stretch(start, end, goal[start:end], use)

    @cached_property
    def _spelled_units(self) -> list[tuple[tuple[int, int], frozenset[str]]]:
        """Each date and each word, with the texts that spell it whole."""
        goal = self.example.goal
        spans = [place for date in dates_in(goal) for place in places_of(date, goal)]
        spans += [(token.start, token.end) for token in tokens(goal) if token.is_word]
        return [(span, whole_spellings(goal[slice(*span)])) for span in spans]

    def _further_uses(self) -> Iterator[Use]:
        example = self.example
        # A run may begin at the record that its goal names.
        for name, part in start_values(example.start_url).items() if example.is_recorded else ():
            ids = (one for one in part.split(",") if any(map(str.isdigit, one)))
            yield from (Use(one, True, name) for one in ids)
        yield from (Use(text, False, is_in_row=True) for place in example.places for text in place.row)
        yield from (Use(text, False) for place in example.places[:1] for text in place.headings)
        # A field may have had the goal's value already.
        sent = (one for write in example.writes if not write.cause for one in write.data)
        yield from (Use(one.value, False) for one in sent if one.kind == "entry" and one.value and one.seen)
        # From one adult to four is three clicks.
        clicks = (
            len(list(same)) for target, same in groupby(example.steps, key=lambda step: step.target) if target
        )
        yield from (Use(str(count + start), False) for count in clicks if count > 1 for start in (0, 1))
        # A code may be spread over several fields.
        typed = [step.value or "" for step in example.steps if step.action in TYPING]
        joined = (text for at in range(len(typed)) for text in list(accumulate(typed[at : at + 8]))[1:])
        yield from (Use(text, True) for text in joined if " " not in text and text in example.goal)

    def _lists(self, found: Sequence[Stretch]) -> Iterator[Stretch]:
        """Items that were used alike, with commas between them and at most one word before the last."""
        for kind in dict.fromkeys(one.use.kind for one in found if one.use.kind):
            own = _apart(
                sorted((one for one in found if one.use.kind == kind), key=lambda one: one.start - one.end)
            )
            items, joint = own[:1], None
            for item in [*own[1:], None]:
                gap = self._gap(items[-1], item) if item and not joint else None
                if item and gap is not None:
                    items, joint = [*items, item], gap or None
                    continue
                if len(items) > 1 and self._are_sent_alike([str(one.value) for one in items]):
                    first, last = items[0], items[-1]
                    start, end = first.start - self._is_quoted(first), last.end + self._is_quoted(last)
                    start -= self.example.goal.endswith(NUMBER_SIGN, 0, start)
                    values = tuple(str(one.value) for one in items)
                    yield Stretch(
                        start, end, values, first.use._replace(is_sure=True), tuple(filter(None, [joint]))
                    )
                items, joint = [item] if item else [], None

    def _are_sent_alike(self, items: Sequence[str]) -> bool:
        """Not where a write keeps them apart, as it does a sender and a recipient."""
        writes = (write for write in self.example.writes if not write.cause and write.method != "GET")
        fields = [one for write in writes for one in write.data if one.kind != "tick"]
        names = [{one.name for one in fields if one.value == item} for item in items]
        joined = [one.value for one in fields if all(holds(one.value or "", item) for item in items)]
        lists = (
            {
                text
                for order in permutations(items[:5])
                for text in spellings_of((*order, *items[5:])).values()
            }
            if joined
            else set()
        )
        return (not all(names) or bool(set.intersection(*names))) and lists.issuperset(joined)

    def _gap(self, one: Stretch, other: Stretch) -> str | None:
        """The word between two items, or "" for a bare comma. None where more stands there."""
        between = [token for token in tokens(self.example.goal[one.end : other.start]) if token.text != QUOTE]
        between = between[:-1] if between and between[-1].text == NUMBER_SIGN else between
        rest = [token.text for token in between if token.text not in COMMAS]
        is_an_item = rest and between[-1].text in COMMAS
        return "".join(rest) if between and len(rest) < 2 and not is_an_item else None


@cached(LRUCache(2048), key=id, lock=Lock())
def stretches_of(example: Example) -> Stretches:
    """By the example's address, which stays its own while the cache holds it."""
    return Stretches(example)


@lru_cache(maxsize=8192)
def whole_spellings(value: str) -> frozenset[str]:
    return frozenset(text for name, text in spellings_of(value).items() if not is_part(name))


def _uses_of(step: TakenStep) -> Iterator[Use]:
    evidence, value = step.evidence, step.value or ""
    # The boxes of one list share a name, or the start of one.
    family = evidence.field if "[]" in evidence.field else re.split(r"[-\d\[]", evidence.field)[0]
    kind = step.action, step.role, family, step.name if step.role in FIELD_ROLES else ""
    if step.has_own_text or step.action in CHOOSING:
        may_be_a_list = step.action in TYPING or (step.action, step.role) == ("select", "listbox")
        pieces = re.split(r"\s*[,\n]\s*", value) if may_be_a_list else AFTER_A_NAME.split(value)[:1]
        # Nothing says that two fields with no name are one.
        yield Use(value, True, kind if family or step.name or step.context else None, step)
        yield from (Use(piece, step.action in CHOOSING, kind, step) for piece in pieces if piece != value)
        # A field for a time takes the goal's date with more after it.
        yield from (Use(date, True, None, step) for date in dates_in(value) if date != value)
    elif step.action in ("goto", "open_tab"):
        address = urls.parse(value)
        parts = re.split(r"[/&=?:]", f"{address.path}/{address.query}/{address.fragment}")
        texts = {text for part in map(unquote_plus, parts) for text in (part, re.sub(r"[-_]", " ", part))}
        yield from (Use(text, False, None, step) for text in sorted(texts) if text)
    if step.target and step.role not in FIELD_ROLES and not step.is_command:
        is_option = step.role in _OPTIONS
        names = dict.fromkeys(
            [
                step.name,
                *evidence.parts,
                *_without_marks(step.name),
                *AFTER_A_NAME.split(step.name)[: int(is_option)],
            ]
        )
        # A menu's entries are used alike too, and are no list.
        is_item = is_option or step.checked is not None or step.action == "check" or step.in_row
        yield from (
            Use(text, is_option, kind if is_item else None, step, step.in_row) for text in names if text
        )
    elif step.is_command:
        # After its verb it may name its record, as "Delete Q3" does.
        yield from (
            Use(rest, False, kind, step, is_in_row=True)
            for rest in step.name.split(maxsplit=1)[1:]
            if not step.has_namesakes
        )
    positions = (text for part, text in context_parts(step.context) if part == "position" and text)
    yield from (Use(text.split()[0], False, None, step) for text in positions)
    for heading, text in evidence.row:
        # A field's row has its label, and a command's its own name.
        if not ((step.is_command or step.role in FIELD_ROLES) and holds(step.name, text)):
            for piece in dict.fromkeys([text, AFTER_A_NAME.split(text)[0]]):
                yield Use(piece, False, (*kind, heading), step, is_in_row=True)


def _without_marks(name: str) -> list[str]:
    """A name may have an icon's glyph before it, or a full stop after it."""
    bare = re.sub(r"^[\ue000-\uf8ff\s]+|(?:\s+[.›>]|[\ue000-\uf8ff\s])+$", "", name)
    return [bare] * (bare != name)


def _is_within(one: Stretch, other: Stretch) -> bool:
    is_inside = (
        other.start <= one.start and one.end <= other.end and other.end - other.start > one.end - one.start
    )
    is_whole = any(map(str.isdigit, str(one.value)))
    return (
        is_inside
        and not is_whole
        and one.use.step is not None
        and one.use.step.role in ("searchbox", "combobox")
    )


def _apart(ranked: Sequence[Stretch]) -> list[Stretch]:
    """In the goal's order, without any that overlaps a better one."""
    kept: list[Stretch] = []
    for stretch in ranked:
        if not any(map(stretch.overlaps, kept)):
            kept.append(stretch)
    return sorted(kept, key=lambda one: one.start)
