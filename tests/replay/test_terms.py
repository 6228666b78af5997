"""What a write does not say: the unit of its number, the price that it agrees to, and whether it was kept."""

import json

import pytest

FORM = """<form method=post action=/save><p><label for=size>Discount ({sign})</label>
<input id=size name=size> <span>{unit}</span></p>
<p><label for=due>Due</label><input id=due name=due placeholder="{format}"></p>
<dl><dt>Fee</dt><dd>{fee}</dd></dl><p>{help}</p><button id=go>Save</button></form>"""
TAUGHT = {
    "sign": "%",
    "unit": "net",
    "format": "DD/MM/YYYY",
    "fee": "$12.00",
    "help": "It is free to change.",
}


def test_another_unit_format_or_price_stops_a_replay_and_other_words_do_not(lab):
    lab.site.pages = {"/": FORM.format(**TAUGHT)}
    lab.site.answer = lambda request: (200, "<div class=notice>Saved</div>", {})
    for size, day in (("15", "14"), ("20", "25")):
        steps = ("fill", "#size", size), ("fill", "#due", f"{day}/03/2027"), ("click", "#go")
        lab.teach(f"Give {size} off until March {day}, 2027", *steps)

    for change in ({"sign": "$"}, {"unit": "gross"}, {"format": "MM/DD/YYYY"}, {"fee": "$99.00"}):
        lab.site.pages = {"/": FORM.format(**TAUGHT | change)}
        execution = lab.replay("Give 35 off until June 4, 2027")
        assert (execution.finished, lab.site.got) == (False, []), execution
        assert all(text in execution.detail for text in change.values()), execution

    lab.site.pages = {"/": FORM.format(**TAUGHT | {"help": "You may change it later on."})}
    assert lab.replay("Give 35 off until June 4, 2027").finished
    assert lab.site.got == ["POST /save size=35&due=04/06/2027"]


def test_with_no_message_the_page_has_to_show_what_was_saved(lab):
    notes = []
    form = (
        "<form method=post><textarea id=note name=note"
        " aria-label=Note></textarea><button id=go>Add</button></form>"
    )
    lab.site.pages = {"/": lambda request: (200, "".join(f"<li>{one}</li>" for one in notes) + form, {})}

    def keep(request):
        notes.append(request.body.removeprefix("note=").replace("+", " "))
        return 303, "", {"Location": "/"}

    lab.site.answer = keep
    for note in ("call back", "left at door"):
        lab.teach(f'Add the note "{note}"', ("fill", "#note", note), ("click", "#go"))
    assert lab.replay('Add the note "fragile goods"').finished

    lab.site.answer = lambda request: (303, "", {"Location": "/"})
    execution = lab.replay('Add the note "ring twice"')
    assert (execution.finished, len(execution.sent), "ring twice" in execution.detail) == (False, 1, True)


@pytest.mark.parametrize(
    "cell",
    [
        "<form method=post action=/off><input type=hidden name=id value={id}>"
        "<input type=hidden name=days value=11><button>Off</button></form>",
        "<button onclick=\"save('/off', {{id: {id}}})\">Off</button> <a href=/people/{id}>More</a>",
    ],
)
def test_a_records_id_may_stand_elsewhere_in_its_row(lab, cell):
    people = {"Ann": 11, "Bob": 12, "Cara": 13}
    rows = (f"<tr><td>{name}<td>{cell.format(id=id)}" for name, id in people.items())
    lab.site.pages = {"/": f"<table>{''.join(rows)}</table>"}
    lab.site.answer = lambda request: (200, "<div class=notice>Done</div>", {})
    for name in ("Ann", "Bob"):
        lab.teach(f"Deactivate {name}", ("click", f"tr:has-text('{name}') button"))

    assert lab.replay("Deactivate Cara").finished
    assert ["13" in write for write in lab.site.got] == [True]

    lab.site.pages["/"] += """<script>for (const one of document.querySelectorAll('input')) one.value = 11
    for (const one of document.querySelectorAll('[onclick]'))
        one.onclick = () => save('/off', {id: 11})</script>"""
    assert (lab.replay("Deactivate Cara").reason, lab.site.got) == ("refused", [])


def test_a_record_that_comes_back_unchanged_was_not_saved(lab):
    page = """<label>Name <input id=field></label><button id=go>Save</button><script>fetch('/api/shops/7')
    go.onclick = () => save('/api/shops/7', {name: field.value}, 'PATCH')</script>"""
    lab.site.pages = {"/": page, "/api/shops/7": {"id": 7, "name": "Old"}}
    lab.site.answer = lambda request: (200, {"id": 7, "name": json.loads(request.body)["name"].upper()}, {})
    for name in ("North", "South"):
        lab.teach(f"Call the shop {name}", ("fill", "#field", name), ("click", "#go"))
    assert lab.replay("Call the shop East").finished

    lab.site.answer = lambda request: (200, {"id": 7, "name": "Old"}, {})
    assert lab.replay("Call the shop West").reason == "rejected"


@pytest.mark.parametrize("change", ["box.checked = false", "box.value = 0", "off.value = 1"])
def test_a_tick_box_with_a_hidden_twin_is_sent_as_it_was_loaded(lab, change):
    def form(tick, change=""):
        return f"""<form method=post action=/save><input id=town name=town aria-label=Town>
        <input id=off type=hidden name=news value=0><input id=box type=checkbox name=news value=1 {tick}>
        <button id=go onclick="{change}">Save</button></form>"""

    lab.site.answer = lambda request: (200, "<div class=notice>Saved</div>", {})
    for town, tick in (("Oslo", "checked"), ("Rome", "")):
        lab.site.pages = {"/": form(tick)}
        lab.teach(f"Move to {town}", ("fill", "#town", town), ("click", "#go"))
    lab.site.pages = {"/": form("checked")}
    assert lab.replay("Move to Bern").finished

    as_it_is_drawn = f"<script>{change.replace('.checked', '.defaultChecked')}</script>"
    for page in (form("checked", change), form("checked") + as_it_is_drawn):
        lab.site.pages = {"/": page}
        assert (lab.replay("Move to Bern").reason, lab.site.got) == ("refused", [])


def test_a_hidden_time_that_the_taught_records_shared_is_no_constant(lab):
    form = """<form method=post action=/save><input type=hidden name=changed value="{}">
    <input id=town name=town aria-label=Town><button id=go>Save</button></form>"""
    lab.site.pages = {"/": form.format("2025-03-14 09:00:01")}
    lab.site.answer = lambda request: (200, "<div class=notice>Saved</div>", {})
    for town in ("Oslo", "Rome"):
        lab.teach(f"Move to {town}", ("fill", "#town", town), ("click", "#go"))

    lab.site.pages = {"/": form.format("2025-06-20 17:30:00")}
    assert lab.replay("Move to Bern").finished


def test_the_label_of_the_next_field_is_no_unit(lab):
    form = """<form method=post action=/save><label>Frames <input id=n name=n></label>
    <label for=y>%s</label><select id=y name=y><option>North</select><button id=go>Save</button></form>"""
    lab.site.pages = {"/": form % "Yard"}
    lab.site.answer = lambda request: (200, "<div class=notice>Saved</div>", {})
    for count in ("15", "20"):
        lab.teach(f"Order {count} frames", ("fill", "#n", count), ("click", "#go"))
    lab.site.pages = {"/": form % "Location"}

    assert (lab.replay("Order 35 frames").finished, lab.site.got) == (True, ["POST /save n=35&y=North"])
