"""What is different in a child process.

It inherits its parent's locks but not the threads that would release them, and it may never run `atexit`.
"""

# A socket imports this at its first use, and a child forked meanwhile would wait on the import for ever.
import encodings.idna  # noqa: F401
import multiprocessing.util
import os
import weakref
from collections.abc import Callable
from typing import Protocol


class Renewable(Protocol):
    def renew(self) -> None:
        """Makes its locks afresh, and forgets its threads."""


_watched: "weakref.WeakSet[Renewable]" = weakref.WeakSet()


def renew_now_and_after_fork(owner: Renewable) -> None:
    owner.renew()
    _watched.add(owner)


def is_killed_with_its_parent() -> bool:
    """As the workers of a `multiprocessing.Pool` are, at the end of its `with` block."""
    return multiprocessing.current_process().daemon


def at_worker_exit(callback: Callable[[], None]) -> None:
    """A child of `multiprocessing` runs these in place of `atexit`. Any other process is left alone."""
    if multiprocessing.parent_process():
        multiprocessing.util.Finalize(None, callback, exitpriority=0)


def _renew_all() -> None:
    for owner in list(_watched):
        owner.renew()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_all)
