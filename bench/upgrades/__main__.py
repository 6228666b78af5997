"""python -m bench.upgrades [APP...]: memory through a real upgrade. It installs both releases from PyPI."""

import argparse
import json
import os
import signal
import tempfile
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import BinaryIO

from awmd_client import Client
from bench.replay.hand import Hand
from bench.replay.manner import Manner
from bench.replay.scripts import run_plainly
from bench.replay.stage import Stage
from bench.replay.tasks import Kind
from bench.upgrades.application import Upgradable
from bench.upgrades.mlflow import MLflow
from bench.upgrades.notebook import Notebook
from bench.upgrades.report import history_of, report
from bench.upgrades.turns import Turn, start, still_works, take_turn
from bench.upgrades.wagtail import Wagtail
from tests.client.servers import live_app
from tests.support.app import App

APPLICATIONS = {"wagtail": Wagtail, "notebook": Notebook, "mlflow": MLflow}


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m bench.upgrades", description=__doc__)
    add = parser.add_argument
    add("applications", nargs="*", metavar="APP", help=f"of {', '.join(APPLICATIONS)}. By default, all")
    add("--kinds", nargs="+", metavar="KIND", help="run only these kinds of task")
    add("--check-scripts", action="store_true", help="run only the plain scripts and their checks")
    add("--out", type=Path, default=Path(__file__).parents[1] / "results" / "upgrades", help="a folder")
    options = parser.parse_args()
    options.applications = options.applications or list(APPLICATIONS)
    if unknown := set(options.applications) - APPLICATIONS.keys():
        parser.error(f"no application is called {min(unknown)}: choose from {', '.join(APPLICATIONS)}")
    known = [kind.name for name in options.applications for kind in APPLICATIONS[name].kinds]
    if unknown := set(options.kinds or ()) - set(known):
        parser.error(f"no kind is called {min(unknown)}: choose from {', '.join(known)}")
    return options


def check_scripts(application: Upgradable, kinds: Sequence[Kind]) -> None:
    """With no part of awmd. A detour must not alter what a script changes."""
    for release in ("old", "new"):
        with application.served_by(release) as stage:
            for kind in kinds:
                cases = application.cases(kind)
                last = [run_plainly(stage, case) for case in cases][-1]
                hand = Hand(stage.visit(), manner=Manner(slip=True))
                application.wander(hand)
                cases[-1].kind.script(hand, **cases[-1].inputs)
                if (changes := stage.tables().changes_since(stage.seeded)) != last.changes:
                    raise RuntimeError(f"after a detour, {kind.name} made other changes: {changes}")
                print(f"{release} {kind.name}: {last.seconds:.1f} s", *last.changes, sep="\n  ", flush=True)


class Trial:
    """The real judge, inducer, store and API, with no broker between them, so that no run waits for one."""

    def __init__(self, application: Upgradable, kinds: Sequence[Kind], daemon: App, client: Client) -> None:
        self._application, self._kinds, self._daemon, self._client = application, kinds, daemon, client
        self._told: set[str] = set()

    def run(self) -> tuple[list[Turn], list[Turn], dict[str, bool]]:
        """The runs on each release, and whether the upgrade broke each kind's workflow."""
        application, kinds = self._application, self._kinds
        with application.served_by("old") as stage:
            before = self._turns(stage)
        with application.served_by("new") as stage:
            cases = [application.cases(kind)[0] for kind in kinds]
            runs = [(case, start(self._client, application, case)) for case in cases]
            broken = {
                case.kind.name: not still_works(stage, case, run)
                for case, run in runs
                if run.memory.workflows
            }
            return before, self._turns(stage), broken

    def _turns(self, stage: Stage) -> list[Turn]:
        """The kinds take turns."""
        turns = []
        for number, cases in enumerate(zip(*map(self._application.cases, self._kinds), strict=True)):
            for case in cases:
                turns.append(take_turn(stage, self._application, self._client, case, number))
                events = self._daemon.get("/v1/events", limit=100)["events"]
                turns[-1].events = [one for one in reversed(events) if one["id"] not in self._told]
                self._told.update(one["id"] for one in events)
            print(f"Round {number + 1} on the {self._application.release} release is done", flush=True)
        return turns


def measure(application: Upgradable, kinds: Sequence[Kind], out: Path) -> str:
    name, folder = application.package, application.folder
    with (
        live_app(folder / "awmd.db") as daemon,
        Client(daemon.url, agent="script", timeout=60, spool=folder / "spool") as client,
        (out / f"{name}.jsonl").open("wb") as saved,
    ):
        _keep_runs(daemon, saved)
        before, after, broken = Trial(application, kinds, daemon, client).run()
    record = {"broken": broken, "before": list(map(asdict, before)), "after": list(map(asdict, after))}
    (out / f"{name}.json").write_text(json.dumps(record, indent=1))
    histories = [history_of(kind.name, before, after, broken.get(kind.name)) for kind in kinds]
    return report(f"{name} {application.version('old')} to {application.version('new')}", histories)


def _keep_runs(daemon: App, file: BinaryIO) -> None:
    learn = daemon.send

    async def send(runs: Sequence[bytes], stamp: bytes) -> None:
        file.writelines(run.strip() + b"\n" for run in runs)
        await learn(runs, stamp)

    daemon.send = send


def main(options: argparse.Namespace) -> None:
    for name in [name for name in os.environ if name.startswith("AWMD_")]:
        del os.environ[name]
    options.out.mkdir(parents=True, exist_ok=True)
    for name in options.applications:
        kinds = [kind for kind in APPLICATIONS[name].kinds if not options.kinds or kind.name in options.kinds]
        with tempfile.TemporaryDirectory(prefix="awmd-upgrade-") as folder:
            application = APPLICATIONS[name](Path(folder))
            if options.check_scripts:
                check_scripts(application, kinds)
            elif kinds:
                print(f"\n{measure(application, kinds, options.out)}\n", flush=True)
    if not options.check_scripts:
        print(f"Every run, and what came of it, is in {options.out}.")


if __name__ == "__main__":
    # The servers have process groups of their own, and only an orderly exit stops them.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    main(_options())
