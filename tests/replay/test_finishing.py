"""`finished` means that the server took the task, and a stop leaves nothing in the way of the next run."""

import pytest

from awmd.core.model.pages import Page

FORM = """<form method=post action=/codes><label>Code <input id=code name=code></label>
<button id=go>Add</button></form>
<script>code.oninput = () => onbeforeunload = (event) => event.preventDefault();
go.onclick = () => onbeforeunload = null</script>"""
SCRIPT = """<label>Code <input id=code></label><button id=go>Add</button><script>go.onclick = () => {
  setTimeout(() => post('/codes', {code: code.value}), +Q.get('delay')); say('Saved') }</script>"""
SIGN_IN = "<h1>Welcome</h1><input aria-label=Name><input type=password aria-label=Password>"


def teach_codes(lab, at="/"):
    for code in ("SPRING", "PRESS"):
        lab.teach(
            f"Add the code {code}", ("fill", "#code", code), ("click", "#go"), lab.wait_for_writes(), at=at
        )


def redirect(to):
    return lambda request: (303, "", {"Location": to})


def test_a_forms_refusal_comes_back_in_the_sites_words_and_costs_no_trust(lab):
    def done(request):
        return (
            200,
            "<div class=error>The order is paid already</div>"
            if "no" in request.path
            else "<div class=notice>Added</div>",
            {},
        )

    lab.site.pages = {"/": FORM, "/done": done, "/login": SIGN_IN}
    lab.site.answer = redirect("/done")
    teach_codes(lab)
    answers = [
        (
            lambda request: (200, f"<div class=error>Code is taken</div>{FORM}", {}),
            "rejected",
            "Code is taken",
        ),
        (redirect("/done?no"), "rejected", "paid already"),
        (redirect("/login"), "signed_out", "/login"),
    ]
    for lab.site.answer, reason, words in answers:
        execution = lab.replay("Add the code STAFF")
        assert (execution.finished, execution.reason, len(execution.sent)) == (False, reason, 1), execution
        assert (words in execution.detail, len(lab.site.got)) == (True, 1), execution
        lab.report(lab.recorder, success=False)

    lab.site.answer = redirect("/done")
    assert lab.replay("Add the code STAFF").finished


def test_a_page_that_says_saved_is_not_believed_over_its_server(lab):
    lab.site.pages = {"/": SCRIPT}
    lab.site.answer = lambda request: (200, {"ok": True}, {})
    teach_codes(lab)
    answers = [
        ((409, {"detail": "This code exists"}, {}), "rejected", "This code exists"),
        ((200, {"ok": False, "why": "Too many codes"}, {}), "rejected", "Too many codes"),
        (
            (200, {"ok": True, "errors": [{"message": "Not allowed here"}]}, {}),
            "rejected",
            "Not allowed here",
        ),
        ((500, "Out of disk", {}), "rejected", "500"),
        ((401, {}, {}), "signed_out", "401"),
    ]
    for answer, reason, words in answers:
        lab.site.answer = lambda request, answer=answer: answer
        execution = lab.replay("Add the code STAFF")
        assert (execution.finished, execution.reason, words in execution.detail) == (False, reason, True), (
            execution
        )


def test_a_delayed_save_is_waited_for(lab):
    lab.site.pages = {"/": SCRIPT}
    teach_codes(lab, at="/?delay=1400")

    assert (lab.replay("Add the code STAFF", at="/?delay=1400").finished, len(lab.site.got)) == (True, 1)


def test_the_pages_own_validation_is_a_rejection(lab):
    lab.site.pages = {"/": FORM.replace("name=code", "name=code pattern=[A-Z]+"), "/done": "<h1>Added</h1>"}
    lab.site.answer = redirect("/done")
    teach_codes(lab)

    execution = lab.replay('Add the code "staff"')

    assert (execution.reason, "Code: " in execution.detail, lab.site.got) == ("rejected", True, [])


def test_a_login_that_has_expired_before_the_form_is_said_to_have(lab):
    lab.site.pages = {
        "/": "<a href=/new>New code</a>",
        "/new": FORM,
        "/done": "<h1>Added</h1>",
        "/login": SIGN_IN,
    }
    lab.site.answer = redirect("/done")
    for code in ("SPRING", "PRESS"):
        lab.teach(f"Add the code {code}", ("click", "a"), ("fill", "#code", code), ("click", "#go"))
    lab.site.pages["/new"] = redirect("/login")

    assert lab.replay("Add the code STAFF").reason == "signed_out"


@pytest.mark.parametrize(
    ("script", "reason"), [("go.remove()", "missing"), ("code.name = 'kode'", "refused")]
)
def test_a_stop_leaves_no_half_filled_form(lab, script, reason):
    lab.site.pages = {"/": FORM, "/done": "<h1>Added</h1>"}
    lab.site.answer = redirect("/done")
    teach_codes(lab)
    recorder = lab.begin("Add the code STAFF")
    lab.page.evaluate(script)

    execution = recorder.replay()

    assert (execution.reason, execution.is_cleared, lab.page.input_value("#code")) == (reason, True, "")
    lab.report(recorder, success=False)
    assert (lab.replay("Add the code GUEST", at=None).finished, lab.site.got) == (
        True,
        ["POST /codes code=GUEST"],
    )


def test_a_finished_replay_that_fails_its_check_withdraws_replay_until_it_is_earned_again(lab):
    lab.site.pages = {"/": SCRIPT}
    teach_codes(lab)
    assert lab.replay("Add the code STAFF").finished
    lab.report(lab.recorder, success=False)

    assert "failed its check" in lab.served("Add the code GUEST").why_not
    for code in ("AUTUMN", "WINTER"):
        lab.teach(f"Add the code {code}", ("fill", "#code", code), ("click", "#go"))
    assert lab.served("Add the code GUEST").replayable


@pytest.mark.parametrize(
    ("message", "is_finished"), [("owner, title saved", True), ("owner, title not saved", False)]
)
def test_a_message_may_list_the_saved_fields_in_another_order(lab, message, is_finished):
    def page(text):
        return f"""<input id=t aria-label=Title>
        <button onclick="post('/t', {{title: t.value}}).then(() => say('{text}'))">Save</button>"""

    lab.site.pages = {"/": page("title, owner saved")}
    for title in ("Rota", "Keys"):
        lab.teach(f'Call it "{title}"', ("fill", "#t", title), ("click", "button"))
    lab.site.pages = {"/": page(message)}

    assert lab.replay('Call it "Lunch"').finished is is_finished


TOAST = """<label>Code <input id=code></label><button id=go>Add</button><p id=bar>Codes</p><script>
go.onclick = () => post('/codes', {code: code.value}).then(() => { %s })</script>"""


@pytest.mark.parametrize(
    ("role", "text", "reason"), [("status", "Saved", None), ("alert", "Full", "rejected")]
)
def test_a_message_that_goes_while_the_page_is_busy_is_still_heard(lab, role, text, reason):
    lab.site.pages = {"/": TOAST % "say('Saved')"}
    teach_codes(lab)
    lab.site.pages["/"] = TOAST % (
        f"bar.ariaBusy = true; say('{text}', '{role}'); const toast = document.body.lastChild;"
        "setTimeout(() => toast.remove(), 1600); setTimeout(() => bar.ariaBusy = false, 2000)"
    )

    execution = lab.replay("Add the code STAFF")

    assert (execution.finished, execution.reason) == (not reason, reason), execution
    assert text in (execution.detail if reason else execution.message)


def test_a_number_before_the_saved_fields_is_no_further_word(lab):
    lab.site.pages = {"/": TOAST % "say(`Code ${code.value.length} name, state edited`)"}
    teach_codes(lab)
    lab.site.pages["/"] = TOAST % "say('Code 4 state, name edited')"
    assert lab.replay("Add the code STAFF").finished

    lab.site.pages["/"] = TOAST % "say('Code 4 name, state not edited')"
    assert lab.replay("Add the code STAFF").reason == "rejected"


def test_a_replay_reports_the_controls_of_each_page_and_ends_with_a_whole_snapshot(lab):
    table = "<h1>Codes</h1><p>Small print</p><table><tr><td>A<td><a href=/a>Edit</a></table>"
    lab.site.pages = {"/": table + SCRIPT}
    teach_codes(lab)

    execution = lab.replay("Add the code STAFF")

    page = Page(lab.run._steps[-1]["page"])
    assert {("link", "Edit"), ("textbox", "Code"), ("button", "Add")} == set(page.digest({}).controls)
    assert (page.title, page.digest({}).complete) == ("Codes", True)
    assert (page.is_in_row("link", "Edit"), page.is_in_row("button", "Add")) == (True, False)
    assert "Small print" in execution.view.page and "Small print" not in page.text


def saying(lab, text):
    lab.site.pages = {"/": FORM, "/done": f"<h1>Codes</h1><p role=status>{text}</p>"}
    lab.site.answer = redirect("/done")


def claim_code(lab, code, said):
    saying(lab, f"Code {code} {said}.")
    recorder = lab.begin(f"Add the code {code}")
    recorder.act("fill", lab.page.locator("#code"), code)
    recorder.act("click", lab.page.locator("#go"))
    lab.report(recorder, claimed_success=True)


def test_a_claim_that_was_politely_refused_in_like_words_loosens_no_end(lab):
    claim_code(lab, "BORG", "was added")
    claim_code(lab, "ACME", "was taken")
    assert "told its runs different things" in lab.served("Add the code STAFF").why_not

    claim_code(lab, "COBALT", "was added")
    for said, reason in (("was taken", "rejected"), ("was added", None)):
        saying(lab, f"Code STAFF {said}.")
        assert lab.replay("Add the code STAFF").reason == reason


def test_a_text_that_stood_on_the_page_before_does_not_show_that_it_was_saved(lab):
    page = "<nav>STOCK</nav>%s" + FORM
    lab.site.answer = redirect("/done")
    for code in ("SPRING", "PRESS"):
        lab.site.pages = {"/": page % "", "/done": page % f"<ul><li>{code}</ul>"}
        lab.teach(f"Add the code {code}", ("fill", "#code", code), ("click", "#go"))

    for listed, is_finished in (("", False), ("<ul><li>STOCK</ul>", True)):
        lab.site.pages["/done"] = page % listed
        assert lab.replay("Add the code STOCK").finished is is_finished


def test_a_message_that_counted_the_lists_items_must_count_them_again(lab):
    for goal, typed, said in (("AA and BB", "AA, BB", 2), ("CC, DD and EE", "CC, DD, EE", 3)):
        saying(lab, f"{said} codes were added.")
        lab.teach(f"Add the codes {goal}", ("fill", "#code", typed), ("click", "#go"))

    for said, reason in (("2 codes were added.", "rejected"), ("3 codes were added.", None)):
        saying(lab, said)
        assert lab.replay("Add the codes FF, GG and HH").reason == reason


def test_a_field_that_runs_sent_under_two_names_must_be_sent_under_one(lab):
    saying(lab, "Added")
    for code, name in (("SPRING", "code"), ("PRESS", "code"), ("SALE", "coupon")):
        lab.site.pages["/"] = FORM.replace(
            "name=code>",
            f"name={name}>" + "".join(f"<input type=hidden name={one} value=1>" for one in "abc"),
        )
        lab.teach(f"Add the code {code}", ("fill", "#code", code), ("click", "#go"))
    assert lab.replay("Add the code STAFF").finished

    lab.site.pages["/"] = lab.site.pages["/"].replace("name=coupon>", ">")
    assert (lab.replay("Add the code STAFF").reason, lab.site.got) == ("refused", [])
