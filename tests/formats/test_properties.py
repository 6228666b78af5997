"""Seeded property tests: whatever a file holds, good runs come through and nothing crashes."""

import contextlib
import copy
import json
from io import BytesIO

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from awmd.core.model.errors import Invalid
from awmd.core.model.runs import Target, parse_run
from awmd.core.model.steps import WorkflowStep
from awmd.core.model.workflows import Workflow
from awmd.core.text import slots
from awmd.formats import documents
from awmd.formats.body import read_body
from awmd.formats.exchange import export_workflows, import_workflows
from tests.formats.reading import SAMPLES, faults, ids, lines, read, run, runs, sample

seeded = settings(
    derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
MARKS = [
    '"',
    "\\",
    "{",
    "}",
    "[",
    "]",
    ",",
    "\n",
    "'",
    " -> CLICK",
    "</action>",
    "<think>",
    "#",
    "é",
    "\u2028",
    "a",
]
texts = st.lists(st.sampled_from(MARKS), max_size=8).map("".join) | st.text(max_size=8)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=6,
)
SOURCES = {path.name: sample(path.name) for path in sorted(SAMPLES.glob("*.json*"))} | {
    "mind2web": [
        {"id": "1", "website": "air", "confirmed_task": "Fly", "action_reprs": ["[a]  b -> TYPE: c"]}
    ],
    "run": run("a", outcome={"success": True}, started_at="2026-12-25T10:00:00Z"),
}


def places(value):
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    return [place for key in keys for place in [(value, key), *places(value[key])]]


@seeded
@given(
    st.lists(st.dictionaries(texts, values, max_size=3), max_size=4),
    st.sampled_from([None, 0, 2, "\t"]),
    st.booleans(),
    st.integers(8, 60),
)
def test_values_are_cut_where_they_end_wherever_a_read_stops(monkeypatch, objects, indent, as_array, piece):
    monkeypatch.setattr(documents, "_PIECE_BYTES", piece)
    parts = [objects] if as_array else objects
    text = lines(*(json.dumps(part, indent=indent, ensure_ascii=False) for part in parts))
    found = list(documents.read_documents(BytesIO(text.encode())))
    assert [(document.error, document.value) for document in found] == [(None, value) for value in objects]


@seeded
@given(st.lists(st.none() | st.integers(1, len(json.dumps(run("0"))) - 1), min_size=1, max_size=8))
def test_lines_cut_off_anywhere_are_named_and_cost_no_other_line(tmp_path, cuts):
    items = read(tmp_path / "f", lines(*(json.dumps(run(str(n)))[:cut] for n, cut in enumerate(cuts))))
    assert ids(items) == [str(n) for n, cut in enumerate(cuts) if cut is None]
    named = {int(fault.split(":")[1]) for fault in faults(items)}
    bad = {number for number, cut in enumerate(cuts, start=1) if cut}
    # Two cut lines in a row can read as one pretty-printed value, and are then named by the first.
    assert {number for number in bad if number - 1 not in bad} <= named <= bad


@seeded
@given(st.binary(max_size=60) | texts.map(str.encode), st.sampled_from([b"", b"\x1f\x8b", b"\xfd7zXZ\x00"]))
def test_any_bytes_are_a_fault_of_one_line(tmp_path, content, start):
    found = faults(read(tmp_path / "f", start + content))
    assert found
    assert not any("\n" in fault for fault in found)
    with pytest.raises(Invalid):
        list(read_body(start + content))


@pytest.mark.parametrize("name", SOURCES)
@seeded
@given(data=st.data())
def test_a_damaged_source_gives_valid_runs_with_stable_ids_or_a_fault(tmp_path, name, data):
    source = copy.deepcopy(SOURCES[name])
    spots = places(source)
    for spot in data.draw(st.lists(st.sampled_from(range(len(spots))), min_size=1, max_size=4)):
        parent, key = spots[spot]
        parent[key] = data.draw(values)
    items = read(tmp_path / "f", source)
    assert items
    assert [parse_run(found.to_json()) for found in runs(items)] == runs(items)
    assert ids(read(tmp_path / "g", json.dumps(source, indent=2, sort_keys=True))) == ids(items)


templates = st.lists(texts.map(slots.escape) | st.just("{slot}"), max_size=3).map("".join)
steps = st.builds(
    WorkflowStep,
    action=st.sampled_from(["click", "fill", "select", "press", "goto", "back", "own_verb"]),
    target=st.builds(
        Target, role=st.sampled_from(["link", ""]), name=templates, context=st.none() | st.just("row")
    ),
    value=st.none() | templates,
    reasoning=st.none() | texts,
)
workflows = st.builds(
    Workflow, id=st.just("a"), name=texts, description=texts, steps=st.lists(steps, min_size=1, max_size=3)
)


@seeded
@given(workflows)
def test_exported_workflows_come_back_with_their_steps_and_slots(workflow):
    def again(form):
        (text,) = export_workflows([workflow], "shop", form).values()
        (found,) = import_workflows(text)
        return found

    assert again("json") == workflow.revised(origin="import")
    assert [(s.action, s.target, s.value) for s in again("webarena").steps] == [
        (s.action, s.target, s.value) for s in workflow.steps
    ]
    assert [(s.action, s.parameters) for s in again("mind2web").steps] == [
        (s.action, s.parameters) for s in workflow.steps
    ]


@seeded
@given(workflows, st.sampled_from(["json", "webarena", "mind2web"]), st.data())
def test_a_damaged_workflow_file_is_imported_or_refused(workflow, form, data):
    (text,) = export_workflows([workflow], "shop", form).values()
    at = data.draw(st.integers(0, len(text)))
    with contextlib.suppress(Invalid):
        found = import_workflows(text[:at] + data.draw(texts) + text[at + data.draw(st.integers(0, 9)) :])
        assert all(each.steps and each.revision and each.origin == "import" for each in found)
