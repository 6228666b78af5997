"""An example: as much of one run as it takes to compare it with others."""

import zlib
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from itertools import starmap
from typing import Any, Self

from awmd.core.induction import needed
from awmd.core.judging.sampling import source_of
from awmd.core.matching.targets import context_parts, fitting
from awmd.core.model.evidence import AnswerPlace, JudgedRun, JudgedStep, PageDigest, Value
from awmd.core.model.lines import BOX_ROLES
from awmd.core.model.pages import CONTROL_ROLES
from awmd.core.model.runs import Target
from awmd.core.model.workflows import Source
from awmd.core.text import slots, urls
from awmd.core.text.words import plain, without_counts

# A run that is still longer than this without its detours is no routine.
MAX_STEPS = 60
_SETS_A_FIELD = ("fill", "select", "check", "uncheck")
_TICKED = "ticked"
_AS_TAKEN = JudgedStep.model_fields.keys() - {"url", "value", "thought", "error", "page", "changed"}


class Revisable(Value):
    def revised(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


class TakenStep(JudgedStep, Revisable):
    """Addresses on the run's own host are relative, so that a site's hosts and ports yield one workflow."""

    # Short hashes of the controls on its page. Empty where the page is not known whole.
    controls: str = ""
    # Whether its own control is among them.
    is_on_page: bool | None = None
    # Another control on its page differs from it only in numbers, which are therefore no mere counts.
    is_numbered: bool = False
    next_url: str | None = None
    new_headings: tuple[str, ...] = ()
    # It stands in a dialog, which is gone afterwards.
    closes_dialog: bool = False
    # It changed data after something had been entered or changed, so it did more than clear the way.
    is_decisive: bool = False
    # How often it was taken in a row, and the goal's number that this follows.
    times: int = 1
    counted_by: str | None = None
    # Evidence has shown that its control is named by one of the goal's values, or is the agent's own choice.
    is_named_by_value: bool = False
    is_pick: bool = False

    @property
    def sets_a_field(self) -> bool:
        return bool(self.target) and (self.action in _SETS_A_FIELD or self.role in BOX_ROLES)

    def page_has(self, target: Target | None) -> bool | None:
        if not (self.controls and target and target.role in CONTROL_ROLES):
            return None
        return _hashed(target.role, target.name) in self.controls

    def page_has_ticked(self, name: str) -> bool:
        return _hashed(_TICKED, name) in self.controls


class GoalValue(Value):
    # As the steps hold it, and as the goal spells it.
    text: str
    said: str
    # The input that gave it, and whether that is a list.
    input: str | None = None
    is_item: bool = False
    # Only a name that the goal holds speaks for it, with no page to check. A second run settles it.
    is_guess: bool = False


class Example(Revisable):
    source: Source
    goal: str
    steps: tuple[TakenStep, ...]
    values: tuple[GoalValue, ...] = ()
    task: str | None = None
    inputs: dict[str, str | tuple[str, ...]] = {}  # noqa: RUF012
    appeared: tuple[str, ...] = ()
    vanished: tuple[str, ...] = ()
    has_last_page: bool = False
    answer: str | None = None
    answer_places: tuple[AnswerPlace, ...] = ()
    has_answer_twice: bool = False
    ends_with_alert: bool = False
    # An executor ran a workflow to its end for this goal, and no other step changed data.
    was_called: bool = False
    # Steps were cut from it or replaced, so no run is known to have gone quite this way.
    is_altered: bool = False
    # Its fields were put into another run's order, in which a choice could reset one of them.
    is_reordered: bool = False
    # What it was like before any comparison: see `settling.kind_of`.
    kind: str = ""

    @property
    def at(self) -> datetime:
        assert self.source.at
        return self.source.at

    @property
    def is_checked(self) -> bool:
        return self.source.basis == "check"

    @property
    def voice(self) -> str:
        """All the runs of one user speak with one voice, and so do copies of an unchecked run."""
        return self.source.user or (self.source.run if self.is_checked else self.source.fingerprint)

    @property
    def finds_its_controls(self) -> bool:
        return all(step.is_on_page is not False for step in self.steps)


def example_of(run: JudgedRun, kept: Sequence[int] | None = None) -> Example:
    """Of the steps that `kept` names, or else of those that were needed. It has no values yet."""
    cut = 0
    if kept is None:
        kept = needed.direct(run)
        cut = needed.abandoned(run, kept)
    home = next((urls.parse(url).origin for url in _addresses(run) if urls.parse(url).origin), "")
    steps: list[TakenStep] = []
    is_doubtful = bool(cut)
    for position in range(cut, len(kept)):
        step = _taken(run, kept[position], home)
        if steps and _is_again(steps[-1], step):
            # After an error, nothing shows whether the agent meant it twice.
            is_retry = bool(run.steps[kept[position - 1]].error and step.changes_data)
            is_doubtful |= is_retry
            step = step.revised(times=steps[-1].times + (not is_retry), controls=steps.pop().controls)
        elif not steps and step.url and kept[position]:
            # What came before was needless, so this could be taken where the run began.
            url = _relative(run.steps[0].url, home) or step.url
            step = step.revised(url=url, next_url=url if step.next_url == step.url else step.next_url)
        steps.append(step)
    last = run.page_at(run.final_page) or PageDigest()
    finished = run.memory.finished if run.memory else ()
    return Example(
        source=source_of(run),
        goal=run.goal,
        steps=tuple(steps),
        task=run.task,
        inputs=run.inputs,
        appeared=last.appeared,
        vanished=last.vanished,
        has_last_page=run.page_at(run.final_page) is not None,
        answer=run.answer,
        answer_places=last.answer_places,
        has_answer_twice=last.has_answer_twice,
        ends_with_alert=last.has_alert,
        was_called=bool(finished)
        and all(one.workflow in finished or one.changes_data is False for one in steps),
        is_altered=is_doubtful,
    )


def _taken(run: JudgedRun, index: int, home: str) -> TakenStep:
    step = run.steps[index]
    # Past any waiting, so that a page that first says "Saving…" is seen as it ends up.
    later = next((one for one in run.steps[index + 1 :] if one.action not in ("wait", "scroll")), None)
    next_url, next_page = (later.url, later.page) if later else (run.final_url, run.final_page)
    page, after = run.page_at(step.page), run.page_at(next_page)
    is_known = page is not None and page.complete
    is_in_dialog = any(kind == "dialog" for kind, _ in context_parts(step.context))
    is_gone = bool(step.target and after and (step.target.role, step.target.name) not in after.controls)
    # From a blank page, an address needs its host.
    has_host = bool(urls.parse(step.url or "").origin) or step.url is None
    return TakenStep(
        **{name: getattr(step, name) for name in _AS_TAKEN},
        value=_relative(step.value, home) if step.action == "goto" and has_host else step.value,
        url=_relative(step.url, home) if has_host else None,
        controls=_controls_of(page) if page and is_known else "",
        is_on_page=_is_on(page, step.target) if page and is_known and step.target else None,
        is_numbered=bool(page and step.target and _is_numbered(page, step.target)),
        next_url=_relative(next_url, home),
        new_headings=tuple(one for one in after.headings if one not in page.headings)
        if page and after
        else (),
        is_decisive=bool(step.changes_data)
        and any(one.value or one.changes_data for one in run.steps[:index] if one.target),
        closes_dialog=is_in_dialog and (is_gone or not after) and next_url == step.url,
    )


def _is_again(step: TakenStep, other: TakenStep) -> bool:
    is_same = (step.action, step.target, step.value, step.checked) == (
        other.action,
        other.target,
        other.value,
        other.checked,
    )
    return is_same and step.action in ("click", "press") and not step.has_namesakes


def _is_on(page: PageDigest, target: Target) -> bool | None:
    if target.role not in CONTROL_ROLES:
        return None
    return (target.role, target.name) in page.controls or bool(
        fitting(slots.escape(target.name), [name for role, name in page.controls if role == target.role])
    )


def _is_numbered(page: PageDigest, target: Target) -> bool:
    frame = without_counts(target.name)
    if plain(target.name) == frame:
        return False
    alike = {
        plain(name) for role, name in page.controls if role == target.role and without_counts(name) == frame
    }
    return len(alike - {frame}) > 1


def _addresses(run: JudgedRun) -> list[str]:
    return [url for step in run.steps for url in (step.url, step.action == "goto" and step.value) if url]


def _relative(url: str | None, home: str) -> str | None:
    if not url or not home or urls.parse(url).origin != home:
        return url
    return "/" + url.strip()[len(home) :].lstrip("/")


def _controls_of(page: PageDigest) -> str:
    listed = (*page.controls, *((_TICKED, name) for name in page.ticked))
    return "".join(dict.fromkeys(starmap(_hashed, listed)))


@lru_cache(maxsize=32_768)
def _hashed(role: str, name: str) -> str:
    """One page in some thousands seems to have a control that it lacks."""
    return f"{zlib.crc32(f'{role} {without_counts(name)}'.encode(errors='replace')) & 0xFFFFF:05x},"
