"""A double click sends a form twice, and the browser shows only the second answer."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from cachetools import TTLCache
from fastapi import Request, Response
from fastapi.responses import RedirectResponse

from awmd.core.model.tokens import digest_of
from awmd.web.console.session import Session

_MOST_FORMS = 1000
_SECONDS = 60


@dataclass
class _Sending:
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    # Once it has acted: its notice, and the page that it went on to.
    result: tuple[str, str] | None = None


class Repeats:
    """Answers a form that has acted as it was answered then. Only this process's forms are known."""

    def __init__(self) -> None:
        self._sendings: TTLCache[str, _Sending] = TTLCache(_MOST_FORMS, _SECONDS)

    async def answer(
        self, request: Request, session: Session, handle: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        form = await request.form()
        # It differs each time that a page is shown, so the same action from a new page acts again.
        if "shown" not in form:
            return await handle(request)
        key = digest_of(repr((str(request.url), form.multi_items())))
        sending = self._sendings.setdefault(key, _Sending())
        async with sending.turn:
            if sending.result:
                notice, address = sending.result
                session.leave_notice(notice)
                return RedirectResponse(address, 303)
            response = await handle(request)
            if session.new_notice:
                sending.result = session.new_notice, response.headers["location"]
            return response
