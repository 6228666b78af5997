"""Runs that the inducers have finished and the store lacks, found by looking up each one."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence

from aiokafka import TopicPartition
from pydantic import ValidationError

from awmd.core.model.evidence import JudgedRun
from awmd.stream.cluster import Cluster
from awmd.stream.connection import Connection
from awmd.stream.options import KafkaOptions
from awmd.stream.publisher import Publisher, Record
from awmd.stream.topics import Topics, site_key

# Gives those of the runs that the store should have and does not. It blocks.
Lacking = Callable[[Sequence[JudgedRun]], list[JudgedRun]]

_BATCH = 500


async def rewind(options: KafkaOptions, lacking: Lacking, *, dry_run: bool = False) -> tuple[int, int]:
    """Puts them on the judged topic again. Gives how many finished runs Kafka holds, and how many of those.

    It moves no group's offsets, so the inducers may be running.
    """
    connection, topic = Connection(options), Topics.of(options).judged
    held, sent = set[tuple[str, str]](), 0
    async with Cluster.open(connection) as cluster, Publisher(connection, []) as publisher:
        for partition, offsets in (await _finished(cluster, options)).items():
            for start in offsets[::_BATCH]:
                batch = range(start, min(start + _BATCH, offsets.stop))
                found = {(run.namespace, run.id): run async for run in _runs(cluster, partition, batch)}
                missing = await asyncio.to_thread(lacking, [found[key] for key in found if key not in held])
                held.update(found)
                sent += len(missing)
                if missing and not dry_run:
                    await publisher.send(topic, [judged_record(run) for run in missing])
    return len(held), sent


def judged_record(run: JudgedRun) -> Record:
    return Record(run.model_dump_json().encode(), site_key(run.namespace, run.site))


async def _finished(cluster: Cluster, options: KafkaOptions) -> dict[TopicPartition, range]:
    stage = Topics.of(options).stages["inducer"]
    if stage.topic.name not in await cluster.topic_names():
        return {}
    held, backlog = await cluster.offsets(stage.topic), await cluster.backlog(stage)
    return {one: range(held[one].start, min(backlog[one].start, held[one].stop)) for one in held}


async def _runs(cluster: Cluster, partition: TopicPartition, offsets: range) -> AsyncIterator[JudgedRun]:
    async for record in cluster.records(partition, offsets):
        try:
            run = JudgedRun.model_validate_json(record.value or b"")
        except ValidationError:  # The inducer has made a dead letter of it.
            continue
        yield run
