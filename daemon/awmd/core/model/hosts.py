"""Which site a run belongs to."""

from collections.abc import Mapping
from fnmatch import fnmatchcase

from awmd.core.model.errors import Invalid
from awmd.core.model.runs import Run
from awmd.core.shared.urls import host_of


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
