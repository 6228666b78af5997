"""What a control that was renamed, or that has its old name back, says of a site's other ways."""

from collections.abc import Collection
from itertools import permutations

from awmd.core.health.detector import Detector
from awmd.core.health.fitting import replacements
from awmd.core.health.indexed_run import IndexedRun, shows
from awmd.core.health.presence import PresenceTests
from awmd.core.health.watched import Watched, ways_of
from awmd.core.model.workflows import Workflow


def spread(detector: Detector, old: Watched, new: Watched, indexed: IndexedRun | None) -> set[str]:
    """A renamed menu is gone from every page. Gives the ids of the workflows that used it."""
    presence_tests, users = detector.presence_tests, set[str]()
    for one in (one for one in replacements(old.way.steps, new.way.steps) if one.is_rename):
        was = next(due for due in old.due_steps if due.step == one.old[0])
        now = next(due for due in new.due_steps if due.step == one.new[0])
        if was.place not in presence_tests.gone:
            continue
        presence_tests.note_rename(was, now)
        views = [indexed.view(at) for at in range(len(indexed.steps) + 1)] if indexed else []
        pages = {url: page for url, page in views if url and page and page.complete}
        if (
            len(pages) > 1
            and was.key
            and all(shows(page, now) and not shows(page, was) for page in pages.values())
        ):
            for other in detector.all_ways():
                for due in (due for due in other.due_steps if due.control == was.control):
                    presence_tests.declare_gone(due.place)
                    users.add(other.id)
    return users


def drop_passing_design(
    tests: PresenceTests, learned: Workflow, served: Workflow, returned: Collection[str], seen: set[str]
) -> None:
    """What was learned for a design that came and went, and was never served, has gone with it.

    `returned` are the places that are back, and `seen` those that the latest run showed.
    """
    own, in_service = (
        {due.place for way in ways_of(one) for due in way.due_steps} for one in (learned, served)
    )
    stand_ins = _renamed_from(returned, learned)
    for place in own - in_service:
        if tests.is_being_missed(place) or place in stand_ins - seen:
            tests.declare_gone(place)


def _renamed_from(places: Collection[str], workflow: Workflow) -> set[str]:
    """The places of the controls that some of its ways have where others have one of these."""
    found = set()
    for old, new in (pair for pair in permutations(ways_of(workflow), 2) if pair[0].case is pair[1].case):
        was, now = ({due.step: due.place for due in one.due_steps} for one in (old, new))
        renames = (one for one in replacements(old.way.steps, new.way.steps) if one.is_rename)
        found |= {now[one.new[0]] for one in renames if was.get(one.old[0]) in places and one.new[0] in now}
    return found
