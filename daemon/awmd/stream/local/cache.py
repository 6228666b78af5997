"""The user's cache folder, which every start on a machine shares."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path

from awmd.core.model.errors import AwmdError


def cache_folder(name: str) -> Path:
    return user_cache_path("awmd") / name


@contextmanager
def filling(folder: Path) -> Iterator[None]:
    """One process fills a folder at a time. The others wait, and then find it filled."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
    except OSError as error:
        raise AwmdError(f"cannot write to the cache {folder}: {error.strerror}") from error
