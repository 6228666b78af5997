"""Learning state that remembers what changed, so that a commit writes only that."""

import json
from collections.abc import Iterator, Mapping, MutableMapping
from typing import Any, Generic, TypeVar

from pydantic import BaseModel
from pydantic_core import from_json

from awmd.core.site import state

Entry = TypeVar("Entry", bound=BaseModel)

# An entry's version, where that is not 1.
_VERSION = "format"


class Ledger(MutableMapping[str, Entry], Generic[Entry]):
    """A mapping whose entries are stored as JSON, one row each, and parsed when first read.

    Only assignment and deletion are noticed: assign an entry again after changing it in place.
    Keys are at most 200 printable characters, and hold no text from runs.

    A later release may have written an entry. Fields that this one does not know are written back as they
    were. An entry that it cannot read counts as absent, and if it is durable, stays in the store as it is.
    """

    def __init__(self, kind: str, model: type[Entry], stored: Mapping[str, str] | None = None) -> None:
        self.model = model
        self._upgrades = state.upgrades_of(kind)
        self._is_durable = kind in state.DURABLE
        self._entries: dict[str, Entry | str] = dict(stored or {})
        self._changed: set[str] = set()
        self._unknown_fields: dict[str, dict[str, Any]] = {}
        # Goes up with every change, for whoever keeps an index.
        self.writes = 0
        # The keys of those that were found unreadable so far.
        self.unreadable: set[str] = set()

    def __getitem__(self, key: str) -> Entry:
        entry = self._entries[key]
        if isinstance(entry, str):
            try:
                entry = self._entries[key] = self._parse(key, entry)
            except (ValueError, TypeError, AttributeError):
                del self._entries[key]
                self.unreadable.add(key)
                raise KeyError(key) from None
        return entry

    def __setitem__(self, key: str, entry: Entry) -> None:
        self.get(key)
        self._entries[key] = entry
        self._note_change(key)

    def __delitem__(self, key: str) -> None:
        del self._entries[key]
        self._unknown_fields.pop(key, None)
        self._note_change(key)

    def __iter__(self) -> Iterator[str]:
        """In key order, so that a reloaded ledger behaves like the one that was stored."""
        return iter([key for key in sorted(self._entries) if key in self])

    def __len__(self) -> int:
        return len(self._entries)

    def clear(self) -> None:
        """Also of what cannot be read."""
        self._changed.update(self._entries, self.unreadable)
        self._entries, self._unknown_fields, self.unreadable = {}, {}, set()

    def drop_unreadable(self, key: str) -> None:
        """For an operator who has asked for it by name."""
        self.unreadable.remove(key)
        self._changed.add(key)

    def take_changes(self) -> dict[str, str | None]:
        """The JSON of each entry changed since the last call, and None for each one deleted."""
        changed, self._changed = self._changed, set()
        return {key: self._dump(key) if key in self else None for key in sorted(changed)}

    def _note_change(self, key: str) -> None:
        self.writes += 1
        if not (self._is_durable and key in self.unreadable):
            self._changed.add(key)

    def _parse(self, key: str, body: str) -> Entry:
        fields = from_json(body)
        version = fields.pop(_VERSION, 1)
        if version > len(self._upgrades) + 1:
            raise ValueError("a later version")
        for upgrade in self._upgrades[version - 1 :]:
            fields = upgrade(fields)
        entry = self.model.model_validate(fields)
        if self._is_durable and (unknown := unknown_fields(self.model, fields)):
            self._unknown_fields[key] = unknown
        return entry

    def _dump(self, key: str) -> str:
        version = {_VERSION: len(self._upgrades) + 1} if self._upgrades else {}
        return with_fields(self[key], self._unknown_fields.get(key, {}) | version)


def unknown_fields(model: type[BaseModel], fields: Mapping[str, Any]) -> dict[str, Any]:
    known = {field.alias or name for name, field in model.model_fields.items()}
    return {name: value for name, value in fields.items() if name not in known}


def with_fields(entry: BaseModel, further: Mapping[str, Any]) -> str:
    """Its JSON, with these fields beside its own."""
    body = entry.model_dump_json(exclude_defaults=True, by_alias=True)
    return json.dumps(from_json(body) | dict(further)) if further else body
