"""Memory with a model's words and sub-routines and without them, on the public WebArena runs.

    python -m bench.model_induction FOLDER [--learn] [--sheet]

`--learn` needs AWMD_MODEL. It learns the file's first 60% into a store in FOLDER, and has the model work on
them. Without it, that store is scored as `bench.recall` scores the file's own order. `--sheet` prints 30
workflows of each memory, drawn at random and shuffled, for a reader to judge. Which memory each is from goes
into FOLDER/key.json.
"""

import argparse
import asyncio
import copy
import json
import random
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from awmd.cli.parts import Parts
from awmd.cli.settings import Settings
from awmd.core.model.evidence import JudgedRun
from awmd.core.model.runs import Run
from awmd.core.model.workflows import Workflow
from awmd.core.retrieval.budget import Selection
from awmd.core.retrieval.index import Index, Query, RetrievalOptions
from awmd.core.retrieval.rendering import block, estimate_tokens
from awmd.core.retrieval.replayable import records_of
from awmd.core.site.candidates import candidates_of
from awmd.pipeline.offline import Offline
from awmd.store.store import Store
from bench.recall import SHARED, Corpus, Order

SHEET_SIZE, SHEET_SEED = 30, 2


class Stored:
    """The stored memory, with the methods by which `Order` scores one."""

    def __init__(self, folder: str, names: Sequence[str]) -> None:
        store = Store(f"{folder}/store.db")
        with store.database.read() as connection:
            self._sites = {name: store.sites.load(connection, "default", name) for name in names}
        store.close()
        self._index = cache(lambda name: Index(self._sites[name].stable.workflows.values()))

    def serve(self, run: JudgedRun) -> Selection:
        records = records_of(self._sites[run.site].ledger)
        return self._index(run.site).select(Query(run.goal), RetrievalOptions(), records)

    def sources(self, run: JudgedRun, workflow: Workflow) -> list[str]:
        sources = candidates_of(self._sites[run.site])[workflow.id].sources
        return [one.run for one in sources]

    def sites(self) -> Iterator[list[Workflow]]:
        for site in self._sites.values():
            yield [one for one in site.stable.workflows.values() if one.kind == "workflow"]


async def learn(folder: str, corpus: Corpus) -> None:
    async with Parts(Settings.read(store=f"{folder}/store.db", judge_audit_share=0)) as parts:
        offline = Offline(parts.store, parts.judge(), parts.inducer())
        for run in corpus.runs[: int(len(corpus.runs) * 0.6)]:
            await offline.add(Run.from_document(run))
        await offline.finish(parts.model_induction())
        if trouble := offline.totals.model_trouble or offline.totals.defects:
            raise SystemExit(f"the model's work is unfinished: {trouble}")
        print(parts.model.tally, f"{offline.totals.model_changes} changes")


def figures(order: Order) -> dict[str, object]:
    templates = json.loads((SHARED / "corpus" / "webarena-templates.json").read_text())
    served = [one for selection in order.served.values() for one in selection.workflows]
    tokens = sum(estimate_tokens(selection.text) for selection in order.served.values())
    return {
        "workflows": sum(map(len, order.memory.sites())),
        "sub-routines": sum(one.is_part for site in order.memory.sites() for one in site),
        **order.scores()["awmd"],
        "tokens a served step": round(tokens / sum(len(one.shown.steps) for one in served), 1),
        **order.arguments(templates),
    }


def sheet(orders: dict[str, Order], sites: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each workflow's memory, and its text with its runs' goals. `sites` are in the order first met."""
    chance, drawn = random.Random(SHEET_SEED), []
    for memory, order in orders.items():
        known = [(site, one) for site, all in zip(sites, order.memory.sites(), strict=True) for one in all]
        known.sort(key=lambda pair: (pair[1].id, pair[0]))
        drawn += [(memory, *pair) for pair in chance.sample(known, SHEET_SIZE)]
    for memory, site, workflow in chance.sample(drawn, len(drawn)):
        judged = orders[memory].corpus.judged
        runs = orders[memory].memory.sources(
            next(run for run in judged.values() if run.site == site), workflow
        )
        goals = list(dict.fromkeys(judged[id].goal for id in runs))[:4]
        about = "A sub-routine, cut from runs for" if workflow.is_part else "Learned from runs for"
        yield memory, "\n".join([block(workflow, "text"), f"{about}: {json.dumps(goals)}"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--learn", action="store_true")
    parser.add_argument("--sheet", action="store_true")
    arguments = parser.parse_args()
    corpus = Corpus("webarena")
    if arguments.learn:
        Path(arguments.folder).mkdir(parents=True, exist_ok=True)
        asyncio.run(learn(arguments.folder, corpus))
        return
    mined = Order(corpus, seed=0)
    written = copy.copy(mined)
    sites = dict.fromkeys(run["site"] for run in corpus.runs[: int(len(corpus.runs) * 0.6)])
    written.memory = Stored(arguments.folder, list(sites))  # type: ignore[assignment]
    written.served = {run["id"]: written.memory.serve(corpus.judged[run["id"]]) for run in written.tests}
    orders = {"no model": mined, "with the model": written}
    if not arguments.sheet:
        print("\n".join(json.dumps({"memory": name} | figures(one)) for name, one in orders.items()))
        return
    memories, texts = zip(*sheet(orders, list(sites)), strict=True)
    Path(arguments.folder, "key.json").write_text(json.dumps(dict(enumerate(memories, 1))))
    print("\n\n".join(f"# {number}\n{text}" for number, text in enumerate(texts, 1)))


if __name__ == "__main__":
    main()
