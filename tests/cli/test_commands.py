import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

from awmd.cli.flags import moment
from awmd.core.model.errors import Invalid
from tests.support.daemon import awmd, free_port
from tests.support.replays import taught
from tests.support.runs import add_product, cancel_order, with_pages, write_lines


@pytest.fixture
def shop(cli):
    cli("learn", write_lines(Path("runs.jsonl"), [cancel_order(1), add_product("Lamp")]))
    return cli


def test_learn_keeps_the_good_runs_and_names_each_bad_line(cli):
    lines = [
        json.dumps(cancel_order(1)),
        "{broken",
        '{"site": "shop", "steps": []}',
        json.dumps(cancel_order(2)),
    ]
    Path("runs.jsonl").write_text("\n".join(lines))
    result = cli("learn", "runs.jsonl", status=1)
    assert [line.partition(": ")[0] for line in result.err.splitlines()] == ["runs.jsonl:2", "runs.jsonl:3"]
    assert "Learned from 2 runs, and refused 2" in result.out
    assert "(2 more were known already)" in cli("learn", "runs.jsonl", status=1).out


def test_learn_reads_standard_input(tmp_path):
    store = tmp_path / "store.db"
    assert awmd("learn", "-", "--site", "a", input=json.dumps(cancel_order(1, site=None)), store=store).stdout
    assert json.loads(awmd("sites", "--json", store=store).stdout)["sites"][0]["site"] == "a"


def test_an_operator_finds_a_change_and_undoes_it(shop):
    assert "shop" in shop("sites").out
    assert "2 stable" in shop("versions", "shop").out
    assert '+   4. click button "Save product"' in shop("diff", "shop", 1, 2).out
    assert "Undo: --to 2" in shop("rollback", "shop", "--to", 1, "--reason", "bad form").out
    assert "Save product" not in shop("memory", "shop").out
    assert "bad form" in shop("blocks", "shop").out
    assert json.loads(shop("events", "--kind", "rollback", "--json").out)["events"][0]["actor"].startswith(
        "cli:"
    )
    shop("unblock", "shop", "--all")
    assert "Save product" in shop("memory", "SHOP", "--goal", 'Add a product called "Desk"').out


def test_the_list_of_events_says_what_a_finding_found(cli):
    def cancelled(number):
        document = json.dumps(with_pages(cancel_order(number)))
        return json.loads(document.replace("Search", "Look up") if number > 110 else document)

    cli("learn", write_lines(Path("runs.jsonl"), map(cancelled, range(100, 125))))
    assert 'Found: button "Look up"' in " ".join(cli("events", "shop", "--kind", "drift").out.split())


def test_a_workflow_is_edited_through_a_file(shop):
    id = json.loads(shop("memory", "shop", "--goal", "Cancel order 7", "--json").out)["workflows"][0]["id"]
    shown = shop("workflow", "show", "shop", id, "--json").out
    Path("edited.json").write_text("\ufeff" + shown.replace('"Search"', '"Look up"'), newline="\r\n")
    shop("workflow", "edit", "shop", id, "edited.json")
    assert '"Look up"' in shop("workflow", "show", "shop", id).out
    shop("workflow", "disable", "shop", id)
    assert id not in shop("workflow", "list", "shop").out


@pytest.mark.parametrize("format", ["json", "webarena", "mind2web"])
def test_an_export_imports(shop, format):
    Path("exported").write_text(shop("export", "shop", "--format", format).out)
    assert "Imported 2 workflows" in shop("import", "copy", "exported").out
    assert "Save product" in shop("memory", "copy").out


def test_a_skill_is_a_folder_of_two_files(shop):
    shop("export", "shop", "--format", "skill", "--out", "shop-workflows")
    assert {path.name for path in Path("shop-workflows").iterdir()} == {"SKILL.md", "workflows.md"}


def test_switches_aliases_outcomes_and_forgetting(shop):
    shop("policy", "shop", "off=True")
    assert "switched off" in shop("memory", "shop").out
    shop("policy", "shop", "off=no")
    shop("alias", "*.shop.example", "shop")
    assert "Save product" in shop("memory", "https://eu.shop.example/orders").out
    shop("outcome", "add-Lamp", "--failure")
    assert json.loads(shop("run", "add-Lamp").out)["verdict"] == "failure"
    early = shop("outcome", "add-Lump", "--success")
    assert (
        "no run add-Lump has arrived in the namespace default" in early.err and "now counts" not in early.out
    )
    assert "Would forget 1 run." in shop("forget", "--run", "cancel-1", "--dry-run").out
    shop("forget", "--run", "cancel-1")
    assert "no workflows" in shop("memory", "shop").out
    assert "Removed 0 runs" in shop("prune").out


@pytest.mark.parametrize(
    ("command", "settings", "cause"),
    [
        ("learn missing.jsonl", {}, "missing.jsonl"),
        ("versions nowhere", {}, "no site 'nowhere'"),
        ("rollback shop --to 99", {}, "no version 99"),
        ("rollback shop", {}, "--to or --before"),
        ("rollback shop --before soon", {}, "'soon' is not a time"),
        ("policy shop frozn=true", {}, "frozen"),
        ("policy shop holdout_share=2", {}, "holdout_share"),
        ("promote shop", {}, "no canary"),
        ("forget", {}, "--run"),
        ("restore missing.db", {}, "missing.db"),
        ("sites", {"AWMD_URL": f"http://127.0.0.1:{free_port()}"}, "no daemon answers"),
        ("sites", {"AWMD_MAX_WORKFLOWS": "many"}, "AWMD_MAX_WORKFLOWS"),
        ("serve judge", {}, "AWMD_KAFKA"),
    ],
)
def test_a_failure_is_one_line_that_names_the_cause(shop, monkeypatch, command, settings, cause):
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    (line,) = shop(*command.split(), status=1).err.splitlines()
    assert cause in line


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-04T10:00Z",
        "2026-03-04 11:00+01:00",
        "4 March 2026 10:00",
        "Mar 4, 2026 10am",
        "2026/03/04 10:00",
    ],
)
def test_times_are_read_as_people_write_them(text):
    assert datetime.fromisoformat(moment(text)) == datetime(2026, 3, 4, 10, tzinfo=UTC)


def test_a_date_that_reads_two_ways_is_refused():
    with pytest.raises(Invalid, match="day or the month first"):
        moment("03/04/2026")


def test_a_workflow_is_found_by_its_name_unless_two_share_it(shop):
    shop("workflow", "pin", "shop", "cancel_order")
    shown = shop("workflow", "show", "shop", "cancel_order", "--json").out
    assert json.loads(shown)["workflow"]["pinned"]

    Path("twin.json").write_text(json.dumps(json.loads(shown)["workflow"] | {"id": "twin"}))
    assert "Another workflow is called" in shop("workflow", "add", "shop", "twin.json", status=1).err
    shop("import", "shop", "twin.json")
    assert "several workflows" in shop("workflow", "disable", "shop", "cancel_order", status=1).err


def test_a_policy_for_a_site_with_no_runs_says_so(shop):
    assert "shoping has had no runs" in shop("policy", "shoping", "frozen=true").err
    assert not shop("policy", "shop", "frozen=true").err


def test_a_token_that_goes_unused_is_pointed_out(tmp_path):
    assert "AWMD_TOKEN is not used" in awmd("sites", store=tmp_path / "store.db", token="any").stderr


def test_a_step_may_give_its_target_as_the_client_takes_it(cli):
    flat = cancel_order(1)
    flat["steps"] = [step.pop("target") | step for step in flat["steps"]]
    cli("learn", write_lines(Path("runs.jsonl"), [flat]))
    assert 'click button "Cancel order"' in cli("memory", "shop").out


def test_blocks_says_what_each_holds_back_and_when_there_are_none(shop):
    assert shop("blocks", "shop").out == "Nothing is blocked.\n"
    shop("workflow", "disable", "shop", "cancel_order")
    assert "holds nothing else back" in shop("blocks", "shop").out
    shop("learn", write_lines(Path("more.jsonl"), [cancel_order(2) | {"goal": "Withdraw purchase 2"}]))
    assert "  holds back " in shop("blocks", "shop").out


def test_memory_takes_a_user_and_a_task_and_replay_is_switched(cli):
    runs = [taught(n, user="ann", task="cancel", inputs={"order": n}) for n in (11, 12, 13)]
    cli("learn", write_lines(Path("runs.jsonl"), runs))
    asked = ("memory", "shop", "--task", "cancel", "--inputs", '{"order": 77}')
    assert "Nothing in version" in cli(*asked).out
    served = cli(*asked, "--user", "ann")
    name, _, verdict = served.err.splitlines()[1].partition(": ")
    assert verdict == "replayable" and "77" in served.out
    assert "one user" in cli("workflow", "list", "shop").out
    assert "it is off since" in cli("replay", "shop", "off", "--workflow", name).out
    assert "not replayable: an operator" in cli(*asked, "--user", "ann").err
    assert "earned the 2 checked successes" in cli("workflow", "show", "shop", name).out
    assert "0 of 3 runs used no model" in cli("replay", "shop").out
    assert "--inputs: not valid JSON" in cli("memory", "shop", "--inputs", "order=7", status=1).err


def test_an_argument_is_read_as_utf8_where_the_locale_is_ascii(tmp_path):
    ascii = {"store": tmp_path / "store.db", "LC_ALL": "C", "PYTHONUTF8": 0}
    file = write_lines(tmp_path / "größe.jsonl", [cancel_order(1) | {"site": "größe"}])
    assert awmd("learn", file, **ascii).returncode == 0
    assert "Cancel order" in awmd("memory", "größe", **ascii).stdout


def test_an_argument_that_is_no_text_is_named(shop):
    assert "is not utf-8 text" in shop("run", "gr\udcf6e", status=1).err


def test_letters_that_the_output_cannot_hold_are_spelt_out(tmp_path):
    file = write_lines(tmp_path / "runs.jsonl", [cancel_order(1) | {"site": "注文"}])
    learned = awmd("learn", file, store=tmp_path / "store.db", PYTHONIOENCODING="cp1252")
    assert learned.returncode == 0, learned.stderr
    assert r"\u6ce8\u6587" in learned.stdout
