import pytest

from awmd.core.model.pages import digest
from tests.formats.reading import outline
from tests.integrations.harness import MEMORY

pytestmark = pytest.mark.timeout(900)  # The first run makes an environment.


@pytest.fixture
def episodes(played):
    return [played.runs[run_id] for run_id in played.seen["ids"]]


def test_observations_carry_memory_and_the_run_echoes_it(played, episodes):
    assert (played.seen["memory"], played.seen["in_space"], played.seen["is_wrapper"]) == (MEMORY, True, True)
    assert (episodes[0].goal, episodes[0].memory.workflows) == ("Cancel order 1042 as Damaged", ("a1b2",))


def test_each_episode_is_its_user_s(episodes):
    assert [run.user for run in episodes] == ["ada", "bob", "bob"]


def test_element_ids_become_roles_and_names(played, episodes):
    steps = episodes[0].steps
    assert outline(steps) == [
        "fill textbox Clerk = ada",
        "fill textbox Door key = [redacted:password]",
        "click button Sign in",
        "click",
        "click link Open",
        "select combobox Reason = Damaged",
        "click button Cancel order",
    ]
    assert [index for index, step in enumerate(steps) if step.error] == [3]
    assert (steps[4].target.context, steps[4].thought) == ("1042 Lamp Open", "Thought 2")
    assert steps[4].url == f"{played.site}/orders.html?clerk=ada"
    assert {("searchbox", "Find an order"), ("link", "Open")} <= set(digest(steps[4].page).controls)


def test_the_reward_is_the_outcome(episodes):
    solved, given_up, left = episodes
    assert (solved.outcome.success, solved.final.answer) == (True, "Cancelling 1042.")
    assert "StaticText 'Cancelled'" in solved.final.page
    assert (given_up.outcome.success, given_up.claimed_success) == (False, False)
    assert (left.outcome.success, outline(left.steps)) == (False, ["wait"])


def test_a_password_never_leaves_even_from_a_field_not_called_one(played):
    assert "tulip" not in played.sent
