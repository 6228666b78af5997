"""The texts of each step of a route: what all its examples share, and a slot for what they do not."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count

from awmd.core.induction.cutting import NAME_CHARS, bounded, cut_forms
from awmd.core.induction.drafts import Draft, DraftStep
from awmd.core.induction.picks import has_records_number, is_typed, typing_before
from awmd.core.induction.routes import Column, Route
from awmd.core.matching.expected import ANY_SEGMENT
from awmd.core.matching.targets import CUT, context_parts, fits, fitting, joined_context
from awmd.core.model.lines import FIELD_ROLES
from awmd.core.model.runs import Target
from awmd.core.shared.dates import is_date
from awmd.core.text import slots, urls
from awmd.core.text.secrets import REDACTED, opaque_words
from awmd.core.text.words import plain, telling_terms, trimmed, without_counts, words

# Where these differ between runs, they say which record is meant. Other kinds of context are then left out.
_TELLS_RECORDS_APART = ("row", "position", "context")


@dataclass(frozen=True)
class Sample:
    """One example's text for one field."""

    draft: Draft
    text: str
    # With the route's slots.
    template: str


class Fields:
    """Gives the route's slots numbers. One that no goal gives is open: the agent has to fill it."""

    def __init__(self, route: Route, *, literal_runs: int, least_voices: int) -> None:
        self._literal_runs = literal_runs
        self._least_voices = least_voices
        self._numbers = map(str, count())
        # For each example, which of its own slots stands for each of the route's.
        self.own: dict[Draft, dict[str, str]] = {}
        self.open: dict[str, Sequence[Sample]] = {}
        known: dict[Hashable, str] = {}
        for draft in sorted(route.followers, key=lambda draft: -len(draft.values)):
            places = list(_places_of_slots(route, draft))
            own = self.own[draft] = {known[place]: slot for place, slot in reversed(places) if place in known}
            for place, slot in places:
                if slot not in own.values():
                    own[next(self._numbers)] = slot
                known.setdefault(place, self.shared(draft, slot))

    def shared(self, draft: Draft, slot: str) -> str:
        return min(shared for shared, own in self.own[draft].items() if own == slot)

    def renamed(self, draft: Draft, template: str) -> str:
        """A value that none of the route's steps uses goes back to being text."""
        if "{" not in template:
            return template
        own = self.own[draft]
        names = {slot: f"{{{self.shared(draft, slot)}}}" for slot in own.values()}
        return slots.replace(
            template, {slot: slots.escape(one.said) for slot, one in draft.values.items()} | names
        )

    def arguments(self, draft: Draft) -> dict[str, str]:
        return {shared: draft.values[own].text for shared, own in self.own[draft].items()}

    def is_shared(self, drafts: Iterable[Draft]) -> bool:
        """Whether enough users stand behind a text that these examples have."""
        users = {draft.example.source.user for draft in drafts}
        return None in users or len(users) >= self._least_voices

    def target(self, column: Column) -> Target | None:
        taken = column.step.taken
        if not taken.target:
            return None
        name = self._name(column)
        kinds = dict.fromkeys(kind for step in column.members.values() for kind in step.texts)
        parts = [(kind, self._context(column, kind)) for kind in kinds if kind not in ("name", "value")]
        kept = [
            ("" if kind == "context" else kind, text)
            for kind, text in sorted(parts, key=lambda part: part[0] != "context")
            if text is not None and not (kind == "row" and slots.names(text) and text in name)
        ]
        return Target(role=taken.role, name=name, context=joined_context(kept))

    def value(self, column: Column) -> str | None:
        taken, samples = column.step.taken, self._samples(column, "value")
        if not samples or taken.value is None:
            return None
        if taken.action == "goto":
            return self._address(samples)
        if not is_typed(taken):
            return samples[0].template
        is_settled = len({one.template for one in samples}) == 1 and _values(self, samples) > 1
        # What stands beside the value in one option is that option's own.
        if (
            taken.action == "select"
            and not is_settled
            and all(_own_words(one.template) and slots.names(one.template) for one in samples)
        ):
            cut = (form for template in _templates(samples) for form in cut_forms(template))
            if found := self._first_fitting(cut, samples):
                return found
        for template in _templates(samples):
            bound = [one for one in samples if self.arguments(one.draft).keys() >= set(slots.names(template))]
            is_exact = all(
                slots.fill(template, self.arguments(one.draft)).casefold() == one.text.casefold()
                for one in bound
            )
            if is_exact and self._may_repeat(template, bound, is_choice=taken.action == "select"):
                return template
        return self._open_slot(samples)

    def page(self, addresses: Mapping[Draft, str | None]) -> str | None:
        """The path that these addresses share."""
        paths = {draft: self.renamed(draft, draft.path(url)) for draft, url in addresses.items() if url}
        split = {draft: path.split("/") for draft, path in paths.items()}
        if len({len(segments) for segments in split.values()}) != 1 or not self.is_shared(split):
            return None
        origins = {urls.parse(path).origin for path in paths.values()}
        if len(origins) > 1:
            return None
        first = 3 if origins.pop() else 0
        across = list(zip(*split.values(), strict=True))
        return "/".join(
            [*(same[0] for same in across[:first]), *(_segment(same, list(split)) for same in across[first:])]
        )

    def line(self, candidates: Iterable[str], lines: Mapping[Draft, Sequence[str]]) -> Iterator[str]:
        """Those templates that fit a line of every example."""
        arguments = {draft: self.arguments(draft) for draft in lines}
        for template in candidates if self.is_shared(lines) else ():
            is_bound = all(given.keys() >= set(slots.names(template)) for given in arguments.values())
            fitted = (fitting(template, lines[draft], arguments[draft]) for draft in lines)
            if is_bound and not REDACTED.search(template) and all(fitted):
                yield template

    def _samples(self, column: Column, field: str) -> list[Sample]:
        ordered = sorted(column.members.items(), key=lambda member: member[0] != column.draft)
        return [
            Sample(
                draft,
                _text_of(step, field),
                self.renamed(draft, step.texts[field].replace(CUT, "..." if field != "value" else CUT)),
            )
            for draft, step in ordered
            if field in step.texts
        ]

    def _name(self, column: Column) -> str:
        taken, samples = column.step.taken, self._samples(column, "name")
        if taken.role in FIELD_ROLES and REDACTED.fullmatch(taken.name):
            return taken.name
        is_same = len({without_counts(one.text) for one in samples}) == 1
        is_data = any(step.taken.is_pick for step in column.members.values())
        # A numbered record may have been the newest in every run so far.
        is_record = is_data and (
            taken.is_numbered or plain(taken.name).isdecimal() or has_records_number(taken)
        )
        is_sites_own = is_same and _goals(samples) > 1 and not is_record
        is_identical = len({plain(one.text) for one in samples}) == 1
        if (is_sites_own and not all(slots.names(one.template) for one in samples)) or (
            is_identical and _values(self, samples) > 1
        ):
            own = bounded(slots.escape(taken.name.replace(CUT, "...")))
            return self._open_slot(samples) if own is None else own
        with_slots = [template for template in _templates(samples) if slots.names(template)]
        if not with_slots and (is_data or not is_same) and trimmed(taken.name):
            return self._open_slot(samples)
        steps = [step.taken for step in column.draft.steps]
        # What follows the typed text in one suggestion is that suggestion's own.
        is_suggested = typing_before(steps, steps.index(taken)) is not None
        has_numbers = any(word.isdecimal() for template in with_slots for word in _own_words(template))
        cut = [form for template in with_slots for form in cut_forms(template)]
        whole = [] if is_suggested and cut and (_values(self, samples) < 2 or has_numbers) else with_slots
        found = self._first_fitting([*whole, *cut] or _templates(samples), samples)
        return found if found is not None else self._open_slot(samples)

    def _context(self, column: Column, kind: str) -> str | None:
        samples = self._samples(column, kind)
        is_in_all = len(samples) == len(column.members)
        if kind == "position" and not is_in_all:
            return None
        templates = _templates(samples)
        if not self.is_shared(one.draft for one in samples):
            templates = [one for one in templates if slots.names(one) and not _own_words(one)]
        elif kind == "row" and column.step.taken.role in ("link", "button") and _may_be_record(samples):
            templates = [
                one
                for one in templates
                if slots.names(one) or telling_terms(one) <= telling_terms(samples[0].draft.example.goal)
            ]
        if kind in _TELLS_RECORDS_APART and len({one.template for one in samples}) > 1:
            templates = [one for one in templates if slots.names(one)]
        cut = [form for template in templates for form in cut_forms(template)]
        found = self._first_fitting([*templates, *cut], samples)
        if found is None and kind in _TELLS_RECORDS_APART and is_in_all:
            return self._open_slot(samples)
        return found

    def _first_fitting(self, templates: Iterable[str], samples: Sequence[Sample]) -> str | None:
        short = (one for one in map(bounded, templates) if one is not None)
        return next(
            (
                one
                for one in short
                if all(fits(one, sample.text, self.arguments(sample.draft)) for sample in samples)
            ),
            None,
        )

    def _may_repeat(self, template: str, samples: Sequence[Sample], *, is_choice: bool) -> bool:
        """Whether what stands beside the slots belongs to the task, and not to one run."""
        own = _own_words(template)
        if REDACTED.search(template) or is_date(template):
            return False
        if not (own or (template.strip() and not slots.names(template))):
            return True
        if not self.is_shared(one.draft for one in samples):
            return False
        if slots.names(template):
            from_goal = set(own) & set(words(samples[0].draft.example.goal))
            return _values(self, samples) > 1 or (
                2 * len(from_goal) < len(own) and len(template) <= NAME_CHARS
            )
        voices = {
            one.draft.example.voice if self._least_voices > 1 else one.draft.example.source.run
            for one in samples
        }
        return is_choice or len(voices) >= self._literal_runs

    def _address(self, samples: Sequence[Sample]) -> str:
        """A parameter that a success did without, or that differs for no reason in the goal, goes."""
        addresses = [urls.parse(one.template) for one in samples]
        split = [address.page.split("/") for address in addresses]
        segments = [
            max(same, key=lambda one: len(slots.names(one)))
            if len(set(same)) == 1 or any(map(slots.names, same))
            else self._open_slot(
                [Sample(one.draft, text, text) for one, text in zip(samples, same, strict=True)]
            )
            for same in zip(*split, strict=False)
        ]
        query = [
            pair
            for pair in addresses[0].query.split("&")
            if pair and all(pair in one.query.split("&") for one in addresses)
        ]
        path, hash_mark, route = "/".join(segments).partition("#")
        return addresses[0].origin + path + "?" * bool(query) + "&".join(query) + hash_mark + route

    def _open_slot(self, samples: Sequence[Sample]) -> str:
        """Two fields that held the same text in every run share one."""
        texts = [(one.draft, one.text) for one in samples]
        same = (
            slot for slot, others in self.open.items() if [(one.draft, one.text) for one in others] == texts
        )
        slot = next(same, None) or next(self._numbers)
        self.open[slot] = samples
        return f"{{{slot}}}"


def _places_of_slots(route: Route, draft: Draft) -> Iterator[tuple[Hashable, str]]:
    """Slots in the same place of the same step are one slot."""
    for at, column in enumerate(route.columns):
        step = column.members.get(draft)
        texts = {**step.texts, "repeat": f"{{{step.repeat}}}" if step.repeat else ""} if step else {}
        for field, template in texts.items():
            for position, slot in enumerate(slots.names(template)):
                if name := draft.values[slot].input:
                    yield name, slot
                if not name or not any(other.example.inputs for other in route.followers if other != draft):
                    yield (at, field, len(slots.names(template)), position), slot


def _text_of(step: DraftStep, field: str) -> str:
    taken = step.taken
    if field in ("name", "value"):
        return taken.name if field == "name" else taken.value or ""
    return next(text for kind, text in context_parts(taken.context) if (kind or "context") == field)


def _templates(samples: Sequence[Sample]) -> list[str]:
    """Those that leave the least to chance first."""
    templates = dict.fromkeys(one.template for one in samples)
    return sorted(
        templates, key=lambda one: (not slots.names(one), len(_own_words(one)) * bool(slots.names(one)))
    )


def _own_words(template: str) -> list[str]:
    return words(" ".join(slots.split(template)[0]))


def _goals(samples: Sequence[Sample]) -> int:
    return len({(one.draft.example.goal, repr(one.draft.example.inputs)) for one in samples})


def _may_be_record(rows: Sequence[Sample]) -> bool:
    """One goal's row is that goal's record, whether or not it says so. A numbered one is always a record."""
    return _goals(rows) < 2 or any(map(str.isdigit, "".join(_own_words(rows[0].template))))


def _values(fields: Fields, samples: Sequence[Sample]) -> int:
    """How many different values the samples' slots held."""
    held = (tuple(fields.arguments(one.draft)[slot] for slot in slots.names(one.template)) for one in samples)
    return len({values for values in held if values})


def _segment(same: Sequence[str], drafts: Sequence[Draft]) -> str:
    segment = same[0]
    if len(set(same)) > 1 or REDACTED.search(segment) or segment.isdecimal():
        return ANY_SEGMENT
    if slots.names(segment) or len({draft.example.goal for draft in drafts}) > 1:
        return segment
    # With one goal to go by, an id or a record's own words may be that goal's.
    draft = drafts[0]
    data = [one.text for one in draft.values.values()] + [
        one.taken.name for one in draft.steps if one.taken.is_pick
    ]
    is_records = any(not telling_terms(segment).isdisjoint(telling_terms(text)) for text in data)
    return ANY_SEGMENT if is_records or any(opaque_words(segment)) else segment
