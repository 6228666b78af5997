"""The badges of a site. The list of sites is ordered and searched by them."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from awmd.core.release.savings import TOTALS, Savings
from awmd.core.site.state import REPLAY_OFF, SAVINGS
from awmd.core.site.trust import WHOLE_SITE, SwitchedOff
from awmd.store.ledgers import entry_by_site
from awmd.store.sites import SiteRow
from awmd.store.store import Store
from awmd.web.console import kinds

_REPAIR_SHOWN_FOR = timedelta(days=7)
_HARM_SHOWN_FOR = timedelta(days=1)
# On the scale of `Summary.concerns`. A switch is no trouble, but someone has to remember it.
_HARM, _SWITCH, _CANARY = 8, 0.2, 0.1


class State(NamedTuple):
    text: str
    tone: str
    urgency: float = 0
    at: datetime | None = None


def states_of(store: Store, sites: Sequence[SiteRow]) -> dict[int, list[State]]:
    """By the site's id."""
    ids, now = [site.id for site in sites], datetime.now(UTC)
    off = entry_by_site(store.database, REPLAY_OFF, SwitchedOff, WHOLE_SITE, ids)
    savings = entry_by_site(store.database, SAVINGS, Savings, TOTALS, ids)
    return {site.id: [*_states(site, site.id in off, savings.get(site.id), now)] for site in sites}


def _states(site: SiteRow, is_replay_off: bool, savings: Savings | None, now: datetime) -> Iterator[State]:
    for concern, urgency in site.summary.concerns.items():
        yield State(concern, kinds.tone(concern), urgency)
    harms = {
        "rolled back": site.summary.latest.get("auto_rollback"),
        "replay failed": savings.last_failed_at if savings and savings.failed_replays else None,
    }
    yield from (
        State(harm, "bad", _HARM, at) for harm, at in harms.items() if at and now - at < _HARM_SHOWN_FOR
    )
    if (repaired := site.summary.repaired_at) and now - repaired < _REPAIR_SHOWN_FOR:
        yield State("repaired", "good", at=repaired)
    if site.policy.frozen:
        yield State("frozen", "info", _SWITCH)
    if site.policy.off:
        yield State("memory off", "warn", _SWITCH)
    if is_replay_off:
        yield State("replay off", "warn", _SWITCH)
    if site.canary:
        yield State(f"canary v{site.canary}", "info", _CANARY)
