"""Reads a request as a write, and says of each field where else its value stood.

The recorder and the hold both use it, so a write is checked on the evidence that it was taught on.
"""

import re
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timezone
from functools import cached_property
from urllib.parse import parse_qsl, unquote, urlsplit

from awmd_client._shared.contracts import FLAGS
from awmd_client._shared.evidence import HOST, Field, Write, digest
from awmd_client._shared.templates import fold, holds
from awmd_client._shared.words import words
from awmd_client.playwright._forms import FormField, Forms
from awmd_client.playwright._records import Answer, Record
from awmd_client.playwright._requests import (
    READS,
    Pairs,
    Request,
    graphql_operation,
    is_empty,
    leaves,
    text_of,
)

_FORGERY_TOKEN = re.compile(
    r"csrf|xsrf|nonce|sesskey|sectok|authenticity|(?:^|[\W_])token\]?$", re.IGNORECASE
)
_SECRET = re.compile(r"token\]?$|secret|passw|signature|api_?key|sess(?:ion)?_?key|phpsessid", re.IGNORECASE)
_OPAQUE = re.compile(
    r"[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|(?=[\w+/=-]*\d)(?=[\w+/=-]*[a-z])(?=[\w+/=-]*[A-Z])[\w+/=-]{20,}"
    r"|(?=[a-zA-Z]*\d)(?=\d*[a-zA-Z])[a-zA-Z\d]{16,}",
    re.ASCII,
)
# A longer value that holds nothing typed goes by its digest.
_LONGEST_VALUE = 200
_SHORTEST_SECRET = 8
_MOST_NAMES = 12
_NOW_SECONDS = 600


@dataclass(frozen=True)
class Chosen:
    """A control or an option that a step chose."""

    ids: Sequence[str]
    texts: Sequence[str]


@dataclass(frozen=True)
class Reader:
    """All that was known at one moment of a run."""

    start_url: str = ""
    # The goal, with its inputs and arguments.
    goal: str = ""
    url: str = ""
    forms: Forms = field(default_factory=Forms)
    # The address to which the latest step leads by itself, as a link does.
    link: str = ""
    typed: tuple[str, ...] = ()
    chosen: tuple[Chosen, ...] = ()
    answers: tuple[Answer, ...] = ()
    cookies: tuple[str, ...] = ()

    def is_write(self, request: Request) -> bool:
        """A GET counts where a form sends it, or where it bears a token against forgery."""
        if request.method not in READS:
            return graphql_operation(request.read_body() or []) != "query"
        names = {name[1:] for name, _ in request.query}
        if request.type != "document" or "?" not in request.url:
            return False
        if any(map(_FORGERY_TOKEN.search, names)):
            return True
        forms = [form for form, path in self.forms.get_forms if path == urlsplit(request.url).path]
        is_linked = request.url == self.link.partition("#")[0]
        return not is_linked and any(
            names <= {one.name for one in self.forms.fields if one.form == form} for form in forms
        )

    def read(self, request: Request) -> Write:
        body = request.read_body(self.typed)
        operation = graphql_operation(body or [])
        path = [(f"/{at}", part) for at, part in enumerate([*request.path, *filter(None, [operation])])]
        data = [
            *request.query,
            *((name, self._one_line(name, value, operation)) for name, value in body or ()),
        ]
        form = self._form_of(data)
        data = [part for pair in data for part in _in_parts(*pair, form)]
        is_form = request.type == "document" or "json" not in request.content_type
        records = self._records_of([*path, *data])
        fields = [self._field(name, value, form, records) for name, value in (*path, *data)]
        bare = request.bare_values
        fields = [replace(one, is_bare=True) if (one.name, one.value) in bare else one for one in fields]
        fields = [*_without_copies(fields, form), *self._left_out(form, data)] if is_form else fields
        origin = "{}://{}".format(*urlsplit(request.url))
        host = Field(HOST, "" if self.start_url.startswith(f"{origin}/") else origin)
        return Write(
            request.method, (host, *map(self._concealed, self._with_lists(fields))), unreadable=body is None
        )

    def is_ignored(self, request: Request, answer: Answer) -> bool:
        """Whether the record came back with its old value in a field that this request changes."""
        if not isinstance(answer.document, dict):
            return False
        body = request.read_body(self.typed) or []
        records = self._records_of([*(("/", part) for part in request.path), *body])
        return any(
            name in answer.document
            and value != text_of(answer.document[name])
            and not isinstance(answer.document[name], dict | list)
            and any(name in record and record[name] == answer.document[name] for record in records)
            and not any(name in record and _same(value, text_of(record[name])) for record in records)
            for name, value in body
        )

    def tokens_in(self, request: Request) -> list[str]:
        """Those that a page's text and links may hold too."""
        pairs = [*request.query, *(request.read_body() or ())]
        return [
            value for name, value in pairs if len(value) >= _SHORTEST_SECRET and self._is_token(name, value)
        ]

    @staticmethod
    def _one_line(name: str, value: str, operation: str | None) -> str:
        return " ".join(value.split()) if operation and name.endswith("query") else value

    def _form_of(self, data: Pairs) -> list[FormField]:
        """The fields of the form that has the most of these names."""
        names = {name.removeprefix("?") for name, _ in data}
        counts = Counter(
            form for form, _ in {(one.form, one.name) for one in self.forms.fields if one.name in names}
        )
        best = max(sorted(counts), key=counts.__getitem__, default=None)
        return [one for one in self.forms.fields if one.form == best]

    def _field(self, name: str, value: str, form: Sequence[FormField], records: Sequence[Record]) -> Field:
        own = [one for one in form if one.name == name.removeprefix("?")]
        own = own or [one for one in self.forms.fields if one.label and _key(one.label) == _key(name) != ""]
        controls = [one for one in own if value in (*one.loaded, *(pair[0] for pair in one.chosen))] or own
        seen = [*self._in_form(value, own), *_in_records(name, value, records), *self._elsewhere(value)]
        names = (
            [*self._names_in_page(value, own), *self._names_in_records(value)] if not is_empty(value) else []
        )
        kind = "token" if self._is_token(name, value, own) else controls[-1].kind if controls else ""
        if kind == "token":  # Each form may have its own, and a token alone does not say which form was sent.
            seen += self._in_form(value, [one for one in self.forms.fields if one.name == name])
        return Field(name, value, kind, tuple(dict.fromkeys(seen)), tuple(dict.fromkeys(names))[:_MOST_NAMES])

    def _in_form(self, value: str, own: Sequence[FormField]) -> Iterator[str]:
        def held(control: FormField, values: Sequence[str]) -> bool:
            is_flag = control.kind == "tick" and value in FLAGS and value not in values
            return bool(values) == (value == "true") if is_flag else any(_same(value, one) for one in values)

        yield from ["loaded"] * any(held(one, one.loaded) for one in own)
        yield from ["markup"] * any(held(one, one.markup) for one in own)
        if value and not own:
            others = (
                one for one in self.forms.fields if one.kind in ("entry", "hidden") and value in one.loaded
            )
            yield from [f"loaded:{one.label}" for one in others if one.label][:3]

    def _elsewhere(self, value: str) -> Iterator[str]:
        if is_empty(value):
            return
        yield from ["address"] * (value in self._address_parts)
        yield from ["answer"] * any(one.is_to_a_write and one.holding(value) for one in self.answers)
        yield from ["cookie"] * self._is_cookie(value)
        yield from ["now"] * _is_now(value)
        if len(value) <= _LONGEST_VALUE and any(map(str.isdigit, value)):
            yield from (f"shown:{label}" for label in self.forms.labels_of(value))

    def _names_in_page(self, value: str, own: Sequence[FormField]) -> Iterator[tuple[str, str]]:
        for control in own or self.forms.fields:
            for id, text in control.chosen:
                is_dropped = control.kind == "tick" and value == "false"
                if (id == value or (own and value == "true") or is_dropped) and self._is_mentioned(text):
                    yield from [("label", text)] * (control.kind == "tick") + [("chosen", text)]
        spelled = {value, *(f"{one.name}={value}" for one in own)}
        for chosen in self.chosen:
            if not spelled.isdisjoint((*chosen.ids, *map(unquote, chosen.ids))):
                yield from (("chosen", text) for text in chosen.texts if self._is_mentioned(text))
        if value in self._address_parts:
            yield from (("heading", text) for text in self.forms.headings[:4] if self._is_mentioned(text))

    def _names_in_records(self, value: str) -> Iterator[tuple[str, str]]:
        for key, record in (found for answer in self.answers for found in answer.holding(value)):
            for other, text in record.items():
                if other != key and isinstance(text, str | int) and len(str(text)) <= _LONGEST_VALUE:
                    yield from [(f"{key} of {other}", str(text))] * holds(self.goal, str(text))

    def _records_of(self, pairs: Pairs) -> list[Record]:
        """Those that the write is about: a part of its path, or an id in it, tells them from the others."""
        found = [
            (name, _key(key), record)
            for name, value in pairs
            if name.startswith("/") or _key(name).endswith("id")
            for answer in self.answers
            for key, record in answer.told_by(value)
        ]
        own = [record for name, key, record in found if name.startswith("/") or key == "id"]
        # Where one of those has a yard_id, another record with the sent yard_id is only a neighbour.
        references = {_key(key) for record in own for key in record}
        return own + [record for name, key, record in found if key == _key(name) and key not in references]

    def _left_out(self, form: Sequence[FormField], data: Pairs) -> list[Field]:
        """What was ticked or selected when the form was loaded, and is not sent."""
        sent = {(name.removeprefix("?"), value) for name, value in data}
        prefix = "?" * all(name.startswith("?") for name, _ in data)
        is_whole = 2 * len({name for name, _ in sent} & {one.name for one in form}) > len(
            {name for name, _ in sent}
        )
        boxes = Counter(one.name for one in self.forms.fields if one.kind == "tick")

        def held(box: FormField) -> list[str]:
            """A script may have unticked it before the first look. The HTML is known only by name."""
            return box.loaded[:1] + box.markup * (boxes[box.name] == 1)

        return [
            Field(prefix + one.name, None, "tick", names=tuple(("label", text) for _, text in one.chosen))
            for one in (form if is_whole else ())
            if one.kind == "tick" and one.name and any((one.name, value) not in sent for value in held(one))
            if sum((other.name, other.kind) == (one.name, "tick") for other in form) == 1
            or one.name.endswith("[]")
        ]

    def _with_lists(self, fields: list[Field]) -> list[Field]:
        """Marks the fields whose values are those of all the rows of a list, one for each."""
        for rows in self.forms.lists if not self.forms.has_more_rows else ():
            for name in dict.fromkeys(one.name for one in fields):
                own = [at for at, one in enumerate(fields) if one.name == name]
                found = [self._row_of(fields[at].value, rows) for at in own]
                if len(own) == len(rows) and set(found) == set(range(len(rows))):
                    for at, row in zip(own, found, strict=True):
                        cells = tuple(("listed", text) for text in rows[row]["texts"][:_MOST_NAMES])
                        old = fields[at]
                        fields[at] = replace(old, seen=(*old.seen, "listed"), names=old.names + cells)
        return fields

    def _row_of(self, value: str | None, rows: Sequence[dict[str, list[str]]]) -> int:
        """-1 unless exactly one row has it, or shows the name of the record that has."""
        records = [record for answer in self.answers for _, record in answer.holding(value or "")]
        called = {text for record in records for text in record.values() if isinstance(text, str)}
        found = [at for at, row in enumerate(rows) if value in (*row["ids"], *row["texts"])]
        found = found or [at for at, row in enumerate(rows) if called.intersection(row["texts"][:1])]
        return found[0] if len(found) == 1 else -1

    def _is_token(self, name: str, value: str, own: Sequence[FormField] = ()) -> bool:
        if is_empty(value) or value in FLAGS or value in self.typed or holds(self.goal, value):
            return False
        is_named_so = bool(_FORGERY_TOKEN.search(name) or _SECRET.search(name)) and not name.startswith("/")
        is_flag = len(value) < 3
        return (
            (is_named_so and not is_flag)
            or self._is_cookie(value)
            or any(one.kind == "password" for one in own)
        )

    def _is_cookie(self, value: str) -> bool:
        known = (*self.cookies, *self.forms.secrets)
        return len(value) >= _SHORTEST_SECRET and (value in known or value in map(unquote, known))

    def _concealed(self, one: Field) -> Field:
        """With nothing in it that may be a secret, or that is long and not the goal's."""
        if one.kind == "token":
            return replace(one, value="")
        if one.value is None or any(len(text) > 2 and text in one.value for text in self.typed):
            return one
        if len(one.value) > _LONGEST_VALUE:
            return replace(one, value=digest(one.value))
        said = set(words(self.goal))
        value = _OPAQUE.sub(
            lambda run: run[0] if said.issuperset(words(run[0])) else digest(run[0]), one.value
        )
        return one if value == one.value else replace(one, value=value, kind="opaque")

    def _is_mentioned(self, text: str) -> bool:
        return len(text) <= 2 * _LONGEST_VALUE and not set(words(text)).isdisjoint(words(self.goal))

    @cached_property
    def _address_parts(self) -> set[str]:
        address = urlsplit(self.url)
        route, _, query = address.fragment.partition("?")
        pairs = parse_qsl(f"{address.query}&{query}")
        return {*map(unquote, f"{address.path}/{route}".split("/")), *(value for _, value in pairs)}


def _in_parts(name: str, value: str, form: Sequence[FormField]) -> Pairs:
    """A query may hold a path, whose parts have sources of their own, as in ?route=/posts/19."""
    if (
        name.startswith("?")
        and re.fullmatch(r"(/[^/?]+)+", value)
        and all(one.name != name[1:] for one in form)
    ):
        return [(f"{name}/{at}", part) for at, part in enumerate(value.split("/")[1:])]
    return [(name, value)]


def _without_copies(fields: Sequence[Field], form: Sequence[FormField]) -> Iterator[Field]:
    """A value is as it was loaded only as many times as the form held it."""
    held = Counter((one.name, value) for one in form for value in one.loaded)
    sent = Counter[tuple[str, str | None]]()
    for one in fields:
        sent[key := (one.name.removeprefix("?"), one.value or "")] += 1
        is_a_copy = 0 < held[key] < sent[key]
        seen = tuple(place for place in one.seen if not (is_a_copy and place in ("loaded", "markup")))
        yield replace(one, seen=seen)


def _key(name: str) -> str:
    """The same for input.dueDate, task[due_date] and due-date."""
    last = re.split(r"[.\[]", re.sub(r"\[\]|\]", "", name))[-1]
    return "" if name.startswith("/") else re.sub(r"[\W_]", "", last).lower()


def _keys_of(leaf: str) -> tuple[str, ...]:
    """A record that is fetched within another, as owner.id, is sent back as owner or owner_id."""
    outer = _key(leaf.removesuffix(".id")) if leaf.endswith(".id") else ""
    return (_key(leaf), outer, f"{outer}id") if outer else (_key(leaf),)


def _same(sent: str, held: str) -> bool:
    return (
        fold(sent) == fold(held)
        if len(sent) > _LONGEST_VALUE
        else sent == held.replace("\r\n", "\n") or (is_empty(sent) and is_empty(held))
    )


def _in_records(name: str, value: str, records: Sequence[Record]) -> Iterator[str]:
    if name.startswith("/"):
        return
    for record in records:
        held = [(key, text) for key, text in leaves(record) if _key(name) in _keys_of(key)]
        if held:
            yield from ["record"] * any(_same(value, text) for _, text in held)
        else:
            yield from [
                f"record:{key}"
                for key, one in record.items()
                if text_of(one) == value and not is_empty(value)
            ][:3]


def _is_now(value: str) -> bool:
    """A moment within minutes of this one, or today's date."""
    now = time.time()
    if value.isdecimal() and len(value) in (10, 13):
        return abs(int(value[:10]) - now) < _NOW_SECONDS
    with suppress(ValueError):
        if len(value) == len("2027-01-02"):
            return date.fromisoformat(value) in {
                datetime.fromtimestamp(now, zone).date() for zone in (timezone.utc, None)
            }
        text = re.sub(r"^(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)$", r"\1-\2-\3T\4:\5:\6", value)
        moment = datetime.fromisoformat(re.sub(r"\.\d+", "", text).replace("Z", "+00:00"))
        moments = (moment, moment.replace(tzinfo=moment.tzinfo or timezone.utc))
        return any(abs(one.timestamp() - now) < _NOW_SECONDS for one in moments)
    return False
