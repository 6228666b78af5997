"""Names for a workflow and its slots, from the task's own words.

They are spelled in ASCII, because agents offer them to a model as tools, and providers take no others.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import count, dropwhile, takewhile
from urllib.parse import parse_qsl

from anyascii import anyascii

from awmd.core.matching.targets import context_parts
from awmd.core.model.lines import FIELD_ROLES
from awmd.core.model.workflows import WorkflowStep
from awmd.core.text import slots, urls
from awmd.core.text.secrets import REDACTED
from awmd.core.text.words import is_unspaced, telling_terms, terms, words

_NAME_CHARS = 48
_WORDS_IN_A_NAME = 4
_WORDS_IN_A_SLOT = 3
# A label up to this long says more than any one of its words, as "Where are you going" does.
_WORDS_IN_A_LABEL = 5
_UP_TO_A_HINT = re.compile(r"[(,?]|\.\.\.")
# Up to this length, the word before a value is mostly a preposition.
_SHORT_WORD = 5


def identifier(parts: Iterable[str]) -> str:
    spelled = ["".join(filter(str.isalnum, anyascii(part).lower())) for part in parts]
    name = "_".join(filter(None, spelled)).lstrip("0123456789_")
    return (
        name if len(name) <= _NAME_CHARS else name[: _NAME_CHARS + 1].rpartition("_")[0] or name[:_NAME_CHARS]
    )


def unique(name: str, taken: Collection[str]) -> str:
    return next(
        one for number in count(1) if (one := f"{name}_{number}" if number > 1 else name) not in taken
    )


def names_for(wording: str | None, steps: Sequence[WorkflowStep]) -> Iterator[str]:
    """Ever longer ones. The first has the goal's opening word, and the phrase that follows it."""
    controls = [_words(step.target.name) for step in steps if step.target and _words(step.target.name)]
    said = _words(wording or "") or [word for name in controls[-2:] for word in name]
    if any(map(is_unspaced, said)):
        said = _phrases(wording or "") or said
    opening, *rest = list(dropwhile(lambda word: len(word) == 1 and word.isascii(), said)) or [""]
    echoed = {term for name in controls for term in terms(" ".join(name))}
    content = [word for word in rest if telling_terms(word)]
    phrase = list(takewhile(telling_terms, dropwhile(lambda word: not telling_terms(word), rest)))
    # It ends with a word that the site uses too: what follows is mostly grammar, as in "a product called".
    ends = [at for at, word in enumerate(phrase[:_WORDS_IN_A_NAME], 1) if terms(word) <= echoed]
    phrase = phrase[: ends[-1]] if ends else content[:_WORDS_IN_A_NAME]
    of_controls = [word for name in controls[:-1] for word in name if telling_terms(word)][-1:]
    sites_own = [word for word in content if word in phrase or terms(word) <= echoed]
    for chosen in (
        phrase or of_controls,
        sites_own[:_WORDS_IN_A_NAME],
        content[: _WORDS_IN_A_NAME + 1],
        rest,
    ):
        yield identifier(dict.fromkeys([opening, *chosen])) or "workflow"


def slot_name(slot: str, steps: Sequence[WorkflowStep], wording: str, values: Sequence[str]) -> str:
    """The label of its field, or else what the goal or the address calls it."""
    if hidden := next(filter(None, map(REDACTED.fullmatch, values)), None):
        return hidden[1]
    users = [step for step in steps if slot in step.parameters]
    earlier = steps[: steps.index(users[0])] if users else []
    field = next((step for step in users if step.target and slot in slots.names(step.value)), None)
    label = _label_of(field) if field else []
    before, after = _words_beside(slot, wording)
    # The word after a value says what it is only where a field or an address has that word too.
    said = _echoed(before, steps) or _echoed(
        after, [one for one in steps if one is field or slot in slots.names(one.url)]
    )
    is_query = not field or _is_query(slot, field, steps)
    if said and is_query:
        label = [said, "number"] if values and all(one.lstrip("#").isdecimal() for one in values) else [said]
    elif said and len(label) > 2 and terms(said) <= terms(" ".join(label)):
        label = [said]
    own_names = {word for step in users if step.target for word in _words(step.target.name)}
    choices = (
        label,
        _group_of(users),
        [word for word in _collection_of(slot, steps) if word not in own_names],
        [] if field else _opened_by(earlier),
        [word for word in before if len(word) > _SHORT_WORD][:1],
        after[:1] if field else [],
    )
    named = (identifier(_as_in_goal(word, wording) for word in choice) for choice in choices)
    return next(filter(None, named), None) or _by_kind(users, earlier, is_typed=field is not None)


def _is_query(slot: str, field: WorkflowStep, steps: Sequence[WorkflowStep]) -> bool:
    """Whether the value is typed to find a record, so that the field's label says nothing of it."""
    is_reused = sum(slot in step.parameters or slot in slots.names(step.url) for step in steps) > 1
    is_sent = any(step.action == "press" and step.target == field.target for step in steps)
    return is_reused or is_sent or (field.target is not None and field.target.role == "searchbox")


def _as_in_goal(word: str, wording: str) -> str:
    """The list "Projects" leads to one project, if the goal has that word."""
    return word[:-1] if word[:-1] in filter(telling_terms, _words(wording)) else word


def _by_kind(users: Sequence[WorkflowStep], earlier: Sequence[WorkflowStep], *, is_typed: bool) -> str:
    if is_typed or not users:
        return "text"
    if not users[0].target:
        return users[0].action
    if earlier and slots.names(earlier[-1].value):
        return "suggestion"
    return users[0].target.role if users[0].target.role in ("option", "row") else "item"


def _words(template: str) -> list[str]:
    text = REDACTED.sub(" ", " ".join(slots.split(template)[0]))
    return [word for word in words(text) if not any(map(str.isdigit, word))]


def _phrases(template: str) -> list[str]:
    """Where words are not spaced, each stretch between two slots counts as one."""
    return [
        "".join(_words(slots.escape(literal)))
        for literal in slots.split(template)[0]
        if _words(slots.escape(literal))
    ]


def _label_of(step: WorkflowStep) -> list[str]:
    assert step.target
    name = _UP_TO_A_HINT.split(step.target.name.lstrip(" (*"))[0]
    label = _words(name) or _words(dict(context_parts(step.target.context)).get("label", ""))
    if any(map(is_unspaced, label)):
        return ["".join(label)]
    if len(label) <= _WORDS_IN_A_SLOT:
        return label
    return _first_phrase(step.target.name) or (
        label if len(label) <= _WORDS_IN_A_LABEL else [max(label[1:], key=len)]
    )


def _first_phrase(name: str) -> list[str]:
    """A label that a hint follows ends where the hint's capital begins, as in "Title This is required"."""
    parts = name.split()
    end = next((at for at in range(1, _WORDS_IN_A_SLOT) if "".join(parts[at : at + 1]).istitle()), 0)
    return _words(" ".join(parts[:end])) if "".join(parts[end + 1 : end + 2]).islower() else []


def _words_beside(slot: str, wording: str) -> tuple[list[str], list[str]]:
    """The telling words just before the slot, but for the goal's opening one, and just after it."""
    literals, names = slots.split(wording)
    places = [at for at, name in enumerate(names) if name == slot]
    before = [word for at in places for word in _words(slots.escape(literals[at]))[not at :][-1:]]
    after = [word for at in places for word in _words(slots.escape(literals[at + 1]))[:1]]
    telling = [
        [word for word in side if telling_terms(word) and not is_unspaced(word)] for side in (before, after)
    ]
    return telling[0], telling[1]


def _echoed(said: Sequence[str], steps: Sequence[WorkflowStep]) -> str | None:
    """The first of the goal's words that the site uses too."""
    sites = terms(" ".join(f"{step.target.name if step.target else ''} {step.url or ''}" for step in steps))
    return next((word for word in said if any(term.startswith(word[:4]) for term in sites)), None)


def _group_of(steps: Sequence[WorkflowStep]) -> list[str]:
    contexts = (part for step in steps if step.target for part in context_parts(step.target.context))
    return next((_words(text)[:_WORDS_IN_A_SLOT] for kind, text in contexts if kind in ("", "section")), [])


def _collection_of(slot: str, steps: Sequence[WorkflowStep]) -> list[str]:
    """What its first address calls the value: its parameter, or the segment before it."""
    for step in steps:
        query = urls.parse(step.value or "").query if step.action == "goto" else ""
        if name := next((name for name, text in parse_qsl(query) if text == f"{{{slot}}}"), None):
            return _words(name)[:_WORDS_IN_A_SLOT]
        segments = urls.segments(step.url or "")
        if f"{{{slot}}}" in segments[1:]:
            before = segments[segments.index(f"{{{slot}}}", 1) - 1]
            return _words(before)[:_WORDS_IN_A_SLOT] if telling_terms(before) else []
    return []


def _opened_by(earlier: Sequence[WorkflowStep]) -> list[str]:
    last = earlier[-1] if earlier else None
    is_list = (
        last
        and last.target
        and last.target.role in (*FIELD_ROLES, "link", "tab", "listbox")
        and last.action == "click"
    )
    name = _words(last.target.name) if last and last.target and is_list else []
    return name if len(name) < _WORDS_IN_A_SLOT else []
