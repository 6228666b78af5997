"""What the model reads. Each character is paid for in every later turn, so it is little."""

import json
from collections.abc import Container, Iterable, Mapping
from typing import Any

from awmd_client._memory import Workflow
from awmd_client._shared.evidence import Write
from awmd_client.playwright import Execution

_LONGEST_VALUE = 60
_LONGEST_SENTENCE = 200
_MOST_FIELDS = 12
_MOST_WRITES = 10
_MOST_CHOICES = 20
# A field with this value was sent back as it had come.
_UNCHANGED = frozenset({"loaded", "markup", "record"})


def _quoted(text: str, longest: int = _LONGEST_SENTENCE) -> str:
    """It comes from a page or a run, and must not pass for the proxy's own words."""
    return json.dumps(text if len(text) <= longest else f"{text[:longest]}…", ensure_ascii=False)


def signature(workflow: Workflow) -> str:
    """Such as `tag_order {order: string, tags: string[], colour?: "red"|"blue"}`."""
    required = workflow.schema.get("required", ())
    fields = (
        f"{name}{'' if name in required else '?'}: {_type(schema)}"
        for name, schema in workflow.schema.get("properties", {}).items()
    )
    return f"{workflow.name} {{{', '.join(fields)}}}"


def _type(schema: Mapping[str, Any]) -> str:
    if schema.get("type") == "array":
        item = _type(schema.get("items", {}))
        return f"({item})[]" if "|" in item else f"{item}[]"
    if choices := schema.get("enum"):
        shown = [_quoted(str(choice)) for choice in choices[:_MOST_CHOICES]]
        return "|".join([*shown, *["…"] * (len(choices) > _MOST_CHOICES)])
    kind = str(schema.get("type", "string"))
    return f"{kind} ({schema['description']})" if "description" in schema else kind


def listing(workflows: Iterable[Workflow]) -> str:
    return "\n".join(f"- {signature(one)} {_quoted(one.description)}" for one in workflows)


def outcome(execution: Execution) -> str:
    """After a stop the model needs every step that was done. After the end it needs none."""
    if not execution.finished:
        return str(execution)
    entered = {step.value for step in execution.done}
    lines = [f"Sent: {_changes(write, entered)}" for write in execution.sent[:_MOST_WRITES]]
    if more := execution.sent[_MOST_WRITES:]:
        lines.append(f"Sent {len(more)} more.")
    if execution.download:
        lines.append(f"Downloaded: {_quoted(execution.download.suggested_filename)}")
    if execution.message:
        lines.append(f"The site says: {_quoted(execution.message)}")
    if execution.answer is not None:
        lines.append(f"Answer: {execution.answer}")
    return "\n".join([*lines, f"Now at {execution.view.url}"])


def _changes(write: Write, entered: Container[str | None]) -> str:
    """What a step entered is told even where the field held that already."""
    fields = [
        f"{one.name}={_quoted(one.value, _LONGEST_VALUE)}"
        for one in write.data
        if one.value
        and one.kind in ("", "entry", "tick", "hidden")
        and (one.value in entered or _UNCHANGED.isdisjoint(one.seen))
    ]
    return " ".join(
        [write.method, write.address, *fields[:_MOST_FIELDS], *["…"] * (len(fields) > _MOST_FIELDS)]
    )
