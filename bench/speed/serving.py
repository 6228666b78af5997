"""`GET /v1/memory` on a site with a thousand workflows that is still learning, beside an empty route."""

import json
import random
import time
from collections.abc import Iterator
from http.client import HTTPConnection
from urllib.parse import urlencode

from bench.speed import workload
from bench.speed.rig import Figures, Rig, percentile
from tests.support.daemon import eventually

_SITE = "large"
_REQUESTS = 10_000
_RUNS_A_SECOND = 50
# One run in this many is a routine that the site has not seen, and so makes a version.
_NEW_EVERY = 25


def memory_latency(rig: Rig) -> Figures:
    chance, routines = random.Random(4), workload.routines()
    with rig.role("api") as api, rig.role("judge"), rig.role("inducer", max_workflows=2000):
        api.send([workload.routine_run(_SITE, *one, workload.fresh_word(chance)) for one in routines])
        eventually(lambda: api.runs_counted() == len(routines), timeout=600)
        before = api.get(f"/v1/sites/{_SITE}")
        if before["workflows"] != len(routines):
            raise RuntimeError(f"{len(routines)} routines made {before['workflows']} workflows")
        connection, memory, empty, served = HTTPConnection("127.0.0.1", api.port), [], [], 0
        _timed(connection, f"/v1/memory?site={_SITE}&goal=warm")
        with rig.load(_learning(), _RUNS_A_SECOND):
            # In turns, so that both meet the same disturbances. No goal is asked twice.
            for verb, noun in chance.choices(routines, k=_REQUESTS):
                query = urlencode({"site": _SITE, "goal": f"{verb} the {noun} {workload.fresh_word(chance)}"})
                seconds, answer = _timed(connection, f"/v1/memory?{query}")
                memory.append(seconds * 1000)
                served += f"Which {noun} to {verb}".encode() in answer
                empty.append(_timed(connection, "/healthz")[0] * 1000)
        after = api.get(f"/v1/sites/{_SITE}")
    return {
        "workflows": before["workflows"],
        "versions made meanwhile": after["version"] - before["version"],
        "share served the right workflow": served / _REQUESTS,
        **{f"memory p{which} ms": percentile(memory, which) for which in (50, 99)},
        **{f"empty route p{which} ms": percentile(empty, which) for which in (50, 99)},
        "ratio": percentile(memory, 99) / percentile(empty, 99),
    }


def _learning() -> Iterator[bytes]:
    chance, routines = random.Random(5), workload.routines()
    while True:
        verb, noun = chance.choice(routines)
        if chance.randrange(_NEW_EVERY) == 0:
            noun = workload.fresh_word(chance)
        yield json.dumps(workload.routine_run(_SITE, verb, noun, workload.fresh_word(chance))).encode()


def _timed(connection: HTTPConnection, path: str) -> tuple[float, bytes]:
    started = time.perf_counter()
    connection.request("GET", path)
    response = connection.getresponse()
    body = response.read()
    if response.status != 200:
        raise RuntimeError(f"{path} answered {response.status}")
    return time.perf_counter() - started, body
