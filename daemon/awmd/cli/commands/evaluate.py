"""`eval`: how well memory anticipates runs that it has not seen yet."""

from typing import TYPE_CHECKING, Annotated

import typer

from awmd.cli.commands.intake import GoalFlag, Paths, SiteFlag
from awmd.cli.reading import Reading
from awmd.cli.terminal import counted, say, say_json, say_table
from awmd.core.model.errors import Invalid

if TYPE_CHECKING:
    from awmd.core.evaluation import Report

_BAR_CHARS = 40


def memory(
    paths: Paths,
    site: SiteFlag = None,
    goal: GoalFlag = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
) -> None:
    """Replay runs in order, testing on each before learning from it. Uses no store and no model."""
    reading = Reading(paths, site, goal, None)
    report = _replay(reading)
    if as_json:
        say_json(report.model_dump())
    else:
        _show(report)
    reading.finish()


def _replay(reading: Reading) -> "Report":
    from awmd.cli.settings import Settings
    from awmd.core import evaluation
    from awmd.pipeline.replay import Replay

    settings = Settings.read()
    replay = Replay(settings, settings, settings)
    seen, trials = set(), []
    for found in reading:
        try:
            run = replay.judge(found.run)
        except Invalid as error:
            reading.refuse(found.where, error)
            continue
        if (run.namespace, run.id) not in seen:
            seen.add((run.namespace, run.id))
            served = [one.workflow for one in replay.serve(run).workflows]
            if trial := evaluation.trial(run, served, len(seen)):
                trials.append(trial)
            replay.learn(run)
    if not trials:
        raise Invalid("no run succeeded in two or more steps, so there is nothing to test memory on")
    return evaluation.report(len(seen), trials, list(replay.sites()))


def _show(report: "Report") -> None:
    runs, sites = counted(report.runs, "run"), counted(report.sites, "site")
    say(f"Replayed {runs} on {sites}, and tested {report.tested:,}")
    say_table(
        ("figure", "value", "meaning"),
        [
            ("workflows a site", report.workflows_per_site, "in service at the end"),
            ("coverage", f"{report.coverage:.2f}", "share of steps that served workflows anticipated"),
            ("overlap", f"{report.overlap:.2f}", "share of step pairs that repeat another workflow's"),
            ("utility", f"{report.utility:.2f}", "share of successes that took a served workflow whole"),
        ],
    )
    say()
    say_table(
        ("after runs", "utility", "coverage", "learning curve"),
        [
            (
                point.runs,
                f"{point.utility:.2f}",
                f"{point.coverage:.2f}",
                "#" * round(point.coverage * _BAR_CHARS),
            )
            for point in report.curve
        ],
    )
