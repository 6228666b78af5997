"""Short names for things, which hold none of their text."""

import hashlib
from collections.abc import Hashable
from functools import lru_cache


@lru_cache(maxsize=16_384)
def mark(*parts: Hashable) -> str:
    """The same in every process, so it may be stored."""
    return hashlib.sha256(repr(parts).encode(errors="replace")).hexdigest()[:12]


def draw(*parts: str) -> float:
    """Uniform in [0, 1), and the same for the same parts, such as a purpose and a run's id."""
    return int.from_bytes(hashlib.sha256("/".join(parts).encode()).digest()[:6]) / 2**48
