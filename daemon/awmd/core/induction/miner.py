"""Induction without a model: runs in, proposals out."""

from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import chain

from awmd.core.induction import settling, tasks
from awmd.core.induction.belonging import Belonging
from awmd.core.induction.catalogue import ESTABLISHED, MAX_LEAD, Catalogue, Legacy, Task
from awmd.core.induction.comparing import compared
from awmd.core.induction.drafts import draft_of
from awmd.core.induction.examples import MAX_STEPS, Example, example_of
from awmd.core.induction.options import MiningOptions
from awmd.core.induction.pitfalls import Pitfalls
from awmd.core.induction.proposals import Proposer, task_id
from awmd.core.induction.routes import route_of
from awmd.core.induction.splices import Splice, spliced
from awmd.core.induction.tasks import Inducer
from awmd.core.induction.values import with_values
from awmd.core.model.evidence import JudgedRun
from awmd.core.model.workflows import Proposal, Workflow
from awmd.core.retrieval.arguments import bind
from awmd.core.retrieval.asks import Ask
from awmd.core.site.site import Site
from awmd.core.text.digests import mark

_MAX_LEGACY_SOURCES = 64

# The earlier workflow whose id a new task takes. Its name and wordings too, unless it is given without one.
HeirTo = Callable[[Example], Proposal | None]


class Miner:
    """Keeps all its state in the site's ledgers. Each call gives a proposal for every id that it changed.

    `is_blocked` only answers a question: of a task's ways, the best that it lets through is proposed.
    """

    def __init__(
        self,
        site: Site,
        options: MiningOptions,
        is_blocked: Callable[[Workflow], bool] = lambda _: False,
        other_controls: Callable[[], Collection[tuple[str, str]]] = tuple,
    ) -> None:
        self._site = site
        self._options = options
        self._is_blocked = is_blocked
        self._catalogue = Catalogue(site)
        self._belonging = Belonging(self._catalogue, options.literal_runs)
        self._pitfalls = Pitfalls(site, self._catalogue, other_controls)

    def learn(self, run: JudgedRun, heir_to: HeirTo = lambda _: None) -> list[Proposal]:
        """Successes teach workflows, and failures pitfalls."""
        if run.verdict.kind not in ("success", "failure"):
            return []
        example = self._example(run)
        if not run.succeeded:
            # While the site is changing, a control that no task uses may be the new way.
            is_changing = self._site.summary.broken
            return self._pitfalls.note_failure(example) if example.steps and not is_changing else []
        proposals = self._pitfalls.note_success(example)
        if _is_routine(example):
            proposals += self._place(example, run, heir_to)
        while len(self._catalogue.tasks) > self._options.max_workflows:
            proposals += self._remove(self._catalogue.longest_unused())
        return _latest(proposals)

    def refute(self, run: JudgedRun) -> list[Proposal]:
        """For a success that teaches its task in another manner: its controls are no dead ends."""
        return self._pitfalls.note_success(self._example(run)) if self._pitfalls.has_any else []

    def retract(self, run_ids: Collection[str]) -> list[Proposal]:
        """Afterwards nothing in the ledgers or the workflows rests on these runs, or quotes them."""
        proposals, gone = self._pitfalls.retract(run_ids), set(run_ids)
        for id, task in list(self._catalogue.tasks.items()):
            if not gone.isdisjoint(task.runs):
                kept = [one for one in self._catalogue.examples(id) if one.source.run not in gone]
                is_quoted = task.legacy and any(source.run in gone for source in task.legacy.sources)
                # With no earlier workflows to go by, it is named anew: a name may be these runs' words.
                fresh = Task(base=task.base, lead=task.lead, legacy=None if is_quoted else task.legacy)
                proposals += self._save(id, fresh, kept)
        return proposals

    def restart(self, old: Proposal, run: JudgedRun, kept: Sequence[int] | None = None) -> list[Proposal]:
        """The run becomes the only evidence of a workflow's steps. Its id, name, slots and wordings stay."""
        binding = bind(old.workflow, Ask(run.goal, run.task, run.inputs)) if old.workflow else None
        given = list(binding.arguments.values()) if binding else []
        example = self._example(run, kept, given)
        if not (old.workflow and _is_routine(example)):
            return []
        draft = draft_of(example)
        used = {one.text.casefold() for one in chain(draft.values.values(), *draft.items.values())}
        # A run that leaves one of the goal's values out does something else.
        if not used.issuperset(map(str.casefold, given)):
            return []
        id = self._catalogue.task_of(old.id) or task_id(old.id)
        examples = self._catalogue.examples(id)
        # Runs since the change that went the same way count too.
        others = (compared(one, example)[0] for one in examples if one.source.run != run.id)
        since = [one for one in others if _is_same_way(one, example)]
        legacy = Legacy(workflow=old.workflow, sources=old.sources[:_MAX_LEGACY_SOURCES])
        self._catalogue.note_use(id, example.at)
        proposals = self._save(id, Task(base=run.id, lead=ESTABLISHED, legacy=legacy), [*since, example])
        return _latest([*proposals, *self._absorb_twin(id, keeps_id=True)])

    def splice(self, workflow_id: str, donor: str, splices: Sequence[Splice]) -> list[Proposal]:
        """Makes in one workflow the changes that the repair of another has shown."""
        id, donor_id = self._catalogue.task_of(workflow_id), self._catalogue.task_of(donor)
        if not (id and donor_id) or id == donor_id:
            return []
        task, shown = self._catalogue.tasks[id], self._catalogue.examples(donor_id)
        examples = [spliced(one, shown, splices) for one in self._catalogue.examples(id)]
        own = next(one for one in task.proposals if one.id == workflow_id)
        assert own.workflow
        behind = (*(task.legacy.sources if task.legacy else ()), *(one.source for one in shown))
        legacy = Legacy(workflow=own.workflow, sources=behind[-_MAX_LEGACY_SOURCES:])
        return self._save(id, task.revised(legacy=legacy), examples)

    def withdraw(self, workflow_id: str) -> list[Proposal]:
        """Drops a workflow and its evidence."""
        id = self._catalogue.task_of(workflow_id)
        return (self._remove(id) if id else []) + self._pitfalls.withdraw(workflow_id)

    def reconsider(self, workflow_ids: Collection[str]) -> list[Proposal]:
        """After their blocks have changed."""
        ids = sorted(set(filter(None, map(self._catalogue.task_of, workflow_ids))))
        return [
            one
            for id in ids
            for one in self._save(id, self._catalogue.tasks[id], self._catalogue.examples(id))
        ]

    def knows(self, workflow_id: str) -> bool:
        return bool(self._catalogue.task_of(workflow_id)) or self._pitfalls.knows(workflow_id)

    def _example(
        self, run: JudgedRun, kept: Sequence[int] | None = None, given: Sequence[str] = ()
    ) -> Example:
        example = example_of(run, kept)
        return with_values(example, given) if len(example.steps) <= MAX_STEPS else example.revised(steps=())

    def _place(self, example: Example, run: JudgedRun, heir_to: HeirTo) -> list[Proposal]:
        near, kind = self._catalogue.near(draft_of(example)), settling.kind_of(example)
        if settled := next((id for id in near if self._is_nothing_new(id, example, kind, run)), None):
            self._catalogue.note_use(settled, example.at, settling.way_of(example))
            return []
        example = example.revised(kind=kind)
        if match := self._belonging.task_for(example, near):
            id, example, examples = match
            task = self._catalogue.tasks[id]
            is_new_way = self._belonging.is_new_way(match)
            lead = (
                self._lead_against(id, example, kind)
                if is_new_way
                else min(task.lead + ESTABLISHED, MAX_LEAD)
            )
            task = task.revised(lead=lead)
        else:
            (id, task), examples = self._new_task(example, heir_to(example)), []
        if run.memory and any(one.id in run.memory.workflows for one in task.proposals):
            example = example.revised(source=example.source.model_copy(update={"followed": True}))
        self._catalogue.note_use(id, example.at, settling.way_of(example))
        others = [one for one in examples if one.source.run != run.id]
        proposals = self._save(id, task, [*others, example])
        old = {one.workflow.way for one in task.proposals if one.workflow}
        has_new_steps = bool(old) and any(one.workflow and one.workflow.way not in old for one in proposals)
        proofs = {one.run for proposal in proposals for one in proposal.sources if one.proves}
        is_lost = len(others) < tasks.MAX_ALIKE and tasks.has_no_way(len(others) + 1, len(proofs))
        may_have_twin = has_new_steps or (proposals and is_lost)
        return proposals + (self._absorb_twin(id) if may_have_twin else [])

    def _is_nothing_new(self, id: str, example: Example, kind: str, run: JudgedRun) -> bool:
        task = self._catalogue.tasks[id]
        workflow = next((one.workflow for one in task.proposals if one.id == id), None)
        if not workflow or id not in self._site.head.workflows:
            return False
        if task.known.get(kind) is False:
            return self._lead_against(id, example, kind) == task.lead >= ESTABLISHED
        return settling.confirms(run, example, kind, task, workflow)

    def _lead_against(self, id: str, example: Example, kind: str) -> int:
        task, use = self._catalogue.tasks[id], self._catalogue.last_use(id)
        if not self._options.drift:
            return task.lead
        return settling.lead_against(task, example, kind, use, self._catalogue.examples(id))

    def _save(self, id: str, task: Task, examples: Sequence[Example]) -> list[Proposal]:
        """Induces the task anew. Gives what has changed."""
        if not examples:
            return self._remove(id)
        old = {one.id: one for one in self._catalogue.tasks.get(id, Task()).proposals}
        inducer = Inducer.of(task, self._options.literal_runs)
        examples = tasks.worth_keeping(examples, task.base)
        proposer = Proposer(
            id, task, inducer, self._is_blocked, lambda name: self._catalogue.is_name_taken(name, id)
        )
        made = list(proposer.proposals(examples))
        if not made:
            return self._remove(id)
        induced = made[0][1]
        if not made[0][0].held_back and (
            rivals := tasks.other_design(induced.route, examples, at_once=not self._options.drift)
        ):
            return self._fork(id, task, examples, rivals)
        base = induced.route.base.example.source.run
        has_changed_way = task.base and all(
            one.example.source.run != task.base for one in induced.route.followers
        )
        lead = min(ESTABLISHED * len(induced.route.followers), MAX_LEAD) if has_changed_way else task.lead
        new = {proposal.id: proposal for proposal, _ in made}
        task = task.revised(base=base, lead=lead, proposals=tuple(new.values()))
        task = settling.with_settled(task, induced, examples, self._options.literal_runs)
        self._catalogue.put(id, task, examples)
        withdrawn = [Proposal(id=key, workflow=None) for key in old.keys() - new.keys()]
        return sorted(withdrawn, key=lambda one: one.id) + [
            one for one in new.values() if one != old.get(one.id)
        ]

    def _fork(
        self, id: str, task: Task, examples: Sequence[Example], rivals: Sequence[Example]
    ) -> list[Proposal]:
        other = self._new_id(rivals[0])
        self._catalogue.note_use(other, rivals[-1].at)
        kept = self._save(id, task.revised(lead=MAX_LEAD), [one for one in examples if one not in rivals])
        return kept + self._save(other, Task(lead=MAX_LEAD), rivals)

    def _absorb_twin(self, id: str, *, keeps_id: bool = False) -> list[Proposal]:
        """Of two tasks that have turned out to be one, the one with more runs stays."""
        if not (twin := self._belonging.twin_of(id)):
            return []
        (other, theirs), examples = twin, self._catalogue.examples(id)
        kept, gone = (id, other) if keeps_id or len(examples) > len(theirs) else (other, id)
        both = list({one.source.run: one for one in (*theirs, *examples)}.values())
        self._catalogue.note_use(kept, max(one.at for one in both))
        return self._remove(gone) + self._save(kept, self._catalogue.tasks[kept], both)

    def _remove(self, id: str) -> list[Proposal]:
        proposals = self._catalogue.tasks.get(id, Task()).proposals
        self._catalogue.remove(id)
        return [Proposal(id=one.id, workflow=None) for one in proposals]

    def _new_task(self, example: Example, old: Proposal | None) -> tuple[str, Task]:
        if not old or (id := task_id(old.id)) in self._catalogue.tasks:
            return self._new_id(example), Task(lead=ESTABLISHED)
        # Another miner's wordings were never shown to ask for just these steps.
        kept = old.workflow and old.workflow.revised(goals=(), loose_goals=old.workflow.goals, slots=())
        return id, Task(
            lead=1, legacy=kept and Legacy(workflow=kept, sources=old.sources[:_MAX_LEGACY_SOURCES])
        )

    def _new_id(self, example: Example) -> str:
        """From its steps alone, so that a task that is learned again gets the id that it had."""
        keys = draft_of(example).keys
        ids = (mark("task", keys, number)[:10] for number in range(10**6))
        return next(
            id for id in ids if id not in self._catalogue.tasks and id not in self._site.head.workflows
        )


def _is_routine(example: Example) -> bool:
    return 2 <= sum(step.times for step in example.steps) <= MAX_STEPS and len(example.steps) > 1


def _is_same_way(one: Example, other: Example) -> bool:
    draft = draft_of(one)
    return draft in route_of(draft_of(other), [draft_of(other)], [draft]).followers


def _latest(proposals: Sequence[Proposal]) -> list[Proposal]:
    latest: Mapping[str, Proposal] = {proposal.id: proposal for proposal in proposals}
    return list(latest.values())
