"""Whether a success shows the new way to do a broken workflow's task, and which of its steps are that way."""

from dataclasses import dataclass

from awmd.core.drift.detector import Observation
from awmd.core.drift.encounters import Encounter
from awmd.core.drift.indexed_run import IndexedRun
from awmd.core.drift.watch_list import as_watched
from awmd.core.model.workflows import Workflow
from awmd.core.site.candidates import Candidate


@dataclass(frozen=True)
class NewWay:
    workflow: Workflow
    # The indexes of the run's steps, or None for all that it needed.
    steps: list[int] | None


def is_shown(observation: Observation, encounter: Encounter, candidate: Candidate | None) -> bool:
    """A repair never changes what a workflow does, so the run must be at its task and at nothing else."""
    indexed, id = observation.indexed, encounter.watched.id
    memory = indexed.run.memory
    others = {one.watched.id for one in observation.encounters if not one.task}
    called = {step.workflow for step in indexed.steps} - {id, None}
    if memory:
        called |= others & {*(memory.followed or ()), *(stop.workflow for stop in memory.stops if stop.step)}
    if not encounter.task or called:
        return False
    if candidate and candidate.workflow and candidate.waiting:
        # A repair that awaits further runs or a review is not begun anew by a run that bears it out.
        waiting = as_watched(candidate.workflow)
        return waiting.shape == encounter.watched.shape or None in indexed.align(waiting)
    return True


def is_taken(observation: Observation, encounter: Encounter) -> bool:
    """Whether the run did the workflow's task by its steps, and by no others."""
    indexed = observation.indexed
    taken = indexed.align(encounter.watched, indexed.direct)
    is_whole = all(
        at is not None or due.may_be_left_out
        for at, due in zip(taken, encounter.watched.due_steps, strict=True)
    )
    has_repeats = any(due.step.repeat for due in encounter.watched.due_steps)
    return bool(encounter.task) and is_whole and (has_repeats or set(indexed.direct) <= set(taken))


def without_search(indexed: IndexedRun, encounter: Encounter, broken_step: int) -> list[int] | None:
    """The run from its last use of the site's own menu, where the old steps only led to a page.

    After a redesign, an agent looks around for that page. Mining must keep a step that may have had an
    effect, but here the old workflow shows that none was needed.
    """
    due_steps = encounter.watched.due_steps
    later = ((index, at) for index, at in enumerate(encounter.taken) if index >= broken_step)
    index, arrival = next(((index, at) for index, at in later if at is not None), (0, 0))
    way = [at for at in indexed.direct if at < arrival]
    only_led = all(due.key and due.step.action in ("click", "hover") for due in due_steps[:index])
    if not only_led or len(way) <= index + 1:
        return None
    start = next((at for at in reversed(way[1:]) if _is_site_menu(indexed, at, arrival)), None)
    return None if start is None else [at for at in indexed.direct if at >= start]


def _is_site_menu(indexed: IndexedRun, at: int, arrival: int) -> bool:
    """Whether the control was on every page so far, and the way from it led to another page."""
    step = indexed.steps[at]
    if step.action != "click" or not step.target or step.in_row or step.url == indexed.steps[arrival].url:
        return False
    pages = (indexed.view(earlier)[1] for earlier in range(at))
    return all(page and (step.target.role, step.target.name) in page.controls for page in pages)
