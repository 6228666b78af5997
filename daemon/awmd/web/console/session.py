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
_NOTICE_COOKIE = "awmd_notice"
_NOTICE_SECONDS = 60
# With this, a cookie stays under a browser's 4 kB.
_NOTICE_BYTES = 2500
# The editor has under twenty for each step.
_MOST_FIELDS = 5000


class Session:
    """A login is the token's secret, encrypted with its digest.

    So neither a copy of the cookie nor a copy of the store gives the token away, or makes a new login.
    """

    def __init__(self, request: Request) -> None:
        self._request = request
        self._cookie = request.cookies.get(COOKIE) or secrets.token_urlsafe()
        self.new_notice: str | None = None
        self._has_shown_notice = False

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

    def leave_notice(self, text: str) -> None:
        """For this browser's next page. It is not in the address, so that no link can put words on a page."""
        self.new_notice = text

    def take_notice(self) -> str | None:
        if self._request.method != "GET" or not (sealed := self._request.cookies.get(_NOTICE_COOKIE)):
            return None
        self._has_shown_notice = True
        try:
            return self._own_cipher().decrypt(sealed.encode(), _NOTICE_SECONDS).decode(errors="ignore")
        except InvalidToken:
            return None

    def save(self, response: Response) -> None:
        request = self._request
        # Behind a proxy that ends TLS, only the browser's own header tells.
        secure = request.url.scheme == "https" or request.headers.get("origin", "").startswith("https:")
        if self._cookie != request.cookies.get(COOKIE):
            response.set_cookie(COOKIE, self._cookie, httponly=True, samesite="lax", secure=secure)
        if self.new_notice:
            sealed = self._own_cipher().encrypt(self.new_notice.encode()[:_NOTICE_BYTES]).decode()
            response.set_cookie(_NOTICE_COOKIE, sealed, httponly=True, samesite="lax", secure=secure)
        elif self._has_shown_notice:
            response.delete_cookie(_NOTICE_COOKIE)

    def _own_cipher(self) -> Fernet:
        return _cipher(digest_of(f"notice {self._cookie}"))


def _handle(digest: str) -> str:
    return digest_of(digest)[:16]


def _cipher(digest: str) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(bytes.fromhex(digest)))
