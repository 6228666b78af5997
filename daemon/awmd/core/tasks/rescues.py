"""A way through a changed site that one wording's run has found, lent to the task's other wordings."""

from collections.abc import Sequence

from awmd.core.matching.steps import way_id
from awmd.core.model.workflows import Case
from awmd.core.tasks.cases import Learned
from awmd.core.tasks.context import Context


def with_rescue(own: Learned, found: Sequence[Learned], context: Context) -> Case:
    """It stands second, or first once the case's own ways are gone. Its own contract still decides."""
    case = own.case
    lent = (one.rescue for one in found if one.rescue and not own.rescue and _go_alike(one.case, case))
    way = next((one for one in lent if way_id(one) not in map(way_id, case.ways)), None)
    if not way:
        return case
    ways = sorted((case.ways[0], way, *case.ways[1:]), key=context.is_gone)
    return case.model_copy(update={"ways": tuple(ways)})


def _go_alike(lender: Case, case: Case) -> bool:
    """They share a whole way. "The draft X" and "the template X" may have one write, and two lists."""
    if not (lender.contract and case.contract) or lender.owner not in (None, case.owner):
        return False
    ours, theirs = (({slot.name for slot in one.slots}, one.lists) for one in (case, lender))
    return (
        ours == theirs
        and 0 < len(case.contract.writes) == len(lender.contract.writes)
        and any(way.does_as(own) for way in lender.ways for own in case.ways)
    )
