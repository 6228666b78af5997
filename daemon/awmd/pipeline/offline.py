"""The same stages with no broker between them, for `awmd learn`."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime

from awmd.core.model.errors import Transient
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


class Offline:
    def __init__(self, store: Store, judge: Judge, inducer: Inducer) -> None:
        self.totals = Totals()
        self._store = store
        self._judge = judge
        self._inducer = inducer
        self._batch: list[JudgedRun | Awaiting] = []

    async def add(self, run: Run) -> None:
        """Raises Invalid for a run that cannot be judged."""
        if self._judge.has_model and self._store.runs.state(run.namespace, run.key) not in (None, "awaited"):
            # Its verdict has been paid for once already.
            self.totals.seen_before += 1
            return
        self._batch.append(self._judge.judge_run(run, datetime.now(UTC)))
        if len(self._batch) >= _BATCH:
            await self.flush()

    async def flush(self) -> None:
        batch, self._batch = self._batch, []
        calls = asyncio.Semaphore(self._judge.concurrency)
        by_site = defaultdict(list)
        for run in filter(None, await asyncio.gather(*(self._judged(item, calls) for item in batch))):
            by_site[run.namespace, run.site].append(run)
        for site, runs in by_site.items():
            self._count(site, runs, self._inducer.learn(runs))

    async def finish(self, induction: ModelInduction) -> None:
        """The model then sees what was new. What it cannot see now stays due, in the store."""
        await self.flush()
        try:
            if not self.totals.model_trouble:
                self.totals.model_changes = await induction.run_to_completion()
        except Transient as error:
            self.totals.model_trouble = str(error)

    async def _judged(self, item: JudgedRun | Awaiting, calls: asyncio.Semaphore) -> JudgedRun | None:
        """A command cannot wait out an outage. It leaves such runs for the next call, and says so."""
        if isinstance(item, JudgedRun):
            return item
        async with calls:
            try:
                if not self.totals.model_trouble:
                    return await self._judge.ask_model(item)
            except Transient as error:
                self.totals.model_trouble = str(error)
        self.totals.left_waiting += 1
        return None

    def _count(self, site: tuple[str, str], runs: Sequence[JudgedRun], new: int) -> None:
        self.totals.sites.add(site)
        self.totals.new += new
        self.totals.seen_before += len(runs) - new
        self.totals.verdicts.update(run.verdict.kind for run in runs)
