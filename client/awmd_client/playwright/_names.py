"""Whether a served name fits one on the page. The daemon has the same rules, held equal by tests/vectors."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from awmd_client._memory import fill, slots_in
from awmd_client._passwords import MARKER

# At either end of a name, it stands for any further words.
CUT = "…"

# Scripts in which a space does not end a word. Each of their characters counts as one.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff"
# With accents and vowel signs, which `\w` leaves out.
_LETTER = rf"(?:[^\W_{_UNSPACED}]|[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff])"
# A sign belongs to its word: -5 is not 5, and neither A- nor C++ is a bare letter.
_WORD = re.compile(
    rf"(?:(?<!{_LETTER})[-+](?=\d))?{_LETTER}+(?:[-+#]{{1,2}}(?![-+#]|{_LETTER}))?|[{_UNSPACED}]"
)
_EMAIL = re.compile(r"[^\s@]+@[^\s@]+")
_NUMBER = re.compile(r"[\d ().+-]{7,}")


@lru_cache(maxsize=16_384)
def words(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(unicodedata.normalize("NFKC", text).casefold().replace("\u2212", "-")))


@lru_cache(maxsize=16_384)
def plain(text: str) -> str:
    """Without letter case, punctuation and icon glyphs, unless those are all that it has."""
    return " ".join(words(text)) or text.strip()


def mentions(sentence: str, text: str) -> bool:
    return f" {plain(text)} " in f" {plain(sentence)} "


@dataclass(frozen=True)
class Reading:
    """What served text is read with: the slots' arguments, and the goal, whose numbers are no counts."""

    arguments: Mapping[str, str] = field(default_factory=dict)
    goal: str = ""

    def bind(self, template: str) -> str:
        return fill(template, self.arguments)

    def can_bind(self, template: str) -> bool:
        return all(slot in self.arguments for slot in slots_in(template))

    def fitting(self, template: str, names: Sequence[str]) -> list[int]:
        """The indexes of the names that fit best."""
        ranks = self.ranks(template, names)
        best = min(filter(None, ranks), default=0)
        return [index for index, rank in enumerate(ranks) if rank == best > 0]

    def ranks(self, template: str, names: Sequence[str]) -> list[int]:
        """1 for the very text, 2 for the same words, 3 for a looser fit, 4 for one that has gained
        or lost a count, and 0 for none.
        """
        bound = self.bind(template)
        wanted = plain(bound)
        by_name = {
            name: 1
            if name == bound
            else 2
            if plain(name) == wanted
            else self._is_like(template, bound, name) * (3 + _has_other_shape(bound, name))
            for name in set(names)
        }
        return [by_name[name] for name in names]

    def _is_like(self, template: str, bound: str, name: str) -> bool:
        if MARKER.fullmatch(template):
            # A field that is named by an example, such as you@example.com, which was redacted like any other.
            return bool((_EMAIL if template.startswith("[redacted:email") else _NUMBER).fullmatch(name))
        if words(bound) and (template.startswith(CUT) or template.endswith(CUT)):
            ours, theirs = f" {plain(bound)} ", f" {plain(name)} "
            if not template.endswith(CUT):
                return theirs.endswith(ours)
            return ours in theirs if template.startswith(CUT) else theirs.startswith(ours)
        return without_counts(name) == without_counts(bound) and self._differ_in_counts(template, name)

    def _differ_in_counts(self, template: str, name: str) -> bool:
        ours, theirs, slots = words(self.bind(template)), words(name), slots_in(template)
        given = {*words(self.goal), *(word for slot in slots for word in words(self.arguments[slot]))}
        if slots:
            # Word for word, or the value "Report" would fit "Report 2".
            return len(ours) == len(theirs) and all(
                one == other or (one.isdecimal() and other.isdecimal() and one not in given)
                for one, other in zip(ours, theirs, strict=True)
            )
        kept = [word for word in ours if not word.isdecimal() or word in given]
        return kept == [word for word in theirs if not word.isdecimal() or word in kept]


def _has_other_shape(bound: str, name: str) -> bool:
    return CUT not in bound and not MARKER.fullmatch(bound) and len(words(bound)) != len(words(name))


@lru_cache(maxsize=16_384)
def without_counts(text: str) -> str:
    return " ".join(word for word in words(text) if not word.isdecimal()) or plain(text)
