"""What web controls are commonly called. These are hints: without them, more names become slots."""

import re
from functools import lru_cache

from awmd.core.model.runs import Target
from awmd.core.retrieval.terms import FUNCTION_WORDS, word_set, words

TYPING_ACTIONS = word_set("fill select")
FIELD_ROLES = word_set("textbox searchbox combobox spinbutton slider listbox input textarea")
# One of several things on offer, so that a name which the goal holds is the goal's choice.
CHOICE_ROLES = word_set("option radio checkbox menuitemradio menuitemcheckbox treeitem")
ROW_ROLES = word_set("row cell gridcell rowheader article")
# Using one of these shows something, and by convention changes nothing.
NAVIGATION_ROLES = word_set("link menuitem tab")

CHANGING_WORDS = word_set(
    """accept activate add apply approve archive assign block book buy cancel clear close confirm copy create
    deactivate delete disable discard download downvote duplicate enable follow hold import like lock log
    login logout mark merge move pay post publish refund reject remove reorder reply reset restore retry save
    send share ship sign star submit subscribe unlock unpublish unsubscribe update upload upvote vote"""
)
_VIEWING_WORDS = word_set("apply clear close filter filters reset results search")
# What a row's control says before the row's name, as in "Edit Blue Hoodie".
ROW_VERBS = word_set("add approve cancel delete edit open preview remove select show view")
_CONTROL_WORDS = CHANGING_WORDS | word_set(
    """account action actions address back basket cart change checkout child choose collapse comment comments
    compare continue customer detail details done draft edit expand export filter filters find go help hide
    history home info invoice item items less list live manage menu more new next no now ok open option
    options order orders page permalink preview previous print product profile read result results review
    reviews row search see select settings show sort start status ticket toggle track up user view wish yes"""
)
_PAGER = re.compile(r"page \d+|(?:page )?(?:next|prev|previous|back)(?: page)?")
MONTHS = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    "|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)


def is_control_word(word: str) -> bool:
    return word in _CONTROL_WORDS or word in FUNCTION_WORDS


@lru_cache(maxsize=8192)
def is_control_name(name: str) -> bool:
    """Whether a name holds only words that controls have on any site, and so no data."""
    return all(map(is_control_word, words(name)))


@lru_cache(maxsize=8192)
def changes_something(name: str) -> bool:
    return not CHANGING_WORDS.isdisjoint(words(name)[:2])


def commits(name: str) -> bool:
    """Whether a control of this name changes the site's data, and not only what the page shows."""
    said = words(name)
    is_view = not _VIEWING_WORDS.isdisjoint(said[:2])
    return said[:2] == ["place", "order"] or (changes_something(name) and not is_view)


def is_search(target: Target | None) -> bool:
    return target is not None and (target.role == "searchbox" or "search" in words(target.name))


def turns_page(name: str) -> bool:
    return bool(_PAGER.fullmatch(" ".join(words(name))))
