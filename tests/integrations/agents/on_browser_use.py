"""A real browser-use agent with a scripted model. Usage: SITE_URL DAEMON_URL FOLDER."""

import asyncio
import json
import sys
from pathlib import Path

from browser_use import Agent, Tools
from scripted import ScriptedModel, new_browser

from awmd_client import Client
from awmd_client.browser_use import run_agent

SITE, DAEMON, FOLDER = sys.argv[1], sys.argv[2], Path(sys.argv[3])

CANCEL = [
    (
        "Sign in.",
        [
            {"input": {"index": "<input name=clerk", "text": "ada"}},
            {"input": {"index": "<input type=password", "text": "tulip-42-x"}},
            {"click": {"index": "<button"}},
            {"scroll": {"down": True}},  # Never taken, since the click leaves the page.
        ],
    ),
    None,  # The model fails once.
    ("Look the order up.", [{"input": {"index": "<input type=search", "text": "1042"}}]),
    (
        "Try an option that is not there.",
        [{"select_dropdown": {"index": "<input type=search", "text": "New"}}],
    ),
    ("Open its row.", [{"click": {"index": "<a"}}]),
    (
        "Give the reason and cancel.",
        [
            {"select_dropdown": {"index": "<select", "text": "Damaged"}},
            {"click": {"index": "<input type=checkbox"}},
            {"click": {"index": "<button"}},
        ],
    ),
    ("Report.", [{"done": {"text": "Order 1042 is cancelled.", "success": True}}]),
]
RECEIPT = FOLDER / "receipt.pdf"
ATTACH = [
    (
        "Read, then open the papers.",
        [
            {"search_page": {"pattern": "Order"}},
            {"find_elements": {"selector": "p"}},
            {"scroll": {"down": False}},
            {"navigate": {"url": f"{SITE}/attach.html", "new_tab": True}},
        ],
    ),
    (
        "Attach it.",
        [
            {"upload_file": {"index": "<input type=file", "path": str(RECEIPT)}},
            {"click": {"index": "<button", "after": "Receipt"}},
        ],
    ),
    ("Read the title.", [{"evaluate": {"code": "document.title"}}]),
    ("Open the frame.", [{"navigate": {"url": f"{SITE}/framed.html"}}]),
    ("Export, and tick.", [{"click": {"index": "<a"}}, {"click": {"index": "<input type=checkbox"}}]),
    ("Sign in.", [{"navigate": {"url": f"{SITE}/index.html"}}]),
    (
        "Type in parts.",
        [
            {"input": {"index": "<input name=clerk", "text": "a", "clear": False}},
            {"input": {"index": "<input name=clerk", "text": "<secret>badge</secret>", "clear": False}},
            {"tell_the_clerk": {"text": "Done"}},
        ],
    ),
    ("Report.", [{"done": {"text": "Attached.", "success": True}}]),
]
OPEN = [
    ("Open its row.", [{"click": {"index": "<a"}}]),
    ("Report.", [{"done": {"text": "Opened.", "success": True}}]),
]
IDLE = [("Look around.", [{"send_keys": {"keys": "Tab"}}]), None]


async def is_cancelled(agent):
    page = await agent.browser_session.get_current_page()
    return await page.evaluate("() => document.querySelector('p').textContent") == "Cancelled"


async def crash(agent):
    raise LookupError("own hook")


tools = Tools()


@tools.action("Sends a message")
async def tell_the_clerk(text: str):
    return "Sent"


async def main():
    browser = new_browser(FOLDER, keep_alive=True)
    seen = {"own_hook_calls": 0}

    def own_hook(state, output, number):
        seen["own_hook_calls"] += 1

    try:
        with Client(DAEMON, spool=FOLDER / "spool") as awmd:
            goal = f"Go to {SITE}/index.html and cancel order 1042 as Damaged"
            run = await awmd.astart(goal, site="shop", run_id="cancel")
            model = ScriptedModel(CANCEL)
            agent = Agent(
                goal,
                model,
                browser=browser,
                extend_system_message=run.memory.text,
                register_new_step_callback=own_hook,
            )
            history = await run_agent(agent, run, check=is_cancelled)
            history.save_to_file(FOLDER / "history.json")
            seen["system"] = model.system

            RECEIPT.write_text("A receipt")
            model = ScriptedModel(ATTACH)
            options = {"available_file_paths": [str(RECEIPT)], "sensitive_data": {"badge": "lilac-77-y"}}
            agent = Agent("Attach the receipt", model, browser=browser, tools=tools, **options)
            history = await run_agent(agent, awmd, user="ada")
            history.save_to_file(FOLDER / "attach.json")
            seen["system_from_client"] = model.system
            seen["downloads"] = [Path(path).name for path in browser.downloaded_files]
            seen["has_its_tools"] = agent.tools is tools

            sys.modules["playwright.async_api"] = None  # From here on, as if it were not installed.
            run = await awmd.astart(f"Go to {SITE}/orders.html and open 1042", site="shop", run_id="plain")
            await run_agent(Agent(run.goal, ScriptedModel(OPEN), browser=browser), run)

            run = await awmd.astart("Find the lamp", site="shop", run_id="unfinished")
            agent = Agent(run.goal, ScriptedModel(IDLE), browser=browser)
            await run_agent(agent, run, max_steps=2)

            run = await awmd.astart("Find the kettle", site="shop", run_id="crashed")
            try:
                await run_agent(Agent(run.goal, ScriptedModel([]), browser=browser), run, on_step_start=crash)
            except LookupError as error:
                seen["crash"] = f"LookupError: {error}"
            assert awmd.flush()
    finally:
        await browser.kill()
    (FOLDER / "seen.json").write_text(json.dumps(seen))


asyncio.run(main())
