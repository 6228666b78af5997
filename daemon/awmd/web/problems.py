"""Every refusal is a status and `{"detail": "one line"}`."""

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.requests import ClientDisconnect

from awmd.core.model.errors import AwmdError, Conflict, Invalid, NotFound, TooLarge, Transient
from awmd.core.model.validation import first_fault

_STATUSES = ((NotFound, 404), (TooLarge, 413), (Invalid, 422), (Conflict, 409), (Transient, 503))


class Problem(BaseModel):
    detail: str


def status_of(error: AwmdError) -> int:
    return next((status for kind, status in _STATUSES if isinstance(error, kind)), 500)


def explain_request(error: RequestValidationError) -> str:
    faults = error.errors()
    if faults[0]["type"] == "json_invalid":
        return "the body is not valid JSON"
    # A place begins with "body", "query" or the like.
    return first_fault([fault | {"loc": fault["loc"][1:] or fault["loc"]} for fault in faults])


def answer_problems(app: FastAPI) -> None:
    @app.exception_handler(AwmdError)
    async def refused(_: Request, error: AwmdError) -> JSONResponse:
        return _problem(str(error), status_of(error))

    @app.exception_handler(RequestValidationError)
    async def malformed(_: Request, error: RequestValidationError) -> JSONResponse:
        return _problem(explain_request(error), 422)

    @app.exception_handler(ClientDisconnect)
    async def cut_off(_: Request, error: ClientDisconnect) -> JSONResponse:
        return _problem("the body was cut off", 400)


def _problem(detail: str, status: int) -> JSONResponse:
    headers = {"Retry-After": "2"} if status == 503 else None
    # The detail may quote a caller's text, with half a surrogate pair in it.
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, status, headers)
