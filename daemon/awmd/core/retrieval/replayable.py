"""Whether a workflow may run alone. When in doubt, it may not."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from awmd.core.model.workflows import Workflow
from awmd.core.retrieval.arguments import Binding
from awmd.core.site import state
from awmd.core.site.ledger import Ledger
from awmd.core.site.summary import Standing
from awmd.core.site.trust import WHOLE_SITE, SwitchedOff, Trust

ANOTHER_TASK = "it is for another task"
NOT_FIRST = "another workflow fits the goal at least as well"


@dataclass(frozen=True)
class Records:
    """What is known of a site's workflows beside their revisions, by id."""

    # From 0, where following it always failed, to 1.
    standing: Mapping[str, float] = field(default_factory=dict)
    trust: Mapping[str, Trust] = field(default_factory=dict)
    # The workflows that an operator has switched replay off for, or `WHOLE_SITE`.
    switched_off: frozenset[str] = frozenset()
    is_stale: bool = False


def records_of(ledger: Callable[[str, Any], Ledger[Any]]) -> Records:
    """`ledger` opens one of a site's ledgers, by its kind and model."""
    standing = {id: one.score for id, one in ledger(state.STANDING, Standing).items()}
    switches = ledger(state.REPLAY_OFF, SwitchedOff)
    return Records(standing, ledger(state.TRUST, Trust), frozenset([*switches, *switches.unreadable]))


def why_not(workflow: Workflow, binding: Binding | None, records: Records, replay_runs: int) -> str | None:
    if binding is None:
        return ANOTHER_TASK
    if not records.switched_off.isdisjoint((WHOLE_SITE, workflow.id)):
        return "an operator has switched replay off"
    if records.is_stale:
        return "this memory may not be the one that is in service now"
    if reason := binding.why_not or workflow.caveat:
        return reason
    if not (workflow.end or workflow.answer):
        return "its runs showed no end that can be recognised"
    trust = records.trust.get(workflow.id, Trust())
    if (earned := trust.earned(workflow)) < replay_runs:
        since = f", since {trust.withdrawn_for}" if trust.withdrawn_for else ""
        return f"it has the worth of {earned:g} of the {replay_runs} checked successes that this takes{since}"
    return None
