"""Runs on their way from the API into Kafka."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import Self

from awmd.core.model.errors import Transient
from awmd.core.model.runs import check_size
from awmd.stream.connection import Connection
from awmd.stream.options import KafkaOptions
from awmd.stream.publisher import Publisher, Record
from awmd.stream.topics import Topics

# The header that says which redaction a run has had.
REDACTED = "awmd-redacted"


class Intake:
    """An async context manager, which starts even when Kafka is down."""

    def __init__(self, options: KafkaOptions) -> None:
        self._topic = Topics.of(options).runs
        self._publisher = Publisher(Connection(options), [self._topic], patience=options.kafka_send_seconds)

    async def __aenter__(self) -> Self:
        self._warming = asyncio.create_task(self._warm())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._warming.cancel()
        await self._publisher.__aexit__()

    async def send(self, runs: Sequence[bytes], stamp: bytes | None = None) -> None:
        """Returns once Kafka holds them all, in this order. Raises TooLarge, or Transient within seconds.

        After an error some may be held. Sending them again does no harm.
        """
        for run in runs:
            check_size(len(run))
        if runs:
            headers = [(REDACTED, stamp)] if stamp else []
            await self._publisher.send(self._topic, [Record(run, headers=headers) for run in runs])

    async def _warm(self) -> None:
        with suppress(Transient):
            await self._publisher.connect()
