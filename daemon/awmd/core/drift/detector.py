"""Lays each run against the workflows that it bears on, and says which of them no longer fit the site."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime

from awmd.core.drift import findings
from awmd.core.drift.encounters import Encounter, meet, relevant
from awmd.core.drift.outlines import Atlas, Outline
from awmd.core.drift.probes import Probe, ProbedStep
from awmd.core.drift.records import Record
from awmd.core.drift.reports import Finding, Signal
from awmd.core.drift.signals.departures import Habit
from awmd.core.drift.signals.presence import Presences
from awmd.core.drift.signals.rates import Outcome, Rates
from awmd.core.drift.signals.sequential import DOUBT
from awmd.core.drift.signals.success_drop import Fall
from awmd.core.drift.traces import Trace, is_site_at_work, shows
from awmd.core.model.evidence import JudgedRun, PageDigest
from awmd.core.model.workflows import Workflow
from awmd.core.site import state
from awmd.core.site.site import Site
from awmd.core.site.summary import Standing

_GONE = (404, 410)
_STANDING_STEP = 0.05


@dataclass(frozen=True)
class Alarm:
    outline: Outline
    finding: Finding
    # The site's count of runs when the change was first met.
    since: int
    # The control's place, where it is the control that has changed and so every workflow with it.
    place: str | None = None
    # The old design is still in use beside the new one.
    is_mixed: bool = False
    # The control has never been seen, so the revision may have been wrong from the start.
    was_never_seen: bool = False


@dataclass
class Reading:
    """What one run showed."""

    trace: Trace
    encounters: list[Encounter]
    # False for a run that comes so late that it may have seen an earlier design.
    is_recent: bool = True
    outcomes: list[Outcome] = field(default_factory=list)
    alarms: list[Alarm] = field(default_factory=list)


class Detector:
    def __init__(self, site: Site, *, has_model: bool) -> None:
        self._site = site
        self.atlas = Atlas()
        self.records = site.ledger(state.TRACK_RECORDS, Record)
        self.presences = Presences(site, self.atlas)
        self.rates = Rates(site, has_model=has_model)
        self._standing = site.ledger(state.STANDING, Standing)
        self._retired: Collection[str] = ()
        self._watched: tuple[object, ...] = ()

    def watch(self, retired: Mapping[str, Workflow]) -> list[Outline]:
        """Catches up with what is in service. Gives the workflows whose steps are new."""
        site, is_first = self._site, not self._watched
        watched = (site.stable.version, site.head.version, *retired)
        if watched == self._watched:
            return []
        self._watched, self._retired = watched, set(retired)
        workflows = {**retired, **site.head.workflows, **site.stable.workflows}
        come, gone = self.atlas.update(
            {id: w for id, w in workflows.items() if w.kind == "workflow" and w.steps}
        )
        for id in list(self.records) if is_first else [outline.id for outline in gone]:
            if id not in self.atlas.outlines:
                self.records.pop(id, None)
                self._standing.pop(id, None)
                self.doubt(id, False)
        places = self.presences.tests if is_first else [spot.place for one in gone for spot in one.spots]
        self.presences.drop_unused(places)
        reshaped = []
        for outline in come:
            record = self.records.get(outline.id) or Record(born=site.summary.runs)
            if record.shape != outline.shape:
                record.fit(outline, site.stable.version)
                self.records[outline.id] = record
                reshaped.append(outline)
        return reshaped

    def read(self, run: JudgedRun) -> Reading:
        """Changes nothing."""
        trace = Trace(run)
        return Reading(trace, [self._meet(trace, outline) for outline in relevant(trace, self.atlas)])

    def observe(self, run: JudgedRun, now: datetime) -> Reading:
        reading = self.read(run)
        trace, encounters = reading.trace, reading.encounters
        reading.is_recent = self.rates.note_arrival(trace)
        if reading.is_recent:
            for encounter, index in self.presences.observe(trace, encounters):
                reading.alarms.append(self._missing(trace, encounter, index, now))
            self._test_outcome(reading, now)
        for encounter in encounters:
            record = self.records[encounter.outline.id]
            record.count(run, encounter)
            if reading.is_recent and run.succeeded and encounter.task:
                reading.alarms += self._test_habit(reading, encounter, record, now)
            self._save(encounter.outline, record)
        return reading

    def observe_verdict(self, old: JudgedRun, new: JudgedRun, now: datetime) -> Reading:
        """A test takes in a run only once, so a verdict counts there only if it is the first check."""
        reading = self.read(new)
        reading.is_recent = self.rates.note_arrival(reading.trace)
        if reading.is_recent and old.verdict.basis != "check":
            self._test_outcome(reading, now)
        for encounter in reading.encounters:
            record = self.records[encounter.outline.id]
            record.count_verdict(old, encounter, -1)
            record.count_verdict(new, encounter, 1)
            self._save(encounter.outline, record)
        return reading

    def observe_probe(self, probe: Probe, now: datetime) -> tuple[list[Alarm], bool]:
        """Gives the alarms, and whether a step is in doubt."""
        outline = self.atlas.outlines.get(probe.workflow)
        if outline is None or outline.workflow.revision != probe.revision:
            return [], False
        record, alarms, in_doubt = self.records[outline.id], [], False
        for seen in probe.steps:
            is_there = self._is_there(outline, seen)
            if is_there is None:
                continue
            spot = outline.spots[seen.step]
            if is_there:
                record.steps[seen.step].present += 1
                self.presences.hit(spot.place)
                continue
            record.steps[seen.step].missing += 1
            if self.presences.miss_in_probe(spot).alarmed:
                is_gone = seen.status in _GONE or seen.page is None
                found = (
                    f"HTTP {seen.status}" if is_gone else findings.on_page(seen.page or PageDigest(), spot)
                )
                alarms.append(self._at_place(outline, seen.step, "probe", found, now))
            else:
                in_doubt = True
        self._save(outline, record)
        return alarms, in_doubt

    def note_source(self, trace: Trace, outlines: Iterable[Outline]) -> None:
        """The run that taught new steps is the first sighting of them."""
        for outline in outlines:
            encounter, record = meet(trace, outline, is_current=False), self.records[outline.id]
            for place in {outline.spots[index].place for index in encounter.present}:
                if place not in self.presences.tests:
                    self.presences.hit(place)
            if encounter.task and trace.run.succeeded:
                record.habit.observe(trace, encounter, self._site.summary.runs)
                self.records[outline.id] = record

    def doubt(self, id: str, is_doubted: bool) -> None:
        doubted = self._site.summary.doubted
        if is_doubted != (id in doubted):
            self._site.summary.doubted = sorted({id}.symmetric_difference(doubted))

    def accept_fall(self, id: str) -> None:
        """Its loss of success has another cause than drift, so the lower rate is the usual one."""
        record = self.records[id]
        for fall in record.falls.values():
            fall.accept()
        self.records[id] = record

    def erase(self, run_ids: Collection[str]) -> None:
        """The tests hold no text, but they name runs."""
        for place, test in list(self.presences.tests.items()):
            if any(id in run_ids for id in test.runs):
                test.runs = ()
                self.presences.tests[place] = test
        for id, record in list(self.records.items()):
            tests: list[Habit | Fall] = [record.habit, *record.falls.values()]
            for own in tests:
                if any(run in run_ids for run in own.runs):
                    own.runs = ()
                    self.records[id] = record

    def _meet(self, trace: Trace, outline: Outline) -> Encounter:
        memory, canary = trace.run.memory, self._site.canary
        is_current = memory is None or (memory.version or 2**31) >= self.records[outline.id].since_version
        if memory and memory.arm == "canary" and canary and (other := canary.workflows.get(outline.id)):
            is_current &= other is outline.workflow or other.steps == outline.workflow.steps
        return meet(trace, outline, is_current=is_current)

    def _is_there(self, outline: Outline, seen: ProbedStep) -> bool | None:
        if not 0 <= seen.step < len(outline.spots) or (seen.page and seen.page.wall):
            return None
        if seen.status in _GONE:
            return False
        spot, page = outline.spots[seen.step], seen.page
        if page is None or not spot.is_listed or (seen.status or 200) >= 400:
            return None
        return shows(page, spot) or (False if page.complete and is_site_at_work(page, self.atlas) else None)

    def _missing(self, trace: Trace, encounter: Encounter, index: int, now: datetime) -> Alarm:
        miss, record = encounter.missing[index], self.records[encounter.outline.id]
        known = record.finding if record.finding and record.finding.step == index else None
        found = known.found if known else findings.after_miss(trace, encounter, index, miss)
        alarm = self._at_place(encounter.outline, index, miss.signal, found, now)
        # A finding names the run that it quotes, so that `forget` can find it.
        return (
            replace(alarm, finding=alarm.finding.model_copy(update={"runs": known.runs})) if known else alarm
        )

    def _at_place(self, outline: Outline, index: int, signal: Signal, found: str, now: datetime) -> Alarm:
        spot = outline.spots[index]
        test = self.presences.tests[spot.place]
        finding = _finding(outline, index, signal, found, test.recent_misses, test.runs, now)
        is_mixed = test.is_mixed and not test.gone
        return Alarm(outline, finding, test.unsettled_since or 0, spot.place, is_mixed, not test.hits)

    def _test_habit(
        self, reading: Reading, encounter: Encounter, record: Record, now: datetime
    ) -> list[Alarm]:
        habit, outline = record.habit, encounter.outline
        leader = next(
            (one for one in reading.encounters if one.served and one.task and one.is_whole), encounter
        )
        order = [one.outline.id for one in reading.encounters]
        is_behind = not encounter.served or order.index(leader.outline.id) < order.index(outline.id)
        was_led = reading.trace.run.memory is not None and is_behind
        departure = habit.observe(reading.trace, encounter, self._site.summary.runs, was_led=was_led)
        if departure is None:
            return []
        found = findings.after_departure(departure)
        finding = _finding(
            outline, departure.step, departure.signal, found, habit.recent_misses, habit.runs, now
        )
        return [Alarm(outline, finding, habit.since)]

    def _test_outcome(self, reading: Reading, now: datetime) -> None:
        run = reading.trace.run
        reading.outcomes = self.rates.outcomes(reading.trace, reading.encounters)
        for encounter in reading.encounters:
            record = self.records[encounter.outline.id]
            # With no echo, only its steps say that a run went this way.
            is_tried = encounter.served if run.memory else encounter.taken[0] is not None
            for outcome in reading.outcomes if encounter.task and is_tried else ():
                fall = record.fall(outcome.kind)
                if fall.observe(run.id, outcome, encounter, self.rates):
                    tried, usual = (
                        fall.recent_hits + fall.recent_misses,
                        fall.hits / (fall.hits + fall.misses),
                    )
                    found = (
                        f"{fall.recent_hits} of the last {tried} runs succeeded, where {usual:.0%} did before"
                    )
                    finding = _finding(encounter.outline, fall.step, "success", found, tried, fall.runs, now)
                    reading.alarms.append(Alarm(encounter.outline, finding, self._site.summary.runs))

    def _save(self, outline: Outline, record: Record) -> None:
        self.records[outline.id] = record
        is_missed = self.presences.evidence(outline) >= DOUBT
        is_falling = any(fall.wants_every_verdict for fall in record.falls.values())
        self.doubt(outline.id, (is_missed or is_falling) and outline.id not in self._retired)
        score, old = record.score * (0.5 if is_missed else 1), self._standing.get(outline.id)
        if abs(score - (old.score if old else 0.5)) >= _STANDING_STEP:
            self._standing[outline.id] = Standing(score=round(score, 2))


def _finding(
    outline: Outline, step: int, signal: Signal, found: str, count: int, runs: tuple[str, ...], now: datetime
) -> Finding:
    expected = findings.expected(outline.spots[step])
    return Finding(
        step=step, signal=signal, expected=expected, found=found, observations=count, at=now, runs=runs
    )
