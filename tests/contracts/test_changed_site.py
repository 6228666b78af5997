"""Drift, repair and dead ends, for a workflow with a contract."""

import pytest

from tests.contracts.shop import GOAL, by_way_of
from tests.support import runs
from tests.support.memory import Memory
from tests.support.runs import confirmed, step
from tests.support.writes import cancel_order, field, recorded


@pytest.fixture
def memory():
    return Memory(*map(cancel_order, (1, 2, 3)))


def first(memory, goal=GOAL):
    return memory.serve(goal).workflows[0]


def last_controls(memory, goal=GOAL):
    return [way.steps[-1].target.name for way in first(memory, goal).shown.cases[0].ways]


def kinds(memory):
    return [event.kind for event in memory.events]


def stopped(id, step=1, reason="missing"):
    return {"workflows": [id], "stops": [{"workflow": id, "step": step, "reason": reason}], "replayed": id}


def renamed(number, **fields):
    """The button has another name, and sends what it did."""
    document = runs.cancel_order(number, **fields)
    document["steps"][-1]["target"]["name"] = "Cancel purchase"
    return recorded(confirmed(document))


def test_one_rescued_run_teaches_the_way_to_a_renamed_button(memory):
    id = memory.only.id

    memory.learn(renamed(10, memory=stopped(id)))

    assert (memory.only.id, first(memory).why_not) == (id, None)
    assert "Cancel purchase" in last_controls(memory)


def test_a_repair_drops_the_old_ways_and_keeps_the_id_the_contract_and_what_it_earned(memory):
    id, contract = memory.only.id, memory.only.cases[0].contract

    memory.learn(*(renamed(number, memory=stopped(id)) for number in range(10, 22)))

    assert kinds(memory).count("repaired") == 1 and not memory.learner.findings.broken
    assert set(last_controls(memory)) == {"Cancel purchase"}
    assert (memory.only.id, memory.only.cases[0].contract, first(memory).why_not) == (id, contract, None)


def test_a_repair_in_one_wording_holds_for_all_of_them(memory):
    memory.learn(cancel_order(4) | {"goal": "Annul purchase 4"})
    id = memory.only.id

    memory.learn(*(renamed(number, memory=stopped(id)) for number in range(10, 22)))

    assert "Cancel purchase" in last_controls(memory, "Annul purchase 77")


def test_a_repair_by_runs_with_steps_alone_gives_guidance_and_no_replay_until_runs_have_writes(memory):
    def unrecorded(number):
        """The executor gets to the order's page, and the agent finds the button."""
        going = {"action": "goto", "value": f"{runs.HOME}/orders/{number}", "url": runs.HOME, "workflow": id}
        steps = [going, step("click", "button", "Cancel purchase", f"/orders/{number}")]
        return confirmed(runs.cancel_order(number, memory=stopped(id)) | {"steps": steps})

    id = memory.only.id
    memory.learn(*map(unrecorded, range(10, 13)))
    assert (memory.only.id, memory.only.steps[-1].target.name) == (id, "Cancel purchase")
    assert "no contract" in first(memory).why_not

    memory.learn(renamed(30), renamed(31))

    assert (memory.only.id, first(memory).why_not) == (id, None)


def test_a_workflow_that_nobody_can_finish_leaves_service(memory):
    id = memory.only.id

    memory.learn(*(renamed(number, success=False, memory=stopped(id)) for number in range(10, 20)))

    assert "retired" in kinds(memory) and memory.workflows == []


def test_runs_by_other_ways_are_no_drift(memory):
    memory.learn(
        *(by_way_of("Sales", number, memory={"workflows": [memory.only.id]}) for number in range(10, 40))
    )

    assert "drift" not in kinds(memory) and first(memory).why_not is None


def test_a_write_that_has_changed_is_learned_from_two_rescued_runs(memory):
    def changed(number):
        return cancel_order(number, field("mode", "full", "hidden"), memory=stopped(id, reason="refused"))

    id = memory.only.id
    memory.learn(changed(10), changed(11))

    served = first(memory)
    assert (served.workflow.id, served.why_not) == (id, None)
    assert "mode" in [one.name for one in served.shown.cases[0].contract.writes[0].fields]


def test_a_refusal_under_the_contract_before_a_repair_is_no_new_finding(memory):
    def changed(number):
        echo = stopped(id, reason="refused") | {"version": version}
        return cancel_order(number, field("mode", "full", "hidden"), memory=echo)

    id, version = memory.only.id, memory.learner.site.stable.version
    memory.learn(cancel_order(9, memory={"workflows": [id], "finished": [id], "replayed": id}))

    memory.learn(*map(changed, range(10, 14)))

    assert [kinds(memory).count(kind) for kind in ("drift", "repaired")] == [1, 1]
    assert not memory.learner.findings.broken and memory.learner.detector.record(id).refused == 4


def astray(number, success=False):
    document = runs.cancel_order(number, success=success)
    lost = [step("click", "link", "Returns", "/"), *(document["steps"][1:] if success else ())]
    document = recorded(confirmed(document | {"steps": [step("click", "link", "Orders", "/"), *lost]}))
    return (
        document if success else document | {"steps": [one | {"evidence": {}} for one in document["steps"]]}
    )


def test_a_dead_end_is_a_control_of_none_of_its_ways_and_a_success_refutes_it(memory):
    memory.learn(*map(astray, range(10, 15)))
    (pitfall,) = memory.serve(GOAL).pitfalls
    assert [one.target.name for one in pitfall.steps] == ["Returns"]
    assert first(memory).why_not is None

    memory.learn(astray(20, success=True))

    assert not memory.serve(GOAL).pitfalls


def findings(memory):
    return [event.details for event in memory.events if event.kind == "drift"]


def test_one_run_may_show_both_that_a_control_is_gone_and_that_the_write_has_a_new_field(memory):
    id = memory.only.id
    miss = {"workflow": id, "step": 1, "way": first(memory).shown.cases[0].ways[0].id}
    alone = {"workflows": [id], "finished": [id], "replayed": id}
    memory.learn(*(renamed(number, memory=alone | {"misses": [miss]}) for number in range(10, 16)))
    assert not findings(memory)
    refusal = miss | {"reason": "refused", "field": "tier", "way": "another"}
    last = renamed(16, memory={"workflows": [id], "replayed": id, "misses": [miss], "stops": [refusal]})
    last["steps"][-1]["evidence"]["writes"][0]["fields"].append(field("tier", "basic", "hidden"))

    memory.learn(last)

    assert [one["signal"] for one in findings(memory)] == ["stop", "write"]
    assert "tier" in findings(memory)[1]["found"]
    repairs = [event.details.get("is_write") for event in memory.events if event.kind == "repaired"]
    assert repairs == [None, True] and not memory.learner.findings.broken


def test_a_page_that_the_executor_loaded_anew_is_not_named_as_a_buttons_replacement(memory):
    def healed(number):
        document = renamed(number, memory=stopped(id))
        page = f"{runs.HOME}/orders/{number}"
        going = [{"action": "goto", "value": page, "url": url, "evidence": {}} for url in (runs.HOME, page)]
        return document | {"steps": [*going, document["steps"][-1]]}

    id = memory.only.id
    memory.learn(*map(healed, range(10, 18)))

    assert findings(memory)[0]["found"].startswith('button "Cancel purchase", which')
