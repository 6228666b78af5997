"""Who may do what."""

import hashlib
from datetime import datetime
from typing import Literal, get_args

from awmd.core.model.evidence import Value

Scope = Literal["read", "send", "vouch", "operate"]
SCOPES: tuple[Scope, ...] = get_args(Scope)
EVERY_NAMESPACE = "*"


class Token(Value):
    name: str
    scopes: tuple[Scope, ...]
    namespaces: tuple[str, ...]
    created_at: datetime | None = None
    revoked_at: datetime | None = None

    def covers(self, namespace: str) -> bool:
        return namespace in self.namespaces or EVERY_NAMESPACE in self.namespaces

    def grants(self, scope: Scope) -> bool:
        """Whoever may operate can edit memory outright, so that scope includes the others."""
        return scope in self.scopes or "operate" in self.scopes


def digest_of(secret: str) -> str:
    """Secrets are long and random, so a fast hash with no salt is enough."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
