"""What an action of browser-use sets out to do, in the recorder's verbs."""

from dataclasses import dataclass
from typing import Any

from awmd_client.proxy._intents import intents_of

# browser-use's verb: ours, and the parameter that is the step's value.
_VERBS = {
    "navigate": ("goto", "url"),
    "click": ("click", ""),
    "input": ("fill", "text"),
    "select_dropdown": ("select", "text"),
    "upload_file": ("upload", "path"),
    "send_keys": ("press", "keys"),
    "go_back": ("back", ""),
    "search": ("search_web", "query"),
    "find_text": ("scroll", "text"),
    "scroll": ("scroll", ""),
    "wait": ("wait", ""),
    "close": ("close_tab", ""),
    "evaluate": ("evaluate", ""),
}
# These read the page or the agent's own notes. Which tab is in use shows at the next action.
_NO_STEPS = {
    *("done", "extract", "search_page", "find_elements", "dropdown_options", "screenshot"),
    *("read_file", "write_file", "replace_file", "switch"),
}


@dataclass(frozen=True)
class Intent:
    action: str
    value: str | None = None
    # browser-use's node for the control.
    node: Any = None
    is_secret: bool = False
    # False for a custom tool, which may have done anything, anywhere.
    stays_in_browser: bool = True
    # browser-use passes over such an action, and reports no error.
    error: str | None = None
    # The run begins where this leads. The page before it is the browser's start page, or another task's.
    is_opening: bool = False


async def intent_of(agent: Any, action: Any, *, may_open: bool) -> Intent | None:
    """None for an action that is no step. `may_open` is for the first of the agent's initial actions."""
    session = agent.browser_session
    name, given = next(iter(action.model_dump(exclude_unset=True).items()), ("done", None))
    given = given or {}
    if name in _NO_STEPS or (name == "evaluate" and not intents_of(name, {"function": given.get("code")})):
        return None
    if name == "close" and not session.agent_focus_target_id.endswith(given["tab_id"]):
        return None
    url = await session.get_current_page_url()
    verb, parameter = _VERBS.get(name, (name, ""))
    value = _with_secrets(agent, name, given, url).get(parameter) if parameter else None
    if name == "navigate" and given.get("new_tab") and url.startswith("http"):  # An empty tab is reused.
        verb = "open_tab"
    elif name == "input" and given.get("clear") is False:
        verb = "type_text"
    elif name == "scroll":
        value = "up" if given.get("down") is False else "down"
    # For a scroll, index 0 is the page.
    index = action.get_index() if name != "scroll" else given.get("index") or None
    node = None if index is None else await session.get_element_by_index(index)
    if node and name == "upload_file":
        node = session.find_file_input_near_element(node) or node
    is_password = node is not None and (node.attributes.get("type") or "").lower() == "password"
    return Intent(
        verb,
        value,
        node,
        is_secret=name in ("input", "send_keys") and (is_password or value != given[parameter]),
        stays_in_browser=name in _VERBS,
        is_opening=name == "navigate" and (may_open or not url.startswith("http")),
        error="there is no such element" if name in _VERBS and index is not None and not node else None,
    )


def _with_secrets(agent: Any, name: str, given: dict[str, Any], url: str) -> dict[str, Any]:
    """As the page gets them, so that the fields of a write can be traced to what was typed."""
    if not agent.sensitive_data:
        return given
    registry = agent.tools.registry
    parameters = registry.registry.actions[name].param_model(**given)
    return dict(registry._replace_sensitive_data(parameters, agent.sensitive_data, url))
