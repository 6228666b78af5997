"""The parts of the replay benchmark that decide its figures. No application is needed."""

import sqlite3
from collections import Counter

from bench.replay import cache
from bench.replay.__main__ import APPLICATIONS
from bench.replay.tables import Noise, Tables, beyond
from bench.replay.tasks import Case, near_misses, worded
from tests.support.runs import step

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
    for application in APPLICATIONS.values():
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
