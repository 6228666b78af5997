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
    """Only a success at the workflow's own task shows what is done in a step's place."""
    is_telling = indexed.run.succeeded and encounter.is_meant
    instead = _done_instead(indexed, encounter, index) if is_telling else None
    return instead or at_miss(miss, encounter.watched.due_steps[index])


def at_miss(miss: Miss, due: DueStep) -> str:
    return on_page(miss.page, due) if miss.page else "executors stop at this step"


def _done_instead(indexed: IndexedRun, encounter: Encounter, index: int) -> str | None:
    due, taken = encounter.watched.due_steps[index], encounter.taken
    before = taken[index - 1] if index else -1
    if before is None:
        return None
    end = next((at for at in taken[index:] if at is not None), len(indexed.steps))
    between = [indexed.steps[at] for at in indexed.acts if before < at < end]
    if not between and taken[index] is None and end < len(indexed.steps):
        return f"nothing: a successful run went straight on to {label(indexed.steps[end])}"
    # An executor loads pages between its tries, which stands in for no control.
    acts = [one for one in between if one.action != "goto" or due.step.action == "goto"]
    if taken[index] is not None:
        return f"it comes only after {label(acts[0])}" if acts else None
    if due.step.sends and any(one.changes_data for one in acts):
        acts = [one for one in acts if one.changes_data]
    elif len(between) > 1:
        acts = [one for one in acts if one.action == due.step.action and due.is_at(one.url) is not False]
    names = set(map(label, acts))
    return f"{names.pop()}, which a successful run used in its place" if len(names) == 1 else None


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
