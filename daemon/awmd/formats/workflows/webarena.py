"""The AWM authors' format for WebArena: a query, then `<think>` and `<action>` blocks of BrowserGym calls.

Where they write an element's number, which holds for one page load, we write `button "Search"`.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from awmd.core.model.errors import Invalid
from awmd.core.model.runs import Target
from awmd.core.model.steps import WorkflowStep
from awmd.core.model.workflows import Workflow
from awmd.core.text import slots
from awmd.formats.workflows.mentions import mentioned_targets
from awmd.formats.workflows.plain import identifier, one_line, stable_id, with_slots

_THEIR_VERBS = {"select": "select_option", "back": "go_back", "wait": "noop"}
_OUR_VERBS = {theirs: ours for ours, theirs in _THEIR_VERBS.items()} | {"keyboard_press": "press"}
_ON_A_CONTROL = {"click", "dblclick", "hover", "focus", "check", "uncheck", "fill", "select_option", "press"}
# An answer belongs to one task, and `fill` clears its field anyway.
_NO_STEP = {"send_msg_to_user", "report_infeasible", "clear"}

_TAG = re.compile(r"(</?(?:think|action)>)")
_TITLE = re.compile(r"[#* ]*+(?:Query|Workflow)(?: \d++)?+:\**+(.*)", re.IGNORECASE)
_CALL = re.compile(r"([^\W\d]\w*+)\((.*)\)")
_QUOTED = r'"(?:[^"\\]++|\\.)*+"'
_STRING = _QUOTED + "|" + _QUOTED.replace('"', "'")
_ARGUMENT = re.compile(_STRING + r"""|\{[\w-]++\}|[#'"].*""")
_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U00[0-9a-fA-F]{6}|.)")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "\\": "\\", "'": "'", '"': '"'}
_CONTROL = re.compile(rf"(\w*+) ?({_QUOTED})(?: in ({_QUOTED}))?")
_NUMBERED = re.compile(r"element (\w+)")


def write(workflows: Sequence[Workflow]) -> str:
    return "## Concrete Examples\n" + "\n".join(_example(workflow) for workflow in workflows)


def _example(workflow: Workflow) -> str:
    query = _prose(
        workflow.goals[0] if workflow.goals else slots.escape(workflow.description or workflow.name)
    )
    blocks = (
        f"<think>\n{_prose(step.reasoning or '')}\n</think>\n<action>\n{_call(step)}\n</action>\n"
        for step in workflow.steps
    )
    return f"\nQuery: {query}\n" + "\n".join(blocks)


def _prose(text: str) -> str:
    return _TAG.sub(lambda tag: f"‹{tag[1][1:-1]}›", one_line(text))


def _call(step: WorkflowStep) -> str:
    verb = _THEIR_VERBS.get(step.action) or identifier(step.action).lstrip("0123456789_") or "act"
    verb = "keyboard_press" if verb == "press" and not step.target else verb
    arguments = [_control(step.target)] if step.target else [""] if verb in _ON_A_CONTROL else []
    arguments += [] if step.value is None else [step.value]
    return _TAG.sub(lambda tag: rf"\x3c{tag[1][1:]}", f"{verb}({', '.join(map(repr, arguments))})")


def _control(target: Target) -> str:
    if not target.role and not target.name and (number := _NUMBERED.fullmatch(target.context or "")):
        return number[1]
    name, context = (json.dumps(text, ensure_ascii=False) for text in (target.name, target.context))
    return f"{identifier(target.role)} {name}".lstrip() + (f" in {context}" if target.context else "")


@dataclass
class _Block:
    thought: list[str] = field(default_factory=list)
    steps: list[WorkflowStep] = field(default_factory=list)


def recognises(text: str) -> bool:
    return (
        re.search(r"^[ \t]*+(?:</think>[ \t]*+)?<action>|</action>[ \t\r]*+$", text, re.MULTILINE) is not None
    )


def read(text: str) -> list[Workflow]:
    examples: list[tuple[str, list[_Block]]] = []
    inside, block = "", _Block()
    for number, piece in _pieces(text):
        if _TAG.fullmatch(piece):
            inside = piece
            if piece == "<action>" and not examples:
                raise Invalid(f"line {number}: an action stands before any `Query:` line")
            if piece == "<action>":
                examples[-1][1].append(block)
            elif piece != "</think>":
                block = _Block()
        elif inside == "<think>":
            block.thought.append(one_line(piece))
        elif title := _TITLE.match(piece):
            examples.append((one_line(title[1]), []))
            inside, block = "", _Block()
        elif inside == "<action>" and not piece.startswith(("#", "```")):
            block.steps += _steps(piece, number)
    return [_workflow(query, blocks) for query, blocks in examples if any(block.steps for block in blocks)]


def _pieces(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(text.split("\n"), start=1):
        yield from ((number, piece.strip()) for piece in _TAG.split(line) if piece.strip())


def _steps(line: str, number: int) -> list[WorkflowStep]:
    call = _CALL.match(line)
    if call and call[1] in _NO_STEP:
        return []
    try:
        if call:
            return [_step(call[1], [_literal(text) for text in _ARGUMENT.findall(call[2]) if text[0] != "#"])]
    except ValueError:
        pass
    raise Invalid(f"line {number}: an action should be a call with quoted arguments, such as click('12')")


def _literal(argument: str) -> str:
    """A quoted string or a bare slot. Half of a surrogate pair, which no file can hold, is a ValueError."""
    if argument[0] == "{":
        return argument
    if not re.fullmatch(_STRING, argument):
        raise ValueError("the string does not end")
    return _ESCAPE.sub(_unescaped, argument[1:-1]).encode().decode()


def _unescaped(escape: re.Match[str]) -> str:
    return chr(int(escape[1][1:], 16)) if len(escape[1]) > 1 else _ESCAPES.get(escape[1], escape[0])


def _step(verb: str, arguments: list[str]) -> WorkflowStep:
    target = None
    if arguments and (verb in _ON_A_CONTROL or _CONTROL.fullmatch(arguments[0])):
        target = _target(arguments.pop(0))
    value = with_slots(", ".join(arguments)) if arguments else None
    return WorkflowStep(action=_OUR_VERBS.get(verb, verb.lower()), target=target, value=value)


def _target(control: str) -> Target | None:
    if named := _CONTROL.fullmatch(control):
        name, context = (text and with_slots(json.loads(text)) for text in named.groups()[1:])
        return Target(role=named[1], name=name, context=context)
    if re.fullmatch(r"[a-z]{0,3}\d+", control):
        return Target(context=f"element {control}")
    return Target(name=with_slots(control)) if control else None


def _workflow(query: str, blocks: list[_Block]) -> Workflow:
    goal, steps = _Goal(with_slots(query)), []
    for block in blocks:
        thought = " ".join(block.thought)
        targets = mentioned_targets(thought, block.steps)
        for position, (step, mentioned) in enumerate(zip(block.steps, targets, strict=True)):
            changes: dict[str, object] = {"reasoning": None if position else thought or None}
            if step.target and not step.target.role and _NUMBERED.fullmatch(step.target.context or ""):
                changes["target"] = mentioned or step.target
                if step.action == "fill" and step.value:
                    changes["value"] = goal.slot_for(step.value, mentioned.name if mentioned else "")
            steps.append(step.model_copy(update=changes))
    return Workflow(
        id=stable_id(query),
        name=identifier(query, words=6) or "workflow",
        description=slots.fill(with_slots(query), {}),
        steps=tuple(steps),
        goals=(goal.text,),
    )


class _Goal:
    """The authors' examples are whole runs: a value that came from the query becomes a slot in both."""

    _MAX_CHARS = 2000

    def __init__(self, text: str) -> None:
        self.text = text
        self._slots: dict[str, str] = {}

    def slot_for(self, value: str, field_name: str) -> str:
        if value not in self._slots and "{" not in value and len(value) <= len(self.text) <= self._MAX_CHARS:
            name = identifier(field_name, words=4) or "text"
            slot = f"{{{name}_{len(self._slots) + 1}}}" if f"{{{name}}}" in self.text else f"{{{name}}}"
            whole_words = re.compile(rf"(?<![\w{{]){re.escape(value)}(?![\w}}])", re.IGNORECASE)
            self.text, count = whole_words.subn(slot, self.text, count=1)
            if count:
                self._slots[value] = slot
        return self._slots.get(value, value)
