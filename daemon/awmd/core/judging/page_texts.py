"""The texts of a page, apart from its roles, ids and states, so that it still reads once they change."""

import json
import re
from collections.abc import Mapping

from awmd.core.model.pages import MAX_NAME_CHARS, tidy
from awmd.core.model.tool_snapshots import spelled_out
from awmd.core.shared.nodes import unescape

_NODE_START = r"""[\t ]*+(?:(?:- '?/?|\[\w{1,12}\] )[A-Za-z]++(?= ['"\[]|[:,]|\r?$)|[A-Za-z]++(?= ['"]))"""
_STATE = r" \[[a-z-]{1,20}(?:=\w{1,12})?\]|, [a-zA-Z_]{1,20}(?:=(?:True|False)?|(?=,|\r?$))"
_QUOTED = r""""(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'"""
# Markup, and then a text. Whatever is not known for markup is text.
_PIECE = re.compile(
    rf"(?:^{_NODE_START})?+(?:{_STATE})*+(?:'?:(?= |\r?$)|'(?=\r?$))?+[\t ]*+({_QUOTED}|[^\r\n]++)?+",
    re.MULTILINE,
)
_HAS_NODES = re.compile(rf"^\ufeff?{_NODE_START}", re.MULTILINE)
_IS_QUOTED = re.compile(_QUOTED)


class PageTexts:
    def __init__(self, page: str) -> None:
        self._reported, self._page = page, spelled_out(page)
        self._has_nodes = bool(_HAS_NODES.search(self._page, 0, 2000))
        # Each distinct text as it is written. A page in no known format is one text.
        self.pieces = dict.fromkeys(_PIECE.findall(self._page) if self._has_nodes else [self._page])

    def read(self, piece: str) -> str:
        if not self._has_nodes:
            return piece
        # Where YAML has quoted a whole node, its apostrophes are doubled.
        return as_seen(unescape(piece[1:-1]).replace("''", "'") if _IS_QUOTED.fullmatch(piece) else piece)

    def replaced(self, texts: Mapping[str, str]) -> str:
        """The page with new texts in the place of these pieces."""
        if texts.keys().isdisjoint(self.pieces):
            return self._reported
        if not self._has_nodes:
            return texts[self._page]

        def rewrite(found: re.Match[str]) -> str:
            piece = found[1]
            return (
                found[0].removesuffix(piece) + _written(texts[piece], piece) if piece in texts else found[0]
            )

        return _PIECE.sub(rewrite, self._page)


def as_seen(text: str) -> str:
    """As later stages read a name: an invisible character must not keep a secret from being found."""
    return tidy(text) if len(text) <= 4 * MAX_NAME_CHARS else text


def _written(text: str, like: str) -> str:
    if not _IS_QUOTED.fullmatch(like):
        return text
    quoted = json.dumps(text, ensure_ascii=False)
    if like.startswith("'"):
        return "'" + quoted[1:-1].replace('\\"', '"').replace("'", "\\'") + "'"
    return quoted.replace("'", "''") if "''" in like else quoted
