"""A task whose runs teach nothing new is not learned again for each of them."""

import pytest

from awmd.core.tasks import tasks
from tests.support import runs, writes
from tests.support.memory import Memory


@pytest.fixture
def learned(monkeypatch):
    ids, original = [], tasks.proposal_of
    monkeypatch.setattr(tasks, "proposal_of", lambda id, *rest: ids.append(id) or original(id, *rest))
    return ids


def unaccounted(number):
    return writes.cancel_order(number, writes.field("batch", f"b{number * 7919 % 1000}", ""))


def test_steps_alone_are_learned_only_until_they_repeat(learned):
    memory = Memory(*map(runs.cancel_order, range(100, 160)))

    assert len(memory.workflows) == 1 and len(learned) < 10


def test_one_that_cannot_run_alone_is_seldom_learned_and_still_follows_the_site(learned):
    memory = Memory(*map(unaccounted, range(100, 160)))
    assert "batch" in memory.serve("Cancel order 7").workflows[0].why_not
    assert len(learned) < 12

    memory.learn(*map(writes.cancel_order, range(200, 203)))

    assert memory.serve("Cancel order 7").workflows[0].why_not is None
