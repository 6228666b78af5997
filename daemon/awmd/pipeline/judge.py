"""The judge: the sender's check, then cheap rules, then the model."""

import asyncio
import contextlib
import re
import threading
from collections import deque
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from awmd.core.judging import rules
from awmd.core.judging.distil import Distiller
from awmd.core.judging.sampling import Sampler, bears_on
from awmd.core.judging.transcript import transcript
from awmd.core.model.errors import Defect, Transient
from awmd.core.model.evidence import JudgedRun, Value, Verdict
from awmd.core.model.hosts import site_of
from awmd.core.model.runs import Outcome, Run, parse_run
from awmd.core.model.workflows import Workflow
from awmd.core.tasks.claims import by_writes
from awmd.core.text.digests import draw
from awmd.llm.client import ModelClient
from awmd.pipeline.defects import contained
from awmd.pipeline.model_judge import model_verdict, screenshot_url
from awmd.pipeline.redaction import Redaction
from awmd.telemetry import metrics

_MAX_WAITING_AUDITS = 32
_AUDIT_POLL_SECONDS = 0.5
_UNDECIDED = Verdict(kind="unknown", basis="none", reason="not judged yet")
_LEFT_OUT = Verdict(
    kind="unknown", basis="sample", reason="a well-known shape, left out of the model's sample"
)


class JudgeOptions(BaseModel):
    judge_mode: Literal["cascade", "model"] = Field(
        "cascade",
        description="`model`: the model judges every run, whatever its outcome, as the paper does online.",
    )
    judge_new_runs: int = Field(
        4, ge=1, description="Successes of one shape that the model judges before the shape is well known."
    )
    judge_sample_share: float = Field(
        0.02, gt=0, le=1, description="The share of runs of a well-known shape that the model judges."
    )
    judge_audit_share: float = Field(
        0.01, ge=0, le=1, description="The share of checked runs that the model judges too, to measure it."
    )
    judge_tokens: int = Field(3200, ge=300, description="The most tokens of one run that the model sees.")
    judge_screenshots: bool = Field(
        False, description="Show the model the final screenshot. Images cannot be redacted."
    )
    redact_patterns: tuple[re.Pattern[str], ...] = Field(
        (), description="More secrets to remove from runs, as a JSON list of regular expressions."
    )

    @property
    def redaction(self) -> Redaction:
        return Redaction(self.redact_patterns, self.judge_screenshots)


class Awaiting(Value):
    """A run that waits for the model. All of its text is redacted."""

    run: JudgedRun
    transcript: str
    screenshot: str | None = None
    weight: float = 1.0
    shape: str | None = None


class Judge:
    """`judge` and `judge_run` may be called from any thread, and never wait for the model.

    `aliases(namespace)` maps hosts to sites. `doubted(namespace, site)` gives the workflows in doubt, by id.
    Both may raise `Transient`. A bug that a run brings out is raised as `Defect`.
    """

    def __init__(
        self,
        options: JudgeOptions,
        aliases: Callable[[str], Mapping[str, str]],
        model: ModelClient | None = None,
        doubted: Callable[[str, str], Mapping[str, Workflow | None]] = lambda namespace, site: {},
    ) -> None:
        self._options = options
        self.redaction = options.redaction
        self._aliases = aliases
        self._model = model if model and model.enabled else None
        self._doubted = doubted
        self._sampler = Sampler(options.judge_new_runs, options.judge_sample_share)
        self._sampler_lock = threading.Lock()
        self._audits: deque[Awaiting] = deque()

    @property
    def has_model(self) -> bool:
        return self._model is not None

    @property
    def concurrency(self) -> int:
        """How many calls of `ask_model` are worth having in flight."""
        return self._model.options.model_concurrency if self._model else 1

    def judge(self, raw: bytes, received_at: datetime, stamp: bytes | None = None) -> JudgedRun | Awaiting:
        """Raises `Invalid` for bytes that are no run. `stamp` is that of the redaction that they have had."""
        with contained("judge"):
            run = parse_run(raw)
        return self.judge_run(run, received_at, is_redacted=stamp == self.redaction.stamp)

    @contained("judge")
    def judge_run(
        self, run: Run, received_at: datetime, *, is_redacted: bool = False
    ) -> JudgedRun | Awaiting:
        site = site_of(run, self._aliases(run.namespace))
        with metrics.STAGE_SECONDS.labels("judge").time():
            distiller = Distiller(run, self._options.redact_patterns, is_redacted=is_redacted)
            model_only = self.has_model and self._options.judge_mode == "model"
            verdict = _checked(run.outcome) if run.outcome and not model_only else _UNDECIDED
            distilled = distiller.distil(site, received_at, verdict)
            result = (
                self._awaiting(run, distilled, distiller)
                if model_only
                else self._cascade(run, distilled, distiller)
            )
        for kind in distiller.redactor.kinds:
            metrics.REDACTIONS.labels(kind).inc()
        return _counted(result) if isinstance(result, JudgedRun) else result

    async def ask_model(self, awaiting: Awaiting) -> JudgedRun:
        """Raises `Transient` while the model is away or the budget is spent: call it again."""
        if not self._model:  # It was unset while this run waited.
            return self.without_model(awaiting)
        patterns = self._options.redact_patterns
        with contained("model"):
            verdict = await model_verdict(self._model, awaiting.transcript, awaiting.screenshot, patterns)
        self._note_verdict(awaiting.shape, succeeded=verdict.kind == "success")
        return _counted(_with(awaiting.run, verdict.model_copy(update={"weight": awaiting.weight})))

    def without_model(self, awaiting: Awaiting) -> JudgedRun:
        """For a run that can wait no longer."""
        self._note_verdict(awaiting.shape, succeeded=False)
        return _counted(_with(awaiting.run, rules.by_claim(awaiting.run.claimed_success)))

    async def audit_forever(self) -> None:
        """Has the model judge a sample of the checked runs too, and counts how often it agrees.

        Best effort: those runs have long gone on, so an audit that cannot be made now is dropped.
        """
        while True:
            await self.audit_waiting()
            await asyncio.sleep(_AUDIT_POLL_SECONDS)

    async def audit_waiting(self) -> None:
        while self._model and self._audits:
            batch = [self._audits.popleft() for _ in range(min(len(self._audits), self.concurrency // 4 + 1))]
            await asyncio.gather(*(_audit(self._model, awaiting) for awaiting in batch))

    def _cascade(self, run: Run, distilled: JudgedRun, distiller: Distiller) -> JudgedRun | Awaiting:
        if run.outcome:
            has_room = self.has_model and len(self._audits) < _MAX_WAITING_AUDITS
            if (
                has_room
                and draw("audit", distilled.namespace, distilled.id) < self._options.judge_audit_share
            ):
                self._audits.append(self._awaiting(run, distilled, distiller))
            return _blamed_on_wall(run, distilled)
        if verdict := rules.by_rule(run, distilled) or (not run.unvouched and by_writes(distilled)):
            return _with(distilled, verdict)
        if not self.has_model:
            return _with(distilled, rules.by_claim(run.claimed_success))
        in_doubt = self._is_in_doubt(distilled)
        with self._sampler_lock:
            shape, chance = self._sampler.chance(distilled)
        chance = 1.0 if in_doubt else chance
        if draw("sample", distilled.namespace, distilled.id) >= chance:
            return _with(distilled, _LEFT_OUT)
        new_shape = shape if chance == 1 and not in_doubt else None
        return self._awaiting(run, distilled, distiller, 1 / chance, new_shape)

    def _note_verdict(self, shape: str | None, *, succeeded: bool) -> None:
        if shape:
            with self._sampler_lock:
                self._sampler.note_verdict(shape, succeeded=succeeded)

    def _is_in_doubt(self, run: JudgedRun) -> bool:
        doubted = self._doubted(run.namespace, run.site)
        if run.memory:
            return any(id in doubted for id in run.memory.workflows)
        return any(workflow is None or bears_on(run, workflow) for workflow in doubted.values())

    def _awaiting(
        self,
        run: Run,
        distilled: JudgedRun,
        distiller: Distiller,
        weight: float = 1.0,
        shape: str | None = None,
    ) -> Awaiting:
        return Awaiting(
            run=distilled,
            transcript=transcript(run, distilled, distiller.redactor, self._options.judge_tokens),
            screenshot=screenshot_url(run.final.screenshot) if self._options.judge_screenshots else None,
            weight=weight,
            shape=shape,
        )


def _checked(outcome: Outcome) -> Verdict:
    reason = outcome.reason or f"the sender's check {'passed' if outcome.success else 'failed'}"
    return Verdict(kind="success" if outcome.success else "failure", basis="check", reason=reason)


def _blamed_on_wall(run: Run, distilled: JudgedRun) -> JudgedRun:
    """A check can only say that a run failed. One that an outage stopped must not count against memory."""
    blocked = None if distilled.succeeded else rules.blocked(run, distilled)
    if not blocked:
        return distilled
    return _with(
        distilled, Verdict(kind="blocked", basis="check", reason=f"the sender's check failed: {blocked}")
    )


def _with(run: JudgedRun, verdict: Verdict) -> JudgedRun:
    return run.model_copy(update={"verdict": verdict})


def _counted(run: JudgedRun) -> JudgedRun:
    metrics.VERDICTS.labels(run.verdict.kind, run.verdict.basis).inc()
    return run


async def _audit(model: ModelClient, checked: Awaiting) -> None:
    with contextlib.suppress(Transient, Defect), contained("model"):
        verdict = await model_verdict(
            model, checked.transcript, checked.screenshot, purpose="audit", patience=0
        )
        agrees = (verdict.kind == "success") == checked.run.succeeded
        result = "abstain" if verdict.kind == "unknown" else "agree" if agrees else "disagree"
        metrics.JUDGE_AUDITS.labels(result).inc()
