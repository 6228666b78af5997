"""What came of running a workflow."""

from dataclasses import dataclass

from awmd_client._memory import WorkflowStep
from awmd_client.playwright._controls import View
from awmd_client.playwright._tools import in_words


@dataclass(frozen=True)
class Execution:
    """The steps that this call took, and the page afterwards. `str()` gives a tool result for a model.

    `finished` means that the expected end was seen. `reason` is None where nothing stopped the workflow.
    Otherwise it says why step `next_step`, from 0, was not done: popup, missing, ambiguous, disabled,
    unexpected (the step before did not lead where it should), elsewhere (this is not the page to start on),
    declined, arguments, unsupported, or error (the action failed, and may yet have had its effect).
    """

    done: tuple[WorkflowStep, ...]
    view: View
    reason: str | None = None
    detail: str = ""
    finished: bool = False
    answer: str | None = None
    next_step: int = 0

    def __str__(self) -> str:
        lines = [f"Done: {in_words(step)}" for step in self.done]
        if self.reason == "unexpected":
            lines.append(f"Stopped after step {self.next_step} ({self.reason}): {self.detail}")
        elif self.reason:
            lines.append(f"Stopped before step {self.next_step + 1} ({self.reason}): {self.detail}")
        elif self.finished:
            lines.append("Every step was done, and the page shows the expected result.")
        else:
            lines.append("Every step was done. The result was not verified: check the page.")
        if self.answer is not None:
            lines.append(f"Answer: {self.answer}")
        return "\n".join([*lines, f"Now at {self.view.url}"])


class Stop(Exception):
    def __init__(self, reason: str, detail: str) -> None:
        self.reason, self.detail = reason, detail
