"""The rule for a write that several wordings of a task make."""

from awmd.core.model.proposals import Source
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
