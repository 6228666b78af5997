"""The paper's rule induction: the first run of each sequence of actions stands for all, as it was typed."""

from collections.abc import Collection

from awmd.core.induction import naming, needed
from awmd.core.induction.examples import MAX_STEPS, Example, TakenStep, example_of
from awmd.core.induction.tasks import MAX_ALIKE
from awmd.core.matching.steps import step_key
from awmd.core.model.evidence import JudgedRun, Value
from awmd.core.model.runs import Target
from awmd.core.model.workflows import Proposal, Workflow, WorkflowStep, owner_of
from awmd.core.site import state
from awmd.core.site.site import Site
from awmd.core.text import slots, urls
from awmd.core.text.digests import mark
from awmd.core.text.secrets import REDACTED


class Alike(Value):
    examples: tuple[Example, ...]


class WholeRuns:
    def __init__(self, site: Site, limit: int) -> None:
        self._kept = site.ledger(state.WHOLE_RUNS, Alike)
        self._limit = limit

    def knows(self, id: str) -> bool:
        return id in self._kept

    def learn(self, run: JudgedRun) -> list[Proposal]:
        kept = needed.effective(run.steps) if run.succeeded else []
        if not 1 < len(kept) <= MAX_STEPS:
            return []
        example = example_of(run, kept)
        id = mark("whole run", run.user, *map(step_key, example.steps))[:10]
        earlier = self._kept[id].examples if id in self._kept else ()
        if any(one.is_checked for one in earlier) or (len(earlier) >= MAX_ALIKE and not example.is_checked):
            return []
        proposals = [self._put(id, (example, *earlier) if example.is_checked else (*earlier, example))]
        if len(self._kept) > self._limit:
            proposals.append(self._put(min(self._kept, key=lambda id: self._kept[id].examples[-1].at), ()))
        return proposals

    def retract(self, run_ids: Collection[str]) -> list[Proposal]:
        left = {
            id: tuple(one for one in alike.examples if one.source.run not in run_ids)
            for id, alike in self._kept.items()
        }
        return [self._put(id, kept) for id, kept in left.items() if kept != self._kept[id].examples]

    def withdraw(self, id: str) -> list[Proposal]:
        return [self._put(id, ())] if id in self._kept else []

    def _put(self, id: str, examples: tuple[Example, ...]) -> Proposal:
        if not examples:
            del self._kept[id]
            return Proposal(id=id, workflow=None)
        self._kept[id] = Alike(examples=examples)
        first = examples[0]
        steps = tuple(_step(step) for step in first.steps for _ in range(step.times))
        workflow = Workflow(
            id=id,
            name=f"{naming.names_for(_as_typed(first.goal), steps)[0]}_{id[:4]}",
            description=f"For goals like “{_as_typed(first.goal)}”.",
            start_url=steps[0].url,
            steps=steps,
            goals=(_as_typed(first.goal),),
            origin="rule",
            owner=first.source.user and owner_of(first.source.user),
        )
        return Proposal(id=id, workflow=workflow, sources=tuple(one.source for one in examples))


def _step(step: TakenStep) -> WorkflowStep:
    target = step.target and Target(
        role=step.role, name=_as_typed(step.name), context=step.context and _as_typed(step.context)
    )
    address = urls.parse(step.url or "")
    url = step.url and _as_typed(address.origin + address.page)
    return WorkflowStep(
        action=step.action, target=target, value=step.value and _as_typed(step.value), url=url
    )


def _as_typed(text: str) -> str:
    """But for its secrets, which are slots."""
    return REDACTED.sub(r"{\1}", slots.escape(text))
