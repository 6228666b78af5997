"""How everything but the inducer changes a site."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

from sqlalchemy import Connection

from awmd.core.learner import Learner, LearningOptions
from awmd.core.model.errors import Defect, Transient
from awmd.core.site import state
from awmd.core.site.history import Cause
from awmd.core.site.site import Site
from awmd.pipeline.defects import contained
from awmd.pipeline.site_cache import SiteCache
from awmd.store.sites import unknown_site
from awmd.store.store import Store
from awmd.telemetry import metrics


@dataclass
class Edit:
    site: Site
    site_id: int
    connection: Connection
    options: LearningOptions
    aliases: Mapping[str, str]
    # Set it to have what learning holds back decided again, for this cause.
    reconsider: Cause | None = None

    def __post_init__(self) -> None:
        self.stable_before, self.canary_before = self.site.stable, self.site.canary

    @cached_property
    def learner(self) -> Learner:
        """An edit that does without it needs only durable state, and works whatever else is broken."""
        return Learner(self.site, self.options, self.aliases)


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
        with self._transaction(namespace, name, create=create) as edit:
            yield edit
            if has_learned := "learner" in vars(edit):
                _settle(edit)
        site = edit.site
        is_watched = not {state.TRIALS, state.BROKEN}.isdisjoint({*site.stored_ledgers, *site.ledgers})
        if not has_learned and (edit.reconsider or is_watched):
            # The edit stands whatever becomes of this, and what is left undone is done with the next run.
            with (
                suppress(Defect, Transient),
                contained("upkeep", namespace=namespace, site=name),
                self._transaction(namespace, name) as after,
            ):
                after.reconsider = edit.reconsider
                _settle(after)
                edit.site = after.site

    @contextmanager
    def edit_cached(self, cache: SiteCache, namespace: str, name: str) -> Iterator[Edit]:
        """As `edit`, on the inducer's own copy where it has one, so that neither has to load the site."""
        with cache.turn(namespace, [name]):
            cached = cache.take(namespace, name)
            with self._transaction(namespace, name, known=cached.learner if cached else None) as edit:
                yield edit
                _settle(edit)
            if cached and cached.learner is edit.learner:
                cache.keep(namespace, {name: cached})

    @contextmanager
    def preview(self, namespace: str, name: str) -> Iterator[Edit]:
        """An edit that is never committed. After the block, its site is as the edit would leave it."""
        site_id, aliases = self.store.sites.get(namespace, name).id, self.store.aliases.of(namespace)
        with self.store.database.read() as connection:
            site = self.store.sites.load(connection, namespace, name)
            yield (edit := Edit(site, site_id, connection, self.options, aliases))
            _settle(edit)

    @contextmanager
    def _transaction(
        self, namespace: str, name: str, *, create: bool = False, known: Learner | None = None
    ) -> Iterator[Edit]:
        aliases = self.store.aliases.of(namespace)
        with self.store.database.write() as connection:
            site_id = self.store.sites.lock(connection, namespace, name)
            if site_id is None and not create:
                raise unknown_site(namespace, name)
            if site_id is None:
                site_id = self.store.sites.create(connection, namespace, name)
            if known and self.store.sites.is_current(connection, known.site):
                edit = Edit(known.site, site_id, connection, self.options, aliases)
                edit.learner = known
            else:
                site = self.store.sites.load(connection, namespace, name)
                edit = Edit(site, site_id, connection, self.options, aliases)
            yield edit
            versions = edit.site.new_versions
            self.store.sites.save(connection, edit.site)
        for version, _ in versions:
            metrics.VERSIONS.labels(version.kind).inc()
        for notify in self.on_commit:
            notify(namespace, name)


def _settle(edit: Edit) -> None:
    """An edit may have made trials and findings void."""
    edit.learner.tick(datetime.now(UTC))
    if edit.reconsider:
        edit.learner.admission.reconsider()
        edit.learner.release(edit.reconsider)
