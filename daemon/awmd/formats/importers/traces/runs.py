"""The run that a trace holds: one test, or one script."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import Any
from urllib.parse import urljoin

from awmd.core.model.runs import MAX_STEPS, Target, parse_json
from awmd.core.shared.nodes import unescape
from awmd.formats.importers import gestures
from awmd.formats.importers.browsers import objects_in
from awmd.formats.importers.elements import from_markup
from awmd.formats.importers.gestures import Fields
from awmd.formats.importers.traces import archive, aria, dom
from awmd.formats.importers.traces.calls import Call, Event, calls_of

# Playwright's method: our verb, and the parameter that is the step's value.
_VERBS = {
    **{verb: (verb, "") for verb in ("click", "dblclick", "hover", "check", "uncheck", "reload")},
    "tap": ("click", ""),
    "fill": ("fill", "value"),
    "type": ("type", "text"),
    "press": ("press", "key"),
    "keyboardPress": ("press", "key"),
    "keyboardType": ("type_text", "text"),
    "keyboardInsertText": ("type_text", "text"),
    "mouseClick": ("click_at", ""),
    "dragAndDrop": ("drag", ""),
    "dispatchEvent": ("dispatch_event", "type"),
    "selectOption": ("select", ""),
    "setInputFiles": ("upload", ""),
    "goto": ("goto", "url"),
    "goBack": ("back", ""),
    "goForward": ("forward", ""),
}
_NAMED = re.compile(
    r'internal:role=(\w+)(?:\S*?\[name="((?:[^"\\]|\\.)*)")?'
    r'|internal:(?:label=|text=|has-text=|attr=\[\w+=)"((?:[^"\\]|\\.)*)"'
)
_READS = ("GET", "HEAD", "OPTIONS")
_TEST_RUNNER = "test.trace"


def to_runs(files: dict[str, bytes]) -> list[dict[str, Any]]:
    events = {
        name: [Event.model_validate(event) for event in archive.events_in(content)]
        for name, content in files.items()
        if name.endswith(".trace")
    }
    of_runner = events.pop(_TEST_RUNNER, [])
    trace = _Trace(files, [event for some in events.values() for event in some])
    steps = gestures.in_order(list(trace.steps()))
    return [{"goal": trace.goal, "steps": steps, "final": trace.final, "outcome": _outcome(of_runner)}]


def warning(files: dict[str, bytes]) -> str | None:
    if any(b'"frame-snapshot"' in content for content in files.values()):
        return None
    return (
        "the trace has no snapshots, so a control that was found by CSS may have no name, and then"
        " its step cannot be replayed: record with `snapshots=True`"
    )


def _outcome(of_runner: list[Event]) -> dict[str, Any] | None:
    """A test's assertions are its sender's own check. One that asserts nothing has checked nothing."""
    if any(event.type == "error" for event in of_runner):
        return {"success": False, "reason": "its test failed"}
    asserts = any(event.method == "expect" or event.apiname.startswith("expect") for event in of_runner)
    return {"success": True, "reason": "its test passed"} if asserts else None


class _Trace:
    def __init__(self, files: dict[str, bytes], events: list[Event]) -> None:
        self._files = files
        self._snapshots = dom.Snapshots()
        self._calls = sorted(calls_of(events, self._snapshots), key=lambda call: call.began.starttime)
        contexts = [event for event in events if event.type == "context-options"]
        # The test runner gives the file and the groups first.
        self.goal = next((one.title.rpartition(" › ")[2] for one in contexts if one.title), "")
        self._base = next((str(one.options["baseURL"]) for one in contexts if "baseURL" in one.options), "")
        self.final: dict[str, Any] = {}

    def steps(self) -> Iterator[Fields]:
        acting = [call for call in self._calls if _acts(call)][: MAX_STEPS + 1]
        starts = [call.began.starttime for call in acting if call.began.kind != "Dialog"]
        writing = {starts[at - 1] for time in self._writes() if (at := bisect_right(starts, time))}
        tabs: list[str] = []
        tab = ""
        for call in acting:
            if call.page and call.page != tab:
                tabs += [call.page] * (call.page not in tabs)
                yield from [gestures.switch_to(tabs.index(call.page))] * bool(tab)
                tab = call.page
            seen = {
                "url": call.urls.get("action") or call.urls.get("before"),
                "page": self._page(call, "before"),
            }
            effects = {"error": call.error, "changes_data": call.began.starttime in writing or None}
            yield self._action(call) | seen | effects
        if last := next((call for call in reversed(self._calls) if call.urls or call.aria_files), None):
            self.final = {"url": last.urls.get("after"), "page": self._page(last, "after")}

    def _action(self, call: Call) -> Fields:
        method, given = call.began.method, call.began.params
        if call.began.kind == "Dialog":
            return gestures.answer(method == "accept", call.dialog, given.get("promptText"))
        verb, parameter = _VERBS[method]
        control, target = self._control(call)
        step = {"action": verb, "target": target, "value": given.get(parameter)}
        if verb == "goto":
            step["value"] = _absolute(self._base, str(step["value"]))
        elif verb == "select":
            step["value"] = [_choice(control, choice) for choice in objects_in(given.get("options"))]
        elif verb == "upload":
            paths = given.get("localPaths") or [one.get("name") for one in objects_in(given.get("payloads"))]
            step |= gestures.upload(paths)
        elif given.get("button") in ("right", "middle"):
            step["action"] = f"{given['button']}_click"
        element = control.element if control else from_markup(call.found)
        return step | {"secret": verb in ("fill", "type") and bool(element and element.is_password)}

    def _control(self, call: Call) -> tuple[dom.Node | None, Target | None]:
        """By the DOM, or else by the selector, or else by the markup that it found."""
        selector = call.began.params.get("selector") or call.began.params.get("source")
        if not isinstance(selector, str):
            return None, None
        element = from_markup(call.found)
        for place in call.doms:
            document = self._snapshots.document(*place)
            if control := document.acted_on(call.began.callid, element):
                return control, document.target(control, self.goal)
        named = [(role, unescape(name or text)) for role, name, text in _NAMED.findall(selector[:2000])]
        found = element.as_shown().target() if element else Target()
        if not named:
            return None, found if found.name else Target(role=found.role, context=selector)
        context = named[-2][1] or None if named[1:] else None
        return None, Target(role=named[-1][0] or found.role, name=named[-1][1] or found.name, context=context)

    def _page(self, call: Call, phase: str) -> str | None:
        file = call.aria_files.get("action" if phase == "before" and "action" in call.aria_files else phase)
        return aria.as_page(parse_json(self._files[file])) if file in self._files else None

    def _writes(self) -> Iterator[float]:
        """When each request was made that is not a GET."""
        for name in (name for name in self._files if name.endswith(".network")):
            for event in archive.events_in(self._files[name]):
                match event:
                    case {
                        "snapshot": {"request": {"method": method}, "_monotonicTime": int() | float() as time}
                    }:
                        yield from [time] * (method not in _READS)


def _acts(call: Call) -> bool:
    event = call.began
    if event.kind == "Dialog":
        return event.method in ("accept", "dismiss")
    return event.method in _VERBS and not event.params.get("trial")


def _choice(select: dom.Node | None, choice: dict[str, Any]) -> str:
    label = choice.get("label") or (select and dom.option_label(select, choice))
    return str(label or next(iter(choice.values()), ""))


def _absolute(base: str, url: str) -> str:
    try:
        return urljoin(base, url)
    except ValueError:
        return url
