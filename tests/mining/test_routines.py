"""What becomes a workflow, and what is left out of it."""

import json

import pytest

from tests.support.memory import Memory, controls, values, wordings
from tests.support.runs import add_product, cancel_order, create_coupon, run, step, with_pages

CANCELLING = ["Orders", "Find an order", "Search", "Cancel order"]


def with_steps(document, at, *steps):
    return document | {"steps": [*document["steps"][:at], *steps, *document["steps"][at:]]}


def test_one_checked_success_makes_a_described_workflow():
    workflow = Memory(cancel_order(41)).only

    assert (workflow.name, workflow.start_url) == ("cancel_order", "/")
    assert controls(workflow) == CANCELLING
    assert wordings(workflow) == ["Cancel order {order}"]
    assert "Cancel order" in workflow.description
    assert "41" not in workflow.model_dump_json(exclude={"id"})


def test_a_failure_makes_none():
    assert Memory(cancel_order(41, success=False)).everything == []


def test_repeats_of_a_task_change_nothing():
    memory = Memory(cancel_order(41), cancel_order(42))
    before = memory.only

    memory.learn(*map(cancel_order, range(100, 130)))

    assert memory.only == before


@pytest.mark.parametrize(
    "needless",
    [
        [{"action": "scroll", "url": "https://shop.example/orders"}, {"action": "wait"}],
        [step("click", "link", "Help", "/orders"), {"action": "back", "url": "https://shop.example/help"}],
        [step("fill", "searchbox", "Find an order", "/orders", "4")],
        [step("click", "button", "Filters", "/orders") | {"error": "Element not found"}],
    ],
    ids=["idle", "detour", "typed over", "failed"],
)
def test_needless_steps_are_left_out(needless):
    assert controls(Memory(with_steps(cancel_order(41), 1, *needless)).only) == CANCELLING


def test_a_step_whose_error_was_harmless_stays():
    document = cancel_order(41)
    document["steps"][0]["error"] = "Timeout 500ms exceeded"

    assert controls(Memory(document).only) == CANCELLING


@pytest.mark.parametrize(("second_visit", "stays"), [("New", False), ("Voided", True)])
def test_a_round_of_links_goes_only_if_its_pages_read_the_same_afterwards(second_visit, stays):
    def on(path, text, name):
        return step("click", "link", name, path) | {
            "page": f'- text: {text}\n- link "{name}"\n- button "Export"'
        }

    away, back = on("/", "New", "Older"), on("/old", "Old", "Newer")
    last = on("/old", second_visit.replace("New", "Old"), "Newer") | {
        "target": {"role": "button", "name": "Export"}
    }

    workflow = Memory(run("round", "Get the file", [away, back, on("/", second_visit, "Older"), last])).only

    assert controls(workflow) == ["Older", "Newer"] * stays + ["Older", "Export"]


def test_a_shorter_success_takes_the_place_of_a_longer_one():
    memory = Memory(with_steps(cancel_order(41), 1, step("click", "button", "Columns", "/orders")))
    id = memory.only.id

    memory.learn(cancel_order(42))

    assert (memory.only.id, controls(memory.only)) == (id, CANCELLING)


def test_two_tasks_that_begin_alike_are_two_workflows_and_no_more():
    refund = cancel_order(52) | {"goal": "Refund order 52"}
    refund["steps"][-1] = step("click", "button", "Refund", "/orders/52")

    workflows = Memory(cancel_order(41), refund).workflows

    assert sorted(map(controls, workflows)) == [CANCELLING, [*CANCELLING[:3], "Refund"]]


@pytest.mark.parametrize(
    ("goal", "name"), [("Void order 41 and export", "Void order"), ("Bestellung 41 streichen", "Stornieren")]
)
def test_a_link_that_leads_back_to_its_list_stays_whatever_it_is_called(goal, name):
    steps = [
        step("click", "link", "Orders", "/"),
        step("click", "link", "41", "/orders"),
        step("click", "link", name, "/orders/41"),
        step("click", "button", "Export", "/orders"),
    ]

    assert controls(Memory(run("void", goal, steps)).only)[2:] == [name, "Export"]


@pytest.mark.parametrize("action", ["fill_credentials", "upload"])
def test_a_step_with_no_target_stays(action):
    document = with_steps(cancel_order(41), 1, {"action": action, "url": "https://shop.example/orders"})

    assert Memory(document).only.steps[1].action == action


def test_the_steps_of_a_call_that_was_abandoned_are_not_learned():
    wrong = [step("click", "link", "Catalogue", "/"), step("click", "button", "New product", "/catalogue")]
    document = with_steps(cancel_order(41), 0, *(one | {"workflow": "other"} for one in wrong))
    memory = {"workflows": ["other"], "stops": [{"workflow": "other", "step": 2, "reason": "arguments"}]}

    assert controls(Memory(with_pages(document) | {"memory": memory}).only) == CANCELLING


def test_a_site_on_several_hosts_has_one_set_of_workflows():
    elsewhere = json.loads(json.dumps(cancel_order(42)).replace("shop.example", "eu.shop.example:8443"))

    assert Memory(cancel_order(41), elsewhere).only.start_url == "/"


def test_past_the_cap_the_longest_unused_goes():
    runs = cancel_order(41), add_product("Lamp"), cancel_order(42), create_coupon("MAY")

    names = {workflow.name for workflow in Memory(*runs, max_workflows=2).workflows}

    assert names == {"cancel_order", "issue_coupon"}


def test_rule_induction_keeps_the_first_run_of_each_sequence_as_it_was_typed():
    assert values(Memory(cancel_order(41), cancel_order(42), induction="rule").only) == ["41"]


def test_fresher_runs_win_a_conflict_with_a_pool_whichever_is_learned_first():
    pool = cancel_order(41, started_at="2026-01-01T00:00:00Z")
    live = cancel_order(42, started_at="2026-06-01T00:00:00Z")
    live["steps"][0] = step("click", "link", "Sales", "/")

    for runs in ((pool, live), (live, pool)):
        assert controls(Memory(*runs).only) == ["Sales", *CANCELLING[1:]]


def wrong_turn(number, success=False):
    steps = [step("click", "link", "Orders", "/"), step("click", "button", "Archive", "/orders")]
    return run(f"wrong-{number}", f"Cancel order {number}", steps, success)


def test_a_dead_end_of_several_failures_is_a_warning_until_a_success_uses_it():
    memory = Memory(cancel_order(41), wrong_turn(51), wrong_turn(52))
    assert memory.serve("Cancel order 77").pitfalls == ()

    memory.learn(wrong_turn(53))
    served = memory.serve("Cancel order 77")
    assert list(map(controls, served.pitfalls)) == [["Archive"]]
    assert [controls(one.workflow) for one in served.workflows] == [CANCELLING]
    assert 'Avoid: click button "Archive"' in served.text

    memory.learn(wrong_turn(54, success=True))
    assert memory.serve("Cancel order 77").pitfalls == ()


def test_a_search_that_led_nowhere_goes_once_a_run_does_without_it():
    def brew(id, *words):
        searches = (one for word in words for one in (step("fill", "searchbox", "Find", "/", word), go))
        return run(id, "Get something for brewing", [*searches, step("click", "button", "Add", "/find")])

    go = step("click", "button", "Go", "/")

    assert controls(Memory(brew("a", "kettle", "teapot"), brew("b", "teapot")).only) == ["Find", "Go", "Add"]


def reworded(number):
    """Each goal has a word of its own, which no step follows."""
    word = "".join("bcdfghjklm"[int(digit)] + "a" for digit in str(number))
    return cancel_order(number) | {"goal": f"Cancel order {number} for our {word} branch"}


def test_goals_that_never_come_again_seldom_change_a_task():
    memory = Memory(*map(reworded, range(100, 240)))
    revisions = set()

    for number in range(240, 368):
        memory.learn(reworded(number))
        revisions.add(memory.only.revision)

    assert len(revisions) <= 3
    assert controls(memory.only) == CANCELLING


def test_a_wording_that_keeps_coming_is_learned_among_those_that_never_do():
    memory = Memory(*map(reworded, range(100, 240)))

    memory.learn(*(cancel_order(number) | {"goal": f"Call off order {number}"} for number in range(300, 366)))

    assert "Call off order {order}" in wordings(memory.only)
