"""python -m bench.replay [APP...]: whole tasks with no model. It needs `.ci/install-tools applications`."""

import argparse
import json
import logging
import os
import signal
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

from awmd_client import Client
from bench.replay.application import application_named, application_names
from bench.replay.report import report
from bench.replay.scripts import check_scripts, run_plainly
from bench.replay.stage import Stage, staged
from bench.replay.tasks import Kind, near_misses
from bench.replay.teaching import learn, taught_runs
from bench.replay.trials import ARMS, Trial, Trials
from tests.support.daemon import Daemon

APPLICATIONS = {name: application_named(name) for name in application_names()}


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m bench.replay", description=__doc__)
    add = parser.add_argument
    add("applications", nargs="*", metavar="APP", help=f"of {', '.join(APPLICATIONS)}. By default, all")
    add("--kinds", nargs="+", metavar="KIND", help="teach and try only these kinds of task")
    add("--arms", nargs="*", choices=ARMS, default=ARMS, help="with none, it only teaches")
    add("--goals", nargs="+", choices=("fresh", "near"), default=("fresh", "near"), help="which to try")
    add("--reuse", action="store_true", help="keep the runs that were taught last time")
    add("--check-scripts", action="store_true", help="run only the plain scripts and their checks")
    add("--out", type=Path, default=Path(__file__).parents[1] / "results" / "replay", help="a folder")
    options = parser.parse_args()
    options.applications = options.applications or list(APPLICATIONS)
    if unknown := set(options.applications) - APPLICATIONS.keys():
        parser.error(f"no application is called {', '.join(sorted(unknown))}")
    known = [kind.name for name in options.applications for kind in APPLICATIONS[name].kinds]
    if unknown := set(options.kinds or ()) - set(known):
        parser.error(f"no kind is called {', '.join(sorted(unknown))}: choose from {', '.join(known)}")
    return options


def _measure(name: str, stage: Stage, kinds: Sequence[Kind], options: argparse.Namespace) -> list[Trial]:
    folder = stage.application.folder
    with Daemon("serve", "api", store=folder / "empty.db") as daemon:
        runs = taught_runs(stage, kinds, daemon.url, options.out / f"{name}.taught.jsonl", options.reuse)
    for arm in set(options.arms) - {"cache"}:
        learn(runs, arm, options.out / f"{name}.{arm}.jsonl", folder / "awmd.db")
    with Daemon("serve", "api", store=folder / "awmd.db") as daemon, ExitStack() as closing:
        clients = {
            arm: closing.enter_context(Client(daemon.url, namespace=arm, timeout=30, spool=folder / arm))
            for arm in options.arms
        }
        return _try_goals(stage, kinds, Trials(stage, clients, runs), options)


def _try_goals(
    stage: Stage, kinds: Sequence[Kind], trials: Trials, options: argparse.Namespace
) -> list[Trial]:
    results, application = [], stage.application
    for kind in kinds if "fresh" in options.goals and options.arms else ():
        if options.reuse:  # Or the script alone would meet cold caches.
            run_plainly(stage, kind.cases("taught")[0])
        for case in kind.cases("fresh"):
            reference = run_plainly(stage, case)
            results += [trials.run(arm, case, reference) for arm in options.arms]
        print(f"Tried {kind.name}", flush=True)
    for case in near_misses(application.kinds, application.untrue, application.near_miss_count):
        if "near" in options.goals and case.kind in kinds:
            # A caller who names the task has left nothing to mistake it for.
            results += [trials.run(arm, case) for arm in options.arms if arm != "inputs"]
    return results


def main(options: argparse.Namespace) -> None:
    for name in [name for name in os.environ if name.startswith("AWMD_")]:
        del os.environ[name]
    # It would warn of every taught run, which the daemon is meant not to take.
    logging.getLogger("awmd_client").setLevel(logging.ERROR)
    options.out.mkdir(parents=True, exist_ok=True)
    everything = []
    for name in options.applications:
        kinds = [kind for kind in APPLICATIONS[name].kinds if not options.kinds or kind.name in options.kinds]
        with staged(APPLICATIONS[name]) as stage:
            if options.check_scripts:
                check_scripts(stage, kinds)
            elif trials := _measure(name, stage, kinds, options):
                records = [{**asdict(trial), "succeeded": trial.succeeded} for trial in trials]
                (options.out / f"{name}.json").write_text(json.dumps(records, indent=1))
                print(f"\n{report(name, trials)}\n", flush=True)
                everything += trials
            if stage.outside_requests:
                print("These requests to other hosts were blocked:", *sorted(stage.outside_requests))
    if everything and len(options.applications) > 1:
        print(f"{report('all', everything)}\n")
    if not options.check_scripts:
        print(f"The trials and the taught runs are in {options.out}.")


if __name__ == "__main__":
    # The servers have process groups of their own, and only an orderly exit stops them.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    main(_options())
