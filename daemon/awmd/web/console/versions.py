"""A site's history, and diffs."""

from collections.abc import Iterator, Sequence
from typing import Annotated

from fastapi import Query, Response

from awmd.core.model.runs import Name
from awmd.core.site.history import Version
from awmd.store.sites import SiteRow
from awmd.web.api import sites
from awmd.web.api.common import VersionNumber
from awmd.web.console.changes import page_of_changes
from awmd.web.console.history import VersionLine, ended_canary, version_lines
from awmd.web.console.inputs import Paged
from awmd.web.console.narrowing import version_reader
from awmd.web.console.routing import page_router
from awmd.web.console.visit import Reading, Visit

router = page_router()

_CAUSES_SHOWN = 5
# A search stops once its page is full.
_WORDED_AT_ONCE = 100


@router.get("/sites/{site}/versions")
def versions_page(visit: Reading, site: Name, paging: Paged) -> Response:
    row = visit.site(site)
    read = version_reader(visit, row, paging.search)
    oldest = visit.services.store.versions.oldest(row.id) or 1

    def fetch(limit: int, offset: int) -> range:
        return range(row.head, oldest - 1, -1)[offset : offset + limit]

    def lines(numbers: Sequence[int]) -> Iterator[VersionLine]:
        versions = read(numbers)
        for at in range(0, len(versions), _WORDED_AT_ONCE):
            yield from version_lines(visit, row, versions[at : at + _WORDED_AT_ONCE])

    page = paging.through(fetch, lines, lambda line: line.words)
    return visit.page("versions.html", site=row, page=page, parent=_replaced(visit, row, row.head))


@router.get("/sites/{site}/diff")
def diff_page(
    visit: Reading,
    site: Name,
    after: Annotated[VersionNumber, Query()],
    paging: Paged,
    before: Annotated[VersionNumber | None, Query()] = None,
    first: Annotated[VersionNumber | None, Query()] = None,
) -> Response:
    """Without `before`, from what `first`, or else `after`, replaced."""
    row = visit.site(site)
    before = _replaced(visit, row, first or after) if before is None else before
    diff = sites.get_diff(visit, site, before, after)
    low, high = sorted((before, after))
    causes: list[Version] = []
    for version in visit.services.store.versions.between(row.id, low, high, _CAUSES_SHOWN):
        if not causes or version.version == causes[-1].parent:
            causes.append(version)
    return visit.page(
        "diff.html",
        site=row,
        diff=diff,
        page=page_of_changes(visit, row, diff, paging),
        causes=version_lines(visit, row, causes),
        undo=_undo(visit, row, diff) if visit.operates else None,
    )


def _undo(visit: Visit, site: SiteRow, diff: sites.SiteDiff) -> int | None:
    """The version to roll back to. None if that would undo nothing that everyone is served."""
    versions = visit.services.store.versions
    differs = diff.added or diff.removed or diff.revised
    if diff.before >= diff.after or not differs or not versions.was_stable(site.id, diff.after):
        return None
    # `before` itself, unless that was a canary: an undo must not give one to everyone.
    to = diff.before and _parent(visit, site, diff.before + 1)
    served = visit.snapshot(site, site.stable)
    if to is None or not served.changes_to(visit.snapshot(site, to, served.workflows.values()).workflows):
        return None
    return to


def _replaced(visit: Visit, site: SiteRow, version: int) -> int:
    found = visit.services.store.versions.numbered(site.id, [version])
    return ended_canary(found[0]) or found[0].parent if found else 0


def _parent(visit: Visit, site: SiteRow, version: int) -> int | None:
    """What was stable when that version was made. None if there is no such version."""
    found = visit.services.store.versions.numbered(site.id, [version])
    return found[0].parent if found else None
