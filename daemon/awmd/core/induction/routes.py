"""The steps of a task, from several of its examples: which are needless, and which are optional."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, field
from functools import lru_cache

from awmd.core.induction.drafts import Draft, DraftStep
from awmd.core.induction.step_facts import only_leads_on
from awmd.core.matching.steps import common, differences
from awmd.core.text import slots, urls
from awmd.core.text.words import places_of, trimmed


@dataclass(eq=False)
class Column:
    """One step of the route, as each example took it."""

    step: DraftStep
    draft: Draft
    members: dict[Draft, DraftStep] = field(default_factory=dict)
    # The members that came to it by a detour, and so perhaps on another page.
    strayed: set[Draft] = field(default_factory=set)
    optional: bool = False
    # The column whose value this one belongs to, where some goals leave that value out.
    needs: "Column | None" = None


@dataclass
class Route:
    base: Draft
    columns: list[Column]
    # The examples that took it, but for steps that they had a reason to leave out.
    followers: list[Draft]
    # Those of them that took no further step, other than a harmless detour.
    exact: list[Draft]

    @property
    def settings(self) -> set[Hashable]:
        return {column.step.setting for column in self.columns}


def route_of(base: Draft, trusted: Collection[Draft], everyone: Sequence[Draft]) -> Route:
    """Begins with a way that is known to work, and changes it only where another success gives a reason."""
    columns = [Column(step, base) for step in base.steps]
    peers = [draft for draft in everyone if draft != base and ends_alike(base, draft)]
    witnesses = [draft for draft in peers if draft in trusted and not draft.example.is_altered]
    habits = habits_of([base, *witnesses])
    for draft in witnesses:
        columns = _shortened(columns, draft, habits)
    for draft in witnesses:
        columns = _extended(columns, draft, base)
    route = Route(base, columns, [], [])
    # First those that gave steps, which the excuses of the others refer to.
    for draft in dict.fromkeys(
        [*(column.draft for column in reversed(columns) if column.draft != base), base, *peers]
    ):
        _join(route, draft, habits, is_trusted=draft in trusted)
    if not all(column.draft in column.members for column in columns) or base not in route.followers:
        # An example that added a step does not follow the rest, so the base stands alone.
        return route_of(base, [base], everyone)
    # A dialog that was there from the start only stood in the way.
    columns[0].optional |= len(columns) > 1 and _clears_the_way(columns[0].step, columns[1].step)
    return route


def habits_of(drafts: Iterable[Draft]) -> set[Hashable]:
    """Settings that several runs made. A success without one may have found it made, or had no need."""
    made = {(setting, draft.example.source.fingerprint) for draft in drafts for setting in draft.settings}
    return {setting for setting, runs in Counter(setting for setting, _ in made).items() if runs > 1}


def ends_alike(one: Draft, other: Draft) -> bool:
    return one.steps[-1].is_like(other.steps[-1])


def _pairs(columns: Sequence[Column], draft: Draft) -> Sequence[tuple[int, int]]:
    return _aligned(tuple(column.step for column in columns), tuple(draft.steps))


@lru_cache(maxsize=2048)
def _aligned(ours: Sequence[DraftStep], theirs: Sequence[DraftStep]) -> Sequence[tuple[int, int]]:
    """The last steps are alike, and belong together whatever like steps come before."""
    pairs = common(ours[:-1], theirs[:-1], DraftStep.is_like)
    if any(bool(ours[at].slots) != bool(theirs[other].slots) for at, other in pairs):
        # Of two searches, the one for the goal's value is the task's.
        stricter = common(
            ours[:-1], theirs[:-1], lambda a, b: bool(a.slots) == bool(b.slots) and a.is_like(b)
        )
        pairs = max(stricter, pairs, key=len)
    return *pairs, (len(ours) - 1, len(theirs) - 1)


def _gaps(columns: Sequence[Column], draft: Draft) -> list[tuple[range, range]]:
    return differences(_pairs(columns, draft), len(columns), len(draft.steps))


def _shortened(columns: list[Column], draft: Draft, habits: Set[Hashable]) -> list[Column]:
    """Without the stretches that this success went straight past."""
    needless: set[int] = set()
    for ours, theirs in _gaps(columns, draft):
        skipped, arrival = [columns[at] for at in ours], draft.steps[theirs.stop]
        if theirs or _began_later(columns, ours, draft) or any(column.step.slots for column in skipped):
            continue
        if (habits - draft.settings.keys()).isdisjoint(one.step.setting for one in skipped) and not any(
            _is_in_state(one.step, arrival) or _is_in_the_way(one.step, arrival) or _is_asked_for(one)
            for one in skipped
        ):
            needless.update(ours)
    return [column for at, column in enumerate(columns) if at not in needless]


def _extended(columns: list[Column], draft: Draft, base: Draft) -> list[Column]:
    """With the steps that only this success had reason to take."""
    if not (gaps := _gaps(columns, draft)):
        return columns
    extended = list(columns)
    shared = {slot for _, at in _pairs(columns, draft) for slot in draft.steps[at].slots}
    for ours, theirs in reversed(gaps):
        extra, arrival = [draft.steps[at] for at in theirs], columns[ours.stop].step
        gives_more = any(slot not in shared for step in extra for slot in step.slots)
        is_field = (
            gives_more
            and (_is_variation(base, draft) or base.gives_values_of(draft))
            and _is_offered(extra[0], arrival)
        )
        if not (is_field or (not ours and _searches_for(extra, draft.steps[theirs.stop]))):
            extra = [step for step in extra if _is_in_state(step, arrival) or _is_in_the_way(step, arrival)]
        extended[ours.stop : ours.stop] = [Column(step, draft) for step in extra]
    return extended


def _join(route: Route, draft: Draft, habits: Set[Hashable], *, is_trusted: bool) -> None:
    columns, pairs = route.columns, _pairs(route.columns, draft)
    gaps = differences(pairs, len(columns), len(draft.steps))
    excuses = [
        excuse for ours, theirs in gaps for excuse in _excuses(columns, ours, draft, draft.steps[theirs.stop])
    ]
    further = (habits & draft.settings.keys()) - route.settings
    if len(excuses) < sum(len(ours) for ours, _ in gaps) or further:
        return
    if not is_trusted and any(
        optional > one.optional or (needs and not one.needs) for one, optional, needs in excuses
    ):
        return
    for column, optional, needs in excuses:
        column.optional |= optional
        column.needs = column.needs or needs
    for at, own in pairs:
        columns[at].members[draft] = draft.steps[own]
    for ours, theirs in gaps:
        columns[ours.stop].strayed.update([draft] if theirs else [])
    route.followers.append(draft)
    if all(_is_harmless(draft, theirs) for _, theirs in gaps):
        route.exact.append(draft)


def _excuses(
    columns: Sequence[Column], ours: range, draft: Draft, arrival: DraftStep
) -> Iterator[tuple[Column, bool, Column | None]]:
    """Each skipped step that the example had reason to skip: whether it is optional, and what it needs."""
    skipped = [columns[at] for at in ours]
    is_offered = bool(skipped) and _is_offered(skipped[0].step, arrival)
    valued = [column for column in skipped if is_offered and _is_left_out(column, columns, skipped, draft)]
    began_later = _began_later(columns, ours, draft) and not any(column.step.slots for column in skipped)
    following = columns[ours.stop].members.get(skipped[0].draft) if skipped else None
    was_in_sight = following is not None and _searches_for([column.step for column in skipped], following)
    for at, column in enumerate(skipped):
        # What opens a drop-down comes before its value, and what confirms a suggestion after it.
        nearest = min(
            valued, key=lambda one: (abs(skipped.index(one) - at), -skipped.index(one)), default=None
        )
        # The goal gave the value, so the record had it already.
        was_set = column.step.slots and column.step.taken.sets_a_field and draft.gives_values_of(column.draft)
        if began_later or was_in_sight or was_set or _is_in_state(column.step, arrival):
            yield column, False, None
        elif _is_in_the_way(column.step, arrival):
            yield column, True, None
        elif nearest and (not column.step.slots or column in valued):
            yield column, False, nearest


def _is_left_out(column: Column, columns: Sequence[Column], skipped: Sequence[Column], draft: Draft) -> bool:
    """Whether the column's value is one that this goal does not give."""
    kept = (
        one.members.get(column.draft) or (one.step if one.draft == column.draft else None)
        for one in columns
        if one not in skipped
    )
    elsewhere = {slot for step in kept if step for slot in step.slots}
    is_own_value = bool(column.step.slots) and elsewhere.isdisjoint(column.step.slots)
    return is_own_value and _is_variation(column.draft, draft) and not draft.gives_values_of(column.draft)


def _is_variation(one: Draft, other: Draft) -> bool:
    """Whether two goals may ask for one task with other fields, rather than share only a Save button."""
    if one.fixed_words == other.fixed_words and one.given_inputs == other.given_inputs:
        return False
    if one.example.task and one.example.task == other.example.task:
        return True
    entered = [{step.key for step in draft.steps if step.slots} for draft in (one, other)]
    return bool(entered[0] & entered[1])


def _is_offered(step: DraftStep, arrival: DraftStep) -> bool:
    """Whether the other run could have taken it. Another page that lacks the field holds another form."""
    return step.taken.url == arrival.taken.url or arrival.taken.page_has(step.taken.target) is not False


def _began_later(columns: Sequence[Column], ours: range, draft: Draft) -> bool:
    """On a later page of the route, which says nothing of the steps that lead there."""
    pages = [
        urls.segments(step.taken.url or "")
        for step in (columns[0].step, draft.steps[0], columns[ours.stop].step)
    ]
    return bool(ours) and ours.start == 0 and pages[0] != pages[1] == pages[2]


def _searches_for(steps: Sequence[DraftStep], choice: DraftStep) -> bool:
    """Whether they type the value that the next step chooses by, which else is in sight by luck."""
    typed = {slot for step in steps for slot in slots.names(step.texts.get("value"))}
    chosen = {slot for field, text in choice.texts.items() if field != "value" for slot in slots.names(text)}
    return bool(typed) and typed <= chosen and sum(bool(step.slots) for step in steps) == 1


def _is_in_state(step: DraftStep, arrival: DraftStep) -> bool:
    """Whether the other run found the box or the list as this step leaves it."""
    taken, there = step.taken, arrival.taken
    if step.slots or not there.page_has(taken.target):
        return False
    if taken.checked is None:
        return taken.action == "select" and there.page_has_ticked(taken.value or "")
    return there.page_has_ticked(taken.name) == taken.checked


def _is_in_the_way(step: DraftStep, arrival: DraftStep) -> bool:
    """Whether it clears a dialog or a banner that the other run did not meet."""
    taken = step.taken
    is_banner = taken.role == "button" and taken.page_has(arrival.taken.target) and not taken.in_row
    stays = taken.action == "click" and not (step.slots or taken.is_decisive) and taken.next_url == taken.url
    return (
        bool(stays and (taken.closes_dialog or is_banner)) and arrival.taken.page_has(taken.target) is False
    )


def _clears_the_way(step: DraftStep, following: DraftStep) -> bool:
    return step.taken.closes_dialog and not step.slots and "dialog" not in following.texts


def _is_asked_for(column: Column) -> bool:
    """A box that the goal names stays, though one success did without it."""
    taken = column.step.taken
    return taken.checked is not None and bool(places_of(trimmed(taken.name), column.draft.example.goal))


def _keeps_query(rest: Sequence[DraftStep]) -> bool:
    """Whether these steps stay on their first page, or carry its query on. Else it only named that page."""
    here = rest[0].taken
    left = next((step.taken for step in rest if step.taken.url != here.url), None)
    if left is None:
        return True
    before, after = (set(urls.parse(url or "").query.split("&")) for url in (here.url, left.url))
    return bool(before & after - {""})


def _is_harmless(draft: Draft, extra: range) -> bool:
    """Whether these steps only looked at other pages."""
    steps = [draft.steps[at] for at in extra]
    if not steps:
        return True
    first, arrival = steps[0].taken, draft.steps[extra.stop].taken
    if any(step.slots or step.taken.changes_data for step in steps):
        return False
    has_other_query = urls.parse(first.url or "").query != urls.parse(arrival.url or "").query
    is_same_path = urls.segments(first.url or "") == urls.segments(arrival.url or "")
    if is_same_path and has_other_query and _keeps_query(draft.steps[extra.stop :]):
        return False  # They filtered or sorted the page.
    if has_other_query or not is_same_path:
        # The next control is in the site's own menu or header, so no other page was needed for it.
        later = draft.steps[extra.stop + 1 :] or draft.steps[-1:]
        is_everywhere = first.page_has(arrival.target) and any(
            one.taken.page_has(arrival.target) for one in later
        )
        is_unasked = not any(places_of(trimmed(one.taken.name), draft.wording) for one in steps)
        is_unasked &= all(only_leads_on(one.taken) for one in steps)
        return bool(is_everywhere) and is_unasked
    if all(only_leads_on(step.taken) for step in steps) and steps[-1].taken.changes_data is False:
        return any(step.taken.next_url != first.url for step in steps)
    sets_something = any(
        step.taken.checked or step.taken.value or step.taken.role == "button" for step in steps
    )
    is_restored = bool(first.controls) and sorted(first.controls.split(",")) == sorted(
        arrival.controls.split(",")
    )
    return only_leads_on(first) and len(steps) > 1 and is_restored and not sets_something
