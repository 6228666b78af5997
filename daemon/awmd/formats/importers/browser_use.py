"""browser-use's history files, from November 2024 on."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, Any

from pydantic import BeforeValidator

from awmd.core.model.runs import Reported, Target
from awmd.formats.importers import gestures
from awmd.formats.importers.elements import Element, Listing, from_markup

# browser-use's verbs, old and new: ours, and the parameter that is the step's value. Others keep their names.
_VERBS = {
    name: (verb, parameter)
    for verb, parameter, names in (
        ("goto", "url", ("navigate", "go_to_url")),
        ("open_tab", "url", ("open_tab",)),
        ("upload", "path", ("upload_file",)),
        ("click", "", ("click_element", "click_element_by_index")),
        ("fill", "text", ("input", "input_text")),
        ("select", "text", ("select_dropdown", "select_dropdown_option")),
        ("press", "keys", ("send_keys",)),
        ("back", "", ("go_back",)),
        ("scroll", "", ("scroll_down", "scroll_up")),
        ("scroll", "text", ("find_text", "scroll_to_text")),
        ("search_web", "query", ("search", "search_google")),
    )
    for name in names
}
# These read the page or the agent's own notes.
_NO_STEPS = {
    *("done", "extract", "extract_content", "extract_structured_data", "search_page", "find_elements"),
    *("dropdown_options", "get_dropdown_options", "screenshot"),
    *("read_file", "write_file", "append_file", "replace_file", "replace_file_str"),
}
# Some releases answer with this in place of an action that they left out.
_LEFT_OUT = re.compile(r"(?:Something new appeared|Element index changed|Page changed) after action")
_CLICKED = re.compile(r'\W{0,9}Clicked (?:button with index \d+: (.+)|[\w-]+ (?:\w+=\S+ ){0,9}"([^"]+)")')
# A harness's fixed opening, such as "You are working in the shop at ... Your task: ".
_PREAMBLE = re.compile(
    r"(?:.{0,1000}?(?:[.!]\s++|\n))??(?:Your (?:ultimate )?task(?: is)?|Task):\s++", re.DOTALL
)


def _as_list(value: object) -> object:
    return value if isinstance(value, list) else [value]


class _Thoughts(Reported):
    next_goal: str = ""
    memory: str = ""


class _Output(_Thoughts):
    current_state: _Thoughts = _Thoughts()
    action: Annotated[list[dict[str, Any]], BeforeValidator(_as_list)] = []  # noqa: RUF012


class _Judgement(Reported):
    verdict: bool = True


class _Result(Reported):
    is_done: bool = False
    success: bool | None = None
    judgement: _Judgement = _Judgement()
    error: str | None = None
    extracted_content: str | None = None


class _Interacted(Reported):
    node_name: str = ""
    tag_name: str = ""
    attributes: dict[str, str | None] = {}  # noqa: RUF012
    ax_name: str | None = None


class _Item(Reported):
    index: int = -1
    text: str = ""


class _State(Reported):
    url: str | None = None
    title: str = ""
    interacted_element: Annotated[tuple[_Interacted | None, ...], BeforeValidator(_as_list)] = ()
    items: tuple[_Item, ...] = ()

    @cached_property
    def markup(self) -> dict[int, str]:
        return {item.index: item.text for item in self.items}


class _Metadata(Reported):
    step_start_time: float | None = None


class _Turn(Reported):
    model_output: _Output = _Output()
    result: Annotated[tuple[_Result, ...], BeforeValidator(_as_list)] = ()
    state: _State = _State()
    metadata: _Metadata = _Metadata()
    state_message: str = ""

    @cached_property
    def listing(self) -> Listing:
        state = self.state_message.rpartition("<browser_state>")[2].partition("</browser_state>")[0]
        return Listing(state.partition("Interactive elements")[2].partition("\n")[2])


class _History(Reported):
    history: tuple[_Turn, ...]
    # browser-use does not write this, and those who collect its histories often add it.
    task: Any = None


def is_history(value: Any) -> bool:
    turns = value.get("history") if isinstance(value, dict) else None
    return isinstance(turns, list) and any(
        isinstance(turn, dict) and ("model_output" in turn or {"state", "result"} <= turn.keys())
        for turn in turns
    )


def to_runs(value: Any) -> list[dict[str, Any]]:
    """An agent that is given further tasks adds them to the same history: each is a run."""
    history = _History.model_validate(value)
    tasks: list[list[_Turn]] = [[]]
    for turn in history.history:
        tasks[-1].append(turn)
        if any(result.is_done for result in turn.result):
            tasks.append([])
    stated = history.task if isinstance(history.task, str) else None
    return [_run(turns, stated) for turns in tasks if turns]


def _run(turns: list[_Turn], stated_goal: str | None) -> dict[str, Any]:
    last = turns[-1]
    result = last.result[-1] if last.result else _Result()
    fields = {
        "goal": next(filter(None, (_goal(turn.state_message) for turn in turns)), stated_goal),
        "steps": [step for turn in turns for step in _steps(turn)],
        "agent": {"name": "browser-use"},
        "started_at": turns[0].metadata.step_start_time,
    }
    if not result.is_done:
        return fields | {"final": {"error": result.error or "stopped before it was done"}}
    # Its own judge passes most failures, so neither that nor `success` is an outcome.
    claim = result.success is not False and result.judgement.verdict
    final = {"url": last.state.url, "page": last.listing.as_snapshot(), "answer": result.extracted_content}
    return fields | {"final": final, "claimed_success": claim}


def _goal(message: str) -> str:
    request = message.partition("<user_request>")[2].partition("</user_request>")[0]
    request = request.rpartition("<follow_up_user_request>")[2].partition("</follow_up_user_request>")[0]
    request = request.partition("\nExpected output format: ")[0].strip()
    preamble = _PREAMBLE.match(request)
    return request[preamble.end() :] if preamble else request


def _steps(turn: _Turn) -> Iterator[dict[str, Any]]:
    """An action with no result was not taken: an earlier one failed or left the page."""
    output = turn.model_output
    thought = output.next_goal or output.current_state.next_goal or output.memory or None
    results = turn.result or [_Result()] * len(output.action)
    for position, (action, result) in enumerate(zip(output.action, results, strict=False)):
        if _LEFT_OUT.match(result.extracted_content or ""):
            return
        # Old histories list every action, with null for all but the one taken.
        name = min((name for name, given in action.items() if given is not None), default="done")
        given = action[name] if isinstance(action.get(name), dict) else {}
        if name in _NO_STEPS or (name == "evaluate" and not gestures.script_acts(given.get("code"))):
            continue
        # Before its first turn, browser-use notes where it is going, not where it is.
        url = None if turn.state.title == "Initial Actions" else turn.state.url or None
        verb, value = _verb_and_value(name, given, url)
        element, target = _target(turn, position, given.get("index"), result)
        is_secret = "<secret>" in str(value) or bool(element and element.is_password)
        yield {
            "action": verb,
            "target": target,
            "value": value,
            "url": url,
            "thought": thought,
            "error": result.error,
            "secret": verb in ("fill", "type_text") and is_secret,
        }
        thought = None


def _verb_and_value(name: str, given: dict[str, Any], url: str | None) -> tuple[str, object]:
    verb, parameter = _VERBS.get(name, (name, ""))
    if verb == "scroll" and not parameter:
        return verb, "up" if name == "scroll_up" or given.get("down") is False else "down"
    if verb == "open_tab" or (verb == "goto" and given.get("new_tab") is True):
        verb = "open_tab" if url and url.startswith("http") else "goto"  # An empty tab is reused.
    elif verb == "fill" and given.get("clear", given.get("clear_existing")) is False:
        verb = "type_text"
    return verb, given.get(parameter)


def _target(
    turn: _Turn, position: int, index: object, result: _Result
) -> tuple[Element | None, Target | None]:
    element = None
    if isinstance(index, int):
        element = turn.listing.elements.get(index) or from_markup(turn.state.markup.get(index, ""))
    interacted = next(iter(turn.state.interacted_element[position : position + 1]), None)
    if interacted:
        attributes = {name: value or "" for name, value in interacted.attributes.items()}
        tag = (interacted.node_name or interacted.tag_name).strip().lower()
        element = Element(tag, attributes, element.text if element else [])
    if not element:
        return None, None
    if not element.text and (clicked := _CLICKED.match(result.extracted_content or "")):
        element.text = [clicked[1] or clicked[2]]
    return element, element.target(interacted.ax_name if interacted else None)
