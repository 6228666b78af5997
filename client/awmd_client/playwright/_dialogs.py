"""The browser's own dialogs: alert, confirm and prompt.

An action does not return while one is open, so the answer is a step of its own that comes before the action.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from awmd_client._memory import WorkflowStep
from awmd_client._shared.names import Reading
from awmd_client.playwright._calls import done, listener_of

# The value is the dialog's message, or for an answer the text to enter.
ANSWERS = frozenset({"accept_dialog", "dismiss_dialog", "answer_dialog"})
OVERHEARD = "awmd dialog: "


class Dialogs:
    """Answers the dialogs that it expects, in order, and dismisses any other as Playwright would."""

    def __init__(self) -> None:
        self._expected: list[WorkflowStep] = []
        self._reading = Reading()
        # As plain text, since the last `expect`.
        self.answered: list[WorkflowStep] = []
        self.surprise: str | None = None
        self.refused_a_question = False

    def expect(self, answers: Sequence[WorkflowStep], reading: Reading) -> None:
        self._expected, self._reading, self.answered = list(answers), reading, []

    @contextmanager
    def answering(self, page: Any) -> Iterator[None]:
        with _listening(page, "dialog", listener_of(page, self._answer)):
            yield

    @contextmanager
    def overhearing(self, page: Any) -> Iterator[None]:
        """Notes how Playwright or the caller's own listener answers, from what `overhearDialogs` reports."""

        def listener(message: Any) -> None:
            if message.text.startswith(OVERHEARD):
                with suppress(ValueError, TypeError):
                    kind, text, answer = json.loads(message.text.removeprefix(OVERHEARD))
                    accepted = "accept_dialog" if answer or kind == "alert" else "dismiss_dialog"
                    action, value = ("answer_dialog", answer) if isinstance(answer, str) else (accepted, text)
                    self.answered.append(WorkflowStep(action, value=str(value)))

        with _listening(page, "console", listener):
            yield

    async def _answer(self, dialog: Any) -> None:
        # The caller's own listener may have answered it first.
        with suppress(Exception):
            if dialog.type == "beforeunload":
                await done(dialog.accept())
            elif self._expected and self._fits(self._expected[0], dialog):
                step = self._expected.pop(0)
                is_entry = step.action == "answer_dialog"
                text = self._reading.bind(step.value or "") if is_entry else dialog.message
                self.answered.append(WorkflowStep(step.action, value=text))
                accepts = step.action != "dismiss_dialog"
                await done(dialog.accept(text if is_entry else None) if accepts else dialog.dismiss())
            else:
                await done(dialog.dismiss())
                self.surprise = f'the page said "{dialog.message}", which was dismissed'
                self.refused_a_question = dialog.type != "alert"

    def _fits(self, step: WorkflowStep, dialog: Any) -> bool:
        if step.action == "answer_dialog":
            return bool(dialog.type == "prompt")
        # "Delete 30 pages?" is not "Delete 1 page?", so its numbers are no counts.
        exact = Reading(self._reading.arguments, has_counts=False)
        return step.value is None or bool(exact.fitting(step.value, [dialog.message]))


@contextmanager
def _listening(source: Any, event: str, listener: Any) -> Iterator[None]:
    source.on(event, listener)
    try:
        yield
    finally:
        with suppress(Exception):
            source.remove_listener(event, listener)
