"""A trace's events, gathered into the calls that were made."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from awmd.core.model.runs import Reported
from awmd.formats.importers.traces.dom import Snapshots


class _Snapshot(Reported):
    callid: str = ""
    frameid: str = ""
    pageid: str = ""
    frameurl: str | None = None
    ismainframe: bool = True
    # Older traces have a name, such as `input@call@7`.
    phase: str = ""
    snapshotname: str = ""
    html: Any = None


def _message(error: Any) -> Any:
    inner = error.get("error", error) if isinstance(error, dict) else None
    return inner.get("message") or "failed" if isinstance(inner, dict) else error


class Event(Reported):
    type: str = ""
    callid: str = ""
    pageid: str = ""
    kind: str = Field("", alias="class")
    method: str = ""
    apiname: str = ""
    title: str = ""
    params: dict[str, Any] = Field({})
    options: dict[str, Any] = Field({})
    starttime: float = 0
    message: str = ""
    error: Annotated[str | None, BeforeValidator(_message)] = None
    snapshot: _Snapshot | None = None
    phase: str = ""
    file: str = ""


@dataclass
class Call:
    began: Event
    page: str
    error: str | None = None
    # The element that the selector found, as markup.
    found: str = ""
    # The message of the latest dialog.
    dialog: str | None = None
    # Each by the phase: before, action or after.
    urls: dict[str, str] = field(default_factory=dict)
    aria_files: dict[str, str] = field(default_factory=dict)
    # For each frame, where `Snapshots` has its DOM as the action began.
    doms: list[tuple[str, int]] = field(default_factory=list)


def calls_of(events: Iterable[Event], snapshots: Snapshots) -> list[Call]:
    calls: dict[str, Call] = {}
    dialog = None
    for event in events:
        if event.type == "before":
            calls[event.callid] = Call(event, event.pageid, dialog=dialog)
        elif event.method == "dialog":
            dialog = str(event.params.get("message", ""))
        elif event.type == "frame-snapshot" and (snapshot := event.snapshot):
            place = snapshots.add(snapshot.frameid, snapshot.html)
            if call := calls.get(snapshot.callid):
                _note_snapshot(call, snapshot, place)
        elif call := calls.get(event.callid):
            call.error = event.error or call.error
            call.found = event.message.partition("resolved to ")[2] or call.found
            if event.type == "aria-snapshot":
                call.aria_files[event.phase], call.page = event.file, event.pageid
    return list(calls.values())


def _note_snapshot(call: Call, snapshot: _Snapshot, place: tuple[str, int]) -> None:
    phase = snapshot.phase or snapshot.snapshotname.partition("@")[0].replace("input", "action")
    call.page = snapshot.pageid
    if snapshot.ismainframe and snapshot.frameurl and snapshot.frameurl != "about:blank":
        call.urls[phase] = snapshot.frameurl
    if phase == "action":
        call.doms.append(place)
