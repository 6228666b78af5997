"""The records that a page has fetched as JSON. They say what an id belongs to, and what a record held."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from awmd_client.playwright._calls import done
from awmd_client.playwright._requests import is_empty, leaves, text_of

_MOST_BYTES = 2 * 1024 * 1024
_MOST_OF_OUTLINE = 12
_WORD = re.compile(r"[A-Za-z_ -]{1,20}")

Record = dict[str, Any]


class Answer:
    """One response, whose body is read apart from it."""

    def __init__(self, response: Any, *, is_to_a_write: bool) -> None:
        self.is_to_a_write = is_to_a_write
        self.is_read = False
        self.document: Any = None
        self._response, self._body = response, b""

    async def read(self) -> None:
        with suppress(Exception):  # The body goes with its page, and may be no JSON.
            body = await done(self._response.body())
            self._body = body[:2000]
            self.document = json.loads(body) if len(body) <= _MOST_BYTES else None
            self.__dict__.pop("_by_value", None)
        self.is_read = True

    def holding(self, value: str) -> list[tuple[str, Record]]:
        """Each record that has this value, with its key there."""
        return self._by_value.get(value, [])

    def told_by(self, value: str) -> list[tuple[str, Record]]:
        """Those of them that it tells from the rest of their kind. One that several share is a reference."""
        kinds = defaultdict[object, list[tuple[str, Record]]](list)
        for key, record in self.holding(value):
            kinds[key, frozenset(record)].append((key, record))
        told = (kind for kind in kinds.values() if kind[0][0] == "id" or all(one == kind[0] for one in kind))
        return [one for kind in told for one in kind]

    @property
    def outline(self) -> tuple[tuple[str, str], ...] | None:
        """What tells a yes from a no: its keys, with their flags, small numbers and single words."""
        if not isinstance(self.document, dict):
            return None

        def sketch(value: Any) -> str:
            is_flag = isinstance(value, bool) or (isinstance(value, str) and _WORD.fullmatch(value))
            return text_of(value) if is_flag else "" if not value else "…"

        outer = [(key, sketch(value)) for key, value in self.document.items()]
        errors = [
            name for name, value in leaves(self.document) if "error" in name.lower() and is_complaint(value)
        ]
        return (("errors", str(bool(errors)).lower()), *(pair for pair in outer if _is_status(pair[0])))[
            :_MOST_OF_OUTLINE
        ]

    @property
    def words(self) -> str:
        """What a refusal says."""
        if self.document is None:
            return " ".join(re.sub(r"<[^>]*>", " ", self._body.decode(errors="replace")).split())
        texts = [value for _, value in leaves(self.document) if is_complaint(value)]
        return " ".join(dict.fromkeys([text for text in texts if " " in text] or texts))

    @cached_property
    def _by_value(self) -> dict[str, list[tuple[str, Record]]]:
        index = defaultdict[str, list[tuple[str, Record]]](list)
        for record in _records(self.document):
            for key, value in record.items():
                if isinstance(value, str | int) and not isinstance(value, bool):
                    index[str(value)].append((key, record))
        return index


def is_complaint(value: str) -> bool:
    return not is_empty(value) and value not in ("false", "0")


def _is_status(key: str) -> bool:
    """Other keys are mostly the saved record's own."""
    return key.lower() in ("ok", "success", "status", "result", "code", "data", "valid", "saved")


def _records(node: Any) -> Iterator[Record]:
    if isinstance(node, dict):
        yield node
    for inner in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from _records(inner)
