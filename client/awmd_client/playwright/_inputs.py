"""The arguments of a call, and the workflow as it is served for them."""

import json
from collections.abc import Awaitable, Callable, Mapping

from awmd_client._memory import Memory, Workflow
from awmd_client._passwords import MARKER
from awmd_client.playwright._execution import Stop
from awmd_client.playwright._plan import values_of

Fetch = Callable[[str, Mapping[str, object]], Awaitable[Memory]]


async def called_with(
    workflow: Workflow, given: Mapping[str, object] | str | None, fetch: Fetch
) -> tuple[Workflow, dict[str, str]]:
    """A list, an optional field or a choice calls for other steps, which only the daemon has."""
    stated, properties = _stated(given), workflow.schema["properties"]
    known = [*properties, *workflow.parameters, *workflow.arguments]
    if unknown := [name for name in stated if name not in known]:
        raise Stop("arguments", f"it takes no {unknown[0]}. It takes {', '.join(properties) or 'nothing'}")
    texts = {name: str(value) for name, value in stated.items() if not isinstance(value, list | tuple | dict)}
    lists = {name for name, one in properties.items() if one.get("type") == "array"}
    if (
        wrong := stated.keys()
        - texts.keys()
        - {name for name in lists if not isinstance(stated.get(name), dict)}
    ):
        raise Stop("arguments", f"{min(wrong)} takes one text or number")
    has_one_shape = not lists and set(properties) <= set(workflow.parameters)
    only_replaces = texts.keys() == stated.keys() and texts.keys() <= workflow.arguments.keys() - lists
    if has_one_shape or only_replaces:
        return workflow, texts
    served = {name: value for name, value in values_of(workflow, {}).items() if name in properties and value}
    memory = await fetch(workflow.name, {**served, **stated})
    shaped = next((one for one in memory.workflows[:1] if one.id == workflow.id), None)
    if not shaped or memory.status != "fresh":
        raise Stop(
            "arguments", f"its steps for these inputs cannot be had: {memory.error or 'it is not served'}"
        )
    if shaped.inputs_fault:
        raise Stop("arguments", shaped.inputs_fault)
    return shaped, {name: text for name, text in texts.items() if name in shaped.arguments}


def _stated(given: Mapping[str, object] | str | None) -> dict[str, object]:
    try:
        given = json.loads(given or "{}") if isinstance(given, str) else given or {}
        # A model that saw a password only as its marker passes the marker back.
        return {k: v for k, v in given.items() if v is not None and not MARKER.search(str(v))}
    except (ValueError, AttributeError):
        raise Stop("arguments", "the arguments are not a JSON object") from None
