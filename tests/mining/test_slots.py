"""What varies, or comes from the goal, becomes a slot."""

import pytest

from tests.support.memory import Memory, bound, controls, values, wordings
from tests.support.runs import HOME, run, step


def report(goal, typed, id="report", **fields):
    steps = [
        step("click", "link", "Reports", "/"),
        step("fill", "textbox", "Start date", "/reports", typed),
        step("click", "button", "Show report", "/reports"),
    ]
    return run(id, goal, steps, **fields)


@pytest.mark.parametrize(
    ("typed", "asked"),
    [("03/15/2023", "04/17/2024"), ("2023-03-15", "2024-04-17"), ("march 15, 2023", "april 17, 2024")],
)
def test_a_value_that_the_agent_reworded_is_still_the_goals(typed, asked):
    memory = Memory(report("Show the sales since March 15, 2023", typed))

    served = memory.serve("Show the sales since April 17, 2024").workflows[0]
    assert wordings(memory.only) == ["Show the sales since {start_date}"]
    assert bound(served)[1] == f"Start date <{asked}>"


def test_a_number_is_padded_as_the_site_takes_it():
    memory = Memory(report("Show the report 307", "000000307"))

    assert bound(memory.serve("Show the report 1042").workflows[0])[1] == "Start date <000001042>"


def ship(number, carrier, **fields):
    steps = [
        step("fill", "searchbox", "Find an order", "/orders", str(number)),
        step("fill", "textbox", "Carrier", f"/orders/{number}", carrier),
        step("click", "button", "Ship", f"/orders/{number}"),
    ]
    return run(f"ship-{number}", f"Ship order {number}", steps, **fields)


def test_a_typed_value_is_a_slot_until_three_runs_of_two_named_users_agree_and_again_once_one_differs():
    memory = Memory(ship(41, "Pigeon", user="ann"), ship(42, "Pigeon", user="bob"))
    assert values(memory.only)[1] == "{carrier}"

    memory.learn(ship(43, "Pigeon"))
    assert values(memory.only)[1] == "Pigeon"

    memory.learn(ship(44, "Barge"))
    assert values(memory.only)[1] == "{carrier}"


def test_a_value_that_only_one_users_runs_agree_on_is_served_to_no_other():
    memory = Memory(*(ship(number, "Pigeon", user="ann") for number in range(41, 50)))
    memory.learn(ship(50, "Barge", user="bob"))

    assert "Ship" in memory.serve("Ship order 77", user="cy").text
    assert "Pigeon" not in memory.serve("Ship order 77", user="cy").text


def test_an_id_in_an_address_is_a_slot():
    assert Memory(ship(41, "Pigeon")).only.steps[-1].url == "/orders/{order}"


def open_customer(goal, name, page=None):
    picking = step("click", "link", name, "/customers") | {"page": page}
    steps = [step("click", "link", "Customers", "/"), picking, step("click", "tab", "Orders", "/customers/7")]
    return run(name, goal, steps)


def test_a_name_from_the_goal_is_a_slot_and_a_controls_name_is_not():
    memory = Memory(open_customer("Show the orders of Grace Nguyen", "Grace Nguyen"))

    assert controls(memory.only) == ["Customers", "{item}", "Orders"]


def test_a_rows_name_is_a_slot_though_the_goal_lacks_it():
    page = '- table:\n  - row "Grace Nguyen":\n    - cell "Grace Nguyen":\n      - link "Grace Nguyen"'

    memory = Memory(open_customer("Show the orders of the newest customer", "Grace Nguyen", page))

    assert "Grace" not in memory.only.model_dump_json()


def from_menu(goal, entry):
    steps = [
        step("click", "link", "Reports", "/"),
        step("click", "link", entry, "/"),
        step("click", "button", "Show", "/report"),
    ]
    pages = ('- link "Reports"', f'- link "Reports"\n- link "{entry}"', '- button "Show"')
    return run(goal, goal, [one | {"page": page} for one, page in zip(steps, pages, strict=True)])


@pytest.mark.parametrize(
    ("goals", "served"),
    [
        (["Make a shipping report"], "Shipping"),
        (["Make a shipping report", "Make a sales report"], "{item}"),
        (["Make a report on our shipping"], "Shipping"),
        (["Make a shipping report", "I need the shipping report"], "Shipping"),
    ],
)
def test_a_menus_entry_is_a_slot_once_goals_differ_in_it(goals, served):
    assert (
        controls(
            Memory(*(from_menu(goal, "Sales" if "sales" in goal else "Shipping") for goal in goals)).only
        )[1]
        == served
    )


def in_rows(*names):
    return "- table:" + "".join(f'\n  - row "{one}":\n    - cell:\n      - link "{one}"' for one in names)


def test_a_link_that_every_row_had_before_a_search_is_no_record():
    steps = [
        step("fill", "textbox", "Number", "/orders", "307")
        | {"page": in_rows("View", "View") + '\n- textbox "Number"'},
        step("click", "link", "View", "/orders") | {"page": in_rows("View")},
    ]

    assert controls(Memory(run("view", "Open order 307", steps)).only) == ["Number", "View"]


@pytest.mark.parametrize(
    ("goal", "name", "served"),
    [
        ("Show the orders of the wool pullover", "Edit Wool Pullover", "{result}"),
        ("Show the orders of the hardware store", "Hardware", "Hardware"),
    ],
)
def test_in_a_row_a_name_is_a_slot_unless_it_is_one_word_of_the_goal(goal, name, served):
    assert controls(Memory(open_customer(goal, name, in_rows(name))).only)[1] == served


@pytest.mark.parametrize(("role", "name"), [("link", "B07XK9"), ("option", "Heathrow")])
def test_a_result_that_the_agent_chose_is_a_slot_though_no_page_shows_it(role, name):
    steps = [step("fill", "searchbox", "Find", "/", "London"), step("click", role, name, "/")]

    assert name not in controls(Memory(run("pick", "Get me to London", steps)).only)


def test_a_result_that_the_agent_chose_is_a_slot_in_the_address_that_it_led_to_too():
    steps = [
        step("fill", "searchbox", "Find", "/", "London"),
        step("click", "option", "Heathrow", "/"),
        step("click", "button", "Book", "/airports/Heathrow"),
    ]

    assert Memory(run("pick", "Get me to London", steps)).only.steps[-1].url == "/airports/{option}"


def test_a_step_at_an_address_that_cannot_be_read_is_still_learned():
    document = run(
        "odd", "Export it", [step("click", "link", "Orders", "/a"), step("click", "button", "Export", "/")]
    )
    document["steps"][-1]["url"] = "http://[shop/orders"

    assert controls(Memory(document).only) == ["Orders", "Export"]


def test_braces_in_a_controls_name_make_no_slot():
    steps = [step("click", "link", "Settings", "/"), step("click", "button", "Insert {tag}", "/settings")]

    assert Memory(run("tag", "Open the editor", steps)).only.parameters == []


def test_a_completion_of_what_was_typed_is_a_slot():
    steps = [step("fill", "textbox", "Town", "/", "Os"), step("click", "option", "Oslo", "/")]

    assert controls(Memory(run("town", 'Pick a town that starts with "Os"', steps)).only)[1] == "{option}"


def test_a_position_that_the_goal_gives_twice_is_two_slots_once_a_run_has_told_them_apart():
    def remove(plan, card):
        steps = [step("check", "radio", "", "/"), step("click", "button", "Remove", "/")]
        for one, position in zip(steps, (plan, card), strict=True):
            one["target"]["context"] = f"position: {position}"
        return run(plan + card, f"Tick the {plan} plan and remove the {card} card", steps)

    memory, goal = Memory(remove("2nd", "2nd")), "Tick the 1st plan and remove the 3rd card"
    assert memory.serve(goal).workflows[0].arguments == {}

    memory.learn(remove("4th", "5th"))
    assert bound(memory.serve(goal).workflows[0]) == ["position: 1st", "Remove position: 3rd"]


def test_a_goals_value_inside_a_name_is_a_slot():
    def add(person, repository):
        steps = [
            step("click", "link", f"acme/{repository}", "/"),
            step("fill", "textbox", "Person", f"/acme/{repository}", person),
            step("click", "button", "Add", f"/acme/{repository}"),
        ]
        return run(person, f"Add {person} to {repository}", steps)

    memory = Memory(add("ines", "night-build"), add("olu", "web-shop"), add("pia", "docs"))

    assert len(memory.workflows) == 1
    served = memory.serve("Add farid to billing-api").workflows[0]
    assert bound(served) == ["acme/billing-api", "Person <farid>", "Add"]


def events(days, goal, role="link"):
    steps = [step("click", "link", "Events", "/"), step("click", role, f"Next {days} days", "/events")]
    page = "\n".join(f'- {role} "Next {number} days"' for number in (3, 7, 30))
    return run(str(days), goal, [steps[0], steps[1] | {"page": page}])


@pytest.mark.parametrize("role", ["link", "button"])
@pytest.mark.parametrize("has_pages", [True, False])
def test_a_number_in_a_name_that_follows_the_goal_is_a_slot(role, has_pages):
    runs = [events(days, f"Show what is on within {days} days", role) for days in (7, 3)]
    for one in () if has_pages else runs:
        del one["steps"][1]["page"]

    served = Memory(*runs).serve("Show what is on within 14 days").workflows[0]

    assert bound(served) == ["Events", "Next 14 days"]


def test_controls_of_one_page_that_differ_only_in_a_number_are_not_one_control():
    memory = Memory(events(7, "Show this week"), events(30, "Show this month"))

    assert bound(memory.serve("Show this month").workflows[0]) == ["Events", "Next 30 days"]
    assert bound(memory.serve("Show this week").workflows[0]) == ["Events", "Next 7 days"]


def test_a_long_name_that_every_goal_meets_is_cut_and_no_slot():
    name = "Start from nothing " + "and choose every setting for yourself later on " * 3

    def create(title):
        steps = [step("click", "link", name, "/"), step("fill", "textbox", "Name", "/new", title)]
        return run(title, f"Create a workspace called {title}", steps)

    first = controls(Memory(create("dune"), create("reef")).only)[0]

    assert first.endswith("…") and name.startswith(first[:-1]) and len(first) <= 81


def test_a_count_beside_a_name_and_a_tracking_parameter_are_no_slots():
    def read(count):
        steps = [
            {"action": "goto", "value": f"{HOME}/mail?view=unread&ref={count}x", "url": HOME},
            step("click", "link", f"Inbox ({count})", "/mail"),
            step("click", "button", "Mark as read", "/inbox"),
        ]
        return run(str(count), "Mark all messages as read", steps)

    workflow = Memory(read(3), read(7)).only

    assert (workflow.parameters, workflow.steps[0].value) == ([], "/mail?view=unread")


@pytest.mark.parametrize("spelling", ["Re\u0301sume\u0301s", "Ｒéｓｕｍéｓ"])
def test_a_name_is_one_name_however_unicode_spells_it(spelling):
    def search(name, word):
        steps = [step("click", "link", name, "/"), step("fill", "searchbox", "Find", "/cv", word)]
        return run(word, f"Look for {word}", steps)

    assert controls(Memory(search("Résumés", "welder"), search(spelling, "baker")).only) == [
        "Résumés",
        "Find",
    ]


def test_a_row_that_leads_to_the_kind_of_thing_in_the_goal_keeps_its_name():
    page = '- table:\n  - row "Invoices 4":\n    - cell "Invoices":\n      - link "Invoices"'
    steps = [step("click", "link", "Invoices", "/") | {"page": page}, step("click", "button", "New", "/all")]

    assert controls(Memory(run("kind", "Add an invoice", steps)).only) == ["Invoices", "New"]


def test_runs_that_were_served_a_slot_can_agree_on_its_value():
    memory = Memory(ship(41, "Pigeon"))
    echo = {"version": 1, "workflows": [memory.only.id]}

    memory.learn(ship(42, "Pigeon", memory=echo, user="ann"), ship(43, "Pigeon", memory=echo, user="bob"))

    assert values(memory.only)[1] == "Pigeon"


def test_a_word_beside_a_typed_number_in_a_link_is_the_sites_own():
    steps = [
        step("fill", "searchbox", "Search", "/orders", "4711"),
        step("click", "link", "Order 4711", "/orders"),
        step("click", "button", "Archive", "/orders/4711"),
    ]

    workflow = Memory(run("a", "Archive order 4711", steps)).only

    (slot,) = workflow.parameters
    assert wordings(workflow) == [f"Archive order {{{slot}}}"]
    assert values(workflow) == [f"{{{slot}}}"]


@pytest.mark.parametrize(("typed", "button"), [("2", "Continue to step 2"), ("Save", "Save")])
def test_a_typed_value_that_a_buttons_name_has_by_chance_makes_no_slot_there(typed, button):
    steps = [step("fill", "textbox", "Label", "/", typed), step("click", "button", button, "/")]

    assert controls(Memory(run("a", f'Add the label "{typed}"', steps)).only) == ["Label", button]


def test_a_quoted_value_may_hold_single_quotation_marks():
    memory = Memory(report("Show the sales of \"Bob's 'best'\"", "Bob's 'best'"))

    assert bound(memory.serve('Show the sales of "Tea"').workflows[0])[1] == "Start date <Tea>"
