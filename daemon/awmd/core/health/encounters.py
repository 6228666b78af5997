"""What one run shows of one way: which steps it took, and which targets were there when due."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from awmd.core.health.indexed_run import IndexedRun, says_not_found, shows
from awmd.core.health.reports import Signal
from awmd.core.health.watched import DueStep, Watched
from awmd.core.model.evidence import PageDigest
from awmd.core.text import slots
from awmd.core.text.digests import mark

# Other reasons, such as a missing argument or a declined confirmation, say nothing of the site.
_STOPS_AT_THE_SITE = ("ambiguous", "popup", "disabled")
_MAX_TRIES = 4


@dataclass(frozen=True)
class Miss:
    signal: Signal
    page: PageDigest | None = None
    # That page is known whole, and lacks the control.
    is_lacking: bool = False


@dataclass(eq=False)
class Encounter:
    watched: Watched
    taken: list[int | None]
    # Whether the run was served these very steps.
    served: bool
    followed: bool
    # A mark of the task, if the run is at this workflow's.
    task: str | None
    # Whether the run was to do what the workflow does.
    is_meant: bool
    # An executor stopped in it, so whatever came of the run is the agent's doing.
    has_stopped: bool = False
    # An executor tried this very way, and did not get to its end.
    was_given_up: bool = False
    arguments: Mapping[str, str] = field(default_factory=dict)
    # By step. A step in neither was not due, or the run does not show it.
    present: set[int] = field(default_factory=set)
    missing: dict[int, Miss] = field(default_factory=dict)

    @property
    def is_whole(self) -> bool:
        return self.first_left_out is None

    @property
    def first_left_out(self) -> int | None:
        steps = zip(self.taken, self.watched.due_steps, strict=True)
        return next(
            (index for index, (at, due) in enumerate(steps) if at is None and not due.may_be_left_out), None
        )

    @property
    def share_taken(self) -> float:
        return 1 - self.taken.count(None) / len(self.taken)


def meet(indexed: IndexedRun, watched: Watched, *, is_asked: bool, is_current: bool = True) -> Encounter:
    """`is_asked` where the run is at its task, and `is_current` unless it was served other steps."""
    memory = indexed.run.memory if is_current else None
    stops = [stop for stop in memory.stops if stop.workflow == watched.id] if memory else []
    misses = [one for one in memory.misses if one.workflow == watched.id] if memory else []
    own = [one for one in (*stops, *misses) if (one.way == watched.way_id if one.way else watched.leads)]
    said = None if memory is None or memory.followed is None else watched.id in memory.followed
    served = bool(memory and (stops or said or watched.id in memory.workflows))
    task = mark(watched.id) if is_asked else None
    encounter = Encounter(
        watched, indexed.align(watched), served, False, task, is_meant=bool(task or stops or said)
    )
    seems_followed = encounter.is_whole or (encounter.is_meant and encounter.share_taken >= 0.5)
    encounter.followed = served and (bool(stops) or (seems_followed if said is None else said))
    encounter.has_stopped, encounter.was_given_up = bool(stops), bool(own)
    if task and any(_names_data(due) for due in watched.due_steps):
        encounter.arguments = indexed.arguments(watched)
    at_the_site = (one for one in own if one.reason in _STOPS_AT_THE_SITE or says_not_found(one.reason))
    stopped = {indexed.step_of(stop, watched) for stop in at_the_site}
    # The executor could not get to the first page, and the agent did without it.
    if any(stop.reason == "elsewhere" for stop in own) and _began_otherwise(indexed, encounter):
        stopped.add(0)
    for index in range(len(watched.due_steps)):
        _look(indexed, encounter, index, is_stopped=index in stopped)
    return encounter


def is_taken(indexed: IndexedRun, encounter: Encounter) -> bool:
    """Whether the run did the task by this way's steps, and by no others."""
    if not (encounter.task and encounter.is_whole and indexed.run.succeeded) or encounter.missing:
        return False
    has_repeats = any(due.step.repeat for due in encounter.watched.due_steps)
    # An executor loads the first page anew for each further way.
    own = {at for at in indexed.direct if indexed.steps[at].action != "goto"}
    return has_repeats or own <= set(indexed.align(encounter.watched, indexed.direct))


def _began_otherwise(indexed: IndexedRun, encounter: Encounter) -> bool:
    """Whether the run succeeded without the way's first step, and not by starting further along it."""
    steps = zip(encounter.taken, encounter.watched.due_steps, strict=True)
    first = next((at for at, due in steps if not due.step.optional), 0)
    return indexed.run.succeeded and first is None and 0 not in encounter.taken


def _look(indexed: IndexedRun, encounter: Encounter, index: int, *, is_stopped: bool) -> None:
    due, taken = encounter.watched.due_steps[index], encounter.taken
    if due.may_be_left_out and taken[index] is None and not is_stopped:
        return
    on_course = encounter.first_left_out is None or encounter.first_left_out >= index
    if not (encounter.is_meant or is_stopped or (on_course and due.is_fixed and due.path is not None)):
        return
    before = taken[index - 1] if index else None
    is_next = taken[index] is not None and (before is None or indexed.next_act(before) == taken[index])
    if is_next and not is_stopped and (index or taken[0] == indexed.acts[0]):
        # After a step that was left out, nothing says that this one was due.
        if before is not None or not index:
            encounter.present.add(index)
        return
    pages = _pages_when_due(indexed, encounter, index, on_course=on_course) if due.is_listed else []
    is_shown = any(shows(page, due, encounter.arguments) for page in pages)
    lacking = None if is_shown else next((page for page in reversed(pages) if page.complete), None)
    if is_stopped or (encounter.is_meant and taken[index] is None and indexed.failed_at(due)):
        # A row that is not there is the task's trouble, unless the agent then did the task all the same.
        if indexed.run.succeeded or not _names_data(due):
            encounter.missing[index] = Miss(
                "stop", lacking or (pages[-1] if pages else None), is_lacking=bool(lacking)
            )
    elif is_shown or (not index and not lacking and taken[0] is not None):
        encounter.present.add(index)
    elif lacking and (indexed.run.succeeded or not _names_data(due)):
        encounter.missing[index] = Miss("page", lacking, is_lacking=True)


def _pages_when_due(
    indexed: IndexedRun, encounter: Encounter, index: int, *, on_course: bool
) -> list[PageDigest]:
    """What the agent saw from the step before until it next acted. For a first step, on its page."""
    due_steps = encounter.watched.due_steps
    if index == 0:
        views = [indexed.view(at) for at in range(len(indexed.steps) + 1)]
        # An address with slots fits pages of many kinds, so it is known only where the run began on it.
        is_known = None not in (due_steps[0].path or ()) or due_steps[0].is_at(views[0][0])
        there = [(url, page) for url, page in views if is_known and due_steps[0].is_at(url)]
        if not there and encounter.is_meant and due_steps[0].is_at(views[0][0]) is None:
            there = views
        elif not there and encounter.task and _began_otherwise(indexed, encounter):
            there = views[:1]  # The first page may have moved.
        # A menu's entry that shows only later is not there to begin with.
        if there and encounter.taken[0] is not None and due_steps[0].path is not None:
            there = [
                (url, page) for url, page in views[: indexed.acts[0] + 1] if due_steps[0].is_at(url)
            ] or there
        return [page for _, page in there if page]
    pages = []
    for at in indexed.matches(due_steps[index - 1])[:_MAX_TRIES]:
        views = [indexed.view(later) for later in range(at + 1, indexed.next_act(at) + 1)]
        came_right = due_steps[index - 1].is_at(indexed.steps[at].url) and due_steps[index].is_at(
            views[-1][0]
        )
        if came_right or (on_course and encounter.is_meant):
            pages += [page for _, page in views if page]
    return pages


def _names_data(due: DueStep) -> bool:
    target = due.step.target
    return target is not None and bool(slots.names(target.name) or slots.names(target.context))
