"""The controls on a page, and the targets that name them from one run to the next."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from awmd_client._memory import Target
from awmd_client._shared.names import Reading, mentions
from awmd_client._shared.names import context_parts as context_parts
from awmd_client._shared.templates import escape
from awmd_client._shared.words import plain, words
from awmd_client.playwright._forms import Forms

_POSITION = re.compile(r"([1-9]\d{0,5})[a-z]*(?: of (\d{1,6}))?")
_KINDS_OF_PLACE = frozenset({"row", "dialog", "section", "label", "in", "the"})
# With more texts than this, a row lays the page out, and is no record.
_MOST_TEXTS_OF_A_RECORD = 16


@dataclass(frozen=True)
class Control:
    """Something to act on. What can be clicked but has no ARIA role is `generic`."""

    role: str
    name: str
    # For a control with no name: the text beside it, or what its markup calls it.
    label: str = ""
    # The texts of its table row, list item or card.
    row: tuple[str, ...] = ()
    section: str = ""
    # The title of the dialog that it stands in, which may be empty. None outside a dialog.
    dialog: str | None = None
    # An input's or button's type, "select", or "editor" for a code editor.
    kind: str = ""
    value: str | None = None
    options: tuple[str, ...] = ()
    href: str = ""
    # The name of its form's default button.
    submits: str | None = None
    # For that button itself, the path to which its form is sent.
    sends_to: str = ""
    checked: bool | None = None
    expanded: bool | None = None
    required: bool = False
    readonly: bool = False
    disabled: bool = False
    covered: bool = False
    # It stands in another site's frame, whose host is then its `section`.
    foreign: bool = False
    # In a table: the heading of its own column, and each text of its row under that text's heading.
    column: str = ""
    columns: tuple[tuple[str, str], ...] = ()
    # The browser drops whatever is typed beyond this.
    max_length: int | None = None
    # The separate texts of its name, such as an option's title and its description.
    parts: tuple[str, ...] = ()
    # With no name: a digest of its picture.
    icon: str = ""
    # Its name in its form.
    form_name: str = ""
    # The words of its dialog, where that only asks for confirmation.
    question: str = ""
    # A field's unit and format, and the amounts of money that stand with it.
    terms: tuple[str, ...] = field(default=(), repr=False)
    # The ids that it and its row bear. For a `select`, each option's. They may hold a token.
    _ids: tuple[str, ...] = field(default=(), repr=False, compare=False)
    _address: Any = field(default=None, repr=False, compare=False)
    # Where to click, if not in the middle.
    _position: Any = field(default=None, repr=False, compare=False)


@dataclass(frozen=True)
class View:
    """A page at one moment. `page` is its ARIA snapshot, with its frames' and without passwords."""

    url: str
    page: str
    controls: tuple[Control, ...] = ()
    dialogs: tuple[str, ...] = ()
    # It was still loading or saving when the wait for it ended.
    busy: bool = field(default=False, compare=False)
    # Differs from one load of a page to the next.
    _document: Any = field(default=None, repr=False, compare=False)
    _forms: Forms = field(default_factory=Forms, repr=False, compare=False)
    # The server said that it has no page at this address.
    _not_found: bool = field(default=False, repr=False, compare=False)

    def find(self, target: Target) -> list[Control]:
        """Every control that the target, as plain text, could mean. Links to one address count once."""
        template = Target(target.role, escape(target.name), target.context and escape(target.context))
        # Nothing says which of its numbers are values, so none is taken for a count.
        return find(self.controls, template, Reading(goal=f"{target.name} {target.context}"))

    def target(self, control: Control, goal: str = "") -> Target:
        """The least that finds this control again. A row goes by the text that the goal mentions."""
        namesakes = [
            c for c in self.controls if (c.role, plain(c.name)) == (control.role, plain(control.name))
        ]
        rivals = [rival for rival in namesakes if control.foreign or not rival.foreign]
        parts = []
        for kind, text, always in _descriptions(control, rivals, self.controls, goal):
            narrowed = _having(rivals, kind, text)
            if always or (len(_alike(rivals, control)) > 1 and len(narrowed) < len(rivals)):
                parts.append(f"{kind}: {text}".rstrip())
                rivals = narrowed
        if len(_alike(rivals, control)) > 1:
            rivals = [rival for rival in rivals if rival.name == control.name]
            position = next(number for number, rival in enumerate(rivals, 1) if rival is control)
            parts.append(f"position: {ordinal(position)} of {len(rivals)}")
        return Target(control.role, control.name, "; ".join(parts) or None)


def column_of(control: Control, target: Target) -> str | None:
    """The heading over the text that says which record is meant: that of its row, or else its own name."""
    row = dict(context_parts(target.context)).get("row")
    headings = {heading for heading, text in control.columns if row and plain(text) == plain(row)}
    return (headings.pop() if len(headings) == 1 else None) if row else control.column or None


def find(
    controls: Sequence[Control],
    target: Target,
    reading: Reading,
    *,
    column: str | None = None,
    trusts_bare_position: bool = True,
) -> list[Control]:
    """The controls that fit a served target best. Several mean that it is ambiguous."""
    parts = context_parts(target.context)
    # An advertisement must not be able to offer a namesake.
    names_a_frame = any(kind == "section" for kind, _ in parts)
    found = [c for c in controls if target.role in ("", c.role) and (names_a_frame or not c.foreign)]
    ranks = reading.ranks(target.name, [control.name for control in found])
    found = [control for control, rank in zip(found, ranks, strict=True) if rank]
    if column:
        found = [one for one in found if _is_in_column(one, plain(column), dict(parts).get("row"), reading)]
    for kind, template in parts:
        if kind != "position":
            found = _narrow(found, kind, template, reading)
    found = [found[index] for index in reading.fitting(target.name, [control.name for control in found])]
    for kind, template in parts:
        if kind == "position":
            found = _at_position(found, reading.bind(template), trusts_bare_position)
    return _distinct(found)


def _is_in_column(control: Control, column: str, row: str | None, reading: Reading) -> bool:
    """The 5 of another order's quantity is not order 5. A table without that heading is not held to it."""
    texts = [text for heading, text in control.columns if plain(heading) == column]
    return not texts or (any(reading.ranks(row, texts)) if row else plain(control.column) == column)


def _at_position(controls: list[Control], text: str, trusts_bare_position: bool) -> list[Control]:
    position = _POSITION.match(text.strip())
    if not position:
        return []
    number, count = int(position[1]), position[2]
    is_known = int(count) == len(controls) if count else trusts_bare_position or len(controls) == 1
    if is_known:
        return controls[number - 1 : number]
    # One that is left over may be any of those that there were.
    return controls if len(_distinct(controls)) > 1 else []


def _descriptions(
    control: Control, rivals: Sequence[Control], page: Sequence[Control], goal: str
) -> Iterator[tuple[str, str, bool]]:
    """Most telling first. Those marked True are given even with no rival, or contexts would come and go."""
    frame = control.section if control.foreign else None
    always = {
        "section": frame,
        "label": control.label or None,
        "dialog": control.dialog,
        "icon": control.icon or None,
    }
    for kind, text in always.items():
        if text is not None:
            yield kind, text, True
            rivals = _having(rivals, kind, text)
    # The other boxes of a group that shares one row say nothing of whose this one is.
    boxes = (
        one for one in page if one.checked is not None and (one.role, one.row) == (control.role, control.row)
    )
    names = {plain(control.name), plain(control.label), *(plain(box.name) for box in boxes)}
    texts = [text for text in control.row if plain(text) not in names]
    own = [text for text in texts if len(_distinct(_having(rivals, "row", text))) == 1]
    mentioned = [text for text in own if mentions(goal, text)]
    if len(_alike(rivals, control)) == 1:
        mentioned = _still_needed(mentioned, control, page, goal)
    if mentioned:
        yield "row", max(mentioned, key=len), True
    if control.section and not control.foreign:
        yield "section", control.section, False
    if own:
        yield "row", max(own, key=lambda text: len(set(words(text)).intersection(words(goal)))), False


def _still_needed(mentioned: list[str], control: Control, page: Sequence[Control], goal: str) -> list[str]:
    """Of the row's texts that the goal mentions, those that a control with no rival still needs.

    The one "Cancel" in a list may be another order's next time. A name that says whose it is needs no row.
    """
    if not mentioned or len(control.row) > _MOST_TEXTS_OF_A_RECORD:
        return []
    row, name = list(map(plain, control.row)), plain(control.name)
    # A record's title is the first thing in its row that the goal mentions.
    before_title = row[: row.index(name)] if name in row and mentions(goal, name) else row
    in_name = [text for text in control.row if mentions(name, text)]
    in_other_rows = {text for other in page if other.row != control.row for text in other.row}
    # A name may stand in its row in pieces, which then say nothing of the record.
    says_whose = plain(" ".join(in_name)) != name and set(in_name).intersection(mentioned) - in_other_rows
    needless = {*in_name, *(in_other_rows if says_whose else ())}
    return [text for text in mentioned if text not in needless and plain(text) in before_title]


def _having(controls: Sequence[Control], kind: str, text: str) -> list[Control]:
    return [control for control in controls if plain(text) in map(plain, _texts(control, kind))]


def _narrow(controls: Sequence[Control], kind: str, template: str, reading: Reading) -> list[Control]:
    owners = [control for control in controls for _ in _texts(control, kind)]
    texts = [text for control in controls for text in _texts(control, kind)]
    # Rows that differ only in letter case are too alike to choose between.
    ranks = [rank and max(rank, 2) for rank in reading.ranks(template, texts)]
    best = min(filter(None, ranks), default=0)
    fitting = {id(owner): owner for owner, rank in zip(owners, ranks, strict=True) if rank == best > 0}
    if fitting or kind:
        return list(fitting.values())
    wanted = set(words(reading.bind(template))) - _KINDS_OF_PLACE
    return [control for control in controls if wanted <= set(words(" ".join(_texts(control, ""))))]


def _texts(control: Control, kind: str) -> Sequence[str]:
    dialog = () if control.dialog is None else (control.dialog,)
    by_kind = {"label": (control.label,), "row": control.row, "dialog": dialog, "section": (control.section,)}
    by_kind |= {"part": control.parts or (control.name,), "icon": (control.icon,)}
    return by_kind[kind] if kind else [text for texts in by_kind.values() for text in texts]


def _alike(rivals: Sequence[Control], control: Control) -> list[Control]:
    return _distinct([rival for rival in rivals if rival.name == control.name])


def _distinct(controls: Sequence[Control]) -> list[Control]:
    if controls and controls[0].href and all(control.href == controls[0].href for control in controls):
        return [min(controls, key=lambda control: control.covered)]
    return list(controls)


def ordinal(number: int) -> str:
    suffix = "th" if 10 < number % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{suffix}"
