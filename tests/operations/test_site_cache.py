import pytest
from prometheus_client import REGISTRY

from bench.site_memory import measure, routine_runs
from tests.support.app import running_app
from tests.support.runs import add_product, cancel_order

MIB = 2**20


def loads_of(app, monkeypatch):
    loaded, load = [], app.store.sites.load
    monkeypatch.setattr(app.store.sites, "load", lambda *where: loaded.append(where[-1]) or load(*where))
    return loaded


def cached_bytes():
    return REGISTRY.get_sample_value("awmd_cached_site_bytes")


def test_the_least_recent_sites_leave_memory_and_lose_nothing(store_location, monkeypatch):
    with running_app(store_location, inducer_cache_mb=1) as app:
        for number in range(30):
            app.learn(cancel_order(number, site=f"s{number}"))
            assert 0 < cached_bytes() <= MIB
        loaded = loads_of(app, monkeypatch)
        app.learn(add_product("Desk", site="s29"), add_product("Lamp", site="s0"))
        assert loaded == ["s0"]
        assert {"Cancel order", "Save product"} <= app.controls("s0")


def test_a_site_counts_for_more_as_it_grows(app):
    app.learn(cancel_order(1))
    before = cached_bytes()
    app.learn(add_product("Lamp"))
    assert cached_bytes() > before


def test_a_site_larger_than_the_cache_is_not_loaded_for_each_run(tmp_path, monkeypatch):
    monkeypatch.setattr("awmd.pipeline.site_cache.BYTES_PER_SITE", 2 * MIB)
    with running_app(tmp_path / "store.db", inducer_cache_mb=1) as app:
        loaded = loads_of(app, monkeypatch)
        app.learn(cancel_order(1))
        app.learn(cancel_order(2))
        assert loaded == ["shop"]


@pytest.mark.parametrize(("sites", "routines"), [(5, 1), (1, 25)])
def test_sites_take_no_more_memory_than_is_estimated(tmp_path, sites, routines):
    found = measure(routine_runs(sites, routines), str(tmp_path / "store.db"))
    assert found["estimate"] / 10 < found["held"] < found["estimate"]
