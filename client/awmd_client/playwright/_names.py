"""Whether a served name fits one on the page. The daemon has the same rules, held equal by tests/vectors."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from awmd_client._memory import fill
from awmd_client._passwords import MARKER
from awmd_client._shared.templates import CUT, fits, fold, holds
from awmd_client._shared.templates import names as slots_in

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
    # Whether a name's other numbers may be counts, which come and go.
    has_counts: bool = True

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
        is_given = bool(slots_in(template)) or holds(self.goal, bound)
        rank = self._rank_of_given if is_given else self._rank_of_sites_own
        by_name = {name: 1 if name == bound else rank(template, bound, name) for name in set(names)}
        return [by_name[name] for name in names]

    def _rank_of_given(self, template: str, bound: str, name: str) -> int:
        """What the goal gives keeps its signs and punctuation: "age < 18" is not "age > 18"."""
        if fold(name) in (fold(bound), fold(self.bind(template.strip(CUT)))):
            return 2
        if not slots_in(template):
            # The goal may say "inbox" by chance, of a link that has since gained a count.
            return 0 if _has_marks(bound) else self._rank_of_sites_own(template, bound, name)
        own_numbers = {word for word in words(fill(template, defaultdict(str))) if word.isdecimal()}
        return 3 * fits(
            template,
            name,
            self.arguments,
            any_count=self.has_counts and own_numbers.isdisjoint(words(self.goal)),
        )

    def _rank_of_sites_own(self, template: str, bound: str, name: str) -> int:
        if plain(name) == plain(bound):
            # "Pay $30" is not "Pay €30".
            return 2 * (self.has_counts or not re.search(r"\d", bound) or fold(name) == fold(bound))
        return self._is_like(template, bound, name) * (3 + _has_other_shape(bound, name))

    def _is_like(self, template: str, bound: str, name: str) -> bool:
        if MARKER.fullmatch(template):
            # A field that is named by an example, such as you@example.com, which was redacted like any other.
            return bool((_EMAIL if template.startswith("[redacted:email") else _NUMBER).fullmatch(name))
        if CUT in template:
            in_words = CUT.join(" ".join(words(one)) for one in template.split(CUT))
            return fits(template, name, {}) or bool(words(template) and fits(in_words, plain(name), {}))
        kept = [word for word in words(bound) if not word.isdecimal() or word in words(self.goal)]
        others = [word for word in words(name) if not word.isdecimal() or word in kept]
        return self.has_counts and without_counts(name) == without_counts(bound) and kept == others


def _has_marks(text: str) -> bool:
    return fold(text) != plain(text)


def _has_other_shape(bound: str, name: str) -> bool:
    return CUT not in bound and not MARKER.fullmatch(bound) and len(words(bound)) != len(words(name))


@lru_cache(maxsize=16_384)
def without_counts(text: str) -> str:
    return " ".join(word for word in words(text) if not word.isdecimal()) or plain(text)
