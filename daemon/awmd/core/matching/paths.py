"""Whether an address is the page that a template names."""

from awmd.core.text import slots
from awmd.core.text.urls import segments

# In a path, a segment that differs from run to run.
ANY_SEGMENT = "*"


def is_open_segment(segment: str) -> bool:
    return segment == ANY_SEGMENT or bool(slots.names(segment))


def path_fits(template: str, url: str) -> bool:
    wanted, found = segments(template), segments(url)
    return len(wanted) == len(found) and all(
        is_open_segment(one) or slots.fill(one, {}) == other for one, other in zip(wanted, found, strict=True)
    )
