"""Filling a budget of tokens with whole workflows and warnings."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from awmd.core.model.workflows import Workflow
from awmd.core.retrieval import rendering
from awmd.core.retrieval.arguments import Request, read_arguments
from awmd.core.retrieval.entries import Entry
from awmd.core.retrieval.ranking import Candidate
from awmd.core.retrieval.rendering import Form

_REWORDED_RELEVANCE = 0.6
_BREAK_TOKENS = 2
_FORMS: tuple[Form, ...] = ("text", "code")
_HEADING_TOKENS = {form: rendering.estimate_tokens(rendering.heading(form)) for form in _FORMS}
_WARNING_TOKENS = {form: rendering.estimate_tokens(rendering.pitfalls_heading(form)) for form in _FORMS}


@dataclass(frozen=True)
class Served:
    workflow: Workflow
    arguments: Mapping[str, str]


@dataclass(frozen=True)
class Selection:
    workflows: tuple[Served, ...] = ()
    pitfalls: tuple[Workflow, ...] = ()
    text: str = ""


class _Block(NamedTuple):
    entry: Entry
    arguments: Mapping[str, str]
    text: str
    tokens: int


class Budget:
    """Takes workflows whole, or not at all."""

    def __init__(self, tokens: int | None, form: Form) -> None:
        self._left = math.inf if tokens is None else tokens - _HEADING_TOKENS[form]
        self._form = form
        self._blocks: list[_Block] = []
        self._warnings: list[_Block] = []

    def __len__(self) -> int:
        return len(self._blocks)

    def take(self, candidate: Candidate, request: Request | None, *, over_parts: bool = False) -> bool:
        """With `over_parts`, it takes the place of those already taken whose steps it holds."""
        entry = candidate.entry
        held = [at for at, one in enumerate(self._blocks) if over_parts and one.entry.is_part_of(entry)]
        room = self._left + sum(self._blocks[at].tokens for at in held)
        text, tokens = entry.block(self._form)
        if tokens > room:
            return False
        arguments = {}
        if request and entry.parameters and candidate.patterns:
            # Words that merely stand alike in two unlike goals are no arguments.
            loosely = candidate.relevance >= _REWORDED_RELEVANCE or not self._blocks
            arguments = read_arguments(candidate.patterns, entry.parameters, request, loosely=loosely)
        line = rendering.arguments_line(arguments, self._form)
        tokens += _BREAK_TOKENS + (rendering.estimate_tokens(line) if line else 0)
        if tokens > room:
            return False
        for at in reversed(held):
            del self._blocks[at]
        self._blocks.insert(held[0] if held else len(self), _Block(entry, arguments, text + line, tokens))
        self._left = room - tokens
        return True

    def warn(self, entry: Entry) -> None:
        text, tokens = entry.block(self._form)
        tokens += _BREAK_TOKENS + (0 if self._warnings else _WARNING_TOKENS[self._form] + _BREAK_TOKENS)
        if tokens <= self._left:
            self._warnings.append(_Block(entry, {}, text, tokens))
            self._left -= tokens

    def selection(self) -> Selection:
        blocks, warnings = self._blocks, self._warnings
        return Selection(
            tuple(Served(one.entry.workflow, one.arguments) for one in blocks),
            tuple(one.entry.workflow for one in warnings),
            rendering.joined((one.text for one in blocks), (one.text for one in warnings), self._form),
        )
