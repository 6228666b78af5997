"""Which workflows the model has yet to see. It holds ids only: the runs are in the store."""

from collections.abc import Collection, Iterable, Mapping
from datetime import datetime

from awmd.core.model.evidence import Value
from awmd.core.site import state
from awmd.core.site.site import Site

_MAX_DUE = 1000
_MAX_SHOWN = 2000


class Due(Value):
    # Those that the workflow rests on.
    runs: tuple[str, ...]
    since: datetime
    # A replica is asking the model about it.
    taken_until: datetime | None = None


class Shown(Value):
    runs: tuple[str, ...]
    at: datetime


def ripe(due: Mapping[str, Due], now: datetime, size: int, seconds: float) -> list[str]:
    """The ids for the next call: a full batch, or whatever there is once the oldest has waited."""
    free = sorted((one.since, id) for id, one in due.items() if (one.taken_until or now) <= now)
    has_waited = bool(free) and (not seconds or (now - free[0][0]).total_seconds() >= seconds)
    return [id for _, id in free[:size]] if has_waited or len(free) >= size else []


class Novelty:
    """Both ledgers are by the id of a workflow."""

    def __init__(self, site: Site) -> None:
        self.due = site.ledger(state.MODEL_DUE, Due)
        self._shown = site.ledger(state.MODEL_SHOWN, Shown)

    def was_shown(self, id: str) -> bool:
        return id in self._shown

    def note(self, id: str, runs: Collection[str], at: datetime) -> None:
        """A workflow that the model has seen goes again only on twice the runs, so a task costs few calls."""
        is_news = id not in self._shown or len(runs) >= 2 * len(self._shown[id].runs)
        if is_news and id not in self.due and len(self.due) < _MAX_DUE:
            self.due[id] = Due(runs=tuple(runs), since=at)

    def renew(self, id: str) -> None:
        """What the model made of it is gone."""
        if shown := self._shown.pop(id, None):
            self.note(id, (), shown.at)

    def hold(self, ids: Iterable[str], until: datetime | None) -> None:
        for id in ids:
            if id in self.due:
                self.due[id] = self.due[id].model_copy(update={"taken_until": until})

    def finish(self, id: str, runs: Collection[str], now: datetime) -> None:
        """The model has had its say on it, as it stood on these runs."""
        self.due.pop(id, None)
        self._shown[id] = Shown(runs=tuple(runs), at=now)
        while len(self._shown) > _MAX_SHOWN:
            del self._shown[min(self._shown, key=lambda id: self._shown[id].at)]

    def retract(self, run_ids: Collection[str]) -> None:
        for id, due in list(self.due.items()):
            if any(run in run_ids for run in due.runs):
                self.due[id] = due.model_copy(update={"runs": ()})
        for id, shown in list(self._shown.items()):
            if any(run in run_ids for run in shown.runs):
                self.renew(id)
