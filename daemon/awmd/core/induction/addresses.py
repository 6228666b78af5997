"""URLs with slots for what belongs to one run. The host always stays in sight."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from urllib.parse import unquote, unquote_plus, urljoin, urlsplit

from awmd.core.model.hosts import host_of
from awmd.core.retrieval.terms import word_set, words
from awmd.core.text import slots
from awmd.core.text.secrets import REDACTED

# Gives the slot for a piece of a URL, or None to keep it. Its last argument names a piece that must go.
SlotFor = Callable[[str, str | None], str | None]

_BEFORE_A_PERSON = word_set("u user users profile profiles member members people author")
_PAGES_OF_ANYONE = word_set("add create edit index list login me new settings")
_BARE_HOST = re.compile(r"[\w-]+(\.[\w-]+)*(\.(?!html?|php|aspx?|jsp)[a-z]{2,}|:\d+|\.\d+)(?=[/?#]|$)", re.I)
_ORIGIN = re.compile(r"https?://[^/?#]*")
_MAX_URL_CHARS = 2000
_MAX_SEGMENTS = 10


def resolve(address: str, page: str | None) -> str:
    """Where a `goto` leads, as a browser would read it."""
    address = re.sub(r"[\t\r\n]", "", address[:_MAX_URL_CHARS].strip()).replace("\\", "/")
    if address.startswith("//") or _BARE_HOST.match(address):
        return f"https://{address.lstrip('/')}"
    address = re.sub(r"(?i)^(https?):/*", r"\1://", address)
    try:
        return urljoin(page or "", address)
    except ValueError:
        return address


@lru_cache(maxsize=4096)
def _parts(url: str) -> tuple[str, tuple[str, ...], str] | None:
    """The origin, the path's segments and the query. A fragment counts as path only where it is a route."""
    # A mark's brackets would be read as those of an IPv6 host.
    url = re.sub(r"^(\w+://)[^/]*@", r"\1", url)
    try:
        parts = urlsplit(url)
    except ValueError:
        return None
    host = host_of(url)
    if host is None and (parts.scheme or parts.netloc):
        return None
    route = f"#{parts.fragment.partition('?')[0]}" if parts.fragment.startswith(("/", "!/")) else ""
    segments = f"{parts.path.lstrip('/')}{route}".split("/")[:_MAX_SEGMENTS]
    return f"{parts.scheme}://{host}" if host else "", tuple(segments), parts.query


def template(url: str, slot_for: SlotFor, *, with_query: bool = False) -> str | None:
    """None for what is not a web address."""
    parts = _parts(url[:_MAX_URL_CHARS])
    if parts is None:
        return None
    origin, segments, query = parts
    path = [
        (segment and slot_for(unquote(segment), _data_name(segment, before))) or slots.escape(segment)
        for before, segment in zip(("", *segments), segments, strict=False)
    ]
    address = f"{slots.escape(origin)}/{'/'.join(path)}"
    if not (with_query and query):
        return address
    fields = [field.partition("=") for field in query.split("&")[:_MAX_SEGMENTS]]
    return f"{address}?" + "&".join(
        f"{key}={slot_for(unquote_plus(value), '_'.join(words(key)) or 'value') if value else ''}"
        for key, _, value in fields
        if re.fullmatch(r"[A-Za-z_.\[\]-]{1,30}", key) and not slot_for(key, None)
    )


@lru_cache(maxsize=8192)
def _data_name(segment: str, before: str) -> str | None:
    """A name for the slot, if the segment looks like an id, a title or a person."""
    if mark := REDACTED.search(unquote(segment)):
        return mark[1]
    if segment.startswith(("@", "~")) or (before in _BEFORE_A_PERSON and segment not in _PAGES_OF_ANYONE):
        return "user"
    if re.search(r"\d", segment) and not re.fullmatch(r"v\d|[a-z]+\d[a-z]*|step-?\d", segment):
        return "id"
    if len(segment) > 40 or len(words(segment)) > 4 or len(re.findall("[a-z][A-Z]", segment)) > 2:
        return "slug"
    return None


def origin_of(address: str | None) -> str:
    found = _ORIGIN.match(address or "")
    return found[0] if found else ""


def relative(address: str, origin: str) -> str:
    """Only the path, if the address is at this origin."""
    return address[len(origin) :] if origin_of(address) == origin else address


def generalised(address: str, others: Sequence[str]) -> str:
    """With a slot for each segment in which a like address differs. Unlike addresses are passed over."""
    origin = origin_of(address)
    segments = relative(address, origin).split("/")
    for other in others:
        theirs = relative(other, origin_of(other)).split("/")
        if len(theirs) != len(segments):
            continue
        pairs = enumerate(zip(segments, theirs, strict=True))
        differing = [at for at, (a, b) in pairs if a != b and not slots.names(a)]
        if len(differing) == 1 and differing[0] > 1:
            segments[differing[0]] = "{name}"
    return origin + "/".join(segments)
