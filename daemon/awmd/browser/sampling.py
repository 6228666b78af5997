"""Rehearses a way that chooses a record on a few of those that the site shows, and weighs what came of it."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass, replace

from awmd.browser.offers import Record
from awmd.browser.sightings import OF_A_RECORD, Sighting, Walk
from awmd.core.health.rehearsals import Rehearsal

_MOST_RECORDS = 3


@dataclass(frozen=True)
class Sampling:
    rehearsal: Rehearsal
    # Takes a rehearsal's steps once, in a new browser context.
    take: Callable[[Rehearsal], Awaitable[Walk]]

    @property
    def _first(self) -> int:
        """The first step that depends on the record."""
        return min(self.rehearsal.choices)

    def _ends_early(self, walk: Walk) -> bool:
        return walk.stopped_at is not None and walk.stopped_at < self._first

    def _needs_stand_ins(self, walk: Walk) -> bool:
        return any(at >= self._first for at in walk.stand_ins)

    async def walk(self) -> Walk:
        """One record on which the way fits is enough, since any other may be in another state."""
        tried: list[tuple[Rehearsal, Walk]] = []
        async for rehearsal, walk in self._tries():
            fits = walk.stopped_at is None and not (rehearsal.choices or self._needs_stand_ins(walk))
            if fits or self._ends_early(walk):
                return self._told(walk)
            tried.append((rehearsal, walk))
        if healed := await self._healed(tried):
            return self._told(healed, is_certain=True)
        # A record that has a wall before it, or lacks a control, says least.
        return self._told(max((walk for _, walk in tried), key=lambda one: (not one.wall, one.reached)))

    async def _tries(self) -> AsyncIterator[tuple[Rehearsal, Walk]]:
        own = self.rehearsal
        if own.on_a_public_record:
            yield own.on_a_public_record, await self.take(own.on_a_public_record)
        scouted = await self.take(own.up_to(self._first))
        records = scouted.offered
        # A way that goes straight to a record's address passes by the list, which another way opens.
        for other in () if self._ends_early(scouted) else own.other_ways:
            records = records or (await self.take(other.up_to(min(other.choices)))).offered
        # Where the first does not fit, the others' time goes in waiting for a control, so they wait together.
        for some in (records[:1], records[1:_MOST_RECORDS]):
            for tried in await asyncio.gather(*map(self._on, some)):
                yield tried
        if not records:
            yield own, scouted

    async def _on(self, record: Record) -> tuple[Rehearsal, Walk]:
        """Each further choice takes the first that is offered."""
        rehearsal = self.rehearsal.on(record)
        while rehearsal.choices:
            scouted = await self.take(rehearsal.up_to(min(rehearsal.choices)))
            if not scouted.offered:
                return rehearsal, scouted
            rehearsal = rehearsal.on(scouted.offered[0])
        return rehearsal, await self.take(rehearsal)

    async def _healed(self, tried: list[tuple[Rehearsal, Walk]]) -> Walk | None:
        """By the same controls on two records, which then hold nothing of either, or on a public one."""
        agreeing: list[Walk] = []
        for rehearsal, walk in tried:
            is_too_late = rehearsal.borrowed and not agreeing and walk is tried[-1][1]
            if walk.guesses and not is_too_late:
                # Trials are slow, so the one button that fitted a record is the only one tried on another.
                known = [one for one in walk.guesses if any(one in it.stand_ins.items() for it in agreeing)]
                walk = await self._by_another_button(rehearsal, replace(walk, guesses=known or walk.guesses))
            if walk.is_held:
                if not rehearsal.borrowed or any(one.stand_ins == walk.stand_ins for one in agreeing):
                    return walk
                agreeing.append(walk)
        return None

    async def _by_another_button(self, rehearsal: Rehearsal, walk: Walk) -> Walk:
        """Of two that make the write, one may do more."""
        trials = [await self.take(replace(rehearsal, guess=guess)) for guess in walk.guesses]
        fitting = [one for one in trials if one.is_held]
        return fitting[0] if len(fitting) == 1 else walk

    def _told(self, walk: Walk, *, is_certain: bool = False) -> Walk:
        """With nothing of a record in it, since a finding quotes the page."""

        def bare(seen: Sighting) -> Sighting:
            if seen.step < self._first:
                return seen
            new = walk.stand_ins.get(seen.step) if is_certain else None
            own = ((new.target.role, new.target.name),) if new and new.target else ()
            page = seen.page.model_copy(update={"title": "", "controls": own})
            doubts = seen.doubts if own else seen.doubts | {OF_A_RECORD}
            return replace(seen, url="", page=seen.page if seen.found else page, doubts=doubts)

        is_servable = is_certain or not self._needs_stand_ins(walk)
        stand_ins = walk.stand_ins if is_servable else {}
        sightings = [*map(bare, walk.sightings)]
        is_held = walk.is_held and is_servable
        return replace(
            walk, sightings=sightings, stand_ins=stand_ins, is_held=is_held, offered=[], guesses=[]
        )
