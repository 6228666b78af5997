"""The proxy on a real application, with the replay benchmark's goals and its checks of the database."""

import asyncio
import os
from contextlib import ExitStack

import pytest

from bench.replay.redmine import Redmine
from tests.client.servers import live_app
from tests.integrations.mcp_servers import playwright_mcp, through_proxy
from tests.integrations.test_proxy import run_id
from tests.support.daemon import eventually

pytestmark = [
    pytest.mark.timeout(1800),
    pytest.mark.skipif(
        not os.environ.get("TEST_APPLICATIONS"),
        reason="takes minutes: run `.ci/install-tools applications`, and set TEST_APPLICATIONS=1",
    ),
]


async def follow(do, name, within="body"):
    link = f"locator('{within}').getByRole('link', {{ name: '{name}', exact: true }}).first()"
    await do("browser_click", target=link, element=name)


async def push(do, name):
    await do("browser_click", target=f"getByRole('button', {{ name: '{name}', exact: true }})", element=name)


async def search(do, text):
    await do("browser_snapshot")
    await do("browser_type", target=do.ref('textbox "Search'), text=text, submit=True)


async def create_issue(do, project, subject, assignee=None):
    await follow(do, "Projects")
    await follow(do, project, "#content")
    await follow(do, "Issues")
    await follow(do, "New issue", "#content")
    await do("browser_snapshot")
    fields = [{"name": "Subject", "type": "textbox", "target": do.ref('textbox "Subject'), "value": subject}]
    if assignee:
        fields += [
            {"name": "To", "type": "combobox", "target": do.ref('combobox "Assignee'), "value": assignee}
        ]
    await do("browser_fill_form", fields=fields)
    await push(do, "Create")


async def set_status(do, issue, status):
    await search(do, issue)
    await follow(do, "Edit")
    await do("browser_select_option", target="#issue_status_id", values=[status])
    await push(do, "Submit")


async def add_note(do, subject, note):
    await search(do, subject)
    await do("browser_click", target=f"locator('#search-results').getByRole('link', {{ name: '{subject}' }})")
    await follow(do, "Edit")
    await do("browser_type", target="#issue_notes", text=note)
    await push(do, "Submit")


@pytest.fixture(scope="module")
def redmine(tmp_path_factory):
    with ExitStack() as running:
        application = Redmine(tmp_path_factory.mktemp("redmine"), running)
        application.start()
        yield application


@pytest.mark.parametrize("script", [create_issue, set_status, add_note])
async def test_after_two_checked_runs_the_third_takes_one_call(redmine, script, tmp_path):
    kind = next(kind for kind in redmine.kinds if kind.name == script.__name__)
    with live_app(tmp_path / "store.db") as app:
        async with through_proxy(playwright_mcp(tmp_path), tmp_path, app.url, "--allow-changes") as do:
            await do("browser_navigate", url=f"{redmine.url}/login")
            await do("browser_type", target="#username", text="admin")
            await do("browser_type", target="#password", text=redmine.password, submit=True)
            for case in kind.cases("taught")[:2]:
                id = run_id(await do("awmd_start_task", goal=case.goal, url=f"{redmine.url}/"))
                await script(do, **case.inputs)
                await do("awmd_finish_task", success=True)
                assert [call for call in do.calls if call[3]] == []
                await asyncio.to_thread(eventually, lambda id=id: app.http.get(f"/v1/runs/{id}").is_success)
                app.post(f"/v1/runs/{id}/outcome", success=bool(redmine.tables().check(case)))
            fresh = kind.cases("fresh")[0]
            assert not redmine.tables().check(fresh)
            said = await do("awmd_start_task", goal=fresh.goal, url=f"{redmine.url}/")
            assert "The task is done" in said, (said[:2000], app.memory(redmine.host, goal=fresh.goal))
            assert redmine.tables().check(fresh)
