"""What a JSON write leaves alone is checked against its own record, and each value keeps its type."""

import pytest

HIVES = [
    {"id": 401 + at, "name": name, "yard_id": yard, "remark": f"painted {name.lower()}", "insured": at > 1}
    for at, (name, yard) in enumerate([("Alder", 31), ("Birch", 31), ("Cedar", 32), ("Elm", 32), ("Fir", 35)])
]
LIST = """<h1>Hives</h1><script>fetch('/api').then((one) => one.json()).then((hives) => hives.forEach((one) =>
  document.body.insertAdjacentHTML('beforeend', `<p><a href=/hives/${one.id}>${one.name}</a>`)))</script>"""
FORM = """<script>fetch('/api').then((one) => one.json()).then((hives) => {
  const hive = hives.find((one) => location.pathname.endsWith(one.id));
  document.body.innerHTML = `<h1>${hive.name}</h1><label>Note <input id=note></label>
    <label>Remark <input id=remark name=remark value="${hive.remark}"></label><button id=go>Save</button>`;
  eval(localStorage.onLoad || '');
  go.onclick = () => {
    const body = {note: note.value, remark: remark.value, yard_id: hive.yard_id, insured: hive.insured};
    eval(localStorage.onSave || '');
    save(location.pathname, body, 'PUT');
  };
})</script>"""


@pytest.fixture
def hives(lab):
    lab.site.pages = {"/": LIST, "/api": HIVES} | {f"/hives/{one['id']}": FORM for one in HIVES}
    for name, note in (("Alder", "fed"), ("Birch", "swarmed"), ("Cedar", "moved")):
        steps = ("click", f"text={name}"), ("fill", "#note", note), ("click", "#go")
        lab.teach(f'Note "{note}" on the hive {name}', *steps)
    return lab


def refusal(lab, when, change, note="quiet"):
    lab.page.evaluate(
        "([when, change]) => { localStorage.clear(); localStorage[when] = change }", [when, change]
    )
    execution = lab.replay(f'Note "{note}" on the hive Elm')
    assert (execution.reason, lab.site.got) == ("refused", []), change
    return execution.detail


def test_no_other_record_vouches_for_a_value(hives):
    assert hives.replay('Note "quiet" on the hive Elm').finished

    # Two other hives stand in the first yard, and only one in the second.
    for yard in (31, 35):
        assert "yard_id" in refusal(hives, "onSave", f"body.yard_id = {yard}")
    # It follows the goal's value in every run, and the second is that of a hive in the same yard.
    for remark in ("oops", "painted cedar"):
        assert "remark" in refusal(hives, "onLoad", f"remark.value = '{remark}'")


def test_a_flag_is_no_text_and_a_text_is_not_null(hives):
    assert hives.replay('Note "null" on the hive Elm').finished

    assert "should be a flag" in refusal(hives, "onSave", "body.insured = String(body.insured)")
    assert "note" in refusal(hives, "onSave", "body.note = null", note="null")
