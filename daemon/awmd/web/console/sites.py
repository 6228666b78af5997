"""All sites, one site, and its repairs."""

from functools import partial
from typing import Annotated

from fastapi import Query, Response

from awmd.core.health.reports import TrackRecord
from awmd.core.model.runs import Name
from awmd.core.release.reports import TrialReport
from awmd.core.site.state import TRACK_RECORDS, TRIALS
from awmd.store.sites import SiteRow
from awmd.web.api import replay, site_changes
from awmd.web.console.charts import Chart
from awmd.web.console.history import version_lines
from awmd.web.console.inputs import Paged
from awmd.web.console.kinds import MARKS
from awmd.web.console.routing import page_router
from awmd.web.console.states import states_of
from awmd.web.console.visit import Operating, Reading, Visit

router = page_router()

_SPANS = (100, 1000, 10_000)
_MOST_MARKS = 500
_LATEST = 6
_LATEST_CHANGES = 4
_MOST_CHANGES = 1000


@router.get("/")
def sites_page(visit: Reading, paging: Paged) -> Response:
    store = visit.services.store
    rows, total = store.sites.page(visit.namespace)
    if not total:
        return visit.page("welcome.html")
    states = states_of(store, rows)
    rows.sort(key=lambda row: -sum(state.urgency for state in states[row.id]))

    def words(row: SiteRow) -> str:
        return "\n".join([row.name, *([state.text for state in states[row.id]] or ["healthy"])])

    page = paging.among(rows, words)
    last_runs = store.runs.last_received([row.id for row in page.items])
    return visit.page("sites.html", page=page, states_by_site=states, last_runs=last_runs)


@router.get("/sites/{site}")
def site_page(
    visit: Reading, site: Name, runs: Annotated[int, Query(ge=2, le=_SPANS[-1])] = 1000
) -> Response:
    store, row = visit.services.store, visit.site(site)
    findings, trials, switches, changes = {}, [], None, []
    if visit.operates:
        records = dict(store.sites.ledger(row.id, TRACK_RECORDS, TrackRecord)) if row.summary.broken else {}
        findings = {id: record.finding for id, record in records.items() if record.finding}
        trials = list(store.sites.ledger(row.id, TRIALS, TrialReport).values())
        switches = replay.get_replay(visit, site)
        changes = site_changes.list_changes(visit, site).changes if _was_repaired(row) else []
    savings = replay.savings_of(visit, row)
    findings_shown = sorted(findings.items(), key=lambda item: item[1].at, reverse=True)[:_LATEST]
    trials_shown = sorted(trials, key=lambda trial: (trial.mode != "canary", -trial.harm, -trial.runs))[
        :_LATEST
    ]
    return visit.page(
        "site.html",
        site=row,
        chart=_chart(visit, row, runs),
        span=runs,
        spans=_SPANS,
        versions=version_lines(visit, row, store.versions.between(row.id, 0, row.head, _LATEST)),
        last_run=store.runs.last_received([row.id]).get(row.id),
        changes=changes[:_LATEST_CHANGES],
        has_more_changes=len(changes) > _LATEST_CHANGES,
        findings=findings_shown,
        trials=trials_shown,
        trial_count=len(trials),
        savings=savings,
        known=replay.saved_of(visit, row, savings),
        switches=switches,
    )


@router.get("/sites/{site}/changes")
def changes_page(visit: Operating, site: Name, paging: Paged) -> Response:
    row, shown = visit.site(site), visit.words_in("lists.html", "site_change")
    changes = site_changes.list_changes(visit, site, _MOST_CHANGES).changes
    return visit.page("site_changes.html", site=row, page=paging.among(changes, partial(shown, row)))


def _was_repaired(row: SiteRow) -> bool:
    return not {"repaired", "patched"}.isdisjoint(row.summary.events)


def _chart(visit: Visit, row: SiteRow, span: int) -> Chart | None:
    store = visit.services.store
    runs = store.runs.points(row.id, span)
    if len(runs) < 2:
        return None
    since, events = runs[0].received_at, []
    if visit.operates:
        events = store.events.page(
            row.namespace, site=row.name, kinds=[*MARKS], since=since, limit=_MOST_MARKS
        )
    return Chart(runs, store.versions.times(row.id, since), reversed(events))
