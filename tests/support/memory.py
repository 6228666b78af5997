"""One site's memory, learned and served with no store."""

from awmd.core.learner import LearningOptions
from awmd.core.model.runs import Run
from awmd.core.retrieval.index import Index, RetrievalOptions
from awmd.pipeline.judge import JudgeOptions
from awmd.pipeline.replay import Replay


class Memory:
    def __init__(self, *runs, **learning):
        self._replay = Replay(JudgeOptions(), LearningOptions(**learning), RetrievalOptions())
        self.learn(*runs)

    def learn(self, *runs):
        for run in runs:
            self._replay.learn(self._replay.judge(Run.from_document(run)))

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

    def serve(self, goal, url=None, max_tokens=None, standing=None, **options):
        options = RetrievalOptions(**options)
        return Index(self.everything).select(goal, url, max_tokens, options, standing or {})

    def names(self, goal, **how):
        return [served.workflow.name for served in self.serve(goal, **how).workflows]


def controls(workflow):
    return [step.target.name for step in workflow.steps]


def values(workflow):
    return [step.value for step in workflow.steps if step.value]
