"""Keeps password values inside this process."""

import html
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any
from urllib.parse import quote, quote_plus, unquote_plus

from awmd_client._shared.readings import readings_of
from awmd_client._shared.secret_columns import in_columns
from awmd_client._shared.secret_kinds import PASSWORD_WORDS, fold
from awmd_client._shared.secret_labels import labelled

MARKER = re.compile(r"\[redacted:[a-z0-9_]{1,40}\]")

LABEL = re.compile(
    "|".join(word for word in PASSWORD_WORDS if word not in ("pwd", "senha"))
    + r"|pass (?:word|phrase|code)|(?<![a-z])(?:pwd?(?![a-z])|senha|pass(?==|: \S*[\d_]))",
    re.IGNORECASE,
)
_IN_URL = re.compile(
    rf"://[^/\s:@]{{0,200}}:([^/\s]{{1,200}})@|(?:{LABEL.pattern})\d?=([^&#\s]{{1,200}})", re.IGNORECASE
)
# The scheme, any credentials, and the host with its port.
_ORIGIN = re.compile(
    r"(https?://)((?:[^\s/?#]{0,400}@)?)([\w.-]{1,253}(?::\d{1,5})?|\[[\da-f:]{2,45}\])", re.I
)
# A field and its value, as BrowserGym and Playwright write it. Below a placeholder, it has a line of its own.
_FIELD = re.compile(
    r"""textbox[ ](?P<name>"(?:[^"\\\n]|\\.){0,200}"|'(?:[^'\\\n]|\\.){0,200}')
    (?: ,?[ ]value=(?P<held>'(?:[^'\\\n]|\\.){1,200}'|"(?:[^"\\\n]|\\.){1,200}")
      | (?:[ ]\[[^\]\n]{1,40}\]){0,8}'?:
        (?:(?P<placeholder>\r?\n[ ]{0,400}-[ ]/placeholder:[^\n]{0,400})?\r?\n[ ]{0,400}-[ ]text:)?
        [ ](?P<shown>[^\r\n]{1,200}))""",
    re.VERBOSE,
)
_ENTRY_ACTIONS = frozenset({"fill", "type", "input", "input_text"})
_SHORTEST_ANYWHERE = 6
_ESCAPE = re.compile(r"%[0-9A-F]{2}")
# Each costs a pass over the run. Where pages and addresses hold more, what holds them is left out.
_MOST_FOUND = 100


def stated_in(text: str) -> Iterator[str]:
    """What a text, such as a goal, calls a password. One that states too many is hidden whole."""
    values = dict.fromkeys(_labelled(text))
    yield from islice(values, _MOST_FOUND)
    if len(values) > _MOST_FOUND:
        yield from MARKER.split(text)


def _labelled(text: str) -> Iterator[str]:
    """Each as it is written, and as it is meant where that is escaped for a URL, JSON or HTML."""
    for reading in readings_of(text):
        cells, prose = in_columns(fold(reading.text))
        for start, end, kind in sorted([*cells, *labelled(reading.text, prose)]):
            if kind == "password":
                yield text[reading.as_written(start) : reading.as_written(end)]
                yield reading.text[start:end]


def in_url(url: str) -> Iterator[str]:
    """Also in an address that this one carries, such as where to go next."""
    seen: set[str] = set()
    for reading in readings_of(url):
        values = [match[match.lastindex or 0] for match in _IN_URL.finditer(reading.text)]
        # Once an `&` in a password is unescaped, it seems to end there.
        whole = [value for value in values if value not in seen]
        for value in whole:
            yield from dict.fromkeys((value, unquote_plus(value)))
            seen.update(re.split(r"[&#\s]", plain.text)[0] for plain in readings_of(value))


def shown_in(page: str) -> Iterator[str]:
    """The values of password fields, which the browser may have filled by itself."""
    for field in _FIELD.finditer(page):
        if LABEL.search(f"{field['name']} {field['placeholder']}"):
            value = field["held"] or field["shown"]
            if field["held"] or (len(value) > 1 and value[0] == value[-1] == '"'):
                value = _unquoted(value)
            if value.strip("•*● "):
                yield value


def _unquoted(literal: str) -> str:
    try:
        return str(json.loads(literal))
    except ValueError:
        return re.sub(r"\\(.)", r"\1", literal[1:-1])


def is_password_entry(step: Mapping[str, Any]) -> bool:
    target = step.get("target") or {}
    # A field with no name of its own is known by the label that stands as its context.
    label = str(target.get("name") or target.get("context") or "")
    typed = str(step.get("action")).lower() in _ENTRY_ACTIONS
    return bool(step.get("secret") or (typed and LABEL.search(label)))


class Passwords:
    """The passwords of one run. The first is `[redacted:password]`, the next `[redacted:password_2]`."""

    def __init__(self, values: Iterable[str] = ()) -> None:
        self._markers: dict[str, str] = {}
        self._spellings: dict[str, str] = {}
        self.add([values] if isinstance(values, str) else values)

    def add(self, values: Iterable[str], kind: str = "password") -> None:
        for value in map(str, values):
            if not value.strip() or value in self._spellings or MARKER.search(value):
                continue
            earlier = sum(marker.startswith(f"[redacted:{kind}") for marker in self._markers.values())
            self._markers[value] = f"[redacted:{kind}{f'_{earlier + 1}' if earlier else ''}]"
            for spelling in _spellings(value):
                self._spellings.setdefault(spelling, self._markers[value])

    def hide(self, text: str) -> str:
        """An address keeps its scheme and host, which say what site it is and would be unreadable without."""
        present = [spelling for spelling in self._spellings if spelling in text]
        if not present:
            return text
        origins = [origin.span(part) for origin in _ORIGIN.finditer(text) for part in (1, 3)]
        kept = {place: end for start, end in origins for place in range(start, end)}
        left, found = MARKER.sub(lambda marker: "\0" * len(marker[0]), text), {}
        for spelling in sorted(present, key=len, reverse=True):
            size = len(spelling)
            starts = [start for start in _places(spelling, left) if start + size > kept.get(start, 0)]
            found.update(dict.fromkeys(starts, spelling))
            left = _spliced(left, [(start, size, "\0" * size) for start in starts])
        return _spliced(text, [(at, len(found[at]), self._spellings[found[at]]) for at in sorted(found)])

    def restore(self, text: str) -> str:
        values = {marker: value for value, marker in self._markers.items()}
        return MARKER.sub(lambda match: values.get(match[0], match[0]), text)


def _spellings(value: str) -> set[str]:
    """As typed, and as URLs, snapshots and error messages write it."""
    value_in_snapshot = " ".join(value.split())
    escaped = json.dumps(value_in_snapshot, ensure_ascii=False)[1:-1]
    utf8 = value.encode(errors="replace")
    return {
        value,
        value_in_snapshot,
        escaped,
        escaped.replace("'", "''"),
        json.dumps(value)[1:-1],
        repr(value)[1:-1],
        html.escape(value),
        quote(utf8),
        quote(utf8, safe=""),
        quote(utf8, safe="!'()*"),
        quote(utf8, safe="!$%&()*+,/:;=?@[\\]^`{|}"),
        quote_plus(utf8),
        quote_plus(utf8, safe="*").replace("~", "%7E"),
    }


def _places(spelling: str, text: str) -> Iterator[int]:
    """A short password counts only as a whole word, or hiding it would shred every page."""
    start = text.find(spelling)
    while start >= 0:
        end = start + len(spelling)
        before = "" if _ESCAPE.fullmatch(text, max(0, start - 3), start) else text[start - 1 : start]
        is_within_word = any(char.isascii() and char.isalnum() for char in before + text[end : end + 1])
        counts = len(spelling) >= _SHORTEST_ANYWHERE or not is_within_word
        if counts:
            yield start
        start = text.find(spelling, end if counts else start + 1)


def _spliced(text: str, changes: Iterable[tuple[int, int, str]]) -> str:
    """Each change is a start, a length and what goes there. They are in order."""
    pieces, position = [], 0
    for start, length, new in changes:
        pieces += [text[position:start], new]
        position = start + length
    return "".join(pieces) + text[position:]


def without_passwords(run: Mapping[str, Any], passwords: Passwords) -> dict[str, Any]:
    """A copy of a run in which no text holds a password, whether declared or found in the run."""
    steps = [dict(step) for step in run.get("steps") or ()]
    passwords.add(stated_in(str(run.get("goal") or "")))
    for step in steps:
        if is_password_entry(step) and step.get("value") is not None:
            step.update(secret=True, value=str(step["value"]))
            passwords.add([step["value"]])
    final = dict(run.get("final") or {})
    moments = (*steps, final)
    found = dict.fromkeys(value for moment in moments for value in _found_at(moment))
    passwords.add(islice(found, _MOST_FOUND))
    if len(found) > _MOST_FOUND:
        for moment in moments:
            _drop_finds(moment)
    fields = {**run, "steps": steps, **({"final": final} if final else {})}
    return {name: _hidden(name, value, passwords) for name, value in fields.items()}


def _found_at(moment: Mapping[str, Any]) -> Iterator[str]:
    yield from shown_in(str(moment.get("page") or ""))
    yield from in_url(f"{moment.get('url')} {moment.get('value')}")


def _drop_finds(moment: dict[str, Any]) -> None:
    """Of an address that holds a password, the host stays."""
    moment.pop("page", None)
    for name in ("url", "value"):
        text = str(moment.get(name))
        if any(in_url(text)):
            origin = _ORIGIN.match(text)
            moment[name] = origin and origin[1] + origin[3]


# These hold names that the daemon files a run by, and no text from a page or a person.
_STRUCTURAL = frozenset({"id", "namespace", "site", "memory", "started_at", "action", "role", "screenshot"})


def _hidden(name: str, value: Any, passwords: Passwords) -> Any:
    if name in _STRUCTURAL or value is None or isinstance(value, int | float):
        return value
    if isinstance(value, Mapping):
        return {key: _hidden(key, item, passwords) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_hidden(name, item, passwords) for item in value]
    # With a marker among its credentials, an address could not be read, so they go altogether.
    return passwords.hide(_ORIGIN.sub(r"\1\3", str(value), count=1) if name == "url" else str(value))
