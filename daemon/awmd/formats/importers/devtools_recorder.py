"""Recordings that Chrome DevTools' Recorder exports as JSON."""

import re
from itertools import pairwise
from typing import Annotated, Any

from pydantic import BeforeValidator

from awmd.core.model.runs import Reported, Target
from awmd.formats.importers import gestures
from awmd.formats.importers.elements import Element
from awmd.formats.importers.gestures import Fields

_TYPES = {"navigate", "click", "change", "keyDown", "setViewport"}
_POINTER = {"click": "click", "doubleClick": "dblclick", "hover": "hover"}
_MODIFIERS = ("Control", "Alt", "Meta", "Shift")
# What the Recorder suggests in any language holds the time of day, and says nothing of the task.
_DEFAULT_TITLE = re.compile(r"\d[:.]\d\d[:.]\d\d\b")
_ARIA = re.compile(r'aria/(.*?)(?:\[role="(\w+)"\])?', re.DOTALL)
_XPATH_TAG = re.compile(r"xpath/.*/([a-z][a-z0-9]*)(?:\[\d+\])?")
_CSS_TAG = re.compile(r"(?:^|[ >])([a-z][a-z0-9]*)[^ >]*$")
_FAKE_PATH = "C:\\fakepath\\"

# One selector for each shadow root or ancestor on the way.
_Selector = Annotated[tuple[str, ...], BeforeValidator(lambda one: [one] if isinstance(one, str) else one)]


class _Event(Reported):
    url: str | None = None


class _Step(Reported):
    type: str
    target: str = "main"
    selectors: tuple[_Selector, ...] = ()
    url: str | None = None
    value: str = ""
    key: str = ""
    name: str = ""
    button: str = "primary"
    assertedevents: tuple[_Event, ...] = ()

    @property
    def leads_to(self) -> str | None:
        return next((event.url for event in reversed(self.assertedevents) if event.url), self.url)


class _Recording(Reported):
    title: str = ""
    steps: tuple[_Step, ...]


def is_recording(value: Any) -> bool:
    steps = value.get("steps") if isinstance(value, dict) else None
    return isinstance(steps, list) and any(
        isinstance(step, dict) and str(step.get("type")) in _TYPES and "action" not in step for step in steps
    )


def to_runs(value: Any) -> list[dict[str, Any]]:
    recording = _Recording.model_validate(value)
    steps: list[Fields] = []
    url, is_main, held = None, True, list[str]()
    for step in recording.steps:
        if step.key in _MODIFIERS:
            held = [key for key in held if key != step.key] + [step.key] * (step.type == "keyDown")
        elif fields := _action(step, held, steps[-1] if steps else {}):
            if is_main != (step.target.strip().lower() == "main"):
                is_main = not is_main
                steps.append(gestures.switch_to(0 if is_main else 1) | {"url": url})
            steps.append(fields | {"url": url if is_main else step.target})
        url = step.leads_to or url
    kept = [step for step, following in pairwise(steps) if not _only_prepares(step, following)] + steps[-1:]
    goal = None if _DEFAULT_TITLE.search(recording.title) else recording.title
    return [{"goal": goal, "steps": kept, "final": {"url": url}}]


def _action(step: _Step, held: list[str], previous: Fields) -> Fields | None:
    target, tag = _target(step), _tag(step)
    match step.type:
        case "navigate":
            return {"action": "goto", "value": step.url}
        case "click" if tag == "a" and not target.name and step.leads_to:
            # The Recorder names no link that has namesakes, and its address says as much.
            return {"action": "goto", "value": step.leads_to}
        case "click" if step.button != "primary":
            return {"action": f"{step.button}_click", "target": target}
        case "click" | "doubleClick" | "hover":
            return {"action": _POINTER[step.type], "target": target}
        case "change" if step.value.startswith(_FAKE_PATH):
            return gestures.upload(step.value.removeprefix(_FAKE_PATH)) | {"target": target}
        case "change":
            is_secret = any("password" in part.lower() for selector in step.selectors for part in selector)
            action = "select" if tag == "select" else "fill"
            return {"action": action, "target": target, "value": step.value, "secret": is_secret}
        case "keyDown":
            field = previous.get("target") if previous.get("action") == "fill" else None
            return {"action": "press", "target": field, "value": "+".join([*held, step.key])}
        case "close":
            return {"action": "close_tab"}
        case "customStep":
            return {"action": "custom_step", "value": step.name}
    return None


def _only_prepares(step: Fields, following: Fields) -> bool:
    """A change holds the whole value, so the click and the keys that led up to it add nothing."""
    if following["action"] not in ("fill", "select", "upload"):
        return False
    if step["action"] == "press":
        return not step["value"].endswith(("Enter", "Escape"))
    return step["action"] in ("click", following["action"]) and step.get("target") == following["target"]


def _target(step: _Step) -> Target:
    """By its accessible name, or that of the control around it, or its text. Else only a selector is left."""
    parts = [part for selector in step.selectors for part in selector]
    named = [found for found in map(_ARIA.fullmatch, parts) if found]
    role = Element(tag, {}).role if (tag := _tag(step)) in ("a", "button", "select", "textarea") else ""
    if last := next((found for found in reversed(named) if found[1]), None):
        is_itself = last is named[-1]
        if is_itself or not (role or tag == "input"):
            around = named[-2][1] if is_itself and named[1:] else None
            return Target(role=last[2] or role * is_itself, name=last[1].strip(), context=around or None)
    # A field's text is what it held.
    texts = [part.removeprefix("text/") for part in parts if part.startswith("text/")]
    if texts and tag not in ("input", "select", "textarea"):
        return Target(role=role, name=texts[-1])
    return Target(role=role, context=next((part for part in parts if "/" not in part), "no name"))


def _tag(step: _Step) -> str:
    ends = [selector[-1][-500:] for selector in step.selectors if selector]
    by_css = (_CSS_TAG.search(end) for end in ends if not end.startswith(("aria/", "text/", "xpath/")))
    return next((found[1] for found in (*map(_XPATH_TAG.fullmatch, ends), *by_css) if found), "")
