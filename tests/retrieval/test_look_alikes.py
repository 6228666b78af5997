"""Goals whose runs look alike, and differ in what they do. None may run alone with another's steps."""

import pytest

from tests.support.memory import Memory, bound
from tests.support.runs import HOME, run, step
from tests.support.writes import recorded

NUMBERS = (41, 42, 43)


def done(goal, steps, notice="Done", also=()):
    """Each page has its step's control and those in `also`, and the last step sends a form."""
    for one in steps:
        controls = dict.fromkeys([*([tuple(one["target"].values())[:2]] if one.get("target") else []), *also])
        own = "\n".join(f'- {role} "{name}"' for role, name in controls)
        one |= {"page": one.get("page", own), "changes_data": one is steps[-1]}
    final = {"url": steps[-1]["url"], "page": f"{steps[-1]['page']}\n- status: {notice}"}
    return run(goal, goal, steps, final=final)


def alone(memory, goal):
    """What the goal would run with no model."""
    served = memory.serve(goal).workflows[0]
    return None if served.why_not else bound(served)


def shown(memory, goal):
    return bound(memory.serve(goal).workflows[0])


def both(*runs):
    """What these runs teach with their steps alone, and with their writes too."""
    return Memory(*runs), Memory(*map(recorded, runs))


def test_a_filter_that_only_one_wording_clicks_is_no_detour():
    def export(number, only_done):
        path = "/orders?state=2" if only_done else "/orders"
        steps = [
            step("click", "link", "Orders", "/"),
            *[step("click", "link", "Shipped", "/orders")] * only_done,
            step("fill", "textbox", "File", path, str(number)),
            step("click", "button", "Export", path),
        ]
        return done(f"Export {'what has left' if only_done else 'everything'} as {number}", steps)

    mined, checked = both(*(export(number, only_done) for only_done in (False, True) for number in NUMBERS))

    assert shown(mined, "Export everything as 7") == ["Orders", "File <7>", "Export"]
    assert shown(mined, "Export what has left as 7") == ["Orders", "Shipped", "File <7>", "Export"]
    assert alone(checked, "Export everything as 7") == ["Orders", "File <7>", "Export"]
    assert alone(checked, "Export what has left as 7") == ["goto </orders?state=2>", "File <7>", "Export"]


def test_a_look_at_another_page_is_a_detour_also_where_a_query_names_the_pages():
    def watch(title, *detour):
        path = "/index?show=info" if detour else "/index"
        steps = [
            *(step("click", "link", name, "/index") for name in detour),
            step("fill", "searchbox", "Find", path, title),
            step("click", "button", "Go", path),
            step("click", "button", "Watch", f"/index?title={title}"),
        ]
        return done(f"Watch {title}", steps, also=[("searchbox", "Find"), ("link", "Details")])

    mined, checked = both(watch("Alps", "Details"), watch("Baltic"), watch("Cairo"))

    assert shown(mined, "Watch Delhi") == ["Find <Delhi>", "Go", "Watch"]
    assert alone(checked, "Watch Delhi") == ["goto </index?title=Delhi>", "Watch"]


def test_a_parameter_that_follows_the_wording_is_no_tracking_parameter():
    def export(number, what, state):
        steps = [
            {"action": "goto", "value": f"{HOME}/orders?state={state}", "url": HOME},
            step("fill", "textbox", "File", "/orders", str(number)),
            step("click", "button", "Export", "/orders"),
        ]
        return done(f"Export what {what} as {number}", steps)

    memories = both(
        *(export(number, *kind) for kind in (("is due", "a"), ("has left", "b")) for number in NUMBERS)
    )

    for steps, memory in zip((shown, alone), memories, strict=True):
        assert steps(memory, "Export what is due as 7")[0] == "goto </orders?state=a>"
        assert steps(memory, "Export what has left as 7")[0] == "goto </orders?state=b>"


def test_like_fields_in_two_sections_are_two_tasks():
    def move(number, section, word):
        entry = step("fill", "textbox", "Postcode", "/", str(number))
        entry["target"]["context"] = f"section: {section}"
        entry["page"] = '- textbox "Postcode"\n- textbox "Postcode"'
        return done(f"Send {word} to {number}", [entry, step("click", "button", "Save", "/")])

    kinds = (("Billing", "invoices"), ("Shipping", "parcels"))
    memories = both(*(move(number, *kind) for kind in kinds for number in NUMBERS))

    for steps, memory in zip((shown, alone), memories, strict=True):
        assert steps(memory, "Send invoices to 7")[0] == "Postcode section: Billing <7>"
        assert steps(memory, "Send parcels to 7")[0] == "Postcode section: Shipping <7>"


def test_like_forms_on_two_pages_are_two_tasks():
    def rename(number, path, whom):
        steps = [step("fill", "textbox", "Name", path, str(number)), step("click", "button", "Save", path)]
        return done(f"Call {whom} {number}", steps)

    kinds = (("/profile", "me"), ("/company", "us"))
    memory = Memory(*(rename(number, *kind) for kind in kinds for number in NUMBERS))

    starts = [memory.serve(f"Call {whom} 7").workflows[0].workflow.start_url for _, whom in kinds]
    assert starts == ["/profile", "/company"]


def test_free_text_runs_alone_only_in_quotation_marks_since_another_command_could_hide_in_it():
    def comment(number, text):
        steps = [step("fill", "textbox", "Text", "/", text), step("click", "button", "Comment", "/")]
        return done(f"Comment {text}", steps)

    closing = done(
        "Close the ticket", [step("click", "link", "Ticket", "/"), step("click", "button", "Close", "/t")]
    )
    comments = map(comment, NUMBERS, ("This was fixed last week", "Seen twice", "Thanks"))
    memory = Memory(*map(recorded, (closing, *comments)))

    assert alone(memory, "Comment Done and dusted") is None
    assert alone(memory, "Comment Done and close it") is None
    assert alone(memory, 'Comment "Done and close it"') == ["Text <Done and close it>", "Comment"]


def review(number, decision, role="button", notice=None):
    path, choices = f"/claims/{number}", [(role, "Accept"), (role, "Refuse")]
    steps = [step("fill", "searchbox", "Claim", "/", str(number)), step("click", role, decision, path)]
    steps += [step("click", "button", "Submit", path)] * (role == "radio")
    return recorded(done(f"Review claim {number}", steps, notice or f"{decision}: kept", choices))


@pytest.mark.parametrize(("role", "notice"), [("button", None), ("radio", "Done")])
def test_a_goal_that_successes_decided_in_two_ways_does_not_run_alone(role, notice):
    memory = Memory(*(review(number, "Accept", role, notice) for number in NUMBERS))
    assert alone(memory, "Review claim 7")

    memory.learn(
        review(50, "Refuse", role, notice), *(review(n, "Accept", role, notice) for n in range(60, 70))
    )

    assert alone(memory, "Review claim 7") is None


@pytest.mark.parametrize(("other", "runs_alone"), [("Accept and close", True), ("Refuse", False)])
def test_two_buttons_are_no_decision_only_if_they_send_the_same(other, runs_alone):
    runs = [review(number, "Accept", notice="Kept") for number in NUMBERS]

    assert bool(alone(Memory(*runs, review(50, other, notice="Kept")), "Review claim 7")) == runs_alone


@pytest.mark.parametrize("by", ["name", "row"])
def test_a_record_that_no_goal_names_is_not_frozen_because_it_was_the_same_each_time(by):
    def note(text):
        opening = step("click", "link", "1042" if by == "name" else "Open", "/orders")
        opening["page"] = (
            f'- table:\n  - row "1042":\n    - cell:\n      - link "{opening["target"]["name"]}"'
        )
        opening["target"]["context"] = "row: 1042" if by == "row" else None
        steps = [
            opening,
            step("fill", "textbox", "Note", "/orders/1042", text),
            step("click", "button", "Save", "/orders/1042"),
        ]
        return recorded(done(f'Note "{text}" on the newest order', steps))

    assert alone(Memory(*map(note, ("Late", "Fragile", "Gift"))), 'Note "Paid" on the newest order') is None
