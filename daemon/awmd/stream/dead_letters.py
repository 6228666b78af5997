"""Dead letters, listed, read and replayed from their topic."""

import asyncio
import builtins
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass

from aiokafka import ConsumerRecord, TopicPartition

from awmd.core.model.dead_letters import DeadLetter
from awmd.core.model.errors import Invalid, NotFound
from awmd.stream import letters
from awmd.stream.cluster import Cluster
from awmd.stream.connection import Connection
from awmd.stream.diagnosis import diagnose
from awmd.stream.options import KafkaOptions
from awmd.stream.publisher import Publisher, Record
from awmd.stream.topics import Topics

__all__ = ["DeadLetters", "diagnose"]


@dataclass
class _Entry:
    letter: DeadLetter
    partition: TopicPartition
    offset: int


class DeadLetters:
    """Holds no connection between calls. Keep one: it remembers how far it has read the topic.

    Every method raises Transient when Kafka is away.
    """

    def __init__(self, options: KafkaOptions) -> None:
        self._connection, self._topics = Connection(options), Topics.of(options)
        self._entries: dict[str, _Entry] = {}
        self._read_to: dict[TopicPartition, int] = {}
        self._turn = asyncio.Lock()

    async def list(self, namespace: str, limit: int = 100, offset: int = 0) -> list[DeadLetter]:
        """Newest first."""
        async with self._up_to_date():
            return [entry.letter for entry in reversed(self._of(namespace))][offset : offset + limit]

    async def read(self, namespace: str, id: str) -> bytes:
        async with self._up_to_date() as cluster:
            return bytes((await self._fetch(cluster, self._entry(namespace, id))).value or b"")

    async def replay(self, namespace: str, ids: Sequence[str] | None = None) -> int:
        """Sends those letters, or all, back to the stage where they failed, and returns how many.

        One that was replayed before is skipped: if it failed again, it is a new letter.
        """
        async with self._up_to_date() as cluster, Publisher(self._connection, []) as publisher:
            due = [entry for entry in self._chosen(namespace, ids) if not entry.letter.replayed]
            for entry in due:
                record = await self._fetch(cluster, entry)
                key = dict(record.headers).get(letters.KEY) or None
                topic = self._topics.stages[entry.letter.stage].topic
                await publisher.send(topic, [Record(record.value or b"", key)])
                mark = letters.record_of(entry.letter.model_copy(update={"replayed": True}))
                await publisher.send(self._topics.dead_letters, [mark])
            return len(due)

    def _of(self, namespace: str) -> builtins.list[_Entry]:
        entries = [entry for entry in self._entries.values() if entry.letter.namespace == namespace]
        return sorted(entries, key=lambda entry: (entry.letter.at, entry.letter.id))

    def _entry(self, namespace: str, id: str) -> _Entry:
        entry = self._entries.get(id)
        if not entry or entry.letter.namespace != namespace:
            raise NotFound(f"there is no dead letter {id!r} in the namespace {namespace!r}")
        return entry

    def _chosen(self, namespace: str, ids: Sequence[str] | None) -> builtins.list[_Entry]:
        if ids is None:
            return [entry for entry in self._of(namespace) if not entry.letter.truncated]
        entries = [self._entry(namespace, id) for id in dict.fromkeys(ids)]
        for entry in entries:
            if entry.letter.truncated:
                raise Invalid(f"only the beginning of {entry.letter.id} was kept, so it cannot be replayed")
        return entries

    @asynccontextmanager
    async def _up_to_date(self) -> AsyncIterator[Cluster]:
        async with self._turn, Cluster.open(self._connection) as cluster:
            topic = self._topics.dead_letters
            held = await cluster.offsets(topic) if topic.name in await cluster.topic_names() else {}
            self._drop_expired(held)
            for partition, offsets in held.items():
                unread = range(max(offsets.start, self._read_to.get(partition, 0)), offsets.stop)
                async for record in cluster.records(partition, unread):
                    await self._note(partition, record)
                self._read_to[partition] = offsets.stop
            yield cluster

    def _drop_expired(self, held: dict[TopicPartition, range]) -> None:
        if any(at > held.get(partition, range(0)).stop for partition, at in self._read_to.items()):
            self._entries, self._read_to = {}, {}  # The topic was made anew.
        self._entries = {
            id: entry for id, entry in self._entries.items() if entry.offset in held.get(entry.partition, ())
        }

    async def _note(self, partition: TopicPartition, record: ConsumerRecord) -> None:
        letter = letters.letter_in(record.headers)
        if not letter:
            return
        known = self._entries.get(letter.id)
        if known and letter.replayed:
            known.letter = known.letter.model_copy(update={"replayed": True})
        elif not known and not letter.replayed:
            letter = await asyncio.to_thread(letters.described, letter, record.value or b"")
            self._entries[letter.id] = _Entry(letter, partition, record.offset)

    async def _fetch(self, cluster: Cluster, entry: _Entry) -> ConsumerRecord:
        place = range(entry.offset, entry.offset + 1)
        found = [record async for record in cluster.records(entry.partition, place)]
        if not found or found[0].offset != entry.offset:
            raise NotFound(f"the dead letter {entry.letter.id} has expired")
        return found[0]
