"""Empties the spool into the daemon, in the background."""

import logging
import random
import threading
import time
from http.client import HTTPException

from awmd_client._forks import at_worker_exit, is_killed_with_its_parent, renew_now_and_after_fork
from awmd_client._http import Endpoint
from awmd_client._spool import Spool

log = logging.getLogger("awmd_client")

_HEADERS = {"Content-Type": "application/x-ndjson", "Content-Encoding": "gzip"}
# The run itself is at fault. Any other failure may pass, so the run is kept.
_REFUSALS = (400, 413, 422)
_REQUEST_SECONDS = 30.0
_FIRST_PAUSE_SECONDS = 0.1
_LONGEST_PAUSE_SECONDS = 5.0
_LAST_ATTEMPT_SECONDS = 2.0


class Sender:
    """Its thread lives only while runs are waiting."""

    def __init__(self, endpoint: Endpoint, spool: Spool) -> None:
        self._endpoint = endpoint
        self._spool = spool
        self._stopped = False
        self._failed_at = 0.0
        self._last_error: str | None = None
        # Sending resumes after this run, so that one which keeps failing cannot hold up the rest.
        self._last_failed = ""
        self._drops_told: set[str] = set()
        renew_now_and_after_fork(self)

    def renew(self) -> None:
        self._thread: threading.Thread | None = None
        self._lock = threading.Lock()
        self._hurry = threading.Event()
        self._closes_with_worker = False

    def send(self, line: bytes) -> None:
        """Spools a run. It waits only in a process that will get no last attempt at its exit."""
        self._spool.put(line)
        self.wake()
        if is_killed_with_its_parent():
            # Counted from the oldest run, so that a daemon that hangs is waited for once and not every time.
            self._wait(_LAST_ATTEMPT_SECONDS - max(0, self._spool.longest_wait()), patient=False)
        elif not self._closes_with_worker:
            self._closes_with_worker = True
            at_worker_exit(self.close)

    def wake(self) -> None:
        with self._lock:
            if not self._stopped and not (self._thread and self._thread.is_alive()):
                self._thread = threading.Thread(target=self._work, name="awmd-send", daemon=True)
                self._thread.start()

    def flush(self, timeout: float) -> bool:
        """Whether all that was waiting has gone, and no run was dropped since the last call."""
        self._spool.drops()
        has_gone = self._wait(timeout, patient=True)
        self._spool.drops()
        untold = self._spool.known_drops - self._drops_told
        self._drops_told |= untold
        return has_gone and not untold

    def close(self) -> None:
        self._wait(_LAST_ATTEMPT_SECONDS, patient=False)
        self._stopped = True
        self._hurry.set()

    def _wait(self, timeout: float, *, patient: bool) -> bool:
        """Whether all that was waiting has left. Unless `patient`, the first failure ends the wait."""
        began, waiting = time.monotonic(), self._spool.waiting()
        if waiting and timeout > 0:  # Another process may have spooled them and ended.
            self._hurry.set()
            self.wake()
        for name in waiting:
            while self._spool.holds(name):
                has_failed = not patient and self._failed_at > began
                if self._stopped or has_failed or time.monotonic() - began >= timeout:
                    return False
                time.sleep(0.005)
        return True

    def _work(self) -> None:
        self._spool.sweep()
        pause = _FIRST_PAUSE_SECONDS
        while self._has_work():
            self._hurry.clear()
            try:
                with self._spool.turn() as our_turn:
                    if our_turn:
                        self._send_waiting()
            except (OSError, HTTPException, ValueError) as error:
                self._note_failure(error)
                self._hurry.wait(pause * random.uniform(0.5, 1))
                pause = min(pause * 2, _LONGEST_PAUSE_SECONDS)
            else:
                pause = _FIRST_PAUSE_SECONDS
                self._hurry.wait(0 if our_turn else pause)

    def _has_work(self) -> bool:
        with self._lock:
            if self._stopped or not self._spool.waiting():
                self._thread = None
            return self._thread is not None

    def _send_waiting(self) -> None:
        drops = self._spool.drops()
        for name in sorted(self._spool.waiting(), key=lambda name: name <= self._last_failed):
            if self._stopped:
                return
            if (body := self._spool.read(name)) is None:
                continue
            headers = _HEADERS | ({"Awmd-Dropped-Runs": str(sum(drops.values()))} if drops else {})
            answer = self._endpoint.request("/v1/runs", timeout=_REQUEST_SECONDS, headers=headers, body=body)
            if answer.status == 202:
                while drops:
                    self._spool.remove(drops.popitem()[0])
            elif answer.status in _REFUSALS:
                self._spool.note_drop(1)
                log.warning("awmd refused a run: %s", answer)
            else:  # Even a 200, which is some other server, such as a proxy's sign-in page.
                self._last_failed = name
                raise ConnectionError(str(answer))
            self._spool.remove(name)
            self._last_failed, self._last_error = "", None

    def _note_failure(self, error: Exception) -> None:
        self._failed_at = time.monotonic()
        if str(error) != self._last_error:
            log.warning("awmd is not taking runs, which wait in the spool: %s", error)
        self._last_error = str(error)
