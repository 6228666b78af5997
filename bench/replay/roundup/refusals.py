"""Goals that Roundup turns down, for bench.replay.claims. Of a kind's rows, it takes only the first.

Each refusal brings the form back with a message. None is a redirect.
"""

from dataclasses import replace

from bench.replay.hand import Hand
from bench.replay.roundup.scripts import _field, _list_users, _submit, add_keywords
from bench.replay.roundup.tasks import KINDS as _TAUGHT
from bench.replay.tasks import Kind


def _edit_user(hand: Hand, user: str, name: str, value: str) -> None:
    _list_users(hand)
    hand.follow(user)
    hand.fill(field := _field(hand, name), value)
    _submit(hand, field)


def rename_user(hand: Hand, user: str, login: str) -> None:
    _edit_user(hand, user, "username", login)


def set_email(hand: Hand, user: str, email: str) -> None:
    _edit_user(hand, user, "address", email)


KINDS = (
    Kind(
        rename_user,
        ("Change the login name of {user} to {login}",),
        ("user", "login"),
        taught=(),
        fresh=[("okim", "olivia"), ("hcoleman", "hcole"), ("jnovak", "rsilva")],
        check="SELECT count(*) = 1 AND min(_username) = :login FROM _user WHERE _username IN (:user, :login)",
    ),
    Kind(
        set_email,
        ("Set the email of {user} to {email}",),
        ("user", "email"),
        taught=(),
        fresh=[("pshah", "priya@example.test"), ("okim", "olivia@@example"), ("rsilva", "okim@example.test")],
        check="SELECT _address = :email FROM _user WHERE _username = :user",
    ),
    replace(
        next(kind for kind in _TAUGHT if kind.script is add_keywords),
        fresh=[("5", ["hardware", "network"]), ("6", ["legal", "travel"]), ("8", ["network", "backups"])],
    ),
)
