import re

import pytest
from playwright.sync_api import Error as BrowserError

from awmd_client import Target

TWINS = """<style>.bin, .pin { cursor: pointer; display: inline-block; width: 20px; height: 20px }</style>
<table><tr><td>Ann<td><button>Edit</button><i class=bin></i><i class=pin></i>
<tr><td>Bo<td><button id=in-row>Edit</button><i class=bin id=icon></i><i class=pin></i></table>
<fieldset><legend>Billing</legend><input aria-label=City></fieldset>
<fieldset><legend>Shipping</legend><input aria-label=City id=in-section></fieldset>
<p>Postcode <input id=unnamed></p>
<p><button>More</button><button id=second>More</button></p>
<div><span><i class="icon pin" style="cursor:pointer"></i><b>Archive</b></span></div>
<div role=dialog aria-label="Sure?"><button id=in-dialog>Edit</button></div>"""


def test_an_action_becomes_a_step_with_the_page_as_it_was_before(tab, stand):
    recorder = tab("""<label>Find <input type=search></label>
    <select aria-label=Size><option>S<option>XL</select>
    <label><input type=checkbox> Gift</label><a href=/next><b>Go</b> on</a>""")
    page = recorder.page
    recorder.act("fill", page.get_by_role("searchbox"), "lamp", thought="Look it up.")
    recorder.act("select", page.locator("select"), "xl")
    recorder.act("check", page.get_by_text("Gift"))
    recorder.act("click", page.locator("b"))
    sent = recorder.report()
    assert [(step["action"], *step["target"].values()) for step in sent["steps"]] == [
        ("fill", "searchbox", "Find"),
        ("select", "combobox", "Size"),
        ("check", "checkbox", "Gift"),
        ("click", "link", "Go on"),
    ]
    first, *_, last = sent["steps"]
    assert (first["value"], first["thought"], first["url"]) == ("lamp", "Look it up.", f"{stand.url}/start")
    assert "lamp" not in first["page"]
    assert all(shown in last["page"] for shown in (": lamp", '"XL" [selected]', '"Gift" [checked]'))
    assert sent["final"]["url"] == f"{stand.url}/next"


def test_it_drags_holds_keys_and_chooses_several_options(tab):
    recorder = tab("""<p draggable=true>Lamp</p>
    <div aria-label=Bin style="height: 50px" ondragover="return false" ondrop="did.push('drop')"></div>
    <select multiple aria-label=Parts><option>Nuts<option>Nuts, small<option>Glue<option>Cable</select>
    <button onclick="did.push(event.shiftKey)">Go</button><script>did = []</script>""")
    page = recorder.page
    recorder.act("drag", page.get_by_text("Lamp"), "Bin")
    recorder.act("select", page.locator("select"), "Glue, Nuts, small")
    recorder.act("click", page.locator("button"), "Shift")
    assert page.evaluate("did") == ["drop", True]
    assert page.locator("option:checked").all_inner_texts() == ["Nuts, small", "Glue"]
    assert [step["value"] for step in recorder.report()["steps"]] == ["Bin", "Glue, Nuts, small", "Shift"]


def test_namesakes_and_unnamed_controls_get_the_least_context_that_finds_them(tab):
    recorder = tab(TWINS, goal="Change Bo")
    contexts = {
        "in-row": "row: Bo",
        "icon": "label: bin; icon: *; row: Bo",
        "in-section": "section: Shipping",
        "unnamed": "label: Postcode",
        "second": "position: 2nd of 2",
        "in-dialog": "dialog: Sure?",
    }
    for id in contexts:
        element = recorder.page.locator(f"#{id}")
        element.evaluate("element => element.removeAttribute('id') || element.toggleAttribute('data-next')")
        recorder.act("hover", recorder.page.locator("[data-next]"))
        recorder.page.locator("[data-next]").evaluate("element => element.toggleAttribute('data-next')")
    recorded = [step["target"]["context"] for step in recorder.report()["steps"]]
    assert [re.sub(r"icon: \w+", "icon: *", one) for one in recorded] == list(contexts.values())
    view = recorder.look()
    assert len(view.find(Target("generic", "", "label: Archive"))) == 1
    for control in view.controls:
        assert [found is control for found in view.find(view.target(control))] == [True]


def test_names_are_those_of_playwrights_snapshot(tab):
    recorder = tab("""<button aria-label=Close>x</button><span id=t>Title</span><input aria-labelledby=t>
    <input placeholder=Query><input type=submit><a href=/a><img alt=Logo width=9 height=9></a>
    <button><span>Save</span> <span hidden>no</span><b>all</b></button><button hidden>Hidden</button>
    <div style="cursor:pointer"><button>Wrapped</button></div><textarea title=Note></textarea>
    <style>b[data-text]::before { content: attr(data-text); visibility: hidden; display: block }
    .next::after { content: "»" / "page" } .new::before { content: "New " attr(lang) ": " }</style>
    <a href=/b><b data-text=Issues>Issues</b></a><a href=/c class=next>Next</a>
    <a href=/d class=new lang=en>Note</a>
    <label><input type=button value=Every> <select><option>day</select></label>
    <span id=days>Keep <input value=3 title=Days> days</span><button aria-labelledby=days></button>
    <label for=bare></label><input id=bare placeholder=Unused><button><svg><title>Bin</title></svg></button>
    <div id=host></div>
    <script>host.attachShadow({mode: "open"}).innerHTML = "<button>Inner</button>"</script>""")
    snapshot = recorder.page.locator("body").aria_snapshot()
    listed = re.findall(r'- \'?(button|textbox|link|combobox)(?: "(.*?)")?', snapshot)
    assert len(listed) == 18
    assert [(control.role, control.name) for control in recorder.look().controls] == listed


def test_things_to_click_that_have_no_role_are_found_once_each(tab):
    recorder = tab("""<style>.bar, ul:hover { cursor: pointer } i { padding: 9px }</style>
    <p class=bar><span><i class=icon></i><b>Print</b></span><span><i class=icon></i><b>Copy</b></span></p>
    <ul><li>Mute<li>Block</ul><p>Re: lunch.</p><textarea id=answer></textarea><button>Go</button>""")
    found = [control.name or control.label for control in recorder.look().controls]
    assert found == ["Print", "Copy", "Mute", "Block", "answer", "Go"]


def test_a_button_whose_middle_lies_under_another_is_clicked_where_it_shows(tab):
    recorder = tab("""<style>button { position: absolute; top: 0; width: 90px; height: 40px }</style>
    <button style="left: 0" onclick="document.title = 'hit'">Under</button>
    <button style="left: 30px">Over</button>""")
    recorder.act("click", recorder.look().controls[0])
    assert recorder.page.title() == "hit"


def test_a_password_field_is_known_by_its_type_whatever_its_name(tab, stand):
    recorder = tab("""<form><input type=password name=k aria-label=Key>
    <input type=password aria-label=Old value=prefilled><button>Go</button></form>""")
    recorder.act("fill", recorder.page.get_by_label("Key"), "open sesame")
    assert "sesame" not in repr(recorder.look())
    recorder.act("click", recorder.page.get_by_role("button"))
    sent = recorder.report()
    assert "k=open+sesame" in recorder.page.url
    assert sent["steps"][0]["secret"] is True
    assert not re.search("sesame|prefilled", str(sent))


def test_a_failed_action_is_recorded_and_raised(tab):
    recorder = tab("<button>Go</button>")
    with pytest.raises(BrowserError):
        recorder.act("fill", recorder.page.get_by_role("button"), "text")
    (step,) = recorder.report()["steps"]
    assert step["target"]["name"] == "Go"
    assert "not an <input>" in step["error"]


def test_a_control_from_an_earlier_view_is_refused(tab):
    recorder = tab("<button onclick='this.textContent += 1'>Go</button>")
    (control,) = recorder.look().controls
    recorder.act("click", control)
    with pytest.raises(ValueError, match="look again"):
        recorder.act("click", control)
    assert recorder.page.inner_text("button") == "Go1"


def test_a_run_is_reported_after_its_page_has_closed(tab):
    recorder = tab("<button>Go</button>")
    recorder.page.close()
    assert recorder.report()["outcome"] == {"success": True}


@pytest.mark.parametrize(
    ("html", "changes_data"),
    [
        ("<a href=/next>Go</a>", False),
        ("<button onclick=\"fetch('/list')\">Go</button>", False),
        ("<button onclick=\"navigator.sendBeacon('/seen')\">Go</button>", True),
        ("<button onclick=\"fetch('/save', {method: 'PUT'})\">Go</button>", True),
        ("<form action=/next><input name=q><button>Go</button></form>", True),
        ("<form action=/next><button>Go</button></form>", True),
        ("<form onsubmit='return false'><button>Go</button></form>", True),
        ("<form><input required><button>Go</button></form>", False),
    ],
)
def test_a_step_says_whether_it_changed_data(tab, html, changes_data):
    recorder = tab(html)
    recorder.act("click", recorder.page.get_by_text("Go"))
    assert recorder.report()["steps"][0]["changes_data"] is changes_data


def test_a_heartbeat_is_not_blamed_on_a_step_though_a_change_goes_to_the_same_address(tab):
    recorder = tab("""<script>send = (body) => fetch("/ajax", {method: "POST", body})</script>
    <button onclick="send('beat=1798880060')">Open</button><button onclick="send('save=1')">Save</button>""")
    recorder.page.evaluate("send('beat=1798880000').then(() => 0)")
    for name in ("Open", "Save"):
        recorder.act("click", recorder.page.get_by_text(name))
    assert [step["changes_data"] for step in recorder.report()["steps"]] == [False, True]


def test_a_step_says_what_state_it_left_a_box_in(tab):
    recorder = tab("""<input type=checkbox checked><input type=checkbox onclick="return false">
    <button role=switch aria-checked=false onclick="ariaChecked = true">Dark</button><button>Go</button>""")
    for box in recorder.page.locator("input, button").all():
        recorder.act("click", box)
    assert [step.get("checked") for step in recorder.report()["steps"]] == [False, False, True, None]


def test_the_last_page_is_the_one_after_saving(tab):
    recorder = tab("""<p>More to come...</p><p id=note></p>
    <button onclick="note.innerText = 'Saving…';
    setTimeout(() => note.innerText = 'Kept', 400)">Go</button>""")
    recorder.act("click", recorder.page.get_by_role("button"))
    assert "Kept" in recorder.report()["final"]["page"]


def test_a_control_with_no_rival_gets_its_row_only_if_that_names_its_record(tab):
    view = tab("""<ul><li><a href=/1>Lamp</a> <i>Ann</i> <button>Cancel</button> <button>Ship to Ann</button>
    <li><a href=/2>Desk</a> <i>Bo</i></ul>""").look()
    contexts = [view.target(control, "Cancel the Lamp of Ann").context for control in view.controls[:2]]
    assert contexts == [None, "row: Lamp"]
    assert view.target(view.controls[2], "Ship to Ann").context is None


def test_a_name_that_says_whose_it_is_gets_no_row_and_a_name_in_pieces_still_does(tab):
    view = tab("""<li><input type=checkbox aria-label="Pick Rug"> <i>Rug</i> <a href=/1>Archive</a>
    <li><i>41</i> <a href=/2><b>Void</b> <b>order</b></a> <a href=/3>Archive</a>
    <li>Order <i>42</i> <button>Ship order</button>""").look()
    assert view.target(view.controls[4], "Ship order 42").context == "row: 42"
    assert view.target(view.controls[0], "Archive the Rug").context is None
    assert view.target(view.controls[2], "Void order 41").context == "row: 41"


def test_a_menu_parked_off_the_page_offers_no_rivals(tab):
    view = tab("<ul style='position: absolute; top: -999em'><a href=/a>New</a></ul><a href=/b>New</a>").look()
    assert [view.target(control) for control in view.controls] == [Target("link", "New")]


def test_what_the_next_page_sends_as_it_loads_is_not_blamed_on_the_link(tab):
    recorder = tab({"": "<a href=/next>Go</a>", "/next": "<script>fetch('/', {method: 'POST'})</script>"})
    recorder.act("click", recorder.page.get_by_role("link"))
    (step,) = recorder.report()["steps"]
    assert (step["changes_data"], [write["cause"] for write in step["evidence"]["writes"]]) == (
        False,
        ["page"],
    )


def test_a_cell_full_of_text_goes_by_its_row(tab):
    cells = "<tr><td>{}<td class=remark><p>{}<p>On Monday<p>Unread".format
    recorder = tab(f"<table>{cells('Ann', 'Nice')}{cells('Bo', 'Dull')}</table>", goal="Read what Bo said")
    recorder.act("hover", recorder.page.locator(".remark").last)
    target = recorder.report()["steps"][0]["target"]
    assert target == {"role": "text", "name": "", "context": "label: remark; row: Bo"}


def test_an_action_gets_the_target_that_a_look_at_every_control_gives(tab):
    html = """<button>Cancel</button><ul>
    <li><a href=#1>Lamp</a> <i>Ann</i> <i>rush</i> <button>Ship rush order to Ann</button>
    <button>Cancel</button>
    <li><a href=#2>Desk</a> <i>rush</i> <input type=checkbox aria-label=Gift> <input type=checkbox>
    <li><i>Lamp</i> <i>Bo</i> <select><option>Ann</select></ul><p><input> <input></p>"""
    recorder = tab(html, goal="Ship the rush Lamp to Ann, and the Desk")
    view = recorder.look()

    for control in recorder.page.locator("a, button, input, select").all():
        recorder.act("hover", control)

    targets = [Target(**step["target"]) for step in recorder.report()["steps"]]
    assert targets == [view.target(control, recorder.run.goal) for control in view.controls]


def test_a_control_that_an_entry_shows_by_style_alone_is_recorded_as_itself(tab):
    recorder = tab("""<style>:placeholder-shown + button { display: none }</style>
    <input placeholder=Find><button aria-label=Clear style="height: 20px"></button>""")

    recorder.act("fill", recorder.page.locator("input"), "oak")
    recorder.act("click", recorder.page.locator("button"))

    assert recorder.report()["steps"][1]["target"] == {"role": "button", "name": "Clear"}


@pytest.mark.parametrize(("change", "is_waited_for"), [("color: 'red'", False), ("marginLeft: '9px'", True)])
def test_a_page_that_only_changes_colour_is_at_rest(tab, change, is_waited_for):
    html = f"<p>Hello</p><script>document.body.animate({{{change}}}, 500).playbackRate = 1e-9</script>"
    # It is asked only once nothing else is going on.
    recorder = tab(html, ready="window.wasAsked = true")

    recorder.look()

    assert recorder.page.evaluate("!window.wasAsked") == is_waited_for
