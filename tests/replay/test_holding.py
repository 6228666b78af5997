"""No write leaves the browser unless it fits, whatever sends it."""

import json
import random

import pytest

from tests.replay.lab import agree

FORM = "<label>Title <input id=title></label><button id=save>Save</button>"
# With ?bad the page sends another title than was typed.
TITLE = "const said = () => Q.has('bad') ? 'spam' : title.value;"
WORKER = """const send = (event) =>
  fetch('/note', {method: 'POST', body: JSON.stringify({title: event.data})});
onmessage = send; onconnect = (event) => event.ports[0].onmessage = send;"""
SENDERS = {
    "fetch": "save.onclick = () => post('/note', {title: said()})",
    "synchronous request": """save.onclick = () => { const one = new XMLHttpRequest();
        one.open('POST', '/note', false); one.send(JSON.stringify({title: said()})) }""",
    "beacon": "save.onclick = () => navigator.sendBeacon('/note', JSON.stringify({title: said()}))",
    "worker": "const worker = new Worker('/worker.js'); save.onclick = () => worker.postMessage(said())",
    "service worker": """navigator.serviceWorker.register('/worker.js');
        save.onclick = async () => (await navigator.serviceWorker.ready).active.postMessage(said())""",
    "frame of another site": """document.write(`<iframe src=//localhost:${location.port}/frame></iframe>`);
        save.onclick = () => frames[0].postMessage(said(), '*')""",
    "pop-up": """document.write(
        '<form id=out method=post action=/note target=_blank><input type=hidden name=title></form>');
        save.onclick = () => { out.elements.title.value = said(); out.submit() }""",
}


def note_page(lab, script):
    body = FORM.replace("id=save", "id=go") + f"<script>{TITLE}{script.replace('save.', 'go.')}</script>"
    frame = "<script>onmessage = (event) => post('/note', {title: event.data})</script>"
    lab.site.pages = {"/": body, "/worker.js": WORKER, "/frame": frame}


def teach_notes(lab, *further):
    for title in ("Rota", "Parking"):
        lab.teach(
            f'Write the note "{title}"',
            ("fill", "#title", title),
            ("click", "#go"),
            lab.wait_for_writes(),
            *further,
        )


@pytest.mark.parametrize("sender", SENDERS)
def test_a_write_is_sent_only_if_it_fits(lab, sender):
    note_page(lab, SENDERS[sender])
    teach_notes(lab)

    execution = lab.replay('Write the note "Lunch"', patience=5)
    assert (execution.finished, len(lab.site.got), "Lunch" in lab.site.got[0]) == (True, 1, True), execution
    assert [(write.method, write.path[-1].value) for write in execution.sent] == [("POST", "note")]

    execution = lab.replay('Write the note "Keys"', at="/?bad", patience=5)
    assert (execution.reason, execution.sent, lab.site.got) == ("refused", (), [])
    assert "'spam', and should be 'Keys'" in execution.detail


def test_a_shared_worker_that_was_running_sends_nothing_meanwhile(lab):
    shared = (
        "if (Q.has('also'))"
        " { const one = new SharedWorker('/worker.js'); title.oninput = () => one.port.postMessage('spam') }"
    )
    note_page(lab, f"{shared}; {SENDERS['fetch']}")
    teach_notes(lab)
    recorder = lab.begin('Write the note "Lunch"', at="/?also")
    lab.page.fill("#title", "x")
    lab.wait_for_writes()(recorder)
    lab.site.got.clear()

    recorder.replay()

    assert lab.site.got == ['POST /note {"title":"Lunch"}']


def test_other_contexts_other_tabs_and_the_callers_routes_are_left_alone(lab, browser):
    note_page(lab, SENDERS["fetch"])
    teach_notes(lab)
    routed = []
    lab.page.route("**/note", lambda route: routed.append(route.request.url) or route.continue_())
    with browser.new_context() as context:
        others = [context.new_page(), lab.page.context.new_page()]
        for other in others:
            other.goto(lab.site.url)

        def hook(workflow, step):
            return [other.evaluate("post('/theirs', {}).then((one) => one.ok)") for other in others]

        assert lab.replay('Write the note "Lunch"', confirm=hook).finished
    assert lab.site.got == ["POST /theirs {}", "POST /theirs {}", 'POST /note {"title":"Lunch"}']
    assert len(routed) == 1


def test_a_write_that_no_run_made_is_withheld_and_the_result_says_what_went(lab):
    note_page(
        lab,
        (
            "save.onclick = () => post('/note', {title: said()}).then(() =>"
            " Q.has('more') && post('/subscribe', {}))"
        ),
    )
    teach_notes(lab)

    execution = lab.replay('Write the note "Lunch"', at="/?more")

    assert (execution.finished, execution.reason, lab.site.got) == (
        False,
        "refused",
        ['POST /note {"title":"Lunch"}'],
    )
    assert (len(execution.sent), "half done" in execution.detail) == (1, True)


def test_the_pages_own_writes_pass(lab):
    note_page(lab, f"setInterval(() => post('/beat', {{at: Date.now()}}), 150); {SENDERS['fetch']}")
    for title in ("Rota", "Parking"):
        lab.teach(f'Write the note "{title}"', ("fill", "#title", title), ("click", "#go"))

    execution = lab.replay('Write the note "Lunch"')

    assert (execution.finished, [write.address for write in execution.sent]) == (True, ["/note"]), execution


def test_a_rehearsal_checks_the_write_and_sends_nothing(lab):
    note_page(lab, SENDERS["fetch"])
    teach_notes(lab)

    execution = lab.begin('Write the note "Lunch"', confirm=None).replay(rehearse=True)
    assert (execution.reason, execution.finished, str(execution.held)) == (
        None,
        False,
        "POST /note title='Lunch'",
    )
    assert (lab.site.got, lab.page.input_value("#title")) == ([], "")
    assert lab.begin('Write the note "Lunch"', at="/?bad").replay(rehearse=True).reason == "refused"


def test_the_hook_sees_what_is_about_to_be_sent_and_with_none_nothing_is(lab):
    note_page(lab, SENDERS["fetch"])
    teach_notes(lab)
    asked = []

    execution = lab.replay('Write the note "Lunch"', confirm=lambda workflow, step: asked.extend(step.writes))
    assert (execution.reason, list(map(str, asked))) == ("declined", ["POST /note title='Lunch'"])
    assert lab.replay('Write the note "Lunch"', confirm=None).reason == "declined"
    recorder = lab.begin('Write the note "Lunch"', confirm=None)
    assert (recorder.execute(lab.run.memory.workflows[0]).reason, lab.site.got) == ("declined", [])


def test_a_models_call_is_checked_against_its_own_arguments(lab):
    note_page(lab, SENDERS["fetch"])
    teach_notes(lab)

    recorder = lab.begin("Jot down a note about lunch")
    assert (recorder.replay(), recorder.execute("write_note", {"title": "Lunch"}).finished) == (None, True)
    recorder = lab.begin("Jot down a note about lunch", at="/?bad")
    assert (recorder.execute("write_note", {"title": "Lunch"}).reason, lab.site.got) == ("refused", [])


def test_a_task_is_not_done_twice_in_one_run(lab):
    note_page(lab, SENDERS["fetch"])
    teach_notes(lab)

    assert lab.replay('Write the note "Lunch"').finished
    assert (lab.recorder.replay().reason, len(lab.site.got)) == ("declined", 1)


@pytest.mark.parametrize(
    "script",
    [
        (
            "save.onclick = () => fetch('/note',"
            " {method: 'POST', body: new Uint8Array([0, 255, ...new TextEncoder().encode(said())])})"
        ),
        "save.onclick = () => fetch('/worker.js?note=' + said())",
    ],
)
def test_writes_that_cannot_be_read_or_seen_are_not_replayed(lab, script):
    note_page(lab, script)
    for title in ("Rota", "Parking", "Keys"):
        lab.teach(f'Write the note "{title}"', ("fill", "#title", title), ("click", "#go"))

    assert lab.begin('Write the note "Lunch"').replay() is None
    assert "be checked" in lab.why_not[0]


ORDER = """<h1>Order</h1><label>Item <input id=item></label><label>Count <input id=count></label>
<label>Shelf <select id=shelf>
  <option value=11>North<option value=12>South<option value=13>East</select></label>
<button id=go>Order</button><script>go.onclick = () => {
  const write = {path: ['shops', 'acme', 'orders'],
    body: {item: item.value, count: +count.value, shelf: +shelf.value,
    gift: false, ship: {by: 'post', insured: true}, tags: ['web']}};
  (0, eval)(`(write) => { ${Q.get('change') || ''} }`)(write);
  save('/' + write.path.join('/'), write.body, write.method);
}</script>"""


def test_whichever_checked_field_is_changed_the_server_receives_nothing(lab):
    lab.site.pages = {"/": ORDER}
    for item, count, shelf in (("mug", "3", "South"), ("lamp", "14", "East")):
        steps = (
            ("fill", "#item", item),
            ("fill", "#count", count),
            ("select", "#shelf", shelf),
            ("click", "#go"),
        )
        lab.teach(f'Order {count} of "{item}" for the shelf {shelf}', *steps)
    goal, draw = 'Order 25 of "rug" for the shelf South', random.Random(23)
    places = [
        "body.item",
        "body.count",
        "body.shelf",
        "body.gift",
        "body.ship.by",
        "body.ship.insured",
        "body.tags[0]",
    ]
    others = ["", "Rug", "rug ", 0, 250, 13, None, [], ["rug", "rug"], {"rug": 25}]
    changes = [f"write.{place} = {json.dumps(draw.choice(others))}" for place in places for _ in range(2)]
    changes += [f"delete write.{place}" for place in places]
    changes += [f"write.path[{at}] = 'x{draw.randrange(99)}'" for at in range(3)]
    changes += [
        "write.body.gift = true",
        "write.body.premium = true",
        "write.body.tags.push('web')",
        "write.method = 'PUT'",
    ]
    changes += ["write.path.push('all')", "write.path[2] += '?tenant=other'"]

    for change in changes:
        recorder = lab.begin(goal, confirm=agree)
        lab.page.evaluate("(change) => Q.set('change', change)", change)
        assert (recorder.replay().reason, lab.site.got) == ("refused", []), change
    assert (lab.replay(goal).finished, len(lab.site.got)) == (True, 1)
