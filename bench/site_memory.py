"""The memory that sites take in an inducer, against the estimate by which its cache is bounded."""

import gc
import json
import lzma
import random
import tempfile
import tracemalloc
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path

from prometheus_client import REGISTRY

from awmd.cli.parts import Parts
from awmd.cli.settings import Settings
from awmd.core.model.evidence import JudgedRun
from bench.speed import workload
from tests.support.corpus import CORPUS


def measure(runs: Iterable[bytes], location: str) -> dict[str, int]:
    """`held` is what Python frees when the inducer that learned the runs is dropped."""
    parts = Parts(Settings(store=location, inducer_cache_mb=10**6))
    judge, inducer = parts.judge(), parts.inducer()
    tracemalloc.start()
    judged = (judge.judge(run, datetime.now(UTC)) for run in runs)
    for _, batch in groupby((run for run in judged if isinstance(run, JudgedRun)), lambda run: run.site):
        inducer.learn(list(batch))
    with_sites = _traced()
    del inducer
    held = with_sites - _traced()
    tracemalloc.stop()
    sites, _ = parts.store.sites.page(None)
    stored = sum(parts.store.sites.stored_bytes("default", [site.name for site in sites]).values())
    parts.store.close()
    estimate = int(REGISTRY.get_sample_value("awmd_cached_site_bytes") or 0)
    return {"sites": len(sites), "stored": stored, "held": held, "estimate": estimate}


def routine_runs(sites: int, routines: int) -> Iterator[bytes]:
    chance = random.Random(1)
    for site in range(sites):
        for verb, noun in chance.sample(workload.routines(), routines):
            yield json.dumps(
                workload.routine_run(f"s{site}", verb, noun, workload.fresh_word(chance))
            ).encode()


def _traced() -> int:
    gc.collect()
    return tracemalloc.get_traced_memory()[0]


def main() -> None:
    cases = {"one run a site": routine_runs(100, 1), "300 routines": routine_runs(1, 300)}
    for name in ("mind2web", "webarena", "webshop"):
        if (path := CORPUS / f"{name}.jsonl.xz").exists():
            cases[name] = iter(lzma.decompress(path.read_bytes()).splitlines()[:300])
    print("| runs | sites | stored kB | held kB | estimated kB | held / estimated |\n" + "| --- " * 6 + "|")
    for name, runs in cases.items():
        with tempfile.TemporaryDirectory() as folder:
            found = measure(runs, str(Path(folder, "store.db")))
        sizes = " | ".join(f"{found[size] / 1000:,.0f}" for size in ("stored", "held", "estimate"))
        print(
            f"| {name} | {found['sites']} | {sizes} | {found['held'] / found['estimate']:.2f} |", flush=True
        )


if __name__ == "__main__":
    main()
