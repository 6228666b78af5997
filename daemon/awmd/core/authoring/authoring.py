"""What the model has written for one site. It stands between the tasks and admission."""

from collections.abc import Callable, Collection, Iterable
from datetime import datetime
from typing import Literal

from pydantic import Field

from awmd.core.authoring.agenda import Due
from awmd.core.authoring.answers import Change
from awmd.core.authoring.notes import Notes, look_of, notes_from, with_notes
from awmd.core.authoring.parts import Parts
from awmd.core.model.model_name import ModelName
from awmd.core.model.proposals import Proposal
from awmd.core.site import state
from awmd.core.site.candidates import candidates_of
from awmd.core.site.site import Site
from awmd.core.tasks.options import TaskOptions
from awmd.core.tasks.tasks import Advice

_MAX_DUE = 1000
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
    def __init__(
        self, site: Site, options: AuthoringOptions, advice: Advice, inputs: Callable[[str], Collection[str]]
    ) -> None:
        """`inputs` gives the slots that a task's callers have named."""
        self._site, self._inputs, self._blocks = site, inputs, advice.blocks
        self._mode = options.model_induction if options.model else "off"
        self._notes = site.ledger(state.NAMES, Notes)
        self.due = site.ledger(state.MODEL_DUE, Due)
        self.parts = Parts(site, advice.is_gone)

    def knows(self, id: str) -> bool:
        return id in self.parts

    def finished(self, proposals: Iterable[Proposal], at: datetime | None = None) -> list[Proposal]:
        """Tasks' proposals with the model's words, and the withdrawals of sub-routines that none takes now.

        With the time of a run, they may become due.
        """
        tasks = [self._finished(one, at) for one in proposals]
        withdrawn = self.parts.drop_ungrounded(tasks)
        linked = (one.workflow and self.parts.linked(one.workflow) for one in tasks)
        return [
            *(one.model_copy(update={"workflow": new}) for one, new in zip(tasks, linked, strict=True)),
            *withdrawn,
        ]

    def hold(self, ids: Iterable[str], until: datetime | None) -> None:
        self.due.update(
            {id: self.due[id].model_copy(update={"taken_until": until}) for id in ids if id in self.due}
        )

    def describe(self, change: Change, shown: Proposal) -> None:
        """Raises `Refusal`, and has then changed nothing."""
        assert shown.workflow
        notes = notes_from(change, shown.workflow, self._names(but=shown.id), self._inputs(shown.id))
        self._notes[shown.id] = notes.model_copy(update={"owner": shown.workflow.owner})

    def note_seen(self, shown: Proposal) -> None:
        """Words that the model has not replaced still rest on the runs that it saw before."""
        assert shown.workflow
        blank = Notes(owner=shown.workflow.owner)
        notes = self._notes.get(shown.id, blank)
        notes = notes if notes.name and notes.owner == blank.owner else blank
        sources = {one.run: one for one in (*notes.sources, *shown.sources)}
        seen = {"seen": look_of(shown.workflow), "sources": tuple(sources.values())}
        self._notes[shown.id] = notes.model_copy(update=seen)
        self.due.pop(shown.id, None)

    def share(self, change: Change, shown: Proposal) -> tuple[Proposal, list[str]]:
        return self.parts.add(change, shown, self._names())

    def retract(self, run_ids: Collection[str]) -> tuple[list[Proposal], list[str]]:
        """Drops all that these runs may have shaped. Gives the proposals, and the tasks to revise."""
        noted = [
            id for id, one in self._notes.items() if any(source.run in run_ids for source in one.sources)
        ]
        for id in noted:
            del self._notes[id]
        withdrawn, users = self.parts.retract(run_ids)
        return withdrawn, [*noted, *users]

    def _finished(self, proposal: Proposal, at: datetime | None) -> Proposal:
        id, workflow, notes = proposal.id, proposal.workflow, self._notes.get(proposal.id)
        # The words were written for those who were served it then.
        if notes and (not workflow or notes.owner != workflow.owner):
            del self._notes[id]
            notes = None
        if not workflow:
            self.due.pop(id, None)
            return proposal
        if at and self._is_news(proposal, notes) and id not in self.due and len(self.due) < _MAX_DUE:
            self.due[id] = Due(since=at)
        # A name and a description are served with every case, and may hold the first one's owner's words.
        own = [case for case in workflow.as_cases if workflow.owner in (None, case.owner)]
        if self._mode == "only":
            workflow = workflow.with_cases(own) if notes and notes.name else None
        if not (workflow and notes and notes.name) or len(own) < len(workflow.as_cases):
            return proposal.model_copy(update={"workflow": workflow})
        runs = {source.run for source in proposal.sources}
        quoted = (one.only_quoted() for one in notes.sources if one.run not in runs)
        described = with_notes(workflow, notes, self._inputs(id))
        # A rollback of the model's work must not hold back what later runs teach.
        if self._mode != "only" and set(self._blocks(described)).difference(self._blocks(workflow)):
            return proposal
        return Proposal(id=id, workflow=described, sources=(*proposal.sources, *quoted))

    def _is_news(self, proposal: Proposal, notes: Notes | None) -> bool:
        """One that the model has seen goes again on twice the runs, with new steps or its first goals."""
        workflow, runs = proposal.workflow, len(proposal.sources)
        if not workflow or self._mode == "off":
            return False
        if notes:
            is_unserved = self._mode == "only" and not notes.name
            return (is_unserved or notes.seen != look_of(workflow)) and runs >= 2 * len(notes.sources)
        return self._mode == "only" or not workflow.is_personal or runs >= _RUNS_OF_ONE_USER

    def _names(self, but: str = "") -> set[str]:
        learned = {
            one.workflow.name for id, one in candidates_of(self._site).items() if one.workflow and id != but
        }
        return learned | {one.name for id, one in self._notes.items() if id != but}
