import json
import re

import pytest

from awmd.core.model.steps import WorkflowStep
from awmd.core.model.workflows import Workflow
from awmd.core.retrieval.rendering import arguments_line, render
from tests.formats.reading import SAMPLES, faults, lines, outline, read, runs, sample
from tests.support.vectors import vectors

STEPS = [
    "goto = https://shop.example/index.html",
    "fill textbox Clerk = ada",
    "fill textbox Door key = tulip",
    "press textbox Door key = Enter",
    "hover Help menu",
    "click link Open",
    "select combobox Reason = Damaged",
    "check checkbox Refund",
    "click button Cancel order",
]
OPENAI, ANTHROPIC = sample("playwright-mcp-openai.json"), sample("playwright-mcp-anthropic.json")


@pytest.fixture
def file(tmp_path):
    return tmp_path / "chat.json"


def said(role, text):
    return {"role": role, "content": text}


def called(tool, result, **arguments):
    call = {"id": "1", "function": {"name": f"browser_{tool}", "arguments": json.dumps(arguments)}}
    return [
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": result},
    ]


def showing(snapshot):
    return f"- Page URL: https://shop.example/\n```yaml\n{snapshot}\n```"


def as_responses_items(messages):
    for message in messages:
        if message["role"] == "tool":
            output = json.dumps({"type": "text", "text": message["content"]})
            yield {"type": "function_call_output", "call_id": message["tool_call_id"], "output": output}
            continue
        yield {"type": "message", "role": message["role"], "content": [{"text": message["content"]}]}
        for call in message.get("tool_calls", ()):
            yield {"type": "function_call", "call_id": call["id"], **call["function"]}


@pytest.mark.parametrize("name", ["openai", "anthropic", "2025-openai"])
def test_a_transcript_gives_the_controls_by_their_names_on_the_page(name):
    (run,) = runs(read(SAMPLES / f"playwright-mcp-{name}.json"))
    assert (run.goal, outline(run.steps)) == ("Cancel order 1042 as Damaged", STEPS)
    assert (run.steps[5].target.context, run.steps[5].thought) == ("row: 1042", "Open its row.")
    assert run.steps[5].url == "https://shop.example/orders.html?clerk=ada"
    assert 'textbox "Clerk"' in run.steps[1].page
    assert [step.error[:14] for step in run.steps if step.error] == ["Error: Ref e99"]
    assert (run.final.answer, run.final.page[-9:]) == ("Order 1042 is cancelled.", "Cancelled")
    assert (run.outcome, run.claimed_success) == (None, None)


@pytest.mark.parametrize(
    "content",
    [
        {"model": "m", "messages": OPENAI},
        ANTHROPIC["messages"],
        lines(*OPENAI),
        lines({"type": "summary"}, *({"type": m["role"], "message": m} for m in ANTHROPIC["messages"])),
        {"input": list(as_responses_items(OPENAI))},
    ],
    ids=["request", "array", "lines", "log", "responses"],
)
def test_every_form_of_messages_gives_the_same_run(file, content):
    (run,), (expected,) = runs(read(file, content)), runs(read(file, OPENAI))
    assert (run.goal, run.steps, run.final) == (expected.goal, expected.steps, expected.final)


@pytest.mark.parametrize(
    "content", [lines(OPENAI, OPENAI), lines(ANTHROPIC, OPENAI), [OPENAI, ANTHROPIC]], ids="abc"
)
def test_a_file_may_hold_many_transcripts(file, content):
    assert [outline(run.steps) for run in runs(read(file, content))] == [STEPS, STEPS]


def test_with_no_snapshots_controls_are_named_by_the_code_that_ran(file):
    (run,) = runs(read(file, re.sub(r"```yaml.*?```", "", json.dumps(OPENAI))))
    assert outline(run.steps) == [
        *STEPS[:5],
        "click link",
        "select Reason OtherDamaged = Damaged",
        *STEPS[7:],
    ]
    assert run.steps[5].target.context == "Lamp Open"


def test_a_partial_snapshot_names_controls_and_is_no_page(file):
    messages = [
        said("user", "Save it"),
        *called("snapshot", showing('- \'button "Step: \\"one\\"" [ref=e1]\'')),
        *called("click", showing("- <changed> generic [ref=e2]: Save"), ref="e1"),
        *called("click", "", ref="e2"),
        *called("click", "", ref="e1"),
    ]
    (run,) = runs(read(file, messages))
    assert outline(run.steps) == [
        'click button Step: "one"',
        "click generic Save",
        'click button Step: "one"',
    ]
    assert [bool(step.page) for step in run.steps] == [True, False, False]


def test_each_request_is_a_run_and_a_reply_to_a_question_is_not(file):
    go = called("navigate", "", url="https://shop.example/")
    messages = [said("user", "Hello"), said("assistant", "How can I help?"), said("user", "Cancel my order")]
    messages += [said("assistant", "Which one?"), said("user", "1042"), *go, said("assistant", "Sure?")]
    messages += [said("user", "Yes"), *go, said("assistant", "Done."), said("user", "Find a lamp"), *go]
    messages += [said("assistant", "Found."), said("user", "Thanks")]
    assert [(run.goal, len(run.steps), run.final.answer) for run in runs(read(file, messages))] == [
        ("Cancel my order\n1042", 2, "Done."),
        ("Find a lamp", 1, "Found."),
    ]


def test_what_a_transcript_lacks_is_asked_for(file):
    messages = called("press_key", "", key="Enter")
    assert "--goal" in faults(read(file, messages))[0]
    assert "--site" in faults(read(file, messages, goal="Go on"))[0]
    assert outline(runs(read(file, messages, goal="Go on", site="shop"))[0].steps) == ["press = Enter"]


def test_a_run_too_large_with_its_pages_is_kept_without_them(file):
    page = showing('- button "Next" [ref=e1]\n- text: ' + "x" * 1_000_000)
    (run,) = runs(read(file, [said("user", "Page on"), *called("click", page, ref="e1") * 20]))
    assert (len(run.steps), {step.page for step in run.steps}) == (20, {None})


GO = called("navigate", "", url="https://shop.example/")


def logged(text, **marks):
    return {"type": "user", "message": said("user", text), **marks}


@pytest.mark.parametrize("name", ["codex-rollout.jsonl", "codex-exec.jsonl"])
def test_codex_logs_give_the_same_run(name):
    (run,) = runs(read(SAMPLES / name, goal="Cancel it"))
    assert run.goal == ("Cancel it" if "exec" in name else "Cancel order 1042 as Damaged")
    assert (outline(run.steps), run.final.answer) == (STEPS, "Order 1042 is cancelled.")
    assert [index for index, step in enumerate(run.steps) if step.error] == [4]


@pytest.mark.parametrize("kept", ["response_item", "event_msg"])
def test_either_of_a_rollouts_two_accounts_of_a_call_is_enough(file, kept):
    log = [one for one in sample("codex-rollout.jsonl") if one["type"] == kept or "role" in one["payload"]]
    (run,) = runs(read(file, lines(*log)))
    assert (outline(run.steps), run.steps[4].error[:14]) == (STEPS, "Error: Ref e99")


def test_chrome_devtools_mcp_is_read_with_its_own_tools():
    (run,) = runs(read(SAMPLES / "devtools-mcp.json"))
    assert outline(run.steps) == [
        *STEPS[:3],
        "press = Enter",
        "hover",
        *STEPS[5:],
        "goto = https://shop.example/attach.html",
        "upload button Receipt = /home/ada/receipt.pdf",
        "accept_dialog = Attach it?",
        "click button Attach",
    ]
    assert [index for index, step in enumerate(run.steps) if step.error] == [4]
    assert (run.steps[5].target.context, run.steps[6].url[-7:]) == ("row: 1042", "id=1042")
    assert "Attached receipt.pdf" in run.final.page


def test_uploads_dialogs_and_tabs_keep_their_arguments_and_looks_are_no_steps():
    (run,) = runs(read(SAMPLES / "playwright-mcp-dialogs.json"))
    assert outline(run.steps) == [
        "goto = https://shop.example/attach.html",
        "upload button Receipt = receipt.pdf",
        "accept_dialog = Attach it?",
        "click button Attach",
        "answer_dialog = Paid",
        "click button Pen Note",
        'click link Bob\'s order: "urgent"',
        "wait",
        "switch_tab = 2nd",
        "open_tab = https://shop.example/orders.html",
        "close_tab",
    ]


@vectors("scripts")
def test_a_script_is_a_step_only_if_it_acts(file, vector):
    (run,) = runs(read(file, [said("user", "Go"), *GO, *called("evaluate", "", function=vector["code"])]))
    assert outline(run.steps[1:]) == ["evaluate"] * vector["acts"]


@pytest.mark.parametrize(
    "aside",
    [
        logged("Read the skill first.", isMeta=True),
        logged("The user wanted an order cancelled.", isCompactSummary=True),
        logged("This session is being continued from a previous conversation that ran out of context."),
        logged("[Request interrupted by user for tool use]"),
        logged("<task-notification>\n<status>done</status>\n</task-notification>"),
        logged("<a_tag_of_next_year id='1'>Anything</a_tag_of_next_year>"),
        logged("<bash-input>ls</bash-input><bash-stdout>notes.md</bash-stdout>"),
        {"type": "compacted", "payload": {"message": "A summary"}},
    ],
)
def test_an_agents_own_words_are_not_the_goal_and_split_no_run(file, aside):
    log = [aside, logged("Cancel order 7"), *GO, said("assistant", "Going on."), aside, *GO]
    assert [(run.goal, len(run.steps)) for run in runs(read(file, lines(*log)))] == [("Cancel order 7", 2)]


@pytest.mark.parametrize(
    ("text", "goal"),
    [
        ("<system-reminder>Be brief.</system-reminder>\nCancel order 7", "Cancel order 7"),
        ("Cancel order 7<ide_selection>x = 1</ide_selection>", "Cancel order 7"),
        ("<user_info>Linux</user_info>\n<user_query>\nCancel order 7\n</user_query>", "Cancel order 7"),
        ("<task>Cancel order 7</task>\n<environment_details>…</environment_details>", "Cancel order 7"),
        ("<command-name>/cancel</command-name>\n<command-args>7</command-args>", "/cancel 7"),
        ("Post <b>this</b> and <my-tag>that</my-tag>", "Post <b>this</b> and <my-tag>that</my-tag>"),
    ],
)
def test_a_request_is_told_from_the_markup_around_it(file, text, goal):
    cleared = [
        logged("<command-name>/clear</command-name>"),
        logged("<local-command-stdout></local-command-stdout>"),
    ]
    assert runs(read(file, [*cleared, logged(text), *GO]))[0].goal == goal


@pytest.mark.parametrize("form", ["text", "code"])
@pytest.mark.parametrize(
    "prompt",
    ["{goal}\n\n{memory}", "{memory}\n\n{goal}", "{memory}\n{goal}", "<hints>\n{memory}\n</hints>\n{goal}"],
)
def test_served_memory_is_no_part_of_the_goal(file, form, prompt):
    steps = [
        WorkflowStep(action="fill", target={"role": "textbox", "name": "Street"}, value="{street}"),
        WorkflowStep(action="back"),
        WorkflowStep(action="press", value="Enter", optional=True),
    ]
    way = Workflow(id="a", name="move", description="Change my address", steps=steps, start_url="/account")
    memory = render([way, way.revised(id="b"), way.revised(kind="pitfall")], form)
    text = prompt.format(goal="Cancel order 7", memory=memory + arguments_line({"street": "Elm"}, form))
    assert runs(read(file, [said("user", text.replace("\n", "\r\n")), *GO]))[0].goal == "Cancel order 7"


@pytest.mark.parametrize(
    ("result", "error"),
    [
        ("Wall time: 1 seconds\nOutput:\n### Error\nError: gone", "Error: gone"),
        ("### Ran Playwright code\n```js\n```\n### Error\nToo slow\n### Page\n- Page URL: x", "Too slow"),
        ("### Result\nTimeoutError: late", "TimeoutError: late"),
        (showing("- text: <error> Error: on the page"), None),
    ],
)
def test_an_error_is_seen_wherever_it_stands(file, result, error):
    (run,) = runs(read(file, [said("user", "Go"), *GO, *called("click", result, ref="e1", element="Save")]))
    assert run.steps[1].error == error


def test_a_task_that_the_proxy_reported_is_not_imported_again(file):
    start = {"role": "assistant", "content": [{"type": "tool_use", "name": "mcp__web__awmd_start_task"}]}
    assert "the proxy has reported" in faults(read(file, [said("user", "Go"), start, *GO]))[0]
