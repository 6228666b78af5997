"""Measures the judge on runs whose outcome is known, and which it is not shown."""

import asyncio
import math
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime

from pydantic import BaseModel

from awmd.core.judging import rules
from awmd.core.model.evidence import JudgedRun, VerdictKind
from awmd.core.model.runs import Run
from awmd.llm.client import ModelClient
from awmd.pipeline.judge import Awaiting, Judge, JudgeOptions

_Z_95 = 1.96


class Score(BaseModel):
    judge: str
    passed: int
    # Of the runs that it passed, the share that succeeded, and Wilson's 95% interval around it.
    precision: float | None
    precision_interval: tuple[float, float] | None
    # Of the runs that succeeded, the share that it passed.
    recall: float | None
    successes_rejected: int
    abstentions: int
    runs_sent_to_model: int


class Report(BaseModel):
    runs: int
    successes: int
    scores: list[Score]
    model: str | None
    prompt_version: str | None
    model_calls: int
    input_tokens: int
    output_tokens: int


class JudgeScoring:
    """The model judges each run once, and that verdict is scored both alone and behind the rules."""

    def __init__(self, options: JudgeOptions, model: ModelClient) -> None:
        self._model = model
        self._judge = Judge(options.model_copy(update={"judge_mode": "model"}), lambda _: {}, model)
        # For each judge, how many runs had each (label, verdict).
        self._counts: dict[str, Counter[tuple[bool, VerdictKind]]] = {}
        self._sent_to_model = Counter[str]()
        self._prompt_version: str | None = None

    async def run(self, runs: Iterable[Run]) -> Report:
        """Runs with no outcome are passed over. Raises `Transient` if the model stays away."""
        waiting = iter(runs)

        async def work() -> None:
            for run in waiting:
                if run.outcome:
                    await self._try(run.model_copy(update={"outcome": None}), run.outcome.success)

        workers = [asyncio.create_task(work()) for _ in range(self._judge.concurrency)]
        try:
            await asyncio.gather(*workers)
        finally:
            for worker in workers:
                worker.cancel()
        return self._report()

    async def _try(self, run: Run, succeeded: bool) -> None:
        result = self._judge.judge_run(run, datetime.now(UTC))
        by_rule = rules.by_rule(run, result if isinstance(result, JudgedRun) else result.run)
        verdicts: dict[str, VerdictKind] = {
            "always pass": "success",
            "not rejected by a rule": by_rule.kind if by_rule else "success",
            "rules, then the claim": (by_rule or rules.by_claim(run.claimed_success)).kind,
        }
        if isinstance(result, Awaiting):
            by_model = (await self._judge.ask_model(result)).verdict
            self._prompt_version = by_model.prompt_version
            verdicts |= {"model alone": by_model.kind, "rules, then the model": (by_rule or by_model).kind}
            self._sent_to_model.update({"model alone": 1, "rules, then the model": int(not by_rule)})
        for judge, kind in verdicts.items():
            self._counts.setdefault(judge, Counter())[succeeded, kind] += 1

    def _report(self) -> Report:
        labels, tally = self._counts.get("always pass", Counter()), self._model.tally
        return Report(
            runs=labels.total(),
            successes=labels[True, "success"],
            scores=[
                _score(judge, counts, self._sent_to_model[judge]) for judge, counts in self._counts.items()
            ],
            model=self._model.options.model,
            prompt_version=self._prompt_version,
            model_calls=tally.calls,
            input_tokens=tally.input_tokens,
            output_tokens=tally.output_tokens,
        )


def _score(judge: str, counts: Counter[tuple[bool, VerdictKind]], sent_to_model: int) -> Score:
    right = counts[True, "success"]
    passed = right + counts[False, "success"]
    successes = sum(count for (succeeded, _), count in counts.items() if succeeded)
    return Score(
        judge=judge,
        passed=passed,
        precision=right / passed if passed else None,
        precision_interval=_wilson(right, passed) if passed else None,
        recall=right / successes if successes else None,
        successes_rejected=counts[True, "failure"] + counts[True, "blocked"],
        abstentions=counts[True, "unknown"] + counts[False, "unknown"],
        runs_sent_to_model=sent_to_model,
    )


def _wilson(hits: int, total: int) -> tuple[float, float]:
    centre, scale = hits + _Z_95**2 / 2, total + _Z_95**2
    spread = _Z_95 * math.sqrt(hits * (total - hits) / total + _Z_95**2 / 4)
    return max(0, (centre - spread) / scale), min(1, (centre + spread) / scale)
