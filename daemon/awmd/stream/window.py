"""The messages that a consumer has fetched and not finished. No commit passes one of them."""

import asyncio
import time
from collections.abc import Callable, Coroutine, Iterable
from dataclasses import dataclass, field
from typing import Any

from faust.types import TP, Message

from awmd.core.model.errors import AwmdError

Handler = Callable[[Message], Coroutine[Any, Any, None]]


@dataclass(frozen=True)
class Limits:
    """Fetching waits at these. One partition gets half at most, so that it cannot shut out the others."""

    messages: int
    bytes: int


@dataclass
class _Partition:
    # By offset, in the order fetched.
    unfinished: dict[int, Message] = field(default_factory=dict)
    bytes: int = 0


class Window:
    """Lives for one assignment of partitions.

    A message enters when it is fetched, before Faust can drop it, and leaves only when its handler
    returns. Finished messages leave no trace, so a slow one holds back the commit and nothing else.
    """

    def __init__(self, partitions: Iterable[TP], limits: Limits) -> None:
        self._partitions = {partition: _Partition() for partition in partitions}
        self._limits = limits
        self._tasks: dict[asyncio.Task[None], Message] = {}
        self._occupied_at = 0.0
        self.open = True

    def __len__(self) -> int:
        return sum(len(each.unfinished) for each in self._partitions.values())

    @property
    def partitions(self) -> list[TP]:
        return list(self._partitions)

    @property
    def occupied_seconds(self) -> float:
        """How long ago it was last empty."""
        return time.monotonic() - self._occupied_at if len(self) else 0

    def with_room(self) -> list[TP]:
        limits = self._limits
        held = sum(each.bytes for each in self._partitions.values())
        if not self.open or len(self) >= limits.messages or held >= limits.bytes:
            return []
        return [
            partition
            for partition, each in self._partitions.items()
            if len(each.unfinished) < limits.messages / 2 and each.bytes < limits.bytes / 2
        ]

    def hold(self, message: Message) -> None:
        if not len(self):
            self._occupied_at = time.monotonic()
        partition = self._partitions[message.tp]
        if message.offset not in partition.unfinished:
            partition.bytes += _size(message)
        partition.unfinished[message.offset] = message

    def start(self, message: Message, handle: Handler, on_error: Callable[[Exception], None]) -> None:
        """Ignores a message of an earlier assignment, which its new owner will fetch again."""
        partition = self._partitions.get(message.tp)
        if self.open and partition and partition.unfinished.get(message.offset) is message:
            task = asyncio.create_task(self._work(message, handle, on_error))
            self._tasks[task] = message
            task.add_done_callback(self._tasks.pop)

    def holds_back(self, partition: TP, committed: int) -> bool:
        """Whether the commit has reason to stand there: the next message is in work, or finds no room."""
        if unfinished := self._partitions[partition].unfinished:
            first = unfinished[min(unfinished)]
            return first.offset <= committed and any(message is first for message in self._tasks.values())
        return partition not in self.with_room()

    def safe_offset(self, partition: TP, position: int) -> int:
        """What may be committed, when everything before `position` has been fetched."""
        return min(position, min(self._partitions[partition].unfinished, default=position))

    async def drain(self, seconds: float) -> None:
        """Starts nothing more, and gives up what has not finished in that time."""
        self.open = False
        try:
            if self._tasks:
                await asyncio.wait(self._tasks, timeout=seconds)
        finally:
            for task in self._tasks:
                task.cancel()

    async def _work(self, message: Message, handle: Handler, on_error: Callable[[Exception], None]) -> None:
        try:
            await handle(message)
        except asyncio.CancelledError as error:
            # aiokafka can raise that of one of its own tasks. Nothing would ever finish this message.
            if is_cancelled():
                raise
            on_error(AwmdError(f"the work on a message of {message.tp.topic} was cancelled: {error!r}"))
        except Exception as error:
            on_error(error)
        else:
            partition = self._partitions[message.tp]
            if partition.unfinished.pop(message.offset, None):
                partition.bytes -= _size(message)


def is_cancelled() -> bool:
    """Whether the running task itself is, and not only one that it awaited."""
    task = asyncio.current_task()
    return bool(task and task.cancelling())


def _size(message: Message) -> int:
    return len(message.value or b"") + len(message.key or b"")
