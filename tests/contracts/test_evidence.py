"""What a recorder saw is redacted and bounded like the rest of a run."""

import pytest

from awmd.core.judging.requests import MAX_CHARS
from tests.contracts.shop import first
from tests.support.stores import contents
from tests.support.writes import cancel_order, field, loaded

SECRET = "hunter2-Zanzibar"
EMAIL = "kim.zanzibar@mail.example"
PLACE = {"text": "Done", "row": [EMAIL]}


def with_evidence(number, **evidence):
    document = cancel_order(number)
    document["steps"][-1]["evidence"] |= evidence
    return document


def with_answer(number, **answer):
    document = cancel_order(number)
    document["steps"][-1]["evidence"]["writes"][0] |= answer
    return document


LEAKS = {
    "a password": lambda n: cancel_order(n, field("user[password]", SECRET)),
    "a key": lambda n: cancel_order(n, loaded("api_key", SECRET, "hidden")),
    "a key in the query": lambda n: cancel_order(n, field("?access_token", SECRET, "")),
    "a copy of a password": lambda n: cancel_order(n, field("password", SECRET), field("again", SECRET)),
    "a value": lambda n: cancel_order(n, loaded("contact", EMAIL)),
    "a field's name": lambda n: cancel_order(n, loaded(f"notify[{EMAIL}]", "1")),
    "what an id is called": lambda n: cancel_order(n, field("who", "5", names=[("chosen", EMAIL)])),
    "a row": lambda n: with_evidence(n, row=[["Customer", EMAIL]], parts=[EMAIL]),
    "a message": lambda n: with_evidence(n, said=[["message", f"We wrote to {EMAIL}"]]),
    "a link": lambda n: with_evidence(n, href=f"/orders?token={SECRET}&to=kim.zanzibar%40mail.example"),
    "a redirect": lambda n: with_answer(n, location=f"/done?token={SECRET}"),
    "a reply": lambda n: with_answer(n, reply=[["owner", EMAIL]]),
    "an answer's place": lambda n: cancel_order(n) | {"final": {"answer": "Done", "places": [PLACE]}},
}


@pytest.mark.parametrize("place", LEAKS)
def test_no_secret_and_no_address_is_stored(app, place):
    app.learn(*map(LEAKS[place], (41, 42)))

    assert first(app)["contract"]
    assert "zanzibar" not in repr([contents(app.store), app.get("/v1/runs/cancel-41")]).lower()


def test_a_hidden_value_is_never_taken_for_a_constant(app):
    app.learn(*(cancel_order(number, field("password", SECRET)) for number in (41, 42, 43)))

    assert "the field password" in first(app)["why_not"]


def test_a_run_that_has_places_and_no_answer_is_learned_from(app):
    app.learn(cancel_order(41) | {"final": {"places": [PLACE]}})

    assert first(app)["contract"]


def padded(number, characters):
    return with_evidence(number, parts=[f"{at:04} {'word ' * 199}" for at in range(characters // 1000)])


@pytest.mark.parametrize(("characters", "is_kept"), [(MAX_CHARS - 2000, True), (MAX_CHARS + 1000, False)])
def test_a_run_with_too_much_of_it_teaches_guidance_and_no_contract(app, characters, is_kept):
    app.learn(padded(41, characters))

    assert list(first(app)["arguments"].values()) == ["77"]
    assert bool(first(app)["contract"]) == ("0001 word" in str(app.get("/v1/runs/cancel-41"))) == is_kept


@pytest.mark.parametrize(
    "evidence", ["text", {"writes": [{}]}, {"writes": [{"method": "POST", "fields": [{"value": "x"}]}]}]
)
def test_evidence_in_another_form_is_refused_with_its_place(app, evidence):
    document = cancel_order(41)
    document["steps"][1]["evidence"] = evidence

    assert "steps[1].evidence" in app.http.post("/v1/runs", json=document).text
    assert app.memory()["workflows"] == []
