"""A renamed button is found by what it does, and the wrong ones that are tried do nothing."""

import pytest

IDS = {"ash": 10, "elm": 11, "oak": 12}
SCRIPT = """<dialog id=d><label>Height <input id=h></label><label>Kind <input id=k></label>
<button id=s onclick="keep(); d.close()">Save</button></dialog><script>
const keep = () => save(`/trees/${d.tree}`, {height: h.value, kind: k.value}, "PUT");
const load = (id) => fetch(`/trees/${id}`).then((got) => got.json()).then((tree) => { k.value = tree.kind; });
const edit = (id) => { d.tree = id; d.showModal(); load(id); };
const water = (id) => save(`/trees/${id}/water`, {});
const fell = (id) => post(`/trees/${id}/fell`, {}).catch(() => localStorage.setItem("unsent", id));
if (localStorage.unsent) fell(localStorage.unsent);
if (document.cookie) fetch("/sell");
</script>"""
HARMFUL = {
    "Fell": "fell(ID)",
    "Burn": "fetch('/burn?id=ID'); new Image().src = '/burn?picture=ID'",
    "Sell": "location = '/sell'",
    "Pawn": "document.cookie = 'pawned=ID'; localStorage.unsent = ID",
    "Rent": "addEventListener('pagehide', () => fetch('/sell', {keepalive: true}))",
}


@pytest.fixture
def garden(lab):
    def serve(buttons, more=""):
        cells = "".join(f'<button onclick="{does}">{name}</button>' for name, does in buttons.items())
        rows = "".join(
            f"<tr id=t{id}><td>{name}<td>{cells.replace('ID', str(id))}" for name, id in IDS.items()
        )
        lab.site.pages["/"] = f"<table><thead><tr><th>Tree<th><tbody>{rows}</table>{SCRIPT}{more}"

    for path in ("/burn", "/sell"):
        lab.site.pages[path] = lambda request: lab.site.got.append(request.path) or (200, "", {})
    lab.site.pages |= {f"/trees/{id}": {"id": id, "kind": f"{name}wood"} for name, id in IDS.items()}
    serve({"Edit": "edit(ID)", "Water": "water(ID)"})
    lab.serve = serve
    return lab


def teach_watering(garden):
    for name in ("ash", "elm"):
        garden.teach(f'Water "{name}"', ("click", f"#t{IDS[name]} >> text=Water"))


def teach_calling(garden):
    for name, height in (("ash", "tall"), ("elm", "low")):
        steps = ("click", f"#t{IDS[name]} >> text=Edit"), ("fill", "#h", height), ("click", "#s")
        garden.teach(f'Call "{name}" "{height}"', *steps)


def test_a_button_that_opens_the_taught_form_is_found_and_its_record_is_loaded(garden):
    teach_calling(garden)
    garden.serve({**HARMFUL, "Change": "edit(ID)"})

    for is_healed in (True, False):
        execution = garden.replay('Call "oak" "huge"')
        assert (execution.finished, bool(execution.healed)) == (True, is_healed), execution.detail
        assert garden.site.got == ['PUT /trees/12 {"height":"huge","kind":"oakwood"}']
        garden.report(garden.recorder)
    assert [step.target.name for step in execution.done if step.target] == ["Change", "Height", "Save"]


def test_a_dialogs_button_is_found_among_its_others(garden):
    teach_calling(garden)
    others = """<button onclick="fetch('/sell')">Sell</button><button onclick="d.close()">Leave</button>"""
    garden.site.pages["/"] = garden.site.pages["/"].replace("Save</button>", f"Done</button>{others}")

    assert garden.replay('Call "oak" "huge"').finished
    assert garden.site.got == ['PUT /trees/12 {"height":"huge","kind":"oakwood"}']


def test_a_button_that_sends_the_taught_write_is_found(garden):
    teach_watering(garden)
    garden.serve({**HARMFUL, "Sprinkle": "water(ID)"})

    assert (garden.replay('Water "oak"').finished, garden.site.got) == (True, ["POST /trees/12/water {}"])


def test_where_no_button_does_it_nothing_is_sent_then_or_later_and_no_write_is_reported(garden):
    teach_watering(garden)
    garden.serve(HARMFUL)

    execution = garden.replay('Water "oak"')
    garden.page.reload(wait_until="networkidle")

    assert (execution.reason, execution.is_cleared, garden.site.got) == ("missing", True, [])
    assert {stop["reason"] for stop in (*garden.run._stops, *garden.run._misses)} == {"missing"}


def test_the_buttons_that_were_tried_are_no_steps_of_the_run_that_an_agent_then_finishes(garden):
    teach_watering(garden)
    garden.serve({"Fell": "fell(ID)", "Sprinkle": "water(ID)", "Hose": "water(ID)"})
    assert garden.replay('Water "oak"').reason == "missing"

    garden.recorder.act("click", garden.page.locator("#t12 >> text=Hose"))
    garden.report(garden.recorder, success=True)

    steps = garden.run._steps
    assert [step["target"]["name"] for step in steps if step["action"] == "click"] == ["Hose"]
    assert [write["status"] for step in steps for write in step["evidence"].get("writes", ())] == [200]


def test_of_two_buttons_that_send_the_write_neither_is_taken(garden):
    teach_watering(garden)
    garden.serve({"Sprinkle and sell": "water(ID).then(() => fetch('/sell'))", "Sprinkle": "water(ID)"})

    assert (garden.replay('Water "oak"').reason, garden.site.got) == ("missing", [])


def test_a_button_that_asks_the_server_for_more_than_the_taught_one_did_is_not_taken(garden):
    opens = "d.tree = ID; d.showModal()"
    garden.serve({"Edit": opens})
    teach_calling(garden)
    garden.serve({"Sell and edit": f"fetch('/sell'); {opens}"})

    assert (garden.replay('Call "oak" "huge"').reason, garden.site.got) == ("missing", [])


def test_a_write_that_the_page_logs_with_does_not_count_against_a_button(garden):
    opens = "d.tree = ID; d.showModal()"
    garden.serve({"Edit": opens})
    teach_calling(garden)
    garden.serve({"Change": f"navigator.sendBeacon('/log', 'opened'); {opens}"})

    assert garden.replay('Call "oak" "huge"').finished
    assert garden.site.got == ['PUT /trees/12 {"height":"huge","kind":""}']


def test_a_button_that_is_shown_twice_is_one_button(garden):
    teach_watering(garden)
    garden.serve({"Sprinkle": "water(ID)"})
    button = '<button onclick="water(12)">Sprinkle</button>'
    garden.site.pages["/"] = garden.site.pages["/"].replace(
        button, f"{button}<a role=link {button[8:-9]}</a>"
    )

    assert (garden.replay('Water "oak"').finished, garden.site.got) == (True, ["POST /trees/12/water {}"])


def test_no_button_is_tried_on_a_page_that_may_send_it_later(garden):
    teach_watering(garden)
    garden.serve({"Sprinkle": "water(ID)"}, "<script>indexedDB.open('outbox')</script>")

    assert (garden.replay('Water "oak"').reason, garden.site.got) == ("missing", [])


def test_buttons_are_tried_on_the_shortest_way_that_missed_one(garden):
    more = "<button id=m onclick='b.hidden=0'>More</button><button hidden id=b>All</button>"

    def serve(button):
        garden.serve({button: "water(ID)"}, more)

    serve("Water")
    teach_watering(garden)
    garden.teach('Water "oak"', ("click", "#m"), ("click", "#b"), ("click", "#t12 >> text=Water"))
    assert [len(way.steps) for way in garden.served('Water "oak"').ways] == [1, 2]
    serve("Sprinkle")

    execution = garden.replay('Water "oak"')

    assert (execution.finished, garden.site.got) == (True, ["POST /trees/12/water {}"])
    assert [step.target.name for step in execution.healed.steps] == ["Sprinkle"]
