"""A site's tasks with their examples: runs in, proposals out."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property, partial

from awmd.core.matching.steps import step_key, way_id
from awmd.core.model.evidence import JudgedRun, Value
from awmd.core.model.proposals import Proposal, Source
from awmd.core.model.workflows import Way, Workflow
from awmd.core.site import state
from awmd.core.site.candidates import candidates_of
from awmd.core.site.merges import ids_of_task, merge, merges_of, task_id
from awmd.core.site.site import Site
from awmd.core.tasks import keeping
from awmd.core.tasks.context import VOTES, Context
from awmd.core.tasks.examples import MAX_STEPS, Example, example_of
from awmd.core.tasks.heals import StandIns, with_heals
from awmd.core.tasks.identity import Gist, Identity, identity_of
from awmd.core.tasks.novelty import Known
from awmd.core.tasks.options import TaskOptions
from awmd.core.tasks.sharing import Sharing
from awmd.core.tasks.workflows import Names, proposal_of
from awmd.core.text.digests import mark

_KEPT_VOTES = 3 * VOTES
_MAX_CANDIDATES = 8
_MAX_HEALS = 8
# A key that more tasks have tells them apart too little to be worth reading.
_MAX_POSTINGS = 50
_NEVER = datetime.min.replace(tzinfo=UTC)


class Task(Value):
    keys: tuple[str, ...] = ()
    # Those that it quotes.
    runs: tuple[str, ...] = ()
    # The caller's own name for it.
    name: str | None = None
    names: Names = Names()
    # The site's count of runs when it began.
    born: int = 0
    used_at: datetime = _NEVER
    # For each of the latest successes, the run of the example that it went like.
    votes: tuple[str, ...] = ()
    ways: tuple[tuple[str, ...], ...] = ()
    # By the run of each example.
    gists: dict[str, Gist] = {}  # noqa: RUF012
    # Runs that were like its examples, but that no replay could have done or no wording fitted.
    repeats: int = 0
    # Successes in a row that found one of its wordings with no way through the site.
    tries_to_repair: int = 0


class Examples(Value):
    examples: tuple[Example, ...] = ()
    # What was served for the task before it had any.
    inherited: tuple[Proposal, ...] = ()
    # What rehearsals have found, by the id of the way that they healed.
    heals: dict[str, StandIns] = {}  # noqa: RUF012


@dataclass(frozen=True)
class Advice:
    """What the later stages know. Without it, one run is evidence enough and the site never changes."""

    suffice: Callable[[Sequence[Source]], bool] = bool
    is_gone: Callable[[str, Way], bool] = lambda id, way: False
    is_trusted: Callable[[Workflow], bool] = lambda workflow: False
    # The workflow that a run asks for and that no task stands behind, given how many steps the run needed.
    orphan: Callable[[JudgedRun, int], str | None] = lambda run, steps: None
    # The blocked revisions that hold back some of a workflow.
    blocks: Callable[[Workflow], Sequence[str]] = lambda workflow: ()


class Tasks:
    """Keeps all its state in the site's ledgers. Each call gives a proposal for every id that it changed."""

    def __init__(self, site: Site, options: TaskOptions, advice: Advice) -> None:
        self._site, self._options, self._advice = site, options, advice
        self._tasks = site.ledger(state.TASKS, Task)
        self._examples = site.ledger(state.EXAMPLES, Examples)
        self._candidates = candidates_of(site)
        self._merges = merges_of(site)

    def knows(self, id: str) -> bool:
        return id in self._tasks

    def lacking(self, ids: Iterable[str]) -> Iterator[str]:
        return self._tasks.lacking(ids)

    @property
    def has_any(self) -> bool:
        return bool(self._tasks)

    def ids(self) -> list[str]:
        return list(self._tasks)

    def inputs(self, id: str) -> set[str]:
        return {name for one in self._of(id) for name in one.inputs}

    def learn(self, run: JudgedRun) -> list[Proposal]:
        example = example_of(run)
        fewest = 0 if example.is_recorded else 2
        if not fewest <= len(example.steps) <= MAX_STEPS:
            return []
        if id := self._called_by(run):
            example = example.model_copy(update={"task": self._tasks[id].name})
        id = id or self._task_repeated_by(example)
        found = [id] if id else self._tasks_for(identity_of(example))
        if found and self._did_another_task(run, example, found[0]):
            return []
        proposals = [] if found else self._begin(run, example, found)
        proposals += self._add(found[0], example, run)
        for other in found[1:]:
            proposals += self._merge_if_one(found[0], other, identity_of(example))
        if len(self._tasks) > self._options.max_workflows:
            proposals += self.withdraw(min(self._last_uses.values())[1])
        return proposals

    def revise(self, ids: Iterable[str]) -> list[Proposal]:
        """After something other than their examples has changed."""
        return [self._save(id, self._tasks[id], self._examples[id]) for id in ids if id in self._tasks]

    def note_heal(self, id: str, way: str, stand_ins: StandIns) -> None:
        """It is proposed once that way is found to be gone."""
        if kept := self._examples.get(id):
            heals = list((kept.heals | {way: stand_ins}).items())[-_MAX_HEALS:]
            self._examples[id] = kept.model_copy(update={"heals": dict(heals)})

    def forget_votes(self, id: str, before: datetime) -> None:
        """The site has changed, so only later runs say which way works, and any of them may repair it."""
        if task := self._tasks.get(id):
            later = {one.source.run for one in self._of(id) if (one.source.at or _NEVER) >= before}
            self._tasks[id] = task.model_copy(
                update={"votes": tuple(run for run in task.votes if run in later), "tries_to_repair": 0}
            )

    def retract(self, run_ids: Collection[str]) -> list[Proposal]:
        """Afterwards nothing rests on these runs, or quotes them.

        A name may be their words, so it goes too.
        """
        proposals = []
        for id, task in list(self._tasks.items()):
            if any(run in run_ids for run in task.runs):
                old = self._examples[id]
                kept = Examples(
                    examples=tuple(one for one in old.examples if one.source.run not in run_ids),
                    inherited=tuple(
                        one for one in old.inherited if all(s.run not in run_ids for s in one.sources)
                    ),
                )
                proposals.append(self._save(id, task.model_copy(update={"names": Names()}), kept))
        return proposals

    def withdraw(self, id: str) -> list[Proposal]:
        return [self._save(id, self._tasks[id], Examples())] if id in self._tasks else []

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

    @cached_property
    def _names(self) -> dict[str, str]:
        """The ids of the tasks, by their workflows' names."""
        return {task.names.name: id for id, task in self._tasks.items()}

    @cached_property
    def _last_uses(self) -> dict[str, tuple[float, str]]:
        """By id, and with it, so that the least is found with no loop in Python."""
        return {id: (task.used_at.timestamp(), id) for id, task in self._tasks.items()}

    def _called_by(self, run: JudgedRun) -> str | None:
        """The task of the workflow that the run names as its `task`, and was served."""
        served = (
            task_id(self._merges, id) for id in (run.memory.workflows if run.memory and run.task else ())
        )
        for id in filter(self.knows, served):
            workflow = self._site.head.workflows.get(id)
            is_replay = run.memory is not None and run.memory.replayed == id
            if run.task != self._tasks[id].name and (is_replay or (workflow and workflow.name == run.task)):
                return id
        return None

    def _did_another_task(self, run: JudgedRun, example: Example, id: str) -> bool:
        """The agent first ran the wrong workflow to its end: the task's other runs had no such steps."""
        finished = {task_id(self._merges, one) for one in (run.memory.finished if run.memory else ())}
        is_longest = all(len(one.steps) < len(example.steps) for one in self._of(id))
        return any(map(self.knows, finished - {id})) and is_longest

    def _task_repeated_by(self, example: Example) -> str | None:
        """Most runs only repeat a task's examples, and need no comparing with other tasks."""
        ids = () if example.is_recorded else self._postings.get(identity_of(example).gist.key, ())
        for id in ids if len(ids) == 1 else ():
            is_named_so = example.task in (None, self._tasks[id].name)
            if is_named_so and self._known(id, example).repeated_by(example):
                return id
        return None

    def _known(self, id: str, new: Example) -> Known:
        others = [one for one in self._of(id) if one.source.run != new.source.run]
        is_served, advice = id in self._site.head.workflows, self._advice
        gists, enough = self._tasks[id].gists, self._options.literal_runs
        return Known(others, gists, is_served, enough, advice.suffice, advice.is_trusted)

    def _tasks_for(self, identity: Identity) -> list[str]:
        """The one that it joins first. Any other may be the same task."""
        name, shares = identity.example.task, Counter[str]()
        for ids in (self._postings.get(key, ()) for key in identity.keys):
            shares.update(
                dict.fromkeys(ids, _MAX_POSTINGS // max(len(ids), 1)) if len(ids) <= _MAX_POSTINGS else {}
            )
        near = sorted(shares, key=lambda id: (not name or self._tasks[id].name != name, -shares[id], id))
        near = [id for id in near[:_MAX_CANDIDATES] if not name or self._tasks[id].name in (None, name)]

        def having(is_same: Callable[[Identity], bool]) -> list[str]:
            return [id for id in near if any(is_same(identity_of(one)) for one in reversed(self._of(id)))]

        named = [id for id in near[:1] if name and self._tasks[id].name]
        doing = having(identity.does_as)
        worded = sorted(having(identity.has_wording_of), key=lambda id: id not in doing)
        return list(dict.fromkeys([*named, *worded[:1], *doing]))

    def _begin(self, run: JudgedRun, example: Example, found: list[str]) -> list[Proposal]:
        """Adds a task, and its id to `found`. One user's copies of an older workflow give way to it."""
        orphan = self._advice.orphan(run, len(example.steps))
        id, *copies = ids_of_task(self._site, orphan) if orphan else [self._new_id(identity_of(example))]
        found.append(id)
        if id in self._tasks:
            return []
        known = ((one, self._candidates.get(one)) for one in (id, *copies))
        inherited = tuple(
            Proposal(id=one, workflow=candidate.workflow, sources=candidate.sources)
            for one, candidate in known
            if candidate and candidate.workflow
        )
        old = next((one.workflow for one in inherited), None) or self._site.head.workflows.get(id)
        names = old and Names(name=old.name, rank=1, owner=old.owner, wordings=old.as_cases[0].goals)
        self._tasks[id] = Task(born=0 if orphan else self._site.summary.runs, names=names or Names())
        self._examples[id] = Examples(inherited=inherited)
        return [Proposal(id=one.id, workflow=None) for one in inherited if one.id != id]

    def _new_id(self, identity: Identity) -> str:
        """From its words and its write, so that a task that is learned again gets the id that it had."""
        ids = (mark("task", *sorted(identity.keys), number)[:10] for number in range(10**6))
        return next(
            id for id in ids if not (id in self._tasks or id in self._candidates or id in self._merges)
        )

    def _add(self, id: str, example: Example, run: JudgedRun) -> list[Proposal]:
        task, kept, workflow = self._tasks[id], self._examples[id], self._workflow(id)
        examples = [one for one in kept.examples if one.source.run != run.id]
        is_broken = workflow and any(self._advice.is_gone(id, case.ways[0]) for case in workflow.as_cases)
        tries = task.tries_to_repair + 1 if is_broken else 0
        task = task.model_copy(update={"used_at": max(run.at, task.used_at), "tries_to_repair": tries})
        self._last_uses[id] = task.used_at.timestamp(), id
        if not example.source.is_checked and self._follows(id, run, example):
            example = example.model_copy(
                update={"source": example.source.model_copy(update={"followed": True})}
            )
        if workflow:
            novelty = self._known(id, example).novelty_of(run, example, workflow, task.repeats, tries)
            task = task.model_copy(update={"repeats": novelty.repeats})
            if not novelty.is_worth_learning:
                return self._pass_over(id, task, novelty.like)
        task = task.model_copy(update={"votes": (*task.votes, run.id)[-_KEPT_VOTES:]})
        examples = sorted([*examples, example], key=lambda one: one.source.at or _NEVER)
        examples = keeping.worth_keeping(examples, Counter(task.votes))
        return [self._save(id, task, kept.model_copy(update={"examples": tuple(examples)}))]

    def _pass_over(self, id: str, task: Task, like: Example | None) -> list[Proposal]:
        """A run that is not learned votes for the example that it went like."""
        if not like:
            self._tasks[id] = task
            return []
        votes = (*task.votes, like.source.run)[-_KEPT_VOTES:]
        self._tasks[id] = task.model_copy(update={"votes": votes})
        before, after = (keeping.standing(task.gists, some) for some in (task.votes, votes))
        return self.revise([id]) if before != after else []

    def _follows(self, id: str, run: JudgedRun, example: Example) -> bool:
        """A run that was served the way that it took shows that it works, and is no discovery of it."""
        served = self._site.head.workflows.get(id)
        if not (served and run.memory and id in run.memory.workflows):
            return False
        ways = (way for case in served.as_cases for way in case.ways)
        actions = [step_key(step)[:2] for step in example.steps]
        return not example.is_rescue and (
            example.is_recorded or any([step_key(step)[:2] for step in way.steps] == actions for way in ways)
        )

    def _merge_if_one(self, id: str, other: str, identity: Identity) -> list[Proposal]:
        """A run had the name or the wording of the first, and did as the other's did."""
        if not (self.knows(id) and self.knows(other) and self._are_one(id, other, identity)):
            return []
        older, younger = sorted((id, other), key=lambda one: (self._tasks[one].born, one))
        merge(self._site, younger, older)
        # What an operator has pinned or written stays as it is, and so does the workflow beside it.
        if any(one and one.curated for one in map(self._site.head.workflows.get, (id, other))):
            return self.revise([older])
        ours, theirs, gone = self._examples[older], self._examples[younger], self._tasks[younger]
        examples = sorted([*ours.examples, *theirs.examples], key=lambda one: one.source.at or _NEVER)
        both = Examples(examples=tuple(examples), inherited=(*ours.inherited, *theirs.inherited))
        task = self._tasks[older]
        changes = {
            "votes": (*gone.votes, *task.votes)[-_KEPT_VOTES:],
            "used_at": max(task.used_at, gone.used_at),
        }
        return [*self.withdraw(younger), self._save(older, task.model_copy(update=changes), both)]

    def _are_one(self, id: str, other: str, identity: Identity) -> bool:
        """One run that went astray proves nothing, so all of the first's runs have to end as this one did."""
        if len({self._tasks[one].name for one in (id, other)} - {None}) > 1:
            return False
        own = [identity_of(one) for one in self._of(id)]
        if identity.example.is_recorded and any(one.is_recorded for one in self._of(other)):
            return all(identity.does_as(one) for one in own if one.example.is_recorded)
        leads = ({ids[0] for ids in self._tasks[one].ways} for one in (id, other))
        return bool(set.intersection(*leads)) and len({one.route[-1:] for one in own}) == 1

    def _save(self, id: str, task: Task, kept: Examples) -> Proposal:
        postings, taken = self._postings, self._names
        for key in self._tasks[id].keys:
            postings[key].discard(id)
        taken.pop(self._tasks[id].names.name, None)
        if not (kept.examples or kept.inherited):
            del self._last_uses[id], self._tasks[id], self._examples[id]
            return Proposal(id=id, workflow=None)
        self._last_uses[id] = task.used_at.timestamp(), id
        context = Context(
            Sharing.of(self._site.policy),
            self._advice.suffice,
            partial(self._advice.is_gone, id),
            self._options.literal_runs,
            task.votes,
            task.ways,
        )
        proposal, names = proposal_of(id, kept.examples, kept.inherited, task.names, taken, context)
        if kept.heals and (learned := proposal.workflow):
            healed = [with_heals(case, kept.heals, context.is_gone) for case in learned.cases]
            proposal = proposal.model_copy(update={"workflow": learned.with_cases(healed)})
        gists = {one.source.run: identity_of(one).gist for one in kept.examples}
        keys = sorted(
            {key for one in kept.examples for key in identity_of(one).keys}
            | {one.key for one in gists.values()}
        )
        for key in keys:
            postings[key].add(id)
        taken[names.name] = id
        runs = [
            *(one.source.run for one in kept.examples),
            *(s.run for one in kept.inherited for s in one.sources),
        ]
        cases = proposal.workflow.cases if proposal.workflow else ()
        self._tasks[id] = task.model_copy(
            update={
                "keys": tuple(keys),
                "runs": tuple(runs),
                "gists": gists,
                "name": next((one.task for one in kept.examples if one.task), None),
                "names": names,
                "votes": tuple(run for run in task.votes if run in runs),
                "ways": tuple(tuple(map(way_id, case.ways)) for case in cases),
            }
        )
        if kept is not self._examples[id]:
            self._examples[id] = kept
        return proposal
