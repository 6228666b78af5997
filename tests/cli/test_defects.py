"""A bug in the core, met by a command or by upkeep."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from sqlalchemy.exc import ProgrammingError
from structlog.testing import capture_logs

from awmd.core.learner import Learner
from awmd.core.model.errors import Transient
from awmd.pipeline.defects import contained
from awmd.pipeline.retention import RetentionOptions, prune
from awmd.pipeline.upkeep import end_overdue_trials
from tests.support.bugs import SECRET, break_judging, break_learning
from tests.support.runs import add_product, cancel_order, create_coupon, write_lines

LATER = datetime.now(UTC) + timedelta(60)


def test_learn_names_the_runs_goes_on_and_takes_them_after_the_fix(cli, monkeypatch):
    runs = [cancel_order(1), create_coupon("UNJUDGED"), add_product("Unlearned"), cancel_order(2)]
    write_lines(Path("runs.jsonl"), runs)
    with monkeypatch.context() as bugs, capture_logs() as logs:
        break_judging(bugs, "UNJUDGED")
        break_learning(bugs, "Unlearned")
        result = cli("learn", "runs.jsonl", status=1)
    assert [line.partition(": a bug")[0] for line in result.err.splitlines()] == [
        "runs.jsonl:2",
        "runs.jsonl:3",
    ]
    assert "Learned from 2 runs, and refused 2" in result.out
    assert "Save product" not in cli("memory", "shop").out
    assert SECRET not in f"{result.err} {logs}"
    assert "Learned from 2 runs (2 more" in cli("learn", "runs.jsonl").out


def test_learn_counts_each_run_once_where_sites_share_a_commit(cli, monkeypatch):
    cli("learn", write_lines(Path("first.jsonl"), [cancel_order(n, site=f"s{n}") for n in (1, 2)]))
    runs = [cancel_order(n + 10, site=f"s{n}") for n in (1, 2, 3)] + [add_product("Unlearned", site="s4")]
    break_learning(monkeypatch, "Unlearned")
    result = cli("learn", write_lines(Path("runs.jsonl"), runs), status=1)
    assert result.err.startswith("runs.jsonl:4: a bug")
    assert "Learned from 3 runs, and refused 1" in result.out


@pytest.mark.parametrize("error", [Transient("away"), ProgrammingError("SELECT", (), Exception("no table"))])
def test_an_error_of_the_store_is_no_defect(error):
    with pytest.raises(type(error)), contained("inducer"):
        raise error


@pytest.fixture
def one_of_two_sites_fails(app, monkeypatch):
    for site in ("failing", "sound"):
        app.learn(
            cancel_order(1, site=site, id=f"{site}-1"), cancel_order(2, site=site, id=site, success=False)
        )
        app.policy(site, release="canary")
        app.learn(add_product("Lamp", site=site, id=f"{site}-2"))
    tick = Learner.tick
    monkeypatch.setattr(
        Learner, "tick", lambda self, now: 1 / (self.site.name == "sound") and tick(self, now)
    )


@pytest.mark.usefixtures("one_of_two_sites_fails")
def test_pruning_goes_on_past_a_site_and_leaves_it_as_it_was(app):
    (defect,) = prune(app.services.editor, RetentionOptions(), LATER).defects
    assert defect.startswith("default/failing was not pruned: a bug in awmd: ZeroDivisionError")
    assert [app.store.runs.state("default", id) for id in ("failing", "sound")] == ["recorded", "expired"]


@pytest.mark.usefixtures("one_of_two_sites_fails")
def test_overdue_trials_end_on_the_other_sites(app):
    end_overdue_trials(app.services.editor, LATER)
    assert [bool(app.store.sites.get("default", site).canary) for site in ("failing", "sound")] == [
        True,
        False,
    ]
