"""Whether a workflow may run alone. When in doubt, it may not."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, Field

from awmd.core.model.workflows import Workflow
from awmd.core.retrieval.asks import Binding
from awmd.core.site import state
from awmd.core.site.ledger import Ledger
from awmd.core.site.summary import Standing
from awmd.core.site.trust import WHOLE_SITE, SwitchedOff, Trust

ANOTHER_TASK = (
    "the goal is in no wording of this task: if it asks for it, send this workflow's name as `task`,"
    " with its `inputs`, or let one success teach the wording"
)
NOT_FIRST = "another workflow fits the goal at least as well: send `task` to say which is meant"
NOT_CHECKED = (
    "only a caller that checks writes may run it alone: use the client's recorder, or send `checks_writes`"
)
_RECORD = "record successes with the recorder or the proxy"
_UNPIN = "unpin it, so that learning may revise it"


class ReplayOptions(BaseModel):
    replay_runs: int = Field(
        2,
        ge=1,
        le=20,
        description="Checked successes with different values, or their worth in weaker evidence, before a "
        "workflow may run alone.",
    )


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
    return Records(standing, ledger(state.TRUST, Trust), frozenset(ledger(state.REPLAY_OFF, SwitchedOff)))


def why_never(workflow: Workflow) -> str | None:
    """What keeps this revision from running alone, whatever the goal and whatever it has earned."""
    if not workflow.has_contract and workflow.curated:
        return f"it has no contract: {_RECORD}, and {_UNPIN}"
    if not workflow.has_contract:
        return (
            f"it has no contract, since its runs recorded no write or answer that can be checked: {_RECORD}"
        )
    return workflow.caveat and f"{workflow.caveat}: an operator can edit that caveat away"


def why_not(workflow: Workflow, binding: Binding | None, records: Records, replay_runs: int) -> str | None:
    """Each reason says what would make it run alone."""
    if binding is None:
        return ANOTHER_TASK
    if not records.switched_off.isdisjoint((WHOLE_SITE, workflow.id)):
        return (
            "an operator has switched replay off: `awmd replay` switches it on, for the site or the workflow"
        )
    if records.is_stale:
        return "this memory may not be the one that is in service now: ask again, for no `version`"
    if reason := why_never(binding.workflow):
        return reason
    trust = records.trust.get(workflow.id, Trust())
    earned = trust.earned(workflow) if binding.case.is_compared else min(trust.earned(workflow), 1)
    if binding.why_not or earned >= replay_runs:
        return binding.why_not
    since = f", since {trust.withdrawn_for}" if trust.withdrawn_for else ""
    in_part = " (an unchecked one counts in part)" * bool(earned % 1)
    return (
        f"it has {earned:g} of the {replay_runs} checked successes that it needs{in_part}{since}:"
        " report more, with other values"
    ) + f", and if they do not count, {_UNPIN}" * workflow.curated
