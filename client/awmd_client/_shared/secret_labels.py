"""Secrets that are known by the words around them, as in `the password is hunter2`.

The harder a value is to tell from a word of the sentence, the plainer its introduction has to be.
The patterns read folded text. Each is tried only beside a label, and within a fixed distance of it.
"""

import re
from collections.abc import Iterator

from .ordinary_words import POOR_PASSWORDS, is_inflected, is_ordinary
from .secret_kinds import PASSWORD_WORDS, Span

_KEYS = (
    *("api", "access", "secret", "private", "license", "licence"),
    *("auth", "account", "signing", "encryption"),
)
_LABELS = dict.fromkeys(
    (*PASSWORD_WORDS, "pass word", "pass phrase", "pass code", "pass", "pw", "pin", "pin code"), "password"
) | {
    **dict.fromkeys((f"{use}{joint}key" for use in _KEYS for joint in ("", " ", "_", "-")), "token"),
    **dict.fromkeys(("token", "secret", "_key", "bearer", "authorization: basic"), "token"),
    **dict.fromkeys(("sessionid", "session_id", "sessid"), "token"),
    **dict.fromkeys(("cvv", "cvc", "cvv2", "cvc2", "security code"), "cvv"),
    **dict.fromkeys(("otp", "verification code", "one-time code", "2fa code", "mfa code"), "code"),
    **dict.fromkeys(("ssn", "social security number"), "national_id"),
}
# One search for a shared stem, or a far quicker one for a rare letter, rules out most labels.
_STEMS = {
    label: next(
        (stem for stem in ("pass", "key", "code", "sess", "cv", "pw", "pin") if stem in label),
        label if label.isascii() else max(label),
    )
    for label in _LABELS
}
# These are ordinary words too, as in "boarding pass", so what follows must look like a secret.
_AMBIGUOUS = ("pass", "_key")
_MIN_CHARS, _MIN_TOKEN_CHARS, _MIN_KEY_CHARS = 3, 8, 16
_REACH = 100

_MARKUP = r"""(?:["'`*_\])](?!s[ ])|</(?:b|strong|em|i|label|span|code)>){0,4}"""
_LABEL_END = re.compile(
    rf"(?:(?:[_-]?(?:confirm(?:ation)?|hash|\d)|[ ]#?\d(?=:))\b|s(?=:))?(?:[ ]\*)?{_MARKUP}"
    r"(?:[ ]?\([^()\n]{1,40}\)(?=[ ]?[:=]|[ ]is\b)|,[ ]which[^,\n]{1,60},)?"
)
# As in "for my account". A clause of its own ends it: "for the user whose name is Ann".
_WHOSE = re.compile(
    r"[ ](?:for|of|on|to|at|from|i|we|für|de|du|para|для|от)"
    r"(?:[ ](?!(?:is|was|to|who|whose|that|which|and|if|when|where|but|so|because|name|ist|est|es)\b)"
    r"(?:[^\s,;:=.!?]|[.:](?=[\w/])){1,60}){1,10}"
)
_LINK = re.compile(
    r"""(?:[ \t]{0,40}(?P<assigns>=>|:=|[:=：]=?)(?:(?:\*\*?|__)(?=\s)|</\w{1,6}>)?
          | (?P<tag>>|</t[dh]>\s{0,40}<td[^<>]{0,80}>|</dt>\s{0,40}<dd>
                   |[ ](?:[\w-]{1,20}="[^"]{0,60}"[ ]){0,4}value=)
          | [ \t]{0,40}(?P<cell>\|)
          | (?P<says>['’]s|[ ]{1,4}(?:is|was|will[ ]be|should[ ]be|equals|reads|ist|lautet|est|es|é|è|это)
                     (?:[ ](?:now|still|just|currently|set[ ]to))?)(?::|(?=\s))
          | (?P<dash>[ ]{1,4}-{1,2}>?(?=\s)|[ ]?[—→])
          | (?P<particle>[是为為は는은]):?
          | [ ](?P<becomes>to|as|with|auf|zu|from(?=[ ]\S{1,200}[ ]to[ ]))(?=\s|:):?
          | [ ](?P<fills>(?:field|box)[ ]with)(?=\s)
          | (?P<gap>(?=[ ]?[\t\r\n]|[ ][ ]))
          | (?=\s)|(?<![ -~]))
        \s{0,80}(?:(?:```\w{0,10}\n|[>|*-](?=\s)|<(?:b|strong|code|span|td|dd|br[ ]?/?)>)\s{0,80}){0,3}""",
    re.VERBOSE,
)
_VALUE = re.compile(
    r"""(?P<quote>["'`]|\*\*)(?P<quoted>[^\n]{1,200}?)(?P=quote)(?![a-z0-9])
      | [“‘«「„](?P<curly>[^\n“”’»」]{1,200})[“”’»」]
      | [(\[<](?!redacted:|[^)\]>]{0,20}(?:pass|token|key))(?P<enclosed>[^\s/()\[\]<>]{6,200})[)\]>]
      | (?P<bare>(?:(?!</|<br)[!-~¡-ӿ]){3,4000})""",
    re.VERBOSE,
)
# As in "user / password: ann / hunter2", "the credentials ann:hunter2" and "curl -u ann:hunter2".
_PAIR = re.compile(
    r"(?:/ ?pass(?:word)?|credentials(?: are)?|-u)(?::? )(?!https?:)[^\s/:]{1,60}(?: / |[/:])([!-~]{3,200})"
)
_MORE_WORDS = re.compile(r"(?:[ ](?!(?:and|then|to|for)\b)[^\W\d_]{1,30}\b){1,11}")
_NOT_A_VALUE = re.compile(
    r"\[redacted:|[\[({<](?:[\w .-]*[\])}>]|[a-z_]*$|\d*$)|[\[({<][\[{\"']|\$\{"
    r"|https?:|/[a-z/_.-]*$|[$€£][\d.,]*$|[*•.|_=-]*$"
)
_UNLIKE_A_WORD = re.compile(r"[\d@#$%^&*=+_~]|![^!]|[a-z][A-Z]|\w-\w+-\w")
_CLAUSE_END = re.compile(r"[ \t]{0,40}(?![ \t])(?:[\r\n\t|.,;!)<]|$|(?:and|then)\b)|[^\x00-\u2e7f]")
_GOES_ON = re.compile(r" (?:by|in|on|with|after|before|when|as|at|for|from|to|[a-z]{3,20}ly)\b")
_PURPOSE = re.compile(r" (?:to|for|on|in|at) ")

_ENDS_LABEL = re.compile(r" (?:field|box|input)\b| (?:to|for|on|of|in|at) ")

# What stands just before the label.
_CHANGES = re.compile(r"\b(?:(?:re)?set|chang|updat|forg[eo]t|änder|setz)\w{0,4} (?:[^\s,;:]{1,40} ){0,3}$")
_ASKS = re.compile(r"\b(?:check|verify|ensure|confirm|sure|if|whether|when|until|once|why)\b[^\n.]{0,60}$")
_HANDS_OVER = re.compile(
    r"(?:\b(?:with|using|use|enter|type)|\b(?:user(?:name)?|login|e-?mail|as):? \S{1,60}(?: and| /)?)"
    r" \(?(?:the |my )?$| --$"
)
_BEGINS_LINE = re.compile(r"(?:^|[\n\x00]|[.,;:] )[ \t*#_-]{0,8}(?:(?:new|old|current|my|your) )?$")
_VALUE_BEFORE = re.compile(
    r"""(?:(?<!\w)["'`“](?P<quoted>[^\n"'`“”]{1,60})["'`”][ ](?:as|for|in|into)
         | (?<!\S)(?P<bare>[^\s\x00"'`“]{3,60})[ ](?:as|(?P<weak>is|in|into)))
        [ ](?:(?:the|my|your|a|its)[ ])?(?:(?:new|old|current)[ ])?$""",
    re.VERBOSE,
)

_DATE = re.compile(r"\d{1,4}[./-]\d\d?[./-]\d{1,4}")


def labelled(text: str, folded: str) -> Iterator[Span]:
    """Spans may overlap."""
    stems = set(filter(folded.__contains__, set(_STEMS.values())))
    for pair in (
        _PAIR.finditer(folded) if "pass" in stems or "-u " in folded or "credentials" in folded else ()
    ):
        value = pair[1].rstrip(".,;:)\"'")
        if not (_NOT_A_VALUE.match(value) or is_ordinary(value)):
            yield Span(pair.start(1), pair.start(1) + len(value), "password")
    for label, kind in _LABELS.items():
        position = folded.find(label) if _STEMS[label] in stems else -1
        while position >= 0:
            end = position + len(label)
            spans = list(_Label(text, folded, Span(position, end, kind)).values())
            yield from spans
            position = folded.find(label, max([end, *(span.end for span in spans)]))


class _Label:
    """One place where a label stands."""

    def __init__(self, text: str, folded: str, span: Span) -> None:
        self._text, self._folded, self._span = text, folded, span
        self._name = folded[span.start : span.end]

    def values(self) -> Iterator[Span]:
        folded, (start, end, kind) = self._folded, self._span
        is_short = len(self._name) <= 4 and self._name.isascii() and self._name != "_key"
        if folded.endswith("[redacted:", 0, start):
            return
        if is_short and folded[start - 1 : start].isalpha() and not self._text[start].isupper():
            return
        label_end = _LABEL_END.match(folded, end)
        end = label_end.end() if label_end else end
        whose = _WHOSE.match(folded, end)
        yield from self._value_after(end, is_distant=False)
        if whose:
            yield from self._value_after(whose.end(), is_distant=True)
        if kind == "password" and self._name in PASSWORD_WORDS:
            yield from self._value_before()

    def _follows(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        return pattern.search(self._folded, max(0, self._span.start - _REACH), self._span.start)

    def _value_before(self) -> Iterator[Span]:
        """As in `use hunter2 as the password`."""
        if not (match := self._follows(_VALUE_BEFORE)):
            return
        start, end = match.span("quoted" if match["quoted"] else "bare")
        value = self._text[start:end]
        # In "use Chrome as the password manager", the label is part of a longer name.
        goes_on = _ENDS_LABEL.match(self._folded, self._span.end)
        if not (goes_on or _CLAUSE_END.match(self._folded, self._span.end)):
            return
        is_plain = (goes_on or not match["weak"]) and not is_ordinary(value) and not is_inflected(value)
        if not _NOT_A_VALUE.match(value) and (match["quoted"] or is_plain or _UNLIKE_A_WORD.search(value)):
            yield Span(start, end, "password")

    def _value_after(self, position: int, is_distant: bool) -> Iterator[Span]:
        link = _LINK.match(self._folded, position)
        found = link and _VALUE.match(self._folded, link.end())
        if not link or not found or (is_distant and link.lastgroup in (None, "gap", "cell", "tag", "dash")):
            return
        start, value = found.start(found.lastgroup or 0), found[found.lastgroup or 0]
        if found["bare"]:
            value = value.partition("|")[0] if link["cell"] else value
            value = value.partition("&")[0] if self._is_parameter(link) else value
            value = value.rstrip(".,;:)\"'?")
        end = start + len(value)
        is_quoted = bool(found["quoted"] or found["curly"])
        if len(value.strip()) < (1 if is_quoted else _MIN_CHARS) or _NOT_A_VALUE.match(value):
            return
        # "Reset the password for user: ann42" gives the user.
        if is_distant and link["assigns"] and self._follows(_CHANGES):
            return
        if self._is_secret(link, start, end, is_quoted=is_quoted, is_distant=is_distant):
            more = found["bare"] and "phrase" in self._name and _MORE_WORDS.match(self._folded, end)
            yield Span(start, more.end() if more else end, self._span.kind)

    def _is_parameter(self, link: re.Match[str]) -> bool:
        return link[0] == "=" and self._text[self._span.start : self._span.end].islower()

    def _is_secret(
        self, link: re.Match[str], start: int, end: int, is_quoted: bool, is_distant: bool
    ) -> bool:
        value, kind, how = self._text[start:end], self._span.kind, link.lastgroup
        if self._name == "pin" and is_distant and not self._folded.startswith(" for", self._span.end):
            return False
        # A page's title, such as "Password - GitLab", ends in the site's name.
        is_title = how == "dash" or (
            how == "cell" and "|" not in self._folded[end : end + _REACH].partition("\n")[0]
        )
        if is_title and value[0].isupper() and value.isalpha():
            return False
        if self._name.startswith("pin") or kind in ("cvv", "code", "national_id"):
            return value.replace("-", "").replace(" ", "").isdigit() and (
                kind != "password" or len(value) > 3
            )
        if how == "becomes" and is_distant and not self._follows(_CHANGES):
            return False
        is_unusual = bool(_UNLIKE_A_WORD.search(value))
        if self._name in _AMBIGUOUS:
            is_setting = link[0] == "=" or bool(self._follows(_HANDS_OVER))
            is_generated = len(value) >= _MIN_KEY_CHARS and value.isalnum() and not value.isalpha()
            fits = is_generated if kind == "token" else is_setting or (is_unusual and not value.isdigit())
            return how == "assigns" and not is_distant and fits
        if kind == "token":
            is_given = how in ("assigns", "tag") or (is_quoted and how) or self._name.endswith("basic")
            return len(value) >= _MIN_TOKEN_CHARS and bool(
                is_unusual or (is_given and not is_ordinary(value))
            )
        return is_quoted or is_unusual or self._is_word_a_password(how, value, end, is_distant)

    def _is_word_a_password(self, how: str | None, word: str, end: int, is_distant: bool) -> bool:
        """Tells "the password is sunflower" from "the password is refused"."""
        ends_clause = bool(_CLAUSE_END.match(self._folded, end))
        if is_ordinary(word):
            return how == "assigns" and ends_clause and word in POOR_PASSWORDS
        if how == "tag":
            return self._folded[end : end + _REACH].lstrip().startswith("</")
        if how in ("assigns", "particle", "fills"):
            return ends_clause or not (is_distant or self._follows(_CHANGES))
        if how == "says":
            goes_on = _GOES_ON.match(self._folded, end) or (word.endswith("ly") and not ends_clause)
            return not (is_inflected(word) and (goes_on or self._follows(_ASKS)))
        if how in ("cell", "gap", "dash"):
            is_beside = how != "dash" and "\n" not in self._folded[self._span.end : end]
            return ends_clause and (is_beside or bool(self._follows(_BEGINS_LINE)))
        if is_inflected(word) or not (ends_clause or _PURPOSE.match(self._folded, end)):
            return False
        return bool(self._follows(_CHANGES if how == "becomes" else _HANDS_OVER))


def could_be_shown_secret(cell: str, kind: str) -> bool:
    """Rules out what a table says about a secret, such as "Never expires" or a date."""
    if len(cell) < _MIN_CHARS or " " in cell or _NOT_A_VALUE.match(cell) or _DATE.fullmatch(cell):
        return False
    if kind == "password":
        return not is_ordinary(cell)
    return cell.isdigit() if kind == "code" else len(cell) >= _MIN_TOKEN_CHARS and not cell.isalpha()
