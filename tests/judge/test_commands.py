import json

import pytest

from awmd.cli.commands import evaluate_judge, intake
from awmd.core.model.errors import Invalid, Transient
from awmd.llm.client import ModelClient
from tests.judge.changes import rewording
from tests.support.model_server import Fault, verdict
from tests.support.runs import cancel_order, write_lines

RUNS = [
    *map(cancel_order, (11, 12, 13)),
    cancel_order(14, final={"error": "Boom"}),
    cancel_order(15, success=False, claimed_success=True),
    cancel_order(16, success=False, final={"error": "Boom"}),
    cancel_order(17, success=None),
]


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setenv("AWMD_STORE", str(tmp_path / "store.db"))
    monkeypatch.setattr("awmd.telemetry.logs.configure", lambda _: None)
    return str(write_lines(tmp_path / "runs.jsonl", [*RUNS, RUNS[0]]))


@pytest.fixture
def with_model(server, monkeypatch):
    for name, value in server.environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setitem(ModelClient.ask.__kwdefaults__, "patience", 0)


def test_eval_scores_the_model_beside_always_pass_without_showing_it_the_label(
    server, with_model, path, capsys
):
    said = {
        "11": "success",
        "12": "success",
        "13": "unknown",
        "14": "success",
        "15": "success",
        "16": "failure",
    }
    server.respond = lambda request: verdict(said[request.text.split('"')[1][-2:]])

    evaluate_judge.judge([path], as_json=True)

    report = json.loads(capsys.readouterr().out)
    figures = ("precision", "recall", "successes_rejected", "abstentions", "runs_sent_to_model")
    assert {score["judge"]: [score[name] for name in figures] for score in report["scores"]} == {
        "always pass": [4 / 6, 1, 0, 0, 0],
        "not rejected by a rule": [3 / 4, 3 / 4, 1, 0, 0],
        "rules, then the claim": [0, 0, 1, 3, 0],
        "model alone": [3 / 4, 3 / 4, 0, 1, 6],
        "rules, then the model": [2 / 3, 2 / 4, 1, 1, 4],
    }
    assert report["scores"][0]["precision_interval"] == pytest.approx([0.300, 0.903], abs=0.001)
    assert (report["model_calls"], report["input_tokens"], report["output_tokens"]) == (6, 600, 120)
    assert not any("check" in request.text.replace("unchecked", "") for request in server.requests)


def test_eval_takes_a_sample_and_says_what_it_cost(server, with_model, path, capsys):
    evaluate_judge.judge([path], sample=2)

    assert "Cost: 2 calls; a run takes 100 tokens in, 20 out" in capsys.readouterr().out


def test_eval_counts_no_outage_as_a_verdict(server, with_model, path, monkeypatch):
    monkeypatch.setattr("awmd.pipeline.model_judge.model_verdict.__defaults__", (None, (), "judge", 0))
    server.outage = Fault(401)

    with pytest.raises(Transient, match="OPENAI_API_KEY"):
        evaluate_judge.judge([path])


def test_eval_refuses_runs_with_no_outcome(path, tmp_path):
    with pytest.raises(Invalid, match="no run has an outcome"):
        evaluate_judge.judge([str(write_lines(tmp_path / "bare.jsonl", RUNS[-1:]))])


def test_learn_leaves_model_induction_for_the_next_call_in_an_outage(
    server, with_model, path, tmp_path, capsys
):
    checked = [str(write_lines(tmp_path / "checked.jsonl", RUNS[:1]))]
    server.script(Fault(503))
    server.respond = rewording

    intake.learn(checked)
    assert "model induction must wait" in capsys.readouterr().err
    intake.learn(checked)
    assert "The model named and described 1 workflow." in capsys.readouterr().out
