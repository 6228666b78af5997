"""Choosing the workflows to serve for a goal."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from heapq import nlargest
from itertools import islice

from pydantic import Field

from awmd.core.matching.wordings import MAX_GOAL_CHARS
from awmd.core.model.workflows import Case, Workflow, owner_of
from awmd.core.retrieval.asks import Ask, Binding
from awmd.core.retrieval.binding import bind, nearest_case, unbound, visible
from awmd.core.retrieval.budget import Budget, Selection, Served
from awmd.core.retrieval.ranking import Entry, Ranking, ranked
from awmd.core.retrieval.rendering import Form
from awmd.core.retrieval.replayable import NOT_CHECKED, NOT_FIRST, Records, ReplayOptions, why_not
from awmd.core.shared.urls import path_fits, segments
from awmd.core.site.history import same
from awmd.core.text.words import tokens

_MAX_WORKFLOWS = 6
_MAX_PARTS = 2
_LEAST_CALLABLE = 3
_MAX_PITFALLS = 2
# So many of the nearest workflows are tried for a wording that the goal fits.
_TRIED = 12
_VOTERS = 30
# A pitfall is served where its goal is at least this near, as a share of the nearest workflow's.
_PITFALL_NEARNESS = 0.5
# Unrelated texts have a cosine of up to about this under common embedding models.
_UNRELATED = 0.3


class RetrievalOptions(ReplayOptions):
    max_tokens: int = Field(
        2000, ge=0, description="The budget of memory for a goal, unless a request sets one."
    )
    serve_all: bool = Field(False, description="Serve every workflow whatever the goal, as the paper does.")
    memory_form: Form = Field("text", description="Whether steps are written as sentences or as calls.")


@dataclass(frozen=True)
class Query:
    goal: str | None = None
    url: str | None = None
    max_tokens: int | None = None
    user: str | None = None
    task: str | None = None
    inputs: Mapping[str, str | tuple[str, ...]] = field(default_factory=dict)
    # The caller holds each write until it fits the contract.
    checks_writes: bool = True


class Index:
    """The workflows of one version. It never changes, and reuses the work of a `previous` one."""

    def __init__(self, workflows: Iterable[Workflow], previous: "Index | None" = None) -> None:
        old = previous._entries if previous else {}
        self._entries: dict[str, list[Entry]] = {
            one.id: old[one.id]
            if one.id in old and same(old[one.id][0].workflow, one)
            else [Entry(one, case) for case in one.as_cases]
            for one in workflows
        }
        self._ranking = Ranking([entry for entries in self._entries.values() for entry in entries])
        self._named: dict[str, list[Entry]] = {}
        # Those that may run alone, by the first part of each page's path.
        self._by_section: dict[str, list[tuple[str, Entry]]] = {}
        for first, *_ in self._entries.values():
            for page in first.pages:
                self._by_section.setdefault(segments(page)[0], []).append((page, first))
            for name in filter(None, {first.workflow.task, first.workflow.name}):
                self._named.setdefault(name, []).append(first)

    def select(
        self,
        query: Query,
        options: RetrievalOptions,
        records: Records = Records(),  # noqa: B008
        closeness: Mapping[str, float] | None = None,
    ) -> Selection:
        """The best first. `closeness` is the cosine between the goal and each workflow, by id."""
        ask = Ask((query.goal or "").strip(), query.task, query.inputs, query.user)
        near = self._nearness(ask, closeness or {})
        tasks = (one for one in near if one.workflow.kind == "workflow" and not one.workflow.is_part)
        nearest = nlargest(_VOTERS, tasks, key=near.__getitem__)
        bindings = self._bindings(ask, nearest[:_TRIED])
        first, is_contested = _asked_for(bindings, query.url, records)
        favoured = _favoured({entry: near[entry] for entry in nearest}, query.url, records)
        order = list(islice(ranked(favoured, first), _MAX_WORKFLOWS))
        is_for_a_task, limit = bool(ask.goal or ask.task), query.max_tokens
        if is_for_a_task and not options.serve_all:
            if not first:
                order += self._parts(order, near, ask)
                order += self._callable(order, nearest, ask, query.url) if query.checks_writes else []
            order += _pitfalls(near)
            limit = options.max_tokens if limit is None else limit
        else:
            order = [*order[:1], *self._everything(near, ask, records, but=order[:1])]
        budget, by_id = (
            Budget(limit, options.memory_form),
            {one.workflow.id: bindings[one] for one in bindings},
        )
        for entry in (entry for entry in order if entry.workflow.kind == "workflow"):
            workflow, binding = entry.workflow, by_id.get(entry.workflow.id)
            reason = why_not(workflow, binding, records, options.replay_runs)
            if not reason and (entry is not first or is_contested):
                reason = NOT_FIRST
            elif not (reason or query.checks_writes):
                reason = NOT_CHECKED
            shown, arguments = (
                (binding.workflow, binding.arguments) if binding else (unbound(workflow, entry.case), {})
            )
            # Where no wording fits, any of them may be the goal's task in new words.
            fault = binding.inputs_fault if binding else None
            budget.take(
                Served(workflow, shown, arguments, reason, bool(first and not binding), ask.user, fault)
            )
        for entry in (entry for entry in order if entry.workflow.kind == "pitfall"):
            budget.warn(entry.workflow)
        return budget.selection()

    def _entry(self, workflow: Workflow, case: Case) -> Entry:
        return next(one for one in self._entries[workflow.id] if one.case is case)

    def _nearest_entry(self, id: str, ask: Ask) -> Entry | None:
        """None where the user may be served nothing of it."""
        workflow = self._entries[id][0].workflow if id in self._entries else None
        if not workflow or not visible(workflow, ask.user):
            return None
        return self._entry(workflow, nearest_case(workflow, ask))

    def _bindings(self, ask: Ask, nearest: Sequence[Entry]) -> dict[Entry, Binding]:
        said = {token.text for token in tokens(ask.goal[:MAX_GOAL_CHARS])}
        fitting = (one for one in nearest if any(map(said.issuperset, one.wanted)))
        tried = {one.workflow.id: one.workflow for one in (*self._named.get(ask.task or "", ()), *fitting)}
        bound = ((workflow, bind(workflow, ask)) for workflow in tried.values())
        return {self._entry(workflow, binding.case): binding for workflow, binding in bound if binding}

    def _parts(self, order: Sequence[Entry], near: Mapping[Entry, float], ask: Ask) -> list[Entry]:
        """For a task that nobody has done: the sub-routines that it names, or that its neighbours use."""
        named = sorted((one for one in near if one.workflow.is_part), key=near.__getitem__, reverse=True)
        ids = [*(id for one in order for id in one.workflow.uses), *(one.workflow.id for one in named)]
        return list(filter(None, (self._nearest_entry(id, ask) for id in dict.fromkeys(ids))))[:_MAX_PARTS]

    def _callable(
        self, order: Sequence[Entry], nearest: Sequence[Entry], ask: Ask, url: str | None
    ) -> list[Entry]:
        """For a goal in new words: further tasks that it may name, done on its page or near in words."""
        pages = self._by_section.get(segments(url)[0], ()) if url else ()
        here = (entry for page, entry in pages if path_fits(page, url or ""))
        ids = dict.fromkeys(
            one.workflow.id for one in (*islice(here, _VOTERS), *nearest) if one.case.contract
        )
        taken = {one.workflow.id for one in order}
        further = filter(None, (self._nearest_entry(id, ask) for id in ids if id not in taken))
        return list(islice(further, max(_LEAST_CALLABLE, _MAX_WORKFLOWS - len(order))))

    def _everything(
        self, near: Mapping[Entry, float], ask: Ask, records: Records, but: Sequence[Entry]
    ) -> list[Entry]:
        def place(entry: Entry) -> tuple[float, float, str]:
            return -near.get(entry, 0), -records.standing.get(entry.workflow.id, 0.5), entry.workflow.name

        ids = self._entries.keys() - {one.workflow.id for one in but}
        return sorted(filter(None, (self._nearest_entry(id, ask) for id in sorted(ids))), key=place)

    def _nearness(self, ask: Ask, closeness: Mapping[str, float]) -> dict[Entry, float]:
        """From 0 to 1, by words or by meaning, whichever is nearer. Only what the user may be served."""
        by_words = self._ranking.nearness(ask.goal[:MAX_GOAL_CHARS])
        best, owners = max(by_words.values(), default=1), (None, owner_of(ask.user))
        near = {entry: score / best for entry, score in by_words.items() if entry.case.owner in owners}
        for id, cosine in closeness.items():
            if cosine > _UNRELATED and (entry := self._nearest_entry(id, ask)):
                near[entry] = max(near.get(entry, 0), (cosine - _UNRELATED) / (1 - _UNRELATED))
        return near


def _pitfalls(near: Mapping[Entry, float]) -> list[Entry]:
    least = _PITFALL_NEARNESS * max(near.values(), default=0)
    return [one for one in near if one.workflow.kind == "pitfall" and near[one] >= least][:_MAX_PITFALLS]


def _favour(workflow: Workflow, url: str | None, records: Records) -> tuple[bool, bool, float]:
    starts_here = bool(url and workflow.start_url and path_fits(workflow.start_url, url))
    return workflow.curated, starts_here, records.standing.get(workflow.id, 0.5)


def _favoured(nearness: Mapping[Entry, float], url: str | None, records: Records) -> dict[Entry, float]:
    """Among goals that are about as near, an operator's workflow, the page and the track record decide."""
    return {
        entry: score * (1 + sum(_favour(entry.workflow, url, records)) / 10)
        for entry, score in nearness.items()
    }


def _asked_for(
    bindings: Mapping[Entry, Binding], url: str | None, records: Records
) -> tuple[Entry | None, bool]:
    """The workflow that the goal fits best, and whether one with other steps fits it as well."""

    def merit(entry: Entry) -> tuple[object, ...]:
        workflow = entry.workflow
        return (
            bindings[entry].closeness[:2],
            workflow.curated,
            bool(entry.case.contract),
            not bindings[entry].why_not,
            entry.case.owner is None,
        )

    ordered = sorted(
        bindings, key=lambda one: (merit(one), _favour(one.workflow, url, records)), reverse=True
    )
    if not ordered:
        return None, False
    first, *others = ordered
    rivals = (one for one in others if merit(one) == merit(first) and not bindings[one].why_not)
    return first, any(one.workflow.way != first.workflow.way for one in rivals)
