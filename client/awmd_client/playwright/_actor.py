"""Acts on a page, and records each action with what it set off."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import urljoin

from awmd_client._memory import WorkflowStep
from awmd_client._run import Run
from awmd_client._shared.evidence import Write
from awmd_client._shared.names import Reading
from awmd_client._shared.spellings import as_list
from awmd_client._shared.templates import escape
from awmd_client.playwright._actions import (
    ACTIONS,
    ENTRIES,
    ON_A_CONTROL,
    ON_TABS,
    options_listed,
    options_named,
    perform,
    ticks,
)
from awmd_client.playwright._calls import done, first_line
from awmd_client.playwright._controls import Control, View, column_of
from awmd_client.playwright._dialogs import ANSWERS, OVERHEARD, Dialogs
from awmd_client.playwright._drops import ids_of
from awmd_client.playwright._forms import Forms
from awmd_client.playwright._observer import Observer
from awmd_client.playwright._reader import Chosen
from awmd_client.playwright._scripts import ask, script
from awmd_client.playwright._sight import Focus
from awmd_client.playwright._trace import Trace
from awmd_client.playwright._traffic import Traffic

_ELEMENT = """const element = awmd.elementOf(...first);
if (element) awmd.beforeAction(element);
return element;"""
_PREPARE = "awmd.beforeAction(first); if (second) awmd.overhearDialogs(second);"
_AFTERWARDS = """awmd.activity.stopOverhearing?.();
return [awmd.activity.submits > 0, first.isConnected ? awmd.checkedOf(first) : null];"""
_CHOSEN_OPTIONS = "(select) => [...select.selectedOptions].map((option) => option.label).join(', ')"


class Actor(Observer):
    def __init__(self, page: Any, run: Run, timeout: float, ready: str) -> None:
        super().__init__(page, run, timeout, ready)
        # For the dialogs of the caller's next action.
        self._answers: list[WorkflowStep] = []

    @property
    def goal(self) -> str:
        """With the inputs, which name the task's values as well as a goal does."""
        return "\n".join(
            [self.run.goal, *(text for one in self.run.inputs.values() for text in as_list(one))]
        )

    async def show_more(self, pager: Control | None, *, from_top: bool) -> bool:
        """Scrolls a list on, or else turns its page. False at its end. It is no step of the run."""
        page, before = self.page, self._view
        try:
            self._begin(Trace(before), {"action": "scroll"})
            if not await ask(page, "return JSON.stringify(await awmd.scrollFurther(first));", from_top):
                next_page = (await done(page.evaluate_handle(script("return awmd.nextPage();")))).as_element()
                if not (element := await self.grasp(pager, unchanged=True) if pager else next_page):
                    return False
                await done(element.click(timeout=self.timeout * 1000))
                await _dispose(element)
                return before is None or (await self.look())._forms.text != before._forms.text
        except Exception:
            return False
        await self.settle()
        return True

    def note_goto(self, url: str, workflow: str) -> None:
        """The executor is about to load a page by itself."""
        step = {"action": "goto", "value": url, "url": self.page.url, "workflow": workflow}
        self._record(step, (), self._begin(Trace(), step))

    def drop_steps_from(self, index: int) -> None:
        """For steps that the site never heard of, and that nobody should learn."""
        del self.run._steps[index:]
        self.run._traces = {at: trace for at, trace in self.run._traces.items() if at < index}

    def without_passwords(self, write: Write) -> Write:
        hide = self.run._passwords.hide
        return replace(
            write, fields=tuple(replace(one, value=one.value and hide(one.value)) for one in write.fields)
        )

    async def act(self, action: str, on: Any, value: str | None, thought: str | None, secret: bool) -> None:
        """An action of the caller's own."""
        if action not in ACTIONS:
            raise ValueError(f"unknown action {action!r}: use one of {', '.join(sorted(ACTIONS))}")
        if action in ON_A_CONTROL and on is None:
            raise ValueError(f"{action} needs a locator or a control")
        value = None if value is None else str(value)
        if action in ANSWERS:
            self.run.hide(*[value] if secret and value else [])
            self._answers.append(WorkflowStep(action, value=value and escape(value)))
            return
        if on is not None and not isinstance(on, Control) and on.page is not self.page:
            await self._follow(on.page)
        step = {"action": action, "value": value, "thought": thought, "url": self.page.url, "secret": secret}
        dialogs, answers, self._answers = Dialogs(), self._answers, []
        dialogs.expect(answers, Reading())
        element, trace = None, Trace()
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
                element, trace = watched, self._begin(Trace(view, control), step)
                # A locator finds its element again if the page has redrawn it.
                await self._perform(action, watched if isinstance(on, Control) else on, control, value)
                await self._observe(step, watched, trace)
        except Exception as error:
            step["error"] = first_line(error)
            # Where the field was never found, its locator is all that says what it was for.
            step["secret"] = step["secret"] or (
                "page" not in step and action in ENTRIES and "pass" in str(on).lower()
            )
            raise
        finally:
            self._record(step, dialogs.answered, trace)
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
        arguments: Iterable[str],
    ) -> None:
        """A workflow's step, as plain text. The executor's next look waits for its effects."""
        fields = {"action": step.action, "value": step.value, "thought": step.reasoning, "workflow": workflow}
        # The goal only serves to choose a row, and a step that was taught with none should gain none.
        goal = self.goal if step.target and "row: " in (step.target.context or "") else ""
        fields.update(_describe(view, control, step.action, step.value, False, goal))
        if element is None:
            await done(self.page.evaluate(script("awmd.beforeAction(null);")))
        trace = self._begin(Trace(view, control), fields, " ".join(arguments))
        try:
            await self._perform(step.action, element, control, step.value)
        except Exception as error:
            fields["error"] = first_line(error)
            raise
        finally:
            self._record(fields, dialogs.answered, trace)
            await _dispose(element)

    async def _follow(self, page: Any) -> None:
        """The caller has gone on in another tab."""
        if name := await self.tabs.name_of(page):
            await self.act("switch_tab", None, name, None, False)
        else:
            view = await self.look()
            self._record(
                {"action": "open_tab", "value": page.url, "url": view.url, "page": view.page}, (), Trace()
            )
            self.tabs.adopt(page)

    async def _resolve(self, on: Any, *, attached: bool) -> tuple[View, Control | None, Any]:
        if on is None:
            return await self.look(Focus.on(None)), None, None
        if isinstance(on, Control):
            if not self._view or not any(on is control for control in self._view.controls):
                raise ValueError("this control is from an earlier view: look again")
            return self._view, on, await self.grasp(on, unchanged=False)
        element = await self._element_of(on, attached=attached)
        return *await self._look(Focus(element)), element

    async def _element_of(self, locator: Any, *, attached: bool) -> Any:
        """On a page at rest. It is mostly there already, and then one search will do."""
        await self.settle()
        with suppress(Exception):  # The slower way says what is wrong.
            found = await done(locator.element_handles())
            if len(found) == 1 and await done(found[0].is_visible()):
                return found[0]
            for element in found:
                await _dispose(element)
        within = {"timeout": self.timeout * 1000}
        await done(locator.wait_for(state="attached" if attached else "visible", **within))
        await self.settle()
        return await done(locator.element_handle(**within))

    def _begin(self, trace: Trace, step: dict[str, Any], also_said: str = "") -> Trace:
        """From now on, requests are this step's, and are read by what is known now."""
        if step["action"] not in (*ENTRIES, "select") and "checked" not in step:
            self._sight.forget()
        self._note_entry(trace, step)
        control, before, value = trace.control, trace.before, step.get("value") or ""
        self._reader = replace(
            self._reader,
            start_url=self.start_url,
            goal=f"{self.goal}\n{also_said}",
            url=self.page.url,
            forms=before._forms if before else Forms(),
            link=urljoin(self.page.url, value)
            if step["action"] in ("goto", "open_tab")
            else control.href
            if control
            else "",
        )
        self._view, self._trace = None, trace
        trace.effects = Traffic.of(self.page).begin(self.page, self._reader)
        return trace

    def _note_entry(self, trace: Trace, step: dict[str, Any]) -> None:
        """What a step types or chooses accounts for fields of the writes that follow."""
        control, value, reader = trace.control, step.get("value") or "", self._reader
        if step["action"] in (*ENTRIES, "upload"):
            trace.typed = value
            self._reader = replace(reader, typed=(*reader.typed, value))
        elif control and step["action"] == "select":
            options = options_named(control, value) or [
                at for at, id in enumerate(control._ids) if id == value
            ]
            chosen = [Chosen(control._ids[at : at + 1], control.options[at : at + 1]) for at in options]
            self._reader = replace(reader, chosen=(*reader.chosen, *chosen))
        if control and control.kind != "select":
            texts = (control.name, *control.parts, *control.row)
            self._reader = replace(self._reader, chosen=(*reader.chosen, Chosen(control._ids, texts)))

    async def _note_drop(self, dragged: Any, title: str) -> None:
        """The place's id accounts for a field of the drag's write, as an option's does."""
        with suppress(Exception):  # Where there is no such place, the drag says so.
            chosen = Chosen(await ids_of(dragged, title), (title,))
            self._reader = replace(self._reader, chosen=(*self._reader.chosen, chosen))
            Traffic.of(self.page).effects.reader = self._reader

    async def _perform(self, action: str, on: Any, control: Control | None, value: str | None) -> None:
        page = self.page
        if action == "drag":
            await self._note_drop(on, value or "")
        try:
            if action in ON_TABS:
                await self.tabs.perform(action, value or "", self.timeout * 1000)
            else:
                await perform(page, action, on, control, value or "", self.timeout * 1000)
        except Exception:
            if action in ON_TABS or self.page is page:  # Otherwise, the action has closed its own tab.
                raise

    async def _observe(self, step: dict[str, Any], element: Any, trace: Trace) -> None:
        """Waits for the action's effects, and corrects the step by what the page did."""
        control, effects = trace.control, trace.effects
        assert effects
        with suppress(Exception):
            value = step["value"] or ""
            is_choice = step["action"] == "select"
            if (
                is_choice
                and control
                and not (options_listed(control, value) or options_named(control, value))
            ):
                # It was chosen by the code in its markup, which says nothing to another run.
                step["value"] = " ".join((await done(element.evaluate(_CHOSEN_OPTIONS))).split())
        await self._sight.settle(self.page)
        with suppress(Exception):  # A toast may be gone by the next look.
            if effects.writes:
                trace.hear(map(tuple, await ask(self.page, "return JSON.stringify(awmd.saidLines());")))
        with suppress(Exception):  # The action may have left the page.
            submitted, checked = await done(element.evaluate(script(_AFTERWARDS)))
            effects.submitted |= submitted
            if checked is not None and ("checked" in step or step["action"] == "press"):
                step["checked"] = checked
            if control and control.role == "button" and checked == control.checked:
                step.pop("checked", None)  # It calls itself a toggle, and is none.

    def _record(self, step: dict[str, Any], answers: Sequence[WorkflowStep], trace: Trace) -> None:
        seen: dict[str, Any] = {name: step.get(name) for name in ("url", "page", "workflow")}
        if step.get("error"):
            step.pop("checked", None)
        answering = [
            {"action": one.action, "value": one.value, "changes_data": False, **seen} for one in answers
        ]
        for fields in (*answering, step):
            self.run._traces[len(self.run._steps)] = (trace if fields is step else Trace()).report
            self.run.step(**fields)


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


async def _dispose(element: Any) -> None:
    if element is not None:
        with suppress(Exception):
            await done(element.dispose())
