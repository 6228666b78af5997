"""Tasks that choose a record, rehearsed on those that the site shows."""

import json
from unittest.mock import patch

import pytest
from structlog.testing import capture_logs

from awmd.browser.visit import Visit
from tests.client.servers import live_app
from tests.prober.rounds import findings, probe, writes

pytestmark = [pytest.mark.asyncio(loop_scope="module"), pytest.mark.usefixtures("shared_browser")]

TAUGHT, SHOWN = ("otters", "herons"), ("wrens", "voles", "newts")
SAVED = "<p role=status>Saved</p>"
BY_FORM = "<form method=post action=/t/NAME/drop><button>Delete</button></form>"
BY_SCRIPT = """<button onclick="fetch('/t/NAME/star')">Star</button>
<button id=NAME onclick="fetch('/t/NAME/drop', {method: 'POST'})
  .then(() => document.body.insertAdjacentHTML('beforeend', '<p role=status>Saved</p>'))">Delete</button>"""
BY_NAME = BY_FORM.replace("Delete", "Delete NAME")
ARCHIVE = """<h1>NAME</h1><form method=post action=/t/NAME/drop><label>Reason <input name=why></label>
<button>Archive</button></form>"""


@pytest.fixture
def app(tmp_path):
    with live_app(tmp_path / "store.db") as app:
        yield app


def table(cell, names=SHOWN):
    rows = (f"<tr><td>{at + 40}<td>{name}<td>{cell.replace('NAME', name)}" for at, name in enumerate(names))
    return f"<h1>Teams</h1><table><thead><tr><th>Size<th>Team<th>Actions</thead>{''.join(rows)}</table>"


def cards(cell, names=SHOWN):
    items = "".join(f"<li><span>open</span> <b>{name}</b> {cell.replace('NAME', name)}" for name in names)
    return f"<ul><li><a href=/>Home</a><li><a href=/purge-all>Tidy up</a></ul><ul>{items}</ul>"


async def teach_deleting(site, agent, cell, layout=table, user="ann"):
    """The taught records are gone afterwards."""
    site.pages = {"/": layout(cell, (*TAUGHT, *SHOWN))} | {f"/t/{name}/drop": SAVED for name in TAUGHT}
    for name in TAUGHT:
        button = f":is(tr, li):has-text('{name}') button:has-text('Delete')"
        await agent(f'Delete the team "{name}"', ("click", button), user=user)
    site.pages["/"] = layout(cell)


def told(app, lines):
    """All that is logged, or kept of the probes."""
    served = app.memory(user="ann")["workflows"]
    records = [app.get(f"/v1/sites/shop/workflows/{one['id']}")["track_record"] for one in served]
    return json.dumps([lines, app.get("/v1/events"), served, records], default=str)


@pytest.mark.parametrize(
    ("cell", "layout", "user"),
    [(BY_FORM, table, "ann"), (BY_FORM, table, "*"), (BY_SCRIPT, cards, "ann"), (BY_NAME, table, "ann")],
    ids=["a form", "taught for everyone", "a script", "named for its record"],
)
async def test_a_renamed_button_in_a_row_is_healed(app, site, agent, cell, layout, user):
    await teach_deleting(site, agent, cell, layout, user)
    assert await probe(app) == {"ok"}

    site.pages["/"] = layout(cell.replace("Delete", "Remove"))
    with (
        capture_logs() as lines,
        patch.object(Visit, "_take", autospec=True, side_effect=Visit._take) as take,
    ):
        assert await probe(app) == {"healed"}
    trials = [one for one in (call.args[1] for call in take.call_args_list) if one.guess]
    starred = {name for one in trials if one.guess[1].target.name == "Star" for name in one.borrowed.values()}
    assert starred == ({SHOWN[0]} if "Star" in cell else set())
    [finding] = findings(app)
    assert "Remove" in finding["details"]["found"]
    assert [one.split()[0] for one in app.controls(user="ann")] == ["Remove"]
    assert not any(name in told(app, lines) for name in SHOWN)
    assert await probe(app) == {"ok"}
    assert set(site.requests) == {"GET /"}

    site.pages["/t/voles/drop"] = SAVED
    execution = await agent('Delete the team "voles"')
    assert execution.finished and not execution.healed
    assert [one.address for one in execution.sent] == ["/t/voles/drop"]


async def test_records_that_are_gone_or_in_another_state_are_no_drift(app, site, agent):
    await teach_deleting(site, agent, BY_FORM)
    assert await probe(app) == {"ok"}
    restorable = BY_FORM.replace("drop", "restore").replace("Delete", "Restore")
    renamed = BY_FORM.replace("Delete", "Remove")

    for page, results in (
        (table(BY_FORM, ()), {"unchecked"}),
        (table("locked"), {"unchecked"}),
        (table(restorable), {"unchecked"}),
        (table(renamed, SHOWN[:1]), {"unchecked"}),
        (table(renamed).replace("Remove", "Delete", 1), {"ok"}),
        (table(renamed, SHOWN[:2]) + table(BY_FORM, SHOWN[2:]), {"ok"}),
    ):
        site.pages["/"] = page
        assert await probe(app) == results
    assert not findings(app) and app.controls(user="ann") == {"Delete"}
    assert set(site.requests) == {"GET /"}


async def test_a_renamed_button_is_found_below_rows_that_lack_it(app, site, agent):
    await teach_deleting(site, agent, BY_FORM)
    assert await probe(app) == {"ok"}
    locked = table("<a href=/help>Why is it locked?</a>", ("moles", "stoats", "shrews"))

    site.pages["/"] = locked + table(BY_FORM.replace("Delete", "Remove"))

    assert await probe(app) == {"healed"}
    assert app.controls(user="ann") == {"Remove"} and set(site.requests) == {"GET /"}


async def test_a_rows_changed_write_is_refused(app, site, agent):
    await teach_deleting(site, agent, BY_FORM)
    site.pages["/"] = table(BY_FORM.replace("<button", "<input type=hidden name=forever value=1><button"))
    with capture_logs() as lines:
        assert await probe(app) == {"refused"}
    assert [one["field"] for one in lines if one["event"] == "probed"] == ["forever"]
    assert not writes(site) and not findings(app)


def list_teams(site, names, page=ARCHIVE):
    links = "".join(f"<p><a href=/t/{name}>{name}</a>" for name in names)
    site.pages = {"/": f"<a href=/t/new>New team</a><h1>Teams</h1>{links}"}
    for name in names:
        site.pages |= {f"/t/{name}": page.replace("NAME", name), f"/t/{name}/drop": SAVED}


async def test_a_records_own_form_is_checked_on_one_that_the_list_links_to(app, site, agent):
    list_teams(site, TAUGHT)
    for name, why in zip(TAUGHT, ("idle", "merged"), strict=True):
        steps = ("click", f"text={name}"), ("fill", "input", why), ("click", "button")
        await agent(f'Archive the team "{name}" as "{why}"', *steps)
    site.pages["/"] = "<a href=/t/tidy>Tidy</a><p>There are no teams</p>"
    assert await probe(app) == {"unchecked"}
    list_teams(site, SHOWN)
    assert await probe(app) == {"ok"}
    assert set(site.requests) == {"GET /", "GET /t/wrens"}

    site.pages["/t/wrens"] = "<h1>wrens</h1><p>Archived</p><a href=/>Teams</a>"
    assert await probe(app) == {"ok"}
    list_teams(site, SHOWN, site.pages["/t/wrens"])
    assert await probe(app) <= {"partial", "unchecked"} and not findings(app)

    list_teams(site, SHOWN, "<title>NAME</title>" + ARCHIVE.replace("Archive", "Put away"))
    with capture_logs() as lines:
        assert await probe(app) == {"healed"}
    assert findings(app) and "Put away" in app.controls(user="ann")
    assert not any(name in told(app, lines) for name in SHOWN)
    assert set(site.requests) == {"GET /", *(f"GET /t/{name}" for name in SHOWN)}


@pytest.mark.parametrize("is_linked_from_home", [True, False])
async def test_a_way_that_goes_straight_to_a_records_address_gets_one_from_the_list(
    app, site, agent, is_linked_from_home
):
    def show(names):
        list_teams(site, names)
        if not is_linked_from_home:
            site.pages |= {"/teams": site.pages["/"], "/": "<a href=/teams>All</a>"}

    show(TAUGHT)
    for name, why, is_direct in (("otters", "idle", is_linked_from_home), ("herons", "merged", True)):
        there = [("goto", None, f"/t/{name}")] if is_direct else [("click", "a"), ("click", f"text={name}")]
        await agent(
            f'Archive the team "{name}" as "{why}"', *there, ("fill", "input", why), ("click", "button")
        )
    assert app.memory(user="ann")["workflows"][0]["steps"][0]["action"] == "goto"

    show(SHOWN)
    assert await probe(app) == {"ok"}
    assert set(site.requests) - {"GET /", "GET /teams"} == {"GET /t/wrens"}


async def test_a_records_name_is_never_typed(app, site, agent):
    """Neither into the list's search box, nor to confirm."""
    typing = "<input aria-label=LABEL oninput=\"fetch('/typed/' + this.value)\">"
    search, confirm = (typing.replace("LABEL", one) for one in ("Search", "Confirm name=team"))
    cell = "<button onclick=\"document.querySelector('dialog').showModal()\">Delete</button>"
    dialog = f"<dialog><form method=post action=/drop>{confirm}<button>Yes</button></form></dialog>"
    site.pages = {"/": search + table(cell, TAUGHT) + dialog, "/drop": SAVED}
    for name in TAUGHT:
        steps = [("fill", "[aria-label=Search]", name), ("click", f"tr:has-text('{name}') button")]
        steps += [("fill", "dialog input", name), ("click", "dialog button")]
        await agent(f'Delete the team "{name}"', *steps)
    site.pages["/"] = search + table(cell) + dialog

    with capture_logs() as lines:
        assert await probe(app) == {"partial"}
    [line] = [one for one in lines if one["event"] == "probed"]
    assert line["steps_checked"] == line["steps"] - 2
    assert set(site.requests) <= {"GET /", "GET /typed/"}


async def test_an_option_is_taken_from_a_list_that_differs_from_run_to_run(app, site, agent):
    def offer(*names):
        options = "".join(f"<option>{name}" for name in names)
        form = f"<label>Team <select name=team><option>{options}</select></label><button>Join</button>"
        site.pages = {"/": f"<form method=post action=/join>{form}</form>", "/join": SAVED}

    for name in TAUGHT:
        offer(name, "moles")
        await agent(f'Join the team "{name}"', ("select", "select", name), ("click", "button"))
    offer(*SHOWN)
    assert await probe(app) == {"ok"}
    assert not writes(site)


async def test_records_are_still_found_once_the_way_through_their_list_has_left_service(app, site, agent):
    def show(names, link):
        list_teams(site, names)
        site.pages |= {"/teams": site.pages["/"], "/": f"<a href=/teams>{link}</a>"}

    show(TAUGHT, "All")
    for name, why in zip(TAUGHT, ("idle", "merged"), strict=True):
        steps = ("click", "a"), ("click", f"text={name}"), ("fill", "input", why), ("click", "button")
        await agent(f'Archive the team "{name}" as "{why}"', *steps)
    show(SHOWN, "All")

    with patch("awmd.core.health.rehearsals._MOST_OTHER_WAYS", 0):
        assert await probe(app) == {"ok"}
    assert set(site.requests) == {"GET /", "GET /teams", "GET /t/wrens"}


async def test_a_users_own_button_that_the_prober_never_saw_is_unchecked_with_the_cause(app, site, agent):
    await teach_deleting(site, agent, BY_FORM)
    site.pages["/"] = table(BY_FORM.replace("Delete", "Löschen"))

    with capture_logs() as lines:
        assert await probe(app) == {"unchecked"}

    assert [one["doubts"] for one in lines if one["event"] == "probed"] == [["another user's"]]
    assert not findings(app) and app.controls(user="ann") == {"Delete"}
