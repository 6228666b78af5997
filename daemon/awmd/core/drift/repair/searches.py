"""After a redesign, an agent looks around for the page that it needs. That search is no part of a repair."""

from itertools import takewhile

from awmd.core.drift.encounters import Encounter
from awmd.core.drift.traces import Trace
from awmd.core.model.evidence import JudgedRun


def without_search(trace: Trace, encounter: Encounter, broken_step: int) -> JudgedRun:
    """The run from its last use of the site's own menu, where the old steps only led to a page.

    Mining must keep a step that may have had an effect. Here the old workflow shows that none was needed.
    """
    run, spots = trace.run, encounter.outline.spots
    later = ((index, at) for index, at in enumerate(encounter.taken) if index >= broken_step)
    index, arrival = next(((index, at) for index, at in later if at is not None), (0, 0))
    way = [at for at in trace.direct if at < arrival]
    only_led = all(spot.key and spot.step.action in ("click", "hover") for spot in spots[:index])
    if not only_led or len(way) <= index + 1:
        return run
    start = next((at for at in reversed(way[1:]) if _is_site_menu(trace, at, arrival)), None)
    if start is None:
        return run
    steps, first = run.steps[start:], run.steps[0]
    in_menu = takewhile(lambda step: step.url == steps[0].url, steps)
    moved = tuple(step.model_copy(update={"url": first.url}) for step in in_menu)
    return run.model_copy(update={"steps": moved + steps[len(moved) :]})


def _is_site_menu(trace: Trace, at: int, arrival: int) -> bool:
    """Whether the control was on every page so far, and the way from it led to another page."""
    step = trace.steps[at]
    if step.action != "click" or not step.target or step.in_row or step.url == trace.steps[arrival].url:
        return False
    pages = (trace.view(earlier)[1] for earlier in range(at))
    return all(page and (step.target.role, step.target.name) in page.controls for page in pages)
