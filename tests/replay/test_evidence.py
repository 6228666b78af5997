"""What the recorder keeps of a write, in each of the forms that one takes."""

import json

import pytest

from awmd_client import Client
from awmd_client.playwright import Recorder
from tests.client.servers import Stand

FIELDS = "<label>Title <input id=t name=title></label><input type=hidden name=kind value=memo>"
MUTATION = "mutation AddNote($title: String) { addNote(title: $title) { id } }"
PAGES = {
    "form": f"<form method=post action=/notes>{FIELDS}<button id=go>Save</button></form>",
    "multipart": (
        f"<form method=post action=/notes enctype=multipart/form-data>{FIELDS}<input type=file"
        " name=file><button id=go>Save</button></form>"
    ),
    "JSON": f"{FIELDS}<button id=go onclick=\"save('/notes', {{note: {{title: t.value}}}})\">Save</button>",
    "JSON within a form": f"""{FIELDS}<button id=go onclick="fetch('/notes', {{method: 'POST',
        body: new URLSearchParams({{data: JSON.stringify({{title: t.value}})}})}})">Save</button>""",
    "GraphQL": f"""{FIELDS}<button id=go onclick="post('/graphql', {{query: '{{ notes {{ id }} }}'}});
        save('/graphql', {{query: '{MUTATION}', variables: {{title: t.value}}}})">Save</button>""",
}


@pytest.mark.parametrize("kind", PAGES)
def test_each_kind_of_body_is_read_and_checked(lab, kind):
    lab.site.pages = {
        "/": PAGES[kind]
        + "<script>if (Q.has('bad')) t.oninput = () => t.value = t.value.slice(0, 4)</script>"
    }
    lab.site.answer = lambda request: (
        200,
        "<p role=status>Saved</p>" if kind in ("form", "multipart") else {},
        {},
    )
    for title in ("Rota & Co", "Jürgen’s keys"):
        lab.teach(f'Write the note "{title}"', ("fill", "#t", title), ("click", "#go"))

    execution = lab.replay('Write the note "Lunch at 12"')
    assert (execution.finished, len(execution.sent)) == (True, 1), execution
    assert lab.replay('Write the note "Lunch at 12"', at="/?bad").reason == "refused"
    assert [one for one in lab.site.got if "Lunc" in one] == []


def test_an_upload_is_checked_by_its_files_name(lab, tmp_path):
    lab.site.pages = {"/": PAGES["multipart"]}
    lab.site.answer = lambda request: (200, "<p role=status>Saved</p>", {})
    files = [tmp_path / "files" / name for name in ("a.txt", "b.txt", "c.txt")]
    files[0].parent.mkdir()
    for file in files:
        file.write_text(f"the text of {file.name}")
    for file in files[:2]:
        lab.teach(f'Attach "{file}"', ("upload", "[type=file]", str(file)), ("click", "#go"))

    execution = lab.replay(f'Attach "{files[2]}"')

    assert (execution.finished, "the text of c.txt" in lab.site.got[0]) == (True, True), execution


def test_no_cookie_token_or_password_leaves_the_client(lab, tmp_path):
    secrets = {
        "cookie": "c00kie-value-x",
        "named token": "short-csrf",
        "token in the page's head": "meta-value-77",
        "token with no telling name": "Zk81LmQw93BxTe55RrUv02",
        "token in the address": "abc123def0",
        "typed password": "correct horse",
        "password that the page filled": "battery-staple",
        "bearer": "header-only-9",
    }
    cookie, named, meta, opaque, in_address, typed, filled, bearer = secrets.values()
    lab.page.context.add_cookies([{"name": "sid", "value": cookie, "url": lab.site.url, "httpOnly": True}])
    lab.site.pages = {
        "/": f"""<meta name=csrf-token content={meta}><form id=f><input name=user aria-label=User>
        <input type=password name=a aria-label=Geheim><input type=password name=b value={filled} hidden>
        <input type=hidden name=csrf value={named}><input type=hidden name=x value={opaque}>
        <input type=hidden name=y value={cookie}><input type=hidden name=z value={meta}></form>
        <a href="/out?_wpnonce={in_address}">Sign out</a>
        <button id=go onclick="fetch('/in?_wpnonce={in_address}', {{
            method: 'POST', headers: {{Authorization: 'Bearer {bearer}'}},
            body: new URLSearchParams(new FormData(f))}})">Go</button>"""
    }
    with Stand() as stand, Client(stand.url, spool=tmp_path / "own", timeout=60) as client:
        lab.page.goto(lab.site.url)
        recorder = Recorder(lab.page, client.start("Sign in as kim", url=lab.page.url))
        recorder.act("fill", lab.page.get_by_label("User"), "kim")
        recorder.act("fill", lab.page.get_by_label("Geheim"), typed)
        recorder.act("click", lab.page.locator("#go"))
        recorder.finish(success=True)
        assert client.flush(60)

    assert all(
        secret in lab.site.got[0] for secret in (cookie, named, meta, opaque, in_address, typed, filled)
    )
    assert [kind for kind, secret in secrets.items() if secret in stand.overheard] == []
    (write,) = stand.runs[0]["steps"][-1]["evidence"]["writes"]
    fields = {field["name"]: field.get("value") for field in write["fields"]}
    assert (write["method"], write["status"], fields["/0"], fields["user"]) == ("POST", 200, "in", "kim"), (
        json.dumps(write)
    )


def test_a_log_that_fell_on_a_step_in_every_run_is_no_part_of_the_task(lab):
    log = "navigator.sendBeacon('/log', JSON.stringify({event: Math.random()}))"
    page = """<button id=m onclick="f.hidden = false; LOG">New note</button><p id=f hidden>
    <label>Subject <input id=n></label>
    <button id=s onclick="save('/notes', {subject: n.value})">Save</button>"""
    lab.site.pages["/"] = page.replace("LOG", log)
    for subject in ("Rota", "Keys"):
        lab.teach(f'Write "{subject}"', ("click", "#m"), ("fill", "#n", subject), ("click", "#s"))
    lab.site.pages["/"] = page.replace("LOG", "")

    assert (lab.replay('Write "Lunch"').finished, lab.site.got) == (True, ['POST /notes {"subject":"Lunch"}'])
