"""False findings, false rollbacks and the time to a true one, by seeded simulation.

python -m bench.simulation [--runs N] [--seeds N]
"""

import argparse
import json
import statistics
from collections import Counter
from pathlib import Path
from typing import Literal

from awmd.core.model.policy import Policy
from awmd.core.model.workflows import Workflow
from bench.simulation_site import Fleet, World

Release = Literal["immediate", "canary"]

USUAL, HARMED = 0.8, 0.5
_RUNS_A_VERSION = 10
_ABSENT_TARGETS = 0.5
_GIVE_UP_AFTER = 600
_RESULTS = Path(__file__).parent / "results" / "simulation.json"


def _world(seed: int, release: Release) -> World:
    fleet = Fleet(guided=USUAL, unguided=USUAL, effect=lambda one: HARMED if "hasty" in one.name else None)
    return World(seed=seed, fleet=fleet, policy=Policy(release=release))


def revise(world: World, kind: str, **changes: str) -> Workflow | None:
    """Releases a revision as learning would, under the site's policy."""
    workflow = world.served_for(kind)
    if workflow:
        workflow = workflow.revised(origin="operator", **changes)
        world.release(workflow)
    return workflow


def quiet_site(seed: int, runs: int, release: Release) -> Counter[str]:
    """The events on a site that never changes, with a harmless version every few runs."""
    world = _world(seed, release)
    world.fleet.absent_targets = _ABSENT_TARGETS
    kinds = list(world.tasks)
    for turn in range(runs):
        world.play(1, world.random.choice(kinds))
        if world.random.random() < 1 / _RUNS_A_VERSION:
            revise(world, world.random.choice(kinds), description=f"Wording {turn}.")
    return Counter(event.kind for event in world.events) + Counter(versions=world.site.head.version)


def runs_until_rollback(seed: int, release: Release) -> int | None:
    """After 100 runs at the usual rate, how many are served a harmful revision. None if it stays."""
    world = _world(seed, release)
    for _ in range(100):
        world.play(3, "cancel", "product", "coupon")
    # Until the task's first workflow is out of its own canary, there is nothing to revise.
    while not (harmful := revise(world, "cancel", name="hasty_cancel")):
        world.play(3, "cancel", "product", "coupon")
    for turn in range(5 * _GIVE_UP_AFTER):
        world.play(3, "cancel", "product", "coupon")
        if turn % _RUNS_A_VERSION == 0:
            revise(world, "product", description=f"Wording {turn}.")
        served = world.servings[harmful.revision]
        if any(event.details["workflow"] == harmful.id for event in world.logged("auto_rollback")):
            return served
        if served >= _GIVE_UP_AFTER:
            break
    return None


def runs_until_finding(seed: int, fleet: Fleet) -> int | None:
    """How many runs of its task meet a renamed control before its workflow has a finding."""
    world = World(seed=seed, fleet=Fleet(guided=USUAL, unguided=USUAL, pages=fleet.pages, stops=fleet.stops))
    world.play(150, "cancel", "product", "coupon")
    world.change("Void", name="Strike out")
    world.fleet.unguided = fleet.unguided
    for runs in range(1, 100):
        world.play(3, "cancel", "product", "coupon")
        if world.logged("drift"):
            return runs
    return None


def _spread(counts: list[int | None]) -> dict[str, float]:
    """One that never came counts as the longest."""
    ordered = sorted(float("inf") if count is None else count for count in counts)
    ninetieth = ordered[len(ordered) * 9 // 10]
    return {
        "median": statistics.median(ordered),
        "p90": ninetieth,
        "never": counts.count(None),
        "of": len(counts),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--runs", type=int, default=50_000, help="on a site that never changes, for each policy"
    )
    parser.add_argument("--seeds", type=int, default=60, help="for each time to a rollback or a finding")
    options = parser.parse_args()
    results: dict[str, object] = {}

    def report(name: str, result: object) -> None:
        results[name] = result
        print(f"{name}: {json.dumps(result)}", flush=True)

    releases: tuple[Release, ...] = ("immediate", "canary")
    for release in releases:
        delays = [runs_until_rollback(seed, release) for seed in range(options.seeds)]
        report(f"own runs until a rollback, {release}", _spread(delays))
    for signal, fleet in {
        "pages, agents cope": Fleet(unguided=USUAL),
        "pages, agents fail": Fleet(unguided=0),
        "stops, agents cope": Fleet(pages=False, stops=True, unguided=USUAL),
        "stops, agents fail": Fleet(pages=False, stops=True, unguided=0),
        "success alone": Fleet(pages=False, unguided=0),
    }.items():
        delays = [runs_until_finding(seed, fleet) for seed in range(options.seeds // 2)]
        report(f"runs until a finding, {signal}", _spread(delays))
    for release in releases:
        sizes = [min(10_000, options.runs - start) for start in range(0, options.runs, 10_000)]
        events = sum((quiet_site(seed, size, release) for seed, size in enumerate(sizes)), Counter[str]())
        false = {"false findings": events.pop("drift", 0), "false rollbacks": events.pop("auto_rollback", 0)}
        report(f"{options.runs:,} runs with no change, {release}", false | events)
    _RESULTS.parent.mkdir(exist_ok=True)
    _RESULTS.write_text(json.dumps(results, indent=2) + "\n")


if __name__ == "__main__":
    main()
