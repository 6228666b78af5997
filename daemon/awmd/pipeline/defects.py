"""Keeps a bug that one run or site brings out from stopping the work on all the others."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import structlog
from sqlalchemy.exc import DataError, DBAPIError

from awmd.core.model.errors import AwmdError, Defect
from awmd.telemetry import metrics

_PACKAGE = Path(__file__).parents[1]
_FRAMES_LOGGED = 12

log = structlog.get_logger()


@contextmanager
def contained(stage: str, *expected: type[Exception], **about: str) -> Iterator[None]:
    """Turns an unknown error into a Defect, with that error as its cause. `about` goes to the log.

    Errors of the store pass, as do the `expected` ones: trying again may mend those.
    Put it around the transaction, not inside it, so that the transaction is rolled back.
    """
    try:
        yield
    except Exception as error:
        if isinstance(error, (AwmdError, *expected)):
            raise
        # A DataError is about a value that we sent, and would recur.
        if isinstance(error, DBAPIError) and not isinstance(error, DataError):
            raise
        # Only its type and place, because its message may quote a run that is not redacted yet.
        kind, places = type(error).__name__, _places(error)
        metrics.DEFECTS.labels(stage).inc()
        log.error("a bug in awmd", stage=stage, error=kind, at=places[-_FRAMES_LOGGED:], **about)
        raise Defect(f"a bug in awmd: {kind} in {places[-1]}") from error


def _places(error: Exception) -> list[str]:
    """Its way through awmd's code, the innermost last. That begins in `contained`, so it is never empty."""
    return [
        f"{Path(frame.filename).relative_to(_PACKAGE)}:{frame.lineno} ({frame.name})"
        for frame in traceback.extract_tb(error.__traceback__)
        if Path(frame.filename).is_relative_to(_PACKAGE)
    ]
