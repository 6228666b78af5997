"""Every move that a page allows, scored by its fit to the goal.

A score is a log-odds: a control that has nothing to do with the goal scores 0, and each point
makes a move e times as likely to be drawn.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import unquote, urldefrag, urlsplit

from awmd_client.playwright import Control, View
from examples.agent.goal import FILLER, Goal, Value, mentions, plain, words

# A move that scores this much is one that the goal plainly asks for.
PLAIN_FIT = 8.0
# A word that nothing marks as a value is tried less often than the form is handed in.
_GUESS = 5.0

_COMMITS = frozenset(words("submit save ok confirm yes apply done finish continue next send go search login"))
_DESTROYS = frozenset(words("delete logout unpublish deactivate disable discard reset revoke cancel"))
_UNTICKS = frozenset(words("uncheck untick deselect disable deactivate off"))
_REPEATS = frozenset(words("confirm confirmation verify repeat again retype"))
_TEXT_ROLES = ("textbox", "searchbox", "combobox", "spinbutton")
_SHAPES = {"email": r".+@.+", "number": r"-?[\d.]+", "date": r"\d{4}-\d\d-\d\d", "url": r"\w+://.+"}


@dataclass(frozen=True)
class Move:
    action: str
    control: Control | None
    value: str | None = None
    score: float = 0.0


def caption(control: Control) -> str:
    return control.name if plain(control.name) else control.label


def commits(move: Move) -> bool:
    """Whether it looks like handing a form in."""
    control = move.control
    if move.action != "click" or not control or control.href or control.expanded is not None:
        return move.action == "press"
    in_form = control.kind == "submit" and control.submits is not None
    return in_form or bool(_COMMITS.intersection(words(caption(control))))


def unasked_harm(goal: Goal, text: str) -> bool:
    harms = _DESTROYS.intersection(words(text))
    return bool(harms) and not harms & goal.words


def _is_search(control: Control) -> bool:
    return control.role == "searchbox" or words("search")[0] in words(caption(control))


def _key(view: View, move: Move) -> tuple[object, ...]:
    control = move.control
    identity = (control.role, caption(control), control.row[:2], control.dialog) if control else ()
    return urlsplit(view.url).path, move.action, *identity


@dataclass
class Trail:
    """What the agent remembers of its own run."""

    tried: Counter[tuple[object, ...]] = field(default_factory=Counter)
    visits: Counter[str] = field(default_factory=Counter)
    # The goal's values that have been typed, chosen, clicked or gone to, in plain form.
    used: set[str] = field(default_factory=set)
    # The links that each menu has shown.
    behind: dict[str, set[str]] = field(default_factory=dict)
    # Whether a form holds changes that have not been handed in.
    unsaved: bool = False
    # That form, by the name of its default button.
    form: str | None = None
    # Menus and other buttons that have been used, on whatever page.
    pressed: set[str] = field(default_factory=set)
    # The menus of the first page, which are the site's and not one page's own.
    site_menus: set[str] | None = None
    last: tuple[View, Move] | None = None

    def note(self, view: View, move: Move) -> None:
        self.tried[_key(view, move)] += 1
        if self.site_menus is None:
            self.site_menus = {caption(control) for control in view.controls if control.expanded is not None}
        if self.last and (menu := self.last[1].control) and menu.expanded is False:
            links = [{control.href for control in seen.controls} for seen in (view, self.last[0])]
            self.behind[caption(menu)] = links[0] - links[1]
        control = move.control
        if move.action == "click" and control:
            self.visits[control.href] += bool(control.href)
            if not control.href and not control.row and not commits(move):
                self.pressed.add(caption(control))
        elif control:
            self.form = control.submits
        if control and not _is_search(control):
            self.used.update(map(plain, filter(None, [move.value, caption(control), *control.row])))
        if move.action == "goto":
            self.used.add(plain(unquote(move.value or "")))
        leaves = commits(move) or move.action in ("back", "goto") or bool(control and control.href)
        self.unsaved = move.action in ("fill", "select", "check", "uncheck") or (self.unsaved and not leaves)
        self.last = view, move

    def has_used(self, goal: Goal) -> bool:
        """Every value of the goal."""
        used = " ".join(self.used)
        return all(mentions(used, value.text) for value in goal.values)


class Scorer:
    """Serves for one view."""

    def __init__(self, goal: Goal, view: View, trail: Trail) -> None:
        self._goal, self._view, self._trail = goal, view, trail
        self._usable = [control for control in view.controls if not control.disabled and not control.covered]
        self._fields = [
            c for c in self._usable if c.role in _TEXT_ROLES and c.kind != "select" and not c.readonly
        ]
        self._standing = {plain(c.value or "") for c in self._fields if not _is_search(c)}
        self._wanted_rows = {control.row for control in self._usable if self._row_is_wanted(control)}
        before = trail.last[0] if trail.last and trail.last[0].url == view.url else view
        self._old = {(control.role, control.name) for control in before.controls if not control.covered}

    def moves(self) -> list[Move]:
        entries = [move for control in self._usable for move in self._entries(control)]
        entries = [self._less_if_tried(move) for move in entries]
        # A form is handed in once nothing that the goal plainly asks for is left to enter.
        complete = all(move.score < PLAIN_FIT for move in entries)
        clicks = [self._click(control, complete) for control in self._usable if self._is_clicked(control)]
        return entries + [self._less_if_tried(move) for move in (*clicks, *self._others(complete))]

    def _less_if_tried(self, move: Move) -> Move:
        times = self._trail.tried[_key(self._view, move)]
        return Move(move.action, move.control, move.value, move.score - 6 * times)

    def _is_clicked(self, control: Control) -> bool:
        elsewhere = control.href and urlsplit(control.href)[:2] != urlsplit(self._view.url)[:2]
        entered = control in self._fields or control.kind in ("select", "checkbox", "radio", "file")
        return not (elsewhere or entered)

    def _entries(self, control: Control) -> Iterator[Move]:
        if control.kind == "select":
            yield from self._choices(control)
        elif control.kind in ("checkbox", "radio"):
            fit = max(self._name_fit(caption(control)), self._word_fit(control)) + self._row_fit(control)
            if not control.checked:
                yield Move("check", control, None, fit - 1)
            elif control.kind == "checkbox" and _UNTICKS & self._goal.words:
                yield Move("uncheck", control, None, fit + 1)
        elif control in self._fields:
            yield from self._fills(control)

    def _choices(self, control: Control) -> Iterator[Move]:
        named = [option for option in control.options if mentions(self._goal.text, option)]
        for option in named:
            if option != control.value:
                score = 5 + self._name_fit(option) / 2 + self._word_fit(control)
                yield Move("select", control, option, score - 5 * (plain(option) in self._trail.used))
        if control.required and not plain(control.value or "") and not named:
            # The form cannot be handed in without one, and the goal does not mind which.
            for option in [option for option in control.options if plain(option)][:1]:
                yield Move("select", control, option, PLAIN_FIT if self._trail.unsaved else 2)

    def _fills(self, control: Control) -> Iterator[Move]:
        for value in self._goal.values:
            if value.text != control.value:
                yield Move("fill", control, value.text, self._fill_fit(control, value))
        word = self._goal.word_after(caption(control))
        if word and not control.value and not any(mentions(value.text, word) for value in self._goal.values):
            yield Move("fill", control, word, 3 if _is_search(control) else PLAIN_FIT)
        elif self._is_left_empty(control):
            yield from (Move("fill", control, guess, _GUESS) for guess in self._goal.unmarked)

    def _is_left_empty(self, field: Control) -> bool:
        """Every marked value has been entered, and this field of the form still wants one."""
        is_in_form = self._trail.unsaved and field.submits == self._trail.form and not _is_search(field)
        return is_in_form and not field.value and self._trail.has_used(self._goal)

    def _fill_fit(self, control: Control, value: Value) -> float:
        label = set(words(caption(control), filler=True)) | {control.kind}
        cue = max((self._cue_fit(word, rank, label) for rank, word in enumerate(value.cues)), default=0)
        score = 3 + cue + value.quoted + self._row_fit(control)
        if control.name and label.isdisjoint(self._goal.words) and not _is_search(control):
            score -= 2  # The goal speaks of no such field.
        if shape := _SHAPES.get(control.kind):
            score += 3 if re.fullmatch(shape, value.text) else -12
        if _is_search(control):
            on_page = any(mentions(" ".join((c.name, *c.row)), value.text) for c in self._usable)
            return min(score, 6) - 4 * on_page - 4 * (plain(value.text) in self._trail.used)
        if plain(value.text) in self._standing | self._trail.used:
            repeats = _REPEATS & label and any(_REPEATS.isdisjoint(words(caption(c))) for c in self._fields)
            score -= 0 if repeats and cue else 5 if plain(value.text) in self._standing else 2
        elif not control.value:
            score += 1 + control.required + (control is next(c for c in self._fields if not c.value))
        untouched = not self._trail.tried[_key(self._view, Move("fill", control))]
        # As in `change "old" to "new"`.
        to_replace = untouched and any(other.text == control.value for other in self._goal.values)
        return score + (1 if to_replace else -2 if control.value else 0)

    @staticmethod
    def _cue_fit(word: str, rank: int, label: set[str]) -> float:
        if word not in label or (word in FILLER and (rank or len(label) > 3)):
            return 0
        return 6 - min(rank, 2)

    def _click(self, control: Control, complete: bool) -> Move:
        text, move = caption(control), Move("click", control)
        fit = 0 if text in self._trail.pressed else max(self._name_fit(text), self._word_fit(control))
        score = fit + self._row_fit(control)
        if commits(move):
            score += self._readiness(control) if complete else -4
        elif control.href:
            here = urldefrag(control.href).url == urldefrag(self._view.url).url
            score += bool(self._goal.words.intersection(words(urlsplit(control.href).path)))
            score += 1.5 - 6 * here - 4 * self._trail.visits[control.href] - 4 * self._trail.unsaved
        if control.expanded is not None or control.role == "tab":
            behind = self._trail.behind.get(text)
            explored = behind and all(self._trail.visits[href] for href in behind)
            score += -3 if control.expanded or explored or self._trail.unsaved else 2
            score += 4 * self._may_hide_the_goal(control)
        if (control.role, control.name) not in self._old:
            score += 2  # The last move brought it out.
        return Move("click", control, None, score - 8 * unasked_harm(self._goal, text))

    def _may_hide_the_goal(self, menu: Control) -> bool:
        """A page's own unopened menu, once the thing that the goal names has been reached."""
        trail = self._trail
        if trail.site_menus is None or menu.expanded is not False or menu.row or trail.unsaved:
            return False
        return caption(menu) not in trail.site_menus | trail.pressed and trail.has_used(self._goal)

    def _readiness(self, button: Control) -> float:
        """How far it is time to hand this button's form in."""
        searches = [control for control in self._fields if _is_search(control)]
        if _is_search(button) and searches and not any(control.value for control in searches):
            return -6
        if self._trail.unsaved:
            forms = {control.submits for control in self._usable if commits(Move("click", control))}
            return 6 if button.submits == self._trail.form or self._trail.form not in forms else -2
        # A form with nothing to enter asks whether to go ahead.
        asks = button.submits is not None and all(c.submits != button.submits for c in self._fields)
        return 5 if asks and self._word_fit(button) and self._trail.has_used(self._goal) else 0

    def _others(self, complete: bool) -> Iterator[Move]:
        if not self._trail.last:
            return
        view, last = self._trail.last
        if last.action != "back" and urldefrag(view.url).url != urldefrag(self._view.url).url:
            yield Move("back", None, None, 1)
        if last.action == "fill" and last.control and complete:
            has_button = any(commits(Move("click", control)) for control in self._usable)
            for control in self._fields:
                if control.value == last.value and not has_button:
                    yield Move("press", control, "Enter", 6)

    def _name_fit(self, text: str) -> float:
        """How plainly the goal names this very thing."""
        for rank, value in enumerate(v for v in self._goal.values if plain(v.text) not in self._trail.used):
            if plain(value.text) == plain(text):
                return 10 - min(rank, 1)
        if any(mentions(text, value.text) for value in self._goal.values):
            return 6
        return 7 if words(text) and mentions(self._goal.text, text) else 0

    def _word_fit(self, control: Control) -> float:
        own = set(words(caption(control)))
        shared = len(own & self._goal.words)
        return 2 + min(shared, 3) + 4 * shared / len(own) if shared else 0

    def _row_is_wanted(self, control: Control) -> bool:
        texts = [text for text in control.row if text != control.name]
        return any(mentions(text, value.text) for text in texts for value in self._goal.values)

    def _row_fit(self, control: Control) -> float:
        if control.row in self._wanted_rows:
            return 3
        # The same control stands in a row that the goal names.
        rivals = (c for c in self._usable if c.row in self._wanted_rows and c.role == control.role)
        return -4 if control.row and any(caption(c) == caption(control) for c in rivals) else 0
