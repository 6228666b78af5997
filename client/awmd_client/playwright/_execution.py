"""What came of running a workflow."""

from dataclasses import dataclass
from typing import Any

from awmd_client._memory import Way, WorkflowStep
from awmd_client._shared.evidence import Write
from awmd_client.playwright._controls import View
from awmd_client.playwright._tools import in_words


@dataclass(frozen=True)
class Execution:
    """The steps that this call took, and the page afterwards. `str()` gives a tool result for a model.

    `finished` means that the server took the task's writes, which `sent` lists, and that its end was seen.
    `reason` is None where nothing stopped the workflow. Otherwise it says why step `next_step`, from 0, was
    not done: refused (a write did not fit, and was not sent), rejected (the site said no), signed_out, popup,
    missing, ambiguous, disabled, unexpected (the step before did not lead where it should), elsewhere (this
    is not the page to start on), declined, arguments, unsupported, or error (it may yet have had its effect).
    """

    done: tuple[WorkflowStep, ...]
    view: View
    reason: str | None = None
    detail: str = ""
    finished: bool = False
    answer: str | None = None
    next_step: int = 0
    sent: tuple[Write, ...] = ()
    # After a rehearsal that went well, the write that would have been sent.
    held: Write | None = None
    # Playwright's, for a task that ends with one.
    download: Any = None
    # After the stop the page was loaded afresh, so what the steps entered is gone.
    is_cleared: bool = False
    # What the site said once it had taken the task's writes.
    message: str = ""
    # Where a control was missing and the evidence gave another: the way as it was taken.
    healed: Way | None = None

    def __str__(self) -> str:
        lines = [f"Done: {in_words(step)}" for step in self.done]
        lines += [f"Sent: {write.method} {write.address}" for write in self.sent]
        if self.reason in ("unexpected", "refused", "rejected", "signed_out"):
            lines.append(f"Stopped ({self.reason}): {self.detail}")
        elif self.reason:
            lines.append(f"Stopped before step {self.next_step + 1} ({self.reason}): {self.detail}")
        elif self.held:
            lines.append(f"It was only rehearsed. It would have sent: {self.held}")
        elif self.finished:
            lines.append("Every step was done, and the page shows the expected result.")
        else:
            lines.append("Every step was done. The result was not verified: check the page.")
        if self.message:
            lines.append(f'The site says: "{self.message}"')
        if self.is_cleared:
            lines.append("The page was loaded afresh, so its form is empty again.")
        if self.answer is not None:
            lines.append(f"Answer: {self.answer}")
        return "\n".join([*lines, f"Now at {self.view.url}"])


class Stop(Exception):
    def __init__(self, reason: str, detail: str, field: str | None = None) -> None:
        """`field` is the one for which a write was refused."""
        self.reason, self.detail, self.field = reason, detail, field
