"""Whether each control is still where workflows expect it. Workflows that share a control share its test."""

from collections.abc import Callable, Collection, Iterable
from datetime import datetime

from awmd.core.health.encounters import Encounter, Miss
from awmd.core.health.indexed_run import IndexedRun, is_site_at_work
from awmd.core.health.sequential import ALARM, Cusum
from awmd.core.health.watched import DueStep, Watched
from awmd.core.site import state
from awmd.core.site.site import Site
from awmd.core.text.digests import mark
from awmd.core.text.words import without_counts

# A changed control is still found one time in ten.
_KEPT = 0.1
_USUAL_AT_LEAST = 0.05
# A run that failed may have brought a page without the target on itself, by what it typed or chose.
_USUAL_IN_A_FAILURE = 0.2
# The prober looks only where it is sure, and waits for the control.
_USUAL_IN_A_PROBE = 0.01
# An executor stopped, a whole page lacked the control, and the task was then done through another. While that
# has never happened at a control, it is taken to happen to a sound one this seldom.
_USUAL_IF_REPLACED = 0.01
_SIGHTINGS_TO_RETURN = 2
_CALM = 10
_MAX_GONE = 500
_MAX_RUNS = 5


class PresenceTest(Cusum):
    """For one control on one page. A hit is a sighting when it was due."""

    # The site's count of runs when the misses began.
    unsettled_since: int | None = None
    # The site's count of successes at the latest miss.
    successes: int = 0
    runs: tuple[str, ...] = ()
    # Whether a run has lately succeeded without the control.
    worked_around: bool = False
    # Whether an executor has stopped at it since the misses began.
    has_stopped: bool = False
    # Once it is found to be gone: how many more sightings show that it is back.
    gone: int = 0
    # Marks of its role and name, and of those of the control that took its place.
    renamed: tuple[str, str] | None = None


class PresenceTests:
    def __init__(self, site: Site, is_used: Callable[[str, str], bool]) -> None:
        self._site = site
        self._is_used = is_used
        self.tests = site.ledger(state.CONTROL_TESTS, PresenceTest)
        self._renames = dict(test.renamed for test in self.tests.values() if test.renamed)
        self.gone = {place for place, test in self.tests.items() if test.gone}
        # The places that were gone, and have been found again since this was last cleared.
        self.returned: set[str] = set()

    def observe(self, indexed: IndexedRun, encounters: Iterable[Encounter]) -> list[tuple[Encounter, int]]:
        """Gives the steps whose test is now alarmed. A run counts once for a control."""
        present: set[str] = set()
        missing: dict[str, tuple[Encounter, int]] = {}
        for encounter in encounters:
            due_steps = encounter.watched.due_steps
            self._note_bypass(indexed, encounter)
            present.update(due_steps[index].place for index in encounter.present)
            for index, miss in encounter.missing.items():
                if miss.signal == "stop" or due_steps[index].place not in missing:
                    missing[due_steps[index].place] = encounter, index
        alarmed = []
        for place, (encounter, index) in missing.items():
            due, miss = encounter.watched.due_steps[index], encounter.missing[index]
            # Without an earlier sighting, only a run that was served the step shows that it is wrong.
            is_due = encounter.served or (place in self.tests and self.tests[place].hits > 0)
            if (
                is_due
                and (miss.signal == "stop" or place not in present)
                and self._is_telling(indexed, due, index, miss)
            ):
                present.discard(place)
                if self._miss(indexed, due, miss).alarmed:
                    alarmed.append((encounter, index))
        for place in sorted(present):
            self.hit(place)
        return alarmed

    def hit(self, place: str) -> None:
        test = self.tests.get(place) or PresenceTest()
        if test.gone > 1:
            test.gone -= 1
        elif test.gone:
            self.welcome_back(place)
        else:
            test.hit(_KEPT)
            if not test.evidence:
                test.runs, test.worked_around, test.has_stopped = (), False, False
            if test.streak >= _CALM:
                test.unsettled_since = None
        self.tests[place] = test

    def miss_in_probe(self, due: DueStep, now: datetime) -> PresenceTest:
        test = self._unsettled(due.place)
        # What agents usually meet says nothing of a probe, but a second design does.
        plain = Cusum(hits=1000, wavering=test.wavering)
        test.miss_at_rate(plain.usual_rate(_USUAL_IN_A_PROBE), _KEPT, now)
        return test

    def declare_gone(self, place: str) -> None:
        self._unsettled(place).gone = _SIGHTINGS_TO_RETURN
        self.gone.add(place)

    def welcome_back(self, place: str) -> None:
        if (test := self.tests.get(place)) and test.gone:
            if test.renamed:
                self._renames.pop(test.renamed[0], None)
            test.gone, test.renamed, test.runs = 0, None, ()
            test.waver()
            self.tests[place] = test
            self.gone.discard(place)
            self.returned.add(place)

    def note_rename(self, old: DueStep, new: DueStep) -> None:
        if old.key and new.key and (test := self.tests.get(old.place)):
            test.renamed = old.control, mark(new.key[1], without_counts(new.key[2]))
            self._renames[old.control] = test.renamed[1]
            self.tests[old.place] = test

    def is_being_missed(self, place: str) -> bool:
        test = self.tests.get(place)
        return bool(test and test.evidence and not test.recent_hits)

    def gone_steps(self, due_steps: Iterable[DueStep]) -> list[int]:
        return [
            index for index, due in enumerate(due_steps) if due.place in self.gone and not due.step.optional
        ]

    def evidence(self, watched: Watched) -> float:
        tests = (self.tests.get(due.place) for due in watched.due_steps)
        return max((test.evidence for test in tests if test), default=0)

    def drop_unused(self, used: Collection[str]) -> None:
        """Those that are gone are kept for a while, so that no stale evidence brings them back."""
        unused = [place for place in self.tests if place not in used]
        kept = [place for place in unused if self.tests[place].gone or self.tests[place].wavering]
        kept.sort(key=lambda place: -(self.tests[place].unsettled_since or 0))
        for place in set(unused).difference(kept[:_MAX_GONE]):
            del self.tests[place]
            self.gone.discard(place)
        self._renames = dict(test.renamed for test in self.tests.values() if test.renamed)

    def _note_bypass(self, indexed: IndexedRun, encounter: Encounter) -> None:
        """Once a step is in doubt, agents may stop trying it. Doing without it then goes on counting."""
        index = encounter.first_left_out
        if indexed.run.succeeded and encounter.task and not indexed.run.pages and index is not None:
            is_doubted = self.is_being_missed(encounter.watched.due_steps[index].place)
            encounter.missing = (
                {index: Miss("bypass")} | encounter.missing if is_doubted else encounter.missing
            )

    def _is_telling(self, indexed: IndexedRun, due: DueStep, index: int, miss: Miss) -> bool:
        """Whether the site was at work when the target was missed."""
        if indexed.was_hindered or (miss.page and miss.page.wall):
            return False
        if indexed.run.succeeded:
            return True
        if miss.page and is_site_at_work(miss.page, self._is_used):
            return True
        got_somewhere = index > 0 and any(indexed.steps[at].target for at in indexed.acts)
        others_succeed = self._successes() > self.tests.get(due.place, PresenceTest()).successes
        return others_succeed or (got_somewhere and not miss.page)

    def _miss(self, indexed: IndexedRun, due: DueStep, miss: Miss) -> PresenceTest:
        test, run = self._unsettled(due.place), indexed.run
        successor = None if test.wavering else self._renames.get(due.control)
        controls = miss.page.controls if miss.page and successor else ()
        is_known_change = any(mark(role, without_counts(name)) == successor for role, name in controls)
        floor = _USUAL_AT_LEAST if run.succeeded or due.is_fixed else _USUAL_IN_A_FAILURE
        test.has_stopped |= miss.signal == "stop"
        is_replaced = test.has_stopped and miss.is_lacking and run.succeeded
        if is_replaced and not (test.misses or test.wavering or test.recent_hits):
            test.miss_at_rate(_USUAL_IF_REPLACED, _KEPT, run.at)
        else:
            test.miss(floor, _KEPT, run.at, bonus=ALARM / 2 * is_known_change)
        test.runs, test.successes = (*test.runs, run.id)[-_MAX_RUNS:], self._successes()
        test.worked_around |= run.succeeded
        if test.gone:
            test.gone = _SIGHTINGS_TO_RETURN
        return test

    def _unsettled(self, place: str) -> PresenceTest:
        test = self.tests[place] = self.tests.get(place) or PresenceTest()
        if test.unsettled_since is None:
            test.unsettled_since = self._site.summary.runs
        return test

    def _successes(self) -> int:
        return self._site.summary.verdicts.get("success", 0)
