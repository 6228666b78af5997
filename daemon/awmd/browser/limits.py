"""Where the prober may go, and what it must leave alone."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self
from urllib.parse import unquote_plus, urlsplit

from awmd.core.shared.urls import host_of

_RISKY = re.compile(
    r"\b(?:(?:log|sign) ?(?:me )?(?:out|off)|end ?session|disconnect|switch user|impersonate"
    r"|del|delete|remove|erase|destroy|discard|trash|purge|wipe|empty|clear|reset|revoke|terminate|cancel"
    r"|deactivate|disable|unsubscribe|unpublish|close account"
    r"|pay|buy|purchase|check ?out|(?:place|complete|submit) (?:\w+ )?order|order now"
    r"|add ?to ?(?:cart|basket)|charge|donate|transfer|withdraw|refund|subscribe|confirm|approve"
    r"|abmelden|ausloggen|löschen|entfernen|(?:be)?zahlen|kaufen|kasse|déconne\w+|deconne\w+|supprimer|payer"
    r"|acheter|cerrar sesi[oó]n|salir|eliminar|borrar|pagar|comprar|sair|excluir|esci|elimina|uitloggen"
    r"|verwijderen|выйти|выход|удалить|оплатить|купить)\b"
    r"|log(?:out|off)|signout|\bdelete(?!d)|退出|注销|删除|支付|购买|ログアウト|削除|購入|[🗑💳]"
)
_WORD_BREAK = re.compile(r"[^\w🗑💳]+|_|(?<=[a-z])(?=[A-Z0-9])")
_ASSET = re.compile(r"\.(?:m?js|css|wasm)$")


def looks_risky(text: str) -> bool:
    """Whether a name or an address looks like signing out, deleting or paying. It errs towards yes."""
    return bool(_RISKY.search(_WORD_BREAK.sub(" ", unquote_plus(text)).lower()))


def origin_of(url: str) -> str | None:
    """None for all but plain web addresses. One with a user name reads differently to different parsers."""
    host = host_of(url)
    if not host or re.match(r"[^/]*//[^/?#]*[@\\]", url):
        return None
    return f"{urlsplit(url.strip()).scheme}://{host}"


@dataclass(frozen=True)
class Limits:
    origins: tuple[str, ...]
    test_copy: bool = False

    @classmethod
    def of(cls, listed: Iterable[str], test_copy: bool) -> Self:
        """A bare host means HTTPS."""
        origins = [origin_of(entry if "://" in entry else f"https://{entry}") for entry in listed]
        return cls(tuple(dict.fromkeys(filter(None, origins))), test_copy)

    def allow(self, url: str, method: str = "GET") -> bool:
        if (
            origin_of(url) not in self.origins
            or not (method == "GET" or self.test_copy)
            or method == "DELETE"
        ):
            return False
        parts = urlsplit(url)
        return bool(_ASSET.search(parts.path)) or not looks_risky(
            f"{parts.path} {parts.query} {parts.fragment}"
        )
