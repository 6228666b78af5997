"""Memory as tools that a model can call."""

import re
from typing import Any

from awmd_client._memory import Memory, Workflow, WorkflowStep

_LONGEST_NAME = 56
_LONGEST_DESCRIPTION = 1024


def by_tool_name(memory: Memory) -> dict[str, Workflow]:
    """Names as OpenAI allows them, and no two alike."""
    tools: dict[str, Workflow] = {}
    for workflow in memory.workflows:
        stem = re.sub(r"[^A-Za-z0-9_-]+", "_", workflow.name).strip("_")[:_LONGEST_NAME] or "workflow"
        name, number = stem, 1
        while name in tools:
            number += 1
            name = f"{stem}_{number}"
        tools[name] = workflow
    return tools


def tool_definitions(memory: Memory) -> list[dict[str, Any]]:
    """One function for each workflow, for the `tools` of OpenAI's Chat Completions."""
    return [
        {
            "type": "function",
            "function": {
                "name": name,
                "description": _description(workflow),
                "parameters": dict(workflow.schema),
            },
        }
        for name, workflow in by_tool_name(memory).items()
    ]


def _description(workflow: Workflow) -> str:
    start = f" Starts at {workflow.start_url}." if workflow.start_url else ""
    steps = "; ".join(map(in_words, workflow.steps))
    return f"{workflow.description}{start} Steps: {steps}".strip()[:_LONGEST_DESCRIPTION]


def in_words(step: WorkflowStep) -> str:
    words = [step.action]
    if target := step.target:
        words += [target.role, f'"{target.name}"', f"({target.context})" if target.context else ""]
    return " ".join(filter(None, [*words, f'with "{step.value}"' if step.value else ""]))
