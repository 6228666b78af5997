"""The fragments of docs/connect.md, run on a real page with the real `openai` package."""

import json

import pytest
from openai import OpenAI

from tests.docs.manual import ROOT, blocks
from tests.support.model_server import Fault, ModelServer, completion

FRAGMENTS = blocks(ROOT / "docs" / "connect.md", "py")
PAGE = "<input aria-label='Find an order'><button onclick='this.after(`Found`)'>Search</button>"
STEPS = [
    {"action": "fill", "target": {"role": "textbox", "name": "Find an order"}, "value": "{order}"},
    {"action": "click", "target": {"role": "button", "name": "Search"}},
]
FIND = {
    "id": "w1",
    "name": "find_order",
    "parameters": ["order"],
    "steps": STEPS,
    "end": {"shows": ["Found"]},
}


def run_fragment(telling, **names):
    (fragment,) = (text for text in FRAGMENTS if telling in text)
    exec(fragment, names)
    return names


def provider(calls_a_tool):
    def respond(request):
        if request.body.get("tools") == []:
            return Fault(400, {"error": {"message": "tools: [] is too short"}})
        answer = completion("I will do it myself.")
        call = {"name": "find_order", "arguments": json.dumps({"order": "77"})}
        if calls_a_tool:
            answer["choices"][0]["message"]["tool_calls"] = [
                {"id": "1", "type": "function", "function": call}
            ]
        return Fault(200, answer)

    return ModelServer(respond)


@pytest.mark.parametrize(("workflows", "calls_a_tool"), [([], False), ([FIND], False), ([FIND], True)])
def test_the_tools_example_works_with_no_memory_and_with_no_call(tab, workflows, calls_a_tool):
    opened, messages = tab(PAGE, workflows=workflows), [{"role": "user", "content": "Find order 77"}]
    with provider(calls_a_tool) as server:
        openai = OpenAI(base_url=server.environment["OPENAI_BASE_URL"], api_key="none", max_retries=0)
        given = {
            "openai": openai,
            "model": "scripted",
            "messages": messages,
            "ask_the_user": lambda step: True,
        }
        run_fragment("tool_definitions", page=opened.page, run=opened.run, **given)
    assert len(messages) == 2 + calls_a_tool
    assert not calls_a_tool or "shows the expected result" in messages[-1]["content"]


@pytest.mark.parametrize(
    ("telling", "is_replayable"), [(".act(", False), (".replay(", False), (".replay(", True)]
)
def test_the_examples_of_recording_and_replay_report_their_runs(tab, stand, connect, telling, is_replayable):
    served = FIND | {"replayable": is_replayable, "contract": {}, "arguments": {"order": "77"}}
    page = tab(PAGE, workflows=[served]).page
    client, handed_over = connect(stand.url), []
    names = {"order_is_cancelled": lambda: True, "my_agent": lambda *_, so_far: handed_over.append(so_far)}
    run_fragment(telling, awmd=client, goal="Find order 77", page=page, **names)
    assert client.flush(60)
    is_left_to_the_agent = telling == ".replay(" and not is_replayable
    assert (len(stand.runs[-1]["steps"]), handed_over) == ((0, [""]) if is_left_to_the_agent else (2, []))
