"""Which steps of one run stay. A step goes only on evidence, and never for its name."""

from collections.abc import Sequence
from itertools import pairwise

from awmd.core.induction.detours import without_detours
from awmd.core.induction.step_facts import (
    MAX_RUN_STEPS,
    is_named,
    looks_same,
    only_leads_on,
    place_of,
    stands_on,
    words_asked,
)
from awmd.core.model.evidence import JudgedRun, JudgedStep
from awmd.core.model.lines import BOX_ROLES, FIELD_ROLES
from awmd.core.text.words import telling_terms

_IDLE = ("scroll", "wait")
_NEEDS_TARGET = ("click", "hover", "check", "select")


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
    said = words_asked(run)
    kept = _without_idle(run, _without_toggled_back(run, effective(run.steps)), said)
    kept = _without_overwritten(run, _without_unused_menus(run, kept, said))
    return without_detours(run, _with_what_was_meant(run, kept), said)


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
    is_of_no_use = all(any(is_named(step, {term}) for step in rest) for term in typed)
    return count if is_of_no_use and stands_on(run, kept[count], kept[0]) else 0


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
        if is_again and is_silent and one.changed and following and looks_same(run, left[-1], following):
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
        if after.target == step.target and after.changes_data and step.changes_data is step.changed is False:
            return True
        # A snapshot need not show what a button, a chip or an entry of an open list has switched.
        arrival = next(at for at in kept if place_of(run.steps[at]) == place_of(step))
        may_have_switched = not (step.error or (only_leads_on(step) and looks_same(run, arrival, index)))
        # Keys with no target go to what was clicked.
        is_for_keys = not after.target
        return looks_same(run, index, following) and not (
            may_have_switched or is_for_keys or is_named(step, said)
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
        if not (step.folds and before and after) or step.changes_data or is_named(step, said):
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
                at
                for at in range(before + 1, index)
                if run.steps[at].error and run.steps[at].role in BOX_ROLES
            ]
            left += [
                at for at in refused[-1:] if before < 0 or run.steps[at].target != run.steps[before].target
            ]
        left.append(index)
    return left
