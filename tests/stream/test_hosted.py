"""What hosted clusters and their producers do otherwise."""

import json

import pytest
from aiokafka import AIOKafkaProducer
from aiokafka.errors import UnsupportedForMessageFormatError

from awmd.core.model.errors import TooLarge, Transient
from awmd.stream.cluster import Cluster
from awmd.stream.connection import Connection
from awmd.stream.dead_letters import DeadLetters
from awmd.stream.intake import Intake
from awmd.stream.publisher import Publisher
from awmd.stream.roles import run_judge
from awmd.stream.topics import Topics
from awmd.telemetry.health import Health
from tests.stream.parts import create_topics, plain_judge, raw_run, running, until_lag
from tests.support.kafka import produce, read_topic


async def judged_ids(options, values):
    await create_topics(options)
    await produce(options, "runs", values, partition=0)
    async with running(run_judge(options, plain_judge(), Health())):
        await until_lag(options, "judge", 0)
    return [json.loads(record.value)["id"] for record in await read_topic(options, "judged")]


async def test_a_topic_whose_size_limit_is_refused_is_made_with_the_clusters_own(kafka_options, monkeypatch):
    monkeypatch.setattr("awmd.stream.topics.MAX_MESSAGE_BYTES", 2**40)
    topic = Topics.of(kafka_options).runs
    async with Cluster.open(Connection(kafka_options)) as cluster:
        await cluster.ensure([topic])
        settings = await cluster.settings(topic)
    assert int(settings["max.message.bytes"]) < 2**31
    assert (settings["retention.ms"], settings["segment.ms"]) == ("259200000", "43200000")


@pytest.mark.parametrize(("compression", "is_packed"), [("none", False), ("gzip", True)])
async def test_the_compression_can_be_chosen(kafka_options, monkeypatch, compression, is_packed):
    monkeypatch.setattr("awmd.stream.topics.MAX_MESSAGE_BYTES", 10_000)
    async with Intake(kafka_options.model_copy(update={"kafka_compression": compression})) as intake:
        try:
            await intake.send([b" " * 100_000])
        except TooLarge:
            fits = False
        else:
            fits = True
    assert fits == is_packed


async def test_a_refused_compression_names_its_setting(kafka_options, monkeypatch):
    async def refuse(*_, **__):
        raise UnsupportedForMessageFormatError

    monkeypatch.setattr(AIOKafkaProducer, "send", refuse)
    async with Intake(kafka_options) as intake:
        with pytest.raises(Transient, match="no zstd: check AWMD_KAFKA_COMPRESSION"):
            await intake.send([b"{}"])


async def test_json_that_is_framed_for_a_schema_registry_is_read_and_avro_is_named(kafka_options):
    frames = {f"schema-{id}": b"\0" + id.to_bytes(4) for id in (1, ord("{"), 100_001)}
    values = [frame + raw_run(id) for id, frame in frames.items()]
    assert await judged_ids(kafka_options, [*values, b"\0\0\0\0\x07\x08shop"]) == list(frames)
    [letter] = await DeadLetters(kafka_options).list("default")
    assert "Schema Registry" in letter.reason


async def test_the_first_sends_wait_for_no_metadata_so_that_later_ones_cannot_overtake_them(kafka_options):
    topic = Topics.of(kafka_options).judged
    async with Publisher(Connection(kafka_options), [topic]) as publisher:
        producer = await publisher.connect()
        assert producer.client.cluster.partitions_for_topic(topic.name)


async def test_a_run_whose_write_is_tried_again_is_overtaken_and_not_lost(kafka_options, monkeypatch):
    """As when a new topic's leader does not know of it yet."""
    send, refusals = Publisher.send, [Transient("not the leader")]

    async def send_unless_first(publisher, topic, records):
        if refusals:
            raise refusals.pop()
        await send(publisher, topic, records)

    monkeypatch.setattr(Publisher, "send", send_unless_first)
    monkeypatch.setattr("awmd.stream.progress.FIRST_WAIT_SECONDS", 3)
    assert await judged_ids(kafka_options, [raw_run("first"), raw_run("second")]) == ["second", "first"]
