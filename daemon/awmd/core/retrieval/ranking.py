"""BM25 over goals. The nearer goals then vote for pairs of steps, and workflows are ranked by those."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from awmd.core.matching.steps import StepKey, step_key
from awmd.core.model.workflows import Workflow
from awmd.core.retrieval.replayable import commands_of
from awmd.core.text import slots
from awmd.core.text.words import telling_terms, terms

# BM25's usual values.
_SATURATION, _LENGTH_WEIGHT = 1.2, 0.75
# A goal's vote is its share of all the voters' nearness, so a pair's votes are its chance of being taken.
# A further workflow is served while its new pairs have this chance, on average.
_LEAST_SUPPORT = 0.1
_VOTERS = 30

Pair = tuple[StepKey, StepKey]


class Entry:
    """What retrieval needs of a workflow, worked out once for each revision."""

    def __init__(self, workflow: Workflow) -> None:
        self.workflow = workflow
        texts = (*workflow.goals, *workflow.loose_goals) or (workflow.description,)
        self.goals = list({terms(" ".join(slots.split(text)[0])): None for text in texts})
        self.commands = commands_of(workflow)
        self.pairs = set(pairwise(step_key(step) for step in workflow.steps if step.target))


class Ranking:
    def __init__(self, entries: Sequence[Entry]) -> None:
        self._postings = defaultdict[str, list[tuple[Entry, int]]](list)
        goals = [(entry, number, goal) for entry in entries for number, goal in enumerate(entry.goals)]
        for entry, number, goal in goals:
            for term in goal:
                self._postings[term].append((entry, number))
        self._count = len(goals)
        self._mean_length = sum(len(goal) for *_, goal in goals) / max(len(goals), 1)

    def nearness(self, goal: str) -> dict[Entry, float]:
        """Of each workflow's nearest goal, among those that share a telling word or have no other words."""
        said, telling = terms(goal), telling_terms(goal)
        scores = defaultdict[tuple[Entry, int], float](float)
        for term in sorted(said):
            postings = self._postings.get(term, ())
            rarity = math.log(1 + (self._count - len(postings) + 0.5) / (len(postings) + 0.5))
            for posting in postings:
                scores[posting] += rarity
        best: dict[Entry, float] = {}
        for (entry, number), score in scores.items():
            known = entry.goals[number]
            if known <= said or not known.isdisjoint(telling):
                length = 1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * len(known) / self._mean_length
                best[entry] = max(best.get(entry, 0), score * (_SATURATION + 1) / (_SATURATION * length + 1))
        return best


def ranked(nearness: Mapping[Entry, float], first: Entry | None) -> Iterator[Entry]:
    """`first`, or else the nearest. Then whichever adds the pairs with the most votes for its length."""
    voters = sorted(nearness, key=lambda entry: (-nearness[entry], entry.workflow.id))[:_VOTERS]
    votes, total = defaultdict[Pair, float](float), math.fsum(nearness[entry] for entry in voters)
    for entry in voters:
        for pair in entry.pairs:
            votes[pair] += nearness[entry] / total

    def support(entry: Entry) -> float:
        return math.fsum(votes[pair] for pair in entry.pairs) / max(len(entry.pairs), 1)

    chosen = first or next(iter(voters), None)
    while chosen:
        yield chosen
        votes.update(dict.fromkeys(chosen.pairs, 0))
        voters = [entry for entry in voters if entry is not chosen and support(entry) >= _LEAST_SUPPORT]
        chosen = max(voters, key=support, default=None)
