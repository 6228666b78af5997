from types import SimpleNamespace

import pytest

from awmd_client.browser_use import run_agent
from tests.formats.reading import outline, read, runs
from tests.integrations.harness import MEMORY

pytestmark = pytest.mark.timeout(900)  # The first run makes an environment.


@pytest.fixture
def attached(played):
    return next(run for run in played.runs.values() if run.user)


def test_memory_reaches_the_model_and_the_run_echoes_it(played):
    memory = played.runs["cancel"].memory
    assert MEMORY in played.seen["system"]
    assert (memory.version, memory.arm, memory.workflows) == (7, "stable", ("a1b2",))


def test_the_actions_that_were_taken_are_reported_with_their_pages(played):
    steps = played.runs["cancel"].steps
    assert outline(steps) == [
        f"goto = {played.site}/index.html",
        "fill textbox Clerk = ada",
        "fill textbox Door key = [redacted:password]",
        "click button Sign in",
        "fill searchbox Find an order = 1042",
        "select searchbox Find an order = New",
        "click link Open",
        "select combobox Reason = Damaged",
        "click checkbox Refund",
        "click button Cancel order",
    ]
    assert [index for index, step in enumerate(steps) if step.error] == [5]
    assert (steps[6].target.context, steps[6].thought) == ("row: 1042", "Open its row.")
    assert steps[6].url == f"{played.site}/orders.html?clerk=ada"
    assert '- heading "Orders"' in steps[6].page


def test_each_step_has_the_recorder_s_evidence(played):
    steps = played.runs["cancel"].steps
    (write,) = steps[3].evidence.writes
    assert (str(write), write.status) == ("GET /orders.html ?clerk='ada'", 200)
    assert ("Order", "1042") in steps[6].evidence.row
    assert steps[8].checked is True


def test_given_a_client_it_starts_the_user_s_run_and_passes_memory_on(played, attached):
    assert (attached.goal, attached.user) == ("Attach the receipt", "ada")
    assert played.seen["system_from_client"].endswith(MEMORY)
    assert played.seen["has_its_tools"]


def test_an_action_keeps_what_it_did_and_one_that_only_reads_is_no_step(played, attached):
    assert outline(attached.steps) == [
        "scroll = up",
        f"open_tab = {played.site}/attach.html",
        f"upload button Receipt = {played.folder}/receipt.pdf",
        "accept_dialog = Attach it?",
        "click button Attach",
        f"goto = {played.site}/framed.html",
        "click link Export",
        "click checkbox Refund",
        f"goto = {played.site}/index.html",
        "fill textbox Clerk = a",
        "type_text textbox Clerk = [redacted:password]",
        "tell_the_clerk",
    ]
    assert "Attached receipt.pdf" in attached.steps[5].page
    assert "lilac" not in played.sent


def test_a_download_is_recorded_and_still_reaches_the_agent(played, attached):
    assert [attached.steps[6].evidence.download] == played.seen["downloads"] == ["orders.txt"]


def test_only_a_custom_tool_has_no_evidence_so_that_no_replay_leaves_it_out(attached):
    assert [step.action for step in attached.steps if step.evidence is None] == ["tell_the_clerk"]


def test_without_playwright_steps_are_reported_and_no_requests(played):
    run = played.runs["plain"]
    assert outline(run.steps) == [f"goto = {played.site}/orders.html", "click link Open"]
    assert (run.steps[1].target.context, run.steps[1].evidence) == ("1042 Lamp Open", None)
    assert "\theading 'Orders'\n" in run.steps[1].page and "button 'Cancel order'" in run.final.page


def test_the_check_is_the_outcome_and_the_agent_s_word_is_a_claim(played):
    run = played.runs["cancel"]
    assert (run.outcome.success, run.claimed_success, run.final.answer) == (
        True,
        True,
        "Order 1042 is cancelled.",
    )
    assert "- status: Cancelled" in run.final.page
    assert run.usage.input_tokens == 10 * run.usage.output_tokens >= 600


def test_a_password_never_leaves_even_from_a_field_not_called_one(played):
    assert "tulip" not in played.sent


def test_an_agent_that_runs_out_of_steps_is_reported(played):
    run = played.runs["unfinished"]
    assert outline(run.steps) == ["press = Tab"]
    assert (run.outcome, run.claimed_success) == (None, None)
    assert "maximum steps" in run.final.error


def test_a_crash_is_reported_and_still_reaches_the_caller(played):
    assert played.runs["crashed"].final.error == "LookupError: own hook" == played.seen["crash"]


def test_the_agent_s_own_hook_is_still_called(played):
    assert played.seen["own_hook_calls"] == 6


def test_the_importer_reads_the_same_steps_from_the_saved_history(played):
    (imported,) = runs(read(played.folder / "history.json"))
    recorded = [
        line.replace("[redacted:password]", "tulip-42-x") for line in outline(played.runs["cancel"].steps)
    ]
    assert outline(imported.steps) == recorded


def test_the_importer_keeps_the_same_of_real_actions(played):
    (imported,) = runs(read(played.folder / "attach.json"))
    steps = [(step.action, step.value) for step in imported.steps]
    assert steps[:3] == [
        ("scroll", "up"),
        ("open_tab", f"{played.site}/attach.html"),
        ("upload", f"{played.folder}/receipt.pdf"),
    ]
    assert steps[-3] == ("type_text", "a")


async def test_a_user_that_comes_after_the_run_has_started_is_refused():
    with pytest.raises(ValueError, match="give user and site to astart"):
        await run_agent(SimpleNamespace(register_new_step_callback=None), run=object(), user="ada")


async def test_an_agent_without_step_callbacks_is_refused_with_the_versions_that_work():
    class Agent:
        async def run(self):
            raise AssertionError("it must not start")

    with pytest.raises(TypeError, match=r'browser-use 0\.13.*"browser-use<1"'):
        await run_agent(Agent(), run=None)
