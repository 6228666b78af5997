"""What a page held when it was looked at: its fields, its lists and its text. See forms.js."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise
from typing import Any, NamedTuple

from awmd_client._shared.templates import CUT, places

_LONGEST_LABEL = 60
_MOST_LABELS = 3


class FormField(NamedTuple):
    name: str
    # Its name, or else its id.
    label: str
    kind: str
    # Its values before any entry, and those that its HTML gives.
    loaded: list[str]
    markup: list[str]
    # Each value that is chosen, with the text of its option or tick box.
    chosen: list[list[str]]
    # Its frame's and its form's numbers. That of no form is -1.
    form: tuple[int, int]


@dataclass(frozen=True)
class Forms:
    fields: Sequence[FormField] = ()
    # The path to which each form that uses GET is sent.
    get_forms: Sequence[tuple[tuple[int, int], str]] = ()
    # Each list in which a box is ticked, as rows with their `texts` and `ids`.
    lists: Sequence[Sequence[dict[str, list[str]]]] = ()
    has_more_rows: bool = False
    # A file has been chosen for upload, or may be.
    has_file: bool = False
    text: str = ""
    # Lines with their kinds, as in `Evidence.said`.
    said: Sequence[tuple[str, str]] = ()
    # What the browser says of fields that keep a form from being sent.
    invalid: Sequence[str] = ()
    # The names of those that are required, and empty.
    unfilled: Sequence[str] = ()
    headings: Sequence[str] = ()
    # The values of cookies, and the tokens in the page's head.
    secrets: Sequence[str] = ()

    @classmethod
    def of(cls, frames: Sequence[dict[str, Any]]) -> "Forms":
        numbered = list(enumerate(frames))
        return cls(
            [
                FormField(**one | {"form": (at, one["form"])})
                for at, frame in numbered
                for one in frame["fields"]
            ],
            [
                ((at, form), path)
                for at, frame in numbered
                for form, path in enumerate(frame["get_forms"])
                if path
            ],
            [rows for frame in frames for rows in frame["lists"]],
            any(frame["has_more_rows"] for frame in frames),
            any(frame["has_file"] for frame in frames),
            "\n".join(frame["text"] for frame in frames),
            [(kind, text) for frame in frames for kind, text in frame["said"]],
            *(
                [text for frame in frames for text in frame[name]]
                for name in ("invalid", "unfilled", "headings", "secrets")
            ),
        )

    @property
    def asks_to_sign_in(self) -> bool:
        return any(field.kind == "password" for field in self.fields)

    @property
    def may_post(self) -> bool:
        """Whether it has a form with something to fill, or one in each row, other than those that use GET."""
        searches = {form for form, _ in self.get_forms}
        fields = [one for one in self.fields if one.form[1] >= 0 and one.form not in searches]
        return any(one.kind in ("entry", "tick") for one in fields) or len({one.form for one in fields}) > 1

    def shows(self, text: str) -> bool:
        return self.count(text) > 0

    def count(self, text: str) -> int:
        """How often it stands there. By its words, since a site may render the marks between them."""
        pattern = r"[\W_]+".join(map(re.escape, re.findall(r"[^\W_]+", text)))
        return len(re.findall(rf"(?<![^\W_]){pattern}(?![^\W_])", self.text, re.IGNORECASE)) if pattern else 0

    def labels_of(self, value: str) -> list[str]:
        """The places that show this value, such as "Total: $…". A page may set its thousands apart."""
        grouped = f"{Decimal(value):,}" if re.fullmatch(r"[1-9]\d{3,15}(\.\d+)?", value, re.ASCII) else value
        found = (
            f"{cell[:start]}{CUT}{cell[end:]}"
            for text in dict.fromkeys((value, grouped))
            for cell in (self._labelled_cells() if text in self.text else ())
            for start, end in places(text, cell)
        )
        labels = (
            one
            for one in found
            if len(one) <= _LONGEST_LABEL and re.match(r"[^\d…]*[^\W\d][^\d…]*…\D*$", one)
        )
        return list(dict.fromkeys(labels))[:_MOST_LABELS]

    def shown_at(self, label: str) -> str | None:
        """None unless exactly one value stands there."""
        before, _, after = label.partition(CUT)
        cells = (cell for cell in self._labelled_cells() if cell.startswith(before) and cell.endswith(after))
        values = {cell[len(before) : len(cell) - len(after)] for cell in cells}
        values = {value for value in values if value and "\t" not in value}
        return values.pop() if len(values) == 1 else None

    def _labelled_cells(self) -> Iterator[str]:
        """Each line or cell by itself, and after the one before it, which may be its label."""
        cells = [" ".join(cell.split()) for cell in re.split(r"[\t\n]+", self.text) if cell.strip()]
        yield from cells
        yield from (f"{label}\t{cell}" for label, cell in pairwise(cells))
