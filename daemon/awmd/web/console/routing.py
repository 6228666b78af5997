"""What holds for every route of the console: the CSRF check, the headers, and refusals as pages."""

import re
from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import RedirectResponse
from fastapi.routing import APIRoute
from pydantic import ValidationError
from starlette.exceptions import HTTPException

from awmd.core.model.errors import AwmdError
from awmd.core.model.runs import explain
from awmd.web.console.rendering import address, render
from awmd.web.console.session import Session
from awmd.web.problems import explain_request, status_of

# Browsers read `//host` and `/\host` as another site, also with a tab in between.
OWN_ADDRESS = re.compile(r"/(?![/\\])[!-~]*")

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; "
        "base-uri 'none'; frame-ancestors 'none'"
    ),
    # With no-referrer, browsers would send `Origin: null` on our own forms.
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def page_router() -> APIRouter:
    return APIRouter(route_class=_PageRoute, include_in_schema=False)


class _PageRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_as_page(request: Request) -> Response:
            session = request.state.session = Session(request)
            try:
                if request.method == "GET":
                    response = await handle(request)
                else:
                    await session.check_csrf()
                    response = await request.app.state.repeats.answer(request, session, handle)
            except HTTPException as error:
                response = _refusal(request, error.status_code, error.detail)
                response.headers.update(error.headers or {})
            except AwmdError as error:
                response = _refusal(request, status_of(error), str(error))
            except RequestValidationError as error:
                response = _refusal(request, 422, explain_request(error))
            except ValidationError as error:
                response = _refusal(request, 422, explain(error))
            response.headers.update(_HEADERS)
            session.save(response)
            return response

        return handle_as_page


def _form_page(request: Request) -> str | None:
    """The address of the page whose form was refused."""
    referrer = request.headers.get("referer", "") if request.method != "GET" else ""
    _, is_ours, rest = referrer.partition(f"//{request.headers.get('host')}/")
    return f"/{rest}" if is_ours and OWN_ADDRESS.fullmatch(f"/{rest}") else None


def _refusal(request: Request, status: int, detail: str) -> Response:
    if status != 401:
        return render(request, "refusal.html", status, detail=detail, back=_form_page(request))
    wanted = request.scope["raw_path"] + b"?" + request.scope["query_string"]
    back = wanted.decode("latin-1").rstrip("?") if request.method == "GET" else None
    return RedirectResponse(address(["login"], {"next": back}), 303)
