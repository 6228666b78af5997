"""A success as it is kept for learning: the steps that it needed, each with its evidence."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from awmd.core.judging.sampling import source_of
from awmd.core.matching import needed
from awmd.core.matching.needed import TYPING
from awmd.core.matching.targets import context_parts
from awmd.core.model.evidence import JudgedRun, JudgedStep, Value
from awmd.core.model.proposals import Source
from awmd.core.model.steps import EXECUTOR_ACTIONS
from awmd.core.shared import urls
from awmd.core.shared.evidence import Evidence, Place, Write

MAX_STEPS = 100
# Their value is the agent's own text.
ENTERING = (*TYPING, "upload", "answer_dialog")
# Their value is the name of something on the page: an option, or a place to drop on.
CHOOSING = ("select", "drag")
TO_AN_ADDRESS = ("goto", "open_tab")
_MAX_PAGES_OWN_WRITES = 30
# An executor's stops that show that the site no longer does what a way or a contract says.
_AT_A_CHANGE = ("missing", "refused", "elsewhere", "unexpected")


class TakenStep(JudgedStep):
    evidence: Evidence = Evidence()
    # It only put something away, such as a cookie notice: the next step's target was there before it.
    only_dismisses: bool = False
    # Its own target was there afterwards too, as the button for a list's next page is.
    stays: bool = False
    # It stood in a row before the list was searched too, as "Edit" does.
    is_in_every_row: bool = False

    @property
    def is_entry(self) -> bool:
        return needed.is_entry(self)

    @property
    def has_own_text(self) -> bool:
        """An agent's own tool, such as one that takes notes, may be given anything."""
        return self.action in ENTERING or self.action not in EXECUTOR_ACTIONS

    @property
    def own_writes(self) -> list[Write]:
        """Those that it set off at once."""
        return [write for write in self.evidence.writes if not write.cause]

    @property
    def is_command(self) -> bool:
        """Its name says what is done, and not to what: it writes, and is a button or stands in a row."""
        return (
            bool(self.own_writes)
            and not self.is_entry
            and (self.role == "button" or self.has_namesakes or self.in_row)
        )


class Example(Value):
    source: Source
    goal: str
    task: str | None = None
    inputs: dict[str, str | tuple[str, ...]] = {}  # noqa: RUF012
    start_url: str = ""
    steps: tuple[TakenStep, ...] = ()
    final_url: str | None = None
    answer: str | None = None
    places: tuple[Place, ...] = ()
    # A recorder saw its requests, and they or its answer can be checked.
    is_recorded: bool = False
    # It was done after an executor had stopped in its task.
    is_rescue: bool = False

    @property
    def writes(self) -> list[Write]:
        return [write for step in self.steps for write in step.evidence.writes]


def can_be_checked(run: JudgedRun) -> bool:
    """Whether a recorder saw the requests of every step, and a write, a download or an answer's place."""
    seen = [step.evidence for step in run.steps]
    has_an_end = any(
        one and (one.download or any(write.cause != "page" for write in one.writes)) for one in seen
    )
    ends_writing = any(write.method != "GET" for one in seen[-1:] if one for write in one.writes)
    return None not in seen and bool(has_an_end or ends_writing or run.places)


def example_of(run: JudgedRun) -> Example:
    addresses = (*(step.url for step in run.steps), run.final_url)
    stops = (*run.memory.stops, *run.memory.misses) if run.memory else ()
    return Example(
        source=source_of(run),
        goal=run.goal,
        task=run.task,
        inputs=run.inputs,
        start_url=next((url for url in addresses if url and urls.host_of(url)), ""),
        steps=tuple(_with_fewer_writes(_needed(run))),
        final_url=run.final_url,
        answer=run.answer,
        places=run.places,
        is_recorded=can_be_checked(run),
        is_rescue=any(stop.reason in _AT_A_CHANGE for stop in stops),
    )


def _needed(run: JudgedRun) -> list[TakenStep]:
    """Each with what it set off while the agent went on to wait or to scroll."""
    kept = []
    for index in needed.direct(run):
        step = _taken(run, index, run.steps[index])
        idle = takewhile(lambda one: one.action in needed.IDLE, run.steps[index + 1 :])
        late = (write for one in idle if one.evidence for write in one.evidence.writes)
        writes = (*step.evidence.writes, *(replace(write, cause=write.cause or "late") for write in late))
        kept.append(_with_writes(step, writes))
    return kept


def _taken(run: JudgedRun, index: int, step: JudgedStep) -> TakenStep:
    following = run.steps[index + 1] if index + 1 < len(run.steps) else None
    before, after = run.page_at(step.page), run.page_at(following.page if following else run.final_page)
    is_plain_click = step.action == "click" and step.checked is None and not step.in_row
    stays = bool(is_plain_click and after and (step.role, step.name) in after.controls)
    was_there = (
        following
        and before
        and following.url == step.url
        and (following.role, following.name) in before.controls
    )
    searched = (run.page_at(one.page) for one in run.steps[:index] if one.action in TYPING)
    rows = tuple((step.column or "", text) for kind, text in context_parts(step.context) if kind == "row")
    return TakenStep(
        **vars(step)
        | {"thought": None, "evidence": step.evidence or Evidence(row=rows)}
        | ({"checked": None} if step.value == "Enter" else {}),
        only_dismisses=bool(is_plain_click and after and not stays and was_there and step.role != "option"),
        stays=stays,
        is_in_every_row=step.in_row
        and any(page and (step.role, step.name) in page.controls for page in searched),
    )


def _with_fewer_writes(steps: Sequence[TakenStep]) -> Iterator[TakenStep]:
    """A page may ask the same thing over and over."""
    seen = set[object]()
    for step in steps:
        writes = []
        for write in step.evidence.writes:
            key = write.method, write.address, tuple((field.name, field.value) for field in write.data)
            if write.cause != "page" or (key not in seen and len(seen) < _MAX_PAGES_OWN_WRITES):
                writes.append(write)
                seen.update([key] * (write.cause == "page"))
        yield _with_writes(step, tuple(writes))


def _with_writes(step: TakenStep, writes: tuple[Write, ...]) -> TakenStep:
    if writes == step.evidence.writes:
        return step
    return step.model_copy(update={"evidence": replace(step.evidence, writes=writes)})
