"""From the route of a task's examples to its workflow."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from awmd.core.induction import ends, goals, naming
from awmd.core.induction.decisions import doubts, has_decision
from awmd.core.induction.drafts import Draft
from awmd.core.induction.fields import Fields
from awmd.core.induction.looks import learned_slot, values_of
from awmd.core.induction.private_numbers import without_private_numbers
from awmd.core.induction.routes import Column, Route
from awmd.core.induction.slot_naming import slot_name
from awmd.core.matching.targets import context_parts
from awmd.core.matching.wordings import fixed_words
from awmd.core.model.evidence import AnswerPlace
from awmd.core.model.pages import CONTROL_ROLES
from awmd.core.model.runs import Target
from awmd.core.model.workflows import EXECUTOR_ACTIONS, Repeat, Workflow, WorkflowStep
from awmd.core.shared.dates import is_date
from awmd.core.text import slots, spellings
from awmd.core.text.digests import mark
from awmd.core.text.words import telling_terms, words

_DESCRIPTION_CHARS = 200
_MAX_UNUSED_VALUES = 8
_DECISION = "its runs made different choices for the same request, so it takes a decision"


@dataclass(frozen=True)
class Induced:
    # Its slots have numbers, and it has no wordings. That is enough to compare two.
    numbered: Workflow
    route: Route
    # The examples that it reproduces, bound with their own values.
    proven: list[Draft]
    fields: Fields
    # All the task's examples, and the workflow that lends the names of its slots.
    everyone: Sequence[Draft]
    previous: Workflow | None

    @property
    def open_slots(self) -> int:
        return len(self.fields.open)

    @property
    def has_pick(self) -> bool:
        return bool(self.open_slots) and any(column.step.taken.is_pick for column in self.route.columns)

    @property
    def is_search(self) -> bool:
        """Whether the goal describes a record for the agent to find, and only a button says what to do."""
        steps = [step.taken for step in self.route.base.steps]
        typed = telling_terms(steps[0].value or "")
        is_described = len(typed & telling_terms(self.route.base.example.goal)) > 2
        return (
            self.has_pick and is_described and steps[-1].role == "button" and len(words(steps[-1].name)) > 1
        )

    @cached_property
    def workflow(self) -> Workflow:
        """It has no id and no name yet."""
        fields, previous = self.fields, self.previous
        exact, loose = goals.wordings(self.route, self.proven, self.everyone, fields)
        exact, loose = goals.within(set(self.numbered.parameters), exact, loose)
        worded = self.numbered.revised(goals=exact, loose_goals=loose)
        names = _slot_names(worded, fields, previous)
        looks = (
            learned_slot(name, slot, fields, previous)
            for slot, name in names.items()
            if slot not in fields.open
        )
        workflow = worded.with_slots_renamed(names)
        workflow = workflow.revised(
            slots=tuple(looks),
            goals=goals.in_earlier_order(previous.goals if previous else (), workflow.goals),
            loose_goals=goals.in_earlier_order(
                previous.loose_goals if previous else (), workflow.loose_goals
            ),
        )
        return workflow.revised(description=describe(workflow))


def generalise(
    route: Route, everyone: Sequence[Draft], previous: Workflow | None, *, literal_runs: int, is_private: bool
) -> Induced | None:
    """Unless it `is_private`, it holds only what two users share. None where that is no whole route."""
    fields = Fields(route, literal_runs=literal_runs, least_voices=1 if is_private else 2)
    columns = [column for column in route.columns if fields.is_shared(column.members)]
    hidden = [column for column in route.columns if column not in columns]
    if len(columns) < 2 or any(not (column.optional or column.needs) for column in hidden):
        return None
    steps = [step for column in columns for step in _steps(column, fields, is_last=column is columns[-1])]
    proven = [draft for draft in route.exact if _is_reproduced(draft, route, hidden, steps, fields)]
    answer = ends.answer_place(route.followers, fields)
    named = [draft for draft in route.followers if draft.example.task]
    numbered = Workflow(
        id="",
        name="",
        description="",
        start_url=steps[0].url,
        steps=tuple(steps),
        task=named[0].example.task if fields.is_shared(named) else None,
        unused_inputs=_unused_inputs(proven, fields),
        doubts=doubts(route, everyone),
        end=ends.end_of(columns[-1], fields),
        answer=answer,
        caveat=_DECISION if has_decision(route, everyone) else next(_caveats(columns, fields, answer), None),
    )
    numbered = numbered if is_private else without_private_numbers(numbered, fields)
    return Induced(numbered, route, proven, fields, everyone, previous)


def chief_wording(workflow: Workflow) -> str | None:
    """The first of those that give the most slots, so that it is least about one run's own data."""
    wordings = (*workflow.goals, *workflow.loose_goals)
    return max(wordings, key=lambda one: len(set(slots.names(one)) & set(workflow.parameters)), default=None)


def describe(workflow: Workflow) -> str:
    """The task in its users' own words, or else by its controls."""
    controls = " > ".join(
        step.target.name for step in workflow.steps if step.target and words(step.target.name)
    )
    text = " ".join((chief_wording(workflow) or controls or "A routine").split())
    return (
        text
        if len(text) <= _DESCRIPTION_CHARS
        else f"{text[:_DESCRIPTION_CHARS].rpartition(' ')[0] or text[:_DESCRIPTION_CHARS]}…"
    )


def _steps(column: Column, fields: Fields, *, is_last: bool) -> list[WorkflowStep]:
    members, needs = column.members, column.needs
    taken = [step.taken for step in members.values()]
    watched = {one.changes_data for one in taken} - {None}
    value, repeat, target = fields.value(column), _repeat(column, fields), fields.target(column)
    step = WorkflowStep(
        action=column.step.taken.action,
        target=target,
        column=target and _heading(target, column, fields),
        value=value,
        url=fields.page(
            {draft: one.taken.url for draft, one in members.items() if draft not in column.strayed}
        ),
        reasoning=_format_of(value, fields),
        optional=column.optional,
        needs=fields.shared(needs.draft, needs.step.slots[0])
        if needs and needs.draft in fields.own
        else None,
        repeat=repeat,
        checked=next(
            (one.checked for one in taken if one.checked is not None and one.action == "click"), None
        ),
        changes_data=True in watched if watched else None,
    )
    leads_to = None if is_last or column.optional else ends.leads_to(column, fields)
    return [step] * (0 if repeat else column.step.taken.times - 1) + [
        step.model_copy(update={"leads_to": leads_to})
    ]


def _heading(target: Target, column: Column, fields: Fields) -> str | None:
    """The table heading under which every run found the goal's record."""
    row = dict(context_parts(target.context)).get("row")
    headings = {
        draft: step.taken.column
        for draft, step in column.members.items()
        if step.taken.column and ("row" in step.texts) == (row is not None)
    }
    is_sure = len(set(headings.values())) == 1 and fields.is_shared(headings)
    return next(iter(headings.values())) if is_sure and slots.names(row or target.name) else None


def _repeat(column: Column, fields: Fields) -> Repeat | None:
    for draft, step in column.members.items():
        if step.repeat:
            plus = 0 if step.repeat in draft.items else step.taken.times - int(draft.values[step.repeat].text)
            return Repeat(slot=fields.shared(draft, step.repeat), plus=plus)
    return None


def _format_of(value: str | None, fields: Fields) -> str | None:
    typed = [one.text for slot in slots.names(value) for one in fields.open.get(slot, ())]
    typed += [
        given[slot]
        for given in map(fields.arguments, fields.own)
        for slot in slots.names(value)
        if slot in given
    ]
    form = spellings.date_form(typed) if typed and all(map(is_date, typed)) else None
    return form and f"Write it as {form}."


def _is_reproduced(
    draft: Draft, route: Route, hidden: Sequence[Column], steps: Sequence[WorkflowStep], fields: Fields
) -> bool:
    """Whether its own values are all that it takes, and its pages have the controls."""
    own = [(column, column.members[draft]) for column in route.columns if draft in column.members]
    given = {*fields.own[draft], *fields.open}
    wanted = {slot for step in steps if step.needs in (None, *given) for slot in step.parameters}
    return (
        wanted <= given
        and not any(draft in column.members for column in hidden)
        and all(
            step.taken.is_on_page is not False and _is_as_often(column, draft, fields) for column, step in own
        )
    )


def _is_as_often(column: Column, draft: Draft, fields: Fields) -> bool:
    times, repeat = column.members[draft].taken.times, _repeat(column, fields)
    number = fields.arguments(draft).get(repeat.slot, "") if repeat else ""
    if repeat and any(step.taken.counted_by for step in column.members.values()):
        return number.isdecimal() and int(number) + repeat.plus == times
    return times == column.step.taken.times


def _caveats(columns: Sequence[Column], fields: Fields, answer: AnswerPlace | None) -> Iterator[str]:
    for column in columns:
        taken = column.step.taken
        if taken.action not in EXECUTOR_ACTIONS:
            yield "a step uses one of the agent's own tools"
        if not all(_is_as_often(column, draft, fields) for draft in column.members):
            yield "its runs took a step a different number of times, for no reason that their goals give"
        if taken.target and not (taken.name or taken.context or taken.role in CONTROL_ROLES):
            yield "a step acts on something that has no name"
        # Links to one address count as one. The recorder, which watches requests, gives any needed context.
        is_unsaid = taken.has_namesakes and not taken.context and taken.changes_data is None
        if is_unsaid and (taken.role != "link" or taken.in_row):
            yield "a step's page has several like controls, and its runs do not say which was meant"
    if not answer and ends.asks_for_answer(columns[-1]):
        yield "its runs gave an answer that stands in no one place on the last page"


def _unused_inputs(drafts: Sequence[Draft], fields: Fields) -> tuple[tuple[str, tuple[str, ...]], ...]:
    used = {draft.values[own].input for draft in fields.own for own in fields.own[draft].values()}
    seen: dict[str, set[str]] = {}
    for draft in drafts:
        for name in {name for other in drafts for name in other.example.inputs} - used:
            seen.setdefault(name, set()).add(mark(draft.example.inputs.get(name)))
    return tuple((name, tuple(sorted(marks)[:_MAX_UNUSED_VALUES])) for name, marks in sorted(seen.items()))


def _slot_names(numbered: Workflow, fields: Fields, previous: Workflow | None) -> dict[str, str]:
    """An input's name, else the name that the slot has had, else a new one."""
    kept: dict[str, str] = {}
    for wording in numbered.goals:
        for old in previous.goals if previous else ():
            if fixed_words(old) == fixed_words(wording):
                kept = dict(zip(slots.names(wording), slots.names(old), strict=True)) | kept
    names: dict[str, str] = {}
    inputs = {
        slot: value.input for slot in numbered.parameters for value in values_of(slot, fields) if value.input
    }
    for slot in sorted(numbered.parameters, key=lambda slot: (slot not in inputs, slot not in kept)):
        texts = [one.text for one in values_of(slot, fields)] + [
            one.text for one in fields.open.get(slot, ())
        ]
        wording = " ".join(
            one for one in (*numbered.goals, *numbered.loose_goals[:1]) if slot in slots.names(one)
        )
        name = slots.name_from(inputs[slot]) if slot in inputs else kept.get(slot)
        names[slot] = naming.unique(name or slot_name(slot, numbered.steps, wording, texts), names.values())
    return names
