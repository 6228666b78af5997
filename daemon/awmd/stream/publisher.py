"""The one way to write to Kafka. Faust's own producer only queues a message."""

import asyncio
import random
from collections.abc import Awaitable, Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

from aiokafka import AIOKafkaProducer
from aiokafka.errors import (
    MessageSizeTooLargeError,
    RecordListTooLargeError,
    UnknownError,
    UnsupportedForMessageFormatError,
)

from awmd.core.model.errors import TooLarge, Transient
from awmd.stream.cluster import Cluster
from awmd.stream.connection import Connection, close_quietly
from awmd.stream.topics import MAX_MESSAGE_BYTES, Topic

T = TypeVar("T")


@dataclass(frozen=True)
class Record:
    value: bytes
    key: bytes | None = None
    headers: Sequence[tuple[str, bytes]] = ()


class Publisher:
    """Connects on first use, and creates those of `topics` that are missing.

    `patience` is how long Kafka may go without an answer, however much is being sent.
    `linger_ms` is how long a record waits for others to share its request.
    """

    def __init__(
        self, connection: Connection, topics: Sequence[Topic], *, patience: float = 20, linger_ms: int = 5
    ) -> None:
        self._connection, self._topics, self._patience = connection, topics, patience
        self._linger_ms = linger_ms
        self._producer: AIOKafkaProducer | None = None
        self._connecting: asyncio.Task[AIOKafkaProducer] | None = None
        self._closing: set[asyncio.Task[None]] = set()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._connecting:
            self._connecting.cancel()
            await asyncio.wait([self._connecting])
        self._discard(self._producer)
        await asyncio.gather(*self._closing)

    async def connect(self) -> AIOKafkaProducer:
        if self._producer:
            return self._producer
        # Callers share one attempt, which goes on if one of them gives up.
        if not self._connecting or self._connecting.done():
            self._connecting = asyncio.create_task(self._start())
            self._connecting.add_done_callback(lambda task: task.cancelled() or task.exception())
        async with self._connection.within(self._patience):
            return await asyncio.shield(self._connecting)

    async def send(self, topic: Topic, records: Sequence[Record]) -> None:
        """Returns once every in-sync replica holds them. Those with one key, or none, stay in order.

        After Transient or TooLarge, some of them may have been written.
        """
        producer = await self.connect()
        receipts: list[asyncio.Future[object]] = []
        try:
            async with self._connection.within(self._patience):
                anywhere = random.choice(list(await producer.partitions_for(topic.name)))
            for record in records:
                partition = None if record.key else anywhere
                sending = producer.send(
                    topic.name, record.value, record.key, partition, headers=[*record.headers]
                )
                receipts.append(await self._answer(topic, sending))
            for receipt in receipts:
                await self._answer(topic, receipt)
        except Transient:
            # After some errors a producer never sends again, and a new one looks up the brokers afresh.
            self._discard(producer)
            raise
        finally:
            for receipt in receipts:
                _ = receipt.cancel() or receipt.cancelled() or receipt.exception()

    async def _answer(self, topic: Topic, answer: Awaitable[T]) -> T:
        async with self._connection.within(self._patience):
            try:
                return await answer
            except (MessageSizeTooLargeError, RecordListTooLargeError):
                raise TooLarge(
                    f"the message is too large for the topic {topic.name}, "
                    f"whose max.message.bytes should be {MAX_MESSAGE_BYTES}"
                ) from None
            # aiokafka has no class for UNSUPPORTED_COMPRESSION_TYPE.
            except (UnsupportedForMessageFormatError, UnknownError) as error:
                raise Transient(
                    f"Kafka refuses a message for {topic.name} with {type(error).__name__}, as clusters do "
                    f"that take no {self._connection.options.kafka_compression}: check AWMD_KAFKA_COMPRESSION"
                ) from error

    async def _start(self) -> AIOKafkaProducer:
        async with Cluster.open(self._connection) as cluster:
            await cluster.ensure(self._topics)
        compression = self._connection.options.kafka_compression
        producer = AIOKafkaProducer(
            **self._connection.arguments,
            acks="all",
            compression_type=None if compression == "none" else compression,
            linger_ms=self._linger_ms,
            # Under Kafka's default limit, so that a message that is refused never shares its batch.
            max_batch_size=512 * 1024,
            # This one applies before compression. The topic's own limit is the one that counts.
            max_request_size=4 * MAX_MESSAGE_BYTES,
            request_timeout_ms=round(self._patience * 1000),
        )
        try:
            async with self._connection.within(self._patience):
                await producer.start()
                # Or the first sends wait for this answer, and those that come just after it overtake them.
                for topic in self._topics:
                    await producer.partitions_for(topic.name)
        except BaseException:
            await close_quietly(producer.stop())
            raise
        self._producer = producer
        return producer

    def _discard(self, producer: AIOKafkaProducer | None) -> None:
        if producer and producer is self._producer:
            self._producer = None
            closing = asyncio.create_task(_stop(producer))
            self._closing.add(closing)
            closing.add_done_callback(self._closing.discard)


async def _stop(producer: AIOKafkaProducer) -> None:
    await close_quietly(producer.stop())
    # A stop that ran out of time leaves the sender retrying, and its sockets open.
    await close_quietly(producer._sender.close())
    await close_quietly(producer.client.close())
