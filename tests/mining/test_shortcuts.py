from datetime import UTC, datetime

import pytest

from awmd.core.matching import needed
from awmd.core.model.runs import Run
from awmd.pipeline.judge import Judge, JudgeOptions

MENUS = {"People": {"Staff": "/staff"}, "Store": {"Catalogue": "/catalogue", "Offers": "/offers"}}


def kept(steps, goal="Add a lamp"):
    run = Run.from_document({"goal": goal, "steps": steps, "outcome": {"success": True}})
    judged = Judge(JudgeOptions(), lambda namespace: {}).judge_run(run, datetime.now(UTC))
    return " ".join(judged.steps[index].name for index in needed.direct(judged))


def step(role, name, path, page, action="click"):
    target = {"role": role, "name": name}
    return {"action": action, "target": target, "url": f"https://shop.example{path}", "page": page}


def browse(names, menus=MENUS):
    """Clicks through a site whose menus stand on every page, and close when it changes."""
    links = {name: path for items in menus.values() for name, path in items.items()}
    steps, path, opened = [], "/", set()
    for name in names.split():
        lines = [f'- heading "{path}"', '- button "Save"', '- button "Los"']
        for menu, items in menus.items():
            lines.append(f'- button "{menu}"' + " [expanded]" * (menu in opened))
            lines += [f'- link "{item}"' for item in items if menu in opened]
        steps.append(step("link" if name in links else "button", name, path, "\n".join(lines)))
        path, opened = (links[name], set()) if name in links else (path, opened ^ {name})
    return steps


@pytest.mark.parametrize(
    ("taken", "direct"),
    [
        ("People Store Catalogue Save", "Store Catalogue Save"),
        ("Store People Catalogue People Save", "Store Catalogue Save"),
        ("Store People Store Store Catalogue Save", "Store Catalogue Save"),
        ("People Staff Save Store Catalogue Save", None),
        ("People Staff Los Store Catalogue Save", None),
    ],
)
def test_unused_menus_go_and_what_may_have_changed_something_stays(taken, direct):
    assert kept(browse(taken)) == (direct or taken)


def test_a_page_that_the_goal_names_is_no_wrong_turn():
    taken = "People Staff Store Catalogue Save"
    assert kept(browse(taken), goal="Count the staff, and add that many lamps") == taken


def test_leafing_through_a_list_is_no_wrong_turn():
    taken = "Pages Next Store Catalogue Save"
    assert kept(browse(taken, MENUS | {"Pages": {"Next": "/?page=2"}})) == taken


def test_a_link_that_leads_on_from_its_page_needs_that_page():
    menus = {"Forums": {"NYC": "/f/nyc"}, "Actions": {"Write": "/submit/nyc"}}
    taken = "Forums NYC Actions Write Save"
    assert kept(browse(taken, menus)) == taken


def test_a_section_that_unfolds_only_text_stays():
    closed, opened = (f'- button "Terms"{mark}\n- button "Save"' for mark in ("", " [expanded]"))
    assert kept([step("button", "Terms", "/", closed), step("button", "Save", "/", opened)]) == "Terms Save"


@pytest.mark.parametrize(("field", "last"), [("Search", "Cancel"), ("Search", "OK"), ("Note", "Close")])
def test_what_was_typed_into_a_dialog_stays_whatever_the_button_is_called(field, last):
    home, box = '- button "Open"\n- button "Save"', f'- textbox "{field}"\n- button "{last}"'
    steps = [
        step("button", "Open", "/", home),
        step("textbox", field, "/", box, action="fill"),
        step("button", last, "/", box),
        step("button", "Save", "/", home),
    ]
    assert kept(steps) == f"Open {field} {last} Save"


@pytest.mark.parametrize("changes_data", [False, None, True])
def test_a_button_that_left_the_page_as_it_was_may_have_switched_something_unseen(changes_data):
    first, last = browse("Los Save")
    assert kept([first | {"changes_data": changes_data}, last]) == "Los Save"


@pytest.mark.parametrize(("is_opened", "direct"), [(False, "red Save"), (True, "Labels red Save")])
def test_so_may_a_link(is_opened, direct):
    closed = '- link "red"\n- button "Labels"\n- button "Save"'
    page = closed + '\n- textbox "Filter"' * is_opened
    steps = [step("link", "red", "/", page), step("button", "Save", "/", page)]
    assert kept([step("button", "Labels", "/", closed)] * is_opened + steps) == direct


def test_entries_of_a_list_that_show_no_effect_are_no_detour():
    page = '- button "Labels"\n- link "red"\n- link "tan"'
    steps = [
        step("button", "Labels", "/", '- button "Labels"'),
        *(step("link", n, "/", page) for n in ("red", "tan")),
    ]
    steps = [one | {"changes_data": False} for one in steps]
    assert kept([*steps, step("button", "Labels", "/", page)]) == "Labels red tan Labels"


def test_a_link_that_the_goal_names_stays_however_short_its_name():
    page = '- link "ui"\n- button "Save"'
    assert kept([step("link", "ui", "/", page), step("button", "Save", "/", page)], "Tag it ui") == "ui Save"


def test_a_switch_that_was_switched_back_goes():
    off = '- button "Lamp filter"\n- button "Save"'
    steps = [step("button", "Lamp filter", "/", page) for page in (off, f'{off}\n- textbox "Filter"')]
    assert (
        kept([*(one | {"changes_data": False} for one in steps), step("button", "Save", "/", off)]) == "Save"
    )


def test_without_pages_every_step_stays():
    taken = "People Staff Store Catalogue Save"
    assert kept([one | {"page": None} for one in browse(taken)]) == taken


@pytest.mark.parametrize(
    ("goal", "direct"), [("Add a lamp", "Files Save"), ("Note what is running", "Running Files Save")]
)
def test_a_tab_that_was_left_at_once_for_its_neighbour_goes_unless_the_goal_names_it(goal, direct):
    tabs = '- tab "Running"\n- tab "Files"\n- button "Save"\n- text: '
    taken = (("tab", "Running"), ("tab", "Files"), ("button", "Save"))

    assert kept([step(role, name, "/", tabs + name) for role, name in taken], goal) == direct
