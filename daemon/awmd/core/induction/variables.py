"""The values of one run, and their places in its goal."""

import re
from collections.abc import Iterable

from awmd.core.induction import naming
from awmd.core.induction.goals import Goal, Span, Text, overlap
from awmd.core.induction.instances import Variable, VariableKind
from awmd.core.induction.vocabulary import is_control_word
from awmd.core.text import slots
from awmd.core.text.secrets import REDACTED

_MAX_PATTERN_CHARS = 400
# A longer value is prose, and is never served as it was typed.
_MAX_LITERAL_CHARS = 80


def slot(number: int) -> str:
    return f"{{{number}}}"


def substitute(text: str, places: Iterable[tuple[Span, int]]) -> str:
    """Text with slots. Of places that overlap, the one that starts first is taken."""
    parts, position = [], 0
    for (start, end), number in sorted(places, key=lambda place: (place[0][0], -place[0][1])):
        if start >= position:
            parts += [slots.escape(text[position:start]), slot(number)]
        position = max(position, end)
    return "".join(parts) + slots.escape(text[position:])


class Variables:
    def __init__(self, goal: str) -> None:
        self.goal = Goal(goal)
        self.all: list[Variable] = []
        self._places: dict[Span, int] = {}
        self._by_text: dict[tuple[VariableKind, str], int] = {}
        for mark in REDACTED.finditer(self.goal.text):
            self._places[mark.span()] = self._shared("secret", mark[1], mark[1], in_goal=True)

    def _add(self, variable: Variable) -> int:
        self.all.append(variable)
        return len(self.all) - 1

    def _shared(self, kind: VariableKind, text: str, name: str, *, in_goal: bool = False) -> int:
        if (kind, text) not in self._by_text:
            is_short = kind == "typed" and len(text) <= _MAX_LITERAL_CHARS and not REDACTED.search(text)
            may_stay = is_short or (kind in ("data", "figure") and re.fullmatch(r"\w{1,40}", text))
            variable = Variable(kind=kind, name=name, in_goal=in_goal, text=text if may_stay else None)
            self._by_text[kind, text] = self._add(variable)
        return self._by_text[kind, text]

    def secrets_in(self, text: str) -> list[tuple[Span, int]]:
        return [(mark.span(), self._shared("secret", mark[1], mark[1])) for mark in REDACTED.finditer(text)]

    def name_secret(self, number: int, name: str | None) -> None:
        """A mark that says only `secret` takes the name of its field."""
        if name and self.all[number].name == "secret" and not self.all[number].in_goal:
            self.all[number] = self.all[number].model_copy(update={"name": name})

    def unasked(self, kind: VariableKind, text: str, name: str, form: str | None = None) -> int:
        """The variable of a value that the goal does not hold."""
        number = self._shared(kind, text, name)
        if form:
            self.all[number] = self.all[number].model_copy(update={"form": form})
        return number

    def at(self, span: Span) -> int | None:
        """The variable that already has some of this place in the goal."""
        return next((number for place, number in self._places.items() if overlap(place, span)), None)

    def is_place(self, span: Span) -> bool:
        return span in self._places

    def asked(self, kind: VariableKind, span: Span, name: str, form: str | None = None) -> int:
        """The variable at this place in the goal."""
        number = self.at(span)
        if number is None:
            text = self.goal[span] if kind == "echo" else None
            number = self._add(Variable(kind=kind, name=name, in_goal=True, text=text, form=form))
            self._places[span] = number
        return number

    def name_at(self, span: Span) -> str | None:
        """A name from the words beside this place, unless those are values too."""
        goal = self.goal
        taken = [place for place, number in self._places.items() if self.all[number].kind != "echo"]
        taken += goal.mentions
        start = max((end for _, end in taken if end <= span[0]), default=0)
        end = min((start for start, _ in taken if start >= span[1]), default=len(goal.text))
        return naming.name_by_goal(*goal.words_around(span, (start, end)), goal[span])

    def goal_pattern(self, typed: Iterable[Text]) -> str:
        """The goal with a slot for everything that was typed, and for all else that is this task's alone."""
        goal = self.goal
        typed = list(typed)
        private = [span for value in typed for span in goal.occurrences(value)]
        # A name that was typed among other words is as private as one that was typed alone.
        entered = {word for value in typed for word in value.words}
        private += [
            span
            for word, span in zip(goal.words[1:], goal.spans[1:], strict=True)
            if word in entered and goal.text[span[0]].isupper() and not is_control_word(goal[span].lower())
        ]
        for span in (*private, *goal.mentions, *goal.owners):
            number = self.at(span)
            if number is not None and self.all[number].kind == "echo":
                self.all[number] = self.all[number].model_copy(update={"kind": "data", "text": None})
            for rest in self._free_parts(span):
                self.asked("mention", rest, self.name_at(rest) or naming.name_by_kind(None, "", goal[rest]))
        cut = len(goal.text)
        if cut > _MAX_PATTERN_CHARS + sum(end - start for start, end in self._places):
            cut = max((end for _, end in goal.spans if end <= _MAX_PATTERN_CHARS), default=0)
            self._places = {place: number for place, number in self._places.items() if place[0] < cut}
            self._places[cut + 1, len(goal.text)] = self._add(Variable(kind="mention", name="rest"))
        return substitute(goal.text, self._places.items())

    def _free_parts(self, span: Span) -> list[Span]:
        """The rows of words in a span that no variable has yet."""
        if self.at(span) is None:
            return [span]
        parts: list[Span] = []
        joined = False
        for word in self.goal.spans if span not in self._places else ():
            is_free = overlap(word, span) and self.at(word) is None
            if is_free:
                parts.append((parts.pop()[0] if joined else word[0], word[1]))
            joined = is_free
        return parts
