"""Which kinds of success the model has yet to see. It holds ids only: the runs are in the store."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

from awmd.core.induction.model.grounding import MAX_STEPS_SHOWN
from awmd.core.induction.needed import effective
from awmd.core.judging.sampling import shape_of
from awmd.core.model.evidence import JudgedRun, Value
from awmd.core.site import state
from awmd.core.site.site import Site

_MAX_DUE = 500
_MAX_SHOWN = 2000
_MAX_RUNS = 8


class Due(Value):
    runs: tuple[str, ...]
    since: datetime
    # A replica is asking the model about it.
    taken_until: datetime | None = None


class Shown(Value):
    runs: tuple[str, ...]
    at: datetime


def ripe(due: Mapping[str, Due], now: datetime, size: int, seconds: float) -> list[str]:
    """The shapes for the next call: a full batch, or whatever there is once the oldest has waited."""
    free = sorted((one.since, key) for key, one in due.items() if (one.taken_until or now) <= now)
    has_waited = bool(free) and (not seconds or (now - free[0][0]).total_seconds() >= seconds)
    return [key for _, key in free[:size]] if has_waited or len(free) >= size else []


class Novelty:
    """Both ledgers are by shape."""

    def __init__(self, site: Site) -> None:
        self.due = site.ledger(state.MODEL_DUE, Due)
        self._shown = site.ledger(state.MODEL_SHOWN, Shown)

    def note(self, run: JudgedRun, *, teaches: bool) -> None:
        """A new shape that taught mining no new step is only a new way of wandering."""
        if not (teaches or self.due):
            return
        key = shape_of(run)
        if due := self.due.get(key):
            if len(due.runs) < _MAX_RUNS and run.id not in due.runs:
                self.due[key] = due.model_copy(update={"runs": (*due.runs, run.id)})
            return
        is_new = teaches and key not in self._shown and len(self.due) < _MAX_DUE
        if is_new and 2 <= len(effective(run.steps)) <= MAX_STEPS_SHOWN:
            self.due[key] = Due(runs=(run.id,), since=run.received_at)

    def hold(self, shapes: Sequence[str], until: datetime | None) -> None:
        for key in shapes:
            if key in self.due:
                self.due[key] = self.due[key].model_copy(update={"taken_until": until})

    def finish(self, shapes: Sequence[str], now: datetime) -> None:
        """The model has had its say on these."""
        for key in shapes:
            if due := self.due.pop(key, None):
                self._shown[key] = Shown(runs=due.runs, at=now)
        while len(self._shown) > _MAX_SHOWN:
            del self._shown[min(self._shown, key=lambda key: self._shown[key].at)]

    def retract(self, run_ids: Collection[str], unsettled: Collection[str]) -> None:
        """`unsettled` runs remain, but what the model made of them is gone: their shapes are due again."""
        for key, shown in list(self._shown.items()):
            if any(id in run_ids or id in unsettled for id in shown.runs):
                del self._shown[key]
                self.due[key] = Due(runs=shown.runs, since=shown.at)
        for key, due in list(self.due.items()):
            kept = tuple(id for id in due.runs if id not in run_ids)
            if not kept:
                del self.due[key]
            elif kept != due.runs:
                self.due[key] = due.model_copy(update={"runs": kept})
