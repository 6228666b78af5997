"""`--outcome`, and what `learn` and `send` say of runs that have none."""

import json
from pathlib import Path

import pytest

from tests.formats.reading import SAMPLES
from tests.support.daemon import Daemon, eventually
from tests.support.kafka import options_for
from tests.support.runs import add_product, cancel_order, write_lines


def served(cli):
    return sorted(one["name"] for one in json.loads(cli("memory", "shop", "--json").out)["workflows"])


def unchecked(path="runs.jsonl"):
    claimed = {"success": None, "claimed_success": True}
    return write_lines(Path(path), [cancel_order(1, id=None, **claimed), add_product("Lamp", success=None)])


def test_the_summary_says_what_waits_and_its_advice_releases_it(cli):
    said = cli("learn", unchecked()).out
    assert "Nothing says how 1 run ended" in said
    assert "Waiting for evidence: 1 workflow. Each needs 5 claimed" in said
    assert "--outcome success" in said and served(cli) == []
    said = cli("learn", "runs.jsonl", "--outcome", "success").out
    assert "Learned from 0 runs" in said and "Gave an outcome to 2 known runs" in said
    assert "--outcome" not in said and len(served(cli)) == 2
    assert "Gave an outcome" not in cli("learn", "runs.jsonl", "--outcome", "success").out


def test_the_summary_counts_only_verdicts_that_were_stored(cli):
    assert "Verdicts: 2 success" in cli("learn", unchecked(), "--outcome", "success").out
    again = cli("learn", "runs.jsonl", "--outcome", "failure")
    assert "failure" not in again.out and len(served(cli)) == 2
    assert "left out 2 known runs with the opposite outcome" in again.err


@pytest.mark.parametrize("name", ["browser-use.json", "devtools-recorder.json", "codex-rollout.jsonl"])
def test_one_vouched_file_gives_a_workflow(cli, name):
    cli("learn", SAMPLES / name, "--site", "shop", "--outcome", "success")
    assert 'click button "Cancel order"' in cli("memory", "shop").out


def test_success_for_all_overrules_no_check_and_no_agent_that_gave_up(cli):
    failed = [cancel_order(1, success=False), add_product("Lamp", success=None, claimed_success=False)]
    result = cli("learn", write_lines(Path("runs.jsonl"), failed), "--outcome", "success")
    assert "left out 1 run" in result.err and served(cli) == []


@pytest.mark.parametrize(
    "text",
    [
        "a/runs.jsonl:1,success\nadd-Lamp,failure\n",
        "note,success,id\n,yes,runs.jsonl:1\nlate,no,add-Lamp\n",
        '\ufeff"File";"Outcome"\r\n\r\n./a/runs.jsonl:1;TRUE\r\nadd-Lamp;0\r\n',
        "sep=;\r\nrun;outcome\r\nruns.jsonl:1;1\r\nadd-Lamp;0\r\n",
        "sep=|\nruns.jsonl:1|1\nadd-Lamp|0\n",
        "Monday, a, b, c, d, e, f\nMade by;Ann\n\nRun ID;Passed\nruns.jsonl:1;yes\nadd-Lamp;no\n",
        "Outcomes,,\n,,\nruns.jsonl:1,yes,\nadd-Lamp,no,\n",
        "run,attempts,status\nruns.jsonl:1,1,passed\nadd-Lamp,1,failed\n",
        "run,result,success\nruns.jsonl:1,0,true\nadd-Lamp,1,false\n",
        '{"file": "runs.jsonl", "success": true}\n{"id": "add-Lamp", "outcome": "failure"}\n',
        '{\n  "a/runs.jsonl": true,\n  "add-Lamp": false\n}',
    ],
)
def test_a_file_gives_each_runs_outcome(cli, text):
    Path("a").mkdir()
    Path("outcomes").write_bytes(text.encode())
    said = cli("learn", unchecked("a/runs.jsonl").parent, "--outcome", "outcomes").out
    assert "1 success, 1 failure" in said and served(cli) == ["cancel_order"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "should be success, failure or a file"),
        ("add-Lamp,maybe", "outcomes:1: should give"),
        ("add-Lamp,1\nadd-Lamp,0", "outcomes:2: an earlier line"),
        ("add-Lump,1", "no run that was read is called add-Lump"),
        ('{"id": "add-Lamp", "success": true,}', "outcomes:1: not valid JSON"),
        ("\n", "holds no outcomes"),
    ],
)
def test_a_bad_file_of_outcomes_is_named(cli, text, cause):
    if text:
        Path("outcomes").write_text(text)
    assert cause in cli("learn", unchecked(), "--outcome", "outcomes", status=1).err


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("run,failed\nadd-Lamp,yes", "outcomes:1: no column is called `outcome` or `success`, and `failed`"),
        ("Monday\nrun,exit_code\nadd-Lamp,1", "outcomes:2: no column is called"),
        ('{"run": "add-Lamp", "failed": true}', "outcomes:1: no column is called"),
        ("test,failed\nadd-Lamp,yes", "outcomes:1: this reads as headings"),
        ("test,exit_code\nadd-Lamp,1", "outcomes:1: this reads as headings"),
        ("run,status\nadd-Lamp,1", "outcomes:2: 1 under `status` may be an exit code"),
        ("add-Lamp,1,failed", "outcomes:1: it is not clear which column"),
        ("run,success,result\nadd-Lamp,1,failed", "outcomes:2: the columns `success` and `result` disagree"),
        ("id,run,outcome\n1,add-Lamp,success", "outcomes:1: exactly one column"),
    ],
)
def test_no_column_is_guessed_and_nothing_is_learned(cli, text, cause):
    Path("outcomes").write_text(text)
    assert cause in cli("learn", unchecked(), "--outcome", "outcomes", status=1).err
    assert served(cli) == []


def test_send_prints_ids_and_vouches_for_runs_that_it_sent_before(cli, kafka, tmp_path, monkeypatch):
    with Daemon("up", dir=tmp_path, kafka=kafka, topic_prefix=options_for(kafka).topic_prefix) as daemon:
        monkeypatch.setenv("AWMD_URL", daemon.url)
        first = cli("send", unchecked(), "--ids")
        ids, places = zip(*(line.split("\t") for line in first.out.splitlines()), strict=True)
        assert (ids[1], places) == ("add-Lamp", ("runs.jsonl:1", "runs.jsonl:2"))
        assert "2 runs had no outcome" in first.err
        assert cli("send", "runs.jsonl", "--ids", "--outcome", "success").out == first.out
        eventually(lambda: daemon.runs_counted() == 2 and len(served(cli)) == 2)
        assert [daemon.get(f"/v1/runs/{id}")["basis"] for id in ids] == ["check", "check"]
