"""Secrets that are known by their own form, or by their place in an address.

Every pattern reads folded text. Its repeats are bounded, or it never reads again what they took.
Most begin with a literal or a character class, which lets the regex engine skip ahead.
"""

import re
from collections.abc import Iterator

from awmd.core.text.secrets import Span


def by_form(folded: str) -> Iterator[Span]:
    """Spans may overlap."""
    for finder in (_url_secrets, _tokens, _emails, _numbers):
        yield from finder(folded)


_USER_INFO = re.compile(r"://(?:[^\s/:?#]{0,200}:([^\s/]{1,500})|([^\s/:@?#]{16,500}))@")
_PARAMETER = re.compile(r"[?&#;]([\w.\[\]%-]{1,60}+)=")
_PARAMETER_VALUE = re.compile(r"[^\s&#\"'<>]++")
_SECRET_PARAMETER = re.compile(
    r"(?P<password>pass(word|wd)?|pwd|^pin)\]?$"
    r"|(?P<token>token|secret|(api|access|auth|private)[_-]?key|signature|sess(ion)?[_-]?id|credential"
    r"|^(sig|otp|jwt|auth|authorization|samlresponse))\]?$"
    r"|(?P<opaque>(^|[_-])(key|code|state|sid|session|ticket|nonce|hash))$"
)
_PATH_TOKEN = re.compile(
    r"/(?:key|token|reset|[a-z]{1,12}[_-](?:password|reset|token)|verify|confirm|activate|invite|magic)"
    r"(?:/\w{1,8})?/((?=[a-z_.=-]{0,500}\d)[\w.=-]{20,500})"
)
_OPAQUE_CHARS = 16


def _url_secrets(text: str) -> Iterator[Span]:
    if "@" in text:
        for match in _USER_INFO.finditer(text):
            yield Span(*match.span(1), "password") if match[1] else Span(*match.span(2), "token")
    if "=" in text:
        yield from _parameters(text)
    for match in _PATH_TOKEN.finditer(text):
        yield Span(*match.span(1), "token")


def _parameters(text: str) -> Iterator[Span]:
    """An ordinary parameter's value is read on, since it may be an address with parameters of its own."""
    position = 0
    while match := _PARAMETER.search(text, position):
        position = match.end()
        name = _SECRET_PARAMETER.search(match[1])
        if name and (value := _PARAMETER_VALUE.match(text, position)):
            position = value.end()
            # `code` and `key` also name coupons and sort orders, which are short.
            if not name["opaque"] or len(value[0]) >= _OPAQUE_CHARS:
                yield Span(*value.span(), "password" if name["password"] else "token")


_PREFIXED = (
    re.compile(
        r"_(?=[a-z0-9_-]{16})(?:(?<=\b[sr]k_)(?=live|test)|(?<=\bgh[pousr]_)|(?<=\bgithub_)(?=pat_)"
        r"|(?<=\bhf_)|(?<=\bnpm_)|(?<=\bshp(?:at|ca|pa|ss)_)|(?<=\bwhsec_)|(?<=\bgsk_)|(?<=\bglsa_)"
        r"|(?<=\bdo[opr]_)(?=v1_)|(?<=\blin_)(?=api_)|(?<=\bdckr_)(?=pat_))[a-z0-9_-]{16,500}"
    ),
    re.compile(
        r"-(?:(?<=\bsk-)|(?<=\bglpat-)|(?<=\bxox[abeprs]-)|(?<=\bxapp-)|(?<=\bpypi-)|(?<=\bgocspx-))"
        r"[a-z0-9_-]{16,500}"
    ),
    re.compile(r"\.(?:(?<=\bsg\.)[\w-]{22}\.[\w-]{43}|(?<=\bya29\.)[\w.-]{30,}+|(?<=\bhvs\.)[\w-]{24,}+)"),
)
_UNBROKEN = re.compile(r"[a-z0-9]{10}")
_OTHER_TOKENS = (
    re.compile(r"a(?<![a-z0-9]a)(?:[ks]ia[a-z0-9]{16}\b|iza[\w-]{35})"),
    # A key that was cut short runs to the end of its text.
    re.compile(r"-----begin [a-z ]{0,20}private key(?s:.*?)(?:-----end [a-z ]{0,40}-----|(?=\n\x00)|\Z)"),
)
# It also takes a first part that stands alone, or each `eyj` within that would start a search again.
_WEB_TOKEN = re.compile(r"eyj[\w-]{8,}+(?P<rest>\.[\w-]{8,}+\.[\w-]*+)?")


def _tokens(text: str) -> Iterator[Span]:
    for match in (match for pattern in _PREFIXED for match in pattern.finditer(text)):
        if _UNBROKEN.search(match[0]):
            start = match.start()
            while start and text[start - 1].isalnum():
                start -= 1
            yield Span(start, match.end(), "token")
    for pattern in _OTHER_TOKENS:
        for match in pattern.finditer(text):
            yield Span(*match.span(), "token")
    yield from (Span(*match.span(), "token") for match in _WEB_TOKEN.finditer(text) if match["rest"])


_DOMAIN = r"(?:[^\W_][\w-]{0,62}\.){1,8}(?!(?:png|jpe?g|gif|svg|webp)\b)[a-zа-я]{2,24}"
_AT_DOMAIN = re.compile(f"@{_DOMAIN}")
# Read backwards from the @. Scripts without spaces end it, or it would take the sentence along.
_MAILBOX = re.compile(r"(?:[a-z0-9à-ӿ._+-]|'(?=[a-z]\b)){1,64}")
_AUTHORITY = re.compile(r"://[^\s/]*$")


def _emails(text: str) -> Iterator[Span]:
    for match in _AT_DOMAIN.finditer(text):
        before = text[max(0, match.start() - 200) : match.start()]
        mailbox = _MAILBOX.match(before[::-1])
        if mailbox and not _AUTHORITY.search(before):
            start = match.start() - mailbox.end()
            # The digits of an escape, as in `to%20ann@…`, are no part of the address.
            yield Span(start + 2 * (text[start - 1 : start] == "%"), match.end(), "email")


_DIGITS = re.compile(r"[0-9][0-9 ().+-]{6,200}")
_CARD = re.compile(
    r"(?<![a-z0-9_.-])(?:[2-6]\d{3}([ +.-]{0,3})\d{4}\1\d{4}\1\d{4}(?:\d{3})?"
    r"|3\d{3}([ +.-]{0,3})\d{6}\2\d{4,5})(?![a-z0-9_]|-\d)"
)
_PHONE = re.compile(
    r"(?<![a-z0-9_.+-])(?:\+[1-9](?:[ .-]?\(?\d\)?){7,14}"
    r"|(?:1[ .-])?(?:\(\d{3}\) ?|[2-9]\d\d[ .-])\d{3}[ .-]\d{4}"
    r"|0[1-9]\d{0,3}(?: \d{3,4} ?\d{3,4}|(?:[ .]\d\d){4}))(?![a-z0-9_]|[.-]\d)"
)
_PHONE_AFTER_WORD = re.compile(
    r"(?:phone|\btel|\bmobile|\bcell|\bcall|\bfax|whatsapp|telefon)"
    r"(?: (?:number|no|is|to|me|at|on|as)\b){0,3}[ .:='\"]{1,4}(\(?\d(?:[ ().-]{0,2}\d){6,14})(?!\w|[.-]\d)"
)
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d[.-]\d\d[.-]\d{4}")
_IDENTIFIER = re.compile(
    r"(?:\b(?:order|invoice|sku|tracking|isbn|part|item|ticket)(?: number| no| id)?[ :.#]{1,3})$"
)
_IBAN = re.compile(r"\b[a-z]{2}\d\d(?:[ +-]?[a-z0-9]{4}){2,7}(?:[ +-]?[a-z0-9]{1,3})?\b")
_IBAN_GROUP = re.compile(r"[a-z0-9]+")
_MIN_IBAN_CHARS = 15
_CONTEXT_CHARS = 32


def _numbers(text: str) -> Iterator[Span]:
    """Only the few stretches with many digits are read closely."""
    for stretch in _DIGITS.finditer(text):
        if sum(map(str.isdigit, stretch[0])) < 7:
            continue
        start, end = max(0, stretch.start() - _CONTEXT_CHARS), stretch.end() + _CONTEXT_CHARS
        for match in _CARD.finditer(text, start, end):
            if _passes_luhn(match[0]) and not _is_identifier(match):
                yield Span(*match.span(), "card")
        for match in _PHONE.finditer(text, start, end):
            if not _is_identifier(match):
                yield Span(*match.span(), "phone")
        for match in _PHONE_AFTER_WORD.finditer(text, start, end):
            if not _DATE.match(match[1]):
                yield Span(*match.span(1), "phone")
        for match in _IBAN.finditer(text, start, end):
            yield from _iban(match)


def _is_identifier(number: re.Match[str]) -> bool:
    return bool(_IDENTIFIER.search(number.string, max(0, number.start() - _CONTEXT_CHARS), number.start()))


def _passes_luhn(number: str) -> bool:
    from stdnum import luhn  # Slow to import, and most commands never come here.

    return bool(luhn.is_valid("".join(filter(str.isdigit, number))))


def _iban(match: re.Match[str]) -> Iterator[Span]:
    """The match may have taken short words along, so shorter readings are tried too."""
    from stdnum import iban

    groups = list(_IBAN_GROUP.finditer(match.string, *match.span()))
    while len(account := "".join(group[0] for group in groups)) >= _MIN_IBAN_CHARS:
        if iban.is_valid(account, check_country=False):
            yield Span(match.start(), groups[-1].end(), "account")
            return
        groups.pop()
