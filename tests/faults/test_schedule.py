"""The short form of `python -m bench.faults`, and that each of its checks can fail."""

import asyncio
import copy
from dataclasses import replace

import pytest

from bench.faults import checker
from bench.faults.faults import BY_NAME
from bench.faults.journal import Reading
from bench.faults.remains import Span
from bench.faults.schedule import SHORT, every_fault
from bench.faults.trial import run_trial

pytestmark = pytest.mark.timeout(900)


@pytest.fixture(scope="module")
def trial(tmp_path_factory):
    return asyncio.run(run_trial(SHORT, tmp_path_factory.mktemp("fault-logs")))


def test_every_promise_holds_through_the_faults(trial):
    journal, remains = trial
    assert checker.check(journal, remains) == {promise: [] for promise in checker.PROMISES}
    assert sum(site.counted for site in remains.sites.values()) == len(journal.accepted) >= SHORT.runs
    assert remains.judged_messages > len(journal.accepted)
    assert len(journal.rounds) == len(journal.rollbacks) == len(SHORT.rounds)
    assert journal.malformed and journal.counts["runs in aborted transactions"]
    assert journal.counts["memory served stale"]
    assert any(one.pitfalls for readings in journal.readings.values() for one in readings)


def lose_a_run(journal, remains, site):
    site.verdicts.popitem()
    site.counted -= 1


def count_a_run_twice(journal, remains, site):
    site.counted += 1


def count_an_aborted_run(journal, remains, site):
    site.verdicts["aborted-1"] = "success"
    site.counted += 1


def drop_a_dead_letter(journal, remains, site):
    del remains.dead_letters[min(journal.malformed)]


def drop_a_version(journal, remains, site):
    del site.versions[2]


def commit_half_a_version(journal, remains, site):
    site.spans.pop()


def serve_half_a_version(journal, remains, site):
    journal.readings["api"] = [
        Reading(journal.rollbacks[0].site, 2, frozenset([site.spans[0].revision, "x"]))
    ]


def serve_another_versions_pitfall(journal, remains, site):
    revisions = frozenset(site.revisions_at(2))
    journal.readings["api"] = [Reading(journal.rollbacks[0].site, 2, revisions, frozenset(["x"]))]


def serve_an_older_version(journal, remains, site):
    name = journal.rollbacks[0].site
    journal.readings["api"] = [Reading(name, n, frozenset(site.revisions_at(n))) for n in (2, 1)]


def drop_an_event(journal, remains, site):
    del remains.published[journal.rollbacks[0].site, 1]


def undo_a_rollback(journal, remains, site):
    version = journal.rollbacks[0].version
    removed = min(site.revisions_at(version - 1) - site.revisions_at(version))
    site.spans.append(Span("back", removed, version + 1, version + 2))


def lose_a_rollback(journal, remains, site):
    journal.rollbacks[0] = replace(journal.rollbacks[0], version=2)


@pytest.mark.parametrize(
    ("damage", "check"),
    [
        (lose_a_run, checker.counted_once),
        (count_a_run_twice, checker.counted_once),
        (count_an_aborted_run, checker.counted_once),
        (drop_a_dead_letter, checker.counted_once),
        (drop_a_version, checker.unbroken_chains),
        (commit_half_a_version, checker.unbroken_chains),
        (serve_half_a_version, checker.whole_versions),
        (serve_another_versions_pitfall, checker.whole_versions),
        (serve_an_older_version, checker.whole_versions),
        (drop_an_event, checker.events_published),
        (undo_a_rollback, checker.rollbacks_hold),
        (lose_a_rollback, checker.rollbacks_hold),
    ],
)
def test_the_checker_finds_damage(trial, damage, check):
    journal, remains = copy.deepcopy(trial)
    damage(journal, remains, remains.sites[journal.rollbacks[0].site])
    assert set(check(journal, remains)) > set(check(*trial))


def test_a_seed_fixes_the_schedule_and_every_fault_is_in_it():
    assert every_fault(1) == every_fault(1) != every_fault(2)
    assert {name for faults in every_fault(2) for name in faults} == BY_NAME.keys()
