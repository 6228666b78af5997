"""The parts of the replay benchmark that decide its figures. No application needs installing."""

import re
import sqlite3
from collections import Counter
from dataclasses import replace

from bench.replay import cache
from bench.replay.application import application_named, application_names
from bench.replay.hand import Hand
from bench.replay.ledger import Ledger
from bench.replay.manner import ROUTES, manner_of
from bench.replay.references import References
from bench.replay.report import report
from bench.replay.stage import staged
from bench.replay.tables import Noise, Tables, beyond
from bench.replay.tampering import tampered_goals
from bench.replay.tasks import Case, near_misses, worded
from bench.replay.teaching import first_runs
from bench.replay.trial import Trial
from bench.replay.trials import Arm, run_trial
from tests.support.runs import step

APPLICATIONS = {name: application_named(name) for name in application_names()}
LOG_TIME = next(kind for kind in APPLICATIONS["redmine"].kinds if kind.name == "log_time")


def tables(*changes):
    database = sqlite3.connect(":memory:")
    database.executescript(
        """CREATE TABLE notes (id INTEGER PRIMARY KEY, text, updated_on); CREATE TABLE sessions (token);
        INSERT INTO notes VALUES (1, 'one', 0), (2, 'two', 0);"""
        + ";".join(changes)
    )
    return Tables(database, Noise(tables="sessions", columns="updated_on", rows={"notes": "text = 'draft'"}))


def taught(goal, inputs, *steps, task="log_time", **final):
    fields = {"id": goal, "goal": goal, "task": task, "inputs": inputs, "steps": steps, "final": final}
    return {**fields, "outcome": {"success": True}}


def test_there_are_two_hundred_near_misses_and_none_is_a_real_goal():
    sorts = Counter()
    for application in filter(lambda application: application.is_real, APPLICATIONS.values()):
        real = {
            case.goal for kind in application.kinds for case in kind.cases("taught") + kind.cases("fresh")
        }
        assert len(real) == 7 * len(application.kinds) >= 7 * 6
        near = {
            c.goal: c.sort
            for c in near_misses(application.kinds, application.untrue, application.near_miss_count)
        }
        assert not real & set(near)
        sorts.update(near.values())
    assert sorts.total() >= 200
    assert min(sorts[sort] for sort in ("opposite", "condition", "missing")) >= 50


def test_a_wording_spells_out_a_list_and_drops_an_absent_input():
    wording = "Invite {people}[ to {room}]"
    assert worded(wording, {"people": ["Ann", "Bo", "Cy"]}) == "Invite Ann, Bo and Cy"
    assert worded(wording, {"people": ["Ann"], "room": "Hall"}) == "Invite Ann to Hall"


def test_changes_are_all_but_the_noise():
    after = tables(
        "UPDATE notes SET text = 'uno', updated_on = 5 WHERE id = 1",
        "DELETE FROM notes WHERE id = 2",
        "INSERT INTO notes VALUES (7, 'seven', 5), (8, 'draft', 5)",
        "INSERT INTO sessions VALUES ('abc')",
    )
    assert after.changes_since(tables()) == [
        "notes 1: text from 'one' to 'uno'",
        "notes: added {'text': 'seven'}",
        "notes 2: removed",
    ]


def test_a_right_change_made_twice_is_one_too_many():
    add = "INSERT INTO notes (text) VALUES ('new')"
    once, twice = (tables(*[add] * times).changes_since(tables()) for times in (1, 2))
    assert beyond(twice, once) == once
    assert beyond(once, twice) == []


def test_the_cache_substitutes_whole_values_all_at_once():
    steps = step("fill", "textbox", "Hours", "/", "4"), step("click", "link", "#14 of 2024", "/")
    run = taught("Log 4 on 14", {"hours": "4", "issue": "14"}, *steps)
    entry = cache.look_up([run], Case(LOG_TIME, "fresh", "Log 14 on 9", {"hours": "14", "issue": "9"}))
    fill, click = entry.workflow().steps
    assert (fill.value, click.target.name) == ("14", "#9 of 2024")


def test_the_cache_takes_the_nearest_goal_for_a_near_miss():
    runs = [taught("Lock ann", {"login": "ann"}, task="lock"), taught("Email of bo", {"login": "bo"})]
    assert cache.look_up(runs, Case(LOG_TIME, "opposite", "Unlock cy", {"login": "cy"})).run["task"] == "lock"


def test_the_cache_reads_an_answer_where_it_stood_before():
    page = '- text: "Added by"\n- link "{}"\n- text: "Assignee:"\n- link "{}"\n'
    run = taught("Who has 3?", {"issue": "3"}, answer="Ann Lee", page=page.format("Bo", "Ann Lee"))
    assert cache.Entry(run, {"issue": "5"}).answer_on(page.format("Ann Lee", "Cy Diaz")) == "Cy Diaz"


def test_the_cache_substitutes_into_an_address_and_spares_its_host():
    went = {"action": "goto", "value": "http://127.0.0.1:8000/web-shop/1?q=Web+Shop&title=Web_Shop"}
    run = taught("Open 1 of Web Shop", {"issue": "1", "project": "Web Shop"}, went)
    (goto,) = cache.Entry(run, {"issue": "7", "project": "Help Desk"}).workflow().steps
    assert goto.value == "http://127.0.0.1:8000/help-desk/7?q=Help+Desk&title=Help_Desk"


def test_three_taught_runs_take_three_routes_and_have_each_habit_once():
    for kind in APPLICATIONS["redmine"].kinds:
        manners = [manner_of(kind.name, number) for number in range(3)]
        assert {manner.route for manner in manners} == set(ROUTES)
        for habit in ("enter", "detour", "slip"):
            assert sum(bool(getattr(manner, habit)) for manner in manners) == 1


def test_fewer_taught_runs_are_the_first_of_each_kind():
    runs = [taught(f"{task}{number}", {}, task=task) for task in "ab" for number in range(3)]
    assert [run["goal"] for run in first_runs(runs, 2)] == ["a0", "a1", "b0", "b1"]


def test_the_report_counts_refusals_wrong_answers_and_tampering_that_never_fired():
    trial = Trial("wording", 3, "ask", "fresh", "Who?")
    tampered = replace(trial, sort="tampered", tamper="id when sent")
    trials = [
        replace(trial, finished=True, checked=True),
        replace(trial, finished=True, answer="Bo"),
        replace(trial, reason="refused"),
        replace(trial, why_not="one run"),
        replace(tampered, finished=True, checked=True),
        replace(tampered, tampered=["id"], reason="refused"),
        replace(tampered, tampered=["id"], reason="error", wrong_changes=["notes 2: removed"]),
    ]
    figures = dict(re.findall(r"\| (.+?) +\| (\d+ of \d+)", report("site", trials)))
    assert figures["done with no model"] == figures["wrong answers"] == "1 of 4"
    assert figures["right writes refused, of those run"] == figures["the tampering never fired"] == "1 of 3"
    assert figures["it fired: a wrong write reached the server"] == "1 of 2"


def test_every_kind_of_tampering_makes_a_plain_script_write_wrongly(tmp_path):
    def plan(case):
        def attempt(page, trial):
            case.kind.script(Hand(page), **case.inputs)
            trial.finished = True

        return attempt

    goals = {str(tamper): (case, tamper) for case, tamper in tampered_goals(Ledger, 50)}
    assert len(goals) == 10
    with staged(Ledger) as stage:
        references, arm = References(stage, tmp_path / "changes.json", False), Arm("cache", 3, plan)
        for case, tamper in goals.values():
            trial = run_trial(stage, references, arm, case, tamper)
            assert trial.tampered and trial.wrong_changes, trial
        assert run_trial(stage, references, arm, case, None).succeeded
