"""When Kafka will have deleted what it holds now."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, timedelta

from awmd.core.model.errors import Transient
from awmd.stream.cluster import Cluster
from awmd.stream.connection import Connection
from awmd.stream.options import KafkaOptions
from awmd.stream.topics import Topic, Topics

_ANSWER_SECONDS = 3
# By default, a broker looks for segments to delete every five minutes, and deletes them a minute later.
_CLEANING = timedelta(minutes=6)


def expiries(options: KafkaOptions, now: datetime) -> tuple[datetime | None, datetime | None]:
    """Of runs, and of events. None where a topic keeps them for ever. Blocks."""
    topics = Topics.of(options)
    runs = (topics.runs, topics.awaiting_model, topics.judged, topics.dead_letters)
    events = (topics.releases, topics.journal)
    real = asyncio.run(_real_settings(options, (*runs, *events))) if options.kafka else {}

    def latest(these: tuple[Topic, ...]) -> datetime | None:
        ends = [_expiry(topic.settings(1) | real.get(topic, {}), now) for topic in these]
        return max(filter(None, ends)) if all(ends) else None

    return latest(runs), latest(events)


async def _real_settings(options: KafkaOptions, topics: tuple[Topic, ...]) -> dict[Topic, dict[str, str]]:
    """awmd alters no topic, so its own settings only stand in for those that Kafka does not tell."""
    found = {}
    with suppress(Transient, TimeoutError):
        async with asyncio.timeout(_ANSWER_SECONDS), Cluster.open(Connection(options)) as cluster:
            existing = await cluster.topic_names()
            for topic in topics:
                if topic.name in existing:
                    found[topic] = await cluster.settings(topic)
    return found


def _expiry(settings: Mapping[str, str], now: datetime) -> datetime | None:
    """Kafka deletes whole segments, and one takes messages for `segment.ms`."""
    retention = int(settings["retention.ms"])
    if retention < 0 or "delete" not in settings["cleanup.policy"]:
        return None
    try:
        return now + timedelta(milliseconds=retention + int(settings["segment.ms"])) + _CLEANING
    except OverflowError:
        return None
