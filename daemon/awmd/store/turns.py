"""Writers of one SQLite file take turns.

SQLite's own lock is not fair: a waiting writer sleeps and tries again, so a busy one can shut it out.
"""

import fcntl
import os
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from awmd.core.model.errors import Transient

WAIT_SECONDS = 30
_POLL_SECONDS = 0.001


class Turns:
    def __init__(self, store: Path) -> None:
        self._store = store
        self._queue: deque[object] = deque()
        self._moved = threading.Condition()

    @contextmanager
    def among_threads(self) -> Iterator[None]:
        """First come, first served. Hold it for the whole transaction."""
        me = object()
        try:
            with self._moved:
                self._queue.append(me)
                while (first := self._queue[0]) is not me:
                    if not self._moved.wait(WAIT_SECONDS) and self._queue[0] is first:
                        raise self._busy()
            yield
        finally:
            with self._moved:
                was_first = self._queue[0] is me
                self._queue.remove(me)
                if was_first:
                    self._moved.notify_all()

    @contextmanager
    def among_processes(self) -> Iterator[None]:
        """Hold it while waiting for SQLite's lock. Whoever has that lock cannot then take it again."""
        with ExitStack() as stack:
            # Where the folder is full or read-only, SQLite goes on to say so.
            with suppress(OSError):
                # A file of its own, since closing any descriptor of the store would drop SQLite's locks.
                gate = os.open(f"{self._store}-turn", os.O_RDONLY | os.O_CREAT, 0o644)
                stack.callback(os.close, gate)
                deadline = time.monotonic() + WAIT_SECONDS
                while not _try_lock(gate):
                    if time.monotonic() > deadline:
                        raise self._busy()
                    time.sleep(_POLL_SECONDS)
            yield

    def _busy(self) -> Transient:
        return Transient(f"the store {self._store} is unavailable: another writer holds it")


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
