"""`awmd token ...`. These open the store itself, so that no token can make another."""

import re
import secrets
from contextlib import closing
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

import typer
from pydantic import BaseModel, Field, ValidationError

from awmd.cli.environment import Environment
from awmd.cli.flags import AsJson
from awmd.cli.remote import local_operator
from awmd.cli.terminal import say, say_json, say_table, warn, when
from awmd.core.model.errors import Invalid, NotFound
from awmd.core.model.runs import DEFAULT_NAMESPACE, Label, Name, explain
from awmd.core.model.tokens import EVERY_NAMESPACE, SCOPES, Scope, Token, digest_of
from awmd.core.site.history import Cause, Event

if TYPE_CHECKING:
    from awmd.store.store import Store

commands = typer.Typer(help="Create, list and revoke tokens, in AWMD_STORE.", no_args_is_help=True)

_RESERVED = re.compile(r"awmd$|anonymous$|cli:|awmd_(admin|metrics)_token$", re.IGNORECASE)


class _Order(BaseModel):
    name: Label
    scopes: tuple[Scope, ...] = Field(min_length=1)
    namespaces: tuple[Name, ...] = Field(min_length=1)


@commands.command()
def create(
    name: Annotated[str, typer.Argument(help="What the audit log calls it.")],
    scope: Annotated[list[str], typer.Option(help=f"{', '.join(SCOPES)}. Repeat it, or use commas.")],
    namespace: Annotated[
        list[str] | None,
        typer.Option("--namespace", "-n", help="Repeat it, use commas, or give '*' for all."),
    ] = None,
) -> None:
    """Create a token and print it, once. From the first token on, every request needs one."""
    namespaces = _listed(namespace) if namespace else [Environment.read().namespace]
    try:
        order = _Order.model_validate({"name": name, "scopes": _listed(scope), "namespaces": namespaces})
    except ValidationError as error:
        raise Invalid(explain(error)) from None
    if _RESERVED.match(order.name):
        raise Invalid(f"name: the audit log keeps {order.name!r} for the daemon and its commands")
    token = Token(**dict(order), created_at=datetime.now(UTC))
    secret = f"awmd_{secrets.token_urlsafe(32)}"
    with closing(_store()) as store:
        store.tokens.add(token, digest_of(secret), _log(token, "token_created"))
        warn(f"Created {token.name} in {store.database.name}. It is shown only now:")
    print(secret)


@commands.command("list")
def list_tokens(as_json: AsJson = False) -> None:
    """List tokens, without their secrets."""
    with closing(_store()) as store:
        tokens = [token.model_dump(mode="json") for token in store.tokens.by_digest().values()]
    if as_json:
        say_json({"tokens": tokens})
        return
    rows = [
        (
            token["name"],
            ", ".join(token["scopes"]),
            ", ".join(token["namespaces"]),
            when(token["created_at"]),
            token["revoked_at"] and when(token["revoked_at"]),
        )
        for token in tokens
    ]
    say_table(("name", "scopes", "namespaces", "created", "revoked"), rows)


@commands.command()
def revoke(name: str) -> None:
    """Revoke a token. Every replica refuses it within a second."""
    from awmd.store.journal import Entry

    with closing(_store()) as store:
        token = next((token for token in store.tokens.by_digest().values() if token.name == name), None)
        if not token:
            raise NotFound(f"there is no token {name!r} in {store.database.name}")
        if not token.revoked_at:
            revoked = token.model_copy(update={"revoked_at": datetime.now(UTC)})
            log = _log(token, "token_revoked")
            why = log[0].model_dump(include={"namespace", "kind", "reason", "actor", "at"})
            store.tokens.revise(revoked, log, Entry(revoked_token=name, **why))
    say(f"Revoked {name}.")


def _listed(options: list[str]) -> list[str]:
    given = (word.strip().lower() for option in options for word in option.split(","))
    return list(dict.fromkeys(filter(None, given)))


def _store() -> "Store":
    from awmd.cli.settings import Settings

    settings = Settings.read()
    if settings.url and not {"store", "dir"} & settings.model_fields_set:
        warn(
            "Tokens do not go through AWMD_URL: if that daemon has another store, set AWMD_STORE or AWMD_DIR."
        )
    return settings.open_store()


def _log(token: Token, kind: str) -> list[Event]:
    cause = Cause(kind, f"{token.name}: {', '.join(token.scopes)}", datetime.now(UTC), local_operator().name)
    namespaces = {DEFAULT_NAMESPACE if name == EVERY_NAMESPACE else name for name in token.namespaces}
    return [cause.event(namespace) for namespace in sorted(namespaces)]
