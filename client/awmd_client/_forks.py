"""A forked child inherits its parent's locks, but not the threads that would release them."""

# A socket imports this at its first use, and a child forked meanwhile would wait on the import for ever.
import encodings.idna  # noqa: F401
import os
import weakref
from typing import Protocol


class Renewable(Protocol):
    def renew(self) -> None:
        """Makes its locks afresh, and forgets its threads."""


_watched: "weakref.WeakSet[Renewable]" = weakref.WeakSet()


def renew_now_and_after_fork(owner: Renewable) -> None:
    owner.renew()
    _watched.add(owner)


def _renew_all() -> None:
    for owner in list(_watched):
        owner.renew()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_all)
