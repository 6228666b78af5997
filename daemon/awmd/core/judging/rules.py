"""Verdicts that need no model. A rule can only reject: nothing this cheap proves a success.

No rule reads anything into a missing answer, a run's length or a step's error alone.
"""

import re
from collections.abc import Sequence

from awmd.core.model.evidence import JudgedRun, Verdict
from awmd.core.model.runs import Run, Step

_UNREACHABLE = re.compile(
    r"net::err_(?:connection|name_not|timed_out|address|empty_response)|ns_error_(?:connection|unknown_host)"
)
_OUT_OF_STEPS = re.compile(
    r"max(?:imum)?[ _](?:number of )?(?:steps|iterations|turns)|step limit|out of steps"
)
_ENDS_SIGNED_OUT = re.compile(
    r"\b(?:log|sign)\w{0,4}[ -]?(?:me |us )?(?:out|off|up)\b|(?:log|sign)[ -]?in (?:page|form|screen)"
    r"|regist|(?:reset|forgot|change)\w{0,8} .{0,20}password|(?:create|delete|close) .{0,12}account"
    r"|abmeld|déconne"
)
_GIVES_UP = re.compile(
    r"\W*(?:(?:sorry|unfortunately|i.m sorry)\W+(?:but )?)?(?:i (?:give|gave|am giving) up"
    r"|(?:i |we )?(?:was unable|am unable|unable|was not able|wasn.t able"
    r"|could not|couldn.t|cannot|can.t|failed)"
    r"(?: to)? (?:complete|finish|accomplish|continue|proceed|do (?:this|that|it))\b)"
)
_GIVING_UP_ACTIONS = frozenset({"give_up", "giveup", "abort", "fail", "report_infeasible"})
_WALL_REASONS = {
    "outage": "the run ended on an outage page",
    "captcha": "the run ended at a bot wall",
    "login": "the run ended at a login wall",
}
_LONGEST_CYCLE = 3
_LAPS = 4
# Without pages, a repeat may be paging or counting up, so it takes more of them.
_LAPS_UNSEEN = 10


def by_rule(run: Run, distilled: JudgedRun) -> Verdict | None:
    """Blocked or failed, where the run plainly shows it. The reason holds no text from the run."""
    if reason := blocked(run, distilled):
        return Verdict(kind="blocked", basis="rule", reason=reason)
    if reason := _failed(run):
        return Verdict(kind="failure", basis="rule", reason=reason)
    return None


def by_claim(claimed_success: bool | None) -> Verdict:
    """The last resort, with no outcome and no model."""
    if claimed_success:
        return Verdict(
            kind="success", basis="claim", reason="the agent claims success, and nothing checked it"
        )
    return Verdict(kind="unknown", basis="none", reason="no outcome, no claim and no model")


def blocked(run: Run, distilled: JudgedRun) -> str | None:
    """What stood between the agent and the site at the end, if anything did."""
    page = distilled.page_at(distilled.final_page)
    if page and page.wall and not (page.wall == "login" and _ENDS_SIGNED_OUT.search(distilled.goal.lower())):
        return _WALL_REASONS[page.wall]
    error = run.final.error or (run.steps[-1].error if run.steps and not run.final.page else None)
    if _UNREACHABLE.search((error or "")[:2000].lower()) or (run.final.url or "").startswith("chrome-error:"):
        return "the site could not be reached"
    return None


def _failed(run: Run) -> str | None:
    if error := (run.final.error or "")[:2000].strip().lower():
        return "the agent ran out of steps" if _OUT_OF_STEPS.search(error) else "the agent crashed"
    if run.claimed_success is False:
        return "the agent says that it did not succeed"
    last_action = run.steps[-1].action if run.steps else None
    if last_action in _GIVING_UP_ACTIONS or _GIVES_UP.match((run.final.answer or "")[:200].lower()):
        return "the agent gave up"
    if any(_ends_in_cycle(run, length) for length in range(1, _LONGEST_CYCLE + 1)):
        return "the run ended in a loop"
    return None


def _ends_in_cycle(run: Run, length: int) -> bool:
    """The same steps on the same pages, again and again, and no way out at the end."""
    cycle = run.steps[-length:]
    pages = [step.page for step in cycle]
    laps = _LAPS if all(pages) else _LAPS_UNSEEN
    if len(run.steps) < laps * length or all(step.action in ("scroll", "wait") for step in cycle):
        return False
    if run.final.page and all(pages) and run.final.page not in pages:
        return False
    if run.final.url and cycle[0].url and run.final.url not in [step.url for step in cycle]:
        return False
    return _states(run.steps[-laps * length :]) == _states(cycle) * laps


def _states(steps: Sequence[Step]) -> list[object]:
    return [(step.action, step.target, step.value, step.url, step.page) for step in steps]
