"""What the model has written for one site. It stands between mining and admission."""

import hashlib
from collections.abc import Collection, Iterable, Sequence
from typing import Literal

from pydantic import BaseModel, Field

from awmd.core.induction.examples import source_of
from awmd.core.induction.model.grounding import Change, Example, adds_steps, rebased
from awmd.core.induction.model.novelty import Novelty
from awmd.core.matching.steps import align, similarity, step_key
from awmd.core.model.evidence import JudgedRun
from awmd.core.model.model_name import ModelName
from awmd.core.model.workflows import Proposal, Source, Workflow
from awmd.core.site import state
from awmd.core.site.candidates import candidates_of
from awmd.core.site.history import same
from awmd.core.site.site import Site

_MAX_ADDED = 500
_MAX_EVIDENCE = 8
_RELATED = 4
_RELATED_LIKENESS = 0.3
# A revision must stay the same routine: the model may not replace memory with something else.
_SAME_ROUTINE = 0.6
_DUPLICATE = 0.85


class AuthoringOptions(ModelName):
    model_induction: Literal["on", "off", "only"] = Field(
        "on",
        description="With a model set: `on` has it improve what is mined. `only` serves nothing but its "
        "workflows, as the paper's model induction does.",
    )
    model_induction_runs: int = Field(
        4, ge=1, le=10, description="New kinds of success that go into one call. With 1, each goes at once."
    )
    model_induction_seconds: float = Field(
        60, ge=0, description="How long a new kind of success waits for others before it goes anyway."
    )


class Authored(BaseModel):
    workflow: Workflow
    # Runs that took all of its steps.
    evidence: tuple[Source, ...]
    # Other runs that may have shaped its words. They count for nothing, but `forget` finds it by them.
    seen: tuple[Source, ...] = ()
    # The miner's latest proposals for the ids that it stands in for, to fall back on.
    mined: dict[str, Proposal] = {}

    @property
    def proposal(self) -> Proposal:
        counted = {source.run for source in self.evidence}
        behind = (*self.seen, *(source for mined in self.mined.values() for source in mined.sources))
        others = {
            s.run: s.model_copy(update={"basis": "none", "followed": True})
            for s in behind
            if s.run not in counted
        }
        return Proposal(
            id=self.workflow.id, workflow=self.workflow, sources=(*self.evidence, *others.values())
        )

    def follow(self, mined: Proposal) -> None:
        """Takes on what mining has learned since: slots, agreed values and goals."""
        self.mined[mined.id] = mined
        workflow = rebased(self.workflow, mined.workflow if mined.id == self.workflow.id else None)
        goals = dict.fromkeys(
            goal for one in self.mined.values() if one.workflow for goal in one.workflow.goals
        )
        self.workflow = workflow.revised(goals=tuple(goals)) if self.workflow.id in self.mined else workflow


class Authoring:
    def __init__(self, site: Site, options: AuthoringOptions) -> None:
        self.novelty = Novelty(site)
        self._authored = site.ledger(state.MODEL_AUTHORED, Authored)
        self._candidates = candidates_of(site)
        self._site = site
        self._mode = options.model_induction if options.model else "off"
        # For each mined id that is stood in for, the id that does so.
        self._stand_ins = {mined: id for id, authored in self._authored.items() for mined in authored.mined}
        self._thin = {id for id, authored in self._authored.items() if _is_thin(authored.evidence)}

    def knows(self, id: str) -> bool:
        return id in self._authored

    def learn(self, run: JudgedRun, mined: Sequence[Proposal]) -> list[Proposal]:
        """Takes the miner's proposals for a run, and gives those for admission."""
        if self._mode != "off" and run.succeeded:
            self.novelty.note(run, teaches=self._mode == "only" or any(map(self._has_new_steps, mined)))
        supported = self._supported_by(run) if run.succeeded else []
        return [*supported, *self.filtered(mined)]

    def retract(self, run_ids: Collection[str], mined: Sequence[Proposal]) -> list[Proposal]:
        """Takes the miner's proposals after the same retraction. What the runs touched goes whole."""
        touched = [a for a in self._authored.values() if any(s.run in run_ids for s in a.proposal.sources)]
        self.novelty.retract(run_ids, {source.run for authored in touched for source in authored.evidence})
        fallbacks = [proposal for authored in touched for proposal in self._give_up(authored)]
        return list({proposal.id: proposal for proposal in (*fallbacks, *self.filtered(mined))}.values())

    def related(self, examples: Sequence[Example]) -> list[Workflow]:
        """The learned workflows most like each run, whether or not they are served yet."""
        workflows = [workflow for id in self._candidates if (workflow := self._revisable(id))]
        chosen: dict[str, Workflow] = {}
        for example in examples:
            keys = {step_key(step) for step in example.steps}
            near = [one for one in workflows if not keys.isdisjoint(map(step_key, one.steps))]
            scored = sorted((-similarity(example.steps, one.steps), one.id, one) for one in near)
            chosen |= {id: one for likeness, id, one in scored[:_RELATED] if -likeness >= _RELATED_LIKENESS}
        return list(chosen.values())

    def runs_behind(self, workflow_ids: Iterable[str]) -> set[str]:
        candidates = (self._candidates.get(id) for id in workflow_ids)
        return {
            s.run for candidate in candidates if candidate for s in candidate.sources if s.basis != "none"
        }

    def apply(self, change: Change, examples: Sequence[Example], runs: Sequence[JudgedRun]) -> list[Proposal]:
        """Nothing, unless the change is sound. `runs` are successes that may bear it out."""
        example = examples[change.run - 1] if 1 <= change.run <= len(examples) else None
        draft = example and example.ground(change, "", None)
        replaced = self._replaced_by(change, draft) if draft else None
        if (
            not example
            or not draft
            or replaced is None
            or (not replaced and len(self._authored) >= _MAX_ADDED)
        ):
            return []
        id = (
            replaced[0].id
            if replaced
            else f"m{hashlib.sha256(f'{draft.revision}{example.run.id}'.encode()).hexdigest()[:9]}"
        )
        workflow = example.ground(change, id, replaced[0] if replaced else None) or draft
        goals = dict.fromkeys(
            (*workflow.goals, *(goal for other in replaced[1:] for goal in other.goals[:2]))
        )
        workflow = workflow.revised(goals=tuple(goals), uses=self._parts_of(workflow, replaced))
        others = [source_of(run) for run in runs if run.id != example.run.id and _takes(workflow, run)]
        evidence = (source_of(example.run), *sorted(others, key=lambda s: s.basis != "check"))[:_MAX_EVIDENCE]
        if any(_is_weaker(evidence, self._candidates[old.id].sources) for old in replaced):
            return []
        authored = Authored(
            workflow=workflow, evidence=evidence, seen=tuple(source_of(one.run) for one in examples)
        )
        for old in replaced:
            self._take_over(authored, old)
        self._keep(authored)
        return [authored.proposal, *(Proposal(id=old.id, workflow=None) for old in replaced[1:])]

    def _has_new_steps(self, mined: Proposal) -> bool:
        if not mined.workflow or mined.workflow.kind != "workflow":
            return False
        stand_in = self._stand_ins.get(mined.id)
        before = self._authored[stand_in].mined[mined.id] if stand_in else self._candidates.get(mined.id)
        return not (before and before.workflow) or adds_steps(mined.workflow.steps, before.workflow.steps)

    def filtered(self, mined: Sequence[Proposal]) -> list[Proposal]:
        """Mining goes on beneath the model's revision, which gives way only when the steps really change."""
        proposals: dict[str, Proposal] = {}
        for proposal in mined:
            if (authored := self._standing_in_for(proposal.id)) and self._must_give_way(authored, proposal):
                proposals |= {old.id: old for old in self._give_up(authored)}
                proposals[proposal.id] = proposal
        for proposal in mined:
            if authored := self._standing_in_for(proposal.id):
                authored.follow(proposal)
                self._keep(authored)
                proposals[authored.workflow.id] = authored.proposal
            elif self._mode != "only" or not proposal.workflow:
                proposals[proposal.id] = proposal
        return list(proposals.values())

    def _standing_in_for(self, id: str) -> Authored | None:
        return self._authored.get(self._stand_ins.get(id, id))

    def _must_give_way(self, authored: Authored, mined: Proposal) -> bool:
        is_withdrawn = mined.id == authored.workflow.id and not mined.workflow
        is_repaired = mined.id not in authored.mined or self._has_new_steps(mined)
        return is_withdrawn or is_repaired or not self._stands(authored)

    def _supported_by(self, run: JudgedRun) -> list[Proposal]:
        proposals = []
        for id in sorted(self._thin):
            authored = self._authored[id]
            is_known = any(source.fingerprint == run.fingerprint for source in authored.evidence)
            if (
                (run.verdict.basis == "check" or not is_known)
                and _takes(authored.workflow, run)
                and self._stands(authored)
            ):
                followed = bool(run.memory and id in run.memory.workflows)
                others = (source for source in authored.evidence if source.run != run.id)
                authored.evidence = (*others, source_of(run).model_copy(update={"followed": followed}))
                self._keep(authored)
                proposals.append(authored.proposal)
        return proposals

    def _stands(self, authored: Authored) -> bool:
        """False once a rollback blocked it, or a repair or an operator went past it."""
        candidate = self._candidates.get(authored.workflow.id)
        return bool(
            candidate and same(candidate.workflow, authored.workflow) and candidate.waiting != "blocked"
        )

    def _revisable(self, id: str) -> Workflow | None:
        candidate, served = self._candidates.get(id), self._site.head.workflows.get(id)
        if not candidate or not candidate.workflow or candidate.waiting in ("blocked", "review"):
            return None
        return (
            None
            if candidate.workflow.kind != "workflow" or (served and served.curated)
            else candidate.workflow
        )

    def _replaced_by(self, change: Change, draft: Workflow) -> list[Workflow] | None:
        """None where the change names a workflow that it may not touch. A duplicate counts as a revision."""
        if change.change == "add":
            known = filter(None, map(self._revisable, self._candidates))
            alike = (one for one in known if abs(len(one.steps) - len(draft.steps)) <= 2)
            scored = max(((similarity(draft.steps, one.steps), one.id, one) for one in alike), default=None)
            return [scored[2]] if scored and scored[0] >= _DUPLICATE else []
        named = [self._revisable(id) for id in dict.fromkeys(change.ids)]
        sound = [one for one in named if one and similarity(draft.steps, one.steps) >= _SAME_ROUTINE]
        return sound if named and len(sound) == len(named) else None

    def _parts_of(self, workflow: Workflow, replaced: Sequence[Workflow]) -> tuple[str, ...]:
        keys, skipped = set(map(step_key, workflow.steps)), {old.id for old in replaced}
        shorter = (one for one in self._site.head.workflows.values() if len(one.steps) < len(workflow.steps))
        parts = (
            one for one in shorter if one.kind == "workflow" and keys.issuperset(map(step_key, one.steps))
        )
        return tuple(
            sorted(
                one.id for one in parts if one.id not in skipped and not adds_steps(one.steps, workflow.steps)
            )
        )

    def _take_over(self, authored: Authored, old: Workflow) -> None:
        if earlier := self._authored.get(old.id):
            self._give_up(earlier)
            authored.mined |= earlier.mined
            authored.seen = tuple(dict.fromkeys((*authored.seen, *earlier.evidence, *earlier.seen)))
        else:
            authored.mined[old.id] = Proposal(
                id=old.id, workflow=old, sources=self._candidates[old.id].sources
            )

    def _keep(self, authored: Authored) -> None:
        id = authored.workflow.id
        self._authored[id] = authored
        self._stand_ins |= dict.fromkeys(authored.mined, id)
        (self._thin.add if _is_thin(authored.evidence) else self._thin.discard)(id)

    def _give_up(self, authored: Authored) -> list[Proposal]:
        """Gives what mining holds in its place."""
        id = authored.workflow.id
        del self._authored[id]
        self._thin.discard(id)
        for mined in authored.mined:
            self._stand_ins.pop(mined, None)
        fallbacks = {id: Proposal(id=id, workflow=None)} | authored.mined
        candidate = self._candidates.get(id)
        is_replaced = not candidate or not same(candidate.workflow, authored.workflow)
        return [proposal for proposal in fallbacks.values() if not (is_replaced and proposal.id == id)]


def _takes(workflow: Workflow, run: JudgedRun) -> bool:
    return len(run.steps) >= len(workflow.steps) and None not in align(workflow, run)


def _is_thin(evidence: Sequence[Source]) -> bool:
    return len(evidence) < _MAX_EVIDENCE and all(source.basis != "check" for source in evidence)


def _is_weaker(evidence: Sequence[Source], old: Sequence[Source]) -> bool:
    """Whether a revision would trade runs that admitted a workflow for fewer, or less trusted ones."""
    if any(source.basis == "check" for source in evidence):
        return False
    counted = [source for source in old if source.basis != "none"]
    return any(source.basis == "check" for source in counted) or len(evidence) < min(
        len(counted), _MAX_EVIDENCE
    )
