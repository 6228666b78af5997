"""What the examples of one task come to: which way it is done, and which of them are worth keeping."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta

from awmd.core.induction.catalogue import ESTABLISHED, Task
from awmd.core.induction.comparing import compared
from awmd.core.induction.drafts import Draft, draft_of
from awmd.core.induction.examples import Example
from awmd.core.induction.field_order import in_order_of
from awmd.core.induction.generalising import Induced, generalise
from awmd.core.induction.routes import Route, ends_alike, route_of
from awmd.core.matching.expected import ANY_SEGMENT
from awmd.core.matching.steps import shared_steps
from awmd.core.matching.targets import context_parts
from awmd.core.model.workflows import Workflow, WorkflowStep
from awmd.core.text import slots, urls

# Of one wording and one way. It is the most runs that admission can be set to ask for.
MAX_ALIKE = 8
MAX_EXAMPLES = 32
# An election counts so many of the latest examples.
_VOTERS = 6
_MAX_WAYS = 4
# A way that is fresher by this much wins over one from an earlier pool of runs.
FRESHER = timedelta(days=1)
_GRADES = ("check", "model", "claim")


@dataclass(frozen=True)
class Inducer:
    """Induces for one task, from whichever of its examples it is given."""

    literal_runs: int
    # The run that the task's way was last based on, and whether that way is established.
    base: str | None = None
    is_established: bool = False

    @staticmethod
    def of(task: Task, literal_runs: int) -> "Inducer":
        return Inducer(literal_runs, task.base, task.lead >= ESTABLISHED)

    def induce(
        self, examples: Sequence[Example], previous: Workflow | None = None, *, is_private: bool = True
    ) -> Induced | None:
        drafts = [draft_of(example) for example in examples]
        results = (
            generalise(route, drafts, previous, literal_runs=self.literal_runs, is_private=is_private)
            for route in self.routes(drafts)
        )
        return next(filter(None, results), None)

    def induce_unblocked(
        self,
        examples: Sequence[Example],
        previous: Workflow | None,
        is_blocked: Callable[[Workflow], bool],
        *,
        is_private: bool,
    ) -> tuple[Induced | None, Workflow | None]:
        """The best way that no block stops, with the better one that a block does. Else the blocked one."""
        best = induced = self.induce(examples, previous, is_private=is_private)
        for _ in range(_MAX_WAYS):
            if not induced or not is_blocked(induced.workflow):
                break
            behind = {draft.example.source.run for draft in induced.route.exact}
            examples = [example for example in examples if example.source.run not in behind]
            induced = self.induce(examples, previous, is_private=is_private) if examples else None
        if best and induced and induced is not best:
            return induced, best.workflow
        return best, None

    def joins(self, new: Sequence[Example], examples: Sequence[Example]) -> bool:
        """Whether one workflow does the work of both, and is no worse than one for each."""
        route, *_ = self.routes([draft_of(one) for one in (*examples, *new)])
        if set(route.followers).isdisjoint(map(draft_of, new)):
            return False
        together, known = self.induce([*examples, *new]), self.induce(examples)
        if not (together and known and _is_no_worse(together, known, examples)):
            return False
        alone = Inducer(self.literal_runs).induce(new)
        if not (alone and _is_no_worse(together, alone, new)):
            return False
        if together.open_slots > known.open_slots and not (known.has_pick and alone.has_pick):
            return False
        # Like forms on two pages are two forms.
        return _open_segments(together) <= max(_open_segments(known), _open_segments(alone))

    def routes(self, drafts: Sequence[Draft]) -> list[Route]:
        """The best first. Weaker evidence has no say in the steps beside stronger."""
        strongest = min(map(_rank, drafts))
        trusted = [draft for draft in drafts if _rank(draft) == strongest]
        incumbent = next((draft for draft in trusted if draft.example.source.run == self.base), None)
        latest = sorted(trusted, key=lambda draft: draft.example.at, reverse=True)
        ways = {draft.keys: draft for draft in reversed(latest[: 2 * _VOTERS])}
        bases = sorted(ways.values(), key=lambda draft: len(draft.steps))[:_MAX_WAYS]
        witnesses = set(trusted)
        routes = [
            route_of(base, witnesses, drafts) for base in dict.fromkeys(filter(None, [incumbent, *bases]))
        ]
        voters = [draft for draft in latest[:_VOTERS] if latest[0].example.at - draft.example.at < FRESHER]

        def merit(route: Route) -> tuple[bool, int, int]:
            stays = self.is_established and incumbent in route.followers
            return stays, len(set(voters).intersection(route.followers)), -len(route.columns)

        return sorted(routes, key=merit, reverse=True)


def with_comparison(new: Example, examples: Sequence[Example], base: str) -> tuple[Example, list[Example]]:
    """The new example and the task's, with the values that comparing them shows."""
    known = next((one for one in examples if one.source.run == base), examples[0])
    new, revised = compared(in_order_of(known, new), known)
    # A run that ends elsewhere, as on a redesigned site, says nothing of the texts of these steps.
    if revised is known or not ends_alike(draft_of(new), draft_of(revised)):
        return new, list(examples)
    return new, [revised if one is known else compared(one, new)[0] for one in examples]


def worth_keeping(examples: Sequence[Example], base: str) -> list[Example]:
    """Oldest first. Where one has to go, it is one of many alike, and the weakest and oldest of those."""
    kept = sorted(examples, key=lambda one: (one.at, one.source.run))
    while True:
        kinds = [_kind(draft_of(one)) for one in kept]
        ((largest, size),) = Counter(kinds).most_common(1)
        if size <= MAX_ALIKE and len(kept) <= MAX_EXAMPLES:
            return kept
        alike = [one for one, kind in zip(kept, kinds, strict=True) if kind == largest or size == 1]
        voices = Counter(one.voice for one in alike)
        spare = (one for one in alike if one.source.run != base)
        kept.remove(
            max(spare, key=lambda one: (_rank(draft_of(one)), voices[one.voice], one.source.followed))
        )


def other_design(route: Route, examples: Sequence[Example], *, at_once: bool) -> list[Example]:
    """The examples of a second design that is live beside the route's, as in a gradual rollout.

    `at_once` does not wait to see whether the first is still live.
    """
    rivals = [one for one in map(draft_of, examples) if one not in route.followers and _is_forced(one, route)]
    rivals = [one for one in rivals if ends_alike(one, rivals[-1])]
    times = [draft.example.at for draft in route.followers]
    is_interleaved = len(rivals) > 1 and min(times) < rivals[-1].example.at < max(times)
    return [one.example for one in rivals] if is_interleaved or at_once else []


def _is_forced(draft: Draft, route: Route) -> bool:
    """Whether each of the two had a control that the other's pages lack."""
    ours, theirs = [column.step.taken for column in route.columns], [step.taken for step in draft.steps]

    return all(
        any(
            not (step.is_pick or step.is_named_by_value)
            and all(page.page_has(step.target) is False for page in pages)
            for step in steps
        )
        for steps, pages in ((ours, theirs), (theirs, ours))
    )


def has_no_way(examples: int, proven: int) -> bool:
    """Whether a task has had several runs, and no two of them went quite the same way."""
    return examples > 2 and proven < 2


def _is_no_worse(together: Induced, apart: Induced, examples: Sequence[Example]) -> bool:
    # Steps on which its own runs disagree are no loss, and its wording does not run alone yet.
    is_followed = len(together.proven) > 1 and set(map(draft_of, examples)) <= set(together.route.followers)
    if is_followed and has_no_way(len(examples), len(apart.proven)):
        return True
    ours, theirs = together.numbered, apart.numbered
    pairs = shared_steps(ours.steps, theirs.steps)
    if not set(apart.route.exact) <= set(together.route.exact) or any(
        _place(ours.steps[a]) != _place(theirs.steps[b]) for a, b in pairs
    ):
        return False
    # One in which the agent has to choose a record only guides, so that its steps are all that it can lose.
    return apart.has_pick or (
        set(apart.proven) <= set(together.proven)
        and ours.caveat in (None, theirs.caveat)
        and (ours.end is not None or theirs.end is None or len(apart.proven) < 2)
        and (ours.answer is not None or theirs.answer is None)
    )


def _place(step: WorkflowStep) -> tuple[str, ...]:
    """What says where a step acts, and is left out if two examples differ in it."""
    context = dict(context_parts(step.target.context if step.target else None))
    section = context.get("section") or (
        context.get("", "") if step.target and step.target.role == "radio" else ""
    )
    query = urls.parse(step.value or "").query if step.action == "goto" else ""
    return section, *slots.split(query)[0]


def _open_segments(induced: Induced) -> float:
    """Of the page on which its last step may change data."""
    last = induced.numbered.steps[-1]
    if last.changes_data is False:
        return 0
    return last.url.split("/").count(ANY_SEGMENT) if last.url else math.inf


def _rank(draft: Draft) -> tuple[bool, int, bool]:
    """Lower is stronger. A run whose pages lack its own controls shows no way that can be taken."""
    example = draft.example
    grade = _GRADES.index(example.source.basis) if example.source.basis in _GRADES else len(_GRADES)
    return not example.finds_its_controls, grade, example.is_altered


def _kind(draft: Draft) -> tuple[object, ...]:
    return draft.fixed_words, draft.keys
