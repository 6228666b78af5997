"""What one action set off: its requests, and its writes with their answers."""

import time
from dataclasses import dataclass, field, replace
from typing import Any

from awmd_client._shared.evidence import HOST, Field, Write
from awmd_client.playwright._reader import Reader
from awmd_client.playwright._records import Answer
from awmd_client.playwright._requests import Request


@dataclass(eq=False)
class Sent:
    """A write as it was seen to leave, and its answer once that has come."""

    request: Request
    reader: Reader
    cause: str
    status: int | None = None
    location: str | None = None
    answer: Answer | None = None
    has_failed: bool = False
    # The hold kept it in the browser.
    was_withheld: bool = False

    @property
    def is_over(self) -> bool:
        return self.has_failed or (self.status is not None and (not self.answer or self.answer.is_read))

    @property
    def write(self) -> Write:
        if self.request.type == "websocket":
            return Write(self.request.method, (Field(HOST, ""),), unreadable=True, status=101)
        read = self.reader.read(self.request)
        # A page never hears the answer to a beacon, so it sends its logs that way. They are not the task's.
        is_a_log = self.request.type == "ping" and not has_typed_text(self.request, self.reader)
        return replace(
            read,
            cause="page" if is_a_log else self.cause,
            status=self.status,
            location=self.location,
            reply=self.reply,
        )

    @property
    def reply(self) -> tuple[tuple[str, str], ...] | None:
        if not (self.answer and self.answer.outline):
            return None
        is_ignored = self.reader.is_ignored(self.request, self.answer)
        return *self.answer.outline, ("saved record", str(not is_ignored).lower())


@dataclass
class Effects:
    """What one action set off. Requests are added for as long as it is the latest."""

    reader: Reader | None = None
    rested: float | None = None
    # For each request, whether it is a write or a navigation that has no answer yet.
    in_flight: dict[Any, bool] = field(default_factory=dict)
    # When each of them began.
    began: dict[Any, float] = field(default_factory=dict)
    requests: int = 0
    writes: list[Sent] = field(default_factory=list)
    # The tab went to another document.
    navigated: bool = False
    # A form was submitted, whatever came of that.
    submitted: bool = False
    # Something was sent that may or may not be its doing.
    in_doubt: bool = False
    # Of its writes and navigations: whether one was answered well, and the worst status.
    answered: bool = False
    worst_status: int = 0
    # The document that it led to came with a 404 or a 410.
    not_found: bool = False
    # It read something with success, or opened a tab or a download.
    fetched: bool = False
    downloads: list[Any] = field(default_factory=list)

    @property
    def changes_data(self) -> bool | None:
        if self.submitted or any(not (sent.cause or sent.was_withheld) for sent in self.writes):
            return True
        return None if self.in_doubt or any(sent.cause == "late" for sent in self.writes) else False

    @property
    def awaits_answer(self) -> bool:
        """A write or a navigation is in flight."""
        return any(self.in_flight.values())

    def is_loading(self, longest_read: float) -> bool:
        """A long poll has no end, and the end of a shared worker's script is never told."""
        since = time.monotonic() - longest_read
        return self.awaits_answer or any(self.began[one] > since for one in self.in_flight)


def has_typed_text(request: Request, reader: Reader) -> bool:
    return any(len(text) > 2 and text.encode() in (request.body or b"") for text in reader.typed)
