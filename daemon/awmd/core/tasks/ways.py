"""A task's ways: the steps of each success with slots, and the same from the address of its form."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from awmd.core.matching.needed import DIALOG_ANSWERS, TYPING
from awmd.core.matching.targets import context_parts
from awmd.core.model.runs import Target
from awmd.core.model.steps import EXECUTOR_ACTIONS, WorkflowStep
from awmd.core.model.workflows import Way
from awmd.core.shared import templates, urls
from awmd.core.shared.templates import escape, slot_of
from awmd.core.tasks import targets
from awmd.core.tasks.addresses import Addresses
from awmd.core.tasks.decisions import is_a_number
from awmd.core.tasks.endings import tells_more
from awmd.core.tasks.examples import CHOOSING, ENTERING, TO_AN_ADDRESS, TakenStep
from awmd.core.tasks.lessons import Lesson
from awmd.core.tasks.repeats import for_alike_item, for_its_item, with_items_numbered, with_repeats
from awmd.core.tasks.writes import Writes
from awmd.core.text.secrets import REDACTED

_MAX_WAYS = 4
# The slot for text that was typed on the way, and that nothing accounts for.
_UNGIVEN = "further_text"
# The actions by which a run goes from page to page.
_ON_THE_WAY = ("click", "hover", "fill", "type", "select", "press", "check", "uncheck", "goto", "back")


@dataclass(frozen=True)
class Found:
    way: Way
    lesson: Lesson
    # Why it cannot be run, if it cannot. It may still show an agent the way.
    fault: str | None


class Ways:
    def __init__(
        self,
        lessons: Sequence[Lesson],
        kin: Sequence[Lesson],
        writes: Writes,
        shown_at: dict[str, str],
        is_vouched_for: Callable[[str, Sequence[Lesson]], bool],
    ) -> None:
        """`kin` are all the task's lessons. `shown_at` says, by slot, where the page shows its value."""
        self._lessons, self._kin, self._writes, self._shown_at = lessons, kin, writes, shown_at
        self._is_vouched_for = is_vouched_for
        self.addresses = Addresses(kin)
        self._has_an_answer = all(map(tells_more, lessons))
        # Where one run ended with its write, what others did afterwards was only looking.
        self._ends_with_write = any(one.steps and writes.sent_by(one, len(one.steps) - 1) for one in lessons)

    def of(self, lesson: Lesson, needed: set[str]) -> Iterator[Found]:
        """`needed` are the slots that its steps must use."""
        taken = [self._step(lesson, index) for index in range(len(lesson.steps))]
        while self._ends_with_write and taken and not taken[-1].sends and not self._has_an_answer:
            taken.pop()
        steps = self._with_pagers([*taken], lesson)
        ways = [Way(steps=tuple(filter(None, steps)), start_url=self.addresses.start(lesson))]
        if (url := self.addresses.opening(lesson, ways[0].steps)) and not (
            taken and taken[0].action == "goto"
        ):
            ways = [Way(steps=(WorkflowStep(action="goto", value=url, changes_data=False), *ways[0].steps))]
        for index in self._shortcuts(lesson, len(steps)):
            goto = WorkflowStep(
                action="goto",
                value=self.addresses.whole(lesson.steps[index].url or "", lesson),
                changes_data=False,
                not_found=any(one.evidence.not_found for one in lesson.steps[:index]),
            )
            # A notice that a run put away on its way may stand on this page too.
            notices = (
                step.model_copy(update={"optional": True})
                for step, one in zip(steps[:index], lesson.steps, strict=False)
                if step
                and one.only_dismisses
                and "dialog" in dict(context_parts(one.context))
                and not step.parameters
            )
            ways.append(Way(steps=(goto, *notices, *filter(None, steps[index:]))))
        for way in ways:
            folded = with_repeats(way.steps, lesson, self._lessons)
            start_url = None if way.steps and way.steps[0].action == "goto" else way.start_url
            shown = Way(
                steps=way.steps if folded is None else tuple(folded),
                start_url=start_url,
                start_parts=self.addresses.pinned(way.steps),
            )
            yield Found(
                shown,
                lesson,
                "its steps differ from one item of the list to the next"
                if folded is None
                else self._fault(shown, lesson, needed),
            )

    def as_taken(self, lesson: Lesson) -> Way:
        """For a run with no recorded requests, in which nothing shows that a step can be spared."""
        steps = [self._step(lesson, index) for index in range(len(lesson.steps))]
        folded = with_repeats(steps, lesson, self._lessons) or with_items_numbered(steps, lesson)
        has_start = lesson.example.start_url and steps[0].action != "goto"
        return Way(steps=tuple(folded), start_url=self.addresses.start(lesson) if has_start else None)

    def _step(self, lesson: Lesson, index: int) -> WorkflowStep:
        taken, sends = lesson.steps[index], self._writes.sent_by(lesson, index)
        narrowed = for_its_item(lesson, taken)
        others = [for_alike_item(one, taken) for one in self._kin if one.example is not lesson.example]
        target, column = targets.target_of(taken, narrowed, others) if taken.target else (None, None)
        value, own = self._value(taken, narrowed, others), lesson.own_slots.get(index)
        if own and (taken.has_own_text or taken.action in CHOOSING):
            value = f"{{{own}}}"
        elif own and target and not lesson.example.is_recorded:
            target = Target(role=target.role, name=f"{{{own}}}")
        is_searching = [one for kind in self._writes.passing for one in kind.of(lesson) if one.step == index]
        question = taken.evidence.question if sends else ""
        step = WorkflowStep(
            action=taken.action,
            target=target,
            value=value,
            url=self.addresses.page(taken.url, lesson) if taken.url and urls.host_of(taken.url) else None,
            checked=taken.checked,
            changes_data=bool(sends or is_searching) if lesson.example.is_recorded else taken.changes_data,
            column=column,
            sends=sends,
            is_late=any(one.write.cause for at in sends for one in self._writes.main[at].of(lesson)),
            loads=taken.evidence.loads and not sends,
            not_found=taken.evidence.not_found,
            downloads=bool(taken.evidence.download),
            question=targets.question_of(
                question, lesson, [one for one in self._kin if one.example is not lesson.example]
            )
            if question
            else None,
            terms=self._terms(lesson, taken, sends),
            shown_at=self._shown_at.get(own or ""),
            field=self._field(taken),
            href=self._link(taken, lesson),
        )
        is_banner = taken.only_dismisses and not any(
            one.is_entry or one.url == taken.url for one in lesson.steps[:index]
        )
        return step.model_copy(update={"optional": is_banner and not (step.parameters or sends)})

    def _field(self, taken: TakenStep) -> str | None:
        """A name that only one run had may be its record's, as `quantity[41]` is."""
        name = taken.evidence.field
        runs = [one for one in self._kin if any(step.evidence.field == name for step in one.steps)]
        return name if name and len(runs) > 1 else None

    def _link(self, taken: TakenStep, lesson: Lesson) -> str | None:
        """Where it leads, if another run came there too with its own values. `*` stands for a record's id."""
        href = taken.evidence.href
        if not href or taken.action != "click":
            return None
        for template in (self.addresses.whole, self.addresses.page):
            own = template(href, lesson)
            met = (
                template(url, one)
                for one in self._kin
                if one.example is not lesson.example
                for step in one.steps
                for url in filter(None, (step.evidence.href, step.url))
            )
            if own in met and not REDACTED.search(own) and (template == self.addresses.whole or "*" in own):
                return own
        return None

    def _terms(self, lesson: Lesson, taken: TakenStep, sends: tuple[int, ...]) -> tuple[str, ...]:
        """A write has neither the unit of its number nor the price that it agrees to, so the page must."""
        if sends:
            alike = [
                step
                for one in self._lessons
                for at, step in enumerate(one.steps)
                if self._writes.sent_by(one, at) == sends
            ]
        elif taken.action in TYPING and is_a_number(taken.value or ""):
            steps = (step for one in self._kin for step in one.steps if step.action in TYPING)
            alike = [
                step
                for step in steps
                if (step.name, step.evidence.field) == (taken.name, taken.evidence.field)
            ]
        else:
            return ()
        common = (term for term in taken.evidence.terms if all(term in one.evidence.terms for one in alike))
        own = (
            term for term in common if not (REDACTED.search(term) or templates.names(lesson.name_for(term)))
        )
        return tuple(dict.fromkeys(own)) if len(alike) > 1 else ()

    def _value(self, taken: TakenStep, lesson: Lesson, others: Sequence[Lesson]) -> str | None:
        if taken.value is None:
            return None
        if taken.action in TO_AN_ADDRESS:
            if not lesson.example.is_recorded:
                return self.addresses.gone_to(taken.value, lesson)
            is_onward = taken.action == "goto" and taken.url
            return (
                self.addresses.onward(taken.value, taken.url or "", lesson)
                if is_onward
                else self.addresses.whole(taken.value, lesson)
            )
        if taken.action in CHOOSING:
            return targets.option_of(taken.value, lesson, others)
        if taken.has_own_text:
            template = lesson.template_for(taken.value)
            return template if templates.names(template) or self._may_be_served(taken) else f"{{{_UNGIVEN}}}"
        return (
            targets.question_of(taken.value, lesson, others)
            if taken.action in DIALOG_ANSWERS
            else escape(taken.value)
        )

    def _may_be_served(self, step: TakenStep) -> bool:
        """Text that the goal does not give may be one person's own, unless the page asked for it."""
        text = step.value or ""
        typists = [one for one in self._kin if any(other.value == text for other in one.steps)]
        is_asked_for = step.evidence.was_shown and len(typists) > 1
        return not text or (
            not REDACTED.search(text) and (is_asked_for or self._is_vouched_for(text, typists))
        )

    def _with_pagers(self, steps: list[WorkflowStep | None], lesson: Lesson) -> list[WorkflowStep | None]:
        """A click that runs made more or less often before choosing a record turned the pages."""
        for index, step in enumerate(steps):
            taken = lesson.steps[index]
            if not (step and step.parameters and step.action == "click"):
                continue
            pagers = (self._pager_before(other, taken) for other in (lesson, *self._kin))
            pager = next(filter(None, pagers), None)
            if pager:
                steps[index] = step.model_copy(update={"pager": targets.target_of(pager, lesson, [])[0]})
                while index and lesson.steps[index - 1].target == pager.target:
                    steps[index := index - 1] = None
        return steps

    def _pager_before(self, lesson: Lesson, choice: TakenStep) -> TakenStep | None:
        def turns(one: Lesson) -> Iterator[list[TakenStep]]:
            for index, step in enumerate(one.steps):
                if (
                    (step.role, bool(step.evidence.row)) == (choice.role, True)
                    and step.column == choice.column
                    and any(templates.names(one.name_for(text)) for _, text in step.evidence.row)
                ):
                    before = groupby(reversed(one.steps[:index]), key=lambda earlier: earlier.target)
                    clicks = next((list(same) for _, same in before), [])
                    is_same_list = (
                        clicks and urls.parse(clicks[0].url or "").page == urls.parse(step.url or "").page
                    )
                    yield (
                        clicks
                        if is_same_list
                        and clicks[-1].stays
                        and not templates.names(one.name_for(clicks[0].name))
                        else []
                    )

        own = next(filter(None, turns(lesson)), None)
        counts = {len(clicks) for one in self._kin for clicks in turns(one)}
        return own[0] if own and (len(own) > 1 or (len(counts) > 1 and not own[0].folds)) else None

    def _shortcuts(self, lesson: Lesson, end: int) -> Iterator[int]:
        """The first step on the last page that the run reached by only going from page to page."""
        steps, last = lesson.steps[:end], None
        for index in range(1, len(steps)):
            earlier, url = steps[index - 1], steps[index].url or ""
            is_searching = (earlier.is_entry and not earlier.own_writes) or all(
                one.method == "GET" for one in earlier.own_writes
            )
            # A link that led elsewhere than it says may have acted on the way.
            was_redirected = (
                earlier.evidence.href and urls.parse(earlier.evidence.href).path != urls.parse(url).path
            )
            if (
                self._writes.sent_by(lesson, index - 1)
                or not is_searching
                or (was_redirected and not self._is_spared(earlier))
            ):
                break
            if earlier.action not in _ON_THE_WAY:
                break
            if (
                earlier.url != url
                and urls.host_of(url)
                and (earlier.action == "goto" or self._is_attested(url, lesson))
            ):
                last = index
        yield from [last] if last and (last > 1 or steps[0].action != "goto") else []

    def _is_spared(self, step: TakenStep) -> bool:
        """Whether some run did without it."""
        return any(all(one.name != step.name for one in other.steps) for other in self._lessons)

    def _is_attested(self, url: str, lesson: Lesson) -> bool:
        """Whether another run came to the same address, with its own values in it."""
        template = self.addresses.whole(url, lesson)
        others = (one for one in self._kin if one.example is not lesson.example)
        return any(
            self.addresses.whole(step.url or "", one) == template for one in others for step in one.steps
        )

    def _fault(self, way: Way, lesson: Lesson, needed: set[str]) -> str | None:
        if strange := next((step.action for step in way.steps if step.action not in EXECUTOR_ACTIONS), None):
            return f"its runs used the action {strange!r}, which only an agent can take"
        used = {slot_of(name) for step in way.steps for name in step.parameters}
        used |= {slot_of(name) for name in templates.names(way.start_url)}
        if lacking := needed - used:
            return (
                f"no step leads to the {min(lacking)} that the goal names: teach"
                " a run that finds it by that name"
            )
        if any(step.action in ENTERING and _UNGIVEN in step.parameters for step in way.steps):
            return "its runs typed text that the goal does not give: put that in the goal or the inputs"
        return None


def distinct(ways: Iterable[Way]) -> list[Way]:
    """The first few, but none that only fills the same fields in another order."""
    found: dict[object, Way] = {}
    for way in ways:
        found.setdefault((way.start_url, *sorted(step.doing for step in way.steps)), way)
    return list(found.values())[:_MAX_WAYS]
