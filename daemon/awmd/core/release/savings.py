"""What replay saves a site, and what it costs: runs with no model, stops, and replays that failed."""

from datetime import datetime

from pydantic import BaseModel, Field

from awmd.core.model.evidence import JudgedRun
from awmd.core.retrieval.asks import Ask
from awmd.core.retrieval.binding import bind
from awmd.core.site import state
from awmd.core.site.candidates import candidates_of
from awmd.core.site.merges import merges_of, task_id
from awmd.core.site.site import Site

# The key of a site's one `Savings`.
TOTALS = "site"
# The client's. A sender may write any reason, and each would be a series of its own.
STOP_REASONS = (
    *("missing", "ambiguous", "disabled", "popup", "unexpected", "elsewhere"),
    *("refused", "rejected", "signed_out"),
    *("declined", "arguments", "unsupported", "error", "other"),
)


class Savings(BaseModel):
    runs: int = Field(0, description="All runs since a release that has replay began to count them.")
    without_model: int = Field(0, description="Runs that a replay did from start to end.")
    healed: int = Field(0, description="Runs that an executor did through a control that no way had.")
    stops: dict[str, int] = Field({}, description="An executor's stops, by reason.")
    failed_replays: int = Field(0, description="Replays that made no stop, and that a check then failed.")
    last_failed_at: datetime | None = None
    tokens_saved: float = Field(0, description="By runs with no model, against their tasks' earlier runs.")
    seconds_saved: float = Field(0, description="Likewise. Below zero where replays are the slower.")

    @property
    def share_without_model(self) -> float | None:
        return self.without_model / self.runs if self.runs else None


class Cost(BaseModel):
    """Of one task, in tokens or in seconds."""

    # Successes that an agent did by itself, and what they took together.
    runs: int = 0
    spent: float = 0
    # Runs with no model that were compared with those, and what they saved together.
    replays: int = 0
    saved: float = 0

    def spend(self, amount: float) -> None:
        self.runs += 1
        self.spent += amount

    def save(self, amount: float) -> float:
        """Gives what a replay that took `amount` has saved."""
        if not self.runs:
            return 0
        saving = self.spent / self.runs - amount
        self.replays += 1
        self.saved += saving
        return saving

    def take_back(self) -> float:
        """Gives what one replay has saved on average: no entry is kept for each run."""
        if not self.replays:
            return 0
        saving = self.saved / self.replays
        self.replays -= 1
        self.saved -= saving
        return saving


class TaskCosts(BaseModel):
    tokens: Cost = Cost()
    seconds: Cost = Cost()


def used_no_model(run: JudgedRun) -> bool:
    memory = run.memory
    is_whole = memory is not None and memory.replayed in memory.finished and not memory.stops
    return is_whole and all(step.workflow for step in run.steps)


def tokens_of(run: JudgedRun) -> int | None:
    """None where it is not known."""
    if run.usage:
        return run.usage.input_tokens + run.usage.output_tokens
    return 0 if used_no_model(run) else None


def count(site: Site, run: JudgedRun, now: datetime) -> None:
    """Call it once the run has been learned from, so that its task is known."""
    ledger = site.ledger(state.SAVINGS, Savings)
    totals = ledger.get(TOTALS) or Savings()
    totals.runs += 1
    totals.without_model += used_no_model(run)
    totals.healed += bool(run.memory and run.memory.healed)
    for stop in run.memory.stops if run.memory else ():
        reason = stop.reason if stop.reason in STOP_REASONS else "other"
        totals.stops[reason] = totals.stops.get(reason, 0) + 1
    ledger[TOTALS] = totals
    recount(site, None, run, now)


def recount(site: Site, old: JudgedRun | None, run: JudgedRun, now: datetime) -> None:
    """Counts what depends on the verdict. `old` is the same run with the one that it was counted with."""
    ledger = site.ledger(state.SAVINGS, Savings)
    totals = ledger.get(TOTALS) or Savings()
    failed = _is_failed_replay(run) - bool(old and _is_failed_replay(old))
    totals.failed_replays = max(0, totals.failed_replays + failed)
    if failed > 0:
        totals.last_failed_at = now
    if not (run.memory and run.memory.replayed):
        # One that called a workflow does not show what the task costs without one.
        is_by_hand = not any(step.workflow for step in run.steps)
        if is_by_hand and run.succeeded and not (old and old.succeeded):
            _note_cost(site, run)
    elif change := _saves(run) - bool(old and _saves(old)):
        _credit(site, totals, task_id(merges_of(site), run.memory.replayed), run, is_undone=change < 0)
    ledger[TOTALS] = totals


def _is_failed_replay(run: JudgedRun) -> bool:
    is_silent = run.memory is not None and run.memory.replayed is not None and not run.memory.stops
    return is_silent and run.verdict.kind == "failure" and run.verdict.basis in ("check", "model")


def _saves(run: JudgedRun) -> bool:
    return used_no_model(run) and run.verdict.kind in ("success", "unknown")


def _seconds_of(run: JudgedRun) -> float | None:
    start, end = run.started_at, run.finished_at
    return (end - start).total_seconds() if start and end and start <= end else None


def _credit(site: Site, totals: Savings, task: str, run: JudgedRun, *, is_undone: bool) -> None:
    ledger = site.ledger(state.TASK_COSTS, TaskCosts)
    if not (costs := ledger.get(task)):
        return
    totals.tokens_saved += -costs.tokens.take_back() if is_undone else costs.tokens.save(tokens_of(run) or 0)
    if (seconds := _seconds_of(run)) is not None:
        totals.seconds_saved += -costs.seconds.take_back() if is_undone else costs.seconds.save(seconds)
    ledger[task] = costs


def _note_cost(site: Site, run: JudgedRun) -> None:
    tokens, seconds = tokens_of(run), _seconds_of(run)
    if (tokens is None and seconds is None) or not (workflow := _workflow_for(site, run)):
        return
    ledger, task = site.ledger(state.TASK_COSTS, TaskCosts), task_id(merges_of(site), workflow)
    costs = ledger.get(task) or TaskCosts()
    for cost, amount in ((costs.tokens, tokens), (costs.seconds, seconds)):
        if amount is not None:
            cost.spend(amount)
    ledger[task] = costs
    if len(ledger) > 2 * (len(candidates_of(site)) + len(site.stable.workflows)):
        for gone in set(ledger) - {*candidates_of(site), *site.stable.workflows}:
            del ledger[gone]


def _workflow_for(site: Site, run: JudgedRun) -> str | None:
    """The one that it was served for its very goal, or else the one that it taught."""
    served = (
        site.stable.workflows.get(run.memory.workflows[0]) if run.memory and run.memory.workflows else None
    )
    binding = served and bind(served, Ask(run.goal, run.task, run.inputs, run.user))
    if served and binding and not binding.why_not:
        return served.id
    for id, candidate in candidates_of(site).items():
        is_route = candidate.workflow is not None and candidate.workflow.kind == "workflow"
        if is_route and any(source.run == run.id for source in candidate.sources):
            return id
    return None
