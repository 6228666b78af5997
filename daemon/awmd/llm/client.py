"""The one client through which the judge, the inducer and retrieval reach the model."""

import asyncio
import contextlib
import random
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, get_args

import structlog
from cachetools import LRUCache

from awmd.core.model.errors import Invalid, Transient
from awmd.llm.answers import Answer, Reply, Usage, read_answer, read_reply
from awmd.llm.dialect import Dialect
from awmd.llm.errors import Faltered, Refused, TimedOut, Unavailable, Unusable, WaitReason
from awmd.llm.limits import Budget, Pace, Spend, estimate_tokens
from awmd.llm.options import ModelOptions
from awmd.telemetry import metrics

if TYPE_CHECKING:
    from awmd.llm.endpoint import Endpoint

__all__ = ["ModelClient", "ModelOptions", "Unavailable", "Unusable"]

log = structlog.get_logger()

# How long a call waits for the model to come back before its caller hears of it.
PATIENCE_SECONDS = 30.0
_FIRST_BACKOFF_SECONDS = 0.25
_MAX_BACKOFF_SECONDS = 8.0
_MAX_STRIKES = 8
_IMAGE_TOKENS = 1500
_EXPECTED_ANSWER_TOKENS = 300
_CHAT = "/chat/completions"
_PROBE = [{"role": "user", "content": "Say ok."}]
_PROBE_TOKENS = 20


@dataclass
class Tally:
    """What this client has used since it was made."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


def _start_metrics_at_zero() -> None:
    """Prometheus sees no increase in a series that is born at 1."""
    for purpose in ("judge", "audit", "induce", "embedding", "probe"):
        for result in ("answered", "refused", "outage", "rate_limit", "quota"):
            metrics.MODEL_CALLS.labels(purpose, result)
        for direction in ("sent", "received"):
            metrics.MODEL_TOKENS.labels(purpose, direction)
    for reason in get_args(WaitReason):
        metrics.MODEL_WAITING.labels(reason)
    for result in ("agree", "disagree", "abstain"):
        metrics.JUDGE_AUDITS.labels(result)


class ModelClient:
    """Use it from one event loop at a time, and close it there.

    A call raises `Unavailable` (a `Transient`) once it has waited `patience` seconds for an outage, a
    rate limit or the budget, and `Unusable` if waiting cannot help.
    """

    def __init__(self, options: ModelOptions, spend: Spend) -> None:
        self.options = options
        self.tally = Tally()
        self._budget = Budget(options, spend)
        self._call_pace = Pace(options.model_calls_per_minute)
        self._token_pace = Pace(options.model_tokens_per_minute)
        self._slots = asyncio.Semaphore(options.model_concurrency)
        self._endpoint: Endpoint | None = None
        self._pause: tuple[float, Unavailable] | None = None
        # For each request that faltered: how often, and how many calls had got through by then.
        self._strikes: LRUCache[int, tuple[int, int]] = LRUCache(4096)
        self._trouble: str | None = None
        self._dialect = Dialect(options)
        self._probing = asyncio.Lock()
        # When the last probe ended, and what it ran into.
        self._probed: tuple[float, Unavailable | None] = (0, None)
        if self.enabled:
            _start_metrics_at_zero()

    @property
    def enabled(self) -> bool:
        return bool(self.options.model)

    async def ask(
        self,
        purpose: str,
        instructions: str,
        evidence: str,
        form: type[Answer],
        *,
        image_url: str | None = None,
        patience: float = PATIENCE_SECONDS,
    ) -> Answer:
        content: Any = evidence
        if image_url:
            content = [
                {"type": "text", "text": evidence},
                {"type": "image_url", "image_url": {"url": image_url}},
            ]
        messages = [{"role": "system", "content": instructions}, {"role": "user", "content": content}]
        tokens = estimate_tokens(instructions + evidence) + (_IMAGE_TOKENS if image_url else 0)
        request = hash((instructions, evidence, image_url))
        reply = await self._patiently(
            lambda: self._chat(purpose, messages, tokens, form, patience), request, patience
        )
        return read_answer(reply, form)

    async def embed(self, texts: list[str]) -> list[list[float]]:
        """Never waits for the model to come back, nor behind the judge's calls."""
        body = {"model": self.options.embedding_model, "input": texts, "encoding_format": "float"}
        tokens = estimate_tokens("".join(texts))
        reply = await self._patiently(
            lambda: self._call("embedding", "/embeddings", body, tokens, 0), hash(tuple(texts)), 0
        )
        vectors = [vector.embedding for vector in sorted(reply.data or (), key=lambda vector: vector.index)]
        if len(vectors) != len(texts) or len({len(vector) for vector in vectors}) != 1:
            raise Unusable("the model's server did not give one embedding for each text")
        return vectors

    async def close(self) -> None:
        endpoint, self._endpoint = self._endpoint, None
        self._slots, self._probing = asyncio.Semaphore(self.options.model_concurrency), asyncio.Lock()
        if endpoint:
            await endpoint.close()

    async def _chat(
        self, purpose: str, messages: list[dict[str, Any]], tokens: int, form: type[Answer], patience: float
    ) -> Reply:
        """A spent budget or an expired key may look like one request's own fault. A probe tells which."""
        async with self._slots:
            try:
                return await self._in_dialect(self._dialect, purpose, messages, tokens, form, patience)
            except (Refused, Faltered) as error:
                if isinstance(error, TimedOut) or (isinstance(error, Refused) and error.is_too_long):
                    raise
                await self._probe(patience)
                if isinstance(error, Faltered):
                    raise
            # The trouble may have just ended, or lie in a format that the server refuses in its own words.
            plain = replace(self._dialect, format=None)
            return await self._in_dialect(plain, purpose, messages, tokens, form, patience)

    async def _in_dialect(
        self,
        dialect: Dialect,
        purpose: str,
        messages: list[dict[str, Any]],
        tokens: int,
        form: type[Answer] | None,
        patience: float,
    ) -> Reply:
        """A change is kept only once it has got a request through: a complaint may echo any word of a run."""
        known = self._dialect
        while True:
            try:
                body = dialect.body(messages, tokens, form)
                reply = await self._call(purpose, _CHAT, body, tokens + _EXPECTED_ANSWER_TOKENS, patience)
            except Refused as refusal:
                if not (adapted := dialect.after(refusal, tokens)):
                    raise
                dialect = adapted
            else:
                self._dialect = self._dialect if dialect is known else dialect
                return reply

    async def _probe(self, patience: float) -> None:
        """Raises `Unavailable` unless a tiny request passes. Calls that fail together share one."""
        asked_at = time.monotonic()
        async with self._probing:
            if self._probed[0] < asked_at:
                trouble = None
                try:
                    await self._in_dialect(self._dialect, "probe", _PROBE, _PROBE_TOKENS, None, patience)
                except Refused as refusal:
                    trouble = refusal.as_outage()
                except Unavailable as error:
                    trouble = error
                self._probed = time.monotonic(), trouble
        if trouble := self._probed[1]:
            raise Unavailable(trouble.reason, str(trouble), trouble.retry_after)

    async def _patiently(
        self, attempt: Callable[[], Awaitable[Reply]], request: int, patience: float
    ) -> Reply:
        """`request` is the same whenever the same is asked."""
        if not self.enabled:
            raise Invalid("no model is set: set AWMD_MODEL")
        deadline, backoff = time.monotonic() + patience, _FIRST_BACKOFF_SECONDS
        while True:
            try:
                return await attempt()
            except Unavailable as trouble:
                delay = trouble.retry_after or backoff * random.uniform(0.5, 1)
                self._note(trouble, request, delay)
                left = deadline - time.monotonic()
                if left <= 0:
                    raise
                with metrics.MODEL_WAITING.labels(trouble.reason).track_inprogress():
                    await asyncio.sleep(min(delay, left))
                backoff = min(2 * backoff, _MAX_BACKOFF_SECONDS)

    async def _take_turn(self, tokens: int, may_wait: bool) -> None:
        if self._pause and (left := self._pause[0] - time.monotonic()) > 0:
            raise Unavailable(self._pause[1].reason, str(self._pause[1]), left)
        while delay := max(self._call_pace.delay(), self._token_pace.delay()):
            if not may_wait:
                raise Unavailable("rate_limit", "the limit on model calls in a minute is reached", delay)
            with metrics.MODEL_WAITING.labels("rate_limit").track_inprogress():
                await asyncio.sleep(delay)
        self._call_pace.take(1)
        self._token_pace.take(tokens)

    def _note(self, trouble: Unavailable, request: int, delay: float) -> None:
        if str(trouble) != self._trouble:
            self._trouble = str(trouble)
            log.warning("model calls wait", reason=trouble.reason, cause=str(trouble))
        if trouble.reason != "outage":  # A limit holds for every call, so none should knock meanwhile.
            self._pause = time.monotonic() + delay, trouble
        if isinstance(trouble, Faltered):
            strikes, calls_then = self._strikes.get(request, (0, self.tally.calls))
            self._strikes[request] = strikes + (self.tally.calls > calls_then), self.tally.calls
            if self._strikes[request][0] >= _MAX_STRIKES:
                raise Unusable("the model keeps failing on this request, while it answers others")

    async def _call(
        self, purpose: str, path: str, body: dict[str, Any], tokens: int, patience: float
    ) -> Reply:
        endpoint = self._connected()
        await self._take_turn(tokens, may_wait=patience > 0)
        day = await self._budget.reserve(tokens)
        try:
            with metrics.MODEL_SECONDS.labels(purpose).time():
                reply = read_reply(await endpoint.post(path, body))
        except (Unavailable, Refused) as error:
            result = error.reason if isinstance(error, Unavailable) else "refused"
            metrics.MODEL_CALLS.labels(purpose, result).inc()
            await self._budget.settle(day, -1, -tokens)
            raise
        used = self._count(purpose, reply, tokens)
        with contextlib.suppress(Transient):  # The estimate stands, and an answer that was paid for is kept.
            await self._budget.settle(day, 0, used - tokens)
        return reply

    def _connected(self) -> "Endpoint":
        if not self._endpoint:
            # Importing `openai` takes about a second, which commands with no model should not pay.
            from awmd.llm.endpoint import Endpoint

            self._endpoint = Endpoint(self.options)
        return self._endpoint

    def _count(self, purpose: str, reply: Reply, estimate: int) -> int:
        usage = reply.usage or Usage()
        sent = max(0, usage.prompt_tokens or estimate)
        received = max(0, usage.output_tokens or estimate_tokens(reply.text) - 1)
        self.tally.calls += 1
        self.tally.input_tokens += sent
        self.tally.output_tokens += received
        metrics.MODEL_CALLS.labels(purpose, "answered").inc()
        metrics.MODEL_TOKENS.labels(purpose, "sent").inc(sent)
        metrics.MODEL_TOKENS.labels(purpose, "received").inc(received)
        if self._trouble:
            self._trouble = None
            log.info("model calls go through again")
        return sent + received
