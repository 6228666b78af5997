"""The executor replays what an operator has saved in the console's editor."""

from tests.support.forms import press


def form(button, before=""):
    fields = "<label>Title <input id=t name=title></label><input type=hidden name=kind value=memo>"
    return f"<form method=post action=/notes>{fields}{before}<button id=go>{button}</button></form>"


def test_an_edited_workflow_is_replayed_by_its_new_steps_and_still_held_to_its_contract(lab):
    lab.site.pages = {"/": form("Save")}
    lab.site.answer = lambda request: (200, "<p role=status>Saved</p>", {})
    for title in ("Rota", "Keys"):
        lab.teach(f'Write the note "{title}"', ("fill", "#t", title), ("click", "#go"))
    served = lab.served('Write the note "Lunch"')
    [slot] = served.arguments
    unlock = "<button type=button onclick='go.hidden = false'>Review</button>"
    redesigned = form("Publish", unlock) + "<script>go.hidden = true</script>"
    lab.site.pages = {"/": redesigned}
    assert not lab.replay('Write the note "Lunch"').finished and lab.site.got == []

    typed = {
        "1.name": "Publish",
        "2.place": "1.5",
        "2.action": "click",
        "2.role": "button",
        "2.name": "Review",
    }
    typed |= {f"slot.{slot}": "subject", "goals": f'Jot down "{{{slot}}}"'}
    editor = lab.app.http.get(f"/sites/{lab.name}/workflows/{served.id}/edit")
    press(lab.app.http, editor, "Save", **typed).raise_for_status()

    assert lab.served('Jot down "Lunch"').arguments == {"subject": "Lunch"}
    assert lab.replay('Jot down "Lunch"').finished and lab.site.got == ["POST /notes title=Lunch&kind=memo"]
    lab.site.pages = {"/": redesigned.replace("value=memo", "value=order")}
    assert lab.replay('Jot down "Lunch"').reason == "refused" and lab.site.got == []
