"""Reading a workflow's arguments from a goal."""

import pytest

from awmd.core.retrieval.arguments import Request, read_arguments
from awmd.core.text import slots
from tests.support.memory import Memory
from tests.support.runs import cancel_order, create_coupon, run, step

MOVE = "Change my address to {street}, {flat}, {city}, {zip}, and tell {name} about it"


@pytest.mark.parametrize(
    ("pattern", "goal", "arguments"),
    [
        ("Cancel order {order_number}", "cancel ORDER 77.", {"order_number": "77"}),
        ("Cancel order {order_number}", "Please cancel my order no. 77 today", {"order_number": "77"}),
        ("Cancel order {order_number}", "Cancel order 77 or 78", {}),
        ('Add a product called "{name}"', "Add a product called “Tea, green”", {"name": "Tea, green"}),
        ('Add a product called "{name}"', 'Add a product called "{name}"', {"name": "{name}"}),
        (
            "Fly from {origin} to {city}",
            "Fly from Oslo to São Paulo",
            {"origin": "Oslo", "city": "São Paulo"},
        ),
        # With one value fewer, nothing says which one is missing.
        (MOVE, "Change my address to 1 Elm Row, Leith, EH7, and tell Kim about it", {"name": "Kim"}),
    ],
)
def test_what_can_be_read_is_filled_and_nothing_is_guessed(pattern, goal, arguments):
    assert read_arguments([pattern], slots.names(pattern), Request.of(goal), loosely=True) == arguments


@pytest.mark.parametrize(
    ("wording", "learned", "asked"),
    [
        ("Найди товар {}", "лампа", "красный стул"),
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


def test_the_mark_of_a_hidden_password_is_an_argument_but_not_in_the_text():
    steps = [step("fill", "textbox", "Password", "/", "hunter2222"), step("click", "button", "Unlock", "/")]
    memory = Memory(run("unlock", 'Unlock with the password "hunter2222"', steps))

    served = memory.serve('Unlock with the password "[redacted:password]"')

    assert served.workflows[0].arguments == {"password": "[redacted:password]"}
    assert "redacted" not in served.text
