import pytest

from awmd_client import Memory, Workflow
from awmd_client.playwright import tool_definitions
from tests.client.served import NOTE_CLICKS, click, step, workflow

RENAME = workflow(
    step("fill", "textbox", "Title", "{{{title}}}"),
    click("Apply", "row: {owner}"),
    parameters=["title", "owner"],
    arguments={"owner": "Bo"},
)
ROWS = """<input aria-label=Title><ul><li>Ann <button>Apply</button>
<li>Bo <button onclick="document.title = document.querySelector('input').value">Apply</button></ul>"""


def test_a_tool_call_runs_the_workflow_and_is_recorded(tab):
    recorder = tab(ROWS, workflows=RENAME)
    (tool,) = tool_definitions(recorder.run.memory)
    assert tool["function"]["parameters"]["required"] == ["title", "owner"]
    execution = recorder.execute(tool["function"]["name"], '{"title": "{owner}"}')
    assert (execution.reason, len(execution.done), recorder.page.title()) == (None, 2, "{{owner}}")
    sent = recorder.report()
    assert [step["action"] for step in sent["steps"]] == ["fill", "click"]
    assert sent["memory"]["followed"] == ["w1"]


def test_a_web_components_button_is_not_covered_by_its_own_label(tab):
    inside = "<template shadowrootmode=open><button aria-label=Rename><slot></slot></button></template>"
    recorder = tab(f"<x-button>{inside}<span>Rename</span></x-button>", workflows=workflow(click("Rename")))
    execution = recorder.execute("routine")
    assert (execution.reason, len(execution.done)) == (None, 1)


def test_an_application_that_has_drawn_nothing_yet_is_waited_for(tab):
    starting = (
        "<div id=app></div><script>setTimeout(() => app.innerHTML = '<button>Go</button>', 1500)</script>"
    )
    assert tab(starting, workflows=workflow(click("Go"))).execute("routine").reason is None


def test_tool_names_are_valid_and_distinct():
    names = ["pay bill!", "pay_bill", "支付", "x" * 99]
    tools = tool_definitions(Memory(workflows=tuple(Workflow(name, name) for name in names)))
    assert [tool["function"]["name"] for tool in tools] == ["pay_bill", "pay_bill_2", "workflow", "x" * 56]


@pytest.mark.parametrize("arguments", [None, "[1]", "{not json"])
def test_bad_arguments_stop_it_before_any_step(tab, arguments):
    execution = tab(ROWS, workflows=RENAME).execute("routine", arguments)
    assert (execution.reason, execution.done) == ("arguments", ())


@pytest.mark.parametrize(
    ("reason", "on_open", "rest"),
    [
        ("missing", "", "<button>Next page</button><a href=/n>Next</a>"),
        ("ambiguous", "", "<button>Next</button><button>Next</button>"),
        ("disabled", "", "<button disabled>Next</button>"),
        ("popup", "offer.showModal()", "<button>Next</button><dialog id=offer><h2>Offer</h2></dialog>"),
        (
            "popup",
            "veil.hidden = false",
            "<button>Next</button><p id=veil hidden style='position:fixed; inset:0; margin:0'>",
        ),
        ("popup", "alert(1)", "<button>Next</button>"),
    ],
)
def test_it_stops_where_it_would_have_to_guess(tab, reason, on_open, rest):
    html = f"{NOTE_CLICKS}<button onclick='{on_open}'>Open</button>{rest}"
    recorder = tab(html, workflows=workflow(click("Open"), click("Next")))
    execution = recorder.execute("routine")
    assert recorder.page.evaluate("clicks") == ["Open"]
    assert (execution.reason, [step.target.name for step in execution.done]) == (reason, ["Open"])
    assert f"Stopped before step 2 ({reason})" in str(execution)
    assert "Next" in execution.view.page
    assert recorder.report()["memory"]["stops"] == [{"workflow": "w1", "step": 1, "reason": reason}]


def test_it_waits_for_a_late_target_and_goes_on_in_a_dialog_that_the_workflow_expects(tab):
    html = f"""{NOTE_CLICKS}<button onclick="setTimeout(() => box.showModal(), 200)">Open</button>
    <dialog id=box><button>Next</button></dialog>"""
    recorder = tab(html, workflows=workflow(click("Open"), click("Next")), patience=60)
    assert recorder.execute("routine").reason is None
    assert recorder.page.evaluate("clicks") == ["Open", "Next"]


def test_being_on_another_page_is_not_reported_as_a_missing_target(tab):
    recorder = tab("<p>Home", workflows=workflow(click("Open") | {"url": "/orders/{number}"}))
    assert recorder.execute("routine").reason == "elsewhere"


@pytest.mark.parametrize(
    ("name", "button"), [("routine", "Pay now"), ("routine", "Send"), ("delete_user", "OK")]
)
def test_paying_deleting_and_sending_need_the_callers_word(tab, name, button):
    html = f"{NOTE_CLICKS}<button onclick='this.hidden = true'>Open</button><button>{button}</button>"
    served, asked = workflow(click("Open"), click(button), name=name), []
    for hook in (None, lambda workflow, step: asked.append(step.target.name)):
        recorder = tab(html, workflows=served, confirm=hook)
        assert recorder.execute(name).reason == "declined"
        assert recorder.page.evaluate("clicks") == ["Open"]
    assert asked == [button]
    recorder = tab(html, workflows=served, confirm=lambda workflow, step: True)
    assert recorder.execute(name).reason is None
    assert recorder.page.evaluate("clicks") == ["Open", button]


def test_it_follows_no_address_but_the_sites_own_unasked(tab, stand):
    served = workflow({"action": "goto", "value": "{address}"}, parameters=["address"])
    recorder = tab("<p>Home", workflows=served)
    other_origin = stand.url.replace("127.0.0.1", "localhost")
    assert recorder.execute("routine", {"address": other_origin}).reason == "declined"
    assert recorder.execute("routine", {"address": "about://blank"}).reason == "unsupported"
    assert recorder.execute("routine", {"address": f"{stand.url}/own"}).view.url == f"{stand.url}/own"
