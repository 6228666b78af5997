"""The model's steps and words, with all that only runs can say.

Mining is run on the runs that took those steps, with the model's slots as their inputs. From it come the
pages, the ends, the looks of values, and which wordings may run the workflow alone.
"""

import glob
from collections.abc import Collection, Iterable, Sequence
from fnmatch import fnmatchcase
from urllib.parse import unquote_plus

from awmd.core.induction import naming
from awmd.core.induction.examples import Example
from awmd.core.induction.model.changes import NO_ANSWER, Refusal
from awmd.core.induction.model.takings import Taking
from awmd.core.induction.tasks import Inducer, with_comparison
from awmd.core.induction.values import with_values
from awmd.core.matching.expected import ANY_SEGMENT
from awmd.core.matching.steps import common, step_key
from awmd.core.matching.targets import CUT, fits
from awmd.core.matching.wordings import fixed_words, look_of, splits
from awmd.core.model.workflows import Expected, Slot, Workflow, WorkflowStep
from awmd.core.text import slots
from awmd.core.text.words import plain, words

_PRIVATE = "only one user's runs took those steps, and this workflow is for everyone"


def grounded(written: Workflow, takings: Sequence[Taking], literal_runs: int) -> Workflow:
    """Raises `Refusal`."""
    mined = _mined(written, takings, literal_runs)
    beside = dict(common(written.steps, mined.steps, is_same_control))
    steps = []
    for at, step in enumerate(written.steps):
        takers = [one for one in takings if at not in one.lacks]
        if not takers:
            raise Refusal("runs", f"no run took step {at + 1}")
        if not _may_be_served(takers, written):
            raise Refusal("private", _PRIVATE)
        if len(takers) == len(takings):  # That a step may be left out is for a run to show.
            step = step.model_copy(update={"optional": False, "needs": None})
        full = _with_facts(step, mined.steps[beside[at]] if at in beside else None, at + 1)
        value = step.value if step.action == "goto" and _is_address_of(step, takers) else full.value
        leads_to = _without_one_choice(full.leads_to, full, takers)
        steps.append(full.model_copy(update={"value": value, "leads_to": leads_to}))
    known = {name for step in steps for name in step.parameters}
    steps = [_without_others(step, known) for step in steps]
    fitting = {one: [run for run in takings if splits(one, run.example.goal)] for one in written.goals}
    wordings = [one for one in fitting if any(fixed_words(one)) and _may_be_served(fitting[one], written)]
    used = (one for one in wordings if known.issuperset(slots.names(one)))
    exact = [one for one in used if _asks_for_no_more(one, takings, mined)]
    ends_alike = beside.get(len(steps) - 1) == len(mined.steps) - 1
    answer = mined.answer if ends_alike and not written.caveat else None
    if answer and not known.issuperset(slots.names(f"{answer.prefix}{answer.suffix}{answer.below}")):
        answer = None
    end = _expected(mined.end, known) if ends_alike else None
    return written.revised(
        start_url=steps[0].url,
        steps=tuple(steps),
        goals=tuple(exact),
        loose_goals=tuple(
            one for one in dict.fromkeys((*wordings, *written.loose_goals)) if one not in exact
        ),
        slots=tuple(filter(None, (_look(name, written, mined, takings) for name in sorted(known)))),
        unused_inputs=mined.unused_inputs if written.task else (),
        doubts=mined.doubts,
        end=_without_one_choice(end, steps[-1], takings),
        answer=answer,
        caveat=mined.caveat or (NO_ANSWER if mined.answer and not answer else written.caveat),
    )


def _mined(written: Workflow, takings: Sequence[Taking], literal_runs: int) -> Workflow:
    examples: list[Example] = [takings[0].example]
    for taking in takings[1:]:
        new, examples = with_comparison(taking.example, examples, "")
        examples.append(new)
    induced = Inducer(literal_runs).induce(examples, is_private=bool(written.owner))
    if not induced:
        raise Refusal("runs" if written.owner else "private", _PRIVATE)
    inputs = {slots.name_from(name) for one in examples for name in one.inputs}
    # Its other slots are its own, whatever the model means by the same name.
    taken = {*written.parameters, *induced.workflow.parameters}
    clashing = set(written.parameters) & set(induced.workflow.parameters) - inputs
    return induced.workflow.with_slots_renamed({name: naming.unique(name, taken) for name in clashing})


def is_same_control(one: WorkflowStep, other: WorkflowStep) -> bool:
    """Whether the two may be one step, of which each makes more or less a slot."""
    if step_key(one)[:2] != step_key(other)[:2]:
        return False
    if not (one.target and other.target):
        return one.action != "press" or one.value == other.value
    ours, theirs = one.target.name, other.target.name
    return bool(slots.names(ours) or slots.names(theirs)) or fits(ours, theirs) or fits(theirs, ours)


def _with_facts(step: WorkflowStep, mined: WorkflowStep | None, number: int) -> WorkflowStep:
    """A key, a context and an address are as mining has them."""
    literal = _own_words(step.value) if step.action not in ("select", "goto", "press") else []
    # Mining knows whether enough runs typed a text for it to be the task's.
    if literal and literal != _own_words(mined.value if mined else None):
        raise Refusal("slots", f"step {number} types one run's own text: make it a slot")
    if not mined:
        if step.action == "goto":
            raise Refusal("runs", f"the runs do not agree on step {number}")
        return step
    target = step.target
    if target and mined.target:
        target = mined.target.model_copy(update={"name": _as_spelled(target.name, mined.target.name)})
    is_models = step.value and mined.value and step.action not in ("goto", "press")
    changes = {
        "target": target,
        "value": _as_spelled(step.value or "", mined.value or "") if is_models else mined.value,
        "reasoning": step.reasoning or mined.reasoning,
        "optional": step.optional or mined.optional,
        "needs": step.needs,
        "repeat": step.repeat,
    }
    return mined.model_copy(update=changes)


def _is_address_of(step: WorkflowStep, takings: Sequence[Taking]) -> bool:
    """Whether it is a path on the site that each run went to, mark for mark, but for its slots."""

    def fits_run(example: Example) -> bool:
        given = {name: one for name, one in example.inputs.items() if isinstance(one, str)}
        literals = slots.split(
            slots.replace(step.value or "", {name: slots.escape(one) for name, one in given.items()})
        )[0]
        pattern = "*".join(map(glob.escape, literals))
        return any(
            one.action == "goto" and fnmatchcase(unquote_plus(one.value or ""), pattern)
            for one in example.steps
        )

    is_path = (step.value or "").startswith("/") and bool(slots.names(step.value))
    return is_path and all(fits_run(one.example) for one in takings)


def _without_one_choice(
    expected: Expected | None, step: WorkflowStep, takings: Sequence[Taking]
) -> Expected | None:
    """Where one goal's choice of a control led says nothing of where another's will."""
    is_choice = (
        step.target and slots.names(step.target.name) and len({one.example.goal for one in takings}) < 2
    )
    if not (expected and is_choice) or slots.names(expected.url) or ANY_SEGMENT in (expected.url or ""):
        return expected
    return expected.model_copy(update={"url": None}) if expected.shows or expected.hides else None


def _own_words(template: str | None) -> list[str]:
    return words(" ".join(slots.split(template or "")[0]))


def _as_spelled(ours: str, theirs: str) -> str:
    """With the site's own letter case and icons, where that is all the difference."""
    is_cut_alike = (CUT in ours) == (CUT in theirs) or "..." in theirs
    is_same = plain(ours) == plain(theirs) and slots.names(ours) == slots.names(theirs) and is_cut_alike
    return theirs if is_same else ours


def _without_others(step: WorkflowStep, known: Collection[str]) -> WorkflowStep:
    """Without the facts that speak of a slot which the model's steps lack."""
    url = step.url if set(slots.names(step.url)) <= set(known) else None
    return step.model_copy(update={"url": url, "leads_to": _expected(step.leads_to, known)})


def _expected(expected: Expected | None, known: Collection[str]) -> Expected | None:
    texts = (expected.url or "", *expected.shows, *expected.hides) if expected else ()
    return expected if set(slots.names(" ".join(texts))) <= set(known) else None


def _may_be_served(takings: Iterable[Taking], written: Workflow) -> bool:
    users = {one.example.source.user for one in takings}
    return None in users or len(users) >= (1 if written.owner else 2)


def _asks_for_no_more(wording: str, takings: Sequence[Taking], mined: Workflow) -> bool:
    """Whether runs, and not only the model, show that a goal in this wording is done by these steps alone."""
    whole = [one.example for one in takings if one.is_whole and one.wording == wording]
    is_attested = any(one.is_checked for one in whole) or len({one.voice for one in whole}) > 1
    shape = fixed_words(wording), slots.names(wording)
    is_mined = any((fixed_words(one), slots.names(one)) == shape for one in mined.goals)
    examples = [one.example for one in takings]
    has_values = bool(mined.task) or all(_is_a_value(name, examples) for name in slots.names(wording))
    return is_attested and is_mined and has_values


def _is_a_value(name: str, examples: Sequence[Example]) -> bool:
    """A list has had several items. Another value has differed, or mining finds it with no help."""
    given = [(one, one.inputs[name]) for one in examples if name in one.inputs]
    if any(isinstance(value, tuple) for _, value in given):
        return any(len(value) > 1 for _, value in given)
    return len({value for _, value in given}) > 1 or any(
        found.said == value for one, value in given for found in with_values(one.revised(inputs={})).values
    )


def _look(name: str, written: Workflow, mined: Workflow, takings: Sequence[Taking]) -> Slot | None:
    if look := next((slot for slot in mined.slots if slot.name == name), None):
        return look
    said = [value.said for one in takings for value in one.example.values if value.input == name]
    joints = next((slot.joints for slot in written.slots if slot.name == name), None)
    return look_of(name, said).model_copy(update={"joints": joints}) if said else None
