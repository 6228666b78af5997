"""A canary holds the changes of several trials, and each of them leaves it by itself."""

from collections.abc import Collection

from awmd.core.site.history import Cause
from awmd.core.site.site import Site


def withdraw(site: Site, ids: Collection[str], cause: Cause) -> None:
    if site.canary:
        changes = site.stable.changes_to(site.canary.workflows)
        if rest := {id: new for id, new in changes.items() if id not in ids}:
            site.start_canary(rest, cause)
        else:
            site.restore(site.stable.workflows, cause)


def promote(site: Site, ids: Collection[str], cause: Cause) -> None:
    if site.canary:
        changes = site.stable.changes_to(site.canary.workflows)
        if changes.keys() <= set(ids):
            site.promote(cause)
            return
        promoted = {id: site.canary.workflows.get(id) for id in ids}
        site.canary = None
        site.publish(promoted, cause)
        site.start_canary(changes, Cause("canary", "the other changes stay on trial", cause.at))
