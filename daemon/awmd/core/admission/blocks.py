"""What makes a rollback stick: what learning may not bring back, under any id."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from awmd.core.matching.steps import is_within, step_key
from awmd.core.matching.targets import frame
from awmd.core.matching.wordings import fixed_words
from awmd.core.model.evidence import Value
from awmd.core.model.workflows import Case, Way, Workflow
from awmd.core.site import state
from awmd.core.site.candidates import Candidate, candidates_of
from awmd.core.site.history import Cause, same
from awmd.core.site.ledger import Ledger
from awmd.core.site.merges import ids_of_task
from awmd.core.site.site import Site

DISABLED = "disable"
Steps = tuple[object, ...]


class Block(Value):
    workflow: Workflow
    # The workflow left service altogether, and did not just go back to an earlier revision.
    whole: bool
    # An automatic block lapses on strong new evidence. An operator's stays until it is lifted.
    automatic: bool = False
    kind: str
    reason: str
    actor: str
    at: datetime

    def allowed(self, proposed: Workflow, served: Workflow | None, *, is_own: bool) -> Workflow | None:
        """`proposed` without what this block is against. `is_own` where the two are one task."""
        blocked = self.workflow
        if proposed.kind != blocked.kind:
            return proposed
        is_taken_out = self.whole and not self.automatic and not served
        is_it = proposed.id == blocked.id or not _marks(proposed).isdisjoint(_marks(blocked))
        if (is_own and self.kind == DISABLED) or (is_taken_out and is_it) or same(proposed, blocked):
            return None
        kept = [case for one in proposed.as_cases if (case := self._case(one, served, is_own))]
        if len(kept) < len(proposed.as_cases) and served and served.cases:
            # The wordings of a case that is held back go on as they are served.
            wordings = {one for case in kept for one in _wordings(case)}
            kept += [case for case in served.cases if not _wordings(case) <= wordings]
        if not kept:
            return None
        kept.sort(key=lambda case: bool(case.owner))
        narrowed = proposed if tuple(kept) == proposed.as_cases else proposed.with_cases(kept)
        return _with_names_of(served, narrowed, blocked) if served and is_own else narrowed

    def _case(self, case: Case, served: Workflow | None, is_own: bool) -> Case | None:
        in_service = served.as_cases if served else ()
        known = [_steps(way, is_own) for one in in_service for way in one.ways]
        ways = tuple(way for way in case.ways if not self._bars(_steps(way, is_own), known, is_own))
        goals = case.goals
        if is_own and served:
            new = {part for one in self.workflow.as_cases for part in _parts(one)}
            new.difference_update(*map(_parts, in_service))
            goals = tuple(goal for goal in goals if (case.owner, fixed_words(goal)) not in new)
            if not new.isdisjoint(_parts(case.model_copy(update={"goals": ()}))) or (
                case.goals and not goals
            ):
                return None
        untold = tuple(goal for goal in case.untold if goal in goals)
        return case.model_copy(update={"ways": ways, "goals": goals, "untold": untold}) if ways else None

    def _bars(self, ours: Steps, known: Sequence[Steps], is_own: bool) -> bool:
        if ours in known:
            return False
        for way in (way for case in self.workflow.as_cases for way in case.ways):
            theirs = _steps(way, is_own)
            if theirs in known:
                continue
            if ours == theirs or (is_own and _is_same_way(ours, theirs, known)):
                return True
            # Another task may well begin as this one does, and end at the same Save button.
            shorter, longer = sorted((ours, theirs), key=len)
            has_all = any(ours[at : at + len(theirs)] == theirs for at in range(len(ours)))
            ends_so = len(shorter) > 1 and longer[-len(shorter) :] == shorter
            if not is_own and (
                (ends_so and (self.whole or has_all)) or (has_all and way.steps[-1].changes_data)
            ):
                return True
        return False


class Blocks:
    """A site's blocks, indexed so that their number costs a proposal nothing."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._ledger = blocks_of(site)
        self._writes = -1
        self._index = defaultdict[object, set[str]](set)

    def allowed(self, proposed: Workflow) -> Workflow | None:
        """As much of it as may be served."""
        return self._apply(proposed)[0]

    def stopping(self, proposed: Workflow) -> list[str]:
        """The revisions whose blocks hold back some of it."""
        return self._apply(proposed)[1]

    def stop(self, proposed: Workflow) -> bool:
        return bool(self.stopping(proposed))

    def stop_outright(self, earlier: Workflow) -> bool:
        """Whether an operator has blocked the steps that an automatic rollback would restore."""
        return any(not self._ledger[revision].automatic for revision in self.stopping(earlier))

    def hold_back_its_way(self, id: str) -> bool:
        """Whether an operator has blocked the way that runs have lately taught for this task."""
        learned = candidates_of(self._site).get(id, Candidate()).workflow
        allowed = learned and self.allowed(learned)
        is_held = learned and not (allowed and allowed.steps == learned.steps)
        return bool(learned and is_held and self.stop_outright(learned))

    def _apply(self, proposed: Workflow) -> tuple[Workflow | None, list[str]]:
        if not self._ledger:
            return proposed, []
        self._reindex()
        served, own = self._site.stable.workflows.get(proposed.id), ids_of_task(self._site, proposed.id)
        steps = (step_key(step) for case in proposed.as_cases for way in case.ways for step in way.steps)
        near = {one for key in (*own, *steps, *_marks(proposed)) for one in self._index.get(key, ())}
        left: Workflow | None = proposed
        stopping = []
        for revision in sorted(near):
            entry, before = self._ledger[revision], left or proposed
            after = entry.allowed(before, served, is_own=entry.workflow.id in own)
            stopping += [revision] * (not same(after, before))
            left = left and after
        return left, stopping

    def _reindex(self) -> None:
        if self._writes == self._ledger.writes:
            return
        self._index.clear()
        self._writes = self._ledger.writes
        for revision, entry in self._ledger.items():
            ends = (
                step_key(step)
                for case in entry.workflow.as_cases
                for way in case.ways
                for step in way.steps[-1:]
            )
            for key in (entry.workflow.id, *ends, *_marks(entry.workflow)):
                self._index[key].add(revision)


def blocks_of(site: Site) -> Ledger[Block]:
    """By revision."""
    return site.ledger(state.BLOCKS, Block)


def held_back(site: Site) -> dict[str, list[Workflow]]:
    """By blocked revision, what has been learned since and would be served without that block."""
    blocks, held = Blocks(site), defaultdict[str, list[Workflow]](list)
    for candidate in candidates_of(site).values():
        if (workflow := candidate.workflow) and candidate.waiting == "blocked":
            for revision in blocks.stopping(workflow):
                held[revision] += [workflow] * (workflow.revision != revision)
    return held


def block(site: Site, workflow: Workflow, cause: Cause, *, whole: bool, automatic: bool = False) -> None:
    blocks_of(site)[workflow.revision] = Block(
        workflow=workflow,
        whole=whole,
        automatic=automatic,
        kind=cause.kind,
        reason=cause.reason,
        actor=cause.actor,
        at=cause.at,
    )


def lift_for(site: Site, workflows: Iterable[Workflow]) -> None:
    """An operator put these into service, so what blocked them, or their whole tasks, is void."""
    blocks, revisions = blocks_of(site), {one.id: one.revision for one in workflows}
    tasks = {id for one in revisions for id in ids_of_task(site, one)} if blocks else set()
    for revision, entry in list(blocks.items()):
        id = entry.workflow.id
        if (
            (entry.whole and id in revisions)
            or (entry.kind == DISABLED and id in tasks)
            or revision == revisions.get(id)
        ):
            del blocks[revision]


def _steps(way: Way, is_exact: bool = False) -> Steps:
    """Without those that only some pages call for. Within one task, the harm may have been in a value."""
    if not is_exact:
        return tuple(step_key(step) for step in way.steps if not step.optional)
    return tuple(
        (step_key(step), frame(step.value or ""), step.reasoning, step.optional) for step in way.steps
    )


def _marks(workflow: Workflow) -> set[object]:
    """What a task is known by under another id: its writes, and each way."""
    ways = (_steps(way) for case in workflow.as_cases for way in case.ways)
    return {
        *(case.effect for case in workflow.cases if case.contract and case.contract.writes),
        *filter(None, ways),
    }


def _wordings(case: Case) -> set[object]:
    return {(case.owner, fixed_words(goal)) for goal in case.goals or [""]}


def _parts(case: Case) -> Iterator[object]:
    """Each with its owner, since to serve one user's case to everyone is a change too."""
    numbered = case.with_slots_renamed({slot.name: f"_{at}" for at, slot in enumerate(case.slots)})
    writes, answers = (numbered.contract.writes, numbered.contract.answers) if numbered.contract else ((), ())
    parts = [
        *map(fixed_words, case.goals),
        *(tuple(field.name for field in write.fields) for write in writes),
        *(field for write in writes for field in write.fields),
        *answers,
    ]
    return ((case.owner, part) for part in parts)


def _is_same_way(ours: Steps, blocked: Steps, known: Sequence[Steps]) -> bool:
    """The blocked steps with a detour more or less, or whatever was new in them."""
    if not known:
        return is_within(blocked, ours) or (ours[-1:] == blocked[-1:] and is_within(ours, blocked))
    added, dropped = set(blocked).difference(*known), set(known[0]) - set(blocked)
    return bool(added or dropped) and added <= set(ours) and (bool(added) or dropped.isdisjoint(ours))


def _with_names_of(served: Workflow, proposed: Workflow, blocked: Workflow) -> Workflow:
    if (
        proposed.parameters == blocked.parameters != served.parameters
        and proposed.way == blocked.way == served.way
    ):
        proposed = proposed.with_slots_renamed(
            dict(zip(proposed.parameters, served.parameters, strict=False))
        )
    words = [
        one
        for one in ("name", "description")
        if getattr(proposed, one) == getattr(blocked, one) != getattr(served, one)
    ]
    return (
        proposed.revised(
            origin=served.origin if not served.curated else proposed.origin,
            **{one: getattr(served, one) for one in words},
        )
        if words
        else proposed
    )
