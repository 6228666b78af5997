"""What holds for every request: its origin, its size, the headers of its answer, and its metrics."""

import time
from urllib.parse import urlsplit

from fastapi import HTTPException
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from awmd.core.model.runs import MAX_RUN_BYTES
from awmd.telemetry import metrics
from awmd.web.gate import Gate, bearer_of, unauthenticated
from awmd.web.options import MIB, WebOptions, is_address, is_loopback

_ORDINARY_BODY_BYTES = MIB


class Guard:
    def __init__(self, app: ASGIApp, options: WebOptions, gate: Gate | None) -> None:
        self._app = app
        self._options = options
        self._gate = gate

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started = time.perf_counter()

        def count(status: int) -> None:
            route = getattr(scope.get("route"), "path", "other")
            metrics.HTTP_REQUESTS.labels(route, status).inc()
            metrics.HTTP_SECONDS.labels(route).observe(time.perf_counter() - started)

        async def send_counted(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), (b"x-content-type-options", b"nosniff")]
                count(message["status"])
            await send(message)

        headers, limit = Headers(scope=scope), self._body_limit(scope["path"])
        has_api_body = scope["method"] != "GET" and scope["path"].startswith("/v1/")
        stranger = self._stranger(headers) if has_api_body else None
        if refusal := self._foreign(headers) or stranger or _declared_too_large(headers, limit):
            answer = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
            await answer(scope, receive, send_counted)
            return
        if has_api_body:
            # Bodies here are always JSON, whatever `curl -d` calls them.
            MutableHeaders(scope=scope)["content-type"] = "application/json"
        try:
            await self._app(scope, _limited(receive, limit), send_counted)
        except Exception:
            # Starlette answers these further out.
            count(500)
            raise

    def _body_limit(self, path: str) -> int:
        if path == "/v1/runs":
            return self._options.max_body_bytes
        return MAX_RUN_BYTES + MIB if path == "/mcp" or path.endswith("/import") else _ORDINARY_BODY_BYTES

    def _stranger(self, headers: Headers) -> HTTPException | None:
        """FastAPI reads and parses a body before it checks the route's token."""
        secret = bearer_of(headers.get("authorization"))
        return unauthenticated(secret) if self._gate and not self._gate.find(secret) else None

    def _foreign(self, headers: Headers) -> HTTPException | None:
        options, host, origin = self._options, headers.get("host", "").lower(), headers.get("origin")
        # With no token to ask for, only the name tells a local caller from a page that rebinds DNS.
        if (self._gate is None or self._gate.is_open) and not self._is_own(_hostname(f"//{host}")):
            return HTTPException(403, "the Host header is foreign: list it in AWMD_ALLOWED_HOSTS")
        own_origins = (f"http://{host}", f"https://{host}")
        if origin and origin.lower() not in own_origins and _hostname(origin) not in options.allowed_hosts:
            return HTTPException(403, "the Origin header is foreign: list it in AWMD_ALLOWED_HOSTS")
        return None

    def _is_own(self, name: str) -> bool:
        options = self._options
        if is_loopback(name) or name in options.allowed_hosts:
            return True
        # Beyond loopback, our names are unknown until they are listed, and probes come by address.
        return not is_loopback(options.host) and (
            not options.allowed_hosts or not self._gate or is_address(name)
        )


def _declared_too_large(headers: Headers, limit: int) -> HTTPException | None:
    length = headers.get("content-length", "")
    return _too_large(limit) if length.isdecimal() and int(length) > limit else None


def _limited(receive: Receive, limit: int) -> Receive:
    received = 0

    async def receive_counted() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > limit:
            raise _too_large(limit)
        return message

    return receive_counted


def _too_large(limit: int) -> HTTPException:
    return HTTPException(413, f"the body is larger than the limit of {limit:,} bytes")


def _hostname(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""
