"""A site's tasks with their examples, and an index that finds those that a run may belong to."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from functools import cached_property

from awmd.core.induction.drafts import Draft, draft_of
from awmd.core.induction.examples import Example, Revisable
from awmd.core.induction.values import without_guesses
from awmd.core.model.evidence import Value
from awmd.core.model.workflows import Proposal, Source, Workflow
from awmd.core.site import state
from awmd.core.site.site import Site
from awmd.core.text import slots
from awmd.core.text.digests import mark
from awmd.core.text.words import terms

_CANDIDATES = 5
_NEVER = datetime.min.replace(tzinfo=UTC)
# A feature that more tasks have tells them apart too little to be worth reading.
_MAX_POSTINGS = 100

# What each run that takes a task's way adds to its lead, and the lead at which that way is established. A run
# of another way takes one off.
ESTABLISHED = 2
# It takes so many runs of other ways, less one, to call an established way into question. That is more than
# drift detection takes, so that a change of the site ends in a finding and a repair.
MAX_LEAD = 9


class Legacy(Value):
    """The workflow that a task took the place of, as in a repair. Its name and wordings are kept."""

    workflow: Workflow
    # The runs behind that. They are no evidence now, but `forget` finds the wordings by them.
    sources: tuple[Source, ...] = ()


class Task(Revisable):
    # The run that its way is based on.
    base: str = ""
    # Goes up with each run that takes the way, and down with each that takes another.
    lead: int = 0
    # One for everyone, and one for each user whose wording nobody shares.
    proposals: tuple[Proposal, ...] = ()
    legacy: Legacy | None = None
    # Marks of the wordings that further runs can add nothing to.
    settled: tuple[str, ...] = ()
    # The kinds of run, and the ways, that it has enough examples of, and whether each takes its way.
    known: dict[str, bool] = {}  # noqa: RUF012
    features: tuple[str, ...] = ()
    runs: tuple[str, ...] = ()


class Examples(Value):
    examples: tuple[Example, ...] = ()


class Use(Value):
    """A task's latest run."""

    at: datetime
    way: str = ""


def wording_mark(draft: Draft) -> str:
    return f"wording {mark(draft.fixed_words)}"


def step_mark(key: Sequence[str]) -> str:
    return f"step {mark(*key)}"


def _features(draft: Draft) -> Iterator[str]:
    sure = without_guesses(draft.example)
    yield from (wording_mark(draft_of(sure)), f"end {mark(draft.steps[-1].key)}")
    yield from (step_mark(step.key) for step in draft.steps)
    yield from (mark(term) for term in terms(" ".join(slots.split(draft.wording)[0])))
    if draft.example.task:
        yield f"task {mark(draft.example.task)}"


class Catalogue:
    def __init__(self, site: Site) -> None:
        self.tasks = site.ledger(state.TASKS, Task)
        self._examples = site.ledger(state.TASK_EXAMPLES, Examples)
        self._uses = site.ledger(state.TASK_USES, Use)

    @cached_property
    def _postings(self) -> defaultdict[str, set[str]]:
        postings = defaultdict[str, set[str]](set)
        for id, task in self.tasks.items():
            for feature in _indexed(task):
                postings[feature].add(id)
        return postings

    @cached_property
    def _used_at(self) -> dict[str, datetime]:
        return {id: self._uses[id].at if id in self._uses else _NEVER for id in self.tasks}

    def examples(self, id: str) -> tuple[Example, ...]:
        return self._examples.get(id, Examples()).examples

    def having(self, feature: str) -> list[str]:
        return sorted(self._postings.get(feature, ()))

    def task_of(self, workflow_id: str) -> str | None:
        return next(iter(self.having(f"workflow {workflow_id}")), None)

    def is_name_taken(self, name: str, by_other_than: str) -> bool:
        return bool(set(self.having(f"name {name}")) - {by_other_than})

    def near(self, draft: Draft) -> list[str]:
        """Those of its own name or wording first, then those that share its rarest words and steps."""
        features = sorted(set(_features(draft)))
        scores = defaultdict[str, float](float)
        for feature in features:
            ids = self._postings.get(feature, set())
            for id in ids if len(ids) <= _MAX_POSTINGS else ():
                scores[id] += 1 / len(ids)
        own = [
            id
            for kind in ("task ", "wording ")
            for one in features
            if one.startswith(kind)
            for id in self.having(one)
        ]
        nearest = sorted(scores, key=lambda id: (-scores[id], id))[:_CANDIDATES]
        return list(dict.fromkeys([*own[:_CANDIDATES], *nearest]))

    def put(self, id: str, task: Task, examples: Sequence[Example]) -> None:
        features = Counter(feature for example in examples for feature in _features(draft_of(example)))
        behind = (source for proposal in task.proposals for source in proposal.sources)
        runs = {*(one.source.run for one in examples), *(source.run for source in behind)}
        self._reindex(id, task := task.revised(features=tuple(sorted(features)), runs=tuple(sorted(runs))))
        self.tasks[id] = task
        if self.examples(id) != tuple(examples):
            self._examples[id] = Examples(examples=tuple(examples))

    def note_use(self, id: str, at: datetime, way: str = "") -> None:
        self._uses[id] = Use(at=max(at, self._uses[id].at) if id in self._uses else at, way=way)
        self._used_at[id] = self._uses[id].at

    def last_use(self, id: str) -> Use | None:
        return self._uses.get(id)

    def remove(self, id: str) -> None:
        self._reindex(id, None)
        for ledger in (self._used_at, self.tasks, self._examples, self._uses):
            ledger.pop(id, None)

    def longest_unused(self) -> str:
        return min(zip(self._used_at.values(), self._used_at, strict=True))[1]

    def _reindex(self, id: str, task: Task | None) -> None:
        old, new = set(_indexed(self.tasks.get(id))), set(_indexed(task))
        postings = self._postings
        for feature in old - new:
            postings[feature].discard(id)
            if not postings[feature]:
                del postings[feature]
        for feature in new - old:
            postings[feature].add(id)


def _indexed(task: Task | None) -> Iterable[str]:
    workflows = [one.workflow for one in task.proposals if one.workflow] if task else []
    names = (feature for one in workflows for feature in (f"workflow {one.id}", f"name {one.name}"))
    return (*task.features, *names) if task else ()
