"""Agents that read memory, and an operator who rolls sites back, all through the faults."""

import asyncio
import itertools
from contextlib import suppress

import httpx2

from bench.faults.fleet import Fleet, Replica
from bench.faults.journal import Reading, Rollback
from bench.faults.traffic import SITES
from bench.faults.waiting import until

READ_EVERY_SECONDS = 0.2


async def keep_reading(fleet: Fleet, api: Replica) -> None:
    journal, last, served = fleet.journal, dict[str, Reading](), set[tuple[int, str]]()
    for site in itertools.cycle(SITES):
        await asyncio.sleep(READ_EVERY_SECONDS)
        process = api.daemon.process.pid
        try:
            answer = await fleet.http.get(f"{api.daemon.url}/v1/memory", params={"site": site})
            fault = None if answer.is_success else answer.text
        except httpx2.TransportError as error:
            fault = repr(error)
        if fault:
            if api.wanted and api.daemon.process.pid == process and (process, site) in served:
                journal.unserved.append(f"{api.name} did not serve {site}: {fault}")
            continue
        memory = answer.json()
        served.add((process, site))
        journal.counts.update({"memory served": 1, "memory served stale": int(memory["stale"])})
        revisions = frozenset(one["revision"] for one in memory["workflows"])
        pitfalls = frozenset(one["id"] for one in memory["pitfalls"])
        reading = Reading(site, memory["version"], revisions, pitfalls)
        if reading != last.get(site):
            last[site] = reading
            journal.readings.setdefault(api.name, []).append(reading)


async def roll_back(fleet: Fleet, site: str) -> None:
    """To the site's first version, which takes out what it has learned since."""

    async def acknowledged() -> bool:
        for api in fleet.running("api"):
            with suppress(httpx2.HTTPError):
                url = f"{api.daemon.url}/v1/sites/{site}"
                if (await fleet.http.get(url)).raise_for_status().json()["version"] > 1:
                    answer = (await fleet.http.post(f"{url}/rollback", json={"to": 1})).raise_for_status()
                    # One that changes nothing makes no version, as when an answer was lost.
                    if (version := answer.json()["version"]) != answer.json()["undo"]:
                        fleet.journal.rollbacks.append(Rollback(site, 1, version))
                    return True
        return False

    await until(f"a rollback of {site}", acknowledged)
