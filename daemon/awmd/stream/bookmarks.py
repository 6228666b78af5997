"""An inducer's offsets, kept in the store as well as in Kafka. It reads on from whichever is earlier.

An offset is stored after the runs before it are committed, and before Kafka is told. So no backup holds an
offset without its runs, and a store that is behind Kafka's offset has lost something.
"""

import asyncio
from collections.abc import Mapping

import structlog

from awmd.core.model.errors import Transient
from awmd.store.positions import Positions

log = structlog.get_logger()


class Bookmarks:
    """Partitions go by their numbers."""

    def __init__(self, positions: Positions, topic: str) -> None:
        self._positions, self._topic = positions, topic
        # Of this assignment: what the store has taken, and how far the group had got where that is further.
        self._saved: dict[int, int] = {}
        self._targets: dict[int, int] = {}
        # The store has lost what this process saved, as in a failover to a standby that lagged.
        self.has_gone_back = False
        self._is_failing = False

    @property
    def is_behind(self) -> bool:
        return any(self._saved.get(partition, 0) < target for partition, target in self._targets.items())

    async def starts(self, committed: Mapping[int, int | None], held: Mapping[int, range]) -> dict[int, int]:
        """Where a new assignment begins. With no offset in the store, at the first run that Kafka holds."""
        stored = await asyncio.to_thread(self._positions.of, self._topic)
        # These are of a topic that has since been made anew, or of a group that has expired.
        void = {
            one: 0
            for one in held
            if one in stored and (committed[one] is None or stored[one] > held[one].stop)
        }
        if void:
            await asyncio.to_thread(self._positions.set, self._topic, void)
        starts, targets = {}, {}
        for partition, offsets in held.items():
            ours, theirs = (stored | void).get(partition, 0), min(committed[partition] or 0, offsets.stop)
            starts[partition] = max(offsets.start, min(ours, theirs))
            if 0 < ours < min(offsets.start, theirs):
                lost = min(offsets.start, theirs) - ours
                log.error(
                    "the store lacks runs that Kafka no longer holds", partition=partition, messages=lost
                )
            if starts[partition] < theirs:
                targets[partition] = theirs
        if targets:
            messages = sum(target - starts[partition] for partition, target in targets.items())
            log.warning("the store is behind Kafka, and is catching up", messages=messages)
        self._saved, self._targets = {one: at for one, at in (stored | void).items() if one in held}, targets
        return starts

    async def save(self, offsets: Mapping[int, int]) -> bool:
        """False if they were not saved, and so must not be committed."""
        saved = self._saved
        try:
            is_whole = await asyncio.to_thread(self._positions.advance, self._topic, offsets, dict(saved))
        except Transient as error:
            if not self._is_failing:
                log.warning("offsets wait for the store", cause=str(error))
            self._is_failing = True
            return False
        self._is_failing = False
        self.has_gone_back |= not is_whole
        if is_whole:
            saved.update(offsets)
        return is_whole
