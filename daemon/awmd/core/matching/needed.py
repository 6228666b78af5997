"""Which of a run's steps were needed: all but those that failed, were typed over, or came back."""

from collections.abc import Sequence
from itertools import takewhile

from awmd.core.model.evidence import JudgedRun, JudgedStep
from awmd.core.model.pages import FIELD_ROLES
from awmd.core.shared import urls
from awmd.core.shared.templates import holds

# Beyond this a run is not read. It is far past the longest workflow.
MAX_RUN_STEPS = 200
TYPING = ("fill", "type")
DIALOG_ANSWERS = ("accept_dialog", "dismiss_dialog", "answer_dialog")
# An executor waits and scrolls by itself.
IDLE = ("wait", "scroll")
_NEEDS_TARGET = ("click", "hover", "check", "select")


def effective(steps: Sequence[JudgedStep]) -> list[int]:
    """The indexes of the steps that did something, or may have."""
    kept: list[int] = []
    for index, (step, after) in enumerate(zip(steps[:MAX_RUN_STEPS], [*steps[1:], None], strict=False)):
        if _has_failed(step, after):
            while kept and steps[kept[-1]].action in DIALOG_ANSWERS:
                kept.pop()
        elif step.action not in IDLE and (step.target or step.action not in _NEEDS_TARGET):
            kept.append(index)
    return kept


def direct(run: JudgedRun) -> list[int]:
    """`effective`, without detours and without what was typed over."""
    kept: list[int] = []
    for index in effective(run.steps):
        step = run.steps[index]
        if _is_unused_menu(run, index) or _is_left_tab(run, index):
            continue
        if _starts_over(run, kept, step):
            kept = [] if index and _leads_to_start(run, step) else [index]
        else:
            kept = [*_without_detour(run, kept, step), index]
    steps = [run.steps[index] for index in kept]
    return [index for at, index in enumerate(kept) if not _is_typed_over(steps[at], steps[at + 1 :])]


def is_entry(step: JudgedStep) -> bool:
    return step.action in (*TYPING, "select", "upload") or (
        step.checked is not None and step.value != "Enter"
    )


def _has_failed(step: JudgedStep, after: JudgedStep | None) -> bool:
    if step.evidence:
        statuses = [write.status or 0 for write in step.evidence.writes if not write.cause]
        return all(status >= 400 for status in statuses) if any(statuses) else bool(step.error)
    # An error alone says little: most clicks that report a timeout did their work.
    if step.error and after and after.target == step.target:
        return not (step.changed and after.url != step.url)
    if not (step.error and after) or step.changes_data:
        return bool(step.error) and step.changed is False and not step.changes_data
    # A box that refuses a click is then set through its label, which does not say which box it is.
    says_what_is_meant = step.name and after.target and not after.name
    stayed = step.changed is False or (not step.changed and bool(step.url) and after.url == step.url)
    return stayed and not says_what_is_meant


def _may_have_written(step: JudgedStep) -> bool:
    if step.evidence:
        return any(write.method != "GET" for write in step.evidence.writes if not write.cause)
    only_leads_on = step.action in ("goto", "back", "hover") or step.role in ("link", "tab", "menuitem")
    return not (only_leads_on or step.folds) if step.changes_data is None else step.changes_data


def _is_unused_menu(run: JudgedRun, index: int) -> bool:
    """It unfolded controls, and the run left the page or ended without using one."""
    step, later = run.steps[index], run.steps[index + 1 :]
    before, after = run.page_at(step.page), run.page_at(later[0].page if later else None)
    if not (step.folds and before and after and before.complete and after.complete) or _may_have_written(
        step
    ):
        return False
    unfolded = set(after.controls) - set(before.controls)
    on_page = list(takewhile(lambda one: one.url == step.url, later))
    is_menu = bool(unfolded) and all(role in ("link", "menuitem") for role, _ in unfolded)
    shown = {control for one in on_page if (page := run.page_at(one.page)) for control in page.controls}
    return is_menu and bool(on_page) and all((one.role, one.name) in shown - unfolded for one in on_page)


def _is_left_tab(run: JudgedRun, index: int) -> bool:
    """The next step chose a tab that stood beside it.

    That may be of another group, so a replay keeps both.
    """
    step, page = run.steps[index], run.page_at(run.steps[index].page)
    following = [(one.role, one.name) for one in run.steps[index + 1 : index + 2] if one.role == "tab"]
    is_beside = step.role == "tab" and page and following and following[0] in page.controls
    return bool(is_beside) and not (step.evidence or step.changes_data or holds(run.goal, step.name))


def _without_detour(run: JudgedRun, kept: list[int], step: JudgedStep) -> list[int]:
    """The steps before this one, without those that wrote nothing and ended where they began."""

    def sight(one: JudgedStep) -> object:
        page = run.page_at(one.page)
        return one.url, page.same_as if page and page.same_as is not None else one.page

    if _begins_anew(run, [run.steps[index] for index in kept], step):
        return []
    for position in reversed(range(len(kept))):
        stretch = [run.steps[index] for index in kept[position:]]
        first = stretch[0]
        # A run that started over did so from a page that is no part of its way.
        began_elsewhere = first.action == "goto" or first.url != run.steps[0].url
        if _may_have_written(first) or (began_elsewhere and not position and kept[0]):
            break
        # On one page, a click may have switched something that the page does not show. A tab has not.
        went_away = any(one.url != step.url for one in stretch) or (
            len(stretch) > 1 and all(one.role == "tab" for one in stretch)
        )
        is_switched_back = [one.target for one in stretch] == [first.target] * 2 and sight(
            stretch[1]
        ) != sight(first)
        is_back = sight(first) == sight(step) and (step.page is not None or stretch[-1].action == "back")
        if (went_away or is_switched_back) and is_back:
            return kept[:position]
    return kept


def _starts_over(run: JudgedRun, kept: Sequence[int], step: JudgedStep) -> bool:
    """An executor has given up a way. It loads a page for the next, or the agent goes back to the start."""
    before = [run.steps[index] for index in kept]
    if step.action != "goto" or any(map(_may_have_written, before)) or _stays_with_its_record(step):
        return False
    has_stopped = bool(run.memory and run.memory.stops)
    is_executors = all(one.workflow for one in before)
    return is_executors if step.workflow else has_stopped and (is_executors or _leads_to_start(run, step))


def _stays_with_its_record(goto: JudgedStep) -> bool:
    """As from /orders/7 to /orders/7/cancel. The steps before it have chosen the record."""
    here = urls.parse(goto.url or "").page
    return any(map(str.isdigit, here)) and bool(urls.beyond(here, urls.parse(goto.value or "").page))


def _leads_to_start(run: JudgedRun, goto: JudgedStep) -> bool:
    there, start = urls.parse(goto.value or ""), urls.parse(run.steps[0].url or "")
    return there.origin in ("", start.origin) and there[1:] == start[1:]


def _begins_anew(run: JudgedRun, before: Sequence[JudgedStep], step: JudgedStep) -> bool:
    """An executor took the steps before this one and stopped, and the agent had no use for them."""
    is_after_a_stop = run.memory and run.memory.stops and before and all(one.workflow for one in before)
    if not is_after_a_stop or step.workflow or step.url != before[0].url:
        return False
    if step.url != before[-1].url:
        return not any(one.changes_data for one in before)
    first = run.page_at(before[0].page)
    only_looked = not any(_may_have_written(one) or is_entry(one) for one in before)
    return only_looked and first is not None and (step.role, step.name) in first.controls


def _is_typed_over(step: JudgedStep, later: Sequence[JudgedStep]) -> bool:
    if step.action not in (*TYPING, "select") or not step.target or not (step.name or step.context):
        return False
    for other in later:
        is_same = other.target == step.target
        is_on_page = urls.parse(other.url or "").page == urls.parse(step.url or "").page
        if other.action in (*TYPING, "select") and is_same and is_on_page:
            return True
        is_focus = is_same and other.action == "click" and other.role in FIELD_ROLES
        if not (is_entry(other) or other.value == "Tab" or is_focus):
            return False
    return False
