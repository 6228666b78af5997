"""Warnings for a rollback that brings back what the site is known to have changed under."""

from collections.abc import Iterator
from contextlib import suppress

from awmd.core.health.fitting import broken_steps
from awmd.core.model.errors import Defect, Transient
from awmd.core.model.workflows import Workflow
from awmd.core.site.history import Snapshot
from awmd.pipeline.defects import contained
from awmd.store.sites import SiteRow
from awmd.web.access import Caller
from awmd.web.api.site_changes import repairs_of

_MOST_NAMED = 5


def warnings_for_restoring(caller: Caller, site: SiteRow, stable: Snapshot, target: Snapshot) -> list[str]:
    restored = {id: one for id, one in stable.changes_to(target.workflows).items() if one}
    if not restored or "drift" not in site.summary.events:
        return []
    # A rollback has to work whatever else is broken.
    with suppress(Defect, Transient), contained("upkeep", namespace=site.namespace, site=site.name):
        found = sorted(_warnings(caller, site, restored))
        more = len(found) - _MOST_NAMED
        return found[:_MOST_NAMED] + [f"The same is known of {more:,} more."] * (more > 0)
    return ["It could not be checked whether the restored workflows still fit the site."]


def _warnings(caller: Caller, site: SiteRow, restored: dict[str, Workflow]) -> Iterator[str]:
    store = caller.services.store
    with store.database.read() as connection:
        loaded = store.sites.load(connection, site.namespace, site.name)
    for id, step in broken_steps(loaded, restored.values()).items():
        yield f"{restored[id].name} is known not to fit the site at step {step + 1}."
    latest = {one.new.id: one for one in reversed(repairs_of(caller, site)) if one.details.is_write}
    for id, workflow in restored.items():
        if id in latest and latest[id].has_old_contract(workflow):
            yield f"{workflow.name} has a contract that is known to refuse the site's write."
