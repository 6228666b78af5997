"""What an operator makes everyone's: by `--everyone`, and by the policy's `shared` and `constants`."""

import json
from pathlib import Path

import pytest

from tests.support import writes
from tests.support.runs import cancel_order, step, write_lines
from tests.support.scene import add_tokens, listening, whole_app


def served(cli, *flags):
    return json.loads(cli("memory", "shop", "--json", *flags).out)


def runs_file(*runs):
    return write_lines(Path("runs.jsonl"), runs)


@pytest.mark.parametrize("flags", [(), ("--everyone",)])
def test_learn_serves_runs_with_no_user_to_named_users_only_with_everyone(cli, flags):
    anns = writes.add_product("Lamp", user="ann")

    cli("learn", runs_file(cancel_order(1), anns), *flags)

    assert "Cancel order" in served(cli)["text"]
    assert ("Cancel order" in served(cli, "--user", "bob")["text"]) == bool(flags)
    assert "Save product" not in served(cli, "--user", "bob")["text"]


@pytest.mark.parametrize("token", ["operate", "send"])
def test_send_makes_runs_everyones_only_with_a_token_that_may_vouch(cli, tmp_path, monkeypatch, token):
    add_tokens(location := tmp_path / "daemon.db")
    with whole_app(location) as app, listening(app) as url:
        monkeypatch.setenv("AWMD_URL", url)
        monkeypatch.setenv("AWMD_TOKEN", token)

        said = cli("send", runs_file(cancel_order(1, success=None)), "--everyone").err

        assert app.store.runs.find("default", "cancel-1").user == ("*" if token == "operate" else None)
    assert ("neither as everyone's" in said) == (token == "send")


def test_a_shared_site_serves_one_users_workflow_to_all_until_that_is_switched_off(cli):
    cli("learn", runs_file(cancel_order(1, user="ann") | {"goal": "Kindly void order 1"}))
    assert served(cli, "--user", "bob")["workflows"] == []

    cli("policy", "shop", "shared=true")
    assert "Kindly void order" in served(cli, "--user", "bob")["text"]

    cli("policy", "shop", "shared=false")
    assert served(cli, "--user", "bob")["workflows"] == []
    assert "Cancel order" in served(cli, "--user", "ann")["text"]


@pytest.mark.parametrize("record", [dict, writes.recorded], ids=["steps", "writes"])
def test_typed_text_that_no_goal_gave_is_served_only_while_it_is_a_constant(cli, record):
    text, runs = "Out of stock, sorry", [cancel_order(number) for number in (101, 102, 103)]
    for run in runs:
        run["steps"].insert(
            -1, step("fill", "textbox", "Reason", "/", text) | {"url": run["steps"][-1]["url"]}
        )
    cli("learn", runs_file(*map(record, runs)), "--everyone")

    def best():
        return served(cli, "--user", "bob", "--goal", "Cancel order 77")["workflows"][0]

    assert text not in str(best()) and not best()["replayable"]

    policy = json.loads(cli("policy", "shop", f"constants={text}\nAnother", "--json").out)["policy"]
    assert policy["constants"] == [text, "Another"]
    assert text in [one.get("value") for one in best()["steps"]]
    assert best()["replayable"] == (record is writes.recorded)

    cli("policy", "shop", "constants=")
    assert text not in str(best()) and not best()["replayable"]
