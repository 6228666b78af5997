"""The wordings of a task: those that may run it alone, and those that only give it arguments."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from awmd.core.induction.drafts import Draft
from awmd.core.induction.fields import Fields
from awmd.core.induction.routes import Route
from awmd.core.matching.steps import common, differences
from awmd.core.matching.wordings import MAX_GOAL_CHARS, OTHER, fixed_words, wording_of
from awmd.core.text import slots
from awmd.core.text.secrets import REDACTED
from awmd.core.text.words import tokens

MAX_WORDINGS = 32
# Two wordings are one template where they share this much.
_SHARED_TOKENS = 0.6
_MAX_TOKENS = 120
_COMPARED_WITH = 3


def wordings(
    route: Route, proven: Sequence[Draft], everyone: Sequence[Draft], fields: Fields
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The exact ones and the loose ones, oldest first."""
    groups: dict[str, list[Draft]] = {}
    for draft in sorted(everyone, key=lambda draft: draft.example.at):
        # A value that this run found in its field is no part of a wording.
        if draft in route.exact and draft not in proven and any(map(draft.gives_values_of, proven)):
            continue
        groups.setdefault(_wording(draft, fields), []).append(draft)
    known = {fixed_words(wording) for wording, drafts in groups.items() if not set(drafts).isdisjoint(proven)}
    exact, loose = [], []
    for wording, drafts in groups.items():
        alike = [draft for draft in everyone if draft.fixed_words == drafts[0].fixed_words]
        if not fields.is_shared(alike) or not any(fixed_words(wording)):
            continue
        if _is_attested(
            [draft for draft in drafts if draft in proven and _gives_all(draft, wording, fields)]
        ):
            exact.append(wording)
        elif not set(drafts).isdisjoint(route.followers) or fixed_words(wording) not in known:
            is_trusted = _is_attested(drafts) or not any(one.example.is_checked for one in everyone)
            loose += [wording] * is_trusted
    exact = list({(fixed_words(one), tuple(slots.names(one))): one for one in reversed(exact)}.values())[::-1]
    loose += _templates(
        {wording: drafts for wording, drafts in groups.items() if drafts[0] in route.followers}, fields
    )
    return tuple(exact[:MAX_WORDINGS]), tuple(one for one in dict.fromkeys(loose) if one not in exact)[
        :MAX_WORDINGS
    ]


def within(
    used: set[str], exact: Sequence[str], loose: Sequence[str]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """A wording that gives a value which no step uses may ask for more than the steps do."""
    kept = tuple(wording for wording in exact if used.issuperset(slots.names(wording)))
    opened = (
        slots.replace(wording, {name: OTHER for name in slots.names(wording) if name not in used})
        for wording in (*loose, *exact)
        if wording not in kept
    )
    return kept, tuple(dict.fromkeys(opened))[:MAX_WORDINGS]


def in_earlier_order(earlier: Sequence[str], wordings: Sequence[str]) -> tuple[str, ...]:
    """Examples come and go, and a change of order alone would be a new version."""
    return tuple(dict.fromkeys([*(one for one in earlier if one in wordings), *wordings]))


def _wording(draft: Draft, fields: Fields) -> str:
    """What redaction hid, and no step used, may be anything."""
    if draft in fields.own:
        wording = fields.renamed(draft, draft.wording)
    else:
        wording = slots.replace(draft.wording, dict.fromkeys(draft.values, OTHER))
    return REDACTED.sub(OTHER, wording)


def _gives_all(draft: Draft, wording: str, fields: Fields) -> bool:
    is_whole = len(draft.example.goal) < MAX_GOAL_CHARS - 100 and OTHER not in wording
    return is_whole and set(slots.names(wording)) == fields.own[draft].keys()


def _is_attested(drafts: Sequence[Draft]) -> bool:
    """One unchecked run may be wrong about what its goal asked for, unless an executor saw the end too."""
    examples = [draft.example for draft in drafts]
    is_sure = any(one.is_checked or (one.was_called and one.source.basis == "model") for one in examples)
    return is_sure or len({one.voice for one in examples}) > 1


def _templates(groups: dict[str, list[Draft]], fields: Fields) -> Iterator[str]:
    """Where two goals of the task differ in a stretch that no step uses, any goal may."""
    listed = sorted(groups)
    for at, wording in enumerate(listed[:MAX_WORDINGS]):
        for other in listed[max(0, at - _COMPARED_WITH) : at]:
            if fields.is_shared(groups[wording] + groups[other]) and (template := _template(wording, other)):
                yield template


@lru_cache(maxsize=4096)
def _template(wording: str, other: str) -> str | None:
    ours, theirs = _pieces(wording), _pieces(other)
    if max(len(ours), len(theirs)) > _MAX_TOKENS:
        return None
    pairs = common([text for text, _, _ in ours], [text for text, _, _ in theirs])
    gaps = differences(pairs, len(ours), len(theirs))
    differing = [ours[at][0] for gap, _ in gaps for at in gap] + [
        theirs[at][0] for _, gap in gaps for at in gap
    ]
    is_alike = len(pairs) >= _SHARED_TOKENS * max(len(ours), len(theirs))
    if not (is_alike and gaps and all(one and two for one, two in gaps)) or any(map(slots.names, differing)):
        return None
    places = {(ours[gap.start][1], ours[gap.stop - 1][2]): "-" for gap, _ in gaps}
    marked = wording_of(wording, places)
    return slots.fill(marked, {"-": OTHER})


def _pieces(wording: str) -> list[tuple[str, int, int]]:
    """Its tokens, with each slot as one."""
    pieces, position = [], 0
    literals, names = slots.split(wording)
    for literal, name in zip(map(slots.escape, literals), [*names, None], strict=True):
        pieces += [(token.text, position + token.start, position + token.end) for token in tokens(literal)]
        position += len(literal)
        if name:
            pieces.append((f"{{{name}}}", position, position + len(name) + 2))
            position += len(name) + 2
    return pieces
