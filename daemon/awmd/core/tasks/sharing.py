"""What may be served to others than the user whose runs taught it: what two users' runs have."""

from collections.abc import Iterator, Sequence

from awmd.core.model.workflows import Way
from awmd.core.tasks.addresses import Addresses
from awmd.core.tasks.examples import ENTERING
from awmd.core.tasks.lessons import Lesson

NOT_SHARED = "no two users have taken the same way yet: let another run teach it"


def is_anyones(lessons: Sequence[Lesson]) -> bool:
    return all(one.example.source.user is None for one in lessons)


def is_shared(lessons: Sequence[Lesson]) -> bool:
    """A run with no user counts as everyone's."""
    users = {one.example.source.user for one in lessons}
    return len(users) > 1 or None in users


def is_vouched_for(lessons: Sequence[Lesson]) -> bool:
    """For text that they all typed: it is one named user's own, or two have typed it.

    Runs with no user may all be one person's, who typed their own address.
    """
    users = {one.example.source.user for one in lessons}
    return len(lessons) > 1 and (len(users - {None}) > 1 or None not in users)


def is_way_shared(way: Way, everyone: Sequence[tuple[Lesson, Way]], addresses: Addresses) -> bool:
    """Whether each of its names, addresses and typed texts was met by two users."""
    met = [
        (lesson, {*_texts(other), *(addresses.whole(step.url or "", lesson) for step in lesson.steps)})
        for lesson, other in everyone
    ]
    return all(is_shared([lesson for lesson, texts in met if text in texts]) for text in _texts(way))


def _texts(way: Way) -> Iterator[str]:
    for step in way.steps:
        says = step.action in (*ENTERING, "select", "goto", "open_tab", "accept_dialog", "dismiss_dialog")
        targets = (text for one in (step.target, step.pager) if one for text in (one.name, one.context))
        yield from filter(
            None,
            (*targets, step.value if says else None, step.url, step.question, step.shown_at, *step.terms),
        )
    yield from filter(None, [way.start_url])
