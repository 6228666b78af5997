"""A contract: the writes that every success of a task made, and the sources of each field.

The daemon keeps the sources that fit every taught run, and the client sends a write only if they all fit it.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from dataclasses import field as dataclass_field

from . import templates
from .evidence import Field, Write, digest, is_in_path
from .spellings import as_list, is_reordering
from .templates import Values, fold, holds

# Between the values of a field that comes several times.
JOINT = "\x1f"
FLAGS = ("true", "false")


@dataclass(frozen=True)
class Source:
    """One way to account for a field's value.

    | kind   | the value                                                                     |
    | text   | is `text`, with the goal's values or the start's parts in its slots           |
    | same   | is `text`, as in every run, or has that digest. None: the field is not sent   |
    | items  | is the list `slot` in the spelling `text`, in any order                       |
    | named  | is the id of what `slot` names, in one of the places in `text`                |
    | seen   | stood in the place `text`, such as `loaded`                                   |
    | listed | is each listed row's, and a cell of that `starts` with `slot`, or `holds` it  |
    | token  | is a token, or as opaque as one                                               |
    | any    | is not known                                                                  |
    """

    kind: str
    text: str | None = None
    slot: str = ""

    def explains(self, field: Field, values: Values) -> bool:
        given = values.get(self.slot)
        match self.kind:
            case "text":
                is_nothing = field.value is None or (field.is_bare and field.value == "null")
                return not is_nothing and field.value == templates.fill(self.text or "", values)
            case "same":
                return self.text in (field.value, field.value and digest(field.value))
            case "items":
                return is_reordering(field.value or "", given or "", self.text or "")
            case "named" if isinstance(given, str):
                taught = (self.text or "").split("|")
                return any(place in taught and is_named(place, name, given) for place, name in field.names)
            case "seen":
                return self.text in field.seen
            case "listed" if isinstance(given, str):
                cells = (fold(text) for place, text in field.names if place == "listed")
                relation = str.startswith if self.text == "starts" else str.__contains__
                return any(relation(cell, fold(given)) for cell in cells)
            case "token":
                return field.kind in ("token", "opaque")
        return self.kind == "any"

    def in_words(self, values: Values) -> str:
        match self.kind:
            case "text":
                text = templates.fill(self.text or "", values)
                if text is None and f"{{{templates.START}{templates.SPELLED}" in (self.text or ""):
                    return "a part of the address at which the run began, as when it was taught"
                return repr(text or self.text)
            case "same":
                return repr(self.text.replace(JOINT, ", ")) if self.text is not None else "left out"
            case "items":
                return f"{values.get(self.slot, f'{{{self.slot}}}')!r} in any order"
            case "named":
                # Where JSON says it, the place has the key, as in "yard_id of name".
                key = re.match(r"(\w+) of ", self.text or "")
                return f"the {key[1] if key else 'id'} of {values.get(self.slot, f'{{{self.slot}}}')!r}"
            case "listed":
                return f"the rows listed for {values.get(self.slot, f'{{{self.slot}}}')!r}"
            case "seen":
                place, _, detail = (self.text or "").partition(":")
                return _PLACES.get(place, place) + f" ({detail})" * bool(detail)
        return "a token" if self.kind == "token" else "anything"


_IN_THE_FORM = (Source("seen", "loaded"), Source("seen", "markup"))
_PLACES = {
    "loaded": "as it was loaded",
    "markup": "as it was loaded",
    "record": "as the record has it",
    "address": "as in the page's address",
    "answer": "as an earlier write was answered",
    "cookie": "a token",
    "now": "the present time",
    "listed": "all the listed rows",
    "shown": "as the page shows it",
}


@dataclass(frozen=True)
class FieldRule:
    # It may hold a slot: see `slotted_name`.
    name: str
    sources: tuple[Source, ...] = ()
    optional: bool = False
    # Where the field comes several times, each of these accounts for one value, or with a list, for one
    # value an item. `sources` then account for the rest.
    items: tuple[Source, ...] = ()
    # Every run sent JSON's true or false. A server may take the text "false" for true.
    is_flag: bool = dataclass_field(default=False, repr=False)


@dataclass(frozen=True)
class WriteRule:
    method: str
    fields: tuple[FieldRule, ...] = ()
    # The list for each of whose items it is sent.
    each: str = ""
    # What the server answered in every run. In `location`, `*` stands for a part that differed.
    statuses: tuple[int, ...] = ()
    location: str | None = None
    reply: tuple[tuple[str, str], ...] = ()
    # For one that may pass: the page made it by itself.
    is_pages_own: bool = False
    # Groups of optional fields that carry one value of the goal, as a field does under its old and its new
    # name. One of each must be sent. It is left out of `repr`, of which stored digests are made.
    one_of: tuple[tuple[str, ...], ...] = dataclass_field(default=(), repr=False)

    @property
    def path(self) -> list[FieldRule]:
        return [field for field in self.fields if is_in_path(field.name)]


@dataclass(frozen=True)
class AnswerRule:
    """The answer is the text between `before` and `after`, in the one place that fits the rest."""

    markup: str
    label: str = ""
    position: int = 0
    before: str = ""
    after: str = ""
    # Texts with slots, each of which must be in the answer's row, and slots that a heading must hold.
    row: tuple[str, ...] = ()
    headings: tuple[str, ...] = ()


@dataclass(frozen=True)
class Contract:
    writes: tuple[WriteRule, ...] = ()
    # Writes on the way, such as a search or a heartbeat. One source is enough for each of their fields.
    passing: tuple[WriteRule, ...] = ()
    # Lines that the page came to show in every run, and whether any run ended with an error on its page.
    end: tuple[str, ...] = ()
    allows_error: bool = False
    # Where no message says that it was taken: the entered values that the page came to show in every run.
    shown: tuple[str, ...] = ()
    answers: tuple[AnswerRule, ...] = ()
    # The name of the file that the task ends by downloading.
    download: str | None = None
    # The slots that are lists.
    lists: tuple[str, ...] = ()
    # Addresses with the goal's values that every run had open on its way, and at which the server had a page.
    # They show that the goal's records exist, which a form may not.
    records: tuple[str, ...] = ()


@dataclass(frozen=True)
class Misfit:
    """What keeps a write from being sent."""

    words: str
    field: str | None = None


def is_named(place: str, name: str, value: str) -> bool:
    """A step has matched the name of a chosen control exactly, so there it may say more than the value."""
    return holds(name, value) if place in ("chosen", "heading") else fold(name) == fold(value)


def items_of(values: Values, slot: str) -> Iterator[Values]:
    """The values once for each item of this slot."""
    return ({**values, slot: item} for item in as_list(values.get(slot, ())))


def slotted_name(field: Field, values: Values) -> str | None:
    """For a field whose very name follows the goal: a tick box that the goal names, or `flags.{flag}`."""
    for slot in values:
        for value in (str(one[slot]) for one in items_of(values, slot)):
            if field.kind == "tick" and ("label", fold(value)) in (
                (at, fold(one)) for at, one in field.names
            ):
                return f"the box of {{{slot}}}" + ", unticked" * (field.value is None)
            if len(value) > 1 and not slot.startswith(templates.START + templates.SPELLED):
                before, found, after = field.name.rpartition(value)
                if found and not (before[-1:].isalnum() or after[:1].isalnum()):
                    return f"{templates.escape(before)}{{{slot}}}{templates.escape(after)}"
    return None


def as_one(fields: Sequence[Field]) -> Field:
    """The values of a field that comes several times."""
    if len(fields) == 1:
        return fields[0]
    seen = tuple(place for place in fields[0].seen if all(place in field.seen for field in fields))
    sent = [field.value for field in fields if field.value is not None]
    return replace(fields[-1], value=JOINT.join(sent) if sent else None, seen=seen, names=())


def without_items(fields: Sequence[Field], source: Source, values: Values) -> list[Field] | None:
    """The fields that are left once each item has taken its own. None where an item has none."""
    left = list(fields)
    for one in items_of(values, source.slot):
        own = next((field for field in left if source.explains(field, one)), None)
        if own is None:
            return None
        left.remove(own)
    return left


def misfit(rule: WriteRule, write: Write, values: Values, *, is_passing: bool = False) -> Misfit | None:
    """The first that there is."""
    if write.method != rule.method or (write.unreadable and not rule.is_pages_own):
        return Misfit(f"it is no {rule.method} that can be read")
    rules = {one.name: one for one in rule.fields}
    found: dict[str, list[Field]] = {}
    for field in write.fields:
        slotted = slotted_name(field, values)
        found.setdefault(slotted if slotted in rules else templates.escape(field.name), []).append(field)
    for name, fields in found.items():
        label = label_of(fields[0].name)
        if name not in rules:
            return Misfit(f"{label} is {_shown(fields)}, and no taught run had it", label)
        if fault := _fault(rules[name], fields, values, is_passing):
            return Misfit(f"{label} is {_shown(fields)}, and should be {fault}", label)
    lacking = next(
        (label_of(one.name) for one in rule.fields if not (one.optional or one.name in found)), None
    )
    lacking = lacking or next((group[-1] for group in rule.one_of if found.keys().isdisjoint(group)), None)
    return Misfit(f"it lacks {lacking}", lacking) if lacking else None


def _fault(rule: FieldRule, fields: Sequence[Field], values: Values, is_passing: bool) -> str | None:
    if rule.is_flag and any(one.value in FLAGS and not one.is_bare for one in fields):
        return "a flag, and not a text"
    for source in rule.items:
        left = without_items(fields, source, values)
        if left is None:
            return f"one for each of {values.get(source.slot)!r}"
        fields = left
    if not fields:
        return None
    if not rule.sources:
        return "no more than the goal names"
    sources = rule.sources
    # A form may no longer show a field that it leaves alone. The record still says what it held.
    if Source("seen", "record") in sources and not any(one.kind for one in fields):
        sources = tuple(one for one in sources if one not in _IN_THE_FORM)
    failing = [
        source
        for source in sources
        if not all(
            source.explains(one, values) for one in (fields if source.kind == "listed" else [as_one(fields)])
        )
    ]
    is_enough = is_passing and len(failing) < len(sources)
    return failing[0].in_words(values) if failing and not is_enough else None


def label_of(name: str) -> str:
    if name == "//":
        return "the host"
    return f"part {int(name[1:]) + 1} of the path" if is_in_path(name) else name


def _shown(fields: Iterable[Field]) -> str:
    texts = (
        "a token" if one.kind == "token" else repr(one.value)[:200] for one in fields if one.value is not None
    )
    return ", ".join(texts) or "left out"
