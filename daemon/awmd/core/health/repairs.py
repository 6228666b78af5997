"""Which steps a repair has replaced. Another route to the same page is no change of the site."""

from collections.abc import Sequence

from awmd.core.matching.steps import shared_steps, step_key
from awmd.core.matching.targets import frame
from awmd.core.model.steps import WorkflowStep

Steps = Sequence[WorkflowStep]


def start_of_change(old: Steps, new: Steps, first: int) -> tuple[int, int]:
    """The index in each from which to compare them. The old steps before `first` still fit the site."""
    pairs = shared_steps(old, new)
    before = [pair for pair in pairs if pair[0] < first]
    was, start = (at + 1 for at in before[-1]) if before else (0, 0)
    if was < first or not before:
        # The two routes meet on the page of the first step that changed.
        end = next((at + 1 for index, at in pairs if index >= first), len(new))
        page = frame(old[first].url or "")
        there = (at for at in range(start, end) if new[at].target and frame(new[at].url or "") == page)
        start = next(there, start)
    # Where the same controls are now reached otherwise, the route is the change.
    is_same = [*map(step_key, old[first:])] == [*map(step_key, new[start:])]
    return (0, 0) if is_same else (first, start)
