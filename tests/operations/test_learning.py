from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

from awmd.core.model.runs import Run
from tests.support.runs import add_product, cancel_order, create_coupon
from tests.support.stores import contents


def test_one_checked_success_is_served_with_slots_and_arguments(app):
    app.learn(cancel_order(1042))
    memory = app.memory(goal="Cancel order 77")
    (workflow,) = memory["workflows"]
    (slot,) = workflow["parameters"]
    assert workflow["arguments"] == {slot: "77"}
    assert workflow["steps"][1]["value"] == f"{{{slot}}}"
    assert "1042" not in str(memory)
    (version,) = app.get("/v1/sites/shop/versions")["versions"]
    assert (version["version"], version["parent"], version["runs"]) == (1, 0, ["cancel-1042"])


def test_a_failed_run_never_becomes_a_workflow(app):
    app.learn(*(cancel_order(number, success=False, claimed_success=True) for number in range(100, 110)))
    assert app.memory()["workflows"] == []
    assert app.get("/v1/sites/shop")["not_learning"] == "its runs fail"


def test_the_same_run_twice_changes_nothing(app):
    app.learn(cancel_order(1), cancel_order(1), cancel_order(2, id=None))
    before = contents(app.store)
    app.learn(cancel_order(2, id=None), add_product("Lamp", id="cancel-1"))
    assert contents(app.store) == before
    assert app.get("/v1/sites/shop")["runs"] == 2


def test_a_known_routine_stops_making_versions(app):
    app.learn(*(cancel_order(number) for number in range(100, 120)))
    version = app.memory()["version"]
    app.learn(*(cancel_order(number) for number in range(120, 160)))
    assert app.memory()["version"] == version


def test_namespaces_keep_fleets_apart(app):
    app.learn(cancel_order(1, id="same"), add_product("Lamp", id="same", namespace="eu"))
    assert "Cancel order" in app.controls() - app.controls(namespace="eu")
    assert "Save product" in app.controls(namespace="eu") - app.controls()
    assert app.get("/v1/events", namespace="us") == {"events": []}


def test_the_most_specific_alias_maps_a_host_to_its_site(app):
    for pattern, site in (("*.example", "everything"), ("shop*.example", "store")):
        assert app.http.put(f"/v1/aliases/{pattern}", json={"site": site}).is_success
    app.learn(cancel_order(1, site=None))
    assert [site["site"] for site in app.get("/v1/sites")["sites"]] == ["store"]
    assert app.get("/v1/memory", url="https://SHOP-eu.example/orders")["site"] == "store"
    assert "Cancel order" in app.controls("shop.example")


def test_inducers_that_overlap_count_each_run_once_and_keep_one_chain(app):
    makers = (cancel_order, add_product, create_coupon)
    runs = [Run.from_document(makers[number % 3](f"N{number}")) for number in range(30)]
    judged = [app.parts.judge().judge_run(run, datetime.now(UTC)) for run in runs]

    def learn_all(order):
        inducer = app.parts.inducer()
        return sum(len(inducer.learn([run])) for run in order)

    with ThreadPoolExecutor() as pool:
        assert sum(pool.map(learn_all, (judged, judged[::-1], judged))) == 30
    history = app.get("/v1/sites/shop/versions")
    assert [one["version"] for one in history["versions"]] == list(range(history["stable"], 0, -1))
    assert app.get("/v1/sites/shop")["runs"] == 30
