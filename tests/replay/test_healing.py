"""A replay finds a control that was renamed or moved, and the contract decides what is then sent."""

import pytest

GOAL = 'Write a note "Lunch"'
SENT = ['POST /notes {"subject":"Lunch"}']


def form(label="Subject", name="subject", button="Save", more=""):
    return f"""<form onsubmit="save('/notes', Object.fromEntries(new FormData(this))); return false">
    <label>{label} <input id=n name={name}></label>{more}
    <button type=button onclick="save('/discard', {{}})">Save nothing</button>
    <button id=s>{button}</button></form>"""


def teach(lab, *subjects, **fields):
    for subject in subjects:
        steps = ("click", "#m"), ("fill", "#n", subject), ("click", "#s")
        lab.teach(f'Write a note "{subject}"', *steps, **fields)


@pytest.fixture
def notes(lab):
    lab.site.pages = {"/": "<a id=m href=/new>New note</a>", "/new": form()}
    teach(lab, "Rota", "Keys")
    return lab


def names(workflow):
    return [step.target.name for step in workflow.steps if step.target]


def test_a_healed_replay_is_the_fleets_next_way(notes):
    id = notes.served(GOAL).id
    notes.site.pages = {"/": "<a href=/new>Compose</a>", "/new": form("Headline", button="Publish")}

    execution = notes.replay(GOAL)
    assert (execution.finished, notes.site.got, execution.message) == (True, SENT, "Saved")
    assert names(execution.healed)[-2:] == ["Headline", "Publish"]
    notes.report(notes.recorder)

    served = notes.served(GOAL)
    assert served.id == id and any(names(way)[-2:] == ["Headline", "Publish"] for way in served.ways[:2])
    execution = notes.replay(GOAL)
    assert (execution.finished, execution.healed, notes.site.got) == (True, None, SENT)


@pytest.mark.parametrize(
    ("changed", "reason"),
    [
        (form("Headline", more="<input type=hidden name=public value=1>"), "refused"),
        (form("Headline", name="headline"), "missing"),
        (form(button="Pay $30"), "missing"),
    ],
    ids=["another write", "no evidence", "a price"],
)
def test_nothing_is_sent_that_the_evidence_does_not_allow(notes, changed, reason):
    notes.site.pages["/new"] = changed

    assert (notes.replay(GOAL).reason, notes.site.got) == (reason, [])


@pytest.mark.parametrize(
    ("path", "rescued"), [("/notes", ["Tea"]), ("/topics", ["Tea", "Post"])], ids=["renamed", "and moved"]
)
def test_a_changed_write_is_named_and_learned_under_the_same_id_and_both_designs_work(notes, path, rescued):
    id, old, new = notes.served(GOAL).id, form(), form(name="topic").replace("/notes", path)
    assert notes.replay(GOAL).finished
    notes.report(notes.recorder)
    notes.site.pages["/new"] = new

    for subject in rescued:
        assert notes.replay(f'Write a note "{subject}"').reason == "refused"
        for action, selector, *value in (("fill", "#n", subject), ("click", "#s")):
            notes.recorder.act(action, notes.page.locator(selector), *value)
        notes.report(notes.recorder, success=True)

    findings = [
        one for one in notes.app.get("/v1/events", site=notes.name)["events"] if one["kind"] == "drift"
    ]
    named = "topic" if path == "/notes" else "a write that no run had made"
    assert named in findings[0]["details"]["found"] and notes.served(GOAL).id == id
    for page, sent in ((new, [f'POST {path} {{"topic":"Lunch"}}']), (old, SENT)):
        notes.site.pages["/new"] = page
        assert notes.replay(GOAL).finished and notes.site.got == sent


def test_a_link_is_never_followed_on_its_words_and_a_record_is_never_loosened(lab):
    def trees(verb, path, names=("ash", "elm", "oak", "oak 2")):
        rows = (
            f"<tr><td>{name}<td><a id=t{at} href=/{path}/{at}>{verb}</a>" for at, name in enumerate(names, 10)
        )
        return f"<table><thead><tr><th>Tree<th><tbody>{''.join(rows)}</table>"

    acted = []
    lab.site.pages = {"/": trees("Edit", "trees")}
    for id in range(10, 14):
        lab.site.pages[f"/trees/{id}"] = f"<button onclick=\"save('/trees/{id}/fell', {{}})\">Fell</button>"
        lab.site.pages[f"/burn/{id}"] = lambda request: acted.append(request.path) or (200, "", {})
    for name, id in (("ash", 10), ("elm", 11)):
        lab.teach(f'Fell the tree "{name}"', ("click", f"#t{id}"), ("click", "button"))

    lab.site.pages["/"] = trees("Manage", "trees")
    assert lab.replay('Fell the tree "oak"').finished and lab.site.got == ["POST /trees/12/fell {}"]
    lab.site.pages["/"] = trees("Manage", "trees", ("ash", "oak 2"))
    assert (lab.replay('Fell the tree "oak"').reason, lab.site.got) == ("missing", [])
    lab.site.pages["/"] = trees("Edit it", "burn")
    assert (lab.replay('Fell the tree "oak"').reason, acted) == ("missing", [])


def rules(lab, action):
    """A list of rules, on each of whose pages `action` leads to the form that deletes it."""
    ids = {"alpha": 1, "beta": 2, "gamma": 3, "delta": 4}
    listed = "".join(f"<li><a href=/rules/{id}>{name}</a>" for name, id in ids.items())
    lab.site.pages = {"/": f"<ul>{listed}</ul>", "/done": "<p role=status>Deleted</p>"}
    for name, id in ids.items():
        lab.site.pages[f"/rules/{id}"] = f"<h1>{name}</h1>" + action.replace("ID", str(id))
        lab.site.pages[f"/rules/{id}/delete"] = (
            f"<h1>Delete {name}</h1><form method=post><button>Yes</button></form>"
        )
    lab.site.answer = lambda request: (303, "", {"Location": "/done"})


def delete_rule(lab, name):
    steps = [("click", f"text={name}"), ("click", "#delete"), ("click", "button")]
    lab.teach(f"Delete the rule {name}", *steps)


def test_a_link_that_has_gone_into_a_menu_is_followed_by_its_address_for_the_same_record(lab):
    rules(lab, "<a id=delete href=/rules/ID/delete>Delete</a>")
    for name in ("alpha", "beta"):
        delete_rule(lab, name)
    rules(lab, "<details><summary>Actions</summary><a href=/rules/ID/delete>Remove</a></details>")

    execution = lab.replay("Delete the rule gamma")

    assert (execution.finished, lab.site.got) == (True, ["POST /rules/3/delete"]), execution.detail
    lab.report(lab.recorder)

    ways = [[step.value for step in way.steps] for way in lab.served("Delete the rule delta").ways]
    assert [None, "/rules/*/delete", None] in ways


def test_an_address_that_agents_made_from_their_records_page_is_made_for_the_goals_record(lab):
    rules(lab, "")
    for name, id in (("alpha", 1), ("beta", 2)):
        goto = "goto", None, f"{lab.site.url}/rules/{id}/delete"
        lab.teach(f"Delete the rule {name}", ("click", f"text={name}"), goto, ("click", "button"))

    execution = lab.replay("Delete the rule gamma")
    assert (execution.finished, execution.healed, lab.site.got) == (True, None, ["POST /rules/3/delete"])

    lab.site.pages["/"] = "<a href=/done>gamma</a>"
    assert (lab.replay("Delete the rule gamma").reason, lab.site.got) == ("elsewhere", [])


def test_a_rescue_that_starts_over_teaches_its_whole_way(lab):
    rules(lab, "<a id=delete href=/rules/ID/delete>Delete</a>")
    for name in ("alpha", "beta"):
        delete_rule(lab, name)
    rules(lab, "<form method=post action=/rules/ID/delete><p>Are you sure?</p></form>")
    for id in range(1, 5):
        lab.site.pages[f"/rules/{id}/remove"] = (
            f"<form method=post action=/rules/{id}/delete><button>Go on</button></form>"
        )
        lab.site.pages[f"/rules/{id}"] += f"<a id=remove href=/rules/{id}/remove>Remove</a>"
        del lab.site.pages[f"/rules/{id}/delete"]

    assert not lab.replay("Delete the rule gamma").finished
    lab.recorder.act("goto", value="/")
    for selector in ("text=gamma", "#remove", "button"):
        lab.recorder.act("click", lab.page.locator(selector))
    lab.report(lab.recorder, success=True)

    assert ["{rule}", "Remove", "Go on"] in map(names, lab.served("Delete the rule delta").ways)


@pytest.mark.parametrize(("other_list", "is_lent"), [("/", True), ("/archive", False)])
def test_one_wordings_rescue_serves_another_that_went_the_same_way(lab, other_list, is_lent):
    def serve(opener):
        page = f"""<button id=m onclick="f.hidden = false">{opener}</button><div id=f hidden>{form()}</div>"""
        lab.site.pages = {"/": page, "/archive": page, "/home": "<h1>Home</h1>"}

    def steps(subject, at):
        return ("goto", None, at), ("click", "#m"), ("fill", "#n", subject), ("click", "#s")

    serve("New note")
    for wording, at in (('Write a note "{}"', "/"), ('Put "{}" on record', other_list)):
        for subject in ("Rota", "Keys"):
            lab.teach(wording.format(subject), *steps(subject, at), at="/home")
    serve("Compose")
    assert lab.replay(GOAL, at="/home").reason == "missing"
    for action, selector, *value in steps("Lunch", "/"):
        lab.recorder.act(action, selector and lab.page.locator(selector), *value)
    lab.report(lab.recorder, success=True)

    execution = lab.replay('Put "Tea" on record', at="/home")

    assert (execution.finished, lab.site.got) == (is_lent, ['POST /notes {"subject":"Tea"}'] * is_lent)


def test_a_form_that_sends_only_its_token_fits_after_another_form_has_come_before_it(lab):
    def form_to(action, token):
        hidden = f"<input type=hidden name=csrf value={token}>"
        return f"<form method=post action={action}>{hidden}<button>Yes</button></form>"

    rules(lab, "<a id=delete href=/rules/ID/delete>Delete</a>")
    for id in range(1, 5):
        lab.site.pages[f"/rules/{id}/delete"] = form_to("''", f"own-token-{id}")
    for name in ("alpha", "beta"):
        delete_rule(lab, name)
    sign_out = form_to("/out", "other-token").replace("Yes", "Sign out")
    lab.site.pages["/rules/3/delete"] = sign_out + form_to("''", "own-token-3")

    execution = lab.replay("Delete the rule gamma")

    assert lab.site.got == ["POST /rules/3/delete csrf=own-token-3"], execution.detail


def test_a_field_whose_label_is_no_longer_tied_to_it_is_found_by_those_words(lab):
    def page(field):
        return f"<p>{field}</p><button id=s onclick=\"save('/notes', {{subject: n.value}})\">Save</button>"

    lab.site.pages = {
        "/": "<a id=m href=/new>New note</a>",
        "/new": page("<label>Subject <input id=n></label>"),
    }
    teach(lab, "Rota", "Keys")
    lab.site.pages["/new"] = page("<span>Subject</span> <input id=n>")

    execution = lab.replay(GOAL)

    assert (execution.finished, bool(execution.healed), lab.site.got) == (True, True, SENT), execution.detail


def test_controls_heal_within_a_modal_dialog_whose_title_has_changed(lab):
    def serve(title, **renamed):
        dialog = f"<dialog id=d aria-label='{title}'>{form(**renamed)}</dialog>"
        lab.site.pages = {"/": f"<button id=m onclick='d.showModal()'>New note</button>{dialog}"}

    serve("New note")
    teach(lab, "Rota", "Keys")
    serve("Compose", label="Headline", button="Publish")

    execution = lab.replay(GOAL)

    assert (execution.finished, bool(execution.healed), lab.site.got) == (True, True, SENT), execution.detail


def test_a_field_that_the_form_has_come_to_require_is_named(notes):
    assert notes.replay(GOAL).finished
    notes.report(notes.recorder)
    notes.site.pages["/new"] = form(more="<label>Kind <input id=k name=kind required></label>")

    execution = notes.replay(GOAL)
    for action, selector, *value in (("fill", "#n", "Lunch"), ("fill", "#k", "plain"), ("click", "#s")):
        notes.recorder.act(action, notes.page.locator(selector), *value)
    notes.report(notes.recorder, success=True)

    assert execution.reason == "refused" and "requires kind" in execution.detail
    (finding,) = notes.app.get("/v1/events", site=notes.name, kind="drift")["events"]
    assert "kind" in finding["details"]["found"]


def test_two_designs_of_a_write_with_one_field_both_replay_though_no_replay_met_the_change(notes):
    designs = {name: form(name=name) for name in ("topic", "subject")}
    for page, subject in zip(designs.values(), ("Tea", "Post"), strict=True):
        notes.site.pages["/new"] = page
        teach(notes, subject)

    for name, page in designs.items():
        notes.site.pages["/new"] = page
        assert notes.replay(GOAL).finished and notes.site.got == [f'POST /notes {{"{name}":"Lunch"}}']


@pytest.mark.parametrize(("said", "reason"), [("Deleted", "unexpected"), ("Try later", "rejected")])
def test_a_write_that_leads_to_another_page_is_no_rejection_if_that_says_what_it_did(lab, said, reason):
    rules(lab, "<a id=delete href=/rules/ID/delete>Delete</a>")
    for name in ("alpha", "beta"):
        delete_rule(lab, name)
    lab.site.pages["/moved"] = f"<p role=status>{said}</p>"
    lab.site.answer = lambda request: (303, "", {"Location": "/moved"})

    execution = lab.replay("Delete the rule gamma")

    assert (execution.reason, execution.finished, len(execution.sent)) == (reason, False, 1)


def trees(lab, kind_field, kind="tree.kind", keeper="tree.keeper.id"):
    lab.site.pages["/"] = f"""<form onsubmit="keep(); return false">{kind_field}
    <label>Height <input name=height></label><button>Save</button></form><script>
    const fields = document.forms[0].elements;
    fetch(`/trees/${{Q.get("id")}}`).then((got) => got.json()).then((got) => {{
      tree = got; if (fields.kind) fields.kind.value = fields.kind.defaultValue = tree.kind; }});
    const keep = () => save(`/trees/${{tree.id}}`,
      {{height: fields.height.value, kind: {kind}, keeper_id: {keeper}}}, "PUT");
    </script>"""
    for id, name in ((21, "ash"), (22, "elm"), (23, "oak")):
        lab.site.pages[f"/trees/{id}"] = {"id": id, "kind": f"{name}wood", "keeper": {"id": id + 50}}


def teach_height(lab, id, height):
    steps = ("fill", "[name=height]", height), ("click", "button")
    lab.teach(f'Call tree {id} "{height}"', *steps, at=f"/?id={id}")


@pytest.mark.parametrize(
    ("changes", "refused"),
    [({}, None), ({"kind": "null"}, "kind"), ({"keeper": "71"}, "keeper_id")],
    ids=["kept", "wiped", "another keeper"],
)
def test_a_field_that_has_left_the_form_must_still_be_as_the_record_has_it(lab, changes, refused):
    trees(lab, "<label>Kind <input name=kind></label>")
    teach_height(lab, 21, "tall")
    teach_height(lab, 22, "low")
    trees(lab, "", **changes)

    execution = lab.replay('Call tree 23 "huge"', at="/?id=23")

    sent = ['PUT /trees/23 {"height":"huge","kind":"oakwood","keeper_id":73}']
    assert lab.site.got == ([] if refused else sent), execution.detail
    assert f"{refused} is" in execution.detail if refused else execution.finished


def test_a_short_constant_is_not_taken_from_a_key_that_had_it_by_chance(lab):
    trees(lab, "", keeper="1")
    for id, height in ((21, "tall"), (22, "low")):
        lab.site.pages[f"/trees/{id}"] = {"id": id, "kind": "ash", "plot": 1}
        teach_height(lab, id, height)
    lab.site.pages["/trees/23"] = {"id": 23, "kind": "oak", "plot": 2}

    assert lab.replay('Call tree 23 "huge"', at="/?id=23").finished
    assert lab.site.got == ['PUT /trees/23 {"height":"huge","kind":"oak","keeper_id":1}']


def test_a_rescue_that_goes_back_to_the_list_from_the_reloaded_form_teaches_the_same_task(lab):
    def serve(label, field):
        menu = "<a id=all href=/tickets>Tickets</a>"
        links = "".join(f"<li><a href=/tickets/{id}>{id}</a>" for id in range(101, 106))
        lab.site.pages = {"/": menu, "/tickets": menu + links}
        for id in range(101, 106):
            lab.site.pages[f"/tickets/{id}"] = menu + form(label, field).replace("/notes", f"/tickets/{id}")

    def steps(id, subject):
        return ("click", "#all"), ("click", f"text={id}"), ("fill", "#n", subject), ("click", "#s")

    serve("Subject", "subject")
    for id, subject in ((101, "Rota"), (102, "Keys")):
        lab.teach(f'Call ticket {id} "{subject}"', *steps(id, subject))
    task = lab.served('Call ticket 103 "Tea"').id
    serve("Headline", "subject")
    for id, subject in ((105, "Post"), (101, "Bins")):
        assert lab.replay(f'Call ticket {id} "{subject}"').finished
        lab.report(lab.recorder, success=True)
    serve("Headline", "topic")
    assert lab.replay('Call ticket 103 "Tea"').reason == "refused"
    for action, selector, *value in steps(103, "Tea"):
        lab.recorder.act(action, lab.page.locator(selector), *value)
    lab.report(lab.recorder, success=True)

    assert lab.replay('Call ticket 104 "Lunch"').finished
    assert lab.site.got == ['POST /tickets/104 {"topic":"Lunch"}']
    assert [one.id for one in lab.run.memory.workflows] == [task]
