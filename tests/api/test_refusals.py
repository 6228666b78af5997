"""A refusal names the field and the problem, and nothing of the validator."""

import copy
import re

import pytest

from tests.support.app import running_app
from tests.support.routes import routes
from tests.support.scene import furnish, workflow
from tests.support.writes import cancel_order

INTERNALS = re.compile(
    r"function-|constrained-|\b(tuple|dict|list|str)\[|\[key\]|\bTuple\b|\btuple\b|dictionary|instance of"
    r"|pattern|after validation|Value error|unable to|Input should|keyword|\.(str|int|float|bool)\b"
)
BAD = (["x"] * 101, [[{}]], {"k" * 300: {}}, "\0", "x" * 21_000, -1.5, True)


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    with running_app(tmp_path_factory.mktemp("refusals") / "store.db") as app:
        furnish(app, "text")
        yield app


@pytest.mark.parametrize(
    ("inputs", "detail"),
    [
        ({"tags": ["x"] * 101}, "inputs.tags: may have at most 100 items"),
        ({"tags": {"a": 1}}, "inputs.tags: should be text or a list"),
        ({"tags": ["a", ["b"]]}, "inputs.tags[1]: should be text"),
        ({"list[0]": "x" * 20_001}, "inputs.list[0]: may have at most 20000 characters"),
        ({"k" * 201: "x"}, "inputs: a name may have at most 200 characters"),
        (["a"], "inputs: should be a JSON object"),
    ],
)
def test_bad_inputs_are_refused_in_the_same_plain_words_by_every_route(app, inputs, detail):
    assert app.http.post("/v1/memory", json={"site": "shop", "inputs": inputs}).json() == {"detail": detail}
    assert app.http.post("/v1/runs", json=cancel_order(5, inputs=inputs)).json() == {
        "detail": f"line 1: {detail}"
    }


def spoiled(body):
    """Copies of it, each with one value that is wrong."""
    for key in body if isinstance(body, dict) else range(len(body))[-1:]:
        inner = spoiled(body[key]) if isinstance(body[key], dict | list) else ()
        for value in (*BAD, *inner):
            other = copy.copy(body)
            other[key] = value
            yield other


def test_no_body_that_is_refused_shows_the_validator(app):
    draft = {"workflow": workflow("new", "text").model_dump(mode="json"), "rename_slots": {"a b": "c"}}
    run = cancel_order(5, started_at="2026-01-01T00:00:00Z", inputs={"order": "5"})
    bodies = [(one.method, one.address(), one.body) for one in routes("text") if one.body and not one.is_page]
    bodies = [one for one in bodies if "goal" not in one[2]]
    bodies += [("PUT", "/v1/sites/shop/workflows/w1", draft), ("POST", "/v1/runs", run)]
    details = set()
    for method, address, body in bodies:
        for sent in spoiled(body):
            # No route takes this user, so nothing is stored.
            answer = app.http.request(method, address, json=sent | {"user": []})
            assert answer.status_code in (413, 422), (address, answer.text)
            details.add(answer.json()["detail"])
    assert len(details) > 50 and [one for one in details if INTERNALS.search(one)] == []


@pytest.mark.parametrize("query", ["search=%00", "page=x", "page=0", "namespace=a/b"])
def test_nor_does_a_page(app, query):
    answer = app.http.get(f"/sites/shop/runs?{query}")
    assert answer.status_code == 422 and not INTERNALS.search(answer.text)
