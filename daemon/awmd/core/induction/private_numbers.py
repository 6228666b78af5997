"""A name fits its control whatever its numbers, so one user's account or amount could pass for the site's."""

import re
from collections.abc import Iterator, Set

from awmd.core.induction.drafts import Draft
from awmd.core.induction.fields import Fields
from awmd.core.model.runs import Target
from awmd.core.model.workflows import Expected, Workflow

_SLOT_OR_NUMBER = re.compile(r"\{\{|\}\}|\{[\w-]+\}|(\d+)")


def without_private_numbers(workflow: Workflow, fields: Fields) -> Workflow:
    """Each number that too few users have met becomes a 0, which fits any other."""
    if not any(draft.example.source.user for draft in fields.own):
        return workflow
    met: dict[str, list[Draft]] = {}
    for draft in fields.own:
        for number in set(_SLOT_OR_NUMBER.findall(" ".join(_texts_of(draft)))):
            met.setdefault(number, []).append(draft)
    private = {number for number, drafts in met.items() if number and not fields.is_shared(drafts)}
    if not private:
        return workflow
    steps = (
        step.model_copy(
            update={"target": _target(step.target, private), "leads_to": _expected(step.leads_to, private)}
        )
        for step in workflow.steps
    )
    answer = workflow.answer
    return workflow.revised(
        steps=tuple(steps),
        end=_expected(workflow.end, private),
        answer=answer
        and answer.model_copy(update={"below": answer.below and _masked(answer.below, private)}),
    )


def _texts_of(draft: Draft) -> Iterator[str]:
    example = draft.example
    yield from (*example.appeared, *example.vanished, *(one.below or "" for one in example.answer_places))
    for step in example.steps:
        yield from (step.name, step.context or "", *step.new_headings)


def _masked(template: str, private: Set[str]) -> str:
    return _SLOT_OR_NUMBER.sub(lambda found: "0" if found[1] in private else found[0], template)


def _target(target: Target | None, private: Set[str]) -> Target | None:
    return target and Target(
        role=target.role,
        name=_masked(target.name, private),
        context=target.context and _masked(target.context, private),
    )


def _expected(expected: Expected | None, private: Set[str]) -> Expected | None:
    if expected is None:
        return None
    shows, hides = (
        tuple(_masked(one, private) for one in lines) for lines in (expected.shows, expected.hides)
    )
    return expected.model_copy(update={"shows": shows, "hides": hides})
