"""A repair is announced only when it works, and does the same task."""

import pytest

from awmd.core.shared.urls import path_fits
from tests.support.memory import Memory, bound, controls
from tests.support.runs import add_product, cancel_order, confirmed, run, step

GOAL = "Cancel order 77"


@pytest.fixture
def memory():
    return Memory(*(confirmed(cancel_order(number)) for number in (1, 2, 3)), confirmed(add_product("Lamp")))


def workflow(memory, goal=GOAL):
    return memory.serve(goal).workflows[0]


def redesigned(number, id=None, stop=3, wording="Cancel order {}", success=True, **renamed):
    """The executor stops in the workflow with that id, and the agent goes on."""
    echo = {"workflows": [id], "stops": [{"workflow": id, "step": stop}], "replayed": id} if id else None
    document = cancel_order(number, success=success, memory=echo) | {"goal": wording.format(number)}
    for at, one in enumerate(document["steps"]):
        one["target"]["name"] = renamed.get(one["target"]["name"].split()[0], one["target"]["name"])
        one["workflow"] = id if at < stop else None
    return confirmed(document)


def kinds(memory):
    return [event.kind for event in memory.events]


def test_one_stop_changes_nothing_and_three_runs_repair_it(memory):
    id = workflow(memory).workflow.id

    memory.learn(redesigned(10, id, Cancel="Annul"))
    assert controls(workflow(memory).workflow)[-1] == "Cancel order"

    memory.learn(redesigned(11, Cancel="Annul"), redesigned(12, Cancel="Annul"))
    repaired = workflow(memory)
    assert (repaired.workflow.id, controls(repaired.workflow)[-1]) == (id, "Annul")
    assert kinds(memory).count("repaired") == 1


def test_a_run_on_the_new_design_does_not_rewrite_the_wordings_of_the_old_one():
    def create(noun, name, *controls):
        steps = [
            step("fill", "textbox", "Name", "/", name),
            *(step("click", "link", one, "/") for one in controls),
        ]
        return run(name, f"Create a {noun} named {name}", steps, task="create")

    memory = Memory(*(create("folder", name, "Plain folder", "Save") for name in ("raw", "maps", "papers")))

    memory.learn(create("directory", "slides", "Plain directory", "Apply"))

    assert bound(workflow(memory, "Create a folder named x")) == ["Name <x>", "Plain folder", "Save"]


def test_a_first_page_that_has_moved_is_repaired(memory):
    def moved(number, id=None):
        document = redesigned(number, id, stop=0, Orders="Sales")
        document["steps"][0]["url"] += "home"
        for stop in document["memory"]["stops"] if id else ():
            stop["reason"] = "elsewhere"
        return document

    memory.learn(moved(10, workflow(memory).workflow.id), moved(11), moved(12))

    repaired = workflow(memory).workflow
    assert path_fits(repaired.start_url, "/home") and repaired.steps[0].url == "/home"
    assert kinds(memory).count("repaired") == 1


def test_an_agent_that_began_further_along_is_no_sign_that_the_first_page_has_moved(memory):
    document = redesigned(10, workflow(memory).workflow.id, stop=0)
    document["memory"]["stops"][0]["reason"] = "elsewhere"

    memory.learn(document | {"steps": document["steps"][1:]})

    record = memory.learner.detector.records[workflow(memory).workflow.id]
    assert (record.stopped, record.steps[0].missing) == (1, 0)


def test_a_rescued_run_is_no_success_of_the_workflow(memory):
    id = workflow(memory).workflow.id

    memory.learn(redesigned(10, id))

    record = memory.learner.detector.records[id]
    assert (record.stopped, record.succeeded, record.finished) == (1, 0, 0)


def test_stops_at_a_row_that_the_agent_then_finds_are_a_finding():
    def archive(name, **fields):
        steps = [step("click", "link", "Boards", "/"), step("click", "link", name, "/boards")]
        return run(
            name, f'Archive the board "{name}"', [*steps, step("click", "button", "Archive", "/b")], **fields
        )

    memory = Memory(*map(archive, ("Alps", "Baltic", "Cairo")))
    echo = {"workflows": [memory.only.id], "stops": [{"workflow": memory.only.id, "step": 1}]}

    memory.learn(*(archive(f"Board {letter}", memory=echo) for letter in "ABCDEFGHIJKLMNOP"))

    assert [event.details["step"] for event in memory.events if event.kind == "drift"][:1] == [1]


def test_a_run_that_first_called_another_workflow_repairs_nothing(memory):
    id, other = workflow(memory).workflow.id, workflow(memory, 'Add a product called "Rug"').workflow.id
    memory.learn(*(redesigned(number, id, success=False, Cancel="Annul") for number in range(10, 20)))
    assert "retired" in kinds(memory)
    confused = redesigned(20, Cancel="Annul") | {"memory": {"workflows": [other], "finished": [other]}}
    confused["steps"][:0] = [one | {"workflow": other} for one in confirmed(add_product("20"))["steps"]]

    memory.learn(confused)

    assert "repaired" not in kinds(memory)
    assert all("Annul" not in controls(one) for one in memory.workflows)


def test_a_repair_in_one_wording_holds_for_all_of_them(memory):
    other = "Get rid of order {}"
    memory.learn(redesigned(4, wording=other))
    id = workflow(memory).workflow.id

    memory.learn(redesigned(10, id, Cancel="Annul"), redesigned(11, wording=other, Cancel="Annul"))
    memory.learn(redesigned(12, Cancel="Annul"), redesigned(13, Cancel="Annul"))

    for served in (workflow(memory), workflow(memory, other.format(77))):
        assert (served.workflow.id, controls(served.workflow)[-1]) == (id, "Annul")
        assert list(served.arguments.values()) == ["77"]


def test_a_workflow_with_two_broken_steps_is_not_repaired_by_anothers_repair_of_one(memory):
    def refund(number, search="Search", last="Refund"):
        return redesigned(number, wording="Refund order {}", Search=search, Cancel=last)

    memory.learn(*map(refund, (4, 5, 6)))
    id, refunding = workflow(memory).workflow.id, workflow(memory, "Refund order 77").workflow.id

    memory.learn(*(redesigned(number, id, stop=2, Search="Look up") for number in (10, 11, 12)))
    assert [event.details["workflow"] for event in memory.events if event.kind == "repaired"] == [id]
    assert refunding in memory.learner.findings.broken

    memory.learn(refund(20, "Look up", "Pay back"))
    assert controls(workflow(memory, "Refund order 77").workflow)[2:] == ["Look up", "Pay back"]
    assert refunding not in memory.learner.findings.broken


def test_a_repair_that_went_on_to_the_next_step_is_not_lent_to_a_workflow_with_another_next_step(memory):
    memory.learn(*(redesigned(number, wording="Refund order {}", Cancel="Refund") for number in (4, 5, 6)))
    id, refunding = workflow(memory).workflow.id, workflow(memory, "Refund order 77").workflow.id

    memory.learn(
        *(redesigned(number, id, stop=2, Search="Look up", Cancel="Annul") for number in (10, 11, 12))
    )

    assert [one.id for one in memory.workflows if one.id in (id, refunding)] == [id]
