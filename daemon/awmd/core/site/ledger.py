"""Learning state that remembers what changed, so that a commit writes only that."""

from collections.abc import Iterable, Iterator, Mapping, MutableMapping
from itertools import filterfalse
from typing import Generic, TypeVar

from pydantic import BaseModel

Entry = TypeVar("Entry", bound=BaseModel)


class Ledger(MutableMapping[str, Entry], Generic[Entry]):
    """A mapping whose entries are stored as JSON, one row each, and parsed when first read.

    Only assignment and deletion are noticed: assign an entry again after changing it in place.
    Keys are at most 200 printable characters, and hold no text from runs.
    """

    def __init__(self, model: type[Entry], stored: Mapping[str, str] | None = None) -> None:
        self.model = model
        self._entries: dict[str, Entry | str] = dict(stored or {})
        self._changed: set[str] = set()
        # Goes up with every change, for whoever keeps an index.
        self.writes = 0

    def __getitem__(self, key: str) -> Entry:
        entry = self._entries[key]
        if isinstance(entry, str):
            entry = self._entries[key] = self.model.model_validate_json(entry)
        return entry

    def __contains__(self, key: object) -> bool:
        return key in self._entries

    def __setitem__(self, key: str, entry: Entry) -> None:
        self._entries[key] = entry
        self._note_change(key)

    def __delitem__(self, key: str) -> None:
        del self._entries[key]
        self._note_change(key)

    def __iter__(self) -> Iterator[str]:
        """In key order, so that a reloaded ledger behaves like the one that was stored."""
        return iter(sorted(self._entries))

    def __len__(self) -> int:
        return len(self._entries)

    def lacking(self, keys: Iterable[str]) -> Iterator[str]:
        """Those of them that it does not have, with no loop in Python."""
        return filterfalse(self._entries.__contains__, keys)

    def clear(self) -> None:
        self._changed.update(self._entries)
        self._entries = {}
        self.writes += 1

    def take_changes(self) -> dict[str, str | None]:
        """The JSON of each entry changed since the last call, and None for each one deleted."""
        changed, self._changed = self._changed, set()
        return {
            key: self[key].model_dump_json(exclude_defaults=True, by_alias=True) if key in self else None
            for key in sorted(changed)
        }

    def _note_change(self, key: str) -> None:
        self.writes += 1
        self._changed.add(key)
