"""Real Apache Kafka for tests. They share one broker, and keep apart by topic prefix."""

import uuid

import pytest
from aiokafka import AIOKafkaProducer

from awmd.stream.cluster import Cluster
from awmd.stream.connection import Connection
from awmd.stream.options import KafkaOptions
from awmd.stream.topics import Topic
from bench.faults.brokers import running_brokers


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    """The bootstrap servers. The broker is killed at the end, since a clean stop takes seconds."""
    with running_brokers(tmp_path_factory.mktemp("broker"), 1) as brokers:
        yield brokers.servers


@pytest.fixture
def kafka_options(kafka):
    return options_for(kafka)


def options_for(servers, **changes):
    """Topics of their own, and quick rebalances."""
    quick = {"topic_partitions": 2, "kafka_session_seconds": 6, "kafka_drain_seconds": 1}
    # A first send waits for its topic to be made, which takes a new broker on a busy machine over 5 s.
    quick["kafka_send_seconds"] = 60
    return KafkaOptions(**{"kafka": servers, "topic_prefix": f"t{uuid.uuid4().hex[:8]}", **quick, **changes})


async def read_topic(options, name):
    """Every record that `<prefix>.<name>` holds now."""
    topic, records = Topic(f"{options.topic_prefix}.{name}", 1), []
    async with Cluster.open(Connection(options)) as cluster:
        if topic.name not in await cluster.topic_names():
            return []
        held = await cluster.offsets(topic)
        cluster.reader.assign(list(held))
        for partition, offsets in held.items():
            while await cluster.reader.position(partition) < offsets.stop:
                records += (await cluster.reader.getmany(partition, timeout_ms=200)).get(partition, [])
    return records


async def produce(options, name, values, *, partition=None, **settings):
    """Writes to `<prefix>.<name>` as a producer that is not ours."""
    async with AIOKafkaProducer(**Connection(options).arguments, acks="all", **settings) as producer:
        topic = f"{options.topic_prefix}.{name}"
        for receipt in [await producer.send(topic, value, partition=partition) for value in values]:
            await receipt
