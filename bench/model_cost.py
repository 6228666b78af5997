"""Model calls for each run, judge and inducer together, on unlabelled runs that repeat 100 task shapes.

    python -m bench.model_cost [--runs N]

A scripted server counts the calls. It says nothing about a model's quality.
"""

import argparse
import asyncio
import random
import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass

from awmd.cli.parts import Parts
from awmd.cli.settings import Settings
from awmd.core.model.runs import Run
from awmd.pipeline.offline import Offline
from awmd.telemetry import logs
from bench.shapes import TASKS, WRONG_BUTTONS, Task
from tests.support.model_server import ModelServer, Request, verdict

TARGET = 0.1
# The inducer asks the model this often, with whatever is new, and does not wait for a full batch.
_RUNS_BETWEEN_INDUCTIONS = 50


@dataclass(frozen=True)
class Cost:
    runs: int
    judge_calls: int
    induction_calls: int
    # Tasks for whose goal the right last step is served in the end.
    tasks_learned: int

    @property
    def calls_per_run(self) -> float:
        return (self.judge_calls + self.induction_calls) / self.runs


def _respond(request: Request) -> object:
    if request.purpose == "induce":
        ids = re.findall(r"(?m)^# Workflow (\S+)", request.text)
        said = {"change": "describe", "name": "do_task", "description": "Does one task."}
        return {"changes": [said | {"id": id} for id in ids]}
    return verdict("failure" if any(button in request.text for button in WRONG_BUTTONS) else "success")


async def measure(runs: int, tasks: Sequence[Task], failing: float = 0, wandering: float = 0) -> Cost:
    chance = random.Random(1)
    with ModelServer(_respond) as server, tempfile.TemporaryDirectory() as folder:
        async with Parts(Settings(store=f"{folder}/store.db", **server.options)) as parts:
            offline = Offline(parts.store, parts.judge(), parts.inducer())
            for number in range(1, runs + 1):
                goes_wrong, wanders = chance.random() < failing, chance.random() < wandering
                run = chance.choice(tasks).run(
                    f"run-{number}", chance, goes_wrong=goes_wrong, wanders=wanders
                )
                await offline.add(Run.from_document(run))
                if number % _RUNS_BETWEEN_INDUCTIONS == 0 or number == runs:
                    await offline.finish(parts.model_induction())
            if offline.totals.new != runs:
                raise RuntimeError(f"only {offline.totals.new} runs were recorded")
            return Cost(runs, server.calls("judge"), server.calls("induce"), _learned(parts, tasks))


def _learned(parts: Parts, tasks: Sequence[Task]) -> int:
    with parts.store.database.read() as connection:
        sites = [
            parts.store.sites.load(connection, "default", name) for name in {task.site for task in tasks}
        ]
    served = {
        (site.name, step.target.name)
        for site in sites
        for workflow in site.stable.workflows.values()
        for step in workflow.steps
        if step.target and workflow.kind == "workflow"
    }
    return sum((task.site, task.last_button) in served for task in tasks)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10_000)
    runs = parser.parse_args().runs
    logs.configure(logs.LogOptions(log_level="warning"))
    print(f"{runs:,} runs of {len(TASKS)} tasks. The target is at most {TARGET} calls a run.")
    print("| failing | with a detour | judge calls | induction calls | calls a run | tasks learned |")
    print("| --- | --- | --- | --- | --- | --- |")
    for failing, wandering in ((0, 0), (0.2, 0), (0.2, 0.2)):
        cost = asyncio.run(measure(runs, TASKS, failing, wandering))
        print(
            f"| {failing:.0%} | {wandering:.0%} | {cost.judge_calls} | {cost.induction_calls} "
            f"| {cost.calls_per_run:.3f} | {cost.tasks_learned} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
