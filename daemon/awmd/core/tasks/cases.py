"""From the lessons of one wording to its contract and its ways, and to the reason if it cannot run alone."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial

from awmd.core.matching.needed import TYPING
from awmd.core.matching.wordings import look_of
from awmd.core.model.steps import Slot
from awmd.core.model.workflows import UNNAMED, Case, Way
from awmd.core.shared.contracts import Contract, WriteRule, items_of, label_of
from awmd.core.shared.templates import holds
from awmd.core.tasks import endings, patterns, rules, sharing
from awmd.core.tasks.addresses import Addresses
from awmd.core.tasks.context import Context
from awmd.core.tasks.decisions import Decisions, decisions_in, picks_a_record
from awmd.core.tasks.lessons import Lesson, remembered
from awmd.core.tasks.records import record_pages
from awmd.core.tasks.rules import Showing
from awmd.core.tasks.ways import Found, Ways, distinct
from awmd.core.tasks.wordings import Wording
from awmd.core.tasks.writes import Instance, Kind, Writes, is_alike, left_out, writes_in, writes_of
from awmd.core.text import slots
from awmd.core.text.words import quotations

_NO_WRITE = (
    "its runs made no write that can be checked, and gave no answer that"
    " stands on the page with the goal's values"
)


@dataclass
class Learned:
    case: Case
    # Those that it rests on.
    lessons: list[Lesson]
    # What its runs do not agree on. Later runs may.
    disagrees: bool = False
    # The way of its latest run that took over from an executor, or that healed.
    rescue: Way | None = None


def learned(wording: Wording, kin: Sequence[Lesson], owner: str | None, context: Context) -> Learned:
    """`kin` are the lessons of the task's other wordings. With no `owner`, it holds only what users share."""

    def of(lessons: Sequence[Lesson], kin: Sequence[Lesson] = ()) -> _Learning:
        return _Learning(wording, lessons, kin, owner, context)

    checked = [one for one in wording.lessons if one.example.source.is_checked]
    lessons = checked if len(checked) > 1 else wording.lessons
    whole = of(lessons, kin)
    if not whole.disagreement:
        return whole.result()
    # Where the executor could not make the taught write and the agent made another, the site has two designs.
    usual = [one for one in lessons if not one.example.is_rescue]
    if 1 < len(usual) < len(lessons) and not of(usual).disagreement:
        new = [one for one in lessons if one not in usual and of([*usual, one]).disagreement]
        old = of([one for one in lessons if one not in new])
        if not old.disagreement:
            newer = of(new).result() if len(new) > 1 else None
            return _both(newer, old.result()) if newer and not newer.case.why_not else old.result()
    # The latest runs may agree with each other and with none before them. Then the site has changed.
    for count in range(len(lessons) - 1, 1, -1):
        latest = of(lessons[-count:])
        if not latest.disagreement:
            has_changed = all(of([one, *lessons[-count:]]).disagreement for one in lessons[:-count])
            return (latest if has_changed else whole).result()
    return whole.result()


def _both(new: Learned, old: Learned) -> Learned:
    """The old design's best way follows the new one's ways, under its own contract."""
    kept = [
        way.model_copy(update={"contract": old.case.contract})
        for way in old.case.ways[:1]
        if not old.case.why_not
    ]
    return Learned(new.case.model_copy(update={"ways": (*new.case.ways, *kept)}), new.lessons)


def slot_for(name: str, wording: Wording, lessons: Sequence[Lesson]) -> Slot:
    having = [one for one in lessons if name in one.slots]
    values = (str(item[name]) for one in having for item in items_of(one.slots, name))
    lists = (
        next((step.evidence.options for step in one.steps if step.value == one.slots[name]), ())
        for one in having
    )
    # A list that differs from run to run is one of records, and may be one user's.
    options = set(lists) if len(having) > 1 else ()
    changes = {"joints": wording.joints.get(name), "options": min(options) if len(options) == 1 else ()}
    return look_of(name, values).model_copy(update=changes)


class _Learning:
    def __init__(
        self,
        wording: Wording,
        lessons: Sequence[Lesson],
        kin: Sequence[Lesson],
        owner: str | None,
        context: Context,
    ) -> None:
        self._wording, self._owner, self._context = wording, owner, context
        self._is_vouched_for = partial(context.sharing.is_vouched_for, owner=owner)
        self._decisions: Decisions = decisions_in(
            lessons, lambda text: self._is_vouched_for(text, lessons), kin
        )
        self._lessons = self._decisions.lessons
        self._answers, self._answering = endings.answer_rules(self._lessons)
        self._downloads = [
            (one, step.evidence.download)
            for one in self._lessons
            for step in one.steps[-1:]
            if step.evidence.download
        ]
        only_reads = bool(self._answers) or len(self._downloads) == len(self._lessons)
        self._writes: Writes = writes_of(self._lessons, kin, only_reads=only_reads)
        self._kin = [one for one in kin if all(self._like(kind, one) for kind in self._writes.main)]
        self._main = self._main_rules()
        self.disagreement = self._disagreement(self._main)

    def result(self) -> Learned:
        main, everyone = self._main, [*self._lessons, *self._kin]
        ways = Ways(self._lessons, everyone, self._writes, self._decisions.shown_at, self._is_vouched_for)
        found = self._ranked(ways)
        usable = [one for one in found if not one.fault]
        contract = self._contract(main, ways.addresses)
        disagreement = self.disagreement
        why_not = (
            disagreement
            or self._lack(contract, usable)
            or (None if usable else found[0].fault if found else sharing.NOT_SHARED)
        )
        best, rescue = self._best(usable or found[:1])
        case = Case(
            goals=(self._wording.text,) * bool(self._wording.text),
            slots=tuple(slot_for(name, self._wording, everyone) for name in self._wording.slots),
            unused_inputs=self._wording.unused_inputs,
            contract=contract,
            ways=best,
            why_not=why_not,
            is_compared=len(everyone) > 1,
            owner=self._owner,
        )
        return Learned(case, self._lessons, bool(disagreement), None if why_not else rescue)

    def _best(self, found: Sequence[Found]) -> tuple[tuple[Way, ...], Way | None]:
        """With the latest rescue's way, which is among them at once, however many are shorter."""
        live = [one for one in found if not self._context.is_gone(one.way)]
        backed = [
            one
            for one in live
            if self._context.are_enough(other.lesson for other in live if other.way == one.way)
        ]
        live = backed or live
        rescues = [one for one in self._lessons if one.example.is_rescue]
        rescued = [one for one in live if one.lesson in rescues[-1:]]
        best = distinct(one.way for one in (*live[:1], *rescued[:1], *live))
        return (*best, *self._context.gone_of(one.way for one in found)), rescued[0].way if rescued else None

    def _may_show(self, lessons: Sequence[Lesson]) -> Showing:
        if self._context.sharing.is_shared(lessons) or self._owner not in (None, UNNAMED):
            return "all"
        return "words" if self._owner else "none"

    @staticmethod
    def _like(kind: Kind, lesson: Lesson) -> Instance | None:
        return next((one for one in reversed(writes_in(lesson)) if is_alike(kind.instances[0], one)), None)

    def _with_kin(self, kind: Kind) -> Kind:
        """A preview may look like the task's write, and other wordings' writes must not pass for it."""
        if any(is_alike(kind.instances[0], main.instances[0]) for main in self._writes.main):
            return kind
        return Kind([*kind.instances, *filter(None, (self._like(kind, lesson) for lesson in self._kin))])

    def _main_rules(self) -> list[WriteRule]:
        """What follows the task's write in one step, with none of its values, may be a refresh."""
        writes, found = self._writes, []
        has_every_value = writes.carries() >= set(self._wording.slots)
        for kind in list(writes.main):
            is_alone = (
                not kind.each
                and sum(is_alike(one.instances[0], kind.instances[0]) for one in writes.main) == 1
            )
            kin = [one for lesson in self._kin if is_alone and (one := self._like(kind, lesson))]
            rule = rules.main_rule(kind, kin, self._may_show, has_every_value=has_every_value)
            follows = any(
                one.instances[0].step == kind.instances[0].step
                for one in writes.main[: writes.main.index(kind)]
            )
            if (
                follows
                and _unknown(rule)
                and not any(one.carried for one in kind.instances)
                and kind.method == "POST"
            ):
                writes.main.remove(kind)
                writes.pages_own.append(kind)
            else:
                found.append(rule)
        return found

    def _contract(self, main: Sequence[WriteRule], addresses: Addresses) -> Contract:
        writes, last, said = self._writes, self._writes.main[-1:], self._said()
        names = [patterns.without_numbers(patterns.sketch(one, name or "")) for one, name in self._downloads]
        passing = [rules.passing_rule(self._with_kin(kind), self._may_show) for kind in writes.passing]
        pages_own = [rules.pages_own_rule(self._with_kin(kind), self._may_show) for kind in writes.pages_own]
        is_asked = len(self._answering) == len(self._lessons) or not main
        # One run's lines may be one person's, and anyone may ask as the unnamed user.
        is_private = self._owner == UNNAMED and len(self._lessons) + len(self._kin) < 2
        return Contract(
            writes=tuple(main),
            passing=tuple(dict.fromkeys([*passing, *pages_own])),
            end=endings.end_of([*said, *self._said_in_kin(last)]) if said and not is_private else (),
            shown=endings.shown_values(said) if said else (),
            allows_error=any(kind == "error" for _, lines in said for kind, _ in lines),
            answers=self._answers if is_asked else (),
            download=patterns.common(names) if len(names) == len(self._lessons) else None,
            lists=tuple(self._wording.joints),
            records=record_pages(self._lessons, writes, addresses),
        )

    def _said(self) -> Sequence[tuple[Lesson, endings.Said]]:
        """What the page came to say after each run's last write."""
        last = self._writes.main[-1:]
        said = [
            (one, one.steps[kind.of(one)[-1].step].evidence.said) for kind in last for one in self._lessons
        ]
        return endings.without_false_claims(said)

    def _said_in_kin(self, kinds: Sequence[Kind]) -> list[tuple[Lesson, endings.Said]]:
        """For a wording with one run, they tell the site's words from that run's."""
        alike = (self._like(kind, one) for kind in kinds for one in self._kin if len(self._lessons) == 1)
        return [(one.lesson, one.lesson.steps[one.step].evidence.said) for one in alike if one]

    def _ranked(self, ways: Ways) -> list[Found]:
        """The shortest first, but not one that did more than every run did."""
        needed = set(self._wording.slots) - endings.tied_slots(self._answers)
        teaching = self._answering if self._answers and not self._writes.main else self._lessons
        current = [one for one in teaching if not self._writes.has_extras(one) or one.example.is_rescue]
        ways_of = cache(lambda lesson: list(ways.of(lesson, needed)))
        found = [one for lesson in current or teaching for one in ways_of(lesson)]
        shown = found
        if not self._owner:
            everyone = [(lesson, one.way) for lesson in self._lessons for one in ways_of(lesson)]
            shared = self._context.sharing.shared_ways(everyone, ways.addresses)
            shown = [one for one in found if one.way in shared]
        # A run may have found a field already set that most have to set.
        counts = Counter(name for one in self._lessons for name in _settings(one))
        usual = {name for name, count in counts.items() if 2 * count >= len(self._lessons)}
        return sorted(
            shown,
            key=lambda one: (
                bool(one.fault),
                has_twins(one.lesson),
                self._writes.has_extras(one.lesson),
                len(usual - _settings(one.lesson)),
                len(one.way.steps),
            ),
        )

    def _disagreement(self, main: Sequence[WriteRule]) -> str | None:
        if write := left_out(self._writes, self._lessons):
            return (
                f"only some of its runs sent {write.method} to that address:"
                " say in the goal what decides that"
            )
        if self._decisions.open:
            return f"the agent chose the {self._decisions.open[0]} itself: give it in the goal or the inputs"
        if any(picks_a_record(one) for kind in self._writes.main for one in kind.instances):
            return "the agent chose the record itself: name it in the goal or the inputs"
        if name := next(filter(None, map(_unknown, main)), None):
            label = label_of(name) if name.startswith("/") else f"the field {name}"
            return f"nothing accounts for {label} in its write: give its value in the goal or the inputs"
        if endings.are_at_odds(self._said()):
            return (
                "the site told its runs different things: report their outcomes, or let another run teach it"
            )
        return None

    def _lack(self, contract: Contract, usable: Sequence[Found]) -> str | None:
        instances = [one for kind in self._writes.main for one in kind.instances]
        if any(one.write.unreadable for one in instances):
            return (
                "its writes cannot be read, so they cannot be checked: only forms, JSON, GraphQL and text can"
            )
        if any(not rule.statuses for rule in contract.writes):
            return "no run saw the server answer its write: let a run wait for that before it ends"
        goes_on = any(not one.way.steps[-1].sends for one in usable if one.way.steps)
        is_only_a_search = all(rule.method == "GET" for rule in contract.writes) and (
            goes_on or not contract.writes
        )
        if is_only_a_search and not (contract.answers or contract.download):
            return _NO_WRITE
        if not contract.answers and all(map(endings.tells_more, self._lessons)):
            return "its answers do not stand on its last page: end a run on the page that shows the answer"
        if unread := _unread(self._wording, self._lessons):
            return (
                f"neither its steps nor its writes have the goal's {unread},"
                " which may be a condition: leave it out"
            )
        return None


def _unknown(rule: WriteRule) -> str | None:
    return next((field.name for field in rule.fields if field.sources == rules.UNKNOWN), None)


@remembered
def has_twins(lesson: Lesson) -> bool:
    """Where two slots have one value, or two fields of a form, a step may have been given the wrong one."""
    entered = {
        step.target: step.value
        for step in lesson.steps
        if step.action in TYPING and step.url == lesson.steps[-1].url
    }
    numbers = [value for value in entered.values() if value and value.isdecimal()]
    return len(set(lesson.slots.values())) < len(lesson.slots) or len(set(numbers)) < len(numbers)


@remembered
def _settings(lesson: Lesson) -> set[str]:
    """The fields of its last form that it set to something which its goal does not give."""
    steps = (
        one
        for one in lesson.steps
        if one.url == lesson.steps[-1].url and (one.action == "select" or one.checked is not None)
    )
    return {
        step.name
        for step in steps
        if not step.in_row and not slots.names(lesson.name_for(f"{step.name} {step.value}"))
    }


def _unread(wording: Wording, lessons: Sequence[Lesson]) -> str | None:
    """A number or a quotation among the wording's own words, of which some run shows no sign."""
    literals = slots.split(re.sub(r"[\"“„«'‘`]?(\{[\w-]+\})[\"”“»'’`]?", r"\1", wording.text))[0]
    # The goal may say on which site to begin.
    fixed = [re.sub(r"https?://[^\s/]+", " ", text) for text in literals]
    said = [text[start:end] for text in fixed for start, end in quotations(text)]
    said += [number for text in fixed for number in re.findall(r"(?<![\w.])\d+(?:\.\d+)?(?!\w)", text)]
    for lesson in lessons if not lessons[0].example.inputs else ():
        texts = [
            text
            for step in lesson.steps
            for text in (step.name, step.value or "", *(cell for _, cell in step.evidence.row))
        ]
        texts += [
            text
            for write in lesson.example.writes
            for one in write.fields
            for text in (one.value or "", *(name for _, name in one.names))
        ]
        texts += [
            text for place in lesson.example.places for text in (place.label, *place.row, *place.headings)
        ]
        for one in said:
            if not any(holds(text, one) or one in re.findall(r"\d+", text) for text in texts):
                return "quotation" if not one[0].isdigit() else "number"
    return None
