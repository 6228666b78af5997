"""Which workflows a goal is served."""

import pytest

from awmd.core.retrieval.index import Index, Query, RetrievalOptions
from awmd.core.retrieval.rendering import estimate_tokens
from awmd.core.retrieval.replayable import Records
from tests.support.memory import Memory, controls
from tests.support.runs import add_product, cancel_order, create_coupon, run, step


@pytest.fixture(scope="module")
def memory():
    return Memory(cancel_order(41), add_product("Lamp"), create_coupon("MAY"))


@pytest.mark.parametrize(
    ("goal", "names"),
    [
        ("Cancel order 77", ["cancel_order"]),
        ("please CANCEL the order numbered 77", ["cancel_order"]),
        ("Make a coupon with the code JUNE", ["issue_coupon"]),
        ("What is the weather in Oslo?", []),
    ],
)
def test_a_goal_gets_what_is_near_it(memory, goal, names):
    assert memory.names(goal) == names


@pytest.mark.parametrize("goal", ["Show the cancelled orders", "Delete the coupon MAY", "Reinstate order 77"])
def test_a_goal_for_another_change_is_shown_a_related_workflow_with_no_arguments(memory, goal):
    served = memory.serve(goal)

    assert [(bool(one.why_not), one.arguments) for one in served.workflows] == [(True, {})]


def test_a_workflow_that_may_be_for_the_goals_task_in_new_words_is_not_marked_as_anothers(memory):
    served = memory.serve("Please get rid of order 77")

    assert not served.workflows[0].is_for_another_task and "another task" not in served.text


def test_beside_the_goals_own_workflow_any_other_is_marked(memory):
    served = memory.serve("Cancel order 77", serve_all=True)

    assert [one.is_for_another_task for one in served.workflows] == [False, True, True]


def test_all_memory_can_be_served_whatever_the_goal(memory):
    assert len(memory.names("What is the weather in Oslo?", serve_all=True)) == 3


@pytest.mark.parametrize("form", ["text", "code"])
def test_no_budget_is_exceeded_and_no_workflow_is_cut(memory, form):
    counts = set()
    for budget in range(0, 1200, 13):
        served = memory.serve("Cancel order 77", max_tokens=budget, serve_all=True, memory_form=form)
        assert estimate_tokens(served.text) <= budget
        assert all(f'"{name}"' in served.text for one in served.workflows for name in controls(one.workflow))
        counts.add(len(served.workflows))
    assert counts == {0, 1, 2, 3}


def test_the_code_form_is_python(memory):
    text = memory.serve("Cancel order 77", memory_form="code").text

    defined = {}
    exec(text, defined)
    assert defined["cancel_order"].__code__.co_varnames == ("order",)


def test_a_workflow_that_adds_little_to_the_first_is_not_served():
    refund = cancel_order(52) | {"goal": "Refund order 52"}
    refund["steps"][-1] = step("click", "button", "Refund", "/orders/52")

    assert Memory(cancel_order(41), refund).names("Cancel order 77") == ["cancel_order"]


def two_ways():
    def way(path, first, last):
        steps = [step("click", "link", first, path), step("click", "tab", last, f"{path}/more")]
        return Memory(run(first, "Show the stock levels", steps)).only

    return [way("/warehouse", "Shelves", "Counts"), way("/office", "Ledger", "Totals")]


def first_of(workflows, url=None, standing=None):
    query, records = Query("Show the stock levels", url), Records(standing or {})
    return Index(workflows).select(query, RetrievalOptions(), records).workflows[0].workflow


@pytest.mark.parametrize(("path", "first"), [("/warehouse", "Shelves"), ("/office", "Ledger")])
def test_the_way_that_starts_on_the_current_page_leads(path, first):
    assert controls(first_of(two_ways(), url=f"https://shop.example{path}"))[0] == first


def test_the_way_with_the_better_record_leads():
    for better in two_ways():
        assert first_of(two_ways(), standing={better.id: 0.9}) == better


def test_an_operators_workflow_leads_a_learned_one_for_the_same_goal():
    for pinned in two_ways():
        assert first_of(one.revised(pinned=one == pinned) for one in two_ways()).id == pinned.id


def test_a_goal_that_shares_only_a_controls_word_with_a_workflow_is_shown_it():
    memory = Memory(cancel_order(41), create_coupon("MAY"))

    (served,) = memory.serve("List our promotions").workflows

    assert served.workflow.name == "issue_coupon"
