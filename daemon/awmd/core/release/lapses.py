"""When an automatic block ends: once many runs have done well by the blocked steps, on their own."""

from datetime import datetime

from pydantic import BaseModel, JsonValue

from awmd.core.admission.blocks import blocks_of
from awmd.core.health.observation import Observation
from awmd.core.health.sequential import cusum, log_ratio
from awmd.core.health.watched import Watched, ways_for
from awmd.core.release.harm import HARMFUL, MODERATE
from awmd.core.site import state
from awmd.core.site.history import Cause
from awmd.core.site.site import Site

_MAX_STRIKES = 6
_MAX_REMEMBERED = 500


class Appeal(BaseModel):
    """For one workflow. It outlasts a block, so that each further rollback doubles what an appeal takes."""

    strikes: int = 0
    # The blocked revision, while there is one.
    revision: str | None = None
    at: datetime
    usual_rate: float = 0.8
    harmed_rate: float = 0.5
    evidence: float = 0
    runs: int = 0


class Lapses:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._appeals = site.ledger(state.APPEALS, Appeal)

    def note_rollback(self, id: str, revision: str, rates: tuple[float, float], now: datetime) -> None:
        strikes = self._appeals[id].strikes if id in self._appeals else 0
        usual = min(max(rates[0], 0.3), 0.95)
        self._appeals[id] = Appeal(
            strikes=min(strikes + 1, _MAX_STRIKES),
            revision=revision,
            at=now,
            usual_rate=usual,
            harmed_rate=min(max(rates[1], MODERATE.kept * usual), 0.8 * usual),
        )
        if len(self._appeals) > _MAX_REMEMBERED:
            del self._appeals[min(self._appeals, key=lambda id: self._appeals[id].at)]

    def observe(self, observation: Observation, now: datetime) -> bool:
        """Gives whether a block has lapsed."""
        indexed, has_lapsed = observation.indexed, False
        run = indexed.run
        if not self._appeals or run.verdict.basis not in ("check", "writes", "model") or indexed.was_hindered:
            return False
        blocks = blocks_of(self._site)
        for appeal in list(self._appeals.values()) if run.verdict.kind != "unknown" else ():
            blocked = blocks.get(appeal.revision or "")
            ways, is_asked = (
                ways_for(blocked.workflow, run) if blocked and blocked.workflow.steps else ([], False)
            )
            if is_asked and self._is_independent_try(observation, watched := ways[0]):
                ratio = log_ratio(run.succeeded, appeal.usual_rate, appeal.harmed_rate)
                appeal.evidence, appeal.runs = cusum(appeal.evidence, ratio), appeal.runs + 1
                self._appeals[watched.id] = appeal
                if appeal.evidence >= HARMFUL * 2 ** (appeal.strikes - 1):
                    has_lapsed |= self.lift(watched.id, "many runs have since done well by its steps", now)
        return has_lapsed

    def lift(self, id: str, why: str, now: datetime) -> bool:
        appeal, blocks = self._appeals.get(id), blocks_of(self._site)
        if not appeal or not appeal.revision:
            return False
        lifted = [key for key, block in blocks.items() if block.automatic and block.workflow.id == id]
        for revision in lifted:
            del blocks[revision]
            details: dict[str, JsonValue] = {"workflow": id, "revision": revision, "runs": appeal.runs}
            self._site.log(Cause("block_lapsed", f"workflow {id} is unblocked: {why}", now, details=details))
        self._appeals[id] = Appeal(strikes=appeal.strikes, at=appeal.at)
        return bool(lifted)

    @staticmethod
    def _is_independent_try(observation: Observation, blocked: Watched) -> bool:
        """Whether the run took the blocked steps for their task, and not those that are in service."""
        indexed = observation.indexed
        if None in indexed.align(blocked):
            return False
        served = next((one for one in observation.encounters if one.watched.id == blocked.id), None)
        return not (served and served.is_whole and len(served.taken) >= len(blocked.due_steps))
