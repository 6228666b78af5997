"""Outcomes that an operator gives for the runs in some files."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import Any

from awmd.core.model.errors import Invalid
from awmd.core.model.runs import Outcome, Run
from awmd.formats import sources
from awmd.formats.documents import read_documents

_MAX_BYTES = 64 * 1024 * 1024
_WORDS = dict.fromkeys(("success", "true", "1", "yes", "pass", "passed"), True)
_WORDS |= dict.fromkeys(("failure", "false", "0", "no", "fail", "failed"), False)
_RUN_HEADINGS = ("id", "run", "run_id", "file", "path", "name")
_OUTCOME_HEADINGS = ("outcome", "success", "result")
_LINE = re.compile(r":\d+(?: \(item \d+\))?$")
REASON = "given on import"


class Outcomes:
    """`given` is `success` or `failure`, for runs with no outcome, or else a file that names runs."""

    def __init__(self, given: str | None) -> None:
        self._for_all = {"success": True, "failure": False}.get((given or "").lower())
        self._named = _read(given) if given is not None and self._for_all is None else {}
        self._used: set[str] = set()
        # Runs that `success` did not cover, since their own agent said that they failed.
        self.passed_over = 0

    @property
    def names_runs(self) -> bool:
        return bool(self._named)

    @property
    def unused(self) -> list[str]:
        return [name for name in self._named if name not in self._used]

    def of(self, run: Run, where: str) -> Outcome | None:
        names = [run.key, *_endings(where), *_endings(_LINE.sub("", where))]
        if found := [name for name in names if name in self._named]:
            self._used.update(found)
            return Outcome(success=self._named[found[0]], reason=REASON)
        if run.outcome or self._for_all is None:
            return None
        if self._for_all and (run.claimed_success is False or run.final.error):
            self.passed_over += 1
            return None
        return Outcome(success=self._for_all, reason=REASON)


def _endings(path: str) -> list[str]:
    """The path from each of its folders on, longest first: every trace is called trace.zip."""
    parts = PurePath(path).parts
    return [path, *("/".join(parts[start:]) for start in range(len(parts)))]


def _read(path: str) -> dict[str, bool]:
    if not Path(path).exists():
        raise Invalid(f"--outcome: should be success, failure or a file, and there is no file {path!r}")
    try:
        with sources.opened(path, None) as stream:
            content = stream.read(_MAX_BYTES + 1)
        if len(content) > _MAX_BYTES:
            raise Invalid(f"{path}: a file of outcomes may hold {_MAX_BYTES:,} bytes")
        text = content.decode("utf-8-sig")
        rows = list(_json_rows(content) if text.lstrip().startswith(("{", "[")) else _csv_rows(text))
    except sources.READ_ERRORS as error:
        raise Invalid(f"{path}: {sources.why_unreadable(error)}") from None
    except UnicodeDecodeError:
        raise Invalid(f"{path}: not UTF-8 text: save the file as UTF-8") from None
    except csv.Error as error:
        raise Invalid(f"{path}: {error}") from None
    named: dict[str, bool] = {}
    for line, name, word in rows:
        success = _WORDS.get(str(word).strip().lower())
        if success is None or not name:
            raise Invalid(f"{path}:{line}: should give a run's id or file, and `success` or `failure`")
        if named.setdefault(str(name).strip().removeprefix("./"), success) != success:
            raise Invalid(f"{path}:{line}: an earlier line gives this run another outcome")
    if not named:
        raise Invalid(f"{path}: holds no outcomes")
    return named


def _json_rows(content: bytes) -> Iterator[tuple[int, Any, Any]]:
    """Objects with `id` or `file`, or one object with a field for each run."""
    for document in read_documents(io.BytesIO(content)):
        given = document.value if isinstance(document.value, dict) else {"": None}
        fields = {key.strip().lower(): value for key, value in given.items()}
        if name := fields.get("id") or fields.get("file"):
            yield document.line, name, fields.get("success", fields.get("outcome"))
        else:
            yield from ((document.line, name, word) for name, word in given.items())


def _csv_rows(text: str) -> Iterator[tuple[int, str, str]]:
    """With no line of headings, the run stands first and its outcome second."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=max(",;\t", key=text[:2000].count))
    columns = [0, 1]
    for number, row in enumerate(row for row in reader if "".join(row).strip()):
        headings = [cell.strip().lower() for cell in row]
        if not number and (runs := [headings.index(one) for one in _RUN_HEADINGS if one in headings]):
            outcomes = [headings.index(one) for one in _OUTCOME_HEADINGS if one in headings]
            columns = [runs[0], outcomes[0] if outcomes else 1]
        else:
            name, word = (row[column] if column < len(row) else "" for column in columns)
            yield reader.line_num, name, word
