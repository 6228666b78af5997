"""Whole commands, each as a process."""

import json
import lzma
import sys
from collections.abc import Iterator
from pathlib import Path

from bench.interfaces.timing import Figure, of_command
from bench.speed.workload import routine_run, routines
from tests.support.corpus import CORPUS, ROOT
from tests.support.daemon import AWMD, Daemon

EXAMPLES = ROOT / "examples" / "runs.jsonl"
_QUERIES = (["sites"], ["memory", "shop", "--goal", "Cancel order 77"], ["workflow", "held", "shop"])
_BARE_REQUEST = "import sys, urllib.request; urllib.request.urlopen(sys.argv[1]).read()"


def corpus(name: str) -> bytes:
    return lzma.decompress((CORPUS / f"{name}.jsonl.xz").read_bytes())


def starts(folder: Path) -> Iterator[Figure]:
    """Beside the least that a command in Python could do: start, and ask the daemon once."""
    store = folder / "store.db"
    of_command([*AWMD, "learn", EXAMPLES], 1, store=store)
    with Daemon("serve", "api", store=store) as daemon:
        bare = (
            "a script of one request",
            of_command([sys.executable, "-c", _BARE_REQUEST, f"{daemon.url}/v1/sites"], 9),
        )
        for words in (["--version"], ["--help"]):
            yield Figure(f"awmd {words[0]}", of_command([*AWMD, *words], 5), *bare)
        for words in _QUERIES:
            yield Figure(
                f"awmd {words[0]}, at a daemon", of_command([*AWMD, *words], 5, url=daemon.url), *bare
            )
    for words in _QUERIES:
        yield Figure(f"awmd {words[0]}, on the store", of_command([*AWMD, *words], store=store), *bare)
    took = of_command([*AWMD, "learn", EXAMPLES], store=store)
    yield Figure("awmd learn, of 8 known runs", took, *bare)


def learning(folder: Path) -> Iterator[Figure]:
    """Beside the judge and the learner alone, in a process that has no command and no store."""
    of_command([*AWMD, "learn", EXAMPLES], 1, store=folder / "first.db")  # It leaves the bytecode.
    scattered = [routine_run(f"s{n % 200}", *routines()[0], f"v{n}x") for n in range(800)]
    for name, site, content in (
        ("WebShop", "webshop", corpus("webshop")),
        ("WorkArena", "servicenow", corpus("workarena")),
        ("WebArena", None, corpus("webarena")),
        ("200 sites in turn", None, "\n".join(map(json.dumps, scattered)).encode()),
    ):
        file, store = folder / f"{name}.jsonl", folder / f"{name}.db"
        file.write_bytes(content)
        alone = "the core alone", of_command([sys.executable, "-m", "bench.interfaces.core_alone", file], 1)
        yield Figure(f"awmd learn, {name}", of_command([*AWMD, "learn", file], 1, store=store), *alone)
        if site:  # Relearning takes one site, and so can be compared only where the file has no other.
            yield Figure(
                f"awmd relearn, {name}", of_command([*AWMD, "relearn", site], 1, store=store), *alone
            )
