"""What a run costs the inducer late in a site's life, and the bytes that it leaves in PostgreSQL."""

import gc
import json
import random
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime
from itertools import islice
from multiprocessing import get_context

import psutil
from sqlalchemy import func, select

from awmd.cli import collector
from awmd.cli.parts import Parts
from awmd.cli.settings import Settings
from awmd.core.model.evidence import JudgedRun
from awmd.pipeline.induce import Inducer
from awmd.store.schema import metadata
from awmd.store.store import Store
from awmd.stream.site_queues import MAX_BATCH
from bench.speed import workload
from bench.speed.rig import Figures, Rig

_SITE = "shopping_admin"
_VERSION_TABLES = ("versions", "revisions", "revision_sources", "memberships", "events")
_WORDS_IN_GOAL = 8

Traffic = Callable[[list[str]], Iterator[JudgedRun]]


def cost_by_history(rig: Rig) -> Figures:
    return _apart(rig, _fresh, early=10_000, window=5000)


def cost_of_diverse_runs(rig: Rig) -> Figures:
    return _apart(rig, _diverse, early=400, window=384)


def _apart(rig: Rig, traffic: Traffic, early: int, window: int) -> Figures:
    """The judge keeps nothing between runs, so each template is judged once."""
    judge = Parts(Settings(store=rig.location)).judge()
    judged = [
        judge.judge(template, datetime.now(UTC)).model_copy(update={"fingerprint": workload.FRESH})
        for site, template in workload.templates()
        if site == _SITE
    ]
    templates = [run.model_dump_json() for run in judged]
    # A process of its own, whose memory holds nothing but the inducer.
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_measure, rig.location, templates, traffic, early, window).result()


def _measure(location: str, templates: list[str], traffic: Traffic, early: int, window: int) -> Figures:
    # As in the daemon.
    gc.set_threshold(collector.THRESHOLD_FOR_LEARNING)
    gc.freeze()
    parts = Parts(Settings(store=location))
    inducer, runs, behind, figures = parts.inducer(), traffic(templates), 0, {}
    for name, history in (("early", early), ("late", 10 * early)):
        _learn(inducer, islice(runs, history - behind))
        # Or a short window would by chance pay for the objects of thousands of earlier runs.
        gc.collect()
        started, spent = time.perf_counter(), time.process_time()
        _learn(inducer, islice(runs, window))
        figures[f"ms a run, {name}"] = (time.perf_counter() - started) * 1000 / window
        figures[f"CPU ms a run, {name}"] = (time.process_time() - spent) * 1000 / window
        figures[f"resident MB, {name}"] = psutil.Process().memory_info().rss / 1e6
        behind = history + window
    site = parts.store.sites.get("default", workload.SITE)
    return figures | {
        "ratio of time": figures["ms a run, late"] / figures["ms a run, early"],
        "ratio of CPU": figures["CPU ms a run, late"] / figures["CPU ms a run, early"],
        "ratio of memory": figures["resident MB, late"] / figures["resident MB, early"],
        "versions": site.stable,
        "versions a run": site.stable / site.summary.runs,
        "workflows": site.workflows,
        "bytes a run": _bytes(parts.store, "runs") / site.summary.runs,
        "bytes a version": _bytes(parts.store, *_VERSION_TABLES) / site.stable,
        "MB of learning state": _bytes(parts.store, "ledger_entries") / 1e6,
        "bytes a run, in all": _bytes(parts.store, *metadata.tables) / site.summary.runs,
        "kB a judged run": sum(map(len, templates)) / len(templates) / 1000,
    }


def _fresh(templates: list[str]) -> Iterator[JudgedRun]:
    chance = random.Random(3)
    while True:
        for template in chance.sample(templates, len(templates)):
            run = JudgedRun.model_validate_json(template.replace(workload.FRESH, workload.fresh_word(chance)))
            yield run.model_copy(update={"received_at": datetime.now(UTC)})


def _diverse(templates: list[str]) -> Iterator[JudgedRun]:
    """Each run is a task of its own: a new goal in the site's words, and a last control that is new."""
    chance = random.Random(12)
    words = [word for one in templates for word in json.loads(one)["goal"].split() if word.isalpha()]
    for run in _fresh(templates):
        if not (last := next((step for step in reversed(run.steps) if step.name), None)):
            continue
        name = f"{chance.choice(words)} {workload.fresh_word(chance)}"
        typed = [step.value for step in run.steps if step.value and step.value in run.goal]
        goal = " ".join([*chance.choices(words, k=_WORDS_IN_GOAL), name, *dict.fromkeys(typed)])
        yield _renamed(run, (last.role, last.name), name).model_copy(update={"goal": goal})


def _renamed(run: JudgedRun, control: tuple[str, str], name: str) -> JudgedRun:
    """In its steps and on its pages."""
    fields = run.model_dump()
    for step in fields["steps"]:
        if (target := step["target"]) and (target["role"], target["name"]) == control:
            target["name"] = name
    for page in fields["pages"]:
        page["controls"] = [(one[0], name) if one == control else one for one in page["controls"]]
    return JudgedRun.model_validate(fields)


def _learn(inducer: Inducer, runs: Iterator[JudgedRun]) -> None:
    while batch := list(islice(runs, MAX_BATCH)):
        inducer.learn(batch)


def _bytes(store: Store, *tables: str) -> int:
    """With their indexes."""
    with store.database.read() as connection:
        return sum(connection.scalar(select(func.pg_total_relation_size(table))) for table in tables)
