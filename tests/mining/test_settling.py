"""Runs that a task has seen enough of cost no induction, and make no version."""

from itertools import count

import pytest

from awmd.core.retrieval.asks import Ask
from awmd.core.retrieval.binding import bind
from awmd.core.tasks import tasks
from tests.support.memory import Memory, controls, wordings
from tests.support.runs import cancel_order, confirmed, run, step
from tests.support.writes import recorded

MENUS = ("Orders", "Sales", "Archive", "Desk")
NUMBERS = count(100)


def by_way_of(menu):
    document = cancel_order(next(NUMBERS))
    document["steps"][0] = step("click", "link", menu, "/")
    document = confirmed(document)
    document["steps"][0]["page"] += "".join(f'\n- link "{one}"' for one in MENUS)
    return document


def rounds(memory, menus, times):
    memory.learn(*(by_way_of(menu) for _ in range(times) for menu in menus))


@pytest.fixture
def inductions(monkeypatch):
    calls, induce = [], tasks.proposal_of
    monkeypatch.setattr(tasks, "proposal_of", lambda *args, **how: calls.append(1) or induce(*args, **how))
    return calls


def test_agents_that_take_turns_among_known_ways_change_nothing(inductions):
    memory = Memory()
    rounds(memory, MENUS, 8)
    before, inductions[:] = memory.learner.site.head.version, []

    rounds(memory, MENUS, 10)

    assert (memory.learner.site.head.version, inductions) == (before, [])


def test_a_known_way_that_every_agent_turns_to_becomes_the_tasks():
    memory = Memory()
    rounds(memory, ("Orders", "Orders", "Sales"), 6)
    assert controls(memory.only)[0] == "Orders"

    rounds(memory, ("Sales",), 10)

    assert controls(memory.only)[0] == "Sales"


def test_a_settled_task_still_learns_that_a_value_can_look_otherwise():
    memory = Memory(*(recorded(confirmed(cancel_order(number))) for number in range(100, 110)))
    assert bind(memory.only, Ask("Cancel order AB-7")).why_not

    memory.learn(recorded(confirmed(cancel_order("XY-9"))))

    assert bind(memory.only, Ask("Cancel order AB-7")).why_not is None


def test_so_does_one_whose_runs_have_only_steps():
    memory = Memory(*map(cancel_order, range(100, 110)))
    assert bind(memory.only, Ask("Cancel order AB-7")).arguments == {}

    memory.learn(cancel_order("XY-9"))

    assert bind(memory.only, Ask("Cancel order AB-7")).arguments == {"order": "AB-7"}


def test_a_task_whose_goals_no_example_makes_readable_is_not_learned_anew(inductions):
    def look_up(number):
        first, last = [("Ann Li", "Cole"), ("Bo", "Van Dam"), ("Cy Lu", "Le Roy")][number % 3]
        fields = [step("fill", "textbox", "First", "/", first), step("fill", "textbox", "Last", "/", last)]
        return run(f"r{number}", f"Look up {first} {last}", [*fields, step("click", "button", "Search", "/")])

    memory = Memory(*map(look_up, range(40)))
    assert "more than one way" in bind(memory.only, Ask("Look up Di Mae Dunn")).why_not
    inductions.clear()

    memory.learn(*map(look_up, range(100, 200)))

    assert not inductions


def test_wordings_stay_as_examples_come_and_go():
    def noted(number, wording):
        document = cancel_order(number) | {"goal": wording.format(number)}
        document["steps"].insert(3, step("fill", "textbox", "Note", f"/orders/{number}", f"n{number * 7}"))
        return document

    memory = Memory(*map(noted, (10, 11, 12), ("Cancel order {}", "Get rid of order {}", "Drop order {}")))
    before = set(wordings(memory.only))

    memory.learn(*(noted(number, "Get rid of order {}") for number in range(100, 112)))

    assert set(wordings(memory.only)) == before
