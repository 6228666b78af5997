"""Reasons name workflows and runs by id, since they may hold no text from runs. People need the words."""

import re
from collections.abc import Iterable, Sequence

from awmd.store.sites import SiteRow
from awmd.web.access import Caller

_MENTION = re.compile(r"(?:\bworkflow |(?<=does the work of ))([\w-]+)")


def as_stored(caller: Caller, site: SiteRow | None, search: str) -> str:
    """A search for the name of a workflow in service is one for its id."""
    served = caller.snapshot(site, site.stable).workflows if site and search else {}
    return next((id for id, workflow in served.items() if workflow.name == search), search)


class Names:
    """For one page: it reads each name once."""

    def __init__(self, caller: Caller) -> None:
        self._store = caller.services.store
        self._namespace = caller.namespace
        self._may_see = caller.may_see
        self._known: dict[tuple[str, str], str | None] = {}

    def of(self, site: str, id: str) -> str | None:
        """None if no version has held the workflow, it was forgotten, or the caller may not see it."""
        if (site, id) not in self._known:
            row = self._store.sites.find(self._namespace, site)
            found = self._store.versions.latest(row.id, [id]) if row else {}
            self._known[site, id] = found[id].name if found and self._may_see(found[id]) else None
        return self._known[site, id]

    def goals(self, runs_of_versions: Iterable[Sequence[str]]) -> dict[str, str]:
        """Of each version's last run, by its id, unless it has expired or was forgotten."""
        ids = [runs[-1] for runs in runs_of_versions if runs]
        return {run.id: run.goal for run in self._store.runs.find_all(self._namespace, ids)}

    def within(self, site: str | None, reason: str) -> str:
        return _MENTION.sub(lambda found: (site and self.of(site, found[1])) or found[0], reason)
