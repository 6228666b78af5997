"""A routine's steps and goal patterns, as a pure function of its instances."""

import re
from collections.abc import Callable, Collection, Container, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from awmd.core.induction import addresses, naming, patterns, vocabulary, ways
from awmd.core.induction.instances import Instance, Move, Variable, frame
from awmd.core.induction.variables import slot
from awmd.core.model.runs import Target
from awmd.core.model.workflows import WorkflowStep
from awmd.core.retrieval.terms import terms
from awmd.core.text import slots

_NUMBERED = re.compile(r"\{\{|\}\}|\{(\d+)\}")
# Runs of one task that used this many different controls at one step had a choice there.
_CHOICES = 3

# Each instance that took a step, and its text for one field of it.
_Cells = Sequence[tuple[Instance, str | None]]


@dataclass(frozen=True)
class Draft:
    steps: tuple[WorkflowStep, ...]
    goals: tuple[str, ...]
    # The goal patterns of whole runs, as against runs of which this is a stretch.
    own_goals: tuple[str, ...]
    # What is known of each slot.
    variables: Mapping[str, Variable]
    # For a slot that only one run has filled, with a control's name: that name.
    examples: Mapping[str, str]
    # Whether every instance is a case of these steps, so that they make one routine.
    covers_all: bool


def generalise(instances: Sequence[Instance], literal_runs: int) -> Draft:
    return _Generalisation(instances, literal_runs).draft()


def renumbered(template: str, text_for: Callable[[int], str]) -> str:
    return _NUMBERED.sub(lambda found: text_for(int(found[1])) if found[1] else found[0], template)


@lru_cache(maxsize=8192)
def _numbers(template: str | None) -> tuple[int, ...]:
    return tuple(int(name) for name in slots.names(template))


class _Generalisation:
    def __init__(self, instances: Sequence[Instance], literal_runs: int) -> None:
        self._way = ways.shortest_way(instances)
        self._lead = self._way.instances[0]
        self._age = {id(instance): age for age, instance in enumerate(instances)}
        self._literal_runs = literal_runs
        self._variables: dict[str, Variable] = {}
        self._slot_names: dict[Hashable, str] = {}
        # The slot that each instance's variable became.
        self._names: dict[tuple[int, int], str] = {}
        self._examples: dict[str, str] = {}
        self._covers_all = True

    def draft(self) -> Draft:
        columns = [self._way.column(index) for index in range(len(self._way))]
        steps = [self._step(column) for column in columns]
        steps = [
            step.model_copy(update={"url": self._url(c)}) for step, c in zip(steps, columns, strict=True)
        ]
        for instance, places in zip(self._way.instances, self._way.places, strict=True):
            taken = [place for place in places if place is not None]
            self._covers_all &= len(taken) == len(places) and ways.is_same_errand(self._lead, instance, taken)
        by_age = sorted(self._way.instances, key=lambda instance: self._age[id(instance)])
        parameters = frozenset(self._variables)
        own = patterns.generalised((self._goal(one) for one in by_age if one.whole), parameters)
        shared = patterns.generalised((self._goal(one) for one in by_age if not one.whole), parameters)
        # A search should still find it by the word that became a slot.
        worded = [self._goal(self._lead, self._examples)] if self._examples else []
        goals = tuple(dict.fromkeys(own + shared + worded))
        return Draft(tuple(steps), goals, tuple(own), self._variables, self._examples, self._covers_all)

    def _step(self, column: Sequence[tuple[Instance, Move]]) -> WorkflowStep:
        lead = column[0][1]
        target = None
        if lead.role is not None:
            target = Target(role=lead.role, name=self._name(column), context=self._context(column))
        value = self._text([(instance, move.value) for instance, move in column])
        return WorkflowStep(action=lead.action, target=target, value=value)

    def _name(self, column: Sequence[tuple[Instance, Move]]) -> str:
        lead = column[0][1]
        if len({frame(move.name) for _, move in column}) == 1:
            if lead.echo is not None and self._is_first_choice(column):
                chosen = self._shared_slot([(column[0][0], lead.echo)])
                self._examples[chosen[1:-1]] = lead.name
                return chosen
            return self._text([(instance, move.name) for instance, move in column]) or ""
        is_one_task = all(patterns.is_same_task(self._lead.goal, instance.goal) for instance, _ in column)
        varying = [(i, slot(m.echo) if m.echo is not None else m.name) for i, m in column]
        open_cells = [(instance, name) for instance, name in varying if slots.names(name)]
        has_data = any(slots.names(move.name) for _, move in column)
        echoed = {move.seen for _, move in column if move.echo is not None}
        seen = {move.seen for _, move in column}
        is_choice = len(seen) >= _CHOICES and lead.role not in ("button", "textbox") and lead.value is None
        if len(seen) > 1 and not (is_one_task and (has_data or len(echoed) > 1 or is_choice)):
            self._covers_all = False
            return self._text([(column[0][0], lead.name)]) or ""
        if not open_cells:
            name = naming.name_by_kind(lead.role, "", "")
            return self._slot(object(), Variable(kind="data", name=name))
        if len({frame(name) for _, name in open_cells}) > 1 or (
            len(open_cells) < len(column) and len(seen) > 1
        ):
            open_cells = [(instance, slot(_numbers(name)[0])) for instance, name in open_cells]
        return self._text(open_cells, may_be_literal=False) or ""

    def _is_first_choice(self, column: Sequence[tuple[Instance, Move]]) -> bool:
        """Whether the only run picked by the goal's word, from what an earlier step had opened."""
        instance, move = column[0]
        if len(column) > 1 or move.echo is None or move is instance.moves[0]:
            return False
        said = instance.variables[move.echo].text or ""
        return (
            frame(said) == frame(move.name)
            and not vocabulary.is_control_name(said.removesuffix("s"))
            and not vocabulary.is_control_name(said)
        )

    def _context(self, column: Sequence[tuple[Instance, Move]]) -> str | None:
        cells = [(instance, move.context) for instance, move in column if move.context]
        frames = {frame(context) for _, context in cells}
        if len(frames) > 1:
            with_slots = [(instance, context) for instance, context in cells if slots.names(context)]
            is_named = bool(column[0][1].name)
            if not is_named and self._labels_are_data(column, frames):
                return None
            self._covers_all &= is_named and (bool(with_slots) or len(frames) >= _CHOICES)
            if is_named and (with_slots or len(frames) >= _CHOICES):
                cells = with_slots
        return self._text(cells) if cells else None

    def _labels_are_data(self, column: Sequence[tuple[Instance, Move]], labels: Collection[str]) -> bool:
        """Whether each run of one task found other text beside a field, so that the text is no label."""
        is_one_task = all(patterns.is_same_task(self._lead.goal, instance.goal) for instance, _ in column)
        others = (move for instance, own in column for move in instance.moves if move is not own)
        are_swapped = any(frame(move.context) in labels for move in others if move.context)
        return column[0][1].action == "fill" and len(labels) >= _CHOICES and is_one_task and not are_swapped

    def _text(self, cells: _Cells, *, may_be_literal: bool = True) -> str | None:
        """The first cell's text, with a named slot or an agreed literal for each of its variables."""
        template = cells[0][1]
        if not template:
            self._covers_all &= not any(text for _, text in cells)
            return template
        count = len(_numbers(template))
        alike = [
            (instance, _numbers(text)) for instance, text in cells if frame(text or "") == frame(template)
        ]
        self._covers_all &= len(alike) == len(cells) or all(_numbers(text) for _, text in cells)
        places = ([(instance, numbers[at]) for instance, numbers in alike] for at in range(count))
        filled = iter(
            [(may_be_literal and self._agreed(place)) or self._shared_slot(place) for place in places]
        )
        return renumbered(template, lambda _: next(filled))

    def _agreed(self, place: Sequence[tuple[Instance, int]]) -> str | None:
        """A value that is not from the goal, and that enough independent runs and no dissenter typed."""
        variables = [instance.variables[number] for instance, number in place]
        if any(variable.in_goal or variable.text is None for variable in variables):
            return None
        # A run that followed the workflow counts too: it was served a slot, and chose the value itself.
        voices = {instance.voice for instance, _ in place}
        kind, text = variables[0].kind, variables[0].text or ""
        is_subject = kind == "data" and frozenset() < terms(text) <= terms(place[0][0].goal)
        needed = 2 if kind == "figure" or is_subject else self._literal_runs
        is_agreed = len({variable.text for variable in variables}) == 1 and len(voices) >= needed
        if kind == "data" and not is_subject:
            # One task may find the same row on top every time.
            is_agreed &= len({instance.goal for instance, _ in place}) > 1
        return slots.escape(text) if is_agreed else None

    def _shared_slot(self, place: Sequence[tuple[Instance, int]]) -> str:
        """Two places share a slot only if they held the same value in every instance."""
        by_age = sorted(place, key=lambda cell: self._age[id(cell[0])])
        variables = [instance.variables[number] for instance, number in by_age]
        variable = next((variable for variable in variables if variable.in_goal), variables[0])
        forms = {variable.form for variable in variables} - {None}
        variable = variable.model_copy(update={"form": min(map(str, forms), default=None)})
        cells = tuple((id(instance), number) for instance, number in by_age)
        shared = self._slot(cells, variable)
        for cell in cells:
            self._names.setdefault(cell, shared)
        return shared

    def _slot(self, key: Hashable, variable: Variable) -> str:
        if key not in self._slot_names:
            name = self._slot_names[key] = naming.unique(variable.name, self._variables)
            self._variables[name] = variable
        return f"{{{self._slot_names[key]}}}"

    def _url(self, column: Sequence[tuple[Instance, Move]]) -> str | None:
        urls = [self._named(instance, move.url) for instance, move in column if move.url]
        return addresses.generalised(urls[0], urls[1:]) if urls else None

    def _named(self, instance: Instance, url: str) -> str:
        def name(number: int) -> str:
            return self._names.get((id(instance), number)) or "{name}"

        return renumbered(url, name)

    def _goal(self, instance: Instance, spelt_out: Container[str] = ()) -> str:
        taken = set(self._variables)
        secrets = {name for name, one in self._variables.items() if one.kind == "secret" and not one.in_goal}

        def text_for(number: int) -> str:
            variable = instance.variables[number]
            named = self._names.get((id(instance), number))
            if named and named[1:-1] not in spelt_out:
                return named
            if variable.kind == "echo":
                return slots.escape(variable.text or "")
            if variable.name in secrets:
                # The client hid the value in the step, but the goal gives it under the same word.
                secrets.remove(variable.name)
                return f"{{{variable.name}}}"
            name = naming.unique(variable.name, taken)
            taken.add(name)
            return f"{{{name}}}"

        return renumbered(instance.goal, text_for)
