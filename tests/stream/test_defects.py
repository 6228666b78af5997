"""A bug in the core, with the real broker, judge, inducer and store."""

import json

from awmd.stream.dead_letters import DeadLetters
from awmd.stream.roles import run_inducer, run_judge
from awmd.telemetry.health import Health
from tests.stream.parts import create_topics, running, until
from tests.stream.test_dead_letters import listed
from tests.support.bugs import SECRET, break_judging, break_learning
from tests.support.kafka import produce, read_topic
from tests.support.runs import add_product, cancel_order, create_coupon
from tests.support.stores import contents


async def test_a_run_that_brings_out_a_bug_waits_alone_and_is_learned_after_the_fix(
    kafka_options, app, monkeypatch
):
    def counted():
        return sum(site["runs"] for site in app.get("/v1/sites")["sites"])

    async def all_are_judged():
        return len(await read_topic(kafka_options, "judged")) == 3

    break_judging(monkeypatch, "UNJUDGED")
    break_learning(monkeypatch, "Unlearned")
    runs = [cancel_order(1), create_coupon("UNJUDGED"), add_product("Unlearned"), cancel_order(2)]
    letters = DeadLetters(kafka_options)
    await create_topics(kafka_options)
    await produce(kafka_options, "runs", [json.dumps(run).encode() for run in runs], partition=0)

    async with running(run_judge(kafka_options, app.parts.judge(), Health())):
        # So that the inducer meets them as one batch.
        await until(all_are_judged)
        async with running(run_inducer(kafka_options, app.parts.inducer(), Health())):
            found = await listed(letters, "default", 2)
            await until(lambda: counted() == 2)
            assert sorted(letter.stage for letter in found) == ["inducer", "judge"]
            assert all("KeyError in " in one.reason and SECRET not in one.reason for one in found)
            assert "Unlearned" not in repr(contents(app.store))

            monkeypatch.undo()
            assert await letters.replay("default") == 2
            await until(lambda: counted() == 4)
    app.services.serving.invalidate()
    assert {"Cancel order", "Issue coupon", "Save product"} <= app.controls()
