"""The store, in its parts."""

from awmd.core.model.errors import Transient
from awmd.store.aliases import Aliases
from awmd.store.budget import Budget
from awmd.store.database import Database
from awmd.store.events import Events
from awmd.store.journal import Journal
from awmd.store.migrate import has_reached, migrate
from awmd.store.positions import Positions
from awmd.store.runs import Runs
from awmd.store.sites import Sites
from awmd.store.tokens import Tokens
from awmd.store.versions import Versions


class Store:
    def __init__(self, location: str, *, auto_migrate: bool = True) -> None:
        """Opens a SQLite path or a PostgreSQL URL."""
        self.database = database = Database(location)
        if auto_migrate:
            migrate(database)
        elif not has_reached(database):
            raise Transient(f"the store {database.name} has an older format: run `awmd migrate`")
        self.sites = Sites(database)
        self.versions = Versions(database)
        self.runs = Runs(database)
        self.events = Events(database)
        self.journal = Journal(database)
        self.positions = Positions(database)
        self.aliases = Aliases(database)
        self.tokens = Tokens(database)
        self.budget = Budget(database)

    def close(self) -> None:
        self.database.close()
