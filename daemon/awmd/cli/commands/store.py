"""Commands that look after the store itself. They open AWMD_STORE, even where AWMD_URL is set."""

import asyncio
import time
from contextlib import closing
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from awmd.cli.terminal import counted, say, warn
from awmd.core.model.errors import AwmdError, Invalid

if TYPE_CHECKING:
    from awmd.cli.settings import Settings

_LOOK_EVERY_SECONDS = 0.5


def migrate(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say whether it needs migrating.")] = False,
    wait: Annotated[bool, typer.Option("--wait", help="Wait until another process has migrated it.")] = False,
) -> None:
    """Bring AWMD_STORE to the current format. Other commands do so too, unless AWMD_AUTO_MIGRATE=false."""
    from awmd.store import migrate as migration
    from awmd.store.database import Database
    from awmd.store.schema import FORMAT

    with closing(Database(_settings().store_location)) as database:
        with database.read() as connection:
            found = migration.format_of(connection)
        # An API that only waits may still serve memory from a later format.
        if found > FORMAT and not wait:
            raise Invalid(
                f"{database.name} has format {found}, and this awmd knows only {FORMAT}: upgrade it"
            )
        if found < FORMAT and dry_run:
            return say(f"{database.name} needs migrating to format {FORMAT}.")
        if found < FORMAT and wait:
            warn(f"waiting for {database.name} to be migrated to format {FORMAT}")
            while not migration.has_reached(database):
                time.sleep(_LOOK_EVERY_SECONDS)
        migration.migrate(database)
        return say(f"{database.name} is up to date.")


def backup(file: Annotated[Path, typer.Argument(help="The new file.")]) -> None:
    """Copy AWMD_STORE, with all its namespaces, into one file. The daemon may be running."""
    from awmd.store.backup import back_up
    from awmd.store.database import Database
    from awmd.store.migrate import format_of

    with closing(Database(_settings().store_location)) as database:
        with database.read() as connection:
            if not format_of(connection):
                raise Invalid(f"{database.name} holds no store: check AWMD_STORE")
        back_up(database, file)
        say(f"Backed up {database.name} to {file} ({file.stat().st_size:,} bytes).")


def restore(file: Annotated[Path, typer.Argument(help="A backup, or any SQLite store.")]) -> None:
    """Copy a backup into AWMD_STORE, which must be empty, and may be SQLite or PostgreSQL."""
    from awmd.store import backup
    from awmd.store.database import Database

    with closing(Database(_settings().store_location)) as database:
        backup.restore(file, database)
        say(f"Restored {file} into {database.name}. A daemon that starts on it catches up from Kafka.")


def rewind(dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count them.")] = False) -> None:
    """Look up in AWMD_STORE each run that Kafka holds, and have the inducers learn those that it lacks."""
    from awmd.pipeline.catching_up import CatchingUp
    from awmd.pipeline.editing import Editor
    from awmd.pipeline.gaps import lacking
    from awmd.stream import rewind
    from awmd.stream.journal import read_journal
    from awmd.telemetry import logs

    settings = _settings(log_level="error")
    logs.configure(settings)
    kafka = settings.with_local_kafka()
    with closing(settings.open_store()) as store:
        if not dry_run:  # Or forgotten runs would be written to Kafka again.
            asyncio.run(read_journal(kafka, CatchingUp(Editor(store, settings), settings)))
        held, missing = asyncio.run(rewind.rewind(kafka, partial(lacking, store, settings), dry_run=dry_run))
    say(f"Kafka holds {counted(held, 'finished run')}, and the store lacks {missing:,} of them.")
    if missing and not dry_run:
        say("They have been sent to the inducers again.")


def prune() -> None:
    """Remove what is older than the AWMD_KEEP_* settings allow. A running inducer does so every hour."""
    from awmd.pipeline import retention
    from awmd.pipeline.editing import Editor

    settings = _settings()
    with closing(settings.open_store()) as store:
        pruned = retention.prune(Editor(store, settings), settings, datetime.now(UTC))
    counts = {
        "run": pruned.runs,
        "run id": pruned.run_ids,
        "version": pruned.versions,
        "event": pruned.events,
    }
    say(f"Removed {', '.join(counted(number, noun) for noun, number in counts.items())}.")
    if pruned.defects:
        raise AwmdError("; ".join(pruned.defects))


def _settings(**flags: object) -> "Settings":
    from awmd.cli.settings import Settings

    return Settings.read(**flags)
