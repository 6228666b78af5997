"""Templates, and how values are written in them. Every value is escaped."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from http import HTTPStatus
from pathlib import Path
from urllib.parse import quote, urlencode

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from awmd.core.text import slots
from awmd.core.text.visible import visible
from awmd.formats.workflows import notes
from awmd.web.console import charts, kinds

STATIC = Path(__file__).parent / "static"
_ICONS = re.compile("[\ue000-\uf8ff]+ ?")
_UNITS = ((86400, "d"), (3600, "h"), (60, "min"))


def render(request: Request, template: str, status: int = 200, **context: object) -> HTMLResponse:
    shared = {"request": request, "csrf": request.state.session.csrf, "status": HTTPStatus(status)}
    return HTMLResponse(_TEMPLATES.get_template(template).render(shared | context), status)


def address(segments: Iterable[str], query: Mapping[str, object]) -> str:
    path = "/" + "/".join(quote(segment, safe="") for segment in segments)
    given = {name: value for name, value in query.items() if value not in (None, "")}
    return f"{path}?{urlencode(given)}" if given else path


def _written(value: object) -> object:
    if isinstance(value, Markup):
        return value
    return "" if value is None else visible(str(value))


def _ago(moment: datetime) -> str:
    seconds = (datetime.now(UTC) - moment).total_seconds()
    for size, unit in _UNITS:
        if abs(seconds) >= size:
            return f"{seconds // size:.0f} {unit} ago" if seconds > 0 else f"in {-seconds // size:.0f} {unit}"
    return "just now"


def _without_icons(name: str) -> str:
    """Sites put characters of their icon fonts in names. Other fonts draw them as boxes."""
    return _ICONS.sub("", name) or name.encode("ascii", "backslashreplace").decode()


def _percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.0%}"


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:]


_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    finalize=_written,
    undefined=StrictUndefined,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.filters |= {
    "ago": _ago,
    "without_icons": _without_icons,
    "percent": _percent,
    "number": "{:,}".format,
    "counted": _counted,
    "sentence": _sentence,
    "split_slots": slots.split,
    "step_notes": notes.step_notes,
    "workflow_notes": notes.workflow_notes,
    "sparkline": charts.sparkline,
    "tone": kinds.tone,
    "label": kinds.label,
}
_TEMPLATES.globals |= {
    "address": address,
    # In its address, so that no browser keeps the old one after an upgrade.
    "stylesheet_hash": hashlib.sha256(b"".join(map(Path.read_bytes, sorted(STATIC.iterdir())))).hexdigest()[
        :8
    ],
}
