"""The tables. A test holds that the migrations add up to this."""

from datetime import UTC, datetime

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Date,
    DateTime,
    Dialect,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
)

FORMAT = "0005"


class Moment(TypeDecorator[datetime]):
    """UTC on both backends: SQLite has no time zones."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value.astimezone(UTC).replace(tzinfo=None) if value else None

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value.replace(tzinfo=UTC) if value else None


# SQLite numbers rows by itself only for a key of this exact type.
Serial = BigInteger().with_variant(Integer(), "sqlite")

metadata = MetaData()

sites = Table(
    "sites",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("namespace", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("epoch", BigInteger, nullable=False),
    # Goes up when old versions are rewritten or removed, so that caches of them are dropped.
    Column("erasures", Integer, nullable=False),
    Column("stable", Integer, nullable=False),
    Column("canary", Integer),
    Column("policy", Text, nullable=False),
    Column("summary", Text, nullable=False),
    Column("workflows", Integer, nullable=False),
    Column("runs", BigInteger, nullable=False),
    Column("trouble", Integer, nullable=False),
    Column("updated_at", Moment, nullable=False),
    Index("sites_by_name", "namespace", "name", unique=True),
)

versions = Table(
    "versions",
    metadata,
    Column("site_id", BigInteger, primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("at", Moment, nullable=False),
    # False for a canary that has not been promoted.
    Column("was_stable", Boolean, nullable=False),
    Column("body", Text, nullable=False),
)

revisions = Table(
    "revisions",
    metadata,
    Column("site_id", BigInteger, primary_key=True),
    Column("revision", Text, primary_key=True),
    Column("body", Text, nullable=False),
)

revision_sources = Table(
    "revision_sources",
    metadata,
    Column("site_id", BigInteger, primary_key=True),
    Column("revision", Text, primary_key=True),
    Column("run", Text, primary_key=True),
    Index("revision_sources_by_run", "site_id", "run"),
)

# A revision is in the versions from `since` up to, but not including, `until`.
# So storage grows with the changes, and not with versions times workflows.
memberships = Table(
    "memberships",
    metadata,
    Column("site_id", BigInteger, primary_key=True),
    Column("workflow", Text, primary_key=True),
    Column("since", Integer, primary_key=True),
    Column("until", Integer, nullable=False),
    Column("revision", Text, nullable=False),
    Index("memberships_by_end", "site_id", "until"),
)
OPEN_ENDED = 2**31 - 1

ledger_entries = Table(
    "ledger_entries",
    metadata,
    Column("site_id", BigInteger, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("body", Text, nullable=False),
)

runs = Table(
    "runs",
    metadata,
    Column("namespace", Text, primary_key=True),
    Column("id", Text, primary_key=True),
    # recorded; awaited (its outcome came first, and is the body); expired or forgotten (no body).
    Column("state", Text, nullable=False),
    Column("site_id", BigInteger),
    Column("verdict", Text),
    Column("steps", Integer),
    Column("user", Text),
    Column("agent", Text),
    Column("at", Moment),
    Column("received_at", Moment, nullable=False),
    Column("body", Text),
    # The run's page digests, as JSON in zlib, where they are kept.
    Column("pages", LargeBinary),
    Index("runs_by_site", "site_id", "received_at"),
    Index("runs_by_user", "namespace", "user"),
    Index("runs_by_age", "state", "received_at"),
)

# What was forgotten by user, agent or time, so that runs still on their way are dropped too.
forgettings = Table(
    "forgettings",
    metadata,
    Column("id", Serial, primary_key=True),
    Column("namespace", Text, nullable=False),
    Column("body", Text, nullable=False),
    # Copied from the body, to look it up by.
    Column("subject", Text),
    Column("until", Moment),
    Index("forgettings_by_namespace", "namespace"),
    Index("forgettings_by_subject", "namespace", "subject", "until"),
)

# Both the audit log and the outbox of the releases topic.
events = Table(
    "events",
    metadata,
    Column("position", Serial, primary_key=True),
    Column("id", Text, nullable=False),
    Column("namespace", Text, nullable=False),
    Column("site", Text),
    Column("kind", Text, nullable=False),
    Column("workflow", Text),
    Column("at", Moment, nullable=False),
    Column("published", Boolean, nullable=False),
    Column("body", Text, nullable=False),
    Index("events_by_namespace", "namespace", "position"),
    Index("events_by_site", "namespace", "site", "position"),
    Index("events_to_publish", "published", "position"),
)

# What operators did, on its way to Kafka or back from it.
journal = Table(
    "journal",
    metadata,
    Column("position", Serial, primary_key=True),
    Column("id", Text, nullable=False),
    Column("namespace", Text, nullable=False),
    Column("site", Text),
    Column("at", Moment, nullable=False),
    Column("state", Text, nullable=False),
    Column("body", Text),
    Index("journal_by_id", "id", unique=True),
    Index("journal_by_state", "state", "position"),
)

positions = Table(
    "positions",
    metadata,
    Column("topic", Text, primary_key=True),
    Column("partition", Integer, primary_key=True),
    Column("next_offset", BigInteger, nullable=False),
)

aliases = Table(
    "aliases",
    metadata,
    Column("namespace", Text, primary_key=True),
    Column("pattern", Text, primary_key=True),
    Column("site", Text, nullable=False),
)

tokens = Table(
    "tokens",
    metadata,
    Column("name", Text, primary_key=True),
    Column("digest", Text, nullable=False),
    Column("body", Text, nullable=False),
)

budget = Table(
    "budget",
    metadata,
    Column("day", Date, primary_key=True),
    Column("calls", BigInteger, nullable=False),
    Column("tokens", BigInteger, nullable=False),
)
