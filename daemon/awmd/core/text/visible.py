"""Text that cannot steer a terminal, or reverse what stands around it."""

import re

_INVISIBLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def visible(text: str) -> str:
    """Spells out control characters but tab and line feed. JSON reads the same afterwards."""
    return _INVISIBLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
