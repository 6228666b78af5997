"""Telling a control's own name, which is served, from the data in it, which becomes a slot."""

import re
from collections.abc import Sequence

from awmd.core.induction import naming, vocabulary
from awmd.core.induction.dates import dates
from awmd.core.induction.goals import Span, Text, overlap
from awmd.core.induction.variables import Variables, slot, substitute
from awmd.core.model.evidence import JudgedStep
from awmd.core.model.runs import Target
from awmd.core.retrieval.terms import WORD, words
from awmd.core.text import slots

# Numbers of two digits or more, counts, and generated ids such as GEQ2T7E.
_NUMBER = re.compile(
    r"(?<!\w)(?:\d+(?:[.,:/-]\d+)+|\d{2,}|\d(?= [a-z]+s\b)"
    r"|(?=[A-Za-z]*\d)[A-Za-z\d]{6,}|(?<=-)[A-Z]{7,})(?!\w)"
)
# "Last 30 days" reads the same on every day.
_PERIOD = re.compile(r"(?i)^\D*\b(?:last|past|next) \d{1,3} (?:minute|hour|day|week|month|year)s\D*$")
# How the recorder writes a context: "label: Name; position: 2nd".
_CONTEXT_PART = re.compile(r"(?:^|; )(label|row|dialog|section|position): ?")
_MAX_TEXT_CHARS = 300
# A longer name is page prose or a title. Labels of fields often carry their hints.
_MAX_NAME_WORDS = 9
_MAX_LABEL_CHARS = 120
_FRAME_WORDS = 3


class Controls:
    def __init__(self, variables: Variables, typed: Sequence[tuple[Text, int]]) -> None:
        self._variables = variables
        self._goal = variables.goal
        # What the last control opened a list of, such as "forum".
        self._listed: str | None = None
        # What was searched for, until one of the results is picked.
        self._query: Text | None = None
        self._follows_typing = False
        self._typed = [(value, n) for value, n in typed if not vocabulary.is_control_name(value.text)]

    def name(self, step: JudgedStep, target: Target) -> tuple[str, int | None]:
        """The name with slots, and the variable of a name that the goal merely echoes. Call it in order."""
        name, echo = self._name(step, target)
        self._follows_typing = step.action in ("fill", "press")
        if step.action == "fill":
            self._query = Text(step.value or "") if vocabulary.is_search(target) else None
        elif target.role not in vocabulary.FIELD_ROLES and not vocabulary.is_search(target):
            self._listed, self._query = naming.name_by_list(name), None
        return name, echo

    def _name(self, step: JudgedStep, target: Target) -> tuple[str, int | None]:
        name = Text(target.name[:_MAX_TEXT_CHARS])
        if step.action in vocabulary.TYPING_ACTIONS or target.role in vocabulary.FIELD_ROLES:
            return self._label(name, step.value), None
        if secrets := self._variables.secrets_in(name.text):
            return self._framed(name, *secrets[0], in_row=step.in_row), None
        is_row = (step.in_row or target.role in vocabulary.ROW_ROLES) and not self._is_a_kind(name)
        is_data = is_row and not self._is_row_control(name, target.role)
        if place := self._asked_data(name, target.role, is_data=is_data):
            is_title = is_row or self._query is not None
            return self._framed(name, *place, in_row=is_title and target.role != "button"), None
        is_data = is_data or self._is_result(name, target.role)
        if is_data or len(name.text.split()) > _MAX_NAME_WORDS or len(name.text) > _MAX_LABEL_CHARS:
            return self._unasked_data(name, target.role), None
        template = self._without_numbers(name.text)
        return template, None if slots.names(template) else self._echo(name, target.role)

    def _is_a_kind(self, name: Text) -> bool:
        """For "add an invoice", the row "Invoices" leads to all of them, and is no datum."""
        span = next(self._goal.occurrences(name), None)
        return span is not None and f"{self._goal[span]}s" == name.folded.strip()

    def _is_result(self, name: Text, role: str) -> bool:
        """A title that a search brought up shares words with what was searched for."""
        if role != "link" or self._query is None or len(name.words) <= _FRAME_WORDS:
            return False
        return not all(map(vocabulary.is_control_word, set(name.words) & set(self._query.words)))

    def context(self, step: JudgedStep, target: Target) -> str | None:
        """Each part of it with slots. Free text that may be data is left out."""
        free, *pairs = _CONTEXT_PART.split((target.context or "")[:_MAX_TEXT_CHARS])
        parts = [self._place(step, target.role, "", Text(free))] if free.strip() else []
        for kind, text in zip(pairs[::2], pairs[1::2], strict=True):
            place = self._place(step, target.role, kind, Text(text)) if text else ""
            parts.append(None if place is None else f"{kind}: {place}".rstrip())
        return "; ".join(filter(None, parts)) or None

    def _place(self, step: JudgedStep, role: str, kind: str, text: Text) -> str | None:
        """A row's text is data, of which only what picks the row out is kept. A label is kept whole."""
        if kind == "position":
            spans = [span for span in self._goal.occurrences(text) if span in self._goal.mentions]
            # A goal that says "2nd" twice means two things, which may differ next time.
            span = min(spans, key=lambda span: self._variables.at(span) is not None, default=None)
            return slot(self._variables.asked("data", span, "position")) if span else slots.escape(text.text)
        is_prose = len(text.text.split()) > _MAX_NAME_WORDS or len(text.text) > _MAX_LABEL_CHARS
        is_field = step.action in vocabulary.TYPING_ACTIONS
        is_label = kind == "label" or (is_field and not kind and len(text.words) <= _FRAME_WORDS)
        is_row = kind == "row" or (not kind and text.words[:1] == ["row"])
        is_data = is_prose or is_row or (step.in_row and not kind and not is_label)
        if is_field and not is_data:
            return self._label(text, step.value)
        secrets = self._variables.secrets_in(text.text)
        # A label is the site's own word for a control, as a tab's name is.
        asked = self._asked_data(text, "row" if is_data else "tab", is_data=is_data)
        if place := secrets[0] if secrets else asked:
            return slot(place[1]) if is_data else self._framed(text, *place, in_row=False)
        if kind == "row":
            return slot(self._variables.unasked("data", text.text, "row"))
        return None if is_data else self._without_numbers(text.text)

    def _label(self, label: Text, own_value: str | None) -> str:
        """A field's label may hold what was typed elsewhere, or be named in the goal's quotes."""
        places = self._variables.secrets_in(label.text)
        for span in self._goal.quoted:
            if self._goal[span] == label.text.strip(": *") and self._variables.at(span) is None:
                return slot(self._variables.asked("data", span, "field"))
        for value, number in self._typed:
            is_own_label = value.text == own_value and value.words == label.words
            if len(value.text) > 2 and not is_own_label:
                places += [(span, number) for span in label.occurrences(value)]
        places += self._numbers(label.text, places)
        if len(label.text) <= _MAX_LABEL_CHARS:
            return substitute(label.text, places)
        cut = max((end for _, end in label.spans if end <= _MAX_LABEL_CHARS // 2), default=0)
        rest = self._variables.unasked("mention", label.text, "label")
        return substitute(label.text, [*places, ((cut, len(label.text)), rest)])

    def _without_numbers(self, text: str) -> str:
        return substitute(text, self._numbers(text, []))

    def _numbers(self, text: str, taken: Sequence[tuple[Span, int]]) -> list[tuple[Span, int]]:
        if not re.search(r"\d|-[A-Z]{7}", text) or _PERIOD.search(text):
            return []
        spans = [date.span for date in dates(text)]
        spans += [n.span() for n in _NUMBER.finditer(text) if not any(overlap(n.span(), s) for s in spans)]
        places = []
        for start, end in spans:
            if not any(overlap((start, end), span) for span, _ in taken):
                found = text[start:end]
                name = naming.name_by_kind(None, "", found).replace("text", "id")
                places.append(((start, end), self._variables.unasked("figure", found, name)))
        return places

    @staticmethod
    def _is_row_control(name: Text, role: str) -> bool:
        """Whether it is what every row has, such as Edit or "12 comments"."""
        lettered = " ".join(word for word in words(name.text) if not word.isdigit())
        if not lettered:
            return not name.words
        return vocabulary.is_control_name(lettered) or (role == "button" and len(name.words) == 1)

    def _asked_data(self, name: Text, role: str, *, is_data: bool) -> tuple[Span, int] | None:
        """The place in a name of something that was typed, or that the goal asks for."""
        for value, number in self._typed:
            is_telling = len(value.text) > 2 or value.words == name.words
            if is_telling and (span := next(name.occurrences(value), None)):
                return span, number
            if self._is_suggestion(name, role, value):
                return (0, len(name.text)), self._variables.unasked("mention", name.text, "suggestion")
        whole = (0, len(name.text))
        for span in self._goal.quoted:
            if self._goal[span] == name.text.strip():
                return whole, self._asked(span, role)
        if same := self._goal.same_date(name.text):
            return whole, self._variables.asked("data", same[0], "date")
        return self._shared_with_goal(name, role, is_data=is_data)

    def _is_suggestion(self, name: Text, role: str, typed: Text) -> bool:
        """Many lists of completions give their items no role."""
        is_item = role == "option" or (role in ("generic", "listitem", "menuitem") and self._follows_typing)
        is_control = len(typed.text) <= 2 and vocabulary.is_control_name(name.text)
        return is_item and not is_control and len(typed.text) > 1 and name.folded.startswith(typed.folded)

    def _shared_with_goal(self, name: Text, role: str, *, is_data: bool) -> tuple[Span, int] | None:
        goal = self._goal
        shared = name.longest_shared(goal)
        if shared is None:
            return None
        in_name, in_goal, count = shared
        is_whole = set(name.words) == set(Text(name[in_name]).words)
        if is_whole and (full := next(goal.occurrences(name), None)):
            in_name, in_goal = (name.spans[0][0], name.spans[-1][1]), full
        is_choice = role in vocabulary.CHOICE_ROLES
        if in_goal in goal.quoted or (is_whole and is_choice and in_goal[0] > 0):
            return in_name, self._asked(in_goal, role)
        if vocabulary.is_control_name(name[in_name]) or in_goal[0] == 0:
            return None
        mention = next((span for span in goal.mentions if overlap(span, in_goal)), None)
        if role == "button" and not mention and any(start == in_goal[1] + 1 for start, _ in goal.mentions):
            # As in "tracking number 5512": these words say what the value is.
            return None
        is_telling = is_whole or count > 1 or len(name[in_name]) > 2
        covers_mention = mention is not None and in_goal[0] <= mention[0] and mention[1] <= in_goal[1]
        is_capitalised = goal[in_goal][0].isupper() and role != "button"
        is_title = len(name.words) > 4 and count > 1 and role != "button"
        if (covers_mention and is_telling) or (is_data and (is_whole or count > 1 or is_capitalised)):
            return in_name, self._asked(mention if mention and not covers_mention else in_goal, role)
        if is_title or (is_whole and self._reads_as_data(name, in_goal, role)):
            return in_name, self._asked(in_goal, role)
        return None

    def _reads_as_data(self, name: Text, in_goal: Span, role: str) -> bool:
        """Whether the goal speaks of it as one of a kind: "by Kim", "in the books forum"."""
        before, after = self._goal.words_around(in_goal, (0, len(self._goal.text)))
        before = [word for word in before if word not in ("the", "a")]
        if role in ("button", "tab"):
            return False
        if before[-1:] in (["by"], ["named"], ["called"]) or role not in vocabulary.NAVIGATION_ROLES:
            return True
        is_placed = (
            before[-1:] in (["in"], ["from"]) and bool(after) and not vocabulary.is_control_word(after[0])
        )
        return is_placed or name.text[name.spans[0][0]].islower()

    def _asked(self, span: Span, role: str) -> int:
        return self._variables.asked("data", span, self._slot_name(span, role))

    def _slot_name(self, span: Span, role: str) -> str:
        listed = self._listed if role not in vocabulary.CHOICE_ROLES else None
        return self._variables.name_at(span) or listed or naming.name_by_kind(role, "", self._goal[span])

    def _unasked_data(self, name: Text, role: str) -> str:
        start = next((i for i, word in enumerate(words(name.text)) if word not in vocabulary.ROW_VERBS), 0)
        span = (name.spans[start][0] if start else 0, len(name.text))
        kind = naming.name_by_kind("row", "", name[span]).replace("row_name", self._listed or "item")
        half = len(name.words) // 2
        if half and not start and name.words[:half] == name.words[half:]:
            span = name.span_of(0, half)
        return self._framed(name, span, self._variables.unasked("data", name[span], kind), in_row=True)

    def _echo(self, name: Text, role: str) -> int | None:
        span = next(self._goal.occurrences(name), None) if role != "button" else None
        if span is None or span[0] == 0 or self._variables.at(span) is not None:
            return None
        return self._variables.asked("echo", span, self._slot_name(span, role))

    def _framed(self, name: Text, span: Span, number: int, *, in_row: bool) -> str:
        """Keeps the words around the data where they are the control's own, as in "Add {item} to cart"."""
        repeats = list(name.occurrences(Text(name[span])))
        if len(repeats) > 1 and len(name.words) == len(repeats) * len(words(name[span])):
            return substitute(name.text, [(one, number) for one in repeats])
        before, after = name.text[: span[0]], name.text[span[1] :]
        if not self._is_frame(before, in_row=in_row, opens=True):
            verb = WORD.search(before)
            before = f"{before[: verb.end()]} " if verb and verb[0].lower() in vocabulary.ROW_VERBS else ""
        if not self._is_frame(after, in_row=in_row, opens=False) or set(words(after)) & set(
            words(name[span])
        ):
            after = ""
        if after.count(")") > (before + after).count("("):
            after = ""
        return slots.escape(before) + slot(number) + slots.escape(after)

    def _is_frame(self, text: str, *, in_row: bool, opens: bool) -> bool:
        said = Text(text)
        if "[redacted:" in text or any(next(said.occurrences(value), None) for value, _ in self._typed):
            return False
        if vocabulary.is_control_name(text):
            return True
        rest = text[said.spans[0][0] + 1 :] if opens else text
        is_plain = rest == rest.lower() and not any(map(str.isdigit, text))
        return is_plain and not in_row and len(text.split()) <= _FRAME_WORDS
