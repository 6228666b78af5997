"""Fetches memory: a fresh answer, else the last one, else none. Never raises, never overstays."""

import asyncio
import json
import logging
import threading
import time
from concurrent.futures import Future, wait
from dataclasses import dataclass
from functools import lru_cache

from awmd_client._http import Answer, Endpoint
from awmd_client._memory import Memory, as_stale, parse_memory

log = logging.getLogger("awmd_client")

_CACHED_ANSWERS = 256
# After this many timeouts in a row, agents stop waiting on the daemon for a while.
_TIMEOUTS_BEFORE_PAUSE = 3
_PAUSE_SECONDS = 2.0

Inputs = tuple[tuple[str, str | tuple[str, ...]], ...]


@dataclass(frozen=True)
class Question:
    namespace: str
    site: str
    goal: str | None = None
    url: str | None = None
    max_tokens: int | None = None
    version: int | None = None
    task: str | None = None
    inputs: Inputs = ()
    user: str | None = None


@dataclass
class _Cached:
    # The ETag and its memory. They are one field, so that no thread sees one without the other.
    answer: tuple[str | None, Memory] | None = None


class Fetcher:
    """Every fetch revalidates, so a rollback reaches the very next run."""

    def __init__(self, endpoint: Endpoint, timeout: float) -> None:
        self._endpoint = endpoint
        self._timeout = timeout
        self._cached = lru_cache(_CACHED_ANSWERS)(lambda question: _Cached())
        self._timeouts = 0
        self._paused_until = 0.0
        self._last_error: str | None = None

    def fetch(self, question: Question, run_id: str | None) -> Memory:
        pending = self._begin(question, run_id)
        wait([pending], self._timeout)
        return self._settle(question, pending)

    async def afetch(self, question: Question, run_id: str | None) -> Memory:
        pending = self._begin(question, run_id)
        await asyncio.wait([asyncio.wrap_future(pending)], timeout=self._timeout)
        return self._settle(question, pending)

    def _begin(self, question: Question, run_id: str | None) -> Future[Memory]:
        """On a thread, because a socket's timeout bounds neither a name lookup nor a slow answer."""
        pending: Future[Memory] = Future()
        pending.set_running_or_notify_cancel()
        thread = threading.Thread(
            target=lambda: pending.set_result(self._answer(question, run_id)), name="awmd-fetch", daemon=True
        )
        if time.monotonic() < self._paused_until:
            pending.set_result(self._fallback(question, self._too_slow))
        else:
            thread.start()
        return pending

    @property
    def _too_slow(self) -> str:
        return f"no answer within {self._timeout:g} s"

    def _settle(self, question: Question, pending: Future[Memory]) -> Memory:
        if pending.done():
            return pending.result()
        self._timeouts += 1
        if self._timeouts >= _TIMEOUTS_BEFORE_PAUSE:
            self._paused_until = time.monotonic() + _PAUSE_SECONDS
        return self._fallback(question, self._too_slow)

    def _answer(self, question: Question, run_id: str | None) -> Memory:
        try:
            memory = self._ask(question, run_id)
        except Exception as error:  # Whatever it is, it must not reach the agent.
            return self._fallback(question, str(error) or type(error).__name__)
        self._timeouts, self._paused_until, self._last_error = 0, 0.0, None
        return memory

    def _ask(self, question: Question, run_id: str | None) -> Memory:
        cached = self._cached(question)
        etag, memory = cached.answer or (None, Memory())
        answer = self._request(question, run_id, {"If-None-Match": etag} if etag else {})
        if answer.status == 200:
            try:
                etag, memory = answer.etag, parse_memory(json.loads(answer.body))
            except (LookupError, TypeError, ValueError, AttributeError):
                raise ValueError("the answer is not memory: is this the daemon's address?") from None
        elif answer.status != 304 or not etag:
            raise ConnectionError(str(answer))
        cached.answer = etag, memory
        return memory

    def _request(self, question: Question, run_id: str | None, headers: dict[str, str]) -> Answer:
        given = {**vars(question), "inputs": dict(question.inputs), "run_id": run_id, "checks_writes": True}
        fields = {name: value for name, value in given.items() if value not in (None, "", {})}
        body = json.dumps(fields, ensure_ascii=False).encode(errors="replace")
        headers = {**headers, "Content-Type": "application/json"}
        # It outlasts the caller's wait, so that a late answer still fills the cache.
        return self._endpoint.request("/v1/memory", timeout=self._timeout + 1, headers=headers, body=body)

    def _fallback(self, question: Question, error: str) -> Memory:
        if error != self._last_error:
            log.warning("awmd served no memory: %s", error)
        self._last_error = error
        if last := self._cached(question).answer:
            return as_stale(last[1], error)
        return Memory(site=question.site, status="unavailable", error=error)
