"""A round of the prober on each release, and what that did to the application's data."""

import asyncio
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from structlog.testing import capture_logs

from awmd.browser.logins import login_file
from awmd.pipeline.probe import ProbeOptions, Prober
from bench.replay.stage import Stage
from tests.support.app import running_app


@dataclass(frozen=True)
class Round:
    # By workflow, the result of each look.
    results: dict[str, list[str]]
    changes: list[str]


def probe(stage: Stage, store: Path) -> Round:
    """On a copy of the store, so that what it finds is no help to the first replays.

    The second round keeps the copy, since a miss counts only where the prober has found the control before.
    """
    application = stage.application
    logins, copy = application.folder / "logins", application.folder / "probed.db"
    if not copy.exists():
        with closing(sqlite3.connect(store)) as source, closing(sqlite3.connect(copy)) as target:
            source.backup(target)
    stage.visit().context.storage_state(path=login_file(logins, "default", application.host))
    # As root, Chromium has no sandbox. The pages are the benchmark's own.
    options = ProbeOptions(probe_logins=logins, probe_needs_sandbox=False, probe_interval=1)

    def run() -> None:
        with running_app(copy) as daemon:
            daemon.policy(application.host, probe_origins=[application.url])
            asyncio.run(Prober(daemon.parts.editor, options).probe_due())

    # This thread's event loop is the stage's.
    with capture_logs() as lines, ThreadPoolExecutor(1) as thread:
        thread.submit(run).result()
    results: dict[str, list[str]] = {}
    for line in lines:
        if line["event"] == "probed":
            results.setdefault(line["workflow"], []).append(line["result"])
    if not results:  # Or it would pass for having changed nothing.
        raise RuntimeError(f"the prober looked at nothing: {lines}")
    return Round(results, stage.tables().changes_since(stage.seeded))
