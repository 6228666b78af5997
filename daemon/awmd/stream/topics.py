"""The topics, the stages that read them, and how a missing topic is made."""

from dataclasses import dataclass
from typing import Self

from awmd.core.model.runs import MAX_RUN_BYTES
from awmd.stream.options import KafkaOptions

# The largest run, even if it does not compress, with room for a dead letter's headers.
MAX_MESSAGE_BYTES = MAX_RUN_BYTES + 1024 * 1024


@dataclass(frozen=True)
class Topic:
    name: str
    hours: float

    @property
    def retention_ms(self) -> int:
        return round(self.hours * 3_600_000)

    def settings(self, replication: int) -> dict[str, str]:
        return {
            "cleanup.policy": "delete",
            "max.message.bytes": str(MAX_MESSAGE_BYTES),
            "retention.ms": str(self.retention_ms),
            # Kafka deletes whole segments, and by default a quiet topic fills one for a week.
            "segment.ms": str(max(self.retention_ms // 6, 60_000)),
            "min.insync.replicas": "2" if replication >= 3 else "1",
        }


@dataclass(frozen=True)
class Stage:
    name: str
    topic: Topic
    group: str


@dataclass(frozen=True)
class Topics:
    prefix: str
    runs: Topic
    awaiting_model: Topic
    judged: Topic
    releases: Topic
    dead_letters: Topic
    journal: Topic

    @classmethod
    def of(cls, options: KafkaOptions) -> Self:
        prefix = options.topic_prefix.removesuffix(".")
        return cls(
            prefix,
            runs=Topic(f"{prefix}.runs", options.runs_topic_hours),
            awaiting_model=Topic(f"{prefix}.awaiting-model", options.awaiting_model_topic_hours),
            judged=Topic(f"{prefix}.judged", options.judged_topic_hours),
            releases=Topic(f"{prefix}.releases", options.releases_topic_hours),
            dead_letters=Topic(f"{prefix}.dead-letters", options.dead_letters_topic_hours),
            journal=Topic(f"{prefix}.journal", options.releases_topic_hours),
        )

    @property
    def required(self) -> tuple[Topic, ...]:
        """Those that are needed with no model."""
        return self.runs, self.judged, self.releases, self.dead_letters, self.journal

    @property
    def stages(self) -> dict[str, Stage]:
        inputs = {"judge": self.runs, "model": self.awaiting_model, "inducer": self.judged}
        return {name: Stage(name, topic, f"{self.prefix}.{name}") for name, topic in inputs.items()}


def site_key(namespace: str, site: str) -> bytes:
    """Neither name can hold a slash."""
    return f"{namespace}/{site}".encode()
