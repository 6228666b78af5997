"""Sees an inducer's store through catching up, and says whether it is behind."""

import asyncio
from collections.abc import Sequence
from typing import TYPE_CHECKING

from awmd.core.model.errors import AwmdError
from awmd.core.model.evidence import JudgedRun
from awmd.stream.bookmarks import Bookmarks
from awmd.stream.cluster import Cluster
from awmd.stream.connection import Connection
from awmd.stream.journal import read_journal
from awmd.stream.options import KafkaOptions
from awmd.stream.progress import Progress
from awmd.stream.topics import Topics
from awmd.telemetry import metrics

if TYPE_CHECKING:
    from awmd.pipeline.catching_up import CatchingUp
    from awmd.pipeline.induce import Inducer
    from awmd.store.store import Store

LOOK_EVERY_SECONDS = 1.0


class StoreWatch:
    def __init__(self, options: KafkaOptions, catching_up: "CatchingUp") -> None:
        self._options, self._catching_up, self._store = options, catching_up, catching_up.store
        self._topic = Topics.of(options).judged
        self.bookmarks = Bookmarks(self._store.positions, self._topic.name)
        self._has_due_edits = False
        # The offsets that the store must reach before the last due edits are repeated.
        self._ends: dict[int, int] | None = None

    @property
    def is_behind(self) -> bool:
        return self.bookmarks.is_behind or self._has_due_edits

    def not_ready(self) -> str | None:
        return "catching up from Kafka, as after a restore" if self.is_behind else None

    def learn(self, inducer: "Inducer", runs: Sequence[JudgedRun]) -> None:
        if self.is_behind:
            self._catching_up.learn(inducer, runs)
        else:
            inducer.learn(runs)

    async def begin(self) -> None:
        """Before any run is read, since it may have been forgotten."""
        metrics.STORE_BEHIND.set_function(lambda: self.is_behind)
        await read_journal(self._options, self._catching_up)
        self._has_due_edits = bool(await asyncio.to_thread(self._store.journal.due))

    async def keep_looking(self) -> None:
        progress = Progress("journal")
        while not self.bookmarks.has_gone_back:
            await progress.insist(self._look)
            await asyncio.sleep(LOOK_EVERY_SECONDS)
        raise AwmdError(
            "the store has lost commits, as in a failover. Start the inducer again, and it catches up"
        )

    async def _look(self) -> None:
        self._has_due_edits = bool(await asyncio.to_thread(self._store.journal.due))
        if not self._has_due_edits:
            self._ends = None
            return
        if self._ends is None:
            async with Cluster.open(Connection(self._options)) as cluster:
                exists = self._topic.name in await cluster.topic_names()
                held = await cluster.offsets(self._topic) if exists else {}
            self._ends = {partition.partition: offsets.stop for partition, offsets in held.items() if offsets}
        stored = await asyncio.to_thread(self._store.positions.of, self._topic.name)
        if all(stored.get(partition, 0) >= end for partition, end in self._ends.items()):
            await asyncio.to_thread(self._catching_up.finish)


async def is_store_behind(options: KafkaOptions, store: "Store") -> bool:
    """For a process that is no inducer."""
    stage = Topics.of(options).stages["inducer"]
    async with Cluster.open(Connection(options)) as cluster:
        if stage.topic.name not in await cluster.topic_names():
            return False
        held, backlog = await cluster.offsets(stage.topic), await cluster.backlog(stage)
    # Read last, since the store's offsets move first.
    stored = store.positions.of(stage.topic.name)
    lacks_runs = any(max(stored.get(one.partition, 0), held[one].start) < backlog[one].start for one in held)
    return lacks_runs or bool(store.journal.due())
