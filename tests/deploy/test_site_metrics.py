from datetime import UTC, datetime, timedelta

import pytest
from prometheus_client import generate_latest
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import event, insert

from awmd.core.model.tokens import Token
from awmd.core.release.savings import STOP_REASONS
from awmd.core.site.history import Cause
from awmd.core.site.summary import Interval, Lift, Summary
from awmd.store.schema import sites
from awmd.store.store import Store
from awmd.web.gate import METRICS
from awmd.web.site_metrics import MOST_NAMESPACES, OTHERS, SiteMetrics
from tests.support.replays import replayed, taught
from tests.support.runs import add_product, cancel_order

NOW = datetime.now(UTC)


class Scrape:
    def __init__(self, text):
        self.samples = [
            sample for family in text_string_to_metric_families(text) for sample in family.samples
        ]

    @classmethod
    def of(cls, store, most=100, token=METRICS):
        return cls(generate_latest(SiteMetrics(store, token, most)).decode())

    def by(self, label, name, **labels):
        matching = [
            s for s in self.samples if s.name == f"awmd_{name}" and labels.items() <= s.labels.items()
        ]
        return {sample.labels[label]: sample.value for sample in matching}


@pytest.fixture
def sqlite(tmp_path):
    store = Store(str(tmp_path / "store.db"))
    yield store
    store.close()


def fill(store, summaries, namespace="default"):
    """Rows alone, since learning 10,000 sites would take minutes."""
    same = {"epoch": 1, "erasures": 0, "stable": 1, "policy": "{}", "workflows": 1, "updated_at": NOW}
    rows = [
        {"name": name, "summary": summary.model_dump_json(), "runs": summary.runs, "trouble": summary.trouble}
        for name, summary in summaries.items()
    ]
    with store.database.write() as connection:
        connection.execute(insert(sites).values(namespace=namespace, **same), rows)


def test_the_figures_follow_learning_and_a_rollback(app_on_each_store):
    app = app_on_each_store
    app.learn(cancel_order(1), add_product("Lamp"), cancel_order(2), cancel_order(3, success=False))
    before = Scrape(app.http.get("/metrics").text)
    (site,) = app.get("/v1/sites")["sites"]
    assert before.by("site", "site_version") == {"shop": site["version"]}
    assert before.by("site", "site_workflows") == {"shop": site["workflows"]}
    assert before.by("site", "site_success_ratio") == {"shop": 0.75}
    assert before.by("verdict", "site_runs") == {"success": 3, "failure": 1, "blocked": 0, "unknown": 0}
    assert before.by("kind", "site_events_total")["rollback"] == 0

    app.post("/v1/sites/shop/rollback", to=0)
    after = Scrape(app.http.get("/metrics").text)
    assert after.by("site", "site_version") == {"shop": site["version"] + 1}
    assert after.by("site", "site_workflows") == {"shop": 0}
    assert after.by("kind", "namespace_events_total")["rollback"] == 1
    happened = datetime.fromisoformat(app.get("/v1/events")["events"][0]["at"])
    assert after.by("kind", "site_last_event_timestamp_seconds")["rollback"] == happened.timestamp()


def test_the_figures_of_replay_follow_its_runs(app_on_each_store):
    app = app_on_each_store
    app.learn(taught(1, 1000, 30))
    assert Scrape(app.http.get("/metrics").text).by("site", "site_saved_tokens") == {"shop": 0}
    id = app.memory()["workflows"][0]["id"]
    app.learn(replayed(2, id, seconds=4), replayed(3, id, success=False), replayed(4, id, ["popup", "odd"]))
    scrape = Scrape(app.http.get("/metrics").text)
    for level in ("site", "namespace"):
        assert scrape.by("model", f"{level}_model_use_runs_total") == {"none": 2, "used": 2}
        stops = scrape.by("reason", f"{level}_stops_total")
        assert stops == dict.fromkeys(STOP_REASONS, 0) | {"popup": 1, "other": 1}
        for name, value in (("saved_tokens", 1000), ("saved_seconds", 26), ("failed_replays", 1)):
            assert scrape.by("awmd_namespace", f"{level}_{name}") == {"default": value}
    assert scrape.by("site", "site_trouble", concern="replay failed") == {"shop": 1}


def test_heals_and_refusals_are_counted(app):
    app.learn(taught(1), taught(2))
    id = app.memory()["workflows"][0]["id"]
    healed = replayed(3, id)
    healed["memory"]["healed"] = [id]
    app.learn(healed, replayed(4, id), *(replayed(number, id, ["refused"]) for number in (5, 6)))
    scrape = Scrape(app.http.get("/metrics").text)
    for level in ("site", "namespace"):
        assert scrape.by("awmd_namespace", f"{level}_healed_runs_total") == {"default": 1}
        assert scrape.by("reason", f"{level}_stops_total")["refused"] == 2


def test_a_replica_sees_what_another_wrote(store, store_location):
    other = Store(store_location)
    fill(other, {"shop": Summary()})
    assert not Scrape.of(store).by("concern", "site_trouble")
    with other.database.write() as connection:
        site = other.sites.load(connection, "default", "shop")
        site.log(Cause("auto_rollback", "it did harm", datetime.now(UTC)))
        other.sites.save(connection, site)
    assert Scrape.of(store).by("concern", "site_trouble") == {"rolled back": 1}
    assert Scrape.of(store).samples == Scrape.of(other).samples
    other.close()


def test_lift_comes_with_its_interval(sqlite):
    lift = Lift(runs_with=9, runs_without=9, steps=Interval(estimate=-2, low=-3, high=-1))
    fill(sqlite, {"shop": Summary(lift=lift)})
    assert Scrape.of(sqlite).by("bound", "site_lift") == {"estimate": -2, "low": -3, "high": -1}
    assert Scrape.of(sqlite).by("measure", "site_lift").keys() == {"steps"}


def test_with_10000_sites_series_are_bounded_and_trouble_is_seen(sqlite):
    harmful = Lift(runs_with=9, runs_without=9, success=Interval(estimate=-0.2, low=-0.3, high=-0.1))
    quiet = {
        "drifted": Summary(broken=1),
        "harmed": Summary(lift=harmful),
        "rolled-back": Summary(latest={"auto_rollback": datetime.now(UTC)}),
        "long-ago": Summary(latest={"auto_rollback": NOW - timedelta(hours=2)}),
    }
    busy = {f"busy-{n}": Summary(verdicts={"success": 10 + n}) for n in range(4996)}
    barren = {
        f"barren-{n}": Summary(verdicts={"unknown": 1}, not_learning="no outcomes") for n in range(5000)
    }
    fill(sqlite, busy | barren | quiet)
    scrape = Scrape.of(sqlite)

    detailed = scrape.by("site", "site_version").keys()
    assert len(detailed) == 200
    assert {"drifted", "harmed", "rolled-back", *list(busy)[-100:]} <= detailed
    assert "long-ago" not in detailed
    assert len(scrape.samples) < 7000
    not_learning = scrape.by("site", "site_trouble", concern="not learning")
    assert (sum(not_learning.values()), not_learning[OTHERS]) == (5000, 5003 - 1000)
    assert scrape.by("awmd_namespace", "namespace_sites") == {"default": 10_000}
    assert scrape.by("verdict", "namespace_runs")["success"] == sum(each.runs for each in busy.values())


def test_with_no_site_named_alerts_still_have_a_series(sqlite):
    fill(sqlite, {"shop": Summary(broken=1), "wiki": Summary(broken=3)})
    scrape = Scrape.of(sqlite, most=0)
    assert scrape.by("site", "site_trouble", concern="drift") == {OTHERS: 2}
    assert not scrape.by("site", "site_version")


def test_namespaces_are_bounded_too(sqlite):
    for number in range(MOST_NAMESPACES + 5):
        fill(sqlite, {"shop": Summary()}, f"n{number}")
    totals = Scrape.of(sqlite).by("awmd_namespace", "namespace_sites")
    assert (len(totals), totals[OTHERS]) == (MOST_NAMESPACES + 1, 5)


def test_a_scrape_reads_no_summary_again_that_has_not_changed(sqlite):
    fill(sqlite, {"shop": Summary()})
    statements = []
    event.listen(sqlite.database.engine, "before_cursor_execute", lambda *call: statements.append(call[2]))
    assert Scrape.of(sqlite).samples == Scrape.of(sqlite).samples
    assert ["summary" in statement for statement in statements] == [False, True, False, False]


def test_a_token_sees_its_own_namespaces_however_busy_others_are(sqlite):
    fill(sqlite, {"loud": Summary(verdicts={"success": 99}, broken=1)}, "theirs")
    fill(sqlite, {'qu"iet\\': Summary()}, "ours")
    scrape = Scrape.of(sqlite, most=1, token=Token(name="t", scopes=("read",), namespaces=("ours",)))
    assert {sample.labels["awmd_namespace"] for sample in scrape.samples} == {"ours"}
    assert scrape.by("site", "site_version") == {'qu"iet\\': 1}


def test_with_the_store_away_nothing_stale_is_reported(sqlite, tmp_path):
    fill(sqlite, {"shop": Summary()})
    assert Scrape.of(sqlite).samples
    sqlite.close()
    (tmp_path / "store.db").write_text("no database" * 100)
    assert not Scrape.of(sqlite).samples
