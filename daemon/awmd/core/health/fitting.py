"""As much of a workflow as still fits the site. A case with no way left may borrow another's repair."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from awmd.core.health.designs import conflict, counterpart
from awmd.core.health.detector import Detector
from awmd.core.health.presence import PresenceTests
from awmd.core.health.records import WatchRecord
from awmd.core.health.watched import due_steps_of, ways_of
from awmd.core.matching.steps import differences, shared_steps, step_key, way_id
from awmd.core.model.steps import WorkflowStep
from awmd.core.model.workflows import Case, Way, Workflow
from awmd.core.site import state
from awmd.core.site.candidates import candidates_of
from awmd.core.site.site import Site

# More new steps than this in one stretch are an agent's search, and not the new way.
_MOST_ADDED = 2


@dataclass(frozen=True)
class Replacement:
    old: Sequence[WorkflowStep]
    new: Sequence[WorkflowStep]
    # The next step, if that was replaced too. The change then went further, and may have taken any other.
    before: WorkflowStep | None = None

    @property
    def is_rename(self) -> bool:
        return len(self.old) == len(self.new) == 1 and self.old[0].action == self.new[0].action

    @cached_property
    def _keys(self) -> list[object]:
        return list(map(step_key, self.old))

    def applied(self, steps: Sequence[WorkflowStep], at: int) -> list[WorkflowStep] | None:
        """None unless the old steps stand around this one, and the new ones need no further value."""
        for start in range(max(0, at - len(self.old) + 1), at + 1):
            own = steps[start : start + len(self.old)]
            if list(map(step_key, own)) != self._keys:
                continue
            following = steps[start + len(own) : start + len(own) + 1]
            if self.before and any(step_key(one) != step_key(self.before) for one in following):
                return None
            pairs = zip(self.old, own, strict=True)
            names = {
                was: now
                for one, other in pairs
                for was, now in zip(one.parameters, other.parameters, strict=False)
            }
            if not names.keys() >= {name for step in self.new for name in step.parameters}:
                return None
            new = [step.with_slots_renamed(names) for step in self.new]
            if self.is_rename:
                new = [
                    own[0].model_copy(
                        update={one: getattr(new[0], one) for one in ("target", "field", "href")}
                    )
                ]
            elif any(step.sends for step in (*own, *new)):
                return None
            return [*steps[:start], *new, *steps[start + len(own) :]]
        return None


def replacements(old: Sequence[WorkflowStep], new: Sequence[WorkflowStep]) -> Iterator[Replacement]:
    for was, now in differences(shared_steps(old, new), len(old), len(new)):
        gone, come = old[was.start : was.stop], new[now.start : now.stop]
        if [step.action for step in gone] == [step.action for step in come]:
            steps = zip(gone, come, [*gone[1:], None], strict=True)
            yield from (Replacement([one], [other], following) for one, other, following in steps)
        elif len(come) <= len(gone) + _MOST_ADDED:
            # An added step is known by the one that it leads to.
            following = [] if gone else old[was.stop : was.stop + 1]
            yield Replacement([*gone, *following], [*come, *new[now.stop : now.stop + len(following)]])


def broken_steps(site: Site, workflows: Iterable[Workflow]) -> dict[str, int]:
    """By id, for those of these revisions whose best way is known not to fit the site: where it fails."""
    presence_tests = PresenceTests(site, is_used=lambda role, name: False)
    records = site.ledger(state.TRACK_RECORDS, WatchRecord)
    leads = (one for workflow in workflows for one in reversed(ways_of(workflow)) if one.leads)
    steps = ((one.id, _gone_step(presence_tests, records.get(one.id), one.way)) for one in leads)
    return {id: step for id, step in steps if step is not None}


def _gone_step(presence_tests: PresenceTests, record: WatchRecord | None, way: Way) -> int | None:
    if presence_tests.gone and (gone := presence_tests.gone_steps(due_steps_of(way.steps))):
        return gone[0]
    out = {key: one for key, one in record.ways.items() if one.is_out} if record else {}
    return out[way_id(way)].gone_step or 0 if out and way_id(way) in out else None


class Fitting:
    def __init__(self, site: Site, detector: Detector) -> None:
        self._site = site
        self._candidates = candidates_of(site)
        self._detector = detector

    def gone_step(self, id: str, way: Way) -> int | None:
        """The first step at which the site has changed under it."""
        return _gone_step(self._detector.presence_tests, self._detector.records.get(id), way)

    def is_gone(self, id: str, way: Way) -> bool:
        return self.gone_step(id, way) is not None

    def of(self, workflow: Workflow) -> tuple[Workflow | None, list[str]]:
        """With the runs behind what it has borrowed."""
        cases, borrowed = [], list[str]()
        for learned in workflow.as_cases if workflow.kind == "workflow" else ():
            case = self._still_right(workflow.id, learned) or learned
            ways = tuple(way for way in case.ways if not self.is_gone(workflow.id, way))
            if ways := ways or tuple(filter(None, [self._patched(workflow, case, borrowed)])):
                cases.append(case if ways == case.ways else case.model_copy(update={"ways": ways}))
        if workflow.kind != "workflow" or tuple(cases) == workflow.as_cases:
            return workflow, []
        return workflow.with_cases(
            sorted(cases, key=lambda one: bool(one.owner))
        ) if cases else None, borrowed

    def _still_right(self, id: str, learned: Case) -> Case | None:
        """The case in service, where refused runs taught another write and a replay has since sent its own.

        That design came and went while its contract was held back, as on a frozen site.
        """
        record, served = self._detector.records.get(id), self._site.stable.workflows.get(id)
        if not (served and learned.contract and record and record.refusals) or record.refusals_in_a_row:
            return None
        own, candidate = counterpart(learned, served), self._candidates.get(id)
        if not (candidate and own and own.contract and conflict(own.contract, learned.contract)):
            return None
        was_taught_so = {one.run for one in record.refusals} & {one.run for one in candidate.sources}
        return own if was_taught_so and not self.is_gone(id, own.ways[0]) else None

    def _patched(self, workflow: Workflow, case: Case, borrowed: list[str]) -> Way | None:
        gone_steps = self._detector.presence_tests.gone_steps
        steps, runs = list(case.ways[0].steps), list[str]()
        for old, new, sources in self._repairs(case.owner):
            # Another wording's new steps would not add up to this contract's writes.
            found = replacements(old.steps, new.steps)
            for replacement in (one for one in found if one.is_rename or not case.contract):
                gone = gone_steps(due_steps_of(tuple(steps)))
                if patched := next(filter(None, (replacement.applied(steps, at) for at in gone)), None):
                    steps, runs = patched, [*runs, *sources]
        way = case.ways[0].model_copy(update={"steps": tuple(steps)})
        was, now = ({name for step in one.steps for name in step.parameters} for one in (case.ways[0], way))
        if not steps or self.is_gone(workflow.id, way) or (case.contract and was - now):
            return None
        borrowed += runs
        return way

    def _repairs(self, owner: str | None) -> Iterator[tuple[Way, Way, list[str]]]:
        """Each gone way with the one that runs have taught in its place, of those that this user may see."""
        for id, candidate in self._candidates.items():
            cases = candidate.workflow.cases if candidate.workflow and not candidate.waiting else ()
            for case in (one for one in cases if one.owner in (None, owner) and len(one.ways) > 1):
                gone = [way for way in case.ways if self.is_gone(id, way)]
                # Its best way may skip the part that has changed.
                live = [way for way in case.ways if way not in gone]
                for old in gone if live else ():
                    nearest = max(live, key=lambda way: len(shared_steps(old.steps, way.steps)))
                    if self._is_newer(id, nearest, old):
                        yield old, nearest, [source.run for source in candidate.sources]

    def _is_newer(self, id: str, way: Way, old: Way) -> bool:
        records = self._detector.record(id).ways
        clocks = [records[key].clock if key in records else 0 for key in (way_id(way), way_id(old))]
        return clocks[0] > clocks[1]
