"""Learns a site again from its stored runs. It takes the site's lock only to catch up and to commit."""

from collections.abc import Iterator
from dataclasses import replace

from pydantic import BaseModel
from sqlalchemy import Connection

from awmd.core.model.evidence import Verdict
from awmd.core.relearning import Relearning
from awmd.core.site.candidates import candidates_of
from awmd.core.site.diffs import Diff, diff
from awmd.core.site.history import Cause
from awmd.core.site.site import Site
from awmd.pipeline.defects import contained
from awmd.pipeline.editing import Editor
from awmd.store import runs as stored_runs
from awmd.store.sites import SiteRow

KIND, USUAL_REASON = "relearned", "learned again from the stored runs"
_RUNS_AT_ONCE = 100


class Relearned(BaseModel):
    site: str
    runs: int
    diff: Diff
    # Nothing that it serves has changed then. What was learned goes into service when the freeze ends.
    frozen: bool


class Progress(BaseModel):
    done: int
    # An estimate: runs expire, and more arrive.
    total: int
    # Only the last has one of these.
    result: Relearned | None = None
    error: str | None = None


def relearn(editor: Editor, row: SiteRow, cause: Cause, *, dry_run: bool) -> Iterator[Progress]:
    """Changes nothing unless it is read to its end."""
    store, seen, last = editor.store, dict[str, Verdict](), None
    with contained("upkeep", namespace=row.namespace, site=row.name):
        with store.database.read() as connection:
            site = store.sites.load(connection, row.namespace, row.name)
            total = len(stored_runs.verdicts(connection, row.id))
        relearning = Relearning(site, editor.options, store.aliases.of(row.namespace))
        while True:
            yield Progress(done=len(seen), total=max(total, len(seen)))
            with store.database.read() as connection:
                runs = stored_runs.of_site(connection, row.id, after=last, limit=_RUNS_AT_ONCE)
            for last in runs:
                relearning.observe(last)
                seen[last.id] = last.verdict
            if len(runs) < _RUNS_AT_ONCE:
                break
        if dry_run:
            with store.database.read() as connection:
                site = store.sites.load(connection, row.namespace, row.name)
                result = _finish(relearning, connection, row.id, site, seen, cause)
        else:
            with editor.edit(row.namespace, row.name) as edit:
                result = _finish(relearning, edit.connection, row.id, edit.site, seen, cause)
    yield Progress(done=result.runs, total=result.runs, result=result)


def _finish(
    relearning: Relearning,
    connection: Connection,
    site_id: int,
    site: Site,
    seen: dict[str, Verdict],
    cause: Cause,
) -> Relearned:
    """Catches up with the runs that came, went or were judged anew meanwhile, and applies the result."""
    stored = stored_runs.verdicts(connection, site_id)
    sources = (source for candidate in candidates_of(site).values() for source in candidate.sources)
    checked = {source.run for source in sources if source.basis == "check"}
    outdated = {
        id
        for id, verdict in seen.items()
        if stored.get(id) != verdict.kind or (id in checked and verdict.basis != "check")
    }
    relearning.retract(outdated)
    wanted = [id for id in stored if id in outdated or id not in seen]
    late = stored_runs.read(connection, site.namespace, wanted, with_pages=True).values()
    for run in sorted(late, key=lambda run: (run.received_at, run.id)):
        relearning.observe(run)
    before, cause = site.stable, replace(cause, details={"runs": len(stored)})
    relearning.apply(site, cause)
    if all(event.kind != cause.kind for event in site.new_events):
        site.log(cause)
    return Relearned(
        site=site.name, runs=len(stored), diff=diff(before, site.stable), frozen=site.policy.frozen
    )
