"""Faust's Kafka consumer, with the fetching and committing replaced. All use of its private API is here.

Faust's own commits pass messages that are still in flight, it reads aborted transactions, it bounds
its buffer by count alone, and it never hears of a coordinator's errors: see docs/delivery.md.
"""

import asyncio
import logging
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from typing import Any

import faust
import structlog
from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener, TopicPartition
from aiokafka.errors import CommitFailedError, IllegalStateError, KafkaError
from faust.app import BootStrategy
from faust.tables import TableManager
from faust.transport.drivers import aiokafka as driver
from faust.types import TP
from mode import Service

from awmd.core.model.errors import Transient
from awmd.stream.bookmarks import Bookmarks
from awmd.stream.connection import Connection
from awmd.stream.progress import Progress
from awmd.stream.topics import Stage
from awmd.stream.window import Limits, Window, is_cancelled

log = structlog.get_logger()
# Otherwise Faust narrates each start and stop under this module's name.
_FAUST_LOG = logging.getLogger("faust")

COMMIT_EVERY_SECONDS = 0.5
COMMIT_SECONDS = 5
# How soon a partition that was full is looked at again.
ROOM_SECONDS = 0.02
YIELD_EVERY = 16


def group_member(connection: Connection, stage: Stage) -> AIOKafkaConsumer:
    options = connection.options
    rebalance = options.kafka_drain_seconds + COMMIT_SECONDS + options.kafka_session_seconds
    return AIOKafkaConsumer(
        **connection.arguments,
        group_id=stage.group,
        enable_auto_commit=False,
        auto_offset_reset="earliest",
        isolation_level="read_committed",
        session_timeout_ms=round(options.kafka_session_seconds * 1000),
        heartbeat_interval_ms=round(min(1, options.kafka_session_seconds / 3) * 1000),
        rebalance_timeout_ms=round(rebalance * 1000),
        request_timeout_ms=round((rebalance + 5) * 1000),
        # A full window fetches nothing for as long as an outage lasts, and must stay in its group.
        max_poll_interval_ms=2**31 - 1,
        # A fetch for idle partitions holds up the next one for a busy partition.
        fetch_max_wait_ms=100,
        fetch_max_bytes=8 * 1024 * 1024,
        # A group that joined before its broker knew of a new topic gets no partitions until then.
        metadata_max_age_ms=5000,
    )


class _ConsumeOnly(BootStrategy):
    enable_kafka_producer = False


class _NoTables(TableManager):
    logger = _FAUST_LOG

    async def on_start(self) -> None:
        """As Faust's, without its second of waiting for tables to be declared."""
        await self._update_channels()
        await self.recovery.start()


class StageApp(faust.App):
    """A Faust app for one stage, on a group member that has been started."""

    BootStrategy = _ConsumeOnly
    logger = _FAUST_LOG
    consumer: "WindowedConsumer"

    def __init__(
        self,
        stage: Stage,
        member: AIOKafkaConsumer,
        limits: Limits,
        drain_seconds: float,
        progress: Progress,
        bookmarks: Bookmarks | None,
    ) -> None:
        self.progress, self.bookmarks = progress, bookmarks
        self.member, self.limits, self.drain_seconds = member, limits, drain_seconds
        super().__init__(
            stage.group,
            loop=asyncio.get_running_loop(),
            # Otherwise a BROKER_URL in the environment would override these.
            env_prefix="AWMD_FAUST_",
            web_enabled=False,
            topic_allow_declare=False,
            topic_disable_leader=True,
            table_standby_replicas=0,
            TableManager=_NoTables,
            stream_wait_empty=False,
            stream_buffer_maxsize=4 * limits.messages,
            broker_commit_interval=COMMIT_EVERY_SECONDS,
            broker_session_timeout=2 * (drain_seconds + COMMIT_SECONDS),
        )

    @cached_property
    def transport(self) -> Any:
        transport = driver.Transport(self.conf.broker, self)
        transport.Consumer = WindowedConsumer  # type: ignore[misc]
        return transport

    def _create_directories(self) -> None:
        """There are no tables, and the working directory may be read-only."""

    async def _producer_flush(self, logger: Any) -> None:
        """Its producer is never started."""


class WindowedConsumer(driver.Consumer):
    app: StageApp
    logger = _FAUST_LOG

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.window = Window((), self.app.limits)
        self._fetched = 0
        # Whether it has ever had its share of the partitions, be that none.
        self.assigned = False
        # Whether this assignment stands at its first offsets. Until then it neither fetches nor commits.
        self.placed = False
        # When the store was last offered offsets, unless it took them. Until then Kafka must not have them.
        self._offered_at: float | None = None
        self._committed: dict[TP, int] | None = None
        self._committing = asyncio.Lock()

    @property
    def waits_for_store(self) -> bool:
        """Only while it keeps asking."""
        return self._offered_at is not None and time.monotonic() - self._offered_at < 2 * COMMIT_SECONDS

    def _new_consumer_thread(self) -> Any:
        # The group member runs in this loop, so that a fetch and its place in the window are one step.
        return Service(loop=self.loop, beacon=self.beacon)

    async def subscribe(self, topics: Iterable[str]) -> None:
        self.app.member.subscribe(list(topics), listener=_Rebalances(self))

    def assignment(self) -> set[TP]:
        return set(self.window.partitions)

    async def perform_seek(self) -> None:
        """aiokafka starts each assignment from the committed offsets already."""

    def verify_event_path(self, now: float, tp: TP) -> None:
        """The stage's watchdog does this."""

    def coordinator_fault(self) -> KafkaError | None:
        """aiokafka waits until this is heard, and tells only a fetch, which needs partitions and room."""
        try:
            self.app.member._coordinator.check_errors()
        except KafkaError as error:
            return None if error.retriable else error
        return None

    async def _positions(self) -> dict[TP, int]:
        """The next offset to fetch, of each partition that Kafka has answered for."""
        member, positions = self.app.member, {}
        for partition in self.window.partitions:
            theirs = TopicPartition(*partition)
            if theirs in member.assignment() and member.highwater(theirs) is not None:
                with suppress(IllegalStateError):  # It has just been revoked.
                    positions[partition] = await member.position(theirs)
        return positions

    async def _drain_messages(self, fetcher: Any) -> None:
        while not fetcher.should_stop:
            await (self._fetch_one() if self.placed or not self.window.open else self._place())
            if self._fetched % YIELD_EVERY == 0:
                await asyncio.sleep(0)

    async def _place(self) -> None:
        window, member, bookmarks = self.window, self.app.member, self.app.bookmarks
        partitions = [TopicPartition(*partition) for partition in window.partitions]

        async def starts(bookmarks: Bookmarks) -> dict[int, int]:
            try:
                firsts, ends = (
                    await member.beginning_offsets(partitions),
                    await member.end_offsets(partitions),
                )
                committed = {one.partition: await member.committed(one) for one in partitions}
            except KafkaError as error:
                if not error.retriable:
                    raise
                raise Transient(f"Kafka does not tell its offsets: {error}") from error
            return await bookmarks.starts(
                committed, {one.partition: range(firsts[one], ends[one]) for one in partitions}
            )

        if not (partitions and bookmarks):
            self.placed = True
            return
        offsets = await self.app.progress.insist(lambda: starts(bookmarks))
        if window.open:
            for partition in partitions:
                member.seek(partition, offsets[partition.partition])
            self.placed = True

    async def _fetch_one(self) -> None:
        """One at a time, because a compressed fetch can hold any number of bytes."""
        wanted = [TopicPartition(*partition) for partition in self.window.with_room()]
        if not wanted:
            await asyncio.sleep(ROOM_SECONDS)
            return
        wait = 0.5 if len(wanted) == len(self.window.partitions) else ROOM_SECONDS
        try:
            fetched = await self.app.member.getmany(*wanted, timeout_ms=wait * 1000, max_records=1)
        except KafkaError as error:
            if not error.retriable:
                raise
            await asyncio.sleep(wait)
            return
        for partition, [record] in fetched.items():
            message = self._to_message(TP(*partition), record)
            self.window.hold(message)
            self._fetched += 1
            await self.app.flow_control.acquire()
            await self.callback(message)

    async def commit(self, topics: Any = None, start_new_transaction: bool = True) -> bool:
        """A commit that fails only means that some messages may come again."""
        try:
            async with asyncio.timeout(COMMIT_SECONDS), self._committing:
                return await self._commit_safe_offsets()
        except (TimeoutError, CommitFailedError, IllegalStateError):
            return False
        except asyncio.CancelledError:
            # Faust would take that of one of aiokafka's tasks for its own, and never commit again.
            if is_cancelled():
                raise
            return False

    async def _commit_safe_offsets(self) -> bool:
        if not self.placed:
            return False
        window, committed, bookmarks = self.window, self._committed, self.app.bookmarks
        positions = await self._positions()
        if committed is None or committed is not self._committed:
            return False
        safe = {partition: window.safe_offset(partition, at) for partition, at in positions.items()}
        news = {partition: offset for partition, offset in safe.items() if offset != committed.get(partition)}
        if news and bookmarks:
            self._offered_at = time.monotonic()
            if not await bookmarks.save({one.partition: at for one, at in news.items()}):
                return False
            self._offered_at = None
        if not news:
            return False
        await self.app.member.commit({TopicPartition(*partition): at for partition, at in news.items()})
        committed.update(news)
        return True

    def take(self, partitions: set[TP]) -> None:
        self.window, self._committed = Window(partitions, self.app.limits), {}
        self.assigned, self.placed = True, not self.app.bookmarks

    async def give_up(self, drain_seconds: float) -> None:
        """Finishes what it can of the window, and commits for the last time in this assignment."""
        await self.window.drain(drain_seconds)
        try:
            await self.commit()
        finally:
            self._committed = None


class _Rebalances(ConsumerRebalanceListener):  # type: ignore[misc]
    def __init__(self, consumer: WindowedConsumer) -> None:
        self._consumer, self._app = consumer, consumer.app

    async def on_partitions_revoked(self, revoked: Iterable[TopicPartition]) -> None:
        self._consumer.window.open = False
        self._app.consumer_generation_id += 1
        self._app.on_rebalance_start()
        await self._consumer.on_partitions_revoked({TP(*partition) for partition in revoked})
        await self._consumer.give_up(self._app.drain_seconds)

    async def on_partitions_assigned(self, assigned: Iterable[TopicPartition]) -> None:
        partitions = {TP(*partition) for partition in assigned}
        # Faust empties its buffer when it resumes the flow, so nothing may enter before that.
        self._app.flow_control.suspend()
        self._consumer.take(partitions)
        log.info("partitions assigned", group=self._app.conf.id, partitions=sorted(n for _, n in partitions))
        await self._consumer.on_partitions_assigned(partitions, self._app.consumer_generation_id)
