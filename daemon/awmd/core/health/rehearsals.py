"""How much of a workflow the prober may rehearse, and with which values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from urllib.parse import parse_qsl

from awmd.core.health.watched import due_steps_of
from awmd.core.matching.needed import DIALOG_ANSWERS, TYPING
from awmd.core.model.policy import Policy
from awmd.core.model.steps import Slot, WorkflowStep
from awmd.core.model.workflows import Workflow
from awmd.core.retrieval.asks import Ask
from awmd.core.retrieval.binding import bind
from awmd.core.shared import templates, urls
from awmd.core.shared.contracts import Contract
from awmd.core.tasks.examples import Example
from awmd.core.tasks.sharing import Sharing
from awmd.core.text.secrets import REDACTED

# No upload, since the file would be one of the prober's own, and no further tab, since that has no fence.
_ACTIONS = (
    *("click", "dblclick", "check", "uncheck", "hover", "select", "press", "drag"),
    *("goto", "back", "scroll", "wait", *TYPING, *DIALOG_ANSWERS),
)


@dataclass(frozen=True)
class Rehearsal:
    workflow: Workflow
    # None where the way does not say.
    start: str | None
    # The first of the best way's. The last of them is only looked for, unless it sends the contract's write.
    steps: tuple[WorkflowStep, ...]
    arguments: Mapping[str, str]
    # None where no recorded write accounts for what the task does. Any request may then be what does it.
    contract: Contract | None
    # The names in each query with which a run had a page open.
    queries: frozenset[frozenset[str]]

    def has_page(self, url: str) -> bool:
        """Whether its runs took one of these steps there. An address that only passed them on may act."""
        pages = ((due, urls.parse(due.step.url or "").fragment) for due in due_steps_of(self.steps))
        is_on_the_way = any(due.is_at(f"{url}#{route}") for due, route in pages)
        return is_on_the_way and _query_names(url) in self.queries


def rehearsal_of(workflow: Workflow, examples: Sequence[Example], policy: Policy) -> Rehearsal:
    """Values are those of a run that is everyone's. Else typed ones are made up, and no record is chosen."""
    case = workflow.as_cases[0]
    way, sharing = case.ways[0], Sharing.of(policy)
    public = [one for one in reversed(examples) if not sharing.owner_of(one.source.user)]
    known = {slot.name: slot.options[0] for slot in case.slots if slot.options} | _values(workflow, public)
    contract = way.contract or case.contract
    if not (contract and any(write.method != "GET" for write in contract.writes)):
        contract = None
    # Its values may be made up, so the lack of their records says nothing of the site.
    contract = contract and replace(contract, records=())
    steps = list(takewhile(lambda step: _can_be_taken(step, known, workflow), way.steps))
    for index, step in enumerate(steps[:-1]):
        is_harmless = step.changes_data is False if contract else _stays_on_page(step, steps[index + 1])
        if (contract and step.sends) or not (is_harmless or policy.test_copy):
            del steps[index + 1 :]
            break
    looks = {slot.name: slot for slot in case.slots}
    names = dict.fromkeys([*looks, *workflow.parameters])
    made_up = {name: _made_up(looks.get(name) or Slot(name=name), at) for at, name in enumerate(names)}
    taught = [one.start_url for one in case.ways] + [way.steps[0].url] * (way.steps[0].action != "goto")
    starts = [templates.fill(one, {}) for one in taught if one and "*" not in one]
    starts += [urls.parse(one.start_url).page for one in public]
    seen = ("", *(step.url or "" for one in examples for step in one.steps))
    start = next((one for one in starts if one and not REDACTED.search(one)), None)
    return Rehearsal(
        workflow, start, tuple(steps), made_up | known, contract, frozenset(map(_query_names, seen))
    )


def _values(workflow: Workflow, examples: Sequence[Example]) -> dict[str, str]:
    """Of a list, the first item."""
    for one in examples:
        binding = bind(workflow, Ask(one.goal, one.task, one.inputs))
        if binding and binding.case == workflow.as_cases[0]:
            given = binding.arguments.items()
            return {
                name: text for name, text in given if name in binding.values and not REDACTED.search(text)
            }
    return {}


def _can_be_taken(step: WorkflowStep, known: Mapping[str, str], workflow: Workflow) -> bool:
    is_typed = step.action in TYPING
    choosing = step.model_copy(update={"value": None}) if is_typed else step
    is_known = all(templates.slot_of(name) in (*known, templates.START) for name in choosing.parameters)
    is_private = is_typed and workflow.is_personal and step.value and not templates.names(step.value)
    # A repeat is taken once, as for one item.
    is_spare = step.repeat and step.repeat.is_between
    is_withheld = is_private or REDACTED.search(step.value or "")
    return step.action in _ACTIONS and is_known and not (is_spare or is_withheld)


def _stays_on_page(step: WorkflowStep, following: WorkflowStep) -> bool:
    is_link = step.action in ("goto", "back") or (step.target and step.target.role == "link")
    leaves = (is_link and step.action != "hover") or step.url != following.url
    return not (leaves or step.loads or step.changes_data)


def _made_up(slot: Slot, number: int) -> str:
    """Each slot's differs, so that a value in the wrong field shows."""
    word = f"awmdprobe{chr(ord('a') + number % 26)}"
    if "d" in slot.kinds:
        return f"2030-01-{13 + number % 15}"
    if "0" in slot.kinds and not any(kind in slot.kinds for kind in "aAs"):
        return str(2 + number)
    if "@" in slot.kinds:
        return f"{word}@example.com"
    return f"https://example.com/{word}" if {":", "/"} <= set(slot.kinds) else word


def _query_names(url: str) -> frozenset[str]:
    return frozenset(name for name, _ in parse_qsl(urls.parse(url).query, keep_blank_values=True))
