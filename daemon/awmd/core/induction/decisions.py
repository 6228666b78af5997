"""Whether a task holds a decision: one request, which successes have answered with different choices."""

from collections.abc import Iterator, Sequence

from awmd.core.induction.drafts import Draft, DraftStep
from awmd.core.induction.routes import Route, ends_alike, habits_of
from awmd.core.induction.values import CHOICE_ROLES
from awmd.core.matching.steps import common, differences
from awmd.core.retrieval.arguments import request_marks


def has_decision(route: Route, everyone: Sequence[Draft]) -> bool:
    """A workflow would always choose the same, and no check of its steps or its end would notice."""
    is_checked = route.base.example.is_checked
    trusted = [one for one in everyone if one.example.is_checked >= is_checked]
    rivals = (one for one in trusted if one not in route.followers)
    return _differ_in_a_setting(route, trusted) or any(
        _chose_otherwise(ours, rival)
        for rival in rivals
        for ours in [one for one in route.exact if _request(one) == _request(rival)][:1]
    )


def doubts(route: Route, everyone: Sequence[Draft]) -> tuple[str, ...]:
    """What only the requests had whose runs set a further field."""
    own = route.settings
    plain, further = set[str](), set[str]()
    for draft in (one for one in everyone if ends_alike(one, route.base)):
        (plain if draft.settings.keys() <= own else further).update(marks_of_request(draft))
    return tuple(sorted(further - plain))


def marks_of_request(draft: Draft) -> Iterator[str]:
    return request_marks(
        draft.wording, _inputs_beside_steps(draft), (value.text for value in draft.values.values())
    )


def _inputs_beside_steps(draft: Draft) -> dict[str, object]:
    used = {value.input for value in draft.values.values()}
    return {name: given for name, given in draft.example.inputs.items() if name not in used}


def _differ_in_a_setting(route: Route, drafts: Sequence[Draft]) -> bool:
    """Several runs set a field that others left alone, which may depend on a value or on the record."""
    requests = list(map(_request, route.exact))
    alike = [one for one in drafts if ends_alike(one, route.base) and _request(one) in requests]
    own = route.settings
    for habit in habits_of(alike):
        setters = [one for one in alike if habit in one.settings]
        target, times = setters[0].settings[habit].taken.target, [one.example.at for one in setters]
        for other in alike:
            is_excused = habit in other.settings or (habit in own and other in route.followers)
            # A field that came or went with a redesign is on no page of the runs before or after.
            could_have = min(times) < other.example.at < max(times) or any(
                step.taken.page_has(target) for step in other.steps
            )
            if could_have and not is_excused:
                return True
    return False


def _request(draft: Draft) -> object:
    """What was asked, apart from the values that the steps use."""
    return draft.example.task or draft.fixed_words, _inputs_beside_steps(draft)


def _chose_otherwise(ours: Draft, theirs: Draft) -> bool:
    notices = [[draft.template(line) for line in draft.example.appeared[:1]] for draft in (ours, theirs)]
    has_same_effect = notices[0] == notices[1]
    if not (ends_alike(ours, theirs) or has_same_effect) and _are_alternatives(
        ours.steps[-1], theirs.steps[-1]
    ):
        return True
    return any(_are_alternatives(one, other) and _sets_something(one) for one, other in _apart(ours, theirs))


def _apart(ours: Draft, theirs: Draft) -> Iterator[tuple[DraftStep, DraftStep]]:
    """Pairs of steps that stand in one another's place, before the last."""
    ones, others = ours.steps[:-1], theirs.steps[:-1]
    for gap, other_gap in differences(common(ones, others, DraftStep.is_like), len(ones), len(others)):
        yield from ((ones[at], others[other]) for at in gap for other in other_gap)


def _are_alternatives(one: DraftStep, other: DraftStep) -> bool:
    """Each run had the other's control before it, so no redesign explains the difference."""
    ours, theirs = one.taken, other.taken
    is_choice = ours.role == theirs.role and not (one.slots or other.slots)
    return bool(is_choice and ours.page_has(theirs.target) and theirs.page_has(ours.target))


def _sets_something(step: DraftStep) -> bool:
    return bool(step.taken.changes_data) or step.taken.checked is not None or step.taken.role in CHOICE_ROLES
