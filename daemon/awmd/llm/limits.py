"""How fast, and how much in a day, the model may be called."""

import asyncio
import time
from collections.abc import Callable
from datetime import UTC, date, datetime

from awmd.llm.errors import Unavailable
from awmd.llm.options import ModelOptions
from awmd.telemetry import metrics

# Atomically adds calls and tokens to a day, and returns that day's totals for all replicas. It blocks.
Spend = Callable[[date, int, int], tuple[int, int]]

_BUDGET_RECHECK_SECONDS = 15


def estimate_tokens(text: str) -> int:
    """On the high side, in any script."""
    return len(text.encode(errors="replace")) // 3 + 1


def today() -> date:
    return datetime.now(UTC).date()


class Pace:
    """Spreads use evenly over each minute, with a second's worth of burst."""

    def __init__(self, per_minute: int | None) -> None:
        self._seconds_each = 60 / per_minute if per_minute else 0.0
        self._free_at = 0.0

    def delay(self) -> float:
        return max(0.0, self._free_at - 1 - time.monotonic())

    def take(self, amount: int) -> None:
        self._free_at = max(self._free_at, time.monotonic()) + amount * self._seconds_each


class Budget:
    """A call is paid for before it is made, so that replicas cannot overspend together."""

    def __init__(self, options: ModelOptions, spend: Spend) -> None:
        self._limits = options.model_daily_calls, options.model_daily_tokens
        self._spend = spend

    async def reserve(self, tokens: int) -> date:
        day = today()
        if await self.settle(day, 1, tokens) > 1:
            await self.settle(day, -1, -tokens)
            _show_used(day, 1)
            raise Unavailable("budget", "today's model budget is spent", _BUDGET_RECHECK_SECONDS)
        return day

    async def settle(self, day: date, calls: int, tokens: int) -> float:
        """Adds to a day's spending, and returns the share of the budget that is gone."""
        if self._limits == (None, None):
            return 0.0
        used = self.share(await asyncio.to_thread(self._spend, day, calls, tokens))
        _show_used(day, min(used, 1))
        return used

    def share(self, totals: tuple[int, int]) -> float:
        """Of the budget, for so many calls and tokens."""
        pairs = zip(totals, self._limits, strict=True)
        return max(total / limit if limit else 2.0 for total, limit in pairs if limit is not None)


def _show_used(day: date, share: float) -> None:
    """A replica that makes no call after midnight must not go on showing yesterday's figure."""
    metrics.MODEL_BUDGET_USED.set_function(lambda: share if day == today() else 0)
