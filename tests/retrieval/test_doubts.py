"""What the runs of a task leave in doubt keeps it from running alone, and no more than that does."""

import pytest

from awmd.core.shared import templates
from awmd.core.shared.contracts import Source
from awmd.core.shared.evidence import digest
from tests.support.memory import Memory, bound
from tests.support.runs import confirmed, run, step
from tests.support.writes import loaded, recorded, sending, write


def first(memory, goal):
    return memory.serve(goal).workflows[0]


def saved(goal, record, *fields, shows=""):
    """A run that opens a record and saves its form, on whose page `shows` stands too."""
    form = [step(action, role, name, "/form", value) for action, role, name, value in fields]
    steps = [step("click", "link", record, "/"), *form, step("click", "button", "Save", "/form")]
    document = confirmed(run(goal, goal, steps))
    for one in document["steps"][1:]:
        one["page"] += shows
    return document


def on_record(document, *form):
    """With its writes, which go to the record that its first step opens."""
    opening, *rest = document["steps"]
    steps = [one | {"url": f"{one['url']}/{opening['target']['name']}"} for one in rest]
    return recorded(document | {"steps": [opening, *steps]}, *form)


def select(name, option):
    return "select", "combobox", name, option


def fill(name, text):
    return "fill", "textbox", name, text


@pytest.mark.parametrize("sections", [("section: From", "section: To"), (None, None)])
def test_two_like_lists_are_two_fields(sections):
    def move(source, target):
        document = saved(
            f"Move {source} to {target}", "New", select("Account", source), select("Account", target)
        )
        for one, section in zip(document["steps"][1:3], sections, strict=True):
            one["target"]["context"] = section
        return document

    served = first(Memory(move("Giro", "Spar"), move("Spar", "Depot")), "Move Giro to Depot")

    assert [one.target.context for one in served.shown.steps[1:3]] == list(sections)
    assert not any(one.repeat for one in served.workflow.steps)


@pytest.mark.parametrize("at", [0, 2])
def test_a_value_that_one_record_already_had_is_still_entered_for_others(at):
    runs = [
        saved(f"Price {name} at {n}", name, fill("Price", str(n)))
        for name, n in (("Mug", 12), ("Pen", 5), ("Bag", 18))
    ]
    runs.insert(at, saved("Price Cap at 30", "Cap", shows='\n- textbox "Price": 30'))

    assert bound(first(Memory(*runs), "Price Hat at 30")) == ["Hat", "Price <30>", "Save"]


def test_a_value_that_one_record_already_had_is_still_a_slot_of_the_contract():
    prices = (("Mug", 12), ("Pen", 5), ("Bag", 18))
    runs = [saved(f"Price {name} at {n}", name, fill("Price", str(n))) for name, n in prices]
    runs.append(saved("Price Cap at 30", "Cap"))

    served = first(Memory(*(on_record(one, loaded("price", "30")) for one in runs)), "Price Hat at 30")

    assert (bound(served)[-2:], served.why_not) == (["Price <30>", "Save"], None)


@pytest.mark.parametrize(("option", "runs_alone"), [('"Private" [selected]', True), ('"Private"', False)])
def test_a_choice_that_some_runs_did_without_stays_and_runs_alone_if_they_found_it_made(option, runs_alone):
    runs = [saved(f"Hide {name}", name, select("Access", "Private")) for name in ("Alpha", "Beta", "Gamma")]
    runs.append(saved("Hide Delta", "Delta", shows=f'\n- combobox "Access":\n  - option {option}'))

    assert bound(first(Memory(*runs), "Hide Omega")) == ["Omega", "Access <Private>", "Save"]

    access = loaded("access", "Private" if runs_alone else "Public")
    served = first(Memory(*(on_record(one, access) for one in runs)), "Hide Omega")
    assert (not served.why_not) == runs_alone
    if runs_alone:
        (case,) = served.shown.cases
        (rule,) = (one for one in case.contract.writes[0].fields if one.name == "access")
        assert Source("same", digest("Private")) in rule.sources
        assert any(one.value == "Private" for way in case.ways for one in way.steps)


def ship(name, country, customs=False, shows='\n- checkbox "Customs"'):
    fields = [
        fill("Name", name),
        select("Country", country),
        *[("check", "checkbox", "Customs", None)] * customs,
    ]
    document = saved(f"Ship {name} to {country}", "New", *fields, shows=shows)
    return recorded(document, *[loaded("customs", None, "tick")] * bool(shows))


@pytest.mark.parametrize("shows", ['\n- checkbox "Customs"', ""], ids=["always there", "only where needed"])
def test_a_box_that_several_runs_ticked_and_others_did_not_takes_a_decision(shows):
    countries = ("France", "Peru", "Spain", "Chile", "Italy")
    runs = (ship(f"Box{at}", one, at % 2, shows) for at, one in enumerate(countries))

    assert "the field customs" in first(Memory(*runs), "Ship Fox to Cuba").why_not


def test_a_box_that_only_one_run_ticked_takes_a_decision_too():
    memory = Memory(ship("Ax", "France"), ship("Cy", "Spain"))
    assert first(memory, "Ship Fox to Malta").why_not is None

    memory.learn(ship("Bo", "Peru", True), *(ship(one * 2, "Spain") for one in "DEF"))

    assert "the field customs" in first(memory, "Ship Fox to Peru").why_not


def test_a_number_that_stood_in_two_fields_is_taken_only_as_it_was_seen_until_a_run_tells_them_apart():
    def book(town, adults):
        fields = fill("Town", town), fill("Adults", str(adults)), fill("Nights", "2")
        return recorded(saved(f"Book {town} for {adults}", "New", *fields))

    memory = Memory(book("Oslo", 2), book("Rome", 2), book("Bern", 2))
    assert first(memory, "Book Riga for 2").why_not is None
    assert first(memory, "Book Riga for 4").why_not

    memory.learn(book("Wien", 3))

    assert bound(first(memory, "Book Riga for 4"))[2:4] in (
        ["Adults <4>", "Nights <2>"],
        ["Adults <4>", "Nights <{nights}>"],
    )


@pytest.mark.parametrize(
    ("taught", "asked", "typed"),
    [
        ({"03/14/2027": "2027-03-14"}, "04/19/2027", "2027-04-19"),
        ({"03/14/2027": "2027-03-14"}, "04.09.2027", None),
        ({"1042": "1042"}, "10-20", None),
        ({"12": "12.00"}, "7", "7.00"),
        ({"12": "12,00"}, "7", "7,00"),
        ({"41,000": "41000"}, "7,500", "7500"),
        ({"٢٥": "25"}, "٤٠", "40"),
    ],
)
def test_a_value_is_respelled_only_as_runs_have_shown(taught, asked, typed):
    memory = Memory(*(saved(f"Enter {said}", "New", fill("Field", text)) for said, text in taught.items()))

    served = first(memory, f"Enter {asked}")
    assert templates.fill(served.shown.steps[1].value, served.arguments) == typed


def test_a_number_that_the_next_address_has_too_names_a_record_and_is_no_count():
    def cancel(customer, number):
        steps = [
            step("fill", "textbox", "Customer", "/", customer),
            step("click", "button", "Find", "/"),
            step("click", "link", f"Invoice {number}", "/found"),
            step("click", "button", "Cancel", f"/invoices/{number}"),
        ]
        return confirmed(run(customer, f"Cancel the bill of {customer}", steps))

    runs = cancel("Meier", 1077), cancel("Kunz", 2310), cancel("Roth", 3981)

    assert bound(first(Memory(*runs), "Cancel the bill of Vogel"))[2] == "Invoice …"
    assert "nothing accounts" in first(Memory(*map(recorded, runs)), "Cancel the bill of Vogel").why_not


def test_a_change_that_was_tried_again_after_an_error_is_one_step():
    def buy(name):
        add = step("click", "button", "Add", "/item") | {"changes_data": True}
        steps = [
            step("fill", "textbox", "Item", "/", name),
            add | {"error": "Timeout"},
            add,
            step("click", "button", "Pay", "/cart"),
        ]
        return confirmed(run(name, f"Buy one {name}", steps))

    served = first(Memory(buy("Mug"), buy("Cap"), buy("Pen")), "Buy one Hat")

    assert bound(served) == ["Item <Hat>", "Add", "Pay"]


def test_one_runs_search_in_vain_is_no_step_of_the_task():
    def star(town, *tried):
        searches = [
            one
            for text in (*tried, town)
            for one in (step("fill", "textbox", "Find", "/", text), step("click", "button", "Go", "/"))
        ]
        steps = [
            *searches,
            step("click", "link", town, "/") | {"page": None},
            step("click", "button", "Star", "/town"),
        ]
        return run(town, f"Star the hotel {town}", steps)

    served = first(Memory(star("Faro"), star("Vigo", "a nice one"), star("Lugo")), "Star the hotel Toro")

    assert bound(served) == ["Find <Toro>", "Go", "Toro", "Star"]


def test_a_dialog_that_changes_data_after_an_entry_is_not_answered_for_everyone():
    def order(name, is_over_limit=False):
        document = saved(f"Order for {name}", "New", fill("Customer", name))
        override = step("click", "button", "Override", "/form") | {
            "changes_data": True,
            "page": '- button "Override"',
        }
        override["target"]["context"] = "dialog: Over the limit"
        document["steps"][2:2] = [override] * is_over_limit
        return document

    memory = Memory(order("Ann"), order("Bo", is_over_limit=True), order("Cy"), order("Di"))

    assert bound(first(memory, "Order for Ed")) == ["New", "Customer <Ed>", "Save"]


def member(name, *fields, wording="Add {}", **inputs):
    others = "".join(f'\n- textbox "{one}"' for one in {"Team", "Note"} - {field[2] for field in fields})
    document = saved(wording.format(name), "New", fill("Name", name), *fields, shows=others)
    form = (
        loaded("team", ""),
        loaded("note", ""),
        loaded("silent", None, "tick"),
        loaded("hidden", None, "tick"),
    )
    return recorded(document | {"task": "add", "inputs": {"name": name} | inputs}, *form)


def asked(memory, goal="Add Sam", **inputs):
    return memory.serve(goal, task="add", inputs={"name": "Sam"} | inputs).workflows[0]


@pytest.mark.parametrize(
    ("goal", "role"),
    [("Add Sam as Admin", "Admin"), ("Add Sam as Viewer", "Viewer"), ("Hire him", None)],
)
def test_a_named_task_takes_an_option_that_no_input_gives_from_its_goal(goal, role):
    memory = Memory(
        *(member(name, select("Role", "Admin"), wording="Add {} as Admin") for name in ("Ann", "Bo", "Cy"))
    )

    served = asked(memory, goal)

    assert (served.arguments.get("role"), served.why_not is None) == (role, bool(role))


def test_a_named_task_sets_a_further_field_only_for_the_inputs_whose_run_did():
    memory = Memory(
        *(
            member(name, eu=eu, far=far)
            for name, eu, far in (("Ann", "y", "n"), ("Bo", "n", "y"), ("Cy", "n", "n"))
        ),
        member("Di", ("check", "checkbox", "Silent", None), eu="y", far="y"),
    )

    served = asked(memory, eu="y", far="n")
    assert (bound(served), served.why_not) == (["New", "Name <Sam>", "Save"], None)
    assert bound(asked(memory, eu="y", far="y")) == ["New", "Name <Sam>", "Silent", "Save"]
    assert "the input far" in asked(memory, eu="y", far="maybe").why_not


def test_a_named_task_does_not_leave_out_the_further_field_of_a_wording_whose_run_set_one():
    hiding = member("Ed", ("check", "checkbox", "Hidden", None), wording="Add {} in secret")
    memory = Memory(member("Ann"), member("Bo"), member("Cy"), hiding)

    served = asked(memory, "Add Sam in secret")

    assert served.why_not or "Hidden" in bound(served)


@pytest.mark.parametrize(
    ("inputs", "filled"), [({}, []), ({"team": ""}, []), ({"note": "Hi"}, ["Note <Hi>"])]
)
def test_a_field_that_only_some_runs_inputs_give_is_optional(inputs, filled):
    memory = Memory(
        member("Ann"),
        member("Bo", fill("Team", "Red"), team="Red"),
        member("Cy", fill("Note", "New"), note="New"),
        member("Di", team=""),
    )

    served = asked(memory, **inputs)

    assert (bound(served)[1:], served.why_not) == (["Name <Sam>", *filled, "Save"], None)


def test_a_click_that_did_nothing_and_a_sorted_list_cost_no_replay():
    def close(number, is_untidy):
        row = step("click", "button", "Close", "/tickets") | {"changes_data": True}
        row["target"]["context"] = f"row: {number}"
        untidy = [step("select", "combobox", "Sort", "/tickets", "Oldest"), row | {"changes_data": False}]
        closing = sending(row, write(f"/tickets/{number}/close"))
        steps = [step("click", "link", "Tickets", "/"), *untidy * is_untidy, closing]
        return recorded(confirmed(run(str(number), f"Close {number}", steps)))

    memory = Memory(*(close(number, number % 2) for number in range(100, 106)))

    assert first(memory, "Close 777").why_not is None


def test_a_flag_that_a_step_switched_is_not_taken_for_the_records_own():
    flag = {"name": "loud", "value": "false", "seen": ["record"], "names": [["label", "Loud"]]}
    steps = [
        step("click", "checkbox", "Loud", "/") | {"checked": False, "evidence": {}},
        sending(step("click", "button", "Save", "/"), write("/settings", flag)),
    ]

    (case,) = Memory(run("a", "Make it quiet", steps)).only.cases

    assert [one.sources for one in case.contract.writes[0].fields if one.name == "loud"] == [
        (Source("same", "false"),)
    ]
