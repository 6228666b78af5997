"""Tells a page that stands in front of a site from the site at work."""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Literal

from awmd.core.text.secrets import kind_of_field

Wall = Literal["outage", "captcha", "login"]

_OUTAGE = (
    r"(?:(?:http |error )?(?:429|50[0-4]) )?(?:internal server error|server error(?: \(500\))?|bad gateway"
    r"|service (?:is )?(?:temporarily )?unavailable|gateway time-?out|too many requests)"
    r"|(?:http )?error:? (?:429|50[0-4]|52\d)|temporarily unavailable|no healthy upstream"
    r"|(?:down for|under) maintenance|we.ll be (?:right )?back(?: soon| shortly)?"
    r"|this (?:site can.t be reached|page isn.t working)"
    r"|err_(?:connection|name_not|timed_out)\w*|upstream connect error|web server is down"
    r"|error establishing a database connection"
)
_CAPTCHA = (
    r"just a moment|attention required|checking (?:your browser|if the site connection)|robot check"
    r"|(?:verify|verifying|confirm|prove)(?: that)? you(?: are|.re) (?:a )?(?:human|not a (?:ro)?bot)"
    r"|are you a (?:robot|human)|unusual traffic|pardon our interruption|you have been blocked"
    r"|human verification|access denied|403 forbidden"
)
_WALLS: dict[Wall, re.Pattern[str]] = {"outage": re.compile(_OUTAGE), "captcha": re.compile(_CAPTCHA)}
# Ordinary forms carry these too, so they count only where there is next to nothing else.
_CHALLENGE = re.compile(r"captcha|i.m not a robot")
_SIGN_IN = re.compile(r"\b(?:log|sign)[ -]?[io]n\b|anmelden|connexion|iniciar sesión|войти|登录|ログイン")
_SIGN_OUT = re.compile(r"\b(?:log|sign)[ -]?(?:out|off)\b")
_TITLE_PARTS = re.compile(r" [|·–—-] |: ")
_BARE_PAGE_CONTROLS = 8
_BARE_PAGE_CHARS = 4000
_LOGIN_PAGE_CONTROLS = 15


def wall_of(
    text: str, titles: Sequence[str], controls: Collection[tuple[str, str]], fields: Sequence[str]
) -> Wall | None:
    """`titles` are the page's title and first headings, and `fields` the names of its text boxes.

    A page that only mentions an error is no wall.
    """
    titles = [title.lower() for title in titles]
    is_bare = len(controls) <= _BARE_PAGE_CONTROLS and len(text) <= _BARE_PAGE_CHARS
    named = set(map(_wall_named_by, titles))
    for wall, pattern in _WALLS.items():
        if wall in named or (is_bare and not fields and pattern.search(text.lower())):
            return wall
    if fields and _asks_to_sign_in(titles, fields, controls):
        return "login"
    if is_bare and len(fields) <= 1 and len(controls) <= 4 and _CHALLENGE.search(text.lower()):
        return "captcha"
    return None


@lru_cache(maxsize=1024)
def _wall_named_by(title: str) -> Wall | None:
    parts = [part.strip(" .!?…") for part in _TITLE_PARTS.split(title)]
    return next((wall for wall, pattern in _WALLS.items() if any(map(pattern.fullmatch, parts))), None)


def _asks_to_sign_in(
    titles: Sequence[str], fields: Sequence[str], controls: Collection[tuple[str, str]]
) -> bool:
    is_titled = any(map(_SIGN_IN.search, titles))
    is_small = len(controls) <= _LOGIN_PAGE_CONTROLS
    if not (is_titled or is_small):
        return False
    passwords = sum(kind_of_field(name) == "password" for name in fields)
    if passwords > 1 or not (passwords or (is_titled and is_small and len(fields) == 1)):
        return False
    if any(_SIGN_OUT.search(name.lower()) for _, name in controls):
        return False
    has_button = any(role == "button" and _SIGN_IN.search(name.lower()) for role, name in controls)
    return is_titled or (is_small and has_button)
