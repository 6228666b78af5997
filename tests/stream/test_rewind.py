"""A store that was restored from a backup, with Kafka ahead of it."""

import asyncio
import json
from functools import partial

from prometheus_client import REGISTRY

from awmd.pipeline.gaps import lacking
from awmd.stream.rewind import judged_record
from awmd.stream.roles import run_inducer
from awmd.telemetry.health import Health
from tests.stream.parts import create_topics, judged_run, raw_run, running, until, until_lag
from tests.support.app import running_app
from tests.support.daemon import awmd
from tests.support.kafka import produce


def inducer_of(app, options, health):
    return run_inducer(options, app.parts.inducer(), health, partial(lacking, app.store, app.parts.settings))


def is_behind():
    return REGISTRY.get_sample_value("awmd_store_behind")


async def test_it_is_noticed_and_rewound_beside_a_running_inducer(kafka_options, tmp_path, monkeypatch):
    async def send(*ids):
        await produce(
            kafka_options, "judged", [judged_record(judged_run(id)).value for id in ids], partition=0
        )
        await until_lag(kafka_options, "inducer", 0)

    async def command(*arguments):
        settings = {"kafka": kafka_options.kafka, "topic_prefix": kafka_options.topic_prefix}
        return (await asyncio.to_thread(awmd, *arguments, store=tmp_path / "restored.db", **settings)).stdout

    monkeypatch.setattr("awmd.stream.rewind.LOOK_EVERY_SECONDS", 0.5)
    await create_topics(kafka_options)
    with running_app(tmp_path / "lost.db") as lost:
        async with running(inducer_of(lost, kafka_options, Health())):
            await send("backed-up", "private", "later-1", "later-2", "later-2", "later-3")
            await asyncio.sleep(1)
            assert not is_behind()

    with running_app(tmp_path / "restored.db") as app:
        app.learn(json.loads(raw_run("backed-up")), json.loads(raw_run("private")))
        app.post("/v1/forget", runs=["private"])
        assert "run `awmd rewind`" in await command("doctor")
        async with running(inducer_of(app, kafka_options, Health())):
            await send("new-1", "new-2")
            await asyncio.sleep(1)
            assert is_behind()
            assert "holds 7 finished runs, and the store lacks 3" in await command("rewind", "--dry-run")
            assert not app.store.runs.find("default", "later-1")
            assert "sent to the inducers again" in await command("rewind")
            await until(lambda: not is_behind())
        ids = {run["id"] for run in app.get("/v1/sites/shop/runs")["runs"]}
    assert ids == {"backed-up", "later-1", "later-2", "later-3", "new-1", "new-2"}
