import pytest

from awmd_client._memory import parse_memory
from awmd_client.playwright import Control, View
from examples.agent.goal import Goal
from examples.agent.plans import _OPEN, plans_for
from tests.judge.reported import click, fill
from tests.support.app import running_app
from tests.support.runs import run

ADD_GROUP = 'In Settings, add a group called "{}"'
LOG_IN = 'Enter the username "{}" and the password "{}" into the text fields and press login.'
INVITE = 'Invite "{}" to the team' + ", and mind the small print" * 6 + ', as "guest"'
LESSONS = {
    ADD_GROUP.format("Sales"): [click("Settings"), fill("Name", "Sales"), click("Save")],
    ADD_GROUP.format("Legal"): [click("Settings"), fill("Name", "Legal"), click("Save")],
    LOG_IN.format("karrie", "AU9x"): [fill("Username", "karrie"), fill("Password", "AU9x"), click("Login")],
    INVITE.format("Ann"): [click("Team"), fill("Person", "Ann"), click("Invite")],
}


@pytest.fixture(scope="module", params=["mined", "rule"])
def typed_for(request, tmp_path_factory):
    """What each plan would type for a goal, from memory as the daemon writes it."""
    with running_app(tmp_path_factory.mktemp("plans") / "store.db", induction=request.param) as app:
        for goal, steps in LESSONS.items():
            app.learn({"site": "shop", "goal": goal, "steps": steps, "outcome": {"success": True}})

        def typed_for(goal):
            plans = plans_for(Goal(goal), parse_memory(app.memory(goal=goal)))
            return [[step.value for step in plan.steps if step.value] for plan in plans]

        typed_for.induction = request.param
        yield typed_for


@pytest.mark.parametrize(
    ("goal", "values"),
    [
        (ADD_GROUP.format("Ops"), [["Ops"]]),
        ('In Settings, delete a group called "Ops"', []),
        ('In Settings, add a user called "Ops"', []),
    ],
)
def test_only_a_workflow_of_the_same_task_is_followed_and_with_this_goals_values(typed_for, goal, values):
    assert typed_for(goal) == values


@pytest.mark.parametrize(
    "goal", ['In Settings, create the new group called "Ops"', 'Under Settings, create a group called "Ops"']
)
def test_in_a_new_wording_a_slot_is_left_for_the_explorer_to_fill(typed_for, goal):
    """The daemon reads arguments only from wordings that it knows. A whole run has no slots."""
    assert typed_for(goal) == [[_OPEN if typed_for.induction == "mined" else "Ops"]]


def test_a_controls_name_in_a_description_is_no_value_to_replace(app):
    app.learn(run("one", 'Set the colour to "red"', [fill("Colour", "red"), click("Save")]))
    goal = 'Set the colour to "blue"'
    (plan,) = plans_for(Goal(goal), parse_memory(app.memory(goal=goal)))
    assert plan.callable and (plan.steps[0].value, plan.steps[1].target.name) == ("blue", "Save")


def test_the_training_users_name_gives_way_though_the_password_is_a_slot(typed_for):
    assert typed_for(LOG_IN.format("nathalie", "k2Pq")) == [["nathalie", "k2Pq"]]


def test_an_example_goal_that_was_cut_short_still_gives_its_first_values(typed_for):
    assert typed_for(INVITE.format("Bob")) == [["Bob"]]


@pytest.mark.parametrize(
    ("goal", "found"), [("Open the section", "Section 12"), ("Open the section 43", None)]
)
def test_a_number_beside_a_name_may_change_unless_the_goal_gives_it(goal, found):
    workflow = {"id": "a", "name": "open", "description": goal, "steps": [click("Section 43"), click("Done")]}
    (plan,) = plans_for(
        Goal(goal),
        parse_memory(
            {
                "site": "shop",
                "version": 1,
                "arm": "stable",
                "text": "",
                "workflows": [workflow | {"parameters": [], "arguments": {}}],
            }
        ),
    )
    role = plan.steps[0].target.role

    move = plan.move(0, View("", "", (Control(role, "Section 12"),)), [])

    assert (move and move.control.name) == found
