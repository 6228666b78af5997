"""Reads accessibility text, as Playwright's ARIA snapshot or BrowserGym's tree writes it.

Pages are most of a run's bytes, so each is searched once, and only distinct controls reach Python.
"""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import chain, islice
from operator import itemgetter

from awmd.core.model.evidence import PageDigest
from awmd.core.model.tool_snapshots import spelled_out
from awmd.core.model.walls import wall_of
from awmd.core.shared.nodes import read_node, unescape
from awmd.core.text import secrets
from awmd.core.text.redaction import Patterns, Redactor

# A digest lists these roles. It says nothing about any other, such as a row or a paragraph.
CONTROL_ROLES = frozenset(
    {
        *("link", "button", "textbox", "searchbox", "combobox", "listbox", "option", "checkbox", "radio"),
        *("switch", "slider", "spinbutton", "tab", "menuitem", "menuitemcheckbox", "menuitemradio"),
        *("treeitem", "columnheader", "disclosuretriangle"),
    }
)
FIELD_ROLES = frozenset({"textbox", "searchbox", "combobox", "spinbutton", "listbox", "slider"})
_TYPED_ROLES = frozenset({"textbox", "spinbutton"})
MAX_CONTROLS = 600
MAX_NAME_CHARS = 200
# Names are cut to their final length only after redaction, which must see a secret whole.
_MAX_RAW_NAME_CHARS = 800

Control = tuple[str, str]

_ROLES = (
    "li(?:nk|stbox)|button|option|c(?:heckbox|olumnheader|ombobox)|t(?:extbox|ab|reeitem)|radio"
    "|menuitem(?:checkbox|radio)?|s(?:earchbox|witch|lider|pinbutton)|DisclosureTriangle"
)
# Two patterns that begin with a literal are quicker than one that covers both. Few lines have no id.
_TREE_CONTROL = re.compile(rf"\] ((?:{_ROLES}) ['\"].*+)")
_TREE_CONTROL_WITHOUT_ID = re.compile(rf"\n\t*+ *+((?:{_ROLES}) ['\"].*+)")
_ARIA_CONTROL = re.compile(rf"- ('?(?:{_ROLES})(?![^ :\r\n]).*+)")
_ARIA_START = re.compile(r"^ *- '?[a-z]+(?:[ :]|\r?$)", re.MULTILINE)
_TREE_START = re.compile(r"^[\t ]*(?:RootWebArea|\[\w{1,40}\] \w+) ['\"]", re.MULTILINE)
# Most names need no unescaping and no tidying.
_PLAIN_CONTROL = re.compile(r"([a-z]++) '([!-&(-\[\]-~]{1,30}+(?: [!-&(-\[\]-~]{1,30}+){0,20}+)'")
_ROLE_OF_LINE = re.compile(r"(?:- '?|\[[^\]]{1,40}\] )?(\w+)")
_ROLE_AND_REST = re.compile(r"\s*(?:- '?|\[[^\]]{1,40}\] )?(\w*)(.*)")
_ATTRIBUTE = re.compile(r"\[[^\[\]]*+\]|\bvalue=")
_EXPANDED = re.compile(r"\[expanded\b|\bexpanded=")
_CHECKED = re.compile(r"\[checked\]|\bchecked='?(?i:true)")
_LETTERS = re.compile(r"[^\W\d_]+")
_VALUE = re.compile(r"""value=(?:'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)")|^(?: \[[^\]]*\])*: "?(.*?)"?\r?$""")
# Playwright writes the value of a field that has a placeholder on a line of its own, below the placeholder.
_FIELD_LINES = [
    re.compile(rf"({role}\b.*+)(?:(?<=[:\r])(?:\n *+- /placeholder(: .*+))?\n *+- text(: .*+))?")
    for role in sorted(_TYPED_ROLES)
]
_CUT_SHORT = re.compile(r"truncated|omitted|\n(?>[^\w\n]*?(?:\.\.\.|…))\W*+$", re.IGNORECASE)
_UNSEEN = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u202a-\u202e\u2066-\u2069\ufeff\ud800-\udfff]"
)
_MAX_LINE_CHARS = 6 * _MAX_RAW_NAME_CHARS
_MAX_CONTROL_LINES = 10 * MAX_CONTROLS
_MAX_TITLE_POSITION = 30_000
_MAX_ROW_CHARS = 8000
_MAX_DEPTH = 200
_MAX_LABEL_DISTANCE = 300
_LABEL_WORDS = 5
_MAX_PLACES = 4


def tidy(name: str) -> str:
    """One spelling for a name, whether it comes from a page or from a step's target."""
    name = name[:_MAX_LINE_CHARS]
    return shorten(
        " ".join((name if name.isprintable() else _UNSEEN.sub("", name)).split()), _MAX_RAW_NAME_CHARS
    )


def shorten(text: str, limit: int) -> str:
    """Cuts text that is still to be redacted, leaving no half word: half a secret is not recognised."""
    if len(text) <= limit:
        return text
    words = text[:limit].rsplit(None, 1)
    return words[0] if len(words) == 2 and len(words[0]) > limit // 2 else text[:limit]


def clip(text: str, limit: int) -> str:
    """Cuts redacted text, leaving no half mark."""
    if len(text) <= limit:
        return text
    mark = text.rfind("[redacted:", max(0, limit - 52), limit + 9)
    return text[: mark if mark >= 0 and text.find("]", mark) >= limit else limit].rstrip()


class Page:
    """One page, read once. Nothing in it is redacted yet."""

    def __init__(self, text: str) -> None:
        self.reported = text
        self.text = text = spelled_out(text)
        self._in_row: dict[str, bool] = {}
        start = text[:2000].removeprefix("\ufeff")
        self._is_tree = is_tree = bool(_TREE_START.search(start))
        self._is_known_format = is_tree or bool(_ARIA_START.search(start))
        patterns = (_TREE_CONTROL, _TREE_CONTROL_WITHOUT_ID) if is_tree else (_ARIA_CONTROL,)
        lines = list(dict.fromkeys(chain.from_iterable(pattern.findall(text) for pattern in patterns)))
        self._is_whole = len(lines) <= _MAX_CONTROL_LINES
        if not self._is_whole or max(map(len, lines), default=0) > _MAX_LINE_CHARS:
            lines = [line[:_MAX_LINE_CHARS] for line in lines[:_MAX_CONTROL_LINES]]
        # Each control, with a line on which it stands.
        self.controls: dict[Control, str] = dict(zip(map(_control, lines), lines, strict=True))
        if len(self.controls) > MAX_CONTROLS:
            self.controls, self._is_whole = dict(islice(self.controls.items(), MAX_CONTROLS)), False
        self._fields = [control for control in self.controls if control[0] in _TYPED_ROLES]
        titles = [*self._names_of("RootWebArea", start, 1), *self._names_of("heading", text, 2)]
        self.title = next(filter(None, titles), "")
        self.wall = wall_of(text, titles, self.controls, [name for _, name in self._fields])
        # What a digest shows, and so what has to be redacted.
        self.texts = [self.title, *map(itemgetter(1), self.controls)]

    def digest(self, changes: Mapping[str, str], trusted: bool = True) -> PageDigest:
        """`changes` holds those of `texts` that redaction or clipping altered."""
        controls = tuple(self.controls)
        if changes and not changes.keys().isdisjoint(self.texts):
            controls = tuple(dict.fromkeys((role, changes.get(name, name)) for role, name in controls))
        complete = trusted and self._is_known_format and self._is_whole and bool(controls)
        return PageDigest.model_construct(
            title=changes.get(self.title, self.title),
            controls=controls,
            complete=complete and not _CUT_SHORT.search(self.text[-120:]),
            wall=self.wall,
        )

    def filled_secrets(self) -> Iterator[tuple[str, str]]:
        """The value and kind of each secret field that shows what it holds."""
        may_show_one = not (self._is_tree and self._is_whole) or any(
            secrets.kind_of_field(name) for _, name in self._fields
        )
        return secrets_in_fields(self.text) if may_show_one else iter(())

    def labels_of(self, word: str) -> Iterator[str]:
        """For the first few places where a word stands, what the page calls it there."""
        position = -1
        for _ in range(_MAX_PLACES):
            position = self.text.find(word, position + 1)
            if position < 0:
                return
            if label := self._label_before(position):
                yield label

    def _label_before(self, position: int) -> str | None:
        """The few words before it on its line, or else those of the node before."""
        for line in reversed(self.text[max(0, position - _MAX_LABEL_DISTANCE) : position].split("\n")):
            role, rest = _ROLE_AND_REST.findall(line)[0]
            if said := _LETTERS.findall(_ATTRIBUTE.sub("", rest)):
                # "Forgot your password?" labels nothing.
                return None if role in ("link", "button") else " ".join(said[-_LABEL_WORDS:])
        return None

    def is_fold(self, role: str, name: str) -> bool:
        """Playwright marks a fold only while it is open, and BrowserGym always."""
        line = self.controls.get((role, name), "")
        return "expanded" in line and bool(_EXPANDED.search(read_node(line)[2]))

    def has_namesakes(self, role: str, name: str) -> bool:
        line = self.controls.get((role, name), "")
        return bool(line) and self.text.find(line) != self.text.rfind(line)

    def is_checked(self, role: str, name: str) -> bool | None:
        """None where the page does not single the control out."""
        if (role, name) not in self.controls or self.has_namesakes(role, name):
            return None
        line = self.controls[role, name]
        state = read_node(line)[2]
        # Like boxes in different states stand on different lines.
        if self.text.count(line.removesuffix(state)) > 1:
            return None
        return bool(_CHECKED.search(state))

    def is_in_row(self, role: str, name: str) -> bool:
        """Whether the control of that (tidy) name stands in data rows only."""
        if role in ("row", "cell", "gridcell", "rowheader", "article"):
            return True
        line = self.controls.get((role, name))
        if not line or role == "columnheader":
            return False
        if line not in self._in_row:
            self._in_row[line] = all(
                self._is_under_row(find(line)) for find in (self.text.find, self.text.rfind)
            )
        return self._in_row[line]

    def _is_under_row(self, position: int) -> bool:
        start, end, depth = max(0, position - _MAX_ROW_CHARS), position + 1, _MAX_DEPTH
        while depth and (line := _last_line_above(depth).match(self.text, start, end)):
            end, depth = line.start(1), len(line[1])
            role = _ROLE_OF_LINE.match(line[2])
            if role and role[1] in ("row", "article", "columnheader", "main"):
                return role[1] in ("row", "article")
        return False

    @staticmethod
    def _names_of(role: str, text: str, count: int) -> Iterator[str]:
        position = 0
        for _ in range(count):
            position = text.find(f"{role} ", position, _MAX_TITLE_POSITION)
            if position < 0:
                return
            start = position - 1 if text[position - 1 : position] == "'" else position  # YAML's quote
            yield _control(text[start : start + _MAX_LINE_CHARS].partition("\n")[0])[1]
            position += 1


def digest(text: str, patterns: Patterns = ()) -> PageDigest:
    """The redacted digest of a page that stands alone."""
    page = Page(text)
    return page.digest(changed_names(page.texts, Redactor(patterns).redact(page.texts)))


def secrets_in_fields(text: str) -> Iterator[tuple[str, str]]:
    """The value and kind of each secret field of a page, however many share a name."""
    for field in chain.from_iterable(pattern.finditer(text) for pattern in _FIELD_LINES):
        start = field.start() - text.endswith("'", 0, field.start())  # YAML's quote
        _, name, rest = read_node(text[start : field.end(1)][:_MAX_LINE_CHARS])
        kind = secrets.kind_of_field(tidy(name)) or secrets.kind_of_shown(tidy(field[2] or ""))
        child = field[3] if rest.rstrip().endswith(":") else None
        if kind and (found := _VALUE.search((child or rest)[:_MAX_LINE_CHARS])):
            value = unescape(found[1] or found[2] or found[3] or "")
            if secrets.can_be(value, kind):
                yield value, kind


def changed_names(names: list[str], redacted: list[str]) -> dict[str, str]:
    pairs = zip(names, redacted, strict=True)
    return {old: clip(new, MAX_NAME_CHARS) for old, new in pairs if old != new or len(new) > MAX_NAME_CHARS}


@lru_cache(maxsize=_MAX_DEPTH)
def _last_line_above(depth: int) -> re.Pattern[str]:
    """Gives the indent and the start of the last line that is indented by less."""
    return re.compile(rf"(?:(?s:.*)\n|\A)([\t ]{{0,{depth - 1}}}+)(\S.{{0,80}})")


@lru_cache(maxsize=8192)
def _control(line: str) -> Control:
    """Cached, because a site's menus stand on every one of its pages."""
    if plain := _PLAIN_CONTROL.match(line):
        return plain[1], plain[2]
    role, name, _ = read_node(line)
    return role, tidy(name)
