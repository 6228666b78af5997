"""Whether a served name fits one on the page."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from .secret_kinds import REDACTED
from .templates import CUT, SLOT, fits, fold, holds
from .templates import names as slots_in
from .words import plain, without_counts, words

_EMAIL = re.compile(r"[^\s@]+@[^\s@]+")
_NUMBER = re.compile(r"[\d ().+-]{7,}")
_PART = re.compile(r"(?:^|; )(label|row|dialog|section|part|icon|position): ?")


def fill(template: str, arguments: Mapping[str, str]) -> str:
    """Plain text. Raises KeyError, naming the slot, for one with no argument."""
    return SLOT.sub(lambda token: arguments[token[1]] if token[1] else token[0][0], template)


def context_parts(context: str | None) -> list[tuple[str, str]]:
    """A context from another recorder is free text, and has no kind."""
    free, *pairs = _PART.split(context or "")
    return [("", free)] * bool(free.strip()) + list(zip(pairs[::2], pairs[1::2], strict=True))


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
        if REDACTED.fullmatch(template):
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
    return CUT not in bound and not REDACTED.fullmatch(bound) and len(words(bound)) != len(words(name))
