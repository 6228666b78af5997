import base64
import os
from types import SimpleNamespace

import pytest
from aiokafka import AIOKafkaProducer
from aiokafka.admin import AIOKafkaAdminClient, NewTopic

from awmd.core.model.errors import Invalid, NotFound, TooLarge
from awmd.core.model.runs import MAX_RUN_BYTES
from awmd.stream.dead_letters import DeadLetters, diagnose
from awmd.stream.intake import Intake
from awmd.stream.letters import described, letter_for, record_of
from awmd.stream.roles import run_inducer, run_judge
from awmd.telemetry.health import Health
from tests.stream.parts import Recorder, create_topics, plain_judge, raw_run, running, until, until_lag
from tests.support.kafka import produce


async def listed(letters, namespace, count):
    async def all_there():
        found = await letters.list(namespace, 100, 0)
        return len(found) == count and found

    return await until(all_there)


async def test_bad_messages_are_kept_with_their_reason_while_the_stream_goes_on(kafka_options):
    letters, recorder = DeadLetters(kafka_options), Recorder()
    assert await letters.list("default", 10, 0) == []
    await create_topics(kafka_options)
    oversized = raw_run("big", namespace="Team", padding="x" * MAX_RUN_BYTES)
    bad = [b"\xff\x00 no JSON", b"[" * 5000, b'{"namespace": "a/b"}', raw_run("x", namespace="team", steps=7)]
    await produce(
        kafka_options,
        "runs",
        [*bad, oversized, raw_run("good")],
        partition=0,
        compression_type="zstd",
        max_request_size=2**26,
    )
    await produce(kafka_options, "judged", [b"{}"])
    await produce(kafka_options, "dead-letters", [b"not one of ours"])
    async with AIOKafkaProducer(bootstrap_servers=kafka_options.kafka) as producer:
        await producer.send_and_wait(f"{kafka_options.topic_prefix}.runs", None, key=b"a tombstone")

    both = run_judge(kafka_options, plain_judge(), Health()), run_inducer(kafka_options, recorder, Health())
    async with running(*both):
        await until(lambda: recorder.ids == ["good"])
        ours, theirs = await listed(letters, "default", 5), await listed(letters, "team", 2)

    assert {await letters.read("default", letter.id) for letter in ours} == {*bad[:3], b"{}", b""}
    assert sorted(letter.stage for letter in ours) == ["inducer", "judge", "judge", "judge", "judge"]
    assert {letter.size for letter in ours if not letter.unaddressed} == {len(b"{}")}
    small, big = sorted(theirs, key=lambda letter: letter.size)
    assert small.reason.startswith("steps:") and "the limit is 16,777,216" in big.reason
    assert await letters.read("team", big.id) == oversized
    assert (small.run, big.run) == ("x", "big") and small.goal and small.site
    assert await letters.list("default", 2, 1) == ours[1:3]
    with pytest.raises(NotFound):
        await letters.read("default", big.id)


@pytest.mark.parametrize(
    ("raw", "namespace", "unaddressed"),
    [
        (b'{"id": "r", "namespace": "Team", "goal": "Cancel ord', "team", False),
        (b'{"id": "r", "namespace": "Te', "default", True),
        (b'{"id": "r", "goal": "Cancel ord', "default", True),
        (b'{"id": "r"}', "default", False),
    ],
)
def test_a_message_that_was_cut_off_is_never_taken_for_the_default_namespaces(raw, namespace, unaddressed):
    message = SimpleNamespace(topic="runs", partition=0, offset=0, timestamp=0, value=raw)
    letter = letter_for(message, SimpleNamespace(name="judge"), "not valid JSON")
    assert (letter.namespace, letter.unaddressed) == (namespace, unaddressed)


@pytest.mark.parametrize(
    ("raw", "about"),
    [
        (
            b'{"ID": 7, "goal": "Pay", "steps": [1, {"url": "https://Shop.example/a"}]}',
            ("shop.example", "7", "Pay"),
        ),
        (b'{"site": "Shop", "id": ["r"], "steps": 7, "goal": "Cancel ord', ("shop", None, None)),
        (b"\xff[", (None, None, None)),
    ],
)
def test_a_letter_tells_what_its_bytes_say_of_their_run_and_no_header_keeps_that(raw, about):
    message = SimpleNamespace(topic="runs", partition=0, offset=0, timestamp=0, value=raw)
    plain = letter_for(message, SimpleNamespace(name="judge"), "not valid")
    letter = described(plain, raw)
    assert (letter.site, letter.run, letter.goal) == about and record_of(letter) == record_of(plain)


async def test_a_letter_is_replayed_once_to_the_stage_where_it_failed(kafka_options):
    refused, letters = {"b", "c"}, DeadLetters(kafka_options)

    def refuse(runs):
        if refused & {run.id for run in runs}:
            raise Invalid("not today")

    recorder = Recorder(refuse)
    both = run_judge(kafka_options, plain_judge(), Health()), run_inducer(kafka_options, recorder, Health())
    async with running(*both), Intake(kafka_options) as intake:
        await intake.send([raw_run(id) for id in "abcd"])
        first, _ = await listed(letters, "default", 2)
        refused.clear()
        with pytest.raises(NotFound):
            await letters.replay("default", [first.id, "unknown"])
        assert await letters.replay("other", None) == 0
        assert await letters.replay("default", [first.id, first.id]) == 1
        assert await DeadLetters(kafka_options).replay("default", None) == 1
        assert await letters.replay("default", None) == 0
        await until(lambda: sorted(recorder.ids) == list("abcd"))
    assert [letter.replayed for letter in await letters.list("default", 10, 0)] == [True, True]


async def test_topics_with_a_small_limit_refuse_clearly_and_are_diagnosed(kafka_options):
    prefix, admin = kafka_options.topic_prefix, AIOKafkaAdminClient(bootstrap_servers=kafka_options.kafka)
    await admin.start()
    limits = {"runs": 2**21, "dead-letters": 2**20}
    await admin.create_topics(
        [
            NewTopic(f"{prefix}.{name}", 1, 1, topic_configs={"max.message.bytes": str(n)})
            for name, n in limits.items()
        ]
    )
    await admin.close()
    letters = DeadLetters(kafka_options)
    async with Intake(kafka_options) as intake:
        with pytest.raises(TooLarge, match=r"max\.message\.bytes should be"):
            await intake.send([os.urandom(3 * 2**20)])
        await intake.send([base64.b64encode(os.urandom(3 * 2**19))])

    problems = "\n".join(finding.problem for finding in await diagnose(kafka_options))
    assert f"{prefix}.runs refuses messages over 2,097,152 bytes" in problems
    assert f"{prefix}.dead-letters keeps messages for 168 hours" in problems
    assert f"{prefix}.judged is missing" in problems
    assert f"1 messages wait on {prefix}.runs" in problems

    async with running(run_judge(kafka_options, plain_judge(), Health())):
        [letter] = await listed(letters, "default", 1)
        await until_lag(kafka_options, "judge", 0)
    assert letter.truncated and letter.size == 2**21
    with pytest.raises(Invalid, match="only the beginning"):
        await letters.replay("default", [letter.id])


async def test_topics_that_awmd_made_have_no_fault(kafka_options):
    await create_topics(kafka_options)
    assert await diagnose(kafka_options) == []
    [finding] = await diagnose(kafka_options, has_model=True)
    assert "awaiting-model is missing" in finding.problem
