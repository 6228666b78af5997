"""What a run costs the inducer late in a site's life, and the bytes that it leaves in PostgreSQL."""

import random
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime
from itertools import islice
from multiprocessing import get_context

import psutil
from sqlalchemy import func, select

from awmd.cli.parts import Parts
from awmd.cli.settings import Settings
from awmd.core.model.evidence import JudgedRun
from awmd.pipeline.induce import Inducer
from awmd.store.store import Store
from awmd.stream.site_queues import MAX_BATCH
from bench.speed import workload
from bench.speed.rig import Figures, Rig

_SITE = "shopping_admin"
_EARLY, _LATE, _WINDOW = 10_000, 100_000, 5000
_VERSION_TABLES = ("versions", "revisions", "revision_sources", "memberships", "events")


def cost_by_history(rig: Rig) -> Figures:
    """The judge keeps nothing between runs, so each template is judged once."""
    judge = Parts(Settings(store=rig.location)).judge()
    judged = [
        judge.judge(template, datetime.now(UTC)).model_copy(update={"fingerprint": workload.FRESH})
        for site, template in workload.templates()
        if site == _SITE
    ]
    # A process of its own, whose memory holds nothing but the inducer.
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_measure, rig.location, [run.model_dump_json() for run in judged]).result()


def _measure(location: str, templates: list[str]) -> Figures:
    parts = Parts(Settings(store=location))
    inducer, runs, behind, figures = parts.inducer(), _fresh(templates), 0, {}
    for name, history in (("early", _EARLY), ("late", _LATE)):
        _learn(inducer, islice(runs, history - behind))
        started, spent = time.perf_counter(), time.process_time()
        _learn(inducer, islice(runs, _WINDOW))
        figures[f"ms a run, {name}"] = (time.perf_counter() - started) * 1000 / _WINDOW
        figures[f"CPU ms a run, {name}"] = (time.process_time() - spent) * 1000 / _WINDOW
        figures[f"resident MB, {name}"] = psutil.Process().memory_info().rss / 1e6
        behind = history + _WINDOW
    site = parts.store.sites.get("default", workload.SITE)
    return figures | {
        "ratio of time": figures["ms a run, late"] / figures["ms a run, early"],
        "ratio of CPU": figures["CPU ms a run, late"] / figures["CPU ms a run, early"],
        "ratio of memory": figures["resident MB, late"] / figures["resident MB, early"],
        "versions": site.stable,
        "workflows": site.workflows,
        "bytes a run": _bytes(parts.store, "runs") / site.summary.runs,
        "bytes a version": _bytes(parts.store, *_VERSION_TABLES) / site.stable,
        "MB of learning state": _bytes(parts.store, "ledger_entries") / 1e6,
        "kB a judged run": sum(map(len, templates)) / len(templates) / 1000,
    }


def _fresh(templates: list[str]) -> Iterator[JudgedRun]:
    chance = random.Random(3)
    while True:
        for template in chance.sample(templates, len(templates)):
            run = JudgedRun.model_validate_json(template.replace(workload.FRESH, workload.fresh_word(chance)))
            yield run.model_copy(update={"received_at": datetime.now(UTC)})


def _learn(inducer: Inducer, runs: Iterator[JudgedRun]) -> None:
    while batch := list(islice(runs, MAX_BATCH)):
        inducer.learn(batch)


def _bytes(store: Store, *tables: str) -> int:
    """With their indexes."""
    with store.database.read() as connection:
        return sum(connection.scalar(select(func.pg_total_relation_size(table))) for table in tables)
