"""How well memory anticipates the public runs, how well it reads arguments, and what a run and a goal cost.

usage: python -m bench.recall

The corpus and its scorer, recall.py, are read from ../shared. The first 60% of each file is learned.
"""

import json
import lzma
import runpy
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from typing import Any

from awmd.core.induction.miner import Miner, MiningOptions
from awmd.core.learner import LearningOptions
from awmd.core.matching.steps import plain
from awmd.core.model.evidence import JudgedRun
from awmd.core.model.runs import parse_run
from awmd.core.model.workflows import Workflow
from awmd.core.retrieval.index import Index, RetrievalOptions
from awmd.core.site.site import Site
from awmd.pipeline.judge import JudgeOptions
from awmd.pipeline.replay import Replay

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
Row = dict[str, Any]


class Corpus:
    def __init__(self, name: str) -> None:
        self.name = name
        self._scorer = runpy.run_path(str(SHARED / "recall.py"))
        with lzma.open(SHARED / "corpus" / f"{name}.jsonl.xz") as file:
            self._lines = file.readlines()
        self._cut = int(len(self._lines) * 0.6)
        self._learned = defaultdict[str, list[Row]](list)
        for run in self._usable(self._lines[: self._cut]):
            self._learned[run["site"]].append(run)
        self._tests = [run for run in self._usable(self._lines[self._cut :]) if self._learned[run["site"]]]
        self._replay = Replay(JudgeOptions(), LearningOptions(), RetrievalOptions())
        self.judged = [self._replay.judge(parse_run(line)) for line in self._lines]

    def _usable(self, lines: list[bytes]) -> list[Row]:
        runs = map(json.loads, lines)
        return [
            run
            for run in runs
            if run["outcome"]["success"] and len(self._scorer["targeted"](run["steps"])) > 1
        ]

    def rows(self, templates: Row) -> Iterator[Row]:
        """Scored through `awmd learn` and the HTTP route, beside the nearest whole runs."""
        groups = {"all": self._tests}
        if self._tests[0]["id"] in templates:
            known = {templates[run["id"]]["template"] for runs in self._learned.values() for run in runs}
            groups["seen"] = [run for run in self._tests if templates[run["id"]]["template"] in known]
            groups["unseen"] = [run for run in self._tests if run not in groups["seen"]]
        slotted = {site: list(map(self._scorer["with_slots"], runs)) for site, runs in self._learned.items()}
        with self._scorer["daemon"]([sys.executable, "-m", "awmd"], self._lines[: self._cut]) as serve:
            memories: dict[str, Callable[[Row], object]] = {
                "nearest runs, with slots": lambda run: self._scorer["nearest"](
                    slotted[run["site"]], run["goal"]
                ),
                "awmd": serve,
            }
            for group, tests in groups.items():
                for name, memory in memories.items():
                    row = {"corpus": self.name, "templates": group, "memory": name, "runs": len(tests)}
                    yield row | self._scorer["score"](memory, self._learned, tests)
        if "seen" in groups:
            yield self.arguments({run["id"] for run in groups["seen"]}, templates)

    def arguments(self, ids: set[str], templates: Row) -> Row:
        """Of the first workflow served: its arguments that are true ones, and the typed ones that it has."""
        for run in self.judged[: self._cut]:
            self._replay.learn(run)
        given = right = typed = found = 0
        for run in (run for run in self.judged if run.id in ids):
            true = {plain(str(value)) for value in templates[run.id]["arguments"].values()}
            read = {
                plain(value)
                for one in self._replay.serve(run).workflows[:1]
                for value in one.arguments.values()
            }
            entered = true & {plain(step.value) for step in run.steps if step.value}
            given, right = given + len(read), right + len(read & true)
            typed, found = typed + len(entered), found + len(entered & read)
        shares = {"right": round(right / given, 3), "typed": typed, "found": round(found / typed, 3)}
        return {"corpus": self.name, "arguments": given} | shares


def milliseconds(work: Callable[..., object], *arguments: object) -> float:
    """Of processor time, so that other work on the machine counts for little."""
    started = time.thread_time()
    work(*arguments)
    return (time.thread_time() - started) * 1000


def costs(runs: list[JudgedRun]) -> Row:
    """Every run of both files goes to one site, and then comes again under new ids."""
    miner = Miner(Site("default", "all"), MiningOptions())
    workflows: dict[str, Workflow | None] = {}

    def learn(run: JudgedRun) -> None:
        workflows.update({proposal.id: proposal.workflow for proposal in miner.learn(run)})

    passes = []
    for number in range(10):
        again = [
            run.model_copy(update=dict.fromkeys(("id", "fingerprint"), f"{run.id}-{number}")) for run in runs
        ]
        passes.append(round(median(milliseconds(learn, run) for run in again), 2))
    stored = list(filter(None, workflows.values()))
    copies = [one.revised(id=f"{one.id}-2") for one in stored[: max(1000 - len(stored), 0)]]
    index, options = Index(stored + copies), RetrievalOptions()
    selects = [milliseconds(index.select, run.goal, None, None, options, {}) for run in runs * 2][len(runs) :]
    return {
        "workflows": len(stored + copies),
        "new run, ms": passes[0],
        "known run, ms": passes[-1],
        "select, ms": round(median(selects), 2),
    }


def main() -> None:
    if not (SHARED / "recall.py").exists():
        raise SystemExit("the public corpus is not beside this checkout: no ../shared/recall.py")
    templates = json.loads((SHARED / "corpus" / "webarena-templates.json").read_text())
    corpora = [Corpus("webarena"), Corpus("mind2web")]
    rows = [row for corpus in corpora for row in corpus.rows(templates)]
    rows.append(costs([run for corpus in corpora for run in corpus.judged]))
    print("\n".join(map(json.dumps, rows)))
    (ROOT / "bench" / "results").mkdir(exist_ok=True)
    (ROOT / "bench" / "results" / "recall.json").write_text(json.dumps(rows, indent=1))


if __name__ == "__main__":
    main()
