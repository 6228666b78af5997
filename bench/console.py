"""How long the console's pages take with 1,000 sites and 10,000 versions, beside a small store."""

import argparse
import json
import statistics
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from fastapi.testclient import TestClient

from awmd.cli.parts import Parts
from awmd.cli.settings import Settings
from awmd.core.model.evidence import JudgedRun, JudgedStep, Verdict
from awmd.core.model.runs import Target
from awmd.core.model.steps import WorkflowStep
from awmd.core.model.workflows import Workflow
from awmd.core.site import tally
from awmd.core.site.history import Cause
from awmd.core.site.site import Site
from awmd.store import runs as stored_runs
from awmd.store.store import Store
from awmd.telemetry.health import Health
from awmd.web.app import create_app
from awmd.web.services import NoKafka

RESULTS = Path(__file__).parent / "results" / "console.json"
_START = datetime(2026, 1, 1, tzinfo=UTC)
_WORKFLOWS = 100
_REPEATS = 15
# Sites, and the versions and runs of the largest one. The small store just fills every page.
_SIZES = {"small": (100, 200), "large": (1000, 10_000)}


def pages(sites: int, versions: int) -> dict[str, str]:
    return {
        "all sites": "/",
        "all sites, last page": f"/?page={sites // 50}",
        "all sites, search": "/?search=site-",
        "one site": "/sites/site-0",
        "one site, chart of all runs": "/sites/site-0?runs=10000",
        "versions": "/sites/site-0/versions",
        "versions, last page": f"/sites/site-0/versions?page={versions // 50}",
        "versions, search": "/sites/site-0/versions?search=run+site-0-1",
        "versions, search for a workflow": "/sites/site-0/versions?search=do_w77",
        "versions, search for a goal": "/sites/site-0/versions?search=task+177",
        "versions, search with no match": "/sites/site-0/versions?search=nowhere",
        "diff of distant versions": f"/sites/site-0/diff?before=100&after={versions}",
        "one workflow": "/sites/site-0/workflows/w7",
        "runs, search with no match": "/sites/site-0/runs?search=nowhere",
        "audit log, search with no match": "/audit?learning=on&search=nowhere",
    }


def fill(store: Store, name: str, runs: int, versions: int) -> None:
    """Written straight into the store: learning is not what is measured."""
    site, judged = Site("default", name), []
    for n in range(runs):
        at, targets = _START + timedelta(minutes=n), [Target(role="link", name=f"Link {k}") for k in range(6)]
        run = JudgedRun(
            id=f"{name}-{n}",
            namespace="default",
            site=name,
            goal=f"Do task {n}",
            steps=tuple(JudgedStep(action="click", target=target) for target in targets),
            verdict=Verdict(kind="success" if n % 5 else "failure", basis="check", reason="checked"),
            fingerprint=str(n),
            received_at=at,
        )
        judged.append(run)
        tally.count(site, run)
        if n < versions:
            id, last = f"w{n % _WORKFLOWS}", Target(role="button", name=f"Button {n}")
            steps = tuple(WorkflowStep(action="click", target=target) for target in (*targets, last))
            workflow = Workflow(id=id, name=f"do_{id}", description="Does one task.", steps=steps)
            site.publish({id: workflow}, Cause("learned", f"learned from run {run.id}", at, runs=(run.id,)))
    with store.database.write() as connection:
        stored_runs.record(connection, {store.sites.save(connection, site): judged})


def client(location: Path, sites: int, versions: int) -> TestClient:
    parts = Parts(Settings(store=str(location)))
    fill(parts.store, "site-0", versions, versions)
    for n in range(1, sites):
        fill(parts.store, f"site-{n}", 100, 10)
    app = create_app(parts.settings, Health(), parts.services(NoKafka(), NoKafka()))
    return TestClient(app, base_url="http://127.0.0.1")


def milliseconds(http: TestClient, path: str) -> float:
    """Of processor time, which other work on the machine does not add to."""
    http.get(path).raise_for_status()
    times = []
    for _ in range(_REPEATS):
        started = time.process_time()
        http.get(path)
        times.append(time.process_time() - started)
    return 1000 * statistics.median(times)


def main() -> None:
    argparse.ArgumentParser("python -m bench.console", description=__doc__).parse_args()
    results: dict[str, dict[str, float]] = {}
    with tempfile.TemporaryDirectory() as folder:
        for size, (sites, versions) in _SIZES.items():
            with client(Path(folder) / f"{size}.db", sites, versions) as http:
                for page, path in pages(sites, versions).items():
                    results.setdefault(page, {})[size] = milliseconds(http, path)
    print("| page | small, ms | large, ms | ratio |\n| --- | --- | --- | --- |")
    for page, took in results.items():
        print(f"| {page} | {took['small']:.0f} | {took['large']:.0f} | {took['large'] / took['small']:.1f} |")
    RESULTS.parent.mkdir(exist_ok=True)
    RESULTS.write_text(json.dumps(results, indent=2))


if __name__ == "__main__":
    main()
