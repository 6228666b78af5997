"""python -m examples.agent URL GOAL"""

import argparse
import asyncio
import getpass
import os
import random

from awmd_client import Client
from examples.agent import Agent, chromium, new_page


async def main(options: argparse.Namespace) -> None:
    agent = Agent(options.max_steps, as_tools=options.tools, model=options.model, replays=options.replay)
    with Client(agent="reference", model=options.model) as awmd:
        async with chromium() as browser:
            page = await new_page(browser)
            await page.goto(options.url)
            async with await awmd.astart(options.goal, url=page.url, user=options.user) as run:
                attempt = await agent.attempt(page, run, seed=random.random())
                attempt.report(run, success=None)
    print(f"Served {len(run.memory.workflows)} workflow(s) ({run.memory.status}).")
    print(f"{attempt.steps} steps in {attempt.decisions} decisions, ending at {attempt.url}.")
    print("It believes that it succeeded." if attempt.claimed_success else "It did not see itself succeed.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m examples.agent", description="Run the reference agent once.")
    parser.add_argument("url")
    parser.add_argument("goal")
    parser.add_argument("--user", default=getpass.getuser(), help="whom it serves; default: your login name")
    parser.add_argument("--model", default=os.environ.get("AWMD_MODEL"), help="default: AWMD_MODEL, or none")
    parser.add_argument("--tools", action="store_true", help="call workflows as tools")
    parser.add_argument("--replay", action="store_true", help="first try a workflow that may run alone")
    parser.add_argument("--max-steps", type=int, default=20)
    asyncio.run(main(parser.parse_args()))
