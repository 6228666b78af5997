"""Runs that a task has seen enough of cost no induction, and make no version."""

from datetime import UTC, datetime
from itertools import count

import pytest

from awmd.core.health.fitting import Fitting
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


def test_a_task_with_one_way_is_settled_by_its_first_examples(inductions):
    memory = Memory()
    rounds(memory, ["Orders"], 3)
    inductions.clear()

    rounds(memory, ["Orders"], 30)

    assert not inductions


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


def claimed(number, **fields):
    return cancel_order(number, success=None, claimed_success=True, **fields)


@pytest.mark.parametrize(
    "again",
    [lambda n: claimed(n, user="ann"), lambda n: claimed(7, id=f"copy-{n}")],
    ids=["one user's", "copies"],
)
def test_runs_that_can_never_add_up_to_enough_are_not_learned_anew(inductions, again):
    memory = Memory(*map(again, range(100, 110)))
    inductions.clear()

    memory.learn(*map(again, range(200, 230)))
    assert (memory.workflows, inductions) == ([], [])

    memory.learn(*(claimed(300 + at, user=user) for at, user in enumerate(("bo", "cy", "di", "ed"))))
    assert controls(memory.only)[-1] == "Cancel order"


def test_nor_are_claims_that_followed_what_another_wording_had_taught(inductions):
    def followed(number):
        echo = {"version": memory.learner.site.head.version, "workflows": [memory.only.id]}
        return claimed(number, memory=echo) | {"goal": f"Call off order {number}"}

    memory = Memory(*map(cancel_order, range(100, 104)))
    memory.learn(*map(followed, range(200, 210)))
    inductions.clear()

    memory.learn(*map(followed, range(300, 330)))

    assert not inductions and "Call off order {order}" in wordings(memory.only)


def test_a_task_that_its_usual_runs_cannot_repair_rests_and_still_takes_a_new_way_at_once(
    inductions, monkeypatch
):
    gone = set()
    monkeypatch.setattr(Fitting, "is_gone", lambda _, id, way: way.steps[0].target.name in gone)
    memory = Memory()
    rounds(memory, ["Orders"], 10)
    gone.add("Orders")
    rounds(memory, ["Orders"], 70)
    inductions.clear()

    rounds(memory, ["Orders"], 50)
    assert not inductions

    rounds(memory, ["Sales"], 1)
    assert controls(memory.only)[0] == "Sales"


def test_a_further_change_of_the_site_ends_that_rest(inductions, monkeypatch):
    gone = set()
    monkeypatch.setattr(Fitting, "is_gone", lambda _, id, way: way.steps[0].target.name in gone)
    memory = Memory()
    rounds(memory, ["Orders"], 10)
    id = memory.only.id
    gone.add("Orders")
    rounds(memory, ["Orders"], 70)
    inductions.clear()

    memory.learner.induction.tasks.forget_votes(id, before=datetime.now(UTC))
    rounds(memory, ["Orders"], 3)

    assert len(inductions) >= 3
