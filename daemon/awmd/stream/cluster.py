"""Questions to the cluster, from clients that belong to no consumer group."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

import structlog
from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.errors import (
    InvalidConfigurationError,
    NoError,
    PolicyViolationError,
    TopicAlreadyExistsError,
    for_code,
)

from awmd.core.model.errors import Transient
from awmd.stream.connection import Connection, close_quietly
from awmd.stream.topics import Stage, Topic

log = structlog.get_logger()

ANSWER_SECONDS = 10


class Cluster:
    """Every method raises Transient if Kafka is away, or refuses."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._admin = AIOKafkaAdminClient(**connection.arguments)
        self.reader = AIOKafkaConsumer(
            **connection.arguments,
            isolation_level="read_committed",
            auto_offset_reset="earliest",
            fetch_max_wait_ms=100,
        )

    @classmethod
    @asynccontextmanager
    async def open(cls, connection: Connection) -> AsyncIterator["Cluster"]:
        cluster = cls(connection)
        async with AsyncExitStack() as stack:
            stack.push_async_callback(lambda: close_quietly(cluster._admin.close()))
            stack.push_async_callback(lambda: close_quietly(cluster.reader.stop()))
            async with connection.within(ANSWER_SECONDS):
                await cluster._admin.start()
                await cluster.reader.start()
            yield cluster

    async def topic_names(self) -> set[str]:
        # Asking for a topic by name would make some clusters create it, with their 1 MB limit.
        async with self._connection.within(ANSWER_SECONDS):
            return set(await self._admin.list_topics())

    async def brokers(self) -> int:
        async with self._connection.within(ANSWER_SECONDS):
            return len((await self._admin.describe_cluster())["brokers"])

    async def ensure(self, topics: Iterable[Topic]) -> None:
        """Creates those that are missing. One that exists is never altered."""
        existing = await self.topic_names()
        missing = {topic for topic in topics if topic.name not in existing}
        if not missing:
            return
        options = self._connection.options
        copies = options.topic_replication or min(3, await self.brokers())
        for topic in missing:
            await self._create(topic, copies)
        async with self._connection.within(ANSWER_SECONDS):
            # Brokers hear of a new topic a moment after the controller has answered.
            while not {topic.name for topic in missing} <= await self.topic_names():
                await asyncio.sleep(0.05)

    async def layout(self, topic: Topic) -> list[dict[str, Any]]:
        """The `partition`, `leader`, `replicas` and `isr` of each partition."""
        async with self._connection.within(ANSWER_SECONDS):
            [described] = await self._admin.describe_topics([topic.name])
            if described["error_code"]:
                raise for_code(described["error_code"])(topic.name)
        return list(described["partitions"])

    async def settings(self, topic: Topic) -> dict[str, str]:
        """Empty where we may not read them."""
        async with self._connection.within(ANSWER_SECONDS):
            [answer] = await self._admin.describe_configs(
                [ConfigResource(ConfigResourceType.TOPIC, topic.name)]
            )
        return {name: value for resource in answer.resources for name, value, *_ in resource[4]}

    async def offsets(self, topic: Topic) -> dict[TopicPartition, range]:
        """What each partition holds now."""
        partitions = [TopicPartition(topic.name, each["partition"]) for each in await self.layout(topic)]
        async with self._connection.within(ANSWER_SECONDS):
            firsts = await self.reader.beginning_offsets(partitions)
            ends = await self.reader.end_offsets(partitions)
        return {partition: range(firsts[partition], ends[partition]) for partition in partitions}

    async def backlog(self, stage: Stage) -> dict[TopicPartition, range]:
        """What each partition holds that the stage's group has not committed."""
        held = await self.offsets(stage.topic)
        async with self._connection.within(ANSWER_SECONDS):
            committed = await self._admin.list_consumer_group_offsets(stage.group, partitions=list(held))
        return {
            partition: range(max(offsets.start, committed[partition].offset), offsets.stop)
            if partition in committed
            else offsets
            for partition, offsets in held.items()
        }

    async def members(self, stage: Stage) -> int:
        async with self._connection.within(ANSWER_SECONDS):
            [answer] = await self._admin.describe_consumer_groups([stage.group])
            [group] = answer.to_object()["groups"]
            if group["error_code"]:
                raise for_code(group["error_code"])(stage.group)
        return len(group["members"])

    async def records(self, partition: TopicPartition, offsets: range) -> AsyncIterator[ConsumerRecord]:
        if not offsets:
            return
        reader, position = self.reader, offsets.start
        reader.assign([partition])
        reader.seek(partition, position)
        while position < offsets.stop:
            async with self._connection.within(ANSWER_SECONDS):
                fetched = []
                while await reader.position(partition) == position:
                    fetched = (await reader.getmany(timeout_ms=200, max_records=1)).get(partition, [])
                position = await reader.position(partition)
            for record in fetched:
                yield record

    async def _create(self, topic: Topic, copies: int) -> None:
        """Hosted clusters cap some settings. Retention is never given up: raw runs must not stay longer."""
        settings, partitions = topic.settings(copies), self._connection.options.topic_partitions
        for left_out in (
            (),
            ("max.message.bytes",),
            ("max.message.bytes", "segment.ms", "min.insync.replicas"),
        ):
            asked = {name: value for name, value in settings.items() if name not in left_out}
            async with self._connection.within(ANSWER_SECONDS):
                answer = await self._admin.create_topics(
                    [NewTopic(topic.name, partitions, copies, topic_configs=asked)]
                )
            [(_, code, *message)] = answer.topic_errors
            if for_code(code) is NoError and left_out:
                log.warning("a topic has the cluster's own settings", topic=topic.name, settings=left_out)
            if for_code(code) in (NoError, TopicAlreadyExistsError):
                return
            if for_code(code) not in (InvalidConfigurationError, PolicyViolationError):
                break
        cause = next(filter(None, message), for_code(code).__name__)
        raise Transient(f"the topic {topic.name} is missing, and Kafka refuses to create it: {cause}")
