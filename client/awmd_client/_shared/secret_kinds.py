"""What a secret is called: the labels of the fields that hold one, and the mark that stands for it."""

import re
from functools import lru_cache
from typing import NamedTuple

# What stands where a secret stood, such as [redacted:password]. A second one is [redacted:email_2].
REDACTED = re.compile(r"\[redacted:([a-z][a-z0-9_]{0,39})\]")


class Span(NamedTuple):
    start: int
    end: int
    kind: str


PASSWORD_WORDS = (
    *("password", "passwd", "pwd", "passcode", "passphrase", "passwort", "kennwort", "mot de passe"),
    *("contraseña", "senha", "wachtwoord", "hasło", "lösenord", "şifre", "пароль", "密码", "密碼"),
    *("パスワード", "비밀번호", "كلمة المرور", "पासवर्ड"),
)
_FIELDS = {
    "password": "|".join(PASSWORD_WORDS) + r"|\bpass ?(word|phrase|code)|^pass\W*$|\bpw\b|\bpin\b|暗証",
    "cvv": r"\b(cvv|cvc|csc|cvn)2?\b|security code|card (code|verification)|prüf(nummer|ziffer)",
    "code": r"(one.time|verification|authenticat\w{1,6}|recovery|backup|access|sms|digit) code"
    r"|\b(t?otp|2fa|mfa)\b|security answer|验证码",
    "card_expiry": r"\bmm ?/ ?yy|\b(card|cc)\b.{0,12}\bexp|\bexp\w{0,8} (month|year)",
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
    spellings = {_WORD_JOINT.sub(" ", label).lower(), label.lower()}
    return next((kind for kind, pattern in _FIELD if any(map(pattern.search, spellings))), None)


def kind_of_shown(label: str) -> str | None:
    """The kind of secret that a page shows under this label. Contacts and cards are known by their form."""
    kind = kind_of_field(label)
    return kind if kind in ("password", "code", "token") else None


def fold(text: str) -> str:
    """Lower case with every position kept: İ is the one letter that `lower` makes longer."""
    return text.replace("İ", "i").lower()
