"""Words for a finding: what was expected, and what is there now."""

from difflib import SequenceMatcher

from awmd.core.health.departures import Departure
from awmd.core.health.encounters import Encounter, Miss
from awmd.core.health.indexed_run import IndexedRun
from awmd.core.health.success_drop import SuccessTest
from awmd.core.health.watched import DueStep
from awmd.core.model.evidence import JudgedStep, PageDigest
from awmd.core.model.steps import WorkflowStep
from awmd.core.shared.urls import segments
from awmd.core.text.words import plain

SIGNALS = {
    "page": "its target is missing from the pages that agents see",
    "probe": "the prober cannot find its target",
    "stop": "executors stop at it",
    "bypass": "successful runs no longer take it",
    "detour": "successful runs need a further step",
    "moved": "its page has moved",
    "success": "runs that are served the workflow have begun to fail",
    "write": "the site now sends another write, which replays refuse",
}
_NAME_CHARS = 80
_NEAREST = 3


def label(step: WorkflowStep | JudgedStep) -> str:
    if step.target:
        return _control(step.target.role, step.target.name)
    return f"{step.action} {(step.value or '').partition('?')[0][:_NAME_CHARS]}".strip()


def expected(due: DueStep) -> str:
    return f"{label(due.step)} on {due.step.url}" if due.step.url and due.step.target else label(due.step)


def after_miss(indexed: IndexedRun, encounter: Encounter, index: int, miss: Miss) -> str:
    before = encounter.taken[index - 1] if index else -1
    following = indexed.next_act(before) if before is not None else len(indexed.steps)
    if indexed.run.succeeded and following < len(indexed.steps):
        instead = indexed.steps[following]
        if encounter.taken[index] is not None and encounter.taken[index] != following:
            return f"it comes only after {label(instead)}"
        if following not in encounter.taken:
            return f"{label(instead)}, which a successful run used in its place"
        if encounter.taken[index] is None:
            return f"nothing: a successful run went straight on to {label(instead)}"
    return (
        on_page(miss.page, encounter.watched.due_steps[index]) if miss.page else "executors stop at this step"
    )


def after_departure(departure: Departure) -> str:
    instead = departure.instead
    if instead is None:
        return "nothing: successful runs leave the step out"
    if departure.signal == "moved":
        return f"{label(instead)} on /{'/'.join(segments(instead.url or ''))[: 2 * _NAME_CHARS]}"
    if departure.signal == "detour":
        return f"a further step, {label(instead)}, which every successful run takes"
    return f"{label(instead)}, which successful runs use in its place"


def after_failures(test: SuccessTest) -> str:
    tried, usual = test.recent_hits + test.recent_misses, test.hits / (test.hits + test.misses)
    return f"{test.recent_hits} of the last {tried} runs succeeded, where {usual:.0%} did before"


def on_page(page: PageDigest, due: DueStep) -> str:
    target = due.step.target
    title = f'the page "{page.title[:_NAME_CHARS]}"' if page.title else "the page"
    if target is None or not page.controls:
        return f"{title}, with no controls"

    def likeness(control: tuple[str, str]) -> float:
        names = SequenceMatcher(None, plain(target.name)[:_NAME_CHARS], plain(control[1])[:_NAME_CHARS])
        return names.quick_ratio() + 0.4 * (control[0] == target.role)

    nearest = sorted(page.controls, key=likeness, reverse=True)[:_NEAREST]
    return f"{title}, whose nearest controls are {', '.join(_control(*one) for one in nearest)}"


def _control(role: str, name: str) -> str:
    return f'{role} "{name[:_NAME_CHARS]}"'.strip()
