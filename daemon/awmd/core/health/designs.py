"""Whether two revisions' contracts are for different designs of a site, and not one a refinement."""

from collections.abc import Iterator

from awmd.core.matching.wordings import fixed_words
from awmd.core.model.workflows import Case, Workflow
from awmd.core.shared.contracts import Contract, FieldRule
from awmd.core.shared.evidence import digest


def counterpart(case: Case, workflow: Workflow) -> Case | None:
    """Its case for one of the same wordings, and the same owner's before any other."""
    wordings = _wordings(case)
    alike = (one for one in workflow.cases if one.contract and wordings & _wordings(one))
    return min(alike, key=lambda one: one.owner != case.owner, default=None)


def conflict(one: Contract, other: Contract) -> bool:
    """Whether one wants a field that the other does not know, or another constant in it."""
    ours, theirs = _fields(one), _fields(other)
    if any(not (ours | theirs)[key].optional for key in ours.keys() ^ theirs.keys()):
        return True
    pairs = ((_constants(ours[key]), _constants(theirs[key])) for key in ours.keys() & theirs.keys())
    return any(was and now and was.isdisjoint(now) for was, now in pairs)


def refuses(workflow: Workflow, other: Workflow) -> bool:
    """Whether, for some wording, none of its ways would send the write that `other` expects."""
    pairs = ((case.contract, counterpart(case, workflow)) for case in other.cases)
    return any(
        all(conflict(one, expected) for one in _contracts(own)) for expected, own in pairs if expected and own
    )


def _wordings(case: Case) -> set[object]:
    return {fixed_words(goal) for goal in case.goals or [""]}


def _contracts(case: Case) -> Iterator[Contract]:
    return filter(None, (way.contract or case.contract for way in case.ways))


def _fields(contract: Contract) -> dict[tuple[int, str, str], FieldRule]:
    """Without those whose names follow the goal, since slots may be renamed."""
    return {
        (at, write.method, field.name): field
        for at, write in enumerate(contract.writes)
        for field in write.fields
        if "{" not in field.name
    }


def _constants(field: FieldRule) -> set[str]:
    """Either revision may hold only a constant's digest."""
    texts = (source.text or "" for source in field.sources if source.kind == "same")
    return {one for text in texts for one in (text, digest(text))}
