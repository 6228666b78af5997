"""One workflow for a task, whatever its wording, and nothing of one user's for another."""

import pytest

from tests.support.memory import Memory, bound, wordings
from tests.support.runs import cancel_order, confirmed, run, step
from tests.support.writes import recorded


def worded(number, wording, **fields):
    return confirmed(cancel_order(number, **fields)) | {"goal": wording.format(number)}


def test_the_same_controls_and_end_in_another_wording_are_the_same_task():
    memory = Memory(worded(41, "Cancel order {}"), worded(42, "Bestellung {} stornieren"))

    assert wordings(memory.only) == ["Cancel order {order}", "Bestellung {order} stornieren"]


def test_enter_on_a_button_is_a_click_on_it():
    by_key = worded(42, "Bestellung {} stornieren")
    by_key["steps"][-1] |= {"action": "press", "value": "Enter"}

    assert len(wordings(Memory(worded(41, "Cancel order {}"), by_key).only)) == 2


def test_a_wording_whose_runs_never_agree_on_their_first_steps_gets_the_way_of_one_that_does_without_them():
    def fumbling(number, box):
        document = cancel_order(number) | {"goal": f"Get rid of order {number}"}
        return confirmed(document | {"steps": [step("click", "button", box, "/"), *document["steps"]]})

    memory = Memory(*(worded(number, "Cancel order {}") for number in (41, 42, 43)))
    memory.learn(fumbling(51, "Alps"), fumbling(52, "Baltic"), fumbling(53, "Cairo"))
    memory.learn(worded(54, "Get rid of order {}"))

    served = memory.serve("Get rid of order 77").workflows[0]
    assert bound(served) == ["Orders", "Find an order <77>", "Search", "Cancel order"]


def named(number, **inputs):
    return worded(number, f"Ticket {number + 1000}", task="cancel", inputs={"order": number} | inputs)


@pytest.mark.parametrize(("report", "runs_alone"), [(dict, False), (recorded, True)])
def test_a_named_task_takes_its_slots_from_its_inputs_whatever_the_goal_says(report, runs_alone):
    memory = Memory(*(report(named(number)) for number in (41, 42, 43)))

    served = memory.serve("Anything", task="cancel", inputs={"order": "77"}).workflows[0]

    assert (served.workflow.name, served.arguments) == ("cancel", {"order": "77"})
    assert (served.why_not is None) == runs_alone


@pytest.mark.parametrize("report", [dict, recorded])
def test_two_named_tasks_stay_apart_though_their_steps_are_the_same(report):
    assert len(Memory(report(named(41)), report(named(42) | {"task": "void"})).workflows) == 2


@pytest.mark.parametrize(("inputs", "runs_alone"), [({"shop": "north"}, True), ({"shop": "south"}, False)])
def test_an_input_that_no_step_uses_bars_replay_only_when_it_is_new(inputs, runs_alone):
    memory = Memory(*(recorded(named(number, shop="north")) for number in (41, 42, 43)))

    served = memory.serve("Anything", task="cancel", inputs={"order": "77"} | inputs).workflows[0]

    assert (served.why_not is None) == runs_alone


def appointment(user, clinic, reason):
    steps = [
        step("click", "link", "Appointments", "/"),
        step("click", "link", f"Visit at {clinic}", f"/patients/{user}"),
        step("fill", "textbox", "Reason", f"/patients/{user}/visit", reason),
        step("click", "button", "Cancel visit", f"/patients/{user}/visit"),
    ]
    return confirmed(run(user, f'Cancel my appointment, since "{reason}"', steps, user=user), f"Bye, {user}")


HERS = ("halvorsen", "oncology", "lost my job")


def in_words(selection):
    return selection.text + repr([(one.shown, one.arguments, one.why_not) for one in selection.workflows])


def all_served_to(memory, user):
    goals = ("Cancel my appointment", 'Cancel my appointment, since "It rains"', None)
    return " ".join(in_words(memory.serve(goal, user=user)) for goal in goals).casefold()


@pytest.mark.parametrize(
    "others", [[], [appointment("okafor", "Dentistry", "I am abroad")]], ids=["alone", "of two"]
)
@pytest.mark.parametrize("asker", [None, "okafor", "a third"])
@pytest.mark.parametrize("report", [dict, recorded])
def test_one_users_words_reach_no_other(others, asker, report):
    memory = Memory(*map(report, (appointment("halvorsen", "Oncology", "I lost my job"), *others)))

    assert [word for word in HERS if word in all_served_to(memory, asker)] == []


def test_she_gets_her_own_workflow_and_everyone_gets_what_two_users_share():
    memory = Memory(appointment("halvorsen", "Oncology", "I lost my job"))
    assert "visit at oncology" in all_served_to(memory, "halvorsen")

    memory.learn(appointment("okafor", "Oncology", "I am abroad"))
    assert bound(memory.serve("Cancel my appointment").workflows[0])[::3] == ["Appointments", "Cancel visit"]
    assert [word for word in HERS if word in all_served_to(memory, None)] == ["oncology"]


@pytest.mark.parametrize("report", [dict, recorded])
def test_one_users_number_in_a_name_and_her_name_for_the_task_reach_no_other(report):
    def pay(user, account, **fields):
        steps = [
            step("fill", "textbox", "Bill", "/", f"B{user}"),
            step("click", "button", f"Pay from {account}", "/"),
        ]
        return confirmed(
            run(user, f"Pay the bill B{user}", steps, user=user, **fields), f"Taken from {account}"
        )

    memory = Memory(*map(report, (pay("ann", 4417, task="hush_money"), pay("bo", 9023), pay("cy", 5561))))

    served = memory.serve("Pay the bill Bdi", user="di")
    assert bound(served.workflows[0])[1] == "Pay from …"
    assert [word for word in ("4417", "9023", "5561", "hush") if word in in_words(served)] == []


def test_a_task_that_two_users_word_in_their_own_ways_is_named_by_neithers_words():
    def cancel(number, user, wording):
        document = cancel_order(number, user=user) | {"goal": wording.format(number)}
        document["steps"][0]["target"]["name"] = f"Orders of {user}"
        return recorded(confirmed(document))

    memory = Memory(*(cancel(number, "ann", "Chemotherapy ended, so drop {}") for number in (41, 42)))
    assert "chemotherapy" in memory.only.name

    memory.learn(*(cancel(number, "bob", "Cancel order {}") for number in (43, 44)))

    served = memory.serve("Cancel order 77", user="bob")
    assert served.workflows and "chemotherapy" not in in_words(served).casefold()
