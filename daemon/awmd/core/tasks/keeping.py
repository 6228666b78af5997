"""Which successes a task keeps as examples, so that its cost does not grow with its runs."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from awmd.core.tasks.context import VOTES, VOTES_FOR_A_SECOND_WAY, VOTES_FOR_A_SHORTCUT
from awmd.core.tasks.examples import Example
from awmd.core.tasks.identity import Gist, identity_of

MAX_EXAMPLES = 20
# Of wordings that have only one. Where every goal is in other words, most never come again.
MAX_SINGLE = 8


def standing(gists: Mapping[str, Gist], votes: Sequence[str]) -> object:
    """Which routes are in use, which dominates, and which have the votes for a second way or a shortcut.

    While that stays, a further vote decides nothing. Nor does any where there is only one route.
    """
    routes = {run: gist.route for run, gist in gists.items()}
    if len(set(routes.values())) == 1:
        return None
    counts = Counter(routes[run] for run in votes[-VOTES:] if run in routes)
    ranked = counts.most_common(2)
    (first, most), (_, second) = [*ranked, (None, 0), (None, 0)][:2]
    return (
        set(map(routes.get, votes)),
        first if most > 2 * second else None,
        second >= VOTES_FOR_A_SECOND_WAY,
        {route for route, count in counts.items() if count >= VOTES_FOR_A_SHORTCUT},
    )


def worth_keeping(examples: Sequence[Example], votes: Mapping[str, int]) -> list[Example]:
    """They are in the order of their times, and the last of them stays."""
    groups = defaultdict[object, list[Example]](list)
    for one in examples:
        identity = identity_of(one)
        groups[identity.wording if one.is_recorded else (identity.outline, identity.route)].append(one)
    single = [group[0] for group in groups.values() if len(group) == 1]
    if len(single) <= MAX_SINGLE and len(examples) <= MAX_EXAMPLES:
        return list(examples)
    among = single if len(single) > MAX_SINGLE else max(groups.values(), key=len)
    spare = min(
        among[:-1], key=lambda one: (one.source.is_checked, one.is_recorded, votes.get(one.source.run, 0) > 1)
    )
    return [one for one in examples if one is not spare]
