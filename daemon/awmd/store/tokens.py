"""Access tokens. Only a hash of each secret is stored."""

from collections.abc import Sequence

from sqlalchemy import insert, select, update

from awmd.core.model.errors import Conflict, Invalid
from awmd.core.model.tokens import Token
from awmd.core.site.history import Event
from awmd.store import events, journal
from awmd.store.database import Database
from awmd.store.schema import tokens


class Tokens:
    def __init__(self, database: Database) -> None:
        self._database = database

    def by_digest(self) -> dict[str, Token]:
        """Revoked ones too, so that revoking the last token does not open the daemon to everyone."""
        with self._database.read() as connection:
            rows = connection.execute(select(tokens).order_by(tokens.c.name))
            return {row.digest: Token.model_validate_json(row.body) for row in rows}

    def add(self, token: Token, digest: str, log: Sequence[Event]) -> None:
        row = {"name": token.name, "digest": digest, "body": token.model_dump_json()}
        try:
            with self._database.write() as connection:
                connection.execute(insert(tokens), row)
                events.append(connection, log)
        except Conflict:
            raise Invalid(
                f"the name {token.name!r} is taken: the audit log needs each to be unique"
            ) from None

    def revise(self, token: Token, log: Sequence[Event], entry: journal.Entry | None = None) -> None:
        with self._database.write() as connection:
            connection.execute(update(tokens).filter_by(name=token.name).values(body=token.model_dump_json()))
            events.append(connection, log)
            if entry:
                journal.add(connection, entry)
