"""Reasons name workflows and runs by id, since they may hold no text from runs. People need the words."""

import re
from collections.abc import Iterable
from functools import cache, partial

from awmd.web.access import Caller

_MENTION = re.compile(r"(?:\bworkflow |(?<=does the work of )|(?<=was repaired in ))([\w-]+)")


class Names:
    """For one page: it reads each name once."""

    def __init__(self, caller: Caller) -> None:
        self._store = caller.services.store
        self._may_see = caller.may_see
        self._known: dict[tuple[str, str], str | None] = {}
        self.site = cache(partial(self._store.sites.find, caller.namespace))

    def read(self, site: str, ids: Iterable[str]) -> None:
        """Together, which is quicker than one by one."""
        wanted = {id for id in ids if (site, id) not in self._known}
        found = self._store.versions.latest(row.id, wanted) if wanted and (row := self.site(site)) else {}
        for id in wanted:
            self._known[site, id] = found[id].name if id in found and self._may_see(found[id]) else None

    def of(self, site: str, id: str) -> str | None:
        """None if no version has held the workflow, it was forgotten, or the caller may not see it."""
        if (site, id) not in self._known:
            self.read(site, [id])
        return self._known[site, id]

    def within(self, site: str | None, reason: str) -> str:
        return _MENTION.sub(lambda found: (site and self.of(site, found[1])) or found[0], reason)
