"""What a recorder saw of a run's requests and its answer, for redaction and for the limits on it."""

from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

from awmd.core.model.runs import Run
from awmd.core.text import secrets

Held = TypeVar("Held")

# With more, a run passes on none of it, and so teaches guidance and no contract.
MAX_CHARS = 400_000
_SHORTEST_SECRET = 4


def texts_of(held: object) -> Iterator[str]:
    if isinstance(held, str):
        yield held
    elif isinstance(held, tuple) or is_dataclass(held):
        for part in held if isinstance(held, tuple) else vars(held).values():
            yield from texts_of(part)


def with_texts(held: Held, change: Callable[[str], str]) -> Held:
    changed: Any = held
    if isinstance(held, str):
        changed = change(held)
    elif isinstance(held, tuple):
        changed = tuple(with_texts(part, change) for part in held)
    elif is_dataclass(held) and not isinstance(held, type):
        changed = replace(
            held, **{one.name: with_texts(getattr(held, one.name), change) for one in fields(held)}
        )
    return changed  # type: ignore[no-any-return]


def secret_fields(run: Run) -> Iterator[tuple[str, str]]:
    """Each value of a write whose field is named like a secret, with its kind. A flag is none."""
    writes = (write for step in run.steps if step.evidence for write in step.evidence.writes)
    for field in (one for write in writes for one in write.data if one.kind != "tick"):
        value, kind = (
            field.value or "",
            secrets.kind_of_field(field.name.replace("[", " ").replace("]", "")[:200]),
        )
        is_flag = len(value) < _SHORTEST_SECRET or value in ("true", "false", "null")
        if kind and not is_flag and secrets.can_be(value, kind):
            yield value, kind
