"""Names for slots and workflows. They are identifiers, since workflows are also called as tools."""

import re
from collections.abc import Container, Iterable, Sequence
from functools import lru_cache

from anyascii import anyascii

from awmd.core.induction.dates import dates
from awmd.core.induction.vocabulary import CHANGING_WORDS, NAVIGATION_ROLES, TYPING_ACTIONS, is_control_word
from awmd.core.model.workflows import WorkflowStep
from awmd.core.retrieval.deeds import VERBS
from awmd.core.retrieval.terms import FUNCTION_WORDS, WORD, word_set, words
from awmd.core.text import slots

_LABEL_NOISE = word_set(
    "choose e enter eg field g here input optional pick required select selected tell type undefined"
)
_SEARCH_WORDS = word_set("search find query keyword keywords q filter lookup")
_GOAL_NOISE = word_set(
    """accordingly amongst below both click entire ever far give help just kindly let like many most much need
    now out site tell text today want via website"""
)
_QUESTIONS = word_set("what which who when where how tell give")
_TASK_VERBS = VERBS | word_set(
    """apply ask browse calculate check compare download draft enter expand export fill filter find generate
    get import list log open preview rate reorder search select show sign sort switch track view"""
)
_COMMANDS = CHANGING_WORDS | word_set("create export filter find go refresh search show sort")
_NOT_NOUNS = (
    FUNCTION_WORDS
    | _LABEL_NOISE
    | _SEARCH_WORDS
    | (CHANGING_WORDS - word_set("book post refund reply"))
    | word_set(
        """after around before between called click during get give like make near new open over press set
        show under until using view within approx non best first gave last least left more most next past
        recent same top black blue brown green grey pink purple red white yellow"""
    )
)
# "the coupon X", "in subreddit X": a word after one of these is a noun, and says what X is.
_BEFORE_A_NOUN = word_set("a an by for from in my new on the this to with")
_INTRODUCING = word_set("named called titled number no id is")
_ROLE_NAMES = {
    "menuitem": "category",
    "checkbox": "option",
    "radio": "option",
    "img": "image",
    "option": "option",
}
_PLAIN_ROLES = word_set("link button tab row cell")
_GENERATED_ID = re.compile(r"[a-z]-[A-Z\d]{6,}")
_GENERATED_LABEL = re.compile(r"[a-z]+-\{\w+\}")
_LETTERS = re.compile(rf"(?:{WORD.pattern})+")
_NAME_WORDS = 4
_WORD_CHARS = 16


def _ascii_words(text: str) -> list[str]:
    """Other scripts are spelt in Latin letters. Icons and emoji are no words."""
    spelt = text if text.isascii() else _LETTERS.sub(lambda found: _in_latin(found[0]), text)
    return [word[:_WORD_CHARS] for word in words(spelt) if word.isascii() and word.isalpha()]


def _in_latin(letters: str) -> str:
    return re.sub(r"[^A-Za-z\d]", "", anyascii(letters))


def _literal_words(template: str) -> list[str]:
    return _ascii_words(" ".join(slots.split(template)[0]))


def unique(name: str, taken: Container[str]) -> str:
    numbered = (f"{name}_{number}" if number > 1 else name for number in range(1, 1 << 30))
    return next(candidate for candidate in numbered if candidate not in taken)


def name_by_label(label: str, value: str) -> str | None:
    """What a field holds, by its label. None for a search box, whose label does not say."""
    if _GENERATED_ID.search(label):
        return None
    first_phrase = re.split(r"[*(:,.]|\bor\b", re.sub(r"\[[^\]]{0,40}\]", "", label).strip("*: "))[0]
    first_phrase = re.sub(r"(?i)\b(pick|drop|sign|check)[- ](up|off|in|out)\b", r"\1\2", first_phrase)
    if first_phrase.rstrip().endswith("?"):
        return "answer"
    said = _literal_words(first_phrase)
    if said in (["from"], ["to"]):
        return f"{said[0]}_{_kind_of(value) or 'value'}"
    if not _SEARCH_WORDS.isdisjoint(said) or slots.names(label):
        return None
    kept = [word for word in said if word not in FUNCTION_WORDS and word not in _LABEL_NOISE]
    name = "_".join(list(dict.fromkeys(kept))[:3])
    # Arguments are read as numbers by this ending, which a label in another script cannot give.
    is_number = name and not first_phrase.isascii() and "number" not in kept and _kind_of(value) == "number"
    return f"{name}_number" if is_number else name or None


@lru_cache(maxsize=4096)
def name_by_list(label: str) -> str | None:
    """What is picked from the list that a control opened: after Forums, a forum."""
    said = [word for word in _literal_words(label) if word not in FUNCTION_WORDS]
    is_plural = 0 < len(said) <= 2 and _singular(said[-1]) != said[-1] and not said[-1].endswith("ics")
    return _singular(said[-1]) if is_plural else None


def _singular(noun: str) -> str:
    if len(noun) <= 4 or noun.endswith(("ss", "us", "is")):
        return noun
    return re.sub(r"(?<=ss)es$|s$", "", re.sub(r"ies$", "y", noun))


def name_by_goal(before: Sequence[str], after: Sequence[str], value: str) -> str | None:
    """What a value is, by the noun beside it: "order 1042", "a forum named X", "in the X category"."""
    kind = _kind_of(value)
    if kind in ("date", "year", "url"):
        return kind
    before, after = _ascii_words(" ".join(before)), _ascii_words(" ".join(after[:2]))
    is_introduced = bool(before) and before[-1] in _INTRODUCING
    while before and before[-1] in _INTRODUCING:
        before = before[:-1]
    if before and _is_noun(noun := before[-1]):
        opener = before[-2] if len(before) > 1 else ""
        if is_introduced or is_control_word(noun) or opener in _BEFORE_A_NOUN or opener in _TASK_VERBS:
            return f"{noun}_number" if kind == "number" else _singular(noun)
    if after and _is_noun(noun := after[0]):
        if kind == "number":
            return f"{_singular(noun)}_count"
        if before[-1:] and before[-1] in _BEFORE_A_NOUN and all(word in FUNCTION_WORDS for word in after[1:]):
            return _singular(noun)
    return None


def _is_noun(word: str) -> bool:
    return len(word) > 2 and word not in _NOT_NOUNS and not re.search(r"[a-z]{3}(?:est|ed|ly)$", word)


def name_by_kind(role: str | None, label: str, value: str) -> str:
    """The name of last resort."""
    if role == "searchbox" or not _SEARCH_WORDS.isdisjoint(words(label)):
        return "query"
    if role in _PLAIN_ROLES:
        return _kind_of(value) or f"{role}_name"
    return _kind_of(value) or _ROLE_NAMES.get(role or "", "option" if role == "combobox" else "text")


def _kind_of(value: str) -> str | None:
    if re.fullmatch(r"(19|20)[0-3]\d", value):
        return "year"
    if value.startswith(("http://", "https://")):
        return "url"
    if any(dates(value[:60])):
        return "date"
    return "number" if re.fullmatch(r"[#$€£]?[A-Z]{0,4}-?\d[\d.,-]{0,30}", value) else None


def name_for_goal(pattern: str, steps: Sequence[WorkflowStep]) -> str:
    """The first telling words of the goal's main clause, such as `cancel_order`."""
    clauses = [clause for clause in re.split(r"[.?!,;:] ", pattern) if _literal_words(clause)]
    main = next(filter(_says_what_to_do, clauses), pattern)
    said = _literal_words(re.sub(r"(?i)\b(?:(?:(?<=the )|(?<=total ))number of|how many)\b", "count", main))
    telling = _telling(word for word in said if word not in _GOAL_NOISE or word == said[0] == "like")
    if (main.startswith("{") and main.isascii()) or not telling:
        return name_for_steps(steps, about=telling[:2])
    if _literal_words(main)[0] in _QUESTIONS and telling[0] != "count":
        telling = ["find", *telling]
    if len(telling) == 1 and main.isascii():
        telling += _telling(word for slot in slots.names(main)[:1] for word in slot.split("_"))
    return (
        "_".join(telling[:_NAME_WORDS])[:48].rstrip("_")
        if len(telling) > 1 or not main.isascii()
        else name_for_steps(steps)
    )


def _says_what_to_do(clause: str) -> bool:
    openers = [word for word in _literal_words(clause) if word in _QUESTIONS or word not in FUNCTION_WORDS]
    opener = next((word for word in openers if word in _QUESTIONS or word not in _GOAL_NOISE), "")
    return opener in _QUESTIONS or opener in _TASK_VERBS


def name_for_steps(steps: Sequence[WorkflowStep], about: Sequence[str] = ()) -> str:
    """For a routine that serves many goals: what it sends, or else where it leads."""
    named = [(step, label) for step in steps if (label := _control_words(step)[:2])]
    if not named:
        return "_".join(_telling(_ascii_words(" ".join(step.action for step in steps)))[:3]) or "routine"
    places = [label for step, label in named if step.target and step.target.role in NAVIGATION_ROLES]
    pressed = [label for step, label in named if step.action not in TYPING_ACTIONS]
    commands = [label for label in pressed if label[0] in (CHANGING_WORDS if label in places else _COMMANDS)]
    commands = [label for label in commands if label[0] not in ("clear", "close", "reset")]
    if commands:
        said = [*commands[-1], *(about or (_subject(steps, places) if len(commands[-1]) == 1 else ()))]
    elif any(step.action in TYPING_ACTIONS for step in steps):
        said = ["set", *next((label for step, label in named if step.value), named[-1][1])]
    else:
        picked = [slot.partition("_")[0] for slot in steps[-1].parameters[:1]]
        said = ["open", *named[0][1], *(picked or named[-1][1])]
    return "_".join(dict.fromkeys(said))


def _subject(steps: Sequence[WorkflowStep], places: Sequence[list[str]]) -> list[str]:
    """What a bare Save or Search is about: the page that was opened, or else the field."""
    fields = [label for step in steps if step.value and (label := _control_words(step))]
    return next(
        iter([place for place in places if not all(map(_TASK_VERBS.__contains__, place))][-1:] + fields), []
    )


def _control_words(step: WorkflowStep) -> list[str]:
    if step.target is None or _GENERATED_LABEL.fullmatch(step.target.name):
        return []
    label = step.target.name or (step.target.context or "").partition("; ")[0].partition("label: ")[2]
    return _telling(word for word in _literal_words(label) if word not in _LABEL_NOISE)


def name_for_control(step: WorkflowStep) -> str:
    return "_".join(_control_words(step)[:3]) or "dead_end"


def name_variants(name: str, steps: Sequence[WorkflowStep], rival: Sequence[WorkflowStep]) -> list[str]:
    """Tells one way from another of the same name: by a control that only it uses, or by its lack of one."""
    ours, theirs = ([label[:2] for step in way if (label := _control_words(step))] for way in (steps, rival))
    marks = [("via", label) for label in ours if label not in theirs]
    marks += [("without", label) for label in theirs if label not in ours]
    return [f"{name[:36].rstrip('_')}_{how}_{'_'.join(label)}"[:58] for how, label in marks[:4]]


def _telling(said: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(word for word in said if word not in FUNCTION_WORDS and len(word) > 1))
