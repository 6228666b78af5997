"""One example with its values replaced by numbered slots, and its lists folded."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from threading import Lock
from urllib.parse import parse_qsl, quote, unquote

from cachetools import LRUCache, cached

from awmd.core.induction.examples import Example, GoalValue, TakenStep
from awmd.core.induction.picks import is_typed
from awmd.core.induction.values import CHOICE_ROLES
from awmd.core.matching.steps import action_of, label
from awmd.core.matching.targets import context_parts, frame
from awmd.core.matching.wordings import COMMAS, fixed_words, splits, wording_of
from awmd.core.model.lines import FIELD_ROLES
from awmd.core.text import slots, urls
from awmd.core.text.secrets import REDACTED
from awmd.core.text.words import QUOTE, places_of, plain, tokens, trimmed, without_counts

# A comma and a word, as in ", and".
_LONGEST_JOINT = 2


@dataclass(frozen=True, eq=False)
class DraftStep:
    taken: TakenStep
    # Text with slots, by field: `name`, `value`, and each kind of context.
    texts: dict[str, str]
    # The slot of the list that it is repeated for, or of the number that it follows.
    repeat: str | None = None

    @cached_property
    def slots(self) -> list[str]:
        found = [name for text in self.texts.values() for name in slots.names(text)]
        return list(dict.fromkeys([*found, *filter(None, [self.repeat])]))

    @cached_property
    def key(self) -> tuple[str, ...]:
        """The same for one step in two runs of a task."""
        taken, name = self.taken, self.texts.get("name", "")
        if taken.action == "goto":
            name = urls.parse(self.texts.get("value", "")).page
        elif not taken.target:
            name = slots.escape(label(taken)[2])
        elif taken.is_pick or slots.names(name):
            name = "{0}"
        elif REDACTED.search(name) or not trimmed(name):
            name = self.texts.get("label", "" if trimmed(name) else name)
        elif taken.is_numbered:
            return action_of(taken), taken.role, plain(taken.name)
        return action_of(taken), taken.role, frame(name)

    @cached_property
    def group(self) -> str:
        """What the choice is of, as a size or a colour."""
        is_choice = self.taken.role in CHOICE_ROLES and not self.taken.in_row
        return self.texts.get("section") or (self.texts.get("context", "") if is_choice else "")

    @property
    def setting(self) -> Hashable:
        """The same for steps that set a field or change data alike, and without a value of the goal's."""
        return self.key, self.texts.get("value"), self.taken.checked

    def is_like(self, other: "DraftStep") -> bool:
        if self._likeness != other._likeness:
            return False
        ours, theirs = self.taken, other.taken
        if ours.checked is not None and theirs.checked is (not ours.checked):
            return False
        # A name that holds a value only by chance is the same in both.
        spelled = plain if ours.is_numbered or theirs.is_numbered else without_counts
        return self.key == other.key or (
            spelled(ours.name) == spelled(theirs.name) and bool(trimmed(ours.name))
        )

    @cached_property
    def _likeness(self) -> tuple[str | None, ...]:
        return *self.key[:2], self.taken.value if self.key[0] == "press" else None


class Draft:
    def __init__(self, example: Example) -> None:
        self.example = example
        self._hash = hash(example.source.run)
        # By slot. A list's slot holds its first item.
        self.values = {str(number): value for number, value in enumerate(example.values)}
        self.steps = [self._step(step) for step in example.steps]
        used = {slot for step in self.steps for slot in step.slots}
        self.values = {slot: value for slot, value in self.values.items() if slot in used}
        self._places = self._places_in_goal()
        # By the slot of a list: its items, and the words between them.
        self.items: dict[str, list[GoalValue]] = {}
        self.joints: set[str] = set()
        for slot in dict.fromkeys([*(one for _, one in sorted(self._places.items())), *self.values]):
            if slot in self.values:
                self._fold(slot)
        self.wording = wording_of(example.goal, self._places)
        self.keys = tuple(step.key for step in self.steps)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Draft) and other.example is self.example

    def __hash__(self) -> int:
        return self._hash

    @property
    def fixed_words(self) -> tuple[tuple[str, ...], ...]:
        return fixed_words(self.wording)

    @property
    def given_inputs(self) -> set[str]:
        return {name for name, given in self.example.inputs.items() if given}

    @cached_property
    def settings(self) -> dict[Hashable, DraftStep]:
        """The steps before its last that bear on data, for no reason that a value of the goal gives."""
        found = {}
        for at, step in enumerate(self.steps[:-1]):
            here = urls.parse(step.taken.url or "")
            later = (urls.parse(one.taken.url or "") for one in self.steps[at + 1 :])
            filters = step.taken.role == "searchbox" or any(
                one.page == here.page and one != here for one in later
            )
            # A field that a step on a row or a record follows has only sorted or filtered a list.
            sender = next((one for one in self.steps[at:] if not one.taken.sets_a_field), self.steps[-1])
            filters |= sender is not step and (sender.taken.role == "link" or "row" in sender.texts)
            is_sent = step.taken.changes_data and not step.taken.closes_dialog
            if not step.slots and not filters and (step.taken.sets_a_field or is_sent):
                found[step.setting] = step
        return found

    def gives_values_of(self, other: "Draft") -> bool:
        """Whether its goal is in the other's wording, and so gives even those values that it did not use."""
        if other.example.inputs:
            return len(other.values) > len(self.values) and other.given_inputs <= self.given_inputs
        own = {value.said for value in self.values.values()}
        readings = splits(other.wording, self.example.goal) if len(other.values) > len(own) else []
        return any(own <= {given.text for given in reading.values()} for reading in readings)

    def template(self, text: str, *, only_whole: bool = False) -> str:
        """Any text of the run, with slots for the values that stand in it."""
        places: dict[tuple[int, int], str] = {}
        for slot, value in sorted(self.values.items(), key=lambda item: -len(item[1].text)):
            for place in places_of(value.text, text):
                is_whole = place[1] - place[0] >= len(trimmed(text))
                if (is_whole or not only_whole) and _is_free(place, places):
                    places[place] = slot
        return wording_of(text, places)

    def path(self, url: str) -> str:
        """The page of an address, with a slot for each segment that is a value."""
        address = urls.parse(url)
        slotted = {one.text.casefold(): f"{{{slot}}}" for slot, one in reversed(self.values.items())}
        segments = (
            slotted.get(unquote(one).casefold()) or slots.escape(one) for one in address.page.split("/")
        )
        return slots.escape(address.origin) + "/".join(segments)

    def _step(self, step: TakenStep) -> DraftStep:
        texts = {}
        if step.target:
            texts["name"] = self.template(step.name) if step.is_named_by_value else slots.escape(step.name)
        for kind, text in context_parts(step.context):
            is_sites_own = kind == "section" or (kind == "label" and step.role in FIELD_ROLES)
            texts.setdefault(kind or "context", slots.escape(text) if is_sites_own else self.template(text))
        if step.value is not None and step.action == "goto":
            texts["value"] = self._address(step.value)
        elif step.value is not None:
            texts["value"] = self.template(step.value) if is_typed(step) else slots.escape(step.value)
        counted = (slot for slot, value in self.values.items() if value.text == step.counted_by)
        return DraftStep(step, texts, next(counted, None))

    def _address(self, url: str) -> str:
        address = urls.parse(url)
        page = self.path(address.origin + address.page)
        query = [
            f"{quote(name, safe='[]')}={template if slots.names(template) else quote(text, safe='')}"
            for name, text in parse_qsl(address.query, keep_blank_values=True)
            for template in [self.template(text, only_whole=True)]
            if not REDACTED.search(text) or slots.names(template)
        ]
        path, hash_mark, route = page.partition("#")
        return path + "?" * bool(query) + "&".join(query) + hash_mark + route

    def _places_in_goal(self) -> dict[tuple[int, int], str]:
        """A value that stands twice is a slot twice, so that only a goal that repeats it too fits."""
        goal, places = self.example.goal, dict[tuple[int, int], str]()
        for slot, value in sorted(self.values.items(), key=lambda item: -len(item[1].said)):
            free = [place for place in places_of(value.said, goal) if _is_free(place, places)]
            exact = [place for place in free if goal[place[0] : place[1]] == value.said] or free
            places |= dict.fromkeys([place for place in exact if _is_quoted(goal, place)] or exact, slot)
        return places

    def _fold(self, slot: str) -> None:
        """Where the same steps were taken for each item of a list that begins with this value."""
        members = self._list_from(slot)
        firsts = [next(at for at, step in enumerate(self.steps) if one in step.slots) for one in members]
        boxes = [self.steps[at] for at in firsts]
        # Boxes may be ticked in any order.
        if sorted(firsts) == [*range(min(firsts), max(firsts) + 1)] and {one.taken.role for one in boxes} == {
            "checkbox"
        }:
            firsts.sort()
            self.steps[firsts[0] : firsts[-1] + 1] = boxes
        if self.values[slot].is_item and len(members) == 1:
            self.items[slot] = [self.values[slot]]
        for count in range(len(members), 1, -1):
            period = firsts[1] - firsts[0]
            for start in range(firsts[0], max(-1, firsts[0] - period), -1) if period > 0 else ():
                if self._repeats(members[:count], start, period):
                    self._fold_at(members[:count], start, period)
                    return

    def _list_from(self, slot: str) -> list[str]:
        first = self.values[slot]
        if first.input:
            return [other for other, value in self.values.items() if value.input == first.input]
        ordered = sorted(self._places.items())
        members, last = [slot], list[str]()
        for (before, one), (after, other) in pairwise(ordered):
            joint = self._joint(before, after)
            # The word before the last item ends a list, unless it stands between all of them.
            if one == members[-1] and other not in members and joint is not None and last in ([], joint):
                members.append(other)
                last = joint
        return members

    def _joint(self, before: tuple[int, int], after: tuple[int, int]) -> list[str] | None:
        between = [one.text for one in tokens(self.example.goal[before[1] : after[0]]) if one.text != QUOTE]
        said = [text for text in between if text not in COMMAS]
        return said if 0 < len(between) <= _LONGEST_JOINT and len(said) < _LONGEST_JOINT else None

    def _repeats(self, members: Sequence[str], start: int, period: int) -> bool:
        def block(number: int) -> list[object]:
            steps = self.steps[start + number * period : start + (number + 1) * period]
            return [
                (
                    step.key,
                    members[number] in step.slots,
                    [frame(step.texts.get(kind, "")) for kind in ("section", "label")],
                    [frame(self.template(one)) for one in step.taken.new_headings] * (step is steps[-1]),
                )
                for step in steps
            ]

        outside = self.steps[:start] + self.steps[start + len(members) * period :]
        # A field that is set twice running holds only the last, so these are two like fields.
        if (
            period == 1
            and self.steps[start].taken.action in ("fill", "select")
            and self.steps[start].taken.role != "listbox"
        ):
            return False
        is_whole = start + len(members) * period <= len(self.steps)
        is_apart = all(set(members).isdisjoint(step.slots) for step in outside)
        return is_whole and is_apart and all(block(number) == block(0) for number in range(1, len(members)))

    def _fold_at(self, members: Sequence[str], start: int, period: int) -> None:
        slot, end = members[0], start + len(members) * period
        block = [replace(step, repeat=slot) for step in self.steps[start : start + period]]
        # What its last step led to is that of the last item.
        ending = self.steps[end - 1].taken
        block[-1] = replace(block[-1], taken=block[-1].taken.revised(next_url=ending.next_url))
        self.steps[start:end] = block
        self.items[slot] = [self.values[one] for one in members]
        places = sorted(place for place, one in self._places.items() if one in members)
        self._places = {place: one for place, one in self._places.items() if one not in members}
        if len(places) == len(members):
            self.joints.update(
                word for one, other in pairwise(places) for word in self._joint(one, other) or ()
            )
            quoted = _is_quoted(self.example.goal, places[0])
            self._places[places[0][0] - quoted, places[-1][1] + quoted] = slot
        for other in members[1:]:
            del self.values[other]


@cached(LRUCache(1024), key=id, lock=Lock())
def draft_of(example: Example) -> Draft:
    """Cached by identity: a draft holds its example, so that no other can take that address."""
    return Draft(example)


def _is_free(place: tuple[int, int], taken: Iterable[tuple[int, int]]) -> bool:
    return all(place[1] <= start or end <= place[0] for start, end in taken)


def _is_quoted(goal: str, place: tuple[int, int]) -> bool:
    around = goal[max(0, place[0] - 1) : place[0]] + " " + goal[place[1] : place[1] + 1]
    return [token.text for token in tokens(around)] == [QUOTE, QUOTE]
