"""Whether a workflow may run alone. When in doubt, it may not."""

from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass, field
from typing import Any

from awmd.core.model.workflows import Workflow
from awmd.core.retrieval.arguments import Binding
from awmd.core.site import state
from awmd.core.site.ledger import Ledger
from awmd.core.site.summary import Standing
from awmd.core.site.trust import WHOLE_SITE, SwitchedOff, Trust
from awmd.core.text import slots
from awmd.core.text.words import telling_terms, terms, words

MORE_THAN_ONE_TASK = "a value holds a word that asks for another task: put the value in quotation marks"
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


def commands_of(workflow: Workflow) -> set[str]:
    """The words by which goals ask for it: a wording's first or last, if its last control has it too."""
    last = workflow.steps[-1].target if workflow.steps else None
    said = (words(" ".join(slots.split(wording)[0])) for wording in workflow.goals)
    ends = " ".join(word for one in said for word in (*one[:1], *one[-1:]))
    return telling_terms(ends) & terms(" ".join(slots.split(last.name if last else "")[0]))


def asks_for_more(binding: Binding, commands: Set[str]) -> bool:
    """Whether another task's command may stand in a value, as in "comment Done and close it"."""
    later_words = " ".join(word for text in binding.free_texts for word in text.split()[1:])
    return bool(later_words) and not (commands - commands_of(binding.workflow)).isdisjoint(terms(later_words))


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
