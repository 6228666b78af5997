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

    def __init__(self, candidates: Iterable[tuple[str, Candidate]]) -> None:
        self._left = {
            id: Proposal(id=id, workflow=one.workflow, sources=one.sources)
            for id, one in candidates
            if one.workflow and one.workflow.kind == "workflow" and not one.workflow.is_part
        }

    def adopt(self, example: Example) -> Proposal | None:
        """The one for this example's task, if any. It is given out once."""
        likeness = {
            id: _likeness(orphan.workflow, example) + _SAME_TASK * is_source
            for id, orphan in self._left.items()
            for is_source in [
                any(one.run == example.source.run and one.basis != "none" for one in orphan.sources)
            ]
            if orphan.workflow and (is_source or _is_for(orphan.workflow, example))
        }
        best = max(likeness, key=likeness.__getitem__, default=None)
        return self._left.pop(best) if best and likeness[best] >= _SAME_TASK else None


def _is_for(workflow: Workflow, example: Example) -> bool:
    if workflow.task and example.task:
        return workflow.task == example.task
    ends_alike = step_matches(workflow.steps[-1], example.steps[-1])
    return ends_alike and any(
        splits(wording, example.goal) for wording in (*workflow.goals, *workflow.loose_goals)
    )


def _likeness(workflow: Workflow, example: Example) -> float:
    shared = common(workflow.steps, example.steps, step_matches)
    return 2 * len(shared) / (len(workflow.steps) + len(example.steps))
