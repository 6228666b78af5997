"""A workflow: its cases, and their ways."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import is_dataclass, replace
from functools import cached_property
from typing import Any, Literal, Self

from awmd.core.model.evidence import AnswerPlace, Value
from awmd.core.model.steps import Expected, Slot, WorkflowStep
from awmd.core.shared.contracts import Contract
from awmd.core.shared.templates import SPELLED, START, slot_of
from awmd.core.text.digests import mark
from awmd.core.text.slots import rename

# As a run's `user`: an operator has said that it holds nothing of any one person's.
EVERYONE = "*"
# The owner of what runs with no `user` have taught.
UNNAMED = "unnamed"

Origin = Literal["mined", "rule", "model", "operator", "import"]


class Way(Value):
    """The steps of one success, with slots. A task has a few, and they need not agree."""

    steps: tuple[WorkflowStep, ...] = ()
    # None where it may begin anywhere.
    start_url: str | None = None
    # What the address at which the run begins must have, such as a tenant that the way's addresses name.
    start_parts: tuple[tuple[str, str], ...] = ()
    # For a way through another design of the site, which sends other writes than its case's.
    contract: Contract | None = None
    # Only where it is served: what an executor calls it when it reports a stop.
    id: str = ""

    def with_slots_renamed(self, names: Mapping[str, str]) -> Self:
        changes = {
            "steps": tuple(step.with_slots_renamed(names) for step in self.steps),
            "start_url": self.start_url and rename(self.start_url, names),
            "contract": _with_slots_renamed(self.contract, names),
        }
        return self.model_copy(update=changes)

    def does_as(self, other: "Way") -> bool:
        """Whether an executor takes the same steps for both."""
        pairs = zip(self.steps, other.steps, strict=True)
        return len(self.steps) == len(other.steps) and all(one.doing == two.doing for one, two in pairs)

    @property
    def last_page(self) -> str | None:
        """Where its task is done."""
        return self.steps[-1].url if self.steps else self.start_url


class Case(Value):
    """The wordings of a task that call for the same writes. "Turn on" and "Turn off" are two cases."""

    goals: tuple[str, ...]
    # Those of them that are one run's words. They rank and match, and are shown to operators alone.
    untold: tuple[str, ...] = ()
    slots: tuple[Slot, ...] = ()
    # The inputs that no step uses, each with a digest of its value.
    unused_inputs: tuple[tuple[str, str], ...] = ()
    # None where its runs recorded no requests. It then never runs alone.
    contract: Contract | None = None
    # The best first.
    ways: tuple[Way, ...]
    # What keeps it from running alone, whatever the goal.
    why_not: str | None = None
    # Its contract rests on more than one run.
    is_compared: bool = True
    # A digest of the one user who is served it.
    owner: str | None = None

    @property
    def told(self) -> list[str]:
        return [goal for goal in self.goals if goal not in self.untold]

    @property
    def lists(self) -> list[str]:
        return [slot.name for slot in self.slots if slot.joints is not None]

    @property
    def effect(self) -> str | None:
        """A digest of what it sends and answers, whatever its slots are called."""
        if not self.contract:
            return None
        numbers = {slot.name: f"_{at}" for at, slot in enumerate(self.slots)}
        return mark(repr(_with_slots_renamed((self.contract.writes, self.contract.answers), numbers)))

    def with_slots_renamed(self, names: Mapping[str, str]) -> Self:
        changes = {
            "goals": tuple(rename(goal, names) for goal in self.goals),
            "untold": tuple(rename(goal, names) for goal in self.untold),
            "slots": tuple(
                one.model_copy(update={"name": names.get(one.name, one.name)}) for one in self.slots
            ),
            "contract": _with_slots_renamed(self.contract, names),
            "ways": tuple(way.with_slots_renamed(names) for way in self.ways),
        }
        return self.model_copy(update=changes)


def _with_slots_renamed(part: Any, names: Mapping[str, str], name: str = "") -> Any:
    """A contract, or the part of one that has this name."""
    if isinstance(part, tuple):
        return tuple(_with_slots_renamed(one, names, name) for one in part)
    if is_dataclass(part) and not isinstance(part, type):
        plain = ("text",) * (getattr(part, "kind", "text") != "text") + ("reply", "markup")
        return replace(
            part,
            **{
                key: _with_slots_renamed(one, names, key)
                for key, one in vars(part).items()
                if key not in plain
            },
        )
    if isinstance(part, str):
        return names.get(part, part) if name in ("slot", "each", "lists") else rename(part, names)
    return part


class Workflow(Value):
    """One revision of a workflow. The id is stable, and `revision` is a hash of the content."""

    id: str
    # A pitfall is a dead end. It is versioned like a workflow, and served apart, as a warning.
    kind: Literal["workflow", "pitfall"] = "workflow"
    name: str
    description: str
    start_url: str | None = None
    steps: tuple[WorkflowStep, ...]
    # Goals that it serves, as text with slots. Its cases may have more.
    goals: tuple[str, ...] = ()
    # The ids of the shorter workflows that it is built from.
    uses: tuple[str, ...] = ()
    # A sub-routine: a stretch that several tasks share.
    is_part: bool = False
    origin: Origin = "mined"
    # Not even drift takes a pinned workflow out of service.
    pinned: bool = False
    # The caller's own name for the task, where its runs gave one.
    task: str | None = None
    slots: tuple[Slot, ...] = ()
    # Goals that give arguments, but may ask for more than the steps do. They never let it run alone.
    loose_goals: tuple[str, ...] = ()
    # Inputs that no step uses, each with a digest of every value seen.
    unused_inputs: tuple[tuple[str, tuple[str, ...]], ...] = ()
    # Digests of the values, wordings and inputs for which runs set a further field, and none did without.
    doubts: tuple[str, ...] = ()
    # What shows that the task is done. None where its runs showed nothing that can be recognised.
    end: Expected | None = None
    answer: AnswerPlace | None = None
    # What its runs show to be wrong with running it alone, whatever the goal.
    caveat: str | None = None
    # A digest of the one user whose runs taught it. Nobody else is served it.
    owner: str | None = None
    # `steps` are the first one's best way. A workflow that was written or imported may have none.
    cases: tuple[Case, ...] = ()

    @cached_property
    def as_cases(self) -> tuple[Case, ...]:
        way = Way(steps=self.steps, start_url=self.start_url)
        goals = (*self.goals, *self.loose_goals)
        return self.cases or (Case(goals=goals, slots=self.slots, ways=(way,), owner=self.owner),)

    @property
    def has_contract(self) -> bool:
        return any(case.contract for case in self.cases)

    @property
    def is_personal(self) -> bool:
        """It is one named user's. Anyone may ask as the unnamed one."""
        return self.owner not in (None, UNNAMED)

    @property
    def curated(self) -> bool:
        """An operator put it there, so learning never overwrites it."""
        return self.pinned or self.origin in ("operator", "import")

    @cached_property
    def revision(self) -> str:
        return hashlib.sha256(self.model_dump_json(exclude_defaults=True).encode()).hexdigest()[:16]

    @cached_property
    def parameters(self) -> list[str]:
        """What a caller gives.

        Other spellings, the start's parts and what the page shows follow from those.
        """
        used = [name for step in self.steps if not step.shown_at for name in step.parameters]
        if self.cases:
            used = [slot_of(name) for name in used if not name.startswith(START + SPELLED)]
        if self.cases and self.cases[0].contract:
            used += [slot.name for slot in self.slots]
        return list(dict.fromkeys(used))

    @cached_property
    def way(self) -> str:
        """The same for revisions that send the same, or with no contract, take the same steps."""
        effects = sorted({case.effect for case in self.cases if case.effect})
        return mark(*effects or (step.doing for step in self.steps))

    def with_cases(self, cases: Sequence[Case]) -> Self:
        """The first of them is the one that it shows."""
        first, best = cases[0], cases[0].ways[0]
        if not self.cases:
            return self.revised(steps=best.steps, start_url=best.start_url)
        goals = tuple(dict.fromkeys(goal for one in cases if one.owner == first.owner for goal in one.told))
        return self.revised(
            cases=tuple(cases),
            steps=best.steps,
            start_url=best.start_url,
            slots=first.slots,
            goals=goals,
            owner=first.owner,
        )

    def for_readers(self) -> Self:
        """As it may be shown to anyone who may see it at all."""
        cases = tuple(
            case.model_copy(update={"goals": tuple(case.told), "untold": ()})
            for case in self.cases
            if case.owner in (None, UNNAMED, self.owner)
        )
        return self if cases == self.cases else self.revised(cases=cases)

    def with_slots_renamed(self, names: Mapping[str, str]) -> Self:
        answer = self.answer
        if answer:
            texts = {
                field: rename(text, names)
                for field in ("prefix", "suffix", "below")
                if (text := getattr(answer, field))
            }
            answer = answer.model_copy(update=texts)
        return self.revised(
            # Plain text, except where it names one of these slots.
            description=rename(self.description, names),
            start_url=self.start_url and rename(self.start_url, names),
            steps=tuple(step.with_slots_renamed(names) for step in self.steps),
            goals=tuple(rename(goal, names) for goal in self.goals),
            loose_goals=tuple(rename(goal, names) for goal in self.loose_goals),
            slots=tuple(
                slot.model_copy(update={"name": names.get(slot.name, slot.name)}) for slot in self.slots
            ),
            end=self.end and self.end.with_slots_renamed(names),
            answer=answer,
            cases=tuple(case.with_slots_renamed(names) for case in self.cases),
        )

    def revised(self, **changes: Any) -> Self:
        """Use this and not `model_copy`, which would carry the cached revision over."""
        return type(self)(**{name: getattr(self, name) for name in type(self).model_fields} | changes)


def owner_of(user: str | None) -> str:
    return hashlib.sha256(f"owner/{user}".encode()).hexdigest()[:24] if user else UNNAMED
