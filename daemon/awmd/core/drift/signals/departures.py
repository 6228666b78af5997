"""Whether agents that used to take a workflow straight now all depart from it in one way.

It shows what no page does: a step that was added or moved, and any change where runs carry no pages.
"""

import zlib
from dataclasses import dataclass

from awmd.core.drift.encounters import Encounter
from awmd.core.drift.outlines import Spot
from awmd.core.drift.reports import Signal
from awmd.core.drift.signals.sequential import Cusum
from awmd.core.drift.traces import Trace
from awmd.core.model.evidence import JudgedStep
from awmd.core.text import slots
from awmd.core.text.digests import mark
from awmd.core.text.urls import segments
from awmd.core.text.words import terms, without_counts

_KEPT = 0.1
_USUAL_AT_LEAST = 0.05
_MAX_AGENTS = 16
_MAX_RUNS = 5
_LOOKS = 3
_BITS = 2048


@dataclass(frozen=True)
class Departure:
    signal: Signal
    step: int
    # What the run did there.
    instead: JudgedStep | None = None


class Habit(Cusum):
    # Marks of the agents that have taken the workflow straight, each with its task. A new agent may just
    # have other habits, and another task may need more than these steps.
    agents: tuple[str, ...] = ()
    # Marks of the departures that all the recent misses share.
    shared: tuple[str, ...] = ()
    runs: tuple[str, ...] = ()
    since: int = 0
    # A Bloom filter, in hex, of the controls that the first straight runs saw.
    controls: str = "0"
    looks: int = 0

    def observe(
        self, trace: Trace, encounter: Encounter, clock: int, *, was_led: bool = False
    ) -> Departure | None:
        """Takes in a success at the workflow's task. Gives the departure, once it is beyond doubt.

        A run that `was_led` another way by its memory counts only for controls that are new on the site.
        """
        agent = mark(trace.agent, encounter.task)
        if not (encounter.is_whole or agent in self.agents):
            return None
        departures = _departures(trace, encounter)
        if departures == {}:
            self.hit(_KEPT)
            self.agents = (*(one for one in self.agents if one != agent), agent)[-_MAX_AGENTS:]
            self._look(trace)
        elif departures and was_led:
            departures = {key: one for key, one in departures.items() if self._is_new(one)}
        if not departures or agent not in self.agents:
            return None
        shared = tuple(key for key in departures if key in self.shared) if self.evidence else ()
        if not shared:
            self.accept()
            self.runs, self.since = (), clock
        self.shared, self.runs = shared or tuple(departures)[:8], (*self.runs, trace.run.id)[-_MAX_RUNS:]
        self.miss(_USUAL_AT_LEAST, _KEPT)
        if self.alarmed and self.is_mixed:
            self.waver()
        return departures[self.shared[0]] if self.alarmed else None

    def _look(self, trace: Trace) -> None:
        if self.looks < _LOOKS and trace.run.pages:
            bits = {_bit(*control) for page in trace.run.pages for control in page.controls}
            self.controls, self.looks = (
                f"{int(self.controls, 16) | sum(1 << bit for bit in bits):x}",
                self.looks + 1,
            )

    def _is_new(self, departure: Departure) -> bool:
        target = departure.instead.target if departure.instead else None
        if departure.signal == "moved" or not (self.looks and target):
            return departure.signal == "moved"
        return not int(self.controls, 16) >> _bit(target.role, target.name) & 1


def _bit(role: str, name: str) -> int:
    return zlib.crc32(f"{role} {without_counts(name)}".encode(errors="replace")) % _BITS


def _departures(trace: Trace, encounter: Encounter) -> dict[str, Departure] | None:
    """Empty for a run that took the steps straight. None for one that says nothing either way."""
    spots, taken, acts = encounter.outline.spots, encounter.taken, trace.acts
    if taken != acts[-len(taken) :]:
        acts = trace.direct
        taken = trace.align(encounter.outline, acts)
    skipped = [index for index, at in enumerate(taken) if at is None and not spots[index].may_be_left_out]
    if skipped:
        # Where a page shows whether the control is there, that decides.
        is_seen = skipped[0] in encounter.present or skipped[0] in encounter.missing
        return None if is_seen else _bypass(trace, spots, taken, acts, skipped[0])
    places = [at for at in taken if at is not None]
    if not places or any(spot.step.repeat for spot in spots):
        return None
    found = {}
    for at in acts:
        step = trace.steps[at]
        if at > places[0] and at not in places and step.action != "hover":
            if _is_asked_for(
                trace, step.value or (step.target.name if step.action == "check" and step.target else "")
            ):
                return None
            before = min(sum(place < at for place in places), len(places) - 1)
            found[mark(before, _label(step))] = Departure("detour", before, step)
    for index, at in ((index, at) for index, at in enumerate(taken) if at is not None):
        if _has_moved(trace, spots, index, trace.steps[at].url):
            path = tuple(map(without_counts, segments(trace.steps[at].url or "")))
            found[mark(index, path)] = Departure("moved", index, trace.steps[at])
    return found


def _bypass(
    trace: Trace, spots: list[Spot], taken: list[int | None], acts: list[int], index: int
) -> dict[str, Departure] | None:
    before = taken[index - 1] if index else None
    after = next((at for at in taken[index:] if at is not None), None)
    between = [at for at in acts if (before is None or at > before) and (after is None or at < after)]
    instead = trace.steps[between[0 if index else -1]] if between else None
    if (
        instead
        and instead.target
        and not instead.value
        and _is_asked_for(trace, instead.target.name, spots[index])
    ):
        return None
    return {mark(index, instead and _label(instead)): Departure("bypass", index, instead)}


def _is_asked_for(trace: Trace, text: str, instead_of: Spot | None = None) -> bool:
    """Whether it is one of the goal's values, so that another task and not another site explains it."""
    said = terms(text)
    if instead_of and instead_of.step.target:
        said -= terms(instead_of.step.target.name)
    return bool(said) and said <= terms(trace.run.goal)


def _has_moved(trace: Trace, spots: list[Spot], index: int, url: str | None) -> bool:
    spot = spots[index]
    if spot.is_at(url) is not False or url is None:
        return False
    # Menus stand on every page, and an agent may begin on any.
    is_on_first_page = all(one.path == spots[0].path for one in spots[: index + 1])
    target = spot.step.target
    if target is None or (is_on_first_page and (not spot.step.value or target.role == "searchbox")):
        return False
    chose_data = any(one.step.target and slots.names(one.step.target.name) for one in spots[:index])
    new_words = terms(" ".join(part for part in segments(url) if part not in (spot.path or ())))
    is_same_depth = len(segments(url)) == len(spot.path or ())
    return not (is_same_depth and chose_data and new_words & terms(trace.run.goal))


def _label(step: JudgedStep) -> tuple[str, str, str]:
    if step.target:
        return step.action, step.target.role, without_counts(step.target.name)
    return step.action, "", without_counts((step.value or "").partition("?")[0])
