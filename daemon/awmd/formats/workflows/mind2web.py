"""The AWM authors' format for Mind2Web: a heading, a description, and a line for each action."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from awmd.core.model.errors import Invalid
from awmd.core.model.runs import Step, Target
from awmd.core.model.steps import WorkflowStep
from awmd.core.model.workflows import Workflow
from awmd.formats.importers.mind2web import parse_action
from awmd.formats.workflows.plain import identifier, one_line, stable_id, with_slots

_HEADING = re.compile(r"#++\s*+(?:Workflow \d++: )?(\S.*)")


@dataclass
class _Section:
    title: str
    description: list[str] = field(default_factory=list)
    steps: list[WorkflowStep] = field(default_factory=list)


def write(workflows: Sequence[Workflow]) -> str:
    return "\n".join("\n".join(_lines(workflow)) + "\n" for workflow in workflows)


def _lines(workflow: Workflow) -> Iterator[str]:
    yield f"## {one_line(workflow.name) or 'workflow'}"
    # It must not read as a heading or an action.
    yield one_line(workflow.description).lstrip("#[ ")
    for step in workflow.steps:
        target = step.target or Target()
        role, name = identifier(target.role), one_line(f" {target.name} ".replace("->", "→"))
        verb = "TYPE" if step.action == "fill" else re.sub(r"[^A-Z]+", "_", step.action.upper()).strip("_")
        value = one_line(step.value or "")
        yield f"[{role}]  {name} -> {verb or 'ACT'}" + (f": {value}" if value else "")


def recognises(text: str) -> bool:
    return any(parse_action(one_line(line)) for line in text.split("\n"))


def read(text: str) -> list[Workflow]:
    """Prose after a workflow's steps, and headings with no steps, are the model's chatter."""
    sections: list[_Section] = []
    for number, line in enumerate(map(one_line, text.split("\n")), start=1):
        if heading := _HEADING.match(line):
            sections.append(_Section(heading[1]))
        elif line.startswith("["):
            action = parse_action(line)
            if not action:
                raise Invalid(f"line {number}: an action should look like `[link] Name -> CLICK`")
            if not sections:
                raise Invalid(f"line {number}: an action stands before any `## name` heading")
            sections[-1].steps.append(_step(action))
        elif line and sections and not sections[-1].steps:
            sections[-1].description.append(line)
    return [_workflow(section) for section in sections if section.steps]


def _step(action: Step) -> WorkflowStep:
    target = action.target and Target(role=action.target.role, name=with_slots(action.target.name))
    return WorkflowStep(action=action.action, target=target, value=action.value and with_slots(action.value))


def _workflow(section: _Section) -> Workflow:
    return Workflow(
        id=stable_id(section.title),
        name=identifier(section.title) or "workflow",
        description=" ".join(section.description) or section.title,
        steps=tuple(section.steps),
    )
