"""Whether a step has done what it did when it was taught, and whether the workflow has reached its end."""

from awmd_client._memory import Expected
from awmd_client.playwright._choice import wanted_state
from awmd_client.playwright._controls import View, find
from awmd_client.playwright._execution import Stop
from awmd_client.playwright._expected import alerts_on, checkable, read_answer, unmet
from awmd_client.playwright._lines import lines_of
from awmd_client.playwright._plan import Plan
from awmd_client.playwright._progress import Taken
from awmd_client.playwright._tools import in_words


def check_effect(taken: Taken | None, view: View, *, waits_for_change: bool) -> bool:
    """Stops unless the step has had its effect. True if that effect was foreseen, and so has been seen."""
    if taken is None:
        return False
    plan, step, target = taken.plan, taken.move.step, taken.move.served.target
    leads_to = checkable(step.leads_to, plan.reading)
    if taken.is_borne_out or step.sends:
        return bool(leads_to)
    if taken.effects.worst_status >= 500:
        raise Stop("unexpected", f"the site answered {in_words(step)} with {taken.effects.worst_status}")
    if taken.effects.awaits_answer:
        raise Stop("unexpected", f"the site has not answered {in_words(step)}")
    if leads_to and (lack := _lack(plan, leads_to, view)):
        raise Stop("unexpected", f"after {in_words(step)}, {lack}")
    wanted = wanted_state(step)
    boxes = find(view.controls, target, plan.reading) if target and wanted is not None else []
    if [box.checked for box in boxes] == [not wanted]:
        raise Stop("unexpected", f"{in_words(step)} did not leave it {'ticked' if wanted else 'unticked'}")
    # Until a click shows its effect, a match for the next step may be the old page's.
    is_news = leads_to and _lack(plan, leads_to, taken.before)
    only_focuses = target and target.role in ("textbox", "searchbox")
    if (
        waits_for_change
        and step.action == "click"
        and not (is_news or only_focuses or taken.has_effect_in(view))
    ):
        raise Stop("unexpected", f"{in_words(step)} has had no effect yet")
    taken.is_borne_out = True
    return bool(leads_to)


def shows_end(plan: Plan, view: View) -> bool:
    end = checkable(plan.workflow.end, plan.reading)
    return bool(end and not _lack(plan, end, view))


def ending(plan: Plan, last: Taken | None, view: View) -> tuple[bool, str | None]:
    """Whether the end was seen, and the answer. Stops while either is known and is not there."""
    check_effect(last, view, waits_for_change=False)
    end, place = checkable(plan.workflow.end, plan.reading), plan.workflow.answer
    if end and (lack := _lack(plan, end, view)):
        raise Stop("unexpected", f"at the end, {lack}")
    if (
        last
        and shows_end(plan, last.before)
        and (last.effects.worst_status >= 400 or not last.has_effect_in(view))
    ):
        raise Stop("unexpected", f"nothing shows that {in_words(last.move.step)} had an effect")
    if end and end.no_alert and last and (alerts := alerts_on(view.page) - alerts_on(last.before.page)):
        raise Stop("unexpected", f"at the end, the page has an alert: {min(alerts)[:200]}")
    answer = read_answer(place, lines_of(view.page), plan.hidden_reading) if place else None
    if place and answer is None:
        raise Stop("unexpected", "the page does not hold exactly one answer")
    return bool(end), answer


def _lack(plan: Plan, expected: Expected, view: View) -> str | None:
    return unmet(expected, view.url, view.page, plan.hidden_reading)
