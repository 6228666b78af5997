import pytest

from awmd_client.browser_use import run_agent
from tests.formats.reading import outline, read, runs
from tests.integrations.harness import MEMORY

pytestmark = pytest.mark.timeout(900)  # The first run makes an environment.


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
    assert (steps[6].target.context, steps[6].thought) == ("1042 Lamp Open", "Open its row.")
    assert steps[6].url == f"{played.site}/orders.html?clerk=ada"
    assert "\theading 'Orders'\n" in steps[6].page


def test_the_check_is_the_outcome_and_the_agent_s_word_is_a_claim(played):
    run = played.runs["cancel"]
    assert (run.outcome.success, run.claimed_success, run.final.answer) == (
        True,
        True,
        "Order 1042 is cancelled.",
    )
    assert "StaticText 'Cancelled'" in run.final.page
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


async def test_an_agent_without_step_callbacks_is_refused_with_the_versions_that_work():
    class Agent:
        async def run(self):
            raise AssertionError("it must not start")

    with pytest.raises(TypeError, match=r'browser-use 0\.13.*"browser-use<1"'):
        await run_agent(Agent(), run=None)
