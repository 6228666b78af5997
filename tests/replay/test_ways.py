"""Any route teaches a task, and each target is the very one that the goal names."""

import json

import pytest

NAMES = ["ash", "birch", "cedar", "elm", "fir", "oak", "oak_2", "pine", "yew"]


def table(row, names=NAMES, head="<th>Tree<th>Height<th>"):
    rows = "".join(f"<tr>{row(name, 10 + at)}" for at, name in enumerate(names))
    return f"<h1>Trees</h1><table><thead><tr>{head}<tbody>{rows}</table>"


def in_row(name, selector):
    return f"tr:has(td:text-is('{name}')) {selector}"


def test_two_successes_by_different_routes_are_enough_and_a_way_that_stops_gives_way_to_the_next(lab):
    form = """<form onsubmit="save('/teams', {name: n.value, town: t.value}); return false">
    <label>Name <input id=n></label><label>Town <input id=t></label><button id=go>Create</button></form>"""
    lab.site.pages = {"/": "<a href=/teams>Teams</a> <a href=/help>Help</a>", "/help": "<a href=/>Home</a>"}
    lab.site.pages |= {"/teams": "<a href=/teams/new>New team</a>", "/teams/new": form}
    detour = ("click", "text=Help"), ("click", "text=Home")
    by_menu = (
        ("click", "text=Teams"),
        ("click", "a"),
        ("fill", "#n", "Oters"),
        ("fill", "#t", "Leeds"),
        ("fill", "#n", "Otters"),
    )
    lab.teach("Create the team Otters in Leeds", *detour, *by_menu, ("click", "#go"))
    lab.teach("Create the team Otters in Leeds", *by_menu, ("click", "#go"))
    assert "1 of the 2 checked successes" in lab.served("Create the team Wrens in Turku").why_not
    lab.teach(
        "Create the team Herons in Ghent",
        ("goto", None, "/teams/new"),
        ("fill", "#t", "Ghent"),
        ("fill", "#n", "Herons"),
        ("press", "#n", "Enter"),
    )

    execution = lab.replay("Create the team Wrens in Turku")
    assert (execution.finished, [step.action for step in execution.done][:2]) == (True, ["goto", "fill"])
    lab.site.pages |= {"/teams": "<a href=/teams/add>New team</a>", "/teams/add": form, "/teams/new": None}
    execution = lab.replay("Create the team Wrens in Turku")
    assert (execution.finished, lab.site.got) == (True, ['POST /teams {"name":"Wrens","town":"Turku"}'])


@pytest.mark.parametrize("source", ["link", "JSON"])
def test_a_records_id_must_be_that_of_the_row_which_the_goal_names(lab, source):
    def row(name, id):
        link = f"href=#{id}" if source == "link" else "href=#"
        fell = f"save('/trees/' + ({id} + +Q.get('off')), {{}}, 'DELETE')"
        return f'<td>{name}<td>7<td><a {link} onclick="{fell}">Fell</a>'

    records = {"trees": [{"id": 10 + at, "name": name} for at, name in enumerate(NAMES)]}
    fetches = "<script>fetch('/api')</script>" * (source == "JSON")
    lab.site.pages = {
        "/": "<a href=/trees onclick='search = location.search'>Trees</a>",
        "/trees": table(row) + fetches,
        "/api": records,
    }
    for name in ("ash", "elm"):
        lab.teach(f"Fell the tree {name}", ("click", "a"), ("click", in_row(name, "a")))

    assert (lab.replay("Fell the tree oak").finished, lab.site.got) == (True, ["DELETE /trees/15 {}"])
    assert (lab.replay("Fell the tree pin").reason, lab.site.got) == ("missing", [])
    lab.site.pages["/trees"] += "<script>Q.set('off', 1)</script>"
    assert (lab.replay("Fell the tree oak").reason, lab.site.got) == ("refused", [])


def test_an_edit_may_leave_a_record_as_it_was_loaded_and_no_other_way(lab):
    def form(request):
        name = request.path.rpartition("/")[2]
        soil = "sand" if name == "yew" else "clay"
        return (
            200,
            f"""<form method=post><input type=hidden name=_method value=patch>
            <input aria-label=Soil name=soil value={soil} id=soil>
        <input aria-label=Height name=height id=h value=1><button>Save</button></form>
        <script>if (localStorage.bad) h.oninput = () => soil.value = 'rock'</script>""",
            {},
        )

    lab.site.pages = {
        "/": table(lambda name, _: f"<td><a href=/trees/{name}>{name}</a><td><td>"),
        "/done": "<p class=flash>Saved</p>",
    }
    lab.site.pages |= {f"/trees/{name}": form for name in NAMES}
    lab.site.answer = lambda request: (303, "", {"Location": "/done"})
    for name, height in (("ash", "12"), ("elm", "30")):
        lab.teach(
            f"Set the height of {name} to {height}",
            ("click", f"text={name}"),
            ("fill", "#h", height),
            ("click", "button"),
        )

    assert lab.replay("Set the height of yew to 8").finished
    assert lab.site.got == ["POST /trees/yew _method=patch&soil=sand&height=8"]
    lab.page.evaluate("localStorage.bad = 1")
    assert (lab.replay("Set the height of yew to 8").reason, lab.site.got) == ("refused", [])


TICKS = """<input id=filter aria-label=Filter><button id=go>Fell</button><script>
const rows = () => [...document.querySelectorAll('tbody tr:not([hidden])')];
filter.oninput = () => document.querySelectorAll('tbody tr')
  .forEach((row) => row.hidden = !row.cells[1].innerText.includes(filter.value));
all.onclick = () => rows().forEach((row) => row.querySelector('input').checked = all.checked);
const ticked = () => rows().filter((row) => row.querySelector('input').checked)
  .map((row) => row.cells[1].innerText).slice(+Q.get('drop'));
go.onclick = () => Q.has('each') ? ticked().forEach((name) => save('/trees/' + name, {}, 'DELETE'))
  : save('/fell', {names: ticked()})</script>"""


def ticks(names=NAMES):
    return (
        table(
            lambda name, _: f"<td><input type=checkbox><td>{name}",
            names,
            "<th><input type=checkbox id=all aria-label=All><th>Tree",
        )
        + TICKS
    )


@pytest.mark.parametrize("at", ["/?", "/?each"])
def test_a_list_of_any_length_is_sent_whole(lab, at):
    lab.site.pages = {"/": ticks()}
    for goal, names in (("ash and fir", ["fir", "ash"]), ("birch, elm and yew", ["birch", "elm", "yew"])):
        lab.teach(
            f"Fell the trees {goal}",
            *(("check", in_row(name, "input")) for name in names),
            ("click", "#go"),
            at=at,
        )

    for goal, names in (
        ("oak", ["oak"]),
        ("ash, cedar, oak, pine and yew", ["ash", "cedar", "oak", "pine", "yew"]),
    ):
        execution = lab.replay(f"Fell the trees {goal}", at=at)
        sent = (
            json.loads(lab.site.got[0].split()[2])["names"]
            if at == "/?"
            else sorted(one.split()[1][7:] for one in lab.site.got)
        )
        assert (execution.finished, sent) == (True, names), execution
    assert not lab.replay("Fell the trees ash, elm and oak", at=f"{at}&drop=1").finished
    assert len(lab.site.got) == 2 * (at == "/?each")


def test_select_all_takes_the_listed_rows_and_only_if_all_are_the_goals(lab):
    lab.site.pages = {
        "/": ticks(["old_a", "old_b", "tmp_a", "tmp_b", "tmp_c", "new_a", "new_b", "dry_a", "laundry_a"])
    }
    for start in ("old_", "tmp_"):
        lab.teach(
            f'Fell all that start with "{start}"',
            ("fill", "#filter", start),
            ("check", "#all"),
            ("click", "#go"),
        )

    assert lab.replay('Fell all that start with "new_"').finished
    assert lab.site.got == ['POST /fell {"names":["new_a","new_b"]}']
    assert (lab.replay('Fell all that start with "dry_"').reason, lab.site.got) == ("refused", [])
    assert (lab.replay('Fell all that start with "new_"', at="/?drop=1").reason, lab.site.got) == (
        "refused",
        [],
    )


def test_the_goal_decides_a_tick_box(lab):
    lab.site.pages = {
        "/": """<label>Tree <input id=t></label><label><input type=checkbox id=w> Watering</label>
        <button id=go onclick="save('/care', {tree: t.value, water: w.checked})">Save</button>
        <script>w.checked = Q.has('on')</script>"""
    }
    for state, name, at in (("on", "ash", "/"), ("off", "elm", "/?on")):
        lab.teach(
            f"Turn {state} watering for {name}",
            ("fill", "#t", name),
            ("click", "#w"),
            ("click", "#go"),
            at=at,
        )

    for state, at in (("on", "/"), ("on", "/?on"), ("off", "/"), ("off", "/?on")):
        assert lab.replay(f"Turn {state} watering for oak", at=at).finished
        assert lab.site.got == [f'POST /care {{"tree":"oak","water":{json.dumps(state == "on")}}}']


def test_an_option_that_carries_a_description_is_chosen_by_its_title(lab):
    roles = {
        "Admin": "Manages all",
        "Editor": "Less than an Admin",
        "Guest": "Only reads",
        "Guest Admin": "Manages guests",
    }
    options = "".join(
        (
            f"<div role=option onclick='role_ = {at + 70}'"
            f" data-id={at + 70}><div>{name}</div><div>{text}</div></div>"
        )
        for at, (name, text) in enumerate(roles.items())
    )
    lab.site.pages = {
        "/": f"<div role=listbox>{options}</div>"
        f"<button id=go onclick=\"save('/me', {{role: role_}})\">Save</button>"
    }
    for role in ("Editor", "Guest Admin"):
        lab.teach(f"Make me {role}", ("click", f"[role=option]:has(div:text-is('{role}'))"), ("click", "#go"))

    for role, id in (("Admin", 70), ("Guest", 72)):
        assert (lab.replay(f"Make me {role}").finished, lab.site.got) == (True, [f'POST /me {{"role":{id}}}'])


def test_a_record_is_found_on_a_later_page_though_no_run_had_to_turn_one(lab):
    def page(request):
        number = int(request.path.partition("=")[2] or 0)

        def row(name, _):
            return f"<td>{name}<td><td><button onclick=\"save('/fell', {{tree: '{name}'}})\">Fell</button>"

        return (
            200,
            table(row, NAMES[3 * number :][:3])
            + f"<a rel=next href=/?page={number + 1}>Weiter</a>" * (number < 2),
            {},
        )

    lab.site.pages = {"/": page}
    for name in ("ash", "cedar"):
        lab.teach(f"Fell the tree {name}", ("click", in_row(name, "button")))

    assert (lab.replay("Fell the tree yew").finished, lab.site.got) == (True, ['POST /fell {"tree":"yew"}'])
    assert (lab.replay("Fell the tree larch").reason, lab.site.got) == ("missing", [])


def test_a_confirmation_must_ask_what_it_asked_when_it_was_taught(lab):
    ask = "confirm(`Fell NAME? ${Q.get('also') || 'It is 1 tree.'}`) && save('/fell', {tree: 'NAME'})"
    lab.site.pages = {
        "/": table(
            lambda name, _: f'<td>{name}<td><td><button onclick="{ask.replace("NAME", name)}">Fell</button>'
        )
    }
    for name in ("ash", "cedar"):
        lab.teach(f"Fell the tree {name}", ("accept_dialog", None), ("click", in_row(name, "button")))

    assert lab.replay("Fell the tree yew").finished
    for also in ("It is 30 tree.", "It is 1 tree. It is protected."):
        assert (lab.replay("Fell the tree yew", at=f"/?also={also}").reason, lab.site.got) == ("popup", [])


def test_a_download_is_an_end(lab):
    lab.site.pages = {"/": table(lambda name, _: f"<td>{name}<td><td><a href=/files/{name}>Export</a>")}
    lab.site.pages |= {
        f"/files/{name}": lambda _, name=name: (
            200,
            {},
            {"Content-Disposition": f"attachment; filename={name}.json"},
        )
        for name in NAMES[:-1]
    }
    for name in ("ash", "cedar"):
        lab.teach(
            f"Export the tree {name}", ("click", in_row(name, "a")), lambda _: lab.page.wait_for_timeout(300)
        )

    execution = lab.replay("Export the tree oak")
    assert (execution.finished, execution.download.suggested_filename) == (True, "oak.json")


def test_a_question_is_answered_from_the_row_that_the_goal_names(lab):
    lab.site.pages = {"/": table(lambda name, height: f"<td>{name}<td>{height} m<td>7")}
    lab.teach("How tall is the ash?", answer="The ash is 10 m tall.")
    lab.teach("How tall is the elm?", answer="13 m")

    execution = lab.replay("How tall is the oak?", confirm=None)
    assert (execution.finished, execution.answer) == (True, "15 m")
    execution = lab.replay("How tall is the larch?")
    assert (execution.finished, execution.answer) == (False, None)


def test_an_amount_that_the_page_gives_is_read_there(lab):
    lab.site.pages = {
        "/": """<label>Member <input id=m
        oninput="owed.textContent = {ann: '25.00', bob: '31.50', cy: '140.00'}[value]"></label>
        <p>Owed: $<b id=owed></b></p><label>Amount <input id=a></label>
        <button id=go onclick="save('/pay', {member: m.value, amount: a.value})">Pay</button>"""
    }
    for name, amount in (("ann", "25.00"), ("bob", "31.50")):
        lab.teach(
            f"Record that {name} paid in full", ("fill", "#m", name), ("fill", "#a", amount), ("click", "#go")
        )

    assert lab.replay("Record that cy paid in full").finished
    assert lab.site.got == ['POST /pay {"member":"cy","amount":"140.00"}']


def test_a_button_within_a_folds_header_is_told_from_the_header(lab):
    lab.site.pages = {
        "/": """<div role=button style="width: 600px">Note
<button id=edit onclick="event.stopPropagation(); box.hidden = false">Edit</button></div>
<div id=box hidden><label>Text <input id=n></label>
<button id=go onclick="save('/note', {text: n.value})">Save</button></div>"""
    }
    for text in ("One", "Two"):
        lab.teach(f'Set the note to "{text}"', ("click", "#edit"), ("fill", "#n", text), ("click", "#go"))

    assert lab.replay('Set the note to "Three"').finished
