"""A slot's name: the label of its field, or else what the goal, the page or the address calls its value."""

import re
from collections.abc import Sequence
from itertools import dropwhile
from urllib.parse import parse_qsl

from awmd.core.induction.naming import EITHER_CHARS, identifier, words_of
from awmd.core.matching.targets import context_parts
from awmd.core.model.workflows import WorkflowStep
from awmd.core.text import slots, urls
from awmd.core.text.secrets import REDACTED
from awmd.core.text.words import is_id, is_unspaced, telling_terms, words

_WORDS_IN_A_SLOT = 3
_UP_TO_A_HINT = re.compile(r"[(,?*]|\.\.\.|\. ")
_END_OF_CLAUSE = re.compile(r"[,.;]")
_ASIDE = re.compile(r"^\[[^\]]*\]")
# Before a value, a word of up to this length is mostly a preposition.
_SHORT_WORD = 5

# The words of a wording before a slot, but for its opening one, and after it.
Beside = tuple[list[str], list[str]]


def slot_name(slot: str, steps: Sequence[WorkflowStep], wording: str, values: Sequence[str]) -> str:
    if hidden := next(filter(None, map(REDACTED.fullmatch, values)), None):
        return hidden[1]
    users = [step for step in steps if slot in step.parameters]
    earlier = steps[: steps.index(users[0])] if users else []
    field = next((step for step in users if step.target and slot in slots.names(step.value)), None)
    is_number = bool(values) and all(one.lstrip("#").isdecimal() for one in values)
    beside = _words_beside(slot, wording)
    label = _label_of(field, steps, beside) if field else []
    is_query = field is not None and _is_query(field, steps)
    said = [word for word in beside[0][-1:] if _is_echoed(word, slot, steps)]
    if said and (not label or (is_query and label[1:] != said)):
        label = [*said, "number"] if is_number else said
    own_names = {word for step in users if step.target for word in words_of(step.target.name)}
    choices = (
        label,
        _group_of(users),
        [word for word in _collection_of(slot, steps) if word not in own_names],
        # Before a value that more follows, a word is as often an adjective.
        [word for word in beside[0][-1:] if len(word) > _SHORT_WORD and not _says_something(beside[1][:1])],
        ["number"] if is_number and not field else [],
        [] if field or not users else _opened_by(earlier, users[0], wording),
    )
    named = (identifier(_as_in_goal(word, wording) for word in choice) for choice in choices)
    return next(filter(None, named), None) or ("query" if is_query else _by_kind(users, earlier))


def _says_something(said: Sequence[str]) -> bool:
    return any(len(word) >= EITHER_CHARS for word in said)


def _is_query(field: WorkflowStep, steps: Sequence[WorkflowStep]) -> bool:
    """Whether the value is typed to find a record, so that the field's label says little of it."""
    assert field.target
    is_sent = any(step.action == "press" and step.target == field.target for step in steps)
    is_in_address = any(set(field.parameters) & set(slots.names(step.url)) for step in steps)
    return is_sent or is_in_address or field.target.role == "searchbox" or _is_command(field, steps)


def _is_command(field: WorkflowStep, steps: Sequence[WorkflowStep]) -> bool:
    """Whether its label begins with the name of the button after it, as "Search the shop" does."""
    assert field.target
    following = [one.target for one in steps[steps.index(field) + 1 :][:1] if one.action == "click"]
    return any(
        one and words_of(one.name) and words_of(one.name) == words_of(field.target.name)[:1]
        for one in following
    )


def _label_of(field: WorkflowStep, steps: Sequence[WorkflowStep], beside: Beside) -> list[str]:
    """A long label opens with what to do, and offers several things to enter."""
    assert field.target
    name = _ASIDE.sub("", field.target.name).lstrip(" (*")
    if any(map(is_id, words(name))):
        name = ""  # A program made it up.
    context = dict(context_parts(field.target.context)).get("label", "")
    label = _first_phrase(name) or words_of(_UP_TO_A_HINT.split(name)[0]) or words_of(context)
    if any(map(is_unspaced, label)):
        return ["".join(label)]
    lists = (
        words_of(one.target.name) for one in steps if one.target and one.action == field.action == "select"
    )
    opens_with_verb = (
        len(label) > _WORDS_IN_A_SLOT
        or _is_command(field, steps)
        or (len(label) == _WORDS_IN_A_SLOT and len(label[0]) > EITHER_CHARS > len(label[1]))
        or any(other[:1] == label[:1] and other != label and len(label) > 1 for other in lists)
    )
    if not opens_with_verb:
        return label
    before, after = beside
    offered = f" {' '.join(words_of(name)[1:])} "
    echoed = (
        one for one in (before[-2:], after[:2], before[-1:], after[:1]) if f" {' '.join(one)} " in offered
    )
    if said := next(filter(_says_something, echoed), None):
        return list(dropwhile(lambda word: len(word) <= 2, said))
    rest = label[1:]
    if len(rest) > 2 and all(len(word) <= EITHER_CHARS for word in rest):
        return label
    longest = rest.index(max(rest, key=len)) if rest else 0
    return rest[longest:] if len(rest) - longest <= 2 else rest[longest : longest + 1]


def _first_phrase(name: str) -> list[str]:
    """A label that a hint follows ends where the hint's capital begins, as in "Title This is required"."""
    parts = name.split()
    end = next((at for at in range(1, _WORDS_IN_A_SLOT) if "".join(parts[at : at + 1]).istitle()), 0)
    return words_of(" ".join(parts[:end])) if "".join(parts[end + 1 : end + 2]).islower() else []


def _as_in_goal(word: str, wording: str) -> str:
    """The list "Projects" leads to one project, if the goal has that word."""
    return word[:-1] if word[:-1] in filter(telling_terms, words_of(wording)) else word


def _by_kind(users: Sequence[WorkflowStep], earlier: Sequence[WorkflowStep]) -> str:
    if not users or users[0].value:
        return "option" if users and users[0].action == "select" else "text"
    since_typing = [step.action == "fill" for step in earlier[-2:]]
    if any(since_typing):
        return "suggestion" if since_typing[-1] else "result"
    return "row" if users[0].target and users[0].target.role == "row" else "choice"


def _words_beside(slot: str, wording: str) -> Beside:
    literals, names = slots.split(wording)
    if slot not in names:
        return [], []
    at = names.index(slot)
    own_clause = _END_OF_CLAUSE.split(literals[at + 1])[0]
    before, after = (words_of(slots.escape(text)) for text in (literals[at], own_clause))
    return [word for word in before[not at :] if not is_unspaced(word)], after


def _is_echoed(word: str, slot: str, steps: Sequence[WorkflowStep]) -> bool:
    """Whether the site has the goal's word too, in a step up to the slot's first, or in an address."""
    last = next((at for at, step in enumerate(steps) if slot in step.parameters), len(steps))
    names = (step.target.name for step in steps[: last + 1] if step.target)
    own = words_of(" ".join([*names, *(step.url or "" for step in steps)]))
    return len(word) >= EITHER_CHARS and any(one.startswith(word[:_SHORT_WORD]) for one in own)


def _group_of(steps: Sequence[WorkflowStep]) -> list[str]:
    contexts = (part for step in steps if step.target for part in context_parts(step.target.context))
    return next((words_of(text)[:_WORDS_IN_A_SLOT] for kind, text in contexts if kind in ("", "section")), [])


def _collection_of(slot: str, steps: Sequence[WorkflowStep]) -> list[str]:
    """What its first address calls the value: its parameter, or the segment before it."""
    for step in steps:
        query = urls.parse(step.value or "").query if step.action == "goto" else ""
        if name := next((name for name, text in parse_qsl(query) if text == f"{{{slot}}}"), None):
            return words_of(name)[:_WORDS_IN_A_SLOT]
        segments = urls.segments(step.url or "")
        if f"{{{slot}}}" in segments[1:]:
            before = segments[segments.index(f"{{{slot}}}", 1) - 1]
            return words_of(before)[:_WORDS_IN_A_SLOT] if telling_terms(before) else []
    return []


def _opened_by(earlier: Sequence[WorkflowStep], chooser: WorkflowStep, wording: str) -> list[str]:
    """The menu or the list from which the value is chosen."""
    last = earlier[-1] if earlier else None
    if not (last and last.target and last.action in ("click", "hover")) or last.parameters:
        return []
    name = last.target.name.partition(":")[0]
    is_sent = last.changes_data or (len(earlier) > 1 and earlier[-2].action == "fill")
    is_label = len(words(name)) == len(words_of(name)) < _WORDS_IN_A_SLOT and bool(telling_terms(name))
    if is_sent or not is_label:
        return []
    said = words_of(name)
    # A link leads to a list, and the value is one of its items. Any other opener is the choice's label.
    is_list = chooser.target is not None and chooser.target.role == last.target.role == "link"
    return [*said, "item"] if is_list and _as_in_goal(said[-1], wording) == said[-1] else said
