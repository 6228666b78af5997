"""Choosing the workflows to serve for a goal."""

import heapq
from collections.abc import Iterable, Mapping

from pydantic import BaseModel, Field

from awmd.core.model.workflows import Workflow
from awmd.core.retrieval import ranking
from awmd.core.retrieval.arguments import Request
from awmd.core.retrieval.budget import Budget, Selection, Served
from awmd.core.retrieval.deeds import asked_by
from awmd.core.retrieval.entries import Entry, path_of
from awmd.core.retrieval.ranking import Candidate, Ranking
from awmd.core.retrieval.rendering import Form, render
from awmd.core.retrieval.search import Search
from awmd.core.retrieval.terms import MAX_GOAL_CHARS
from awmd.core.site.history import same

__all__ = ["Index", "RetrievalOptions", "Selection", "Served", "render"]

_MAX_WORKFLOWS = 6
_MAX_PITFALLS = 2
_PITFALL_RELEVANCE = 0.4
# Unrelated texts have a cosine of up to about this under common embedding models.
_UNRELATED = 0.3
_CLOSEST = 8


class RetrievalOptions(BaseModel):
    max_tokens: int = Field(
        2000, ge=0, description="The budget of memory for a goal, unless a request sets one."
    )
    serve_all: bool = Field(False, description="Serve every workflow whatever the goal, as the paper does.")
    memory_form: Form = Field("text", description="Whether steps are written as sentences or as calls.")


class Index:
    """The workflows of one version. It never changes, and reuses the work of a `previous` one."""

    def __init__(self, workflows: Iterable[Workflow], previous: "Index | None" = None) -> None:
        old = previous._entries if previous else {}
        self._entries: dict[str, Entry] = {
            workflow.id: old[workflow.id]
            if workflow.id in old and same(old[workflow.id].workflow, workflow)
            else Entry(workflow)
            for workflow in workflows
        }
        gone = [entry for id, entry in old.items() if self._entries.get(id) is not entry]
        come = [entry for id, entry in self._entries.items() if old.get(id) is not entry]
        self._search: Search = Search(previous._search if previous else None, gone, come)

    def select(
        self,
        goal: str | None,
        url: str | None,
        max_tokens: int | None,
        options: RetrievalOptions,
        standing: Mapping[str, float],
        closeness: Mapping[str, float] | None = None,
    ) -> Selection:
        """The best first. `standing` is a track record from 0 to 1, and `closeness` a cosine, each by id."""
        request = Request.of(goal[:MAX_GOAL_CHARS]) if goal and goal.strip() else None
        path = path_of(url) if url and not url.startswith("about:") else None
        weights = self._search.weigh(request) if request else {}
        found = self._relevant(request, weights, closeness or {}) if request else []
        if request is None or options.serve_all:
            return self._everything(Budget(max_tokens, options.memory_form), request, found, standing, path)
        for candidate in found:
            candidate.favour = ranking.favour(candidate.entry, standing, path)
        workflows = [one for one in found if one.entry.workflow.kind == "workflow"]
        warnings = [one for one in found if one.entry.workflow.kind == "pitfall"]
        budget = Budget(options.max_tokens if max_tokens is None else max_tokens, options.memory_form)
        order = Ranking(workflows, frozenset(weights), asked_by(request.text), self._search, path)
        for candidate in order:
            if budget.take(candidate, request, over_parts=True):
                order.take(candidate)
            if len(budget) == _MAX_WORKFLOWS:
                break
        for warning in [one for one in warnings if one.relevance >= _PITFALL_RELEVANCE][:_MAX_PITFALLS]:
            budget.warn(warning.entry)
        return budget.selection()

    def _relevant(
        self, request: Request, weights: Mapping[str, float], closeness: Mapping[str, float]
    ) -> list[Candidate]:
        matches, controls = self._search.goals_like(request, weights), self._search.controls_like(weights)
        meanings = {
            id: (closeness[id] - _UNRELATED) / (1 - _UNRELATED)
            for id in heapq.nlargest(_CLOSEST, closeness, key=closeness.__getitem__)
            if id in self._entries and closeness[id] > _UNRELATED
        }
        return ranking.candidates(self._entries, matches, controls, meanings)

    def _everything(
        self,
        budget: Budget,
        request: Request | None,
        found: Iterable[Candidate],
        standing: Mapping[str, float],
        path: tuple[str, ...] | None,
    ) -> Selection:
        def rank(candidate: Candidate) -> tuple[float, float, int, str, str]:
            entry, workflow = candidate.entry, candidate.entry.workflow
            favour = ranking.favour(entry, standing, path)
            return (
                -candidate.relevance * favour,
                -favour,
                -len(workflow.steps) if request else 0,
                workflow.name,
                workflow.id,
            )

        relevant = {candidate.entry.workflow.id: candidate for candidate in found}
        everything = sorted(
            (relevant.get(id) or Candidate(one) for id, one in self._entries.items()), key=rank
        )
        for candidate in everything:
            if candidate.entry.workflow.kind == "workflow":
                budget.take(candidate, request)
        for candidate in everything:
            if candidate.entry.workflow.kind == "pitfall":
                budget.warn(candidate.entry)
        return budget.selection()
