"""What the daemon says of a change that real replays have met."""

import pytest

from tests.replay.test_healing import form

HIDDEN = "<input type=hidden name=folder value=inbox>"
REQUIRED = "<label>Folder <input id=f name=folder required></label>"
TREES = ("ash", "elm", "oak", "fir", "yew")


def findings(lab):
    events = lab.app.get("/v1/events", site=lab.name, kind="drift")["events"]
    return [(one["details"]["signal"], one["details"]["found"]) for one in events]


def rescue(lab, goal, *steps):
    assert lab.replay(goal).reason == "refused"
    for action, selector, *value in steps:
        lab.recorder.act(action, lab.page.locator(selector), *value)
    lab.report(lab.recorder, success=True)


@pytest.fixture
def notes(lab):
    """Taught, and never replayed."""
    lab.site.pages = {"/": form(more=HIDDEN.replace("folder", "kind"))}
    for subject in ("Rota", "Keys"):
        lab.teach(f'Write a note "{subject}"', ("fill", "#n", subject), ("click", "#s"))
    return lab


@pytest.mark.parametrize(
    ("was", "now", "field"),
    [
        ("</form>", HIDDEN + "</form>", "folder"),
        ("name=subject", "name=topic", "topic"),
        (HIDDEN.replace("folder", "kind"), "", "kind"),
    ],
    ids=["gained", "renamed", "lost"],
)
def test_a_first_replay_that_meets_other_fields_has_a_finding_and_a_repair(notes, was, now, field):
    notes.site.pages["/"] = notes.site.pages["/"].replace(was, now)

    rescue(notes, 'Write a note "Tea"', ("fill", "#n", "Tea"), ("click", "#s"))

    assert findings(notes) == [("write", f"a write in which {field} does not fit")]
    assert notes.replay('Write a note "Lunch"').finished
    assert notes.app.get("/v1/events", site=notes.name, kind="repaired")["events"]


def test_three_first_replays_that_nobody_rescues_name_a_new_field(notes):
    notes.site.pages["/"] = notes.site.pages["/"].replace("</form>", REQUIRED + "</form>")

    for subject in ("Tea", "Post", "Milk"):
        assert not findings(notes)
        assert notes.replay(f'Write a note "{subject}"').reason == "refused"
        notes.report(notes.recorder, success=False)

    assert findings(notes) == [("write", "a write in which folder does not fit")]


def test_a_value_that_two_examples_had_alike_by_chance_is_no_finding(notes):
    notes.site.pages["/"] = notes.site.pages["/"].replace("inbox", "drafts")

    rescue(notes, 'Write a note "Tea"', ("fill", "#n", "Tea"), ("click", "#s"))

    assert notes.replay('Write a note "Lunch"').finished and not findings(notes)


def plant(lab, sent):
    """`sent` gives the further fields of each tree's write, as JavaScript."""
    lab.site.pages = {"/": "".join(f"<p><a href=/trees/{name}>{name}</a>" for name in TREES)} | {
        f"/trees/{name}": f"""<h1>{name}</h1>
        <button onclick="save('/prune', {{tree: '{name}', {sent(name)}}})">Prune</button>"""
        for name in TREES
    }


def pruning(name):
    return f"Prune the tree {name}", ("click", f"text={name}"), ("click", "button")


@pytest.mark.parametrize(
    ("later", "found"),
    [
        (lambda name: "saw: 'bow'" + ", ladder: 'yes'" * (name == "oak"), None),
        (lambda name: f"saw: '{'chain' if name == 'oak' else 'pole'}'", None),
        (lambda name: f"saw: 'bow', ladder: '{'tall' if name == 'oak' else 'short'}'", "ladder"),
        (lambda name: "saw: 'chain'", "saw"),
    ],
    ids=["one record's field", "each record's value", "a new field", "a new value"],
)
def test_what_may_be_one_records_own_is_a_finding_only_once_another_record_has_it(lab, later, found):
    plant(lab, lambda name: "saw: 'bow'")
    for name in TREES[:2]:
        lab.teach(*pruning(name))
    plant(lab, later)

    rescue(lab, "Prune the tree oak", ("click", "button"))
    assert not findings(lab)
    if not lab.replay("Prune the tree fir").finished:
        lab.recorder.act("click", lab.page.locator("button"))
    lab.report(lab.recorder, success=True)

    assert findings(lab) == [("write", f"a write in which {found} does not fit")] * bool(found)
