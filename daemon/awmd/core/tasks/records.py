"""The pages by which every run of a task saw that the goal's records exist."""

from collections.abc import Iterator, Sequence

from awmd.core.shared import templates
from awmd.core.tasks.addresses import Addresses
from awmd.core.tasks.examples import TakenStep
from awmd.core.tasks.lessons import Lesson
from awmd.core.tasks.writes import Writes
from awmd.core.text.secrets import REDACTED


def record_pages(lessons: Sequence[Lesson], writes: Writes, addresses: Addresses) -> tuple[str, ...]:
    """Where one run went straight to the form, so may a replay."""
    if not writes.main:
        return ()
    first, *others = (list(_opened(one, writes, addresses)) for one in lessons)
    return tuple(one for one in dict.fromkeys(first) if all(one in other for other in others))


def _opened(lesson: Lesson, writes: Writes, addresses: Addresses) -> Iterator[str]:
    """The addresses that have a value of the goal, before that of its first write."""
    end = writes.main[0].of(lesson)[0].step
    for index, step in enumerate(lesson.steps[:end]):
        before = lesson.steps[index - 1] if index else None
        if step.url in (None, before and before.url, lesson.steps[end].url):
            continue
        if before and (before.evidence.not_found or _lists_results(before)):
            continue
        address = addresses.whole(step.url or "", lesson)
        has_a_value = not lesson.slots.keys().isdisjoint(map(templates.slot_of, templates.names(address)))
        if has_a_value and address.startswith("/") and not REDACTED.search(address):
            yield address


def _lists_results(step: TakenStep) -> bool:
    """A search has a page for any words, unless it leads on to what it found."""
    return any(write.method == "GET" and not write.location for write in step.own_writes)
