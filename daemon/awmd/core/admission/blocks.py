"""What makes a rollback stick: steps that learning may not bring back, under any id."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from awmd.core.matching.steps import StepKey, step_key
from awmd.core.matching.wordings import fixed_words
from awmd.core.model.evidence import Value
from awmd.core.model.workflows import Case, Workflow
from awmd.core.site import state
from awmd.core.site.candidates import candidates_of
from awmd.core.site.history import Cause
from awmd.core.site.ledger import Ledger
from awmd.core.site.site import Site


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

    def stops(self, proposed: Workflow, served: Workflow | None) -> bool:
        """`served` has the proposal's id. Steps are compared, or new words would get a revision in."""
        blocked = self.workflow
        if proposed.kind != blocked.kind:
            return False
        ours, theirs = _keys(proposed), _keys(blocked)
        is_own = proposed.id == blocked.id
        if is_own and served and blocked.cases:
            # Its best way says little: any other may be tried, and the harm may have been in its contract.
            return _repeats_change(proposed, blocked, served)
        if served and _keys(served) == theirs:
            # These steps are in service, so the harm was in the blocked revision's words or values.
            return is_own and _repeats_change(proposed, blocked, served)
        if served and _keys(served) == ours:
            return False
        is_same_task = is_own or not _wordings(proposed).isdisjoint(_wordings(blocked))
        # An operator took the task out, so no redesign of the way to its last step brings it back.
        is_taken_out = self.whole and not self.automatic and not served
        if is_taken_out and not _marks(proposed).isdisjoint(_marks(blocked)):
            return True
        if ours == theirs or (is_taken_out and (is_own or (is_same_task and ours[-1:] == theirs[-1:]))):
            return True
        if is_same_task:
            return _is_same_way(ours, theirs, _keys(served) if served else ())
        # Another task may well begin as this one does, and end at the same Save button.
        shorter, longer = sorted((ours, theirs), key=len)
        has_all = any(ours[at : at + len(theirs)] == theirs for at in range(len(ours)))
        ends_so = len(shorter) > 1 and longer[-len(shorter) :] == shorter
        return (ends_so and (self.whole or has_all)) or (has_all and bool(blocked.steps[-1].changes_data))


class Blocks:
    """A site's blocks, indexed so that their number costs a proposal nothing."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._ledger = blocks_of(site)
        self._writes = -1
        self._index = defaultdict[object, set[str]](set)

    @property
    def are_readable(self) -> bool:
        """False where one is a later release's, and cannot be read. Then nothing is released."""
        self._reindex()
        return not self._ledger.unreadable

    def stopping(self, proposed: Workflow) -> list[str]:
        """The revisions whose blocks stop it."""
        if not self._ledger:
            return []
        self._reindex()
        served = self._site.stable.workflows.get(proposed.id)
        near = {
            one
            for key in (proposed.id, *_keys(proposed), *_marks(proposed))
            for one in self._index.get(key, ())
        }
        return sorted(one for one in near if self._ledger[one].stops(proposed, served))

    def stop(self, proposed: Workflow) -> bool:
        return bool(self.stopping(proposed))

    def stop_outright(self, earlier: Workflow) -> bool:
        """Whether an operator has blocked the steps that an automatic rollback would restore."""
        return any(not self._ledger[revision].automatic for revision in self.stopping(earlier))

    def _reindex(self) -> None:
        if self._writes == self._ledger.writes:
            return
        self._index.clear()
        self._writes = self._ledger.writes
        for revision, entry in self._ledger.items():
            for key in (entry.workflow.id, *_keys(entry.workflow)[-1:], *_marks(entry.workflow)):
                self._index[key].add(revision)


def blocks_of(site: Site) -> Ledger[Block]:
    """By revision."""
    return site.ledger(state.BLOCKS, Block)


def held_back(site: Site) -> dict[str, list[Workflow]]:
    """By blocked revision, what has been learned since and would be served without that block."""
    blocks, held = Blocks(site), defaultdict[str, list[Workflow]](list)
    for candidate in candidates_of(site).values():
        for workflow in filter(
            None, (candidate.held_back, candidate.workflow if candidate.waiting == "blocked" else None)
        ):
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
    """An operator put these into service, so what blocked them, or their whole workflows, is void."""
    blocks, put = blocks_of(site), {workflow.id: workflow.revision for workflow in workflows}
    for revision, entry in list(blocks.items()):
        if entry.workflow.id in put and (entry.whole or revision == put[entry.workflow.id]):
            del blocks[revision]


def _keys(workflow: Workflow) -> tuple[StepKey, ...]:
    """Without the steps that only some goals or pages call for."""
    return tuple(step_key(step) for step in workflow.steps if not step.optional)


def _marks(workflow: Workflow) -> set[object]:
    """What a task with a contract is known by, whichever way is its best: its writes, and each way."""
    ways = (tuple(map(step_key, way.steps)) for case in workflow.cases for way in case.ways)
    return {*(case.effect for case in workflow.cases if case.contract.writes), *filter(None, ways)}


def _wordings(workflow: Workflow) -> set[object]:
    return set(map(fixed_words, workflow.goals))


def _is_same_way(ours: Sequence[StepKey], blocked: Sequence[StepKey], served: Sequence[StepKey]) -> bool:
    """For one task: the blocked steps with a detour more or less, or whatever was new in them."""
    if not served:
        return _is_within(blocked, ours) or (ours[-1:] == blocked[-1:] and _is_within(ours, blocked))
    added, dropped = set(blocked) - set(served), set(served) - set(blocked)
    return bool(added or dropped) and added <= set(ours) and (bool(added) or dropped.isdisjoint(ours))


def _is_within(part: Sequence[StepKey], whole: Sequence[StepKey]) -> bool:
    rest = iter(whole)
    return all(key in rest for key in part)


def _parts_of(case: Case) -> Iterator[object]:
    """Each with its owner, since to serve one user's case to everyone is a change too."""
    writes = case.contract.writes
    parts = [
        *map(fixed_words, case.goals),
        *(tuple(map(step_key, way.steps)) for way in case.ways),
        *(tuple(field.name for field in write.fields) for write in writes),
        *(field for write in writes for field in write.fields),
        *case.contract.answers,
    ]
    return ((case.owner, part) for part in parts)


def _repeats_change(proposed: Workflow, blocked: Workflow, served: Workflow) -> bool:
    """Whether it has something that the blocked revision has, and the one in service has not."""

    def features(workflow: Workflow) -> set[object]:
        if workflow.cases:
            return {part for case in workflow.cases for part in _parts_of(case)}
        texts = ((at, step.target, step.value) for at, step in enumerate(workflow.steps))
        return {workflow.description, workflow.name, workflow.answer, *_wordings(workflow), *texts}

    changed = features(blocked) - features(served)
    is_same = proposed.revision == blocked.revision
    return is_same or not changed.isdisjoint(features(proposed))
