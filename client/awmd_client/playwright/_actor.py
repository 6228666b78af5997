"""Acts on a page, and records each action with what it set off."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from awmd_client._memory import WorkflowStep, escape
from awmd_client._run import Run
from awmd_client.playwright._actions import (
    ACTIONS,
    ENTRIES,
    ON_A_CONTROL,
    ON_TABS,
    options_named,
    perform,
    ticks,
)
from awmd_client.playwright._calls import done, first_line
from awmd_client.playwright._controls import Control, View, column_of
from awmd_client.playwright._dialogs import ANSWERS, OVERHEARD, Dialogs
from awmd_client.playwright._names import Reading
from awmd_client.playwright._scripts import script
from awmd_client.playwright._sight import Focus, Sight
from awmd_client.playwright._tabs import Tabs
from awmd_client.playwright._traffic import Effects, Traffic

_ELEMENT = """const element = awmd.elementOf(...first);
if (element) awmd.beforeAction(element);
return element;"""
_PREPARE = "awmd.beforeAction(first); if (second) awmd.overhearDialogs(second);"
_AFTERWARDS = """awmd.activity.stopOverhearing?.();
return [awmd.activity.submits > 0, first.isConnected ? awmd.checkedOf(first) : null];"""
_CHOSEN_OPTION = "(select) => select.selectedOptions[0].label"


class Actor:
    def __init__(self, page: Any, run: Run, timeout: float, ready: str) -> None:
        self.run = run
        self.tabs = Tabs(page)
        self.timeout = timeout
        self._sight = Sight(run, timeout, ready)
        # The latest view, until an action puts it out of date.
        self._view: View | None = None
        # For the dialogs of the caller's next action.
        self._answers: list[WorkflowStep] = []
        # The latest step as recorded, which may yet turn out to change data.
        self._latest: tuple[dict[str, Any], Effects] | None = None

    @property
    def page(self) -> Any:
        return self.tabs.current

    @property
    def goal(self) -> str:
        """With the inputs, which name the task's values as well as a goal does."""
        values = ([value] if isinstance(value, str) else value for value in self.run.inputs.values())
        return "\n".join([self.run.goal, *(text for texts in values for text in texts)])

    async def look(self, focus: Focus | None = None) -> View:
        return (await self._look(focus or Focus()))[0]

    async def _look(self, focus: Focus) -> tuple[View, Control | None]:
        page = self.page
        try:
            self._view, chosen = await self._sight.look(page, focus)
        except Exception:
            if self.page is page:
                raise
            return await self._look(focus)  # The tab has closed itself.
        self._note_effects()
        return self._view, chosen

    async def act(self, action: str, on: Any, value: str | None, thought: str | None, secret: bool) -> None:
        """An action of the caller's own."""
        if action not in ACTIONS:
            raise ValueError(f"unknown action {action!r}: use one of {', '.join(sorted(ACTIONS))}")
        if action in ON_A_CONTROL and on is None:
            raise ValueError(f"{action} needs a locator or a control")
        value = None if value is None else str(value)
        self._sight.forget()
        if action in ANSWERS:
            self.run.hide(*[value] if secret and value else [])
            self._answers.append(WorkflowStep(action, value=value and escape(value)))
            return
        if on is not None and not isinstance(on, Control) and on.page is not self.page:
            await self._follow(on.page)
        step = {"action": action, "value": value, "thought": thought, "url": self.page.url, "secret": secret}
        dialogs, answers, self._answers = Dialogs(), self._answers, []
        dialogs.expect(answers, Reading())
        element, effects = None, None
        try:
            view, control, element = await self._resolve(on, attached=action in ("upload", *ENTRIES))
            step.update(_describe(view, control, action, value, secret, self.goal))
            if control and control.kind == "editor" and on is not control:
                # The locator may mean any part of the editor, and not the one that takes keys.
                await _dispose(element)
                on, element = control, await self.grasp(control, unchanged=False)
            with dialogs.answering(self.page) if answers else dialogs.overhearing(self.page):
                watched = element or await done(self.page.evaluate_handle("document.documentElement"))
                await done(watched.evaluate(script(_PREPARE), None if answers else OVERHEARD))
                element, effects = watched, self._begin()
                # A locator finds its element again if the page has redrawn it.
                await self._perform(action, watched if isinstance(on, Control) else on, control, value)
                await self._observe(step, watched, control, effects)
        except Exception as error:
            step["error"] = first_line(error)
            # Where the field was never found, its locator is all that says what it was for.
            step["secret"] = step["secret"] or (
                "page" not in step and action in ENTRIES and "pass" in str(on).lower()
            )
            raise
        finally:
            self._record(step, dialogs.answered, control if effects else None, effects)
            await _dispose(element)

    async def grasp(self, control: Control, *, unchanged: bool) -> Any:
        """The control's element. With `unchanged`, None if the page has made it another since the look."""
        frame, *address = control._address
        handle = await done(frame.evaluate_handle(script(_ELEMENT), [*address, unchanged]))
        return handle.as_element()

    async def take(
        self,
        step: WorkflowStep,
        view: View,
        control: Control | None,
        element: Any,
        dialogs: Dialogs,
        workflow: str,
    ) -> None:
        """A workflow's step, as plain text. The executor's next look waits for its effects."""
        fields = {"action": step.action, "value": step.value, "thought": step.reasoning, "workflow": workflow}
        # The goal only serves to choose a row, and a step that was taught with none should gain none.
        goal = self.goal if step.target and "row: " in (step.target.context or "") else ""
        fields.update(_describe(view, control, step.action, step.value, False, goal))
        if element is None:
            await done(self.page.evaluate(script("awmd.beforeAction(null);")))
        if step.action not in (*ENTRIES, "select") and "checked" not in fields:
            self._sight.forget()
        effects = self._begin()
        try:
            await self._perform(step.action, element, control, step.value)
        except Exception as error:
            fields["error"] = first_line(error)
            raise
        finally:
            self._record(fields, dialogs.answered, control, effects)
            await _dispose(element)

    async def _follow(self, page: Any) -> None:
        """The caller has gone on in another tab."""
        if name := await self.tabs.name_of(page):
            await self.act("switch_tab", None, name, None, False)
        else:
            view = await self.look()
            self.run.step("open_tab", value=page.url, url=view.url, page=view.page)
            self.tabs.adopt(page)

    async def _resolve(self, on: Any, *, attached: bool) -> tuple[View, Control | None, Any]:
        if on is None:
            return await self.look(), None, None
        if isinstance(on, Control):
            if not self._view or not any(on is control for control in self._view.controls):
                raise ValueError("this control is from an earlier view: look again")
            return self._view, on, await self.grasp(on, unchanged=False)
        within = {"timeout": self.timeout * 1000}
        await done(on.wait_for(state="attached" if attached else "visible", **within))
        await self._sight.settle(self.page)
        element = await done(on.element_handle(**within))
        return *await self._look(Focus(element)), element

    def _begin(self) -> Effects:
        self._note_effects()
        self._view = None
        return Traffic.of(self.page).begin()

    async def _perform(self, action: str, on: Any, control: Control | None, value: str | None) -> None:
        page = self.page
        try:
            if action in ON_TABS:
                await self.tabs.perform(action, value or "", self.timeout * 1000)
            else:
                await perform(page, action, on, control, value or "", self.timeout * 1000)
        except Exception:
            if action in ON_TABS or self.page is page:  # Otherwise, the action has closed its own tab.
                raise

    async def _observe(
        self, step: dict[str, Any], element: Any, control: Control | None, effects: Effects
    ) -> None:
        """Waits for the action's effects, and corrects the step by what the page did."""
        with suppress(Exception):
            if step["action"] == "select" and control and not options_named(control, step["value"] or ""):
                # It was chosen by the code in its markup, which says nothing to another run.
                step["value"] = " ".join((await done(element.evaluate(_CHOSEN_OPTION))).split())
        await self._sight.settle(self.page)
        with suppress(Exception):  # The action may have left the page.
            submitted, checked = await done(element.evaluate(script(_AFTERWARDS)))
            effects.wrote |= submitted
            if checked is not None and ("checked" in step or step["action"] == "press"):
                step["checked"] = checked
            if control and control.role == "button" and checked == control.checked:
                step.pop("checked", None)  # It calls itself a toggle, and is none.

    def _record(
        self,
        step: dict[str, Any],
        answers: Sequence[WorkflowStep],
        control: Control | None,
        effects: Effects | None,
    ) -> None:
        seen: dict[str, Any] = {name: step.get(name) for name in ("url", "page", "workflow")}
        for answer in answers:
            self.run.step(answer.action, value=answer.value, changes_data=False, **seen)
        if step.get("error"):
            step.pop("checked", None)
        self.run.step(**step)
        if effects:
            effects.would_submit = _would_submit(step, control)
            self._latest = self.run._steps[-1], effects
            self._note_effects()

    def _note_effects(self) -> None:
        if self._latest:
            step, effects = self._latest
            step.pop("changes_data", None)
            if effects.changes_data is not None:
                step["changes_data"] = effects.changes_data


def _describe(
    view: View, control: Control | None, action: str, value: str | None, secret: bool, goal: str
) -> dict[str, Any]:
    seen: dict[str, Any] = {"url": view.url, "page": view.page}
    if not control:
        return seen
    # A named key, such as Enter, is no part of a password.
    typed = action in ENTRIES or (action == "press" and len(value or "") == 1)
    target = view.target(control, goal)
    seen.update(vars(target), column=column_of(control, target))
    seen["secret"] = secret or (typed and control.kind == "password")
    if control.checked is not None and action in ("click", "check", "uncheck"):
        toggled = not control.checked or control.role.endswith("radio")
        seen["checked"] = toggled if action == "click" else ticks(action, value)
    return seen


def _would_submit(step: dict[str, Any], control: Control | None) -> bool:
    if step["action"] == "press":
        in_form = control is None or control.value is not None or control.kind == "submit"
        return in_form and str(step["value"]).endswith("Enter")
    return step["action"] == "click" and bool(
        control and control.kind in ("submit", "image") and control.submits is not None
    )


async def _dispose(element: Any) -> None:
    if element is not None:
        with suppress(Exception):
            await done(element.dispose())
