"""python -m bench.replay [APP...]: whole tasks with no model. It needs `.ci/install-tools applications`."""

import argparse
import json
import logging
import os
import signal
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import product
from pathlib import Path

from bench.replay.application import Application, application_named, application_names
from bench.replay.arms import remembering
from bench.replay.references import References
from bench.replay.report import report
from bench.replay.scripts import check_scripts
from bench.replay.stage import Stage, staged
from bench.replay.stagehand import stagehand
from bench.replay.tampering import Tamper, tampered_goals
from bench.replay.tasks import Case, Kind, near_misses
from bench.replay.teaching import first_runs, taught_runs
from bench.replay.trial import ARMS, Trial
from bench.replay.trials import run_trial

_GOALS = ("fresh", "near", "tampered")


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m bench.replay", description=__doc__)
    add, names = parser.add_argument, application_names()
    add("applications", nargs="*", metavar="APP", help=f"of {', '.join(names)}. By default, all")
    add("--kinds", nargs="+", metavar="KIND", help="teach and try only these kinds of task")
    add("--arms", nargs="*", choices=ARMS, default=("wording", "inputs", "cache"), help="none only teaches")
    add("--runs", nargs="+", type=int, choices=(1, 2, 3), default=[3], help="taught runs to learn from (3)")
    add("--goals", nargs="+", choices=_GOALS, default=_GOALS, help="which to try")
    add("--fresh", type=int, metavar="N", help="at most so many fresh goals of a kind")
    add("--near", type=int, metavar="N", help="near misses for each application")
    add("--tampered", type=int, metavar="N", help="tampered goals for each application")
    add("--seeds", nargs="+", type=int, metavar="N", help="of the tampered goals, only these")
    add("--reuse", action="store_true", help="keep the taught runs and the right changes of last time")
    add("--check-scripts", action="store_true", help="run only the scripts and their checks")
    add("--out", type=Path, default=Path(__file__).parents[1] / "results" / "replay", help="a folder")
    options = parser.parse_args()
    options.applications = options.applications or names
    if unknown := set(options.applications) - set(names):
        parser.error(f"no application is called {', '.join(sorted(unknown))}")
    known = [kind.name for name in options.applications for kind in application_named(name).kinds]
    if unknown := set(options.kinds or ()) - set(known):
        parser.error(f"no kind is called {', '.join(sorted(unknown))}: choose from {', '.join(known)}")
    return options


def _goals(
    application: type[Application], arm: str, runs: int, options: argparse.Namespace
) -> Iterator[tuple[Case, Tamper | None]]:
    for kind in application.kinds if "fresh" in options.goals else ():
        for case in kind.cases("fresh")[: options.fresh]:
            # One run has taught only the first wording.
            yield case.in_wording(0) if runs == 1 else case, None
    if "near" in options.goals:
        count = application.near_miss_count if options.near is None else options.near
        for case in near_misses(application.kinds, application.untrue, count):
            # A caller who names the task has left nothing to mistake it for, but its inputs.
            if arm in ("wording", "cache") or case.sort in ("missing", "needless"):
                yield case, None
    if "tampered" in options.goals:
        count = application.tampered_count if options.tampered is None else options.tampered
        for case, tamper in tampered_goals(application, count):
            if not options.seeds or tamper.seed in options.seeds:
                yield case, tamper


def _measure(name: str, stage: Stage, kinds: Sequence[Kind], options: argparse.Namespace) -> Iterator[Trial]:
    application, taught = stage.application, []
    if not options.arms or not all(arm.startswith("stagehand") for arm in options.arms):
        taught = taught_runs(stage, kinds, options.out / f"{name}.taught.jsonl", options.reuse)
    references = References(stage, options.out / f"{name}.changes.json", options.reuse)
    for runs, arm_name in product(options.runs, options.arms):
        with (
            stagehand(arm_name, stage, kinds, runs)
            if arm_name.startswith("stagehand")
            else remembering(arm_name, application, first_runs(taught, runs), runs)
        ) as arm:
            for case, tamper in _goals(type(application), arm_name, runs, options):
                if case.kind in kinds:
                    trial = run_trial(stage, references, arm, case, tamper)
                    print(trial, flush=True)
                    yield trial


def main(options: argparse.Namespace) -> None:
    for name in [name for name in os.environ if name.startswith("AWMD_")]:
        del os.environ[name]
    # It would warn of every taught run, which the daemon is meant not to take.
    logging.getLogger("awmd_client").setLevel(logging.ERROR)
    options.out.mkdir(parents=True, exist_ok=True)
    totalled, unsound = [], []
    for name in options.applications:
        application = application_named(name)
        kinds = [kind for kind in application.kinds if not options.kinds or kind.name in options.kinds]
        if not kinds:
            continue
        with staged(application) as stage:
            if options.check_scripts:
                unsound += [] if check_scripts(stage, kinds) else [name]
            elif trials := list(_measure(name, stage, kinds, options)):
                records = [{**asdict(trial), "succeeded": trial.succeeded} for trial in trials]
                (options.out / f"{name}.json").write_text(json.dumps(records, indent=1))
                print(f"\n{report(name, trials)}\n", flush=True)
                totalled += [trial for trial in trials if application.is_real or trial.sort == "tampered"]
            if stage.outside_requests:
                print("These requests to other hosts were blocked:", *sorted(stage.outside_requests))
    if totalled and len(options.applications) > 1:
        print(f"{report('all', totalled)}\n")
    if unsound:
        raise SystemExit(f"Scripts failed in {', '.join(unsound)}.")
    if not options.check_scripts:
        print(f"The trials and the taught runs are in {options.out}.")


if __name__ == "__main__":
    # The servers have process groups of their own, and only an orderly exit stops them.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    main(_options())
