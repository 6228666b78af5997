"""The paper's rule induction: the first run of each sequence of actions stands for all, as it was typed."""

from collections.abc import Collection

from awmd.core.judging.sampling import source_of
from awmd.core.matching.needed import effective
from awmd.core.matching.steps import step_key
from awmd.core.model.evidence import JudgedRun, JudgedStep, Value
from awmd.core.model.proposals import Proposal
from awmd.core.model.runs import Target
from awmd.core.model.steps import WorkflowStep
from awmd.core.model.workflows import Way, Workflow
from awmd.core.shared import urls
from awmd.core.site import state
from awmd.core.site.site import Site
from awmd.core.tasks.examples import MAX_STEPS
from awmd.core.tasks.naming import task_name
from awmd.core.tasks.sharing import Sharing
from awmd.core.text import slots
from awmd.core.text.digests import mark
from awmd.core.text.secrets import REDACTED

# The most runs that admission can be set to ask for.
_MAX_ALIKE = 8


class Alike(Value):
    runs: tuple[Proposal, ...]


class WholeRuns:
    def __init__(self, site: Site, limit: int) -> None:
        self._site, self._limit = site, limit
        self._kept = site.ledger(state.WHOLE_RUNS, Alike)

    def knows(self, id: str) -> bool:
        return id in self._kept

    def learn(self, run: JudgedRun) -> list[Proposal]:
        steps = [run.steps[index] for index in effective(run.steps)]
        if not (run.succeeded and 1 < len(steps) <= MAX_STEPS):
            return []
        id, source = mark("whole run", run.user, *map(step_key, steps))[:10], source_of(run)
        earlier = self._kept[id].runs if id in self._kept else ()
        if any(one.sources[0].is_checked for one in earlier) or (
            len(earlier) >= _MAX_ALIKE and not source.is_checked
        ):
            return []
        way, goal = Way(steps=tuple(_step(one, run) for one in steps)), _as_typed(run.goal)
        workflow = Workflow(
            id=id,
            name=f"{task_name(None, goal, way, ())}_{id[:4]}",
            description=f"For goals like “{goal}”.",
            start_url=way.steps[0].url,
            steps=way.steps,
            goals=(goal,),
            origin="rule",
            owner=Sharing.of(self._site.policy).owner_of(run.user),
        )
        new = Proposal(id=id, workflow=workflow, sources=(source,))
        proposals = [self._put(id, (new, *earlier) if source.is_checked else (*earlier, new))]
        if len(self._kept) > self._limit:
            proposals.append(
                self._put(min(self._kept, key=lambda id: str(self._kept[id].runs[-1].sources[0].at)), ())
            )
        return proposals

    def retract(self, run_ids: Collection[str]) -> list[Proposal]:
        left = {
            id: tuple(one for one in alike.runs if one.sources[0].run not in run_ids)
            for id, alike in self._kept.items()
        }
        return [self._put(id, kept) for id, kept in left.items() if kept != self._kept[id].runs]

    def _put(self, id: str, runs: tuple[Proposal, ...]) -> Proposal:
        if not runs:
            del self._kept[id]
            return Proposal(id=id, workflow=None)
        self._kept[id] = Alike(runs=runs)
        return Proposal(id=id, workflow=runs[0].workflow, sources=tuple(one.sources[0] for one in runs))


def _step(step: JudgedStep, run: JudgedRun) -> WorkflowStep:
    home = next((urls.parse(one.url).origin for one in run.steps if one.url and urls.host_of(one.url)), "")
    target = step.target and Target(
        role=step.role, name=_as_typed(step.name), context=step.context and _as_typed(step.context)
    )
    address = urls.parse(step.url or "")
    url = _as_typed(address.origin * (address.origin != home) + address.page) if address.origin else None
    return WorkflowStep(
        action=step.action, target=target, value=step.value and _as_typed(step.value), url=url
    )


def _as_typed(text: str) -> str:
    """But for its secrets, which are slots."""
    return REDACTED.sub(r"{\1}", slots.escape(text))
