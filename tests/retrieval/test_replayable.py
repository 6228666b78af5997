"""When a workflow may run alone: how it earns that, loses it, and comes to know new wordings."""

import pytest

from tests.support import runs
from tests.support.memory import Memory
from tests.support.runs import confirmed, run, step
from tests.support.writes import cancel_order, recorded, sending, write

GOAL = "Cancel order 77"


def taught(*numbers, **fields):
    return [cancel_order(number, **fields) for number in numbers]


def why_not(memory, goal=GOAL):
    return memory.serve(goal).workflows[0].why_not


@pytest.fixture
def memory():
    memory = Memory(*taught(41, 42))
    assert why_not(memory) is None
    return memory


def called(memory, document, stop=None, **echo):
    """As the client reports a call of the site's one workflow, which stopped at that step or finished."""
    id = memory.only.id
    steps = [
        one | {"workflow": id if stop is None or at < stop["step"] else None}
        for at, one in enumerate(document["steps"])
    ]
    ending = {"stops": [stop | {"workflow": id}]} if stop else {"finished": [id]}
    return document | {"steps": steps, "memory": {"workflows": [id], **ending, **echo}}


def replayed(memory, document, stop=None):
    return called(memory, document, stop, replayed=memory.only.id)


def test_it_takes_two_checked_successes():
    memory = Memory(*taught(41))
    assert "1 of the 2" in why_not(memory)
    assert memory.serve(GOAL, replay_runs=1).workflows[0].why_not is None

    memory.learn(*taught(42))
    assert why_not(memory) is None
    assert "2 of the 3" in memory.serve(GOAL, replay_runs=3).workflows[0].why_not


def test_successes_with_the_same_values_count_once():
    assert "1 of the 2" in why_not(Memory(*(cancel_order(41, id=id) for id in "abc")))


def test_a_claim_that_nothing_bears_out_is_worth_a_fifth_of_a_check():
    memory = Memory(*taught(*range(41, 50), success=None, claimed_success=True, unvouched=True))
    assert "1.8 of the 2" in why_not(memory)

    memory.learn(*taught(50, success=None, claimed_success=True, unvouched=True))
    assert why_not(memory) is None


def test_runs_with_no_recorded_requests_give_arguments_and_never_earn_it():
    served = Memory(*(confirmed(runs.cancel_order(number)) for number in range(41, 50))).serve(GOAL)

    assert list(served.workflows[0].arguments.values()) == ["77"]
    assert "no contract" in served.workflows[0].why_not


def test_one_step_whose_requests_nobody_saw_keeps_a_run_from_counting():
    documents = taught(41, 42, 43)
    for document in documents:
        del document["steps"][1]["evidence"]

    assert "no contract" in why_not(Memory(*documents))


def test_runs_that_never_saw_the_server_answer_do_not_earn_it():
    documents = taught(41, 42, 43)
    for document in documents:
        del document["steps"][-1]["evidence"]["writes"][0]["status"]

    assert "answer its write" in why_not(Memory(*documents))


@pytest.mark.parametrize("at", [3, 4])
def test_a_step_with_one_of_the_agents_own_tools_bars_it(at):
    documents = taught(41, 42)
    for document in documents:
        document["steps"].insert(at, {"action": "ask_customer", "evidence": {}})

    assert "only an agent can take" in (why_not(Memory(*documents)) or "")


def test_a_replay_that_a_check_fails_withdraws_it_until_it_is_earned_again(memory):
    memory.learn(replayed(memory, *taught(50, success=False)))
    assert "failed its check" in why_not(memory)
    assert [event.kind for event in memory.events].count("replay_withdrawn") == 1

    memory.learn(*taught(51))
    assert "1 of the 2" in why_not(memory)
    memory.learn(*taught(52))
    assert why_not(memory) is None


@pytest.mark.parametrize("success", [True, False])
@pytest.mark.parametrize("reason", ["missing", "unexpected", "declined", "rejected", "signed_out"])
def test_a_stop_costs_no_trust_whatever_the_agent_then_does(memory, reason, success):
    memory.learn(replayed(memory, *taught(50, success=success), {"step": 3, "reason": reason}))

    assert why_not(memory) is None


def archive(name, success=True):
    steps = [
        step("click", "link", "Boards", "/"),
        step("click", "link", name, "/boards"),
        step("click", "button", "Archive", f"/boards/{name}"),
    ]
    document = recorded(confirmed(run(name, f'Archive the board "{name}"', steps, success)))
    return document if success else document | {"steps": document["steps"][:1]}


@pytest.mark.parametrize("was_there", [False, True])
def test_a_stop_at_the_goals_record_costs_no_trust_whether_or_not_that_record_was_there(was_there):
    memory = Memory(*map(archive, ("Alps", "Baltic")))

    memory.learn(replayed(memory, archive("Delhi", was_there), {"step": 1, "reason": "missing"}))

    assert why_not(memory, 'Archive the board "Essen"') is None


NEW_WORDING = "Get rid of order {}"


def reworded(number, wording=NEW_WORDING, **fields):
    return taught(number, **fields)[0] | {"goal": wording.format(number)}


def test_a_call_that_finished_a_goal_in_a_new_wording_teaches_that_wording(memory):
    assert why_not(memory, NEW_WORDING.format(77))

    memory.learn(called(memory, reworded(50)))

    assert why_not(memory, NEW_WORDING.format(77)) is None


def test_a_call_that_failed_its_check_teaches_no_wording_and_is_the_callers_fault(memory):
    memory.learn(called(memory, reworded(50, success=False)))

    assert why_not(memory, NEW_WORDING.format(77))
    assert why_not(memory) is None


def test_a_call_beside_which_the_agent_changed_data_teaches_it_no_wording(memory):
    id, document = memory.only.id, called(memory, reworded(50))
    document["steps"].insert(0, sending(step("click", "button", "Refund", "/"), write("/orders/50/refund")))

    memory.learn(document)

    served = memory.serve(NEW_WORDING.format(77)).workflows
    assert [one.why_not is None for one in served if one.workflow.id == id] in ([], [False])


def test_a_call_whose_argument_the_goal_does_not_give_teaches_no_wording(memory):
    memory.learn(called(memory, reworded(50, "Cancel my latest order")))

    assert why_not(memory, "Cancel my latest order")
    assert why_not(memory) is None
