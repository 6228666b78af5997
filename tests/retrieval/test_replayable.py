"""When a workflow may run alone: how it earns that, loses it, and comes to know new wordings."""

import pytest

from tests.support.memory import Memory
from tests.support.runs import cancel_order, confirmed, run, step

GOAL = "Cancel order 77"


def taught(*numbers, **fields):
    return [confirmed(cancel_order(number, **fields)) for number in numbers]


def why_not(memory, goal=GOAL):
    return memory.serve(goal).workflows[0].why_not


@pytest.fixture
def memory():
    memory = Memory(*taught(41, 42, 43))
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


def test_it_takes_three_checked_successes():
    memory = Memory(*taught(41, 42))

    assert "2 of the 3" in why_not(memory)
    assert memory.serve(GOAL, replay_runs=2).workflows[0].why_not is None


def test_a_claim_is_worth_a_fifth_of_a_check():
    memory = Memory(*taught(*range(41, 55), success=None, claimed_success=True))
    assert "2.8 of the 3" in why_not(memory)

    memory.learn(*taught(55, success=None, claimed_success=True))
    assert why_not(memory) is None


def test_runs_that_showed_no_end_never_earn_it():
    assert "no end" in why_not(Memory(*map(cancel_order, range(41, 50))))


def test_a_step_with_one_of_the_agents_own_tools_bars_it():
    runs = [one | {"steps": [{"action": "sign_in"}, *one["steps"]]} for one in taught(41, 42, 43)]

    assert "own tools" in why_not(Memory(*runs))


def test_a_replay_that_a_check_fails_withdraws_it_until_it_is_earned_again(memory):
    memory.learn(replayed(memory, *taught(50, success=False)))
    assert "failed its check" in why_not(memory)
    assert [event.kind for event in memory.events].count("replay_withdrawn") == 1

    memory.learn(*taught(51, 52))
    assert "2 of the 3" in why_not(memory)
    memory.learn(*taught(53))
    assert why_not(memory) is None


@pytest.mark.parametrize(
    ("reason", "is_withdrawn"), [("missing", True), ("unexpected", True), ("declined", False)]
)
def test_a_stop_withdraws_it_unless_the_caller_is_the_cause(memory, reason, is_withdrawn):
    memory.learn(replayed(memory, *taught(50), {"step": 3, "reason": reason}))

    assert (why_not(memory) is not None) == is_withdrawn


def archive(name, success=True):
    steps = [
        step("click", "link", "Boards", "/"),
        step("click", "link", name, "/boards"),
        step("click", "button", "Archive", "/board"),
    ]
    return confirmed(run(name, f'Archive the board "{name}"', steps if success else steps[:1], success))


@pytest.mark.parametrize("was_there", [False, True])
def test_a_stop_at_the_goals_record_withdraws_it_only_if_the_agent_then_found_that_record(was_there):
    memory = Memory(*map(archive, ("Alps", "Baltic", "Cairo")))

    memory.learn(replayed(memory, archive("Delhi", was_there), {"step": 1, "reason": "missing"}))

    assert (why_not(memory, 'Archive the board "Essen"') is not None) == was_there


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
    document["steps"].insert(0, step("click", "button", "Refund", "/") | {"changes_data": True})

    memory.learn(document)

    served = memory.serve(NEW_WORDING.format(77)).workflows
    assert [one.why_not is None for one in served if one.workflow.id == id] in ([], [False])


def test_a_call_whose_argument_the_goal_does_not_give_teaches_no_wording(memory):
    memory.learn(called(memory, reworded(50, "Cancel my latest order")))

    assert why_not(memory, "Cancel my latest order")
    assert why_not(memory) is None
