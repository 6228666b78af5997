"""What may stand in for a control that is missing. The contract then decides whether the result is sent.

Nothing here chooses a record or a value more loosely than the step did, or follows a link on its words alone.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from urllib.parse import unquote, urljoin, urlsplit

from awmd_client._memory import Target, WorkflowStep
from awmd_client._shared.contracts import Contract, WriteRule
from awmd_client._shared.templates import escape, fill, names
from awmd_client._shared.urls import path_fits
from awmd_client._shared.words import words
from awmd_client.playwright._actions import ENTRIES
from awmd_client.playwright._controls import Control, View, context_parts, find
from awmd_client.playwright._plan import Move, Plan

# A link counts only where it has no address.
_BUTTONS = ("button", "menuitem", "link", "generic", "img", "text")
_MOST_GUESSES = 8


@dataclass(frozen=True)
class Healer:
    plan: Plan
    contract: Contract
    view: View
    # The default button of the form in which the last entry was made.
    submits: str | None
    # Something has been entered, which leaving the page would lose.
    is_in_form: bool

    def with_stand_in(self, move: Move) -> Move | None:
        """The same step, on the one control that the evidence points to."""
        target = move.served.target
        if not target or names(target.name):
            return None
        context = _record_in(target)
        for controls in self._candidates(move, target, is_in_row=bool(context)):
            targets = {self._target(one, context, move) for one in controls} - {None}
            if len(targets) == 1:
                return self.plan.with_target(move, targets.pop())
        return None

    def guesses(self, move: Move, later: Sequence[Move]) -> list[Target]:
        """The buttons that are worth a `Trial`: of its row or dialog, or with a word of its name."""
        step, target = move.served, move.served.target
        if not target or names(target.name) or step.href or step.downloads or step.checked is not None:
            return []
        following = next((one.served.target for one in later if not one.step.optional), None)
        would_show = step.sends or (following and not find(self.view.controls, following, self.plan.reading))
        if not (step.action == "click" and target.role in _BUTTONS and self.contract.writes and would_show):
            return []
        name, context = fill(target.name, {}) or "", _record_in(target)
        was_in_dialog = "dialog" in dict(context_parts(target.context))

        def is_near(control: Control) -> bool:
            has_a_word = not set(words(name)).isdisjoint(words(f"{control.name} {control.label}"))
            return bool(context or has_a_word or (was_in_dialog and control.dialog is not None))

        buttons = (
            one
            for one in self.view.controls
            if one.role in _BUTTONS
            and not (one.href or one.foreign or one.covered or one.disabled)
            and is_near(one)
            and (not step.sends or _figures(one.name) == _figures(name))
        )
        targets = (self._target(one, context and context + _look_of(one), move) for one in buttons)
        found = list(islice(filter(None, targets), _MOST_GUESSES + 1))
        return found if len(found) <= _MOST_GUESSES else []

    def way_round(self, move: Move, later: Sequence[Move]) -> tuple[Move | None, int] | None:
        """For steps that only lead somewhere: what to take instead, if anything, and the step to go on at."""
        for one, following in zip([move, *later], [*later, None], strict=True):
            if not _only_leads_on(one.served):
                return None
            index = following.index if following else len(self.plan.way.steps)
            if following and one is move and self._is_in_reach(move, following):
                return None, index
            if (address := self._address(one, following)) and not self.is_in_form:
                served = WorkflowStep("goto", value=address, url=move.served.url, changes_data=False)
                whole = self.plan.address_from(self.view.url, served.url, address)
                return replace(move, served=served, step=replace(served, value=whole), answers=()), index
        return None

    def _candidates(self, move: Move, target: Target, *, is_in_row: bool) -> Iterator[list[Control]]:
        step = move.served
        links = [one for one in self.view.controls if one.href and not one.foreign]
        others = [one for one in self.view.controls if not (one.href or one.foreign)]
        if step.href:
            yield [one for one in links if self._leads_as_taught(one, step.href, is_in_row=is_in_row)]
        if step.sends and step.action == "click":
            others = [one for one in others if _figures(one.name) == _figures(fill(target.name, {}) or "")]
        # The buttons of a group share a name, and one of them is a value.
        if step.field and target.role != "radio":
            yield [one for one in others if one.form_name == step.field and _takes(step, one)]
        if not self.contract.writes:  # No write would show that it was another control.
            return
        # A label that is not tied to its field gives it no name.
        said = target.name or dict(context_parts(target.context)).get("label")
        for alike in (Target("", said), Target("", "", f"label: {said}")) if said else ():
            namesakes = find(others, alike, replace(self.plan.reading, has_counts=False))
            yield [one for one in namesakes if _takes(step, one)]
        if step.sends and step.action == "click" and step.checked is None:
            buttons = [one for one in others if one.sends_to and not one.covered]
            yield [one for one in buttons if one.name == self.submits]
            yield [one for one in buttons if _is_path_of(one.sends_to, self.contract.writes[step.sends[0]])]

    def _target(self, control: Control, context: str | None, move: Move) -> Target | None:
        """None unless it finds this control alone, within the record that the step names."""
        own = None if context else self.view.target(control).context
        target = Target(control.role, escape(control.name), context or (own and escape(own)))
        found = find(self.view.controls, target, self.plan.reading, column=move.served.column)
        return target if found == [control] else None

    def _leads_as_taught(self, link: Control, href: str, *, is_in_row: bool) -> bool:
        taught = fill(href, self.plan.in_url)
        if taught is None or urlsplit(link.href)[:2] != urlsplit(urljoin(self.view.url, taught))[:2]:
            return False
        if "*" not in href:
            return unquote(link.href) == unquote(urljoin(self.view.url, taught))
        # An id is that of the step's row, or of the record whose page this is.
        ids = set(urlsplit(link.href).path.split("/")) - set(urlsplit(taught).path.split("/"))
        is_its_own = is_in_row or ids <= set(urlsplit(self.view.url).path.split("/"))
        return is_its_own and not urlsplit(link.href).query and path_fits(href, link.href, self.plan.reading)

    def _is_in_reach(self, move: Move, following: Move) -> bool:
        """As when a menu's entries now stand on the page."""
        step, target = following.served, following.served.target
        if not target or move.served.loads or move.served.href or step.url != move.served.url:
            return False
        found = find(self.view.controls, target, self.plan.reading, column=step.column)
        return len(found) == 1 and not found[0].covered and bool(self.contract.writes or step.href)

    def _address(self, move: Move, following: Move | None) -> str | None:
        """Where the step led when it was taught.

        A page's path lacks its query, which only a write would show.
        """
        page = following.served.url if following and self.contract.writes else None
        address = move.served.href or (page if page != move.served.url else None)
        is_whole = address and self.plan.address_from(self.view.url, move.served.url, address)
        return address if is_whole and address and address.startswith("/") else None


def _record_in(target: Target) -> str | None:
    """As much of its context as says which record is meant."""
    kept = (
        (kind, text) for kind, text in context_parts(target.context) if kind in ("row", "") or names(text)
    )
    return "; ".join(f"{kind}: {text}" if kind else text for kind, text in kept) or None


def _look_of(control: Control) -> str:
    """The further context that tells an icon from the others of its row."""
    looks = (("label", control.label), ("icon", control.icon))
    return "".join(f"; {kind}: {escape(text)}" for kind, text in looks if text)


def _only_leads_on(step: WorkflowStep) -> bool:
    target = step.target or Target()
    chooses = names(target.name) or names(target.context) or "row" in dict(context_parts(target.context))
    has_effect = step.sends or step.changes_data or step.downloads or step.checked is not None
    return step.action in ("click", "hover") and not (chooses or has_effect or target.role == "option")


def _takes(step: WorkflowStep, control: Control) -> bool:
    if step.action == "select":
        return control.kind == "select"
    if step.action in ENTRIES:
        return control.value is not None and control.kind != "select"
    return (control.checked is None) == (step.checked is None)


def _figures(name: str) -> list[str]:
    """ "Pay $30" is not "Pay $3000", nor "Pay €30"."""
    return [one for one in re.findall(r"\d+|\W", name) if one.isdigit() or unicodedata.category(one) == "Sc"]


def _is_path_of(path: str, rule: WriteRule) -> bool:
    parts = rule.path
    own = {f"/{at}": unquote(part) for at, part in enumerate(filter(None, path.split("/")))}
    fixed = ((one.name, source.text) for one in parts for source in one.sources if source.kind == "same")
    return {one.name for one in parts} == own.keys() and all(own[name] == text for name, text in fixed)
