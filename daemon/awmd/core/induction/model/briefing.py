"""What the model is shown for induction: workflows, each with its record and some of the runs behind it.

It cannot pass on what it never saw. So beside a workflow for everyone, a word that only one user's runs
have is masked.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from awmd.core.induction.examples import Example, TakenStep
from awmd.core.induction.model.changes import MAX_STEPS
from awmd.core.model.workflows import Source, Workflow
from awmd.core.retrieval.rendering import block, quote
from awmd.core.text.secrets import REDACTED
from awmd.core.text.words import tokens

_MAX_WORDINGS = 6
_MAX_HEADINGS = 2
_MAX_END_LINES = 3
_TEXT_CHARS = 120
_GOAL_CHARS = 380


@dataclass(frozen=True)
class Subject:
    workflow: Workflow
    sources: Sequence[Source]
    # The few of them that are shown.
    examples: Sequence[Example]
    # From 0, where following it always failed, to 1. None until it has been followed.
    standing: float | None = None
    is_served: bool = True


def section(subject: Subject) -> str:
    workflow = subject.workflow
    wordings = (*workflow.goals, *workflow.loose_goals)[:_MAX_WORDINGS]
    lines = [f"# Workflow {workflow.id}", _record(subject), block(workflow, "text").removeprefix("## ")]
    lines += [f"Wording: {quote(one)}" for one in wordings if one != workflow.description]
    public = _public_words(subject)
    for number, example in enumerate(subject.examples, 1):
        is_open = workflow.owner or not example.source.user
        lines += _run(number, example, (lambda text: text) if is_open else _Mask(public))
    return "\n".join(lines)


def _record(subject: Subject) -> str:
    counted = [source for source in subject.sources if source.basis != "none"]
    facts = [
        f"{len(counted)} successful runs took it",
        f"{sum(source.proves for source in counted)} of them just so",
        *([] if subject.standing is None else [f"agents that followed it scored {subject.standing:.0%}"]),
        *([] if subject.is_served else ["it is not in service until you write it"]),
        *(["its slots are named by the caller, and keep their names"] * bool(subject.workflow.task)),
    ]
    return f"Record: {'; '.join(facts)}."


def _run(number: int, example: Example, masked: Callable[[str], str]) -> Iterator[str]:
    def said(text: str, limit: int = _TEXT_CHARS) -> str:
        return quote(masked(text if len(text) <= limit else f"{text[:limit]}…"))

    yield f"Run {number}, goal {said(example.goal, _GOAL_CHARS)}"
    for name, given in example.inputs.items():
        yield f"  input {said(name)}: {said(given if isinstance(given, str) else ', '.join(given))}"
    yield from (f"  {_step(step, said)}" for step in example.steps[:MAX_STEPS])
    if example.appeared:
        yield f"  then the page showed {', '.join(map(said, example.appeared[:_MAX_END_LINES]))}"
    if example.answer:
        yield f"  answer {said(example.answer)}"


def _step(step: TakenStep, said: Callable[..., str]) -> str:
    parts = [said(word).strip('"') for word in (step.action, step.role) if word]
    parts += [said(step.name)] * bool(step.target)
    parts += [f"at {said(step.context)}"] if step.context else []
    parts += [f"with {said(step.value)}"] if step.value else []
    parts += [f"{step.times} times"] * (step.times > 1) + ["(in a row of data)"] * step.in_row
    parts += [] if step.checked is None else ["(ticks it)" if step.checked else "(unticks it)"]
    parts += ["(sent data)"] * bool(step.changes_data)
    if step.next_url and step.next_url != step.url:
        parts.append(f"-> {said(step.next_url.partition('?')[0])}")
    return " ".join(parts + [f"+{said(heading, 50)}" for heading in step.new_headings[:_MAX_HEADINGS]])


def _public_words(subject: Subject) -> set[str]:
    """Those of the workflow itself, and those that the runs of two users have."""
    by_user: dict[str | None, set[str]] = {}
    for example in subject.examples:
        by_user.setdefault(example.source.user, set()).update(*map(_words, _texts(example)))
    users = Counter(chain.from_iterable(by_user.values()))
    workflow = subject.workflow
    own = " ".join((block(workflow, "text"), *workflow.goals, *workflow.loose_goals))
    return {word for word, count in users.items() if count > 1} | _words(own)


def _texts(example: Example) -> Iterator[str]:
    yield from (example.goal, *example.inputs, *example.appeared)
    for step in example.steps:
        yield from (
            step.action,
            step.role,
            step.name,
            step.context or "",
            step.value or "",
            *step.new_headings,
        )
        yield step.next_url or ""


def _words(text: str) -> set[str]:
    return {token.text for token in tokens(text) if token.is_word}


class _Mask:
    """Within a run, a word keeps its mask, so that a value can still be followed from goal to step."""

    def __init__(self, public: set[str]) -> None:
        self._public = public
        self._numbers: dict[str, int] = {}

    def __call__(self, text: str) -> str:
        pieces, position = [], 0
        for token in tokens(text):
            if token.is_word and token.text not in self._public and not REDACTED.fullmatch(f"[{token.text}]"):
                number = self._numbers.setdefault(token.text, len(self._numbers) + 1)
                pieces += [text[position : token.start], f"‹{number}›"]
                position = token.end
        return "".join([*pieces, text[position:]])
