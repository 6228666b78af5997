"""A dead letter on its topic: the bytes as the value, and the DeadLetter as JSON in a header.

A later record with the same id and `replayed` set marks it. That record has no bytes.
"""

import hashlib
from collections.abc import Callable, Iterable
from datetime import UTC, datetime

from faust.types import Message
from pydantic import ValidationError
from pydantic_core import from_json

from awmd.core.model.dead_letters import DeadLetter
from awmd.core.model.errors import Defect, Invalid, TooLarge
from awmd.core.model.runs import DEFAULT_NAMESPACE, MAX_RUN_BYTES, Name, Reported, parse_json
from awmd.core.shared.urls import host_of
from awmd.stream.publisher import Publisher, Record
from awmd.stream.topics import Stage, Topic

LETTER = "awmd-letter"
# The key that the message had, which keeps a replay with the rest of its site.
KEY = "awmd-key"
MAX_KEY_BYTES = 2048
MAX_REASON_CHARS = 500
TRUNCATED_BYTES = 64 * 1024
_MAX_DESCRIBED_CHARS = 300

Redact = Callable[[bytes], bytes]


class _Addressed(Reported):
    namespace: Name = DEFAULT_NAMESPACE


class _Described(Reported):
    """Any field may be what is wrong with the run."""

    id: object = None
    site: object = None
    goal: object = None
    steps: object = None


def letter_for(message: Message, stage: Stage, reason: str) -> DeadLetter:
    """A message that is delivered twice gets the same id."""
    origin = f"{message.topic} {message.partition} {message.offset} {message.timestamp}"
    raw = message.value or b""
    namespace = _namespace(raw, stage)
    return DeadLetter(
        id=hashlib.sha256(origin.encode()).hexdigest()[:16],
        namespace=namespace or DEFAULT_NAMESPACE,
        unaddressed=namespace is None,
        stage=stage.name,
        reason=reason[:MAX_REASON_CHARS].encode(errors="replace").decode(),
        at=datetime.now(UTC),
        size=len(raw),
    )


def contents(letter: DeadLetter, message: Message, redact: Redact | None) -> tuple[DeadLetter, bytes, bytes]:
    """The letter, with the bytes and the key that go with it."""
    if not redact:
        return letter, message.value or b"", (message.key or b"")[:MAX_KEY_BYTES]
    # Another producer's key may hold anything, and a replay does not need it.
    try:
        return letter, redact(message.value or b""), b""
    except Defect:
        return letter.model_copy(update={"truncated": True}), b"", b""


async def post(publisher: Publisher, topic: Topic, letter: DeadLetter, raw: bytes, key: bytes) -> None:
    try:
        await publisher.send(topic, [record_of(letter, raw, key)])
    except TooLarge:
        truncated = letter.model_copy(update={"truncated": True})
        await publisher.send(topic, [record_of(truncated, raw[:TRUNCATED_BYTES], key)])


def record_of(letter: DeadLetter, raw: bytes = b"", key: bytes = b"") -> Record:
    """A run's words stand only in the bytes, so that no mark keeps them for longer."""
    header = letter.model_dump_json(exclude={"site", "run", "goal"}).encode()
    return Record(raw, letter.id.encode(), [(LETTER, header), (KEY, key)])


def letter_in(headers: Iterable[tuple[str, bytes | None]]) -> DeadLetter | None:
    """None for what somebody else wrote to the topic."""
    try:
        return DeadLetter.model_validate_json(dict(headers).get(LETTER) or b"")
    except ValidationError:
        return None


def described(letter: DeadLetter, raw: bytes) -> DeadLetter:
    """With what its stored bytes say of their run."""
    try:
        fields, _ = _run_in(raw, letter.stage)
        run = _Described.model_validate(fields)
    except Exception:  # As in `_namespace`.
        return letter
    steps = [step for step in run.steps if isinstance(step, dict)] if isinstance(run.steps, list) else []
    host = next(filter(None, (host_of(_text(step.get("url")) or "") for step in steps)), None)
    site = _text(run.site) or host
    return letter.model_copy(
        update={"site": site and site.lower(), "run": _text(run.id), "goal": _text(run.goal)}
    )


def _text(value: object) -> str | None:
    return str(value).strip()[:_MAX_DESCRIBED_CHARS] or None if isinstance(value, str | int) else None


def _namespace(raw: bytes, stage: Stage) -> str | None:
    """None where it may be any. A message that was cut off names one only if it got that far."""
    try:
        document, is_whole = _run_in(raw, stage.name)
        addressed = _Addressed.model_validate(document)
        return addressed.namespace if is_whole or addressed.model_fields_set else None
    except Exception:  # Also the bug that made it a dead letter, if that is in parsing.
        return None


def _run_in(raw: bytes, stage: str) -> tuple[object, bool]:
    """Its JSON, and whether that is whole."""
    try:
        document, is_whole = parse_json(raw[: 2 * MAX_RUN_BYTES]), True
    except Invalid:
        document, is_whole = from_json(raw[: 2 * MAX_RUN_BYTES], allow_partial=True), False
    if stage == "model" and isinstance(document, dict):
        document = document.get("run", document)
    return document, is_whole
