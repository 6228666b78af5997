"""Reads Playwright MCP's files as it does: by the rules of npm's `dotenv` and `ini` packages."""

import json
import re
from contextlib import suppress
from typing import Any

_DOTENV_LINE = re.compile(
    r"""^\s*(?:export\s+)?(?P<name>[\w.-]+)(?:\s*=\s*?|:\s+?)
    (?P<value>\s*'(?:\\'|[^'])*'|\s*"(?:\\"|[^"])*"|\s*`(?:\\`|[^`])*`|[^#\n]+)?
    \s*(?:\#.*)?$""",
    re.MULTILINE | re.VERBOSE,
)
_QUOTED = re.compile(r"""^(['"`])(.*)\1$""", re.MULTILINE | re.DOTALL)


def read_dotenv(text: str) -> dict[str, str]:
    found = {}
    for line in _DOTENV_LINE.finditer(text):
        written = (line["value"] or "").strip()
        value = _QUOTED.sub(r"\2", written)
        found[line["name"]] = value.replace(r"\n", "\n").replace(r"\r", "\r") if written[:1] == '"' else value
    return found


def read_config(text: str) -> dict[str, Any]:
    """JSON, or else INI."""
    with suppress(ValueError, TypeError):
        return dict(json.loads(text))
    config: dict[str, Any] = {}
    section: list[str] = []
    for line in map(str.strip, text.split("\n")):
        if heading := re.fullmatch(r"\[([^\]]*)\]", line):
            section = _ini_value(heading[1]).split(".")
        elif line and line[0] not in ";#":
            key, equals, written = line.partition("=")
            key, value = _ini_value(key), _ini_value(written) if equals else "true"
            name = key.removesuffix("[]")
            # Within a section, a dot is a part of the name.
            *parents, name = [*section, name] if section else name.split(".")
            within = config
            for parent in parents:
                if not isinstance(within.get(parent), dict):
                    within[parent] = {}
                within = within[parent]
            within[name] = [*as_list(within.get(name)), value] if key.endswith("[]") else value
    return config


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def _ini_value(written: str) -> str:
    text = written.strip()
    if text[:1] in ("'", '"') and text.endswith(text[0]):
        text = text[1:-1] if text[0] == "'" else text
        with suppress(ValueError):
            if isinstance(value := json.loads(text), str):
                return value
        return text
    # A backslash keeps `;` and `#` from starting a comment.
    return re.sub(r"\\([\\;#])|[;#].*", lambda found: found[1] or "", text).strip()
