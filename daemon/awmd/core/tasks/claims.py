"""Whether a run's own writes, or its last page, bear out the claim that it succeeded.

In doubt they do not. The run is then judged as any other claim is.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import compress

from awmd.core.matching.needed import TYPING
from awmd.core.matching.wordings import COMMAS
from awmd.core.model.evidence import JudgedRun, JudgedStep, Verdict
from awmd.core.shared.contracts import FLAGS
from awmd.core.shared.evidence import Field, Place, Write
from awmd.core.shared.spellings import Value, as_list, is_part
from awmd.core.shared.templates import SPELLED, fold, holds, names
from awmd.core.shared.urls import start_values
from awmd.core.tasks.decisions import is_an_id
from awmd.core.tasks.examples import Example, can_be_checked, example_of
from awmd.core.tasks.lessons import Lesson
from awmd.core.tasks.stretches import AFTER_A_NAME, stretches_of
from awmd.core.text.secrets import REDACTED
from awmd.core.text.words import QUOTE, places_of, quotations, tokens, words

Span = tuple[int, int]

_CHOICES = ("option", "radio", "checkbox", "switch")
_FIELDS = ("textbox", "combobox", "spinbutton", "listbox")
_NO = {("errors", "true"), ("ok", "false"), ("success", "false"), ("status", "error")}


def by_writes(run: JudgedRun) -> Verdict | None:
    memory = run.memory
    if not can_be_checked(run):
        return None
    if memory and memory.replayed in memory.finished and not memory.stops and _ends_by(run, memory.replayed):
        return _success("a replay sent only its contract's writes, and the server took them")
    if not run.claimed_success:
        return None
    sent = [(at, write) for at, step in enumerate(run.steps) for write in _writes_of(step)]
    were_taken = [_was_taken(write, run, at) for at, write in sent]
    if sent and not were_taken[-1]:
        return None
    example, taken = example_of(run), [write for _, write in compress(sent, were_taken)]
    if not sent or (example.places and "?" in run.goal):
        is_shown = any(_answers(place, example) for place in example.places)
        return _success("the claimed answer stands on the page with the goal's values") if is_shown else None
    is_whole = _carry_the_goal(taken, example, run, sent[-1][0]) and not _mean_another_record(taken, example)
    return _success("the server took the run's writes, which carry the goal's values") if is_whole else None


def _success(reason: str) -> Verdict:
    return Verdict(kind="success", basis="writes", reason=reason)


def _ends_by(run: JudgedRun, workflow: str | None) -> bool:
    """The agent changed nothing by itself."""
    return all(step.workflow == workflow for step in run.steps if _writes_of(step))


def _writes_of(step: JudgedStep) -> list[Write]:
    writes = step.evidence.writes if step.evidence else ()
    return [one for one in writes if one.cause != "page" and one.method != "GET"]


def _was_taken(write: Write, run: JudgedRun, at: int) -> bool:
    """A form that comes back with a 200 and no word may have been turned down."""
    step = run.steps[at]
    said = {kind for kind, _ in (step.evidence.said if step.evidence else ())}
    after = run.page_at(run.steps[at + 1].page if at + 1 < len(run.steps) else run.final_page)
    is_refused = "error" in said or not _NO.isdisjoint(write.reply or ()) or bool(after and after.wall)
    if is_refused or write.unreadable or not 200 <= (write.status or 0) < 400:
        return False
    has_gone_on = bool(after and after.complete and (step.role, step.name) not in after.controls)
    return write.status != 200 or bool(write.reply or write.location or "message" in said or has_gone_on)


def _values_in(goal: str) -> Iterator[tuple[Span, bool]]:
    """Its quotations, numbers and names, each with whether only a capital letter marks it."""
    found, quoted = tokens(goal), quotations(goal)
    yield from ((span, False) for span in quoted if goal[slice(*span)].strip())
    for at, token in enumerate(found):
        text = goal[token.start : token.end]
        if token.is_word and not _is_within((token.start, token.end), quoted):
            begins_sentence = not at or found[at - 1].text in (".", "!", "?", ":")
            if re.search(r"[\d_@]", text):
                yield (token.start, token.end), False
            elif len(text) > 1 and not text.islower() and text.lower() != text and not begins_sentence:
                yield (token.start, token.end), True


def _inputs_of(example: Example) -> list[Value]:
    return [one for one in example.inputs.values() if one and one not in FLAGS]


def _carry_the_goal(writes: Sequence[Write], example: Example, run: JudgedRun, last: int) -> bool:
    goal, values = example.goal, dict(_values_in(example.goal))

    def is_carried(value: Value) -> bool:
        return all(_carry(writes, Lesson(example, {"v": one})) for one in as_list(value))

    carried = [(one.start, one.end) for one in stretches_of(example).all if is_carried(one.value)]
    carried += [span for span in values if is_carried(goal[slice(*span)])]
    fields = [one for write in writes for one in write.fields]
    carried += _names_in([one for one in fields if not one.seen], goal)
    # A field that was left as it stood adds no item to a list.
    if _leaves_an_item_out(example, carried):
        return False
    carried += _names_in(fields, goal)
    # A name may be that of the site, or of a menu on the way.
    met = [*(page.title for page in run.pages), *(step.name for step in example.steps)]
    for span, is_name in values.items():
        if not (
            _is_within(span, carried) or (is_name and any(holds(one, goal[slice(*span)]) for one in met))
        ):
            return False
    return all(map(is_carried, _inputs_of(example))) and not (
        _leaves_a_control_out(run, last, carried) or _enters_another_value(example, carried)
    )


def _names_in(fields: Sequence[Field], goal: str) -> list[Span]:
    """Where the goal has what the site calls their ids."""
    return [
        span for name in {name for one in fields for _, name in one.names} for span in places_of(name, goal)
    ]


def _leaves_an_item_out(example: Example, carried: Sequence[Span]) -> bool:
    """The run followed "a, b", and the goal says "z, a, b", "a, z, b" or "a, b and z"."""
    said = [token for token in tokens(example.goal) if token.text != QUOTE]
    for one in stretches_of(example).all:
        typed = (one.use.step and one.use.step.value) or ""
        if isinstance(one.value, str) and not any(comma in typed for comma in COMMAS):
            continue
        before = [token for token in said if token.end <= one.start][-2:]
        after = [token for token in said if token.start >= one.end][:2]
        further = before[:1] if before and before[-1].text in COMMAS else []
        # "a and b" is whole, and so is a quotation.
        if not one.joints and (one.start, one.end) not in quotations(example.goal):
            further += after[1:] if after and (after[0].is_word or after[0].text in COMMAS) else []
        if any(token.is_word and not _is_within((token.start, token.end), carried) for token in further):
            return True
    return False


def _carry(writes: Sequence[Write], lesson: Lesson) -> bool:
    """The lesson's one value, whole. A name may be spread over several fields."""
    carriers = [one.value or "" for write in writes for one in write.fields if lesson.slots_in(one)]
    spellings = ([name.partition(SPELLED)[2] for name in names(lesson.template_for(one))] for one in carriers)
    has_every_word = set(words(str(lesson.slots["v"]))) <= set(words(" ".join(carriers)))
    return any(not any(map(is_part, own)) for own in spellings) or (bool(carriers) and has_every_word)


def _is_within(span: Span, spans: Sequence[Span]) -> bool:
    return any(start <= span[0] and span[1] <= end for start, end in spans)


def _leaves_a_control_out(run: JudgedRun, last: int, carried: Sequence[Span]) -> bool:
    """The goal names a choice or a field of the form that was sent, and the run did nothing about it."""
    page, steps = run.page_at(run.steps[last].page), run.steps[: last + 1]
    offered = [("option", one) for step in steps if step.evidence for one in step.evidence.options]
    used = {fold(text) for step in steps for text in (step.name, step.value or "")}
    for role, name in (*(page.controls if page else ()), *offered):
        if role not in (*_CHOICES, *_FIELDS) or fold(name) in used:
            continue
        for start, end in places_of(name.strip(" *:"), run.goal):
            # As in "in project Alpha", of a field that was filled from the start.
            has_value = role in _FIELDS and any(0 <= one - end <= 2 for one, _ in carried)
            if not (has_value or _is_within((start, end), carried)):
                return True
    return False


def _enters_another_value(example: Example, carried: Sequence[Span]) -> bool:
    """The goal names a field, and what the run typed there is neither the request's nor the page's."""
    given = [one.use.step for one in stretches_of(example).all]
    inputs = {one for value in example.inputs.values() for one in as_list(value)}
    for step in (one for one in example.steps if one.action in TYPING and one.value):
        if (
            step in given
            or step.value in inputs
            or step.evidence.was_shown
            or REDACTED.search(step.value or "")
        ):
            continue
        label = AFTER_A_NAME.split(step.name)[0].strip(" *:")
        if any(not _is_within(span, carried) for span in places_of(label, example.goal)):
            return True
    return False


def _mean_another_record(writes: Sequence[Write], example: Example) -> bool:
    """A write has the id or the name of a record that nothing in the request points to."""
    asked = "\n".join([example.goal, *map(str, example.inputs.values())])
    start = start_values(example.start_url).values()
    rows = [
        [
            text
            for text in (step.name * (not step.has_namesakes), *(cell for _, cell in step.evidence.row))
            if text
        ]
        for step in example.steps
        if step.action == "click" and (step.in_row or step.has_namesakes)
    ]
    unasked = {fold(text) for row in rows if not any(holds(asked, one) for one in row) for text in row}
    # A control that every row has says nothing of its record, so its row must.
    repeated = (
        [text for _, text in one.evidence.row if text != one.name]
        for one in example.steps
        if one.has_namesakes and one.own_writes
    )
    if any(row and not any(holds(asked, text) for text in row) for row in repeated):
        return True
    for write in writes:
        for one in write.fields:
            value, is_placed = one.value or "", one in write.path or one.name.lower().lstrip("?") == "id"
            if value in start or "answer" in one.seen or not is_placed:
                continue
            if fold(value) in unasked or (
                is_an_id(one) and not (holds(asked, value) or _is_named(one, asked))
            ):
                return True
    return False


def _is_named(id: Field, asked: str) -> bool:
    """A heading has words of the site's around the name, so it counts only where nothing else names it."""
    exact = [name for place, name in id.names if place != "heading"]
    values = [asked[slice(*span)] for span, _ in _values_in(asked)]
    if exact:
        # As in "Bug #11 (New): Duplicate rows".
        pieces = {fold(piece) for name in exact for piece in AFTER_A_NAME.split(name)}
        return any(holds(asked, name) for name in exact) or not pieces.isdisjoint(map(fold, values))
    return any(holds(name, value) for _, name in id.names for value in values)


def _answers(place: Place, example: Example) -> bool:
    goal, answer = example.goal, example.answer or ""
    is_said = fold(answer) == fold(place.text) or ("?" in goal and holds(answer, place.text))
    values = [goal[slice(*span)] for span, _ in _values_in(goal)]
    values += [one for value in _inputs_of(example) for one in as_list(value)]
    around = (place.text, place.label, *place.row, *place.headings)
    is_about_it = all(any(holds(text, value) for text in around) for value in values)
    return is_said and is_about_it and bool(values or "?" in goal) and not holds(goal, place.text)
