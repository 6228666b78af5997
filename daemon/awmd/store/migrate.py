"""Brings a store to the current format.

The release before serves memory during an upgrade, so a migration removes nothing that its API reads.
"""

from pathlib import Path

from sqlalchemy import Connection, inspect, text

from awmd.store import fence
from awmd.store.database import Database
from awmd.store.schema import FORMAT

MIGRATIONS = Path(__file__).with_name("migrations")
_LOCK = 0x61776D64


def format_of(connection: Connection) -> str:
    """The store's format version, or "" if it is empty."""
    if not inspect(connection).has_table("alembic_version"):
        return ""
    return str(connection.scalar(text("SELECT version_num FROM alembic_version")) or "")


def has_reached(database: Database, format: str = FORMAT) -> bool:
    with database.read() as connection:
        return format_of(connection) >= format


def migrate(database: Database, to: str = FORMAT) -> None:
    if has_reached(database, to):
        return
    # Slow to import, and rarely needed.
    from alembic import command
    from alembic.config import Config

    with database.write() as connection:
        if not database.is_sqlite:
            connection.execute(text("SELECT pg_advisory_xact_lock(:lock)"), {"lock": _LOCK})
        if format_of(connection) < to:
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
            fence.drop(connection)
            command.upgrade(config, to)
            if to == FORMAT:
                fence.create(connection)
