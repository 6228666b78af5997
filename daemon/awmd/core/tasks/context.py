"""What a task's workflow depends on, beside its examples."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from awmd.core.matching.steps import way_id
from awmd.core.model.proposals import Source
from awmd.core.model.workflows import Way
from awmd.core.tasks.lessons import Lesson
from awmd.core.tasks.sharing import Sharing

# So many of the latest successes choose among a task's ways.
VOTES = 20
# So many of the latest successes must take a second way for it to be served too.
VOTES_FOR_A_SECOND_WAY = 3
# More than a finding takes, so that a step which the site has removed is reported as that.
VOTES_FOR_A_SHORTCUT = 7
_MAX_GONE_WAYS = 2


@dataclass(frozen=True)
class Context:
    sharing: Sharing
    # Whether these runs are evidence enough for something to be served.
    suffice: Callable[[Sequence[Source]], bool]
    # Whether the site has changed under a way.
    is_gone: Callable[[Way], bool]
    literal_runs: int
    # For each of the latest successes, the run of the example that it went like.
    latest: Sequence[str] = ()
    # The ids of the ways that it had until now, each case's best first.
    earlier_ways: Sequence[Sequence[str]] = ()

    @cached_property
    def votes(self) -> Mapping[str, int]:
        return Counter(self.latest[-VOTES:])

    def is_in_use(self, lessons: Iterable[Lesson]) -> bool:
        """It looks further back than the votes, or a design that few agents meet would come and go."""
        return any(one.example.source.run in self.latest for one in lessons)

    def are_enough(self, lessons: Iterable[Lesson]) -> bool:
        return self.suffice([one.example.source for one in lessons])

    def had(self, way: Way) -> bool:
        return any(way_id(way) in ids for ids in self.earlier_ways)

    def led(self, way: Way) -> bool:
        return any(way_id(way) in ids[:1] for ids in self.earlier_ways)

    def gone_of(self, ways: Iterable[Way]) -> list[Way]:
        """A few are kept, unserved: they show what replaced what, and the site may change back."""
        gone = {way_id(way): way for way in ways if self.is_gone(way)}
        order = {id: at for ids in self.earlier_ways for at, id in enumerate(ids)}
        return [gone[id] for id in sorted(gone, key=lambda id: order.get(id, len(order)))[:_MAX_GONE_WAYS]]
