"""Whether a workflow, run alone for a run's goal, would have done what that run did."""

import math
from collections.abc import Mapping

from awmd.core.induction import needed
from awmd.core.matching.expected import path_fits
from awmd.core.matching.steps import action_of, common, step_matches
from awmd.core.matching.targets import NO_ARGUMENTS, context_parts, fits
from awmd.core.model.evidence import JudgedRun, JudgedStep
from awmd.core.model.workflows import Workflow, WorkflowStep
from awmd.core.retrieval.arguments import bind
from awmd.core.retrieval.asks import Ask, Binding
from awmd.core.text import slots
from awmd.core.text.words import plain


def reproduces(workflow: Workflow, run: JudgedRun) -> Binding | None:
    """The binding, if the goal fits and the run took those steps, with those values, to that end."""
    binding = bind(workflow, Ask(run.goal, run.task, run.inputs))
    if not binding or binding.why_not:
        return None
    steps, arguments = binding.workflow.steps, binding.arguments
    taken = [run.steps[index] for index in needed.direct(run)]
    pairs = dict(common(steps, taken, lambda step, other: _is_taken(step, other, binding)))
    may_lack = all(
        step.optional or step.checked is not None for at, step in enumerate(steps) if at not in pairs
    )
    if len(pairs) < len(taken) or not may_lack:
        return None
    return binding if ends_as_expected(workflow, run, arguments) else None


def ends_as_expected(workflow: Workflow, run: JudgedRun, arguments: Mapping[str, str] = NO_ARGUMENTS) -> bool:
    end, page = workflow.end, run.page_at(run.final_page)
    if end and end.url and run.final_url and not path_fits(end.url, run.final_url):
        return False
    is_shown = not (end and page) or all(
        any(fits(one, line, arguments) for line in page.appeared) for one in end.shows
    )
    return is_shown and _is_answered_alike(workflow, run)


def _is_answered_alike(workflow: Workflow, run: JudgedRun) -> bool:
    place, page = workflow.answer, run.page_at(run.final_page)
    if not (place and page and run.answer):
        return True
    return any(
        (one.role, one.distance) == (place.role, place.distance)
        and place.headings in (None, one.headings)
        and (one.within or 0) <= (place.within or math.inf)
        for one in page.answer_places
    )


def _is_taken(step: WorkflowStep, taken: JudgedStep, binding: Binding) -> bool:
    if not step_matches(step, taken, binding.arguments) or {step.checked, taken.checked} == {True, False}:
        return False
    found = dict(context_parts(taken.context))
    wanted = context_parts(step.target.context if step.target else None)
    if not all(fits(text, found[kind], binding.arguments) for kind, text in wanted if kind in found):
        return False
    return action_of(step) in ("goto", "click") or plain(
        slots.fill(step.value or "", binding.arguments)
    ) == plain(taken.value or "")
