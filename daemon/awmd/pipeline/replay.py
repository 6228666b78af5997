"""Learning and serving in memory alone, with no store and no model, to measure the method on a file."""

from collections.abc import Iterator
from datetime import UTC, datetime

from awmd.core.learner import Learner, LearningOptions
from awmd.core.model.evidence import JudgedRun
from awmd.core.model.runs import Run
from awmd.core.model.workflows import Workflow
from awmd.core.retrieval.budget import Selection
from awmd.core.retrieval.index import Index, Query, RetrievalOptions
from awmd.core.retrieval.replayable import records_of
from awmd.core.site.history import Event
from awmd.core.site.site import Site
from awmd.pipeline.judge import Judge, JudgeOptions


class Replay:
    def __init__(self, judging: JudgeOptions, learning: LearningOptions, retrieval: RetrievalOptions) -> None:
        self._judge = Judge(judging, lambda namespace: {})
        self._learning = learning.model_copy(update={"model": None, "approval": False})
        self._retrieval = retrieval
        self._learners: dict[tuple[str, str], Learner] = {}
        self._indexes: dict[tuple[str, str], Index] = {}

    def judge(self, run: Run) -> JudgedRun:
        """Raises Invalid for a run with no site. What the run was served came from another memory."""
        judged = self._judge.judge_run(run.model_copy(update={"memory": None}), datetime.now(UTC))
        return judged if isinstance(judged, JudgedRun) else judged.run

    def serve(self, run: JudgedRun) -> Selection:
        """What an agent would get for this run's goal now."""
        key = run.namespace, run.site
        if key not in self._indexes:
            return Selection()
        query = Query(run.goal, user=run.user, task=run.task, inputs=run.inputs)
        return self._indexes[key].select(query, self._retrieval, records_of(self._learners[key].site.ledger))

    def learn(self, run: JudgedRun) -> list[Event]:
        """Gives what happened to its site."""
        key = run.namespace, run.site
        if key not in self._learners:
            self._learners[key] = Learner(Site(*key), self._learning, {})
        site = self._learners[key].site
        self._learners[key].observe(run, run.received_at)
        if site.new_versions:
            self._indexes[key] = Index(site.stable.workflows.values(), self._indexes.get(key))
        events = site.new_events
        site.mark_saved()
        return events

    def sources(self, run: JudgedRun, workflow: Workflow) -> list[str]:
        """The ids of the runs behind a workflow that this run was served."""
        candidate = self._learners[run.namespace, run.site].admission.candidates[workflow.id]
        return [source.run for source in candidate.sources]

    def sites(self) -> Iterator[list[Workflow]]:
        """Each site's workflows in service."""
        for learner in self._learners.values():
            yield [one for one in learner.site.stable.workflows.values() if one.kind == "workflow"]
