"""The one consume loop: a Faust agent that acknowledges a message only once its result is durable."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

import faust
import structlog
from aiokafka import AIOKafkaConsumer
from aiokafka.errors import KafkaError
from faust.types import Message

from awmd.core.model.errors import AwmdError, Invalid
from awmd.stream import letters
from awmd.stream.bookmarks import Bookmarks
from awmd.stream.connection import Connection, close_quietly
from awmd.stream.progress import Progress
from awmd.stream.publisher import Publisher
from awmd.stream.topics import Stage, Topics
from awmd.stream.transport import StageApp, group_member
from awmd.stream.watchdog import Watchdog
from awmd.stream.window import Handler, Limits
from awmd.telemetry import metrics
from awmd.telemetry.health import Health

log = structlog.get_logger()

CONNECT_SECONDS = 20


class Consumer:
    """One stage in one process. The publisher must know the stage's topic and that of dead letters."""

    def __init__(
        self,
        connection: Connection,
        publisher: Publisher,
        stage: Stage,
        limits: Limits,
        *,
        redact: letters.Redact | None = None,
        bookmarks: Bookmarks | None = None,
    ) -> None:
        """`redact` is for the dead letters of a topic that others write to."""
        self._redact, self._bookmarks = redact, bookmarks
        self._connection, self._publisher, self._stage, self._limits = connection, publisher, stage, limits
        self.progress = Progress(stage.name)
        self._failure: asyncio.Future[Exception] = asyncio.get_running_loop().create_future()

    async def run(self, handle: Handler, health: Health, *, patient: bool = False) -> None:
        """Handles each message in a task of its own, until cancelled. Then it drains, and commits.

        If `handle` raises Invalid, the message becomes a dead letter. Any other error is raised from here,
        with the message unacknowledged.
        """
        watchdog = Watchdog(self._connection, self._stage, self.progress, patient=patient)
        health.readiness[self._stage.name] = watchdog.not_ready
        health.liveness[self._stage.name] = watchdog.not_alive
        # Prometheus sees no increase in a series that is born at 1.
        metrics.DEAD_LETTERS.labels(self._stage.name)
        metrics.DEFECTS.labels(self._stage.name)
        metrics.RETRIES.labels(self._stage.name)
        member = await self.progress.insist(self._connect)
        drain_seconds = self._connection.options.kafka_drain_seconds
        app = StageApp(self._stage, member, self._limits, drain_seconds, self.progress, self._bookmarks)
        self._add_agent(app, handle)
        starting = asyncio.create_task(app.start())
        try:
            await together(self._raise_failure(app, starting), watchdog.watch(app))
        except Exception:
            drain_seconds = 0
            raise
        finally:
            with suppress(KafkaError):
                await app.consumer.give_up(drain_seconds)
            await close_quietly(member.stop())
            await close_quietly(app.stop())
            starting.cancel()

    async def _connect(self) -> AIOKafkaConsumer:
        await self._publisher.connect()
        member = group_member(self._connection, self._stage)
        try:
            async with self._connection.within(CONNECT_SECONDS):
                await member.start()
        except BaseException:
            await close_quietly(member.stop())
            raise
        return member

    def _add_agent(self, app: StageApp, handle: Handler) -> None:
        async def settle(message: Message) -> None:
            await self._settle(message, handle)

        async def agent(stream: faust.Stream[bytes]) -> None:
            async for event in stream.events():
                app.consumer.window.start(event.message, settle, self._fail)

        # Raw, because Faust acknowledges what it cannot decode.
        topic = app.topic(self._stage.topic.name, key_serializer="raw", value_serializer="raw", acks=False)
        app.agent(topic, name=self._stage.name)(agent)  # type: ignore[arg-type]

    async def _settle(self, message: Message, handle: Handler) -> None:
        try:
            await handle(message)
        except Invalid as error:
            await self._set_aside(message, str(error))
        except Exception:
            where = {"topic": message.topic, "partition": message.partition, "offset": message.offset}
            log.error("a message failed, and stays unacknowledged", stage=self._stage.name, **where)
            raise
        self.progress.moved()
        metrics.CONSUMED.labels(self._stage.name).inc()

    async def _set_aside(self, message: Message, reason: str) -> None:
        topic = Topics.of(self._connection.options).dead_letters
        letter = await asyncio.to_thread(letters.letter_for, message, self._stage, reason)
        letter, raw, key = await asyncio.to_thread(letters.contents, letter, message, self._redact)
        await self.progress.insist(lambda: letters.post(self._publisher, topic, letter, raw, key))
        metrics.DEAD_LETTERS.labels(self._stage.name).inc()
        log.warning("dead letter", stage=self._stage.name, id=letter.id)

    def _fail(self, error: Exception) -> None:
        if not self._failure.done():
            self._failure.set_result(error)

    async def _raise_failure(self, app: StageApp, starting: asyncio.Task[None]) -> None:
        while not (cause := app.crash_reason or app.consumer.coordinator_fault()):
            await asyncio.wait([self._failure], timeout=0.25)
            if self._failure.done():
                raise self._failure.result()
            if starting.done():
                starting.result()
        raise AwmdError(f"the {self._stage.name} stage cannot consume: {cause!r}") from cause


async def together(*parts: Coroutine[Any, Any, None]) -> None:
    """Runs them until one ends or this is cancelled. Raises the first error itself, not a group of them."""
    tasks = [asyncio.create_task(part) for part in parts]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        done.pop().result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
