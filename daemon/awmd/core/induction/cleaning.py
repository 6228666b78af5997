"""Taking out of a run what did not help: idle and failed steps, detours and repeats."""

import re
from collections.abc import Sequence

from awmd.core.induction import vocabulary
from awmd.core.induction.shortcuts import without_wandering
from awmd.core.matching.steps import plain
from awmd.core.model.evidence import JudgedRun, JudgedStep

_PAGE_ACTIONS = ("goto", "back", "press")
_LOOKING_ACTIONS = ("scroll", "wait", "focus")
# A timeout is not among these: most clicks that report one did their work.
_NEVER_ACTED = re.compile(r"not f[io]u?nd|no such|not an? |not (visible|enabled|editable|attached)", re.I)
_EDITING_KEY = re.compile(r"\w+\+a|backspace|delete", re.I)
_LIST_KEY = re.compile(r"(?:arrow)?(?:up|down)|home|end", re.I)
_LONGEST_REPEAT = 4
_LONGEST_DETOUR = 30


def valid_steps(steps: Sequence[JudgedStep]) -> list[JudgedStep]:
    """The steps that acted on a page and took effect."""
    return [
        step
        for step, following in zip(steps, (*steps[1:], None), strict=False)
        if _touches_page(step) and not _failed(step, following)
    ]


def clean(run: JudgedRun, start: int = 0, end: int | None = None) -> list[JudgedStep]:
    """The direct way through a stretch of a run."""
    steps = valid_steps(_with_plain_choices(run.steps[start:end]))
    steps = _without_detours(without_wandering(steps, run))
    steps = _without_wrong_menus(steps, run)
    steps = _without_retried_searches(_without_overwritten(steps), run.goal)
    return _without_repeats(_without_leafing_back(steps), run)


def _with_plain_choices(steps: Sequence[JudgedStep]) -> list[JudgedStep]:
    """An option that would not take a click, and was then reached with the arrow keys, was selected."""
    kept: list[JudgedStep] = []
    for step in steps:
        is_key = step.action == "press" and _LIST_KEY.fullmatch(step.value or "")
        if is_key and step.target and step.target.role == "combobox" and kept:
            last = kept[-1]
            if last.target and last.target.role == "option" and last.error and not last.changed:
                kept[-1] = step.model_copy(update={"action": "select", "value": last.target.name})
                continue
            if last.action == "select" and not last.error and _control(last) == _control(step):
                continue
        kept.append(step)
    return kept


def _touches_page(step: JudgedStep) -> bool:
    if step.action in _LOOKING_ACTIONS:
        return False
    if step.target or step.action == "back":
        return True
    if step.action in _PAGE_ACTIONS:
        return bool(step.value)
    return bool(step.changed) and step.action not in ("click", "hover")


def _failed(step: JudgedStep, following: JudgedStep | None) -> bool:
    if not step.error or step.changed:
        return False
    retried = following is not None and _control(following) == _control(step)
    return step.changed is False or retried or bool(_NEVER_ACTED.search(step.error[:300]))


def _control(step: JudgedStep) -> tuple[str, str, str | None] | None:
    return (step.target.role, plain(step.target.name), step.target.context) if step.target else None


def _is_known_control(step: JudgedStep) -> bool:
    """Whether another step on a control that looks the same is on this very control."""
    return step.target is not None and bool(step.target.name or step.target.context)


def _only_navigates(step: JudgedStep) -> bool:
    if step.action in ("goto", "back", "hover") or step.target is None:
        return step.action != "press"
    if step.action != "click" or vocabulary.changes_something(step.target.name):
        return False
    turns_page = plain(step.target.name) in ("back", "previous")
    return turns_page or step.target.role in vocabulary.NAVIGATION_ROLES


def _follows_link(step: JudgedStep) -> bool:
    return step.action == "click" and _only_navigates(step)


def _without_detours(steps: list[JudgedStep]) -> list[JudgedStep]:
    """Cuts each trip that came back to where it began, and changed nothing on the way."""
    kept: list[JudgedStep] = []
    for step in steps:
        if step.url and kept and kept[-1].url != step.url:
            del kept[_start_of_detour(kept, step.url) :]
        if step.action == "back" and not step.url and kept and _follows_link(kept[-1]):
            kept.pop()
            continue
        kept.append(step)
    while kept and kept[-1].action in ("back", "hover") and len(kept) > 2:
        kept.pop()
    return kept


def _start_of_detour(kept: list[JudgedStep], url: str) -> int:
    start = len(kept)
    for index in range(len(kept) - 1, max(len(kept) - _LONGEST_DETOUR, 0) - 1, -1):
        step = kept[index]
        if not (_only_navigates(step) or vocabulary.is_search(step.target)) or (
            start < len(kept) and step.url != url
        ):
            break
        if step.url == url:
            start = index
    return start


def _without_wrong_menus(steps: list[JudgedStep], run: JudgedRun) -> list[JudgedStep]:
    """Drops the opening of a menu where the next step's menu was on the page already."""

    def was_needless(step: JudgedStep, after: Sequence[JudgedStep]) -> bool:
        page, target = run.page_at(step.page), after[0].target if after else None
        if not (page and step.target and target and target.name and step.target.role == target.role):
            return False
        # A clicked link opened a menu only if the page stayed, until a choice from the next menu left it.
        urls = [one.url for one in (step, *after)]
        are_menus = len(urls) == 4 and urls[0] == urls[1] == urls[2] != urls[3]
        was_clicked_open = are_menus and all(map(_follows_link, (step, *after[:2]))) and target.role != "tab"
        return (step.action == "hover" or was_clicked_open) and (target.role, target.name) in page.controls

    return [step for at, step in enumerate(steps) if not was_needless(step, steps[at + 1 : at + 4])]


def _without_retried_searches(steps: list[JudgedStep], goal: str) -> list[JudgedStep]:
    """Of searches that follow each other at once, keeps the last, unless the goal asks for each."""

    def was_retried(typing: JudgedStep, sending: JudgedStep, again: JudgedStep) -> bool:
        is_round = typing.action == again.action == "fill" and sending.action in ("click", "press")
        if not is_round or not _is_known_control(typing) or _control(typing) != _control(again):
            return False
        first, second, asked = plain(typing.value or ""), plain(again.value or ""), plain(goal)
        asks_for_both = first in asked and second in asked and first not in second and second not in first
        return vocabulary.is_search(sending.target) and not asks_for_both

    kept: list[JudgedStep] = []
    for step in steps:
        if len(kept) > 1 and was_retried(kept[-2], kept[-1], step):
            del kept[-2:]
        kept.append(step)
    return kept


def _without_leafing_back(steps: list[JudgedStep]) -> list[JudgedStep]:
    """Previous right after Next shows nothing new, in records that are only being read."""
    kept: list[JudgedStep] = []
    for step in steps:
        if not (kept and _label(kept[-1]) == "next" and _label(step) == "previous"):
            kept.append(step)
    return kept


def _label(step: JudgedStep) -> str:
    return plain(step.target.name) if step.target else ""


def _without_overwritten(steps: list[JudgedStep]) -> list[JudgedStep]:
    """Drops typing that was typed over before it was sent, and clicks that only led up to typing."""
    kept: list[JudgedStep] = []
    for step in steps:
        if step.action in vocabulary.TYPING_ACTIONS:
            while kept and _leads_up_to(kept[-1], step):
                kept.pop()
            earlier = _earlier_entry(kept, step)
            if earlier is not None:
                del kept[earlier]
        kept.append(step)
    return kept


def _leads_up_to(click: JudgedStep, typing: JudgedStep) -> bool:
    is_edit = click.action == "press" and _EDITING_KEY.fullmatch(click.value or "")
    if not (click.action == "click" or is_edit) or click.target is None or click.url != typing.url:
        return False
    if click.target.role == "option":
        return typing.action == "select" and plain(click.target.name) == plain(typing.value or "")
    # Without pages, nothing shows that the field took typing before it was clicked.
    return _control(click) == _control(typing) and (click.page is not None or bool(is_edit))


def _earlier_entry(kept: list[JudgedStep], typing: JudgedStep) -> int | None:
    if not _is_known_control(typing):
        return None
    for index in range(len(kept) - 1, max(len(kept) - _LONGEST_DETOUR, 0) - 1, -1):
        step = kept[index]
        if step.action not in vocabulary.TYPING_ACTIONS or step.url != typing.url:
            break
        if _control(step) == _control(typing):
            return index
    return None


def _without_repeats(steps: list[JudgedStep], run: JudgedRun) -> list[JudgedStep]:
    """Keeps one round of steps that were taken several times in a row."""
    kept: list[JudgedStep] = []
    for step in steps:
        kept.append(step)
        for length in range(1, min(_LONGEST_REPEAT, len(kept) // 2) + 1):
            rounds = zip(kept[-2 * length : -length], kept[-length:], strict=True)
            if all(_repeats(first, second, run) for first, second in rounds):
                del kept[-(2 if length == 1 and _toggled_back(kept[-2], step) else length) :]
                break
    return kept


def _toggled_back(first: JudgedStep, second: JudgedStep) -> bool:
    is_box = first.target is not None and first.target.role in ("checkbox", "switch")
    clicked = first.action == "click" and bool(first.changed and second.changed)
    return is_box and clicked and _is_known_control(first) and not first.in_row


def _repeats(first: JudgedStep, second: JudgedStep, run: JudgedRun) -> bool:
    if (first.action, first.value, _control(first)) != (second.action, second.value, _control(second)):
        return False
    if first.action in vocabulary.TYPING_ACTIONS and not _is_known_control(first):
        return False
    return _is_same_page(first, second, run)


def _is_same_page(first: JudgedStep, second: JudgedStep, run: JudgedRun) -> bool:
    """The Next of a wizard's second page is no repeat of its first page's."""
    if _only_navigates(first):
        return True
    one, other = run.page_at(first.page), run.page_at(second.page)
    if (first.url or "").partition("?")[0] != (second.url or "").partition("?")[0]:
        # Some forms put what was sent into the path.
        is_resent = first.url and (second.url or "").startswith(first.url) and one and other
        if not is_resent or vocabulary.is_control_name(_label(first)):
            return False
    if one is None or other is None or one is other:
        return True
    shared = set(one.controls) & set(other.controls)
    return 2 * len(shared) >= min(len(one.controls), len(other.controls))
