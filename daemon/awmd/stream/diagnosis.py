"""What is wrong with the cluster or the topics, and how to mend it. It changes nothing."""

from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass
from typing import Literal

from awmd.core.model.errors import AwmdError, Transient
from awmd.stream.cluster import Cluster
from awmd.stream.connection import Connection
from awmd.stream.options import KafkaOptions
from awmd.stream.topics import MAX_MESSAGE_BYTES, Stage, Topic, Topics

_START_WITH_MODEL = "start the daemon, or its judge, again with AWMD_MODEL set"


@dataclass(frozen=True)
class Finding:
    """An error stops runs or can lose them. A warning does neither yet."""

    level: Literal["error", "warning"]
    problem: str
    remedy: str
    is_unreachable: bool = False


async def diagnose(options: KafkaOptions, *, has_model: bool = False) -> list[Finding]:
    """Empty if all is well."""
    found = []
    try:
        async with Cluster.open(Connection(options)) as cluster:
            async for finding in _examine(cluster, options, has_model):
                found.append(finding)
    except AwmdError as error:
        remedy = "check AWMD_KAFKA, and the AWMD_KAFKA_* settings"
        found.append(Finding("error", str(error), remedy, is_unreachable=True))
    return found


async def _examine(cluster: Cluster, options: KafkaOptions, has_model: bool) -> AsyncIterator[Finding]:
    topics, existing = Topics.of(options), await cluster.topic_names()
    if options.sends_its_secret and not options.uses_tls:
        yield Finding("warning", "the Kafka credentials travel in clear text", "set AWMD_KAFKA_TLS=true")
    for topic in (*topics.required, *([topics.awaiting_model] if has_model else [])):
        if topic.name not in existing:
            # Only a judge that has a model creates the topic of runs that wait for one.
            start = "let awmd create it" if topic in topics.required else _START_WITH_MODEL
            yield Finding(
                "error",
                f"the topic {topic.name} is missing, or hidden from this user",
                f"{start}. If it may not create topics, create it with max.message.bytes={MAX_MESSAGE_BYTES}",
            )
            continue
        for finding in (
            *await _layout_faults(cluster, topic),
            *_setting_faults(topic, await cluster.settings(topic)),
        ):
            yield finding
    for stage in topics.stages.values():
        if stage.topic.name in existing and (fault := await _group_fault(cluster, stage)):
            yield fault


async def _layout_faults(cluster: Cluster, topic: Topic) -> list[Finding]:
    layout, brokers = await cluster.layout(topic), await cluster.brokers()
    if any(partition["leader"] < 0 for partition in layout):
        return [Finding("error", f"a partition of {topic.name} has no leader", "bring its brokers back")]
    if any(len(partition["isr"]) < len(partition["replicas"]) for partition in layout):
        return [Finding("warning", f"a replica of {topic.name} is out of sync", "bring its broker back")]
    if brokers > 1 and any(len(partition["replicas"]) == 1 for partition in layout):
        return [Finding("warning", f"{topic.name} has one copy", "reassign its partitions to more brokers")]
    return []


def _setting_faults(topic: Topic, settings: dict[str, str]) -> Iterator[Finding]:
    def alter(setting: str) -> str:
        return f"kafka-configs.sh --alter --topic {topic.name} --add-config {setting}"

    if not settings:
        yield Finding(
            "warning", f"the settings of {topic.name} cannot be read", "grant DescribeConfigs on it"
        )
        return
    if "compact" in settings.get("cleanup.policy", ""):
        yield Finding(
            "error", f"{topic.name} is compacted, which drops messages", alter("cleanup.policy=delete")
        )
    limit = int(settings.get("max.message.bytes", MAX_MESSAGE_BYTES))
    if limit < MAX_MESSAGE_BYTES and not topic.name.endswith(".releases"):
        problem = f"{topic.name} refuses messages over {limit:,} bytes after compression"
        yield Finding("warning", problem, alter(f"max.message.bytes={MAX_MESSAGE_BYTES}"))
    retention = int(settings.get("retention.ms", topic.retention_ms))
    if retention != topic.retention_ms:
        kept = "ever" if retention < 0 else f"{retention / 3_600_000:g} hours"
        problem = f"{topic.name} keeps messages for {kept}, and awmd is set to {topic.hours:g} hours"
        yield Finding("warning", problem, alter(f"retention.ms={topic.retention_ms}"))


async def _group_fault(cluster: Cluster, stage: Stage) -> Finding | None:
    try:
        waiting = sum(map(len, (await cluster.backlog(stage)).values()))
        if not waiting or await cluster.members(stage):
            return None
    except Transient as error:
        return Finding("error", f"the group {stage.group} cannot be read: {error}", "grant Read on the group")
    remedy = _START_WITH_MODEL if stage.name == "model" else f"run `awmd serve {stage.name}`"
    return Finding(
        "error", f"{waiting:,} messages wait on {stage.topic.name}, and nothing reads them", remedy
    )
