"""Every site's savings, held in memory between scrapes."""

import threading
from collections.abc import Mapping, Sequence

from awmd.core.release.savings import TOTALS, Savings
from awmd.core.site.state import SAVINGS
from awmd.store.database import Database
from awmd.store.ledgers import sites_with_entries
from awmd.store.overview import Glance
from awmd.store.sites import Sites

# By namespace and name.
SavingsBySite = Mapping[tuple[str, str], Savings]


class SiteSavings:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._epochs: dict[tuple[str, str], int] = {}
        self._known: SavingsBySite = {}
        self._lock = threading.Lock()

    def read(self, sites: Sequence[Glance]) -> SavingsBySite:
        """`sites` are all that there are. It reads again only those that have changed."""
        epochs = {(site.namespace, site.name): site.epoch for site in sites}
        with self._lock:
            if epochs != self._epochs:
                known = {}
                for id, namespace, name in sites_with_entries(self._database, SAVINGS):
                    place = namespace, name
                    kept = self._known.get(place) if epochs.get(place) == self._epochs.get(place) else None
                    if found := kept or Sites(self._database).entry(id, SAVINGS, Savings, TOTALS):
                        known[place] = found
                self._known, self._epochs = known, epochs
            return self._known
