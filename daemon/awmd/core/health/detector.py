"""Weighs what runs and probes have shown of each way, and says which no longer fit the site."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from datetime import datetime

from awmd.core.health import messages, setbacks
from awmd.core.health.alarms import Alarm, finding_of
from awmd.core.health.departures import DepartureTest
from awmd.core.health.encounters import Encounter, is_taken, meet
from awmd.core.health.indexed_run import IndexedRun, is_site_at_work, shows
from awmd.core.health.observation import Observation, observation_of
from awmd.core.health.presence import PresenceTests
from awmd.core.health.probes import Probe, ProbedStep
from awmd.core.health.rates import Rates
from awmd.core.health.records import WatchRecord
from awmd.core.health.refusals import note_refusal
from awmd.core.health.reports import Signal
from awmd.core.health.sequential import DOUBT, Cusum
from awmd.core.health.success_drop import SuccessTest
from awmd.core.health.watched import Watched, ways_of
from awmd.core.model.evidence import JudgedRun, PageDigest
from awmd.core.model.workflows import Workflow
from awmd.core.retrieval.known import Known
from awmd.core.site import state
from awmd.core.site.history import Snapshot
from awmd.core.site.site import Site
from awmd.core.site.summary import Standing
from awmd.core.site.trust import Trust

_GONE = (404, 410)
_STANDING_STEP = 0.05
_MAX_WAYS_KEPT = 24
_SUCCESSES_TO_RETURN = 3
_RUNS_BETWEEN_SWEEPS = 1000


class Detector:
    def __init__(self, site: Site, known: Known, *, has_model: bool) -> None:
        self._site, self._known = site, known
        self.records = site.ledger(state.TRACK_RECORDS, WatchRecord)
        self.presence_tests = PresenceTests(site, known.has_control)
        self.rates = Rates(site, has_model=has_model)
        self._standing = site.ledger(state.STANDING, Standing)
        self._trust = site.ledger(state.TRUST, Trust)
        self._served = Snapshot()

    def catch_up(self) -> list[Workflow]:
        """With what is in service. Gives the revisions that have come."""
        site = self._site
        if self._served.version == site.head.version:
            return []
        now = site.head
        if now is not site.stable:
            now = Snapshot(now.version, {**now.workflows, **site.stable.workflows})
        changes, self._served = self._served.changes_to(now.workflows), now
        come = [one for one in changes.values() if one and one.kind == "workflow" and one.steps]
        for watched in (ways_of(one)[0] for one in come):
            record = self.record(watched.id)
            if record.shape != watched.shape:
                record.fit(watched, site.stable.version)
                self.records[watched.id] = record
        for id in (id for id, new in changes.items() if not new):
            self.doubt(id, False)
        return come

    def record(self, id: str) -> WatchRecord:
        """Assign it to `records` after changing it."""
        return self.records.get(id) or WatchRecord()

    def all_ways(self) -> Iterator[Watched]:
        return self.ways_of(self._known.ids())

    def ways_of(self, ids: Iterable[str]) -> Iterator[Watched]:
        return (way for id in ids for one in self._known.revisions(id) for way in ways_of(one))

    def observe(self, run: JudgedRun, now: datetime) -> Observation:
        observation = self._read(run)
        indexed, everything = observation.indexed, [*observation.encounters, *observation.others]
        if observation.is_recent:
            for encounter, index in self.presence_tests.observe(indexed, everything):
                observation.alarms.append(self._missing(indexed, encounter, index, now))
            self._test_outcome(observation, now)
        for encounter in (one for one in everything if one.is_meant):
            self._note_way(observation, encounter, now)
        best = {one.watched.id: one for one in reversed(everything) if one.is_meant}
        for id, encounter in best.items() if observation.is_recent else ():
            setbacks.note_run(self.records[id].setbacks, run, encounter)
        for encounter in observation.encounters:
            record = self.record(encounter.watched.id)
            in_a_row = record.refusals_in_a_row
            record.count(run, encounter, self._site.summary.runs, self._contract_since(encounter.watched))
            if record.refusals_in_a_row > in_a_row and observation.is_recent:
                observation.alarms += self._refused(run, encounter.watched, record, now)
            self._save(encounter.watched, record)
        if not self._site.summary.runs % _RUNS_BETWEEN_SWEEPS:
            self._sweep()
        return observation

    def observe_verdict(self, old: JudgedRun, new: JudgedRun, now: datetime) -> Observation:
        """A test takes in a run only once, so a verdict counts there only if it is the first check."""
        observation = self._read(new)
        if observation.is_recent and old.verdict.basis != "check":
            self._test_outcome(observation, now)
        for encounter in observation.encounters:
            record = self.record(encounter.watched.id)
            record.count_verdict(old, encounter, -1)
            record.count_verdict(new, encounter, 1)
            self._save(encounter.watched, record)
        return observation

    def observe_probe(self, probe: Probe, now: datetime) -> tuple[list[Alarm], bool]:
        """Gives the alarms, and whether a step is in doubt."""
        workflow = next(
            (one for one in self._known.revisions(probe.workflow) if one.revision == probe.revision), None
        )
        watched = workflow and next(
            (one for one in ways_of(workflow) if probe.way in (None, one.way_id)), None
        )
        if not watched:
            return [], False
        record, alarms, in_doubt = self.record(watched.id), [], False
        for seen in probe.steps:
            if (is_there := self._is_there(watched, seen, is_at_work=bool(probe.stand_ins))) is None:
                continue
            due = watched.due_steps[seen.step]
            for counts in record.steps[seen.step : seen.step + 1] if record.shape == watched.shape else ():
                counts.present, counts.missing = counts.present + is_there, counts.missing + (not is_there)
            if is_there:
                self.presence_tests.hit(due.place)
            elif self.presence_tests.miss_in_probe(due, now).alarmed:
                is_gone = seen.status in _GONE or seen.page is None
                found = f"HTTP {seen.status}" if is_gone else messages.on_page(seen.page or PageDigest(), due)
                alarms.append(self._at_place(watched, seen.step, "probe", found, now))
            else:
                in_doubt = True
        self._save(watched, record)
        return alarms, in_doubt

    def note_taught(self, observation: Observation, workflow: Workflow) -> None:
        """The run that taught a way is the first sighting of it."""
        indexed, record = observation.indexed, self.record(workflow.id)
        seen = {one.watched.way_id for one in (*observation.encounters, *observation.others)}
        for watched in (one for one in ways_of(workflow) if one.way_id not in seen):
            encounter = meet(indexed, watched, is_asked=True, is_current=False)
            steps = zip(encounter.taken, watched.due_steps, strict=True)
            # A way may go straight to a page that the run came to by a menu.
            if not all(
                at is not None or due.may_be_left_out or due.step.action == "goto" for at, due in steps
            ):
                continue
            for place in {watched.due_steps[index].place for index in encounter.present}:
                if place not in self.presence_tests.tests or place in self.presence_tests.gone:
                    self.presence_tests.hit(place)
            way = record.way(watched)
            way.clock, way.last_taken_at = self._site.summary.runs * observation.is_recent, indexed.run.at
            way.taken += encounter.is_whole
            if not watched.case.contract:
                way.departure_test.observe(indexed, encounter, way.clock)
            self.records[workflow.id] = record
        if len(record.ways) > _MAX_WAYS_KEPT:
            known = {way.way_id for way in self.ways_of([workflow.id])}
            record.ways = {id: way for id, way in record.ways.items() if id in known or way.is_out}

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
        """The tests hold no text, but they name runs. Former findings quote them."""
        for place, test in list(self.presence_tests.tests.items()):
            if any(id in run_ids for id in test.runs):
                test.runs = ()
                self.presence_tests.tests[place] = test
        for id, record in list(self.records.items()):
            departures = (way.departure_test for way in record.ways.values())
            tests: list[DepartureTest | SuccessTest] = [*departures, *record.success_tests.values()]
            for own in tests:
                if any(run in run_ids for run in own.runs):
                    own.runs = ()
                    self.records[id] = record
            for place, finding in list(record.former_findings.items()):
                if any(run in run_ids for run in finding.runs):
                    del record.former_findings[place]
                    self.records[id] = record
            if any(one.run in run_ids for one in record.refusals):
                record.refusals = tuple(one for one in record.refusals if one.run not in run_ids)
                record.rescued_with = ""
                self.records[id] = record

    def _read(self, run: JudgedRun) -> Observation:
        indexed = IndexedRun(run)
        observation = observation_of(indexed, self._known, self._is_current)
        observation.is_recent = self.rates.note_arrival(indexed)
        return observation

    def _is_current(self, run: JudgedRun, watched: Watched) -> bool:
        """False where what the run was served under this id had other steps."""
        memory, canary = run.memory, self._site.canary
        if memory and memory.arm == "canary" and canary and (other := canary.workflows.get(watched.id)):
            return other is watched.workflow or other.steps == watched.workflow.steps
        return memory is None or (memory.version or 2**31) >= self.record(watched.id).since_version

    def _contract_since(self, watched: Watched) -> int:
        trust = self._trust.get(watched.id)
        record = trust.ways.get(watched.workflow.way) if trust else None
        return record.since_version if record else 0

    def _note_way(self, observation: Observation, encounter: Encounter, now: datetime) -> None:
        indexed, watched, record = observation.indexed, encounter.watched, self.record(encounter.watched.id)
        run, way, is_its = indexed.run, record.way(watched), is_taken(indexed, encounter)
        is_alone = run.memory and watched.id in run.memory.finished and encounter.is_whole
        way.finished += bool(is_alone and not encounter.was_given_up)
        way.taken, way.stopped = way.taken + is_its, way.stopped + encounter.was_given_up
        self.records[watched.id] = record
        if not (observation.is_recent and encounter.task):
            return
        if is_its:
            way.clock, way.last_taken_at = self._site.summary.runs, run.at
        if way.is_out and run.verdict.kind in ("success", "failure"):
            has_moved = any(
                due.is_at(indexed.steps[at].url) is False
                for due, at in zip(watched.due_steps, encounter.taken, strict=True)
                if at
            )
            way.successes = way.successes + 1 if is_its and not has_moved else 0
            if way.successes >= _SUCCESSES_TO_RETURN:
                way.is_out = False
                for test in (way.departure_test, *record.success_tests.values()):
                    test.waver()
                observation.returned.append(watched.id)
        # With a contract, runs need not take the same way.
        elif run.succeeded and encounter in observation.encounters and not watched.case.contract:
            observation.alarms += self._test_departures(observation, encounter, now)

    def _is_there(self, watched: Watched, seen: ProbedStep, *, is_at_work: bool) -> bool | None:
        if not 0 <= seen.step < len(watched.due_steps) or (seen.page and seen.page.wall):
            return None
        if seen.status in _GONE:
            return False
        due, page = watched.due_steps[seen.step], seen.page
        if page is None or not due.is_listed or (seen.status or 200) >= 400:
            return None
        is_at_work = is_at_work or is_site_at_work(page, self._known.has_control)
        return shows(page, due) or (False if page.complete and is_at_work else None)

    def _missing(self, indexed: IndexedRun, encounter: Encounter, index: int, now: datetime) -> Alarm:
        watched, miss = encounter.watched, encounter.missing[index]
        due, known = watched.due_steps[index], self.record(watched.id).finding
        alarm = self._at_place(watched, index, miss.signal, messages.at_miss(miss, due), now)
        own: dict[str, object] = {"found": messages.after_miss(indexed, encounter, index, miss)}
        if known and known.signal != "write" and known.expected == alarm.finding.expected:
            # A finding names the run that it quotes, so that `forget` can find it.
            own = {"found": known.found, "runs": known.runs}
        return replace(alarm, finding=alarm.finding.model_copy(update=own), for_others=alarm.finding)

    def _at_place(self, watched: Watched, index: int, signal: Signal, found: str, now: datetime) -> Alarm:
        due = watched.due_steps[index]
        test = self.presence_tests.tests[due.place]
        finding = finding_of(watched, index, signal, found, test, test.runs, now)
        return Alarm(
            watched,
            finding,
            test.unsettled_since or 0,
            due.place,
            test.is_mixed and not test.gone,
            not test.hits,
        )

    def _refused(self, run: JudgedRun, watched: Watched, record: WatchRecord, now: datetime) -> list[Alarm]:
        if not (latest := note_refusal(run, watched, record)):
            return []
        step = next(
            (at for at, due in enumerate(watched.due_steps) if due.step.sends), len(watched.due_steps) - 1
        )
        found = (
            f"a write in which {latest[-1].field} does not fit"
            if latest[-1].field
            else "a write that no run had made"
        )
        test = Cusum(recent_misses=record.refusals_in_a_row, first_met_at=latest[0].at)
        finding = finding_of(watched, step, "write", found, test, tuple(one.run for one in latest), now)
        return [Alarm(watched, finding, record.refused_since)]

    def _test_departures(self, observation: Observation, encounter: Encounter, now: datetime) -> list[Alarm]:
        watched, test = (
            encounter.watched,
            self.records[encounter.watched.id].way(encounter.watched).departure_test,
        )
        leader = next(
            (one for one in observation.encounters if one.served and one.task and one.is_whole), encounter
        )
        is_behind = not encounter.served or observation.encounters.index(
            leader
        ) < observation.encounters.index(encounter)
        was_led = observation.indexed.run.memory is not None and is_behind
        departure = test.observe(observation.indexed, encounter, self._site.summary.runs, was_led=was_led)
        if departure is None:
            return []
        found = messages.after_departure(departure)
        return [
            Alarm(
                watched,
                finding_of(watched, departure.step, departure.signal, found, test, test.runs, now),
                test.since,
            )
        ]

    def _test_outcome(self, observation: Observation, now: datetime) -> None:
        run = observation.indexed.run
        observation.outcomes = self.rates.outcomes(observation.indexed, observation.encounters)
        for encounter in observation.encounters:
            watched = encounter.watched
            # With no echo, only its steps say that a run went this way.
            is_tried = encounter.served if run.memory else encounter.taken[0] is not None
            for outcome in observation.outcomes if encounter.task and is_tried else ():
                record = self.records[watched.id] = self.record(watched.id)
                test = record.success_test(outcome.kind)
                test.first_run = test.first_run if test.evidence else self._site.summary.runs
                # Refused writes have a finding of their own, and leave the steps as good as they were.
                if test.observe(run, outcome, encounter, self.rates) and not record.refusals_in_a_row:
                    step = min(test.step, len(watched.due_steps) - 1)
                    finding = finding_of(
                        watched, step, "success", messages.after_failures(test), test, test.runs, now
                    )
                    observation.alarms.append(
                        Alarm(watched, finding, self._site.summary.runs, met=test.first_run)
                    )

    def _save(self, watched: Watched, record: WatchRecord) -> None:
        self.records[watched.id] = record
        is_missed = self.presence_tests.evidence(watched) >= DOUBT
        is_falling = any(success_test.wants_every_verdict for success_test in record.success_tests.values())
        self.doubt(watched.id, (is_missed or is_falling) and watched.id in self._served.workflows)
        score, old = record.score * (0.5 if is_missed else 1), self._standing.get(watched.id)
        if abs(score - (old.score if old else 0.5)) >= _STANDING_STEP:
            self._standing[watched.id] = Standing(score=round(score, 2))

    def _sweep(self) -> None:
        """Drops what is kept of workflows and controls that are no longer known."""
        self.drop([id for id in self.records if not self._known.revisions(id)])
        self.presence_tests.drop_unused({due.place for way in self.all_ways() for due in way.due_steps})

    def drop(self, ids: Iterable[str]) -> None:
        for id in ids:
            self.records.pop(id, None)
            self._standing.pop(id, None)
