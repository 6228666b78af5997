"""How the benchmark of claims scores the runs that it has kept."""

import json

from bench.replay import claims
from bench.replay.ledger import Ledger


def test_kept_runs_are_scored_against_the_tables(tmp_path, monkeypatch):
    monkeypatch.setattr(Ledger, "kinds", [kind for kind in Ledger.kinds if kind.name == "delete_invoice"])
    claims.record("ledger", file := tmp_path / "ledger.jsonl")
    lines = file.read_text().splitlines()
    assert list(claims.score(lines))[3:] == [
        "false, wrong record: 0 of 1 counted",
        "true, right: 2 of 2 counted",
        "precision: 2 of the 2 claims that counted as checked were true",
    ]
    mislabelled = json.dumps(json.loads(lines[0]) | {"is_true": False})
    assert list(claims.score([*lines, mislabelled]))[-1].startswith("precision: 2 of the 3 ")
