"""Choosing the workflows to serve for a goal."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import islice

from pydantic import Field

from awmd.core.matching.expected import path_fits
from awmd.core.matching.wordings import MAX_GOAL_CHARS
from awmd.core.model.workflows import Workflow, owner_of
from awmd.core.retrieval.arguments import bind
from awmd.core.retrieval.asks import Ask, Binding
from awmd.core.retrieval.budget import Budget, Selection, Served
from awmd.core.retrieval.cases import nearest_case
from awmd.core.retrieval.ranking import Entry, Ranking, ranked
from awmd.core.retrieval.rendering import Form
from awmd.core.retrieval.replayable import NOT_CHECKED, NOT_FIRST, Records, ReplayOptions, why_not
from awmd.core.site.history import same
from awmd.core.text.words import tokens

_MAX_WORKFLOWS = 6
_MAX_PITFALLS = 2
# So many of the nearest workflows are tried for a wording that the goal fits.
_TRIED = 12
_VOTERS = 30
# A pitfall is served where its goal is at least this near, as a share of the nearest workflow's.
_PITFALL_NEARNESS = 0.5
# Unrelated texts have a cosine of up to about this under common embedding models.
_UNRELATED = 0.3

# Whose workflows a caller may be served. None stands for everyone's.
Owners = tuple[str | None, ...]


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
        self._entries: dict[str, Entry] = {
            one.id: old[one.id] if one.id in old and same(old[one.id].workflow, one) else Entry(one)
            for one in workflows
        }
        self._ranking = Ranking(list(self._entries.values()))
        self._named: dict[str, list[Entry]] = {}
        for entry in self._entries.values():
            if entry.workflow.task:
                self._named.setdefault(entry.workflow.task, []).append(entry)

    def select(
        self,
        query: Query,
        options: RetrievalOptions,
        records: Records = Records(),  # noqa: B008
        closeness: Mapping[str, float] | None = None,
    ) -> Selection:
        """The best first. `closeness` is the cosine between the goal and each workflow, by id."""
        ask, owners = Ask((query.goal or "").strip(), query.task, query.inputs, query.user), _owners(query)
        found = self._nearness(ask, closeness or {})
        near = {entry: score for entry, score in found.items() if not entry.owners.isdisjoint(owners)}
        workflows = {entry: score for entry, score in near.items() if entry.workflow.kind == "workflow"}
        named = (
            entry for entry in self._named.get(ask.task or "", ()) if not entry.owners.isdisjoint(owners)
        )
        nearest = sorted(workflows, key=near.__getitem__, reverse=True)[:_VOTERS]
        said = {token.text for token in tokens(ask.goal[:MAX_GOAL_CHARS])}
        tried = (*named, *(one for one in nearest[:_TRIED] if any(map(said.issuperset, one.wanted))))
        bindings = {entry: binding for entry in tried if (binding := bind(entry.workflow, ask))}
        first, is_contested = _asked_for(bindings, query.url, records)
        favoured = _favoured({entry: near[entry] for entry in nearest}, query.url, records)
        order = list(islice(ranked(favoured, first), _MAX_WORKFLOWS))
        is_for_a_task, limit = bool(ask.goal or ask.task), query.max_tokens
        if is_for_a_task and not options.serve_all:
            order += _pitfalls(near)
            limit = options.max_tokens if limit is None else limit
        else:
            order = list(dict.fromkeys([*order[:1], *self._everything(near, owners, records)]))
        budget = Budget(limit, options.memory_form)
        for entry in (entry for entry in order if entry.workflow.kind == "workflow"):
            binding = bindings.get(entry)
            reason = why_not(entry.workflow, binding, records, options.replay_runs)
            if not reason and (entry is not first or is_contested):
                reason = NOT_FIRST
            elif not (reason or query.checks_writes):
                reason = NOT_CHECKED
            unbound = (
                nearest_case(entry.workflow, ask) if entry.workflow.cases and not binding else entry.workflow
            )
            shown, arguments = (binding.workflow, binding.arguments) if binding else (unbound, {})
            budget.take(Served(entry.workflow, shown, arguments, reason, is_for_a_task and not binding))
        for entry in (entry for entry in order if entry.workflow.kind == "pitfall"):
            budget.warn(entry.workflow)
        return budget.selection()

    def _everything(self, near: Mapping[Entry, float], owners: Owners, records: Records) -> list[Entry]:
        def place(entry: Entry) -> tuple[float, float, str]:
            return -near.get(entry, 0), -records.standing.get(entry.workflow.id, 0.5), entry.workflow.name

        return sorted((one for one in self._entries.values() if not one.owners.isdisjoint(owners)), key=place)

    def _nearness(self, ask: Ask, closeness: Mapping[str, float]) -> dict[Entry, float]:
        """From 0 to 1, by words or by meaning, whichever is nearer."""
        by_words = self._ranking.nearness(ask.goal[:MAX_GOAL_CHARS])
        best = max(by_words.values(), default=1)
        near = {entry: score / best for entry, score in by_words.items()}
        for id, cosine in closeness.items():
            if id in self._entries and cosine > _UNRELATED:
                entry = self._entries[id]
                near[entry] = max(near.get(entry, 0), (cosine - _UNRELATED) / (1 - _UNRELATED))
        return near


def _owners(query: Query) -> Owners:
    return (None, owner_of(query.user)) if query.user else (None,)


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
            bool(workflow.cases),
            not bindings[entry].why_not,
            workflow.owner is None,
        )

    ordered = sorted(
        bindings, key=lambda one: (merit(one), _favour(one.workflow, url, records)), reverse=True
    )
    if not ordered:
        return None, False
    first, *others = ordered
    rivals = (one for one in others if merit(one) == merit(first) and not bindings[one].why_not)
    return first, any(one.workflow.way != first.workflow.way for one in rivals)
