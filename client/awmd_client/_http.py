"""Requests to one daemon."""

import ssl
import time
import urllib.request
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import urlsplit

_MAX_ANSWER_BYTES = 32 * 1024 * 1024
_LOOPBACK = ("127.0.0.1", "localhost", "::1")


@dataclass(frozen=True)
class Answer:
    status: int
    etag: str | None
    body: bytes

    def __str__(self) -> str:
        return f"HTTP {self.status}: {' '.join(self.body[:200].decode(errors='replace').split())}"


class Endpoint:
    def __init__(self, url: str, token: str | None) -> None:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError("the daemon's address must begin with http:// or https://")
        self.url = url.rstrip("/")
        token = (token or "").strip()
        if not (token.isascii() and token.isprintable()):
            raise ValueError("the token must be printable ASCII")
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}
        # No redirect handler: a redirect would carry the token elsewhere.
        self._opener = urllib.request.OpenerDirector()
        self._opener.add_handler(urllib.request.ProxyHandler({} if parts.hostname in _LOOPBACK else None))
        self._opener.add_handler(urllib.request.HTTPHandler())
        # Given none, Python before 3.12 reads the system's certificates again for every request.
        context = ssl.create_default_context() if parts.scheme == "https" else None
        self._opener.add_handler(urllib.request.HTTPSHandler(context=context))

    def request(
        self, path: str, *, timeout: float, headers: Mapping[str, str], body: bytes | None = None
    ) -> Answer:
        """Any status is an answer. Raises OSError or HTTPException where there is none."""
        deadline = time.monotonic() + timeout
        request = urllib.request.Request(self.url + path, body, {**self._headers, **headers})
        with self._opener.open(request, timeout=timeout) as response:
            content = bytearray()
            while chunk := response.read1(65536):
                content += chunk
                if time.monotonic() > deadline or len(content) > _MAX_ANSWER_BYTES:
                    raise TimeoutError("the answer does not end")
            return Answer(response.status, response.headers.get("ETag"), bytes(content))
