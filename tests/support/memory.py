"""One site's memory, learned and served with no store."""

from dataclasses import replace

from awmd.core.learner import LearningOptions
from awmd.core.model.runs import Run
from awmd.core.retrieval.index import Index, Query, RetrievalOptions
from awmd.core.retrieval.replayable import records_of
from awmd.core.text import slots
from awmd.pipeline.judge import JudgeOptions
from awmd.pipeline.replay import Replay


class Memory:
    def __init__(self, *runs, **learning):
        self._replay = Replay(JudgeOptions(), LearningOptions(**learning), RetrievalOptions())
        self.events = []
        self.learn(*runs)

    def learn(self, *runs):
        for run in runs:
            parsed = Run.from_document(run)
            judged = self._replay.judge(parsed).model_copy(update={"memory": parsed.memory})
            self.events += self._replay.learn(judged)

    @property
    def everything(self):
        return [
            workflow
            for learner in self._replay._learners.values()
            for workflow in learner.site.stable.workflows.values()
        ]

    @property
    def workflows(self):
        return [workflow for workflow in self.everything if workflow.kind == "workflow"]

    @property
    def only(self):
        (workflow,) = self.workflows
        return workflow

    @property
    def learner(self):
        (learner,) = self._replay._learners.values()
        return learner

    def serve(
        self, goal, url=None, max_tokens=None, standing=None, user=None, task=None, inputs=None, **options
    ):
        records = replace(records_of(self.learner.site.ledger), standing=standing or {})
        query = Query(goal, url, max_tokens, user, task, inputs or {})
        return Index(self.everything).select(query, RetrievalOptions(**options), records)

    def names(self, goal, **how):
        return [served.workflow.name for served in self.serve(goal, **how).workflows]


def wordings(workflow):
    """Those too that are not served yet."""
    return [goal for case in workflow.as_cases for goal in case.goals]


def controls(workflow):
    return [step.target.name for step in workflow.steps]


def bound(served):
    """The steps as an executor would take them, each as `name context <value>`."""

    def texts(step):
        target = (step.target.name, step.target.context) if step.target else (step.action,)
        return " ".join(filter(None, (*target, step.value and f"<{step.value}>")))

    return [slots.fill(texts(step), served.arguments) for step in served.shown.steps]


def values(workflow):
    return [step.value for step in workflow.steps if step.value]
