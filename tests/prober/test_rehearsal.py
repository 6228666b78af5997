"""Tasks that the recorder has taught, rehearsed on a live site."""

import json

import pytest
import pytest_asyncio
from playwright.async_api import async_playwright
from structlog.testing import capture_logs

from awmd_client import Client
from awmd_client.playwright import AsyncRecorder
from examples.agent.browser import chromium_path
from tests.client.servers import live_app
from tests.prober.rounds import findings, probe

pytestmark = [pytest.mark.asyncio(loop_scope="module"), pytest.mark.usefixtures("shared_browser")]

FORM = """<h1>New team</h1><form method=post action=/teams><label>Name <input name=name id=n></label>
<button id=go>Create</button></form>"""
RENAMED = FORM.replace("Name <", "Title <").replace("Create", "Add team")
SAVED = "<p role=status>Saved</p>"


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def agents_browser():
    async with (
        async_playwright() as playwright,
        await playwright.chromium.launch(executable_path=chromium_path()) as browser,
    ):
        yield browser


@pytest.fixture
def app(tmp_path):
    with live_app(tmp_path / "store.db") as app:
        yield app


@pytest_asyncio.fixture(loop_scope="module")
async def agent(agents_browser, app, site, tmp_path):
    """Takes these steps, or with none, replays. Then it lists the site, and clears its requests."""

    async def do(goal, *steps, at="/", user="ann"):
        await page.goto(site.url + at)
        run = client.start(goal, site="shop", user=user)
        recorder = AsyncRecorder(page, run, confirm=lambda *_: True, timeout=30, patience=0.3)
        for action, selector, *value in steps:
            await recorder.act(action, page.locator(selector), *value)
        execution = None if steps else await recorder.replay()
        await recorder.finish(success=True)
        assert client.flush(60)
        app.policy(probe_origins=[site.url])
        site.requests.clear()
        return execution

    site.pages = {"/": "<a href=/new>New team</a>", "/new": FORM, "/teams": SAVED}
    with Client(app.url, spool=tmp_path / "spool", timeout=60) as client:
        async with await agents_browser.new_page() as page:
            yield do


async def teach(agent, *first, **more):
    for name in ("Otters", "Herons"):
        await agent(f'Create the team "{name}"', *first, ("fill", "#n", name), ("click", "#go"), **more)


def writes(site):
    return [one for one in site.requests if not one.startswith("GET")]


async def test_a_whole_form_is_checked_and_nothing_is_sent(app, site, agent):
    await teach(agent, ("click", "a"))
    assert await probe(app) == {"ok"}
    assert site.requests == ["GET /", "GET /new"]

    site.pages["/new"] = FORM.replace("<button", "<input type=hidden name=plan value=paid><button")
    with capture_logs() as lines:
        assert await probe(app) == {"refused"}
    assert [one["field"] for one in lines if one["event"] == "probed"] == ["plan"]

    for sends in ("<form action=/teams>", "<form onsubmit=\"fetch('/teams?' + n.value); return false\">"):
        site.pages["/new"] = FORM.replace("<form method=post action=/teams>", sends)
        assert await probe(app) <= {"refused", "partial"}
    assert set(site.requests) == {"GET /", "GET /new"}
    assert not findings(app)


async def test_the_healed_way_is_served_before_any_agent_meets_the_change(app, site, agent):
    await teach(agent, at="/new")
    assert await probe(app) == {"ok"}
    [before] = app.memory(user="ann")["workflows"]
    site.pages["/new"] = "<script>fetch('/seen', {method: 'POST'})</script>" + RENAMED
    assert await probe(app) == {"healed"}
    assert not writes(site) and findings(app)
    [after] = app.memory(user="ann")["workflows"]
    assert (after["id"], app.controls(user="ann")) == (before["id"], {"Title", "Add team"})
    assert await probe(app) == {"ok"}

    site.pages["/new"] = RENAMED
    execution = await agent('Create the team "Wrens"', at="/new")
    assert execution.finished and not execution.healed
    assert app.get("/v1/events", kind="repaired")["events"]


async def test_a_healed_way_waits_for_approval_like_anything_learned(app, site, agent):
    await teach(agent, at="/new", user="*")
    app.policy(approval=True)
    site.pages["/new"] = RENAMED
    assert await probe(app) == {"healed"}
    assert "Add team" not in app.controls()
    [id] = {one["details"]["workflow"] for one in findings(app)}
    app.post(f"/v1/sites/shop/workflows/{id}/approve")
    assert app.controls() == {"Title", "Add team"}


async def test_a_heal_whose_write_does_not_fit_is_not_served(app, site, agent):
    await teach(agent, at="/new", user="*")
    site.pages["/new"] = FORM.replace("<button id=go>Create", "<button name=then value=publish>Publish")
    assert await probe(app) == {"missing"}
    assert not writes(site)
    assert findings(app) and not app.controls()


async def test_a_link_that_passed_its_runs_on_to_another_page_is_not_followed(app, site, agent):
    site.pages |= {"/": "<a href=/invites/accept>Accept all</a>", "/invites/accept": (302, "/new")}
    await teach(agent, ("click", "a"))
    assert await probe(app) == {"partial"}
    assert site.requests == ["GET /"]


@pytest.mark.parametrize(("user", "result"), [("ann", "unchecked"), ("*", "ok")])
async def test_a_record_is_chosen_only_by_values_that_are_everyones(app, site, agent, user, result):
    names = ("otters", "herons")
    site.pages["/list"] = "<h1>Teams</h1>" + "".join(f"<p><a href=/t/{name}>{name}</a>" for name in names)
    site.pages["/"] = """<button onclick="location = '/list'">Teams</button>"""
    for name in names:
        site.pages[f"/t/{name}"] = (
            f"<form method=post action=/t/{name}/archive><button>Archive</button></form>"
        )
        site.pages[f"/t/{name}/archive"] = SAVED
    for name, by in zip(names, ("ann", user), strict=True):
        steps = ("click", "button"), ("click", f"text={name}"), ("click", "button")
        await agent(f'Archive the team "{name}"', *steps, user=by)
    assert await probe(app) == {result}
    assert not writes(site)
    assert ["herons" in json.dumps(site.requests), "otters" in json.dumps(site.requests)] == [
        user == "*",
        False,
    ]

    # The record may be in another state by now.
    site.pages["/t/herons"] = "<p>Archived</p><a href=/list>Teams</a>"
    await probe(app)
    assert not findings(app)
