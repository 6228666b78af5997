"""Playwright's trace.zip, and the formats that are refused by name."""

import gzip
import json
import pickle
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from awmd.core.model.runs import Target
from awmd.formats.files import Skipped
from awmd.formats.importers.traces import archive, dom
from tests.formats.reading import SAMPLES, faults, ids, lines, outline, read, run, runs
from tests.formats.test_properties import places, seeded, values

PASSED = SAMPLES / "trace-1.66.1-passed.zip"
STEPS = [
    "goto = https://shop.example/index.html",
    "fill textbox Clerk = ada",
    "fill textbox Door key = tulip",
    "click button Sign in",
    "click link Open",
    "select combobox Reason = Damaged",
    "check checkbox Refund",
    "click button Cancel order",
]


def members(path=PASSED):
    with zipfile.ZipFile(path) as trace:
        return {name: trace.read(name).decode() for name in trace.namelist()}


def packed(folder, files, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(folder / "trace.zip", "w", compression) as trace:
        for name, text in files.items():
            trace.writestr(name, text)
    return folder / "trace.zip"


def without(files, word):
    kept = {name: [line for line in text.splitlines() if word not in line] for name, text in files.items()}
    return {name: "\n".join(some) for name, some in kept.items()}


@pytest.mark.parametrize("version", ["1.49.1", "1.66.1"])
def test_a_test_is_a_run_with_its_title_its_outcome_and_controls_as_the_page_names_them(version):
    passed, failed = (runs(read(SAMPLES / f"trace-{version}-{end}.zip"))[0] for end in ("passed", "failed"))
    assert (passed.goal, outline(passed.steps)) == ("Cancel order 1042 as Damaged", STEPS)
    assert passed.steps[0].url is None, "the blank page is not where the task starts"
    assert [step.secret for step in passed.steps[1:3]] == [False, True]
    assert (passed.steps[4].target.context, failed.steps[4].target.context) == ("row: 1042", "row: 1041")
    assert passed.steps[5].url == passed.final.url == "https://shop.example/order.html?id=1042"
    assert (passed.outcome.success, failed.outcome.success) == (True, False)


def test_a_script_needs_a_goal_and_has_its_aria_snapshots_as_pages():
    assert "--goal" in faults(read(SAMPLES / "trace-script.zip"))[0]
    (found,) = runs(read(SAMPLES / "trace-script.zip", goal="Attach it"))
    assert outline(found.steps)[1:] == [
        "upload button Receipt = /home/ada/receipt.pdf",
        "accept_dialog = Attach it?",
        "click button Attach",
        "answer_dialog = Paid",
        "click button Pen Note",
        'click link Bob\'s order: "urgent"',
        "switch_tab = 2nd",
        "click button Cancel order",
    ]
    assert ('- link "Basket":' in found.steps[1].page, found.outcome) == (True, None)
    assert found.final.page.endswith('- status: "Cancelled"')


def test_a_test_that_asserts_nothing_has_no_outcome(tmp_path):
    assert runs(read(packed(tmp_path, without(members(), "expect"))))[0].outcome is None


def test_with_no_snapshots_controls_go_by_their_selectors(tmp_path):
    (found,) = runs(read(packed(tmp_path, without(members(), "frame-snapshot"))))
    assert outline(found.steps)[3:6] == STEPS[3:6]
    assert (found.steps[2].secret, found.steps[4].target.context) == (True, "1042")


def test_with_no_snapshots_no_name_is_made_up_and_the_run_has_a_warning(tmp_path):
    calls = [
        {"type": "before", "callId": "1", "method": "fill", "params": {"selector": "#n", "value": "7"}},
        {"type": "log", "callId": "1", "message": 'locator resolved to <input id="n" name="n"/>'},
    ]
    (found,) = read(packed(tmp_path, {"trace.trace": lines(*calls)}), goal="Find 7", site="shop")
    assert found.run.steps[0].target == Target(role="textbox", context="#n")
    assert "no snapshots" in found.warning and read(PASSED)[0].warning is None


def test_a_trace_that_was_unpacked_is_read_once_its_folder_is_zipped(tmp_path):
    inside = {f"trace/{name}": text for name, text in members().items()}
    notes = {"__MACOSX/trace/._test.trace": "\0", "trace/._test.trace": "\0"}
    assert ids(read(packed(tmp_path, inside | notes))) == ids(read(PASSED))
    assert "zip each" in faults(read(packed(tmp_path, inside | {"other/test.trace": ""})))[0]


def test_a_request_that_is_not_a_get_marks_the_step_that_made_it(tmp_path):
    files = members()
    *earlier, last = files["1-trace.network"].splitlines()
    files["1-trace.network"] = "\n".join([*earlier, last.replace('"GET"', '"POST"')])
    (found,) = runs(read(packed(tmp_path, files)))
    assert outline(step for step in found.steps if step.changes_data) == ["click link Open"]


def test_a_trace_has_one_id_however_it_is_packed(tmp_path):
    zipped = read(tmp_path / "trace.gz", gzip.compress(PASSED.read_bytes()))
    assert ids(zipped) == ids(read(PASSED)) == ids(read(packed(tmp_path, members(), zipfile.ZIP_STORED)))


def test_limits_hold_before_anything_is_unpacked_or_expanded(tmp_path, monkeypatch):
    assert "not packed as" in faults(read(packed(tmp_path, members(), zipfile.ZIP_BZIP2)))[0]
    assert "damaged or cut short" in faults(read(tmp_path / "cut.zip", PASSED.read_bytes()[:3000]))[0]
    monkeypatch.setattr(dom, "_MAX_NODES", 50)
    assert "more than 50 nodes" in faults(read(PASSED))[0]
    monkeypatch.setattr(archive, "MAX_SOURCE_BYTES", 1000)
    assert "and the limit is 1,000" in faults(read(PASSED))[0]
    monkeypatch.setattr(archive, "MAX_ARCHIVE_BYTES", 1000)
    assert "past the limit of 1,000" in faults(read(PASSED))[0]


@pytest.mark.parametrize("name", ["trace-1.49.1-passed.zip", "trace-script.zip"])
@seeded
@given(data=st.data())
def test_a_damaged_trace_gives_a_run_or_a_fault(tmp_path, name, data):
    wanted = {key: text for key, text in members(SAMPLES / name).items() if "resources" not in key}
    events = {key: list(map(json.loads, text.splitlines())) for key, text in wanted.items()}
    spots = [spot for some in events.values() for spot in places(some)]
    for spot in data.draw(st.lists(st.integers(0, len(spots) - 1), min_size=1, max_size=30)):
        parent, key = spots[spot]
        parent[key] = data.draw(values)
    assert len(read(packed(tmp_path, {key: lines(*some) for key, some in events.items()}), goal="Go")) == 1


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (gzip.compress(pickle.dumps({"step": 0}), mtime=0), "a Python pickle, as BrowserGym"),
        ({"n_steps": 3, "cum_reward": 1}, "a BrowserGym summary"),
        ({"log": {"version": "1.2", "entries": []}}, "a HAR file"),
        ({"name": "Shop", "tests": [], "suites": []}, "a Selenium IDE project"),
        ("const { chromium } = require('playwright');", "a script"),
        ([{"role": "assistant", "content": [{"type": "tool_use", "name": "computer"}]}], "a computer-use"),
        (members()["1-trace.trace"], "a part of a Playwright trace"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_known_format_that_is_not_read_is_refused_by_name(tmp_path, content, name):
    (fault,) = faults(read(tmp_path / "given", content, goal="Go"))
    assert name in fault
    (tmp_path / "runs.jsonl").write_text(lines(run("a")))
    skipped, _ = read(tmp_path)
    assert (type(skipped), name in skipped.reason, skipped.is_known_format) == (Skipped, True, True)


def test_another_zip_is_named_and_no_stranger_is_said_to_lack_a_goal(tmp_path):
    assert "a zip archive that is no Playwright trace" in faults(read(packed(tmp_path, {"a.txt": ""})))[0]
    assert "goal" not in faults(read(tmp_path / "other.json", {"steps": [{"kind": 1}]}, goal="Go"))[0]
