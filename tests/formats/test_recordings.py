"""Chrome DevTools' Recorder."""

import pytest

from tests.formats.reading import SAMPLES, faults, outline, read, runs

OPEN = {"type": "navigate", "url": "https://shop.example/"}


def steps_of(tmp_path, *steps):
    (run,) = runs(read(tmp_path / "flow.json", {"title": "Do it", "steps": [OPEN, *steps]}))
    return run.steps[1:]


def test_what_a_person_did_once_is_a_run():
    (run,) = runs(read(SAMPLES / "devtools-recorder.json"))
    assert (run.goal, run.outcome) == ("Cancel order 1042 as Damaged", None)
    assert outline(run.steps) == [
        "goto = https://shop.example/index.html",
        "fill Clerk = ada",
        "fill Door key = tulip",
        "press Door key = Enter",
        "goto = https://shop.example/order.html?id=1042",
        "select combobox Reason = Damaged",
        "click Refund",
        "click button Cancel order",
    ]
    assert run.steps[-1].url == run.final.url == "https://shop.example/order.html?id=1042"


@pytest.mark.parametrize(
    ("selectors", "target"),
    [
        ([['aria/Save[role="button"]'], ["#save"]], ("button", "Save", None)),
        ([["aria/Basket", 'aria/[role="image"]'], ["nav svg"]], ("", "Basket", None)),
        ([["aria/Delete it?", "aria/Yes"], ["div > button.ok"]], ("button", "Yes", "Delete it?")),
        (["li:nth-of-type(2) > span", "text/Lamps"], ("", "Lamps", None)),
        ([["div.icon"], ["xpath//html/body/div"]], ("", "", "div.icon")),
    ],
)
def test_a_control_goes_by_the_best_of_its_selectors(tmp_path, selectors, target):
    (step,) = steps_of(tmp_path, {"type": "click", "selectors": selectors})
    assert (step.target.role, step.target.name, step.target.context) == target


def test_held_keys_files_passwords_and_tabs_are_kept(tmp_path):
    steps = steps_of(
        tmp_path,
        {"type": "change", "selectors": ["aria/Key", "#password"], "value": "tulip"},
        {"type": "change", "selectors": ["aria/Receipt"], "value": "C:\\fakepath\\a.pdf"},
        {"type": "keyDown", "key": "Control"},
        {"type": "keyDown", "key": "s"},
        {"type": "keyUp", "key": "Control"},
        {"type": "waitForElement", "selectors": ["aria/Saved"]},
        {"type": "keyDown", "key": "Escape", "target": "https://shop.example/print"},
    )
    expected = ["fill Key = tulip", "upload Receipt = a.pdf", "press = Control+s", "switch_tab = 2nd"]
    assert (outline(steps), steps[0].secret) == ([*expected, "press = Escape"], True)


def test_the_title_that_the_recorder_suggests_is_no_goal(tmp_path):
    flow = {"title": "Recording 12/29/2026 at 4:39:07 AM", "steps": [OPEN]}
    assert faults(read(tmp_path / "flow.json", flow)) == ["flow.json:1: goal: missing; supply it with --goal"]
    assert runs(read(tmp_path / "flow.json", goal="Open the shop"))[0].goal == "Open the shop"
