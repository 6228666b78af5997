"""A backup is a SQLite store, whichever backend it came from, and restores into either."""

import shutil
import tempfile
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, Table, func, insert, inspect, select

from awmd.core.model.errors import Invalid, Transient
from awmd.store.database import Database
from awmd.store.migrate import format_of, migrate
from awmd.store.positions import Positions
from awmd.store.schema import FORMAT, metadata

_ROWS_AT_ONCE = 1000


def back_up(database: Database, path: Path) -> None:
    """Holds one moment of a store in use, in its own format. The file appears only when it is whole."""
    if path.exists():
        raise Invalid(f"{path} exists already: a backup overwrites nothing")
    if not path.parent.is_dir():
        raise Invalid(f"there is no folder {path.parent}")
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        partial = Path(folder, "backup.db")
        partial.touch(0o600)
        with closing(Database(str(partial))) as target:
            copy(database, target)
        partial.rename(path)


def restore(path: Path, database: Database) -> None:
    """Into an empty store, whole or not at all. A backup in an older format is migrated on the way."""
    with tempfile.TemporaryDirectory() as folder:
        own = shutil.copyfile(path, Path(folder, "backup.db"))
        # A live store's latest commits stand in its log.
        if (log := Path(f"{path}-wal")).exists():
            shutil.copyfile(log, f"{own}-wal")
        with closing(Database(str(own))) as source:
            if not _is_whole(source):
                raise Invalid(f"{path} is not a backup of awmd, or it is damaged")
            migrate(source)
            Positions(source).note_restored()
            copy(source, database)


def _is_whole(backup: Database) -> bool:
    try:
        with backup.read() as connection:
            return (
                bool(format_of(connection))
                and connection.exec_driver_sql("PRAGMA quick_check").scalar() == "ok"
            )
    except Transient:
        return False


def copy(source: Database, target: Database) -> None:
    """Into an empty store, which gets the source's format."""
    with source.snapshot() as reading:
        if format_of(reading) > FORMAT:
            raise Invalid("the store has a newer format than this awmd knows, so a copy would lose data")
        migrate(target, to=format_of(reading))
        # A store that has not been migrated yet lacks some tables and columns.
        tables = [table for table in metadata.sorted_tables if inspect(reading).has_table(table.name)]
        with target.write() as writing:
            if any(writing.execute(select(1).select_from(table).limit(1)).first() for table in tables):
                raise Invalid(f"{target.name} is not empty: restore into a new database or file")
            for table in tables:
                present = [table.c[column["name"]] for column in inspect(reading).get_columns(table.name)]
                rows = reading.execute(select(*present).execution_options(yield_per=_ROWS_AT_ONCE))
                for chunk in rows.mappings().partitions():
                    writing.execute(insert(table), [dict(row) for row in chunk])
            if not target.is_sqlite:
                _advance_sequences(writing, tables)


def _advance_sequences(connection: Connection, tables: Sequence[Table]) -> None:
    for table in tables:
        if (column := table.autoincrement_column) is not None:
            sequence = func.pg_get_serial_sequence(table.name, column.name)
            connection.execute(select(func.setval(sequence, func.max(column))))
