"""No topic holds a secret that awmd put there."""

import asyncio
import json
from datetime import UTC, datetime, timedelta

from aiokafka.admin import AIOKafkaAdminClient, NewTopic

from awmd.stream.expiry import expiries
from tests.judge.reported import click, fill
from tests.stream.parts import until
from tests.support.daemon import Daemon
from tests.support.kafka import produce, read_topic

CARD, PASSWORD = "4111 1111 1111 1111", "swordfish"
PAYMENT = {
    "id": "paid",
    "site": "shop",
    "goal": f"Pay with {CARD}",
    "user": "alice",
    "steps": [fill("Password", PASSWORD), click("Pay", page=f"- paragraph: {PASSWORD} pays with {CARD}")],
    "outcome": {"success": True},
}


async def test_neither_a_run_over_http_nor_a_dead_letter_leaves_a_secret(kafka_options, tmp_path):
    async def held(name):
        return b"".join(record.value for record in await read_topic(kafka_options, name)).decode()

    place = {"kafka": kafka_options.kafka, "topic_prefix": kafka_options.topic_prefix}
    with Daemon("up", dir=tmp_path, **place) as daemon:
        daemon.send([PAYMENT])
        await until(daemon.runs_counted)
        over_http = await held("runs")
        await produce(kafka_options, "runs", [json.dumps(PAYMENT | {"usage": 7}).encode()])
        letters = await until(lambda: held("dead-letters"))
        counted = daemon.http.get("/metrics").text
        forgotten = daemon.http.post("/v1/forget", json={"user": "alice"}).json()
    for text in (over_http, letters, await held("judged")):
        assert "Pay with [redacted:card]" in text and CARD not in text and PASSWORD not in text
    assert 'awmd_redactions_total{kind="card"} 1.0' in counted
    left = datetime.fromisoformat(forgotten["kafka_expires_at"]) - datetime.now(UTC)
    assert timedelta(hours=168 + 28) < left < timedelta(hours=168 + 29)


async def test_the_time_of_expiry_is_that_of_the_real_topics(kafka_options):
    prefix, admin = kafka_options.topic_prefix, AIOKafkaAdminClient(bootstrap_servers=kafka_options.kafka)
    await admin.start()
    kept = {"runs": {"retention.ms": str(20 * 86_400_000)}, "releases": {"retention.ms": "-1"}}
    await admin.create_topics([NewTopic(f"{prefix}.{one}", 1, 1, topic_configs=kept[one]) for one in kept])
    await admin.close()
    await until(lambda: asyncio.to_thread(lambda: not expiries(kafka_options, datetime.now(UTC))[1]))
    now = datetime.now(UTC)

    # A segment takes messages for a week by default.
    assert await asyncio.to_thread(expiries, kafka_options, now) == (now + timedelta(27, minutes=6), None)
