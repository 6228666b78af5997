"""One cookie carries the login and anchors the CSRF check, so replicas need share nothing but the store."""

import base64
import hashlib
import hmac
import secrets

from cryptography.fernet import Fernet, InvalidToken
from fastapi import HTTPException, Request, Response

from awmd.core.model.tokens import digest_of
from awmd.web.gate import Gate, bearer_of

COOKIE = "awmd_session"
LIFETIME_SECONDS = 12 * 3600
# The editor has eight for each step.
_MOST_FIELDS = 5000


class Session:
    """A login is the token's secret, encrypted with its digest.

    So neither a copy of the cookie nor a copy of the store gives the token away, or makes a new login.
    """

    def __init__(self, request: Request) -> None:
        self._request = request
        self._cookie = request.cookies.get(COOKIE) or secrets.token_urlsafe()

    @property
    def csrf(self) -> str:
        return hashlib.sha256(f"csrf {self._cookie}".encode()).hexdigest()

    async def check_csrf(self) -> None:
        given = (await self._request.form(max_files=0, max_fields=_MOST_FIELDS)).get("csrf")
        if not isinstance(given, str) or not hmac.compare_digest(digest_of(given), digest_of(self.csrf)):
            raise HTTPException(403, "this form is out of date, or from elsewhere: reload its page")

    def secret(self, gate: Gate) -> str | None:
        """A proxy that signs people in may send a token in the header instead."""
        handle, _, sealed = self._cookie.partition(".")
        if digest := next((digest for digest in gate.digests if _handle(digest) == handle), None):
            try:
                return _cipher(digest).decrypt(sealed.encode(), LIFETIME_SECONDS).decode()
            except InvalidToken:
                return None
        return bearer_of(self._request.headers.get("authorization"))

    def sign_in(self, secret: str) -> None:
        digest = digest_of(secret)
        self._cookie = f"{_handle(digest)}.{_cipher(digest).encrypt(secret.encode()).decode()}"

    def sign_out(self) -> None:
        self._cookie = secrets.token_urlsafe()

    def save(self, response: Response) -> None:
        request = self._request
        if self._cookie != request.cookies.get(COOKIE):
            # Behind a proxy that ends TLS, only the browser's own header tells.
            secure = request.url.scheme == "https" or request.headers.get("origin", "").startswith("https:")
            response.set_cookie(COOKIE, self._cookie, httponly=True, samesite="lax", secure=secure)


def _handle(digest: str) -> str:
    return digest_of(digest)[:16]


def _cipher(digest: str) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(bytes.fromhex(digest)))
