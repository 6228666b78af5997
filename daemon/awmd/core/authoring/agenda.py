"""Which workflows the model has yet to see, and what it is shown of them: only what may be served."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import pairwise

from awmd.core.authoring.notes import shown_ways
from awmd.core.authoring.parts import places
from awmd.core.matching.steps import step_key
from awmd.core.model.evidence import Value
from awmd.core.model.steps import WorkflowStep
from awmd.core.model.workflows import Workflow
from awmd.core.retrieval.rendering import quote, sentence

_MAX_WORDINGS = 6


class Due(Value):
    since: datetime
    # A replica is asking the model about it.
    taken_until: datetime | None = None


def ripe(due: Mapping[str, Due], now: datetime, size: int, seconds: float) -> list[str]:
    """The ids for the next call: a full batch, or whatever there is once the oldest has waited."""
    free = sorted((one.since, id) for id, one in due.items() if (one.taken_until or now) <= now)
    has_waited = bool(free) and (not seconds or (now - free[0][0]).total_seconds() >= seconds)
    return [id for _, id in free[:size]] if has_waited or len(free) >= size else []


def pairs_in(workflows: Iterable[Workflow]) -> dict[object, set[str]]:
    """For each two steps in a row, the ids of the tasks that take them."""
    takers = defaultdict[object, set[str]](set)
    for workflow in workflows:
        for pair in (pair for way in shown_ways(workflow) for pair in pairwise(map(step_key, way))):
            takers[pair].add(workflow.id)
    return takers


def section(workflow: Workflow, pairs: Mapping[object, set[str]], parts: Sequence[Workflow]) -> str:
    lines = [f"# Workflow {workflow.id}", f"Name: {workflow.name}"]
    lines += [f"Goal: {quote(one)}" for one in workflow.goals[:_MAX_WORDINGS]]
    lines += ["It runs with no model, so its steps take no notes."] * workflow.has_contract
    first = 1
    for way in shown_ways(workflow):
        lines += ["Another way of this task:"] * (first > 1)
        keys = list(map(step_key, way))
        for at, step in enumerate(way):
            others = len(pairs.get(tuple(keys[at : at + 2]), set()) - {workflow.id})
            page = f" on {quote(step.url)}" if step.url else ""
            remark = f" (other tasks that take this step and the next: {others})" * bool(others)
            lines.append(f"{first + at}. {sentence(step)}{page}{remark}")
        lines += _parts_in(way, first, parts)
        first += len(way)
    return "\n".join(lines)


def _parts_in(way: Sequence[WorkflowStep], first: int, parts: Sequence[Workflow]) -> Iterator[str]:
    keys = list(map(step_key, way))
    for part in parts:
        for at in places(list(map(step_key, part.steps)), keys):
            yield f"Steps {first + at} to {first + at + len(part.steps) - 1} are the sub-routine {part.name}."
