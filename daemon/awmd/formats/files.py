"""Reads runs from files and folders, in any format that `importers` recognises."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from io import BufferedReader
from pathlib import Path
from typing import IO, cast

from awmd.core.model.errors import Invalid
from awmd.core.model.runs import Run
from awmd.formats import sources
from awmd.formats.body import read_body
from awmd.formats.documents import Document, read_documents
from awmd.formats.importers import recognition, unread
from awmd.formats.importers.recognition import Defaults
from awmd.formats.importers.traces import archive
from awmd.formats.importers.traces import runs as traces

__all__ = ["Defaults", "Fault", "Found", "Skipped", "read_body", "read_runs", "total_bytes"]

# A file is given up after this many values in a row that are not runs at all.
_MAX_STRAYS = 10_000
# A file with no run in it is named line by line only if it is this short.
_MAX_STRAYS_NAMED = 20
_START_BYTES = 512
_JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}


@dataclass(frozen=True)
class Found:
    run: Run
    where: str
    # What its source lacks, so that it teaches less.
    warning: str | None = None


@dataclass(frozen=True)
class Fault:
    where: str
    reason: str


@dataclass(frozen=True)
class Skipped:
    where: str
    reason: str
    # The reason names its format, and so is worth telling.
    is_known_format: bool = False


def read_runs(
    paths: Sequence[str], defaults: Defaults, on_bytes: Callable[[int], None] | None = None
) -> Iterator[Found | Fault | Skipped]:
    """Streams, and goes on after a fault. `on_bytes` gets the size of each read: `total_bytes` in all."""
    for path in paths:
        if not _is_folder(path):
            yield from _read_file(path, defaults, on_bytes, named=True)
            continue
        errors: list[OSError] = []
        skipped_all = True
        for file in sources.files_in(Path(path), errors.append):
            for item in _read_file(str(file), defaults, on_bytes, named=False):
                skipped_all = skipped_all and isinstance(item, Skipped)
                yield item
        yield from (Fault(str(error.filename), sources.why_unreadable(error)) for error in errors)
        if skipped_all and not errors:
            yield Fault(path, "the folder holds no runs (files of workflows go to `awmd import`)")


def total_bytes(paths: Sequence[str]) -> int | None:
    """The size on disk. None where it cannot be known, as with a pipe."""
    files = []
    for path in paths:
        if _is_folder(path):
            files += sources.files_in(Path(path), on_error=lambda _: None)
        elif path != sources.STDIN and Path(path).is_file():
            files.append(Path(path))
        else:
            return None
    return sum(file.stat().st_size for file in files)


def _is_folder(path: str) -> bool:
    return path not in (sources.STDIN, "") and Path(path).is_dir()


def _read_file(
    path: str, defaults: Defaults, on_bytes: Callable[[int], None] | None, named: bool
) -> Iterator[Found | Fault | Skipped]:
    name = "stdin" if path == sources.STDIN else path
    try:
        with sources.opened(path, on_bytes) as stream:
            start = cast(BufferedReader, stream).peek(_START_BYTES)[:_START_BYTES]
            if start.startswith(archive.MAGIC):
                files = archive.unpack(stream)
                yield from _import(
                    traces.to_runs, Document(1, value=files), name, defaults, traces.warning(files)
                )
            elif refusal := unread.by_start(start):
                yield Fault(name, refusal) if named else Skipped(name, refusal, is_known_format=True)
            elif (
                named or _is_named_json(path) or start.lstrip(b"\xef\xbb\xbf \t\r\n").startswith((b"{", b"["))
            ):
                yield from _read_stream(stream, name, defaults, named)
            else:
                yield Skipped(name, "not JSON")
    except archive.NoTrace as error:
        yield Fault(name, str(error)) if named else Skipped(name, str(error), is_known_format=True)
    except sources.READ_ERRORS as error:
        yield Fault(name, sources.why_unreadable(error))
    except Invalid as error:
        yield Fault(name, str(error))


def _is_named_json(path: str) -> bool:
    return not _JSON_SUFFIXES.isdisjoint(Path(path.lower()).suffixes[-2:])


def _read_stream(
    stream: IO[bytes], name: str, defaults: Defaults, named: bool
) -> Iterator[Found | Fault | Skipped]:
    """What is no run is a fault beside runs, so it is held back until the file shows what it is."""
    held: list[Fault] = []
    holds_runs = broken = False
    strays = 0
    for document in recognition.with_transcripts_joined(read_documents(stream)):
        where = _where(name, document)
        importer = None if document.error else recognition.recognise(document.value)
        if importer:
            yield from held
            held, holds_runs, strays = [], True, 0
            yield from _import(importer, document, where, defaults)
            continue
        broken = broken or bool(document.error)
        held.append(Fault(where, str(document.error or recognition.why_no_run(document.value))))
        if holds_runs:
            yield held.pop()
        if (strays := strays + 1) == _MAX_STRAYS:
            if holds_runs:
                yield Fault(where, f"reading stopped after {_MAX_STRAYS:,} values in a row that are not runs")
            break
    if holds_runs:
        return
    # A broken JSON file may have been runs.
    if named or (broken and _is_named_json(name)):
        yield from _no_runs(name, held)
    elif held and held[0].reason.startswith(unread.REFUSAL):
        yield Skipped(name, held[0].reason, is_known_format=True)
    else:
        yield Skipped(name, "holds no runs")


def _where(name: str, document: Document) -> str:
    return f"{name}:{document.line}" + (f" (item {document.item})" if document.item else "")


def _import(
    importer: recognition.Importer,
    document: Document,
    where: str,
    defaults: Defaults,
    warning: str | None = None,
) -> Iterable[Found | Fault]:
    return [
        Found(result, where, warning) if isinstance(result, Run) else Fault(where, str(result))
        for result in recognition.runs_of(importer, document, defaults)
    ]


def _no_runs(name: str, faults: list[Fault]) -> list[Fault]:
    if not faults:
        return [Fault(name, "holds no runs: it is empty")]
    if len(faults) <= _MAX_STRAYS_NAMED:
        return faults
    return [Fault(name, f"holds no runs, and the first fault is at {faults[0].where}: {faults[0].reason}")]
