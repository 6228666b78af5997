"""python -m examples.demo"""

import argparse
import asyncio
import itertools
import time
from statistics import mean

from playwright.async_api import Browser

from awmd_client import Client
from examples.agent import Agent, chromium, new_page
from examples.daemon import Daemon, temporary_daemon
from examples.demo.pages import REDESIGN
from examples.demo.site import Site, serving

_SITE = "shop"
_AGENTS = 3
_AGENT = Agent(max_steps=16, replays=True)
_RUNS_A_LINE = 12
_NEWS = ("drift", "retired", "repaired", "recovered", "auto_rollback")


class Demo:
    def __init__(self, daemon: Daemon, site: Site, client: Client) -> None:
        self._daemon, self._site, self._client = daemon, site, client
        self._numbers = itertools.count()
        self._batch: list[tuple[bool, int, int]] = []
        self._runs = 0
        self._told: set[object] = set()

    async def work(self, browser: Browser, *, seconds: float, runs: int) -> None:
        """A few agents at once, until either limit is reached."""
        deadline, turns = time.monotonic() + seconds, iter(range(runs))

        async def one_agent() -> None:
            page = await new_page(browser, viewport={"width": 640, "height": 400})
            while time.monotonic() < deadline and next(turns, None) is not None:
                number = next(self._numbers)
                shop = await self._site.open(page, number)
                async with await self._client.astart(shop.goal, site=_SITE, url=page.url) as run:
                    attempt = await _AGENT.attempt(page, run, seed=number)
                    attempt.report(run, success=shop.succeeded)
                self._batch.append((shop.succeeded, attempt.decisions, run.memory.version))
                if len(self._batch) == _RUNS_A_LINE:
                    self._print_batch()
            await page.context.close()

        await asyncio.gather(*(one_agent() for _ in range(_AGENTS)))
        if self._batch:
            self._print_batch()

    def _print_batch(self) -> None:
        successes, decisions, versions = zip(*self._batch, strict=True)
        first, self._runs, self._batch = self._runs + 1, self._runs + len(successes), []
        bar = "#" * round(2 * mean(decisions))
        print(
            f"runs {first:3}-{self._runs:<3}  success {mean(successes):4.0%}  "
            f"replayed {decisions.count(0) / len(decisions):4.0%}  memory v{max(versions):<3} "
            f"decisions {mean(decisions):4.1f} {bar}".rstrip(),
            flush=True,
        )
        self._print_news()

    def _print_news(self) -> None:
        events = self._daemon.call("GET", "/v1/events", site=_SITE)["events"]
        for event in reversed(events):
            if event["kind"] in _NEWS and event["id"] not in self._told:
                self._told.add(event["id"])
                about, reason = event["details"], event["reason"]
                named = reason.replace(about["workflow"], about["name"]) if "name" in about else reason
                print(f"    {event['kind']}: {named}", flush=True)


async def show(daemon: Daemon, site: Site, *, seconds: float, runs: int) -> None:
    """Each design gets half of either limit."""
    spool = daemon.folder / "spool"
    with Client(daemon.url, token="", agent="reference", timeout=5, spool=spool) as client:
        async with chromium() as browser:
            demo = Demo(daemon, site, client)
            print(f"\n{_AGENTS} agents start on four kinds of task, with an empty memory.")
            print("A decision is what would cost a model call. An explorer stands in for the model here.")
            print("A replay needs none. It sends a write only if that fits the ones of earlier successes.")
            await demo.work(browser, seconds=seconds / 2, runs=runs // 2)
            site.design = REDESIGN
            print("\nThe shop is redesigned: controls are renamed and moved, and a step is added.")
            await demo.work(browser, seconds=seconds / 2, runs=runs // 2)


def main() -> None:
    parser = argparse.ArgumentParser("python -m examples.demo", description="Watch agents learn a site.")
    parser.add_argument("--seconds", type=float, default=160, help="the longest that the agents work")
    parser.add_argument("--runs", type=int, default=120, help="the most runs that they make")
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
