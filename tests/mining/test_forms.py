"""One form is one way, in whichever order it is filled, and two forms are two."""

from itertools import permutations

import pytest

from tests.support.memory import Memory, bound, controls
from tests.support.runs import confirmed, run, step
from tests.support.writes import recorded

FIELDS = ("Street", "Town", "Postcode")


def move(number, order, prints=False, chosen=None):
    given = {"Street": f"Lane{number}", "Town": f"Town{number}", "Postcode": str(1000 + number)}
    fills = [
        step("select" if name == chosen else "fill", "textbox", name, "/address", given[name])
        for name in order
    ]
    steps = [step("click", "link", "Address", "/"), *fills, step("click", "button", "Save", "/address")]
    goal, printing = "Move me to {Street} in {Town}, {Postcode}", step("click", "button", "Print", "/address")
    document = confirmed(run(str(number), goal.format(**given), [*steps, printing]))
    return document if prints else document | {"steps": document["steps"][:-1]}


def test_runs_that_fill_a_form_in_other_orders_outvote_one_that_went_astray():
    astray = move(9, FIELDS, prints=True)

    memory = Memory(astray, *(move(at, order) for at, order in enumerate(permutations(FIELDS))))

    assert sorted(controls(memory.only)) == sorted(["Address", *FIELDS, "Save"])


@pytest.mark.parametrize("chosen", [None, "Street", "Postcode"])
def test_runs_in_another_order_let_it_run_alone_since_the_contract_holds_a_field_that_a_choice_resets(chosen):
    orders = (FIELDS, FIELDS[::-1], FIELDS[::-1])
    memory = Memory(*(recorded(move(at, order, chosen=chosen)) for at, order in enumerate(orders)))

    served = memory.serve("Move me to Lane7 in Town7, 1007").workflows[0]

    held = {one.name: one.sources for one in served.shown.cases[0].contract.writes[0].fields}
    assert served.why_not is None
    for name, value in (("street", "Lane7"), ("town", "Town7"), ("postcode", "1007")):
        assert [one.in_words(served.arguments) for one in held[name]] == [repr(value)]


def order(product, field, value):
    steps = [
        step("click", "link", "Catalogue", "/"),
        step("fill", "textbox", field, f"/order?kind={product}", value),
        step("select", "combobox", "Quantity", f"/order?kind={product}", "2"),
        step("click", "button", "Order", f"/order?kind={product}"),
    ]
    return confirmed(run(product, f"Order 2 {product} with {value}", steps))


def test_a_field_that_the_other_runs_page_lacks_is_no_optional_field_of_its_form():
    memory = Memory(order("tablets", "Colour", "pink"), order("laptops", "Software", "Vim"))

    assert sorted(controls(one)[1:-2] for one in memory.workflows) == [["Colour"], ["Software"]]


def test_a_box_that_was_set_through_its_label_is_still_named():
    def paint(colour):
        steps = [
            step("click", "radio", colour, "/") | {"error": "<label> intercepts pointer events"},
            step("click", "LabelText", "", "/"),
            step("click", "button", "Paint", "/"),
        ]
        return confirmed(run(colour, f"Paint it {colour}", steps))

    served = Memory(*map(paint, ("Red", "Green", "Blue"))).serve("Paint it Pink").workflows[0]

    assert bound(served) == ["Pink", "", "Paint"]


def buy(wish, result, size):
    steps = [
        step("fill", "searchbox", "Find", "/", " ".join(wish.split()[-2:][::-1])),
        step("click", "link", result, "/"),
        step("click", "radio", size, "/item"),
        step("click", "button", "Buy now", "/item"),
    ]
    steps[2]["target"]["context"] = "size"
    return run(result, wish, steps)


def test_the_options_of_a_record_that_the_agent_chose_are_its_to_choose_too():
    memory = Memory(
        buy("I need socks woollen", "B07XK91", "38 to 42"), buy("Get me tea green", "A11PQ72", "1 kg")
    )

    assert controls(memory.only) == ["Find", "{result}", "{option}", "Buy now"]


def test_where_the_goal_only_describes_a_record_the_last_button_names_the_workflow():
    document = buy("I need warm woollen socks", "B07XK91", "38 to 42")
    document["steps"][0]["value"] = "socks, warm, woollen"

    assert Memory(document).only.name == "buy_now"


def test_boxes_that_were_ticked_in_another_order_than_the_goals_are_one_list():
    ticks = [step("check", "checkbox", name, "/") for name in ("Figs", "Nuts", "Dates")]
    memory = Memory(run("a", "Pack Dates, Figs, Nuts", [*ticks, step("click", "button", "Pack", "/")]))

    assert bound(memory.serve("Pack Plums, Oats").workflows[0]) == ["Plums", "Oats", "Pack"]
