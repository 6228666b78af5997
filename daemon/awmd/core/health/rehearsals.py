"""How much of a workflow the prober may rehearse, and with which values."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Self
from urllib.parse import parse_qsl

from awmd.core.health.watched import due_steps_of
from awmd.core.matching.needed import DIALOG_ANSWERS, TYPING
from awmd.core.model.policy import Policy
from awmd.core.model.steps import Slot, WorkflowStep
from awmd.core.model.workflows import Way, Workflow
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
_MOST_OTHER_WAYS = 2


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
    # By step: the slots by which it chooses, and whose values are still to be read off the page.
    choices: Mapping[int, tuple[Slot, ...]] = field(default_factory=dict)
    # Those that have been. They may be anyone's, so they only choose.
    borrowed: Mapping[str, str] = field(default_factory=dict)
    # The steps that would type one of them, as into a list's search box.
    left_empty: frozenset[int] = frozenset()
    # What to try first, and the ways by which a list of records may be found too.
    on_a_public_record: "Rehearsal | None" = None
    other_ways: tuple["Rehearsal", ...] = ()
    # A step's index, and what is tried in its place. From there on, nothing leaves the page.
    guess: tuple[int, WorkflowStep] | None = None

    @property
    def served_steps(self) -> list[WorkflowStep]:
        """As the executor gets them. It only waits where the page is to be read."""
        steps = list(self.steps)
        if self.guess:
            steps[self.guess[0]] = self.guess[1]
        return [*steps[:-1], WorkflowStep(action="wait", url=steps[-1].url)] if self.choices else steps

    def up_to(self, choice: int) -> Self:
        return replace(self, steps=self.steps[: choice + 1])

    def on(self, record: Mapping[str, str]) -> Self:
        left = {at: tuple(one for one in own if one.name not in record) for at, own in self.choices.items()}
        return replace(
            self,
            arguments={**self.arguments, **record},
            borrowed={**self.borrowed, **record},
            choices={at: own for at, own in left.items() if own},
        )

    def has_page(self, url: str) -> bool:
        """Whether its runs took one of these steps there. An address that only passed them on may act."""
        pages = ((due, urls.parse(due.step.url or "").fragment) for due in due_steps_of(self.steps))
        is_on_the_way = any(due.is_at(f"{url}#{route}") for due, route in pages)
        return is_on_the_way and _query_names(url) in self.queries


def rehearsal_of(workflow: Workflow, examples: Sequence[Example], policy: Policy) -> Rehearsal:
    """Values are those of a run that is everyone's. Else typed ones are made up, and chosen ones borrowed."""
    ways = workflow.as_cases[0].ways[: 1 + _MOST_OTHER_WAYS]
    ways = (*ways, *_from_its_list(ways[0], examples))
    public = _rehearsal(workflow, ways[0], examples, policy, borrows=False)
    best, *others = (_rehearsal(workflow, way, examples, policy, borrows=True) for way in ways)
    if not best.choices:
        return public
    has_a_record = len(public.steps) > min(best.choices)
    others = [one for one in others if one.choices]
    return replace(best, on_a_public_record=public if has_a_record else None, other_ways=tuple(others))


def _from_its_list(way: Way, examples: Sequence[Example]) -> list[Way]:
    """The way that led through the list may have left service. A page that two runs had is no record's."""
    first, *rest = way.steps
    links = ([step for step in one.steps if step.evidence.href and step.url] for one in examples)
    lists = Counter(urls.parse(own[-1].url or "").page for own in links if own)
    pages = [templates.escape(page) for page, count in lists.most_common(1) if count > 1]
    return [
        way.model_copy(update={"steps": (first.model_copy(update={"url": page}), *rest), "start_url": page})
        for page in pages
        if first.action == "goto"
    ]


def _rehearsal(
    workflow: Workflow, way: Way, examples: Sequence[Example], policy: Policy, *, borrows: bool
) -> Rehearsal:
    case, sharing = workflow.as_cases[0], Sharing.of(policy)
    public = [one for one in reversed(examples) if not sharing.owner_of(one.source.user)]
    listed = {slot.name: slot.options[0] for slot in case.slots if slot.options}
    known = listed | _values(workflow, public)
    contract = way.contract or case.contract
    if not (contract and any(write.method != "GET" for write in contract.writes)):
        contract = None
    # Its values may be made up, so the lack of their records says nothing of the site.
    contract = contract and replace(contract, records=())
    # By slot, the first step that chooses by it.
    firsts = {name: at for at, step in reversed([*enumerate(way.steps)]) for name in _chosen_by(step)}
    firsts = {name: at for name, at in firsts.items() if borrows and name not in listed}
    steps = list(takewhile(lambda step: _can_be_taken(step, {*known, *firsts}, workflow), way.steps))
    for index, step in enumerate(steps):
        if any(firsts.get(name, len(steps)) <= index for name in _typed_by(step)):
            del steps[index:]
            break
    for index, step in enumerate(steps[:-1]):
        is_harmless = step.changes_data is False if contract else _stays_on_page(step, steps[index + 1])
        # Not even a test copy's records are changed unless the operator has named them.
        may_act = policy.test_copy and index < min(firsts.values(), default=len(steps))
        if (contract and step.sends) or not (is_harmless or may_act):
            del steps[index + 1 :]
            break
    firsts = {name: at for name, at in firsts.items() if at < len(steps)}
    looks = {slot.name: slot for slot in case.slots}
    names = dict.fromkeys([*looks, *workflow.parameters])
    made_up = {name: _made_up(looks.get(name) or Slot(name=name), at) for at, name in enumerate(names)}
    taught = [one.start_url for one in (way, *case.ways)] + [way.steps[0].url] * (
        way.steps[0].action != "goto"
    )
    starts = [templates.fill(one, {}) for one in taught if one and "*" not in one]
    starts += [urls.parse(one.start_url).page for one in public]
    seen = ("", *(step.url or "" for one in examples for step in one.steps))
    start = next((one for one in starts if one and not REDACTED.search(one)), None)
    choices = {
        index: tuple(looks.get(name) or Slot(name=name) for name, at in firsts.items() if at == index)
        for index in firsts.values()
    }
    return Rehearsal(
        workflow,
        start,
        tuple(steps),
        made_up | known,
        contract,
        frozenset(map(_query_names, seen)),
        choices,
        left_empty=frozenset(at for at, step in enumerate(steps) if _typed_by(step) & firsts.keys()),
    )


def _chosen_by(step: WorkflowStep) -> set[str]:
    """The slots whose values a page has to show, in a control, an option or a link's address."""
    texts = [step.value] if step.action in ("select", "goto") else []
    texts += [step.target.name, step.target.context] if step.target else []
    return {templates.slot_of(name) for text in texts for name in templates.names(text)} - {templates.START}


def _typed_by(step: WorkflowStep) -> set[str]:
    is_typed = step.action in (*TYPING, "answer_dialog", "press")
    return set(map(templates.slot_of, templates.names(step.value) if is_typed else ()))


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


def _can_be_taken(step: WorkflowStep, known: Collection[str], workflow: Workflow) -> bool:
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
