"""Whether agents that used to take a workflow straight now all depart from it in one way.

It shows what no page does: a step that was added or moved, and any change where runs carry no pages.
"""

import zlib
from dataclasses import dataclass

from awmd.core.health.encounters import Encounter
from awmd.core.health.indexed_run import IndexedRun
from awmd.core.health.reports import Signal
from awmd.core.health.sequential import Cusum
from awmd.core.health.watched import DueStep
from awmd.core.model.evidence import JudgedStep
from awmd.core.shared.urls import segments
from awmd.core.text import slots
from awmd.core.text.digests import mark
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


class DepartureTest(Cusum):
    """For one way. A hit is a success that took it straight, and a miss one that departed from it."""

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
        self, indexed: IndexedRun, encounter: Encounter, clock: int, *, was_led: bool = False
    ) -> Departure | None:
        """Takes in a success at the workflow's task. Gives the departure, once it is beyond doubt.

        A run that `was_led` another way by its memory counts only for controls that are new on the site.
        """
        agent = mark(indexed.agent, encounter.task)
        if not (encounter.is_whole or agent in self.agents):
            return None
        departures = _departures(indexed, encounter)
        if departures == {}:
            self.hit(_KEPT)
            self.agents = (*(one for one in self.agents if one != agent), agent)[-_MAX_AGENTS:]
            self._look(indexed)
        elif departures and was_led:
            departures = {key: one for key, one in departures.items() if self._is_new(one)}
        if not departures or agent not in self.agents:
            return None
        shared = tuple(key for key in departures if key in self.shared) if self.evidence else ()
        if not shared:
            self.accept()
            self.runs, self.since = (), clock
        self.shared, self.runs = shared or tuple(departures)[:8], (*self.runs, indexed.run.id)[-_MAX_RUNS:]
        self.miss(_USUAL_AT_LEAST, _KEPT, indexed.run.at)
        if self.alarmed and self.is_mixed:
            self.waver()
        return departures[self.shared[0]] if self.alarmed else None

    def _look(self, indexed: IndexedRun) -> None:
        if self.looks < _LOOKS and indexed.run.pages:
            bits = {_bit(*one) for one in set().union(*(page.controls for page in indexed.run.pages))}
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


def _departures(indexed: IndexedRun, encounter: Encounter) -> dict[str, Departure] | None:
    """Empty for a run that took the steps straight. None for one that says nothing either way."""
    due_steps, taken, acts = encounter.watched.due_steps, encounter.taken, indexed.acts
    if taken != acts[-len(taken) :]:
        acts = indexed.direct
        taken = indexed.align(encounter.watched, acts)
    skipped = [index for index, at in enumerate(taken) if at is None and not due_steps[index].may_be_left_out]
    if skipped:
        # Where a page shows whether the control is there, that decides.
        is_seen = skipped[0] in encounter.present or skipped[0] in encounter.missing
        return None if is_seen else _bypass(indexed, due_steps, taken, acts, skipped[0])
    places = [at for at in taken if at is not None]
    if not places or any(due.step.repeat for due in due_steps):
        return None
    found = {}
    for at in acts:
        step = indexed.steps[at]
        if at > places[0] and at not in places and step.action != "hover":
            if _is_asked_for(
                indexed, step.value or (step.target.name if step.action == "check" and step.target else "")
            ):
                return None
            before = min(sum(place < at for place in places), len(places) - 1)
            found[mark(before, _label(step))] = Departure("detour", before, step)
    for index, at in ((index, at) for index, at in enumerate(taken) if at is not None):
        if _has_moved(indexed, due_steps, index, indexed.steps[at].url):
            path = tuple(map(without_counts, segments(indexed.steps[at].url or "")))
            found[mark(index, path)] = Departure("moved", index, indexed.steps[at])
    return found


def _bypass(
    indexed: IndexedRun, due_steps: list[DueStep], taken: list[int | None], acts: list[int], index: int
) -> dict[str, Departure] | None:
    before = taken[index - 1] if index else None
    after = next((at for at in taken[index:] if at is not None), None)
    between = [at for at in acts if (before is None or at > before) and (after is None or at < after)]
    instead = indexed.steps[between[0 if index else -1]] if between else None
    if (
        instead
        and instead.target
        and not instead.value
        and _is_asked_for(indexed, instead.target.name, due_steps[index])
    ):
        return None
    return {mark(index, instead and _label(instead)): Departure("bypass", index, instead)}


def _is_asked_for(indexed: IndexedRun, text: str, instead_of: DueStep | None = None) -> bool:
    """Whether it is one of the goal's values, so that another task and not another site explains it."""
    said = terms(text)
    if instead_of and instead_of.step.target:
        said -= terms(instead_of.step.target.name)
    return bool(said) and said <= terms(indexed.run.goal)


def _has_moved(indexed: IndexedRun, due_steps: list[DueStep], index: int, url: str | None) -> bool:
    due = due_steps[index]
    if due.is_at(url) is not False or url is None:
        return False
    # Menus stand on every page, and an agent may begin on any.
    is_on_first_page = all(one.path == due_steps[0].path for one in due_steps[: index + 1])
    target = due.step.target
    if target is None or (is_on_first_page and (not due.step.value or target.role == "searchbox")):
        return False
    chose_data = any(one.step.target and slots.names(one.step.target.name) for one in due_steps[:index])
    new_words = terms(" ".join(part for part in segments(url) if part not in (due.path or ())))
    is_same_depth = len(segments(url)) == len(due.path or ())
    return not (is_same_depth and chose_data and new_words & terms(indexed.run.goal))


def _label(step: JudgedStep) -> tuple[str, str, str]:
    if step.target:
        return step.action, step.target.role, without_counts(step.target.name)
    return step.action, "", without_counts((step.value or "").partition("?")[0])
