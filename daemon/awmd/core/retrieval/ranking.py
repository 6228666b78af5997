"""BM25 over goals and controls. The nearer ones then vote for pairs of steps, which rank the workflows."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

from awmd.core.matching.steps import StepKey, step_key
from awmd.core.matching.wordings import fixed_words, opened
from awmd.core.model.workflows import Case, Workflow
from awmd.core.text import slots
from awmd.core.text.words import is_telling, terms

# BM25's usual values.
_SATURATION, _LENGTH_WEIGHT = 1.2, 0.75
# A goal's vote is its share of all the voters' nearness, so a pair's votes are its chance of being taken.
# A further workflow is served while its new pairs have this chance, on average.
_LEAST_SUPPORT = 0.1

Pair = tuple[StepKey, StepKey]


class Entry:
    """What retrieval needs of one case of a workflow, worked out once for each revision."""

    def __init__(self, workflow: Workflow, case: Case) -> None:
        self.workflow, self.case = workflow, case
        # A case with no wording of its own is found by the task's others.
        texts = case.goals or [goal for one in workflow.cases for goal in one.goals] or [workflow.description]
        steps = [step for step in case.ways[0].steps if step.target]
        shown = (text for step in steps if step.target for text in (step.target.name, step.value))
        controls = frozenset[str]().union(*(_fixed_terms(text) for text in shown if text))
        goals = dict.fromkeys(map(_fixed_terms, texts))
        self.documents = [_Document(self, goal, goal | controls) for goal in goals]
        # The tokens that a goal must have to fit each of its wordings.
        self.wanted = {frozenset(chain(*fixed_words(opened(text) or text))) for text in case.goals}
        self.pairs = set(pairwise(map(step_key, steps)))
        # With a contract, where its task is done. The home page says nothing of a goal.
        pages = (way.last_page for way in case.ways if case.contract)
        self.pages = sorted({page for page in pages if page and page != "/"})


class _Document(NamedTuple):
    entry: Entry
    goal: frozenset[str]
    # With those of the workflow's controls: a goal often says in the site's words what others said in theirs.
    terms: frozenset[str]


def _fixed_terms(template: str) -> frozenset[str]:
    return terms(" ".join(slots.split(template)[0]))


class Ranking:
    def __init__(self, entries: Sequence[Entry]) -> None:
        self._documents = [document for entry in entries for document in entry.documents]
        self._postings = defaultdict[str, list[int]](list)
        for number, document in enumerate(self._documents):
            for term in document.terms:
                self._postings[term].append(number)
        self._untelling = [at for at, one in enumerate(self._documents) if not any(map(is_telling, one.goal))]
        self._mean_length = sum(len(one.terms) for one in self._documents) / max(len(self._documents), 1)

    def nearness(self, goal: str) -> dict[Entry, float]:
        """Of each case's nearest goal, among those that share a telling word or have no other words."""
        said, count = terms(goal), len(self._documents)
        postings = {term: self._postings[term] for term in said if term in self._postings}
        rarity = {
            term: math.log(1 + (count - len(of) + 0.5) / (len(of) + 0.5)) for term, of in postings.items()
        }
        near = {at for term in filter(is_telling, postings) for at in postings[term]}
        near.update(at for at in self._untelling if self._documents[at].goal <= said)
        best: dict[Entry, float] = {}
        for entry, _, known in map(self._documents.__getitem__, sorted(near)):
            length = 1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * len(known) / self._mean_length if known else 1
            score = (
                math.fsum(map(rarity.__getitem__, known & said))
                * (_SATURATION + 1)
                / (_SATURATION * length + 1)
            )
            if score > best.get(entry, 0):
                best[entry] = score
        return best


def ranked(nearness: Mapping[Entry, float], first: Entry | None) -> Iterator[Entry]:
    """`first`, or else the nearest. Then whichever adds the pairs with the most votes for its length."""
    voters = sorted(nearness, key=lambda entry: (-nearness[entry], entry.workflow.id))
    votes, total = defaultdict[Pair, float](float), math.fsum(nearness[entry] for entry in voters)
    for entry in voters:
        for pair in entry.pairs:
            votes[pair] += nearness[entry] / total

    def support(entry: Entry) -> float:
        return math.fsum(map(votes.__getitem__, entry.pairs)) / max(len(entry.pairs), 1)

    chosen = first or next(iter(voters), None)
    while chosen:
        yield chosen
        votes.update(dict.fromkeys(chosen.pairs, 0))
        voters = [
            entry
            for entry in voters
            if entry.workflow is not chosen.workflow and support(entry) >= _LEAST_SUPPORT
        ]
        chosen = max(voters, key=support, default=None)
