"""A workflow's name, from the task's own words.

Names are spelled in ASCII, because agents offer them to a model as tools, and providers take no others.
Which words are grammar is judged by their length, and by whether the site's own controls use them.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from itertools import count, dropwhile, takewhile

from anyascii import anyascii

from awmd.core.model.lines import FIELD_ROLES
from awmd.core.model.workflows import WorkflowStep
from awmd.core.text import slots
from awmd.core.text.secrets import REDACTED
from awmd.core.text.words import is_unspaced, words

_NAME_CHARS = 48
_WORDS_IN_A_NAME = 6
_WORDS_IN_A_PHRASE = 4
# Shorter words are mostly grammar, and longer ones mostly not. One of this length may be either.
EITHER_CHARS = 4
_END_OF_CLAUSE = re.compile(r"[,.;:?!](?: (?!\{)|$)|[，。、]")
_QUOTED = re.compile(r'"[^"]*"|“[^”]*”|«[^»]*»|\([^)]*\)')
# Stands where a value or a number does.
_GAP = ""


@dataclass
class _Phrase:
    """Words that are no grammar."""

    words: list[str]
    # The grammar that leads to it, as "of" does, and whether a value stands before that.
    joint: str = ""
    follows_value: bool = False
    # Whether a value follows at once, so that it only says what that is.
    is_label: bool = False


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


def words_of(template: str) -> list[str]:
    """Without its slots, its numbers, and what redaction hid."""
    text = REDACTED.sub(" ", " ".join(slots.split(template)[0]))
    return [word for word in words(text) if not any(map(str.isdigit, word))]


def names_for(wording: str | None, steps: Sequence[WorkflowStep]) -> list[str]:
    """The best first: the goal's opening word and the phrase after it, and then ever longer ones.

    Where the goal has no such phrase, the last control's name stands in for it.
    """
    controls = [
        words_of(one.target.name) for one in steps if one.target and one.target.role not in FIELD_ROLES
    ]
    controls = [name for name in controls if 0 < len(name) <= _WORDS_IN_A_PHRASE]
    sites_own = {word for name in controls for word in name}
    # The first clause may be a preamble, such as today's date.
    for clause in _END_OF_CLAUSE.split(_QUOTED.sub("{_}", wording or "")):
        opening, *said = _clause(clause) or [""]
        if (phrases := list(_phrases(said, sites_own))) or (opening and slots.names(clause)):
            break
    first, *further = phrases or [_Phrase(next((one for one in reversed(controls) if one != [opening]), []))]
    # Between the site's own word and a value there is only grammar, as in "a product called".
    if first.is_label and first.words[-1] not in sites_own and sites_own.intersection(first.words[-2:-1]):
        first.words.pop()
    names = [[opening, first.joint * first.follows_value, *first.words[-_WORDS_IN_A_PHRASE:]]]
    for phrase in further:
        longer = [*names[-1], phrase.joint, *phrase.words[-_WORDS_IN_A_PHRASE:]]
        is_short = len(names) == 1 and len(list(filter(None, longer))) <= _WORDS_IN_A_NAME
        names = [longer] if is_short and not (phrase.follows_value or phrase.is_label) else [*names, longer]
    names = names[:1] + [one for one in names[1:] if len("_".join(one)) <= _NAME_CHARS]
    # What tells two tasks apart may be a short word, such as "off".
    before_value = [opening, *takewhile(bool, said)][:-1]
    names += [before_value] if _GAP in said and len(before_value) > 2 else []
    parameters = [slot for step in steps for slot in step.parameters]
    names += [[*names[0], *"_".join(parameters[-last:]).split("_")] for last in (1, 2)]
    return [identifier(dict.fromkeys(one)) or "workflow" for one in names]


def _clause(template: str) -> list[str]:
    """Its words, from the first that is more than a pronoun."""
    said: list[str] = []
    for literal in slots.split(REDACTED.sub("{_}", template))[0]:
        found = [_GAP if any(map(str.isdigit, word)) else word for word in words(literal)]
        # Where words are not spaced, each stretch between two slots counts as one.
        said += ["".join(found), _GAP] if any(map(is_unspaced, found)) else [*found, _GAP]
    return list(dropwhile(lambda word: len(word) < 2 and word.isascii(), said[:-1]))


def _phrases(said: Sequence[str], sites_own: Set[str]) -> Iterator[_Phrase]:
    """A value inside one does not end it."""
    phrase = _Phrase([])
    for at, word in enumerate(said):
        if word == _GAP:
            phrase = replace(phrase, is_label=True) if phrase.words else _Phrase([], follows_value=True)
        elif _is_no_grammar(said, at, sites_own, opens_phrase=not phrase.words):
            phrase = replace(phrase, words=[*phrase.words, word], is_label=False)
        elif phrase.words:
            yield phrase
            phrase = _Phrase([], word, follows_value=phrase.is_label)
        else:
            phrase.joint = phrase.joint or word
    if phrase.words:
        yield phrase


def _is_no_grammar(said: Sequence[str], at: int, sites_own: Set[str], *, opens_phrase: bool) -> bool:
    word, after = said[at], said[at + 1 : at + 3]
    if len(word) > EITHER_CHARS or is_unspaced(word):
        return True
    # Grammar does not end a clause, and is seldom followed by a preposition.
    if len(word) == EITHER_CHARS - 1:
        return not after or (len(after[0]) == 2 and after[1:] == [_GAP])
    is_noun = opens_phrase or word in sites_own or not after or len(after[0]) == 2
    return len(word) == EITHER_CHARS and is_noun and (not after or said[at - 1 : at] != [_GAP])
