"""Putting a row of the history into words is slow, so a search first passes over those that cannot match.

A row's words come from its own JSON, from the names of workflows, from a run's goal, or from the console.
"""

import re
from bisect import bisect_right
from collections.abc import Callable

from awmd.core.site.history import Version
from awmd.store.sites import SiteRow
from awmd.web.console.history import OWN_WORDS, ended_canary
from awmd.web.console.visit import Visit

# Both stores compare these without letter case, and JSON leaves them as they are.
_WORD = re.compile(r"[a-z0-9]+(?:[-_][a-z0-9]+)*")
# A version, a step or a count.
_NUMBER = re.compile(r"v\d*|\d{1,3}")


def clue_in(search: str) -> str:
    """A word that every row which matches has from the store. Empty if there is none."""
    words = _WORD.findall(search.lower())
    return max(
        (one for one in words if one not in OWN_WORDS and not _NUMBER.fullmatch(one)), key=len, default=""
    )


def sites_naming(visit: Visit, site: SiteRow | None, clue: str) -> set[int]:
    """The ids of the sites whose events may have it in a workflow's name."""
    named = (
        visit.services.store.versions.named(visit.namespace, site.id if site else None, clue) if clue else []
    )
    return {site_id for site_id, _ in named}


def version_sieve(visit: Visit, site: SiteRow, clue: str) -> Callable[[Version], bool]:
    """False for a version that cannot have it."""
    if not clue:
        return lambda _: True
    store = visit.services.store
    ids = {id for _, id in store.versions.named(visit.namespace, site.id, clue)}
    edges, runs = store.versions.changing(site.id, ids), store.runs.ids_with(site.id, clue)

    def may_have(one: Version) -> bool:
        return (
            clue in f"{one.version} {one.kind} {one.reason} {one.actor} {one.runs}".lower()
            or clue in f"{one.added} {one.revised} {one.removed} {ended_canary(one)}"
            or not runs.isdisjoint(one.runs)
            or bisect_right(edges, one.parent) < bisect_right(edges, one.version)
            or any(id in one.reason for id in ids)
        )

    return may_have
