"""python -m examples.demo"""

import argparse
import asyncio
import itertools
import time
from statistics import mean
from typing import NamedTuple

from playwright.async_api import Browser

from awmd_client import Client
from examples.agent import Agent, Attempt, chromium, new_page
from examples.daemon import Daemon, temporary_daemon
from examples.demo.pages import NEW_WRITE, ORIGINAL, REDESIGN
from examples.demo.site import Site, serving

_SITE = "shop"
# Each has an agent. What two of them have done alike is served to all.
_USERS = ("ada", "bob", "cleo")
_AGENT = Agent(max_steps=16, replays=True)
_RUNS_A_LINE = 12
_NEWS = ("drift", "retired", "repaired", "recovered", "auto_rollback")
_OPENING = f"""{len(_USERS)} agents start on four kinds of task, with an empty memory.
A decision is what would cost a model call. An explorer stands in for the model here.
A replay needs none. It sends a write only if that fits the ones of earlier successes."""
_REDESIGNED = """The shop is redesigned: controls are renamed and moved. Its writes are as they were.
A replay heals: it finds each control by other evidence, and the contract decides what is sent."""
_REWRITTEN = """Now a write changes: the coupon's form sends `discount` in place of `percent`.
A replay refuses to send that. Agents finish those runs, which teaches the task its new contract."""
# Each design, with its share of the runs and of the time.
_PHASES = ((ORIGINAL, 4 / 9, _OPENING), (REDESIGN, 2 / 9, _REDESIGNED), (NEW_WRITE, 3 / 9, _REWRITTEN))


class Result(NamedTuple):
    run: str
    succeeded: bool
    version: int
    attempt: Attempt


class Demo:
    def __init__(self, daemon: Daemon, site: Site, client: Client) -> None:
        self._daemon, self._site, self._client = daemon, site, client
        self._numbers = itertools.count()
        self._results: list[Result] = []
        self._printed = 0
        self._told: set[object] = set()

    async def work(self, browser: Browser, *, seconds: float, runs: int) -> None:
        """A few agents at once, until either limit is reached."""
        deadline, turns = time.monotonic() + seconds, iter(range(runs))

        async def one_agent(user: str) -> None:
            page = await new_page(browser, viewport={"width": 640, "height": 400})
            while time.monotonic() < deadline and next(turns, None) is not None:
                number = next(self._numbers)
                shop = await self._site.open(page, number)
                async with await self._client.astart(shop.goal, site=_SITE, url=page.url, user=user) as run:
                    attempt = await _AGENT.attempt(page, run, seed=number)
                    attempt.report(run, success=shop.succeeded)
                self._results.append(Result(run.id, shop.succeeded, run.memory.version, attempt))
                if len(self._results) - self._printed == _RUNS_A_LINE:
                    self._print_runs()
                    self._print_news()
            await page.context.close()

        await asyncio.gather(*map(one_agent, _USERS))
        self._print_runs()
        if self._results:
            self._daemon.wait_for_run(self._results[-1].run, "default")
            self._print_news()
            self._print_tasks()

    def _print_runs(self) -> None:
        batch = self._results[self._printed :]
        if not batch:
            return
        first, self._printed = self._printed + 1, len(self._results)
        decisions = [one.attempt.decisions for one in batch]
        replays = [one.attempt.replay for one in batch if one.attempt.replay]
        healed = [one for one in replays if one.finished and one.healed]
        refused = [one for one in replays if one.reason == "refused"]
        print(
            f"runs {first:3}-{self._printed:<3}  success {mean(one.succeeded for one in batch):4.0%}  "
            f"replayed {decisions.count(0) / len(batch):4.0%}  "
            f"healed {len(healed):<2} refused {len(refused):<2} "
            f"memory v{max(one.version for one in batch):<3} "
            f"decisions {mean(decisions):4.1f} {'#' * round(2 * mean(decisions))}".rstrip(),
            flush=True,
        )
        for one in refused:
            print(f"    refused: {one.detail}", flush=True)

    def _print_news(self) -> None:
        events = self._daemon.call("GET", "/v1/events", site=_SITE)["events"]
        for event in reversed(events):
            if event["kind"] in _NEWS and event["id"] not in self._told:
                self._told.add(event["id"])
                about, reason = event["details"], event["reason"]
                named = reason.replace(about["workflow"], about["name"]) if "name" in about else reason
                print(f"    {event['kind']}: {named}", flush=True)

    def _print_tasks(self) -> None:
        served = self._daemon.call("GET", "/v1/memory", site=_SITE)["workflows"]
        for one in sorted(served, key=lambda one: one["name"]):
            record = self._daemon.call("GET", f"/v1/sites/{_SITE}/workflows/{one['id']}")["track_record"]
            print(
                f"  task {one['id']}  {one['name']:32} so far {record['finished']:2} replayed, "
                f"{record['healed']} healed, {record['refused']} refused",
                flush=True,
            )


async def show(daemon: Daemon, site: Site, *, seconds: float, runs: int) -> None:
    spool = daemon.folder / "spool"
    with Client(daemon.url, token="", agent="reference", timeout=5, spool=spool) as client:
        async with chromium() as browser:
            demo = Demo(daemon, site, client)
            for design, share, story in _PHASES:
                site.design = design
                print(f"\n{story}", flush=True)
                await demo.work(browser, seconds=share * seconds, runs=round(share * runs))


def main() -> None:
    parser = argparse.ArgumentParser("python -m examples.demo", description="Watch agents learn a site.")
    parser.add_argument("--seconds", type=float, default=360, help="the longest that the agents work")
    parser.add_argument("--runs", type=int, default=108, help="the most runs that they make")
    parser.add_argument("--stay", action="store_true", help="keep the console up afterwards, until Ctrl-C")
    options = parser.parse_args()
    print("Starting Kafka and the daemon in a temporary folder. The first start downloads Kafka.", flush=True)
    with temporary_daemon() as daemon, serving() as site:
        print(f"The console is at {daemon.url}/ and the shop at {site.url}/", flush=True)
        asyncio.run(show(daemon, site, seconds=options.seconds, runs=options.runs))
        if options.stay:
            print(f"\nThe console stays at {daemon.url}/ until you press Ctrl-C.", flush=True)
            while True:
                time.sleep(60)
    print("\nAll has been stopped and removed. To keep the console up: python -m examples.demo --stay")


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        raise SystemExit(130) from None
