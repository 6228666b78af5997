"""An edit, by the form or the API, changes what it touches and keeps all else."""

import html
import json
import re

import pytest

from awmd.core.model.steps import WorkflowStep
from awmd.core.model.workflows import Workflow
from tests.support.forms import press, words
from tests.support.runs import add_product, cancel_order, create_coupon

API, FORM = "/v1/sites/shop/workflows/w", "/sites/shop/workflows/w/edit"
PREVIEW = {"preview": "yes"}
FULL = Workflow.model_validate(
    {
        "id": "w",
        "name": "tag_order",
        "description": "Tags an order.",
        "origin": "import",
        "steps": [
            {"action": "click", "target": {"role": "button", "name": "Accept"}, "optional": True},
            {
                "action": "fill",
                "target": {"role": "searchbox", "name": "Order"},
                "value": "{order}",
                "changes_data": False,
                "leads_to": {"url": "/orders/{order}", "shows": [" two\nlines \x07"], "hides": ["Welcome"]},
            },
            {
                "action": "fill",
                "target": {"name": "Tag"},
                "value": "{tag}",
                "repeat": {"slot": "tag", "plus": -1, "is_between": True},
            },
            {
                "action": "click",
                "target": {"name": "Notify"},
                "needs": "tag",
                "checked": False,
                "column": "Mail",
                "sends": [0],
                "is_late": True,
                "loads": True,
                "not_found": True,
                "downloads": True,
                "question": "Notify them?",
                "shown_at": "Mail: …",
                "terms": ["USD"],
                "pager": {"role": "link", "name": "Next"},
                "field": "notify",
                "href": "/notify",
            },
        ],
        "goals": ["Tag order {order} with {tag}"],
        "loose_goals": ["Label {order} kindly"],
        "task": "tagging",
        "slots": [
            {"name": "order", "most_words": 1, "kinds": "0"},
            {"name": "tag", "most_words": 1, "kinds": "a", "joints": ["and"]},
        ],
        "unused_inputs": [["region", ["abc"]]],
        "doubts": ["def"],
        "end": {"shows": ["Order {order} is tagged"]},
        "answer": {"role": "status", "prefix": "Tags of {order}: "},
        "caveat": "its runs disagree",
        "owner": "f00d",
    }
)
EDITED = FULL.revised(origin="operator", pinned=True)
PLAIN = [step.model_dump(include={"action", "target", "value"}) for step in FULL.steps]


@pytest.fixture
def full(app):
    app.post("/v1/sites/shop/import", text=FULL.model_dump_json())
    return app


def stored(app):
    return Workflow.model_validate(app.get(API)["workflow"])


def save(app, changes):
    """Sends every control of the form, as a browser would."""
    page = app.http.get(FORM).text.partition(f'action="{FORM}"')[2]
    fields = re.findall(r'<input[^>]* name="([^"]+)"[^>]* value="([^"]*)"', page)
    fields += re.findall(r'<textarea name="([^"]+)"[^>]*>(.*?)</textarea>', page, re.S)
    for name, options in re.findall(r'<select name="([^"]+)">(.*?)</select>', page, re.S):
        fields.append((name, re.search(r'value="(\w*)" selected', options)[1]))
    typed = {name: html.unescape(value).replace("\n", "\r\n") for name, value in fields}
    assert all(name in typed or name in ("meant", "preview") or name.endswith(".remove") for name in changes)
    return app.http.post(FORM, data=typed | changes)


def meant(page):
    """The tick that accepts what the page warns of."""
    return dict(re.findall(r'name="(meant)" value="(\w+)"', page.text))


def put(app, steps, **order):
    draft = {"name": FULL.name, "description": FULL.description, "steps": steps}
    return app.http.put(API, json={"workflow": draft, **order})


def test_the_example_sets_every_field_that_can_be_edited():
    in_steps = {name for step in FULL.steps for name in step.model_fields_set}
    assert WorkflowStep.model_fields.keys() - in_steps == {"url", "reasoning"}
    unset = Workflow.model_fields.keys() - FULL.model_fields_set
    assert unset == {"kind", "start_url", "uses", "is_part", "pinned", "cases"}


def test_export_import_and_adding_keep_everything(full):
    text = full.get("/v1/sites/shop/export")["files"]["workflows.json"]
    assert Workflow.model_validate(json.loads(text)["workflows"][0]) == stored(full) == FULL
    [id] = full.post("/v1/sites/copy/workflows", workflow=FULL.model_dump())["ids"]
    added = full.get(f"/v1/sites/copy/workflows/{id}")["workflow"]
    assert Workflow.model_validate(added) == EDITED.revised(id=id)


def test_the_page_shows_everything(full):
    text = html.unescape(re.sub("<[^>]+>", "", full.http.get("/sites/shop/workflows/w").text))
    for shown in (
        *(
            "optional",
            "only with {tag}",
            "repeated by {tag} -1",
            "ends unticked",
            "column “Mail”",
            "changes no data",
        ),
        *("at /orders/{order}", "no longer shows “Welcome”", "Label {order} kindly", "tagging", "numbers"),
        *("region (1 value seen)", "is tagged", "Tags of {order}: …", "its runs disagree", "one user's"),
    ):
        assert shown in text


def test_what_is_left_alone_stays_as_it_was(full):
    assert save(full, {}).is_success and stored(full) == EDITED
    assert put(full, PLAIN).is_success and stored(full) == EDITED


def test_a_step_that_moves_takes_all_its_fields_along(full):
    save(full, {"1.place": "0.5", "1.name": "Number"})
    moved = stored(full).steps[0]
    assert (moved.target.name, moved.leads_to) == ("Number", FULL.steps[1].leads_to)


def test_the_form_changes_and_clears_them_and_the_diff_says_so(full):
    changes = {"0.optional": "no", "3.checked": "", "1.changes_data": "yes", "2.plus": "2", "caveat": ""}
    save(full, changes | {"end.shows": "Done\r\n\r\nSaved "})
    new = stored(full)
    assert [new.steps[0].optional, new.steps[3].checked, new.steps[1].changes_data] == [False, None, True]
    assert (new.steps[2].repeat.plus, new.caveat, new.end.shows) == (2, None, ("Done", "Saved"))
    assert "<del>its runs disagree</del>" in full.http.get("/sites/shop/diff?after=2").text


@pytest.mark.parametrize(
    "rename",
    [
        lambda app: save(app, {"slot.order": "number"}),
        lambda app: save(app, {"1.value": "{number}"}),
        lambda app: save(app, {"1.value": "{number}", "slot.order": "number"}),
        lambda app: put(app, PLAIN, rename_slots={"order": "number"}),
        lambda app: put(app, json.loads(json.dumps(PLAIN).replace("{order}", "{number}"))),
    ],
)
def test_a_renamed_slot_is_still_read_from_the_goal(full, rename):
    assert rename(full).is_success
    assert stored(full) == EDITED.with_slots_renamed({"order": "number"})
    full.http.put(API, json={"workflow": stored(full).model_dump() | {"owner": None}})
    # Its repeat leaves out the first and the last tag, and only what a step uses is given.
    (served,) = full.memory(goal="Tag order 7 with red, blue and green")["workflows"]
    assert served["arguments"] == {"number": "7", "tag_2": "blue"}


@pytest.mark.parametrize(
    "changes", [{"1.value": "{tag}", "2.value": "{order}"}, {"1.value": "{customer}", "1.name": "Customer"}]
)
def test_slots_that_are_swapped_or_replaced_are_not_taken_for_renamed(full, changes):
    assert save(full, changes | meant(save(full, changes | PREVIEW))).is_success
    assert stored(full).steps != FULL.steps
    assert stored(full).goals == FULL.goals


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"slot.order": "tag"}, "two slots would be called"),
        ({"slot.order": "two words"}, "“two words” cannot be a slot"),
        ({"3.needs": "tga"}, "would never be taken"),
        ({"2.plus": "many"}, "the Plus of step 3 should be a whole number"),
        ({"name": " "}, "the name must not be empty"),
        ({"description": "long " * 500}, "the description may have at most 2000 characters"),
        ({"4.name": "Confirm"}, "step 5 has no action"),
        ({"0.action": ""}, "step 1 has no action"),
        ({"1.value": "{refund reason}"}, "Step 2&#39;s value has a brace that makes no slot"),
        ({"goals": "Tag {order} with {tag"}, "A goal has a brace"),
        ({"description": "long " * 100}, "has 499 characters, and agents are served only the first 400"),
        ({"0.action": "clikc"}, "Did you mean “click”?"),
        ({"goals": "Tag it with {tag}", "loose_goals": ""}, "No goal has the slot {order}"),
        ({"goals": "Tag order {order} with {tag}\nMark {ordre} with {tag}"}, "{ordre}, which no step uses"),
        ({"1.value": "7"}, "{order}, which no step uses"),
        ({"end.shows": "Order {oder} is tagged"}, "The end has the slot {oder}"),
        ({"start_url": "/orders/{ordr}"}, "never gets a value. Did you mean “order”?"),
        ({"1.leads_to.url": "/orders/{id}"}, "What step 2 leads to has the slot {id}"),
        ({"goals": "", "loose_goals": ""}, "It has no goal"),
        ({"name": "!!!"}, "The name needs a letter or a digit"),
    ],
)
def test_a_mistake_is_refused_with_its_cause(full, changes, cause):
    answer = save(full, changes)
    assert answer.status_code == 422 and cause in answer.text
    assert stored(full) == FULL


def test_an_agents_own_tool_is_saved_once_it_is_said_to_be_meant_and_a_real_mistake_never(full):
    tick = meant(save(full, {"0.action": "solve_captcha"}))
    assert save(full, {"0.action": "clikc"} | tick).status_code == 422
    assert not meant(save(full, {"0.action": "solve_captcha", "1.value": "{an order}"}))
    assert save(full, {"0.action": "solve_captcha"} | tick).is_success
    assert save(full, {"name": "renamed"}).is_success and stored(full).steps[0].action == "solve_captcha"


def test_the_api_refuses_a_sure_mistake_as_the_form_does_and_warns_of_what_may_be_meant(full):
    full.learn(cancel_order(1))
    [taken] = [one["name"] for one in full.memory()["workflows"]]
    assert "Another workflow is called" in save(full, {"name": taken.upper()}).text and stored(full) == FULL
    order = {"workflow": FULL.model_dump() | {"name": taken}}
    for answer in (full.http.put(API, json=order), full.http.post("/v1/sites/shop/workflows", json=order)):
        assert answer.status_code == 422 and "Another workflow is called" in answer.text
    assert stored(full) == FULL
    answer = full.http.put(
        API, json={"workflow": FULL.model_dump() | {"goals": [], "loose_goals": []}}
    ).json()
    assert [warning[:14] for warning in answer["warnings"]] == ["It has no goal"]


def test_a_step_is_removed_only_by_its_tick(full):
    save(full, {"0.remove": "on"})
    assert stored(full).steps == FULL.steps[1:]


def test_the_preview_is_what_agents_are_then_served_and_saves_nothing(full):
    full.http.put(API, json={"workflow": FULL.model_dump() | {"owner": None}})
    before, changes = stored(full), {"goals": "Put {tag} on order {order}", "goal": "Put red on order 7"}
    shown = html.unescape(re.search('id="served">(.*?)</pre>', save(full, changes | PREVIEW).text, re.S)[1])
    assert stored(full) == before and 'order="7"' in shown
    save(full, changes)
    assert full.memory(goal="Put red on order 7")["text"] == shown


def test_with_a_canary_out_an_edits_diff_and_undo_follow_what_was_stable(app):
    app.learn(cancel_order(1))
    [workflow] = app.memory()["workflows"]
    app.policy(release="canary")
    app.learn(add_product("Lamp"))
    app.http.put(f"/v1/sites/shop/workflows/{workflow['id']}", json={"workflow": workflow | {"name": "mine"}})
    status = app.get("/v1/sites/shop")
    assert (status["version"], status["canary"]) == (3, 4)
    for listing in ("/sites/shop/versions", "/audit"):
        link = re.search(r'href="([^"]+)">v3<', app.http.get(listing).text)[1]
        page = app.http.get(html.unescape(link)).text
        assert "From v1 to v3" in page and "Save product" not in page and "Lamp" not in page
        assert re.findall(r'rollback\?to=(\d)">Undo', page) == ["1"]
    assert re.findall(r'to=(\d)">Undo', app.http.get("/sites/shop/diff?before=2&after=3").text) == ["1"]


def test_a_block_lists_what_it_holds_back(app):
    app.learn(create_coupon("TEN"))
    app.post(f"/v1/sites/shop/workflows/{app.memory()['workflows'][0]['id']}/disable")
    assert "It holds nothing else back" in app.http.get("/sites/shop/blocks").text
    app.learn(create_coupon("FIVE") | {"goal": "Issue a voucher named FIVE"})
    [held] = app.get("/v1/sites/shop/blocks")["blocks"][0]["holds_back"]
    assert f'Holds back <span class="name">{held["name"]}<' in app.http.get("/sites/shop/blocks").text


@pytest.mark.parametrize("name", ["return parcel", "Return-Parcel!"])
def test_a_name_that_agents_see_as_another_workflows_is_refused(full, name):
    full.post(
        "/v1/sites/shop/workflows", workflow={"name": "return_parcel", "description": "x", "steps": PLAIN}
    )
    page = save(full, {"name": name})
    assert page.status_code == 422 and "“return_parcel”" in page.text and stored(full) == FULL


@pytest.mark.parametrize("changes", [{"4.action": "click"}, {"1.role": "", "1.name": ""}])
def test_a_step_that_acts_on_a_control_needs_a_target(full, changes):
    page = save(full, changes)
    assert page.status_code == 422 and "needs a target" in page.text and stored(full) == FULL


@pytest.mark.parametrize("renaming", [{"slot.order": "nr"}, {"1.value": "{nr}"}])
def test_a_renamed_slot_is_renamed_in_the_description_whose_other_braces_stay(full, renaming):
    save(
        full,
        {"description": "Tags {order} with {tag}, as {json} or {{order}} {", "1.reasoning": "Use {order}"},
    )
    assert save(full, renaming).is_success
    assert stored(full).description == "Tags {nr} with {tag}, as {json} or {{order}} {"
    assert stored(full).steps[1].reasoning == "Use {nr}"


@pytest.mark.parametrize(
    ("emptied", "warning", "later"),
    [
        ({"0.name": ""}, "Step 1&#39;s target has no name", {"0.role": "link"}),
        ({"1.value": ""}, "Step 2: “fill” has no value", {"1.name": "Number"}),
    ],
)
def test_what_an_edit_empties_has_to_be_meant_and_only_once(full, emptied, warning, later):
    refused = save(full, emptied)
    assert refused.status_code == 422 and warning in refused.text and stored(full) == FULL
    assert save(full, emptied | meant(refused)).is_success and stored(full).steps != FULL.steps
    assert save(full, later).is_success and save(full, {"3.place": "0"}).is_success


def test_a_fill_that_is_meant_to_be_empty_is_served_as_clearing_its_field(full):
    assert 'fill searchbox "Order" with ""' in html.unescape(save(full, {"1.value": ""}).text)


def test_a_step_that_had_no_name_does_not_excuse_another(full):
    alike = {"3.role": "button", "3.needs": "", "3.checked": "", "3.optional": "yes", "3.name": ""}
    save(full, alike | meant(save(full, alike)))
    refused = save(full, {"0.name": ""}).text
    assert "Step 1&#39;s target has no name" in refused and "Step 4&#39;s target" not in refused


def overtaken(app, mine, theirs):
    """The answer to a form that was opened before another was saved."""
    opened = app.http.get(FORM)
    assert save(app, theirs).is_success
    return press(app.http, opened, "Save", **mine)


def test_a_conflict_shows_the_other_change_and_saving_again_keeps_both(full):
    [goal] = FULL.goals
    mine = {"goals": f"{goal}\r\nPut {{tag}} on {{order}}", "3.name": "Tell"}
    mine |= {"4.action": "back", "4.place": "2.5"}
    theirs = {"goals": f"{goal}\r\nMark {{order}} as {{tag}}", "0.remove": "on", "caveat": "it mails them"}
    again = overtaken(full, mine, theirs)
    assert again.status_code == 409 and "1 − click button Accept" in words(again)
    assert "You both changed" not in words(again)

    press(full.http, again, "Save").raise_for_status()

    new = stored(full)
    assert (
        new.goals == (goal, "Mark {order} as {tag}", "Put {tag} on {order}") and new.caveat == "it mails them"
    )
    assert [step.target.name if step.target else step.action for step in new.steps] == [
        "Order",
        "back",
        "Tag",
        "Tell",
    ]
    assert new.steps[3].terms == FULL.steps[3].terms


def test_a_conflict_names_what_both_changed_and_what_has_no_place_left(full):
    again = overtaken(full, {"name": "mine", "0.name": "Agree"}, {"name": "theirs", "0.remove": "on"})
    assert "You both changed the name. Saving puts mine in the place of theirs" in words(again)
    assert "the target of step 1 is left out, as that is gone: Agree" in words(again)
