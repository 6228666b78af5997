"""Turns a fuzzer's bytes into choices. Zeros give the plainest ones, so that a failing input shrinks well."""

from collections.abc import Sequence
from typing import TypeVar

Item = TypeVar("Item")

WORDS = (
    *("Orders", "Save", "Search", "Next", "Delete", "Close", "Title", "Ada Lovelace", "1042", "7", "-3.50"),
    *(
        "Größe",
        "İstanbul",
        "ﬁn ǅ ß",
        "заказ",
        "注文を取消",
        "订单",
        "ใบสั่ง",
        "طلب ٤٢",
        "הזמנה",
        "आदेश",
        "e\u0301",
        "👩‍👧",
    ),
    *(
        "{",
        "}",
        "{}",
        "{0}",
        "{{x}}",
        "{order}",
        "%s",
        "%zz",
        "\\",
        "\\1",
        "(",
        "[a-",
        "a*+?",
        "$^",
        "'",
        '"',
    ),
    *("", " ", "   ", "\n", "\t", "\u00a0", "\u200b", "\u202e", "\x00", "²", "½", "a a a a", "1, 2 and 3"),
    *("password", 'password "admin"', "[redacted:password]", "ada@example.org", "4111 1111 1111 1111"),
    *("2026-02-30", "31 December 2026", "12/11", "$1,000.00", "1e999", "<b>", "shop", "true"),
)
ADDRESSES = (
    *(
        "",
        "about:blank",
        "javascript:go()",
        "data:text/html,x",
        "//",
        "/orders?q=1#/2",
        "http://",
        "http://[",
    ),
    *("https://[::1]:8/", "https://shop.example:99999/", "https://admin:admin@admin.shop.example/"),
    *("https://[redacted:password].shop.example/", "https://店.example/%E6%B3", "https://a\u2100b.example/"),
    *("HTTPS://SHOP.EXAMPLE\\x", "https://other.example/?next=https%3A%2F%2Fshop.example%2F%7Bid%7D"),
)


class Choices:
    def __init__(self, data: bytes, more_words: Sequence[str] = ()) -> None:
        self._data, self._position = data, 0
        self._more_words = more_words

    def below(self, limit: int) -> int:
        """At most 256. Past the end of the bytes, 0."""
        self._position += 1
        return self._data[self._position - 1] % limit if self._position <= len(self._data) else 0

    def one_in(self, times: int) -> bool:
        return self.below(times) == times - 1

    def pick(self, items: Sequence[Item]) -> Item:
        return items[self.below(len(items))]

    def word(self) -> str:
        if self.one_in(12):
            return bytes(self.below(256) for _ in range(self.below(12))).decode(errors="replace")
        return self.pick(self._more_words if self._more_words and self.one_in(4) else WORDS)

    def text(self) -> str:
        text = self.word()
        if self.one_in(3):
            text += self.pick((" ", "", ", ")) + self.word()
        return f"{text} " * self.pick((3, 40, 400)) if self.one_in(64) else text

    def address(self) -> str:
        return self.pick(ADDRESSES) + (self.word() if self.one_in(3) else "")
