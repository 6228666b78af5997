"""Record an agent's actions on a Playwright page, and run workflows there as tools.

Nothing here imports Playwright: it works with the version that the agent has, from 1.49.
"""

from awmd_client._shared.evidence import Field, Write
from awmd_client.playwright._controls import Control, View
from awmd_client.playwright._execution import Execution
from awmd_client.playwright._recorder import AsyncRecorder, Recorder
from awmd_client.playwright._tools import tool_definitions

__all__ = ["AsyncRecorder", "Control", "Execution", "Field", "Recorder", "View", "Write", "tool_definitions"]
