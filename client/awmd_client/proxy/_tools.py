"""The proxy's own tools as the model sees them, and the check of their arguments."""

import re
from collections.abc import Mapping
from typing import Any

INSTRUCTIONS = "Begin each browser task with awmd_start_task, and end it with awmd_finish_task."
_TEXT, _OBJECT = {"type": "string"}, {"type": "object"}
# Some models send an object as its JSON.
_KINDS: dict[str, Any] = {"string": str, "boolean": bool, "object": dict | str}


class Refused(Exception):
    """Its text goes to the model."""


def _tool(name: str, description: str, required: list[str], /, **properties: object) -> dict[str, Any]:
    schema = {"type": "object", "properties": properties, "required": required, "additionalProperties": False}
    return {"name": f"awmd_{name}", "description": description, "inputSchema": schema}


TOOLS = [
    _tool(
        "start_task",
        "Call first, with goal in the user's own words. Opens url, and does the task if it is known, or else"
        " lists known tasks. If one listed so far does the whole goal, give it as task, with its inputs.",
        ["goal", "url"],
        goal=_TEXT,
        url=_TEXT,
        task=_TEXT,
        inputs=_OBJECT,
    ),
    _tool(
        "run_workflow",
        "Runs a listed task or workflow as one part of the goal.",
        ["name"],
        name=_TEXT,
        arguments=_OBJECT,
    ),
    _tool(
        "finish_task",
        "Call last, unless told that the task is done. Give the answer if one was asked for. So that the next"
        " such goal takes one call, give task, a name for this kind of task such as cancel_order, and inputs,"
        " the goal's values as you entered them, with several of one kind as an array. Keep a listed task's"
        " names, also where you add an input or leave one out.",
        ["success"],
        success={"type": "boolean"},
        answer=_TEXT,
        task=_TEXT,
        inputs=_OBJECT,
    ),
]


def check_arguments(tool: str, given: Mapping[str, Any]) -> None:
    schema = next(one["inputSchema"] for one in TOOLS if one["name"] == tool)
    if fault := fault_in_names(schema, given):
        raise Refused(f"{fault}. {tool} takes {', '.join(schema['properties'])}.")
    for name, value in given.items():
        kind = schema["properties"][name]["type"]
        if value is not None and not isinstance(value, _KINDS[kind]):
            raise Refused(f"{name}: should be of the type {kind}")


def check_naming(task: str | None, inputs: Mapping[str, Any]) -> None:
    if inputs and not task:
        raise Refused("Give inputs only with the task that takes them.")
    if odd := [name for name in filter(None, (task, *inputs)) if not re.fullmatch(r"[\w-]{1,64}", name)]:
        raise Refused(f"{odd[0][:64]!r} is no name: use up to 64 letters, digits and underscores.")


def fault_in_names(schema: Mapping[str, Any], given: Mapping[str, Any]) -> str | None:
    unknown = [f"{name}: is unknown" for name in given if name not in schema.get("properties", ())]
    missing = [f"{name}: is missing" for name in schema.get("required", ()) if given.get(name) is None]
    return "; ".join([*unknown, *missing]) or None
