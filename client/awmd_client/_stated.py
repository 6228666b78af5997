"""The passwords that a sentence or a table states. The judge knows the same spellings.

The harder a value is to tell from a word of the sentence, the plainer its introduction has to be.
Each pattern is tried only beside a label, and within a fixed distance of it.
"""

import html
import re
from collections.abc import Iterator
from urllib.parse import unquote

from awmd_client._ordinary_words import POOR_PASSWORDS, is_inflected, is_ordinary

LABEL = re.compile(
    r"pass ?(?:word|phrase|code)|passw(?:ort|d)|(?<![a-z])(?:pwd?(?![a-z])|senha|pass(?==|: \S*[\d_]))"
    r"|kennwort|mot de passe|contraseña|wachtwoord|hasło|lösenord|şifre|пароль|密[码碼]"
    r"|パスワード|비밀번호|كلمة المرور|पासवर्ड",
    re.IGNORECASE,
)
_REACH = 100
_PUNCTUATION = ".,;:)\"'?"


def _pattern(source: str) -> "re.Pattern[str]":
    return re.compile(source, re.IGNORECASE | re.VERBOSE)


_LABEL_END = _pattern(
    r"""(?:(?:[_-]?(?:confirm(?:ation)?|hash|\d)|\ \#?\d(?=:))\b|s(?=:))? (?:\ \*)?
    (?:["'`*_\])](?!s\ )|</(?:b|strong|em|label|span)>){0,4}
    (?:\ ?\([^()\n]{1,40}\)(?=\ ?[:=]|\ is\b)|,\ which[^,\n]{1,60},)?"""
)
# As in "for my account". A clause of its own ends it: "for the user whose name is Ann".
_WHOSE = _pattern(
    r"""\ (?:for|of|on|to|at|from|i|we|für|de|du|para|для|от)
    (?:\ (?!(?:is|was|to|who|whose|that|which|and|if|when|but|name|ist|est|es)\b)
         (?:[^\s,;:=.!?]|[.:](?=[\w/])){1,60}){1,10}"""
)
_LINK = _pattern(
    r"""[ \t]{0,40}(?P<assigns>=>|[:=：]=?|[是为為は는은]:?|(?:field|box)\ with)
        (?:(?:\*\*?|__)(?=\s)|</\w{1,6}>)?
    | (?P<tag>>|</t[dh]>\s{0,40}<td[^<>]{0,80}>|</dt>\s{0,40}<dd>|\ (?:[\w-]{1,20}="[^"]{0,60}"\ ){0,4}value=)
    | (?P<says>['’]s|\ {1,4}(?:is|was|will\ be|should\ be|equals|reads|ist|lautet|est|es|é|è|это)
               (?:\ (?:now|still|just|currently|set\ to))?)(?::|(?=\s))
    | (?P<dash>\ {1,4}--?>?(?=\s)|\ ?[–—→])
    | \ (?P<becomes>to|as|with|auf|zu|from(?=\ \S{1,200}\ to\ ))(?=\s)
    | (?P<gap>[ \t]{0,40}\||(?=\ ?[\t\r\n]|\ \ ))
    | (?=\s) | (?<![ -~])"""
)
_SPACE = _pattern(
    r"\s{0,80}(?:(?:```\w{0,10}\n|[>|*-](?=\s)|<(?:\w\w?|strong|code|span|br\ ?/)>)\s{0,80}){0,3}"
)
_VALUE = _pattern(
    r"""(?P<quote>["'`]|\*\*)(?P<quoted>[^\n]{1,200}?)(?P=quote)(?![a-z0-9])
    | [“‘«「„](?P<curly>[^\n“”’»」]{1,200})[“”’»」]
    | [(\[<](?!redacted:|[^)\]>]{0,20}pass)(?P<enclosed>[^\s/()\[\]<>]{6,200})[)\]>]
    | (?P<bare>(?:(?!</|<br)[!-~¡-ӿ]){3,200})"""
)
# As in "user / password: ann / hunter2", "the credentials ann:hunter2" and "curl -u ann:hunter2".
_PAIR = _pattern(
    r"(?:/\ ?pass(?:word)?|credentials(?:\ are)?|-u):?\ (?!https?:)[^\s/:]{1,60}(?:\ /\ |[/:])([!-~]{3,200})"
)
_ENDS_LABEL = _pattern(r"\ (?:field|box|input|to|for|on|of|in|at)\b")
_BEFORE_LABEL = _pattern(
    r"""(?: (?<!\w)["'`“](?P<quoted>[^\n"'`“”]{1,60})["'`”]\ (?:as|for|in|into)
          | (?<!\S)(?P<bare>[^\s"'`“]{3,60})\ (?:as|(?P<weak>is|in|into)) )
    \ (?:(?:the|my|your|a|its)\ )?(?:(?:new|old|current)\ )?$"""
)
_MORE_WORDS = _pattern(r"(?:\ (?!(?:and|then|to|for)\b)[^\W\d_]{1,30}\b){0,11}")
_NO_VALUE = _pattern(
    r"\[redacted:|[\[({<](?:[\w .-]*[\])}>]|[a-z_]*|\d*)$|\$\{|https?:|/[a-z/_.-]*$|[\s*•.|_=-]*$"
)
_UNLIKE_A_WORD = re.compile(r"[\d@#$%^&*_+=~]|![^!]|[a-z][A-Z]|\w-\w{1,30}-\w")
_ENDS_CLAUSE = _pattern(r"[ \t]{0,40}(?:[\r\n\t|.,;!)<]|$|(?:and|then)\b)|[^\x00-\u2e7f]")
_PREPOSITION = _pattern(r"\ (?:by|in|on|with|after|before|when|as|at|for|from|to|[a-z]{3,20}ly)\b")
_CHANGING = _pattern(r"\b(?:(?:re)?set|chang|updat|forg[eo]t|änder|setz)\w{0,4}\ (?:[^\s,;:]{1,40}\ ){0,3}$")
_ASKING = _pattern(r"\b(?:check|verify|ensure|confirm|sure|if|whether|when|until|once|why)\b[^\n.]{0,60}$")
_GIVING = _pattern(
    r"""\b(?:with|using|use|enter|type|(?:user(?:name)?|login|e-?mail|as):?\ \S{1,60}(?:\ and|\ /)?)
    \ \(?(?:the\ |my\ )?$ | \ --$"""
)
_LINE_START = _pattern(r"(?:^|\n|[.,;:]\ )[ \t*\#_-]{0,8}(?:(?:new|old|current|my|your)\ )?$")
_TABLE_RULE = re.compile(r"[ |:]*--[ |:-]*")
_HEAD = re.compile(r"(?:[^\W\d]| ){1,40}")
_ESCAPED = re.compile(r"""\\(["'\\/nt])""")
_ODD_SPACE = re.compile(r"[^\S \t\r\n]")


def labelled(text: str) -> Iterator[str]:
    """Also where the text is escaped for a URL, JSON or HTML."""
    for reading in readings_of(text):
        prose, cells = _without_table_heads(reading)
        yield from cells
        pairs = (pair[1].rstrip(_PUNCTUATION) for pair in _PAIR.finditer(prose))
        yield from (value for value in pairs if not (_NO_VALUE.match(value) or is_ordinary(value)))
        for label in LABEL.finditer(prose):
            before = prose[max(0, label.start() - _REACH) : label.start()]
            if not before.endswith("[redacted:"):
                end = _past(_LABEL_END, prose, label.end())
                places = dict.fromkeys((end, _past(_WHOSE, prose, end)))
                values = [_value_after(label, before, place, is_distant=place > end) for place in places]
                yield from filter(None, (*values, _value_before(label, before)))


def readings_of(text: str) -> list[str]:
    """As written, and with up to three layers of escapes undone."""
    readings = [_ODD_SPACE.sub(" ", text)]
    for _ in range(3):
        plain = _ESCAPED.sub(lambda match: {"n": "\n", "t": "\t"}.get(match[1], match[1]), readings[-1])
        readings.append(
            _ODD_SPACE.sub(" ", re.sub(r"&#?\w{2,8};", lambda m: html.unescape(m[0]), unquote(plain)))
        )
    return list(dict.fromkeys(readings))


def _past(pattern: "re.Pattern[str]", text: str, position: int) -> int:
    match = pattern.match(text, position)
    return match.end() if match else position


def _value_before(label: "re.Match[str]", before: str) -> str | None:
    """As in "use hunter2 as the password", but not in "use Chrome as the password manager"."""
    match, goes_on = _BEFORE_LABEL.search(before), _ENDS_LABEL.match(label.string, label.end())
    value = match and (match["quoted"] or match["bare"])
    if not match or not value or _NO_VALUE.match(value):
        return None
    if not (goes_on or _ENDS_CLAUSE.match(label.string, label.end())):
        return None
    is_plain = (goes_on or not match["weak"]) and not (is_ordinary(value) or is_inflected(value))
    return value if match["quoted"] or is_plain or _UNLIKE_A_WORD.search(value) else None


def _value_after(label: "re.Match[str]", before: str, position: int, is_distant: bool) -> str | None:
    text = label.string
    link = _LINK.match(text, position)
    found = link and _VALUE.match(text, _past(_SPACE, text, link.end()))
    if not link or not found:
        return None
    how, value = link.lastgroup, found[found.lastgroup or 0]
    # "Reset the password for user: ann42" gives the user, and "send the password for it to Bob" a reader.
    if is_distant and how not in ("says", "becomes" if _CHANGING.search(before) else "assigns"):
        return None
    if found["bare"]:
        value = value.partition("|")[0] if how == "gap" else value
        value = value.partition("&")[0] if link[0] == "=" and label[0].islower() else value
        value = value.rstrip(_PUNCTUATION)
    if _NO_VALUE.match(value):
        return None
    if found["quoted"] or found["curly"]:
        return value
    end = found.start(found.lastgroup or 0) + len(value)
    after = text[end : end + _REACH]
    # A page's title, such as "Password - GitLab", ends in the site's name.
    may_be_title = how == "dash" or ("|" in link[0] and "|" not in after)
    if may_be_title and value.isalpha() and value[0].isupper():
        return None
    stands_apart = how == "dash" or (how == "gap" and "\n" in text[position : found.start()])
    is_word_stated = not stands_apart or _LINE_START.search(before)
    if _UNLIKE_A_WORD.search(value) or (is_word_stated and _is_word_a_password(how, value, before, after)):
        return value + text[end : _past(_MORE_WORDS, text, end)] if "phrase" in label[0].lower() else value
    return None


def _is_word_a_password(how: str | None, word: str, before: str, after: str) -> bool:
    """Tells "the password is sunflower" from "the password is refused"."""
    is_last = bool(_ENDS_CLAUSE.match(after))
    if is_ordinary(word):
        return how == "assigns" and is_last and word in POOR_PASSWORDS
    if how == "assigns":
        return is_last or not _CHANGING.search(before)
    if how == "says":
        goes_on = _PREPOSITION.match(after) or (word.endswith("ly") and not is_last)
        return not (is_inflected(word) and (goes_on or _ASKING.search(before)))
    if how in ("tag", "gap", "dash"):
        return is_last
    introduction = _CHANGING if how == "becomes" else _GIVING
    return bool(
        (is_last or _PREPOSITION.match(after)) and not is_inflected(word) and introduction.search(before)
    )


def _without_table_heads(text: str) -> tuple[str, list[str]]:
    """Also gives the cells below a label, in tables that are written as Markdown or with tabs or commas."""
    lines, cells, separator = text.split("\n"), [], "|"
    columns: set[int] = set()
    for number, (line, below) in enumerate(zip(lines, [*lines[1:], ""], strict=True)):
        is_markdown = "|" in line and bool(_TABLE_RULE.fullmatch(below.rstrip()))
        used = "|" if is_markdown else "\t" if "\t" in line else ","
        names = [name.strip(' \r*"') for name in line.split(used)]
        labels = {index for index, name in enumerate(names) if LABEL.search(name[:_REACH])}
        # A label in the first cell has its value beside it.
        is_head = labels and 0 not in labels and len(names) == below.count(used) + 1 and ", " not in line
        if is_markdown or (is_head and all(map(_HEAD.fullmatch, names))):
            separator, columns, lines[number] = used, labels, ""
        elif separator in line:
            cells += [cell.strip(' \r`"') for at, cell in enumerate(line.split(separator)) if at in columns]
        else:
            columns = set()
    values = [cell for cell in cells if not (" " in cell or _NO_VALUE.match(cell) or is_ordinary(cell))]
    return "\n".join(lines), values
