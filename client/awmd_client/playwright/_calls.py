"""All is written once, as coroutines. On a sync page none ever suspends, so `at_once` can run them."""

import inspect
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

Result = TypeVar("Result")


async def done(value: Any) -> Any:
    """The result of a call to either of Playwright's APIs, or to a hook of either kind."""
    return await value if inspect.isawaitable(value) else value


def at_once(coroutine: Coroutine[Any, Any, Result]) -> Result:
    try:
        coroutine.send(None)
    except StopIteration as end:
        return end.value  # type: ignore[no-any-return]
    coroutine.close()
    raise TypeError("Recorder takes a sync page and a sync hook: use AsyncRecorder")


def is_async(page: Any) -> bool:
    return inspect.iscoroutinefunction(page.evaluate)


def listener_of(page: Any, work: Callable[[Any], Coroutine[Any, Any, None]]) -> Callable[[Any], Any]:
    """For an event of this page's Playwright, whichever its API."""
    return work if is_async(page) else lambda subject: at_once(work(subject))


def first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]
