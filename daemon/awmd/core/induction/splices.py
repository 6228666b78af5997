"""Carrying a repair over to the examples of another task that uses the same controls."""

from collections.abc import Sequence
from dataclasses import dataclass

from awmd.core.induction.examples import Example, TakenStep
from awmd.core.matching.steps import StepKey, step_key


@dataclass(frozen=True)
class Splice:
    old: tuple[StepKey, ...]
    new: tuple[StepKey, ...]


def spliced(example: Example, donors: Sequence[Example], splices: Sequence[Splice]) -> Example:
    """With the donors' controls in place of the old ones. What it typed stays its own."""
    steps = list(example.steps)
    for splice in splices:
        start = _find(steps, splice.old)
        found = ((donor, _find(donor.steps, splice.new)) for donor in donors)
        shown = next((donor.steps[at : at + len(splice.new)] for donor, at in found if at is not None), None)
        if start is None or shown is None:
            continue
        old = steps[start : start + len(splice.old)]
        if [step.action for step in old if step.value] == [step.action for step in shown if step.value]:
            steps[start : start + len(old)] = _adapted(shown, old)
    return example if tuple(steps) == example.steps else example.revised(steps=tuple(steps), is_altered=True)


def _adapted(shown: Sequence[TakenStep], old: Sequence[TakenStep]) -> list[TakenStep]:
    values = iter([step.value for step in old if step.value])
    own = {step_key(step): step for step in old}
    adapted = [
        own.get(step_key(step))
        or TakenStep(
            action=step.action,
            target=step.target
            and step.target.model_copy(
                update={"context": old[0].context if len(old) == len(shown) == 1 else None}
            ),
            url=old[0].url,
            next_url=old[0].url,
            changes_data=step.changes_data,
        )
        for step in shown
    ]
    adapted = [
        one.revised(value=next(values)) if step.value else one
        for one, step in zip(adapted, shown, strict=True)
    ]
    return [*adapted[:-1], adapted[-1].revised(next_url=old[-1].next_url)]


def _find(steps: Sequence[TakenStep], keys: tuple[StepKey, ...]) -> int | None:
    own = tuple(map(step_key, steps))
    return next((at for at in range(len(own)) if own[at : at + len(keys)] == keys), None)
