"""Workflows that are more than a straight line: optional steps, repeats, states, ends and answers."""

import pytest

from tests.support.memory import Memory, bound, wordings
from tests.support.runs import cancel_order, confirmed, run, step
from tests.support.writes import recorded


def first(memory, goal, **how):
    return memory.serve(goal, **how).workflows[0]


def told(document, message):
    """With its write, after which the site says this."""
    document = recorded(document)
    document["steps"][-1]["evidence"]["said"] = [["message", message]]
    return document


def invite(*names):
    entering = (
        one
        for name in names
        for one in (step("fill", "textbox", "Person", "/", name), step("click", "button", "Add", "/"))
    )
    goal = f"Invite {', '.join(names[:-1])} and {names[-1]} to the team"
    return confirmed(run(names[0], goal, [*entering, step("click", "button", "Send", "/")]))


@pytest.mark.parametrize(("report", "runs_alone"), [(dict, False), (recorded, True)])
def test_a_list_in_the_goal_is_a_repeat_that_is_served_unrolled(report, runs_alone):
    memory = Memory(*map(report, (invite("Ada", "Bo"), invite("Cy", "Di", "Ed"), invite("Fay", "Gus"))))

    served = first(memory, "Invite Hana, Ivo, Jo and Kit to the team")

    assert [step.repeat is not None for step in memory.only.steps][:2] == [True, True]
    assert bound(served) == [
        *(one for name in ("Hana", "Ivo", "Jo", "Kit") for one in (f"Person <{name}>", "Add")),
        "Send",
    ]
    assert (served.why_not is None) == runs_alone


def test_options_that_the_goal_lists_are_a_repeat_once_two_runs_differ_in_them():
    def label(*names):
        picks = [step("click", "option", name, "/") for name in names]
        steps = [step("click", "button", "Labels", "/"), *picks, step("click", "button", "Apply", "/")]
        return confirmed(run(names[0], f"Add the labels {', '.join(names)} to it", steps))

    memory = Memory(label("bug", "docs"), label("ui"), label("perf", "urgent", "api"))

    assert bound(first(memory, "Add the labels red, green to it")) == ["Labels", "red", "green", "Apply"]


def test_two_fields_with_no_name_are_no_repeat():
    steps = [step("fill", "textbox", "", "/", line) for line in ("Elm Row", "Leith")]

    workflow = Memory(
        run("move", "Move to Elm Row, Leith", [*steps, step("click", "button", "Go", "/")])
    ).only

    assert len(workflow.parameters) == 2


def book(adults):
    more = [step("click", "button", "One more adult", "/") | {"changes_data": False}] * (adults - 1)
    steps = [step("click", "link", "Rooms", "/"), *more, step("click", "button", "Book", "/")]
    return run(str(adults), f"Book a room for {adults} adults", steps)


def test_clicks_that_follow_a_number_in_the_goal_are_a_repeat():
    served = first(Memory(book(4), book(3)), "Book a room for 5 adults")

    assert bound(served) == ["Rooms", *["One more adult"] * 4, "Book"]


def ticket(title, tag=None):
    steps = [
        step("fill", "textbox", "Title", "/", title),
        *([step("fill", "textbox", "Tag", "/", tag)] if tag else []),
        step("click", "button", "Create", "/"),
    ]
    return confirmed(run(title, f'Open a ticket "{title}"' + (f" tagged {tag}" if tag else ""), steps))


def test_a_field_that_some_goals_leave_out_is_served_only_to_those_that_give_it():
    memory = Memory(ticket("Slow", "bug"), ticket("Dark"), ticket("Loud", "idea"))

    assert len(memory.workflows) == 1
    assert bound(first(memory, 'Open a ticket "Cold"')) == ["Title <Cold>", "Create"]
    assert bound(first(memory, 'Open a ticket "Cold" tagged task')) == [
        "Title <Cold>",
        "Tag <task>",
        "Create",
    ]


def test_a_goal_that_gives_a_value_which_no_step_takes_does_not_run_alone():
    memory = Memory(*map(recorded, (ticket("Slow", "bug"), ticket("Dark", "task"), ticket("Loud", "idea"))))

    assert first(memory, 'Open a ticket "Cold" tagged bug').why_not is None
    assert first(memory, 'Open a ticket "Cold" tagged bug with the note "Twice"').why_not


def test_a_dialog_that_only_stood_in_the_way_is_optional():
    document = ticket("Slow")
    page = document["steps"][0]["page"]
    banner = step("click", "button", "Jawohl", "/") | {
        "page": f'- dialog "Kekse":\n  - button "Jawohl"\n{page}'
    }
    banner["target"]["context"] = "dialog: Kekse"

    workflow = Memory(document | {"steps": [banner, *document["steps"]]}).only

    assert [step.optional for step in workflow.steps] == [True, False, False]


def test_a_record_in_a_table_is_looked_for_in_its_column():
    def void(number, heading):
        voiding = step("click", "button", "Void", "/orders") | {"column": heading}
        voiding["target"]["context"] = f"row: {number}"
        return run(str(number), f"Void {number}", [step("click", "link", "Orders", "/"), voiding])

    assert [one.column for one in Memory(*map(void, (41, 42), ("Order", "Order"))).only.steps] == [
        None,
        "Order",
    ]


def test_a_tick_box_is_given_the_state_that_it_must_end_in():
    page = '- checkbox "Weekly digest"{}\n- button "Save"'
    steps = [
        step("click", "checkbox", "Weekly digest", "/") | {"page": page.format(" [checked]")},
        step("click", "button", "Save", "/") | {"page": page.format("")},
    ]

    assert Memory(run("off", "Stop the mails", steps)).only.steps[0].checked is False


def test_each_step_says_where_it_leads_and_the_last_what_shows_that_it_worked():
    def rename(number, name):
        steps = [
            step("fill", "searchbox", "Find", "/", str(number)),
            step("click", "button", "Open", "/"),
            step("fill", "textbox", "Name", f"/shelves/{number}", name),
            step("click", "button", "Save", f"/shelves/{number}"),
        ]
        return confirmed(run(name, f'Call shelf {number} "{name}"', steps), f"Renamed to {name}")

    workflow = Memory(rename(4, "Teas"), rename(9, "Jams")).only

    assert workflow.steps[1].leads_to.url == f"/shelves/{{{workflow.parameters[0]}}}"
    learned = Memory(
        told(rename(4, "Teas"), "Renamed to Teas"), told(rename(9, "Jams"), "Renamed to Jams")
    ).only
    assert learned.cases[0].contract.end == ("Renamed to {name}",)


def test_an_end_that_the_site_has_reworded_is_learned_anew():
    memory = Memory(*(told(cancel_order(number), "Gone") for number in (1, 2, 3)))
    assert memory.only.cases[0].contract.end == ("Gone",)

    memory.learn(*(told(cancel_order(number), "Annulled") for number in (4, 5, 6)))

    assert "Gone" not in memory.only.cases[0].contract.end


def test_rows_that_are_ticked_by_name_follow_the_goal_and_the_actions_own_words_are_no_values():
    def archive(*titles):
        boxes = [
            step("click", "checkbox", f"Select this object for an action - {one}", "/") for one in titles
        ]
        page = "- table:\n" + "".join(
            f'  - row:\n    - checkbox "{one["target"]["name"]}"\n' for one in boxes
        )
        rest = [
            step("select", "combobox", "Action", "/", "Archive selected books"),
            step("click", "button", "Go", "/"),
        ]
        steps = [one | {"page": page} for one in boxes] + rest
        return run(titles[0], f"Archive the books {' and '.join(titles)}", steps)

    served = first(
        Memory(archive("Emma", "Faust"), archive("Kim", "Nana")), "Archive the books Dune and Walden"
    )

    assert [text.rpartition(" - ")[2] for text in bound(served)] == [
        "Dune",
        "Walden",
        "Action <Archive selected books>",
        "Go",
    ]


def test_the_word_that_opens_a_goal_is_no_value_though_a_row_has_it():
    document = ticket("Slow")
    document["steps"][-1]["target"]["context"] = "row: Open"

    assert wordings(Memory(document).only) == ['Open a ticket "{title}"']
