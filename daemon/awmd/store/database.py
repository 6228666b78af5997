"""Connections and transactions, the same on SQLite and PostgreSQL. Every call here blocks."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import TypeVar

from sqlalchemy import URL, Connection, Engine, Table, create_engine, event, exc
from sqlalchemy.dialects import postgresql, sqlite

from awmd.core.model.errors import Conflict, Transient
from awmd.store import fence
from awmd.store.locations import name_of, parse_location
from awmd.store.schema import FORMAT
from awmd.store.turns import WAIT_SECONDS, Turns

Item = TypeVar("Item")

_PARAMETERS_AT_ONCE = 500
_POOL = {"pool_size": 5, "max_overflow": 15, "pool_timeout": 10}
# Without these, a host that vanishes holds a call for many minutes.
_POSTGRES_TIMEOUTS = {"connect_timeout": "5", "keepalives_idle": "10", "tcp_user_timeout": "30000"}
# The timeout, because a paused process must not hold a site's lock for ever.
_POSTGRES_WRITER = (
    f"SET LOCAL idle_in_transaction_session_timeout = '30s'; SET LOCAL {fence.POSTGRES_SETTING} = '{FORMAT}'"
)


class Database:
    def __init__(self, location: str) -> None:
        parsed = parse_location(location)
        self.is_sqlite = isinstance(parsed, Path)
        self.name = name_of(parsed)
        self._turns = Turns(parsed) if isinstance(parsed, Path) else None
        self.engine = _sqlite_engine(parsed) if isinstance(parsed, Path) else _postgres_engine(parsed)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except exc.IntegrityError as error:
            raise Conflict("another writer came first") from error
        except exc.DBAPIError as error:
            cause = str(error.orig).strip().partition("\n")[0]
            # A standby that refuses writes, as in a failover, is an InternalError.
            away = (exc.OperationalError, exc.InterfaceError, exc.InternalError)
            if isinstance(error, away) or error.connection_invalidated:
                raise Transient(f"the store {self.name} is unavailable: {cause}") from error
            if type(error.orig) is sqlite3.DatabaseError:
                raise Transient(f"the store {self.name} cannot be read: {cause}") from error
            raise
        except exc.TimeoutError as error:
            raise Transient(f"the store {self.name} has no free connection") from error

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """One transaction. On SQLite it keeps every other writer out, so begin none inside it."""
        if not self._turns:
            with self.read() as connection, connection.begin():
                connection.exec_driver_sql(_POSTGRES_WRITER)
                yield connection
            return
        with self._turns.among_threads(), self.read() as connection, connection.begin():
            with self._turns.among_processes():
                # A deferred transaction would fail, and not wait, when it came to write.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """Every query in it sees the same moment, and holds up no writer."""
        with self.read() as connection, connection.begin():
            connection.exec_driver_sql(
                "BEGIN" if self.is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"
            )
            yield connection

    def close(self) -> None:
        self.engine.dispose()

    def check_writable(self) -> None:
        with self.write() as connection:
            connection.exec_driver_sql("UPDATE alembic_version SET version_num = version_num")

    def insert(self, table: Table) -> postgresql.Insert | sqlite.Insert:
        """An insert that can say what to do on a conflict."""
        return sqlite.insert(table) if self.is_sqlite else postgresql.insert(table)

    def flush_erased(self) -> None:
        """SQLite's log still holds deleted rows until it is truncated."""
        if self.is_sqlite:
            with self.read() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")


def in_chunks(items: Sequence[Item]) -> Iterator[list[Item]]:
    """Both backends limit the parameters of one statement."""
    remaining = iter(items)
    while chunk := list(islice(remaining, _PARAMETERS_AT_ONCE)):
        yield chunk


def _postgres_engine(parameters: dict[str, str]) -> Engine:
    # Behind a pooler, the next transaction may get a server connection that lacks a prepared statement.
    arguments = {**_POSTGRES_TIMEOUTS, **parameters, "prepare_threshold": None}
    # The parameters go to psycopg as they are. SQLAlchemy reads a URL by rules of its own.
    return create_engine(
        "postgresql+psycopg://", connect_args=arguments, pool_pre_ping=True, hide_parameters=True, **_POOL
    )


def _sqlite_engine(path: Path) -> Engine:
    path.parent.mkdir(parents=True, exist_ok=True)
    url = URL.create("sqlite", database=str(path))
    engine = create_engine(url, connect_args={"timeout": WAIT_SECONDS}, hide_parameters=True, **_POOL)

    @event.listens_for(engine, "do_connect")
    def create_privately(*_: object) -> None:
        # SQLite gives its log the same mode, and says itself why a file cannot be made.
        with suppress(OSError):
            path.touch(0o600, exist_ok=False)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        # FULL, because Kafka is acknowledged on the strength of a commit.
        for pragma in ("journal_mode = WAL", "synchronous = FULL", "secure_delete = ON"):
            connection.execute(f"PRAGMA {pragma}")
        connection.create_function(fence.SQLITE_FUNCTION, 0, lambda: None)
        # Some builds would otherwise refuse a trigger that calls it.
        connection.execute("PRAGMA trusted_schema = ON")

    return engine
