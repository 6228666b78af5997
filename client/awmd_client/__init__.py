"""Connect an agent to awmd.

from awmd_client import Client

awmd = Client()
with awmd.start(goal, site="shop") as run:
    for action in my_agent(goal, hints=run.memory.text):
        run.step(action.verb, role=action.role, name=action.name, value=action.text)
"""

from awmd_client._client import Client
from awmd_client._memory import AnswerPlace, Expected, Memory, Target, Workflow, WorkflowStep
from awmd_client._run import Run

__all__ = ["AnswerPlace", "Client", "Expected", "Memory", "Run", "Target", "Workflow", "WorkflowStep"]
