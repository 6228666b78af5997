import json
from dataclasses import replace
from urllib.parse import quote, urlsplit

import pytest
from openai import AsyncOpenAI

from awmd_client.playwright import AsyncRecorder
from examples.agent import Agent
from tests.support.model_server import Fault, ModelServer, completion

pytestmark = pytest.mark.asyncio(loop_scope="module")

# Every fourth of the demo's tasks is a refund.
REFUND = 4


@pytest.fixture
def taught(app, site):
    """The daemon has seen one refund."""

    def click(role, name, path, context=None):
        target = {"role": role, "name": name, "context": context}
        return {"action": "click", "target": target, "url": site.url + path}

    steps = [
        click("button", "Sales", "/"),
        click("link", "Transactions", "/"),
        click("link", "View", "/sales", "row: 1042"),
        click("button", "Issue refund", "/sales/one?subject=1042"),
    ]
    app.learn({"goal": "Refund order 1042", "steps": steps, "outcome": {"success": True}})
    return app.memory(urlsplit(site.url).netloc)["workflows"][0]


@pytest.fixture
def model():
    with ModelServer() as server:
        yield server


def call(tool, arguments):
    reply = completion(None)
    function = {"name": tool, "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments)}
    reply["choices"][0]["message"]["tool_calls"] = [{"id": "c", "type": "function", "function": function}]
    return Fault(200, reply)


def with_model(model, **options):
    return Agent(model="scripted", openai=AsyncOpenAI(base_url=model.url, api_key="test"), **options)


async def refund(agent, page, site, client):
    shop = await site.open(page, REFUND)
    run = await client.astart(shop.goal, url=page.url)
    return shop, await agent.attempt(page, run)


@pytest.mark.parametrize(("as_tools", "decisions"), [(False, 4), (True, 1)])
async def test_the_explorer_follows_a_workflow_with_a_new_value(
    page, site, client, taught, as_tools, decisions
):
    shop, attempt = await refund(Agent(as_tools=as_tools), page, site, client)
    assert (shop.succeeded, attempt.claimed_success) == (True, True)
    assert (attempt.steps, attempt.decisions) == (4, decisions)


async def test_a_replay_needs_no_decision_and_the_agent_takes_over_where_it_stops(page, site, client, taught):
    async def attempt(number):
        shop = await site.open(page, number)
        async with await client.astart(shop.goal, url=page.url) as run:
            done = await Agent(replays=True).attempt(page, run, seed=number)
            done.report(run, shop.succeeded)
        assert shop.succeeded and client.flush(60)
        return done

    decisions = [(await attempt(REFUND * number)).decisions for number in range(1, 5)]
    assert (decisions[0], decisions[-1]) == (4, 0)
    site.design = replace(site.design, open_order="Details")
    after = await attempt(REFUND * 5)
    assert after.steps - after.decisions == 2


async def change_city(agent, page, site, client, number):
    shop = await site.open(page, 4 * number + 1)
    async with await client.astart(shop.goal, url=page.url) as run:
        done = await agent.attempt(page, run, seed=number)
        done.report(run, shop.succeeded)
    assert shop.succeeded and client.flush(60)
    return run.memory.workflows[0], done


async def test_the_explorer_follows_a_goto_and_fills_again_a_form_that_a_stop_has_emptied(page, site, client):
    for number in (0, 1):
        shop = await site.open(page, 4 * number + 1)
        _, customer, city = shop.wanted
        recorder = AsyncRecorder(page, await client.astart(shop.goal, url=page.url), timeout=60)
        await recorder.act("goto", value=f"{site.url}/accounts/one?subject={quote(customer)}")
        await recorder.act("fill", page.get_by_label("City"), city)
        await recorder.act("click", page.get_by_role("button", name="Save"))
        await recorder.finish(success=shop.succeeded)
        assert client.flush(60)
    served, followed = await change_city(Agent(), page, site, client, 2)
    assert (served.steps[0].action, followed.decisions) == ("goto", 3)
    site.design = replace(site.design, save="Apply")
    _, healed = await change_city(Agent(replays=True), page, site, client, 3)
    assert healed.replay.healed and (healed.steps, healed.decisions) == (3, 0)
    site.design = replace(site.design, fields={"City": "town"})
    _, taken_over = await change_city(Agent(replays=True), page, site, client, 4)
    assert (taken_over.replay.reason, taken_over.replay.is_cleared, taken_over.decisions) == (
        "refused",
        True,
        2,
    )
    assert "town is" in taken_over.replay.detail


async def test_with_no_memory_the_explorer_fills_a_form_from_the_goal(page, client):
    await page.set_content("""<label>Town <input id=town></label><label>Name <input id=who></label>
    <button>Delete all</button><button onclick="note.textContent = 'Saved.'">Save</button>
    <p id=note role=status>""")
    run = await client.astart('Set the name to "Ann" and the town to "Graz"', site="form")
    attempt = await Agent().attempt(page, run)
    assert await page.evaluate("[who.value, town.value]") == ["Ann", "Graz"]
    assert (attempt.steps, attempt.claimed_success) == (3, True)


async def test_a_model_has_memory_in_its_prompt_and_is_told_of_its_mistakes(
    page, site, client, taught, model
):
    model.script(
        call("browser_act", "{broken"),
        call("browser_act", {"action": "click", "control": 99}),
        "No tool.",
        call("browser_act", {"action": "click", "control": 1}),
        call("browser_finish", {"success": False, "answer": "Too hard."}),
    )
    _, attempt = await refund(with_model(model), page, site, client)
    first, *_, last = model.requests
    assert "Issue refund" in first.body["messages"][0]["content"]
    assert [tool["function"]["name"] for tool in first.body["tools"]] == ["browser_act", "browser_finish"]
    assert '1: button "Sales"' in first.text
    assert 'link "Transactions"' not in first.text
    assert 'link "Transactions"' in last.text
    assert last.text.count("browser_act failed") == 2
    assert (attempt.steps, attempt.decisions) == (1, 5)
    assert (attempt.claimed_success, attempt.answer) == (False, "Too hard.")


async def test_a_model_calls_a_workflow_as_a_tool(page, site, client, taught, model):
    model.script(call(taught["name"], {}), call("browser_finish", {"success": True}))
    shop, attempt = await refund(with_model(model, as_tools=True), page, site, client)
    assert model.requests[0].body["tools"][-1]["function"]["name"] == taught["name"]
    assert "Every step was done." in model.requests[1].text
    assert (shop.succeeded, attempt.steps, attempt.decisions) == (True, 4, model.calls())


async def test_a_model_that_never_finishes_is_held_to_its_budget(page, site, client, model):
    await refund(with_model(model, max_steps=3), page, site, client)
    assert model.calls() == 3
