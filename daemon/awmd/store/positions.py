"""How far the store has got in Kafka's topics. A backup holds it, and so says where to catch up from."""

from collections.abc import Mapping

from sqlalchemy import Connection, delete, select

from awmd.store.database import Database
from awmd.store.schema import positions

# No topic can have this name.
_RESTORED = "(restored)"


class Positions:
    """By partition, the offset before which every message has had its effect on this store."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def of(self, topic: str) -> dict[int, int]:
        with self._database.read() as connection:
            return _read(connection, topic)

    def set(self, topic: str, offsets: Mapping[int, int]) -> None:
        with self._database.write() as connection:
            self._write(connection, topic, offsets, only_forward=False)

    def advance(self, topic: str, offsets: Mapping[int, int], at_least: Mapping[int, int]) -> bool:
        """Moves none back. Where the store is short of `at_least`, it moves none and gives False."""
        with self._database.write() as connection:
            stored = _read(connection, topic)
            if any(stored.get(partition, 0) < offset for partition, offset in at_least.items()):
                return False
            self._write(connection, topic, offsets, only_forward=True)
        return True

    def is_just_restored(self) -> bool:
        """Whether `awmd restore` made the store, and it has yet to read the journal."""
        return bool(self.of(_RESTORED))

    def note_restored(self) -> None:
        self.set(_RESTORED, {0: 0})

    def note_journal_read(self) -> None:
        if self.is_just_restored():
            with self._database.write() as connection:
                connection.execute(delete(positions).filter_by(topic=_RESTORED))

    def _write(
        self, connection: Connection, topic: str, offsets: Mapping[int, int], only_forward: bool
    ) -> None:
        insert = self._database.insert(positions)
        upsert = insert.on_conflict_do_update(
            index_elements=list(positions.primary_key),
            set_={"next_offset": insert.excluded.next_offset},
            where=positions.c.next_offset < insert.excluded.next_offset if only_forward else None,
        )
        # In order, so that two writers cannot deadlock.
        rows = [{"topic": topic, "partition": one, "next_offset": offsets[one]} for one in sorted(offsets)]
        connection.execute(upsert, rows)


def _read(connection: Connection, topic: str) -> dict[int, int]:
    rows = connection.execute(select(positions).filter_by(topic=topic))
    return {row.partition: row.next_offset for row in rows}
