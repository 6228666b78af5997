"""How everything but the inducer changes a site."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime

from sqlalchemy import Connection

from awmd.core.learner import Learner, LearningOptions
from awmd.core.site.site import Site
from awmd.store.sites import unknown_site
from awmd.store.store import Store
from awmd.telemetry import metrics


@dataclass(frozen=True)
class Edit:
    learner: Learner
    site_id: int
    connection: Connection

    @property
    def site(self) -> Site:
        return self.learner.site


class Editor:
    def __init__(self, store: Store, options: LearningOptions) -> None:
        self.store = store
        self.options = options
        # Called with the namespace and the site after each commit, to drop what is cached of it.
        self.on_commit: list[Callable[[str, str], None]] = []

    @contextmanager
    def edit(self, namespace: str, name: str, *, create: bool = False) -> Iterator[Edit]:
        """Commits the site when the block ends without an error. Blocks, so call no model inside it.

        It takes the site's lock first. With compare-and-swap, a busy inducer would always come first.
        """
        aliases = self.store.aliases.of(namespace)
        with self.store.database.write() as connection:
            site_id = self.store.sites.lock(connection, namespace, name)
            if site_id is None and not create:
                raise unknown_site(namespace, name)
            if site_id is None:
                site_id = self.store.sites.create(connection, namespace, name)
            site = self.store.sites.load(connection, namespace, name)
            learner = Learner(site, self.options, aliases)
            yield Edit(learner, site_id, connection)
            # The edit may have made trials and findings void.
            learner.tick(datetime.now(UTC))
            versions = site.new_versions
            self.store.sites.save(connection, site)
        for version, _ in versions:
            metrics.VERSIONS.labels(version.kind).inc()
        for notify in self.on_commit:
            notify(namespace, name)
