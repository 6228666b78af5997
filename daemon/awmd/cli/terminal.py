"""Everything that commands print. Text from runs cannot move the cursor, set colours or forge a line."""

import json
import sys
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import datetime

from rich.console import Console
from rich.table import Table
from rich.text import Text

from awmd.formats import amounts
from awmd.formats.amounts import counted as counted

_BIDI_CONTROLS = frozenset("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")
_UNSAFE_CATEGORIES = ("Cc", "Cs", "Zl", "Zp")
_PIPE_WIDTH = 1000


def safe(text: object) -> str:
    """One line, with control characters spelt out."""
    return "".join(
        ascii(char)[1:-1]
        if char in _BIDI_CONTROLS or unicodedata.category(char) in _UNSAFE_CATEGORIES
        else char
        for char in str(text)
    )


def say(line: object = "", style: str = "") -> None:
    Console(soft_wrap=True).print(Text(safe(line), style))


def say_lines(text: str) -> None:
    """For text whose line breaks are ours."""
    print("\n".join(map(safe, text.split("\n"))))


def warn(line: object) -> None:
    print(safe(line), file=sys.stderr)


def say_json(answer: object) -> None:
    print(json.dumps(answer, indent=2))


def say_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=None, pad_edge=False, header_style="bold")
    for column in columns:
        table.add_column(column, overflow="fold")
    for row in rows:
        table.add_row(*(Text(safe("" if cell is None else cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else _PIPE_WIDTH).print(table)


def when(moment: str) -> str:
    return datetime.fromisoformat(moment).strftime("%Y-%m-%d %H:%M:%SZ")


def percent(share: float | None) -> str:
    return "" if share is None else amounts.percent(share)
