"""Putting a row of the history into words is slow, so a search first passes over those that cannot match.

A row's words come from its own JSON, from the names of workflows, from a run's goal, or from the console.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Container, Iterable

from awmd.core.site.history import Version
from awmd.store.sites import SiteRow
from awmd.web.console.history import OWN_WORDS, ended_canary
from awmd.web.console.visit import Visit

# Both stores compare these without letter case, and JSON leaves them as they are.
_WORD = re.compile(r"[a-z0-9]+(?:[-_][a-z0-9]+)*")
# A version, a step or a count.
_NUMBER = re.compile(r"v\d*|\d{1,3}")
_MOST_TEXTS = 10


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


def version_reader(visit: Visit, site: SiteRow, search: str) -> Callable[[Iterable[int]], list[Version]]:
    """Gives the versions with these numbers, newest first, without those that cannot match."""
    # Goals often differ only in a number, and a version's own numbers are all stored as they are shown.
    number = max(filter(str.isdigit, _WORD.findall(search.lower())), key=len, default="")
    sieves = [_Sieve(visit, site, clue) for clue in {clue_in(search), number} if clue]

    def read(numbers: Iterable[int]) -> list[Version]:
        for sieve in sieves:
            numbers = filter(sieve.likely.__contains__, numbers)
        versions: Iterable[Version] = visit.services.store.versions.numbered(site.id, [*numbers])
        for sieve in sieves:
            versions = filter(sieve.may_have, versions)
        return sorted(versions, key=lambda one: -one.version)

    return read


class _Sieve:
    """Which versions can have one clue."""

    def __init__(self, visit: Visit, site: SiteRow, clue: str) -> None:
        store, self._clue = visit.services.store, clue
        self._ids = {id for _, id in store.versions.named(visit.namespace, site.id, clue)}
        self._edges = store.versions.changing(site.id, self._ids)
        self._runs = store.runs.ids_with(site.id, clue)
        # Even parsing every version is slow, so the store picks their numbers where that takes few passes.
        texts = {clue, *(id for id in self._ids | self._runs if clue not in id.lower())}
        self.likely: Container[int] = range(site.head + 1)
        if len(texts) <= _MOST_TEXTS and all(_WORD.fullmatch(text.lower()) for text in texts):
            self.likely = store.versions.numbers_with(site.id, texts).union(self._edges)

    def may_have(self, one: Version) -> bool:
        return (
            not self._runs.isdisjoint(one.runs)
            or self._clue in f"{one.version} {one.kind} {one.reason} {one.actor} {one.runs}".lower()
            or self._clue in f"{one.added} {one.revised} {one.removed} {ended_canary(one)}"
            or bisect_right(self._edges, one.parent) < bisect_right(self._edges, one.version)
            or any(id in one.reason for id in self._ids)
        )
