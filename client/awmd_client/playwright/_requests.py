"""A request as named values: its path, its query, and its form, multipart, JSON or GraphQL body."""

import email
import email.policy
import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, unquote, unquote_plus, urlsplit

READS = frozenset({"GET", "HEAD", "OPTIONS"})
# A larger request counts as one that cannot be read.
_MOST_BYTES, _MOST_VALUES = 4 * 1024 * 1024, 2000
_GRAPHQL = re.compile(r"\s*(?:#[^\n\r]*[\n\r]\s*)*(?:(query|mutation|subscription|fragment)\b|\{)")
_MUTATION = re.compile(r"(?:^|[\s}])mutation\b\s*(\w*)")
_EMPTY = ("", "null", "[]", "{}")

Pairs = list[tuple[str, str]]


@dataclass(frozen=True)
class Request:
    method: str
    url: str
    # As Playwright names it: document, xhr, fetch and so on.
    type: str
    content_type: str = ""
    # None where the browser does not tell it.
    body: bytes | None = b""

    @property
    def path(self) -> list[str]:
        return [unquote(part) for part in urlsplit(self.url).path.split("/") if part]

    @property
    def query(self) -> Pairs:
        """One that is no list of pairs is a single value."""
        query = urlsplit(self.url).query
        pairs = parse_qsl(query, keep_blank_values=True) if "=" in query else [("", unquote_plus(query))]
        return [(f"?{name}", value) for name, value in pairs if name or value]

    def read_body(self, typed: Collection[str] = ()) -> Pairs | None:
        """None where it cannot be read. JSON within a value is read too, unless it was `typed`."""
        if self.body is None or len(self.body) > _MOST_BYTES:
            return None
        try:
            pairs = [inner for pair in self._pairs(self.body) for inner in _unfolded(*pair, typed)]
        except (ValueError, LookupError, RecursionError):
            return None
        return pairs if len(pairs) <= _MOST_VALUES else None

    @property
    def bare_values(self) -> set[tuple[str, str]]:
        """Where a JSON body has true, false or null, and not a text that spells it."""
        with suppress(ValueError, RecursionError):
            ends = _ends(json.loads(self.body)) if self.body and len(self.body) <= _MOST_BYTES else ()
            return {(name, text_of(one)) for name, one in ends if isinstance(one, bool | None)}
        return set()

    def _pairs(self, body: bytes) -> Pairs:
        kind = self.content_type.lower()
        if kind.startswith("multipart/"):
            return list(_parts(self.content_type, body))
        text = body.decode()
        with suppress(ValueError):
            if isinstance(document := json.loads(text), dict | list):
                return list(leaves(document))
        if "x-www-form-urlencoded" in kind:
            return parse_qsl(text, keep_blank_values=True, errors="strict")
        if re.search(r"[\0-\x08\x0e-\x1f]", text):
            raise ValueError("not text")
        return [("query" if "graphql" in kind else "body", text)] * bool(text)


def leaves(node: Any, name: str = "") -> Iterator[tuple[str, str]]:
    """`{"a": [{"b": 1}]}` has a[].b, which is 1."""
    return ((key, text_of(one)) for key, one in _ends(node, name))


def _ends(node: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(node, dict) and node:
        for key, value in node.items():
            yield from _ends(value, f"{name}.{key}" if name else key)
    elif isinstance(node, list) and node:
        for item in node:
            yield from _ends(item, f"{name}[]")
    else:
        yield name + "[]" * isinstance(node, list), node


def text_of(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def is_empty(value: str) -> bool:
    return value in _EMPTY


def graphql_operation(body: Pairs) -> str | None:
    """`query` where all of it only reads, or else the operation's name. None for any other body."""
    documents = [value for name, value in body if name in ("query", "[].query") and _GRAPHQL.match(value)]
    documents = [document for document in documents if "{" in document and not _is_json(document)]
    mutations = [name or "mutation" for document in documents for name in _MUTATION.findall(document)]
    named = [value for name, value in body if name == "operationName" and not documents]
    return "+".join(mutations or named) or ("query" if documents else None)


def _is_json(text: str) -> bool:
    with suppress(ValueError, RecursionError):
        return isinstance(json.loads(text), dict | list)
    return False


def _unfolded(name: str, value: str, typed: Collection[str]) -> Iterator[tuple[str, str]]:
    value = value.replace("\r\n", "\n")
    if value[:1] in ("{", "[") and value not in typed and not is_empty(value) and _is_json(value):
        # Which of its keys are there with nothing in them depends on the kind of record.
        yield from [pair for pair in leaves(json.loads(value), name) if not is_empty(pair[1])] or [
            (name, "{}")
        ]
    else:
        yield name, value


def _parts(content_type: str, body: bytes) -> Iterator[tuple[str, str]]:
    """A file goes by its name."""
    head = f"Content-Type: {content_type}\r\n\r\n".encode()
    message = email.message_from_bytes(head + body, policy=email.policy.HTTP)
    if not message.is_multipart():
        raise ValueError("not multipart")
    for part in message.iter_parts():
        name, file = part.get_param("name", "", "content-disposition"), part.get_filename()
        content = part.get_payload(decode=True)
        yield str(name), file if file is not None else content.decode() if isinstance(content, bytes) else ""
