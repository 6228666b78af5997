"""Which workflows the model has yet to see, and what it is shown of them: only what may be served."""

from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import datetime
from itertools import pairwise

from awmd.core.matching.steps import step_key
from awmd.core.model.evidence import Value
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


def pairs_in(workflows: Iterable[Workflow]) -> Counter[object]:
    """For each two steps in a row, how many tasks take them."""
    return Counter(pair for one in workflows for pair in set(pairwise(map(step_key, one.steps))))


def section(workflow: Workflow, pairs: Mapping[object, int]) -> str:
    lines = [f"# Workflow {workflow.id}", f"Name: {workflow.name}"]
    lines += [f"Goal: {quote(one)}" for one in workflow.goals[:_MAX_WORDINGS]]
    lines += ["It runs with no model, so its steps stay as they are."] * workflow.has_contract
    keys = list(map(step_key, workflow.steps))
    for number, step in enumerate(workflow.steps, 1):
        others = pairs.get(tuple(keys[number - 1 : number + 1]), 1) - 1
        page = f" on {quote(step.url)}" if step.url else ""
        lines.append(
            f"{number}. {sentence(step)}{page}" + f" ({others} other tasks go on as this does)" * bool(others)
        )
    return "\n".join(lines)
