"""Codex's logs: a session's rollout, and what `codex exec --json` prints. Both wrap Responses API items."""

from typing import Any

_MCP_CALLS = ("McpToolCall", "mcp_tool_call")


def unwrapped(line: Any) -> Any:
    """The item that a line stands for, empty for Codex's own records. Any other value stays as it is."""
    if not isinstance(line, dict):
        return line
    kind, payload = line.get("type"), _object(line.get("payload"))
    item = _object(payload.get("item") or line.get("item"))
    if kind == "response_item":
        return payload
    if payload.get("type") == "mcp_tool_call_end":
        result = _object(payload.get("result"))
        called = _object(payload.get("invocation")) | {"id": payload.get("call_id")}
        return _call(called | {"result": result.get("Ok"), "error": result.get("Err")})
    if item.get("type") in _MCP_CALLS and "item_completed" in (
        payload.get("type"),
        str(kind).replace(".", "_"),
    ):
        return _call(item)
    if kind == "item.completed" and item.get("type") == "agent_message":
        return {"role": "assistant", "content": item.get("text")}
    return {} if payload or item else line


def _call(item: dict[str, Any]) -> dict[str, Any]:
    result = _object(item.get("result"))
    failed = result.get("isError") or item.get("status") == "failed"
    return {
        "type": "mcp_call",
        "id": item.get("id"),
        "name": item.get("tool"),
        "arguments": item.get("arguments"),
        "output": result.get("content"),
        "error": _object(item.get("error")).get("message") or item.get("error") or (failed and "failed"),
    }


def _object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
