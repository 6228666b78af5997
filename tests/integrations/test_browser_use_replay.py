"""Replay for the real browser-use, against a real daemon and a shop that keeps what it is sent."""

import json
import subprocess
from types import SimpleNamespace

import pytest

from tests.client.servers import live_app
from tests.integrations.harness import started
from tests.integrations.shop import open_shop

pytestmark = pytest.mark.timeout(900)  # The first run makes an environment.

GIVE_UP = [("Stop.", [{"done": {"text": "No.", "success": False}}])]


def cancelling(reason):
    entry = {"input": {"index": "<input name=reason", "text": reason}}
    return [
        ("Cancel it.", [entry, {"click": {"index": "<button"}}]),
        ("Report.", [{"done": {"text": "Cancelled.", "success": True}}]),
    ]


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    """An agent that has cancelled two orders."""
    folder = tmp_path_factory.mktemp("replay")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with (
        open_shop() as shop,
        live_app(folder / "store.db") as app,
        started("browser_use", "on_browser_use_replay.py", folder, app.url, folder, **pipes) as agent,
    ):

        def do(goal, path, turns=(), **options):
            task = {"goal": goal, "url": f"{shop.url}{path}", "turns": turns, **options}
            print(json.dumps(task), file=agent.stdin, flush=True)
            return SimpleNamespace(**json.loads(next(line for line in agent.stdout if line.startswith("{"))))

        def cancel(number, reason, turns=(), **options):
            return do(f'Cancel order {number} as "{reason}"', "/orders", turns, **options)

        for number, item, reason in ((41, "Kettle", "damaged"), (42, "Lamp", "late")):
            cancel(
                number,
                reason,
                [("Open it.", [{"click": {"index": "<a", "after": item}}]), *cancelling(reason)],
            )
        assert shop.cancelled == [(41, "reason=damaged"), (42, "reason=late")]
        yield SimpleNamespace(shop=shop, app=app, do=do, cancel=cancel)


@pytest.fixture
def shop(taught):
    taught.shop.cancelled, taught.shop.change = [], ("", "")
    return taught.shop


def test_after_two_runs_the_task_is_done_with_no_model_call(taught, shop):
    # This browser is launched for the task, and closed after it.
    seen = taught.cancel(46, "lost", own_browser={"keep_alive": False})

    assert (seen.calls, seen.success, shop.cancelled) == (0, True, [(46, "reason=lost")]), seen
    assert seen.asked == ["POST /orders/46 reason='lost'"]
    assert seen.checks == ["The order was cancelled"]
    assert "Sent: POST /orders/46" in seen.result


def test_a_changed_write_never_reaches_the_server_and_the_agent_is_told(taught, shop):
    shop.change = ("name=refund", "name=refund checked")

    seen = taught.cancel(45, "lost", cancelling("mine")[:1] + GIVE_UP)

    assert "Stopped (refused): POST /orders/45 was not sent: refund is 'on'" in seen.told
    assert "Nothing was sent." in seen.told
    # The hold has ended, and only the agent's own write goes out.
    assert shop.cancelled == [(45, "reason=mine&refund=on")]


def test_browser_use_does_not_accept_a_dialog_that_the_replay_was_not_taught(taught, shop):
    shop.change = ("Cancel it?", "Cancel all your orders?")

    seen = taught.cancel(44, "lost", GIVE_UP)

    assert 'the page said "Cancel all your orders?", which was dismissed' in seen.told
    assert shop.cancelled == []


def test_with_no_hook_to_ask_the_agent_does_the_task_as_ever(taught, shop):
    seen = taught.cancel(47, "lost", GIVE_UP, confirms=False)

    assert "saved workflow" not in seen.told
    assert (seen.result, shop.cancelled) == ("No.", [])


def test_a_fault_in_a_replay_leaves_the_task_to_the_agent(taught, shop):
    seen = taught.cancel(47, "lost", GIVE_UP, confirms="raises")

    assert "broke off" in seen.told
    assert (seen.result, shop.cancelled) == ("No.", [])


def test_a_replay_goes_only_where_the_agent_may(taught, shop):
    seen = taught.cancel(47, "lost", GIVE_UP, own_browser={"prohibited_domains": [f"{shop.url}/orders/"]})

    assert "not allowed at that address" in seen.told and shop.cancelled == []


def test_an_agent_that_owes_structured_output_is_told_what_was_sent(taught, shop):
    seen = taught.cancel(48, "lost", [("Report.", [{"done": {"data": {"order": 48}}}])], wants_receipt=True)

    assert "Do not do it again" in seen.told and "Sent: POST /orders/48" in seen.told
    assert (seen.result, shop.cancelled) == ('{"order": 48}', [(48, "reason=lost")])


def test_a_replay_in_a_new_tab_checks_the_record_that_it_loaded_and_leaves_the_agent_there(taught, shop):
    for item, count in (("Lamp", "12"), ("Rug", "30")):
        opening = {"navigate": {"url": f"{shop.url}/stock.html", "new_tab": True}}
        entry = {"input": {"index": "<input", "after": item, "text": count}}
        saving = [entry, {"click": {"index": "<button", "after": item}}]
        turns = [("Open the stock.", [opening]), ("Count.", saving), *cancelling("")[1:]]
        taught.do(f"Set the count of {item} to {count}", "/orders", turns)

    seen = taught.do("Set the count of Vase to 7", "/orders")

    assert (seen.calls, seen.checks) == (0, ["Counted"]), seen.told
    assert shop.counted[2:] == [{"id": 705, "name": "Vase", "bay": "B5", "count": "7"}]


def test_the_page_on_which_the_last_task_ended_is_no_part_of_the_next(taught, shop):
    taught.do("Look at the stock", "/stock.html", GIVE_UP)

    assert (taught.cancel(43, "lost").calls, shop.cancelled) == (0, [(43, "reason=lost")])


def test_a_replay_uploads_only_a_file_that_the_agent_may(taught, tmp_path):
    def add(name, turns=(), is_available=True):
        (path := tmp_path / name).write_text(name)
        files = [str(path)] * is_available
        return taught.do(f'Add the photo "{path}"', "/stock.html", turns, available_file_paths=files)

    for name in ("oak.png", "elm.png"):
        upload = {"upload_file": {"index": "<input type=file", "path": str(tmp_path / name)}}
        add(name, [("Send it.", [upload, {"click": {"index": "<button"}}]), *cancelling("")[1:]])

    seen = add("ash.png")
    assert (seen.calls, seen.checks) == (0, ["The photo was added"]), seen.told
    seen = add("private.png", GIVE_UP, is_available=False)
    assert "not in the agent's available_file_paths" in seen.told and seen.checks == [""]
