"""From a finding to its end: a workflow loses a way, and is repaired, retired or found well again."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from awmd.core.admission.blocks import DISABLED, blocks_of
from awmd.core.health import messages, renames
from awmd.core.health.alarms import Alarm, finding_of
from awmd.core.health.broken import Broken, broken_of
from awmd.core.health.designs import counterpart
from awmd.core.health.detector import Detector
from awmd.core.health.fitting import Fitting
from awmd.core.health.observation import Observation
from awmd.core.health.presence import PresenceTest
from awmd.core.health.repairs import about, change_of, recovery_of
from awmd.core.health.reports import Finding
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
            learned, served = candidates_of(self._site).get(id), self._site.stable.workflows.get(id)
            if learned and learned.workflow and served:
                renames.drop_passing_design(presence_tests, learned.workflow, served, returned, seen)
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
        for watched in self._detector.ways_of(ids):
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
        details |= about(watched.workflow) | {"both_designs": alarm.is_mixed}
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
            # Other workflows may now be mended too.
            indexed = observation.indexed if observation else None
            self.changed.update(self.broken, renames.spread(self._detector, broken.watched, watched, indexed))
        elif not same(new, served):
            self._update(broken, patched=new, retired=False, is_restored=False)
            reason = f"workflow {id} is served with other steps, until a run bears them out"
            details = change_of(self._detector, broken, ways_of(new)[0])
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
        self._site.publish({id: None}, Cause("retired", reason, now, runs=runs, details=about(served)))
        self.changed.update([id] * served.curated)

    def _end(
        self, broken: Broken, kind: str, new: Workflow | None, cause: Cause, watched: Watched | None = None
    ) -> None:
        """`new` is to be served, if it is not already."""
        id, served = broken.workflow.id, self._site.stable.workflows.get(broken.workflow.id)
        workflow = new or served or broken.workflow
        reason, details = f"workflow {id} fits the site again", about(workflow)
        if kind == "repaired":
            reason = (
                f"workflow {id} has"
                f" {'a new contract' if broken.is_write else 'new steps'} for the changed site"
            )
            details = change_of(self._detector, broken, watched or ways_of(workflow)[0]) | {
                **recovery_of(self._detector, broken, cause.at),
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


def _has_new_contract(new: Workflow, broken: Broken, served: Workflow | None) -> bool:
    """For the wording that was refused. After a rollback, the one in service is no newer than that."""
    refused = broken.watched.case
    own, *known = (one and counterpart(refused, one) for one in (new, broken.workflow, served))
    if not own:
        return new.way not in (broken.workflow.way, served and served.way)
    return own.effect not in (one.effect for one in known if one)
