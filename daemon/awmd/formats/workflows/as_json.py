"""Workflows as JSON, whole."""

import json
from collections.abc import Sequence
from typing import Any

from pydantic import ValidationError

from awmd.core.model.errors import Invalid
from awmd.core.model.runs import explain, parse_json
from awmd.core.model.workflows import Workflow
from awmd.formats.workflows.plain import stable_id


def write(workflows: Sequence[Workflow], site: str) -> str:
    listed = [workflow.model_dump(mode="json", exclude_defaults=True) for workflow in workflows]
    return json.dumps({"site": site, "workflows": listed}, indent=2, ensure_ascii=False) + "\n"


def read(text: str) -> list[Workflow]:
    """An export, a saved answer of GET /v1/memory, a list of workflows, or one workflow."""
    document = parse_json(text.encode())
    if isinstance(document, list) or "steps" in document:
        document = {"workflows": document if isinstance(document, list) else [document]}
    if "workflows" not in document:
        raise Invalid("workflows: missing")
    found = []
    for key, kind in (("workflows", "workflow"), ("pitfalls", "pitfall")):
        listed = document.get(key) or []
        if not isinstance(listed, list):
            raise Invalid(f"{key}: should be a list")
        found += [_workflow(fields, kind, f"{key}[{index}]") for index, fields in enumerate(listed)]
    return found


def _workflow(fields: Any, kind: str, where: str) -> Workflow:
    if not isinstance(fields, dict):
        raise Invalid(f"{where}: should be a JSON object")
    given = {name: value for name, value in fields.items() if value is not None and name != "origin"}
    try:
        return Workflow.model_validate({"id": stable_id(str(given.get("name"))), "kind": kind} | given)
    except ValidationError as error:
        raise Invalid(f"{where}.{explain(error)}") from None
