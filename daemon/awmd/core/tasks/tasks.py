"""A site's tasks with their examples: runs in, proposals out."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from datetime import UTC, datetime
from functools import cached_property
from threading import Lock

from cachetools import LRUCache, cached

from awmd.core.model.evidence import JudgedRun, Value
from awmd.core.model.workflows import Proposal, Workflow
from awmd.core.retrieval.arguments import bind
from awmd.core.retrieval.asks import Ask
from awmd.core.shared.contracts import misfit
from awmd.core.shared.templates import start_values
from awmd.core.site import state
from awmd.core.site.candidates import candidates_of
from awmd.core.site.site import Site
from awmd.core.tasks.examples import MAX_STEPS, Example, example_of
from awmd.core.tasks.identity import Identity
from awmd.core.tasks.wordings import wordings_of
from awmd.core.tasks.workflows import proposal_of
from awmd.core.text.digests import mark

_MAX_EXAMPLES = 20
# Until a task has so many, each success is kept, for its way and for its values.
_ENOUGH_EXAMPLES = 5
_MAX_CANDIDATES = 8
# A key that more tasks have tells them apart too little to be worth reading.
_MAX_POSTINGS = 50
_NEVER = datetime.min.replace(tzinfo=UTC)


class Task(Value):
    keys: tuple[str, ...] = ()
    runs: tuple[str, ...] = ()
    # The caller's own name for it.
    name: str | None = None
    used_at: datetime = _NEVER


class Examples(Value):
    examples: tuple[Example, ...] = ()


class Tasks:
    """Keeps all its state in the site's ledgers. Each call gives a proposal for every id that it changed."""

    def __init__(
        self, site: Site, most: int, is_trusted: Callable[[Workflow], bool] = lambda _: False
    ) -> None:
        self._site, self._most, self._is_trusted = site, most, is_trusted
        self._tasks = site.ledger(state.CHECKED_TASKS, Task)
        self._examples = site.ledger(state.CHECKED_EXAMPLES, Examples)
        self._candidates = candidates_of(site)

    def knows(self, id: str) -> bool:
        return id in self._tasks

    @property
    def has_any(self) -> bool:
        return bool(self._tasks)

    def controls(self) -> set[tuple[str, str]]:
        """The roles and names of those that its ways use."""
        workflows = filter(None, map(self._workflow, self._tasks))
        steps = (step for one in workflows for case in one.cases for way in case.ways for step in way.steps)
        return {(step.target.role, step.target.name) for step in steps if step.target}

    def learn(self, run: JudgedRun, inherit: Callable[[], str | None] = lambda: None) -> list[Proposal]:
        """`inherit` may give a new task the id of a workflow that was learned for it in another manner."""
        example = example_of(run)
        if len(example.steps) > MAX_STEPS:
            return []
        identity = Identity(example)
        id = self._task_for(identity, run) or inherit() or self._new_id(identity)
        if self._is_nothing_new(id, example, run):
            self._tasks[id] = self._tasks[id].model_copy(
                update={"used_at": max(run.at, self._tasks[id].used_at)}
            )
            return []
        proposals = self._add(id, example, run, self._of(id), self._workflow(id))
        if len(self._tasks) > self._most:
            proposals += self.withdraw(min(self._tasks, key=lambda one: self._tasks[one].used_at))
        return proposals

    def restart(self, id: str, run: JudgedRun, old: Workflow) -> list[Proposal]:
        """The site has changed, and this run shows the new way."""
        earlier = [one.model_copy(update={"is_outdated": True}) for one in self._of(id)]
        return self._add(id, example_of(run), run, earlier, old)

    def retract(self, run_ids: Collection[str]) -> list[Proposal]:
        """Afterwards nothing rests on these runs, or quotes them.

        A name may be their words, so it is made anew.
        """
        touched = [id for id, task in self._tasks.items() if any(run in run_ids for run in task.runs)]
        kept = {id: [one for one in self._of(id) if one.source.run not in run_ids] for id in touched}
        return [one for id in touched for one in self._save(id, kept[id], None)]

    def withdraw(self, id: str) -> list[Proposal]:
        return self._save(id, [], None) if id in self._tasks else []

    def _of(self, id: str) -> Sequence[Example]:
        return self._examples.get(id, Examples()).examples

    def _workflow(self, id: str) -> Workflow | None:
        candidate = self._candidates.get(id)
        return (candidate and candidate.workflow) or self._site.head.workflows.get(id)

    @cached_property
    def _postings(self) -> defaultdict[str, set[str]]:
        postings = defaultdict[str, set[str]](set)
        for id, task in self._tasks.items():
            for key in task.keys:
                postings[key].add(id)
        return postings

    def _task_for(self, identity: Identity, run: JudgedRun) -> str | None:
        shares = Counter[str]()
        for ids in (self._postings.get(key, ()) for key in identity.keys):
            shares.update(
                dict.fromkeys(ids, _MAX_POSTINGS // max(len(ids), 1)) if len(ids) <= _MAX_POSTINGS else {}
            )
        near = sorted(
            shares, key=lambda id: (not run.task or self._tasks[id].name != run.task, -shares[id], id)
        )
        near = [
            id for id in near[:_MAX_CANDIDATES] if not run.task or self._tasks[id].name in (None, run.task)
        ]
        if near and run.task and self._tasks[near[0]].name:
            return near[0]
        for is_same in (identity.has_wording_of, identity.has_write_of):
            for id in near:
                if any(is_same(_identity(one)) for one in reversed(self._of(id))):
                    return id
        return None

    def _new_id(self, identity: Identity) -> str:
        """From its words and its write, so that a task that is learned again gets the id that it had."""
        ids = (mark("task", *identity.keys, number)[:10] for number in range(10**6))
        return next(id for id in ids if id not in self._tasks and id not in self._candidates)

    def _is_nothing_new(self, id: str, example: Example, run: JudgedRun) -> bool:
        """The task runs alone, and did or could have done all that this run did, in as few steps."""
        workflow = self._workflow(id) if id in self._tasks else None
        binding = workflow and bind(workflow, Ask(run.goal, run.task, run.inputs, run.user))
        if not (workflow and binding and not binding.why_not and self._is_trusted(workflow)):
            return False
        if run.memory and (run.memory.stops or run.memory.replayed == id):
            return not run.memory.stops
        case, values = binding.workflow.cases[0], {**start_values(example.start_url), **binding.values}
        fits = all(
            any(not misfit(rule, write, values) for write in example.writes) for rule in case.contract.writes
        )
        return (
            fits and len(self._of(id)) >= _ENOUGH_EXAMPLES and len(example.steps) >= len(case.ways[0].steps)
        )

    def _add(
        self, id: str, example: Example, run: JudgedRun, earlier: Sequence[Example], old: Workflow | None
    ) -> list[Proposal]:
        if run.memory and id in run.memory.workflows:
            example = example.model_copy(
                update={"source": example.source.model_copy(update={"followed": True})}
            )
        examples = [*(one for one in earlier if one.source.run != run.id), example]
        examples.sort(key=lambda one: one.source.at or _NEVER)
        if len(examples) > _MAX_EXAMPLES:
            most_used = max(wordings_of(examples), key=lambda wording: len(wording.lessons))
            examples.remove(
                min((one.example for one in most_used.lessons), key=lambda one: one.source.basis == "check")
            )
        return self._save(id, examples, old)

    def _save(self, id: str, examples: Sequence[Example], earlier: Workflow | None) -> list[Proposal]:
        for key in self._tasks.get(id, Task()).keys:
            self._postings[key].discard(id)
        if not examples:
            self._tasks.pop(id, None)
            self._examples.pop(id, None)
            return [Proposal(id=id, workflow=None)]
        keys = sorted({key for one in examples for key in _identity(one).keys})
        for key in keys:
            self._postings[key].add(id)
        self._tasks[id] = Task(
            keys=tuple(keys),
            runs=tuple(one.source.run for one in examples),
            name=next((one.task for one in examples if one.task), None),
            used_at=max(one.source.at or _NEVER for one in examples),
        )
        self._examples[id] = Examples(examples=tuple(examples))
        names = {one.workflow.name for other, one in self._candidates.items() if one.workflow and other != id}
        return [proposal_of(id, examples, earlier, names)]


@cached(LRUCache(512), key=id, lock=Lock())
def _identity(example: Example) -> Identity:
    """By the example's address, which stays its own while the cached identity holds it."""
    return Identity(example)
