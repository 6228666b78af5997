"""A contract in plain words. All of it is text with slots."""

import re
from dataclasses import dataclass

from awmd.core.shared.contracts import JOINT, Contract, FieldRule, Source, WriteRule
from awmd.core.text.slots import escape

_DIGEST = re.compile(r"#[0-9a-f]{12}")
_HOST = "//"


@dataclass(frozen=True)
class WriteInWords:
    # Such as `POST /orders/{order}`.
    request: str
    # Such as `reason is {reason}`.
    fields: list[str]
    # What shows that the server took it.
    answer: str | None

    def __str__(self) -> str:
        return ", ".join([self.request, *self.fields])


def writes_in_words(contract: Contract) -> list[WriteInWords]:
    return [_write(rule) for rule in contract.writes]


def results_in_words(contract: Contract) -> list[str]:
    """What the task gives back."""
    lines = [f"answers from “{rule.label or escape(rule.markup)}”" for rule in contract.answers]
    return lines + [f"downloads “{contract.download}”"] * bool(contract.download)


def _write(rule: WriteRule) -> WriteInWords:
    address = [one for one in rule.fields if one.name.startswith("/")]
    host = "".join(_part(one) for one in address if one.name == _HOST)
    path = "/".join(_part(one) for one in address if one.name != _HOST)
    each = f" for each of {{{rule.each}}}" * bool(rule.each)
    answer = " or ".join(map(str, rule.statuses)) + f", leading to {rule.location}" * bool(rule.location)
    return WriteInWords(
        f"{escape(rule.method)} {host}/{path}{each}",
        [
            f"{one.name}{', if sent,' * one.optional} is {_values(one)}"
            for one in rule.fields
            if one not in address
        ],
        escape(answer) if rule.statuses else None,
    )


def _part(rule: FieldRule) -> str:
    """Of an address."""
    source = next(iter((*rule.items, *rule.sources)), Source("any"))
    text = _text(source)
    return f"({_said(source)})" if text is None else text


def _values(rule: FieldRule) -> str:
    sources = (*rule.items, *rule.sources)
    loaded = dict.fromkeys(
        _said(one) for one in sources if one.kind == "seen" and one.text in ("loaded", "markup")
    )
    others = dict.fromkeys(said for said in map(_said, sources) if said not in loaded)
    return ", ".join(filter(None, [" and ".join(others), *loaded]))


def _text(source: Source) -> str | None:
    if source.kind == "same" and source.text is not None and not _DIGEST.fullmatch(source.text):
        return escape(source.text.replace(JOINT, ", "))
    return source.text if source.kind == "text" else None


def _said(source: Source) -> str:
    if (text := _text(source)) is not None:
        return f"“{text}”"
    if source.kind == "same" and source.text:
        return f"the same as in every run ({source.text[:7]})"
    if source.kind == "any":
        return "not accounted for"
    return source.in_words({}).replace("'", "") if source.slot else escape(source.in_words({}))
