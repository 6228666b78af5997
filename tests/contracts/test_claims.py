"""A claim counts as checked where the run's own writes, or its last page, bear it out."""

from datetime import UTC, datetime

import pytest

from awmd.core.model.runs import Run
from awmd.pipeline.judge import Judge, JudgeOptions
from tests.support.memory import Memory
from tests.support.runs import confirmed, run, step
from tests.support.writes import cancel_order, field, recorded, sending, write

GOAL = 'Open a ticket "Slow page" for Ann with 3 seats, priority high'
ENTRIES = {"Title": "Slow page", "Owner": "Ann", "Seats": "3", "Priority": "high"}


def basis(document):
    document = {name: value for name, value in document.items() if name != "outcome"}
    judge = Judge(JudgeOptions(), lambda namespace: {})
    parsed = Run.from_document({"claimed_success": True} | document)
    return judge.judge_run(parsed, datetime.now(UTC)).verdict.basis


def ticket(**changes):
    entries = [step("fill", "textbox", name, "/new", text) for name, text in (ENTRIES | changes).items()]
    document = confirmed(run("a", GOAL, [*entries, step("click", "button", "Create", "/new")]))
    left = [one for one in document["steps"] if one["action"] == "click" or one["value"]]
    return recorded(document | {"steps": left})


def with_answer(document, said=None, **answer):
    evidence = document["steps"][-1]["evidence"]
    evidence["writes"][0] |= answer
    evidence["said"] = evidence["said"] if said is None else said
    return document


def test_writes_that_were_taken_and_carry_every_value_are_a_check():
    assert basis(ticket()) == "writes"


@pytest.mark.parametrize("name", ENTRIES)
def test_a_field_that_was_left_out_is_not(name):
    assert basis(ticket(**{name: None})) == "claim"


@pytest.mark.parametrize(
    "change", [{"Title": "Slow"}, {"Owner": "Anna"}, {"Seats": "30"}, {"Priority": "low"}]
)
def test_nor_is_another_value(change):
    assert basis(ticket(**change)) == "claim"


@pytest.mark.parametrize(
    ("typed", "expected"),
    [("red,green,blue", "writes"), ("red,green", "claim"), ("green,blue", "claim"), ("red,blue", "claim")],
)
@pytest.mark.parametrize("goal", ["Tag it red, green and blue", "Tag it red, green, blue"])
def test_nor_is_a_list_that_lacks_an_item(goal, typed, expected):
    steps = [step("fill", "textbox", "Tags", "/new", typed), step("click", "button", "Create", "/new")]

    assert basis(recorded(confirmed(run("a", goal, steps)))) == expected


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        ({"Login (required)": "zed"}, "writes"),
        ({"Login (required)": "zed", "Remark": "as asked"}, "writes"),
        ({"Login (required)": "wim"}, "claim"),
    ],
)
def test_nor_is_the_agents_own_text_in_a_field_that_the_goal_names(entries, expected):
    steps = [step("fill", "textbox", name, "/new", text) for name, text in entries.items()]
    document = run("a", "Add an account with the login zed", [*steps, step("click", "button", "Add", "/new")])

    assert basis(recorded(confirmed(document))) == expected


def test_nor_is_another_option_than_the_goals():
    document = ticket(Priority="low")
    document["steps"][3]["evidence"]["options"] = ["low", "high"]

    assert basis(document) == "claim"


@pytest.mark.parametrize(
    "answer",
    [
        {"status": 409},
        {"status": None},
        {"status": 200, "reply": [["ok", "false"]]},
        {"status": 200, "reply": [["errors", "true"]]},
        {"status": 302, "said": [["error", "That title is taken"]]},
        {"status": 200, "location": None, "reply": None, "said": []},
    ],
)
def test_nor_is_a_write_that_the_site_did_not_plainly_take(answer):
    assert basis(with_answer(ticket(), **answer)) == "claim"


@pytest.mark.parametrize(
    ("name", "expected"), [("Ann Lee", "writes"), ("Ann Lee Smith", "claim"), ("Bo", "claim")]
)
def test_a_records_id_must_be_that_of_the_one_that_the_goal_names(name, expected):
    sent = write("/users/17/lock", field("do", "lock", "button"))
    next(one for one in sent["fields"] if one["value"] == "17")["names"] = [["row", name]]
    steps = [
        step("click", "link", name, "/") | {"evidence": {}},
        step("click", "button", "Lock", "/users/17"),
    ]

    assert basis(run("a", "Lock the account of Ann Lee", [steps[0], sending(steps[1], sent)])) == expected


@pytest.mark.parametrize(
    ("row", "answer", "expected"),
    [
        ("Lamp", "12", "writes"),
        ("Lamp", "It has 12.", "writes"),
        ("Rug", "12", "claim"),
        ("Lamp", "13", "claim"),
    ],
)
def test_an_answer_must_stand_on_the_page_with_the_goals_values(row, answer, expected):
    steps = [step("click", "link", "Stock", "/") | {"evidence": {}}]
    final = {
        "answer": answer,
        "places": [{"text": "12", "markup": "td", "label": "Left", "row": [row, "12"]}],
    }

    assert basis(run("a", 'How many "Lamp" are left?', steps, final=final)) == expected


def test_a_run_that_claims_nothing_is_not_taken_for_a_success():
    assert basis(ticket() | {"claimed_success": None}) == "none"


def test_two_such_claims_let_a_task_run_alone():
    memory = Memory(*(cancel_order(number, success=None, claimed_success=True) for number in (41, 42)))

    assert memory.serve("Cancel order 77").workflows[0].why_not is None


def test_an_outside_check_overrides_them():
    assert Memory(*(cancel_order(n, success=False, claimed_success=True) for n in (41, 42))).workflows == []


def told(number, message, is_shown=False):
    document = cancel_order(number, success=None, claimed_success=True)
    document["steps"][-1]["evidence"]["said"] = [["message", message], *[["typed", str(number)]] * is_shown]
    return document


@pytest.mark.parametrize(("false_claims", "is_shown"), [((43,), False), ((43, 44), True)])
def test_claims_that_the_site_turned_down_in_the_manner_of_a_yes_do_not_loosen_the_end(
    false_claims, is_shown
):
    memory = Memory(told(41, "It is cancelled", is_shown), told(42, "It is cancelled", is_shown))

    memory.learn(*(told(number, "We cannot do that") for number in false_claims))

    served = memory.serve("Cancel order 77").workflows[0]
    assert (served.why_not, served.shown.cases[0].contract.end) == (None, ("It is cancelled",))


def test_two_claims_that_were_told_different_things_do_not_run_alone():
    memory = Memory(told(41, "It is cancelled"), told(42, "We cannot do that"))

    assert "different things" in memory.serve("Cancel order 77").workflows[0].why_not


@pytest.mark.parametrize(("user", "expected"), [("hcole", "writes"), ("jnovak", "claim")])
def test_a_button_that_every_row_has_must_stand_in_the_goals_row(user, expected):
    page = '- button "retire"\n- button "retire"'
    retiring = sending(
        step("click", "button", "retire", "/") | {"page": page}, write("/user", field("do", "retire"))
    )
    retiring["evidence"]["row"] = [["Name", user], ["", "retire"]]

    assert basis(run("a", "Retire the user hcole", [retiring])) == expected


@pytest.mark.parametrize(
    ("name", "expected"), [("Bug: Slow page", "writes"), ("Bug: Slow page two", "claim")]
)
def test_a_records_name_may_stand_apart_in_a_longer_link(name, expected):
    sent = write("/issues/17/close", field("do", "close", "button"))
    next(one for one in sent["fields"] if one["value"] == "17")["names"] = [["chosen", name]]
    steps = [
        step("click", "link", name, "/") | {"evidence": {}},
        step("click", "button", "Close", "/issues/17"),
    ]

    assert basis(run("a", 'Close the issue "Slow page"', [steps[0], sending(steps[1], sent)])) == expected
