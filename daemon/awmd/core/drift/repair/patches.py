"""What a repair changed, in the form in which it can be carried over to other workflows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from awmd.core.drift.outlines import Atlas, Outline, Spot
from awmd.core.drift.traces import Trace, shows
from awmd.core.induction.splices import Splice
from awmd.core.matching.steps import common, step_key

# More new steps than this in one stretch are an agent's search, and not the new way.
_MOST_ADDED = 2


@dataclass(frozen=True)
class Patch:
    old: tuple[Spot, ...]
    new: tuple[Spot, ...]

    @property
    def is_rename(self) -> bool:
        return len(self.old) == len(self.new) == 1

    @property
    def splice(self) -> Splice:
        return Splice(*(tuple(step_key(spot.step) for spot in spots) for spots in (self.old, self.new)))

    def fits(self, outline: Outline, *, anywhere: bool = False) -> bool:
        """Whether the workflow has the old steps, on the same page unless `anywhere`."""
        wanted = [spot.control for spot in self.old]
        spots = outline.spots
        return any(
            [spot.control for spot in spots[start : start + len(wanted)]] == wanted
            and (anywhere or spots[start].place == self.old[0].place)
            for start in range(len(spots))
        )

    def is_site_wide(self, trace: Trace) -> bool:
        """Whether the new control is on every page, as a menu is, and the old one on none."""
        if not (self.is_rename and self.old[0].key and self.new[0].key):
            return False
        views = [trace.view(at) for at in range(len(trace.steps) + 1)]
        pages = [page for _, page in views if page and page.complete]
        is_everywhere = all(shows(page, self.new[0]) and not shows(page, self.old[0]) for page in pages)
        return is_everywhere and len({url for url, page in views if url and page and page.complete}) > 1


@dataclass(frozen=True)
class Spread:
    """A workflow that uses controls which the repair of `donor` has replaced."""

    workflow: str
    donor: str
    splices: tuple[Splice, ...]


def spreads(donor: str, changed: Sequence[Patch], atlas: Atlas, trace: Trace | None) -> list[Spread]:
    wanted: dict[str, list[Splice]] = {}
    for patch in changed:
        anywhere = trace is not None and patch.is_site_wide(trace)
        for outline in atlas.using(patch.old[0].control):
            if (
                outline.id != donor
                and not outline.workflow.curated
                and patch.fits(outline, anywhere=anywhere)
            ):
                wanted.setdefault(outline.id, []).append(patch.splice)
    return [Spread(id, donor, tuple(splices)) for id, splices in sorted(wanted.items())]


def patches(old: Outline, new: Outline) -> Iterator[Patch]:
    ours, theirs = old.spots, new.spots
    pairs = common([step_key(spot.step) for spot in ours], [step_key(spot.step) for spot in theirs])
    i = j = 0
    for a, b in (*pairs, (len(ours), len(theirs))):
        gone, come = ours[i:a], theirs[j:b]
        if [spot.step.action for spot in gone] == [spot.step.action for spot in come]:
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
