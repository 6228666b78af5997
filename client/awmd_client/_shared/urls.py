"""The one way to read an address. Nothing here raises, whatever the text."""

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from .names import Reading, fill
from .templates import START, spelled
from .templates import names as slots_in
from .words import plain

# RFC 3986, appendix B.
_PARTS = re.compile(r"([a-zA-Z][a-zA-Z0-9+.-]*://[^/?#]*)?([^?#]*)(?:\?([^#]*))?(?:#(.*))?", re.DOTALL)
_DEFAULT_PORTS = {"http": 80, "https": 443}
_MAX_HOST_CHARS = 200


class Address(NamedTuple):
    # Such as https://shop.example. Empty for a relative address.
    origin: str
    path: str
    query: str
    fragment: str

    @property
    def page(self) -> str:
        """The path. A fragment belongs to it only where it is a route."""
        is_route = self.fragment.startswith(("/", "!/"))
        return (self.path or "/") + (f"#{self.fragment.partition('?')[0]}" if is_route else "")


@lru_cache(maxsize=8192)
def parse(url: str) -> Address:
    origin, path, query, fragment = _PARTS.findall(url.strip())[0]
    return Address(origin.lower(), path, query, fragment)


@lru_cache(maxsize=16_384)
def segments(url: str) -> tuple[str, ...]:
    """Those of its page, decoded and without letter case."""
    return tuple(segment.casefold() for segment in _as_written(url))


def _as_written(url: str) -> list[str]:
    return [unquote(segment) for segment in parse(url).page.strip("/").split("/")]


def is_open_segment(segment: str) -> bool:
    """`*` stands for one that differs from run to run."""
    return segment == "*" or bool(slots_in(segment))


def path_fits(template: str, url: str, reading: Reading | None = None) -> bool:
    """An open segment fits any. With a reading, a slot fits only the words of its argument."""

    def fits(wanted: str, found: str) -> bool:
        if reading and slots_in(wanted) and reading.can_bind(wanted):
            return plain(reading.bind(wanted)) == plain(found)
        return is_open_segment(wanted) or fill(wanted, {}).casefold() == found.casefold()

    ours, theirs = _as_written(template), _as_written(url)
    return len(ours) == len(theirs) and all(map(fits, ours, theirs))


def start_values(url: str) -> dict[str, str]:
    address = parse(url)
    route = address.fragment.partition("?")[0] if address.fragment.startswith(("/", "!/")) else ""
    segments = filter(None, f"{address.path}/{route}".split("/"))
    parts = [*enumerate(map(unquote, segments)), *parse_qsl(address.query)]
    return {spelled(START, re.sub(r"\W", "_", str(place))): text for place, text in parts}


def beyond(page: str, address: str) -> str | None:
    """What an address adds to a page's path: /cancel for /orders/7 and /orders/7/cancel."""
    own = page.rstrip("/")
    return address[len(own) :] if own and address.startswith(f"{own}/") and address != page else None


def host_of(url: str) -> str | None:
    """`host` or `host:port` of a web address. None for anything else, such as about:blank."""
    try:
        # Browsers read a backslash as a slash, and `urlsplit` does not.
        parts = urlsplit(url.strip().replace("\\", "/"))
        host, port = parts.hostname, parts.port
    except ValueError:
        return None
    if parts.scheme not in _DEFAULT_PORTS or not host or not host.isprintable():
        return None
    host = f"[{host}]" if ":" in host else host
    host = host if port in (None, _DEFAULT_PORTS[parts.scheme]) else f"{host}:{port}"
    return host if len(host) <= _MAX_HOST_CHARS else None
