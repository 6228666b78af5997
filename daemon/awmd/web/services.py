"""What the routes work with. The command line builds it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from awmd.core.model.dead_letters import DeadLetter
from awmd.core.model.errors import Transient
from awmd.core.text.redaction import Patterns
from awmd.pipeline.editing import Editor
from awmd.pipeline.redaction import Redaction
from awmd.pipeline.serve import Serving
from awmd.store.store import Store
from awmd.web.gate import Gate
from awmd.web.options import WebOptions


class Intake(Protocol):
    async def send(self, runs: Sequence[bytes], stamp: bytes) -> None: ...


class DeadLetters(Protocol):
    async def list(self, namespace: str, limit: int, offset: int) -> Sequence[DeadLetter]: ...
    async def read(self, namespace: str, id: str) -> bytes: ...
    async def replay(self, namespace: str, ids: Sequence[str] | None) -> int: ...


class NoKafka:
    """Stands in for both where `api` runs only to serve memory."""

    _REASON = "this process has no Kafka: set AWMD_KAFKA, or use `awmd up`"

    async def send(self, runs: Sequence[bytes], stamp: bytes) -> None:
        raise Transient(self._REASON)

    async def list(self, namespace: str, limit: int, offset: int) -> Sequence[DeadLetter]:
        raise Transient(self._REASON)

    async def read(self, namespace: str, id: str) -> bytes:
        raise Transient(self._REASON)

    async def replay(self, namespace: str, ids: Sequence[str] | None) -> int:
        raise Transient(self._REASON)


@dataclass(frozen=True)
class Services:
    options: WebOptions
    store: Store
    editor: Editor
    serving: Serving
    gate: Gate
    intake: Intake
    dead_letters: DeadLetters
    replay_runs: int
    redaction: Redaction
    # When Kafka will have deleted the runs, and the events, that it holds at that moment. It blocks.
    kafka_expiries: Callable[[datetime], tuple[datetime | None, datetime | None]]

    @property
    def redact_patterns(self) -> Patterns:
        return self.redaction.patterns
