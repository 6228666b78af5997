"""Runs on their way to the inducer: in batches, which take the sites in turn."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from awmd.core.model.errors import Invalid
from awmd.core.model.evidence import JudgedRun

# A busy site delays each of the others by one batch at most.
MAX_BATCH = 64
_MOST_OF_A_QUIET_SITE = 8


@dataclass(frozen=True)
class _Queued:
    run: JudgedRun
    # The error that its batch met, if any. Cancelled when its partition has gone to another consumer.
    outcome: asyncio.Future[Exception | None]


class SiteQueues:
    def __init__(self, learn: Callable[[Sequence[JudgedRun]], Awaitable[None]]) -> None:
        self._learn = learn
        # The site whose turn is next comes first.
        self._queues: dict[tuple[str, str], deque[_Queued]] = {}
        self._worker: asyncio.Task[None] | None = None

    async def learn(self, run: JudgedRun) -> None:
        """Returns once the run is in the store. A site's runs are learned in the order of these calls."""
        queued = _Queued(run, asyncio.get_running_loop().create_future())
        self._queues.setdefault((run.namespace, run.site), deque()).append(queued)
        if not self._worker or self._worker.done():
            self._worker = asyncio.create_task(self._work())
        if error := await queued.outcome:
            raise error

    def close(self) -> None:
        if self._worker:
            self._worker.cancel()

    async def _work(self) -> None:
        while self._queues:
            turn = self._next_turn()
            queues = [self._queues[site] for site in turn]
            await self._settle(
                [queue.popleft() for queue in queues for _ in range(min(len(queue), MAX_BATCH))]
            )
            for site in turn:
                if queue := self._queues.pop(site):
                    self._queues[site] = queue

    def _next_turn(self) -> list[tuple[str, str]]:
        """As many quiet sites as fill a batch, or else one busy site, which none of them should wait for."""
        quiet, room = [], MAX_BATCH
        for site, queue in self._queues.items():
            if len(queue) > min(room, _MOST_OF_A_QUIET_SITE):
                break
            quiet.append(site)
            room -= len(queue)
        return quiet or [next(iter(self._queues))]

    async def _settle(self, batch: list[_Queued]) -> None:
        batch = [queued for queued in batch if not queued.outcome.done()]
        error: Exception | None = None
        try:
            if batch:
                await self._learn([queued.run for queued in batch])
        except Exception as raised:
            error = raised
        for queued in batch:
            if isinstance(error, Invalid) and len(batch) > 1:
                await self._settle([queued])
            elif not queued.outcome.done():
                queued.outcome.set_result(error)
