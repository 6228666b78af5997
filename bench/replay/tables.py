"""An application's tables at one moment, and what differs between two such moments."""

import json
import re
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from bench.replay.tasks import Case, Inputs

Row = dict[str, Any]


@dataclass(frozen=True)
class Noise:
    """What is no change of data: sessions, caches and logs, and values that differ on every run."""

    # Patterns for whole names.
    tables: str
    columns: str
    # For a table that mixes data with noise, a condition in SQL that is true of the noise.
    rows: Mapping[str, str] = field(default_factory=dict)


class Tables:
    """Takes a copy of the database, in SQLite, whose tables all have their primary keys."""

    def __init__(self, copy: sqlite3.Connection, noise: Noise) -> None:
        self._copy = copy
        self._noise = noise

    def check(self, case: Case) -> Any:
        return self.value(case.kind.check, case.inputs)

    def value(self, query: str, inputs: Inputs) -> Any:
        row = self._copy.execute(query, _parameters(inputs)).fetchone()
        return row and _readable(row[0])

    def changed_by(self, statements: Sequence[str], inputs: Inputs) -> "Tables":
        copy = sqlite3.connect(":memory:")
        self._copy.backup(copy)
        with copy:
            for statement in statements:
                copy.execute(statement, _parameters(inputs))
        return Tables(copy, self._noise)

    def changes_since(self, before: "Tables") -> list[str]:
        """One line for each row added or removed, and for each value changed."""
        names = [name for (name,) in self._copy.execute("SELECT name FROM sqlite_master WHERE type='table'")]
        kept = [name for name in sorted(names) if not re.fullmatch(self._noise.tables, name)]
        return [line for name in kept for line in _differences(name, before._rows(name), self._rows(name))]

    def _rows(self, table: str) -> dict[str, Row]:
        columns = self._copy.execute("SELECT name, pk FROM pragma_table_info(?)", [table]).fetchall()
        key = [name for name, in_key in columns if in_key]
        # A key of one column is a serial number, which says nothing of what a new row holds.
        serial = key if len(key) == 1 else []
        shown = [n for n, _ in columns if n not in serial and not re.fullmatch(self._noise.columns, n)]
        rows = {}
        for values in self._copy.execute(
            f'SELECT * FROM "{table}" WHERE NOT ({self._noise.rows.get(table, "0")})'
        ):
            row = {name: _readable(value) for (name, _), value in zip(columns, values, strict=True)}
            rows[",".join(str(row[name]) for name in key or shown)] = {name: row[name] for name in shown}
        return rows


def _parameters(inputs: Inputs) -> dict[str, str | None]:
    """A list is JSON, and an absent input is NULL."""
    texts = {name: value if isinstance(value, str) else json.dumps(value) for name, value in inputs.items()}
    return defaultdict(lambda: None, texts)


def _readable(value: Any) -> Any:
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def _differences(table: str, before: dict[str, Row], after: dict[str, Row]) -> Iterator[str]:
    for key, row in after.items():
        if key not in before:
            filled = {name: value for name, value in row.items() if value not in (None, "")}
            yield f"{table}: added {filled}"
            continue
        for name, value in row.items():
            if value != before[key][name]:
                yield f"{table} {key}: {name} from {before[key][name]!r} to {value!r}"
    yield from (f"{table} {key}: removed" for key in before if key not in after)


def beyond(changes: list[str], wanted: list[str]) -> list[str]:
    """A wanted change that was made twice is one too many."""
    return list((Counter(changes) - Counter(wanted)).elements())
