"""The journal's topic: the store's entries go to it, and those that the store lacks come back."""

import asyncio
from contextlib import suppress
from typing import TYPE_CHECKING

import structlog
from pydantic import ValidationError

from awmd.core.model.errors import AwmdError, Conflict, TooLarge, Transient
from awmd.store.journal import Entry
from awmd.stream.cluster import Cluster
from awmd.stream.connection import Connection
from awmd.stream.options import KafkaOptions
from awmd.stream.progress import Progress
from awmd.stream.publisher import Publisher, Record
from awmd.stream.topics import Topics

if TYPE_CHECKING:
    from awmd.pipeline.catching_up import CatchingUp
    from awmd.store.store import Store

log = structlog.get_logger()

READ_EVERY_SECONDS = 30.0
_PUBLISH_EVERY_SECONDS = 0.25
_START_SECONDS = 10
_STOP_SECONDS = 2
_BATCH = 200
# One for all, which keeps them in order.
_KEY = b"journal"


async def read_journal(options: KafkaOptions, catching_up: "CatchingUp") -> None:
    """From where the store has got to, up to the topic's end."""
    topic, positions = Topics.of(options).journal, catching_up.store.positions
    async with Cluster.open(Connection(options)) as cluster:
        offsets = await cluster.offsets(topic) if topic.name in await cluster.topic_names() else {}
        stored = await asyncio.to_thread(positions.of, topic.name)
        for partition, held in offsets.items():
            # One past the end is from a topic that has since been made anew.
            position = stored.get(partition.partition, 0)
            first = position if held.start <= position <= held.stop else held.start
            for start in range(first, held.stop, _BATCH):
                batch = range(start, min(start + _BATCH, held.stop))
                entries = [
                    one async for record in cluster.records(partition, batch) if (one := _entry(record.value))
                ]
                if taken := await asyncio.to_thread(catching_up.take, entries):
                    log.warning("the store lacked entries of the journal, and has taken them", entries=taken)
                await asyncio.to_thread(positions.set, topic.name, {partition.partition: batch.stop})
    await asyncio.to_thread(positions.note_journal_read)


async def read_journal_at_start(options: KafkaOptions, catching_up: "CatchingUp") -> None:
    """Before the first request, which a revoked token might make.

    Memory is served even without Kafka, unless the store is known to lack what the journal holds.
    """
    while await asyncio.to_thread(catching_up.store.positions.is_just_restored):
        try:
            await read_journal(options, catching_up)
            return
        except Conflict:  # Another replica is taking the same entries.
            continue
        except Transient as error:
            raise AwmdError(
                f"the store was restored, and cannot learn what was forgotten or revoked since: {error}."
                " Start again once that is mended, or without AWMD_KAFKA to serve the backup as it is"
            ) from None
    with suppress(Transient, Conflict, TimeoutError):
        await asyncio.wait_for(read_journal(options, catching_up), _START_SECONDS)


async def keep_reading_journal(options: KafkaOptions, catching_up: "CatchingUp") -> None:
    progress = Progress("journal")
    while True:
        await progress.insist(lambda: read_journal(options, catching_up))
        await asyncio.sleep(READ_EVERY_SECONDS)


async def keep_publishing_journal(options: KafkaOptions, store: "Store") -> None:
    """An entry is marked only after Kafka holds it, so it may be published twice, under one id."""
    topic, journal, progress = Topics.of(options).journal, store.journal, Progress("journal")

    async def publish(entries: list[Entry]) -> None:
        try:
            await publisher.send(topic, [Record(entry.model_dump_json().encode(), _KEY) for entry in entries])
        except TooLarge as error:
            if len(entries) == 1:
                log.error(
                    "an edit would not outlast a restore: back up", site=entries[0].site, cause=str(error)
                )
                return
            for entry in entries:
                await publish([entry])

    async def publish_some() -> int:
        await publisher.connect()
        if entries := await asyncio.to_thread(journal.unpublished, _BATCH):
            await publish(entries)
            await asyncio.to_thread(journal.mark_done, [entry.id for entry in entries])
        return len(entries)

    async with Publisher(Connection(options), [topic]) as publisher:
        try:
            while True:
                if await progress.insist(publish_some) < _BATCH:
                    await asyncio.sleep(_PUBLISH_EVERY_SECONDS)
        except asyncio.CancelledError:
            # A forget may be the last thing that an operator does before stopping the daemon for a restore.
            with suppress(AwmdError, TimeoutError):
                await asyncio.wait_for(publish_some(), _STOP_SECONDS)
            raise


def _entry(value: bytes | None) -> Entry | None:
    try:
        return Entry.model_validate_json(value or b"")
    except ValidationError:
        log.error("a message on the journal's topic cannot be read, and is passed over")
        return None
