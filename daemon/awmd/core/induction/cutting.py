"""Shorter forms of a name, which the executor matches by their start, their end or their middle."""

from collections.abc import Iterator

from awmd.core.matching.targets import CUT
from awmd.core.text import slots
from awmd.core.text.secrets import REDACTED
from awmd.core.text.words import trimmed

# A longer name is cut.
NAME_CHARS = 80


def cut_forms(template: str) -> Iterator[str]:
    """Without what stands after its slots, before them, or both."""
    literals, names = slots.split(template)
    if names:
        before, after = slots.escape(literals[0]), slots.escape(literals[-1])
        middle = template[len(before) : len(template) - len(after)]
        has_before, has_after = bool(trimmed(before)), bool(trimmed(after))
        if has_after and not has_before:
            yield f"{middle}{CUT}"
        elif has_before and not has_after:
            yield f"{CUT}{middle}"
        if has_before or has_after:
            yield f"{CUT}{middle}{CUT}"


def bounded(template: str) -> str | None:
    """Cut before what redaction hid, and where it is long. None where nothing would be left."""
    hidden = REDACTED.search(template)
    last_slot = template.rfind(f"{{{slots.names(template)[-1]}}}") if slots.names(template) else 0
    end = hidden.start() if hidden else max(NAME_CHARS, template.find("}", last_slot) + 2)
    if end >= len(template):
        return template
    start = template[:end] if hidden else template[:end].rpartition(" ")[0] or template[:end]
    return start.rstrip() + CUT if trimmed(start) and end > last_slot else None
