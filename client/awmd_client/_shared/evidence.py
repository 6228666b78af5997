"""What a recorder saw of a step: its target, the writes that it set off, and what the page then said."""

import hashlib
from dataclasses import dataclass
from dataclasses import field as dataclass_field
from functools import lru_cache

# The name of the field for a write's host. It is empty for the origin at which the run began.
HOST = "//"


@dataclass(frozen=True)
class Field:
    """One value of a write. A path's parts are named /0, /1, and a query's ?name. A name may come twice."""

    name: str
    # None for one that the form held when it was loaded, and does not send.
    value: str | None = None
    # Its control: `entry`, `tick`, `button` or `hidden`. Else `token`, whose value is left out, or
    # `opaque`, whose value has digests in the place of what might be one.
    kind: str = ""
    # Where else this very value stood: `loaded` (in its control, before any entry), `markup` (in that
    # control's HTML), `record` (in the JSON of the record), `address`, `answer` (to an earlier write),
    # `cookie`, `now`, `listed` (all the rows of a list, and no more), or `shown:Total: …`.
    seen: tuple[str, ...] = ()
    # What the site calls the thing that has this id, each with where it does so.
    names: tuple[tuple[str, str], ...] = ()
    # It is JSON's own true, false or null, and not a text. Stored digests are made of `repr`.
    is_bare: bool = dataclass_field(default=False, repr=False)


@dataclass(frozen=True)
class Write:
    """A request that may change data: any that is not a GET, and a form sent by GET."""

    method: str
    fields: tuple[Field, ...] = ()
    # Empty where the step set it off. `late` is for one that came after the page was at rest, and `page` for
    # one that the page makes by itself, as when it loads.
    cause: str = ""
    unreadable: bool = False
    # Its answer: the status, where that led, and the outline of its JSON, such as ("ok", "true").
    status: int | None = None
    location: str | None = None
    reply: tuple[tuple[str, str], ...] | None = None

    @property
    def path(self) -> list[Field]:
        return [field for field in self.fields if is_in_path(field.name)]

    @property
    def address(self) -> str:
        host = next((field.value or "" for field in self.fields if field.name == HOST), "")
        return host + "/" + "/".join(field.value or "" for field in self.path)

    @property
    def data(self) -> list[Field]:
        """Its query and its body."""
        path = self.path
        return [field for field in self.fields if field.name != HOST and field not in path]

    def __str__(self) -> str:
        values = [f"{one.name}={one.value!r}" for one in self.data if one.value and one.kind != "token"]
        return " ".join([self.method, self.address, *values])


@dataclass(frozen=True)
class Evidence:
    writes: tuple[Write, ...] = ()
    # The target's separate texts, and those of its row, each under its column's heading.
    parts: tuple[str, ...] = ()
    row: tuple[tuple[str, str], ...] = ()
    # The target's name in its form, and its link.
    field: str = ""
    href: str = ""
    # What its list offered, if that is short.
    options: tuple[str, ...] = ()
    # The words of the target's dialog, where that only asks for confirmation.
    question: str = ""
    # A field's unit and format, and the amounts of money that stood with the target.
    terms: tuple[str, ...] = ()
    # Whether the page showed the typed value, and at which labelled places, such as "Total: …".
    was_shown: bool = False
    shown: tuple[str, ...] = ()
    # The page asked the server for something afterwards.
    loads: bool = False
    # It led to a page that the server said is not there, as a wiki does before a page is written.
    not_found: bool = False
    # The name of a file that it downloaded.
    download: str | None = None
    # After a write, the new lines of the page, each with its kind: `error`, `message`, `line`, or
    # `typed` for an entered text that it came to show.
    said: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Place:
    """A text on the last page, and where it stands."""

    text: str = ""
    # The tags and classes of its element and of those around it.
    markup: str = ""
    # The heading of its column, or else the text before it.
    label: str = ""
    # Its number among the places with this markup, and among those that have its label too, from 1.
    position: int = 0
    position_under_label: int = 0
    row: tuple[str, ...] = ()
    # Those of the page, with its title.
    headings: tuple[str, ...] = ()


@lru_cache(maxsize=4096)
def is_in_path(name: str) -> bool:
    """Whether a field of this name is a part of its write's path."""
    return name[:1] == "/" and name[1:].isdecimal()


def digest(text: str) -> str:
    return "#" + hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]
