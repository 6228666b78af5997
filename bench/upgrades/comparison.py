"""What an upgrade did to a task, from one goal's plain script as it was recorded on each release."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from playwright.sync_api import Response

from awmd.core.model.runs import Run
from awmd.core.shared.evidence import Write
from awmd.core.shared.words import words
from awmd_client.playwright import Recorder
from bench.replay.manner import PLAIN
from bench.replay.scripts import is_done, play
from bench.replay.stage import Stage
from bench.replay.tasks import Case
from bench.upgrades.learning import Learning

# A role and a name, as a page's snapshot writes them.
_CONTROL = re.compile(r"- '?(\w+) \"((?:[^\"\\]|\\.)*)\"")


@dataclass(frozen=True)
class Recording:
    run: Run
    # Those after which the data had changed, which leaves out a search by POST.
    writes: Sequence[Write]


@dataclass(frozen=True)
class Change:
    # The controls that the old script used, and that no page on the new one's way has.
    missing: Sequence[str]
    # How the writes differ, in words.
    differences: Sequence[str]

    @property
    def is_broken(self) -> bool:
        return bool(self.missing or self.differences)


def record(stage: Stage, learning: Learning, case: Case) -> Recording:
    page, changes, effective = stage.visit(), [], set()

    def note(response: Response) -> None:
        request = response.request
        if request.method != "GET":
            changes.append(stage.application.tables().changes_since(stage.seeded))
            if changes[-1] != (changes[-2] if len(changes) > 1 else []):
                effective.add((request.method, unquote(urlsplit(request.url).path).rstrip("/")))

    page.on("response", note)
    with learning.set_aside() as runs:
        recorder = Recorder(page, learning.start(case), timeout=30)
        play(stage, case, recorder, PLAIN)
        success = is_done(case, stage.tables(), None)
        recorder.finish(success=success)
    sent = (write for step in runs[0].steps if step.evidence for write in step.evidence.writes)
    writes = [write for write in sent if (write.method, write.address) in effective]
    if not (success and writes):
        raise RuntimeError(f"the recording lacks the write of: {case.goal}\nit should be: {effective}")
    return Recording(runs[0], writes)


def compare(old: Recording, new: Recording) -> Change:
    """A name that differs only in its capitals and punctuation is the same name."""
    shown = (found for step in new.run.steps for found in _CONTROL.findall(step.page or ""))
    present = {(role, *words(name)) for role, name in (*shown, *_used(new.run))}
    missing = [f'{role} "{name}"' for role, name in _used(old.run) if (role, *words(name)) not in present]
    return Change(missing, list(_differences(old.writes, new.writes)))


def _used(run: Run) -> list[tuple[str, str]]:
    return list(dict.fromkeys((step.target.role, step.target.name) for step in run.steps if step.target))


def _differences(old: Sequence[Write], new: Sequence[Write]) -> Iterator[str]:
    places = [", ".join(f"{write.method} {write.address}" for write in writes) for writes in (old, new)]
    if places[0] != places[1]:
        yield " became ".join(places)
        return
    for before, after in zip(map(_fields, old), map(_fields, new), strict=True):
        yield from (f"{name} is gone" for name in before if name not in after)
        for name, values in after.items():
            if name not in before:
                yield f"{name} is new"
            elif values != before[name]:
                yield f"{name} was {', '.join(before[name])}, and is {', '.join(values)}"


def _fields(write: Write) -> dict[str, list[str]]:
    """Those that were sent. A token or the time is another in every request."""
    fields: dict[str, list[str]] = {}
    for field in write.data:
        if field.kind == "token" or "now" in field.seen:
            fields.setdefault(field.name, [])
        elif field.value is not None:
            fields.setdefault(field.name, []).append(repr(field.value))
    return fields
