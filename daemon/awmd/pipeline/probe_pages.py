"""The pages that a workflow's own runs saw, against which the prober holds what it sees now."""

from collections.abc import Iterable, Sequence

from awmd.browser.sightings import SIGN_IN_OFFERED, Sighting, name_on, offers_sign_in
from awmd.core.matching.steps import align, common, differences
from awmd.core.matching.targets import fits
from awmd.core.model.evidence import JudgedRun, PageDigest
from awmd.core.model.runs import Target
from awmd.core.model.workflows import Workflow
from awmd.core.site.candidates import Candidate
from awmd.core.site.state import CANDIDATES
from awmd.core.text.words import telling_terms
from awmd.store import revisions, runs
from awmd.store.sites import SiteRow
from awmd.store.store import Store

_MOST_RUNS = 5

Control = tuple[str, str]


class TaughtPages:
    def __init__(self, workflow: Workflow, sources: Iterable[JudgedRun] = ()) -> None:
        self._steps = workflow.steps
        # For each run, the page on which it took each of the workflow's steps.
        self._runs = [
            [None if at is None else run.page_at(run.steps[at].page) for at in align(workflow.steps, run)]
            for run in sources
        ]

    def ruled_out(self, seen: Sighting) -> frozenset[str]:
        """Those of a sighting's doubts that cannot explain why its target is absent.

        A request or a step that was left out can keep a control off a page. It puts no other in its place.
        """
        target = self._steps[seen.step].target
        if target is None or seen.page_of is None:
            return frozenset()
        known = (pages[seen.page_of] for pages in self._runs if pages[seen.step])
        taught = [page for page in known if page and page.complete]
        if not taught or not all(name_on(page, target) for page in taught):
            return frozenset()
        if not _is_replaced(target, taught, seen.page):
            return frozenset()
        # A page that offers more ways to sign in than it did may be that of a stranger.
        offers = offers_sign_in(seen.page)
        is_as_signed_in = bool(offers) and offers <= offers_sign_in(taught[0])
        return seen.handicaps | ({SIGN_IN_OFFERED} if is_as_signed_in else set())


def taught_pages(store: Store, site: SiteRow, workflow: Workflow) -> TaughtPages:
    # A revision names only the runs that had come when it was made.
    candidate = store.sites.ledger(site.id, CANDIDATES, Candidate).get(workflow.id) or Candidate()
    ids = {source.run for source in candidate.sources}
    with store.database.read() as connection:
        ids.update(revisions.sources(connection, site.id, [workflow.revision])[workflow.revision])
        sources = runs.read(connection, site.namespace, ids, with_pages=True).values()
    latest_first = sorted((run for run in sources if run.pages), key=lambda run: run.at, reverse=True)
    return TaughtPages(workflow, latest_first[:_MOST_RUNS])


def _is_replaced(target: Target, taught: Sequence[PageDigest], now: PageDigest) -> bool:
    """Controls that not every run saw are taken for data, which comes and goes on a sound page too."""
    ever = {control for page in taught for control in page.controls}
    always = ever.intersection(*(page.controls for page in taught))
    lost, new = always.difference(now.controls), set(now.controls) - ever
    is_another_page = len(lost) > len(always) / 2 and len(new) >= len(lost)
    before, after = _around(target, taught[0].controls, now.controls)
    newcomers = new.intersection(after)
    is_renamed = any(telling_terms(name) & telling_terms(target.name) for _, name in newcomers)
    has_its_like = any(role == target.role for role, _ in newcomers)
    is_refilled = has_its_like and always.issuperset(before) and len(newcomers) >= len(before)
    return is_another_page or is_renamed or is_refilled


def _around(
    target: Target, before: Sequence[Control], after: Sequence[Control]
) -> tuple[list[Control], list[Control]]:
    """What each page has between the nearest controls, on either side of the target, that both have."""
    for old, new in differences(common(before, after), len(before), len(after)):
        if any(before[at][0] == target.role and fits(target.name, before[at][1]) for at in old):
            return [before[at] for at in old], [after[at] for at in new]
    return [], []
