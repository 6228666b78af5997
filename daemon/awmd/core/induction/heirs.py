"""Which of an earlier miner's workflows a newly found task is, so that it can keep that id."""

from collections.abc import Iterable

from awmd.core.induction.examples import Example
from awmd.core.matching.steps import common, step_matches
from awmd.core.matching.wordings import splits
from awmd.core.model.workflows import Proposal, Workflow
from awmd.core.site.candidates import Candidate

# So many of their steps must be the same, unless the run is one that the workflow rests on.
_SAME_TASK = 0.5


class Orphans:
    """Learned workflows that no task stands behind."""

    def __init__(self, candidates: Iterable[tuple[str, Candidate]], *, lends_only_ids: bool = False) -> None:
        self._lends_only_ids = lends_only_ids
        self._left = {
            id: Proposal(id=id, workflow=one.workflow, sources=one.sources)
            for id, one in candidates
            if one.workflow and one.workflow.kind == "workflow" and not one.workflow.is_part
        }

    def adopt(self, example: Example) -> Proposal | None:
        """The one for this example's task, if any. It is given out once."""
        likeness = {id: _claim(orphan, example) for id, orphan in self._left.items()}
        best = max(likeness, key=likeness.__getitem__, default=None)
        if not best or likeness[best] < _SAME_TASK:
            return None
        orphan = self._left.pop(best)
        return Proposal(id=best, workflow=None) if self._lends_only_ids else orphan


def _claim(orphan: Proposal, example: Example) -> float:
    assert orphan.workflow
    # Its ways need not be like this run's.
    if orphan.workflow.cases:
        return float(_is_asked(orphan.workflow, example))
    as_source = next((one for one in orphan.sources if one.run == example.source.run), None)
    # A source that is no evidence took the steps from before a repair, or just lent its wording.
    if as_source and (as_source.basis != "none" or _is_asked(orphan.workflow, example)):
        return _likeness(orphan.workflow, example) + _SAME_TASK
    ends_alike = step_matches(orphan.workflow.steps[-1], example.steps[-1])
    is_named = bool(orphan.workflow.task and example.task)
    is_for_it = (ends_alike or is_named) and _is_asked(orphan.workflow, example)
    return _likeness(orphan.workflow, example) if is_for_it else 0


def _is_asked(workflow: Workflow, example: Example) -> bool:
    if workflow.task and example.task:
        return workflow.task == example.task
    return any(splits(wording, example.goal) for wording in (*workflow.goals, *workflow.loose_goals))


def _likeness(workflow: Workflow, example: Example) -> float:
    shared = common(workflow.steps, example.steps, step_matches)
    return 2 * len(shared) / (len(workflow.steps) + len(example.steps))
