"""A real browser-use agent that does the tasks it is given, one JSON line each. Usage: DAEMON_URL FOLDER."""

import asyncio
import json
import sys
from pathlib import Path

from browser_use import Agent
from pydantic import BaseModel
from scripted import ScriptedModel, new_browser

from awmd_client import Client
from awmd_client.browser_use import run_agent

DAEMON, FOLDER = sys.argv[1], Path(sys.argv[2])


class Receipt(BaseModel):
    order: int


async def do(awmd, browser, goal, url, turns=(), user="ada", confirms=True, wants_receipt=False, **options):
    model, checks, asked = ScriptedModel(turns), [], []

    def confirm(workflow, step):
        asked.extend(map(str, step.writes))
        if confirms == "raises":
            raise LookupError("own hook")
        return True

    async def check(agent):
        page = await agent.browser_session.get_current_page()
        checks.append(await page.evaluate("() => document.querySelector('[role=status]')?.textContent ?? ''"))
        return bool(checks[-1]) and agent.history.is_successful()

    options |= {"initial_actions": [{"navigate": {"url": url}}]}
    options |= {"output_model_schema": Receipt} if wants_receipt else {}
    hooks = {"check": check, "confirm": confirm if confirms else None}
    agent = Agent(goal, model, browser=browser, **options)
    history = await run_agent(agent, awmd, user=user, max_steps=len(turns) + 1, **hooks)
    assert awmd.flush(60)
    ending = {"success": history.is_successful(), "result": history.final_result()}
    return {"calls": model.calls, "told": model.told, "checks": checks, "asked": asked, **ending}


async def main():
    browser = new_browser(FOLDER, keep_alive=True)
    try:
        with Client(DAEMON, spool=FOLDER / "spool", timeout=30) as awmd:
            while line := await asyncio.to_thread(sys.stdin.readline):
                task = json.loads(line)
                if own := task.pop("own_browser", None):
                    seen = await do(awmd, new_browser(FOLDER / "own", **own), **task)
                else:
                    seen = await do(awmd, browser, **task)
                print(json.dumps(seen), flush=True)
    finally:
        await browser.kill()


asyncio.run(main())
