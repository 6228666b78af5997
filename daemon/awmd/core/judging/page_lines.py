"""A page as lines for a model to read, ranked by their bearing on a task.

Few of a page's lines matter, so it is searched whole, and only what is found is scored.
"""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain

from awmd.core.model.pages import shorten

LINE_CHARS = 240
WORD = re.compile(r"\w{3,}")
_MAX_PAGE_CHARS = 2_000_000
_MAX_LINES = 20_000
_MAX_RAW_LINE_CHARS = 4 * LINE_CHARS
_REFERENCE = re.compile(r" \[(?:ref|cursor)=[^\]\n]{0,40}\]")
# A line's text, without its indent and id. Bare roles and addresses say nothing, and are passed over.
_LINE = re.compile(
    r"""\n(?: (?:[^\S\n]++(?:-\ |\[\w{1,40}\]\ )?+|-\ |\[\w{1,40}\]\ ) (?!\w++(?:\ '')?:?[^\S\n]*$|/url:)
            | (?![^\S\n]|-\ |\[\w{1,40}\]\ ) ) (.++)""",
    re.MULTILINE | re.VERBOSE,
)
_TELLING_ROLE = re.compile(r"'?(?:alert|status|dialog|heading|RootWebArea)\b")
_TELLING_STATES = ("value=", "checked", "selected")


def readable_lines(page: str) -> list[str]:
    text = "\n".join(["", *page[:_MAX_PAGE_CHARS].splitlines()[:_MAX_LINES]])
    lines = [""]
    for line in _LINE.findall(_REFERENCE.sub("", text)):
        line = shorten(line, _MAX_RAW_LINE_CHARS).rstrip()
        said = line.removeprefix("StaticText ")
        repeats_parent = said != line and said[1:-1] in lines[-1]
        if said and not repeats_parent:
            lines.append(said)
    return lines[1:]


def by_relevance(lines: Sequence[str], words: set[str]) -> list[int]:
    """The lines' numbers, best first. A word counts for less the more lines have it."""
    lowered = [line.lower() for line in lines]
    hits = {index: words.intersection(WORD.findall(lowered[index])) for index in _holding(lowered, words)}
    spread = Counter(chain.from_iterable(hits.values()))
    scores = {index: sum(spread[word] ** -0.5 for word in found) for index, found in hits.items() if found}
    telling = {index for index, match in enumerate(map(_TELLING_ROLE.match, lines)) if match}
    for index in telling | _holding(lines, _TELLING_STATES):
        scores[index] = scores.get(index, 0) + 1
    # A value often stands beside the line that names it. The best neighbour is written last.
    near = [0.0] * len(lines)
    for index in sorted(scores, key=scores.__getitem__):
        for neighbour in range(max(0, index - 1), min(len(lines), index + 4)):
            near[neighbour] = scores.get(neighbour, 0) + scores[index] / 2
    return sorted(range(len(lines)), key=near.__getitem__, reverse=True)


def _holding(lines: Sequence[str], parts: Iterable[str]) -> set[int]:
    """The numbers of the lines in which any of the parts stands."""
    text, ends = "\n".join(lines), list(accumulate(len(line) + 1 for line in lines))
    holding = set()
    for part in parts:
        position = text.find(part)
        while position >= 0:
            index = bisect(ends, position)
            holding.add(index)
            position = text.find(part, ends[index])
    return holding
