"""A real Prometheus scrapes two replicas at work, and is asked every query that we ship."""

import asyncio
import json
import math
import re
import time
from contextlib import ExitStack
from types import SimpleNamespace

import psycopg
import pytest

from tests.deploy.chart import EVERYTHING, render
from tests.deploy.programs import CHART
from tests.deploy.prometheus import running_prometheus
from tests.deploy.traffic import SITES, Traffic
from tests.support.daemon import Daemon, eventually
from tests.support.kafka import options_for, produce
from tests.support.model_server import Fault, ModelServer, completion, verdict
from tests.support.runs import create_coupon

JOB = "fleet/awmd"
BUDGET = 10**7
BOARDS = [json.loads(path.read_text()) for path in sorted((CHART / "files" / "dashboards").iterdir())]
PANELS = {panel["title"]: panel for board in BOARDS for panel in board["panels"] if panel["type"] != "row"}


class Watch:
    """Asks as Grafana would, for the time since it was made."""

    def __init__(self, prometheus, rendered):
        self.prometheus, self.start, self.end = prometheus, math.floor(time.time()), None
        rules = rendered["PrometheusRule/awmd-alerts"]["spec"]["groups"][0]["rules"]
        self.alerts = {rule["alert"]: rule["expr"] for rule in rules}

    def scraped(self):
        """Waits until both replicas have been scraped as they are now."""
        now = time.time()
        eventually(lambda: len(self.prometheus.query(f"timestamp(up) > {now} and up == 1")) == 2)

    def stop(self):
        """At the last moment with both replicas in view: on a busy machine, some scrapes time out."""
        span = {"start": self.start, "end": time.time(), "step": 0.1}
        (whole,) = self.prometheus.get("query_range", query="sum(up) == 2", **span)["result"]
        self.end = whole["values"][-1][0]

    def holds(self, alert):
        return [series["metric"] for series in self.prometheus.query(self.alerts[alert], **self._at)]

    def ask(self, query, *, instant=False, site=".+"):
        """The values of each series."""
        variables = {"job": JOB, "namespace": ".+", "site": site, "__from": 1000 * self.start}
        variables |= {"__interval": "5s", "__rate_interval": "1m", "__range": "1h"}
        query = re.sub(r"\$(\w+)", lambda found: str(variables[found[1]]), query)
        if instant:
            return [[float(one["value"][1])] for one in self.prometheus.query(query, **self._at)]
        found = self.prometheus.get("query_range", query=query, start=self.start, end=self.end, step=1)
        return [[float(value) for _, value in one["values"]] for one in found["result"]]

    def panel(self, title, **variables):
        targets = PANELS[title]["targets"]
        return [self.ask(one["expr"], instant=one.get("instant", False), **variables) for one in targets]

    @property
    def _at(self):
        return {"time": self.end} if self.end else {}


def costly_at_last(request):
    return Fault(200, completion(json.dumps(verdict()), tokens=(BUDGET if "LAST" in request.text else 99, 1)))


@pytest.fixture(scope="module")
def run(kafka, postgres, tmp_path_factory):
    options, rendered, held = options_for(kafka), render(EVERYTHING), {}
    settings = {"kafka": kafka, "topic_prefix": options.topic_prefix, "store": postgres.new_database()}
    settings |= {"topic_partitions": 2, "kafka_drain_seconds": 1, "model_induction": "off"}
    settings |= {"judge_audit_share": 0.2, "model_daily_tokens": BUDGET}
    with ExitStack() as stack:
        model = stack.enter_context(ModelServer(costly_at_last))
        replicas = [Daemon("serve", "api", "judge", "inducer", **settings, **model.environment) for _ in "ab"]
        for replica in replicas:
            stack.callback(replica.start().stop)
        targets = [f"127.0.0.1:{replica.port}" for replica in replicas]
        job = {"job_name": JOB, "scrape_interval": "1s", "static_configs": [{"targets": targets}]}
        folder = tmp_path_factory.mktemp("prometheus")
        watch = Watch(stack.enter_context(running_prometheus(folder, {"scrape_configs": [job]})), rendered)
        first, second = (replica.wait_until_ready() for replica in replicas)
        watch.scraped()
        quiet = {alert: watch.holds(alert) for alert in watch.alerts}

        def provoked(alert):
            held[alert] = eventually(lambda: watch.holds(alert))

        traffic, model.outage = Traffic(first), Fault()
        traffic.send([create_coupon("FIRST", site=SITES[0], success=None)], wait=False)
        provoked("AwmdModelDown")
        model.outage = None
        traffic.settle()
        watch.scraped()

        traffic.drift()
        traffic.negative_lift()
        traffic.automatic_rollback()
        traffic.heal_and_refusal()
        traffic.failed_replay()
        provoked("AwmdReplayFailed")
        traffic.canary()
        asyncio.run(produce(options, "runs", [b"not a run"]))
        second.get("/v1/memory", site="testing", goal="Cancel order 5")
        traffic.send([create_coupon("LAST", site=SITES[0], success=None)])
        watch.scraped()
        for alert in ("DriftUnrepaired", "NegativeLift", "AutomaticRollback", "DeadLetters", "BudgetSpent"):
            provoked(f"Awmd{alert}")
        first.http.post(
            "/v1/forget?namespace=damaged", json={"since": "2020-01-01T00:00:00Z"}
        ).raise_for_status()
        with psycopg.connect(settings["store"]) as store:
            store.execute("UPDATE forgettings SET body = 'no JSON', until = '2999-01-01'")
        first.http.post("/v1/runs", json=create_coupon("ANY", namespace="damaged")).raise_for_status()
        provoked("AwmdDefect")
        watch.scraped()

        for replica in replicas:
            replica.process.kill()
        provoked("AwmdConsumerStalled")
        watch.stop()
        yield SimpleNamespace(watch=watch, quiet=quiet, held=held, sent=traffic.sent, rendered=rendered)


def test_every_query_of_every_panel_returns_numbers(run):
    def has_numbers(series):
        return bool(series) and all(math.isfinite(value) for values in series for value in values)

    assert [title for title in PANELS if not all(map(has_numbers, run.watch.panel(title)))] == []


def test_two_replicas_count_nothing_twice(run):
    for title, expected in (
        ("Sites", 4),
        ("Canaries", 1),
        ("Unrepaired sites", 1),
        ("Automatic rollbacks", 1),
        ("Failed replays", 1),
        ("Healed replays", 1),
        ("Refused writes", 1),
        ("Runs with no model", pytest.approx(2 / run.sent)),
    ):
        assert run.watch.panel(title) == [[[expected]]], title
    assert run.watch.ask('sum(awmd_runs_total{result="recorded"})', instant=True) == [[run.sent]]


def test_the_site_variable_narrows_a_panel(run):
    assert len(run.watch.panel("Stable version")[0]) == len(SITES)
    assert len(run.watch.panel("Stable version", site="drifted|harmed")[0]) == 2


@pytest.mark.parametrize("board", BOARDS, ids=lambda board: board["uid"])
def test_variables_have_choices_and_annotations_fall_within_the_run(run, board):
    choices = {}
    for variable in board["templating"]["list"][1:]:
        series, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
        match = {"match[]": series.replace("$job", JOB).replace("$namespace", ".+")}
        choices[variable["name"]] = run.watch.prometheus.get(f"label/{label}/values", **match)
    assert choices == {"job": [JOB], "namespace": ["default"], "site": list(SITES)}
    for annotation in board["annotations"]["list"]:
        times = [time / 1000 for series in run.watch.ask(annotation["expr"]) for time in series]
        assert times and run.watch.start < min(times) and max(times) < run.watch.end, annotation["name"]


def test_alerts_are_quiet_at_first_and_hold_once_their_cause_is_there(run):
    assert not any(run.quiet.values())
    # Those need a quarter of an hour of history, and a restore, which only their promtool tests have.
    assert run.watch.alerts.keys() - run.held.keys() == {"AwmdLagGrowing", "AwmdStoreBehind"}
    for alert, site in (
        ("DriftUnrepaired", "drifted"),
        ("AutomaticRollback", "misled"),
        ("NegativeLift", "harmed"),
        ("ReplayFailed", "testing"),
    ):
        assert run.held[f"Awmd{alert}"] == [{"job": JOB, "awmd_namespace": "default", "site": site}]


def test_every_series_that_an_alert_or_the_autoscaler_reads_exists(run):
    scalers = [each["spec"] for each in run.rendered.values() if each["kind"] == "ScaledObject"]
    queries = [*run.watch.alerts.values(), *(spec["triggers"][0]["metadata"]["query"] for spec in scalers)]
    for query in queries:
        selectors = re.findall(r"awmd_\w+\{.*?\}", query)
        assert selectors and all(run.watch.ask(selector, instant=True) for selector in selectors), query
