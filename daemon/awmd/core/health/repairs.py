"""What a repair's event tells: which steps were replaced, and how long the task was out."""

from collections.abc import Sequence
from datetime import datetime

from pydantic import JsonValue

from awmd.core.health import messages
from awmd.core.health.broken import Broken
from awmd.core.health.detector import Detector
from awmd.core.health.fitting import replacements
from awmd.core.health.presence import PresenceTests
from awmd.core.health.setbacks import recovery
from awmd.core.health.watched import Watched
from awmd.core.matching.steps import shared_steps, step_key
from awmd.core.matching.targets import frame
from awmd.core.model.steps import WorkflowStep
from awmd.core.model.workflows import Workflow

Steps = Sequence[WorkflowStep]


def about(workflow: Workflow) -> dict[str, JsonValue]:
    return {"workflow": workflow.id, "name": workflow.name, "revision": workflow.revision}


def change_of(detector: Detector, broken: Broken, new: Watched) -> dict[str, JsonValue]:
    old = broken.watched
    was, now = _start_of_change(detector.presence_tests, broken, new)
    changes: list[JsonValue] = [
        {"was": [*map(messages.label, one.old)], "is": [*map(messages.label, one.new)]}
        for one in replacements(old.way.steps[was:], new.way.steps[now:])
    ]
    return about(new.workflow) | {
        "replaces": broken.workflow.revision,
        "changes": changes,
        "ways": [old.way_id, new.way_id],
        "from_steps": [was, now],
        **({"is_write": True} if broken.is_write else {}),
        "first_met_at": _first_met_at(detector, broken).isoformat(),
    }


def recovery_of(detector: Detector, broken: Broken, now: datetime) -> dict[str, JsonValue]:
    record = detector.record(broken.workflow.id)
    # While success is only rarer, no single run shows that the task has recovered.
    if record.finding and record.finding.signal == "success":
        return {}
    runs, seconds = recovery(record.setbacks, _first_met_at(detector, broken), now)
    return {"recovery_runs": runs, "recovery_seconds": seconds}


def _first_met_at(detector: Detector, broken: Broken) -> datetime:
    finding = detector.record(broken.workflow.id).finding
    return broken.reopened_at or (finding and finding.first_met_at) or broken.at


def _start_of_change(tests: PresenceTests, broken: Broken, new: Watched) -> tuple[int, int]:
    """The index in the old way and in the new from which to compare them."""
    old = broken.watched
    places = (due.place for due in old.due_steps)
    missed = [at for at, place in enumerate(places) if place in tests.gone or tests.is_being_missed(place)]
    if broken.is_after_steps or (broken.is_write and not missed):
        return len(old.way.steps), len(new.way.steps)
    # Only a missing control says at which step the site has changed.
    first = min(missed, default=broken.step) if broken.place or broken.is_write else 0
    return _where_routes_meet(old.way.steps, new.way.steps, first)


def _where_routes_meet(old: Steps, new: Steps, first: int) -> tuple[int, int]:
    """The old steps before `first` still fit the site. Another route to the same page is no change of it."""
    pairs = shared_steps(old, new)
    before = [pair for pair in pairs if pair[0] < first]
    was, start = (at + 1 for at in before[-1]) if before else (0, 0)
    if was < first or not before:
        # The two routes meet on the page of the first step that changed.
        end = next((at + 1 for index, at in pairs if index >= first), len(new))
        page = frame(old[first].url or "")
        there = (at for at in range(start, end) if new[at].target and frame(new[at].url or "") == page)
        start = next(there, start)
    # Where the same controls are now reached otherwise, the route is the change.
    is_same = [*map(step_key, old[first:])] == [*map(step_key, new[start:])]
    return (0, 0) if is_same else (first, start)
