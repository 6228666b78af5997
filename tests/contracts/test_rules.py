"""The rule that the writes of a task's runs give."""

import pytest

from awmd.core.model.proposals import Source
from awmd.core.shared.contracts import misfit
from awmd.core.shared.evidence import Field, Write
from awmd.core.tasks.examples import Example
from awmd.core.tasks.lessons import Lesson
from awmd.core.tasks.rules import main_rule
from awmd.core.tasks.writes import Instance, Kind


def post(slots, **fields):
    example = Example(source=Source(run="run", basis="check", fingerprint=""), goal="Post it")
    write = Write("POST", tuple(Field(name, value, "entry") for name, value in fields.items()))
    return Instance(Lesson(example, slots), 0, write)


def test_a_value_may_be_the_name_of_a_field_that_only_some_wordings_send():
    own = post({"subject": "title"}, title="title")
    kin = [post({}, title="News"), post({}, link="/news")]
    rule = main_rule(Kind([own]), kin, lambda lessons: "all", has_every_value=True)
    assert [field.name for field in rule.fields] == ["title"]


def test_one_run_shows_that_a_renamed_field_carries_the_goals_short_number():
    runs = [
        post({"count": "8"}, size="8"),
        post({"count": "11"}, size="11"),
        post({"count": "15"}, total="15"),
    ]
    rule = main_rule(Kind(runs), [], lambda lessons: "all", has_every_value=True)

    assert not misfit(rule, post({}, total="16").write, {"count": "16"})
    assert misfit(rule, post({}, total="15").write, {"count": "16"})


SERVED, BY_SCRIPT = ("loaded", "markup"), ("loaded",)
ONE_TIME, TWO_TIMES = ("20270104100828",) * 2, ("2027-01-04T10:08:28Z", "2027-01-04T10:09:02Z")


def takes_an_old_time(method, kind, seen, taught, *, were_recent=True):
    def write(value, seen):
        return Write(method, (Field("changed", value, kind, seen),))

    lesson = post({}).lesson
    writes = [write(value, (*seen, *["now"] * were_recent)) for value in taught]
    kind_of_write = Kind([Instance(Lesson(lesson.example, {}), 0, one) for one in writes])
    rule = main_rule(kind_of_write, [], lambda lessons: "all", has_every_value=True)
    assert misfit(rule, write("20190312080000", ()), {})
    return not misfit(rule, write("20190312080000", seen), {})


@pytest.mark.parametrize("taught", [ONE_TIME, TWO_TIMES])
@pytest.mark.parametrize(
    ("method", "kind", "seen", "is_the_records"),
    [
        ("POST", "hidden", SERVED, True),
        ("PUT", "", ("record",), True),
        ("PUT", "entry", SERVED, True),
        ("POST", "entry", SERVED, False),
        ("POST", "hidden", BY_SCRIPT, False),
    ],
)
def test_a_records_own_time_may_be_old_though_the_taught_ones_were_recent(
    method, kind, seen, is_the_records, taught
):
    assert takes_an_old_time(method, kind, seen, taught) == is_the_records


def test_records_that_were_made_together_share_a_time_that_others_do_not_have():
    assert takes_an_old_time("POST", "hidden", SERVED, ONE_TIME, were_recent=False)
