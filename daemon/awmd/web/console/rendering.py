"""Templates, and how values are written in them. Every value is escaped."""

import hashlib
import re
import secrets
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime
from http import HTTPStatus
from pathlib import Path
from urllib.parse import quote, urlencode

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from awmd.core.matching.steps import way_id
from awmd.core.model.workflows import UNNAMED
from awmd.core.retrieval.arms import share_of_canary
from awmd.core.text import slots
from awmd.core.text.digests import mark
from awmd.core.text.visible import visible
from awmd.formats.amounts import counted, duration, earned_of, percent, saved
from awmd.formats.workflows import contracts, notes
from awmd.web.console import charts, kinds

STATIC = Path(__file__).parent / "static"
_ICONS = re.compile("[\ue000-\uf8ff]+ ?")


def render(request: Request, template: str, status: int = 200, **context: object) -> HTMLResponse:
    session = request.state.session
    shared = {"request": request, "csrf": session.csrf, "notice": session.take_notice()}
    shared["shown"] = secrets.token_hex(8)
    shared["status"] = HTTPStatus(status)
    return HTMLResponse(_TEMPLATES.get_template(template).render(shared | context), status)


def macro_as_text(template: str, macro: str, context: Mapping[str, object]) -> Callable[..., str]:
    """Gives the words that the macro shows for its arguments."""
    shown = getattr(_TEMPLATES.get_template(template).make_module(dict(context)), macro)
    return lambda *arguments: Markup(shown(*arguments).replace(Markup("><"), Markup("> <"))).striptags()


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
    if abs(seconds) < 60:
        return "just now"
    return f"{duration(seconds)} ago" if seconds > 0 else f"in {duration(-seconds)}"


def _without_icons(name: str) -> str:
    """Sites put characters of their icon fonts in names. Other fonts draw them as boxes."""
    return _ICONS.sub("", name) or name.encode("ascii", "backslashreplace").decode()


def _percent(share: float | None) -> str:
    return "–" if share is None else percent(share)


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
    "duration": duration,
    "share_of_canary": share_of_canary,
    "without_icons": _without_icons,
    "percent": _percent,
    "number": "{:,}".format,
    "counted": counted,
    "sentence": _sentence,
    "split_slots": slots.split,
    "numbered": notes.numbered,
    "step_notes": notes.step_notes,
    "workflow_notes": notes.workflow_notes,
    "never_alone": notes.never_alone,
    "writes_in_words": contracts.writes_in_words,
    "results_in_words": contracts.results_in_words,
    "way_id": way_id,
    "sparkline": charts.sparkline,
    "tone": kinds.tone,
    "label": kinds.label,
    "digest": lambda value: mark(repr(value)),
}
_TEMPLATES.globals |= {
    "UNNAMED": UNNAMED,
    "address": address,
    "earned_of": earned_of,
    "saved": saved,
    # In its address, so that no browser keeps the old one after an upgrade.
    "stylesheet_hash": hashlib.sha256(b"".join(map(Path.read_bytes, sorted(STATIC.iterdir())))).hexdigest()[
        :8
    ],
}
