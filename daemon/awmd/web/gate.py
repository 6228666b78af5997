"""Turns a secret into a token, or refuses it."""

import asyncio
import math
import time
from collections.abc import Iterable
from contextlib import suppress

from fastapi import HTTPException

from awmd.core.model.errors import Invalid, Transient
from awmd.core.model.tokens import EVERY_NAMESPACE, SCOPES, Token, digest_of
from awmd.store.store import Store
from awmd.web.options import WebOptions, is_loopback

ANONYMOUS = Token(name="anonymous", scopes=SCOPES, namespaces=(EVERY_NAMESPACE,))
METRICS = Token(name="AWMD_METRICS_TOKEN", scopes=(), namespaces=(EVERY_NAMESPACE,))
_ADMIN = Token(name="AWMD_ADMIN_TOKEN", scopes=SCOPES, namespaces=(EVERY_NAMESPACE,))
_REFRESH_SECONDS = 0.5


class Gate:
    def __init__(self, store: Store, options: WebOptions, *, trusted: Token | None = None) -> None:
        """`trusted` stands for every caller: a command that has opened the store needs no token."""
        self._store = store
        self._options = options
        self._trusted = trusted
        self._may_be_open = is_loopback(options.host) or options.allow_anyone_without_token
        given = ((options.admin_token, _ADMIN), (options.metrics_token, METRICS))
        self._configured = {digest_of(secret.get_secret_value()): token for secret, token in given if secret}
        self._tokens = store.tokens.by_digest() | self._configured
        # By token name: the requests that it may still make at once, and when that was worked out.
        self._allowances: dict[str, tuple[float, float]] = {}

    @property
    def is_open(self) -> bool:
        """No token is asked for. A store that loses its tokens does not open a public address."""
        return self._trusted is not None or (self._may_be_open and self._has_no_tokens())

    @property
    def digests(self) -> Iterable[str]:
        return self._tokens.keys()

    def check_exposure(self) -> None:
        if self._has_no_tokens() and not self._may_be_open:
            raise Invalid(
                f"refusing to listen on {self._options.host} with no tokens: "
                "make one with `awmd token create`, set AWMD_ADMIN_TOKEN, "
                "or pass --allow-anyone-without-token"
            )

    def find(self, secret: str | None) -> Token | None:
        if self.is_open:
            return self._trusted or ANONYMOUS
        token = self._tokens.get(digest_of(secret)) if secret else None
        return token if token and not token.revoked_at else None

    def admit(self, secret: str | None) -> Token:
        """Raises a 401 or a 429."""
        token = self.find(secret)
        if not token:
            raise unauthenticated(secret)
        if not self.is_open:
            self._charge(token)
        return token

    async def keep_fresh(self) -> None:
        """While the store is away, the tokens last read stay valid, so that memory is still served."""
        while True:
            await asyncio.sleep(_REFRESH_SECONDS)
            with suppress(Transient):
                self._tokens = await asyncio.to_thread(self._store.tokens.by_digest) | self._configured

    def _has_no_tokens(self) -> bool:
        return all(token is METRICS for token in self._tokens.values())

    def _charge(self, token: Token) -> None:
        rate, now = self._options.rate_limit, time.monotonic()
        burst = max(1.0, 2 * rate)
        allowance, then = self._allowances.get(token.name, (burst, now))
        allowance = min(burst, allowance + (now - then) * rate)
        if allowance < 1:
            wait = str(math.ceil((1 - allowance) / rate))
            raise HTTPException(429, f"this token may make {rate:g} requests a second", {"Retry-After": wait})
        self._allowances[token.name] = (allowance - 1, now)


def unauthenticated(secret: str | None) -> HTTPException:
    detail = "the token is unknown or revoked" if secret else "a token is needed: set AWMD_TOKEN"
    return HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})


def bearer_of(authorization: str | None) -> str | None:
    scheme, _, secret = (authorization or "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else None
