"""Descriptions and reasoning, composed from steps and goal patterns. No thought or answer is ever copied."""

import re
from collections.abc import Mapping, Sequence

from awmd.core.induction import vocabulary
from awmd.core.induction.instances import Variable
from awmd.core.model.workflows import Workflow, WorkflowStep
from awmd.core.retrieval.terms import words
from awmd.core.text import slots

_GOAL_CHARS = 160
_LABEL_CHARS = 40
_PATH_CHARS = 80
_GLYPH = re.compile("[\ue000-\uf8ff]")
_REASONS_BY_ROLE = {
    "columnheader": "Sort by this column. Another click turns the order round.",
    "combobox": "Open the list of choices.",
    "tab": "Switch to this tab.",
}
_BUILDS_ON = " Builds on "
_BUILDS_ON_AT_END = re.compile(rf"{_BUILDS_ON}\w+(?:(?:,| and) \w+)*\.$")


def _short(template: str, limit: int) -> str:
    text = " ".join(_GLYPH.sub("", template).split())
    return text if len(text) <= limit else f"{text[:limit].rpartition(' ')[0] or text[:limit]}…"


def _label(step: WorkflowStep) -> str:
    if step.target is None:
        return _short(step.value or step.action, _LABEL_CHARS)
    beside = (step.target.context or "").partition("; ")[0].partition("label: ")[2]
    return _short(step.target.name or beside, _LABEL_CHARS) or f"the {step.target.role or 'control'}"


def _listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))


def _outline(steps: Sequence[WorkflowStep]) -> str:
    """Such as: opens Sales > Orders, enters {order_number} and clicks Search."""
    groups: list[tuple[str, list[str]]] = []
    for step in steps:
        if step.action in vocabulary.TYPING_ACTIONS:
            verb, what = "enters", _short(step.value or "nothing", _LABEL_CHARS)
        elif step.action == "press":
            verb, what = "presses", _short(step.value or "a key", _LABEL_CHARS)
        elif step.target and step.target.role in vocabulary.CHOICE_ROLES:
            verb, what = "picks", _label(step)
        elif step.action in ("goto", "hover") or (step.target and _is_link(step)):
            verb, what = "opens", _label(step)
        else:
            verb, what = ("clicks" if step.action == "click" else "uses"), _label(step)
        if groups and groups[-1][0] == verb:
            groups[-1][1].append(what)
        else:
            groups.append((verb, [what]))
    said = [f"{verb} {(' > ' if verb == 'opens' else ', ').join(things[:4])}" for verb, things in groups]
    return _listed(said if len(said) <= 5 else [*said[:3], f"at last {said[-1]}"])


def _is_link(step: WorkflowStep) -> bool:
    target = step.target
    if target is None or vocabulary.changes_something(target.name):
        return False
    return target.role in vocabulary.NAVIGATION_ROLES


def describe(steps: Sequence[WorkflowStep], own_goals: Sequence[str]) -> str:
    outline = _outline(steps)
    start = steps[0].url if steps[0].action != "goto" else None
    page = "the home page" if start == "/" else _short(start or "", _PATH_CHARS)
    does = f"From {page}, {outline}." if start else f"{outline[0].upper()}{outline[1:]}."
    return f"For goals like “{_short(own_goals[0], _GOAL_CHARS)}”. {does}" if own_goals else does


def built_on(workflow: Workflow, parts: Sequence[Workflow]) -> Workflow:
    """The workflow, saying which shorter ones it is built from."""
    description = _BUILDS_ON_AT_END.sub("", workflow.description)
    if parts:
        description += f"{_BUILDS_ON}{_listed([part.name for part in parts])}."
    return workflow.revised(description=description, uses=tuple(part.id for part in parts))


def describe_dead_end(step: WorkflowStep) -> str:
    return f"Several failed runs used {_label(step)} here, and no success did."


def with_reasoning(
    steps: Sequence[WorkflowStep], variables: Mapping[str, Variable], examples: Mapping[str, str]
) -> tuple[WorkflowStep, ...]:
    return tuple(
        step.model_copy(update={"reasoning": _reason(steps, index, variables, examples)})
        for index, step in enumerate(steps)
    )


def _reason(
    steps: Sequence[WorkflowStep], index: int, variables: Mapping[str, Variable], examples: Mapping[str, str]
) -> str:
    step = steps[index]
    following = steps[index + 1] if index + 1 < len(steps) else None
    if step.action in vocabulary.TYPING_ACTIONS:
        return _reason_for_value(step, variables)
    known = [name for name in step.parameters if name in variables]
    chosen = next((name for name in known if variables[name].kind not in ("mention", "figure")), None)
    if chosen and step.target:
        asked = "that the goal names" if variables[chosen].in_goal else "that the task calls for"
        example = f", such as {_short(examples[chosen], _LABEL_CHARS)}" if chosen in examples else ""
        return f"Pick the {_spoken(chosen)} {asked}{example}."
    if step.target and step.target.role in vocabulary.CHOICE_ROLES:
        return "Set this option."
    if step.target and vocabulary.turns_page(step.target.name) and _is_link(step):
        return "Turn the page if what you need is not on this one."
    if index and steps[index - 1].action in vocabulary.TYPING_ACTIONS and _sends(step):
        is_search = any("search" in words(_label(one)) for one in steps[index - 1 : index + 1])
        return "Run the search." if is_search else "Send what was entered."
    if by_kind := _reason_by_kind(step, steps[index - 1] if index else None):
        return by_kind
    if following is None:
        return "Go on from the page that opens." if _is_link(step) or not step.target else "Check the result."
    if step.url and following.url and step.url != following.url:
        return f"This leads to {_short(following.url, _PATH_CHARS)}."
    opens_menu = step.action == "hover" or (_is_link(step) and _is_link(following) and step.url)
    if opens_menu:
        return f"This opens the menu that holds {_label(following)}."
    return f"Do this before {_label(following)}."


def _reason_by_kind(step: WorkflowStep, previous: WorkflowStep | None) -> str | None:
    if step.target is None or step.action != "click":
        return None
    if words(step.target.name) in (["ok"], ["yes"], ["confirm"]) and previous and _sends(previous):
        return "Confirm when the site asks."
    return _REASONS_BY_ROLE.get(step.target.role)


def _sends(step: WorkflowStep) -> bool:
    return step.action == "press" or (step.target is not None and step.target.role == "button")


def _reason_for_value(step: WorkflowStep, variables: Mapping[str, Variable]) -> str:
    names = slots.names(step.value)
    if not names or names[0] not in variables:
        return "Earlier runs entered this value." if step.value else "Empty the field."
    variable, spoken = variables[names[0]], _spoken(names[0])
    if variable.kind == "secret":
        return f"The {spoken} is private: use the one that you were given."
    source = "The goal gives this" if variable.in_goal else "Work this out from the task"
    return source + (f": write it as {variable.form}." if variable.form else ".")


def _spoken(name: str) -> str:
    return re.sub(r"_\d+$", "", name).replace("_", " ")
