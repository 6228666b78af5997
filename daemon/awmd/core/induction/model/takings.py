"""Whether a run took the steps that the model wrote, with the values that its own goal gives."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

from awmd.core.induction import needed
from awmd.core.induction.examples import Example, Revisable, TakenStep, example_of
from awmd.core.induction.model.changes import Refusal
from awmd.core.induction.picks import is_typed
from awmd.core.induction.values import with_values
from awmd.core.matching.steps import common, step_matches
from awmd.core.matching.targets import fits
from awmd.core.matching.wordings import items_of, splits
from awmd.core.model.evidence import JudgedRun
from awmd.core.model.workflows import Workflow, WorkflowStep
from awmd.core.retrieval.arguments import bind
from awmd.core.retrieval.asks import Ask
from awmd.core.text import slots
from awmd.core.text.words import plain

Inputs = dict[str, str | tuple[str, ...]]

_MAX_READINGS = 20


class Taking(Revisable):
    """A run, cut down to the written steps, with what the model calls its values as its inputs."""

    example: Example
    # The wording that its goal fits. A run that names its inputs needs none.
    wording: str | None = None
    # The indexes of the written steps that it had reason to leave out.
    lacks: tuple[int, ...] = ()
    # It took no other step.
    is_whole: bool = False


def taking_of(written: Workflow, run: JudgedRun) -> Taking:
    """Raises `Refusal`, with the reason of the reading of its goal that came nearest."""
    kept = needed.direct(run)
    whole = example_of(run, kept)
    failures = [(-1, "its goal fits no wording")]
    for wording, inputs in islice(_readings(written, run), _MAX_READINGS):
        steps, places, arguments = _bound(written, whole.revised(inputs=inputs))
        taken = [step for step in whole.steps for _ in range(step.times)]
        # From the end, since a run that wandered got each step right the last time.
        found = common(steps[::-1], taken[::-1], partial(_is_taken, arguments=arguments))
        pairs = {len(steps) - 1 - ours: len(taken) - 1 - theirs for ours, theirs in reversed(found)}
        missing = [
            at
            for at, step in enumerate(steps)
            if at not in pairs and not step.optional and step.checked is None
        ]
        if missing or len(pairs) < 2:
            step = places[missing[0]] + 1 if missing else 1
            failures.append(
                (len(pairs), f"it did not take step {step}, in that order and with its goal's values")
            )
            continue
        example = example_of(run, [kept[at] for at in pairs.values()]).revised(inputs=inputs)
        if max(pairs.values()) < len(kept) - 1:
            example = example.revised(appeared=(), vanished=(), has_last_page=False, answer_places=())
        lacks = set(range(len(written.steps))) - {places[at] for at in pairs}
        return Taking(
            example=_with_values_as_typed(example),
            wording=wording,
            lacks=tuple(sorted(lacks)),
            is_whole=len(pairs) == len(kept),
        )
    raise Refusal("runs", max(failures)[1])


def _readings(written: Workflow, run: JudgedRun) -> Iterator[tuple[str | None, Inputs]]:
    lists = {slot.name: slot for slot in written.slots if slot.joints is not None}
    for wording in written.goals:
        for reading in splits(wording, run.goal):
            values: Inputs = {
                name: tuple(item.text for item in items_of(given, lists[name]))
                if name in lists
                else given.text
                for name, given in reading.items()
                if name != "_"
            }
            yield wording, run.inputs or values
    if run.task and run.task == written.task:
        yield None, run.inputs


def _bound(written: Workflow, example: Example) -> tuple[list[WorkflowStep], list[int], dict[str, str]]:
    """The steps for these inputs, the index that each has among the written ones, and their arguments."""
    # A date may have been typed in another spelling than the goal's.
    typed = {value.said: value.text for value in with_values(example).values}
    inputs: Inputs = {
        name: typed.get(given, given) if isinstance(given, str) else given
        for name, given in example.inputs.items()
    }
    # Unrolling keeps each step's reasoning, so that can carry its index.
    numbered = tuple(step.model_copy(update={"reasoning": str(at)}) for at, step in enumerate(written.steps))
    binding = bind(written.revised(task="any", goals=(), steps=numbered), Ask("", "any", inputs))
    assert binding
    steps = list(binding.workflow.steps)
    return steps, [int(step.reasoning or 0) for step in steps], binding.arguments


def _with_values_as_typed(example: Example) -> Example:
    """An input is taken to be spelled as it was typed, but a goal's value may differ in letter case."""
    typed = {step.value.casefold(): step.value for step in example.steps if step.value and is_typed(step)}
    example = with_values(example)
    values = (
        one.model_copy(update={"text": typed.get(one.text.casefold(), one.text)}) for one in example.values
    )
    return example.revised(values=tuple(values))


def _is_taken(step: WorkflowStep, taken: TakenStep, arguments: dict[str, str]) -> bool:
    if not step_matches(step, taken, arguments):
        return False
    if not is_typed(taken):
        return taken.action != "press" or step.value == taken.value
    template, value = step.value or "", taken.value or ""
    if taken.action == "select" or not arguments.keys() >= set(slots.names(template)):
        return fits(template, value, arguments)
    return plain(slots.fill(template, arguments)) == plain(value)
