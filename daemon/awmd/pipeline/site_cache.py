"""The sites that an inducer keeps in memory between commits, within a number of bytes."""

import threading
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from cachetools import LRUCache
from pydantic import BaseModel, Field

from awmd.core.learner import Learner
from awmd.core.model.evidence import JudgedRun
from awmd.store.store import Store

# A site in memory, against its stored JSON, with room to spare: see `python -m bench.site_memory`.
BYTES_PER_STORED_BYTE = 10
BYTES_PER_SITE = 32 * 1024
# Measuring reads the whole site. So it waits for this share of growth, which keeps its cost per run even.
_GROWTH_UNMEASURED = 0.25


class CacheOptions(BaseModel):
    inducer_cache_mb: int = Field(
        768, ge=1, description="MiB of sites that an inducer keeps in memory. Others are loaded when needed."
    )


@dataclass
class CachedSite:
    learner: Learner
    # The bytes of its stored JSON when they were last measured, and of the runs that it has learned since.
    measured: int = 0
    learned_since: int = 0

    @property
    def estimate(self) -> int:
        return BYTES_PER_SITE + BYTES_PER_STORED_BYTE * (self.measured + self.learned_since)

    def note(self, learned: JudgedRun) -> None:
        """A site keeps none of a run's pages."""
        self.learned_since += len(learned.model_dump_json(exclude={"pages"}, exclude_defaults=True))


class SiteCache:
    """The least recently used go first. A site that is larger than the whole cache is kept alone."""

    def __init__(self, store: Store, options: CacheOptions) -> None:
        self._store = store
        limit = options.inducer_cache_mb * 2**20
        self._sites = LRUCache[tuple[str, str], CachedSite](limit, lambda site: min(site.estimate, limit))
        self._in_use: set[tuple[str, str]] = set()
        # Guards both of those.
        self._guard = threading.Condition()

    @property
    def bytes(self) -> int:
        return int(self._sites.currsize)

    @contextmanager
    def turn(self, namespace: str, names: Collection[str]) -> Iterator[None]:
        """Hold it from `take` to `keep`, and get it before any lock in the store.

        Another thread waits for these sites meanwhile, where it would load them and then conflict.
        """
        keys = {(namespace, name) for name in names}
        with self._guard:
            self._guard.wait_for(lambda: self._in_use.isdisjoint(keys))
            self._in_use |= keys
        try:
            yield
        finally:
            with self._guard:
                self._in_use -= keys
                self._guard.notify_all()

    def take(self, namespace: str, name: str) -> CachedSite | None:
        """Takes it out, so that a failure before `keep` leaves no half-changed site behind."""
        with self._guard:
            return self._sites.pop((namespace, name), None)

    def current(self, namespace: str, names: Collection[str]) -> set[str]:
        """Those that it holds as the store does. It drops those that another writer has changed."""
        with self._guard:
            held = {name: cached for name in names if (cached := self._sites.get((namespace, name)))}
        epochs = self._store.sites.epochs(namespace, held)
        outdated = {name for name, cached in held.items() if cached.learner.site.epoch != epochs.get(name)}
        for name in outdated:
            self.take(namespace, name)
        return held.keys() - outdated

    def keep(self, namespace: str, taken: Mapping[str, CachedSite]) -> None:
        """Call it once the sites are committed."""
        grown = [
            name for name, one in taken.items() if one.learned_since >= _GROWTH_UNMEASURED * one.measured
        ]
        for name, size in self._store.sites.stored_bytes(namespace, grown).items():
            taken[name].measured, taken[name].learned_since = size, 0
        with self._guard:
            self._sites.update({(namespace, name): cached for name, cached in taken.items()})
