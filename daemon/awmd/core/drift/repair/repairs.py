"""From a finding to its end: a workflow leaves service, and is repaired, replaced or found well again."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from pydantic import BaseModel, JsonValue

from awmd.core.admission.admission import Admission
from awmd.core.drift import findings
from awmd.core.drift.detector import Alarm, Detector, Reading
from awmd.core.drift.encounters import Encounter, meet
from awmd.core.drift.outlines import Outline, outline_of
from awmd.core.drift.repair.patches import Patch, patches
from awmd.core.drift.repair.searches import without_search
from awmd.core.drift.traces import Trace
from awmd.core.induction.miner import Miner
from awmd.core.model.evidence import JudgedRun
from awmd.core.model.workflows import Proposal, Workflow
from awmd.core.site.history import Cause, Changes, same
from awmd.core.site.site import Site

# With no repair by then, the feature is taken to be gone.
_PATIENCE = timedelta(days=7)
_SUCCESSES_TO_RECOVER = 3
_SIGNALS = {
    "page": "its target is missing from the pages that agents see",
    "probe": "the prober cannot find its target",
    "stop": "executors stop at it",
    "bypass": "successful runs no longer take it",
    "detour": "successful runs need a further step",
    "moved": "its page has moved",
    "success": "runs that are served the workflow have begun to fail",
}


class Broken(BaseModel):
    """A workflow with a finding, as it was then."""

    workflow: Workflow
    step: int
    # Set where it is the control that has changed.
    place: str | None = None
    since: int
    at: datetime
    retired: bool = False
    # Runs in a row that have since succeeded with its steps as they were.
    successes: int = 0


class Repairs:
    def __init__(
        self,
        site: Site,
        detector: Detector,
        miner: Miner,
        admission: Admission,
        propose: Callable[[Sequence[Proposal], JudgedRun | None], None],
    ) -> None:
        self._site = site
        self._detector = detector
        self._miner = miner
        self._admission = admission
        self._propose = propose
        self.broken = site.ledger("broken", Broken)
        self._seen: tuple[int, int] | None = None
        self._expires: datetime | None = None

    def catch_up(self, now: datetime) -> list[Outline]:
        """Ends the findings that an operator or time has ended. Gives the workflows whose steps are new."""
        site = self._site
        if self._seen == (site.head.version, len(self.broken)) and not (
            self._expires and now >= self._expires
        ):
            return []
        for id, broken in list(self.broken.items()):
            served = site.stable.workflows.get(id)
            is_as_it_was = not served if broken.retired else served and served.steps == broken.workflow.steps
            if broken.retired and not served and now - broken.at >= _PATIENCE:
                self._drop(id)
            elif not is_as_it_was:
                self._close(id)
        retired = {id: broken for id, broken in self.broken.items() if broken.retired}
        self._seen = site.head.version, len(self.broken)
        self._expires = min((broken.at + _PATIENCE for broken in retired.values()), default=None)
        site.summary.broken = len(self.broken)
        return self._detector.watch({id: broken.workflow for id, broken in retired.items()})

    def note(self, alarms: Sequence[Alarm], now: datetime) -> list[str]:
        """Raises findings, and gives the ids of their workflows. `release` takes them out of service."""
        found = [id for alarm in alarms for id in self._raise(alarm, now)]
        if found:
            self._admission.reconsider()
        return found

    def mend(self, reading: Reading | None, now: datetime) -> None:
        """Restores what fits the site again, and proposes the repair that a run shows."""
        self._recover_returned(now)
        if reading and reading.is_recent and self.broken:
            self._note_recoveries(reading, now)
            if reading.trace.run.succeeded:
                self._reseed(reading, now)
        if self._detector.presences.returned:
            self._detector.presences.returned.clear()
            self._admission.reconsider()

    def release(self, changes: Changes, trace: Trace | None, cause: Cause) -> Changes:
        """Publishes repairs, and retires what has none. Gives those of the changes that are ordinary."""
        sound = {id: new for id, new in changes.items() if not (new and self._is_stale(new, trace))}
        for id in [id for id in sound if id in self.broken]:
            if id in self.broken and (new := sound.pop(id)):
                self._repair(new, trace, cause)
        for id in [id for id in self.broken if not self.broken[id].retired]:
            if self._may_change(id):
                self._retire(id, cause.at)
        return {id: new for id, new in sound.items() if not same(new, self._site.stable.workflows.get(id))}

    def erase(self, run_ids: Collection[str], workflow_ids: Collection[str]) -> None:
        for id, broken in list(self.broken.items()):
            record = self._detector.records.get(id)
            if id in workflow_ids:
                candidate = self._admission.candidates.get(id)
                current = self._site.stable.workflows.get(id) or (candidate and candidate.workflow)
                if not current:
                    self._close(id)
                    continue
                step = min(broken.step, len(current.steps) - 1)
                self.broken[id] = broken.model_copy(update={"workflow": current, "step": step})
            if record and record.finding and (id in workflow_ids or set(record.finding.runs) & set(run_ids)):
                erased = {"expected": "(erased)", "found": "(erased)", "runs": ()}
                record.finding = record.finding.model_copy(update=erased)
                self._detector.records[id] = record
        self._seen = None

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
        if id in self.broken:
            return []
        self.broken[id] = Broken(
            workflow=outline.workflow, step=step, place=alarm.place, since=alarm.since, at=now
        )
        record = records[id]
        expected = findings.expected(outline.spots[step])
        record.finding = alarm.finding.model_copy(update={"step": step, "expected": expected})
        records[id] = record
        self._log(outline, step, alarm, _SIGNALS[alarm.finding.signal], now)
        return [id]

    def _log(self, outline: Outline, step: int, alarm: Alarm, why: str, now: datetime) -> None:
        details = alarm.finding.model_dump(mode="json", exclude={"at", "retired"})
        details |= {"step": step, "expected": findings.expected(outline.spots[step])}
        details |= _about(outline.workflow) | {"both_designs": alarm.is_mixed}
        reason = f"step {step + 1} of workflow {outline.id}: {why}"
        self._site.log(Cause("drift", reason, now, runs=alarm.finding.runs, details=details))

    def _may_change(self, id: str) -> bool:
        served = self._site.stable.workflows.get(id)
        return not self._site.policy.frozen and not (served and served.pinned)

    def _retire(self, id: str, now: datetime) -> None:
        broken, record = self.broken[id], self._detector.records[id]
        broken.retired = True
        broken.workflow = self._site.stable.workflows.get(id, broken.workflow)
        record.finding = record.finding and record.finding.model_copy(update={"retired": True})
        self.broken[id], self._detector.records[id] = broken, record
        reason = f"workflow {id} no longer fits the site at step {broken.step + 1}"
        runs = record.finding.runs if record.finding else ()
        self._site.publish(
            {id: None}, Cause("retired", reason, now, runs=runs, details=_about(broken.workflow))
        )
        self._detector.doubt(id, False)
        self._seen = None

    def _note_recoveries(self, reading: Reading, now: datetime) -> None:
        run = reading.trace.run
        for encounter in reading.encounters:
            id, broken = encounter.outline.id, self.broken.get(encounter.outline.id)
            if broken and not broken.place and encounter.task and run.verdict.kind in ("success", "failure"):
                habit = self._detector.records[id].habit.model_copy(update={"streak": 0})
                habit.observe(reading.trace, encounter, 0)
                broken.successes = broken.successes + 1 if run.succeeded and habit.streak else 0
                self.broken[id] = broken
                if broken.successes >= _SUCCESSES_TO_RECOVER:
                    self._recover(id, now)

    def _recover_returned(self, now: datetime) -> None:
        presences = self._detector.presences
        for place in sorted(presences.returned):
            for outline in self._detector.atlas.at(place):
                broken = self.broken.get(outline.id)
                if broken and broken.place and not presences.gone_steps(outline):
                    self._recover(outline.id, now)

    def _recover(self, id: str, now: datetime) -> None:
        broken, record = self.broken[id], self._detector.records[id]
        if broken.retired and self._site.policy.frozen:
            return
        for test in () if broken.place else (record.habit, *record.falls.values()):
            test.waver()
        self._close(id)
        cause = Cause("recovered", f"workflow {id} fits the site again", now, details=_about(broken.workflow))
        if broken.retired:
            self._site.publish({id: broken.workflow}, cause)
        else:
            self._site.log(cause)

    def _reseed(self, reading: Reading, now: datetime) -> None:
        """A success at a broken workflow's task becomes that workflow's new steps."""
        trace = reading.trace
        wanting = [one for one in reading.encounters if self._shows_new_way(trace, one)]
        wanting.sort(key=lambda one: (-self._detector.records[one.outline.id].followed, -one.share_taken))
        if not wanting:
            return
        id, since = wanting[0].outline.id, self.broken[wanting[0].outline.id].since
        elder = next(
            (one.outline.id for one in reading.encounters if self._is_elder(trace, one, since)), None
        )
        if elder is None:
            old = self.broken[id].workflow
            run = without_search(trace, wanting[0], self.broken[id].step)
            self._propose(self._miner.reseed(id, run, 0, len(run.steps), old), trace.run)
            if old.curated:
                self._retire(id, now)
        for encounter in wanting[elder is None :]:
            # Another way to the same end has nothing of its own to be repaired.
            if elder or encounter.outline.tasks.keys() & wanting[0].outline.tasks.keys():
                self._give_way(encounter.outline, elder or id, now)

    def _shows_new_way(self, trace: Trace, encounter: Encounter) -> bool:
        id = encounter.outline.id
        broken = self.broken.get(id)
        if not (broken and encounter.is_meant and self._may_change(id)) or self._miner.is_part(id):
            return False
        if broken.successes or (broken.place and broken.step in encounter.present):
            return False
        if not encounter.task and encounter.share_taken < 0.5:
            return False
        candidate = self._admission.candidates.get(id)
        if candidate and candidate.workflow and candidate.waiting:
            # A repair that awaits further runs or a review is not begun anew by a run that bears it out.
            waiting = outline_of(candidate.workflow)
            return waiting.shape == encounter.outline.shape or None in trace.align(waiting)
        return True

    def _is_elder(self, trace: Trace, encounter: Encounter, since: int) -> bool:
        """Whether the run took a sound workflow that was in service before the change."""
        id = encounter.outline.id
        is_old = id not in self.broken and self._detector.records[id].born < since
        return (
            is_old
            and bool(encounter.task)
            and encounter.taken == trace.direct
            and not self._miner.is_part(id)
        )

    def _give_way(self, outline: Outline, successor: str, now: datetime) -> None:
        if not self.broken[outline.id].retired:
            self._retire(outline.id, now)
        self._drop(outline.id)
        reason = f"workflow {successor} does the work of {outline.id}"
        self._site.log(Cause("repaired", reason, now, details=_about(outline.workflow) | {"by": successor}))

    def _is_stale(self, workflow: Workflow, trace: Trace | None) -> bool:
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
        seen = meet(trace, outline, is_current=False).present if gone and trace else set()
        for place in {outline.spots[index].place for index in seen.intersection(gone)}:
            if broken:
                presences.welcome_back(place)
            elif not self._detector.atlas.has_place(place):
                presences.hit(place)
        return bool(presences.gone_steps(outline))

    def _repair(self, new: Workflow, trace: Trace | None, cause: Cause) -> None:
        broken = self.broken[new.id]
        old, repaired = outline_of(broken.workflow), outline_of(new)
        self._publish_repair(
            broken.workflow, new, f"workflow {new.id} has new steps for the changed site", cause
        )
        presences = self._detector.presences
        gone = {old.spots[index].place for index in presences.gone_steps(old)}
        changed = [patch for patch in patches(old, repaired) if any(spot.place in gone for spot in patch.old)]
        if not broken.place:
            changed = [patch for patch in patches(old, repaired) if patch.is_rename]
            changed = [
                patch for patch in changed if patch.old[0] is old.spots[min(broken.step, len(old.spots) - 1)]
            ]
        for patch in changed:
            if patch.is_rename:
                presences.note_rename(patch.old[0], patch.new[0])
        self._spread(new.id, changed, trace, cause)

    def _spread(self, donor: str, changed: Sequence[Patch], trace: Trace | None, cause: Cause) -> None:
        """Repairs the same controls in the other workflows that use them."""
        atlas = self._detector.atlas
        wanted: dict[str, list[Patch]] = {}
        for patch in changed:
            anywhere = trace is not None and patch.is_site_wide(trace)
            for outline in atlas.using(patch.old[0].control):
                if outline.id != donor and patch.fits(outline, anywhere=anywhere):
                    wanted.setdefault(outline.id, []).append(patch)
        # The longest first, so that each part finds the routines that are built from it.
        for id in sorted(wanted, key=lambda id: -len(atlas.outlines[id].spots)):
            old = atlas.outlines[id].workflow
            if self._may_change(id) and not old.curated:
                self._propose(self._miner.splice(id, donor, [patch.splice for patch in wanted[id]]), None)
                new = self._admission.take_changes([id]).get(id)
                if new and new.steps != old.steps and not self._is_stale(new, None):
                    reason = f"workflow {id} uses a control that was repaired in {donor}"
                    self._publish_repair(old, new, reason, cause)

    def _publish_repair(self, old: Workflow, new: Workflow, reason: str, cause: Cause) -> None:
        details = _about(new) | {"replaces": old.revision}
        details["changes"] = [
            {
                "was": [findings.label(s.step) for s in patch.old],
                "is": [findings.label(s.step) for s in patch.new],
            }
            for patch in patches(outline_of(old), outline_of(new))
        ]
        if new.id in self.broken and not self.broken[new.id].place:
            self._detector.records[new.id].habit.wavering += 1
        self._close(new.id)
        self._site.publish({new.id: new}, replace(cause, kind="repaired", reason=reason, details=details))

    def _drop(self, id: str) -> None:
        self._close(id)
        self._propose(self._miner.withdraw(id), None)
        self._admission.discard(id)

    def _close(self, id: str) -> None:
        self.broken.pop(id, None)
        self._seen = None
        if record := self._detector.records.get(id):
            record.finding = None
            self._detector.records[id] = record


def _about(workflow: Workflow) -> dict[str, JsonValue]:
    return {"workflow": workflow.id, "name": workflow.name, "revision": workflow.revision}
