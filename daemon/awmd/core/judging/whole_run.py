"""Removes the secrets from a run and leaves it a run, with whole pages, before it is written to Kafka."""

from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

from awmd.core.judging.distil import Distiller, with_host_of
from awmd.core.judging.labelled_cells import secrets_in_cells
from awmd.core.judging.page_texts import PageTexts, as_seen
from awmd.core.model.pages import clip
from awmd.core.model.runs import MAX_GOAL_CHARS, Run
from awmd.core.text import secrets
from awmd.core.text.redaction import Patterns, Redactor

# Every text is redacted but those at these places, which name things. So a new field needs nothing here.
_KEPT = {
    *("id", "namespace", "site", "user", "agent", "task", "started_at", "finished_at", "final.screenshot"),
    *("steps.workflow", "steps.target.role", "memory.arm", "memory.workflows", "memory.followed"),
    *("memory.finished", "memory.replayed", "memory.stops.workflow", "memory.stops.way"),
    *("memory.misses.workflow", "memory.misses.way", "memory.healed"),
}
_PAGES = ("steps.page", "final.page")
_NAMES = ("steps.target.name", "steps.target.context")
# A mark may be longer than its secret, and the run must stay valid.
_MAX_CHARS = {
    "goal": MAX_GOAL_CHARS,
    "inputs": MAX_GOAL_CHARS,
    "steps.action": 200,
    **{f"memory.{kind}.{text}": 200 for kind in ("stops", "misses") for text in ("reason", "field")},
}


class Redacted(NamedTuple):
    run: Run
    # The kind of each distinct secret.
    kinds: list[str]


class _Text(NamedTuple):
    """`holder[key]` is `text`. `path` leaves out the indexes of lists and the names of inputs."""

    holder: Any
    key: str | int
    path: str
    text: str


def redact_run(run: Run, patterns: Patterns = ()) -> Redacted:
    redactor, marks = redactor_of(run, patterns)
    document: dict[str, Any] = run.model_dump(mode="json", exclude_defaults=True) | {"id": run.key}
    for index, mark in marks.items():
        document["steps"][index]["value"] = mark or run.steps[index].value
    texts = [one for one in _texts(document) if not (one.path == "steps.action" and one.text.isalpha())]
    pages = {text: PageTexts(text) for text in dict.fromkeys(one.text for one in texts if one.path in _PAGES)}
    own = [one for one in texts if one.path not in _PAGES]
    pieces: dict[str, str] = {}
    for page in pages.values():
        pieces |= {piece: page.read(piece) for piece in page.pieces if piece not in pieces}
    changes = _changes(redactor, [*map(_read, own), *pieces.values()])
    for one in own:
        if (new := changes.get(_read(one))) is not None:
            one.holder[one.key] = _fitted(one, new)
    new_pieces = {piece: changes[text] for piece, text in pieces.items() if text in changes}
    new_pages = {text: page.replaced(new_pieces) for text, page in pages.items()}
    for one in texts:
        if one.path in _PAGES:
            one.holder[one.key] = new_pages[one.text]
    return Redacted(run.from_document(document), redactor.kinds)


def redactor_of(run: Run, patterns: Patterns) -> tuple[Redactor, dict[int, str]]:
    """One that knows what the run's labels call secret, and the mark of each step that types one."""
    distiller = Distiller(run, patterns)
    texts = list(_texts(run.model_dump(mode="json", exclude_defaults=True)))
    distiller.redactor.respect_marks(one.text for one in texts if "[redacted:" in one.text)
    marks = distiller.add_known_secrets()
    pages = dict.fromkeys(one.text for one in texts if one.path in _PAGES)
    for value, kind in chain.from_iterable(map(secrets_in_cells, pages)):
        distiller.redactor.add(value, kind)
    for one in texts:
        kind_of_key = secrets.kind_of_field(one.key) if isinstance(one.key, str) else None
        if kind_of_key and secrets.can_be(one.text, kind_of_key):
            distiller.redactor.add(one.text, kind_of_key)
    return distiller.redactor, marks


def _texts(holder: Any, path: str = "") -> Iterator[_Text]:
    for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
        place = path if isinstance(key, int) or path == "inputs" else f"{path}.{key}".removeprefix(".")
        if place in _KEPT:
            continue
        if isinstance(value, str):
            yield _Text(holder, key, place, value)
        elif isinstance(value, dict | list):
            yield from _texts(value, place)


def _read(one: _Text) -> str:
    return as_seen(one.text) if one.path in _NAMES else one.text


def _changes(redactor: Redactor, texts: list[str]) -> dict[str, str]:
    distinct = list(dict.fromkeys(texts))
    return {old: new for old, new in zip(distinct, redactor.redact(distinct), strict=True) if old != new}


def _fitted(one: _Text, new: str) -> str:
    if one.key == "url" or (one.key == "value" and one.holder.get("action") == "goto"):
        return with_host_of(one.text, new)
    if one.path in _MAX_CHARS:
        new = clip(new, _MAX_CHARS[one.path])
    return new if new.strip() or one.path != "goal" else "(empty)"
