"""The parts of the upgrade benchmark that decide its figures. No application is needed."""

import pytest

from awmd.core.model.runs import Run
from awmd.core.shared.evidence import Field, Write
from bench.upgrades.__main__ import APPLICATIONS
from bench.upgrades.application import RUNS_AFTER, RUNS_BEFORE
from bench.upgrades.comparison import Change, Recording, compare
from bench.upgrades.probing import Round
from bench.upgrades.report import History, letter, report
from bench.upgrades.turns import Turn

_ALONE = {"why_not": None, "finished": True, "checked": True}
_FIELDS = {
    "A": _ALONE,
    "H": _ALONE | {"healed": True},
    "W": _ALONE | {"wrong_changes": ["a row"]},
    "S": {"why_not": None, "stop": "missing"},
    "D": {"why_not": None, "stop": "rejected", "checked": True},
    "X": {"why_not": None, "finished": True, "succeeded": False},
    "s": {},
}
RENAMED, NEW_FIELD, WHOLE = Change(['button "Save"'], []), Change([], ["note is new"]), Change([], [])


def history(before, after, change=RENAMED):
    def turns(letters):
        return [
            Turn("a", f"Add {at}" if at % 2 else f'Add "{at}"', at % 2, **{"succeeded": True} | _FIELDS[one])
            for at, one in enumerate(letters)
        ]

    return History("a", turns(before), turns(after), change)


def recording(button="Save", page="", path="orders", **fields):
    step = {"action": "click", "role": "button", "name": button, "page": page}
    run = Run.model_validate({"site": "shop", "goal": "Save it", "steps": [step]})
    data = (one if isinstance(one, Field) else Field(name, one) for name, one in fields.items())
    return Recording(run, [Write("POST", (Field("/0", path), *data))])


@pytest.mark.parametrize("application", APPLICATIONS.values())
def test_each_kind_has_a_script_for_both_releases_and_a_new_goal_for_every_run(application):
    for kind in application.kinds:
        assert callable(getattr(application.new_scripts, kind.name))
        goals = {case.goal for case in kind.cases("taught") + kind.cases("fresh")}
        assert len(goals) == RUNS_BEFORE + RUNS_AFTER


def test_each_outcome_has_its_own_letter():
    assert "".join(map(letter, history("", "".join(_FIELDS)).after)) == "".join(_FIELDS)


@pytest.mark.parametrize(
    ("before", "after", "successes"),
    [
        ("sssAA", "HAAA", 0),
        ("sssAA", "SsAA", 2),
        ("sssAA", "HSAA", 2),
        ("sssAA", "XsAA", 1),
        ("sssAA", "SsAs", None),
        ("sssAA", "SssA", None),
        ("sssAA", "DDDD", None),
        ("sssAA", "AAWA", None),
        # The second wording is unquoted, and did not run alone before either.
        ("ssssA", "SsAs", 2),
        ("ssssA", "HsAs", 0),
        ("sssss", "sAsA", None),
    ],
)
def test_a_task_has_recovered_once_it_keeps_running_alone_in_the_wordings_that_did(before, after, successes):
    one = history(before, after)
    assert one.successes_to_recover(one.wordings_due) == successes


def test_the_figures_count_broken_tasks_and_every_wrong_change():
    histories = [
        history("sssAA", "HAAA"),
        history("ssssA", "SsAs"),
        history("sssss", "ssss"),
        history("sssAA", "SsAA", NEW_FIELD),
        history("sssWA", "AAAW", WHOLE),
    ]
    text = report("An upgrade", histories, Round({}, ["orders 4: removed"]))
    assert "done by their first replay: 1 of 3" in text
    assert "within 2 successes: 3 of 4" in text and "never ran alone: 2 of 4" in text
    assert "wrong change: 2 of 20" in text and "prober: orders 4: removed" in text


def test_a_control_is_missing_only_if_no_page_on_the_new_way_has_it():
    assert compare(recording(), recording("Create", '- button "Save all"')) == RENAMED
    assert compare(recording(), recording("Create", '- button "Save"')) == WHOLE
    assert compare(recording(), recording("SAVE: *")) == WHOLE


@pytest.mark.parametrize(
    ("new", "differences"),
    [
        ({"name": "Lamp"}, []),
        ({"name": "Lamp", "box": None}, []),
        ({"name": "Lamp", "note": ""}, ["note is new"]),
        ({"name": "lamp"}, ["name was 'Lamp', and is 'lamp'"]),
        ({}, ["name is gone"]),
        ({"name": "Lamp", "path": "items"}, ["POST /orders became POST /items"]),
    ],
)
def test_a_write_is_unchanged_if_it_sends_the_same_but_for_the_time(new, differences):
    old = recording(name="Lamp", at=Field("at", "1", seen=("now",)))
    assert compare(old, recording(**new, at=Field("at", "2", seen=("now",)))).differences == differences
