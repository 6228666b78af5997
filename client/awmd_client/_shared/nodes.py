"""One line of accessibility text, after its dash or its id."""

import re

_NODE = re.compile(r"""(\w+)(?: (?:"((?:[^"\\]+|\\.)*)"?|'((?:[^'\\]+|\\.)*)'?|(/.*/)(?=$|:| \[)))?(.*)""")
_YAML_KEY = re.compile(r"'((?:[^']+|'')*)'?(.*)")
_ESCAPE = re.compile(r"\\(?:x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|U(00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4})|(.))")
_INLINE_TEXT = re.compile(r"(?: \[[^\]]*\])*: (.*)")


def read_node(line: str) -> tuple[str, str, str]:
    """The role, the name, and the rest of the line."""
    if quoted := _YAML_KEY.match(line):
        line = quoted[1].replace("''", "'") + quoted[2]
    node = _NODE.match(line)
    if not node:
        return "", "", ""
    return node[1].lower(), node[4] or unescape(node[2] or node[3] or ""), node[5]


def inline_text(rest: str) -> str:
    """What follows the colon, in the rest of a line."""
    inline = _INLINE_TEXT.match(rest)
    text = inline[1] if inline else ""
    return unescape(text[1:-1]) if len(text) > 1 and text[0] == text[-1] == '"' else text


def unescape(text: str) -> str:
    """Undoes both JSON's escapes and Python's."""
    if "\\" not in text:
        return text
    return _ESCAPE.sub(_escaped_char, text).encode("utf-16", "surrogatepass").decode("utf-16", "ignore")


def _escaped_char(escape: re.Match[str]) -> str:
    if escape[4]:
        return {"n": "\n", "t": "\t", "r": "\r", "f": "\f", "b": "\b"}.get(escape[4], escape[4])
    return chr(int(escape[1] or escape[2] or escape[3], 16))
