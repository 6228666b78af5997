"""Which task a run belongs to, and which two tasks are one."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from awmd.core.induction import tasks
from awmd.core.induction.catalogue import Catalogue, wording_mark
from awmd.core.induction.drafts import draft_of
from awmd.core.induction.examples import Example
from awmd.core.induction.routes import ends_alike
from awmd.core.induction.tasks import Inducer
from awmd.core.induction.values import without_guesses
from awmd.core.matching.wordings import fixed_words
from awmd.core.retrieval.arguments import bind
from awmd.core.retrieval.asks import Ask


class Match(NamedTuple):
    """A new example beside a task's own, all with the values that comparing them has shown."""

    id: str
    new: Example
    examples: list[Example]

    @property
    def ends_alike(self) -> bool:
        return any(ends_alike(draft_of(self.new), draft_of(one)) for one in self.examples)


class Belonging:
    """Changes nothing."""

    def __init__(self, catalogue: Catalogue, literal_runs: int) -> None:
        self._catalogue = catalogue
        self._literal_runs = literal_runs

    def task_for(self, example: Example, near: Sequence[str]) -> Match | None:
        """One that its goal asks for, or else one whose workflow could do its work too."""

        @cache
        def match(id: str) -> Match:
            return Match(id, *tasks.with_comparison(example, known[id], self._catalogue.tasks[id].base))

        examples = ((id, self._catalogue.examples(id)) for id in near)
        known = {id: ones for id, ones in examples if ones and _may_be_one_task([example], ones)}
        asked = [
            match(id)
            for id in known
            if self._is_asked(id, example) or (self._fits(id, example) and match(id).ends_alike)
        ]
        if len(asked) > 1:
            return min(asked, key=lambda one: (not one.ends_alike, self.is_new_way(one)))
        # Comparing may show that two names are values, and changes no action or role.
        last = draft_of(example).keys[-1][:2]
        alike = (
            match(id) for id, ones in known.items() if any(draft_of(one).keys[-1][:2] == last for one in ones)
        )
        return (
            asked[0] if asked else next((one for one in alike if one.ends_alike and self._joins(one)), None)
        )

    def is_new_way(self, match: Match) -> bool:
        """Whether the new example leaves the way that its task has had so far."""
        inducer = Inducer(self._literal_runs, self._catalogue.tasks[match.id].base, is_established=True)
        route, *_ = inducer.routes([draft_of(one) for one in (*match.examples, match.new)])
        return draft_of(match.new) not in route.followers

    def twin_of(self, id: str) -> tuple[str, list[Example]] | None:
        """Another task that is the same now that detours have fallen away, and its examples to fit."""
        examples = self._catalogue.examples(id)
        for other in self._catalogue.near(draft_of(examples[-1])) if examples else ():
            theirs, task = self._catalogue.examples(other), self._catalogue.tasks[id]
            if other == id or not theirs or not _may_be_one_task(examples, theirs):
                continue
            latest, _ = tasks.with_comparison(theirs[-1], examples, task.base)
            if ends_alike(draft_of(latest), draft_of(examples[-1])):
                adapted = [tasks.with_comparison(one, examples, task.base)[0] for one in theirs]
                if Inducer.of(task, self._literal_runs).joins(adapted, examples):
                    return other, adapted
        return None

    def _is_asked(self, id: str, example: Example) -> bool:
        is_named = bool(example.task) and any(
            one.task == example.task for one in self._catalogue.examples(id)
        )
        return is_named or self._has_wording(id, example)

    def _fits(self, id: str, example: Example) -> bool:
        """The goal may be served the task's workflow, though the run did not use all of its values."""
        workflows = (one.workflow for one in self._catalogue.tasks[id].proposals if one.workflow)
        return any((found := bind(one, Ask(example.goal))) and not found.why_not for one in workflows)

    def _has_wording(self, id: str, example: Example) -> bool:
        draft, legacy = draft_of(without_guesses(example)), self._catalogue.tasks[id].legacy
        inherited = map(fixed_words, legacy.workflow.goals) if legacy else ()
        is_known = id in self._catalogue.having(wording_mark(draft)) or draft.fixed_words in inherited
        return is_known and any(draft.fixed_words)

    def _joins(self, match: Match) -> bool:
        """Comparison may also have made one wording of the two goals."""
        inducer = Inducer.of(self._catalogue.tasks[match.id], self._literal_runs)
        wordings = {draft_of(one).fixed_words for one in match.examples}
        return draft_of(match.new).fixed_words in wordings or inducer.joins([match.new], match.examples)


def _may_be_one_task(ones: Sequence[Example], others: Sequence[Example]) -> bool:
    """Not where their callers have named them differently."""
    return len({one.task for one in (*ones, *others)} - {None}) < 2
