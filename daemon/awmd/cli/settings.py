"""Every setting. Field `foo_bar` is the variable `AWMD_FOO_BAR`."""

from pydantic import BaseModel, Field, SecretStr

from awmd.cli.environment import Environment
from awmd.core.learner import LearningOptions
from awmd.core.retrieval.index import RetrievalOptions
from awmd.llm.options import ModelOptions
from awmd.pipeline.judge import JudgeOptions
from awmd.pipeline.probe import ProbeOptions
from awmd.pipeline.retention import RetentionOptions
from awmd.pipeline.site_cache import CacheOptions
from awmd.store.store import Store
from awmd.stream.options import KafkaOptions
from awmd.telemetry.logs import LogOptions
from awmd.web.options import WebOptions


class StoreOptions(BaseModel):
    store: SecretStr | None = Field(
        None,
        description="A SQLite path, or a PostgreSQL URL or DSN. Unset, `store.db` in `AWMD_DIR`.",
    )
    auto_migrate: bool = Field(True, description="Bring the store to the current format when opening it.")


class Settings(
    Environment,
    StoreOptions,
    WebOptions,
    KafkaOptions,
    ModelOptions,
    JudgeOptions,
    LearningOptions,
    CacheOptions,
    RetrievalOptions,
    RetentionOptions,
    ProbeOptions,
    LogOptions,
):
    @property
    def store_location(self) -> str:
        return self.store.get_secret_value() if self.store else str(self.dir / "store.db")

    def open_store(self) -> Store:
        return Store(self.store_location, auto_migrate=self.auto_migrate)

    def with_local_kafka(self) -> "Settings":
        """For a command beside `awmd up`, whose broker no setting names."""
        from awmd.stream.broker import local_address

        return self.model_copy(update={"kafka": self.kafka or local_address(self.dir)})
