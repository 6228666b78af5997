"""One of the model's changes: checked against runs, refused if it would leave memory worse, and else made."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from awmd.core.induction import naming
from awmd.core.induction.model.authoring import MAX_TAKINGS, Authored, Authoring, Grounds, evidence_of
from awmd.core.induction.model.changes import Change, Refusal, written
from awmd.core.induction.model.grounding import grounded
from awmd.core.induction.model.takings import Taking, taking_of
from awmd.core.matching.steps import shared_steps
from awmd.core.matching.wordings import OTHER, fixed_words, splits
from awmd.core.model.evidence import JudgedRun
from awmd.core.model.workflows import Proposal, Source, Workflow
from awmd.core.site.candidates import candidates_of
from awmd.core.text import slots
from awmd.core.text.digests import mark
from awmd.core.text.secrets import kind_of_field

_MAX_PARTS = 500
# So many runs that took just the same steps outweigh the model's opinion of them.
_SETTLED = 2


@dataclass(frozen=True)
class Review:
    authoring: Authoring
    # The workflows that the model was shown, and the one user whose they are, if anyone's.
    ids: Sequence[str]
    owner: str | None
    # The runs that it was shown, and by id, every success behind those workflows that is still stored.
    seen: Sequence[Source]
    runs: Mapping[str, JudgedRun]

    def apply(self, change: Change) -> list[Proposal]:
        """Raises `Refusal`, and has then changed nothing."""
        replaced = [self._current(id) for id in dict.fromkeys(change.ids)]
        if change.change == "retire":
            return self._retire(replaced)
        olds = [one.workflow for one in replaced if one.workflow]
        draft = self._named(written(change, olds).revised(owner=self.owner), change.ids)
        takings = self._takings(draft, replaced)
        literal_runs = self.authoring.options.literal_runs
        proven = _proven_for(grounded(draft, takings, literal_runs), replaced)
        takings = [one.revised(is_whole=True) if one.example.source.run in proven else one for one in takings]
        draft = draft.revised(loose_goals=tuple(self._other_wordings(draft, replaced, takings)))
        workflow = grounded(draft, takings, literal_runs)
        evidence = self._evidence(workflow, takings, replaced, proven)
        for old in replaced:
            _check_no_worse(workflow, evidence, old)
        authored = self._in_place_of(replaced, Authored(workflow=workflow, evidence=evidence))
        self.authoring.keep(authored, Grounds(written=draft, takings=tuple(takings)))
        return [authored.proposal, *(Proposal(id=old.id, workflow=None) for old in replaced[1:])]

    def _current(self, id: str) -> Proposal:
        if id not in self.ids or not (current := self.authoring.current(id)):
            raise Refusal(
                "workflow", "it names a workflow that was not shown, or that is no longer open to change"
            )
        return current

    def _retire(self, replaced: Sequence[Proposal]) -> list[Proposal]:
        if not replaced:
            raise Refusal("form", "it names no workflow")
        if any(len(_counted(old.sources)) >= _SETTLED for old in replaced):
            raise Refusal("weaker", "several runs took this workflow, so it is no junk: mend it or leave it")
        for old in replaced:
            assert old.workflow
            self.authoring.keep(
                self._in_place_of([old], Authored(workflow=old.workflow, evidence=(), is_hidden=True))
            )
        return [Proposal(id=old.id, workflow=None) for old in replaced]

    def _named(self, draft: Workflow, replaced: Sequence[str]) -> Workflow:
        others = {
            id: one.workflow for id, one in candidates_of(self.authoring.site).items() if id not in replaced
        }
        visible = [one for one in others.values() if one and one.owner in (None, self.owner)]
        if not replaced and (
            sum(one.is_part for one in visible) >= _MAX_PARTS or _way(draft) in map(_way, visible)
        ):
            raise Refusal(
                "workflow", "memory has these steps already, or has no room for another sub-routine"
            )
        name = naming.unique(draft.name, {one.name for one in visible})
        parts = (one for one in visible if one.is_part)
        uses = tuple(one.id for one in parts if len(shared_steps(one.steps, draft.steps)) == len(one.steps))
        return draft.revised(id=draft.id or f"m{mark(_way(draft), self.owner)[:9]}", name=name, uses=uses)

    def _takings(self, draft: Workflow, replaced: Sequence[Proposal]) -> list[Taking]:
        """Half of the runs behind each workflow that it replaces must have taken it."""
        takings: dict[str, Taking] = {}
        for at, old in enumerate(replaced or [Proposal(id="", workflow=None, sources=tuple(self.seen))]):
            faults, runs = [], [self.runs[one.run] for one in _counted(old.sources) if one.run in self.runs]
            for run in runs:
                try:
                    takings[run.id] = taking_of(draft, run)
                except Refusal as refusal:
                    faults.append(str(refusal))
            is_borne_out = len(faults) < len(runs) and (not replaced or 2 * len(faults) <= len(runs))
            # One run's own way to do the same task may yield to a better one.
            is_other_way = at > 0 and len(runs) == 1 and any(splits(one, runs[0].goal) for one in draft.goals)
            if not (is_borne_out or is_other_way):
                fault = max(faults, key=faults.count, default="it is no longer stored")
                raise Refusal(
                    "runs", f"too few runs of {old.id or 'those shown'} bear it out. For one, {fault}"
                )
        for taking in takings.values() if replaced else ():
            sent = any(step.changes_data for step in self.runs[taking.example.source.run].steps)
            if sent and not any(step.changes_data for step in taking.example.steps):
                raise Refusal("weaker", "it leaves out the step that sent the data")
        return list(takings.values())[:MAX_TAKINGS]

    def _other_wordings(
        self, draft: Workflow, replaced: Sequence[Proposal], takings: Sequence[Taking]
    ) -> Iterator[str]:
        """The goals of runs that went another way still find it. They never run it alone."""
        taken = {one.example.source.run for one in takings if one.wording}
        for old in replaced:
            assert old.workflow
            theirs = (*old.workflow.goals, *old.workflow.loose_goals)
            blanked = [slots.replace(one, dict.fromkeys(slots.names(one), OTHER)) for one in theirs]
            for run in (one.run for one in old.sources if one.run in self.runs and one.run not in taken):
                fitting = (one for one in (*draft.goals, *blanked) if splits(one, self.runs[run].goal))
                yield from islice((one for one in fitting if any(fixed_words(one))), 1)

    def _evidence(
        self, workflow: Workflow, takings: Sequence[Taking], replaced: Sequence[Proposal], proven: set[str]
    ) -> tuple[Source, ...]:
        followed = {one.run for old in replaced for one in old.sources if one.followed}
        sources = (evidence_of(one, workflow, self.runs[one.example.source.run]) for one in takings)
        return tuple(
            one.model_copy(
                update={"followed": one.run in followed, "proves": one.proves or one.run in proven}
            )
            for one in sources
        )

    def _in_place_of(self, replaced: Sequence[Proposal], authored: Authored) -> Authored:
        seen = list(self.seen)
        for old in replaced:
            if earlier := self.authoring.authored.get(old.id):
                self.authoring.drop(old.id)
                authored.mined |= earlier.mined
            else:
                authored.mined[old.id] = old
            seen += old.sources
        authored.seen = tuple({one.run: one for one in seen}.values())
        return authored


def _counted(sources: Sequence[Source]) -> list[Source]:
    return [source for source in sources if source.basis != "none"]


def _way(workflow: Workflow) -> str:
    """Whatever its slots are called."""
    return workflow.with_slots_renamed({name: str(at) for at, name in enumerate(workflow.parameters)}).way


def _proven_for(workflow: Workflow, replaced: Sequence[Proposal]) -> set[str]:
    """What runs have proved of some steps holds for the same steps under other names."""
    alike = (old for old in replaced if old.workflow and _way(old.workflow) == _way(workflow))
    return {source.run for old in alike for source in old.sources if source.proves}


def _check_no_worse(workflow: Workflow, evidence: Sequence[Source], old: Proposal) -> None:
    assert old.workflow
    is_given = bool(old.workflow.task)
    fixed = [
        one
        for one in old.workflow.parameters
        if kind_of_field(one) or (is_given and _has_look(old.workflow, one))
    ]
    if lost := [name for name in fixed if name not in workflow.parameters]:
        raise Refusal("slots", f"callers know the slot {lost[0]} by that name, so it must stay")
    if any(one.basis == "check" for one in old.sources) and all(one.basis != "check" for one in evidence):
        raise Refusal("weaker", f"no checked run of {old.id} bears it out")
    proofs = sum(source.proves for source in old.sources)
    is_kept = _could_run_alone(workflow) and sum(source.proves for source in evidence) >= proofs
    if proofs >= _SETTLED and _could_run_alone(old.workflow) and not is_kept:
        raise Refusal("weaker", f"{old.id} can run with no model, and this could not: change only its names")


def _has_look(workflow: Workflow, name: str) -> bool:
    return any(slot.name == name for slot in workflow.slots)


def _could_run_alone(workflow: Workflow) -> bool:
    is_filled = all(_has_look(workflow, name) for name in workflow.parameters)
    is_asked = (
        bool(workflow.task)
        or any(map(slots.names, workflow.goals))
        or (bool(workflow.goals) and not workflow.parameters)
    )
    return is_filled and is_asked and not workflow.caveat and bool(workflow.end or workflow.answer)
