"""Which of a run's texts are the goal's values, as far as one run can show."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise
from urllib.parse import parse_qsl, unquote

from awmd.core.induction.examples import Example, GoalValue, TakenStep
from awmd.core.induction.picks import is_option_of_a_pick, is_pick, is_typed, typing_before
from awmd.core.matching.targets import context_parts
from awmd.core.model.lines import FIELD_ROLES, TOGGLE_ROLES
from awmd.core.shared.dates import dates_in, is_date
from awmd.core.text import urls
from awmd.core.text.spellings import is_amount, spellings_between
from awmd.core.text.words import QUOTE, places_of, plain, terms, tokens, trimmed, words

# Controls of these roles are one of several alike, so their names are what a goal chooses by.
CHOICE_ROLES = frozenset({"option", "radio", "menuitemradio", "row", "cell", "gridcell"})
_COMMAND_ROLES = ("link", "button", "tab", "menuitem")
_BETWEEN_CLAUSES = re.compile(r" [-–—] |: |：")
_MAX_VALUES = 40


def with_values(example: Example, given: Sequence[str] = ()) -> Example:
    """A run that names its inputs has no others. `given` are known for values by the goal's wording."""
    steps = example.steps
    known = list(
        _inputs(example) if example.inputs else filter(None, (said_in(example.goal, one) for one in given))
    )
    found = known if example.inputs else [*_found_in_goal(example), *known, *_guesses(example)]
    values = tuple({(one.input, one.text.casefold()): one for one in reversed(found)}.values())[::-1][
        :_MAX_VALUES
    ]
    known_texts = {one.text.casefold() for one in known}
    typed = {
        value
        for value in values
        if any(is_typed(one) and places_of(value.text, one.value or "") for one in steps)
    }
    marked = []
    for index, step in enumerate(steps):
        held = [value for value in values if places_of(value.text, step.name)]
        if is_option_of_a_pick(example, index):
            is_named = any(plain(one.text) == plain(step.name) for one in held)
        elif step.role in FIELD_ROLES or not held:
            is_named = False
        elif any(one.is_guess for one in held):
            is_named = any(one.is_guess and plain(one.text) == plain(step.name) for one in held)
        elif any(one.text.casefold() in known_texts and one not in typed for one in held):
            is_named = True
        else:
            is_named = any(_is_chosen_by(example, index, value.text) for value in held)
        is_chosen = not is_named and is_pick(example, index)
        marked.append(
            step.revised(is_named_by_value=is_named, is_pick=is_chosen) if is_named or is_chosen else step
        )
    return example.revised(values=values, steps=tuple(marked))


def said_in(goal: str, text: str) -> GoalValue | None:
    """The text as one of the goal's values, if the goal holds it in some spelling."""
    if not trimmed(text):
        return None
    if places := places_of(text, goal):
        spelled = [goal[start:end] for start, end in places]
        return GoalValue(text=text, said=text if text in spelled else spelled[0])
    is_number = is_amount(text.replace(",", "."))
    others = dates_in(goal) if is_date(text) else (one.text for one in tokens(goal) if is_number)
    return next((GoalValue(text=text, said=one) for one in others if spellings_between(one, text)), None)


def _inputs(example: Example) -> Iterator[GoalValue]:
    typed = [
        one.value
        for one in example.steps
        if one.value and (is_date(one.value) or is_amount(one.value.replace(",", ".")))
    ]
    for name, given in example.inputs.items():
        for text in (given,) if isinstance(given, str) else given:
            respelled = next(
                (one for one in typed if text not in typed and spellings_between(text, one)), text
            )
            if trimmed(text):
                yield GoalValue(text=respelled, said=text, input=name, is_item=not isinstance(given, str))


def _found_in_goal(example: Example) -> Iterator[GoalValue]:
    goal, quoted = example.goal, _quoted_in(example.goal)
    for index, step in enumerate(example.steps):
        texts = [step.value.strip()] if step.value and is_typed(step) else []
        if step.action == "goto":
            address = urls.parse(step.value or "")
            texts += [text for _, text in parse_qsl(address.query)]
            texts += [
                one for one in map(unquote, address.page.split("/")) if one.isdecimal() or one in quoted
            ]
        elif is_typed(step) and not said_in(goal, texts[0]):
            texts += [one for one in quoted if places_of(one, step.value or "")]
        if step.action == "select" and step.value and not said_in(goal, step.value.strip()):
            # "Archive selected books" holds a word of "Archive the books", and no value.
            said = filter(None, (said_in(goal, part) for part in _main_parts(step.value)))
            yield from [one.model_copy(update={"is_guess": True}) for one in said][:1]
        if step.target and step.role not in FIELD_ROLES:
            is_listed = step.in_row or step.role in CHOICE_ROLES
            parts = [
                part
                for part in (*_main_parts(step.name), *_clauses(step.name))
                if is_listed and (part in goal or len(words(part)) > 1)
            ]
            named = [
                *(one for one in quoted if plain(one) == plain(step.name)),
                trimmed(step.name),
                *_quoted_in(step.name),
                *quoted,
                *parts,
                # An address names the kind of record before the record.
                *reversed(urls.parse(step.next_url or "").page.split("/")),
            ]
            held = (text for text in named if places_of(text, step.name) and said_in(goal, text))
            texts += [text for text in held if _is_data(example, index, text, quoted)][:1]
        for kind, text in context_parts(step.context):
            if kind == "row" or (kind == "label" and step.role in (*CHOICE_ROLES, *TOGGLE_ROLES)):
                texts += [trimmed(text)] * (not _opens(goal, trimmed(text)) or not trimmed(text).isalpha())
            elif kind == "position":
                texts += text.split()[:1]
        yield from filter(None, (said_in(goal, text) for text in texts))


def _guesses(example: Example) -> Iterator[GoalValue]:
    """Goals name commands too: those open the goal, stand on a button, or are a word of its sentence."""
    numbers = [step.value for step in example.steps if is_typed(step) and (step.value or "").isdecimal()]
    for before, step in zip([None, *example.steps], example.steps, strict=False):
        name = trimmed(step.name)
        if before and step is not example.steps[-1] and _is_asked_of_menu(example.goal, before, step):
            yield GoalValue(
                text=name, said=example.goal[slice(*places_of(name, example.goal)[0])], is_guess=True
            )
        is_choice = step.role not in (*FIELD_ROLES, *TOGGLE_ROLES) and step.action != "select"
        is_effect = step.role == "button" and step is example.steps[-1]
        value = said_in(example.goal, name) if is_choice and not (is_effect or step.controls) else None
        # In "Order 7", after 7 was typed, the number is the value and the word is the site's.
        if (
            not value
            or _opens(example.goal, value.said)
            or any(places_of(one or "", name) for one in numbers)
        ):
            continue
        # With no address either, a link beneath another is as often a choice as a part of the site.
        may_be_choice = step.role == "link" and not step.url and before is not None
        if value.said == name or len(tokens(name)) > 1 or step.role not in _COMMAND_ROLES or may_be_choice:
            yield value.model_copy(update={"is_guess": True})


def _is_asked_of_menu(goal: str, menu: TakenStep, entry: TakenStep) -> bool:
    """The goal names a menu and the entry that it brought up side by side, as in "the shipping report"."""
    if (
        entry.role not in ("link", "menuitem")
        or menu.url != entry.url
        or menu.page_has(entry.target) is not False
    ):
        return False
    places = places_of(trimmed(entry.name), goal)
    beside = [words(goal[:start])[-1:] + words(goal[end:])[:1] for start, end in places[:1] if start]
    return any(terms(word) == terms(menu.name) for around in beside for word in around)


def _opens(goal: str, text: str) -> bool:
    return all(start == 0 for start, _ in places_of(text, goal))


def without_guesses(example: Example, refuted: Collection[GoalValue] | None = None) -> Example:
    """Without those that are refuted, or else without all."""
    refuted = [one for one in example.values if one.is_guess] if refuted is None else refuted
    names = {plain(value.text) for value in refuted}
    steps = (
        one.revised(is_named_by_value=False) if plain(one.name) in names else one for one in example.steps
    )
    values = tuple(value for value in example.values if value not in refuted)
    return example.revised(steps=tuple(steps), values=values) if refuted else example


def _main_parts(name: str) -> list[str]:
    """Longest first, without a word or two at either end, as in "Select Atlas" and "Ann Lee (alee)"."""
    found = [token for token in tokens(name) if token.is_word]
    cuts = ((0, 1), (1, 0), (0, 2), (2, 0), (1, 1))
    kept = (found[start : len(found) - end] for start, end in cuts if 2 * (start + end) <= len(found))
    return [name[part[0].start : part[-1].end] for part in kept]


def _clauses(name: str) -> list[str]:
    """What follows a dash or a colon, as in "Select this row: Emma"."""
    return [trimmed(part) for part in _BETWEEN_CLAUSES.split(name)[1:]]


def _quoted_in(goal: str) -> list[str]:
    quotes = [token for token in tokens(goal) if token.text == QUOTE]
    return [goal[opening.end : closing.start].strip() for opening, closing in list(pairwise(quotes))[::2]]


def _is_data(example: Example, index: int, text: str, quoted: Sequence[str]) -> bool:
    """Whether the goal's text in a control's name says which record is meant, and not what to do with it."""
    step = example.steps[index]
    if step.has_namesakes and step.in_row:
        return False
    if text in _quoted_in(step.name):
        return True
    if step.role == "button":
        return text == trimmed(step.name) and text.isdecimal()
    if text in quoted or step.role in CHOICE_ROLES or (text == trimmed(step.name) and text.isdecimal()):
        return True
    if step.role in TOGGLE_ROLES and not step.in_row:
        boxes = (one for one in example.steps if one.role == step.role and one.name != step.name)
        return any(places_of(trimmed(one.name), example.goal) for one in boxes)
    if _opens(example.goal, text):
        return False
    has_row = any(kind == "row" for kind, _ in context_parts(step.context))
    # Menus are laid out as tables too: "Hardware" in "the hardware store" is no record.
    is_plain_word = text.isalpha() and text not in example.goal and text == trimmed(step.name)
    return (step.in_row and not has_row and not is_plain_word) or _opens_record(example.steps, index, text)


def _opens_record(steps: Sequence[TakenStep], index: int, text: str) -> bool:
    """A link that is in no menu, and leads to a page of that name beneath another."""
    step = steps[index]
    is_addressed = plain(text) in map(plain, urls.segments(step.next_url or "")[1:])
    if not is_addressed or plain(text) in map(plain, urls.segments(step.url or "")):
        return False
    elsewhere = steps[index - 1] if index else steps[-1]
    return elsewhere.url != step.url and elsewhere.page_has(step.target) is False


def _is_chosen_by(example: Example, index: int, text: str) -> bool:
    step = example.steps[index]
    if any(kind == "row" and plain(row) == plain(text) for kind, row in context_parts(step.context)):
        return True
    typing = typing_before(example.steps, index)
    if typing and places_of(text, typing.value or ""):
        return True
    is_whole = plain(text) == plain(step.name)
    is_marked = text in _quoted_in(example.goal) or not text.isdecimal()
    return (is_whole or is_marked) and _is_data(example, index, text, _quoted_in(example.goal))
