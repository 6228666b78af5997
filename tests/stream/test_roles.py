"""The roles on the real broker, with a recorder where the inducer stands."""

import asyncio
import json
import threading
from datetime import UTC, datetime, timedelta

import pytest
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer
from prometheus_client import REGISTRY

from awmd.core.model.errors import AwmdError, Transient
from awmd.core.site.history import Event
from awmd.llm.client import ModelClient, ModelOptions
from awmd.store.store import Store
from awmd.stream import roles, watchdog
from awmd.stream.intake import Intake
from awmd.stream.progress import Progress
from awmd.stream.roles import run_inducer, run_judge, run_outbox
from awmd.stream.transport import WindowedConsumer
from awmd.stream.window import Limits
from awmd.telemetry.health import Health
from tests.stream.parts import (
    Recorder,
    create_topics,
    judged_run,
    lag,
    plain_judge,
    raw_run,
    running,
    until,
    until_lag,
)
from tests.support.kafka import options_for, produce, read_topic
from tests.support.model_server import HANG, Fault, ModelServer


async def judged_waiting(options, count, partition=0):
    await create_topics(options)
    runs = [judged_run(f"{partition}-{number}") for number in range(count)]
    await produce(options, "judged", [run.model_dump_json().encode() for run in runs], partition=partition)
    return [run.id for run in runs]


async def test_runs_reach_the_inducer_in_the_order_of_the_judged_topic_keyed_by_site(kafka_options):
    recorder, health, ids = Recorder(), Health(), [str(number) for number in range(300)]
    started = datetime.now(UTC)
    both = run_judge(kafka_options, plain_judge(), health), run_inducer(kafka_options, recorder, health)
    async with running(*both), Intake(kafka_options) as intake:
        await intake.send([raw_run(id) for id in ids])
        await until(lambda: set(recorder.ids) == set(ids))
        await until(lambda: set(health.readiness) == {"judge", "inducer"} and not health.not_ready())
        await until_lag(kafka_options, "judge", 0)
        await until_lag(kafka_options, "inducer", 0)
    assert started < recorder.runs[0].received_at < datetime.now(UTC)
    # The judge writes each run on its own, so one that is retried may be overtaken, or written twice.
    judged = await read_topic(kafka_options, "judged")
    assert recorder.ids == [json.loads(record.value)["id"] for record in judged]
    assert {record.key for record in judged} == {b"default/shop"}
    assert (await lag(kafka_options, "judge"), await lag(kafka_options, "inducer")) == (0, 0)


async def test_any_producer_can_write_and_aborted_transactions_are_not_read(kafka_options):
    await create_topics(kafka_options)
    codecs, topic = ["gzip", "snappy", "lz4", "zstd"], f"{kafka_options.topic_prefix}.runs"
    for codec in codecs:
        await produce(kafka_options, "runs", [raw_run(codec)], compression_type=codec)
    async with AIOKafkaProducer(bootstrap_servers=kafka_options.kafka, transactional_id=topic) as producer:
        for id in ("committed", "aborted", "last"):
            await producer.begin_transaction()
            await producer.send_and_wait(topic, raw_run(id), partition=0)
            await (producer.abort_transaction() if id == "aborted" else producer.commit_transaction())
    async with running(run_judge(kafka_options, plain_judge(), Health())):
        await until_lag(kafka_options, "judge", 0)
    judged = {json.loads(record.value)["id"] for record in await read_topic(kafka_options, "judged")}
    assert judged == {*codecs, "committed", "last"}


async def test_an_unknown_error_ends_the_role_and_the_run_comes_again(kafka_options):
    ids = await judged_waiting(kafka_options, 5)
    with pytest.raises(ZeroDivisionError):
        await run_inducer(kafka_options, Recorder(lambda runs: 1 / 0), Health())
    recorder = Recorder()
    async with running(run_inducer(kafka_options, recorder, Health())):
        await until(lambda: recorder.ids == ids)


async def test_an_outage_is_waited_out_in_bounded_memory_and_shows_in_health_and_lag(
    kafka_options, monkeypatch
):
    monkeypatch.setattr(roles, "INDUCER_LIMITS", Limits(messages=20, bytes=10**9))
    ids, away, health, batches = await judged_waiting(kafka_options, 100), [True], Health(), []

    def store_is_away(runs):
        batches.append(len(runs))
        if away:
            raise Transient("the store is away")

    recorder = Recorder(store_is_away)
    async with running(run_inducer(kafka_options, recorder, health)):
        await until(lambda: len(batches) > 2 and health.not_ready() == {"inducer": "the store is away"})
        await until(lambda: REGISTRY.get_sample_value("awmd_consumer_lag", {"stage": "inducer"}) == 100)
        assert REGISTRY.get_sample_value("awmd_consumer_stalled_seconds", {"stage": "inducer"}) > 0
        assert not health.not_alive()
        away.clear()
        await until(lambda: recorder.ids == ids and not health.not_ready())
    assert max(batches) <= 10


async def test_a_replica_that_joins_takes_over_what_a_hung_one_held(kafka_options, monkeypatch):
    monkeypatch.setattr(watchdog, "HUNG_SECONDS", 0.2)
    ids = await judged_waiting(kafka_options, 20, 0) + await judged_waiting(kafka_options, 20, 1)
    release, health, second = threading.Event(), Health(), Recorder()
    first = Recorder(lambda runs: release.wait())
    try:
        async with running(run_inducer(kafka_options, first, health)):
            await until(lambda: "finished none" in health.not_alive().get("inducer", ""))
            async with running(run_inducer(kafka_options, second, Health())):
                await until(lambda: len(second.ids) == 20)
                await until_lag(kafka_options, "inducer", 20)
                release.set()
                await until(lambda: {*first.ids, *second.ids} == set(ids))
    finally:
        release.set()


async def test_time_without_work_is_no_stall(kafka_options, monkeypatch):
    for clock in ("stalled_seconds", "silent_seconds"):
        monkeypatch.setattr(Progress, clock, 86_400)
    await judged_waiting(kafka_options, 20)
    began, release, health = threading.Event(), threading.Event(), Health()
    try:
        async with running(
            run_inducer(kafka_options, Recorder(lambda _: (began.set(), release.wait())), health)
        ):
            await until(began.is_set)
            assert not health.not_alive()
            assert (
                0 < REGISTRY.get_sample_value("awmd_consumer_stalled_seconds", {"stage": "inducer"}) < 86_400
            )
            release.set()
    finally:
        release.set()


async def test_commits_go_on_after_one_of_aiokafkas_tasks_was_cancelled(kafka_options, monkeypatch):
    async def commit(self, offsets, commit=AIOKafkaConsumer.commit):
        monkeypatch.setattr(AIOKafkaConsumer, "commit", commit)
        raise asyncio.CancelledError

    await judged_waiting(kafka_options, 1)
    monkeypatch.setattr(AIOKafkaConsumer, "commit", commit)
    async with running(run_inducer(kafka_options, Recorder(), Health())):
        await until_lag(kafka_options, "inducer", 0)


@pytest.mark.parametrize("part", ["_fetch_one", "callback", "_commit_safe_offsets"])
async def test_a_consumer_that_has_stopped_fetching_starting_or_committing_exits(
    kafka_options, monkeypatch, part
):
    def take(self, partitions, take=WindowedConsumer.take):
        take(self, partitions)
        setattr(self, part, lambda *_: asyncio.sleep(0.1))
        # Not before, so that a slow join cannot be what ends it.
        monkeypatch.setattr(watchdog, "STUCK_SECONDS", 1 - 2 * kafka_options.kafka_session_seconds)

    options = kafka_options.model_copy(update={"kafka_drain_seconds": 0})
    monkeypatch.setattr(watchdog, "LOOK_EVERY_SECONDS", 0.2)
    monkeypatch.setattr(WindowedConsumer, "take", take)
    await judged_waiting(options, 1)
    with pytest.raises(
        AwmdError, match="the inducer stage has stood idle at offset 0 of partition 0 for 1 s"
    ):
        await run_inducer(options, Recorder(), Health())


async def test_a_hung_model_call_holds_up_nothing_else_and_is_judged_once_the_model_is_unset(kafka):
    # A session that ran out on a busy machine would end the hung call, and the second try is answered.
    options = options_for(kafka, topic_partitions=1, kafka_drain_seconds=0, kafka_session_seconds=45)
    unchecked = [raw_run(f"m{n}", f"site{n}", outcome=None, claimed_success=True) for n in range(40)]

    async def judged(count):
        bases = {
            (run := json.loads(r.value))["id"]: run["verdict"]["basis"]
            for r in await read_topic(options, "judged")
        }
        return len(bases) == count and bases

    with ModelServer() as server:
        server.script(HANG)
        model = ModelClient(ModelOptions(**server.options, model_concurrency=4), lambda *_: (0, 0))
        async with running(run_judge(options, plain_judge(model), Health())), Intake(options) as intake:
            await intake.send([*unchecked, raw_run("checked")])
            bases = await until(lambda: judged(40))
        await model.close()
    assert sorted(bases.values()) == ["check"] + ["model"] * 39
    assert await lag(options, "model") > 0
    async with running(run_judge(options, plain_judge(), Health())):
        await until(lambda: judged(41))


@pytest.mark.parametrize(
    ("fault", "reason"), [(Fault(503), "outage"), (Fault(429, headers={"Retry-After": "1"}), "rate_limit")]
)
async def test_while_the_model_is_away_its_runs_wait_and_runs_with_an_outcome_flow(
    kafka_options, fault, reason
):
    # More than the judge and the model stage can hold between them.
    unchecked = [raw_run(f"m{n}", f"site{n}", outcome=None) for n in range(300)]
    recorder, health = Recorder(), Health()
    with ModelServer() as server:
        server.outage = fault
        model = ModelClient(ModelOptions(**server.options, model_concurrency=4), lambda *_: (0, 0))
        both = (
            run_judge(kafka_options, plain_judge(model), health),
            run_inducer(kafka_options, recorder, health),
        )
        async with running(*both), Intake(kafka_options) as intake:
            await intake.send([*unchecked, raw_run("checked")])
            await until(lambda: REGISTRY.get_sample_value("awmd_model_waiting", {"reason": reason}))
            await until(lambda: recorder.ids == ["checked"] and not health.not_ready())
            server.outage = None
            await until(lambda: len(set(recorder.ids)) == 301, seconds=180)
        await model.close()
    assert {(run.verdict.kind, run.verdict.basis) for run in recorder.runs[1:]} == {("success", "model")}


async def test_a_run_is_judged_by_its_claim_before_kafka_would_delete_it(kafka, monkeypatch):
    monkeypatch.setattr("awmd.pipeline.model_judge.model_verdict.__defaults__", (None, (), "judge", 0))
    options = options_for(kafka, topic_partitions=1)
    with ModelServer() as server:
        server.outage = Fault(503)
        model = ModelClient(ModelOptions(**server.options), lambda *_: (0, 0))
        async with running(run_judge(options, plain_judge(model), Health())), Intake(options) as intake:
            await intake.send([raw_run("waits", outcome=None, claimed_success=True)])
            await until(lambda: server.requests)
            assert not await read_topic(options, "judged")

            class FourDaysOn(datetime):
                now = staticmethod(lambda zone: datetime.now(zone) + timedelta(days=4))

            monkeypatch.setattr("awmd.stream.roles.datetime", FourDaysOn)
            (record,) = await until(lambda: read_topic(options, "judged"))
        await model.close()
    assert json.loads(record.value)["verdict"]["basis"] == "claim"


async def test_events_are_published_in_order_and_then_marked(kafka_options, tmp_path):
    store = Store(str(tmp_path / "awm.db"))
    for n in range(30):
        site = "shop" if n else None
        event = Event(
            id=f"e{n}", namespace="a", site=site, version=n, kind="k", reason="r", at=datetime.now(UTC)
        )
        store.events.log(event)
    async with running(run_outbox(kafka_options, store)):
        await until(lambda: not store.events.unpublished(1))
    store.close()
    published = [(r.key, json.loads(r.value)["version"]) for r in await read_topic(kafka_options, "releases")]
    assert published == [(b"a/shop", n) for n in range(1, 30)]
