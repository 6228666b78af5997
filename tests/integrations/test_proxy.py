"""The proxy, between the real MCP client and the real browser servers. A script plays the model."""

import asyncio
import json
import re
from functools import partial

import pytest
from mcp.types import ElicitResult

from awmd.core.model.runs import Run
from awmd_client import Client
from awmd_client.playwright import AsyncRecorder
from examples.agent import chromium
from tests.client.servers import MEMORY, Stand, live_app
from tests.formats.make_samples.transcripts import as_anthropic
from tests.formats.reading import outline, read, runs
from tests.integrations.mcp_servers import as_ini, devtools_mcp, playwright_mcp, through_proxy
from tests.integrations.shop import open_shop
from tests.support.daemon import eventually

pytestmark = pytest.mark.timeout(900)  # The first run installs the servers.


@pytest.fixture
def shop():
    with open_shop() as server:
        yield server


@pytest.fixture
def stand():
    with Stand() as server:
        yield server


async def reported(stand, count=1):
    await asyncio.to_thread(eventually, lambda: len(stand.runs) >= count)
    return Run.from_document(stand.runs[count - 1])


def run_id(text):
    return re.search(r"[Rr]un (\w{32})", text)[1]


async def cancel_by_hand(do, number, reason):
    await do("browser_snapshot")
    await do("browser_click", target=f"getByRole('row', {{ name: '{number}' }}).getByRole('link')")
    await do("browser_snapshot")
    # Typing renames the button, and its ref must last all the same.
    button = do.ref("button")
    await do("browser_type", target=do.ref("textbox"), text=reason)
    assert "Cancel it?" in await do("browser_click", target=button, element="The button")
    await do("browser_handle_dialog", accept=True)
    assert not any(failed for *_, failed in do.calls[-6:])


async def check(app, id, success):
    """No outcome is reported: the run's own writes bear out its claim."""
    await asyncio.to_thread(eventually, lambda: app.http.get(f"/v1/runs/{id}").is_success)
    assert success and app.get(f"/v1/runs/{id}")["basis"] == "writes"


async def test_two_checked_runs_teach_a_task_that_one_call_then_does_if_its_write_fits(shop, tmp_path):
    questions, answers = [], ["accept", "decline", "accept", "accept"]

    async def user(context, asked):
        questions.append(asked.message)
        return ElicitResult(action=answers.pop(0), content={})

    def start(do, number, reason):
        return do("awmd_start_task", goal=f'Cancel order {number} as "{reason}"', url=f"{shop.url}/orders")

    with live_app(tmp_path / "store.db") as app:
        flags = ("--site=shop", "--run-log=runs.jsonl")
        async with through_proxy(
            playwright_mcp(tmp_path), tmp_path, app.url, *flags, elicitation_callback=user
        ) as do:
            for number, reason in ((41, "damaged"), (42, "late")):
                id = run_id(await start(do, number, reason))
                await cancel_by_hand(do, number, reason)
                await do("awmd_finish_task", success=True)
                await check(app, id, shop.cancelled[-1] == (number, f"reason={reason}"))
            assert questions == []

            said = await start(do, 46, "lost")
            assert "The task is done" in said and 'Sent: POST /orders/46 reason="lost"' in said, said
            assert len(said) < 250
            assert shop.cancelled[2:] == [(46, "reason=lost")]
            assert len(questions) == 1 and 'click button "Cancel order"' in questions[0]
            assert "It will send: POST /orders/46 reason='lost'" in questions[0]
            assert json.loads((tmp_path / "runs.jsonl").read_text().splitlines()[-1])["id"] == run_id(said)
            await asyncio.to_thread(eventually, lambda: app.http.get(f"/v1/runs/{run_id(said)}").is_success)
            by_hand = sum(len(text) for _, _, text, _ in do.calls[:-1]) / 2
            saved = app.get("/v1/sites/shop/replay")["savings"]["tokens_saved"]
            assert saved == pytest.approx((by_hand - len(said)) / 4, rel=0.1)

            said = await start(do, 47, "lost")
            assert "(declined)" in said and "[ref=" not in said and len(shop.cancelled) == 3
            said = await do("browser_snapshot")
            said = await do("awmd_run_workflow", name=re.search(r"^## (\w+)", said, re.MULTILINE)[1])
            assert (
                "It is done" in said and "[ref=" not in said and shop.cancelled[3:] == [(47, "reason=lost")]
            )

            async with through_proxy(playwright_mcp(tmp_path), tmp_path, app.url, "--site=shop") as unasked:
                said = await start(unasked, 44, "lost")
                assert "Stopped before step 1 (declined)" in said and len(shop.cancelled) == 4

            shop.change = ("name=refund", "name=refund checked")
            said = await start(do, 45, "lost")
            assert "Stopped (refused): POST /orders/45 was not sent: refund is 'on'" in said, said
            assert "loaded afresh" in said and len(shop.cancelled) == 4, said
            # The hold has ended, and the agent's own write goes out.
            await do("browser_type", target=do.ref("textbox"), text="mine")
            await do("browser_click", target="#go")
            await do("browser_handle_dialog", accept=True)
            await asyncio.to_thread(eventually, lambda: shop.cancelled[4:] == [(45, "reason=mine&refund=on")])

            shop.change = ("Reason <input name=reason", "Cause <input name=cause")
            assert "(missing)" in await start(do, 48, "lost") and len(shop.cancelled) == 5
            await do("browser_type", target=do.ref("textbox"), text="lost")
            assert not do.calls[-1][3]


async def count_by_hand(do, item, count):
    row = f"getByRole('row', {{ name: '{item}' }})"
    await do("browser_wait_for", text=item)
    await do("browser_type", target=f"{row}.getByRole('textbox')", text=count)
    await do("browser_click", target=f"{row}.getByRole('button')")


async def test_a_single_page_application_is_replayed_in_a_kept_profile_that_was_closed(shop, tmp_path):
    server = playwright_mcp(tmp_path, isolated=False, userDataDir=str(tmp_path / "profile"))
    url = f"{shop.url}/stock.html"
    with live_app(tmp_path / "store.db") as app:
        async with through_proxy(server, tmp_path, app.url, "--allow-changes") as do:
            for item, count in (("Lamp", "12"), ("Rug", "30")):
                await do("browser_close")
                id = run_id(
                    await do("awmd_start_task", goal=f'Set the count of "{item}" to {count}', url=url)
                )
                await count_by_hand(do, item, count)
                await do("awmd_finish_task", success=True)
                await check(app, id, shop.counted[-1]["count"] == count)
            await do("awmd_start_task", goal="Look around", url=url)
            await do("browser_close")
            await do("browser_navigate", url=f"{shop.url}/orders")
            await do("browser_click", target="getByRole('link').first()")
            said = await do("awmd_start_task", goal='Set the count of "Vase" to 8', url=url)
    assert "The task is done" in said, said
    assert shop.counted[2:] == [{"id": 705, "name": "Vase", "bay": "B5", "count": "8"}]


async def test_the_proxy_records_the_evidence_that_the_recorder_does(shop, stand, tmp_path):
    goal, url, photo = 'Count 12 of "Lamp"', f"{shop.url}/stock.html", tmp_path / "lamp.txt"
    photo.write_text("A lamp")
    async with through_proxy(playwright_mcp(tmp_path), tmp_path, stand.url) as do:
        await do("awmd_start_task", goal=goal, url=url)
        await count_by_hand(do, "Lamp", "12")
        await do("browser_click", target="[type=file]")
        await do("browser_file_upload", paths=[str(photo)])
        await do("browser_click", target="form button")
        await do("awmd_finish_task", success=True)
        await reported(stand)
    with Client(stand.url, timeout=60, spool=tmp_path / "spool") as client:
        async with chromium() as browser:
            page = await browser.new_page()
            await page.goto(url)
            row = page.get_by_role("row", name="Lamp")
            await row.wait_for()
            recorder = AsyncRecorder(page, await client.astart(goal, url=url), timeout=60)
            await recorder.act("fill", row.get_by_role("textbox"), "12")
            await recorder.act("click", row.get_by_role("button"))
            await recorder.act("upload", page.locator("[type=file]"), photo)
            await recorder.act("click", page.locator("form button"))
            await recorder.finish()
        await reported(stand, 2)
    by_proxy, by_recorder = ([step["evidence"] for step in run["steps"]] for run in stand.runs)
    for step, expected in zip(by_proxy, by_recorder, strict=True):
        assert step == expected
    (counted,), (sent,) = by_proxy[1]["writes"], by_proxy[3]["writes"]
    fields = {field["name"]: field for field in (*counted["fields"], *sent["fields"])}
    assert (counted["status"], fields["count"]["value"], fields["bay"]["seen"]) == (200, "12", ["record"])
    assert ["id of name", "Lamp"] in fields["id"]["names"] and "lamp.txt" in fields["photo"]["value"]


SAVES_ITSELF = """<h1>Count</h1><p role=status id=notice></p><input aria-label=Count oninput="
fetch('/api/items/1', {method: 'POST', body: value}).then((answer) => answer.json())
.then(() => notice.textContent = 'Counted')">"""


async def test_an_action_is_answered_before_its_effects_and_the_next_call_waits(shop, stand, tmp_path):
    shop.change = ("<form", f"{SAVES_ITSELF}<form")
    shop.answering.clear()
    async with through_proxy(playwright_mcp(tmp_path, timeouts={"action": 0}), tmp_path, stand.url) as do:
        await do("awmd_start_task", goal="Count 12", url=f"{shop.url}/orders/41")
        await do("browser_type", target="getByLabel('Count')", text="12")
        await asyncio.to_thread(eventually, lambda: shop.counted)
        asyncio.get_running_loop().call_later(0.3, shop.answering.set)
        assert "Counted" in await do("browser_snapshot")
        await do("awmd_finish_task", success=True)
        await reported(stand)
    (evidence,) = (step["evidence"] for step in stand.runs[0]["steps"])
    assert evidence["writes"][0]["status"] == 200 and ["message", "Counted"] in evidence["said"]


@pytest.mark.parametrize("field", ["<input title=Deep>", "<iframe srcdoc='<input title=Deep>'></iframe>"])
async def test_a_ref_deep_in_a_page_or_in_a_frame_outlasts_the_recording(shop, stand, tmp_path, field):
    shop.change = ("<form", f"<main><ul><li>A field {field}</ul></main><form")
    async with through_proxy(playwright_mcp(tmp_path), tmp_path, stand.url) as do:
        await do("awmd_start_task", goal="Give a reason", url=f"{shop.url}/orders/41")
        await do("browser_snapshot")
        deep = do.ref('textbox "Deep"')
        await do("browser_type", target=do.ref('textbox "Reason"'), text="lost")
        assert '"Deep"' in await do("browser_evaluate", function="(field) => field.title", target=deep)
        assert not any(failed for *_, failed in do.calls)


async def test_every_action_is_recorded_with_its_control_and_no_secret_leaves(shop, stand, tmp_path):
    (tmp_path / "receipt.pdf").write_text("A receipt")
    (tmp_path / "secrets.env").write_text("CLERK='ada lovelace'\n")
    (tmp_path / "own.js").write_text("exports.default = ({ page }) => page.addInitScript('window.own = 7');")
    server = [*playwright_mcp(tmp_path, initPage=["own.js"]), "--secrets", "secrets.env"]
    async with through_proxy(server, tmp_path, stand.url, "--agent=clerk", "--user=u-81") as do:
        names = [tool.name for tool in (await do.session.list_tools()).tools]
        assert {"browser_click", "awmd_start_task", "awmd_run_workflow", "awmd_finish_task"} < set(names)
        assert MEMORY["text"] in await do(
            "awmd_start_task", goal="File order 1042", url=f"{shop.url}/index.html"
        )
        assert "7" in await do("browser_evaluate", function="() => window.own")
        await do("browser_snapshot")
        clerk = {"name": "Who", "type": "textbox", "target": do.ref('textbox "Clerk"'), "value": "CLERK"}
        await do("browser_fill_form", fields=[clerk])
        await do("browser_type", target=do.ref('textbox "Door key"'), text="tulip-42-x", submit=True)
        await do("browser_hover", target="e999", element="Help")
        await do("browser_snapshot")
        await do("browser_click", target=do.ref('link "Open"'))
        await do("browser_select_option", target="select", values=["Damaged"])
        await do("browser_click", target="getByLabel('Refund')")
        await do("browser_navigate", url=f"{shop.url}/attach.html")
        await do("browser_snapshot")
        await do("browser_click", target=do.ref('button "Receipt"'))
        await do("browser_file_upload", paths=["receipt.pdf"])
        await do("browser_click", target=do.ref(r"button \["))
        await do("browser_click", target=do.ref('button "Attach"'))
        await do("browser_handle_dialog", accept=True, promptText="Paid")
        await do("browser_click", target=do.ref("link .Bob"))
        while "- 1: " not in await do("browser_tabs", action="list"):
            await asyncio.sleep(0.1)
        await do("browser_tabs", action="select", index=1)
        await do("browser_click", target="button")
        await do("browser_close")
        await do("awmd_finish_task", success=True, answer="Filed")
        run = await reported(stand)
    assert [re.sub(r":password[^\]]*", "", line) for line in outline(run.steps)] == [
        "fill textbox Clerk = [redacted]",
        "fill textbox Door key = [redacted]",
        "press textbox Door key = Enter",
        "hover Help",
        "click link Open",
        "select combobox Reason = Damaged",
        "click checkbox Refund",
        f"goto = {shop.url}/attach.html",
        "upload button Receipt = receipt.pdf",
        "answer_dialog = Paid",
        "click button Pen Note",
        'click link Bob\'s order: "urgent"',
        "switch_tab = 2nd",
        "click button Cancel order",
    ]
    assert all(step.page and step.url for step in run.steps)
    assert [index for index, step in enumerate(run.steps) if step.error] == [3]
    assert (run.steps[2].changes_data, run.steps[4].target.context, run.steps[6].checked) == (
        True,
        "row: 1042",
        True,
    )
    assert (run.outcome, run.claimed_success, run.final.answer, run.agent.name) == (
        None,
        True,
        "Filed",
        "clerk",
    )
    assert "status: Cancelled" in run.final.page and run.memory.version == MEMORY["version"]
    assert run.user == "u-81"
    assert not re.search("tulip|lovelace", stand.overheard)


SECRETS = r"""PLAIN=tulip one # A comment
export SINGLE='tulip # two'
COLON: tulip three
TICKS=`tulip 'four'`
ESCAPED="tulip \"five\""
"""
INI_SECRETS = r"""secrets.DOTTED = tulip\;six ; A comment
secrets.QUOTED = "tulip \"seven\""
"""


@pytest.mark.parametrize(
    ("flag", "text"),
    [("--secrets", SECRETS), ("--config", INI_SECRETS), ("--config", "[secrets]\nKEY = 'tulip eight'")],
    ids=["dotenv", "ini", "ini section"],
)
async def test_each_secret_that_the_server_types_stays_out_of_the_run(shop, stand, tmp_path, flag, text):
    names = re.findall(r"\b[A-Z]{3,}\b", text)
    server = playwright_mcp(tmp_path)
    if flag == "--config":
        text = as_ini(json.loads((tmp_path / "config.json").read_text())) + text
    (tmp_path / "settings").write_text(text)
    async with through_proxy([*server, flag, "settings"], tmp_path, stand.url) as do:
        await do("awmd_start_task", goal="Cancel order 41", url=f"{shop.url}/orders/41")
        for name in names:
            await do("browser_type", target="[name=reason]", text=name)
            # In capitals, or the server would hide it.
            typed = await do("browser_evaluate", function="() => document.forms[0][0].value.toUpperCase()")
            assert "TULIP" in typed
        await do("awmd_finish_task", success=True)
        run = await reported(stand)
    assert len(run.steps) == len(names) and "tulip" not in stand.overheard


async def test_a_workflow_uploads_and_changes_tabs_within_the_servers_own_limits(shop, stand, tmp_path):
    folder = tmp_path / "workspace"
    folder.mkdir()
    for place in (tmp_path, folder):
        (place / "receipt.pdf").write_text("A receipt")
    steps = [
        {"action": "upload", "target": {"role": "button", "name": "Pick"}, "value": "{file}"},
        {"action": "click", "target": {"role": "link", "name": "Bob's order: urgent"}},
        {"action": "switch_tab", "value": "2nd"},
        {"action": "select", "target": {"role": "combobox", "name": "Reason"}, "value": "Damaged"},
    ]
    stand.memory = MEMORY | {
        "workflows": [{"id": "w1", "name": "attach", "parameters": ["file"], "steps": steps}]
    }
    pick = """() => document.body.insertAdjacentHTML("beforeend",
        `<button onclick="document.querySelector('input').click()">Pick</button>`)"""
    # Only "true" and "1" switch it on.
    settings = {"PLAYWRIGHT_MCP_ALLOW_UNRESTRICTED_FILE_ACCESS": "False"}
    async with through_proxy(
        playwright_mcp(folder), folder, stand.url, "--allow-changes", settings=settings
    ) as do:
        for path, result in (
            ("../receipt.pdf", "outside the workspace"),
            ("receipt.pdf", '"Damaged" [selected]'),
        ):
            await do("awmd_start_task", goal=f"Attach {path}", url=f"{shop.url}/attach.html?{path}")
            await do("browser_evaluate", function=pick)
            said = await do("awmd_run_workflow", name="attach", arguments={"file": path})
            assert result in said and "Modal state" not in said, said
        await do("browser_tabs", action="select", index=0)
        assert "receipt.pdf" in await do(
            "browser_evaluate", function="() => document.querySelector('input').value"
        )
        await do("browser_click", target="getByText('Pick')")
        assert "outside allowed roots" in await do("browser_file_upload", paths=["../receipt.pdf"])
        await do("browser_file_upload")
        assert "No workflow is called" in await do("awmd_run_workflow", name="other")
        for tool, arguments, fault in (
            ("awmd_run_workflow", {"name": "attach", "inputs": {}}, "inputs: is unknown"),
            ("awmd_finish_task", {"success": True, "anwser": "7"}, "anwser: is unknown"),
            ("awmd_finish_task", {"success": "yes"}, "success: should be"),
            ("awmd_start_task", {"goal": "Go"}, "url: is missing"),
        ):
            assert fault in (await do.session.call_tool(tool, arguments)).content[0].text


async def test_a_workflow_changes_no_data_unasked_and_a_failed_start_has_no_run(shop, stand, tmp_path):
    steps = [{"action": "click", "target": {"role": "link", "name": "Basket"}, "changes_data": True}]
    stand.memory = MEMORY | {"workflows": [{"id": "w1", "name": "re-new", "steps": steps}]}
    async with through_proxy(playwright_mcp(tmp_path), tmp_path, stand.url) as do:
        started = await do.session.call_tool(
            "awmd_start_task", {"goal": "Go", "url": f"{shop.url}/attach.html"}
        )
        assert "needs confirmation" in await do("awmd_run_workflow", name="re_new")
        failed = await do.session.call_tool("awmd_start_task", {"goal": "Go", "url": "nowhere"})
        assert failed.is_error and not failed.meta
        assert "No task was started" in await do("awmd_finish_task", success=True)
        run = await reported(stand)
    assert (run.id, run.steps, run.claimed_success) == (started.meta["awmd/run"], (), None)


async def test_with_the_daemon_down_the_agent_works_and_its_run_waits(shop, tmp_path):
    stand = Stand()
    async with through_proxy(playwright_mcp(tmp_path), tmp_path, stand.url) as do:
        assert "Page Title: Shop" in await do("browser_navigate", url=f"{shop.url}/orders")
        said = await do("awmd_start_task", goal="Cancel order 41", url=f"{shop.url}/orders")
        assert "out of reach" in said and "No workflow" not in said
        await cancel_by_hand(do, 41, "late")
    assert shop.cancelled == [(41, "reason=late")]
    (spool,) = (tmp_path / "awmd-client").iterdir()
    with stand, Client(stand.url, spool=spool) as client:
        assert client.flush(60)
    run = await reported(stand)
    assert outline(run.steps)[2:] == ["accept_dialog = Cancel it?", "click button Cancel order"]
    assert (run.claimed_success, run.steps[-1].changes_data) == (None, True)
    assert run.user == (tmp_path / "awmd-proxy" / "user").read_text().strip()


async def test_a_server_that_lends_no_page_is_recorded_from_its_answers_and_files(shop, stand, tmp_path):
    server = ["env", "-u", "PLAYWRIGHT_MCP_INIT_PAGE", *playwright_mcp(tmp_path)]
    async with through_proxy(server, tmp_path, stand.url) as do:
        await do("awmd_start_task", goal="Open order 1042", url=f"{shop.url}/attach.html")
        await do("browser_click", target="e3")
        await do("browser_snapshot")
        await do("browser_click", target=do.ref('link "Open"'))
        assert "cannot be run" in await do("awmd_run_workflow", name="w1")
        await do("awmd_finish_task", success=False)
        run = await reported(stand)
    assert outline(run.steps) == ["click link Basket", "click link Open"]
    assert (run.steps[1].target.context, run.claimed_success) == ("row: 1042", False)
    assert "Papers" in run.steps[0].page and "Refund" in run.final.page


async def test_chrome_devtools_mcp_is_recorded_and_served_memory(shop, stand, tmp_path):
    async with through_proxy(devtools_mcp(tmp_path), tmp_path, stand.url) as do:
        assert MEMORY["text"] in await do("awmd_start_task", goal="Cancel order 42", url=f"{shop.url}/orders")
        listed = await do("take_snapshot", pageId=1)
        await do("click", pageId=1, uid=re.findall(r'uid=(\w+) link "Open"', listed)[1], includeSnapshot=True)
        fields = [{"uid": do.ref("textbox"), "value": "late"}, {"uid": do.ref("checkbox"), "value": "true"}]
        await do("fill_form", pageId=1, elements=fields, includeSnapshot=True)
        await do("click", pageId=1, uid=do.ref("button"))
        await do("handle_dialog", pageId=1, action="accept")
        # That server answers before the form has arrived, so an agent waits for the result.
        await do("wait_for", pageId=1, text=["was cancelled"])
        await do("awmd_finish_task", success=True)
        run = await reported(stand)
    assert outline(run.steps) == [
        "click link Open",
        "fill textbox Reason = late",
        "check checkbox Refund",
        "accept_dialog = Cancel it?",
        "click button Cancel order",
    ]
    assert (run.steps[0].target.context, run.steps[1].url) == ("row: 42", f"{shop.url}/orders/42")
    assert shop.cancelled == [(42, "reason=late&refund=on")] and "was cancelled" in run.final.page


def imported(calls, folder, server):
    """The steps that the importer finds in the same calls."""
    own = [("", *call) for call in calls if not call[0].startswith("awmd_")]
    (run,) = runs(read(folder / "chat.json", as_anthropic(own, server=server), site="shop"))
    return run


async def test_chrome_devtools_mcp_is_followed_from_tab_to_tab(shop, stand, tmp_path):
    async with through_proxy(devtools_mcp(tmp_path), tmp_path, stand.url) as do:
        await do("awmd_start_task", goal='Move "Rug" to Done', url=f"{shop.url}/board.html")
        await do("list_pages")
        await do("take_snapshot", pageId=1)
        rug, done = do.ref('"Rug"'), do.ref('heading "Done"')
        await do("new_page", url=f"{shop.url}/orders/41")
        await do("take_snapshot", pageId=2)
        reason = do.ref("textbox")
        await do("take_snapshot", pageId=1)
        await do("fill", pageId=2, uid=reason, value="late")
        await do("drag", pageId=1, from_uid=rug, to_uid=done)
        await do("awmd_finish_task", success=True)
        run = await reported(stand)
    for one in (run, imported(do.calls, tmp_path, "chrome-devtools")):
        assert outline(one.steps) == [
            f"open_tab = {shop.url}/orders/41",
            "fill textbox Reason = late",
            "switch_tab = 1st",
            f"drag {one.steps[3].target.role} Rug = Done",
        ]
        assert [step.url.removeprefix(shop.url) for step in one.steps[1::2]] == ["/orders/41", "/board.html"]
        assert "Refund" in one.steps[1].page and "Repairs" in one.steps[3].page
        assert one.final.url == f"{shop.url}/board.html"


async def test_a_slim_chrome_devtools_mcp_starts_and_is_recorded(shop, stand, tmp_path):
    async with through_proxy([*devtools_mcp(tmp_path), "--slim"], tmp_path, stand.url) as do:
        assert MEMORY["text"] in await do("awmd_start_task", goal="Open 41", url=f"{shop.url}/attach.html")
        await do("navigate", url=f"{shop.url}/orders/41")
        await do("evaluate", script="document.title")
        await do("evaluate", script="location.hash = 'form'")
        await do("awmd_finish_task", success=True)
        run = await reported(stand)
    for one in (run, imported(do.calls, tmp_path, "chrome-devtools")):
        assert outline(one.steps) == [f"goto = {shop.url}/orders/41", "evaluate"]
    assert (run.steps[0].url, run.final.url) == (f"{shop.url}/attach.html", f"{shop.url}/orders/41#form")


@pytest.mark.parametrize("lends_its_page", [True, False])
async def test_drags_modifiers_multiple_choices_and_a_pages_own_tools_are_recorded(
    shop, stand, tmp_path, lends_its_page
):
    server = playwright_mcp(tmp_path, flags=["--enable-features=WebMCP"])
    server = server if lends_its_page else ["env", "-u", "PLAYWRIGHT_MCP_INIT_PAGE", *server]
    async with through_proxy(server, tmp_path, stand.url) as do:
        await do("awmd_start_task", goal='Move "Lamp" to Waiting', url=f"{shop.url}/board.html")
        shown = await do("browser_snapshot")
        column = re.search(r'\[ref=(\w+)\]:\n *- heading "Waiting"', shown)[1]
        place = do.ref("Stool") if lends_its_page else column
        await do("browser_drag", startTarget=do.ref("Lamp"), endTarget=place, endElement="The middle")
        await do("browser_select_option", target=do.ref("listbox"), values=["Nuts, small", "Glue"])
        await do("browser_click", target=do.ref('button "Order"'), modifiers=["Shift", "Alt"])
        await do("webmcp_closeBoard", note="All done", adminPassword="tulip-42-x")
        await do("awmd_finish_task", success=True)
        run = await reported(stand)
    expected = [
        f"drag {'text' if lends_its_page else 'listitem'} Lamp = Waiting",
        "select listbox Parts = Nuts, small, Glue",
        "click button Order = Alt+Shift",
    ]
    assert outline(run.steps)[:3] == expected and not any(step.error for step in run.steps)
    assert outline(run.steps)[3].startswith('webmcp closeBoard = {"note": "All done"')
    assert "tulip" not in stand.overheard and "webmcp tools" not in run.steps[1].page
    if lends_its_page:
        fields = {field.name: field for field in run.steps[0].evidence.writes[0].fields}
        assert ("chosen", "Waiting") in fields["column"].names and run.steps[3].changes_data
    else:
        steps = outline(imported(do.calls, tmp_path, "playwright").steps)
        assert steps[:3] == expected and steps[3].startswith("webmcp closeBoard = ")


async def test_a_workflow_drags_and_clicks_with_modifiers(shop, stand, tmp_path):
    steps = [
        {"action": "drag", "target": {"role": "text", "name": "{card}"}, "value": "{column}"},
        {"action": "click", "target": {"role": "button", "name": "Order"}, "value": "Alt+Shift"},
    ]
    workflow = {"id": "w1", "name": "move", "parameters": ["card", "column"], "steps": steps}
    stand.memory = MEMORY | {"workflows": [workflow]}
    async with through_proxy(playwright_mcp(tmp_path), tmp_path, stand.url, "--allow-changes") as do:
        await do("awmd_start_task", goal="Tidy the board", url=f"{shop.url}/board.html")
        for card, column in (("Lamp", "Done"), ("Rug", "new"), ("Stool", "Lost")):
            said = await do("awmd_run_workflow", name="move", arguments={"card": card, "column": column})
    assert '0 places to drop on are called "Lost"' in said
    ordered = {"parts": [], "shiftKey": True, "altKey": True}
    assert shop.moved == [{"card": "702", "column": "33"}, ordered, {"card": "704", "column": "31"}, ordered]


async def test_a_task_in_new_words_is_listed_and_then_named_within_one_run(shop, stand, tmp_path):
    step = {"action": "select", "target": {"role": "listbox", "name": "Parts"}, "value": "{part}"}
    click = {"action": "click", "target": {"role": "button", "name": "Order"}, "changes_data": True}
    schema = {"properties": {"part": {"type": "string"}}, "required": ["part"]}
    workflow = {"id": "w1", "name": "order_part", "description": "Orders a part", "parameters": ["part"]}
    workflow |= {"steps": [step, click], "contract": {}, "end": {"shows": ["Saved"]}, "inputs": schema}

    def serve(request):
        if request.path == "/v1/memory":
            inputs = json.loads(request.body).get("inputs") or {}
            why_not = None if inputs.get("part") == "Glue" else "no run has had that part"
            bound = workflow | {"arguments": inputs, "replayable": not why_not, "why_not": why_not}
            return 200, json.dumps(MEMORY | {"workflows": [bound]})
        return None

    stand.fault = serve
    flags = ("--allow-changes", "--run-log=runs.jsonl")
    async with through_proxy(playwright_mcp(tmp_path), tmp_path, stand.url, *flags) as do:
        start = partial(do, "awmd_start_task", goal="We are out of glue", url=f"{shop.url}/board.html")
        said = await start()
        assert '- order_part {part: string} "Orders a part"' in said and MEMORY["text"] not in said
        for named, fault in (
            ({"task": "buy_part", "inputs": {"part": "Glue"}}, "No task 'buy_part'"),
            ({"task": "order_part", "inputs": {"part": "Glue", "part_2": "Nuts"}}, "part_2: is unknown"),
            ({"task": "order_part"}, "part: is missing"),
            ({"inputs": {"part": "Glue"}}, "only with the task"),
        ):
            assert fault in await start(**named) and do.calls[-1][3]
        assert "no run has had that part" in await start(task="order_part", inputs={"part": "Oil"})
        assert [MEMORY["text"] in await do("browser_snapshot") for _ in range(2)] == [True, False]
        assert shop.moved == [] and "The task is done" in await start(
            task="order_part", inputs={"part": "Glue"}
        )
        run = await reported(stand)
    assert [one["parts"] for one in shop.moved] == [["3"]] and len(stand.runs) == 1
    assert (run.id, run.task, run.inputs) == (run_id(said), "order_part", {"part": "Glue"})
    assert len((tmp_path / "runs.jsonl").read_text().splitlines()) == 1


async def move_by_hand(do, card, column):
    await do("browser_drag", startTarget=f"text={card}", endTarget=f".column:has-text('{column}') ul")


async def order_by_hand(do, *parts):
    await do("browser_select_option", target="select", values=list(parts))
    await do("browser_click", target="button", modifiers=["Shift"])


@pytest.mark.parametrize(
    ("wording", "by_hand", "values", "sent"),
    [
        (
            'Move "{}" to "{}"',
            move_by_hand,
            [("Lamp", "Done"), ("Rug", "New"), ("Kettle", "Waiting")],
            {"card": "701", "column": "32"},
        ),
        (
            'Order "{}" and "{}" urgently',
            order_by_hand,
            [("Cable", "Glue"), ("Glue", "Nuts"), ("Cable", "Nuts")],
            {"parts": ["1", "4"], "shiftKey": True, "altKey": False},
        ),
    ],
    ids=["drag", "multiple choice"],
)
async def test_a_gesture_is_taught_and_replayed_with_other_values(
    shop, tmp_path, wording, by_hand, values, sent
):
    with live_app(tmp_path / "store.db") as app:
        async with through_proxy(playwright_mcp(tmp_path), tmp_path, app.url, "--allow-changes") as do:
            for given in values:
                await do("browser_navigate", url=f"{shop.url}/board.html")
                said = await do("awmd_start_task", goal=wording.format(*given), url=f"{shop.url}/board.html")
                if given is not values[-1]:
                    await by_hand(do, *given)
                    await do("awmd_finish_task", success=True)
                    await check(app, run_id(said), True)
    assert "The task is done" in said and shop.moved[2:] == [sent], said


async def test_a_cancelled_call_takes_its_question_back_and_is_not_made_twice(shop, stand, tmp_path):
    click = {"action": "click", "target": {"role": "button", "name": "Order"}, "changes_data": True}
    stand.memory = MEMORY | {"workflows": [{"id": "w1", "name": "order", "steps": [click, click]}]}
    questions, progress, is_asked, is_withdrawn = [], [], asyncio.Event(), asyncio.Event()

    async def user(context, asked):
        questions.append(asked)
        try:
            if questions[1:]:
                is_asked.set()
                await asyncio.Future()
        except asyncio.CancelledError:
            is_withdrawn.set()
            raise
        return ElicitResult(action="accept", content={})

    async def hear(count, total, message):
        progress.append(count)

    task = {"goal": "Order twice", "url": f"{shop.url}/board.html"}
    async with through_proxy(playwright_mcp(tmp_path), tmp_path, stand.url, elicitation_callback=user) as do:
        await do("awmd_start_task", **task)
        call = do.session.call_tool("awmd_run_workflow", {"name": "order"}, progress_callback=hear)
        waiting = asyncio.create_task(call)
        await is_asked.wait()
        waiting.cancel()
        await asyncio.wait_for(is_withdrawn.wait(), 60)
        assert "may have changed data" in await do("awmd_start_task", **task)
    assert progress[:1] == [0] and len(shop.moved) == 1
