"""How a stage is getting on, and what it does when something is away."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

import structlog

from awmd.core.model.errors import Conflict, Transient
from awmd.telemetry import metrics

log = structlog.get_logger()
T = TypeVar("T")

FIRST_WAIT_SECONDS = 0.1
LONGEST_WAIT_SECONDS = 5
LOG_EVERY_SECONDS = 30


class Progress:
    def __init__(self, stage: str) -> None:
        self.stage = stage
        self._moved_at = self._retried_at = time.monotonic()
        self._logged_at = float("-inf")
        self._waiting: dict[object, str] = {}

    @property
    def waiting_for(self) -> str | None:
        return next(iter(self._waiting.values()), None)

    @property
    def stalled_seconds(self) -> float:
        """How long it has finished nothing, with work or without."""
        return time.monotonic() - self._moved_at

    @property
    def silent_seconds(self) -> float:
        """How long it has neither finished anything nor heard why not."""
        return time.monotonic() - max(self._moved_at, self._retried_at)

    def moved(self) -> None:
        self._moved_at = time.monotonic()

    async def insist(self, step: Callable[[], Awaitable[T]]) -> T:
        """Tries the step in place until it gets through, for as long as that takes."""
        wait, me = FIRST_WAIT_SECONDS, object()
        try:
            while True:
                try:
                    return await step()
                except (Transient, Conflict) as error:
                    # A connection that the other side has closed fails once, and that is no outage.
                    if wait > FIRST_WAIT_SECONDS:
                        self._waiting[me] = str(error)
                    self._note_retry(str(error))
                await asyncio.sleep(wait * random.uniform(0.5, 1))
                wait = min(2 * wait, LONGEST_WAIT_SECONDS)
        finally:
            self._waiting.pop(me, None)

    def _note_retry(self, cause: str) -> None:
        metrics.RETRIES.labels(self.stage).inc()
        self._retried_at = time.monotonic()
        if self._retried_at - self._logged_at > LOG_EVERY_SECONDS:
            self._logged_at = self._retried_at
            log.warning("waiting to try again", stage=self.stage, cause=cause)
