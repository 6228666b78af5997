"""What the model has written for one site. It stands between the tasks and admission."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import Literal

from pydantic import Field

from awmd.core.authoring.agenda import Due
from awmd.core.authoring.answers import Change, Refusal, name_from, prose
from awmd.core.authoring.notes import Notes, look_of, notes_from, with_notes
from awmd.core.matching.steps import step_key
from awmd.core.model.model_name import ModelName
from awmd.core.model.workflows import Proposal, Workflow, WorkflowStep
from awmd.core.site import state
from awmd.core.site.candidates import candidates_of
from awmd.core.site.site import Site
from awmd.core.tasks.options import TaskOptions
from awmd.core.text.digests import mark
from awmd.core.text.names import unique

_MAX_DUE = 1000
_MAX_PARTS = 100
_LEAST_STEPS = _LEAST_TASKS = 2
# One user's workflows are many, and most are never used again.
_RUNS_OF_ONE_USER = 3


class AuthoringOptions(TaskOptions, ModelName):
    model_induction: Literal["on", "off", "only"] = Field(
        "on",
        description="With a model set: `on` has it describe tasks and find sub-routines. `only` serves "
        "nothing that it has not described, as the paper's model induction does.",
    )
    model_induction_runs: int = Field(
        4, ge=1, le=10, description="New workflows that go into one call. With 1, each goes at once."
    )
    model_induction_seconds: float = Field(
        60, ge=0, description="How long a new workflow waits for others before it goes anyway."
    )
    model_induction_tokens: int = Field(
        8000, ge=500, description="The most tokens of workflows that one call shows."
    )


class Authoring:
    def __init__(self, site: Site, options: AuthoringOptions) -> None:
        self._site = site
        self._mode = options.model_induction if options.model else "off"
        self.due = site.ledger(state.MODEL_DUE, Due)
        self._notes = site.ledger(state.NAMES, Notes)
        self._parts = site.ledger(state.PARTS, Proposal)

    def knows(self, id: str) -> bool:
        return id in self._parts

    def finished(self, proposal: Proposal, at: datetime | None = None) -> Proposal:
        """A task's proposal with the model's words. With the time of a run, it may become due."""
        id, workflow, notes = proposal.id, proposal.workflow, self._notes.get(proposal.id)
        if notes and (not workflow or notes.owner not in (None, workflow.owner)):
            del self._notes[id]
            notes = None
        if not workflow:
            self.due.pop(id, None)
            return proposal
        if at and self._is_news(proposal, notes) and id not in self.due and len(self.due) < _MAX_DUE:
            self.due[id] = Due(since=at)
        if uses := tuple(one.id for one in self.parts_for(workflow.owner) if _takes(workflow, one.steps)):
            workflow = workflow.revised(uses=uses)
        if not (notes and notes.name):
            return proposal.model_copy(update={"workflow": None if self._mode == "only" else workflow})
        own = {source.run for source in proposal.sources}
        quoted = (one.only_quoted() for one in notes.sources if one.run not in own)
        return Proposal(id=id, workflow=with_notes(workflow, notes), sources=(*proposal.sources, *quoted))

    def hold(self, ids: Iterable[str], until: datetime | None) -> None:
        self.due.update(
            {id: self.due[id].model_copy(update={"taken_until": until}) for id in ids if id in self.due}
        )

    def note_seen(self, shown: Proposal) -> None:
        assert shown.workflow
        seen = {"owner": shown.workflow.owner, "seen": look_of(shown.workflow), "sources": shown.sources}
        self._notes[shown.id] = self._notes.get(shown.id, Notes()).model_copy(update=seen)
        self.due.pop(shown.id, None)

    def describe(self, change: Change, workflow: Workflow, inputs: Collection[str]) -> None:
        """Raises `Refusal`, and has then changed nothing."""
        self._notes[workflow.id] = notes_from(change, workflow, self._names(but=workflow.id), inputs)

    def share(self, change: Change, shown: Proposal) -> tuple[Proposal, list[str]]:
        """A sub-routine, and the ids of the tasks that take it. Raises `Refusal` unless several do."""
        workflow, first, last = shown.workflow, change.first or 0, change.last or 0
        assert workflow
        if not (1 <= first <= last - _LEAST_STEPS + 1 and last <= len(workflow.steps)):
            raise Refusal(
                "form", f"`first` and `last` must be {_LEAST_STEPS} or more of the workflow's steps"
            )
        steps = tuple(one.model_copy(update={"sends": ()}) for one in workflow.steps[first - 1 : last])
        id = f"m{mark(workflow.owner, *map(step_key, steps))[:9]}"
        if id in self._parts or len(self._parts) >= _MAX_PARTS:
            raise Refusal("workflow", "memory has this sub-routine already, or has no room for another")
        users = [one.id for one in self.tasks_for(workflow.owner) if _takes(one, steps)]
        if len({*users, workflow.id}) < _LEAST_TASKS:
            raise Refusal("runs", "no other task takes these steps")
        part = Workflow(
            id=id,
            name=unique(name_from(change.name), self._names()),
            description=prose(change.description),
            start_url=steps[0].url if steps[0].action != "goto" else None,
            steps=steps,
            is_part=True,
            origin="model",
            owner=workflow.owner,
        )
        part = part.with_slots_renamed({one.old: name_from(one.new) for one in change.renamed})
        self._parts[id] = Proposal(id=id, workflow=part, sources=shown.sources)
        return self._parts[id], users

    def tasks_for(self, owner: str | None) -> list[Workflow]:
        learned = (one.workflow for one in candidates_of(self._site).values())
        return [
            one
            for one in learned
            if one and one.kind == "workflow" and not one.is_part and one.owner in (None, owner)
        ]

    def parts_for(self, owner: str | None) -> list[Workflow]:
        return [
            one.workflow
            for one in self._parts.values()
            if one.workflow and one.workflow.owner in (None, owner)
        ]

    def retract(self, run_ids: Collection[str]) -> tuple[list[Proposal], list[str]]:
        """Drops all that these runs may have shaped.

        Gives the withdrawals, and the tasks that they bear on.
        """
        noted = [
            id for id, one in self._notes.items() if any(source.run in run_ids for source in one.sources)
        ]
        parts = [
            id for id, one in self._parts.items() if any(source.run in run_ids for source in one.sources)
        ]
        for id in noted:
            del self._notes[id]
        for id in parts:
            del self._parts[id]
        learned = candidates_of(self._site).items() if parts else ()
        users = [id for id, one in learned if one.workflow and not set(parts).isdisjoint(one.workflow.uses)]
        return [Proposal(id=id, workflow=None) for id in parts], [*noted, *users]

    def _is_news(self, proposal: Proposal, notes: Notes | None) -> bool:
        """One that the model has seen goes again only on other steps and twice the runs, or once it has
        goals.
        """
        workflow, runs = proposal.workflow, len(proposal.sources)
        if not workflow or self._mode == "off":
            return False
        if notes:
            return notes.seen != look_of(workflow) and runs >= 2 * len(notes.sources)
        return self._mode == "only" or not workflow.is_personal or runs >= _RUNS_OF_ONE_USER

    def _names(self, but: str = "") -> set[str]:
        learned = {
            one.workflow.name for id, one in candidates_of(self._site).items() if one.workflow and id != but
        }
        return learned | {one.name for id, one in self._notes.items() if id != but}


def _takes(workflow: Workflow, steps: Sequence[WorkflowStep]) -> bool:
    ours, wanted = list(map(step_key, workflow.steps)), list(map(step_key, steps))
    return any(ours[at : at + len(wanted)] == wanted for at in range(len(ours)))
