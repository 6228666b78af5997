"""The roles on Kafka. Each runs until cancelled, then drains, and raises if the process must exit."""

import asyncio
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from faust.types import Message
from pydantic import BaseModel, ValidationError

from awmd.core.model.errors import Invalid, TooLarge
from awmd.core.model.evidence import JudgedRun
from awmd.core.model.runs import explain
from awmd.core.site.history import Event
from awmd.pipeline.defects import contained
from awmd.pipeline.judge import Awaiting, Judge
from awmd.stream.cluster import Cluster
from awmd.stream.connection import Connection
from awmd.stream.consume import Consumer, together
from awmd.stream.intake import REDACTED
from awmd.stream.options import KafkaOptions
from awmd.stream.progress import Progress
from awmd.stream.publisher import Publisher, Record
from awmd.stream.rewind import judged_record
from awmd.stream.site_queues import SiteQueues
from awmd.stream.store_watch import StoreWatch
from awmd.stream.topics import Topic, Topics, site_key
from awmd.stream.window import Limits
from awmd.telemetry import metrics
from awmd.telemetry.health import Health

if TYPE_CHECKING:
    from awmd.pipeline.catching_up import CatchingUp
    from awmd.pipeline.induce import Inducer
    from awmd.store.store import Store

M = TypeVar("M", bound=BaseModel)

YEAR_2020 = datetime(2020, 1, 1, tzinfo=UTC).timestamp()
MIB = 1024 * 1024
JUDGE_LIMITS = Limits(messages=256, bytes=64 * MIB)
# Deep enough to hold the quiet sites that stand behind a busy one's backlog.
INDUCER_LIMITS = Limits(messages=4096, bytes=32 * MIB)
# The time that a few runs take to judge. With less, each is a request to Kafka and a fetch of its own.
JUDGE_LINGER_MS = 40
MODEL_BYTES = 256 * MIB
OUTBOX_BATCH = 500
OUTBOX_IDLE_SECONDS = 0.25


async def run_judge(options: KafkaOptions, judge: Judge, health: Health) -> None:
    connection, topics = Connection(options), Topics.of(options)
    needed = [topics.runs, topics.judged, topics.dead_letters] + [topics.awaiting_model] * judge.has_model
    async with Publisher(connection, needed, linger_ms=JUDGE_LINGER_MS) as publisher:
        await together(
            *(stage(connection, publisher, judge, health) for stage in (_judge_stage, _model_stage))
        )


async def run_inducer(
    options: KafkaOptions, inducer: "Inducer", health: Health, catching_up: "CatchingUp | None" = None
) -> None:
    connection, topics = Connection(options), Topics.of(options)
    watch = StoreWatch(options, catching_up) if catching_up else None
    work = partial(watch.learn, inducer) if watch else inducer.learn

    async def learn(runs: Sequence[JudgedRun]) -> None:
        await consumer.progress.insist(lambda: asyncio.wrap_future(thread.submit(work, runs)))

    async def handle(message: Message) -> None:
        await queues.learn(_decode(JudgedRun, message))

    async with Publisher(connection, [topics.judged, topics.dead_letters]) as publisher:
        bookmarks = watch.bookmarks if watch else None
        consumer = Consumer(
            connection, publisher, topics.stages["inducer"], INDUCER_LIMITS, bookmarks=bookmarks
        )
        if watch:
            health.readiness["inducer"] = lambda: consumer.progress.waiting_for or "reading the journal"
            await consumer.progress.insist(watch.begin)
            health.readiness["catching up"] = watch.not_ready
        with _thread("inducer") as thread, closing(SiteQueues(learn)) as queues:
            await together(consumer.run(handle, health), *([watch.keep_looking()] if watch else []))


async def run_outbox(options: KafkaOptions, store: "Store") -> None:
    """An event is marked only after Kafka holds it, so it may be published twice, under one id."""
    topic, progress = Topics.of(options).releases, Progress("outbox")

    async def publish_some() -> int:
        await publisher.connect()
        events = await asyncio.to_thread(store.events.unpublished, OUTBOX_BATCH)
        if events:
            await _publish(publisher, topic, [event for event in events if event.site])
            await asyncio.to_thread(store.events.mark_published, [event.id for event in events])
        return len(events)

    async with Publisher(Connection(options), [topic]) as publisher:
        while True:
            if await progress.insist(publish_some) < OUTBOX_BATCH:
                await asyncio.sleep(OUTBOX_IDLE_SECONDS)


async def _judge_stage(connection: Connection, publisher: Publisher, judge: Judge, health: Health) -> None:
    topics = Topics.of(connection.options)

    def redacted(raw: bytes) -> bytes:
        with suppress(Invalid):
            raw = _unframed(raw)
        return judge.redaction.of_refused(raw)

    consumer = Consumer(connection, publisher, topics.stages["judge"], JUDGE_LIMITS, redact=redacted)

    def judged(message: Message) -> tuple[Topic, Record]:
        stamp = dict(message.headers or ()).get(REDACTED)
        result = judge.judge(_unframed(message.value or b""), _received_at(message), stamp)
        with contained("judge"):
            if isinstance(result, JudgedRun):
                return topics.judged, judged_record(result)
            return topics.awaiting_model, Record(result.model_dump_json().encode())

    async def handle(message: Message) -> None:
        topic, record = await consumer.progress.insist(
            lambda: asyncio.wrap_future(thread.submit(judged, message))
        )
        await consumer.progress.insist(lambda: publisher.send(topic, [record]))

    with _thread("judge") as thread:
        await consumer.run(handle, health)


async def _model_stage(connection: Connection, publisher: Publisher, judge: Judge, health: Health) -> None:
    topics = Topics.of(connection.options)
    # Twice, so that one partition can fill every call, and the next call never waits for a fetch.
    limits = Limits(messages=max(2 * judge.concurrency, 32), bytes=MODEL_BYTES)
    stage = topics.stages["model"]
    consumer = Consumer(connection, publisher, stage, limits)
    calls = asyncio.Semaphore(judge.concurrency)
    # The other half is left for working through the backlog before Kafka deletes it.
    longest_wait = timedelta(hours=stage.topic.hours / 2)

    async def judged(awaiting: Awaiting, since: datetime) -> JudgedRun:
        is_overdue = datetime.now(UTC) - since > longest_wait
        return judge.without_model(awaiting) if is_overdue else await judge.ask_model(awaiting)

    async def handle(message: Message) -> None:
        async with calls:
            awaiting, since = _decode(Awaiting, message), _received_at(message)
            run = await consumer.progress.insist(lambda: judged(awaiting, since))
        with contained("model"):
            record = judged_record(run)
        await consumer.progress.insist(lambda: publisher.send(topics.judged, [record]))

    async def runs_are_left() -> bool:
        """From when a model was set. While another judge has one, they are that judge's work."""
        async with Cluster.open(connection) as cluster:
            if stage.topic.name not in await cluster.topic_names():
                return False
            return any((await cluster.backlog(stage)).values()) and not await cluster.members(stage)

    if judge.has_model or await consumer.progress.insist(runs_are_left):
        await consumer.run(handle, health, patient=True)
    await asyncio.Future()


async def _publish(publisher: Publisher, topic: Topic, events: Sequence[Event]) -> None:
    records = [
        Record(event.model_dump_json().encode(), site_key(event.namespace, event.site or ""))
        for event in events
    ]
    try:
        await publisher.send(topic, records)
    except TooLarge:
        if len(events) == 1 and not events[0].details:
            raise
        # One event with huge details must not stop all the later ones. The store keeps them.
        for event in events:
            await _publish(
                publisher, topic, [event if len(events) > 1 else event.model_copy(update={"details": {}})]
            )
        return
    for event in events:
        metrics.EVENTS_PUBLISHED.labels(event.kind).inc()


def _decode(model: type[M], message: Message) -> M:
    try:
        return model.model_validate_json(message.value or b"")
    except ValidationError as error:
        raise Invalid(f"not a message for {message.topic}: {explain(error)}") from None


def _unframed(value: bytes) -> bytes:
    """Schema Registry's serializers put a zero byte and four of a schema's id first.

    JSON in UTF-16 or UTF-32 may begin with a zero byte too, and then its brace comes sooner.
    """
    if not value.startswith(b"\0") or value.startswith((b"\0{\0", b"\0\0\0{\0", b"\0\0\xfe\xff")):
        return value
    if value[5:].lstrip().startswith(b"{"):
        return value[5:]
    raise Invalid(
        "it is framed for a Schema Registry, as Avro or Protobuf: send JSON, plain or with a JSON Schema"
    )


def _received_at(message: Message) -> datetime:
    """A producer sets the timestamp, and its clock may be wrong or its unit mistaken."""
    now = datetime.now(UTC)
    plausible = message.timestamp and YEAR_2020 < message.timestamp < now.timestamp()
    return datetime.fromtimestamp(message.timestamp, UTC) if plausible else now


@contextmanager
def _thread(name: str) -> Iterator[ThreadPoolExecutor]:
    """Work in order, off the event loop that sends heartbeats and may be serving memory."""
    thread = ThreadPoolExecutor(1, name)
    try:
        yield thread
    finally:
        thread.shutdown(wait=False, cancel_futures=True)
