"""Which steps of one run stay. A step goes only on evidence, and never for its name."""

from collections.abc import Sequence
from itertools import pairwise
from urllib.parse import parse_qsl

from awmd.core.matching.steps import step_key
from awmd.core.model.evidence import JudgedRun, JudgedStep, PageDigest
from awmd.core.model.lines import FIELD_ROLES
from awmd.core.text import urls
from awmd.core.text.words import places_of, telling_terms, trimmed, words

# Beyond this a run is not read. It is far past the longest workflow.
MAX_RUN_STEPS = 200
_IDLE = ("scroll", "wait")
_NEEDS_TARGET = ("click", "hover", "check", "select")
_LEADS_ON = ("link", "tab", "menuitem", "treeitem")
_BOXES = ("checkbox", "radio", "switch")
_LONGEST_DETOUR = 12


def effective(steps: Sequence[JudgedStep]) -> list[int]:
    """The indexes of the steps that did something, or may have."""
    following = [*steps[1:], None]
    return [
        index
        for index, (step, after) in enumerate(zip(steps[:MAX_RUN_STEPS], following, strict=False))
        if step.action not in _IDLE
        and (step.target or step.action not in _NEEDS_TARGET)
        and not _failed(step, after)
    ]


def direct(run: JudgedRun) -> list[int]:
    """`effective`, less what changed nothing, was typed over, or was undone."""
    said = _said_in(run)
    kept = _without_idle(run, _without_toggled_back(run, effective(run.steps)), said)
    kept = _without_overwritten(run, _without_unused_menus(run, kept, said))
    kept = _without_loops(run, _without_retried_searches(run, _with_what_was_meant(run, kept)))
    position = 0
    while position < len(kept) - 1:
        if length := _detour_at(run, kept, position, said):
            del kept[position : position + length]
            position = max(0, position - 1)
        else:
            position += 1
    return kept


def abandoned(run: JudgedRun, kept: Sequence[int]) -> int:
    """How many of the first kept steps a stopped call took, where the agent then began again."""
    stops = run.memory.stops if run.memory else ()
    if not stops:
        return 0
    if any(step.workflow for step in run.steps):
        count = next(
            (at for at, index in enumerate(kept) if run.steps[index].workflow != stops[0].workflow), 0
        )
    else:
        count = sum(index < stops[0].step for index in kept)
    if not 0 < count < len(kept):
        return 0
    called, rest = ([run.steps[index] for index in part] for part in (kept[:count], kept[count:]))
    typed = telling_terms(run.goal) & telling_terms(" ".join(step.value or "" for step in called))
    # What was typed for the goal, and never again, was of use.
    is_of_no_use = all(any(_is_named(step, {term}) for step in rest) for term in typed)
    return count if is_of_no_use and _stands_on(run, kept[count], kept[0]) else 0


def only_leads_on(step: JudgedStep) -> bool:
    """Whether it opens a page or a menu, and there is no sign that it does more."""
    if step.changes_data:
        return False
    role = step.target.role if step.target else ""
    return step.action in ("goto", "back", "hover") or (
        step.action == "click" and (role in _LEADS_ON or step.folds)
    )


def _failed(step: JudgedStep, after: JudgedStep | None) -> bool:
    """An error alone says little: most clicks that report a timeout did their work."""
    if not step.error or step.changed or step.changes_data:
        return False
    is_retried = after is not None and after.target == step.target
    stayed = after is not None and bool(step.url) and after.url == step.url
    return step.changed is False or is_retried or stayed


def _without_toggled_back(run: JudgedRun, kept: list[int]) -> list[int]:
    """A control that changed the page, and changed it back when it was clicked again."""
    left: list[int] = []
    for index, following in zip(kept, [*kept[1:], None], strict=False):
        one, again = run.steps[left[-1] if left else index], run.steps[index]
        is_again = bool(left) and one.action == again.action == "click" and one.target == again.target
        is_silent = one.changes_data is again.changes_data is False
        if is_again and is_silent and one.changed and following and _looks_same(run, left[-1], following):
            left.pop()
        else:
            left.append(index)
    return left


def _without_idle(run: JudgedRun, kept: list[int], said: set[str]) -> list[int]:
    def is_idle(index: int, following: int) -> bool:
        step, after = run.steps[index], run.steps[following]
        is_chord = step.action == "press" and "+" in (step.value or "") and after.action == "fill"
        if not (step.target and (step.action in ("click", "hover") or is_chord)) or step.changes_data:
            return False
        if step.target.role in FIELD_ROLES and after.target == step.target and after.value:
            return step.page is not None
        # A snapshot need not show what a button, a chip or an entry of an open list has switched.
        arrival = next(at for at in kept if _place(run.steps[at]) == _place(step))
        may_have_switched = not (step.error or (only_leads_on(step) and _looks_same(run, arrival, index)))
        # Keys with no target go to what was clicked.
        is_for_keys = not after.target
        return _looks_same(run, index, following) and not (
            may_have_switched or is_for_keys or _is_named(step, said)
        )

    return [index for index, following in pairwise(kept) if not is_idle(index, following)] + kept[-1:]


def _without_unused_menus(run: JudgedRun, kept: list[int], said: set[str]) -> list[int]:
    """Menus that were opened, and closed or left, with none of their entries used."""
    unused: set[int] = set()
    # The entries that each open menu brought into view, by the step that opened it.
    opened: dict[int, set[tuple[str, str]]] = {}
    for index, following in pairwise([*kept, *kept[-1:]]):
        step = run.steps[index]
        for opener in [one for one, entries in opened.items() if (step.role, step.name) in entries][-1:]:
            unused.discard(opener)
        before, after = (run.page_at(run.steps[at].page) for at in (index, following))
        if not (step.folds and before and after) or step.changes_data or _is_named(step, said):
            continue
        if entries := set(after.controls) - set(before.controls):
            opened[index] = entries
            unused.add(index)
        elif any(run.steps[one].target == step.target and one in unused for one in opened):
            unused.add(index)
    return [index for index in kept if index not in unused or index == kept[-1]]


def _without_overwritten(run: JudgedRun, kept: list[int]) -> list[int]:
    """A field that is filled again, with nothing but other fields in between."""
    left: list[int] = []
    filled: dict[object, int] = {}
    for index in kept:
        step = run.steps[index]
        if step.action != "fill" or not step.target or step.changes_data:
            filled = {}
        elif step.target.name or step.target.context:
            if not step.has_namesakes and (step.target, step.url) in filled:
                left.remove(filled[step.target, step.url])
            filled[step.target, step.url] = index
        left.append(index)
    return left


def _with_what_was_meant(run: JudgedRun, kept: list[int]) -> list[int]:
    """A box that refused a click is then set through its label, which by itself does not say which box."""
    left: list[int] = []
    for before, index in pairwise([-1, *kept]):
        step = run.steps[index]
        if step.action == "click" and not step.name:
            refused = [
                at for at in range(before + 1, index) if run.steps[at].error and run.steps[at].role in _BOXES
            ]
            left += [
                at for at in refused[-1:] if before < 0 or run.steps[at].target != run.steps[before].target
            ]
        left.append(index)
    return left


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
            if is_same and _looks_same(run, earlier, index) and _looks_same(run, next_to_it, following):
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
        if not (only_leads_on(step) or is_dismissal) or _is_named(step, said):
            break
        stretch = kept[start:end]
        if _came_back(run, stretch, kept[end]) or (
            not is_from_menu and _was_wrong_turn(run, stretch, kept[end])
        ):
            length = end - start
    return length


def _came_back(run: JudgedRun, stretch: Sequence[int], following: int) -> bool:
    first, last = run.steps[stretch[0]], run.steps[stretch[-1]]
    if len(stretch) < 2 or _place(first) != _place(run.steps[following]):
        return False
    # A step that showed no effect has none that could be seen to be undone.
    if any(_looks_same(run, one, other) for one, other in pairwise([*stretch, following])):
        return False
    if last.action == "back":
        return bool(first.url) and all(run.steps[index].url != first.url for index in stretch[1:])
    # A link that leads back by itself may have done something on the way, as "Void order" does.
    is_by_menu = last.action == "goto" or _stands_on(run, stretch[-1], stretch[0])
    return (is_by_menu or last.changes_data is False) and _looks_same(run, stretch[0], following)


def _was_wrong_turn(run: JudgedRun, stretch: Sequence[int], following: int) -> bool:
    """The next step is in the site's own menu, so it could have been taken before these."""
    step, steps = run.steps[following], [run.steps[index] for index in stretch]
    if not (step.target and steps[0].action != "back" and all(map(only_leads_on, (*steps, step)))):
        return False
    if steps[-1].folds:
        return False
    if not all(_stands_on(run, following, index) for index in stretch) or step.has_namesakes or step.in_row:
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


def _said_in(run: JudgedRun) -> set[str]:
    """The goal's telling words, and every name of a control that the goal or an input holds whole."""
    inputs = (
        text for given in run.inputs.values() for text in ((given,) if isinstance(given, str) else given)
    )
    said = "\n".join([run.goal, *inputs])
    names = {step.name for step in run.steps[:MAX_RUN_STEPS] if places_of(trimmed(step.name), said)}
    return telling_terms(said) | names


def _is_named(step: JudgedStep, said: set[str]) -> bool:
    target = step.target
    texts = (step.value, target.name, target.context) if target else (step.value,)
    return step.name in said or any(not said.isdisjoint(telling_terms(text)) for text in texts if text)


def _stands_on(run: JudgedRun, index: int, other: int) -> bool:
    """Whether one step's control is on another step's page."""
    target, page = run.steps[index].target, run.page_at(run.steps[other].page)
    return bool(target and page and (target.role, target.name) in page.controls)


def _looks_same(run: JudgedRun, index: int, other: int) -> bool:
    def reading(step: JudgedStep) -> int | None:
        page = run.page_at(step.page) or PageDigest()
        return step.page if page.same_as is None else page.same_as

    one, two = run.steps[index], run.steps[other]
    return one.page is not None and reading(one) == reading(two) and _place(one) == _place(two)


def _place(step: JudgedStep) -> tuple[str, str]:
    address = urls.parse(step.url or "")
    return address.page, address.query


def _address_words(url: str | None) -> set[str]:
    address = urls.parse(url or "")
    return set(words(f"{address.page} {address.query}"))
