import json

import pytest

from awmd.core.model.pages import digest
from tests.formats.reading import SAMPLES, faults, ids, outline, read, runs, sample
from tests.support.corpus import corpus_file

STEPS = [
    "goto = https://shop.example/index.html",
    "fill textbox Clerk = ada",
    "fill textbox Door key = tulip-42-x",
    "click button Sign in",
    "fill searchbox Find an order = 1042",
    "select searchbox Find an order = New",
    "click link Open",
    "select combobox Reason = Damaged",
    "click checkbox Refund",
    "click button Cancel order",
]


@pytest.fixture
def history():
    return sample("browser-use.json")


@pytest.fixture
def file(tmp_path):
    return tmp_path / "history.json"


def with_request(history, request):
    for turn in history["history"]:
        turn["state_message"] = f"<user_request>\n{request}\n</user_request>"
    return history


def test_a_current_history_gives_the_actions_that_were_taken():
    (run,) = runs(read(SAMPLES / "browser-use.json"))
    assert run.goal == "Go to https://shop.example/index.html and cancel order 1042 as Damaged"
    assert outline(run.steps) == STEPS
    assert [index for index, step in enumerate(run.steps) if step.error] == [5]
    assert [index for index, step in enumerate(run.steps) if step.secret] == [2]
    assert (run.steps[6].url, run.steps[6].thought) == (
        "https://shop.example/orders.html?clerk=ada",
        "Open its row.",
    )
    assert run.final.answer == "Order 1042 is cancelled."
    assert '- button "Cancel order"\n- text: "Cancelled"' in run.final.page
    assert not digest(run.final.page).complete
    assert run.started_at.year >= 2026


@pytest.mark.parametrize(
    ("success", "verdict", "claim"), [(True, True, True), (True, False, False), (False, True, False)]
)
def test_its_flag_and_its_judge_are_a_claim_and_no_outcome(file, history, success, verdict, claim):
    history["history"][-1]["result"][0].update(success=success, judgement={"verdict": verdict})
    (run,) = runs(read(file, history))
    assert (run.outcome, run.claimed_success) == (None, claim)


def test_a_history_that_breaks_off_says_why(file, history):
    (run,) = runs(read(file, {"history": history["history"][:3]}))
    assert (run.claimed_success, run.final.error) == (None, "the model is away")


def test_elements_with_no_accessible_name_are_named_by_their_text_or_attributes(file, history):
    for turn in history["history"]:
        for element in filter(None, turn["state"]["interacted_element"]):
            del element["ax_name"]
    names = [step.target.name for step in runs(read(file, history))[0].steps[1:]]
    assert names == ["clerk", "", "Sign in", "Find an order", "Find an order", "Open", "", "", "Cancel order"]


@pytest.mark.parametrize(
    ("request_text", "goal"),
    [
        (
            "You are in the shop at http://localhost:8001. Your task: Cancel 7. Be quick.",
            "Cancel 7. Be quick.",
        ),
        ("Task: Cancel 7", "Cancel 7"),
        ("Create a Task: buy milk", "Create a Task: buy milk"),
        ('Cancel 7\nExpected output format: Receipt\n{"type": "object"}', "Cancel 7"),
    ],
)
def test_the_goal_is_the_request_without_what_a_harness_adds(file, history, request_text, goal):
    assert runs(read(file, with_request(history, request_text)))[0].goal == goal


def test_a_follow_up_task_is_a_run_of_its_own(file, history):
    both = "<initial_user_request>One</initial_user_request>\n"
    both += "<follow_up_user_request> Two </follow_up_user_request>"
    turns = (
        with_request(history, "One")["history"] + with_request(sample("browser-use.json"), both)["history"]
    )
    items = read(file, {"history": turns})
    assert [run.goal for run in runs(items)] == ["One", "Two"]
    assert len(set(ids(items))) == 2


def test_a_history_of_2025_is_read_with_its_older_names(file):
    element = {"tag_name": "input", "attributes": {"type": "text", "placeholder": "Order"}}
    actions = [
        {"go_to_url": None, "input_text": {"index": 1, "text": 7}},
        *[{"click_element": {"index": 2}}] * 2,
    ]
    results = ["Input 7", "🖱️  Clicked button with index 2: Find", "Something new appeared after action 2 / 3"]
    turn = {
        "model_output": {"current_state": {"next_goal": "Search."}, "action": actions},
        "result": [{"extracted_content": text} for text in results],
        "state": {
            "url": "https://shop.example/",
            "interacted_element": [element, {"tag_name": "button"}, None],
        },
    }
    (run,) = runs(read(file, {"history": [turn]}, goal="Find order 7"))
    assert outline(run.steps) == ["fill textbox Order = 7", "click button Find"]


@pytest.mark.parametrize(
    ("action", "steps"),
    [
        ({"search_page": {"pattern": "1042"}}, []),
        ({"find_elements": {"selector": "tr"}}, []),
        ({"extract": {"query": "the orders"}}, []),
        ({"write_file": {"file_name": "todo.md", "content": "Cancel it"}}, []),
        ({"evaluate": {"code": "document.title"}}, []),
        ({"evaluate": {"code": "document.forms[0].submit()"}}, ["evaluate"]),
        ({"upload_file": {"index": 1, "path": "/papers/a.pdf"}}, ["upload = /papers/a.pdf"]),
        ({"navigate": {"url": "/a", "new_tab": True}}, ["open_tab = /a"]),
        ({"navigate": {"url": "/a", "new_tab": False}}, ["goto = /a"]),
        ({"open_tab": {"url": "/a"}}, ["open_tab = /a"]),
        ({"input": {"index": 1, "text": "more", "clear": False}}, ["type_text = more"]),
        ({"input": {"index": 1, "text": "new", "clear": True}}, ["fill = new"]),
        ({"scroll": {"down": False}}, ["scroll = up"]),
        ({"scroll": {"pages": 2}}, ["scroll = down"]),
        ({"scroll_up": {}}, ["scroll = up"]),
        ({"find_text": {"text": "Lamp"}}, ["scroll = Lamp"]),
    ],
)
def test_an_action_keeps_what_it_did_and_one_that_only_reads_is_no_step(file, action, steps):
    output = {"next_goal": "Go on.", "action": [action, {"go_back": {}}]}
    turn = {"model_output": output, "result": [{}, {}], "state": {"url": "https://shop.example/"}}
    (run,) = runs(read(file, {"history": [turn]}, goal="Cancel order 7"))
    assert outline(run.steps) == [*steps, "back"]
    assert [step.thought for step in run.steps] == ["Go on.", *[None] * len(steps)]


def test_text_that_is_added_to_a_password_is_a_secret_too(file, history):
    history["history"][1]["model_output"]["action"][1]["input"]["clear"] = False
    step = runs(read(file, history))[0].steps[2]
    assert (step.action, step.secret) == ("type_text", True)


def test_the_history_of_november_2024_needs_a_goal():
    path = corpus_file("native/browser-use/history-2024-11.json.gz")
    assert faults(read(path)) == [f"{path.name}:1: goal: missing; supply it with --goal"]
    (run,) = runs(read(path, goal="Open the first result"))
    assert outline(run.steps) == [
        "search_web = elon musk",
        "click button Alle akzeptieren",
        "click link Elon Musk",
    ]
    assert (run.claimed_success, run.outcome) == (True, None)


def test_screenshots_do_not_count_against_the_size_of_a_run(file, history):
    for turn in history["history"]:
        turn["state"]["screenshot"] = "A" * 3_000_000
    assert outline(runs(read(file, json.dumps(history, indent=2)))[0].steps) == STEPS


def test_the_id_follows_the_content_and_not_the_file(file, history):
    same = ids(read(file, json.dumps(history, sort_keys=True), namespace="eu"))
    history["history"][0]["metadata"]["step_end_time"] += 1
    assert ids(read(SAMPLES / "browser-use.json")) == same != ids(read(file, history))


def test_a_fault_names_the_field(file, history):
    history["history"][1]["state"] = "gone"
    assert faults(read(file, history)) == ["history.json:1: history[1].state: should be a JSON object"]
