"""From a finding to its end: a workflow leaves service, and is repaired, replaced or found well again."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from pydantic import BaseModel, JsonValue

from awmd.core.admission.blocks import Blocks
from awmd.core.drift import findings
from awmd.core.drift.detector import Alarm, Detector, Reading
from awmd.core.drift.encounters import meet
from awmd.core.drift.outlines import Outline, outline_of
from awmd.core.drift.repair import new_ways
from awmd.core.drift.repair.new_ways import NewWay
from awmd.core.drift.repair.patches import Spread, patches, spreads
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
                else not served or outline_of(served).shape != outline_of(expected).shape
            ):
                self._close(id)
        self._site.summary.broken = len(self.broken)
        given_up, self._given_up = self._given_up, []
        return given_up

    def note(self, alarms: Sequence[Alarm], now: datetime) -> list[str]:
        """Raises findings, and gives the ids of their workflows. `release` takes them out of service."""
        return [id for alarm in alarms for id in self._raise(alarm, now)]

    def recover(self, reading: Reading | None, now: datetime) -> bool:
        """Closes the findings of what fits the site again. Gives whether a control has come back."""
        presences = self._detector.presences
        for place in sorted(presences.returned):
            for outline in self._detector.atlas.at(place):
                broken = self.broken.get(outline.id)
                if broken and broken.place and not broken.patched and not presences.gone_steps(outline):
                    self._recover(outline.id, now)
        if reading and reading.is_recent and self.broken:
            self._count_successes(reading, now)
        has_returned = bool(presences.returned)
        presences.returned.clear()
        return has_returned

    def new_way(self, reading: Reading, now: datetime) -> NewWay | None:
        """A success at a broken workflow's task becomes that workflow's new steps."""
        if not (self.broken and reading.is_recent and reading.trace.run.succeeded):
            return None
        wanting = [
            one
            for one in reading.encounters
            if (broken := self.broken.get(one.outline.id))
            and self._may_change(one.outline.id)
            and not broken.successes
            if not (broken.place and not broken.patched and broken.step in one.present)
            if new_ways.is_shown(reading, one, self._candidates.get(one.outline.id))
        ]
        if not wanting:
            return None
        records = self._detector.records
        first, *others = sorted(
            wanting, key=lambda one: (-records[one.outline.id].followed, -one.share_taken)
        )
        broken = self.broken[first.outline.id]
        sound = (one for one in reading.encounters if one.outline.id not in self.broken)
        elder = next(
            (
                one
                for one in sound
                if records[one.outline.id].born < broken.since and new_ways.is_taken(reading, one)
            ),
            None,
        )
        # Another way to the same end has nothing of its own to be repaired.
        for encounter in wanting if elder else others:
            self._give_way(encounter.outline, (elder or first).outline.id, now)
        if elder:
            return None
        if broken.workflow.curated and not broken.retired:
            self._retire(first.outline.id, now)
        return NewWay(broken.workflow, new_ways.without_search(reading.trace, first, broken.step))

    def release(
        self, changes: Changes, reading: Reading | None, cause: Cause
    ) -> tuple[Changes, list[Spread]]:
        """Publishes repairs, and retires what has none.

        Gives the changes that are ordinary, and the other workflows that a repair may mend too.
        """
        sound = {id: new for id, new in changes.items() if not (new and self.is_stale(new, reading))}
        mendable = []
        for id in [id for id in sound if id in self.broken]:
            if (new := sound.pop(id)) and self._fits_a_run(new, reading):
                mendable += self._repair(new, reading, cause)
        for id, broken in list(self.broken.items()):
            if not (broken.retired or broken.patched) and self._may_change(id):
                self._retire(id, cause.at)
        ordinary = {
            id: new for id, new in sound.items() if not same(new, self._site.stable.workflows.get(id))
        }
        return ordinary, [one for one in mendable if self._may_change(one.workflow)]

    def patch(self, spread: Spread, new: Workflow | None, cause: Cause) -> None:
        """Serves a workflow with another's repair in it. Its finding stays open until a run takes it."""
        id, old = spread.workflow, self._detector.atlas.outlines[spread.workflow].workflow
        if not new or new.steps == old.steps:
            return
        if left := self._detector.presences.gone_steps(outline_of(new)):
            self._point_at(id, outline_of(new), left[0])
            return
        if broken := self.broken.get(id):
            self.broken[id] = broken.model_copy(update={"patched": new, "retired": False})
            self._mark_finding(id, retired=False)
        reason = f"workflow {id} uses a control that was repaired in {spread.donor}"
        self._site.publish(
            {id: new}, replace(cause, kind="patched", reason=reason, details=_change(old, new))
        )

    def is_stale(self, workflow: Workflow, reading: Reading | None = None) -> bool:
        """Whether it may rest on the site as it was. Learning keeps its evidence, in case that comes back."""
        if workflow.kind != "workflow" or not workflow.steps:
            return False
        outline, broken, presences = (
            outline_of(workflow),
            self.broken.get(workflow.id),
            self._detector.presences,
        )
        if broken and outline.shape == outline_of(broken.workflow).shape:
            return True
        served = self._detector.atlas.outlines.get(workflow.id)
        if served and not broken and presences.holds_back(served, outline):
            return True
        gone = presences.gone_steps(outline)
        seen = meet(reading.trace, outline, is_current=False).present if gone and reading else set()
        for place in {outline.spots[index].place for index in seen.intersection(gone)}:
            if broken:
                presences.welcome_back(place)
            elif not self._detector.atlas.has_place(place):
                presences.hit(place)
        return bool(presences.gone_steps(outline))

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
        presences = self._detector.presences
        if alarm.place is None:
            return self._note(alarm.outline, alarm.finding.step, alarm, now)
        users = [
            (outline, [spot.place for spot in outline.spots].index(alarm.place))
            for outline in self._detector.atlas.at(alarm.place)
        ]
        if not alarm.is_mixed:
            presences.declare_gone(alarm.place)
            return [id for outline, step in users for id in self._note(outline, step, alarm, now)]
        test = presences.tests[alarm.place]
        for outline, step in users if test.worked_around and not test.wavering else ():
            self._log(outline, step, alarm, "two designs are live, so the workflow stays in service", now)
        test.waver()
        presences.tests[alarm.place] = test
        return []

    def _note(self, outline: Outline, step: int, alarm: Alarm, now: datetime) -> list[str]:
        id, records = outline.id, self._detector.records
        if id in self.broken and not self.broken[id].patched:
            return []
        self.broken[id] = Broken(
            workflow=outline.workflow, step=step, place=alarm.place, since=alarm.since, at=now
        )
        record = records[id]
        record.finding = alarm.finding
        records[id] = record
        self._point_at(id, outline, step)
        self._log(outline, step, alarm, findings.SIGNALS[alarm.finding.signal], now)
        return [id]

    def _log(self, outline: Outline, step: int, alarm: Alarm, why: str, now: datetime) -> None:
        details = alarm.finding.model_dump(mode="json", exclude={"at", "retired"})
        details |= {"step": step, "expected": findings.expected(outline.spots[step])}
        details |= _about(outline.workflow) | {"both_designs": alarm.is_mixed}
        reason = f"step {step + 1} of workflow {outline.id}: {why}"
        self._site.log(Cause("drift", reason, now, runs=alarm.finding.runs, details=details))

    def _point_at(self, id: str, outline: Outline, step: int) -> None:
        self._mark_finding(id, step=step, expected=findings.expected(outline.spots[step]))

    def _mark_finding(self, id: str, **changes: object) -> None:
        if (record := self._detector.records.get(id)) and record.finding:
            record.finding = record.finding.model_copy(update=changes)
            self._detector.records[id] = record

    def _may_change(self, id: str) -> bool:
        served = self._site.stable.workflows.get(id)
        return not self._site.policy.frozen and not (served and served.pinned)

    def _fits_a_run(self, new: Workflow, reading: Reading | None) -> bool:
        """Whether a run on the changed site has taken all of it."""
        if reading and new_ways.is_taken(reading, meet(reading.trace, outline_of(new))):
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

    def _count_successes(self, reading: Reading, now: datetime) -> None:
        run = reading.trace.run
        for encounter in reading.encounters:
            id, broken = encounter.outline.id, self.broken.get(encounter.outline.id)
            if not (broken and encounter.task and run.verdict.kind in ("success", "failure")):
                continue
            if broken.patched and run.succeeded and new_ways.is_taken(reading, encounter):
                reason = f"a run has taken the new steps of workflow {id}"
                details = _change(broken.workflow, broken.patched) | _recovery(broken, self._site)
                self._close(id)
                self._site.log(Cause("repaired", reason, now, runs=(run.id,), details=details))
            elif not (broken.place or broken.patched):
                habit = self._detector.records[id].habit.model_copy(update={"streak": 0})
                habit.observe(reading.trace, encounter, 0)
                broken.successes = broken.successes + 1 if run.succeeded and habit.streak else 0
                self.broken[id] = broken
                if broken.successes >= _SUCCESSES_TO_RECOVER:
                    self._recover(id, now)

    def _recover(self, id: str, now: datetime) -> None:
        broken, record = self.broken[id], self._detector.records[id]
        if broken.retired and (self._site.policy.frozen or self._blocks.stop(broken.workflow)):
            return
        for test in () if broken.place else (record.habit, *record.falls.values()):
            test.waver()
        self._close(id)
        cause = Cause("recovered", f"workflow {id} fits the site again", now, details=_about(broken.workflow))
        if broken.retired:
            self._site.publish({id: broken.workflow}, cause)
        else:
            self._site.log(cause)

    def _give_way(self, outline: Outline, successor: str, now: datetime) -> None:
        if not self.broken[outline.id].retired:
            self._retire(outline.id, now)
        self._give_up(outline.id)
        reason = f"workflow {successor} does the work of {outline.id}"
        self._site.log(Cause("repaired", reason, now, details=_about(outline.workflow) | {"by": successor}))

    def _repair(self, new: Workflow, reading: Reading | None, cause: Cause) -> list[Spread]:
        broken, presences = self.broken[new.id], self._detector.presences
        old, repaired = outline_of(broken.workflow), outline_of(new)
        if not broken.place:
            self._detector.records[new.id].habit.wavering += 1
        self._close(new.id)
        reason = f"workflow {new.id} has new steps for the changed site"
        details = _change(broken.workflow, new) | _recovery(broken, self._site)
        self._site.publish({new.id: new}, replace(cause, kind="repaired", reason=reason, details=details))
        gone = {old.spots[index].place for index in presences.gone_steps(old)}
        changed = [patch for patch in patches(old, repaired) if any(spot.place in gone for spot in patch.old)]
        if not broken.place:
            at_fault = old.spots[min(broken.step, len(old.spots) - 1)]
            changed = [
                patch for patch in patches(old, repaired) if patch.is_rename and patch.old[0] is at_fault
            ]
        for patch in changed:
            if patch.is_rename:
                presences.note_rename(patch.old[0], patch.new[0])
        return spreads(new.id, changed, self._detector.atlas, reading.trace if reading else None)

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
        for patch in patches(outline_of(old), outline_of(new))
    ]
    return _about(new) | {"replaces": old.revision, "changes": changes}


def _recovery(broken: Broken, site: Site) -> dict[str, JsonValue]:
    return {"found_at": broken.at.isoformat(), "runs_since_change": site.summary.runs - broken.since}
