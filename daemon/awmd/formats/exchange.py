"""Workflows as files: JSON, the AWM authors' two text formats, and an Agent Skill."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal

from awmd.core.model.errors import Invalid, TooLarge
from awmd.core.model.runs import MAX_STEPS
from awmd.core.model.steps import WorkflowStep
from awmd.core.model.workflows import Workflow
from awmd.core.text.visible import visible
from awmd.formats.workflows import as_json, mind2web, skill, webarena
from awmd.formats.workflows.plain import stable_id
from awmd.formats.workflows.skill import skill_name

__all__ = ["FORMS", "Form", "export_workflows", "import_workflows", "skill_name"]

Form = Literal["json", "webarena", "mind2web", "skill"]
FORMS: tuple[Form, ...] = ("json", "webarena", "mind2web", "skill")
MAX_IMPORT_CHARS = 16 * 1024 * 1024

_JSON = re.compile(r"\s*+(?:\{|\[\s*+(?:\{|\]\s*+$))")
_ID = re.compile(r"\w[\w.:-]{0,199}")


def export_workflows(workflows: Sequence[Workflow], site: str, form: str) -> dict[str, str]:
    """File name to text. Only `json` keeps everything. A skill's folder must be called `skill_name(site)`."""
    return {name: visible(text) for name, text in _files(workflows, site, form).items()}


def _files(workflows: Sequence[Workflow], site: str, form: str) -> dict[str, str]:
    if form == "json":
        return {"workflows.json": as_json.write(workflows, site)}
    # No other format can say whose a workflow is, so whoever got the file would take it for everyone's.
    workflows = [workflow for workflow in workflows if not workflow.is_personal]
    if form == "skill":
        return skill.write(workflows, site)
    if form not in FORMS:
        raise Invalid(f"the format should be one of {', '.join(FORMS)}")
    # These formats cannot mark a pitfall, which would read as a route to take.
    routes = [workflow for workflow in workflows if workflow.kind == "workflow"]
    return {"workflows.txt": webarena.write(routes) if form == "webarena" else mind2web.write(routes)}


def import_workflows(text: str) -> list[Workflow]:
    """Tells the format by its content. The same text gives the same ids. Raises Invalid, naming the place."""
    if len(text) > MAX_IMPORT_CHARS:
        raise TooLarge(f"the file has {len(text):,} characters, and the limit is {MAX_IMPORT_CHARS:,}")
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if _JSON.match(text):
        return _checked(as_json.read(text))
    for form in (webarena, mind2web):
        if form.recognises(text) and (workflows := form.read(text)):
            return _checked(_numbered(workflows))
    raise Invalid("the file holds no workflows: it should be JSON, or one of the AWM authors' text formats")


def _numbered(workflows: list[Workflow]) -> list[Workflow]:
    """A text file may use one title twice, and long titles may begin alike."""
    ids: Counter[str] = Counter()
    names: Counter[str] = Counter()
    distinct = []
    for workflow in workflows:
        ids[workflow.id] += 1
        names[workflow.name] += 1
        if (count := names[workflow.name]) > 1:
            workflow = workflow.revised(name=f"{workflow.name}_{count}")
        if (count := ids[workflow.id]) > 1:
            workflow = workflow.revised(id=stable_id(f"{workflow.id} {count}"))
        distinct.append(workflow)
    return distinct


def _checked(workflows: list[Workflow]) -> list[Workflow]:
    ids = set()
    for number, workflow in enumerate(workflows, start=1):
        if not _ID.fullmatch(workflow.id):
            raise Invalid(f"workflow {number}: the id should be up to 200 letters, digits and any of _.:-")
        if workflow.id in ids:
            raise Invalid(f"workflow {number}: an earlier one has the id {workflow.id}")
        if not 0 < len(workflow.steps) <= MAX_STEPS:
            raise Invalid(f"workflow {number}: it should have from 1 to {MAX_STEPS:,} steps")
        if not all(case.ways for case in workflow.cases):
            raise Invalid(f"workflow {number}: each of its cases should have goals and ways")
        ids.add(workflow.id)
    return [workflow.revised(origin="import", steps=_as_in_a_run(workflow)) for workflow in workflows]


def _as_in_a_run(workflow: Workflow) -> tuple[WorkflowStep, ...]:
    """An action has no letter case, or `CLICK` would fit no run's step and no executor's."""
    return tuple(step.model_copy(update={"action": step.action.strip().lower()}) for step in workflow.steps)
