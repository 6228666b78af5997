"""Runs on disk, waiting to be sent: one compressed file each. Processes may share a spool."""

import errno
import gzip
import logging
import os
import sys
import tempfile
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from awmd_client._forks import renew_now_and_after_fork

if sys.platform != "win32":
    import fcntl

log = logging.getLogger("awmd_client")

_SUFFIX = ".run.jsonl.gz"
_PARTIAL = ".run.partial"
# An empty file that says in its name how many runs were dropped, until the daemon has heard of them.
_DROPPED = ".dropped"
# Trimming lists the whole spool, so it is done once for each such share of the bound that is written.
_TRIMMED_EVERY = 0.001
_ABANDONED_AFTER_SECONDS = 3600


class _Turns:
    """A lock on a file keeps other processes out. These keep out this process's other clients."""

    def renew(self) -> None:
        self._locks: dict[Path, threading.Lock] = {}

    def at(self, folder: Path) -> threading.Lock:
        return self._locks.setdefault(folder.resolve(), threading.Lock())


_turns = _Turns()
renew_now_and_after_fork(_turns)


class Spool:
    def __init__(self, folder: Path, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            log.warning("awmd cannot write to its spool, so runs will not survive a restart: %s", error)
            with suppress(OSError):
                folder = Path(tempfile.mkdtemp(prefix="awmd-spool-"))
        self._folder = folder
        # The bytes that may be written before the next trimming.
        self._allowance = 0
        # The notes of dropped runs that this client has made or seen.
        self.known_drops: set[str] = set()

    def put(self, line: bytes) -> None:
        """Past the bound, the oldest runs go."""
        content = gzip.compress(line, compresslevel=3)
        if len(content) > self._max_bytes:
            raise ValueError(f"the run takes {len(content):,} bytes, more than the whole spool")
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        name = f"{time.time_ns():020}-{uuid.uuid4().hex[:12]}"
        partial = self._folder / (name + _PARTIAL)
        try:
            partial.touch(mode=0o600)
            partial.write_bytes(content)
            # The size stands in the name, so that trimming needs one listing and no stat.
            partial.replace(self._folder / f"{name}-{len(content)}{_SUFFIX}")
        finally:
            partial.unlink(missing_ok=True)
        self._allowance -= len(content)
        if self._allowance < 0:
            self._trim()

    def waiting(self) -> list[str]:
        """Oldest first."""
        return self._names(_SUFFIX)

    def holds(self, name: str) -> bool:
        return os.path.exists(self._folder / name)  # noqa: PTH110

    def longest_wait(self) -> float:
        """In seconds."""
        made = next(iter(self.waiting()), "").partition("-")[0]
        return time.time() - int(made) / 1e9 if made.isdecimal() else 0.0

    def note_drop(self, runs: int) -> None:
        name = f"{uuid.uuid4().hex}-{runs}{_DROPPED}"
        self.known_drops.add(name)
        with suppress(OSError):
            (self._folder / name).touch(mode=0o600)

    def drops(self) -> dict[str, int]:
        """The notes of any process that the daemon has not had yet, with the runs that each stands for."""
        notes = {name: _number_in(name, _DROPPED) for name in self._names(_DROPPED)}
        self.known_drops.update(notes)
        return notes

    def read(self, name: str) -> bytes | None:
        """None where another process has sent or dropped it."""
        try:
            return (self._folder / name).read_bytes()
        except FileNotFoundError:
            return None

    def remove(self, name: str) -> None:
        (self._folder / name).unlink(missing_ok=True)

    @contextmanager
    def turn(self) -> Iterator[bool]:
        """Whether this process may send now. It only saves work: the daemon counts an id once."""
        in_process = _turns.at(self._folder)
        if not in_process.acquire(blocking=False):
            yield False
            return
        try:
            with (self._folder / "lock").open("ab", buffering=0) as lock:
                yield _try_lock(lock.fileno())
        finally:
            in_process.release()

    def sweep(self) -> None:
        """Removes what a killed process left half written."""
        with suppress(OSError):
            for partial in self._folder.glob(f"*{_PARTIAL}"):
                if time.time() - partial.stat().st_mtime > _ABANDONED_AFTER_SECONDS:
                    partial.unlink()

    def _names(self, suffix: str) -> list[str]:
        try:
            return sorted(name for name in os.listdir(self._folder) if name.endswith(suffix))  # noqa: PTH208
        except OSError:
            return []

    def _trim(self) -> None:
        self._allowance = allowance = int(self._max_bytes * _TRIMMED_EVERY)
        total, dropped = 0, 0
        for index, name in enumerate(reversed(self.waiting())):
            total += _number_in(name, _SUFFIX)
            if index and total > self._max_bytes - allowance:
                with suppress(FileNotFoundError):  # Another process has sent or dropped it.
                    (self._folder / name).unlink()
                    dropped += 1
        if dropped:
            self.note_drop(dropped)
            log.warning("awmd's spool is full: dropped the oldest %d run(s)", dropped)


def _number_in(name: str, suffix: str) -> int:
    number = name.removesuffix(suffix).rpartition("-")[2]
    return int(number) if number.isdecimal() else 0


def _try_lock(descriptor: int) -> bool:
    if sys.platform != "win32":
        try:
            # Not flock, whose lock a forked child would hold for as long as it lived.
            fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:  # Some file systems have no locks.
            return error.errno not in (errno.EACCES, errno.EAGAIN)
    return True
