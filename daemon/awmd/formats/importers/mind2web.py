"""Mind2Web's tasks, and its one-line form of an action: `[link]  Pet -> CLICK`."""

import re
from typing import Any

from awmd.core.model.errors import Invalid
from awmd.core.model.runs import Reported, Step, Target

_ROLE = re.compile(r"\s*+\[([^\]]{0,100})\]")
_OPERATION = re.compile(r" -> ([A-Z][A-Z_]{0,99}+)(?::(?: |$)|\s*+$)")
_VERBS = {"TYPE": "fill"}


class _Task(Reported):
    id: str | None = None
    annotation_id: str | None = None
    website: str | None = None
    confirmed_task: str | None = None
    action_reprs: list[str]


def is_task(value: Any) -> bool:
    return isinstance(value, dict) and "action_reprs" in map(str.lower, value)


def to_runs(value: Any) -> list[dict[str, Any]]:
    """People made these demonstrations and others checked them, so each is a success."""
    task = _Task.model_validate(value)
    steps = [parse_action(action) for action in task.action_reprs]
    if None in steps:
        raise Invalid(f"action_reprs[{steps.index(None)}]: should look like `[link] Name -> CLICK`")
    return [
        {
            "id": task.annotation_id or task.id,
            "site": task.website,
            "goal": task.confirmed_task,
            "steps": steps,
            "outcome": {"success": True},
        }
    ]


def parse_action(line: str) -> Step | None:
    role = _ROLE.match(line)
    operation = role and _OPERATION.search(line, role.end())
    if not role or not operation:
        return None
    name, value = line[role.end() : operation.start()].strip(), line[operation.end() :].strip()
    target = Target(role=role[1], name=name) if role[1] or name else None
    if operation[1] == "ENTER":
        return Step(action="press", target=target, value="Enter")
    return Step(action=_VERBS.get(operation[1], operation[1]), target=target, value=value or None)
