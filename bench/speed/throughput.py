"""Runs a second from a backlog in Kafka into PostgreSQL, beside a bare loop over the same messages."""

import json
import statistics
import time
from collections.abc import Iterable
from itertools import islice

import cramjam
import psutil
import uvloop
from aiokafka import AIOKafkaConsumer

from awmd.stream.topics import MAX_MESSAGE_BYTES
from bench.speed import workload
from bench.speed.rig import Figures, Rig, cpu_seconds
from tests.support.model_server import ModelServer

_RUNS = 6000
_WARM_UP = 500
_RUNS_TO_KNOW, _RUNS_AN_ARM = 4, 3000
_MODEL_SECONDS, _MODEL_CALLS = 2, 256


def without_model(rig: Rig) -> Figures:
    return _from_a_backlog(rig, workload.corpus_runs(1))


def with_recorded_writes(rig: Rig) -> Figures:
    return _from_a_backlog(rig, map(workload.with_writes, workload.corpus_runs(1)))


def _from_a_backlog(rig: Rig, runs: Iterable[bytes]) -> Figures:
    rig.produce(islice(runs, _RUNS))
    bare_before = uvloop.run(_bare_loop(rig, "before"))
    with rig.role("inducer") as inducer, rig.role("judge") as judge:
        spent = [cpu_seconds(judge), cpu_seconds(inducer)]
        rate = rig.time_to_store(_WARM_UP, _RUNS)
        figures = {
            f"{name} {what}": figure
            for name, role, before in zip(("judge", "inducer"), (judge, inducer), spent, strict=True)
            for what, figure in (
                ("CPU ms a run", (cpu_seconds(role) - before) * 1000 / _RUNS),
                ("resident MB", psutil.Process(role.process.pid).memory_info().rss / 1e6),
            )
        }
    bare = statistics.mean((bare_before, uvloop.run(_bare_loop(rig, "after"))))
    sample = list(islice(workload.corpus_runs(1), len(workload.templates())))
    return figures | {
        "runs a second": rate,
        "bare loop, runs a second": bare,
        "ratio": rate / bare,
        "kB a run": statistics.mean(map(len, sample)) / 1000,
        "kB a run in zstd": statistics.mean(len(cramjam.zstd.compress(run)) for run in sample) / 1000,
    }


def over_quiet_sites(rig: Rig) -> Figures:
    """The same runs over 10 sites and over 1,000. In both, a site has one task, and knows it already.

    The last figure is not like those: over 1,000 sites, nearly every run of the corpus is a new task.
    """
    arms = {
        "10 sites": (workload.one_task_a_site(10, _sites("few", 10)), _WARM_UP),
        "1,000 sites": (workload.one_task_a_site(13, _sites("quiet", 1000)), _RUNS_TO_KNOW * 1000),
        "1,000 sites, new tasks": (workload.corpus_runs(11, _sites("new", 1000)), 1000),
    }
    figures, stored = {}, 0
    for name, (runs, unmeasured) in arms.items():
        first, stored = stored + unmeasured, stored + unmeasured + _RUNS_AN_ARM
        with rig.role("inducer") as inducer:
            rig.produce(islice(runs, unmeasured))
            with rig.role("judge"):
                rig.wait_until_stored(first)
            # Only now, or the judge would be through with them before the inducer came to them.
            rig.produce(islice(runs, _RUNS_AN_ARM))
            with rig.role("judge") as judge:
                found = rig.between(first + _RUNS_AN_ARM // 10, stored, judge=judge, inducer=inducer)
        figures |= {f"{name}: {what}": figure for what, figure in found.items()}
    return figures | {"ratio": figures["1,000 sites: runs a second"] / figures["10 sites: runs a second"]}


def with_slow_model(rig: Rig) -> Figures:
    return _judged_by_model(rig, workload.corpus_runs(2))


def with_slow_model_and_no_pages(rig: Rig) -> Figures:
    """Pages cost processor time, which on a small machine runs out before the calls do."""
    return _judged_by_model(rig, map(workload.without_pages, workload.corpus_runs(2)))


def _judged_by_model(rig: Rig, runs: Iterable[bytes]) -> Figures:
    """The model judges every run. It is scripted: this measures how many calls are kept in flight."""
    rig.produce(islice(runs, _RUNS))
    with ModelServer(delay=_MODEL_SECONDS) as model:
        settings = model.environment | {"judge_mode": "model", "model_concurrency": _MODEL_CALLS}
        with rig.role("inducer") as inducer, rig.role("judge", **settings) as judge:
            # The last calls have none behind them, so they say nothing of the steady rate.
            figures = rig.between(2 * _MODEL_CALLS, _RUNS - 2 * _MODEL_CALLS, judge=judge, inducer=inducer)
    permitted = _MODEL_CALLS / _MODEL_SECONDS
    return figures | {
        "permitted": permitted,
        "ratio": figures["runs a second"] / permitted,
        "calls a run": model.calls("judge") / _RUNS,
        "most calls at once": model.most_at_once,
    }


async def _bare_loop(rig: Rig, group: str) -> float:
    """Parses each message, forwards its bytes, and commits once Kafka holds them."""
    consumer = AIOKafkaConsumer(
        rig.topics.runs.name,
        bootstrap_servers=rig.options.kafka,
        group_id=f"{rig.options.topic_prefix}.{group}",
        auto_offset_reset="earliest",
        enable_auto_commit=False,
        fetch_max_bytes=MAX_MESSAGE_BYTES,
    )
    done, marks = 0, []
    async with consumer, rig.producer() as producer:
        while done < _RUNS:
            for records in (await consumer.getmany(timeout_ms=1000, max_records=256)).values():
                for record in records:
                    site = json.loads(record.value)["site"]
                    # Nothing reads this topic here, and it takes messages of the same size.
                    await producer.send(rig.topics.dead_letters.name, record.value, site.encode())
                done += len(records)
            await producer.flush()
            await consumer.commit()
            if done >= _WARM_UP:
                marks.append((done, time.monotonic()))
    (first, started), (last, ended) = marks[0], marks[-1]
    return (last - first) / (ended - started)


def _sites(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{number}" for number in range(count)]
