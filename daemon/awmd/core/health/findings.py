"""From a finding to its end: a workflow loses a way, and is repaired, retired or found well again."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import permutations

from pydantic import JsonValue

from awmd.core.admission.blocks import DISABLED, blocks_of
from awmd.core.health import messages
from awmd.core.health.alarms import Alarm, finding_of
from awmd.core.health.broken import Broken, broken_of
from awmd.core.health.designs import counterpart
from awmd.core.health.detector import Detector, Observation
from awmd.core.health.fitting import Fitting, replacements
from awmd.core.health.indexed_run import IndexedRun, shows
from awmd.core.health.presence import PresenceTest
from awmd.core.health.repairs import start_of_change
from awmd.core.health.reports import Finding
from awmd.core.health.setbacks import recovery
from awmd.core.health.watched import Watched, ways_of
from awmd.core.model.workflows import Workflow
from awmd.core.site.candidates import candidates_of
from awmd.core.site.history import Cause, Changes, same
from awmd.core.site.site import Site

# With no repair by then, the feature is taken to be gone.
_PATIENCE = timedelta(days=7)


class Findings:
    def __init__(self, site: Site, detector: Detector, fitting: Fitting) -> None:
        self._site, self._detector, self._fitting = site, detector, fitting
        self.broken = broken_of(site)
        # The workflows that have lost a way or got one back, until someone clears it.
        self.changed: set[str] = set()

    def note(self, alarms: Sequence[Alarm], now: datetime) -> list[str]:
        """Raises findings, and gives the ids of their workflows."""
        return [id for alarm in alarms for id in self._raise(alarm, now)]

    def note_returns(self, observation: Observation | None) -> bool:
        """Gives whether a control or a way has come back."""
        presence_tests = self._detector.presence_tests
        ids = {
            *(observation.returned if observation else ()),
            *(one.id for one in self._using(presence_tests.returned)),
        }
        returned, presence_tests.returned = presence_tests.returned, set()
        encounters = (*observation.encounters, *observation.others) if observation else ()
        seen = {one.watched.due_steps[at].place for one in encounters for at in one.present} if ids else set()
        for id in ids:
            # What was learned for a design that came and went, and was never served, has gone with it.
            learned, served = candidates_of(self._site).get(id), self._site.stable.workflows.get(id)
            places = [
                {due.place for way in ways_of(one) for due in way.due_steps}
                for one in (learned and learned.workflow, served)
                if one
            ]
            unserved = places[0] - places[1] if places[1:] else set()
            stand_ins = _renamed_from(returned, learned.workflow) if learned and learned.workflow else set()
            for place in unserved:
                if presence_tests.is_being_missed(place) or place in stand_ins - seen:
                    presence_tests.declare_gone(place)
        self.changed |= ids
        return bool(ids)

    def release(self, changes: Changes, observation: Observation | None, cause: Cause) -> Changes:
        """Publishes what findings call for, and gives the changes that are ordinary."""
        ordinary = dict(changes)
        for id, broken in list(self.broken.items()):
            served = self._site.stable.workflows.get(id)
            if broken.is_write:
                if (new := changes.get(id)) and _has_new_contract(new, broken, served):
                    self._end(broken, "repaired", ordinary.pop(id), cause)
            elif not (served and served.pinned) and (id in changes or (served and not broken.is_restored)):
                new = ordinary.pop(id, served)
                self._serve(broken, self._what_fits(new) if new else None, observation, cause)
        return ordinary

    def settle(self, now: datetime) -> None:
        """Brings the findings in line with what operators, the site and time have done."""
        for workflow in self._detector.catch_up():
            if workflow.id not in self.broken and (watched := self._gone_lead(workflow)):
                self._reopen(watched, now)
        for id, broken in list(self.broken.items()):
            served = self._site.stable.workflows.get(id)
            if not served:
                self._settle_absent(broken, now)
            elif broken.is_write:
                self._settle_write(broken, served, now)
            elif self._gone_lead(served):
                if broken.retired or broken.patched:
                    self._update(broken, retired=False, patched=None, is_restored=True)
            elif broken.watched.way_id in (one.way_id for one in ways_of(served) if one.leads):
                self._end(broken, "recovered", None, Cause("", "", now))
            elif not same(served, broken.patched) and (served.curated or self._bearing_out(broken, served)):
                self._close(id)
        self._site.summary.broken = len(self.broken)

    def note_gone_steps(self, ids: Collection[str]) -> None:
        """In the ways' records, for whoever shows them."""
        for watched in (one for one in self._detector.all_ways() if one.id in ids) if ids else ():
            record = self._detector.records[watched.id] = self._detector.record(watched.id)
            record.way(watched).gone_step = self._fitting.gone_step(watched.id, watched.way)

    def erase(self, run_ids: Collection[str], workflow_ids: Collection[str]) -> None:
        for id in workflow_ids:
            if record := self._detector.records.get(id):
                record.former_findings = {}
                self._detector.records[id] = record
        for id, broken in list(self.broken.items()):
            if broken.write and (id in workflow_ids or set(broken.write[1].runs) & set(run_ids)):
                self._update(broken, write=None)
                broken = self.broken[id]
            if id in workflow_ids:
                candidate = candidates_of(self._site).get(id)
                current = self._site.stable.workflows.get(id) or (candidate and candidate.workflow)
                if not current or broken.patched:
                    self._close(id)
                    continue
                self._update(broken, workflow=current)
            finding = self._detector.record(id).finding
            if finding and (id in workflow_ids or set(finding.runs) & set(run_ids)):
                self._mark_finding(id, expected="(erased)", found="(erased)", runs=())

    def _using(self, places: Collection[str]) -> list[Watched]:
        ways = self._detector.all_ways() if places else ()
        return [one for one in ways if any(due.place in places for due in one.due_steps)]

    def _is_served(self, watched: Watched) -> bool:
        return watched.leads and same(self._site.stable.workflows.get(watched.id), watched.workflow)

    def _raise(self, alarm: Alarm, now: datetime) -> list[str]:
        presence_tests, watched = self._detector.presence_tests, alarm.watched
        if alarm.place is None:
            if alarm.finding.signal != "write":
                record = self._detector.records[watched.id]
                way = record.way(watched)
                way.is_out, way.gone_step, way.successes = True, alarm.finding.step, 0
                self._detector.records[watched.id] = record
                self.changed.add(watched.id)
            return self._note(watched, alarm.finding.step, alarm, now)
        if alarm.place in presence_tests.gone and not any(one.is_restored for one in self.broken.values()):
            return []
        users = self._using([alarm.place])
        served = {one.id: one for one in reversed(users) if self._is_served(one)}
        steps = [
            (one, [due.place for due in one.due_steps].index(alarm.place))
            for _, one in sorted(served.items())
        ]
        if not alarm.is_mixed:
            presence_tests.declare_gone(alarm.place)
            self.changed.update(one.id for one in users)
            return [id for one, step in steps for id in self._note(one, step, alarm, now)]
        test = presence_tests.tests[alarm.place]
        for one, step in steps if test.worked_around and not test.wavering else ():
            self._log(one, step, alarm, "two designs are live, so the workflow stays in service", now)
        test.waver()
        presence_tests.tests[alarm.place] = test
        return []

    def _note(self, watched: Watched, step: int, alarm: Alarm, now: datetime) -> list[str]:
        id, known, is_write = watched.id, self.broken.get(watched.id), alarm.finding.signal == "write"
        if known and ((known.is_write or known.write) if is_write else not (known.patched or known.is_write)):
            self._update(known, is_restored=False)
            return []
        broken = Broken(
            workflow=watched.workflow,
            way=watched.way_id,
            step=step,
            place=alarm.place,
            is_write=is_write,
            since=alarm.since,
            met=alarm.met,
            at=now,
        )
        finding = alarm.finding_for(watched, step)
        self._log(watched, step, alarm, messages.SIGNALS[finding.signal], now)
        if known and is_write:
            self._update(known, is_restored=False, write=(broken, finding))
            return []
        record = self._detector.records[id] = self._detector.record(id)
        if known:
            broken.write = (known, record.finding) if known.is_write and record.finding else known.write
        self.broken[id], record.finding = broken, finding
        if not is_write:
            record.remember(watched.due_steps[step].place, finding)
        return [id]

    def _reopen(self, watched: Watched, now: datetime) -> None:
        """A rollback or an edit has brought back steps that are known not to work."""
        step = self._fitting.gone_step(watched.id, watched.way) or 0
        place = watched.due_steps[step].place
        test = self._detector.presence_tests.tests.get(place) or PresenceTest()
        finding = self._detector.record(watched.id).former_findings.get(place) or finding_of(
            watched, step, "page", "not this step, which earlier runs found to be gone", test, (), now
        )
        met = self._site.summary.runs
        alarm = Alarm(watched, finding, test.unsettled_since or 0, place if test.gone else None, met=met)
        self._note(watched, step, alarm, now)
        # The workflow was well until now, however long ago the site changed.
        self._update(self.broken[watched.id], is_restored=True, reopened_at=now)

    def _log(self, watched: Watched, step: int, alarm: Alarm, why: str, now: datetime) -> None:
        finding = alarm.finding_for(watched, step)
        details = finding.model_dump(mode="json", exclude={"at", "retired"})
        details |= _about(watched.workflow) | {"both_designs": alarm.is_mixed}
        reason = f"step {step + 1} of workflow {watched.id}: {why}"
        self._site.log(Cause("drift", reason, now, runs=finding.runs, details=details))

    def _gone_lead(self, workflow: Workflow) -> Watched | None:
        ways = (one for one in ways_of(workflow) if one.leads)
        return next((one for one in ways if self._fitting.is_gone(one.id, one.way)), None)

    def _what_fits(self, workflow: Workflow) -> Workflow | None:
        """An operator's steps are not changed, and give way to what is learned."""
        if not self._gone_lead(workflow):
            return workflow
        live = [case for case in workflow.as_cases if not self._fitting.is_gone(workflow.id, case.ways[0])]
        return workflow.with_cases(live) if live and not workflow.curated else None

    def _serve(
        self, broken: Broken, new: Workflow | None, observation: Observation | None, cause: Cause
    ) -> None:
        id, served = broken.workflow.id, self._site.stable.workflows.get(broken.workflow.id)
        if not new:
            if served:
                self._retire(broken, served, cause.at)
        elif broken.watched.way_id in (one.way_id for one in ways_of(new) if one.leads):
            self._end(broken, "recovered", new, cause)
        elif watched := self._bearing_out(broken, new):
            self._end(broken, "repaired", new, cause, watched)
            self._spread(broken, watched, observation.indexed if observation else None)
        elif not same(new, served):
            self._update(broken, patched=new, retired=False, is_restored=False)
            reason = f"workflow {id} is served without the steps that no longer fit"
            details = self._change(broken, ways_of(new)[0])
            self._site.publish({id: new}, replace(cause, kind="patched", reason=reason, details=details))

    def _bearing_out(self, broken: Broken, new: Workflow) -> Watched | None:
        """A way that has come to lead, and that a run has taken since the change."""
        led = {
            one.way_id
            for one in ways_of(broken.workflow)
            if one.leads and not self._fitting.is_gone(one.id, one.way)
        }
        record, wordings = self._detector.record(new.id), set(broken.watched.case.goals)
        come = (
            one
            for one in ways_of(new)
            if one.leads and (one.way_id not in led or wordings & set(one.case.goals))
        )
        return next(
            (one for one in come if one.way_id in record.ways and record.way(one).clock >= broken.since), None
        )

    def _spread(self, broken: Broken, new: Watched, indexed: IndexedRun | None) -> None:
        """Other workflows may now be mended too, and a renamed menu is gone from every page."""
        presence_tests, old = self._detector.presence_tests, broken.watched
        self.changed.update(self.broken)
        for one in (one for one in replacements(old.way.steps, new.way.steps) if one.is_rename):
            was = next(due for due in old.due_steps if due.step == one.old[0])
            now = next(due for due in new.due_steps if due.step == one.new[0])
            if was.place not in presence_tests.gone:
                continue
            presence_tests.note_rename(was, now)
            views = [indexed.view(at) for at in range(len(indexed.steps) + 1)] if indexed else []
            pages = {url: page for url, page in views if url and page and page.complete}
            if (
                len(pages) > 1
                and was.key
                and all(shows(page, now) and not shows(page, was) for page in pages.values())
            ):
                for other in self._detector.all_ways():
                    for due in (due for due in other.due_steps if due.control == was.control):
                        presence_tests.declare_gone(due.place)
                        self.changed.add(other.id)

    def _settle_write(self, broken: Broken, served: Workflow, now: datetime) -> None:
        """Another contract that an operator has put there, as by a rollback, is no repair until it works."""
        is_same = served.way == broken.workflow.way
        if not self._detector.record(served.id).refusals_in_a_row:
            self._end(broken, "recovered" if is_same else "repaired", None, Cause("", "", now))
        elif (served.curated and not served.has_contract) or (not is_same and now - broken.at >= _PATIENCE):
            self._close(served.id)
        elif broken.retired:
            self._update(broken, retired=False)

    def _settle_absent(self, broken: Broken, now: datetime) -> None:
        id = broken.workflow.id
        is_disabled = any(
            one.kind == DISABLED and one.workflow.id == id for one in blocks_of(self._site).values()
        )
        if is_disabled or now - broken.at >= _PATIENCE:
            self._close(id)
        elif not broken.retired:
            self._update(broken, retired=True, patched=None, is_restored=False)
        elif broken.workflow.curated and not (
            broken.is_write or self._gone_lead(broken.workflow) or self._site.policy.frozen
        ):
            self._end(broken, "recovered", broken.workflow, Cause("", "", now))

    def _retire(self, broken: Broken, served: Workflow, now: datetime) -> None:
        id, finding = served.id, self._detector.record(served.id).finding
        self._update(broken, retired=True, patched=None)
        reason = f"workflow {id} no longer fits the site at step {broken.step + 1}"
        runs = finding.runs if finding else ()
        self._site.publish({id: None}, Cause("retired", reason, now, runs=runs, details=_about(served)))
        self.changed.update([id] * served.curated)

    def _end(
        self, broken: Broken, kind: str, new: Workflow | None, cause: Cause, watched: Watched | None = None
    ) -> None:
        """`new` is to be served, if it is not already."""
        id, served = broken.workflow.id, self._site.stable.workflows.get(broken.workflow.id)
        workflow = new or served or broken.workflow
        reason, details = f"workflow {id} fits the site again", _about(workflow)
        if kind == "repaired":
            reason = (
                f"workflow {id} has"
                f" {'a new contract' if broken.is_write else 'new steps'} for the changed site"
            )
            details = self._change(broken, watched or ways_of(workflow)[0]) | {
                **self._recovery(broken, cause.at),
                "found_at": broken.at.isoformat(),
                "runs_since_change": self._site.summary.runs - (broken.met or broken.since),
            }
        self._close(id)
        cause = replace(cause, kind=kind, reason=reason, details=details)
        if new and not same(new, served):
            self._site.publish({id: new}, cause)
        else:
            self._site.log(cause)
        if broken.write:
            self._resume(*broken.write, workflow, cause)
        elif (record := self._detector.records.get(id)) and record.setbacks:
            record.setbacks[-1].is_over = True
            self._detector.records[id] = record

    def _resume(self, write: Broken, finding: Finding, served: Workflow, cause: Cause) -> None:
        """The steps fit again, and the runs that taught them may have taught the new write too."""
        record = self._detector.records[served.id] = self._detector.record(served.id)
        write = write.model_copy(update={"is_after_steps": True})
        self.broken[served.id], record.finding = write, finding
        if _has_new_contract(served, write, None):
            self._end(write, "repaired", None, cause)

    def _first_met_at(self, broken: Broken) -> datetime:
        finding = self._detector.record(broken.workflow.id).finding
        return broken.reopened_at or (finding and finding.first_met_at) or broken.at

    def _recovery(self, broken: Broken, now: datetime) -> dict[str, JsonValue]:
        record = self._detector.record(broken.workflow.id)
        # While success is only rarer, no single run shows that the task has recovered.
        if record.finding and record.finding.signal == "success":
            return {}
        runs, seconds = recovery(record.setbacks, self._first_met_at(broken), now)
        return {"recovery_runs": runs, "recovery_seconds": seconds}

    def _change(self, broken: Broken, new: Watched) -> dict[str, JsonValue]:
        old = broken.watched
        was, now = self._start_of_change(broken, new)
        changes: list[JsonValue] = [
            {"was": [*map(messages.label, one.old)], "is": [*map(messages.label, one.new)]}
            for one in replacements(old.way.steps[was:], new.way.steps[now:])
        ]
        return _about(new.workflow) | {
            "replaces": broken.workflow.revision,
            "changes": changes,
            "ways": [old.way_id, new.way_id],
            "from_steps": [was, now],
            **({"is_write": True} if broken.is_write else {}),
            "first_met_at": self._first_met_at(broken).isoformat(),
        }

    def _start_of_change(self, broken: Broken, new: Watched) -> tuple[int, int]:
        tests, old = self._detector.presence_tests, broken.watched
        places = (due.place for due in old.due_steps)
        missed = [
            at for at, place in enumerate(places) if place in tests.gone or tests.is_being_missed(place)
        ]
        if broken.is_after_steps or (broken.is_write and not missed):
            return len(old.way.steps), len(new.way.steps)
        # Only a missing control says at which step the site has changed.
        first = min(missed, default=broken.step) if broken.place or broken.is_write else 0
        return start_of_change(old.way.steps, new.way.steps, first)

    def _update(self, broken: Broken, **changes: object) -> None:
        new = self.broken[broken.workflow.id] = broken.model_copy(update=changes)
        self._mark_finding(broken.workflow.id, retired=new.retired)

    def _mark_finding(self, id: str, **changes: object) -> None:
        if (record := self._detector.records.get(id)) and record.finding:
            record.finding = record.finding.model_copy(update=changes)
            self._detector.records[id] = record

    def _close(self, id: str) -> None:
        self.broken.pop(id, None)
        if record := self._detector.records.get(id):
            record.finding = None
            self._detector.records[id] = record


def _about(workflow: Workflow) -> dict[str, JsonValue]:
    return {"workflow": workflow.id, "name": workflow.name, "revision": workflow.revision}


def _renamed_from(places: Collection[str], workflow: Workflow) -> set[str]:
    """The places of the controls that some of its ways have where others have one of these."""
    found = set()
    for old, new in (pair for pair in permutations(ways_of(workflow), 2) if pair[0].case is pair[1].case):
        was, now = ({due.step: due.place for due in one.due_steps} for one in (old, new))
        renames = (one for one in replacements(old.way.steps, new.way.steps) if one.is_rename)
        found |= {now[one.new[0]] for one in renames if was.get(one.old[0]) in places and one.new[0] in now}
    return found


def _has_new_contract(new: Workflow, broken: Broken, served: Workflow | None) -> bool:
    """For the wording that was refused. After a rollback, the one in service is no newer than that."""
    refused = broken.watched.case
    own, *known = (one and counterpart(refused, one) for one in (new, broken.workflow, served))
    if not own:
        return new.way not in (broken.workflow.way, served and served.way)
    return own.effect not in (one.effect for one in known if one)
