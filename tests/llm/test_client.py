import asyncio
from datetime import timedelta

import pytest
from prometheus_client import REGISTRY
from pydantic import BaseModel

from awmd.core.model.errors import Invalid, Transient
from awmd.llm import limits
from awmd.llm.client import Unusable
from awmd.llm.diagnosis import diagnose
from tests.support.model_server import HANG, Fault, completion


class Answer(BaseModel):
    ok: bool


def ask(client, text="text", **options):
    return client.ask("judge", "instructions", text, Answer, **options)


def waiting(reason):
    return REGISTRY.get_sample_value("awmd_model_waiting", {"reason": reason}) or 0


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():
            await asyncio.sleep(0.005)


async def test_with_no_model_set_nothing_is_called_whatever_the_environment_holds(
    server, connect, monkeypatch
):
    monkeypatch.setenv("OPENAI_API_KEY", "key")
    client = connect(model=None, embedding_model="embedder")

    with pytest.raises(Invalid, match="AWMD_MODEL"):
        await ask(client)
    with pytest.raises(Invalid, match="AWMD_MODEL"):
        await client.embed(["text"])

    assert (await diagnose(client, {"ANY": 1000})).ok
    assert server.calls() == 0


@pytest.mark.parametrize("key", [None, ""])
async def test_a_local_server_needs_no_key(server, connect, monkeypatch, key):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    if key is not None:
        monkeypatch.setenv("OPENAI_API_KEY", key)

    assert (await ask(connect(model_base_url=None, model_api_key=None))).ok
    assert "temperature" not in server.requests[0].body


@pytest.mark.parametrize(
    "text",
    [
        '```json\n{"ok": true}\n```',
        'Like {"this": 1} or {x}. Here: {"ok": true, "more": {"ok": false}} Done.',
        '<think>{"ok": false}</think>{"ok": true}',
        '{"ok": true, "note": "two\nlines"}',
    ],
)
async def test_json_is_found_where_a_server_ignores_the_format(server, connect, text):
    server.script(text)

    assert (await ask(connect())).ok


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "yes",
        '{"ok": tr',
        '{"a":' * 5000,
        Fault(200, completion('{"ok": true}', "length")),
        Fault(200, completion(None)),
    ],
    ids=["empty", "prose", "broken", "nested", "cut off", "refusal"],
)
async def test_an_answer_that_cannot_be_read_is_unusable(server, connect, reply):
    server.script(reply)

    with pytest.raises(Unusable):
        await ask(connect())


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (Fault(503), "outage"),
        (Fault(500), "outage"),
        (Fault(401), "outage"),
        (Fault(400, {"error": "no such model"}), "outage"),
        (Fault(200, "<html>Sign in to the proxy</html>"), "outage"),
        (Fault(200, {"error": {"message": "upstream"}}), "outage"),
        (HANG, "outage"),
        (Fault(429, headers={"Retry-After": "0.05"}), "rate_limit"),
    ],
)
async def test_a_call_waits_out_trouble_and_a_metric_says_why(server, connect, fault, reason):
    server.outage = fault
    call = asyncio.create_task(ask(connect(model_timeout=0.1 if fault is HANG else 20)))
    await until(lambda: server.calls() >= 2 and waiting(reason) == 1)

    server.outage = None

    assert (await call).ok
    assert waiting(reason) == 0


async def test_with_no_credit_every_call_waits_and_none_knocks(server, connect):
    server.outage, client = Fault(429, {"error": {"code": "insufficient_quota"}}), connect()

    for _ in range(3):
        with pytest.raises(Transient, match="out of credit"):
            await ask(client, patience=0.01)

    assert server.calls() == 1


async def test_calls_overlap_up_to_the_limit_and_no_further(server, connect):
    server.delay, client = 0.5, connect(model_concurrency=120)

    await asyncio.gather(*(ask(client) for _ in range(130)))

    assert 100 < server.most_at_once <= 120


@pytest.mark.parametrize("limit", [{"model_calls_per_minute": 1}, {"model_tokens_per_minute": 100}])
async def test_a_call_past_the_rate_limit_waits(server, connect, limit):
    client = connect(**limit)
    await ask(client)

    second = asyncio.create_task(ask(client))
    await until(lambda: waiting("rate_limit") == 1)

    assert server.calls() == 1
    second.cancel()


async def test_replicas_share_a_days_budget_and_resume_on_the_next(server, connect, monkeypatch):
    monkeypatch.setattr(limits, "_BUDGET_RECHECK_SECONDS", 0.05)
    replicas = [connect(model_daily_calls=5), connect(model_daily_calls=5)]
    calls = [asyncio.create_task(ask(replica)) for replica in replicas for _ in range(4)]
    await until(lambda: sum(call.done() for call in calls) == 5 and waiting("budget") == 3)
    assert server.calls() == 5

    tomorrow = limits.today() + timedelta(days=1)
    monkeypatch.setattr(limits, "today", lambda: tomorrow)

    assert all(answer.ok for answer in await asyncio.gather(*calls))


async def test_the_budget_gauge_starts_each_day_at_zero_with_no_call(server, connect, monkeypatch):
    await ask(connect(model_daily_calls=4))
    assert REGISTRY.get_sample_value("awmd_model_budget_used_ratio") == 0.25

    tomorrow = limits.today() + timedelta(days=1)
    monkeypatch.setattr(limits, "today", lambda: tomorrow)
    assert REGISTRY.get_sample_value("awmd_model_budget_used_ratio") == 0


async def test_the_token_budget_counts_what_was_used_and_not_what_failed(server, connect):
    server.script(Fault(), Fault())
    client = connect(model_daily_tokens=700)

    with pytest.raises(Transient, match="budget is spent"):
        for _ in range(10):
            await ask(client, patience=1 if not client.tally.calls else 0)

    assert (client.tally.calls, client.tally.input_tokens, client.tally.output_tokens) == (4, 400, 80)
