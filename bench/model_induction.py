"""Memory with a model's changes and without them, on the public WebArena runs.

    python -m bench.model_induction FOLDER [--learn SITE] [--sheet]

`--learn` needs AWMD_MODEL. It learns a site's runs among the file's first 60% into a store in FOLDER, and has
the model work on them. Once all three are there, they are scored as `bench.recall` scores the file's own
order. `--sheet` prints 30 workflows of each memory, drawn at random and shuffled, for a reader to judge.
"""

import argparse
import asyncio
import copy
import json
import random
from collections.abc import Iterator, Sequence
from functools import cache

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

SHEET_SIZE, SHEET_SEED = 30, 1


class Stored:
    """The stored memory, with the methods by which `Order` scores one."""

    def __init__(self, folder: str, names: Sequence[str]) -> None:
        self._sites = {}
        for name in names:
            store = Store(f"{folder}/{name}.db")
            with store.database.read() as connection:
                self._sites[name] = store.sites.load(connection, "default", name)
        self._index = cache(lambda name: Index(self._sites[name].stable.workflows.values()))

    def serve(self, run: JudgedRun) -> Selection:
        records = records_of(self._sites[run.site].ledger)
        return self._index(run.site).select(Query(run.goal), RetrievalOptions(), records)

    def sources(self, run: JudgedRun, workflow: Workflow) -> list[str]:
        sources = candidates_of(self._sites[run.site])[workflow.id].sources
        return [one.run for one in sources if one.basis != "none" or workflow.origin != "model"]

    def sites(self) -> Iterator[list[Workflow]]:
        for site in self._sites.values():
            yield [one for one in site.stable.workflows.values() if one.kind == "workflow"]


async def learn(folder: str, corpus: Corpus, site: str) -> None:
    async with Parts(Settings.read(store=f"{folder}/{site}.db", judge_audit_share=0)) as parts:
        offline = Offline(parts.store, parts.judge(), parts.inducer())
        for run in corpus.runs[: int(len(corpus.runs) * 0.6)]:
            if run["site"] == site:
                await offline.add(Run.from_document(run))
        await offline.finish(parts.model_induction())
        print(parts.model.tally)


def figures(order: Order) -> dict[str, object]:
    templates = json.loads((SHARED / "corpus" / "webarena-templates.json").read_text())
    served = [one for selection in order.served.values() for one in selection.workflows]
    tokens = sum(estimate_tokens(selection.text) for selection in order.served.values())
    return {
        "workflows": sum(map(len, order.memory.sites())),
        **order.scores()["awmd"],
        "tokens a served step": round(tokens / sum(len(one.shown.steps) for one in served), 1),
        **order.arguments(templates),
    }


def sheet(orders: dict[str, Order]) -> Iterator[dict[str, object]]:
    chance, drawn = random.Random(SHEET_SEED), []
    for memory, order in orders.items():
        sites = zip(order.learned, order.memory.sites(), strict=True)
        known = sorted(((site, one) for site, all in sites for one in all), key=lambda pair: pair[1].id)
        drawn += [(memory, *pair) for pair in chance.sample(known, SHEET_SIZE)]
    for memory, site, workflow in chance.sample(drawn, len(drawn)):
        judged = orders[memory].corpus.judged
        runs = orders[memory].memory.sources(judged[orders[memory].learned[site][0]["id"]], workflow)
        yield {
            "memory": memory,
            "text": block(workflow, "text"),
            "goals": [judged[id].goal for id in runs[:4]],
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--learn", metavar="SITE")
    parser.add_argument("--sheet", action="store_true")
    arguments = parser.parse_args()
    corpus = Corpus("webarena")
    if arguments.learn:
        asyncio.run(learn(arguments.folder, corpus, arguments.learn))
        return
    mined = Order(corpus, seed=0)
    written = copy.copy(mined)
    written.memory = Stored(arguments.folder, list(mined.learned))  # type: ignore[assignment]
    written.served = {run["id"]: written.memory.serve(corpus.judged[run["id"]]) for run in written.tests}
    orders = {"mined": mined, "with the model": written}
    rows = (
        sheet(orders)
        if arguments.sheet
        else ({"memory": name} | figures(one) for name, one in orders.items())
    )
    print("\n".join(map(json.dumps, rows)))


if __name__ == "__main__":
    main()
