"""What the tests of the roles share."""

import asyncio
import inspect
import json
import time
from contextlib import asynccontextmanager
from datetime import UTC, datetime

from awmd.pipeline.judge import Judge, JudgeOptions
from awmd.stream.cluster import Cluster
from awmd.stream.connection import Connection
from awmd.stream.progress import Progress
from awmd.stream.topics import Topics


def raw_run(id, site="shop", **fields):
    steps = [
        {"action": "fill", "target": {"role": "searchbox", "name": "Find an order"}, "value": "1042"},
        {"action": "click", "target": {"role": "button", "name": "Cancel"}},
    ]
    run = {"id": id, "site": site, "goal": "Cancel order 1042", "steps": steps, "outcome": {"success": True}}
    return json.dumps(run | fields).encode()


def plain_judge(model=None):
    return Judge(JudgeOptions(), lambda namespace: {}, model)


def judged_run(id, site="shop"):
    return plain_judge().judge(raw_run(id, site), datetime.now(UTC))


class Recorder:
    """Stands for the inducer. `before` sees each batch first, and may raise or block."""

    def __init__(self, before=lambda runs: None):
        self.before, self.runs = before, []

    def learn(self, runs):
        self.before(runs)
        self.runs += runs

    @property
    def ids(self):
        return [run.id for run in self.runs]


@asynccontextmanager
async def running(*roles):
    tasks = [asyncio.create_task(role) for role in roles]
    try:
        yield tasks
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
        for task in tasks:
            if not task.cancelled():
                task.result()


async def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while True:
        result = condition()
        if result := await result if inspect.isawaitable(result) else result:
            return result
        assert time.monotonic() < deadline, f"still not so: {inspect.getsource(condition).strip()}"
        await asyncio.sleep(0.1)


async def create_topics(options):
    async with Cluster.open(Connection(options)) as cluster:
        await cluster.ensure(Topics.of(options).required)


async def lag(options, stage):
    """A new broker has no group coordinator until some seconds after it is first asked for one."""
    async with Cluster.open(Connection(options)) as cluster, asyncio.timeout(60):
        backlog = await Progress("test").insist(lambda: cluster.backlog(Topics.of(options).stages[stage]))
    return sum(map(len, backlog.values()))


async def until_lag(options, stage, expected):
    async def reached():
        return await lag(options, stage) == expected

    await until(reached)
