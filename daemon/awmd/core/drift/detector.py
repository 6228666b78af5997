"""Lays each run against the workflows that it bears on, and says which of them no longer fit the site."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime

from awmd.core.drift import findings
from awmd.core.drift.encounters import Encounter, meet, relevant
from awmd.core.drift.indexed_run import IndexedRun, is_site_at_work, shows
from awmd.core.drift.probes import Probe, ProbedStep
from awmd.core.drift.records import WatchRecord
from awmd.core.drift.reports import Finding, Signal
from awmd.core.drift.signals.departures import DepartureTest
from awmd.core.drift.signals.presence import PresenceTests
from awmd.core.drift.signals.rates import Outcome, Rates
from awmd.core.drift.signals.sequential import DOUBT
from awmd.core.drift.signals.success_drop import SuccessTest
from awmd.core.drift.watch_list import Watched, WatchList
from awmd.core.model.evidence import JudgedRun, PageDigest
from awmd.core.model.workflows import Workflow
from awmd.core.site import state
from awmd.core.site.history import Snapshot
from awmd.core.site.site import Site
from awmd.core.site.summary import Standing

_GONE = (404, 410)
_STANDING_STEP = 0.05


@dataclass(frozen=True)
class Alarm:
    watched: Watched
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
class Observation:
    """What one run showed."""

    indexed: IndexedRun
    encounters: list[Encounter]
    # False for a run that comes so late that it may have seen an earlier design.
    is_recent: bool = True
    outcomes: list[Outcome] = field(default_factory=list)
    alarms: list[Alarm] = field(default_factory=list)


class Detector:
    def __init__(self, site: Site, *, has_model: bool) -> None:
        self._site = site
        self.watch_list = WatchList()
        self.records = site.ledger(state.TRACK_RECORDS, WatchRecord)
        self.presence_tests = PresenceTests(site, self.watch_list)
        self.rates = Rates(site, has_model=has_model)
        self._standing = site.ledger(state.STANDING, Standing)
        self._retired: Collection[str] = ()
        self._watched = Snapshot()
        self._caught_up_with: tuple[object, ...] = ()

    def watch(self, retired: Mapping[str, Workflow]) -> list[Watched]:
        """Catches up with what is in service. Gives the workflows whose steps are new."""
        site, is_first = self._site, not self._caught_up_with
        in_service = (site.stable.version, site.head.version, *retired)
        if in_service == self._caught_up_with:
            return []
        self._caught_up_with, self._retired = in_service, set(retired)
        workflows = {**retired, **site.head.workflows, **site.stable.workflows}
        come, gone = self.watch_list.update(self._watched.changes_to(workflows))
        self._watched = Snapshot(workflows=workflows)
        for id in list(self.records) if is_first else [watched.id for watched in gone]:
            if id not in self.watch_list.workflows:
                self.records.pop(id, None)
                self._standing.pop(id, None)
                self.doubt(id, False)
        places = (
            self.presence_tests.tests if is_first else [due.place for one in gone for due in one.due_steps]
        )
        self.presence_tests.drop_unused(places)
        reshaped = []
        for watched in come:
            record = self.records.get(watched.id) or WatchRecord(born=site.summary.runs)
            if record.shape != watched.shape:
                record.fit(watched, site.stable.version)
                self.records[watched.id] = record
                reshaped.append(watched)
        return reshaped

    def read(self, run: JudgedRun) -> Observation:
        """Changes nothing."""
        indexed = IndexedRun(run)
        return Observation(
            indexed, [self._meet(indexed, watched) for watched in relevant(indexed, self.watch_list)]
        )

    def observe(self, run: JudgedRun, now: datetime) -> Observation:
        observation = self.read(run)
        indexed, encounters = observation.indexed, observation.encounters
        observation.is_recent = self.rates.note_arrival(indexed)
        if observation.is_recent:
            for encounter, index in self.presence_tests.observe(indexed, encounters):
                observation.alarms.append(self._missing(indexed, encounter, index, now))
            self._test_outcome(observation, now)
        for encounter in encounters:
            record = self.records[encounter.watched.id]
            record.count(run, encounter)
            # With a contract, runs need not take the same way.
            if (
                observation.is_recent
                and run.succeeded
                and encounter.task
                and not encounter.watched.workflow.cases
            ):
                observation.alarms += self._test_departures(observation, encounter, record, now)
            self._save(encounter.watched, record)
        return observation

    def observe_verdict(self, old: JudgedRun, new: JudgedRun, now: datetime) -> Observation:
        """A test takes in a run only once, so a verdict counts there only if it is the first check."""
        observation = self.read(new)
        observation.is_recent = self.rates.note_arrival(observation.indexed)
        if observation.is_recent and old.verdict.basis != "check":
            self._test_outcome(observation, now)
        for encounter in observation.encounters:
            record = self.records[encounter.watched.id]
            record.count_verdict(old, encounter, -1)
            record.count_verdict(new, encounter, 1)
            self._save(encounter.watched, record)
        return observation

    def observe_probe(self, probe: Probe, now: datetime) -> tuple[list[Alarm], bool]:
        """Gives the alarms, and whether a step is in doubt."""
        watched = self.watch_list.workflows.get(probe.workflow)
        if watched is None or watched.workflow.revision != probe.revision:
            return [], False
        record, alarms, in_doubt = self.records[watched.id], [], False
        for seen in probe.steps:
            is_there = self._is_there(watched, seen)
            if is_there is None:
                continue
            due = watched.due_steps[seen.step]
            if is_there:
                record.steps[seen.step].present += 1
                self.presence_tests.hit(due.place)
                continue
            record.steps[seen.step].missing += 1
            if self.presence_tests.miss_in_probe(due).alarmed:
                is_gone = seen.status in _GONE or seen.page is None
                found = f"HTTP {seen.status}" if is_gone else findings.on_page(seen.page or PageDigest(), due)
                alarms.append(self._at_place(watched, seen.step, "probe", found, now))
            else:
                in_doubt = True
        self._save(watched, record)
        return alarms, in_doubt

    def note_source(self, indexed: IndexedRun, workflows: Iterable[Watched]) -> None:
        """The run that taught new steps is the first sighting of them."""
        for watched in workflows:
            encounter, record = meet(indexed, watched, is_current=False), self.records[watched.id]
            for place in {watched.due_steps[index].place for index in encounter.present}:
                if place not in self.presence_tests.tests:
                    self.presence_tests.hit(place)
            if encounter.task and indexed.run.succeeded:
                record.departure_test.observe(indexed, encounter, self._site.summary.runs)
                self.records[watched.id] = record

    def doubt(self, id: str, is_doubted: bool) -> None:
        doubted = self._site.summary.doubted
        if is_doubted != (id in doubted):
            self._site.summary.doubted = sorted({id}.symmetric_difference(doubted))

    def accept_lower_success(self, id: str) -> None:
        """Its loss of success has another cause than drift, so the lower rate is the usual one."""
        record = self.records[id]
        for success_test in record.success_tests.values():
            success_test.accept()
        self.records[id] = record

    def erase(self, run_ids: Collection[str]) -> None:
        """The tests hold no text, but they name runs."""
        for place, test in list(self.presence_tests.tests.items()):
            if any(id in run_ids for id in test.runs):
                test.runs = ()
                self.presence_tests.tests[place] = test
        for id, record in list(self.records.items()):
            tests: list[DepartureTest | SuccessTest] = [record.departure_test, *record.success_tests.values()]
            for own in tests:
                if any(run in run_ids for run in own.runs):
                    own.runs = ()
                    self.records[id] = record

    def _meet(self, indexed: IndexedRun, watched: Watched) -> Encounter:
        memory, canary = indexed.run.memory, self._site.canary
        is_current = memory is None or (memory.version or 2**31) >= self.records[watched.id].since_version
        if memory and memory.arm == "canary" and canary and (other := canary.workflows.get(watched.id)):
            is_current &= other is watched.workflow or other.steps == watched.workflow.steps
        return meet(indexed, watched, is_current=is_current)

    def _is_there(self, watched: Watched, seen: ProbedStep) -> bool | None:
        if not 0 <= seen.step < len(watched.due_steps) or (seen.page and seen.page.wall):
            return None
        if seen.status in _GONE:
            return False
        due, page = watched.due_steps[seen.step], seen.page
        if page is None or not due.is_listed or (seen.status or 200) >= 400:
            return None
        return shows(page, due) or (
            False if page.complete and is_site_at_work(page, self.watch_list) else None
        )

    def _missing(self, indexed: IndexedRun, encounter: Encounter, index: int, now: datetime) -> Alarm:
        miss, record = encounter.missing[index], self.records[encounter.watched.id]
        known = record.finding if record.finding and record.finding.step == index else None
        found = known.found if known else findings.after_miss(indexed, encounter, index, miss)
        alarm = self._at_place(encounter.watched, index, miss.signal, found, now)
        # A finding names the run that it quotes, so that `forget` can find it.
        return (
            replace(alarm, finding=alarm.finding.model_copy(update={"runs": known.runs})) if known else alarm
        )

    def _at_place(self, watched: Watched, index: int, signal: Signal, found: str, now: datetime) -> Alarm:
        due = watched.due_steps[index]
        test = self.presence_tests.tests[due.place]
        finding = _finding(watched, index, signal, found, test.recent_misses, test.runs, now)
        is_mixed = test.is_mixed and not test.gone
        return Alarm(watched, finding, test.unsettled_since or 0, due.place, is_mixed, not test.hits)

    def _test_departures(
        self, observation: Observation, encounter: Encounter, record: WatchRecord, now: datetime
    ) -> list[Alarm]:
        departure_test, watched = record.departure_test, encounter.watched
        leader = next(
            (one for one in observation.encounters if one.served and one.task and one.is_whole), encounter
        )
        order = [one.watched.id for one in observation.encounters]
        is_behind = not encounter.served or order.index(leader.watched.id) < order.index(watched.id)
        was_led = observation.indexed.run.memory is not None and is_behind
        departure = departure_test.observe(
            observation.indexed, encounter, self._site.summary.runs, was_led=was_led
        )
        if departure is None:
            return []
        found = findings.after_departure(departure)
        finding = _finding(
            watched,
            departure.step,
            departure.signal,
            found,
            departure_test.recent_misses,
            departure_test.runs,
            now,
        )
        return [Alarm(watched, finding, departure_test.since)]

    def _test_outcome(self, observation: Observation, now: datetime) -> None:
        run = observation.indexed.run
        observation.outcomes = self.rates.outcomes(observation.indexed, observation.encounters)
        for encounter in observation.encounters:
            record = self.records[encounter.watched.id]
            # With no echo, only its steps say that a run went this way.
            is_tried = encounter.served if run.memory else encounter.taken[0] is not None
            for outcome in observation.outcomes if encounter.task and is_tried else ():
                success_test = record.success_test(outcome.kind)
                if success_test.observe(run.id, outcome, encounter, self.rates):
                    tried = success_test.recent_hits + success_test.recent_misses
                    found = findings.after_failures(success_test)
                    finding = _finding(
                        encounter.watched, success_test.step, "success", found, tried, success_test.runs, now
                    )
                    observation.alarms.append(Alarm(encounter.watched, finding, self._site.summary.runs))

    def _save(self, watched: Watched, record: WatchRecord) -> None:
        self.records[watched.id] = record
        is_missed = self.presence_tests.evidence(watched) >= DOUBT
        is_falling = any(success_test.wants_every_verdict for success_test in record.success_tests.values())
        self.doubt(watched.id, (is_missed or is_falling) and watched.id not in self._retired)
        score, old = record.score * (0.5 if is_missed else 1), self._standing.get(watched.id)
        if abs(score - (old.score if old else 0.5)) >= _STANDING_STEP:
            self._standing[watched.id] = Standing(score=round(score, 2))


def _finding(
    watched: Watched, step: int, signal: Signal, found: str, count: int, runs: tuple[str, ...], now: datetime
) -> Finding:
    expected = findings.expected(watched.due_steps[step])
    return Finding(
        step=step, signal=signal, expected=expected, found=found, observations=count, at=now, runs=runs
    )
