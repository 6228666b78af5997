"""What every success showed after a step and at the end, and where its answer stood."""

import re
from collections.abc import Mapping, Sequence

from awmd.core.induction.drafts import Draft
from awmd.core.induction.fields import Fields
from awmd.core.induction.routes import Column
from awmd.core.model.evidence import AnswerPlace
from awmd.core.model.lines import CELL_ROLES
from awmd.core.model.workflows import Expected
from awmd.core.text import slots, urls
from awmd.core.text.words import plain, without_counts, words

# As many as it takes to earn replay, unless that has been set otherwise.
_LATEST = 3
_QUESTION_MARK = re.compile("[?？؟]")


def leads_to(column: Column, fields: Fields) -> Expected | None:
    """The next page, or else a heading that shows that this one has moved on."""
    if url := _new_page(column, fields):
        return Expected(url=url)
    headings = {
        draft: step.taken.new_headings for draft, step in column.members.items() if step.taken.controls
    }
    shown = [] if column.step.repeat else _common_lines(headings, fields)[:1]
    return Expected(shows=tuple(shown)) if shown else None


def end_of(column: Column, fields: Fields) -> Expected | None:
    """`column` is the last. Where older runs ended otherwise, as before a redesign, the latest decide."""
    seen = [draft for draft in column.members if draft.example.has_last_page]
    end = _end_in(column, seen, fields) or _end_in(column, _latest(seen), fields)
    is_quiet = bool(seen) and not any(draft.example.ends_with_alert for draft in seen)
    return end and end.model_copy(update={"no_alert": is_quiet})


def _latest(drafts: Sequence[Draft]) -> list[Draft]:
    return sorted(drafts, key=lambda draft: draft.example.at)[-_LATEST:]


def _end_in(column: Column, seen: Sequence[Draft], fields: Fields) -> Expected | None:
    """Two lines are enough: each further one may be there only by chance."""
    appeared = _common_lines({draft: draft.example.appeared for draft in seen}, fields)
    vanished = _common_lines({draft: draft.example.vanished for draft in seen}, fields)
    url = _new_page(column, fields)
    # The options of a form go with it, which says nothing of the value that was chosen.
    entered = {
        fields.shared(draft, slot)
        for draft in seen
        for step in draft.steps
        if step.taken.action == "select"
        for slot in step.slots
        if slot in fields.own[draft].values()
    }
    gone = [line for line in vanished if slots.names(line) and entered.isdisjoint(slots.names(line))]
    shows = _telling(appeared, has_moved=bool(url), is_value_gone=bool(gone))
    if url and all(draft.example.answer_places for draft in seen):
        # The page's other lines are data, like the answer.
        shows = []
    elif not (shows or gone):
        shows = sorted(appeared, key=len)[:1]
    # Failing all else, the form that was sent is gone.
    hides = gone[:1] or ([] if shows or url else vanished[:1])
    end = Expected(url=url, shows=tuple(shows), hides=tuple(hides))
    return end if end != Expected() else None


def answer_place(drafts: Sequence[Draft], fields: Fields) -> AnswerPlace | None:
    """The place where every example's answer stood. In a table, that is the row that the goal names."""
    answered = [draft for draft in drafts if draft.example.answer]
    return _place_in(answered, fields) or _place_in(_latest(answered), fields)


def _place_in(answered: Sequence[Draft], fields: Fields) -> AnswerPlace | None:
    if not answered or not fields.is_shared(answered):
        return None
    # Of several places that held the answer, only another answer shows which one follows the question.
    if len({one.example.answer for one in answered}) < 2 and all(
        one.example.has_answer_twice for one in answered
    ):
        return None
    places = [
        [_with_slots(place, draft, fields) for place in draft.example.answer_places] for draft in answered
    ]
    shared = [
        place for place in places[0] if all(_shape(place) in map(_shape, others) for others in places[1:])
    ]
    if not shared:
        return None
    best = min(
        shared, key=lambda one: (not (one.role in CELL_ROLES and slots.names(one.below)), bool(one.below))
    )
    same = [one for own in places for one in own if _shape(one) == _shape(best)]
    headings = best.headings if len({one.headings for one in same}) == 1 else None
    return best.model_copy(
        update={"within": max(one.within or 0 for one in same) or None, "headings": headings}
    )


def asks_for_answer(last: Column) -> bool:
    """Agents report on every task, so an answer alone does not show that one was asked for."""
    answered = {draft: step.taken for draft, step in last.members.items() if draft.example.answer}
    said = [_without_values(draft) for draft in answered]
    numbers = {tuple(word for word in text.split() if word.isdecimal()) for text in said}
    if len(numbers) > 1 or any(_QUESTION_MARK.search(draft.example.goal) for draft in answered):
        return True
    wrote = {taken.changes_data for taken in answered.values()}
    return True not in wrote and (False in wrote or len(set(said)) > 1)


def _telling(appeared: Sequence[str], *, has_moved: bool, is_value_gone: bool) -> list[str]:
    """A line that is one of the goal's values. A fixed one only for want of that, or as the page's notice."""
    own_text = {line: "".join(slots.split(line)[0]) for line in appeared}
    # A line with numbers of its own may be a time or a count, and other words beside a value may be data.
    steady = [line for line in appeared if not any(map(str.isdigit, own_text[line]))]
    fixed = [line for line in steady if not slots.names(line)][:1]
    values = [line for line in steady if slots.names(line) and not words(own_text[line])][:1]
    is_notice = not has_moved and steady[:1] == fixed
    return [*fixed, *values] if is_notice or not (values or is_value_gone) else values


def _new_page(column: Column, fields: Fields) -> str | None:
    steps = {draft: step.taken for draft, step in column.members.items() if step.taken.next_url}
    has_moved = all(
        urls.segments(one.next_url or "") != urls.segments(one.url or "") for one in steps.values()
    )
    return fields.page({draft: one.next_url for draft, one in steps.items()}) if has_moved else None


def _common_lines(lines: Mapping[Draft, Sequence[str]], fields: Fields) -> list[str]:
    draft = next(iter(lines), None)
    if not draft:
        return []
    listed = {fields.shared(draft, slot) for slot in draft.items if slot in fields.own[draft].values()}
    templates = (
        template
        for line in lines[draft]
        # The value may be in the line only by chance.
        for template in dict.fromkeys((fields.renamed(draft, draft.template(line)), slots.escape(line)))
        if listed.isdisjoint(slots.names(template))
        if slots.names(template) or not plain(template).isdecimal()
    )
    found = list(fields.line(templates, lines))
    frozen = {slots.fill(one, fields.arguments(draft)) for one in found if slots.names(one)}
    items = [item.text for items in draft.items.values() for item in items]
    return [
        one
        for one in found
        if slots.names(one) or not (slots.fill(one, {}) in frozen or any(item in one for item in items))
    ]


def _with_slots(place: AnswerPlace, draft: Draft, fields: Fields) -> AnswerPlace:
    def template(text: str) -> str:
        return fields.renamed(draft, draft.template(slots.fill(text, {})))

    below = place.below and template(place.below)
    return place.model_copy(
        update={"prefix": template(place.prefix), "suffix": template(place.suffix), "below": below}
    )


def _shape(place: AnswerPlace) -> tuple[object, ...]:
    below = place.below if slots.names(place.below) else place.below and without_counts(place.below)
    return place.role, place.prefix, place.suffix, below, place.distance


def _without_values(draft: Draft) -> str:
    return plain(" ".join(slots.split(draft.template(draft.example.answer or ""))[0]))
