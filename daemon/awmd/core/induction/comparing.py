"""What two runs show that one cannot: a text that differs between them, in step with their goals."""

from collections.abc import Iterator
from itertools import pairwise, takewhile

from awmd.core.induction.drafts import DraftStep, draft_of
from awmd.core.induction.examples import Example, GoalValue, TakenStep
from awmd.core.induction.picks import is_typed, typing_before
from awmd.core.induction.values import said_in, without_guesses
from awmd.core.matching.steps import common, differences
from awmd.core.matching.targets import context_parts
from awmd.core.text import slots, urls
from awmd.core.text.words import places_of, plain, tokens, trimmed

_LONGEST_GAP = 6


def compared(new: Example, known: Example) -> tuple[Example, Example]:
    """Both, with the values that the comparison adds. `known` already belongs to a task."""
    new, known = _without_sites_own(new, known), _without_sites_own(known, new)
    ours, theirs = _Findings(new), _Findings(known)
    a, b = ours.draft.steps, theirs.draft.steps
    pairs = common(a, b, DraftStep.is_like)
    for one, other in pairs:
        _compare_like_steps(ours, a[one], theirs, b[other])
    for gap, other_gap in differences(pairs, len(a), len(b)):
        for one in gap[:_LONGEST_GAP]:
            alike = (b[other] for other in other_gap[:_LONGEST_GAP] if a[one].key[:2] == b[other].key[:2])
            any(_compare_names(ours, a[one], theirs, other) for other in alike)
    return ours.example(), theirs.example()


def _without_sites_own(example: Example, other: Example) -> Example:
    """A name or an option that another run used as well is the site's own, though both goals hold it."""
    names = {plain(step.name) for step in other.steps}
    options = {step.value for step in other.steps if step.action == "select"}
    same = [step.value or "" for step in example.steps if step.action == "select" and step.value in options]
    refuted = [
        value
        for value in example.values
        if (value.is_guess and plain(value.text) in names)
        or (not value.input and any(_is_part_of(value.text, option) for option in same))
    ]
    return without_guesses(example, refuted)


def _is_part_of(text: str, option: str) -> bool:
    """After other words, as "books" is in "Archive selected books"."""
    return any(start > 0 for start, _ in places_of(text, trimmed(option)))


class _Findings:
    def __init__(self, example: Example) -> None:
        self.draft = draft_of(example)
        self.goal = example.goal
        self._values = list(example.values)
        self._steps = list(example.steps)

    def value(self, text: str) -> GoalValue | None:
        """Nothing is guessed of a run that names its inputs."""
        known = next((one for one in self._values if one.text.casefold() == text.casefold()), None)
        return known or (None if self.draft.example.inputs else said_in(self.goal, text))

    def note(self, step: DraftStep, value: GoalValue | None, **changes: object) -> None:
        if value and value not in self._values:
            self._values.append(value)
        if (index := self.index_of(step)) is not None:
            self._steps[index] = self._steps[index].revised(**changes)

    def index_of(self, step: DraftStep) -> int | None:
        return next((at for at, one in enumerate(self.draft.example.steps) if one is step.taken), None)

    def follows_typing(self, step: DraftStep) -> TakenStep | None:
        index = self.index_of(step)
        return None if index is None else typing_before(self.draft.example.steps, index)

    def _note_further_items(self) -> None:
        """Like controls that were used right after one that a value names, and that the goal names too."""
        for at, (before, step) in enumerate(pairwise(self.draft.example.steps), 1):
            is_news = self._steps[at - 1].is_named_by_value and not before.is_named_by_value
            is_alike = (before.action, before.role, before.url) == (step.action, step.role, step.url)
            if is_news and is_alike and (value := self.value(trimmed(step.name))):
                self._values += [value] * (value not in self._values)
                self._steps[at] = step.revised(is_named_by_value=True, is_pick=False)

    def example(self) -> Example:
        old = self.draft.example
        self._note_further_items()
        is_same = (tuple(self._values), tuple(self._steps)) == (old.values, old.steps)
        return old if is_same else old.revised(values=tuple(self._values), steps=tuple(self._steps))


def _compare_like_steps(ours: _Findings, one: DraftStep, theirs: _Findings, other: DraftStep) -> None:
    may_hold_value = slots.names(other.texts.get("name")) or one.taken.name != other.taken.name
    if may_hold_value and not slots.names(one.texts.get("name")):
        _compare_names(ours, one, theirs, other)
    for text, other_text in _other_texts(one.taken, other.taken):
        values = [
            side.value(part) for side, part in zip((ours, theirs), _middles(text, other_text), strict=True)
        ]
        if all(values) and not (ours.value(text) or theirs.value(other_text)):
            ours.note(one, values[0])
            theirs.note(other, values[1])
    for number, other_number in _counts(ours, one.taken, theirs, other.taken):
        ours.note(one, ours.value(number), counted_by=number)
        theirs.note(other, theirs.value(other_number), counted_by=other_number)
        break


def _compare_names(ours: _Findings, one: DraftStep, theirs: _Findings, other: DraftStep) -> bool:
    if one.taken.action == "goto":
        _compare_like_steps(ours, one, theirs, other)
        return False
    if value := _in_slot_of(other.texts.get("name", ""), one.taken.name, ours):
        ours.note(one, value, is_named_by_value=True, is_pick=False)
        return True
    middle, other_middle = _middles(one.taken.name, other.taken.name)
    value, other_value = ours.value(middle), theirs.value(other_middle)
    if value and other_value and _may_vary(ours, one, value, theirs, other, other_value):
        ours.note(one, value, is_named_by_value=True, is_pick=False)
        theirs.note(other, other_value, is_named_by_value=True, is_pick=False)
        return True
    if _are_results(ours, one, theirs, other):
        ours.note(one, None, is_pick=True)
        theirs.note(other, None, is_pick=True)
        return True
    return False


def _in_slot_of(template: str, name: str, ours: _Findings) -> GoalValue | None:
    """The goal's value that stands in a name where the task's own name has its one slot."""
    literals, names = slots.split(template)
    if len(names) != 1 or not (name.startswith(literals[0]) and name.endswith(literals[1])):
        return None
    return ours.value(trimmed(name[len(literals[0]) : len(name) - len(literals[1])]))


def _may_vary(
    ours: _Findings,
    one: DraftStep,
    value: GoalValue,
    theirs: _Findings,
    other: DraftStep,
    other_value: GoalValue,
) -> bool:
    """Goals name commands too. "Ship order 7" and "Delete order 8" are two tasks, and not two values."""
    if value in ours.draft.values.values() and other_value in theirs.draft.values.values():
        return True
    if value.text.isdecimal() and other_value.text.isdecimal():
        return True
    is_last = one is ours.draft.steps[-1]
    if one.taken.role in ("button", "menuitem") and (is_last or one.taken.changes_data is not False):
        is_data = one.taken.in_row and not one.taken.has_namesakes
        if not is_data:
            return False
    if one.taken.has_namesakes and one.taken.in_row:
        return False
    before = _token_before(ours.goal, value)
    return bool(before) and before == _token_before(theirs.goal, other_value)


def _token_before(goal: str, value: GoalValue) -> str:
    """Empty for what opens a goal, which is often its verb."""
    start, _ = next(iter(places_of(value.said, goal)), (0, 0))
    return "".join(token.text for token in tokens(goal[:start])[-1:])


def _are_results(ours: _Findings, one: DraftStep, theirs: _Findings, other: DraftStep) -> bool:
    """Two links that two searches brought up, each of which the other's page lacks."""
    typed, other_typed = ours.follows_typing(one), theirs.follows_typing(other)
    if not (typed and other_typed) or typed.value == other_typed.value or one is ours.draft.steps[-1]:
        return False
    return one.taken.page_has(other.taken.target) is other.taken.page_has(one.taken.target) is False


def _other_texts(one: TakenStep, other: TakenStep) -> Iterator[tuple[str, str]]:
    if one.value and other.value and is_typed(one):
        yield one.value, other.value
    elif one.action == "goto":
        yield from zip(urls.segments(one.value or ""), urls.segments(other.value or ""), strict=False)
    theirs = dict(context_parts(other.context))
    yield from ((text, theirs[kind]) for kind, text in context_parts(one.context) if kind in theirs)


def _middles(text: str, other: str) -> tuple[str, str]:
    """What is left of two texts without the tokens that both begin and end with."""
    both = tokens(text), tokens(other)
    spelled = [[token.text for token in side] for side in both]
    head = _shared_start(*spelled)
    tail = _shared_start(*(side[head:][::-1] for side in spelled))
    left = [side[head : len(side) - tail] for side in both]
    if not all(left):
        return "", ""
    return text[left[0][0].start : left[0][-1].end], other[left[1][0].start : left[1][-1].end]


def _shared_start(one: list[str], other: list[str]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))))


def _counts(
    ours: _Findings, one: TakenStep, theirs: _Findings, other: TakenStep
) -> Iterator[tuple[str, str]]:
    """Numbers in the two goals that differ as much as the times that the step was taken."""
    if one.times != other.times or other.counted_by:
        for number in _numbers(ours):
            for other_number in [other.counted_by] if other.counted_by else _numbers(theirs):
                if int(number) - one.times == int(other_number) - other.times:
                    yield number, other_number


def _numbers(side: _Findings) -> list[str]:
    texts = [value.text for value in side.draft.example.values if value.input] or [
        token.text for token in tokens(side.goal)
    ]
    return [text for text in texts if text.isdecimal() and len(text) <= 2][:10]
