"""What goes into one call: workflows that are due, the ones most like them, and a few runs of each."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from awmd.core.induction.examples import Example, example_of
from awmd.core.induction.model.authoring import Authoring
from awmd.core.induction.model.briefing import Subject, section
from awmd.core.induction.model.changes import MAX_STEPS
from awmd.core.judging.transcript import BYTES_PER_TOKEN
from awmd.core.matching.steps import similarity, step_key
from awmd.core.model.evidence import JudgedRun
from awmd.core.model.workflows import Proposal, Source, Workflow
from awmd.core.site import state
from awmd.core.site.candidates import candidates_of
from awmd.core.site.summary import Standing
from awmd.core.text.words import telling_terms

# Of these ids, the successes that are still stored, with their pages.
ReadRuns = Callable[[Collection[str]], Mapping[str, JudgedRun]]

_RUNS_SHOWN = 3
_RELATED = 2
# Of 2: a point for the same steps, and one for the same words.
_RELATED_LIKENESS = 0.9
# Each takes a few hundred tokens of the answer.
_MAX_WORKFLOWS = 8


@dataclass
class Agenda:
    """All of it is for everyone, or all for one user."""

    owner: str | None = None
    subjects: dict[str, Subject] = field(default_factory=dict)
    text: str = ""

    @property
    def seen(self) -> list[Source]:
        return [example.source for subject in self.subjects.values() for example in subject.examples]


def agenda_for(authoring: Authoring, due: Sequence[str], read: ReadRuns, *, is_alone: bool = False) -> Agenda:
    """What it leaves of `due` stays due, unless it can never be shown."""
    agenda, room = Agenda(), authoring.options.model_induction_tokens * BYTES_PER_TOKEN
    for id in due:
        first = _subject(authoring, id, read, room)
        if not first:
            authoring.novelty.due.pop(id, None)
        elif not agenda.subjects or first.workflow.owner == agenda.owner:
            agenda.owner = first.workflow.owner
            related = () if is_alone else _related(authoring, first.workflow)
            for subject in filter(None, (first, *(_subject(authoring, one, read, room) for one in related))):
                text = f"{agenda.text}{section(subject)}\n\n"
                is_full = len(agenda.subjects) == _MAX_WORKFLOWS or len(text.encode()) > room + 2
                if is_full:
                    return agenda
                if subject.workflow.id not in agenda.subjects:
                    agenda.subjects[subject.workflow.id], agenda.text = subject, text
    return agenda


def _subject(authoring: Authoring, id: str, read: ReadRuns, room: int) -> Subject | None:
    current = authoring.current(id)
    if (
        not (current and current.workflow and current.workflow.kind == "workflow")
        or len(current.workflow.steps) > MAX_STEPS
    ):
        return None
    standing = authoring.site.ledger(state.STANDING, Standing).get(id)
    is_hidden = id in authoring.authored and authoring.authored[id].is_hidden
    examples = _telling_examples(current, read({source.run for source in current.sources}))
    subject = Subject(
        current.workflow, current.sources, examples, standing.score if standing else None, not is_hidden
    )
    fewer = (replace(subject, examples=examples[:count]) for count in range(len(examples), 0, -1))
    return next((one for one in fewer if len(section(one).encode()) <= room), None)


def _telling_examples(proposal: Proposal, runs: Mapping[str, JudgedRun]) -> list[Example]:
    """Each is the run that adds most to those before it: another user, and other words in its goal."""
    assert proposal.workflow
    left = [runs[source.run] for source in proposal.sources if source.run in runs and source.basis != "none"]
    chosen: list[JudgedRun] = []
    while left and len(chosen) < _RUNS_SHOWN:
        users, said = {run.user for run in chosen}, telling_terms(" ".join(run.goal for run in chosen))
        chosen.append(max(left, key=lambda run: (run.user not in users, len(telling_terms(run.goal) - said))))
        left.remove(chosen[-1])
    return [example_of(run) for run in chosen]


def _related(authoring: Authoring, workflow: Workflow) -> Iterator[str]:
    """By their steps or by their goals: one task may have been done in two ways."""
    keys, terms = set(map(step_key, workflow.steps)), _terms(workflow)
    hidden = {
        id: one.workflow
        for id, one in authoring.authored.items()
        if one.is_hidden and id in authoring.novelty.due
    }
    others = {id: one.workflow for id, one in candidates_of(authoring.site).items()} | hidden
    scored = [
        (
            similarity(workflow.steps, one.steps)
            + len(terms & _terms(one)) / (len(terms | _terms(one)) or 1),
            id,
        )
        for id, one in others.items()
        if one
        and id != workflow.id
        and one.owner == workflow.owner
        and not keys.isdisjoint(map(step_key, one.steps))
    ]
    return (id for likeness, id in sorted(scored, reverse=True)[:_RELATED] if likeness >= _RELATED_LIKENESS)


def _terms(workflow: Workflow) -> set[str]:
    return telling_terms(" ".join((*workflow.goals, *workflow.loose_goals)[:2]))
