"""Recognises a JSON value by its content, and makes runs of it."""

import hashlib
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from pydantic import ValidationError

from awmd.core.model.errors import Invalid, TooLarge
from awmd.core.model.runs import MAX_RUN_BYTES, Run, check_size, explain
from awmd.core.shared.urls import host_of
from awmd.formats.documents import MAX_SOURCE_BYTES, Document
from awmd.formats.importers import browser_use, chat, devtools_recorder, mind2web, transcripts, unread

# Gives the fields of each run in a value.
Importer = Callable[[Any], list[dict[str, Any]]]

_MAX_MESSAGES = 50_000
_TRANSCRIPT_TOO_LARGE = (
    f"reading stopped: a transcript may hold {_MAX_MESSAGES:,} messages and {MAX_SOURCE_BYTES:,} bytes"
)


@dataclass(frozen=True)
class Defaults:
    """Each fills the field of a run that lacks it."""

    site: str | None = None
    goal: str | None = None
    namespace: str | None = None


def with_transcripts_joined(documents: Iterator[Document]) -> Iterator[Document]:
    """Makes one list of the chat messages that stand one to a line, or as the items of an array."""
    messages: list[Document] = []
    size = 0
    for document in documents:
        is_message = chat.is_message(document.value) and not recognise(document.value)
        if messages and not document.error and (not is_message or document.array != messages[0].array):
            yield _joined(messages)
            messages, size = [], 0
        if not is_message:
            yield document
            continue
        messages.append(document)
        size += document.size
        if size > MAX_SOURCE_BYTES or len(messages) > _MAX_MESSAGES:
            yield replace(messages[0], value=None, error=TooLarge(_TRANSCRIPT_TOO_LARGE))
            return
    if messages:
        yield _joined(messages)


def _joined(messages: list[Document]) -> Document:
    return Document(messages[0].line, value=[message.value for message in messages])


def recognise(value: Any) -> Importer | None:
    if _is_run(value):
        return _own_format
    if mind2web.is_task(value):
        return mind2web.to_runs
    if browser_use.is_history(value):
        return browser_use.to_runs
    if devtools_recorder.is_recording(value):
        return devtools_recorder.to_runs
    if transcripts.is_transcript(value):
        return transcripts.to_runs
    return None


def why_no_run(value: Any) -> str:
    if named := unread.by_content(value):
        return named
    if any(map(chat.is_message, chat.messages_of(value) or ())):
        return "not a run, nor a transcript with a call to Playwright MCP or Chrome DevTools MCP in it"
    lacks = "it is not a JSON object"
    if isinstance(value, dict):
        lacks = "its steps have no `action`" if "steps" in _by_name(value) else "steps: missing"
    return f"not a run ({lacks}), nor a history, a recording, a transcript or a Mind2Web task"


def runs_of(importer: Importer, document: Document, defaults: Defaults) -> Iterator[Run | Invalid]:
    """Each run in the document, or what is wrong with it."""
    try:
        if importer is _own_format:
            check_size(document.size)
        found = importer(document.value)
    except ValidationError as error:
        yield Invalid(explain(error))
    except Invalid as error:
        yield error
    else:
        for number, fields in enumerate(found):
            try:
                run = _completed(fields, defaults)
                yield run if importer is _own_format else _imported(run, document.value, number)
            except Invalid as error:
                yield error


def _by_name(fields: dict[str, Any]) -> dict[str, Any]:
    return {name.strip().lower(): value for name, value in fields.items()}


def _is_run(value: Any) -> bool:
    """Also a run with a field missing, but not any file that has `steps`."""
    if not isinstance(value, dict):
        return False
    fields = _by_name(value)
    if "steps" not in fields:
        return "goal" in fields and not fields.keys().isdisjoint(("site", "final"))
    steps = fields["steps"]
    if "goal" in fields:
        return True
    if not isinstance(steps, list):
        return False
    return "site" in fields or any(isinstance(step, dict) and "action" in _by_name(step) for step in steps)


def _own_format(value: Any) -> list[dict[str, Any]]:
    return [_by_name(value)]


def _is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _completed(fields: dict[str, Any], defaults: Defaults) -> Run:
    fields = fields | {name: value for name, value in vars(defaults).items() if _is_blank(fields.get(name))}
    if _is_blank(fields["goal"]):
        raise Invalid("goal: missing; supply it with --goal")
    run = Run.from_document(fields)
    if not run.site and not any(map(host_of, run.urls)):
        raise Invalid("site: missing, and the run has no http(s) URL to take it from; supply it with --site")
    return run


def _imported(run: Run, source: Any, number: int) -> Run:
    """The id rests on the source, so that it outlives changes to an importer."""
    if len(run.to_json()) > MAX_RUN_BYTES:  # A run without its pages is better than no run.
        run = run.model_copy(
            update={"steps": tuple(step.model_copy(update={"page": None}) for step in run.steps)}
        )
        check_size(len(run.to_json()))
    if run.id:
        return run
    content = json.dumps([source, number, run.site, run.goal], sort_keys=True, default=_digest)
    return run.model_copy(update={"id": hashlib.sha256(content.encode()).hexdigest()[:32]})


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
