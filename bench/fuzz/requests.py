"""A request in each form that the recorder reads, whole and then damaged."""

import json
from urllib.parse import quote, urlencode

from awmd_client.playwright._reader import Reader
from awmd_client.playwright._requests import Pairs, Request
from bench.fuzz.choices import Choices

_SITE = "https://shop.example"
_NAMES = ("query", "operationName", "variables", "id", "ids[]", "csrf_token", "a.b", "?a", "/0")
_PIECES = (
    "mutation Go",
    "query",
    "{ a }",
    "#",
    "[",
    '{"a":',
    "\r\n",
    "--edge",
    "=",
    "&",
    "+",
    "=?utf-8?q?a?=",
)
_EDGE = "edge-of-a-part"


def _as_form(pairs: Pairs) -> tuple[str, str]:
    return "application/x-www-form-urlencoded", urlencode(pairs)


def _as_json(pairs: Pairs) -> tuple[str, str]:
    return "application/json", json.dumps([{name: value} for name, value in pairs])


def _as_multipart(pairs: Pairs) -> tuple[str, str]:
    head = f"--{_EDGE}\r\nContent-Disposition: form-data; name="
    parts = (f'{head}"{quote(name, "[]")}"\r\n\r\n{value}\r\n' for name, value in pairs)
    return f"multipart/form-data; boundary={_EDGE}", "".join(parts) + f"--{_EDGE}--\r\n"


def check(data: bytes) -> None:
    """Raises unless each typed value is read as it was sent, and anything at all can be read as a write."""
    choices = Choices(data, (*_NAMES, *_PIECES))
    names = [
        choices.pick(_NAMES) if choices.one_in(2) else choices.word() for _ in range(1 + choices.below(5))
    ]
    pairs = [(name, choices.text().replace("\r\n", "\n")) for name in names]
    kind, text = choices.pick((_as_form, _as_json, _as_multipart))(pairs)
    typed = tuple(value for _, value in pairs)
    url = f"{_SITE}/{quote(choices.word())}?{quote(choices.text(), '=&%+/')}"

    read = Request("POST", url, "fetch", kind, text.encode()).read_body(typed)
    assert read is not None and [value for _, value in read] == list(typed), (pairs, read)

    body = bytearray(text.encode())
    for _ in range(choices.below(4)):
        at = (choices.below(256) * len(body)) // 256
        body[at : at + choices.below(8)] = choices.text().encode() + bytes([choices.below(256)])
    kind = choices.pick((kind, kind + choices.word(), "", "application/graphql", "multipart/mixed"))
    method, sender = choices.pick((("POST", "fetch"), ("POST", "document"), ("GET", "document")))
    request = Request(method, url, sender, kind, bytes(body))
    reader = Reader(start_url=f"{_SITE}/", goal=choices.text(), url=url, typed=typed[: choices.below(4)])
    reader.is_write(request)
    reader.tokens_in(request)
    assert str(reader.read(request)).startswith(method)
