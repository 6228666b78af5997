"""Each provider's way to fail, in the status and shape that it is known to send."""

import asyncio
import json
import re
import socket

import pytest

from awmd.core.model.errors import Transient
from awmd.llm import errors
from awmd.llm.client import Unusable
from awmd.llm.diagnosis import diagnose
from tests.llm.test_client import ask, until, waiting
from tests.support.model_server import HANG, Fault, completion, copy_codes


def error(status, message, **fields):
    return Fault(status, {"error": {"message": message, **fields}})


EVERYONES = {
    "LiteLLM, budget": (
        error(400, "Budget has been exceeded! Max budget: 10", type="budget_exceeded"),
        "quota",
    ),
    "LiteLLM, budget as 422": (error(422, "Budget has been exceeded!"), "quota"),
    "LiteLLM, budget as 429": (error(429, "Budget has been exceeded!", type="budget_exceeded"), "quota"),
    "LiteLLM, key": (error(400, "Authentication Error - Expired Key", type="expired_key"), "outage"),
    "Anthropic, limit": (error(400, "You have reached your specified API usage limits."), "quota"),
    "Anthropic, credit": (error(400, "Your credit balance is too low"), "quota"),
    "Gemini, key": (Fault(400, [{"error": {"code": 400, "message": "API key expired."}}]), "outage"),
    "Gemini, permission": (error(403, "Permission denied"), "outage"),
    "OpenRouter, credit": (error(402, "Insufficient credits", code=402), "quota"),
    "OpenRouter, limit in a 200": (error(200, "Rate limited upstream", code=429), "rate_limit"),
    "a gateway": (Fault(502, "<html>Bad Gateway</html>"), "outage"),
    "unheard of": (error(400, "Konto gesperrt"), "outage"),
}
ITS_OWN = {
    "OpenRouter, moderation": error(403, "flagged", metadata={"flagged_input": "billing response_format"}),
    "OpenRouter, in a 200": error(200, "Provider returned error", code=502),
    "OpenRouter, in a choice": Fault(200, {"choices": [{"finish_reason": "error", "error": {"code": 400}}]}),
    "no code in a 200": Fault(200, {"error": "generation failed"}),
    "Azure, filter": error(400, "The response was filtered", code="content_filter"),
    "OpenAI, too large": error(
        429, "Request too large for gpt on tokens per min", code="rate_limit_exceeded"
    ),
    "Groq, too large": error(413, "Limit 6000, Requested 14810. See /settings/billing"),
    **{str(status): Fault(status) for status in (408, 500, 502, 504)},
}


@pytest.mark.parametrize(("fault", "reason"), EVERYONES.values(), ids=EVERYONES)
async def test_a_backlog_waits_out_trouble_that_began_in_mid_work(
    server, connect, monkeypatch, fault, reason
):
    monkeypatch.setattr(errors, "_CREDIT_RECHECK_SECONDS", 0.02)
    client = connect()
    await ask(client)
    server.outage = fault
    calls = [asyncio.create_task(ask(client, f"run {number}")) for number in range(3)]
    await until(lambda: server.calls() > 40 and waiting(reason) > 0)

    server.outage = None

    assert all(answer.ok for answer in await asyncio.gather(*calls))


@pytest.mark.parametrize("fault", ITS_OWN.values(), ids=ITS_OWN)
async def test_a_request_that_is_at_fault_itself_is_given_up_and_changes_no_other(server, connect, fault):
    server.respond, client = lambda request: fault if request.text == "poison" else {"ok": True}, connect()

    with pytest.raises(Unusable):
        await ask(client, "poison")
    await ask(client)

    first, last = server.requests[0].body, server.requests[-1].body
    assert first | {"messages": None} == last | {"messages": None}


async def test_a_server_that_is_only_slow_costs_no_verdict(server, connect):
    server.respond = lambda request: HANG if request.text == "text" else {"ok": True}

    with pytest.raises(Transient, match="no answer"):
        await ask(connect(model_timeout=0.02), patience=0.8)


async def test_calls_that_are_refused_together_share_one_probe(server, connect):
    server.outage, server.delay, client = error(400, "Budget has been exceeded!"), 0.2, connect()

    await asyncio.gather(*(ask(client, patience=0) for _ in range(20)), return_exceptions=True)

    assert 20 < server.calls() <= 23


async def test_an_answers_form_is_sent_as_a_strict_schema(server, connect):
    await ask(connect())

    sent = server.requests[0].body["response_format"]["json_schema"]
    assert sent["strict"] and sent["schema"]["required"] == ["ok"]
    assert sent["schema"]["additionalProperties"] is False


@pytest.mark.parametrize(
    ("unknown", "complaint", "format", "length"),
    [
        ("json_schema", "unknown {}", "json_object", "max_tokens"),
        ("response_format|max_tokens", "unknown {}", None, "max_completion_tokens"),
        ("response_format", "Bad request", None, "max_tokens"),
    ],
)
async def test_what_a_server_refuses_is_left_out_from_then_on(
    server, connect, unknown, complaint, format, length
):
    def respond(request):
        found = re.search(unknown, json.dumps(request.body))
        return error(400, complaint.format(found[0])) if found else {"ok": True}

    server.respond, client = respond, connect()
    await ask(client)
    calls = server.calls()
    await ask(client)

    body = server.requests[-1].body
    assert server.calls() == calls + 1
    assert (body.get("response_format", {}).get("type"), length in body) == (format, True)


async def test_the_first_answer_of_a_server_that_reads_only_max_tokens_is_capped(server, connect):
    """Ollama takes `max_completion_tokens` with no error, and ignores it."""
    server.respond = lambda request: Fault(
        200, completion('{"ok": true}', tokens=(100, request.body.get("max_tokens", 30_000)))
    )
    client = connect(model_output_tokens=64)

    await ask(client)

    assert client.tally.output_tokens == 64


async def test_a_reasoning_model_of_openai_gets_its_cap_under_the_newer_name_alone(server, connect):
    complaint = "Unsupported parameter: 'max_tokens' is not supported with this model."
    refusal = error(400, f"{complaint} Use 'max_completion_tokens' instead.", code="unsupported_parameter")
    server.respond = lambda request: refusal if "max_tokens" in request.body else {"ok": True}
    client = connect()

    await ask(client)
    await ask(client)

    assert [request.body.get("max_completion_tokens") for request in server.requests] == [None, 4000, 4000]
    assert server.requests[-1].body["response_format"]["type"] == "json_schema"


@pytest.mark.parametrize(
    ("usage", "received"),
    [
        ({"prompt_tokens": 9, "completion_tokens": 3, "total_tokens": 105}, 96),  # Gemini
        ({"prompt_tokens": 9, "completion_tokens": 96, "total_tokens": 105}, 96),  # OpenAI
        ({"prompt_tokens": 9, "total_tokens": 105}, 96),
        ({"prompt_tokens": 9, "completion_tokens": 3, "total_tokens": 0}, 3),
    ],
)
async def test_thinking_is_counted_once_wherever_it_is_reported(server, connect, usage, received):
    server.script(Fault(200, completion('{"ok": true}') | {"usage": usage}))
    client = connect()

    await ask(client)

    assert (client.tally.input_tokens, client.tally.output_tokens) == (9, received)


def like_vllm(context, answer):
    def respond(request):
        if len(request.text) // 4 + request.body["max_tokens"] <= context:
            return answer(request)
        return error(400, f"'max_tokens' is too large: the maximum context length is {context}")

    return respond


async def test_the_output_cap_is_fitted_to_a_small_context_once(server, connect):
    server.respond, client = like_vllm(4096, lambda _: {"ok": True}), connect()
    await ask(client, "word " * 2000)
    calls = server.calls()

    await ask(client, "text " * 2000)
    await ask(client)

    long, short = (request.body["max_tokens"] for request in server.requests[calls:])
    assert (long, short) == (1000, 4000)


@pytest.mark.parametrize("setting", ["model_base_url", "OPENAI_BASE_URL"])
async def test_a_base_url_keeps_its_query(server, connect, monkeypatch, setting):
    url = f"{server.url}?api-version=2024-10-21"
    monkeypatch.setenv("OPENAI_BASE_URL", url if setting.isupper() else server.url)

    await ask(connect(model_base_url=None if setting.isupper() else url), patience=0)

    assert server.requests[0].query == {"api-version": "2024-10-21"}


@pytest.mark.parametrize(
    "respond",
    [lambda request: copy_codes(request, 8000), like_vllm(2500, copy_codes)],
    ids=["Ollama", "vLLM"],
)
async def test_a_diagnosis_finds_a_small_context_and_says_what_would_fit(server, connect, respond):
    server.respond = respond

    diagnosis = await diagnose(connect(), {"THE_SETTING": 6000})

    assert not diagnosis.ok
    less = int(re.search(r"lower THE_SETTING by (\d+)", diagnosis.detail)[1])
    assert (await diagnose(connect(), {"ANY": 6000 - less})).ok


async def test_a_diagnosis_names_the_cause_and_quotes_nothing(server, connect):
    assert (await diagnose(connect(embedding_model="embedder"), {"ANY": 1000})).ok
    for status in (400, 401):
        server.outage = error(status, "bad key sk-123")
        assert (await diagnose(connect(), {"ANY": 1000})).detail.endswith(
            f"HTTP {status}: check OPENAI_API_KEY"
        )

    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        client = connect(model_base_url=f"http://127.0.0.1:{closed.getsockname()[1]}/v1")
        diagnosis = await diagnose(client, {"ANY": 1000})

    assert (diagnosis.ok, "cannot be reached" in diagnosis.detail) == (False, True)
