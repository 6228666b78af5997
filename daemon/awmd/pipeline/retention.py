"""Removes what is old. It never touches what is served, pinned, held or blocked, or the runs behind that."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from pydantic import BaseModel, Field

from awmd.core.admission.blocks import blocks_of
from awmd.core.model.errors import Defect
from awmd.pipeline.defects import contained
from awmd.pipeline.editing import Edit, Editor
from awmd.store import events, expiry
from awmd.store import runs as stored_runs

# The site is locked for each batch.
_RUNS_AT_ONCE = 10_000
_CENTURY = 36_500


class RetentionOptions(BaseModel):
    keep_runs_days: int = Field(
        30, ge=1, le=_CENTURY, description="Days that a run, and evidence that led to nothing, is kept."
    )
    keep_run_ids_days: int = Field(
        90, ge=1, le=_CENTURY, description="Days that a run's id is kept, so that a copy changes nothing."
    )
    keep_versions_days: int = Field(90, ge=1, le=_CENTURY, description="Days that an old version is kept.")
    keep_versions: int = Field(
        100, ge=1, le=10**9, description="A site's latest versions, which are kept whatever their age."
    )
    keep_events_days: int = Field(365, ge=1, le=_CENTURY, description="Days that the audit log is kept.")


@dataclass
class Pruned:
    runs: int = 0
    run_ids: int = 0
    versions: int = 0
    events: int = 0
    # One line for each site that a bug in awmd kept from being pruned.
    defects: list[str] = field(default_factory=list)


def prune(editor: Editor, options: RetentionOptions, now: datetime) -> Pruned:
    """Blocks. Any number of processes may call it at once."""
    database, pruned = editor.store.database, Pruned()
    runs_before = now - timedelta(options.keep_runs_days)
    versions_before = now - timedelta(options.keep_versions_days)
    sites = expiry.sites_with_old_rows(database, runs_before, versions_before, options.keep_versions)
    for namespace, name in sites:
        expired = _RUNS_AT_ONCE
        try:
            while expired >= _RUNS_AT_ONCE:
                with (
                    contained("upkeep", namespace=namespace, site=name),
                    editor.edit(namespace, name) as edit,
                ):
                    versions = _expire_versions(edit, versions_before, options.keep_versions)
                    expired = _expire_runs(edit, runs_before)
                pruned.versions += versions
                pruned.runs += expired
        except Defect as error:
            pruned.defects.append(f"{namespace}/{name} was not pruned: {error}")
    expiry.remove_orphaned_pages(database)
    pruned.run_ids = expiry.remove_run_ids(database, now - timedelta(options.keep_run_ids_days))
    editor.store.journal.remove_before(now - timedelta(options.keep_run_ids_days))
    pruned.events = expiry.remove_events(database, now - timedelta(options.keep_events_days))
    return pruned


def _expire_versions(edit: Edit, before: datetime, kept: int) -> int:
    """Only from the start of the chain, so that what remains is unbroken."""
    site = edit.site
    recent = expiry.first_version_since(edit.connection, edit.site_id, before)
    needed = filter(None, (recent, site.canary.version if site.canary else None))
    first_kept = min([site.stable.version - kept + 1, *needed])
    return expiry.remove_versions(edit.connection, edit.site_id, first_kept, blocks_of(site).keys())


def _expire_runs(edit: Edit, before: datetime) -> int:
    site = edit.site
    spoken_for = {
        source.run
        for id, candidate in edit.learner.admission.candidates.items()
        if id in site.stable.workflows or id in site.head.workflows or candidate.waiting != "evidence"
        for source in candidate.sources
    }
    old = expiry.old_runs(edit.connection, edit.site_id, before, _RUNS_AT_ONCE + len(spoken_for))
    expired = set(old) - spoken_for
    # Or their text would stay in learning and in findings, where `forget` could no longer find it.
    edit.learner.retract(expired)
    edit.learner.erase(expired, ())
    events.erase_findings(edit.connection, site.namespace, site.name, expired)
    stored_runs.erase(edit.connection, site.namespace, expired, "expired")
    return len(expired)
