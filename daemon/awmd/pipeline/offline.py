"""The same stages with no broker between them, for `awmd learn`."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from awmd.core.model.errors import Defect, Transient
from awmd.core.model.evidence import JudgedRun
from awmd.core.model.runs import Run
from awmd.pipeline.induce import Inducer
from awmd.pipeline.judge import Awaiting, Judge
from awmd.pipeline.model_induction import ModelInduction
from awmd.store.store import Store

_BATCH = 128


@dataclass
class Totals:
    new: int = 0
    seen_before: int = 0
    verdicts: Counter[str] = field(default_factory=Counter)
    sites: set[tuple[str, str]] = field(default_factory=set)
    # Runs that were not recorded because the model is away, and why it is.
    left_waiting: int = 0
    model_trouble: str | None = None
    model_changes: int = 0
    # What a bug in awmd kept from being learned: where it stands, and the reason.
    defects: list[tuple[str, str]] = field(default_factory=list)


class Offline:
    def __init__(self, store: Store, judge: Judge, inducer: Inducer) -> None:
        self.totals = Totals()
        self._store = store
        self._judge = judge
        self._inducer = inducer
        # Each with where it stands.
        self._batch: list[tuple[JudgedRun | Awaiting, str]] = []

    async def add(self, run: Run, where: str = "") -> None:
        """Raises Invalid for a run that cannot be judged. `where` names the run if it fails later."""
        if self._judge.has_model and self._store.runs.state(run.namespace, run.key) not in (None, "awaited"):
            # Its verdict has been paid for once already.
            self.totals.seen_before += 1
            return
        self._batch.append((self._judge.judge_run(run, datetime.now(UTC)), where))
        if len(self._batch) >= _BATCH:
            await self.flush()

    async def flush(self) -> None:
        batch, self._batch = self._batch, []
        calls = asyncio.Semaphore(self._judge.concurrency)
        judged = await asyncio.gather(*(self._judged(item, where, calls) for item, where in batch))
        self._learn([(run, where) for run, (_, where) in zip(judged, batch, strict=True) if run])

    async def finish(self, induction: ModelInduction) -> None:
        """The model then sees what was new. What it cannot see now stays due, in the store."""
        await self.flush()
        try:
            if not self.totals.model_trouble:
                self.totals.model_changes = await induction.run_to_completion()
        except Transient as error:
            self.totals.model_trouble = str(error)
        except Defect as error:
            self.totals.defects.append(("model induction", str(error)))

    async def _judged(
        self, item: JudgedRun | Awaiting, where: str, calls: asyncio.Semaphore
    ) -> JudgedRun | None:
        """A command cannot wait out an outage. It leaves such runs for the next call, and says so."""
        if isinstance(item, JudgedRun):
            return item
        async with calls:
            try:
                if not self.totals.model_trouble:
                    return await self._judge.ask_model(item)
            except Transient as error:
                self.totals.model_trouble = str(error)
            except Defect as error:
                self.totals.defects.append((where, str(error)))
                return None
        self.totals.left_waiting += 1
        return None

    def _learn(self, batch: Sequence[tuple[JudgedRun, str]]) -> None:
        done = set[tuple[str, str]]()
        try:
            for runs, new in self._inducer.commits([run for run, _ in batch]):
                done.update((run.namespace, run.site) for run in runs)
                self._count(runs, new)
        except Defect as error:
            left = [(run, where) for run, where in batch if (run.namespace, run.site) not in done]
            if len(left) == 1:
                self.totals.defects.append((left[0][1], str(error)))
                return
            self._learn(left[: len(left) // 2])
            self._learn(left[len(left) // 2 :])

    def _count(self, runs: Sequence[JudgedRun], new: Sequence[JudgedRun]) -> None:
        self.totals.sites.update((run.namespace, run.site) for run in runs)
        self.totals.new += len(new)
        self.totals.seen_before += len(runs) - len(new)
        self.totals.verdicts.update(run.verdict.kind for run in new)
