"""What a secret looks like: by the field that it is typed into, or by its own form.

Every pattern here reads lower-case text, stays within a line, and has bounded repeats. Most begin
with a literal or a character class, which lets the regex engine skip ahead.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, filterfalse
from typing import NamedTuple

# What stands where a secret stood, such as [redacted:password]. A second one is [redacted:email_2].
REDACTED = re.compile(r"\[redacted:([a-z][a-z0-9_]{0,39})\]")


class Span(NamedTuple):
    start: int
    end: int
    kind: str


_PASSWORD_WORDS = (
    *("password", "passwd", "pwd", "passcode", "passphrase", "passwort", "kennwort", "mot de passe"),
    *("contraseña", "senha", "wachtwoord", "hasło", "lösenord", "şifre", "пароль", "密码", "密碼"),
    *("パスワード", "비밀번호", "كلمة المرور", "पासवर्ड"),
)
_FIELDS = {
    "password": "|".join(_PASSWORD_WORDS) + r"|\bpass ?(word|phrase|code)|^pass\W*$|\bpw\b|\bpin\b|暗証",
    "cvv": r"\b(cvv|cvc|csc|cvn)2?\b|security code|card (code|verification)|prüf(nummer|ziffer)",
    "code": r"(one.time|verification|authenticat\w+|recovery|backup|access|sms|digit) code"
    r"|\b(t?otp|2fa|mfa)\b|security answer|验证码",
    "card_expiry": r"\bmm ?/ ?yy|\b(card|cc)\b.{0,12}\bexp|\bexp\w* (month|year)",
    "card_holder": r"card ?holder|name on (the )?card|\bcc name",
    "card": r"\b(card|cc) ?(number|num|no\b|#)|(credit|debit) card|kartennummer"
    r"|(numéro|número) de (carte|tarjeta)|卡号|カード番号",
    "account": r"\biban\b|(bank account|account|routing) (number|no\b)|sort code",
    "national_id": r"\bssn\b|social security|passport (number|no\b)|national (id|insurance)",
    "token": r"\btoken\b|\bsecret\b|\b(api|access|private|licen[cs]e|ssh) ?key",
    "phone": r"phone\b|\btel\b|t[eé]l[eé](fon|phone)|\bmobile( number)?\W*$|телефон|电话|手机|電話",
}
_FIELD = [(kind, re.compile(pattern)) for kind, pattern in _FIELDS.items()]
_WORD_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z])|[_-]")


@lru_cache(maxsize=4096)
def kind_of_field(label: str) -> str | None:
    """The kind of secret that a field with this label holds, if any."""
    spellings = _WORD_JOINT.sub(" ", label).lower(), label.lower()
    return next((kind for kind, pattern in _FIELD if any(map(pattern.search, spellings))), None)


def kind_of_shown(label: str) -> str | None:
    """The kind of secret that a page shows under this label. Contacts and cards are known by their form."""
    kind = kind_of_field(label)
    return kind if kind in ("password", "code", "token") else None


_LONG_WORD = re.compile(r"[A-Za-z0-9_!#$%&*+-]{8,200}+")
_LETTER_BESIDE_DIGIT = re.compile(r"[A-Za-z][!#$%&*+_]?\d|\d[!#$%&*+_]?[A-Za-z]")


def opaque_words(text: str) -> Iterator[str]:
    """Each distinct word that could be a generated key."""
    unusual = " ".join(filterfalse(str.isalpha, text.split()))
    words = dict.fromkeys(word.rstrip("!*") for word in _LONG_WORD.findall(unusual))
    return filter(_LETTER_BESIDE_DIGIT.search, words)


def can_be(value: str, kind: str) -> bool:
    """Rules out a masked value, and a search for `iphone` in a box that also takes phone numbers."""
    return any(map(str.isdigit, value)) if kind in ("phone", "card") else bool(value.strip("•*● "))


def fold(text: str) -> str:
    """Lower case with every position kept: İ is the one letter that `lower` makes longer."""
    return text.replace("İ", "i").lower()


def find(folded: str) -> Iterator[Span]:
    """Where secrets stand in folded text. Spans may overlap."""
    for finder in (_url_secrets, _named_secrets, _tokens, _emails, _numbers):
        yield from finder(folded)


_USER_INFO = re.compile(r"://(?:[^\s/:?#]{0,200}:([^\s/]{1,500})|([^\s/:@?#]{16,500}))@")
_PARAMETER = re.compile(r"[?&#;]([\w.\[\]%-]{1,60})=([^\s&#\"'<>]{1,4000})")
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
        for match in _PARAMETER.finditer(text):
            name = _SECRET_PARAMETER.search(match[1])
            # `code` and `key` also name coupons and sort orders, which are short.
            if name and (not name["opaque"] or len(match[2]) >= _OPAQUE_CHARS):
                yield Span(*match.span(2), "password" if name["password"] else "token")
    for match in _PATH_TOKEN.finditer(text):
        yield Span(*match.span(1), "token")


_NAMES = dict.fromkeys(_PASSWORD_WORDS, "password") | {
    **dict.fromkeys(("token", "secret", "api key", "api_key", "api-key", "apikey", "access key"), "token"),
    **dict.fromkeys(("bearer", "authorization: basic"), "token"),
    **dict.fromkeys(("cvv", "cvc", "security code"), "cvv"),
    **dict.fromkeys(("otp", "verification code", "one-time code", "2fa code"), "code"),
    "pin": "password",
    "ssn": "national_id",
}
# One search for a shared stem, or a far quicker one for a rare letter, rules out most names.
_STEMS = {
    name: next(
        (stem for stem in ("pass", "key", "code") if stem in name), name if name.isascii() else max(name)
    )
    for name in _NAMES
}
_AFTER_NAME = re.compile(
    r"""(?:["']?[ ]?(?P<assigns>[:=：])[ ]?|[ ](?:(?P<says>is|to|as|ist|est|es):?[ ])?|(?<![a-z])[是为は]?)
    (?:["'`“‘«「](?P<quoted>[^\n"'`”’»」]{1,200})["'`”’»」](?!\w)|(?P<bare>[!-~¡-ӿ]{3,500}))""",
    re.VERBOSE,
)
_NOT_A_WORD = re.compile(r"[\d!@#$%^&*+=_]")
_NOT_A_VALUE = re.compile(r"[\[({<]|https?:|/|\*+$|[$€£]\d|(required|optional|none|null|true|false|the)$")
_MIN_TOKEN_CHARS = 8


def _named_secrets(text: str) -> Iterator[Span]:
    """A value that prose introduces, as in `the password is hunter2`."""
    stems = set(filter(text.__contains__, set(_STEMS.values())))
    for name, kind in _NAMES.items():
        position = text.find(name) if _STEMS[name] in stems else -1
        while position >= 0:
            end = position + len(name)
            inside_word = len(name) <= 3 and name.isascii() and text[position - 1 : position].isalpha()
            if not inside_word and (match := _AFTER_NAME.match(text, end)):
                yield from _named_value(match, name, kind)
            position = text.find(name, end)


def _named_value(match: re.Match[str], name: str, kind: str) -> Iterator[Span]:
    group = "quoted" if match["quoted"] else "bare"
    value = match[group] if match["quoted"] else match[group].rstrip(".,;:)\"'")
    if match["assigns"] == "=" and not match["quoted"]:
        value = value.partition("&")[0]
    if _NOT_A_VALUE.match(value) or len(value) < (_MIN_TOKEN_CHARS if kind == "token" else 3):
        return
    if name == "pin" or kind in ("cvv", "code", "national_id"):
        is_secret = value.replace("-", "").isdigit() and (name != "pin" or len(value) >= 4)
    else:
        introduced = match["assigns"] or (match["quoted"] and (match["says"] or kind == "password"))
        is_secret = bool(introduced or _NOT_A_WORD.search(value) or name.endswith("basic"))
    if is_secret:
        yield Span(match.start(group), match.start(group) + len(value), kind)


_PREFIXED = (
    re.compile(
        r"_(?=[a-z0-9_-]{16})(?:(?<=\b[sr]k_)(?=live|test)|(?<=\bgh[pousr]_)|(?<=\bgithub_)(?=pat_)"
        r"|(?<=\bhf_)|(?<=\bnpm_)|(?<=\bshpat_)|(?<=\bwhsec_))[a-z0-9_-]{16,500}"
    ),
    re.compile(r"-(?:(?<=\bsk-)|(?<=\bglpat-)|(?<=\bxox[abeprs]-)|(?<=\bpypi-))[a-z0-9_-]{16,500}"),
)
_UNBROKEN = re.compile(r"[a-z0-9]{10}")
_OTHER_TOKENS = (
    re.compile(r"eyj[\w-]{8,4000}+\.[\w-]{8,8000}+\.[\w-]{0,2000}"),
    re.compile(r"a(?<![a-z0-9]a)(?:[ks]ia[a-z0-9]{16}\b|iza[\w-]{35})"),
    re.compile(
        r"-----begin [a-z ]{0,20}private key[^\x00]{0,8000}?(?:-----end [a-z ]{0,40}-----|(?=\n\x00)|\Z)"
    ),
)


def _tokens(text: str) -> Iterator[Span]:
    for match in chain.from_iterable(pattern.finditer(text) for pattern in _PREFIXED):
        if _UNBROKEN.search(match[0]):
            start = match.start()
            while start and text[start - 1].isalpha():
                start -= 1
            yield Span(start, match.end(), "token")
    for pattern in _OTHER_TOKENS:
        for match in pattern.finditer(text):
            yield Span(*match.span(), "token")


_DOMAIN = r"(?:[^\W_][\w-]{0,62}\.){1,8}(?!(?:png|jpe?g|gif|svg|webp)\b)[a-zа-я]{2,24}"
_AT_DOMAIN = {"@": re.compile(f"@{_DOMAIN}"), "40": re.compile(f"%(?:25)?40{_DOMAIN}")}
# Read backwards from the @. Scripts without spaces end it, or it would take the sentence along.
_MAILBOX = re.compile(r"(?:[a-z0-9à-ӿ._+-]|b2%|'(?=[a-z]\b)){1,64}")
_AUTHORITY = re.compile(r"://[^\s/]*$")


def _emails(text: str) -> Iterator[Span]:
    for sign, pattern in _AT_DOMAIN.items():
        for match in pattern.finditer(text) if sign in text else ():
            before = text[max(0, match.start() - 200) : match.start()]
            mailbox = _MAILBOX.match(before[::-1])
            if mailbox and not _AUTHORITY.search(before):
                start = match.start() - mailbox.end()
                # The digits of an escape, as in `to%20ann%40…`, are no part of the address.
                yield Span(start + 2 * (text[start - 1 : start] == "%"), match.end(), "email")


_DIGITS = re.compile(r"[0-9][0-9 ().+-]{6,200}")
_CARD = re.compile(
    r"(?<![a-z0-9_.-])(?:[2-6]\d{3}([ +.-]?)\d{4}\1\d{4}\1\d{4}(?:\d{3})?"
    r"|3\d{3}([ +.-]?)\d{6}\2\d{4,5})(?![a-z0-9_]|-\d)"
)
_PHONE = re.compile(
    r"(?<![a-z0-9_.+-])(?:(?:\+|%2b)[1-9](?:[ .-]?\(?\d\)?){7,14}"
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
_IBAN = re.compile(r"\b[a-z]{2}\d\d(?: ?[a-z0-9]{4}){2,7}(?: ?\d{1,3})?\b")
_CONTEXT_CHARS = 32


def _numbers(text: str) -> Iterator[Span]:
    """Only the few stretches with many digits are read closely."""
    for stretch in _DIGITS.finditer(text):
        if sum(map(str.isdigit, stretch[0])) < 7:
            continue
        start, end = max(0, stretch.start() - _CONTEXT_CHARS), stretch.end() + 12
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
    digits = [int(digit) for digit in reversed(number) if digit.isdigit()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0


def _iban(match: re.Match[str]) -> Iterator[Span]:
    """The match may have taken a four-letter word along, so shorter readings are tried too."""
    written = match[0]
    while len(account := written.replace(" ", "")) >= 15:
        if int("".join(str(int(char, 36)) for char in account[4:] + account[:4])) % 97 == 1:
            yield Span(match.start(), match.start() + len(written), "account")
            return
        written = written.rpartition(" ")[0]
