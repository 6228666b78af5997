import json

import pytest

from awmd.core.model.errors import Invalid, TooLarge
from awmd.core.model.runs import MAX_RUN_BYTES
from awmd.formats import documents
from awmd.formats.body import read_body
from tests.formats.reading import lines, run

A, B = run("a"), run("b")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (json.dumps(A), [(1, "a")]),
        ("\n" + json.dumps(A, indent=2), [(2, "a")]),
        (json.dumps([A, B]), [(1, "a"), (1, "b")]),
        ("\ufeff" + lines(A, "", B).replace("\n", "\r\n"), [(1, "a"), (3, "b")]),
    ],
)
def test_a_body_is_one_run_an_array_or_lines(body, expected):
    assert [(line, found.id) for line, found in read_body(body.encode())] == expected


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (lines(A, run("b", steps=[{}])), r"^line 2: steps\[0\]\.action: Field required$"),
        (json.dumps([A, {"steps": []}]), r"^line 1, item 2: goal: Field required$"),
        (lines(A, "{oops}"), r"^line 2: not valid JSON: .* at column 2$"),
        (lines(json.dumps(A) + " oops"), r"^line 1: not valid JSON"),
        ("[" * 100_000, r"^line 1, item 1: .*limit of 200"),
        ("null", r"^line 1: the value: should be a JSON object$"),
        (" \n", "no runs"),
        ("[]", "no runs"),
    ],
    ids=lambda text: text[:30],
)
def test_a_fault_names_the_line_and_the_field(body, message):
    with pytest.raises(Invalid, match=message):
        list(read_body(body.encode()))


@pytest.mark.parametrize("start", ['{"goal": "', '{"history": "'])
def test_an_oversized_run_is_too_large(start):
    with pytest.raises(TooLarge, match=r"^line 2: "):
        list(read_body(lines(A, start + "x" * MAX_RUN_BYTES + '"}').encode()))


@pytest.mark.parametrize("body", [lines(A, B), json.dumps([A, B], indent=1)])
def test_each_run_is_parsed_once(body, monkeypatch):
    parsed, parse = [], documents.parse_json
    monkeypatch.setattr(documents, "parse_json", lambda raw: parsed.append(raw) or parse(raw))
    assert len(list(read_body(body.encode()))) == len(parsed) == 2
