"""Stretches of one run that led nowhere: wrong turns, rounds of links, and searches that were tried again."""

from collections.abc import Sequence
from itertools import pairwise
from urllib.parse import parse_qsl

from awmd.core.induction.step_facts import (
    is_named,
    looks_same,
    only_leads_on,
    place_of,
    stands_on,
)
from awmd.core.matching.steps import step_key
from awmd.core.model.evidence import JudgedRun
from awmd.core.text import urls
from awmd.core.text.words import places_of, words

_LONGEST_DETOUR = 12


def without_detours(run: JudgedRun, kept: list[int], said: set[str]) -> list[int]:
    kept, position = _without_loops(run, _without_retried_searches(run, kept)), 0
    while position < len(kept) - 1:
        if length := _detour_at(run, kept, position, said):
            del kept[position : position + length]
            position = max(0, position - 1)
        else:
            position += 1
    return kept


def _without_retried_searches(run: JudgedRun, kept: list[int]) -> list[int]:
    """Words of the agent's own that went into an address, and were typed over with no result used."""
    unused: set[int] = set()
    for typing, sending, following in zip(kept, kept[1:], kept[2:], strict=False):
        typed, sent, again = (run.steps[at] for at in (typing, sending, following))
        is_again = typed.action == again.action == "fill" and typed.target == again.target
        if is_again and typed.value and not sent.changes_data and not places_of(typed.value, run.goal):
            asked = (text for _, text in parse_qsl(urls.parse(again.url or "").query))
            unused.update((typing, sending) if typed.value in asked else ())
    return [index for index in kept if index not in unused]


def _without_loops(run: JudgedRun, kept: list[int]) -> list[int]:
    """Links that led round to a step that had been taken, with the same page before it and after it."""
    left: list[tuple[int, int]] = []
    for index, following in pairwise(kept):
        step = run.steps[index]
        for back, (earlier, next_to_it) in enumerate(reversed(left[-_LONGEST_DETOUR:]), 1):
            if not only_leads_on(run.steps[earlier]) or run.steps[earlier].has_namesakes:
                break
            is_same = back > 1 and step.target == run.steps[earlier].target and step.changed
            if is_same and looks_same(run, earlier, index) and looks_same(run, next_to_it, following):
                del left[-back:]
                break
        left.append((index, following))
    return [index for index, _ in left] + kept[-1:]


def _detour_at(run: JudgedRun, kept: Sequence[int], start: int, said: set[str]) -> int:
    """The length of the longest stretch from here that the step after it did not need."""
    length = 0
    # A turn that was taken from a menu goes only with the step that opened it.
    is_from_menu = start > 0 and run.steps[kept[start - 1]].folds
    for end in range(start + 1, min(start + _LONGEST_DETOUR, len(kept) - 1) + 1):
        step = run.steps[kept[end - 1]]
        is_dismissal = step.changes_data is False and step.action == "click"
        if not (only_leads_on(step) or is_dismissal) or is_named(step, said):
            break
        stretch = kept[start:end]
        if _came_back(run, stretch, kept[end]) or (
            not is_from_menu and _was_wrong_turn(run, stretch, kept[end])
        ):
            length = end - start
    return length


def _came_back(run: JudgedRun, stretch: Sequence[int], following: int) -> bool:
    first, last = run.steps[stretch[0]], run.steps[stretch[-1]]
    if len(stretch) < 2 or place_of(first) != place_of(run.steps[following]):
        return False
    # A step that showed no effect has none that could be seen to be undone.
    if any(looks_same(run, one, other) for one, other in pairwise([*stretch, following])):
        return False
    if last.action == "back":
        return bool(first.url) and all(run.steps[index].url != first.url for index in stretch[1:])
    # A link that leads back by itself may have done something on the way, as "Void order" does.
    is_by_menu = last.action == "goto" or stands_on(run, stretch[-1], stretch[0])
    return (is_by_menu or last.changes_data is False) and looks_same(run, stretch[0], following)


def _was_wrong_turn(run: JudgedRun, stretch: Sequence[int], following: int) -> bool:
    """The next step is in the site's own menu, so it could have been taken before these."""
    step, steps = run.steps[following], [run.steps[index] for index in stretch]
    if not (step.target and steps[0].action != "back" and all(map(only_leads_on, (*steps, step)))):
        return False
    if steps[-1].folds:
        return False
    if not all(stands_on(run, following, index) for index in stretch) or step.has_namesakes or step.in_row:
        return False
    if any(
        one.in_row or (step_key(one) == step_key(step) and not one.folds) or _only_leafs(run, index)
        for index, one in zip(stretch, steps, strict=True)
    ):
        return False
    # A link such as "New issue" stands on many pages, and leads on from the one that it is on.
    later = [one.url for one in run.steps[following + 1 :]] + [run.final_url]
    reached = next((url for url in later if url != step.url), None)
    visited = {word for one in (*steps[1:], step) for word in _address_words(one.url)}
    return bool(reached) and not (visited - _address_words(steps[0].url)) & _address_words(reached)


def _only_leafs(run: JudgedRun, index: int) -> bool:
    """To another part of the same list, where the agent may have read what it needed."""
    here, there = (urls.parse(run.steps[at].url or "") for at in (index, index + 1))
    return here.page == there.page and here.query != there.query


def _address_words(url: str | None) -> set[str]:
    address = urls.parse(url or "")
    return set(words(f"{address.page} {address.query}"))
