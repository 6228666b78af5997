"""Tasks that the recorder has taught, rehearsed on a live site."""

import pytest
from structlog.testing import capture_logs

from tests.client.servers import live_app
from tests.prober.rounds import findings, probe, writes

pytestmark = [pytest.mark.asyncio(loop_scope="module"), pytest.mark.usefixtures("shared_browser")]

FORM = """<h1>New team</h1><form method=post action=/teams><label>Name <input name=name id=n></label>
<button id=go>Create</button></form>"""
SAVED = "<p role=status>Saved</p>"
RENAMED = FORM.replace("Name <", "Title <").replace("Create", "Add team")


@pytest.fixture
def app(tmp_path):
    with live_app(tmp_path / "store.db") as app:
        yield app


@pytest.fixture(autouse=True)
def _pages(site):
    site.pages = {"/": "<a href=/new>New team</a>", "/new": FORM, "/teams": SAVED}


async def teach(agent, *first, **more):
    for name in ("Otters", "Herons"):
        await agent(f'Create the team "{name}"', *first, ("fill", "#n", name), ("click", "#go"), **more)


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
