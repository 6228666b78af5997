"""What a repair changed, in the form in which it can be carried over to other workflows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from awmd.core.drift.indexed_run import IndexedRun, shows
from awmd.core.drift.watch_list import DueStep, Watched, WatchList
from awmd.core.induction.splices import Splice
from awmd.core.matching.steps import common, step_key

# More new steps than this in one stretch are an agent's search, and not the new way.
_MOST_ADDED = 2


@dataclass(frozen=True)
class Patch:
    old: tuple[DueStep, ...]
    new: tuple[DueStep, ...]

    @property
    def is_rename(self) -> bool:
        return len(self.old) == len(self.new) == 1

    @property
    def splice(self) -> Splice:
        return Splice(*(tuple(step_key(due.step) for due in due_steps) for due_steps in (self.old, self.new)))

    def fits(self, watched: Watched, *, anywhere: bool = False) -> bool:
        """Whether the workflow has the old steps, on the same page unless `anywhere`."""
        wanted = [due.control for due in self.old]
        due_steps = watched.due_steps
        return any(
            [due.control for due in due_steps[start : start + len(wanted)]] == wanted
            and (anywhere or due_steps[start].place == self.old[0].place)
            for start in range(len(due_steps))
        )

    def is_site_wide(self, indexed: IndexedRun) -> bool:
        """Whether the new control is on every page, as a menu is, and the old one on none."""
        if not (self.is_rename and self.old[0].key and self.new[0].key):
            return False
        views = [indexed.view(at) for at in range(len(indexed.steps) + 1)]
        pages = [page for _, page in views if page and page.complete]
        is_everywhere = all(shows(page, self.new[0]) and not shows(page, self.old[0]) for page in pages)
        return is_everywhere and len({url for url, page in views if url and page and page.complete}) > 1


@dataclass(frozen=True)
class Spread:
    """A workflow that uses controls which the repair of `donor` has replaced."""

    workflow: str
    donor: str
    splices: tuple[Splice, ...]


def spreads(
    donor: str, changed: Sequence[Patch], watch_list: WatchList, indexed: IndexedRun | None
) -> list[Spread]:
    wanted: dict[str, list[Splice]] = {}
    for patch in changed:
        anywhere = indexed is not None and patch.is_site_wide(indexed)
        for watched in watch_list.using(patch.old[0].control):
            if (
                watched.id != donor
                and not watched.workflow.curated
                and patch.fits(watched, anywhere=anywhere)
            ):
                wanted.setdefault(watched.id, []).append(patch.splice)
    return [Spread(id, donor, tuple(splices)) for id, splices in sorted(wanted.items())]


def patches(old: Watched, new: Watched) -> Iterator[Patch]:
    ours, theirs = old.due_steps, new.due_steps
    pairs = common([step_key(due.step) for due in ours], [step_key(due.step) for due in theirs])
    i = j = 0
    for a, b in (*pairs, (len(ours), len(theirs))):
        gone, come = ours[i:a], theirs[j:b]
        if [due.step.action for due in gone] == [due.step.action for due in come]:
            yield from (Patch((one,), (other,)) for one, other in zip(gone, come, strict=True))
        elif len(come) <= len(gone) + _MOST_ADDED:
            # An added step is known by the one that it leads to, and a removed one by the one before it.
            if gone and come:
                yield Patch(tuple(gone), tuple(come))
            elif a < len(ours) and (come or not i):
                yield Patch((*gone, ours[a]), (*come, theirs[b]))
            elif i:
                yield Patch((ours[i - 1], *gone), (theirs[j - 1], *come))
        i, j = a + 1, b + 1
