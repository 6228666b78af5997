"""Real Kafka and PostgreSQL, and the daemon's roles as processes of their own."""

import asyncio
import multiprocessing
import statistics
import time
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass

import psutil
from aiokafka import AIOKafkaProducer
from sqlalchemy import func, select

from awmd.store.schema import sites
from awmd.store.store import Store
from awmd.stream.cluster import Cluster
from awmd.stream.connection import Connection
from awmd.stream.options import KafkaOptions
from awmd.stream.topics import MAX_MESSAGE_BYTES, Topics
from tests.support.daemon import Daemon
from tests.support.postgres import Postgres

Figures = dict[str, float]

_POLL_SECONDS, _STALL_SECONDS = 0.05, 120


@dataclass(frozen=True)
class Rig:
    """Topics and a store that one measurement has to itself."""

    options: KafkaOptions
    location: str

    @classmethod
    def new(cls, kafka: str, postgres: Postgres) -> "Rig":
        rig = cls(KafkaOptions(kafka=kafka, topic_prefix=uuid.uuid4().hex), postgres.new_database())
        asyncio.run(rig._create_topics())
        return rig

    @property
    def topics(self) -> Topics:
        return Topics.of(self.options)

    def role(self, *roles: str, **settings: object) -> Daemon:
        return Daemon(
            "serve", *roles, store=self.location, **self.options.model_dump(exclude_unset=True), **settings
        )

    def producer(self) -> AIOKafkaProducer:
        """With the daemon's own settings."""
        return AIOKafkaProducer(
            bootstrap_servers=self.options.kafka,
            acks="all",
            compression_type="zstd",
            linger_ms=5,
            max_batch_size=512 * 1024,
            max_request_size=MAX_MESSAGE_BYTES,
        )

    def produce(self, messages: Iterable[bytes], rate: float = float("inf")) -> None:
        async def send_all() -> None:
            async with self.producer() as producer:
                started = time.monotonic()
                for number, message in enumerate(messages):
                    await asyncio.sleep(started + number / rate - time.monotonic())
                    await producer.send(self.topics.runs.name, message)

        asyncio.run(send_all())

    @contextmanager
    def load(self, messages: Iterable[bytes], rate: float) -> Iterator[None]:
        """Produces in the background, from a process that does not hold up the one that measures."""
        process = multiprocessing.get_context("fork").Process(target=self.produce, args=(messages, rate))
        process.start()
        try:
            yield
            if not process.is_alive():
                raise RuntimeError("the load ended before the measurement did")
        finally:
            process.kill()
            process.join()

    def runs_stored(self, store: Store) -> int:
        with store.database.read() as connection:
            return int(connection.scalar(select(func.sum(sites.c.runs))) or 0)

    def wait_until_stored(self, wanted: int) -> int:
        """Gives how many runs there are by then."""
        with closing(Store(self.location)) as store:
            before, since = 0, time.monotonic()
            while (stored := self.runs_stored(store)) < wanted:
                if stored > before:
                    before, since = stored, time.monotonic()
                elif time.monotonic() - since > _STALL_SECONDS:
                    raise RuntimeError(f"only {stored} of {wanted} runs came: the rest may be dead letters")
                time.sleep(_POLL_SECONDS)
            return stored

    def time_to_store(self, first: int, last: int) -> float:
        """Runs a second into the store, between these two counts. Start-up is left out."""
        return self.between(first, last)["runs a second"]

    def between(self, first: int, last: int, **roles: Daemon) -> Figures:
        """The rate between these two counts, and each role's processor time meanwhile."""
        marks = []
        for wanted in (first, last):
            stored = self.wait_until_stored(wanted)
            marks.append(
                (stored, time.monotonic(), {name: cpu_seconds(role) for name, role in roles.items()})
            )
        (before, started, earlier), (after, ended, later) = marks
        return {"runs a second": (after - before) / (ended - started)} | {
            f"{name} CPU ms a run": (later[name] - earlier[name]) * 1000 / (after - before) for name in roles
        }

    async def _create_topics(self) -> None:
        async with Cluster.open(Connection(self.options)) as cluster:
            await cluster.ensure(self.topics.required)


def cpu_seconds(role: Daemon) -> float:
    times = psutil.Process(role.process.pid).cpu_times()
    return times.user + times.system


def percentile(values: Sequence[float], which: int) -> float:
    return statistics.quantiles(values, n=100, method="inclusive")[which - 1]
