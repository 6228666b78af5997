"""Names in ASCII, since agents offer them to a model as tools, and providers take no others."""

import re
from collections.abc import Collection
from itertools import count

from anyascii import anyascii

from awmd.core.text.secrets import REDACTED

_NAME_CHARS = 56


def ascii_words(text: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", anyascii(REDACTED.sub("", text)))
    return re.findall(r"[a-z][a-z0-9]*", spaced.lower())


def identifier(text: str) -> str:
    return "_".join(ascii_words(text[: 4 * _NAME_CHARS]))[:_NAME_CHARS].rstrip("_")


def unique(name: str, taken: Collection[str]) -> str:
    numbered = (f"{name}_{number}" if number > 1 else name for number in count(1))
    return next(one for one in numbered if one not in taken)
