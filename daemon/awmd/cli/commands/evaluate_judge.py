"""`eval judge`: how good the judge is on runs whose outcome is known."""

import asyncio
import hashlib
import heapq
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from awmd.cli.commands.intake import GoalFlag, Paths
from awmd.cli.reading import Reading
from awmd.cli.terminal import counted, say, say_json, say_table
from awmd.core.model.errors import Invalid
from awmd.core.model.runs import Run

if TYPE_CHECKING:
    from awmd.pipeline.judge_scoring import Report, Score


def judge(
    paths: Paths,
    sample: Annotated[
        int | None, typer.Option(min=1, help="Judge this many runs only: a random few, the same each time.")
    ] = None,
    goal: GoalFlag = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")] = False,
) -> None:
    """Measure the judge on runs that have an outcome, which it is not shown. Nothing is learned."""
    # No verdict depends on the site.
    reading = Reading(paths, "any", goal, None)
    runs: Iterable[Run] = _labelled(reading)
    if sample:
        runs = heapq.nsmallest(sample, runs, key=lambda run: hashlib.sha256(run.key.encode()).digest())
    report = asyncio.run(_measure(runs))
    if not report.runs:
        raise Invalid("no run has an outcome, so there is nothing to measure the judge against")
    if as_json:
        say_json(report.model_dump())
    else:
        show(report)
    reading.finish()


def _labelled(reading: Reading) -> Iterator[Run]:
    seen = set()
    for found in reading:
        if found.run.outcome and (key := (found.run.namespace, found.run.key)) not in seen:
            seen.add(key)
            yield found.run.model_copy(update={"site": "any"})


async def _measure(runs: Iterable[Run]) -> "Report":
    from awmd.cli.parts import Parts
    from awmd.cli.settings import Settings
    from awmd.pipeline.judge_scoring import JudgeScoring
    from awmd.telemetry import logs

    settings = Settings.read()
    logs.configure(settings)
    # The store holds the daily budget, which these calls count against too.
    async with Parts(settings) as parts:
        return await JudgeScoring(settings, parts.model).run(runs)


def show(report: "Report") -> None:
    say(f"{counted(report.runs, 'run')} with an outcome, of which {report.successes:,} succeeded")
    say_table(
        (
            "judge",
            "passed",
            "precision (95% interval)",
            "recall",
            "successes rejected",
            "abstained",
            "to model",
        ),
        map(_row, report.scores),
    )
    if not report.model:
        say("No model was measured: set AWMD_MODEL.")
        return
    calls = counted(report.model_calls, "call")
    sent, received = report.input_tokens / report.runs, report.output_tokens / report.runs
    say(f"Model: {report.model}, with prompt {report.prompt_version}")
    say(f"Cost: {calls}; a run takes {sent:,.0f} tokens in, {received:,.0f} out")


def _row(score: "Score") -> tuple[object, ...]:
    interval = score.precision_interval
    return (
        score.judge,
        score.passed,
        f"{score.precision:.1%} ({interval[0]:.0%} to {interval[1]:.0%})" if interval else "-",
        "-" if score.recall is None else f"{score.recall:.1%}",
        score.successes_rejected,
        score.abstentions,
        score.runs_sent_to_model,
    )
