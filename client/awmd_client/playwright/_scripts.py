"""Calls the page's scripts. A body is that of a function of `(first, second)`, with `awmd` at hand."""

import json
from functools import cache
from importlib.resources import files
from typing import Any

from awmd_client.playwright._calls import done

_SOURCES = ("naming", "surroundings", "finding", "scan", "activity", "messages", "forms", "lists", "places")
_EXPORTS = (
    "scan, placeOfFrame, elementOf, checkedOf, activity, beforeAction, overhearDialogs, comeToRest,"
    " saidLines, noteServed, nextPage, scrollFurther, placesOf"
)
_HOME = 'window[Symbol.for("awmd.scripts")]'


@cache
def _installer() -> str:
    folder = files("awmd_client.playwright")
    source = "\n".join((folder / f"{name}.js").read_text("utf-8") for name in _SOURCES)
    return f"({_HOME} ??= (() => {{\n{source}\nreturn {{ {_EXPORTS} }};\n}})())"


def script(body: str) -> str:
    """It gives null in a document that has not been looked at."""
    return f"async (first, second) => {{\nconst awmd = {_HOME};\nif (!awmd) return null;\n{body}\n}}"


async def ask(place: Any, body: str, argument: object = None) -> Any:
    """Evaluates on a page, frame or element. The scripts are sent to each document only once.

    The body returns JSON text, which Playwright passes on much faster than an object.
    """
    answer = await done(place.evaluate(script(body), argument))
    if answer is None:
        answer = await done(place.evaluate(script(body).replace(_HOME, _installer(), 1), argument))
    return json.loads(answer)
