"""How firmly a task holds to its way, and which runs can teach it nothing more."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from awmd.core.induction import tasks
from awmd.core.induction.catalogue import ESTABLISHED, MAX_LEAD, Task, Use
from awmd.core.induction.checking import ends_as_expected, reproduces
from awmd.core.induction.decisions import marks_of_request
from awmd.core.induction.drafts import Draft, draft_of
from awmd.core.induction.examples import Example
from awmd.core.induction.generalising import Induced
from awmd.core.matching.wordings import fixed_words, look_of
from awmd.core.model.evidence import JudgedRun, PageDigest
from awmd.core.model.workflows import Workflow
from awmd.core.text.digests import mark


def kind_of(example: Example) -> str:
    """The same for runs that differ only in the goal's values, and in the records that the agent chose."""
    draft = draft_of(example)
    steps = [
        (
            step.key,
            step.taken.is_pick or step.texts,
            step.taken.checked,
            step.taken.times,
            step.taken.is_on_page,
        )
        for step in draft.steps
    ]
    looks = [look_of(slot, [value.said]) for slot, value in draft.values.items()]
    answers = [(place.role, place.distance, place.headings) for place in example.answer_places]
    seen = example.is_checked, [draft.template(line) for line in example.appeared[:1]], answers
    shapes = [(one.most_words, one.kinds) for one in looks]
    return mark(repr((draft.fixed_words, example.task, steps, shapes, seen)))


def way_of(example: Example) -> str:
    return mark(*((step.key, step.group) for step in draft_of(example).steps))


def lead_against(task: Task, new: Example, kind: str, use: Use | None, known: Sequence[Example]) -> int:
    """The task's lead after a run that took another way."""
    if not new.is_checked and any(one.is_checked for one in known):
        return task.lead
    if use and new.at - use.at > tasks.FRESHER:
        return 0
    if len(known) <= tasks.MAX_ALIKE or (use and use.way == way_of(new)):
        return max(task.lead - 1, 0)
    # Agents that wander, each in a way of its own, show no better way.
    return task.lead if kind in task.known or task.lead <= ESTABLISHED else task.lead - 1


def with_settled(task: Task, induced: Induced, examples: Sequence[Example], literal_runs: int) -> Task:
    """With the wordings and the kinds of run that it has enough of to be admitted and to agree on a value."""

    def plentiful(drafts: Iterable[Draft], key: Callable[[Draft], str]) -> Iterator[tuple[str, list[Draft]]]:
        groups: dict[str, list[Draft]] = {}
        for draft in drafts:
            groups.setdefault(key(draft), []).append(draft)
        for name, group in sorted(groups.items(), key=lambda item: item[0]):
            independent = {one.example.voice for one in group if not one.example.source.followed}
            checked = {one.example.voice for one in group if one.example.is_checked}
            if len(independent) >= tasks.MAX_ALIKE or len(checked) >= literal_runs:
                yield name, group

    wordings = plentiful(induced.proven, lambda draft: mark(draft.fixed_words))
    kinds = plentiful(map(draft_of, examples), lambda draft: draft.example.kind)
    known = {kind: group[-1] in induced.route.followers for kind, group in kinds if kind}
    # One that only guides gains little by yet another wording, and each would be a version.
    if induced.has_pick and len(examples) >= tasks.MAX_EXAMPLES:
        known |= {way: True for way, _ in plentiful(induced.route.exact, lambda one: way_of(one.example))}
    return task.revised(settled=tuple(name for name, _ in wordings), known=known)


def confirms(run: JudgedRun, example: Example, kind: str, task: Task, workflow: Workflow) -> bool:
    """Whether the run took the task's way once more, and shows nothing that its examples have not."""
    last_page = run.page_at(run.final_page) or PageDigest()
    is_stronger = run.verdict.basis == "check" and not any(
        source.basis == "check" for proposal in task.proposals for source in proposal.sources
    )
    if task.lead < MAX_LEAD or is_stronger:
        return False
    is_known = task.known.get(kind) or task.known.get(way_of(example))
    if is_known and ends_as_expected(workflow, run) and not _may_lift_a_doubt(draft_of(example), workflow):
        return True
    # A run that shows an end or an answer, where the workflow knows none, may have something to add.
    if not (workflow.end or workflow.answer) and (last_page.appeared or last_page.answer_places):
        return False
    binding = reproduces(workflow, run) if task.settled else None
    return binding is not None and mark(fixed_words(binding.wording or "")) in task.settled


def _may_lift_a_doubt(draft: Draft, workflow: Workflow) -> bool:
    said = {mark(value.said) for value in draft.values.values()}
    return any(slot.only not in (None, *said) for slot in workflow.slots) or bool(
        workflow.doubts and set(workflow.doubts).intersection(marks_of_request(draft))
    )
