import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from playwright.async_api import async_playwright

from awmd_client.playwright import AsyncRecorder, _walk
from examples.agent.browser import chromium_path
from tests.client.served import NOTE_CLICKS, agree, click, replayable, shows, step, unchecked, workflow
from tests.client.servers import MEMORY

KEEP = (
    "<script>keep = (text = 'Kept') => document.body.insertAdjacentHTML('beforeend', '<p>' + text)</script>"
)
POST = "fetch('/save', {method: 'POST', body: new URLSearchParams(new FormData(document.forms[0]))})"
BUTTON = f'<button onclick="{POST}.then(() => keep())">Save</button>'
FORM = f"{NOTE_CLICKS}{KEEP}<form><input aria-label=Title name=title></form>{BUTTON}"
TITLE = step("fill", "textbox", "Title", "{title}")
SAVE = click("Save", changes_data=True, sends=[0])
LAMP = {"title": "Lamp"}
RENAME = replayable(TITLE, SAVE, slots=["title"], arguments=LAMP)


def saves(stand):
    return [request.body.decode() for request in stand.requests if request.path == "/save"]


def test_a_replay_finishes_alone_and_the_run_says_so(tab, stand):
    recorder = tab(FORM, workflows=RENAME, confirm=agree)
    execution = recorder.replay()
    assert (execution.finished, execution.reason, len(execution.done)) == (True, None, 2)
    assert saves(stand) == ["title=Lamp"]
    sent = recorder.report()
    assert [(step["workflow"], step["changes_data"]) for step in sent["steps"]] == [
        ("w1", False),
        ("w1", True),
    ]
    assert (sent["memory"]["finished"], sent["memory"]["replayed"]) == (["w1"], "w1")
    assert sent["started_at"] < sent["finished_at"]
    assert "Kept" in sent["final"]["page"]


@pytest.mark.parametrize("no_alert", [True, False])
def test_an_alert_that_no_success_showed_is_no_end(tab, no_alert):
    page = FORM.replace("keep())", "{ keep(); keep('<b role=alert>Locked</b>') })")
    options = {"confirm": agree, "patience": 0.1}
    served = replayable(TITLE, SAVE, slots=["title"], arguments=LAMP, contract={"allows_error": not no_alert})
    execution = tab(page, workflows=served, **options).replay()
    assert (execution.finished, execution.reason) == ((False, "rejected") if no_alert else (True, None))
    served = unchecked(click("Save"), end=shows("Kept") | {"no_alert": no_alert})
    execution = tab(page, workflows=served, **options).execute("routine")
    assert (execution.finished, execution.reason) == ((False, "unexpected") if no_alert else (True, None))


def test_a_value_that_the_field_would_cut_short_is_not_sent(tab, stand):
    execution = tab(
        FORM.replace("<input", "<input maxlength=3"), workflows=RENAME, confirm=agree, patience=0.1
    ).replay()
    assert (execution.reason, saves(stand)) == ("arguments", [])


def test_nothing_is_done_where_nothing_may_run_alone(tab):
    for served in ([], [RENAME[0] | {"replayable": False}], unchecked(click("Save"), replayable=True)):
        recorder = tab(FORM, workflows=served, confirm=agree)
        assert recorder.replay() is None
        assert recorder.page.evaluate("clicks") == []


def test_with_no_hook_a_replay_takes_no_step_and_a_call_sends_nothing(tab, stand):
    recorder = tab(FORM, workflows=RENAME)
    execution = recorder.replay()
    assert (execution.reason, execution.done, recorder.page.input_value("input")) == ("declined", (), "")
    execution = recorder.execute("routine")
    assert (execution.reason, execution.next_step) == ("declined", 1)
    assert "replayed" not in recorder.report()["memory"]
    assert tab(FORM, workflows=RENAME, confirm=lambda *_: False).execute("routine").reason == "declined"
    assert saves(stand) == []


@pytest.mark.parametrize("fields", [{}, {"end": shows("Kept")}], ids=["no end", "an end"])
def test_with_no_hook_a_write_that_nothing_foretold_is_held_and_declined(tab, stand, fields):
    execution = tab(FORM, workflows=workflow(click("Save"), **fields)).execute("routine")
    assert (execution.reason, saves(stand)) == ("declined", [])


def test_with_no_known_end_the_result_is_said_to_be_unverified(tab):
    execution = tab(FORM, workflows=workflow(click("Save")), confirm=agree).execute("routine")
    assert (execution.finished, execution.reason) == (False, None)
    assert "not verified" in str(execution)


ENDINGS = {
    "another message": ("<button onclick=\"keep('Title is taken')\">Save</button>", 200, "unexpected"),
    "an old message": ("<p>Kept</p><button>Save</button>", 200, "unexpected"),
    "an old message and a write": (f'<p>Kept</p><button onclick="{POST}">Save</button>', 200, None),
    "a refusal": (f"<p>Kept</p>{BUTTON}", 403, "rejected"),
    "a failure": (BUTTON, 500, "rejected"),
}


@pytest.mark.parametrize("has_contract", [True, False])
@pytest.mark.parametrize("ending", ENDINGS)
def test_an_end_counts_only_if_the_last_step_brought_it_about(tab, ending, has_contract):
    html, status, reason = ENDINGS[ending]
    served = replayable(SAVE) if has_contract else unchecked(click("Save"))
    recorder = tab({"": KEEP + html, "/save": lambda: (status,)}, workflows=served, confirm=agree)
    assert recorder.execute("routine").finished is (reason is None)
    stop = {"step": 0, "reason": reason} if has_contract else {"step": 1, "reason": "unexpected"}
    assert recorder.report()["memory"].get("stops") == (reason and [{"workflow": "w1", **stop}])


def test_with_no_contract_an_answer_is_read_from_the_last_page_and_reported(tab):
    html = f"{KEEP}<button onclick=\"keep(); keep('Lamp: 12 left'); keep('Desk: 3 left')\">Count</button>"
    answer = {"role": "paragraph", "prefix": "{item}: ", "suffix": " left"}
    served = unchecked(click("Count"), answer=answer, parameters=["item"])
    recorder = tab(html, workflows=served)
    assert recorder.execute("routine", {"item": "desk"}).answer == recorder.report()["final"]["answer"] == "3"
    execution = tab(html, workflows=served).execute("routine", {"item": "Rug"})
    assert (execution.finished, execution.reason, execution.answer) == (False, "unexpected", None)


def test_a_like_field_is_not_filled_until_the_next_page_has_come(tab):
    html = f"""{KEEP}<h1>Billing</h1><input id=field aria-label=Title><p id=note></p>
    <button onclick="note.textContent = 'Wird gespeichert…'; setTimeout(next, 400)">Next</button>
    <script>next = () => {{ note.textContent = field.value = ''; keep() }}</script>"""
    recorder = tab(html, workflows=unchecked(click("Next", leads_to=shows("Kept")), TITLE, arguments=LAMP))
    assert recorder.execute("routine").finished
    assert recorder.page.input_value("input") == "Lamp"


def test_a_step_that_leads_elsewhere_than_it_did_stops_the_rest(tab):
    served = unchecked(click("Save", leads_to={"url": "/orders/*"}), TITLE, arguments=LAMP)
    recorder = tab(FORM, workflows=served, confirm=agree)
    execution = recorder.execute("routine")
    assert (execution.reason, execution.next_step) == ("unexpected", 1)
    assert recorder.page.input_value("input") == ""


def test_patience_stretches_while_a_request_is_in_flight(tab):
    pages = {"": FORM, "/save": lambda: threading.Event().wait(0.5) or (200,)}
    assert tab(pages, workflows=RENAME, confirm=agree).replay().finished


def test_a_read_that_never_ends_is_waited_for_only_as_long_as_an_action(tab, monkeypatch):
    monkeypatch.setattr(_walk, "STRETCH", 10**6)
    ended = threading.Event()
    pages = {"": "<button onclick=\"fetch('poll')\">Edit</button>", "/poll": lambda: ended.wait() and (200,)}
    recorder = tab(pages, workflows=replayable(click("Edit"), SAVE), confirm=agree, timeout=2)
    try:
        execution = recorder.replay()
    finally:
        ended.set()
    assert (execution.reason, execution.next_step) == ("missing", 1)


def test_a_placeholder_that_trails_off_does_not_say_that_the_page_is_busy(tab, monkeypatch):
    monkeypatch.setattr(_walk, "STRETCH", 10**6)
    field = "<div hidden id=more><span style='position: absolute'>Choose…</span><input></div>"
    page = f"<button onclick='more.hidden = false'>Edit</button>{field}"

    execution = tab(page, workflows=replayable(click("Edit"), SAVE), confirm=agree).replay()

    assert (execution.reason, execution.next_step) == ("missing", 1)


BANNER = "<dialog id=banner aria-label=Cookies><button onclick='banner.close()'>Fine</button></dialog>"


@pytest.mark.parametrize(
    ("opening", "clicks"),
    [
        ("", ["Save"]),
        ("banner.showModal()", ["Fine", "Save"]),
        ("oninput = () => banner.showModal()", ["Fine", "Save"]),
    ],
)
def test_an_optional_step_is_taken_whenever_its_dialog_is_in_the_way(tab, opening, clicks):
    steps = click("Fine", "dialog: Cookies", optional=True), TITLE, SAVE
    served = replayable(*steps, slots=["title"], arguments=LAMP)
    recorder = tab(f"{FORM}{BANNER}<script>{opening}</script>", workflows=served, confirm=agree, patience=600)
    assert recorder.replay().finished
    assert recorder.page.evaluate("clicks") == clicks
    assert len(recorder.report()["steps"]) == len(clicks) + 1


def test_a_step_whose_value_the_goal_leaves_out_is_skipped(tab):
    served = unchecked(TITLE | {"needs": "title"}, click("Save"), end=shows("Kept", "{title}"))
    execution = tab(FORM, workflows=served, confirm=agree).execute("routine")
    assert (execution.finished, [step.action for step in execution.done]) == (True, ["click"])


@pytest.mark.parametrize(
    ("box", "reason"), [("", None), ("checked", None), ("onclick='return false'", "unexpected")]
)
def test_a_tick_box_ends_in_the_state_that_was_taught(tab, stand, box, reason):
    served = replayable(step("click", "checkbox", "Gift", checked=True), SAVE)
    recorder = tab(
        f"{KEEP}{BUTTON}<input type=checkbox aria-label=Gift {box}>", workflows=served, confirm=agree
    )
    assert recorder.replay().reason == reason
    assert recorder.page.is_checked("[type=checkbox]") == bool(saves(stand)) == (reason is None)


@pytest.mark.parametrize(
    ("target", "buttons", "clicked"),
    [
        (click("Inbox (3)"), ["Inbox (7)", "Outbox (3)"], ["Inbox (7)"]),
        (click("{grade}"), ["B+", "B"], []),
        (click("{city}…"), ["Bern, Switzerland", "Bernau"], ["Bern, Switzerland"]),
        (click("{rule}"), ["age > 18", "Age < 18"], ["Age < 18"]),
        (click("Room {room}"), ["Room 13"], []),
        (click("More", "position: 2nd of 2"), ["More", "More"], ["More"]),
        (click("More", "position: 2nd of 2"), ["More", "More", "More"], []),
        (click("More", "position: 1st of 2"), ["More"], []),
        (click("More", "position: 2nd"), ["More", "More"], []),
    ],
)
def test_only_a_control_that_surely_fits_is_clicked(tab, target, buttons, clicked):
    html = NOTE_CLICKS + "".join(f"<button>{name}</button>" for name in buttons)
    arguments = {"grade": "B-", "city": "Bern", "room": "12", "rule": "age < 18"}
    recorder = tab(html, workflows=replayable(target, arguments=arguments))
    recorder.replay()
    assert recorder.page.evaluate("clicks") == clicked


@pytest.mark.parametrize(
    ("start", "reason"),
    [("/form", None), ("/form/*", "elsewhere"), ("http://localhost:1/f", "elsewhere")],
)
def test_it_goes_to_the_start_only_where_that_is_one_page_of_this_site(tab, stand, start, reason):
    recorder = tab(
        {"": "<p>Home", "/form": FORM}, workflows=[RENAME[0] | {"start_url": start}], confirm=agree
    )
    assert recorder.replay().reason == reason
    assert recorder.page.url == stand.url + ("/start" if reason else "/form")


def test_a_like_form_on_another_records_page_is_left_alone(tab, stand):
    served = [RENAME[0] | {"start_url": "/{title}"}]
    execution = tab({"": FORM, "/Lamp": "<p>No such record"}, workflows=served, confirm=agree).replay()
    assert (execution.reason, execution.view.url, saves(stand)) == ("missing", f"{stand.url}/Lamp", [])


@pytest.mark.parametrize("has_contract", [True, False])
def test_a_retry_goes_on_from_the_stop_and_never_saves_twice(tab, stand, has_contract):
    served = replayable(TITLE, SAVE, click("Close"), slots=["title"], arguments=LAMP)
    if not has_contract:
        served = unchecked(TITLE, click("Save"), click("Close"), arguments=LAMP)
    recorder = tab(FORM, workflows=served, confirm=agree)
    execute = partial(recorder.execute, "routine")
    assert (execute().reason, execute().reason) == ("missing", "missing")
    assert execute(start=0).reason == "declined"
    recorder.page.evaluate("keep('<button onclick=this.remove()>Close</button>')")
    execution = execute()
    assert (execution.finished, len(execution.done)) == (True, 1)
    assert (execute().reason, saves(stand)) == ("declined", ["title=Lamp"])
    execute({"title": "Desk"})
    assert saves(stand) == ["title=Lamp", "title=Desk"]


@pytest.mark.parametrize(
    ("served", "start"),
    [(RENAME, None), (RENAME, 1), (unchecked(TITLE, click("Save", changes_data=True), arguments=LAMP), None)],
    ids=["from the start", "from the stop", "with no contract"],
)
def test_a_retry_fills_again_what_has_been_cleared_since_the_stop(tab, stand, served, start):
    answers = [False, True]
    recorder = tab(FORM, workflows=served, confirm=lambda *_: answers.pop(0))
    assert recorder.execute("routine").next_step == 1
    recorder.page.fill("input", "")
    assert recorder.execute("routine", start=start).finished
    assert saves(stand) == ["title=Lamp"]


def test_a_workflow_is_resumed_after_the_step_that_the_agent_took(tab):
    recorder = tab(FORM.replace("Title", "Name"), workflows=RENAME, confirm=agree)
    stopped = recorder.replay()
    recorder.act("fill", recorder.page.get_by_label("Name"), "Lamp")
    assert recorder.replay(start=stopped.next_step + 1).finished


def test_a_row_that_changes_hands_during_the_confirmation_is_not_acted_on(tab):
    def hook(*_):
        recorder.page.evaluate("document.querySelector('b').textContent = 'Bo'")
        return True

    served = replayable(click("Delete", "row: Ann", changes_data=True, sends=[0]))
    recorder = tab(f"{NOTE_CLICKS}<li><b>Ann</b><button>Delete</button>", workflows=served, confirm=hook)
    assert (recorder.replay().reason, recorder.page.evaluate("clicks")) == ("missing", [])


def test_an_async_page_is_replayed_with_an_async_hook(stand, connect):
    stand.memory = MEMORY | {"workflows": RENAME}
    page_answer = 200, FORM, {"Content-Type": "text/html"}
    stand.fault = lambda request: None if request.path.startswith("/v1/") else page_answer

    async def hook(workflow, step):
        return True

    async def replay():
        async with async_playwright() as playwright:
            page = await (await playwright.chromium.launch(executable_path=chromium_path())).new_page()
            await page.goto(stand.url)
            run = await connect(stand.url).astart("Rename it", url=page.url, task="rename")
            return await AsyncRecorder(page, run, confirm=hook).replay()

    # The sync browser of the other tests holds this thread's event loop.
    with ThreadPoolExecutor() as pool:
        assert pool.submit(asyncio.run, replay()).result().finished


def test_each_step_is_recorded_with_the_page_that_playwright_would_describe(tab):
    html = f"""{FORM}<input aria-label=City placeholder=Bern value=Old><input type=checkbox aria-label=Gift>
    <input type=radio name=r aria-label=A checked><input type=radio name=r aria-label=B>
    <select aria-label=Size><option>S<option>M</select><input aria-label=Echo oninput="keep(value)">"""
    steps = [
        step("fill", "textbox", "Title", "No: 5"),
        step("fill", "textbox", "City", "New York"),
        step("check", "checkbox", "Gift"),
        step("check", "radio", "B"),
        step("select", "combobox", "Size", "M"),
        step("fill", "textbox", "Echo", "again"),
        SAVE,
    ]
    # A replay reads whole pages only where the workflow says what a page must show.
    served = replayable(*steps, slots=["title"], arguments={"title": "No: 5"}, end=shows("Kept"))
    recorder, snapshots = tab(html, workflows=served, confirm=agree), []
    assert recorder.replay().finished
    recorded = [one["page"] for one in recorder.report()["steps"]]
    by_hand = tab(html)
    for one in steps:
        snapshots.append(by_hand.page.locator("body").aria_snapshot())
        by_hand.act(
            one["action"],
            by_hand.page.get_by_role(one["target"]["role"], name=one["target"]["name"]),
            one["value"],
        )
    assert recorded == snapshots
