"""Seeded runs, sent by three kinds of producer, with duplicates and malformed messages among them."""

import asyncio
import itertools
import json
import random
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import httpx2
from aiokafka import AIOKafkaProducer
from aiokafka.errors import KafkaError

from awmd.stream.connection import close_quietly
from bench.faults.fleet import Fleet
from bench.faults.journal import Accepted

SITES = [f"site{number}" for number in range(32)]
# A producer's batch and the seconds after it: while a round's runs are due, and from then on.
RUSH, TRICKLE = (25, 0.2), (2, 1.0)
ANSWER_SECONDS = 15

_THINGS = ("order", "invoice", "ticket", "coupon", "parcel", "account", "review", "booking")
_VERBS = ("Cancel", "Approve", "Archive", "Export", "Reopen")
_TASKS = list(itertools.product(_VERBS, _THINGS))
# So that versions keep coming until the end.
_RUNS_FOR_EACH_NEW_TASK = 500


@dataclass(frozen=True)
class _Run:
    id: str
    expected: Accepted
    raw: bytes


class Traffic:
    def __init__(self, fleet: Fleet, seed: int) -> None:
        self._fleet, self._journal, self._seed = fleet, fleet.journal, seed
        self._sent: list[_Run] = []
        self._plain = _Producer(fleet, compression_type="lz4")
        self._transactional = _Producer(fleet, transactional_id="faults", transaction_timeout_ms=10_000)
        self.due = 0
        self.stopping = False

    async def flow(self) -> None:
        """Returns after `stopping` is set, once all that was begun has been acknowledged."""
        try:
            await asyncio.gather(
                self._keep_sending("http", self._post),
                self._keep_sending("plain", self._produce),
                self._keep_sending("transactional", self._transact),
            )
        finally:
            await self._plain.close()
            await self._transactional.close()

    async def _keep_sending(
        self, way: str, send: Callable[[Sequence[_Run], random.Random], Awaitable[None]]
    ) -> None:
        chance, numbers = random.Random(f"{self._seed} {way}"), itertools.count()
        while not self.stopping:
            batch, rest = RUSH if len(self._sent) < self.due else TRICKLE
            fresh = [self._run(f"{way}-{next(numbers)}", chance) for _ in range(batch)]
            again = chance.sample(self._sent, 1) if self._sent else []
            await send(fresh + again, chance)
            self._sent += fresh
            self._journal.accepted |= {run.id: run.expected for run in fresh}
            self._journal.counts.update({f"runs by {way}": len(fresh), "runs sent again": len(again)})
            await asyncio.sleep(rest)

    async def _post(self, runs: Sequence[_Run], chance: random.Random) -> None:
        body = b"\n".join(run.raw for run in runs)
        while True:
            for api in self._fleet.running("api"):
                with suppress(httpx2.TransportError):
                    answer = await self._fleet.http.post(f"{api.daemon.url}/v1/runs", content=body)
                    if answer.status_code != 503:
                        answer.raise_for_status()
                        return
            await asyncio.sleep(0.5)

    async def _produce(self, runs: Sequence[_Run], chance: random.Random) -> None:
        whole = runs[0].raw
        faulty = [whole[:-20], b"\xff\xfe" + whole, whole.replace(b'"goal"', b'"aim"'), b"[" * 999 + whole]
        # Its id is not that of a run, so that it cannot excuse a run that is lost.
        malformed = [chance.choice(faulty).replace(b"plain-", b"bad-")] if chance.random() < 0.3 else []
        await self._plain.deliver([run.raw for run in runs] + malformed)
        self._journal.malformed.update(malformed)

    async def _transact(self, runs: Sequence[_Run], chance: random.Random) -> None:
        if chance.random() < 0.3:
            await self._transactional.deliver(
                [runs[0].raw.replace(b"transactional-", b"aborted-")], abort=True
            )
            self._journal.counts["runs in aborted transactions"] += 1
        await self._transactional.deliver([run.raw for run in runs])

    def _run(self, id: str, chance: random.Random) -> _Run:
        verb, thing = chance.choice(_TASKS[: 4 + len(self._sent) // _RUNS_FOR_EACH_NEW_TASK])
        site, number, kind = chance.choice(SITES), str(chance.randrange(1000, 99_999)), chance.random()
        home = f"https://{site}.example"
        steps = [
            ("click", "link", f"{thing.title()}s", "/", None),
            ("fill", "searchbox", f"Find {thing}", f"/{thing}s", number),
            ("click", "button", f"Search {thing}s", f"/{thing}s", None),
            ("click", "button", f"{verb} {thing}", f"/{thing}s/{number}", None),
        ]
        # Failures share a dead end, so that versions hold pitfalls too.
        if kind <= 0.1:
            steps[-1] = ("click", "button", "Discard", f"/{thing}s/{number}", None)
        run = {
            "id": id,
            "site": site,
            "goal": f"{verb} {thing} {number}",
            "steps": [
                {"action": action, "target": {"role": role, "name": name}, "url": home + path, "value": value}
                for action, role, name, path, value in steps
            ],
            # The scripted model passes each run that has no outcome.
            "outcome": None if kind > 0.7 else {"success": kind > 0.1},
            "claimed_success": True,
        }
        return _Run(id, Accepted(site, "success" if kind > 0.1 else "failure"), json.dumps(run).encode())


class _Producer:
    """Somebody else's producer, which sends again until Kafka acknowledges."""

    def __init__(self, fleet: Fleet, **settings: object) -> None:
        self._topic = fleet.topics.runs.name
        self._settings = {"bootstrap_servers": fleet.options.kafka, "acks": "all", **settings}
        self._producer: AIOKafkaProducer | None = None

    async def deliver(self, values: Sequence[bytes], *, abort: bool = False) -> None:
        while True:
            try:
                async with asyncio.timeout(ANSWER_SECONDS):
                    return await self._try(values, abort)
            except (KafkaError, TimeoutError):
                await self.close()
                await asyncio.sleep(0.5)

    async def close(self) -> None:
        producer, self._producer = self._producer, None
        if producer:
            await close_quietly(producer.stop())
            if producer._sender.sender_task:
                producer._sender.sender_task.cancel()
            await close_quietly(producer.client.close())

    async def _try(self, values: Sequence[bytes], abort: bool) -> None:
        if not self._producer:
            self._producer = AIOKafkaProducer(**self._settings)
            await self._producer.start()
        producer, transactional = self._producer, "transactional_id" in self._settings
        if transactional:
            await producer.begin_transaction()
        await asyncio.gather(*[await producer.send(self._topic, value) for value in values])
        if transactional:
            await (producer.abort_transaction() if abort else producer.commit_transaction())
