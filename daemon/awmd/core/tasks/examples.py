"""A success as it is kept for learning: the steps that it needed, each with its evidence."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from awmd.core.judging.sampling import source_of
from awmd.core.model.evidence import JudgedRun, JudgedStep, Value
from awmd.core.model.workflows import Source
from awmd.core.shared.evidence import Evidence, Place, Write
from awmd.core.text import urls

MAX_STEPS = 100
TYPING = ("fill", "type")
# Their value is the agent's own text.
ENTERING = (*TYPING, "upload", "answer_dialog")
FIELD_ROLES = ("textbox", "searchbox", "combobox", "spinbutton", "listbox", "slider")
TO_AN_ADDRESS = ("goto", "open_tab")
DIALOG_ANSWERS = ("accept_dialog", "dismiss_dialog", "answer_dialog")
# The executor waits and scrolls by itself.
_IDLE = ("wait", "scroll")
_MAX_PAGES_OWN_WRITES = 30


class TakenStep(JudgedStep):
    evidence: Evidence = Evidence()
    # It only put something away, such as a cookie notice: the next step's target was there before it.
    only_dismisses: bool = False
    # Its own target was there afterwards too, as the button for a list's next page is.
    stays: bool = False

    @property
    def is_entry(self) -> bool:
        return self.action in (*TYPING, "select", "upload") or self.checked is not None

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
    # The site has changed since, so it still teaches the contract, and no longer a way.
    is_outdated: bool = False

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
    )


def _needed(run: JudgedRun) -> list[TakenStep]:
    """A step is needed unless it failed, was typed over, or came back to the same page."""
    kept: list[TakenStep] = []
    for index, judged in enumerate(run.steps):
        step = _taken(run, index, judged)
        if step.action in _IDLE and kept:
            late = (replace(write, cause=write.cause or "late") for write in step.evidence.writes)
            kept[-1] = _with_writes(kept[-1], (*kept[-1].evidence.writes, *late))
        elif _has_failed(step):
            while kept and kept[-1].action in DIALOG_ANSWERS:
                kept.pop()
        elif step.action not in _IDLE:
            kept = [*_without_detour(kept, step, run), step]
    return [step for index, step in enumerate(kept) if not _is_typed_over(step, kept[index + 1 :])]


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
    return TakenStep(
        **vars(step) | {"thought": None} | ({"checked": None} if step.value == "Enter" else {}),
        only_dismisses=bool(is_plain_click and after and not stays and was_there and step.role != "option"),
        stays=stays,
    )


def _has_failed(step: TakenStep) -> bool:
    statuses = [write.status or 0 for write in step.own_writes]
    return all(status >= 400 for status in statuses) if any(statuses) else bool(step.error)


def _without_detour(kept: list[TakenStep], step: TakenStep, run: JudgedRun) -> list[TakenStep]:
    """The steps before this one, without those that wrote nothing and ended where they began."""

    def sight(one: TakenStep) -> object:
        page = run.page_at(one.page)
        return one.url, page.same_as if page and page.same_as is not None else one.page

    is_restart = step.workflow and step.action == "goto"
    for index in reversed(range(len(kept))):
        if any(write.method != "GET" for write in kept[index].own_writes):
            break
        went_away = any(one.url != step.url for one in kept[index:])
        if went_away and step.page is not None and sight(kept[index]) == sight(step):
            return kept[:index]
        # The executor gave up a way, and loaded a page for the next.
        if is_restart and not index and all(one.workflow for one in kept):
            return []
    return kept


def _is_typed_over(step: TakenStep, later: Sequence[TakenStep]) -> bool:
    if step.action not in (*TYPING, "select") or not step.target:
        return False
    for other in later:
        if (
            other.action in (*TYPING, "select")
            and other.target == step.target
            and urls.parse(other.url or "").page == urls.parse(step.url or "").page
        ):
            return True
        if not (
            other.is_entry
            or other.value == "Tab"
            or (other.target == step.target and other.action == "click")
        ):
            return False
    return False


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
    return step.model_copy(update={"evidence": replace(step.evidence, writes=writes)})
