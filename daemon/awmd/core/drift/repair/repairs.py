"""From a finding to its end: a workflow leaves service, and is repaired, replaced or found well again."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from pydantic import BaseModel, JsonValue

from awmd.core.admission.blocks import Blocks
from awmd.core.drift import findings
from awmd.core.drift.detector import Alarm, Detector, Observation
from awmd.core.drift.encounters import meet
from awmd.core.drift.repair import new_ways
from awmd.core.drift.repair.new_ways import NewWay
from awmd.core.drift.repair.patches import Spread, patches, spreads
from awmd.core.drift.watch_list import Watched, as_watched
from awmd.core.model.workflows import Workflow
from awmd.core.site import state
from awmd.core.site.candidates import candidates_of
from awmd.core.site.history import Cause, Changes, same
from awmd.core.site.site import Site

# With no repair by then, the feature is taken to be gone.
_PATIENCE = timedelta(days=7)
_SUCCESSES_TO_RECOVER = 3


class Broken(BaseModel):
    """A workflow with a finding, as it was then."""

    workflow: Workflow
    step: int
    # Set where it is the control that has changed.
    place: str | None = None
    # The site's count of runs when the change was first met.
    since: int
    at: datetime
    retired: bool = False
    # Runs in a row that have since succeeded with its steps as they were.
    successes: int = 0
    # Its steps as another workflow's repair has patched them. No run has taken these whole yet.
    patched: Workflow | None = None


class Repairs:
    """Publishes what findings call for. What mining should do about them, it returns."""

    def __init__(self, site: Site, detector: Detector, blocks: Blocks) -> None:
        self._site = site
        self._detector = detector
        self._blocks = blocks
        self._candidates = candidates_of(site)
        self._given_up: list[str] = []
        self.broken = site.ledger(state.BROKEN, Broken)

    @property
    def retired(self) -> dict[str, Workflow]:
        return {id: broken.workflow for id, broken in self.broken.items() if broken.retired}

    def take_ended(self, now: datetime) -> list[str]:
        """Closes the findings that an operator or time has ended. Gives the workflows that are given up."""
        for id, broken in list(self.broken.items()):
            served, expected = self._site.stable.workflows.get(id), broken.patched or broken.workflow
            if broken.retired and not served and now - broken.at >= _PATIENCE:
                self._give_up(id)
            elif (
                served
                if broken.retired
                else not served or as_watched(served).shape != as_watched(expected).shape
            ):
                self._close(id)
        self._site.summary.broken = len(self.broken)
        given_up, self._given_up = self._given_up, []
        return given_up

    def note(self, alarms: Sequence[Alarm], now: datetime) -> list[str]:
        """Raises findings, and gives the ids of their workflows. `release` takes them out of service."""
        return [id for alarm in alarms for id in self._raise(alarm, now)]

    def recover(self, observation: Observation | None, now: datetime) -> bool:
        """Closes the findings of what fits the site again. Gives whether a control has come back."""
        presence_tests = self._detector.presence_tests
        for place in sorted(presence_tests.returned):
            for watched in self._detector.watch_list.at(place):
                broken = self.broken.get(watched.id)
                if broken and broken.place and not broken.patched and not presence_tests.gone_steps(watched):
                    self._recover(watched.id, now)
        if observation and observation.is_recent and self.broken:
            self._count_successes(observation, now)
        has_returned = bool(presence_tests.returned)
        presence_tests.returned.clear()
        return has_returned

    def new_way(self, observation: Observation, now: datetime) -> NewWay | None:
        """A success at a broken workflow's task becomes that workflow's new steps."""
        if not (self.broken and observation.is_recent and observation.indexed.run.succeeded):
            return None
        wanting = [
            one
            for one in observation.encounters
            if (broken := self.broken.get(one.watched.id))
            and self._may_change(one.watched.id)
            and not broken.successes
            if not (broken.place and not broken.patched and broken.step in one.present)
            if new_ways.is_shown(observation, one, self._candidates.get(one.watched.id))
        ]
        if not wanting:
            return None
        records = self._detector.records
        first, *others = sorted(
            wanting, key=lambda one: (-records[one.watched.id].followed, -one.share_taken)
        )
        broken = self.broken[first.watched.id]
        sound = (one for one in observation.encounters if one.watched.id not in self.broken)
        elder = next(
            (
                one
                for one in sound
                if records[one.watched.id].born < broken.since and new_ways.is_taken(observation, one)
            ),
            None,
        )
        # Another way to the same end has nothing of its own to be repaired.
        for encounter in wanting if elder else others:
            self._give_way(encounter.watched, (elder or first).watched.id, now)
        if elder:
            return None
        if broken.workflow.curated and not broken.retired:
            self._retire(first.watched.id, now)
        return NewWay(broken.workflow, new_ways.without_search(observation.indexed, first, broken.step))

    def release(
        self, changes: Changes, observation: Observation | None, cause: Cause
    ) -> tuple[Changes, list[Spread]]:
        """Publishes repairs, and retires what has none.

        Gives the changes that are ordinary, and the other workflows that a repair may mend too.
        """
        sound = {id: new for id, new in changes.items() if not (new and self.is_stale(new, observation))}
        mendable = []
        for id in [id for id in sound if id in self.broken]:
            if (new := sound.pop(id)) and self._fits_a_run(new, observation):
                mendable += self._repair(new, observation, cause)
        for id, broken in list(self.broken.items()):
            if not (broken.retired or broken.patched) and self._may_change(id):
                self._retire(id, cause.at)
        ordinary = {
            id: new for id, new in sound.items() if not same(new, self._site.stable.workflows.get(id))
        }
        return ordinary, [one for one in mendable if self._may_change(one.workflow)]

    def patch(self, spread: Spread, new: Workflow | None, cause: Cause) -> None:
        """Serves a workflow with another's repair in it. Its finding stays open until a run takes it."""
        id, old = spread.workflow, self._detector.watch_list.workflows[spread.workflow].workflow
        if not new or new.steps == old.steps:
            return
        if left := self._detector.presence_tests.gone_steps(as_watched(new)):
            self._point_at(id, as_watched(new), left[0])
            return
        if broken := self.broken.get(id):
            self.broken[id] = broken.model_copy(update={"patched": new, "retired": False})
            self._mark_finding(id, retired=False)
        reason = f"workflow {id} uses a control that was repaired in {spread.donor}"
        self._site.publish(
            {id: new}, replace(cause, kind="patched", reason=reason, details=_change(old, new))
        )

    def is_stale(self, workflow: Workflow, observation: Observation | None = None) -> bool:
        """Whether it may rest on the site as it was. Learning keeps its evidence, in case that comes back."""
        if workflow.kind != "workflow" or not workflow.steps:
            return False
        watched, broken, presence_tests = (
            as_watched(workflow),
            self.broken.get(workflow.id),
            self._detector.presence_tests,
        )
        if broken and watched.shape == as_watched(broken.workflow).shape:
            return True
        served = self._detector.watch_list.workflows.get(workflow.id)
        # A first contract is no repair, and a control that another of its ways has is not dropped.
        has_served_way = served and any(
            not served.workflow.cases or way.steps == served.workflow.steps
            for case in workflow.cases
            for way in case.ways
        )
        if served and not (broken or has_served_way) and presence_tests.holds_back(served, watched):
            return True
        gone = presence_tests.gone_steps(watched)
        seen = meet(observation.indexed, watched, is_current=False).present if gone and observation else set()
        for place in {watched.due_steps[index].place for index in seen.intersection(gone)}:
            if broken:
                presence_tests.welcome_back(place)
            elif not self._detector.watch_list.has_place(place):
                presence_tests.hit(place)
        return bool(presence_tests.gone_steps(watched))

    def erase(self, run_ids: Collection[str], workflow_ids: Collection[str]) -> None:
        for id, broken in list(self.broken.items()):
            if id in workflow_ids:
                candidate = self._candidates.get(id)
                current = self._site.stable.workflows.get(id) or (candidate and candidate.workflow)
                if not current or broken.patched:
                    self._close(id)
                    continue
                step = min(broken.step, len(current.steps) - 1)
                self.broken[id] = broken.model_copy(update={"workflow": current, "step": step})
            record = self._detector.records.get(id)
            if record and record.finding and (id in workflow_ids or set(record.finding.runs) & set(run_ids)):
                self._mark_finding(id, expected="(erased)", found="(erased)", runs=())

    def _raise(self, alarm: Alarm, now: datetime) -> list[str]:
        presence_tests = self._detector.presence_tests
        if alarm.place is None:
            return self._note(alarm.watched, alarm.finding.step, alarm, now)
        users = [
            (watched, [due.place for due in watched.due_steps].index(alarm.place))
            for watched in self._detector.watch_list.at(alarm.place)
        ]
        if not alarm.is_mixed:
            presence_tests.declare_gone(alarm.place)
            return [id for watched, step in users for id in self._note(watched, step, alarm, now)]
        test = presence_tests.tests[alarm.place]
        for watched, step in users if test.worked_around and not test.wavering else ():
            self._log(watched, step, alarm, "two designs are live, so the workflow stays in service", now)
        test.waver()
        presence_tests.tests[alarm.place] = test
        return []

    def _note(self, watched: Watched, step: int, alarm: Alarm, now: datetime) -> list[str]:
        id, records = watched.id, self._detector.records
        if id in self.broken and not self.broken[id].patched:
            return []
        self.broken[id] = Broken(
            workflow=watched.workflow, step=step, place=alarm.place, since=alarm.since, at=now
        )
        record = records[id]
        record.finding = alarm.finding
        records[id] = record
        self._point_at(id, watched, step)
        self._log(watched, step, alarm, findings.SIGNALS[alarm.finding.signal], now)
        return [id]

    def _log(self, watched: Watched, step: int, alarm: Alarm, why: str, now: datetime) -> None:
        details = alarm.finding.model_dump(mode="json", exclude={"at", "retired"})
        details |= {"step": step, "expected": findings.expected(watched.due_steps[step])}
        details |= _about(watched.workflow) | {"both_designs": alarm.is_mixed}
        reason = f"step {step + 1} of workflow {watched.id}: {why}"
        self._site.log(Cause("drift", reason, now, runs=alarm.finding.runs, details=details))

    def _point_at(self, id: str, watched: Watched, step: int) -> None:
        self._mark_finding(id, step=step, expected=findings.expected(watched.due_steps[step]))

    def _mark_finding(self, id: str, **changes: object) -> None:
        if (record := self._detector.records.get(id)) and record.finding:
            record.finding = record.finding.model_copy(update=changes)
            self._detector.records[id] = record

    def _may_change(self, id: str) -> bool:
        served = self._site.stable.workflows.get(id)
        return not self._site.policy.frozen and not (served and served.pinned)

    def _fits_a_run(self, new: Workflow, observation: Observation | None) -> bool:
        """Whether a run on the changed site has taken all of it."""
        if observation and new_ways.is_taken(observation, meet(observation.indexed, as_watched(new))):
            return True
        finding = self._detector.records[new.id].finding
        proofs = (source for source in self._candidates[new.id].sources if source.proves and source.at)
        return bool(finding) and any(
            one.run in finding.runs or one.at >= finding.at for one in proofs if finding and one.at
        )

    def _retire(self, id: str, now: datetime) -> None:
        broken, finding = self.broken[id], self._detector.records[id].finding
        broken.workflow = self._site.stable.workflows.get(id, broken.workflow)
        broken.retired, broken.patched = True, None
        self.broken[id] = broken
        self._mark_finding(id, retired=True)
        reason = f"workflow {id} no longer fits the site at step {broken.step + 1}"
        runs = finding.runs if finding else ()
        self._site.publish(
            {id: None}, Cause("retired", reason, now, runs=runs, details=_about(broken.workflow))
        )
        self._detector.doubt(id, False)

    def _count_successes(self, observation: Observation, now: datetime) -> None:
        run = observation.indexed.run
        for encounter in observation.encounters:
            id, broken = encounter.watched.id, self.broken.get(encounter.watched.id)
            if not (broken and encounter.task and run.verdict.kind in ("success", "failure")):
                continue
            if broken.patched and run.succeeded and new_ways.is_taken(observation, encounter):
                reason = f"a run has taken the new steps of workflow {id}"
                details = _change(broken.workflow, broken.patched) | _recovery(broken, self._site)
                self._close(id)
                self._site.log(Cause("repaired", reason, now, runs=(run.id,), details=details))
            elif not (broken.place or broken.patched):
                departure_test = self._detector.records[id].departure_test.model_copy(update={"streak": 0})
                departure_test.observe(observation.indexed, encounter, 0)
                broken.successes = broken.successes + 1 if run.succeeded and departure_test.streak else 0
                self.broken[id] = broken
                if broken.successes >= _SUCCESSES_TO_RECOVER:
                    self._recover(id, now)

    def _recover(self, id: str, now: datetime) -> None:
        broken, record = self.broken[id], self._detector.records[id]
        if broken.retired and (self._site.policy.frozen or self._blocks.stop(broken.workflow)):
            return
        for test in () if broken.place else (record.departure_test, *record.success_tests.values()):
            test.waver()
        self._close(id)
        cause = Cause("recovered", f"workflow {id} fits the site again", now, details=_about(broken.workflow))
        if broken.retired:
            self._site.publish({id: broken.workflow}, cause)
        else:
            self._site.log(cause)

    def _give_way(self, watched: Watched, successor: str, now: datetime) -> None:
        if not self.broken[watched.id].retired:
            self._retire(watched.id, now)
        self._give_up(watched.id)
        reason = f"workflow {successor} does the work of {watched.id}"
        self._site.log(Cause("repaired", reason, now, details=_about(watched.workflow) | {"by": successor}))

    def _repair(self, new: Workflow, observation: Observation | None, cause: Cause) -> list[Spread]:
        broken, presence_tests = self.broken[new.id], self._detector.presence_tests
        old, repaired = as_watched(broken.workflow), as_watched(new)
        if not broken.place:
            self._detector.records[new.id].departure_test.wavering += 1
        self._close(new.id)
        reason = f"workflow {new.id} has new steps for the changed site"
        details = _change(broken.workflow, new) | _recovery(broken, self._site)
        self._site.publish({new.id: new}, replace(cause, kind="repaired", reason=reason, details=details))
        gone = {old.due_steps[index].place for index in presence_tests.gone_steps(old)}
        changed = [patch for patch in patches(old, repaired) if any(due.place in gone for due in patch.old)]
        if not broken.place:
            at_fault = old.due_steps[min(broken.step, len(old.due_steps) - 1)]
            changed = [
                patch for patch in patches(old, repaired) if patch.is_rename and patch.old[0] is at_fault
            ]
        for patch in changed:
            if patch.is_rename:
                presence_tests.note_rename(patch.old[0], patch.new[0])
        return spreads(
            new.id, changed, self._detector.watch_list, observation.indexed if observation else None
        )

    def _give_up(self, id: str) -> None:
        self._close(id)
        self._given_up.append(id)

    def _close(self, id: str) -> None:
        self.broken.pop(id, None)
        if record := self._detector.records.get(id):
            record.finding = None
            self._detector.records[id] = record


def _about(workflow: Workflow) -> dict[str, JsonValue]:
    return {"workflow": workflow.id, "name": workflow.name, "revision": workflow.revision}


def _change(old: Workflow, new: Workflow) -> dict[str, JsonValue]:
    changes: list[JsonValue] = [
        {
            "was": [findings.label(one.step) for one in patch.old],
            "is": [findings.label(one.step) for one in patch.new],
        }
        for patch in patches(as_watched(old), as_watched(new))
    ]
    return _about(new) | {"replaces": old.revision, "changes": changes}


def _recovery(broken: Broken, site: Site) -> dict[str, JsonValue]:
    return {"found_at": broken.at.isoformat(), "runs_since_change": site.summary.runs - broken.since}
