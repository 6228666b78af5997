"""The parts of the upgrade benchmark that decide its figures. No application is needed."""

import pytest

from bench.upgrades.__main__ import APPLICATIONS
from bench.upgrades.application import RUNS_AFTER, RUNS_BEFORE
from bench.upgrades.report import history_of, report
from bench.upgrades.turns import Turn

_FIELDS = {
    "A": {"why_not": None, "finished": True, "checked": True},
    "S": {"why_not": None, "stop": "missing"},
    "s": {},
    "W": {"why_not": None, "finished": True, "checked": True, "wrong_changes": ["a row"]},
}


def turns(kind, letters):
    return [Turn(kind, "goal", f"w-{kind}", succeeded=True, **_FIELDS[letter]) for letter in letters]


def event(kind, task):
    return {"kind": kind, "details": {"workflow": f"w-{task}"}}


@pytest.mark.parametrize("application", APPLICATIONS.values())
def test_each_kind_has_a_script_for_both_releases_and_a_new_goal_for_every_run(application):
    for kind in application.kinds:
        assert callable(getattr(application.new_scripts, kind.name))
        goals = {case.goal for case in kind.cases("taught") + kind.cases("fresh")}
        assert len(goals) == RUNS_BEFORE + RUNS_AFTER


@pytest.mark.parametrize(
    ("letters", "in_vain", "successes"),
    [("SsssAAA", 0, 4), ("SSsAsAA", 1, 5), ("SsssSss", 1, None), ("sWAAAAA", 0, 2), ("SsssssA", 0, None)],
)
def test_a_task_has_recovered_once_it_runs_alone_in_both_wordings(letters, in_vain, successes):
    history = history_of("a", turns("a", "sssAA"), turns("a", letters), is_broken=True)
    assert (history.replays_in_vain, history.successes_to_recover) == (in_vain, successes)


def test_a_finding_counts_by_the_tasks_own_runs_whichever_run_led_to_it():
    before = turns("a", "AA") + turns("b", "AA")
    after = [turn for pair in zip(turns("a", "SsA"), turns("b", "AWA"), strict=True) for turn in pair]
    after[3].events = [event("drift", "a"), event("retired", "b")]
    histories = [history_of("a", before, after, True), history_of("b", before, after, False)]
    assert [history.runs_until("drift") for history in histories] == [2, None]
    text = report("An upgrade", histories)
    assert "Replays that made a wrong change: 1" in text and "Unaffected tasks retired: 1 of 1" in text
