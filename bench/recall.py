"""How well memory anticipates the public runs, and how well it reads arguments.

usage: python -m bench.recall [FILE...]      the corpus files to score, by name; the default is all

The corpus and its scorer, recall.py, are read from ../shared. The first 60% of a file is learned, in each of
the scorer's three orders, in this process. `../shared/recall.py FILE --awmd awmd` does the same over HTTP.
"""

import json
import lzma
import random
import runpy
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from awmd.core.learner import LearningOptions
from awmd.core.model.runs import parse_run
from awmd.core.model.steps import WorkflowStep
from awmd.core.retrieval.index import RetrievalOptions
from awmd.core.retrieval.rendering import estimate_tokens, role_as_written
from awmd.core.text.words import plain
from awmd.pipeline.judge import JudgeOptions
from awmd.pipeline.replay import Replay

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
FILES = ("webarena", "webshop", "mind2web", "workarena")
ORDERS = 3
Row = dict[str, Any]


class Corpus:
    def __init__(self, name: str) -> None:
        self.name = name
        self.scorer = runpy.run_path(str(SHARED / "recall.py"))
        with lzma.open(SHARED / "corpus" / f"{name}.jsonl.xz") as file:
            lines = file.readlines()
        self.runs = [json.loads(line) for line in lines]
        judge = _memory().judge
        self.judged = {run["id"]: judge(parse_run(line)) for run, line in zip(self.runs, lines, strict=True)}

    def usable(self, runs: Sequence[Row]) -> list[Row]:
        targeted = self.scorer["targeted"]
        return [run for run in runs if run["outcome"]["success"] and len(targeted(run["steps"])) > 1]


class Order:
    """A corpus in one order, of which the first part has been learned."""

    def __init__(self, corpus: Corpus, seed: int) -> None:
        runs = random.Random(seed).sample(corpus.runs, len(corpus.runs)) if seed else corpus.runs
        cut = int(len(runs) * 0.6)
        self.corpus, self.memory = corpus, _memory()
        for run in runs[:cut]:
            self.memory.learn(corpus.judged[run["id"]])
        self.learned = defaultdict[str, list[Row]](list)
        for run in corpus.usable(runs[:cut]):
            self.learned[run["site"]].append(run)
        self.tests = [run for run in corpus.usable(runs[cut:]) if self.learned[run["site"]]]
        self.served = {run["id"]: self.memory.serve(corpus.judged[run["id"]]) for run in self.tests}

    def scores(self) -> dict[str, Row]:
        scorer = self.corpus.scorer
        slotted = {site: list(map(scorer["with_slots"], runs)) for site, runs in self.learned.items()}
        memories: dict[str, Callable[[Row], object]] = {
            "nearest runs, with slots": lambda run: scorer["nearest"](slotted[run["site"]], run["goal"]),
            "awmd": lambda run: [
                list(map(_as_served, one.shown.steps)) for one in self.served[run["id"]].workflows
            ],
        }
        return {name: scorer["score"](memory, self.learned, self.tests) for name, memory in memories.items()}

    def arguments(self, templates: Row) -> Counter[str]:
        """Of the first workflow served for goals whose template has been seen."""
        template_of = {id: one["template"] for id, one in templates.items()}
        known = {template_of[run["id"]] for runs in self.learned.values() for run in runs}
        counts = Counter[str]()
        for run in (run for run in self.tests if template_of[run["id"]] in known):
            true = {plain(str(value)) for value in templates[run["id"]]["arguments"].values()}
            typed = true & {plain(step["value"]) for step in run["steps"] if step.get("value")}
            used = {plain(text) for step in run["steps"] for text in _texts_of(step) if text}
            counts.update(goals=1, typed=len(typed))
            for first in self.served[run["id"]].workflows[:1]:
                given = set(map(plain, first.arguments.values()))
                sources = self.memory.sources(self.corpus.judged[run["id"]], first.workflow)
                counts.update(
                    same_template=template_of[run["id"]] in map(template_of.get, sources),
                    filled=len(typed & given),
                    given=len(given),
                    given_as_the_template_has_it=len(given & true),
                    given_as_the_template_or_the_run_has_it=len(given & (true | used)),
                )
        return counts


def _as_served(step: WorkflowStep) -> Row:
    target = step.target and step.target.model_dump() | {"role": role_as_written(step.target.role)}
    return step.model_dump() | {"target": target}


def _texts_of(step: Row) -> tuple[str | None, str | None]:
    return step.get("value"), (step.get("target") or {}).get("name")


def _memory() -> Replay:
    return Replay(JudgeOptions(), LearningOptions(), RetrievalOptions())


def rows(corpus: Corpus, templates: Row) -> Iterator[Row]:
    orders = [Order(corpus, seed) for seed in range(ORDERS)]
    scores = [order.scores() for order in orders]
    for name, row in scores[0].items():
        means = {key: round(fmean(one[name][key] for one in scores), 3) for key in row}
        yield {"corpus": corpus.name, "memory": name} | means
    served = [selection for order in orders for selection in order.served.values()]
    steps = sum(len(one.shown.steps) for selection in served for one in selection.workflows)
    tokens = sum(estimate_tokens(selection.text) for selection in served)
    yield {"corpus": corpus.name, "tokens a served step": round(tokens / steps, 1)}
    if corpus.runs[0]["id"] in templates:
        yield {"corpus": corpus.name} | sum((order.arguments(templates) for order in orders), Counter())


def main() -> None:
    if not (SHARED / "recall.py").exists():
        raise SystemExit("the public corpus is not beside this checkout: no ../shared/recall.py")
    templates = json.loads((SHARED / "corpus" / "webarena-templates.json").read_text())
    corpora = [Corpus(name) for name in sys.argv[1:] or FILES]
    results = [row for corpus in corpora for row in rows(corpus, templates)]
    print("\n".join(map(json.dumps, results)))
    (ROOT / "bench" / "results").mkdir(exist_ok=True)
    (ROOT / "bench" / "results" / "recall.json").write_text(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
