"""A workflow as it is served for one request: one case, with its repeats unrolled."""

from collections.abc import Mapping, Sequence
from itertools import groupby

from cachetools import LRUCache, cached

from awmd.core.matching.steps import way_id
from awmd.core.model.steps import WorkflowStep
from awmd.core.model.workflows import Case, Way, Workflow
from awmd.core.retrieval.descriptions import description_of
from awmd.core.shared import templates

MAX_TIMES = 100


def item_name(slot: str, number: int) -> str:
    return f"{slot}_{number}" if number > 1 else slot


def in_answers_row(case: Case) -> set[str]:
    rules = case.contract.answers if case.contract else ()
    return {name for rule in rules for cell in rule.row for name in templates.names(cell)}


def confirms(way: Way, doubted: frozenset[str]) -> bool:
    """Whether a control or an option has to bear each of these values, so that one read wrongly stops it."""
    texts = (
        text
        for step in way.steps
        if step.target and not step.optional
        for text in (step.target.name, step.target.context, step.value if step.action == "select" else None)
    )
    return doubted <= {name for text in texts for name in templates.names(text)}


@cached(LRUCache(4096), key=lambda workflow, *rest: (workflow.revision, *rest))
def as_served(
    workflow: Workflow,
    index: int,
    wording: str | None,
    counts: tuple[tuple[str, int], ...],
    doubted: frozenset[str],
    given: frozenset[str] | None,
) -> Workflow:
    """With this case alone, and its repeats unrolled. `given` are the slots that the request has."""
    case = workflow.as_cases[index]
    confirming = [way for way in case.ways if case.contract and confirms(way, doubted - in_answers_row(case))]
    ways = []
    for way in confirming or case.ways:
        steps = [step for step in way.steps if given is None or not step.needs or step.needs in given]
        ways.append(
            way.model_copy(update={"steps": _unrolled(steps, dict(counts), case.lists), "id": way_id(way)})
        )
    told = tuple(case.told)
    shown = workflow.with_cases([case.model_copy(update={"ways": tuple(ways), "goals": told, "untold": ()})])
    if not index:
        return shown
    # Another case's description may say the opposite, and its end is not this one's.
    first = workflow.cases[0]
    is_general = workflow.description not in (*first.goals, description_of(first))
    own = wording if wording in told else next(iter(told), None) or description_of(case)
    return shown.revised(description=workflow.description if is_general else own, end=None, answer=None)


def _unrolled(
    steps: Sequence[WorkflowStep], counts: Mapping[str, int], lists: Sequence[str]
) -> tuple[WorkflowStep, ...]:
    unrolled: list[WorkflowStep] = []
    for slot, group in groupby(steps, key=lambda step: step.repeat and step.repeat.slot):
        block = list(group)
        if not slot or not 0 <= counts.get(slot, -1) <= MAX_TIMES:
            unrolled += block
            continue
        for number in range(1, counts[slot] + (block[0].repeat.plus if block[0].repeat else 0) + 1):
            names = {slot: item_name(slot, number)} if slot in lists else {}
            taken = (step for step in block if number > 1 or not (step.repeat and step.repeat.is_between))
            unrolled += [step.model_copy(update={"repeat": None}).with_slots_renamed(names) for step in taken]
    return tuple(unrolled)
