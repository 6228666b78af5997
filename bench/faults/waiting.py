import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

import httpx2
import psycopg

from awmd.core.model.errors import Transient

# Far beyond any recovery, so that only a fleet that will never recover reaches it.
PATIENCE_SECONDS = 600


async def until(what: str, condition: Callable[[], Awaitable[object]]) -> None:
    """Something that does not answer has not met the condition yet. Raises TimeoutError."""
    rest = 0.1
    try:
        async with asyncio.timeout(PATIENCE_SECONDS):
            while True:
                with suppress(Transient, httpx2.HTTPError, psycopg.OperationalError):
                    if await condition():
                        return
                await asyncio.sleep(rest)
                # Asking takes processor time from what is being waited for.
                rest = min(1.1 * rest, 2)
    except TimeoutError:
        raise TimeoutError(f"waited {PATIENCE_SECONDS} s for {what}") from None
