"""What retrieval works out once for each revision."""

import re
from collections.abc import Container
from itertools import pairwise
from typing import NamedTuple

from awmd.core.induction.vocabulary import commits, is_search
from awmd.core.matching.steps import plain
from awmd.core.model.workflows import Workflow, WorkflowStep
from awmd.core.retrieval import rendering
from awmd.core.retrieval.deeds import Asked, asked_by, deed_of
from awmd.core.retrieval.rendering import Form
from awmd.core.retrieval.terms import terms, words
from awmd.core.text import slots

# Stands among the controls of a short routine that uses the site's search. No word gives this term.
SITE_SEARCH = "<search>"

_ORIGIN = re.compile(r"^[a-z]+://[^/?#]*", re.IGNORECASE)
_QUERY = re.compile(r"\?[^#]*|#(?!!?/).*")
_POSITION_POWER = -0.43
_SEARCH_STEPS = 5
_TYPED = 0.8
_CHOSEN = 1.5
_UNASKED = 0.1


def literal_text(template: str) -> str:
    return " ".join(slots.split(template)[0])


def path_of(url: str) -> tuple[str, ...]:
    return tuple(_QUERY.sub("", _ORIGIN.sub("", url[:2000])).strip("/").split("/"))


def _is_page(template: tuple[str, ...], path: tuple[str, ...]) -> bool:
    return len(template) == len(path) and all(a == b or "{" in a for a, b in zip(template, path, strict=True))


def _key(step: WorkflowStep) -> str:
    target = step.target
    name = (target.name or target.context or "") if target else step.value or ""
    return f"{step.action} {target.role if target else ''} {'{}'.join(map(plain, slots.split(name)[0]))}"


def _changes_something(step: WorkflowStep) -> bool:
    return step.action == "click" and step.target is not None and commits(step.target.name)


def _ends_with_its_deed(workflow: Workflow) -> bool:
    """For a goal of creating a coupon, a last button with "coupon" on it does so, whatever its verb."""
    last = workflow.steps[-1].target if workflow.steps else None
    if last is None or last.role != "button" or workflow.is_part or is_search(last):
        return False
    deeds = (deed_of(literal_text(goal), terms(literal_text(last.name))) for goal in workflow.goals)
    return any(deed and deed.subject for deed in deeds)


def _only_searches(workflow: Workflow) -> bool:
    opens_with_it = any(step.action == "fill" and is_search(step.target) for step in workflow.steps[:2])
    return opens_with_it and len(workflow.steps) <= _SEARCH_STEPS


def _ending(workflow: Workflow) -> tuple[str, ...]:
    """What it does in the end. "Save address" says so alone, and a bare "Save" needs the step before it."""
    last = workflow.steps[-1].target if workflow.steps else None
    return tuple(map(_key, workflow.steps[-1 if last and len(words(last.name)) > 1 else -2 :]))


class Pair(NamedTuple):
    """Two steps in a row, since the order is what a workflow knows."""

    # The terms of each control's name.
    first: frozenset[str]
    second: frozenset[str]
    # How likely another run is to take them, whatever its goal.
    reuse: float


def _pairs(workflow: Workflow) -> dict[str, Pair]:
    """Early steps, forms and choices that goals make recur. Picking a row that no goal names does not."""
    asked = {name for goal in workflow.goals for name in slots.names(goal)}
    pairs: dict[str, Pair] = {}
    steps = workflow.steps if len(workflow.steps) > 1 else workflow.steps * 2
    for position, both in enumerate(pairwise(steps), 1):
        first, second = (step.target.name if step.target else "" for step in both)
        chosen = {*slots.names(first), *slots.names(second)}
        reuse = position**_POSITION_POWER * (_TYPED if any(step.action == "fill" for step in both) else 1)
        reuse *= 1 if not chosen else _CHOSEN if chosen <= asked else _UNASKED
        pair = Pair(terms(literal_text(first)), terms(literal_text(second)), reuse)
        pairs.setdefault("\n".join(map(_key, both)), pair)
    return pairs


class Entry:
    def __init__(self, workflow: Workflow) -> None:
        self.workflow = workflow
        self.parameters = workflow.parameters
        self.is_part = workflow.is_part and not workflow.curated
        self.pairs = _pairs(workflow)
        self.ending = _ending(workflow)
        self.pages = tuple(dict.fromkeys(path_of(step.url) for step in workflow.steps if step.url))
        # Most start at home, and a menu opens anywhere, so neither says in which part of the site it works.
        only_links = all(step.target and step.target.role == "link" for step in workflow.steps)
        self.workplace = self.pages[1:] or (() if only_links else self.pages)
        self.start = path_of(workflow.start_url) if workflow.start_url else None
        self.controls = frozenset[str]().union(*(pair.first | pair.second for pair in self.pairs.values()))
        if _only_searches(workflow):
            self.controls |= {SITE_SEARCH}
        # A mined workflow's name and description only repeat its goals and steps.
        is_written = workflow.origin not in ("mined", "rule") or not workflow.goals
        titles = (workflow.name.replace("_", " "), workflow.description[:400]) if is_written else ()
        self.goals = tuple(dict.fromkeys((*workflow.goals, *filter(None, titles))))
        self.writes = any(map(_changes_something, workflow.steps)) or _ends_with_its_deed(workflow)
        # What it changes. Empty if it has also served a goal that asks for no change.
        deeds = [deed_of(literal_text(goal), self.controls) for goal in workflow.goals if self.writes]
        self.deeds = frozenset(filter(None, deeds)) if all(deeds) else frozenset()
        self.serves_questions = not self.writes or any(asked_by(goal).only_looks for goal in workflow.goals)
        self._blocks: dict[Form, tuple[str, int]] = {}

    def is_part_of(self, other: "Entry") -> bool:
        return self.pairs.keys() < other.pairs.keys()

    def share_on(self, pages: Container[tuple[str, ...]]) -> float:
        return sum(page in pages for page in self.workplace) / max(len(self.workplace), 1)

    def does_just(self, asked: Asked) -> bool:
        """Whether it is a whole routine for the very change that is asked for, to the very thing."""
        return not self.is_part and any(deed.subject and deed.is_asked_by(asked) for deed in self.deeds)

    def block(self, form: Form) -> tuple[str, int]:
        """Its text, and the tokens of that."""
        if form not in self._blocks:
            text = rendering.block(self.workflow, form)
            self._blocks[form] = text, rendering.estimate_tokens(text)
        return self._blocks[form]

    def nearness(self, path: tuple[str, ...]) -> float:
        """1 if it starts on this page, a half if it passes through it, and otherwise 0."""
        if self.start and _is_page(self.start, path):
            return 1.0
        return 0.5 if any(_is_page(page, path) for page in self.pages) else 0.0
