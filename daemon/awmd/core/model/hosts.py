"""Which site a run belongs to."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from urllib.parse import urlsplit

from awmd.core.model.errors import Invalid
from awmd.core.model.runs import Run

_DEFAULT_PORTS = {"http": 80, "https": 443}
_MAX_HOST_CHARS = 200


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


def matches(host: str, pattern: str) -> bool:
    """`*` and `?` are wildcards. Brackets are not, because IPv6 hosts have them."""
    return fnmatchcase(host, pattern.replace("[", "[[]"))


def through_aliases(name: str, aliases: Mapping[str, str]) -> str:
    """The site of the most specific alias that matches, or else the name itself."""
    fitting = [pattern for pattern in aliases if matches(name, pattern)]
    if not fitting:
        return name
    return aliases[max(fitting, key=lambda pattern: (len(pattern.replace("*", "")), -len(pattern), pattern))]


def site_of(run: Run, aliases: Mapping[str, str]) -> str:
    name = run.site or next(filter(None, map(host_of, run.urls)), None)
    if not name:
        raise Invalid("site: missing, and the run has no http(s) URL to take it from")
    return through_aliases(name, aliases)
