"""Short names for things, which hold none of their text."""

import hashlib
from collections.abc import Hashable
from functools import lru_cache


@lru_cache(maxsize=16_384)
def mark(*parts: Hashable) -> str:
    """The same in every process, so it may be stored."""
    return hashlib.sha256(repr(parts).encode(errors="replace")).hexdigest()[:12]
