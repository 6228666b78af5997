"""python -m bench.upgrades [APP...]: memory through a real upgrade. It installs both releases from PyPI."""

import argparse
import json
import os
import signal
import tempfile
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from bench.replay.manner import ROUTES, manner_of
from bench.replay.references import References
from bench.replay.scripts import run_plainly
from bench.replay.stage import Stage
from bench.replay.tasks import Kind
from bench.upgrades.application import RUNS_TAUGHT, Upgradable
from bench.upgrades.comparison import compare, record
from bench.upgrades.learning import Learning, learning_from
from bench.upgrades.mlflow import MLflow
from bench.upgrades.notebook import Notebook
from bench.upgrades.probing import probe
from bench.upgrades.report import History, letter, report
from bench.upgrades.superset import Superset
from bench.upgrades.turns import Turn, take_turn
from bench.upgrades.wagtail import Wagtail

APPLICATIONS = {"wagtail": Wagtail, "notebook": Notebook, "mlflow": MLflow, "superset": Superset}


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m bench.upgrades", description=__doc__)
    add = parser.add_argument
    add("applications", nargs="*", metavar="APP", help=f"of {', '.join(APPLICATIONS)}. By default, all")
    add("--kinds", nargs="+", metavar="KIND", help="run only these kinds of task")
    add("--reuse", action="store_true", help="keep the right changes that were found earlier today")
    add("--check-scripts", action="store_true", help="run only the scripts and their checks")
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
    """With no part of awmd. A goal's script must make the same changes by every route."""
    for release in ("old", "new"):
        with application.served_by(release) as stage:
            for kind in kinds:
                case, manners = application.cases(kind)[0], range(len(ROUTES))
                first, *others = (run_plainly(stage, case, manner_of(kind.name, one)) for one in manners)
                if unlike := [one.changes for one in others if one.changes != first.changes]:
                    raise RuntimeError(f"{kind.name} changed {first.changes}, and in another manner {unlike}")
                print(f"{release} {kind.name}: {first.seconds:.1f} s", *first.changes, sep="\n  ", flush=True)
            if stage.outside_requests:
                print("These requests to other hosts were blocked:", *sorted(stage.outside_requests))


def measure(application: Upgradable, kinds: Sequence[Kind], out: Path, reuse: bool) -> str:
    name, store = application.package, application.folder / "awmd.db"

    def take_turns(stage: Stage, learning: Learning, taught: int) -> dict[str, list[Turn]]:
        """The kinds take turns."""
        references = References(stage, out / f"{name}.{application.release}.changes.json", reuse)
        turns: dict[str, list[Turn]] = {kind.name: [] for kind in kinds}
        for number, cases in enumerate(zip(*map(application.cases, kinds), strict=True)):
            for case in cases:
                turn = take_turn(stage, learning, references, case, number, is_taught=number < taught)
                turns[turn.kind].append(turn)
                note = turn.stop or (number >= taught and turn.why_not) or ""
                print(application.release, letter(turn), turn.goal, note and f"| {note}", flush=True)
        return turns

    with learning_from(application, store, out / f"{name}.jsonl") as learning:
        with application.served_by("old") as stage:
            old = [record(stage, learning, application.compared_case(kind)) for kind in kinds]
            before = take_turns(stage, learning, RUNS_TAUGHT)
            changed_before = probe(stage, store).changes
        with application.served_by("new") as stage:
            new = [record(stage, learning, application.compared_case(kind)) for kind in kinds]
            probed = probe(stage, store)
            probed.changes.extend(changed_before)
            after = take_turns(stage, learning, 0)
    histories = [
        History(kind.name, before[kind.name], after[kind.name], change)
        for kind, change in zip(kinds, map(compare, old, new), strict=True)
    ]
    results = {"tasks": list(map(asdict, histories)), "prober": asdict(probed)}
    (out / f"{name}.json").write_text(json.dumps(results, indent=1))
    return report(f"{name} {application.version('old')} to {application.version('new')}", histories, probed)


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
                print(f"\n{measure(application, kinds, options.out, options.reuse)}\n", flush=True)
    if not options.check_scripts:
        print(f"Every run, and what came of it, is in {options.out}.")


if __name__ == "__main__":
    # The servers have process groups of their own, and only an orderly exit stops them.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    main(_options())
