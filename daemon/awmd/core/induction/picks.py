"""Which controls are records that the agent chose by itself, mostly from what its typing brought up."""

import unicodedata
from collections.abc import Sequence

from awmd.core.induction.examples import Example, TakenStep
from awmd.core.matching.targets import context_parts
from awmd.core.model.lines import FIELD_ROLES, TOGGLE_ROLES
from awmd.core.text import urls
from awmd.core.text.words import is_id, places_of, plain, telling_terms, trimmed, words

# Their value is a key or an address, and no text that was entered.
_ENTERS_NOTHING = ("press", "goto", "check", "uncheck", "click", "hover")


def is_typed(step: TakenStep) -> bool:
    return bool(step.value) and step.action not in _ENTERS_NOTHING


def typing_before(steps: Sequence[TakenStep], index: int) -> TakenStep | None:
    """The typing that may have brought this step's control up, as a suggestion or as a result."""
    step = steps[index]
    if step.role in (*FIELD_ROLES, "button", "tab") or not step.target:
        return None
    for earlier in reversed(steps[max(0, index - 3) : index]):
        if is_typed(earlier):
            return None if earlier.page_has(step.target) and not step.in_row else earlier
        if earlier.role not in ("button", "") and earlier.action != "press":
            break
    return None


def is_option_of_a_pick(example: Example, index: int) -> bool:
    """A record that the agent chose has options of its own."""
    links = (at for at, step in enumerate(example.steps[:index]) if step.role == "link")
    return example.steps[index].role == "radio" and any(
        is_pick(example, at) and not places_of(trimmed(example.steps[at].name), example.goal) for at in links
    )


def has_records_number(step: TakenStep) -> bool:
    """A number in its name that the next address has too is no count, as in "Order 1077" and /orders/1077."""
    before, after = (
        {word.lstrip("0") for word in words(urls.parse(url or "").page) if word.isdecimal()}
        for url in (step.url, step.next_url)
    )
    return any(word.lstrip("0") in after - before for word in words(step.name) if word.isdecimal())


def _is_price(word: str) -> bool:
    return any(unicodedata.category(char) == "Sc" for char in word) and any(map(str.isdigit, word))


def is_pick(example: Example, index: int) -> bool:
    """A row or a suggestion that the agent chose by itself, which another goal would not share."""
    step = example.steps[index]
    if not trimmed(step.name) or step.has_namesakes or step.role in (*FIELD_ROLES, *TOGGLE_ROLES, "button"):
        return False
    if has_records_number(step):
        return True
    typing = typing_before(example.steps, index)
    if typing and typing.action != "select":
        typed = plain(typing.value or "")
        is_echo = (typed and typed in plain(step.name)) or telling_terms(typed) & telling_terms(step.name)
        is_suggestion = step.role == "option" and typing is example.steps[index - 1]
        if is_echo or is_suggestion or any(is_id(word) for word in words(step.name)):
            return True
    is_code = step.role == "link" and is_id(step.name) and step.name.isalnum() and step.name.isupper()
    if any((is_code or _is_price(word)) and word not in example.goal for word in step.name.split()):
        return True
    if step.role == "radio":
        return is_option_of_a_pick(example, index)
    # What stood in the list before a search as well, and does not echo it, is what every row has.
    if any(
        is_typed(one) and one.url == step.url and one.page_has(step.target) for one in example.steps[:index]
    ):
        return False
    has_row = any(kind == "row" for kind, _ in context_parts(step.context))
    is_named = telling_terms(step.name) <= telling_terms(example.goal)
    return step.in_row and not has_row and not is_named
