"""An operator's edit changes a workflow's steps, goals and names, and never its contract."""

import pytest

from awmd.core.model.workflows import Workflow
from awmd.web.console.workflow_form import fields_of
from tests.contracts.shop import SITE, controls, edit, fields, first, put, stored, switch
from tests.support.runs import confirmed, run, step
from tests.support.scene import csrf_of
from tests.support.writes import cancel_order, recorded, sending, write


def save(app, id, **typed):
    """In the console's editor."""
    address, workflow = f"/sites/shop/workflows/{id}/edit", Workflow.model_validate(stored(app, id))
    form = fields_of(workflow) | {"revision": workflow.revision, "csrf": csrf_of(app.http.get(address))}
    app.http.post(address, data=form | typed).raise_for_status()


def test_edited_steps_are_its_only_way_and_keep_the_contract_and_what_it_earned(app, id):
    before, steps = first(app), stored(app, id)["steps"]
    assert "Search" in controls(before)
    steps[-1] = {"action": "click", "target": {"role": "button", "name": "Annul"}}

    effect = edit(app, id, steps=steps)["effect"]

    after = first(app)
    assert (controls(after), after["steps"][-1]["sends"]) == ({"Annul"}, [0])
    assert (after["contract"], after["replayable"]) == (before["contract"], True)
    assert "back at 0" not in effect


def test_a_note_on_a_step_is_served_and_costs_no_way(app, id):
    steps = stored(app, id)["steps"]
    steps[-1]["reasoning"] = "Only before it ships."

    edit(app, id, steps=steps)

    assert first(app)["steps"][-1]["reasoning"] == "Only before it ships."
    assert "Search" in controls(first(app))


def test_a_renamed_step_before_the_last_still_sends_its_own_write(app):
    def close(number):
        closing = sending(step("click", "button", "Close", "/"), write(f"/tickets/{number}/close"))
        filing = sending(step("click", "button", "File", "/"), write(f"/archive/{number}"))
        steps = [step("click", "link", str(number), "/"), closing, filing]
        return recorded(confirmed(run(str(number), f"Finish ticket {number}", steps)))

    app.learn(close(41), close(42))
    id = first(app, "Finish ticket 7")["id"]
    steps = stored(app, id)["steps"]
    steps[1] = {"action": "click", "target": {"role": "button", "name": "Resolve"}}

    edit(app, id, steps=steps)
    assert [one.get("sends") for one in first(app, "Finish ticket 7")["steps"]] == [None, [0], [1]]

    save(app, id, **{"1.place": "4"})
    assert [one.get("sends") for one in first(app, "Finish ticket 7")["steps"]] == [None, [1], [0]]


@pytest.mark.parametrize("by", ["order", "steps", "console"])
def test_a_renamed_slot_is_so_in_the_contract_and_in_every_way_and_costs_no_trust(app, id, by):
    workflow = stored(app, id)
    if by == "order":
        put(app, id, workflow, rename_slots={"order": "number"}).raise_for_status()
    elif by == "steps":
        workflow["steps"][0]["value"] = "/orders/{number}"
        put(app, id, workflow).raise_for_status()
    else:
        save(app, id, **{"slot.order": "number"})
    app.learn(cancel_order(43))

    served = first(app)
    assert (served["arguments"], served["replayable"]) == ({"number": "77"}, True)
    assert "{order}" not in str(stored(app, id)) and "{number}" in str(fields(served)["/1"])
    assert "Search" in controls(served)


def test_an_added_goal_runs_alone_and_a_removed_one_does_not(app, id):
    edit(app, id, goals=["Annul purchase {order}"])

    assert first(app, "Annul purchase 77")["replayable"]
    assert not first(app)["replayable"]


def test_what_a_slots_values_may_look_like_can_be_edited(app, id):
    assert not first(app, "Cancel order AB-7")["replayable"]

    edit(app, id, slots=[{"name": "order", "most_words": 1, "kinds": "-0A"}])

    assert first(app, "Cancel order AB-7")["replayable"]


def test_a_caveat_keeps_it_from_running_alone(app, id):
    edit(app, id, caveat="it refunds at once")

    assert "it refunds at once" in first(app)["why_not"]


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"goals": []}, "needs a goal"),
        ({"goals": ["Cancel {order} for {whom}"]}, "whom"),
        ({"steps": [{"action": "back", "sends": [3]}]}, "does not have"),
    ],
)
def test_an_edit_that_would_break_the_contract_is_refused(app, id, changes, said):
    before = stored(app, id)

    answer = put(app, id, before | changes)

    assert answer.status_code == 422 and said in answer.text
    assert stored(app, id) == before


def test_a_contract_cannot_be_written_by_hand(app, id):
    before = stored(app, id)
    changed = stored(app, id)
    changed["cases"][0]["contract"]["writes"] = []

    put(app, id, changed).raise_for_status()
    (added,) = app.post(f"{SITE}/workflows", workflow=before | {"name": "copy"})["ids"]

    assert (stored(app, id)["cases"], stored(app, added)["cases"]) == (before["cases"], [])


@pytest.fixture
def switches(app):
    app.learn(switch("Alps", "on"), switch("Baltic", "on"), switch("Cairo", "off"), switch("Delhi", "off"))
    (workflow,) = app.memory()["workflows"]
    assert (sent(app, "Enable Essen"), sent(app, "Disable Essen")) == ("on", "off")
    return workflow["id"]


def sent(app, goal):
    served = first(app, goal)
    return served["replayable"] and fields(served)["do"]["sources"][0]["text"]


def test_an_edit_of_one_cases_steps_leaves_the_other_case_alone(app, switches):
    steps = stored(app, switches)["steps"]
    steps[-1]["target"]["name"] = "Activate"

    edit(app, switches, steps=steps)

    assert (sent(app, "Enable Essen"), sent(app, "Disable Essen")) == ("on", "off")
    assert "Activate" in controls(first(app, "Enable Essen")) - controls(first(app, "Disable Essen"))


def test_a_reworded_goal_stays_with_its_own_case_and_a_further_one_is_refused(app, switches):
    goals = [goal.replace("Disable", "Suspend") for goal in stored(app, switches)["goals"]]

    edit(app, switches, goals=goals)

    assert (sent(app, "Enable Essen"), sent(app, "Suspend Essen")) == ("on", "off")
    further = [*goals, goals[1].replace("Suspend", "Stop")]
    assert "different writes" in put(app, switches, stored(app, switches) | {"goals": further}).text


def test_with_one_cases_goal_removed_the_other_is_shown_and_still_runs_alone(app, switches):
    edit(app, switches, goals=stored(app, switches)["goals"][1:])

    assert stored(app, switches)["steps"][-1]["target"]["name"] == "Off"
    assert sent(app, "Disable Essen") == "off"


def test_the_consoles_editor_keeps_all_that_it_does_not_show(app):
    def invite(*names):
        entries = [step("fill", "textbox", "Person", "/", name) for name in names]
        steps = [one for entry in entries for one in (step("click", "button", "More", "/"), entry)][1:]
        document = run(names[0], f"Invite {', '.join(names)}", [*steps, step("click", "button", "Send", "/")])
        document = recorded(confirmed(document))
        document["steps"][-1]["evidence"]["question"] = "Send these invitations?"
        return document

    app.learn(invite("Ada", "Bo"), invite("Cy", "Di", "Ed"))
    id = first(app, "Invite Fay, Gus")["id"]
    before = stored(app, id)
    assert before["steps"][0]["repeat"]["is_between"] and before["steps"][-1]["question"]

    save(app, id, description="Invites people.")

    assert stored(app, id) == before | {
        "description": "Invites people.",
        "origin": "operator",
        "pinned": True,
    }
    assert first(app, "Invite Fay, Gus")["replayable"]
