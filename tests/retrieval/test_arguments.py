"""Reading a workflow's arguments from a goal."""

import pytest

from awmd.core.model.steps import WorkflowStep
from awmd.core.model.workflows import Workflow
from awmd.core.retrieval.asks import Ask
from awmd.core.retrieval.binding import bind
from awmd.core.text import slots
from tests.support.memory import Memory, bound
from tests.support.runs import cancel_order, confirmed, create_coupon, run, step
from tests.support.writes import recorded

MOVE = "Change my address to {street}, {flat}, {city}, {zip}, and tell {name} about it"


@pytest.mark.parametrize(
    ("pattern", "goal", "arguments"),
    [
        ("Cancel order {order_number}", "cancel ORDER 77.", {"order_number": "77"}),
        ("Cancel order {order_number}", "Please cancel my order no. 77 today", {}),
        ("Show {name}'s orders", "Show Circe’s orders", {"name": "Circe"}),
        ("Ouvre l'{page} de '{name}'", "Ouvre l'agenda de 'Zoé'", {"page": "agenda", "name": "Zoé"}),
        ("Cancel order {order_number}", "Cancel order 77 or 78", {}),
        ('Add a product called "{name}"', "Add a product called “Tea, green”", {"name": "Tea, green"}),
        ('Add a product called "{name}"', 'Add a product called "{name}"', {"name": "{name}"}),
        (
            'Add a product called "{name}"',
            """Add a product called "Bob's 'best'\"""",
            {"name": "Bob's 'best'"},
        ),
        (
            "Fly from {origin} to {city}",
            "Fly from Oslo to São Paulo",
            {"origin": "Oslo", "city": "São Paulo"},
        ),
        # With one value fewer, it is another wording.
        (MOVE, "Change my address to 1 Elm Row, Leith, EH7, and tell Kim about it", {}),
    ],
)
def test_what_can_be_read_is_filled_and_nothing_is_guessed(pattern, goal, arguments):
    steps = tuple(WorkflowStep(action="fill", value=f"{{{name}}}") for name in slots.names(pattern))
    binding = bind(Workflow(id="w", name="w", description="", steps=steps, goals=(pattern,)), Ask(goal))

    assert (binding.arguments if binding else {}) == arguments


@pytest.mark.parametrize(
    ("wording", "learned", "asked"),
    [
        ("Найди товар {}", "настольная лампа", "красный стул"),
        ("商品「{}」を検索する", "ランプ", "赤い椅子"),
        ("搜索商品{}", "台灯", "红色椅子"),
        ("ابحث عن المنتج {}", "مصباح", "كرسي"),
        ("उत्पाद {} खोजें", "दीपक", "कुर्सी"),
    ],
)
def test_goals_in_any_script(wording, learned, asked):
    steps = [step("fill", "searchbox", "🔍", "/", learned), step("click", "button", "→", "/")]
    memory = Memory(cancel_order(41), create_coupon("MAY"), run("find", wording.format(learned), steps))

    (served,) = memory.serve(wording.format(asked)).workflows

    assert list(served.arguments.values()) == [asked]


def transfer(amount, source, to):
    fields = (("Amount", str(amount)), ("From", source), ("To", to))
    steps = [
        *(step("fill", "textbox", name, "/", text) for name, text in fields),
        step("click", "button", "Go", "/"),
    ]
    return confirmed(run(str(amount), f"Transfer {amount} from {source} to {to}", steps))


TRANSFERS = transfer(5, "Savings", "Checking"), transfer(70, "Rent", "Holiday"), transfer(9, "Car", "Rent")


@pytest.mark.parametrize(("report", "runs_alone"), [(dict, False), (recorded, True)])
def test_a_goal_in_the_known_wording_is_read_whole_and_with_a_contract_runs_alone(report, runs_alone):
    served = Memory(*map(report, TRANSFERS)).serve("Transfer 20 from Holiday to Checking").workflows[0]

    assert bound(served) == ["Amount <20>", "From <Holiday>", "To <Checking>", "Go"]
    assert (served.why_not is None) == runs_alone


OTHER_GOALS = [
    "Transfer 20 to Checking from Holiday",
    "Transfer 20 from Holiday to Checking please",
    "Transfer 20 from Holiday to Checking tomorrow",
    "Transfer 20 from Holiday to Checking, not to Savings",
    "Transfer 20 from Holiday to Checking and email me the receipt",
    "Transfer -20 from Holiday to Checking",
    "Transfer 20 or 30 from Holiday to Checking",
    "Transfer 20 from Holiday to Checking?",
    "Do not transfer 20 from Holiday to Checking",
]


@pytest.mark.parametrize("goal", OTHER_GOALS)
def test_any_other_goal_does_not_run_alone(goal):
    assert Memory(*map(recorded, TRANSFERS)).serve(goal).workflows[0].why_not


@pytest.mark.parametrize("report", [dict, recorded])
def test_any_other_goal_gets_only_values_that_are_its_own(report):
    memory = Memory(*map(report, TRANSFERS))

    given = {pair for goal in OTHER_GOALS for pair in memory.serve(goal).workflows[0].arguments.items()}

    assert given <= {("amount", "20"), ("from", "Holiday"), ("to", "Checking")}


def test_the_mark_of_a_hidden_password_is_an_argument_but_not_in_the_text():
    steps = [step("fill", "textbox", "Password", "/", "hunter2222"), step("click", "button", "Unlock", "/")]
    memory = Memory(run("unlock", 'Unlock with the password "hunter2222"', steps))

    served = memory.serve('Unlock with the password "[redacted:password]"')

    assert served.workflows[0].arguments == {"password": "[redacted:password]"}
    assert "redacted" not in served.text
