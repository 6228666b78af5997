"""Every site's summary, held in memory for callers that want all of them again and again."""

import threading
from dataclasses import dataclass

from sqlalchemy import select

from awmd.core.site.summary import Summary
from awmd.store.database import Database, in_chunks
from awmd.store.schema import sites

_EPOCHS = select(sites.c.id, sites.c.epoch).order_by(sites.c.id)


@dataclass(frozen=True, slots=True)
class Glance:
    namespace: str
    name: str
    epoch: int
    stable: int
    canary: int | None
    workflows: int
    runs: int
    summary: Summary
    concerns: dict[str, int]


class Overview:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._known: dict[int, Glance] = {}
        self._lock = threading.Lock()

    def read(self) -> list[Glance]:
        """All sites as they are now, oldest first. It reads in full only those that have changed."""
        with self._database.read() as connection, self._lock:
            epochs: dict[int, int] = dict(connection.execute(_EPOCHS).all())
            known = self._known
            changed = [id for id, epoch in epochs.items() if id not in known or known[id].epoch != epoch]
            for chunk in in_chunks(changed):
                for row in connection.execute(select(sites).where(sites.c.id.in_(chunk))):
                    summary = Summary.model_validate_json(row.summary)
                    known[row.id] = Glance(
                        namespace=row.namespace,
                        name=row.name,
                        epoch=row.epoch,
                        stable=row.stable,
                        canary=row.canary,
                        workflows=row.workflows,
                        runs=row.runs,
                        summary=summary,
                        concerns=summary.concerns,
                    )
            self._known = {id: known[id] for id in epochs if id in known}
            return list(self._known.values())
