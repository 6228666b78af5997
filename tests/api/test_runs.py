import gzip
import json

import pytest

from awmd.core.model.runs import MAX_RUN_BYTES, MAX_STEPS
from tests.support.runs import add_product, cancel_order

FIRST, SECOND = json.dumps(cancel_order(1)), json.dumps(add_product("Lamp"))


@pytest.mark.parametrize(
    "body",
    [
        f"{FIRST}\n{SECOND}",
        f"\ufeff{FIRST}\r\n\r\n{SECOND}\r\n",
        json.dumps([cancel_order(1), add_product("Lamp")], indent=2),
    ],
)
def test_runs_are_accepted_in_any_layout(app, body):
    response = app.http.post("/v1/runs", content=body)
    assert (response.status_code, response.json()) == (202, {"ids": ["cancel-1", "add-Lamp"]})
    run = app.get("/v1/runs/cancel-1")
    assert (run["id"], run["verdict"], run["basis"]) == ("cancel-1", "success", "check")


def test_a_run_without_an_id_gets_the_same_one_each_time(app):
    body = json.dumps(cancel_order(1, id=None) | {"unknown": "ignored"}).encode()
    plain = app.http.post("/v1/runs", content=body)
    packed = app.http.post("/v1/runs", content=gzip.compress(body), headers={"Content-Encoding": "gzip"})
    assert plain.json() == packed.json()
    assert app.get("/v1/sites/shop")["runs"] == 1


def test_the_least_that_the_contract_allows_is_a_run(app):
    runs = [
        {"site": "shop", "goal": "Nothing", "steps": []},
        {"goal": "Look", "steps": [{"action": "peek", "url": "http://Shop.example:8080/a"}]},
    ]
    assert app.http.post("/v1/runs", json=runs).status_code == 202
    assert {site["site"] for site in app.get("/v1/sites")["sites"]} == {"shop", "shop.example:8080"}


def test_the_querys_namespace_applies_to_runs_that_name_none(app):
    app.http.post("/v1/runs?namespace=eu", json=[cancel_order(1), cancel_order(2, namespace="us")])
    assert app.get("/v1/runs/cancel-1", namespace="eu")["id"] == "cancel-1"
    assert app.get("/v1/runs/cancel-2", namespace="us")["id"] == "cancel-2"
    assert app.get("/v1/sites")["sites"] == []


@pytest.mark.parametrize(
    ("bad", "status", "cause"),
    [
        (lambda: "{not json", 422, "not valid JSON"),
        (lambda: '{"site": "shop", "steps": []}', 422, "goal"),
        (lambda: '{"goal": "x", "steps": []}', 422, "site"),
        (lambda: '{"site": "shop", "goal": "x", "steps": [{}]}', 422, "steps[0].action"),
        (lambda: json.dumps(cancel_order(2) | {"outcome": {"success": "perhaps"}}), 422, "outcome.success"),
        (
            lambda: json.dumps(cancel_order(2) | {"steps": [{"action": "wait"}] * (MAX_STEPS + 1)}),
            422,
            "1000",
        ),
        (lambda: '{"site": "shop", "goal": "x", "steps": ' + "[" * 5000 + "]" * 5000 + "}", 422, "nested"),
        (lambda: json.dumps(cancel_order(2) | {"final": {"page": "x" * MAX_RUN_BYTES}}), 413, "limit"),
    ],
)
def test_a_bad_run_refuses_the_body_and_names_the_line_and_the_field(app, bad, status, cause):
    response = app.http.post("/v1/runs", content=f"{FIRST}\n{bad()}\n")
    assert response.status_code == status
    assert "line 2" in response.json()["detail"] and cause in response.json()["detail"]
    assert app.get("/v1/sites")["sites"] == []
