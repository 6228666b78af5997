"""Names for a workflow and its slots, from the task's own words.

They are spelled in ASCII, because agents offer them to a model as tools, and providers take no others.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, count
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
    """Ever longer ones. The first has the goal's opening word, and those that the site uses too."""
    controls = [_words(step.target.name) for step in steps if step.target and _words(step.target.name)]
    said = _words(wording or "") or [word for name in controls[-2:] for word in name]
    if any(map(is_unspaced, said)):
        said = _phrases(wording or "") or said
    echoed = {term for name in controls for term in terms(" ".join(name))}
    content = [word for word in said[1:] if telling_terms(word)]
    sites_own = [word for word in content if terms(word) <= echoed]
    of_controls = [word for name in controls[:-1] for word in name if telling_terms(word)][-1:]
    for chosen in (sites_own or content[:2] or of_controls, content[: _WORDS_IN_A_NAME + 1], said[1:]):
        limit = _WORDS_IN_A_NAME if chosen is sites_own else None
        yield identifier(list(dict.fromkeys([*said[:1], *chosen]))[:limit]) or "workflow"


def slot_name(slot: str, steps: Sequence[WorkflowStep], wording: str, values: Sequence[str]) -> str:
    """The label of its field, or else what the goal or the address calls it."""
    if hidden := next(filter(None, map(REDACTED.fullmatch, values)), None):
        return hidden[1]
    users = [step for step in steps if slot in step.parameters]
    field = next((step for step in users if step.target and slot in slots.names(step.value)), None)
    label = _label_of(field) if field else []
    said = _word_beside(slot, wording, steps)
    is_reused = (
        len(users) > 1
        or any(f"{{{slot}}}" in (step.url or "") for step in steps)
        or (
            field is not None
            and any(step.action == "press" and step.target == field.target for step in steps)
        )
    )
    is_query = not (field and field.target) or field.target.role == "searchbox" or is_reused
    if said and (is_query or terms(said) <= terms(" ".join(label))):
        is_number = bool(values) and all(value.lstrip("#").isdecimal() for value in values)
        label = (
            label if 0 < len(label) <= 2 and not is_query else [said, *["number"] * (is_number and is_query)]
        )
    at = steps.index(users[0]) if users else 0
    fallbacks = (
        label,
        [said],
        _group_of(users),
        [
            word
            for word in _collection_of(slot, steps)
            if not any(word in _words(one.target.name) for one in users if one.target)
        ],
        _opened_by(steps[:at]) if not field else [],
    )
    role = users[0].target.role if users and users[0].target else ""
    is_suggested = not field and any(slots.names(one.value) for one in steps[:at][-1:])
    generic = (
        "suggestion"
        if is_suggested
        else "text"
        if field or not users
        else role
        if role in ("option", "row")
        else "item"
    )
    # The list "Projects" leads to one project, if the goal has that word.
    own = sorted(filter(telling_terms, _words(wording)))
    in_goals_words = (
        [
            next((one for one in own if word.startswith(one) and len(word) - len(one) == 1), word)
            for word in name
        ]
        for name in fallbacks
    )
    return next(
        filter(None, map(identifier, in_goals_words)),
        users[0].action if users and not users[0].target else generic,
    )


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
    name = step.target.name.partition("(")[0]
    label = _words(name) or _words(dict(context_parts(step.target.context)).get("label", ""))
    if any(map(is_unspaced, label)):
        return ["".join(label)]
    is_short = len(label) <= _WORDS_IN_A_SLOT
    return (
        label
        if is_short
        else _first_phrase(step.target.name) or [word for word in label if telling_terms(word)][-1:]
    )


def _first_phrase(name: str) -> list[str]:
    """A label that a hint follows ends where the hint's capital begins, as in "Title This is required"."""
    parts = name.split()
    end = next((at for at in range(1, _WORDS_IN_A_SLOT) if "".join(parts[at : at + 1]).istitle()), 0)
    return _words(" ".join(parts[:end])) if "".join(parts[end + 1 : end + 2]).islower() else []


def _word_beside(slot: str, wording: str, steps: Sequence[WorkflowStep]) -> str:
    """The goal's word for the value: one that the site uses too, or else a long one before it."""
    literals, names = slots.split(wording)
    places = [at for at, name in enumerate(names) if name == slot]
    before = [word for at in places for word in _words(slots.escape(literals[at]))[not at :][-1:]]
    after = [word for at in places for word in _words(slots.escape(literals[at + 1]))[:1]]
    sites = terms(" ".join(f"{step.target.name if step.target else ''} {step.url or ''}" for step in steps))
    telling = [word for word in (*before, *after) if telling_terms(word) and not is_unspaced(word)]
    echoed = (word for word in telling if any(term.startswith(word[:4]) for term in sites))
    return next(chain(echoed, (word for word in telling if word in before and len(word) > _SHORT_WORD)), "")


def _group_of(steps: Sequence[WorkflowStep]) -> list[str]:
    contexts = (part for step in steps if step.target for part in context_parts(step.target.context))
    return next((_words(text)[:_WORDS_IN_A_SLOT] for kind, text in contexts if kind in ("", "section")), [])


def _collection_of(slot: str, steps: Sequence[WorkflowStep]) -> list[str]:
    """What an address calls the value: its parameter, or the segment before it."""
    for step in steps:
        query = urls.parse(step.value or "").query if step.action == "goto" else ""
        if name := next((name for name, text in parse_qsl(query) if text == f"{{{slot}}}"), None):
            return _words(name)[:_WORDS_IN_A_SLOT]
        segments = urls.segments(step.url or "")
        if f"{{{slot}}}" in segments[1:] and telling_terms(
            before := segments[segments.index(f"{{{slot}}}", 1) - 1]
        ):
            return _words(before)[:_WORDS_IN_A_SLOT]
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
