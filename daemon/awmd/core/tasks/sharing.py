"""What may be served to others than the user whose runs taught it: what two users' runs have."""

from collections.abc import Iterator, Sequence

from awmd.core.model.evidence import Value
from awmd.core.model.policy import Policy
from awmd.core.model.workflows import EVERYONE, UNNAMED, Way, owner_of
from awmd.core.tasks.addresses import Addresses
from awmd.core.tasks.lessons import Lesson

NOT_SHARED = "no two users have taken the same way yet: let another run teach it"


class Sharing(Value):
    """As a site's policy has it. Runs with no user are one user, who may be many people."""

    is_site_shared: bool = False
    constants: tuple[str, ...] = ()

    @classmethod
    def of(cls, policy: Policy) -> "Sharing":
        return cls(is_site_shared=policy.shared, constants=policy.constants)

    def owner_of(self, user: str | None) -> str | None:
        return None if self.is_site_shared or user == EVERYONE else owner_of(user)

    def owners(self, lessons: Sequence[Lesson]) -> list[str | None]:
        return list(dict.fromkeys(self.owner_of(one.example.source.user) for one in lessons))

    def is_shared(self, lessons: Sequence[Lesson]) -> bool:
        owners = self.owners(lessons)
        return len(owners) > 1 or None in owners

    def may_tell(self, lessons: Sequence[Lesson]) -> bool:
        """For the words of their goals. One goal may say anything, and saying it twice changes nothing."""
        return self.is_shared(lessons) or len({str(one.slots).casefold() for one in lessons}) > 1

    def is_vouched_for(self, text: str, typists: Sequence[Lesson], owner: str | None) -> bool:
        """For text that neither a goal nor the page gave, such as an address or a password."""
        named = {one.example.source.user for one in typists} - {None, EVERYONE}
        is_own = owner not in (None, UNNAMED) and owner in map(owner_of, named)
        return text in self.constants or len(named) > 1 or (is_own and len(typists) > 1)

    def shared_ways(self, ways: Sequence[tuple[Lesson, Way]], addresses: Addresses) -> list[Way]:
        """Those each of whose names, addresses and typed texts was met by two users."""
        met = [
            (lesson, {*_texts(way), *(addresses.whole(step.url or "", lesson) for step in lesson.steps)})
            for lesson, way in ways
        ]
        return [
            way
            for _, way in ways
            if all(self.is_shared([lesson for lesson, texts in met if text in texts]) for text in _texts(way))
        ]


def _texts(way: Way) -> Iterator[str]:
    for step in way.steps:
        value = step.value if step.action not in ("press", "click", "check") else None
        targets = (text for one in (step.target, step.pager) if one for text in (one.name, one.context))
        yield from filter(None, (*targets, value, step.url, step.question, step.shown_at, *step.terms))
    yield from filter(None, [way.start_url])
