"""Whether a success shows the new way to do a broken workflow's task, and which of its steps are that way."""

from dataclasses import dataclass

from awmd.core.drift.detector import Reading
from awmd.core.drift.encounters import Encounter
from awmd.core.drift.outlines import outline_of
from awmd.core.drift.traces import Trace
from awmd.core.model.workflows import Workflow
from awmd.core.site.candidates import Candidate


@dataclass(frozen=True)
class NewWay:
    workflow: Workflow
    # The indexes of the run's steps, or None for all that it needed.
    steps: list[int] | None


def is_shown(reading: Reading, encounter: Encounter, candidate: Candidate | None) -> bool:
    """A repair never changes what a workflow does, so the run must be at its task and at nothing else."""
    trace, id = reading.trace, encounter.outline.id
    memory = trace.run.memory
    others = {one.outline.id for one in reading.encounters if not one.task}
    called = {step.workflow for step in trace.steps} - {id, None}
    if memory:
        called |= others & {*(memory.followed or ()), *(stop.workflow for stop in memory.stops if stop.step)}
    if not encounter.task or called:
        return False
    if candidate and candidate.workflow and candidate.waiting:
        # A repair that awaits further runs or a review is not begun anew by a run that bears it out.
        waiting = outline_of(candidate.workflow)
        return waiting.shape == encounter.outline.shape or None in trace.align(waiting)
    return True


def is_taken(reading: Reading, encounter: Encounter) -> bool:
    """Whether the run did the workflow's task by its steps, and by no others."""
    trace = reading.trace
    taken = trace.align(encounter.outline, trace.direct)
    is_whole = all(
        at is not None or spot.may_be_left_out
        for at, spot in zip(taken, encounter.outline.spots, strict=True)
    )
    has_repeats = any(spot.step.repeat for spot in encounter.outline.spots)
    return bool(encounter.task) and is_whole and (has_repeats or set(trace.direct) <= set(taken))


def without_search(trace: Trace, encounter: Encounter, broken_step: int) -> list[int] | None:
    """The run from its last use of the site's own menu, where the old steps only led to a page.

    After a redesign, an agent looks around for that page. Mining must keep a step that may have had an
    effect, but here the old workflow shows that none was needed.
    """
    spots = encounter.outline.spots
    later = ((index, at) for index, at in enumerate(encounter.taken) if index >= broken_step)
    index, arrival = next(((index, at) for index, at in later if at is not None), (0, 0))
    way = [at for at in trace.direct if at < arrival]
    only_led = all(spot.key and spot.step.action in ("click", "hover") for spot in spots[:index])
    if not only_led or len(way) <= index + 1:
        return None
    start = next((at for at in reversed(way[1:]) if _is_site_menu(trace, at, arrival)), None)
    return None if start is None else [at for at in trace.direct if at >= start]


def _is_site_menu(trace: Trace, at: int, arrival: int) -> bool:
    """Whether the control was on every page so far, and the way from it led to another page."""
    step = trace.steps[at]
    if step.action != "click" or not step.target or step.in_row or step.url == trace.steps[arrival].url:
        return False
    pages = (trace.view(earlier)[1] for earlier in range(at))
    return all(page and (step.target.role, step.target.name) in page.controls for page in pages)
