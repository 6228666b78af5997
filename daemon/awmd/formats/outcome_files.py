"""Reads a file of runs' outcomes. It guesses no column: `failed` and `exit_code` read backwards."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from awmd.core.model.errors import Invalid
from awmd.formats import sources
from awmd.formats.documents import read_documents

_MAX_BYTES = 64 * 1024 * 1024
# These mean the same under any heading. The answers mean nothing without one that asks the question.
_VERDICTS = dict.fromkeys(("success", "pass", "passed"), True)
_VERDICTS |= dict.fromkeys(("failure", "fail", "failed"), False)
_ANSWERS = dict.fromkeys(("true", "1", "yes"), True) | dict.fromkeys(("false", "0", "no"), False)
_WORDS = _VERDICTS | _ANSWERS
_ID_HEADINGS = ("id", "run", "run_id")
_RUN_HEADINGS = (*_ID_HEADINGS, "file", "path", "name")
_OUTCOME_HEADINGS = ("outcome", "success", "succeeded", "pass", "passed", "ok")
# A 0 under one of these may be an exit code.
_VAGUE_HEADINGS = ("result", "status", "verdict")
_DELIMITER_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\r?\n', re.I)
_MAX_TITLE_ROWS = 20
_ADD_HEADINGS = "head the columns `run` and `outcome`"


class _Row(NamedTuple):
    line: int
    cells: Sequence[str]


class _Entry(NamedTuple):
    line: int
    run: str
    success: bool | None


class _Unclear(Exception):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"{line}: {cause}")


def read_outcomes(path: str) -> dict[str, bool]:
    """Whether each run succeeded, by the name that the file gives it."""
    if not Path(path).exists():
        raise Invalid(f"--outcome: should be success, failure or a file, and there is no file {path!r}")
    try:
        with sources.opened(path, None) as stream:
            content = stream.read(_MAX_BYTES + 1)
        if len(content) > _MAX_BYTES:
            raise Invalid(f"{path}: a file of outcomes may hold {_MAX_BYTES:,} bytes")
        text = content.decode("utf-8-sig")
        named = _by_run(
            _json_entries(content) if text.lstrip().startswith(("{", "[")) else _csv_entries(text)
        )
    except sources.READ_ERRORS as error:
        raise Invalid(f"{path}: {sources.why_unreadable(error)}") from None
    except UnicodeDecodeError:
        raise Invalid(f"{path}: not UTF-8 text: save the file as UTF-8") from None
    except csv.Error as error:
        raise Invalid(f"{path}: {error}") from None
    except _Unclear as error:
        raise Invalid(f"{path}:{error}") from None
    if not named:
        raise Invalid(f"{path}: holds no outcomes")
    return named


def _by_run(entries: Iterator[_Entry]) -> dict[str, bool]:
    named: dict[str, bool] = {}
    for line, run, success in entries:
        if success is None or not run:
            raise _Unclear(line, "should give a run's id or file, and `success` or `failure`")
        if named.setdefault(run.removeprefix("./"), success) != success:
            raise _Unclear(line, "an earlier line gives this run another outcome")
    return named


def _json_entries(content: bytes) -> Iterator[_Entry]:
    """Objects with the fields that a table has as headings, or one object with a field for each run."""
    for document in read_documents(io.BytesIO(content)):
        if document.error:
            raise _Unclear(document.line, str(document.error))
        line, given = document.line, document.value if isinstance(document.value, dict) else {"": None}
        fields = {name: str(value).strip() for name, value in given.items() if value is not None}
        if fields and not _names_runs(list(fields)):
            yield from (
                _Entry(line, run.strip(), _WORDS.get(str(given[run]).strip().lower())) for run in given
            )
        else:
            yield from _under_headings(_Row(line, list(fields)), [_Row(line, list(fields.values()))])


def _csv_entries(text: str) -> Iterator[_Entry]:
    stated = _DELIMITER_LINE.match(text)
    # A title may hold any punctuation, so the delimiter is the one under which a line of headings appears.
    delimiters = stated[1] if stated else sorted(",;\t", key=text.count, reverse=True)
    for delimiter in delimiters:
        rows = _rows(text, delimiter)[bool(stated) :]
        for index, row in enumerate(rows[:_MAX_TITLE_ROWS]):
            if _is_data(row):
                break
            if len(row.cells) > 1 and _names_runs(row.cells):
                return _under_headings(row, rows[index + 1 :])
    return _without_headings(_rows(text, delimiters[0])[bool(stated) :])


def _rows(text: str, delimiter: str) -> list[_Row]:
    """Without empty rows, and without the empty cells at a row's end."""
    reader, rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True), []
    for written in reader:
        cells = [cell.strip() for cell in written]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append(_Row(reader.line_num, cells))
    return rows


def _under_headings(head: _Row, rows: Sequence[_Row]) -> Iterator[_Entry]:
    headings = [_heading(cell) for cell in head.cells]
    runs = [one for one in _RUN_HEADINGS if one in headings]
    if not runs or sum(one in _ID_HEADINGS for one in headings) > 1:
        raise _Unclear(head.line, "exactly one column should be called `id`, `run` or `run_id`")
    columns = [index for index, one in enumerate(headings) if one in (*_OUTCOME_HEADINGS, *_VAGUE_HEADINGS)]
    if not columns:
        others = ", ".join(f"`{cell[:40]}`" for cell in head.cells[:10] if _heading(cell) != runs[0])
        cause = f"no column is called `outcome` or `success`, and {others or 'no other'} is not taken for it"
        raise _Unclear(head.line, f"{cause}: add one that holds `success` or `failure`")
    for row in rows:
        cells = [*row.cells, *[""] * len(headings)]
        yield _Entry(row.line, cells[headings.index(runs[0])], _outcome(row.line, headings, cells, columns))


def _outcome(line: int, headings: Sequence[str], cells: Sequence[str], columns: Sequence[int]) -> bool | None:
    """All the columns that give one must agree."""
    words = [(headings[column], cells[column].lower()) for column in columns]
    codes = [(heading, word) for heading, word in words if heading in _VAGUE_HEADINGS and word in ("0", "1")]
    given = {_WORDS[word] for heading, word in words if word in _WORDS and (heading, word) not in codes}
    if len(given) > 1:
        raise _Unclear(line, f"the columns {' and '.join(f'`{one}`' for one, _ in words)} disagree")
    if codes and not given:
        heading, word = codes[0]
        raise _Unclear(line, f"{word} under `{heading}` may be an exit code: write `success` or `failure`")
    return given.pop() if given else None


def _without_headings(rows: Sequence[_Row]) -> Iterator[_Entry]:
    """Two columns, the run and then its outcome, perhaps below a title."""
    if any(map(_is_data, rows)):
        while len(rows[0].cells) == 1:
            rows = rows[1:]
    words = [row.cells[-1].lower() for row in rows]
    if len(rows) > 1 and words[0] not in _ANSWERS and words[1] in _ANSWERS:
        # As in `test,failed` above `checkout,no`.
        raise _Unclear(rows[0].line, f"this reads as headings, and none of them names a run: {_ADD_HEADINGS}")
    for row, word in zip(rows, words, strict=True):
        if len(row.cells) > 2:
            raise _Unclear(row.line, f"it is not clear which column is the outcome: {_ADD_HEADINGS}")
        yield _Entry(row.line, row.cells[0], _WORDS.get(word) if len(row.cells) == 2 else None)


def _is_data(row: _Row) -> bool:
    return len(row.cells) == 2 and row.cells[1].lower() in _WORDS and not _names_runs(row.cells)


def _names_runs(cells: Sequence[str]) -> bool:
    return any(_heading(cell) in _RUN_HEADINGS for cell in cells)


def _heading(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.strip().lower())
