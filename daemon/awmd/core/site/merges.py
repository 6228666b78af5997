"""Which ids have proved to be one task. The oldest stays, and an operator's decision on any holds for all."""

from collections.abc import Mapping

from awmd.core.model.evidence import Value
from awmd.core.site import state
from awmd.core.site.ledger import Ledger
from awmd.core.site.site import Site


class Merged(Value):
    into: str


def merges_of(site: Site) -> Ledger[Merged]:
    """By the id that gave way."""
    return site.ledger(state.MERGED, Merged)


def task_id(merges: Mapping[str, Merged], id: str) -> str:
    return merges[id].into if id in merges else id


def ids_of_task(site: Site, id: str) -> list[str]:
    """The one that stays first."""
    merges = merges_of(site)
    kept = task_id(merges, id)
    return [kept, *(other for other, merged in merges.items() if merged.into == kept)]


def merge(site: Site, younger: str, older: str) -> None:
    merges = merges_of(site)
    kept = task_id(merges, older)
    merges.update({id: Merged(into=kept) for id in ids_of_task(site, younger) if id != kept})
