"""What the model has written for one site. It stands between mining and admission."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from typing import Literal

from pydantic import BaseModel, Field

from awmd.core.induction.checking import reproduces
from awmd.core.induction.goals import MAX_WORDINGS
from awmd.core.induction.model.changes import Refusal
from awmd.core.induction.model.grounding import grounded, is_same_control
from awmd.core.induction.model.novelty import Novelty
from awmd.core.induction.model.takings import Taking, taking_of
from awmd.core.induction.options import MiningOptions
from awmd.core.induction.tasks import MAX_ALIKE
from awmd.core.matching.steps import common
from awmd.core.matching.wordings import splits
from awmd.core.model.evidence import JudgedRun, Value
from awmd.core.model.model_name import ModelName
from awmd.core.model.workflows import Proposal, Source, Workflow, owner_of
from awmd.core.retrieval.arguments import bind
from awmd.core.retrieval.asks import Ask
from awmd.core.site import state
from awmd.core.site.candidates import candidates_of
from awmd.core.site.history import same
from awmd.core.site.site import Site
from awmd.core.text import slots

MAX_TAKINGS = 32
# One user's workflows are many, and most are never used again.
_RUNS_OF_ONE_USER = 3
_WORTH_A_LOOK = ("way", "goals", "loose_goals")


class AuthoringOptions(MiningOptions, ModelName):
    model_induction: Literal["on", "off", "only"] = Field(
        "on",
        description="With a model set: `on` has it improve what is mined. `only` serves nothing but its "
        "workflows, as the paper's model induction does.",
    )
    model_induction_runs: int = Field(
        4, ge=1, le=10, description="New workflows that go into one call. With 1, each goes at once."
    )
    model_induction_seconds: float = Field(
        60, ge=0, description="How long a new workflow waits for others before it goes anyway."
    )
    model_induction_tokens: int = Field(
        8000, ge=500, description="The most tokens of workflows and runs that one call shows."
    )


class Authored(BaseModel):
    workflow: Workflow
    # Runs that took its steps.
    evidence: tuple[Source, ...]
    # Other runs that may have shaped its words. They count for nothing, but `forget` finds it by them.
    seen: tuple[Source, ...] = ()
    # The miner's latest proposals for the ids that it stands in for, to fall back on.
    mined: dict[str, Proposal] = {}
    # Nothing is served in their place: the model retired them, or only its own work is served.
    is_hidden: bool = False

    @property
    def proposal(self) -> Proposal:
        counted = {source.run for source in self.evidence}
        behind = (*self.seen, *(source for mined in self.mined.values() for source in mined.sources))
        idle = {"basis": "none", "followed": True, "proves": False}
        others = {one.run: one.model_copy(update=idle) for one in behind if one.run not in counted}
        return Proposal(
            id=self.workflow.id, workflow=self.workflow, sources=(*self.evidence, *others.values())
        )


class Grounds(Value):
    """All that it takes to check a workflow of the model's again, with one more run."""

    written: Workflow
    takings: tuple[Taking, ...]


class Authoring:
    def __init__(self, site: Site, options: AuthoringOptions) -> None:
        self.site = site
        self.options = options
        self.novelty = Novelty(site)
        self.authored = site.ledger(state.MODEL_AUTHORED, Authored)
        self._grounds = site.ledger(state.MODEL_GROUNDS, Grounds)
        self._candidates = candidates_of(site)
        self._mode = options.model_induction if options.model else "off"
        # For each mined id that is stood in for, the id that does so.
        self._stand_ins = {mined: id for id, authored in self.authored.items() for mined in authored.mined}

    def knows(self, id: str) -> bool:
        return id in self.authored

    def learn(self, run: JudgedRun, mined: Sequence[Proposal]) -> list[Proposal]:
        """Takes the miner's proposals for a run, and gives those for admission."""
        changed = {one.id for one in mined if self._mode != "off" and self._is_news(one)}
        proposals = {one.id: one for one in self.filtered(mined)}
        if not run.succeeded:
            return list(proposals.values())
        learned = {self._stand_ins.get(one.id): one for one in mined}
        asked = [id for id, one in self.authored.items() if id in learned or _is_asked(one.workflow, run)]
        for id in filter(self._grounds.__contains__, asked):
            if self._stands(self.authored[id]) or id in proposals:
                proposals |= {one.id: one for one in self._take_in(id, run, learned.get(id))}
        for one in mined if self._mode != "off" else ():
            self._note(one, run, has_changed=one.id in changed)
        return list(proposals.values())

    def filtered(self, mined: Sequence[Proposal], *, is_repair: bool = False) -> list[Proposal]:
        """Mining goes on beneath the model's work, which gives way when the steps really change."""
        proposals: dict[str, Proposal] = {}
        for proposal in mined:
            authored = self._standing_in_for(proposal.id)
            if authored and (is_repair or self._must_give_way(authored, proposal)):
                proposals |= {old.id: old for old in self._fall_back(authored)}
        for proposal in mined:
            if authored := self._standing_in_for(proposal.id):
                authored.mined[proposal.id] = proposal
                self.keep(authored)
                proposals |= {} if authored.is_hidden else {authored.workflow.id: authored.proposal}
            else:
                proposals[proposal.id] = proposal
        return self._without_hidden(proposals.values())

    def retract(self, run_ids: Collection[str], mined: Sequence[Proposal]) -> list[Proposal]:
        """Takes the miner's proposals after the same retraction. What the runs touched goes whole."""
        touched = [
            one for one in self.authored.values() if any(s.run in run_ids for s in one.proposal.sources)
        ]
        fallbacks = {one.id: one for authored in touched for one in self._fall_back(authored)}
        self.novelty.retract(run_ids)
        return self.filtered(list((fallbacks | {one.id: one for one in mined}).values()))

    def keep(self, authored: Authored, grounds: Grounds | None = None) -> None:
        id = authored.workflow.id
        self.authored[id] = authored
        self._stand_ins |= dict.fromkeys(authored.mined, id)
        if grounds:
            self._grounds[id] = grounds

    def drop(self, id: str) -> None:
        for mined in self.authored.pop(id).mined:
            self._stand_ins.pop(mined, None)
        self._grounds.pop(id, None)

    def current(self, id: str) -> Proposal | None:
        """The workflow as it stands, if the model may change it."""
        if (authored := self.authored.get(id)) and authored.is_hidden:
            return authored.mined.get(id)
        candidate, served = self._candidates.get(id), self.site.head.workflows.get(id)
        if not candidate or candidate.waiting or (served and served.curated):
            return None
        proposal = Proposal(id=id, workflow=candidate.workflow, sources=candidate.sources)
        return proposal if _is_routine(proposal) else None

    def _take_in(self, id: str, run: JudgedRun, mined: Proposal | None) -> list[Proposal]:
        """A run that took the steps widens the values, narrows the end, and may add a wording."""
        authored, grounds = self.authored[id], self._grounds[id]
        written, binding = grounds.written, bind(authored.workflow, Ask(run.goal, run.task, run.inputs))
        is_sure = run.verdict.basis != "check" or any(one.basis == "check" for one in authored.evidence)
        is_known = (
            len(authored.evidence) >= MAX_ALIKE and is_sure and binding and (not binding.why_not or not mined)
        )
        if is_known or written.owner not in (None, run.user and owner_of(run.user)):
            return []
        if mined and mined.workflow and not any(splits(wording, run.goal) for wording in written.goals):
            written = _with_wordings_of(mined.workflow, written, run.goal)
        if mined and written != grounds.written:  # Mining may later drop the runs that the wording came from.
            authored.seen = tuple({one.run: one for one in (*authored.seen, *mined.sources)}.values())
        takings = tuple(one for one in grounds.takings if one.example.source.run != run.id)
        workflow = authored.workflow
        loose = (one for one in written.loose_goals if one not in (*workflow.goals, *workflow.loose_goals))
        authored.workflow = workflow.revised(loose_goals=(*workflow.loose_goals, *loose))
        with suppress(Refusal):
            if len(takings) < MAX_TAKINGS:
                taking = taking_of(written, run)
                authored.workflow = grounded(written, (*takings, taking), self.options.literal_runs)
                source = evidence_of(taking, authored.workflow, run)
                followed = bool(run.memory and id in run.memory.workflows)
                others = (one for one in authored.evidence if one.run != run.id)
                authored.evidence = (*others, source.model_copy(update={"followed": followed}))
                takings += (taking,)
        if (widened := Grounds(written=written, takings=takings)) == grounds:
            return []
        self.keep(authored, widened)
        return [authored.proposal]

    def _note(self, mined: Proposal, run: JudgedRun, *, has_changed: bool) -> None:
        """Sets a workflow aside for the model, unless what the model wrote has done for this run too."""
        id = self._stand_ins.get(mined.id, mined.id)
        runs = [source.run for source in mined.sources if source.basis != "none"]
        if not (mined.workflow and _is_routine(mined)) or (not has_changed and self.novelty.was_shown(id)):
            return
        is_covered = id in self._grounds and any(one.run == run.id for one in self.authored[id].evidence)
        is_rare = mined.workflow.owner and len(runs) < _RUNS_OF_ONE_USER and self._mode != "only"
        if not (is_covered or is_rare):
            self.novelty.note(id, runs, run.received_at)

    def _is_news(self, mined: Proposal) -> bool:
        authored = self._standing_in_for(mined.id)
        before = authored.mined.get(mined.id) if authored else self._candidates.get(mined.id)
        old, new = before and before.workflow, mined.workflow
        return not (old and new) or any(getattr(old, one) != getattr(new, one) for one in _WORTH_A_LOOK)

    def _standing_in_for(self, id: str) -> Authored | None:
        return self.authored.get(self._stand_ins.get(id, id))

    def _must_give_way(self, authored: Authored, mined: Proposal) -> bool:
        old = authored.mined.get(mined.id)
        if not (old and old.workflow and mined.workflow):
            return True
        if authored.is_hidden:  # Another success says that it is no junk.
            return not {source.run for source in mined.sources} <= {source.run for source in old.sources}
        known = (*old.workflow.steps, *authored.workflow.steps)
        has_new_step = not all(
            any(is_same_control(step, one) for one in known) for step in mined.workflow.steps
        )
        return has_new_step or not self._stands(authored)

    def _stands(self, authored: Authored) -> bool:
        """False once a rollback blocked it, or a repair or an operator went past it."""
        candidate = self._candidates.get(authored.workflow.id)
        return bool(
            candidate and same(candidate.workflow, authored.workflow) and candidate.waiting != "blocked"
        )

    def _fall_back(self, authored: Authored) -> list[Proposal]:
        """Gives what mining holds in its place. The model is asked again, unless its work was overruled."""
        id, candidate = authored.workflow.id, self._candidates.get(authored.workflow.id)
        if authored.is_hidden or self._stands(authored):
            for mined in authored.mined:
                self.novelty.renew(mined)
        self.drop(id)
        is_replaced = not authored.is_hidden and not (
            candidate and same(candidate.workflow, authored.workflow)
        )
        fallbacks = {id: Proposal(id=id, workflow=None)} | authored.mined
        return [proposal for proposal in fallbacks.values() if not (is_replaced and proposal.id == id)]

    def _without_hidden(self, proposals: Iterable[Proposal]) -> list[Proposal]:
        served = []
        for one in proposals:
            if self._mode == "only" and one.workflow and one.id not in self.authored:
                self.keep(Authored(workflow=one.workflow, evidence=(), mined={one.id: one}, is_hidden=True))
                one = Proposal(id=one.id, workflow=None)
            served.append(one)
        return served


def evidence_of(taking: Taking, workflow: Workflow, run: JudgedRun) -> Source:
    """A run proves the model's workflow only as it would any other."""
    return taking.example.source.model_copy(update={"proves": reproduces(workflow, run) is not None})


def _is_routine(proposal: Proposal) -> bool:
    """A model never touches a contract, or a way that replays."""
    return (
        proposal.workflow is not None and proposal.workflow.kind == "workflow" and not proposal.workflow.cases
    )


def _is_asked(workflow: Workflow, run: JudgedRun) -> bool:
    if workflow.task and run.task:
        return workflow.task == run.task
    return any(splits(wording, run.goal) for wording in (*workflow.goals, *workflow.loose_goals))


def _with_wordings_of(mined: Workflow, written: Workflow, goal: str) -> Workflow:
    """With mining's wording for this goal, in the model's slots. It is loose until a run bears it out."""
    names: dict[str, str] = {}
    for theirs, ours in common(mined.steps, written.steps, is_same_control):
        names |= zip(mined.steps[theirs].parameters, written.steps[ours].parameters, strict=False)
    fitting = [one for one in (*mined.goals, *mined.loose_goals) if splits(one, goal)][:1]
    new = [slots.rename(one, {name: names.get(name, "_") for name in slots.names(one)}) for one in fitting]
    new = new if len(written.goals) < MAX_WORDINGS else []
    return written.revised(goals=(*written.goals, *new), loose_goals=(*written.loose_goals, *new))
