import gzip
import io
import json
import lzma
import sys
import tracemalloc

import pytest

from awmd.core.model.runs import MAX_RUN_BYTES, Run
from awmd.formats.files import Defaults, Skipped, read_runs, total_bytes
from tests.formats.reading import faults, ids, lines, read, run, runs, sample
from tests.support.corpus import corpus_file

A, B, C = run("a"), run("b"), run("c")
MIB = 1024 * 1024
SAVED_AS = {
    "lines": lines(A, B),
    "no last newline": lines(A, B).rstrip(),
    "bom, crlf and blank lines": "\ufeff" + lines("", A, " ", B, "").replace("\n", "\r\n"),
    "two files with a bom, joined": f"\ufeff{lines(A)}\ufeff{lines(B)}",
    "lines with commas": lines(A, B).replace("\n", ",\n"),
    "one line": json.dumps(A) + json.dumps(B),
    "array": json.dumps([A, B]),
    "pretty array": "\ufeff" + json.dumps([A, B], indent=2),
    "array with an item a line": f"[\n{json.dumps(A)},\n{json.dumps(B)}\n]",
    "pretty objects": lines(json.dumps(A, indent=2), json.dumps(B, indent="\t")),
    "pretty with no indent": lines(json.dumps(A, indent=0), B),
    "a step a line": lines(json.dumps(A).replace('{"action', '\n{"action').replace("}]}", "}\n]}"), B),
    "capitals": lines({key.upper(): value for key, value in A.items()}, B),
    "gzip": gzip.compress(lines(A).encode()) + gzip.compress(lines(B).encode()),
    "xz": lzma.compress(lines(A, B).encode()),
}


@pytest.fixture
def file(tmp_path):
    return tmp_path / "runs.jsonl"


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_gives_the_same_runs_however_it_was_saved(file, form):
    items = read(file, SAVED_AS[form])
    assert (runs(items), faults(items)) == ([Run(**A), Run(**B)], [])


def test_a_dash_reads_standard_input_even_compressed(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(SAVED_AS["gzip"])))
    assert [item.where for item in read_runs(["-"], Defaults())] == ["stdin:1", "stdin:2"]
    assert total_bytes(["-"]) is None


@pytest.mark.parametrize("place", [0, 1, 2])
@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        ("# exported on Friday", "such as a comment"),
        ("[2026-12-25] exported", "not valid JSON"),
        ('{"goal": "cut in a stri', "not valid JSON"),
        ('{"goal": "cut", "steps": [', "not valid JSON"),
        ('{"goal": "x, "steps": []}', "not valid JSON"),
        ("{'goal': 'Python'}", "not valid JSON"),
        ("{", "not valid JSON"),
        ("42", "not a JSON object"),
        ("[1, 2]", "not a JSON object"),
        ('{"note": 1}', "steps: missing"),
        ('{"a":' * 300 + "1" + "}" * 300, "limit of 200"),
        (run("x", steps=[{"target": {}}]), "steps[0].action"),
        (run("x", steps=[{"action": "click"}] * 1001), "at most 1000"),
        (run("x", site=None), "--site"),
        (run("x", goal=" "), "--goal"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_line_is_named_and_costs_only_itself(file, bad, reason, place):
    values = [A, B]
    values.insert(place, bad)
    items = read(file, lines(*values))
    (fault,) = faults(items)
    assert ids(items) == ["a", "b"]
    assert fault.startswith(f"runs.jsonl:{place + 1}: ")
    assert reason in fault


def test_a_line_in_another_encoding_is_named(file):
    items = read(file, lines(A).encode("latin-1") + lines(B).encode())
    assert ids(items) == ["b"]
    assert faults(items) == ["runs.jsonl:1: not UTF-8 text: save the file as UTF-8"]


def test_a_file_in_utf_16_is_one_fault_that_names_the_cause(file):
    assert faults(read(file, lines(A, B).encode("utf-16"))) == [
        "runs.jsonl: not UTF-8 text: save the file as UTF-8"
    ]


def test_a_bad_item_of_an_array_is_named_by_line_and_place(file):
    items = read(file, f'[\n{json.dumps(A)},\n{{"goal": oops}},\n7, {json.dumps(B)}]')
    assert ids(items) == ["a", "b"]
    assert [fault.split(": ")[0] for fault in faults(items)] == [
        "runs.jsonl:3 (item 2)",
        "runs.jsonl:4 (item 3)",
    ]


def test_a_fault_in_a_pretty_run_names_its_line_in_the_file(file):
    items = read(file, lines(A, json.dumps(B, indent=2).replace('"shop"', "shop"), C))
    assert ids(items) == ["a", "c"]
    assert faults(items) == ["runs.jsonl:2: not valid JSON: expected value at line 4 column 11"]


def test_an_array_that_is_cut_short_keeps_its_whole_items(file):
    items = read(file, json.dumps([A, B, C])[:-30])
    assert ids(items) == ["a", "b"]
    assert "cut short" in faults(items)[-1]


@pytest.mark.parametrize("compress", [gzip.compress, lzma.compress])
def test_an_archive_that_is_cut_short_keeps_the_runs_before_the_cut(file, compress):
    packed = compress(lines(*(run(str(number**7)) for number in range(2000))).encode())
    items = read(file, packed[: len(packed) // 2])
    assert 500 < len(ids(items)) < 2000
    assert faults(items) == ["runs.jsonl: the archive is cut short"]


def test_a_missing_file_is_a_fault_and_the_next_is_read(tmp_path, file):
    file.write_text(lines(A))
    items = list(read_runs([str(tmp_path / "gone"), str(file)], Defaults()))
    assert (faults(items), ids(items)) == (["gone: no such file or directory"], ["a"])


def test_a_run_at_the_limit_is_read_and_one_byte_more_is_refused(file):
    def of_size(name, size):
        return json.dumps(run(name, pad="x" * (size - len(json.dumps(run(name, pad=""))))))

    items = read(file, lines(of_size("a", MAX_RUN_BYTES), of_size("b", MAX_RUN_BYTES + 1), C))
    assert ids(items) == ["a", "c"]
    assert faults(items) == ["runs.jsonl:2: the run is 16,777,217 bytes, and the limit is 16,777,216"]


def test_an_array_on_one_line_may_be_larger_than_a_run(file):
    many = [run(str(number), pad='\\"' * (MIB + number)) for number in range(9)]
    assert ids(read(file, many)) == list("012345678")


def with_a_long_value(mebibytes):
    filler = gzip.compress(b"x" * MIB) * mebibytes
    return gzip.compress(lines(A).encode() + b'{"goal": "') + filler + gzip.compress(lines('"}', B).encode())


@pytest.mark.parametrize(
    ("mebibytes", "found", "reason"), [(120, "ab", "the limit is"), (10_000, "a", "stopped")]
)
def test_an_oversized_line_is_refused_without_being_held(file, mebibytes, found, reason):
    file.write_bytes(with_a_long_value(mebibytes))
    tracemalloc.start()
    items = read(file)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    (fault,) = faults(items)
    assert ids(items) == list(found)
    assert reason in fault
    assert peak < 6 * MAX_RUN_BYTES


@pytest.mark.parametrize("filler", [b"{}\n", b"x\n", b'{"role": "user"}\n'])
def test_an_archive_of_endless_small_values_is_given_up(file, filler):
    items = read(file, gzip.compress(lines(A).encode()) + gzip.compress(filler * 100_000) * 1000)
    assert ids(items) == ["a"]
    assert "reading stopped" in faults(items)[-1]


def test_defaults_supply_only_what_a_run_lacks(file):
    bare = {"steps": A["steps"]}
    found = runs(read(file, lines(run("a", namespace="eu"), bare), site="desk", goal="Help", namespace="us"))
    assert [(r.site, r.goal, r.namespace) for r in found] == [
        ("shop", "Öffne a", "eu"),
        ("desk", "Help", "us"),
    ]


def test_a_url_stands_in_for_a_site(file):
    assert ids(read(file, run("a", site=None, final={"url": "https://shop.example/"}))) == ["a"]


def test_a_folder_is_read_by_content_and_other_files_are_skipped(tmp_path):
    (tmp_path / "deep").mkdir()
    (tmp_path / "deep" / "loop").symlink_to(tmp_path)
    contents = {
        "b.json.gz": gzip.compress(lines(B).encode()),
        "deep/no-suffix": lines(C).encode(),
        "a.jsonl": lines(A).encode(),
        ".hidden.json": lines(run("hidden")).encode(),
        "broken.json": b'{"history": [',
        "chat.json": b'[{"role": "user", "content": "Hello"}]',
        "ci.json": b'{"steps": [{"run": "make"}]}',
        "package.json": b'{"name": "app", "type": "module"}',
        "notes.txt": b"[a] note",
        "shot.png": b"\x89PNG\r\n",
    }
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
    items = read(tmp_path)
    skipped = [item.where.rpartition("/")[2] for item in items if isinstance(item, Skipped)]
    assert ids(items) == ["a", "b", "c"]
    assert skipped == ["chat.json", "ci.json", "notes.txt", "package.json", "shot.png"]
    assert [fault.split(":")[0] for fault in faults(items)] == ["broken.json"]


@pytest.mark.parametrize("content", ["", "[]", '{"name": "app"}', "prose\n" * 500, b"\x80\x04K\x01."])
def test_a_named_file_that_holds_no_runs_is_one_fault(file, content):
    assert len(faults(read(file, content))) == 1


def test_a_folder_that_holds_no_runs_is_a_fault(tmp_path):
    assert faults(read(tmp_path)) == [
        f"{tmp_path.name}: the folder holds no runs (files of workflows go to `awmd import`)"
    ]


def test_progress_adds_up_to_the_size_on_disk(tmp_path):
    (tmp_path / "a.xz").write_bytes(SAVED_AS["xz"])
    (tmp_path / "b.json").write_text(json.dumps(sample("browser-use.json")))
    (tmp_path / "c.png").write_bytes(bytes(MIB))
    sizes = []
    assert len(runs(read_runs([str(tmp_path)], Defaults(), sizes.append))) == 3
    assert (
        sum(sizes) == total_bytes([str(tmp_path)]) == sum(path.stat().st_size for path in tmp_path.iterdir())
    )


def test_every_webarena_run_is_read():
    items = read(corpus_file("webarena.jsonl.xz"))
    assert (len(runs(items)), faults(items)) == (458, [])


def test_a_pretty_run_that_is_cut_off_costs_only_itself(file):
    items = read(file, lines(json.dumps(A, indent=2)[:-20], json.dumps(B, indent=2), json.dumps(C, indent=2)))
    assert (ids(items), len(faults(items))) == (["b", "c"], 1)
