"""Memory and replay for a browser-use agent.

history = await run_agent(Agent(task, llm), Client(), user="u-81", confirm=lambda workflow, step: True)
"""

from awmd_client.browser_use._hooks import run_agent

__all__ = ["run_agent"]
