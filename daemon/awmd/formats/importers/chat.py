"""Chat messages in OpenAI's and Anthropic's forms, as one sequence of what was said and called."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BeforeValidator, StringConstraints

from awmd.core.model.errors import Invalid
from awmd.core.model.runs import Reported, parse_json
from awmd.formats.importers import codex

_CALLS = {"tool_use", "mcp_tool_use", "function_call", "mcp_call", "function"}
_RESULTS = {"tool_result", "mcp_tool_result", "function_call_output"}
_TIMING = re.compile(r"\AWall time: .*\nOutput:\n")


@dataclass(frozen=True)
class Said:
    role: str
    text: str


@dataclass
class Call:
    name: str
    arguments: dict[str, Any]
    # None where the transcript holds no answer.
    result: str | None = None
    failed: bool = False


def _as_parts(content: object) -> object:
    parts = content if isinstance(content, list) else [content]
    return [
        part if isinstance(part, dict) else {"text": part if isinstance(part, str) else ""} for part in parts
    ]


_Parts = Annotated[tuple["_Part", ...], BeforeValidator(_as_parts)]


class _Part(Reported):
    """A message, a block of one, or an item of the Responses API. Each form uses a few of the fields."""

    role: Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True)] = ""
    type: str = ""
    text: str = ""
    content: _Parts = ()
    # Logs wrap each message.
    message: _Parts = ()
    tool_calls: _Parts = ()
    function: "_Part | None" = None
    id: str = ""
    call_id: str = ""
    tool_call_id: str = ""
    tool_use_id: str = ""
    name: str = ""
    arguments: Any = None
    input: Any = None
    output: _Parts = ()
    is_error: bool = False
    error: Any = None
    # Claude Code's marks on what it wrote itself, in the user's name.
    ismeta: bool = False
    iscompactsummary: bool = False


class _Transcript(Reported):
    messages: _Parts


def messages_of(value: Any) -> list[Any] | None:
    """The list itself, or the one in a request body."""
    if isinstance(value, dict):
        value = value.get("messages") or value.get("input")
    return list(map(codex.unwrapped, value)) if isinstance(value, list) else None


def is_message(value: Any) -> bool:
    return isinstance(value, dict) and ("role" in value or "type" in value)


def tool_names(value: Any) -> Iterator[str]:
    """Found without validating, so that a transcript with a bad message is still known for one."""
    if isinstance(value, list):
        for part in value:
            yield from tool_names(part)
    elif isinstance(value, dict):
        if isinstance(name := value.get("name"), str):
            yield name
        yield from tool_names(
            [value[key] for key in ("message", "content", "tool_calls", "function") if key in value]
        )


def events(messages: list[Any]) -> list[Said | Call]:
    """In order, each call with its answer."""
    found: list[Said | Call] = []
    calls: dict[str, Call] = {}
    for role, part in _flattened(_Transcript.model_validate({"messages": messages}).messages, ""):
        if _is_result(part):
            if call := calls.pop(part.tool_call_id or part.tool_use_id or part.call_id, None):
                call.result, call.failed = _text(part.content or part.output), part.is_error
        elif part.type == "mcp_call" and part.id in calls:
            # Codex logs a call twice, and this account is not cut short.
            vars(calls.pop(part.id)).update(vars(_call(part)))
        elif part.type in _CALLS or part.function:
            call = calls[part.call_id or part.id] = _call(part)
            found.append(call)
        elif part.text.strip():
            found.append(Said(role, part.text.strip()))
    return found


def _is_result(part: _Part) -> bool:
    return part.role == "tool" or part.type in _RESULTS


def _flattened(parts: tuple[_Part, ...], role: str) -> Iterator[tuple[str, _Part]]:
    for part in parts:
        if part.ismeta or part.iscompactsummary:
            continue
        yield part.role or role, part
        if not _is_result(part):
            yield from _flattened((*part.message, *part.content, *part.tool_calls), part.role or role)


def _call(part: _Part) -> Call:
    function = part.function or part
    call = Call(function.name, _object(function.arguments or function.input) or {})
    if part.type == "mcp_call":
        call.result, call.failed = _text(part.output) or str(part.error or ""), bool(part.error)
    return call


def _text(parts: tuple[_Part, ...]) -> str:
    """Some agents pass the tool's answer on as JSON, and not as the text inside it."""
    text = _TIMING.sub("", "\n".join(part.text for part in parts))
    wrapped = _parsed(text) if text.startswith(("{", "[")) else None
    blocks = wrapped.get("content", [wrapped]) if isinstance(wrapped, dict) else wrapped
    inner = (
        [block.get("text") for block in blocks if isinstance(block, dict)] if isinstance(blocks, list) else []
    )
    return "\n".join(line for line in inner if isinstance(line, str)) or text


def _object(arguments: Any) -> dict[str, Any] | None:
    arguments = _parsed(arguments) if isinstance(arguments, str) else arguments
    return arguments if isinstance(arguments, dict) else None


def _parsed(text: str) -> Any:
    """Models do write broken JSON. The tool then answers with an error, which the step keeps."""
    try:
        return parse_json(text.encode())
    except Invalid:
        return None
