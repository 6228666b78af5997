"""Endless runs with fresh ids and values."""

import json
import lzma
import random
import string
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import cycle
from typing import Any

from tests.support.corpus import CORPUS
from tests.support.writes import recorded

# These stand in a template where each run gets a word and a site of its own.
FRESH, SITE = "qfreshq", "qsiteq"

VERBS = """approve archive assign cancel close compare copy delete export flag import lock merge move print
publish refund reject rename renew restore share split tag verify"""
NOUNS = """account address album article booking budget campaign category comment contact contract coupon
course customer device document event folder group invoice issue lead lesson license meeting message order
page payment policy product project quote report review shipment supplier survey task ticket"""


def fresh_word(chance: random.Random) -> str:
    return "".join(chance.choices(string.ascii_lowercase, k=9))


@cache
def templates() -> list[tuple[str, bytes]]:
    """The site and the JSON of each WebArena run."""
    with lzma.open(CORPUS / "webarena.jsonl.xz") as lines:
        return [(run["site"], _template(run)) for run in map(json.loads, lines)]


def corpus_runs(seed: int, sites: Sequence[str] = ()) -> Iterator[bytes]:
    """The corpus over and over, on its own sites or spread over `sites`."""
    chance = random.Random(seed)
    while True:
        for own, template in chance.sample(templates(), len(templates())):
            yield _filled(template, chance.choice(sites) if sites else own, chance)


def one_task_a_site(seed: int, sites: Sequence[str]) -> Iterator[bytes]:
    """Each site in turn repeats one of ten successes, which are taken from each tenth of them by size."""
    successes = sorted((one for _, one in templates() if json.loads(one)["outcome"]["success"]), key=len)
    tasks = [successes[len(successes) * (2 * tenth + 1) // 20] for tenth in range(10)]
    chance = random.Random(seed)
    for site, task in cycle(zip(sites, cycle(tasks))):
        yield _filled(task, site, chance)


def without_pages(message: bytes) -> bytes:
    run = json.loads(message)
    for moment in (*run["steps"], run.get("final") or {}):
        moment.pop("page", None)
    return json.dumps(run).encode()


def with_writes(message: bytes) -> bytes:
    """As if a recorder had seen its last step post what was entered on that page."""
    run = json.loads(message)
    return json.dumps(recorded(run) if run["steps"] else run).encode()


def routines() -> list[tuple[str, str]]:
    """A thousand, whose goals share their words as those of one site do."""
    return [(verb, noun) for verb in VERBS.split() for noun in NOUNS.split()]


def routine_run(site: str, verb: str, noun: str, value: str) -> dict[str, Any]:
    def step(action: str, role: str, name: str, typed: str | None = None) -> dict[str, Any]:
        url = f"https://{site}.example/{noun}/{verb}"
        return {"action": action, "target": {"role": role, "name": name}, "value": typed, "url": url}

    steps = [
        step("click", "link", f"{noun} list"),
        step("click", "button", f"{verb} a {noun}"),
        step("fill", "textbox", f"Which {noun} to {verb}", value),
        step("click", "button", f"Yes, {verb} this {noun}"),
    ]
    goal = f"{verb} the {noun} {value}"
    # Without a name of its own, its noun would be learned as a value of another routine.
    named = {"id": value, "site": site, "goal": goal, "task": f"{verb}_{noun}"}
    return named | {"steps": steps, "outcome": {"success": True}}


def _filled(template: bytes, site: str, chance: random.Random) -> bytes:
    return template.replace(SITE.encode(), site.encode()).replace(FRESH.encode(), fresh_word(chance).encode())


def _template(run: dict[str, Any]) -> bytes:
    """Values that come from the goal are fresh, and so is one line of every page."""
    typed = {step["value"] for step in run["steps"] if step["action"] == "fill" and step.get("value")}
    for value in sorted(typed):
        if value in run["goal"]:
            run["goal"] = run["goal"].replace(value, f"{value} {FRESH}", 1)
            for step in run["steps"]:
                if step.get("value") == value:
                    step["value"] = f"{value} {FRESH}"
    for moment in (*run["steps"], run.get("final") or {}):
        if moment.get("page"):
            moment["page"] += f"\n\tStaticText '{FRESH}'"
    # Each site has a host of its own, or its workflows would be held for leading to another's.
    host = f"//{run['site'].replace('_', '-')}.example"
    return json.dumps(run | {"id": FRESH, "site": SITE}).replace(host, f"//{SITE}.example").encode()
