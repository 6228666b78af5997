"""From a run to an instance: its own values become variables."""

import re
import zlib
from collections.abc import Sequence
from itertools import pairwise

from awmd.core.admission.votes import path_of
from awmd.core.induction import addresses, naming, vocabulary
from awmd.core.induction.controls import Controls
from awmd.core.induction.dates import dates
from awmd.core.induction.goals import Text
from awmd.core.induction.instances import Instance, Move
from awmd.core.induction.variables import Variables, slot, substitute
from awmd.core.matching.steps import plain
from awmd.core.model.evidence import JudgedRun, JudgedStep
from awmd.core.model.workflows import Source
from awmd.core.text import slots
from awmd.core.text.secrets import REDACTED

_KEY = re.compile(
    r"(?i)(?:(?:ctrl|control|controlormeta|meta|cmd|alt|shift)\+){0,3}"
    r"(?:enter|return|tab|esc(?:ape)?|space|backspace|delete|home|end|page(?:up|down)|f\d\d?"
    r"|(?:arrow)?(?:up|down|left|right)|(?<=\+)\w)"
)
_STATES = ("true", "false", "on", "off")
_MAX_VALUE_CHARS = 2000
_MAX_VERBATIM_CHARS = 400
_MAX_WORD_CHARS = 40
# How many values typed in steps that were dropped are still looked for in the rest.
_MAX_DROPPED_VALUES = 60


def source_of(run: JudgedRun) -> Source:
    return Source(
        run=run.id, fingerprint=run.fingerprint, basis=run.verdict.basis, user=run.user, path=path_of(run)
    )


def abstract(run: JudgedRun, steps: Sequence[JudgedStep]) -> Instance:
    """`steps` are those of the run that are kept."""
    return _Abstraction(run, steps).instance()


def verbatim(run: JudgedRun, steps: Sequence[JudgedStep]) -> Instance:
    """As the run was typed, but for its secrets."""
    variables, home = Variables(run.goal), _home(run)

    def kept(text: str) -> str:
        text = text[:_MAX_VERBATIM_CHARS]
        return substitute(text, variables.secrets_in(text))

    def page(url: str) -> str | None:
        address = addresses.template(url, lambda text, _: kept(text) if REDACTED.search(text) else None)
        return address and addresses.relative(address, home)

    moves = tuple(
        Move(
            action=step.action[:_MAX_WORD_CHARS],
            role=step.target.role[:_MAX_WORD_CHARS] if step.target else None,
            name=kept(step.target.name) if step.target else "",
            context=kept(step.target.context) if step.target and step.target.context else None,
            value=step.value and kept(step.value),
            url=step.url and page(step.url),
        )
        for step in steps
    )
    goal = kept(variables.goal.text)
    return Instance(source=source_of(run), at=run.at, goal=goal, moves=moves, variables=tuple(variables.all))


def _was_typed(step: JudgedStep) -> bool:
    if not step.value or step.action in ("goto", "back", "hover", "scroll", "wait"):
        return False
    if step.action == "press":
        return not _KEY.fullmatch(step.value[:60])
    return step.action in vocabulary.TYPING_ACTIONS or step.value.lower() not in _STATES


def _label_in(context: str) -> str:
    first = context.partition("; ")[0]
    return "" if re.match("(row|dialog|section|position):", first) else first.removeprefix("label:")


def _home(run: JudgedRun) -> str:
    """The origin at which the run began."""
    visited = (url for step in run.steps for url in (step.url, step.action == "goto" and step.value) if url)
    origins = (addresses.origin_of(addresses.template(url, lambda *_: None)) for url in visited)
    return next(filter(None, origins), "")


class _Abstraction:
    def __init__(self, run: JudgedRun, steps: Sequence[JudgedStep]) -> None:
        self._run = run
        self._steps = steps
        self._home = _home(run)
        self._variables = Variables(run.goal)
        self._typed: list[tuple[Text, int]] = []
        # The variables of values and names by their plain words, to know them again in URLs.
        self._known: dict[str, int] = {}

    def instance(self) -> Instance:
        steps = self._steps
        # The longest first, so that a value takes its place in the goal before a part of it can.
        typing = sorted(
            (i for i, s in enumerate(steps) if _was_typed(s)), key=lambda i: -len(steps[i].value or "")
        )
        values = {index: self._typed_value(steps[index]) for index in typing}
        self._note_dropped_values()
        controls = Controls(self._variables, self._typed)
        names = [controls.name(step, step.target) if step.target else ("", None) for step in steps]
        for step, (name, _) in zip(steps, names, strict=True):
            if step.target and re.fullmatch(r"\{\d+\}", name):
                self._known.setdefault(
                    " ".join(dict.fromkeys(plain(step.target.name).split())), int(name[1:-1])
                )
        moves = tuple(
            Move(
                action=step.action[:_MAX_WORD_CHARS],
                role=step.target.role[:_MAX_WORD_CHARS] if step.target else None,
                name=name,
                echo=echo,
                seen=f"{zlib.crc32(plain(step.target.name).encode(errors='replace')):x}"
                if step.target
                else "",
                context=controls.context(step, step.target) if step.target else None,
                value=values[index] if index in values else self._untyped_value(step),
                url=self._page(step),
            )
            for index, (step, (name, echo)) in enumerate(zip(steps, names, strict=True))
        )
        goal = self._variables.goal_pattern(value for value, _ in self._typed if self._is_telling(value))
        run, variables = self._run, tuple(self._variables.all)
        return Instance(source=source_of(run), at=run.at, goal=goal, moves=moves, variables=variables)

    @staticmethod
    def _is_telling(value: Text) -> bool:
        return not vocabulary.is_control_name(value.text)

    def _typed_value(self, step: JudgedStep) -> str:
        value = Text((step.value or "")[:_MAX_VALUE_CHARS])
        if REDACTED.fullmatch(value.text.strip()):
            number = self._variables.secrets_in(value.text)[0][1]
            self._variables.name_secret(number, naming.name_by_label(self._label_of(step), ""))
            return slot(number)
        number = self._variable_of(value, step)
        self._typed.append((value, number))
        self._known.setdefault(plain(value.text), number)
        return slot(number)

    def _variable_of(self, value: Text, step: JudgedStep) -> int:
        variables, goal = self._variables, self._variables.goal
        target = step.target
        label = self._label_of(step)
        by_label = naming.name_by_label(label, value.text)
        by_kind = naming.name_by_kind(target.role if target else None, label, value.text)
        if by_kind == "text" and self._is_searched(step):
            by_kind = "query"
        places, form = goal.places_of(value), None
        if not places and (same := goal.same_date(value.text)) and same[1].span == (0, len(value.text)):
            places, form = [same[0]], same[2]
        if not places and (near := goal.nearly(value)):
            places = [near]
        free = [span for span in places if variables.at(span) is None]
        for span in free or [span for span in places if variables.is_place(span)]:
            return variables.asked("typed", span, by_label or variables.name_at(span) or by_kind, form)
        # Part of another value of the goal, and so this task's own.
        form = next((date.form for date in dates(value.text[:40])), None)
        return variables.unasked("mention" if places else "typed", value.text, by_label or by_kind, form)

    def _is_searched(self, typing: JudgedStep) -> bool:
        return any(
            one is typing and vocabulary.is_search(after.target) for one, after in pairwise(self._steps)
        )

    def _label_of(self, step: JudgedStep) -> str:
        """Empty where the field's label may be data."""
        target = step.target
        label = (target.name or _label_in(target.context or ""))[:200] if target else ""
        is_data = (step.in_row and len(label.split()) > 3) or self._holds_typed(label)
        return "" if is_data else REDACTED.sub("", label)

    def _holds_typed(self, label: str) -> bool:
        folded = label.lower()
        typed = (
            step.value for step in self._steps if step.value and len(step.value) > 2 and _was_typed(step)
        )
        return any(value.lower() in folded and value.lower() != folded for value in typed)

    def _note_dropped_values(self) -> None:
        kept = {value.text for value, _ in self._typed}
        dropped = dict.fromkeys(step.value or "" for step in self._run.steps if _was_typed(step))
        for text in [text for text in dropped if text not in kept and len(text) <= 200][
            -_MAX_DROPPED_VALUES:
        ]:
            value = Text(text)
            if not REDACTED.search(text) and len(text) > 2:
                places = self._variables.goal.places_of(value)
                name = (places and self._variables.name_at(places[0])) or "text"
                number = (
                    self._variables.asked("mention", places[0], name)
                    if places
                    else self._variables.unasked("mention", text, name)
                )
                self._typed.append((value, number))
                self._known.setdefault(plain(text), number)

    def _page(self, step: JudgedStep) -> str | None:
        address = addresses.template(step.url, self._page_slot) if step.url else None
        return address and addresses.relative(address, self._home)

    def _destination(self, step: JudgedStep) -> str:
        """A path where the step stays on the run's own host, and otherwise a whole address."""
        address = addresses.resolve(step.value or "", step.url)
        template = addresses.template(address, self._goto_slot, with_query=True)
        if template is None:
            scheme = re.match(r"(?i)[a-z]{1,20}:", address)
            return (scheme[0] if scheme else "") + slot(
                self._variables.unasked("mention", address, "address")
            )
        is_at_home = (self._page(step) or "").startswith("/")
        return addresses.relative(template, self._home) if is_at_home else template

    def _untyped_value(self, step: JudgedStep) -> str | None:
        if step.action == "goto" and step.value:
            return self._destination(step)
        if step.action in ("back", "hover") or step.value is None:
            return None
        return slots.escape(step.value)

    def _known_variable(self, text: str) -> int | None:
        said = plain(text)
        if said in self._known and not vocabulary.is_control_name(said):
            return self._known[said]
        squeezed = said.replace(" ", "")
        for known, number in self._known.items():
            is_within = len(known) > 3 and (f" {known} " in f" {said} " or known.replace(" ", "") == squeezed)
            if is_within and not vocabulary.is_control_name(known):
                return number
        return None

    def _page_slot(self, text: str, name: str | None) -> str | None:
        """A page's URL only says where a step is taken, so its ids are no parameters."""
        number = self._known_variable(text)
        if number is not None:
            return slot(number)
        name = name or ("user" if text == self._run.user else None)
        return name and f"{{{name}}}"

    def _goto_slot(self, text: str, name: str | None) -> str | None:
        variables = self._variables
        if secrets := variables.secrets_in(text):
            return slot(secrets[0][1])
        number = self._known_variable(text)
        if number is not None:
            return slot(number)
        value = Text(text)
        name = name or ("user" if text == self._run.user else None)
        for span in variables.goal.places_of(value):
            if name or span in variables.goal.mentions:
                self._known[plain(text)] = variables.asked(
                    "typed", span, variables.name_at(span) or name or "name"
                )
                return slot(self._known[plain(text)])
        return name and slot(variables.unasked("typed", text, name))
