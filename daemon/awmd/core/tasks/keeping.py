"""Which successes a task keeps as examples, so that its cost does not grow with its runs."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence

from awmd.core.model.evidence import JudgedRun
from awmd.core.model.proposals import Source, independent
from awmd.core.model.workflows import Workflow
from awmd.core.retrieval.asks import Ask, Binding
from awmd.core.retrieval.binding import AMBIGUOUS, bind
from awmd.core.shared.contracts import misfit
from awmd.core.shared.urls import start_values
from awmd.core.tasks.context import VOTES, VOTES_FOR_A_SECOND_WAY, VOTES_FOR_A_SHORTCUT
from awmd.core.tasks.examples import Example
from awmd.core.tasks.identity import Gist, identity_of

_MAX_EXAMPLES = 20
# Of wordings that have only one. Where every goal is in other words, most never come again.
_MAX_SINGLE = 8
# Until a contract has so many, each success is kept, for its way and for its values.
_ENOUGH_FOR_A_CONTRACT = 5
_LONGEST_GAP = 64


def adds_nothing_to_contract(
    workflow: Workflow, examples: Sequence[Example], run: JudgedRun, new: Example
) -> bool:
    """The task runs alone in the goal's own words, and did or could have done all this, in as few steps."""
    by_words = bind(workflow, Ask(run.goal, user=run.user))
    binding = bind(workflow, Ask.of(run))
    memory = run.memory
    if (
        not binding
        or binding.why_not
        or not binding.case.contract
        or not (by_words or run.task == workflow.task)
    ):
        return False
    if memory and (memory.stops or memory.replayed == workflow.id):
        return not (memory.stops or memory.healed)
    values = {**start_values(new.start_url), **binding.values}
    fits = all(
        any(not misfit(rule, write, values) for write in new.writes) for rule in binding.case.contract.writes
    )
    return fits and len(examples) >= _ENOUGH_FOR_A_CONTRACT and len(new.steps) >= len(binding.workflow.steps)


def repeated_by(
    new: Example,
    examples: Sequence[Example],
    gists: Mapping[str, Gist],
    enough: int,
    suffice: Callable[[Sequence[Source]], bool],
) -> Example | None:
    """The latest of enough examples with its wording and its steps, if it has nothing to add to them."""
    ours = identity_of(new).gist
    alike = [
        one
        for one in examples
        if one.is_recorded == new.is_recorded and gists.get(one.source.run, ())[:2] == ours[:2]
    ]
    # A full task would only drop another route's example for it, and take that in again next time.
    has_enough = len(alike) >= enough or (_is_full(examples) and alike)
    return alike[-1] if has_enough and _adds_no_evidence(new, alike, gists, suffice) else None


def reworded_by(
    new: Example,
    examples: Sequence[Example],
    gists: Mapping[str, Gist],
    suffice: Callable[[Sequence[Source]], bool],
) -> Example | None:
    """The latest example with its steps, if it would only replace one wording that came once by another."""
    ours = identity_of(new).gist
    unrecorded = [one for one in examples if not one.is_recorded and one.source.run in gists]
    outlines = Counter(gists[one.source.run].outline for one in unrecorded)
    if ours.outline in outlines or list(outlines.values()).count(1) < _MAX_SINGLE:
        return None
    alike = [one for one in unrecorded if gists[one.source.run].route == ours.route]
    return alike[-1] if alike and _adds_no_evidence(new, alike, gists, suffice) else None


def _adds_no_evidence(
    new: Example,
    alike: Sequence[Example],
    gists: Mapping[str, Gist],
    suffice: Callable[[Sequence[Source]], bool],
) -> bool:
    """Neither of whose the steps are, nor of which texts are constant, nor that they work."""
    users = {one.source.user for one in alike}
    texts = {gists[one.source.run].own_texts for one in alike}
    sources = [one.source for one in alike]
    if new.source.is_checked:
        is_wanted = not any(one.is_checked for one in sources)
    else:
        is_wanted = not suffice(sources) and new.source in independent([*sources, new.source])
    return (
        (len(users - {None}) > 1 or new.source.user in users)
        and (len(texts) > 1 or texts == {identity_of(new).gist.own_texts})
        and not is_wanted
    )


def has_new_value(binding: Binding, examples: Sequence[Example]) -> bool:
    """A value that is unlike those seen is given to no slot, until an example has had its like."""
    # All of a full task's examples have not settled it, so one more will not.
    if binding.why_not == AMBIGUOUS and _is_full(examples):
        return False
    needed = (slot for slot in binding.values if slot in binding.workflow.parameters)
    return any(slot not in binding.arguments for slot in needed)


def _is_full(examples: Sequence[Example]) -> bool:
    return len(examples) >= _MAX_EXAMPLES


def is_worth_a_try(repeats: int) -> bool:
    """Whether to learn from the latest of so many runs that were like a task's examples, and may add to them.

    Learning a task anew is the dearest thing that a run can cause, so the gaps double.
    """
    return repeats.bit_count() == 1 or not repeats % _LONGEST_GAP


def may_repair(tries: int) -> bool:
    """Any success may show the way through a changed site, until all the examples could have been renewed."""
    return tries <= _MAX_EXAMPLES or is_worth_a_try(tries)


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
    if len(single) <= _MAX_SINGLE and len(examples) <= _MAX_EXAMPLES:
        return list(examples)
    among = single if len(single) > _MAX_SINGLE else max(groups.values(), key=len)
    spare = min(
        among[:-1], key=lambda one: (one.source.is_checked, one.is_recorded, votes.get(one.source.run, 0) > 1)
    )
    return [one for one in examples if one is not spare]
