"""Starts a fleet, takes it through a plan, lets it finish its work, and reads what remains."""

import asyncio
import random
import tempfile
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path

import httpx2

from awmd.core.model.errors import Transient
from awmd.stream.consume import together
from awmd.stream.options import KafkaOptions
from bench.faults.brokers import running_brokers
from bench.faults.callers import keep_reading, roll_back
from bench.faults.faults import BY_NAME
from bench.faults.fleet import STAGES, Fleet, Replica
from bench.faults.journal import Journal, Round
from bench.faults.remains import Remains, read_remains
from bench.faults.schedule import Plan
from bench.faults.traffic import SITES, Traffic
from bench.faults.waiting import until
from tests.support.model_server import ModelServer
from tests.support.postgres import running_postgres


async def run_trial(
    plan: Plan, logs: Path, on_round: Callable[[Round], None] = lambda _: None
) -> tuple[Journal, Remains]:
    async with _running_fleet(plan, logs) as fleet:
        await asyncio.gather(*map(fleet.until_ready, fleet.replicas))
        traffic = Traffic(fleet, plan.seed)

        async def strike() -> None:
            try:
                for number in range(len(plan.rounds)):
                    fleet.journal.rounds.append(await _round(plan, number, fleet, traffic))
                    on_round(fleet.journal.rounds[-1])
            except TimeoutError as error:
                await _note_stuck(fleet, error)
            traffic.stopping = True

        async def work() -> None:
            await asyncio.gather(traffic.flow(), strike())
            if not fleet.journal.stuck:
                await _until_idle(fleet)

        await together(work(), fleet.supervise(), *(keep_reading(fleet, api) for api in fleet.running("api")))
        return fleet.journal, await read_remains(fleet.database, fleet.brokers.servers, fleet.topics.prefix)


@asynccontextmanager
async def _running_fleet(plan: Plan, logs: Path) -> AsyncIterator[Fleet]:
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="awmd-faults-")))
        brokers = stack.enter_context(running_brokers(folder, plan.brokers))
        fleet = Fleet(
            KafkaOptions(kafka=brokers.servers, kafka_session_seconds=plan.session_seconds),
            brokers,
            stack.enter_context(running_postgres(durable=True)),
            stack.enter_context(ModelServer()),
            plan.command,
            # A connection that is kept could be closed by the server just as it is used.
            await stack.enter_async_context(httpx2.AsyncClient(timeout=60, headers={"Connection": "close"})),
        )
        stack.callback(_save_logs, fleet, logs)
        stack.callback(fleet.kill_all)
        for role in plan.roles:
            fleet.add(role)
        yield fleet


async def _round(plan: Plan, number: int, fleet: Fleet, traffic: Traffic) -> Round:
    faults, accepted = plan.rounds[number], fleet.journal.accepted
    share = -(-plan.runs // len(plan.rounds))
    start, traffic.due = len(accepted), len(accepted) + share

    async def have_been_accepted(count: float) -> bool:
        return len(accepted) >= start + count

    await until("the round's first runs to be accepted", lambda: have_been_accepted(share / 4))
    counted, began = await fleet.count("SELECT count(*) FROM runs"), time.monotonic()
    in_flight = len(accepted) - counted
    await asyncio.gather(
        *(BY_NAME[name](fleet, random.Random(f"{plan.seed} {number} {name}")) for name in faults),
        roll_back(fleet, SITES[number]),
    )
    # After each round, because a later kill would hide a process that had stopped consuming.
    await asyncio.gather(*(_until_consuming(fleet, replica) for replica in fleet.running(*STAGES)))
    await until("the round's runs to be accepted", lambda: have_been_accepted(share))
    await until("the backlog to be worked off", lambda: _lag_is_within(fleet, share))
    return Round(faults, in_flight, time.monotonic() - began)


async def _until_consuming(fleet: Fleet, replica: Replica) -> None:
    least: dict[str, float] = {}

    async def consumed_more() -> bool:
        if not STAGES[replica.role]:
            return True
        consumed = await fleet.by_stage(replica, "awmd_consumed_total")
        least.update({stage: min(count, least.get(stage, count)) for stage, count in consumed.items()})
        return all(consumed[stage] > count for stage, count in least.items())

    await fleet.until_ready(replica)
    await until(f"{replica.name} to consume again", consumed_more)


async def _lag_is_within(fleet: Fleet, most: int) -> bool:
    async with fleet.cluster() as cluster:
        backlogs = [await cluster.backlog(stage) for stage in fleet.topics.stages.values()]
    return sum(len(offsets) for backlog in backlogs for offsets in backlog.values()) <= most


async def _until_idle(fleet: Fleet) -> None:
    """Idle by its own account. Whether all was counted is for the checker to say."""

    async def idle() -> bool:
        async with fleet.cluster() as cluster:
            for role in ("judge", "inducer"):
                for stage in STAGES[role]:
                    if any((await cluster.backlog(fleet.topics.stages[stage])).values()):
                        return False
                    for replica in fleet.running(role):
                        if (await fleet.by_stage(replica, "awmd_consumer_stalled_seconds"))[stage]:
                            return False
        return not await fleet.count("SELECT count(*) FROM events WHERE NOT published")

    try:
        await until("the fleet to finish its work", idle)
    except TimeoutError as error:
        await _note_stuck(fleet, error)


async def _note_stuck(fleet: Fleet, error: TimeoutError) -> None:
    """With where the backlog lies, since such a fault may not come again."""
    left: object
    try:
        async with fleet.cluster() as cluster:
            left = {
                (name, partition.partition): offsets
                for name, stage in fleet.topics.stages.items()
                for partition, offsets in (await cluster.backlog(stage)).items()
            }
    except Transient as cause:
        left = cause
    fleet.journal.stuck.append(f"{error}. Uncommitted: {left}")


def _save_logs(fleet: Fleet, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for replica in fleet.replicas:
        (folder / f"{replica.name}.log").write_text(replica.daemon.log)
