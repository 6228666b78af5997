"""A task's workflows: one for everyone, of what two users share, and one for each user who has more."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from awmd.core.induction import naming
from awmd.core.induction.catalogue import Legacy, Task
from awmd.core.induction.drafts import draft_of
from awmd.core.induction.examples import Example
from awmd.core.induction.generalising import Induced, chief_wording
from awmd.core.induction.goals import MAX_WORDINGS
from awmd.core.induction.tasks import Inducer
from awmd.core.matching.wordings import OTHER, fixed_words
from awmd.core.model.workflows import Proposal, Source, Workflow, owner_of
from awmd.core.text import slots

_OWN = "--"


def task_id(workflow_id: str) -> str:
    """A user's own workflow has that user's mark after the task's id."""
    return workflow_id.partition(_OWN)[0]


@dataclass(frozen=True)
class Proposer:
    id: str
    task: Task
    inducer: Inducer
    is_blocked: Callable[[Workflow], bool]
    is_name_taken: Callable[[str], bool]

    def proposals(self, examples: Sequence[Example]) -> Iterator[tuple[Proposal, Induced]]:
        users = list(dict.fromkeys(one.source.user for one in examples))
        shared = self._proposal(self.id, examples, None) if len(users) > 1 or None in users else None
        if shared:
            yield shared
        served = {fixed_words(wording) for wording in shared[1].workflow.goals} if shared else set()
        for user in filter(None, users):
            own = [one for one in examples if one.source.user == user]
            is_served = shared is not None and all(
                one.task == shared[1].workflow.task if one.task else draft_of(one).fixed_words in served
                for one in own
            )
            owner = owner_of(user)
            if not is_served and (private := self._proposal(f"{self.id}{_OWN}{owner[:6]}", own, owner)):
                yield private

    def _proposal(
        self, id: str, examples: Sequence[Example], owner: str | None
    ) -> tuple[Proposal, Induced] | None:
        legacy = (
            self.task.legacy
            if self.task.legacy and self.task.legacy.workflow.owner in (None, owner)
            else None
        )
        previous = next(
            (one.workflow for one in self.task.proposals if one.id == id), legacy.workflow if legacy else None
        )

        def is_blocked(workflow: Workflow) -> bool:
            return self.is_blocked(workflow.revised(id=id))

        induced, held_back = self.inducer.induce_unblocked(
            examples, previous, is_blocked, is_private=bool(owner)
        )
        if not induced:
            return None
        name = legacy.workflow.name if legacy else self._name(induced, previous)
        workflow = _with_legacy(induced.workflow, legacy).revised(id=id, name=name, owner=owner)
        sources = [_source(one, induced) for one in examples]
        own = {source.run for source in sources}
        sources += [_as_no_evidence(one) for one in legacy.sources if one.run not in own] if legacy else []
        held_back = held_back and held_back.revised(id=id, name=name, owner=owner)
        return Proposal(id=id, workflow=workflow, sources=tuple(sources), held_back=held_back), induced

    def _name(self, induced: Induced, previous: Workflow | None) -> str:
        """A name stays for as long as the task's words bear it out."""
        workflow = induced.workflow
        wording = None if induced.is_search else chief_wording(workflow)
        named = naming.identifier(slots.name_from(workflow.task).split("_")) if workflow.task else ""
        names = [named] if named else naming.names_for(wording, workflow.steps)
        if (previous and previous.name.rstrip("0123456789").rstrip("_") in names) or (
            previous and previous.name in names
        ):
            return previous.name
        numbered = (f"{names[0]}_{number}" for number in range(2, 10**6))
        return next(one for choices in (names, numbered) for one in choices if not self.is_name_taken(one))


def _source(example: Example, induced: Induced) -> Source:
    draft = draft_of(example)
    if draft not in induced.route.followers or not example.finds_its_controls:
        return _as_no_evidence(example.source)
    went_this_way = not (example.is_altered or example.is_reordered)
    return example.source.model_copy(update={"proves": draft in induced.proven and went_this_way})


def _as_no_evidence(source: Source) -> Source:
    return source.model_copy(update={"basis": "none", "followed": True, "proves": False})


def _with_legacy(workflow: Workflow, legacy: Legacy | None) -> Workflow:
    """The earlier wordings still ask for this task. They run it alone only if they give the same slots."""
    if not legacy:
        return workflow
    known = set(map(fixed_words, workflow.goals))
    wanted = [set(slots.names(wording)) for wording in workflow.goals]
    exact = [
        one
        for one in legacy.workflow.goals
        if fixed_words(one) not in known and set(slots.names(one)) in wanted
    ]
    loose = (
        slots.replace(one, {name: OTHER for name in slots.names(one) if name not in workflow.parameters})
        for one in (*legacy.workflow.goals, *legacy.workflow.loose_goals)
        if fixed_words(one) not in known and one not in exact
    )
    return workflow.revised(
        goals=(*workflow.goals, *exact)[:MAX_WORDINGS],
        loose_goals=tuple(dict.fromkeys((*workflow.loose_goals, *loose)))[:MAX_WORDINGS],
    )
