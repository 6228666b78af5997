"""Made-up tasks, each of which gives runs that differ as those of a real task do."""

import json
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from bench.fuzz.choices import Choices

Document = dict[str, Any]
Values = list[str | list[str]]

_ACTS = (
    *(
        ("click", "button"),
        ("fill", "textbox"),
        ("click", "link"),
        ("select", "combobox"),
        ("click", "option"),
    ),
    *(("check", "checkbox"), ("press", "searchbox"), ("hover", "menuitem"), ("click", "row"), ("upload", "")),
    *(("goto", None), ("back", None), ("scroll", None), ("wait", None)),
)
_TAKES_VALUE = ("fill", "select", "press", "upload")


@dataclass
class Control:
    action: str
    role: str | None
    name: str
    path: str
    # Which of the task's values it shows, and where: in its value, name, context or address.
    slot: int
    shown_in: str

    @classmethod
    def made_up(cls, choices: Choices) -> "Control":
        action, role = choices.pick(_ACTS)
        shown_in = choices.pick(("", "", "name", "context", "address"))
        shown_in = "value" if action in _TAKES_VALUE and not choices.one_in(5) else shown_in
        return cls(action, role, choices.text(), choices.word(), choices.below(3), shown_in)


class Task:
    def __init__(self, choices: Choices, start: list[Control]) -> None:
        """`start` is shared with the site's other tasks."""
        self._choices = choices
        self.controls = [*start, *(Control.made_up(choices) for _ in range(1 + choices.below(4)))]
        self._wording = [choices.text() for _ in range(1 + choices.below(4))]
        self._quotes = choices.pick(("  ", '""', "''", "「」"))
        self._name = choices.word() if choices.one_in(3) else None
        self._input_names = [choices.word() for _ in range(3)] if choices.one_in(3) else []
        self._has_list = choices.one_in(4)
        self._page_form = choices.pick(("aria", "tree", "aria", None))

    def values(self) -> Values:
        values: Values = [self._choices.text() for _ in self._wording[1:]]
        if values and self._has_list:
            values[0] = [self._choices.word() for _ in range(self._choices.below(5))]
        return values

    def request(self, values: Values) -> Document:
        """What a run and a request for memory have in common."""
        goal = self._wording[0]
        for value, words in zip(values, self._wording[1:], strict=True):
            if not self._choices.one_in(16):
                text = value if isinstance(value, str) else ", ".join(value)
                goal += f"{self._quotes[0]}{text}{self._quotes[1]}{words}"
        inputs = {_label(name): value for name, value in zip(self._input_names, values, strict=False)}
        user = self._choices.pick((None, "u1", "u2", "u3"))
        return {
            "goal": f"Do {goal}",
            "task": self._name and _label(self._name),
            "inputs": inputs,
            "user": user,
        }

    def steps_and_final(self, values: Values) -> Document:
        choices, steps = self._choices, []
        for control in self.controls:
            value = values[control.slot % len(values)] if values and control.shown_in else ""
            steps += [self._step(control, one) for one in ([value] if isinstance(value, str) else value)]
        while steps and choices.one_in(4):
            self._wander(steps)
        controls = [step["target"] for step in steps if step["target"]]
        for index, step in enumerate(steps):
            step["page"] = self._page(step["url"], controls[max(0, index - 1) : index + 2])
        notice = {"role": "alert", "name": f"Done {values[:1]}"}
        final = {"url": "https://shop.example/done", "page": self._page("Done", [notice, *controls[:1]])}
        return {"steps": steps, "final": final | {"answer": choices.text() if choices.one_in(4) else None}}

    def _step(self, control: Control, value: str) -> Document:
        def where(place: str, otherwise: str | None = None) -> str | None:
            return value if control.shown_in == place else otherwise

        url = f"https://shop.example/{quote(control.path)}/{quote(where('address') or '')}"
        name = f"{control.name} {where('name') or ''}".strip()
        target = {"role": control.role, "name": name, "context": where("context")}
        typed = where("value", control.name if control.action in _TAKES_VALUE else None)
        return {
            "action": control.action,
            "target": None if control.role is None else target,
            "value": url if control.action == "goto" else typed,
            "url": url,
            "changes_data": self._choices.pick((False, False, True, None)),
            "checked": control.action == "check" or None,
        }

    def _wander(self, steps: list[Document]) -> None:
        choices = self._choices
        at = choices.below(min(len(steps), 256))
        match choices.below(7):
            case 0:
                steps.insert(at, self._step(Control.made_up(choices), choices.text()))
            case 1:
                steps[at:at] = [dict(steps[at]) for _ in range(choices.pick((1, 2, 3, 30)))]
            case 2:
                del steps[at]
            case 3:
                steps.append(steps.pop(at))
            case 4:
                steps[at][choices.pick(("url", "value"))] = choices.address()
            case 5:
                steps[at][choices.pick(("error", "thought", "value", "url"))] = choices.text()
            case _:
                steps[at] |= choices.pick(({"secret": True}, {"url": None}, {"target": None}))

    def _page(self, title: str | None, controls: list[Document]) -> str | None:
        if self._page_form == "tree":
            lines = [f"\t[{n}] {one['role']} {one['name']!r}" for n, one in enumerate(controls)]
            lines.insert(0, f"RootWebArea {title!r}")
        else:
            lines = [f"- {one['role']} {json.dumps(one['name'], ensure_ascii=False)}" for one in controls]
            lines.insert(0, f"- heading {json.dumps(title)} [level=1]")
        if self._choices.one_in(16):
            lines.append(
                self._choices.pick(("- dialog:\n  - button ", "- textbox: ", "")) + self._choices.text()
            )
        return "\n".join(lines) if self._page_form else None


def _label(text: str) -> str:
    return "".join(filter(str.isprintable, text)).strip()[:100] or "x"
