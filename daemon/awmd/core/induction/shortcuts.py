"""Taking out of a run the wandering that its pages show to have been needless. Without pages, all stays."""

from collections.abc import Sequence
from itertools import pairwise
from urllib.parse import urlsplit

from awmd.core.induction import vocabulary
from awmd.core.model.evidence import JudgedRun, JudgedStep
from awmd.core.model.pages import CONTROL_ROLES, Control
from awmd.core.retrieval.terms import FUNCTION_WORDS, words

_LONGEST_TRIP = 30
_CLOSING_WORDS = frozenset({"close", "dismiss", "back"})


def without_wandering(steps: list[JudgedStep], run: JudgedRun) -> list[JudgedStep]:
    if not run.pages:
        return steps
    asked = set(words(run.goal)) - FUNCTION_WORDS
    steps = _without_unused_menus(_without_abandoned(steps, asked), run)
    return _without_wrong_turns(steps, run, asked)


def _caption(step: JudgedStep) -> str:
    """A control with no name is known by its context."""
    target = step.target
    return (target.name or (target.context or "").removeprefix("label: ")) if target else ""


def _control(step: JudgedStep) -> Control:
    return (step.target.role, step.target.name) if step.target else ("", "")


def _shown(step: JudgedStep, run: JudgedRun) -> set[Control]:
    page = run.page_at(step.page)
    return set(page.controls) if page else set()


def _only_looks(step: JudgedStep) -> bool:
    """A link or a menu that means the same wherever it stands."""
    if step.action != "click" or not step.target:
        return step.action == "back"
    in_place = step.in_row or (step.target.context and not step.target.context.startswith("section: "))
    is_way = step.target.role == "link" or (step.folds and step.target.role == "button")
    return is_way and not in_place and not vocabulary.changes_something(step.target.name)


def _without_abandoned(steps: list[JudgedStep], asked: set[str]) -> list[JudgedStep]:
    """Cuts a box that was opened, at most searched in, and closed again, leaving the very same page."""

    def closes(step: JudgedStep) -> bool:
        said = set(words(_caption(step)))
        # "Cancel order" calls off more than a box.
        verbs = {"cancel"} if said - {"search"} == {"cancel"} else said & _CLOSING_WORDS
        return step.action == "click" and bool(verbs) and asked.isdisjoint(verbs)

    def searches(step: JudgedStep) -> bool:
        is_search = _control(step)[0] == "searchbox" or "search" in words(_caption(step))
        return step.action == "fill" and is_search

    def opens(step: JudgedStep) -> bool:
        named = asked.intersection(words(_caption(step)))
        is_plain = not named and not vocabulary.changes_something(_caption(step))
        return step.action == "click" and bool(step.changed) and is_plain

    kept: list[JudgedStep] = []
    for step in steps:
        if len(kept) > 1 and step.page is not None and closes(kept[-1]):
            start = len(kept) - 2
            while start and searches(kept[start]):
                start -= 1
            if (kept[start].url, kept[start].page) == (step.url, step.page) and opens(kept[start]):
                del kept[start:]
        kept.append(step)
    return kept


def _without_unused_menus(steps: list[JudgedStep], run: JudgedRun) -> list[JudgedStep]:
    """Drops the opening or closing of a menu that brought out nothing which a later step uses."""
    kept: list[JudgedStep] = []
    # Going backwards: what later steps need that this step, or an earlier one, must have brought out.
    wanted: set[Control] = set()
    for step, after in zip(reversed(steps), (None, *reversed(steps)), strict=False):
        shown = _shown(step, run)
        # A fold that shows or hides no control is there for its text.
        is_menu = after and step.folds and _only_looks(step) and shown != _shown(after, run)
        if is_menu and wanted <= shown:
            continue
        # No page lists these, so nothing says which step on their page brought them out.
        unlisted = {c for c in wanted if c[0] not in CONTROL_ROLES} if after and after.url == step.url else ()
        wanted = {*(wanted & shown), *unlisted, _control(step)} - {("", "")}
        kept.append(step)
    return kept[::-1]


def _without_wrong_turns(steps: list[JudgedStep], run: JudgedRun, asked: set[str]) -> list[JudgedStep]:
    """Cuts a trip that ended in taking a way which was on offer all along."""
    kept: list[JudgedStep] = []
    for index, step in enumerate(steps):
        if destination := _destination(steps[index : index + 4]):
            start = len(kept)
            for at in range(len(kept) - 1, max(len(kept) - _LONGEST_TRIP, 0) - 1, -1):
                turn = kept[at]
                is_asked = not turn.folds and asked.intersection(words(_caption(turn)))
                # Each page of a list is opened to be read.
                has_use = is_asked or vocabulary.turns_page(_caption(turn))
                if has_use or not _only_looks(turn) or _control(step) not in _shown(turn, run):
                    break
                if turn.url and turn.url != step.url and not _rests_on(destination, step.url or "", turn.url):
                    start = at
            del kept[start:]
        kept.append(step)
    return kept


def _destination(steps: Sequence[JudgedStep]) -> str | None:
    """Where a link leads, or a menu and the link in it."""
    for step, after in pairwise(steps):
        if step.action != "click" or not _only_looks(step):
            break
        if not step.folds and (after.url != step.url or not step.changed):
            return after.url if after.url != step.url else None
    return None


def _rests_on(destination: str, page: str, earlier_page: str) -> bool:
    """As /submit/nyc does on /f/nyc: from the earlier page, the same link would lead somewhere else."""
    there, here, earlier = (set(urlsplit(url).path.split("/")) for url in (destination, page, earlier_page))
    return bool(there & here - earlier) or bool(urlsplit(page).query and urlsplit(page).query in destination)
