"""What a workflow says beside its plain steps, in words for an operator. All of it is text with slots."""

from collections.abc import Iterator, Sequence

from awmd.core.model.evidence import AnswerPlace
from awmd.core.model.steps import Expected, Repeat, Slot, WorkflowStep
from awmd.core.model.workflows import UNNAMED, Case, Way, Workflow
from awmd.core.retrieval.replayable import why_never
from awmd.core.site.diffs import StepChange
from awmd.core.text.slots import escape
from awmd.formats.workflows.contracts import results_in_words, writes_in_words

_KINDS = {"a": "lower case", "A": "capitalised", "0": "numbers", "d": "dates", "s": "a secret"}


def step_notes(step: WorkflowStep) -> list[str]:
    notes = [
        step.column and f"column “{escape(step.column)}”",
        step.optional and "optional",
        step.needs and f"only with {{{step.needs}}}",
        step.repeat and _repeat(step.repeat),
        step.checked is not None and ("ends ticked" if step.checked else "ends unticked"),
        step.changes_data is not None and ("changes data" if step.changes_data else "changes no data"),
        step.leads_to and f"then {', '.join(_expected(step.leads_to)) or 'anything'}",
    ]
    return [note for note in notes if isinstance(note, str) and note]


def numbered(steps: Sequence[StepChange]) -> Iterator[tuple[int, StepChange]]:
    """From 1, as on every page. A removed step has the number that it had."""
    old = new = 0
    for step in steps:
        old += step.change != "added"
        new += step.change != "removed"
        yield old if step.change == "removed" else new, step


def workflow_notes(workflow: Workflow) -> dict[str, list[str]]:
    """By label. A label that does not apply has no lines."""
    unused = [
        f"{escape(name)} ({len(seen)} {'value' if len(seen) == 1 else 'values'} seen)"
        for name, seen in workflow.unused_inputs
    ]
    return {
        "Task": [escape(workflow.task)] if workflow.task else [],
        "Goals": list(workflow.goals),
        "Loose goals": list(workflow.loose_goals),
        "Values seen": [_slot(slot) for slot in workflow.slots],
        "Unused inputs": unused,
        "Doubts": ["a request whose runs set a further field does not run it alone"] * bool(workflow.doubts),
        "Contract": [
            line
            for case in workflow.cases
            if case.contract
            for line in _contract(case, len(workflow.cases) > 1)
        ],
        "Other ways": [
            _way(way) for case in workflow.cases for way in case.ways if way.steps != workflow.steps
        ],
        "Ends": _expected(workflow.end) if workflow.end else [],
        "Answer": [_answer(workflow.answer)] if workflow.answer else [],
        "Caveat": [escape(workflow.caveat)] if workflow.caveat else [],
        "Owner": [f"one user, with the digest {escape(str(workflow.owner))}"]
        if workflow.is_personal
        else ["runs with no user"] * bool(workflow.owner),
    }


def never_alone(workflow: Workflow) -> list[str]:
    """Why it, or one of its cases, does not run alone, whatever it has earned."""
    if reason := why_never(workflow):
        return [escape(reason)]
    return [f"{_for(case)}{escape(case.why_not)}" for case in workflow.cases if case.why_not]


def _for(case: Case) -> str:
    whose = "one user's " * (case.owner not in (None, UNNAMED))
    return f"for {whose}“{case.goals[0]}”: " if case.goals else f"for {whose}calls by name: "


def _contract(case: Case, has_others: bool) -> Iterator[str]:
    assert case.contract
    lines = [*map(str, writes_in_words(case.contract)), *results_in_words(case.contract)]
    return (_for(case) * has_others + line for line in lines or ["no write"])


def _way(way: Way) -> str:
    steps = ((step.action, step.target and step.target.name, step.value) for step in way.steps)
    return " → ".join(" ".join([action, *(f"“{one}”" for one in texts if one)]) for action, *texts in steps)


def _repeat(repeat: Repeat) -> str:
    return f"repeated by {{{repeat.slot}}}" + (f" {repeat.plus:+}" if repeat.plus else "")


def _expected(expected: Expected) -> list[str]:
    return [
        *([f"at {expected.url}"] if expected.url else []),
        *(f"shows “{line}”" for line in expected.shows),
        *(f"no longer shows “{line}”" for line in expected.hides),
    ]


def _answer(place: AnswerPlace) -> str:
    below = f", number {place.distance} below “{place.below}”" if place.below is not None else ""
    return f"{escape(place.role)} “{place.prefix}…{place.suffix}”{below}"


def _slot(slot: Slot) -> str:
    looks = [_KINDS.get(kind, f"“{kind}”") for kind in slot.kinds]
    if slot.most_words:
        looks.append("one word" if slot.most_words == 1 else f"up to {slot.most_words} words")
    if slot.joints is not None:
        looks.append("a list joined by " + " or ".join(f"“{joint}”" for joint in (",", *slot.joints)))
    looks += [
        f"“{said}” is typed “{typed}”" if said else f"typed as “{typed}”" for said, typed in slot.spellings
    ]
    looks += ["only the one number seen"] * bool(slot.only)
    return f"{{{slot.name}}}: {escape(', '.join(looks) or 'anything')}"
