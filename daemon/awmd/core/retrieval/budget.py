"""Filling a budget of tokens with whole workflows and warnings."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from cachetools import LRUCache, cached

from awmd.core.model.workflows import Workflow
from awmd.core.retrieval import rendering
from awmd.core.retrieval.rendering import Form, estimate_tokens

_BREAK_TOKENS = 2
_FORMS: tuple[Form, ...] = ("text", "code")
_HEADING_TOKENS = {form: estimate_tokens(rendering.heading(form)) for form in _FORMS}
_WARNING_TOKENS = {form: estimate_tokens(rendering.pitfalls_heading(form)) for form in _FORMS}


@dataclass(frozen=True)
class Served:
    workflow: Workflow
    # As it is for this goal: see `Binding`.
    shown: Workflow
    arguments: Mapping[str, str]
    # None where it may run alone.
    why_not: str | None
    is_for_another_task: bool = False
    # To whom it is served.
    user: str | None = None
    inputs_fault: str | None = None


@dataclass(frozen=True)
class Selection:
    workflows: tuple[Served, ...] = ()
    pitfalls: tuple[Workflow, ...] = ()
    text: str = ""


class Budget:
    """Takes workflows whole, or not at all."""

    def __init__(self, tokens: int | None, form: Form) -> None:
        self._left = math.inf if tokens is None else tokens - _HEADING_TOKENS[form]
        self._form = form
        self._blocks: list[tuple[Served, str]] = []
        self._warnings: list[tuple[Workflow, str]] = []

    def take(self, served: Served) -> None:
        text, tokens = _block(served.shown, self._form, served.is_for_another_task)
        line = rendering.arguments_line(served.arguments, self._form)
        if self._spend(tokens + estimate_tokens(line)):
            self._blocks.append((served, text + line))

    def warn(self, pitfall: Workflow) -> None:
        text, tokens = _block(pitfall, self._form, False)
        if self._spend(tokens + (0 if self._warnings else _WARNING_TOKENS[self._form] + _BREAK_TOKENS)):
            self._warnings.append((pitfall, text))

    def selection(self) -> Selection:
        blocks, warnings = self._blocks, self._warnings
        return Selection(
            tuple(served for served, _ in blocks),
            tuple(pitfall for pitfall, _ in warnings),
            rendering.joined((text for _, text in blocks), (text for _, text in warnings), self._form),
        )

    def _spend(self, tokens: int) -> bool:
        fits = tokens + _BREAK_TOKENS <= self._left
        self._left -= (tokens + _BREAK_TOKENS) * fits
        return fits


@cached(LRUCache(10_000), key=lambda workflow, *how: (workflow.revision, *how))
def _block(workflow: Workflow, form: Form, is_for_another_task: bool) -> tuple[str, int]:
    text = rendering.block(workflow, form, is_for_another_task=is_for_another_task)
    return text, estimate_tokens(text)
