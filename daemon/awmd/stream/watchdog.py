"""Lag and health from real progress, and an end to a consumer that is alive without consuming."""

import asyncio
import time
from collections.abc import Iterator

from aiokafka import TopicPartition

from awmd.core.model.errors import AwmdError, Transient
from awmd.stream.cluster import Cluster
from awmd.stream.connection import Connection
from awmd.stream.progress import Progress
from awmd.stream.topics import Stage
from awmd.stream.transport import StageApp
from awmd.telemetry import metrics

LOOK_EVERY_SECONDS = 2.0
# Beyond what a rebalance may take, how long a consumer may stand at an offset with no reason.
STUCK_SECONDS = 60.0
# How long work may neither finish nor fail before a restart would help.
HUNG_SECONDS = 300.0


class Watchdog:
    """`patient` is for a stage whose work may rightly take hours."""

    def __init__(self, connection: Connection, stage: Stage, progress: Progress, *, patient: bool) -> None:
        self._connection, self._stage, self._progress, self._patient = connection, stage, progress, patient
        self._app: StageApp | None = None
        self._kafka_fault: str | None = None
        self._has_heard = self._has_begun = False

    @property
    def _stuck_after(self) -> float:
        options = self._connection.options
        return STUCK_SECONDS + 2 * (options.kafka_session_seconds + options.kafka_drain_seconds)

    def not_ready(self) -> str | None:
        # A rebalance or a model outage is no reason to take a process out of service.
        joined = self._app is not None and self._app.consumer.assigned
        waiting_for = None if self._patient and joined else self._progress.waiting_for
        self._has_begun |= self._app is not None and joined and self._app.consumer.placed
        return self._kafka_fault or waiting_for or (None if self._has_begun else "joining its consumer group")

    def not_alive(self) -> str | None:
        silent = min(
            self._progress.silent_seconds, self._app.consumer.window.occupied_seconds if self._app else 0
        )
        if not self._patient and silent > HUNG_SECONDS:
            return f"it has work, and has finished none for {silent:.0f} s"
        return None

    async def watch(self, app: StageApp) -> None:
        """Raises when the process must exit."""
        self._app = app
        stalled = metrics.CONSUMER_STALLED_SECONDS.labels(self._stage.name)
        stalled.set_function(
            lambda: min(self._progress.stalled_seconds, app.consumer.window.occupied_seconds)
        )
        while True:
            self._has_heard = False
            try:
                async with Cluster.open(self._connection) as cluster:
                    await self._follow(cluster, app)
            except Transient as error:
                # A broker closes a connection whose SASL session has expired. Only a new one can tell.
                if not self._has_heard:
                    self._kafka_fault = str(error)
                    await asyncio.sleep(LOOK_EVERY_SECONDS)

    async def _follow(self, cluster: Cluster, app: StageApp) -> None:
        """The clock runs only while Kafka answers us: an outage is not the consumer's fault."""
        since: dict[str, float] = {}
        while True:
            backlog = await cluster.backlog(self._stage)
            self._kafka_fault, self._has_heard = None, True
            metrics.CONSUMER_LAG.labels(self._stage.name).set(sum(map(len, backlog.values())))
            now = time.monotonic()
            since = {fault: since.get(fault, now) for fault in _faults(app, backlog)}
            for fault, began in since.items():
                if now - began > self._stuck_after:
                    raise AwmdError(f"the {self._stage.name} stage has {fault} for {self._stuck_after:.0f} s")
            await asyncio.sleep(LOOK_EVERY_SECONDS)


def _faults(app: StageApp, backlog: dict[TopicPartition, range]) -> Iterator[str]:
    """Each names its offset, so one that lasts is no progress: in fetching, in starting or in committing."""
    consumer = app.consumer
    if app.rebalancing or not consumer.assigned:
        yield "been joining its group"
    elif consumer.placed and not consumer.waits_for_store:
        for partition in consumer.window.partitions:
            unread = backlog.get(TopicPartition(*partition))
            if unread and not consumer.window.holds_back(partition, unread.start):
                yield f"stood idle at offset {unread.start} of partition {partition.partition}"
