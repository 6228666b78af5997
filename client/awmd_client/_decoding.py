"""JSON as dataclasses, and back."""

from collections.abc import Callable
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

Decoded = TypeVar("Decoded")

_hints: Callable[[Any], dict[str, Any]] = cache(get_type_hints)


def decoded(kind: type[Decoded], document: Any) -> Decoded:
    """Unknown fields are ignored, and null means absent. Raises TypeError or AttributeError for the rest."""
    given = ((name, hint) for name, hint in _hints(kind).items() if document.get(name) is not None)
    return kind(**{name: _value(hint, document[name]) for name, hint in given})


def _value(hint: Any, value: Any) -> Any:
    if get_origin(hint) is tuple:
        return tuple(_value(get_args(hint)[0], item) for item in value)
    inner = next(
        (one for one in (hint, *get_args(hint)) if isinstance(one, type) and is_dataclass(one)), None
    )
    return decoded(inner, value) if inner else value


def encoded(value: Any) -> Any:
    """Without the fields that have their defaults."""
    if is_dataclass(value):
        given = ((one.name, getattr(value, one.name), one.default) for one in fields(value))
        return {name: encoded(held) for name, held, default in given if held != default}
    return list(map(encoded, value)) if isinstance(value, tuple | list) else value
