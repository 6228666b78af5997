"""A way in its controls' words, for a workflow whose goals may not be served."""

import re

from awmd.core.model.pages import FIELD_ROLES
from awmd.core.model.workflows import Case

_MOST_NAMES = 4
_NAME_CHARS = 40


def description_of(case: Case) -> str:
    """Such as: Goes by Orders, fills in Find an order, and ends with Cancel order."""
    way, answers = case.ways[0], case.contract.answers if case.contract else ()
    named = [step for step in way.steps if step.target and step.target.name.strip()]
    # With few steps, its page says most of what it is for.
    page = way.last_page if case.contract else None
    place = f" on {re.sub(r'{start--[^}]*}', '*', page)}" if page and page != "/" else ""
    reads = [f"reads {_short(one.label).rstrip(':') or 'the answer'}" for one in answers[:1]]
    if not (named or reads):
        return f"Takes {len(way.steps)} steps."
    last = named.pop() if named and named[-1].target and named[-1].target.role not in FIELD_ROLES else None
    names: dict[str, list[str]] = {"goes by": [], "fills in": []}
    for step in named:
        assert step.target
        is_entry = step.target.role in FIELD_ROLES or step.checked is not None
        names["fills in" if is_entry else "goes by"].append(_short(step.target.name))
    parts = [
        f"{verb} {', '.join(list(dict.fromkeys(some))[-_MOST_NAMES:])}"
        for verb, some in names.items()
        if some
    ]
    parts += [f"ends with {_short(last.target.name)}"] if last and last.target else []
    sentence = "; ".join([*parts, *reads]) + place
    return f"{sentence[0].upper()}{sentence[1:]}."


def _short(name: str) -> str:
    bare = "".join(filter(str.isprintable, name)).strip()
    return bare if len(bare) <= _NAME_CHARS or "{" in bare else f"{bare[:_NAME_CHARS]}…"
