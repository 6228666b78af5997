"""The records that a page offers to a step which chooses one. They are kept for one probe, and in memory."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import unquote

from awmd.core.matching.wordings import look_of
from awmd.core.model.runs import Target
from awmd.core.model.steps import Slot, WorkflowStep
from awmd.core.shared import templates, urls
from awmd.core.shared.names import Reading, context_parts
from awmd.core.text import slots
from awmd.core.text.words import plain
from awmd_client.playwright import Control, View

# By slot, the values that choose one record.
Record = dict[str, str]
# Whichever of these is taken, it only sets a value.
_OF_A_VALUE = ("option", "radio", "checkbox")
_MOST_BUTTONS = 8


@dataclass(frozen=True)
class Offers:
    view: View
    step: WorkflowStep
    # Those that it is the first to choose by, and the values of those that earlier steps chose by.
    wanted: Sequence[Slot]
    given: Mapping[str, str]

    def records(self) -> list[Record]:
        """In the page's order. Where no row has the step's control, it may have been renamed in all."""
        controls = [one for one in self.view.controls if not (one.foreign or one.disabled)]
        found = [(one, record) for one in controls for record in self._by(one)]
        if found and found[0][0].href:
            found = _in_a_list(found, is_enough=self._is_sure)
        records = [record for _, record in found] or self._rows(controls)
        names = [slot.name for slot in self.wanted]
        whole = (tuple(one[name] for name in names) for one in records if one.keys() >= set(names))
        return [dict(zip(names, values, strict=True)) for values in dict.fromkeys(whole)]

    def _by(self, control: Control) -> Iterator[Record]:
        step, target = self.step, self.step.target
        if not target:
            record = self._read(urls.parse(step.value or "").page, unquote(urls.parse(control.href).page))
            if control.href and record and all(_is_called(control, value) for value in record.values()):
                yield record
        elif control.role == target.role and (record := self._read(target.name, control.name)) is not None:
            for kind, template in context_parts(target.context):
                if self._is_open(template):
                    record |= self._likeliest(template, self._texts(control, kind))
            if self._is_open(step.value) and step.action == "select":
                # The first option often stands for none.
                options = (self._read(step.value or "", one) for one in control.options[::-1])
                yield from (record | one for one in options if one)
            elif step.href:
                reading = Reading({**self.given, **record})
                yield from [record] * urls.path_fits(step.href, control.href, reading)
            elif self._is_sure(control):
                yield record

    def _is_sure(self, control: Control) -> bool:
        """An address, or a name that is nothing but a slot, fits more than records."""
        target, column = self.step.target, plain(self.step.column or "")
        if not target:
            return bool(control.column)
        has_own_words = any(map(plain, slots.split(target.name)[0]))
        is_in_its_column = bool(column) and plain(control.column) == column
        is_telling = has_own_words or not self._is_open(target.name)
        return is_telling or is_in_its_column or target.role in _OF_A_VALUE

    def _rows(self, controls: Sequence[Control]) -> list[Record]:
        target = self.step.target or Target(role="", name="")
        row = dict(context_parts(target.context)).get("row")
        if self._is_open(row):
            # Few are tried, so those with the most usual button come first: the rest are in another state.
            counts = Counter((one.role, one.name) for one in controls if one.role == target.role)
            likely = sorted(controls, key=lambda one: -counts[one.role, one.name])
            return [self._likeliest(row or "", self._texts(one, "row")) for one in likely]
        # "Remove otters" has taken the place of "Delete otters".
        alike = (one for one in controls if one.role == target.role and not one.href)
        named = (
            [text for text in one.row if text != one.name and templates.holds(one.name, text)]
            for one in alike
        )
        return [self._likeliest(f"{{{self.wanted[0].name}}}", texts) for texts in named]

    def _texts(self, control: Control, kind: str) -> Sequence[str]:
        if kind not in ("row", ""):
            about = {"label": control.label, "section": control.section, "dialog": control.dialog}
            return [about.get(kind) or ""] if kind != "part" else control.parts or [control.name]
        column = plain(self.step.column or "")
        if cells := [text for heading, text in control.columns if column and plain(heading) == column]:
            return cells
        rows = {one.row for one in self.view.controls}
        counts = Counter(text for row in rows for text in set(row))
        return [text for text in control.row if counts[text] == 1 and text != control.name]

    def _likeliest(self, template: str, texts: Sequence[str]) -> Record:
        """The first, but one that looks like the taught values before any other."""

        def strangeness(record: Record) -> int:
            looks = (
                (look_of(one.name, [record[one.name]]), one) for one in self.wanted if one.name in record
            )
            return sum(len(set(look.kinds) - set(taught.kinds)) for look, taught in looks)

        return min(filter(None, (self._read(template, text) for text in texts)), key=strangeness, default={})

    def _is_open(self, template: str | None) -> bool:
        return any(
            templates.slot_of(name) == one.name for name in templates.names(template) for one in self.wanted
        )

    def _read(self, template: str, text: str) -> Record | None:
        """The values with which the template is this text. None if there are none."""
        literals, names = slots.split(template)
        parts = (".*?".join(map(re.escape, one.split(templates.CUT))) for one in literals)
        if not (found := re.fullmatch("(.+?)".join(parts), text, re.IGNORECASE)):
            return None
        pairs = zip(map(templates.slot_of, names), found.groups(), strict=True)
        return {name: value for name, value in pairs if any(name == one.name for one in self.wanted)}


def _is_called(link: Control, value: str) -> bool:
    """/teams/new fits /teams/{team} too, but "New team" is not called so. "Order 12" is called 12."""
    is_numbered = any(map(str.isdecimal, value)) and templates.holds(link.name, value)
    return is_numbered or plain(link.name) == plain(value)


def _in_a_list(
    found: Sequence[tuple[Control, Record]], *, is_enough: Callable[[Control], bool]
) -> list[tuple[Control, Record]]:
    """Those that are sure, or else the most that stand alike. A link that stands alone may act."""
    groups = defaultdict[object, list[tuple[Control, Record]]](list)
    for link, record in found:
        groups[link.section, link.column, min(len(link.row), 2)].append((link, record))
    largest = max(groups.values(), key=len)
    is_a_list = len({link.href for link, _ in largest}) > 1
    return [one for one in found if is_enough(one[0])] or largest * is_a_list


def named_for(step: WorkflowStep, view: View, values: Mapping[str, str]) -> list[WorkflowStep]:
    """For a button that bears its record's name: the same step, on each other that does."""
    target = step.target
    names = templates.names(target.name) if target and step.action == "click" and not step.href else []
    if not (target and len(names) == 1 and (value := templates.value_of(names[0], values))):
        return []
    buttons = (one for one in view.controls if one.role == target.role and not (one.href or one.foreign))
    found = (
        f"{templates.escape(one.name[:start])}{{{names[0]}}}{templates.escape(one.name[end:])}"
        for one in buttons
        for start, end in templates.places(value, one.name)[:1]
    )
    targets = [target.model_copy(update={"name": name}) for name in dict.fromkeys(found)]
    return [step.model_copy(update={"target": one}) for one in targets if len(targets) <= _MOST_BUTTONS]
