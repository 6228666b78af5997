"""Arguments and flags that several commands take."""

import re
from datetime import UTC, datetime, timedelta
from typing import Annotated

import typer
from dateutil import parser

from awmd.core.model.errors import Invalid

Site = Annotated[str, typer.Argument(help="The site's name or host.", show_default=False)]
Namespace = Annotated[
    str | None, typer.Option("--namespace", "-n", help="AWMD_NAMESPACE, or `default`, unless given.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the route's answer.")]
Reason = Annotated[str, typer.Option(help="For the audit log.", show_default=False)]
Limit = Annotated[int, typer.Option(min=1, help="The most rows to print.")]

TIME_HELP = "such as 2026-12-25T10:00 (UTC unless it says otherwise), or 90m, 2h, 3d ago"
_AGO = re.compile(r"(\d{1,6})\s*([smhd])(?: ago)?")
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}


def moment(text: str | None) -> str | None:
    """ISO 8601, from the ways in which people write a time. One that can be read in two ways is refused."""
    if text is None:
        return None
    if ago := _AGO.fullmatch(text.strip().lower()):
        return (datetime.now(UTC) - timedelta(**{_UNITS[ago[2]]: int(ago[1])})).isoformat()
    midnight = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    year_first = re.match(r"\s*\d{4}", text) is not None
    try:
        readings = {parser.parse(text, default=midnight, dayfirst=first) for first in {False, not year_first}}
    except (ValueError, OverflowError):
        raise Invalid(f"{text!r} is not a time: write one {TIME_HELP}") from None
    if len(readings) > 1:
        raise Invalid(f"{text!r} could have the day or the month first: write it as YYYY-MM-DD")
    return readings.pop().isoformat()
