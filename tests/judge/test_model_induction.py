"""When the model is asked about workflows, and what becomes of its work."""

import asyncio
import json
import threading

import pytest

from awmd.core.model.errors import Defect, Transient
from awmd.core.model.runs import Run
from awmd.llm.client import ModelClient
from awmd.pipeline.model_induction import ModelInduction
from awmd.pipeline.offline import Offline
from tests.judge.changes import answer, describe, ids_in, induce, rewording, served
from tests.support.bugs import failing_on
from tests.support.model_server import HANG, Fault, completion, verdict
from tests.support.runs import add_product, cancel_order, create_coupon, run, step


async def test_the_model_is_called_for_what_is_new_and_in_batches(server, start):
    app = start(model_induction_runs=3)
    induction = app.parts.model_induction()
    products = map(add_product, ("Mug", "Cup"))
    app.learn(*map(cancel_order, range(20)), *products, create_coupon("A1", success=False))
    await induction.run_once()
    assert server.calls() == 0

    app.learn(create_coupon("B2"))
    await induction.run_once()
    app.learn(*map(cancel_order, range(20, 40)), add_product("Jug"))
    await induction.run_to_completion()

    assert server.calls() == 1
    assert len(ids_in(server.requests[0])) == 3


async def test_no_call_shows_more_than_its_budget_and_every_workflow_gets_its_turn(server, start):
    app = start(model_induction_tokens=500, model_induction_runs=10)
    for word in ("Alpha", "Bravo", "Delta", "Echo", "Golf", "Hotel", "India", "Kilo"):
        steps = [step("click", "button", f"{word} {part}", f"/{word}") for part in "abcdef"]
        app.learn(run(word, word, steps))

    await induce(app)

    assert server.calls() > 1
    assert max(len(request.text) for request in server.requests) < 1600
    assert {id for request in server.requests for id in ids_in(request)} == {
        one["id"] for one in served(app).values()
    }


async def test_after_an_answer_that_was_cut_off_each_workflow_goes_alone(server, start):
    app = start()
    app.learn(cancel_order(1), add_product("Mug"))
    server.script(Fault(200, completion("{", "length")))
    server.respond = rewording

    assert await induce(app) == 2


@pytest.mark.parametrize(
    "reply",
    [
        "I cannot help with that.",
        Fault(200, completion(json.dumps(answer(describe("a1"))), "length")),
        Fault(400, {"error": "the context is too long"}),
        answer("text", {"change": "delete"}, {"change": "share"}, describe("a1", steps=[1, 2])),
    ],
)
async def test_a_bad_answer_changes_nothing_and_learning_carries_on(server, start, reply):
    app = start()
    app.learn(cancel_order(1))
    before = app.memory()
    server.respond = lambda _: reply

    assert await induce(app) == 0
    calls = server.calls()

    assert await induce(app) == 0
    assert (app.memory(), server.calls()) == (before, calls)
    app.learn(add_product("Mug"))
    assert "Save product" in app.controls()


@pytest.mark.parametrize("fault", [Fault(503), Fault(429), Fault(200, "<html>"), HANG])
async def test_in_an_outage_the_work_waits_in_the_store(server, start, fault, monkeypatch):
    monkeypatch.setitem(ModelClient.ask.__kwdefaults__, "patience", 0)
    app = start(model_timeout=0.1)
    app.learn(cancel_order(1))
    server.outage = fault
    with pytest.raises(Transient):
        await induce(app)
    assert list(served(app)) == ["cancel_order"]

    server.outage = None
    server.respond = rewording
    assert await induce(start()) == 1


async def while_the_model_thinks(server, app, meanwhile):
    asked, may_answer = threading.Event(), threading.Event()

    def respond(request):
        asked.set()
        may_answer.wait()
        return rewording(request)

    server.respond = respond
    induction = asyncio.create_task(induce(app))
    await asyncio.to_thread(asked.wait, 60)
    try:
        await meanwhile()
    finally:
        may_answer.set()
    return await induction


async def test_during_a_call_the_store_is_free_and_no_replica_repeats_it(server, start):
    app, replica = start(), start()
    app.learn(cancel_order(1))

    async def meanwhile():
        replica.learn(cancel_order(2))
        assert await induce(replica) == 0

    assert await while_the_model_thinks(server, app, meanwhile) == 1
    assert server.calls() == 1


async def test_its_edits_and_the_inducer_beside_it_load_no_site(server, start, monkeypatch):
    app, loads = start(), []
    app.learn(cancel_order(1))
    load = app.store.sites.load
    monkeypatch.setattr(app.store.sites, "load", lambda *named: loads.append(named) or load(*named))

    async def meanwhile():
        app.learn(cancel_order(2))

    assert await while_the_model_thinks(server, app, meanwhile) == 1
    app.learn(cancel_order(3))
    assert (list(served(app)), loads) == (["void_order"], [])


async def test_it_loses_no_run_of_an_inducer_that_works_meanwhile(server, start):
    app, server.respond = start(), rewording
    runs = [
        run(word, word, [step("click", "button", f"{word} {part}", f"/{word}") for part in "ab"])
        for word in ("Alpha", "Bravo", "Delta", "Echo", "Golf", "Hotel", "India", "Kilo")
    ]
    learning = asyncio.create_task(asyncio.to_thread(lambda: [app.learn(one) for one in runs]))
    while not learning.done():
        await induce(app)
    await learning
    await induce(app)

    assert app.memory() == start().memory()
    assert app.store.sites.get("default", "shop").summary.runs == len(runs)
    assert len({id for request in server.requests for id in ids_in(request)}) == len(runs)


async def test_a_run_that_is_forgotten_during_the_call_teaches_nothing(server, start):
    app = start()
    app.learn(cancel_order(1))

    async def meanwhile():
        app.post("/v1/forget", runs=["cancel-1"])

    assert await while_the_model_thinks(server, app, meanwhile) == 0
    assert served(app) == {}


async def test_a_workflow_that_is_pinned_before_or_during_the_call_stays_as_it_is(server, start):
    app = start()
    app.learn(cancel_order(1), add_product("Mug"))
    before = {name: one["id"] for name, one in served(app).items()}
    early, late = (f"/v1/sites/shop/workflows/{id}/pin" for id in before.values())
    app.post(early)

    async def meanwhile():
        app.post(late)

    await while_the_model_thinks(server, app, meanwhile)

    assert len(ids_in(server.requests[0])) == 1
    assert served(app).keys() == before.keys()


async def test_relearning_shows_the_model_what_was_learned_before_it_was_set(server, start):
    start(model_induction="off").learn(cancel_order(1))
    app, server.respond = start(), rewording

    app.relearn()
    await induce(app)

    assert list(served(app)) == ["void_order"]


async def test_where_only_its_words_are_served_a_bad_answer_is_not_the_last(server, start):
    app = start(model_induction="only")
    app.learn(cancel_order(1), cancel_order(2))
    await induce(app)
    assert served(app) == {}

    app.learn(cancel_order(3), cancel_order(4))
    server.respond = rewording
    await induce(app)

    assert list(served(app)) == ["void_order"]


async def learn_unlabelled(app, *runs):
    offline = Offline(app.store, app.parts.judge(), app.parts.inducer())
    for one in runs:
        await offline.add(Run.from_document(one | {"outcome": None}))
    await offline.finish(app.parts.model_induction())
    app.services.serving.invalidate()


async def test_what_the_model_writes_on_its_own_verdicts_waits_for_independent_runs(server, start):
    app = start(model_induction="only")
    server.respond = lambda request: verdict() if request.purpose == "judge" else rewording(request)
    await learn_unlabelled(app, cancel_order(1))
    await learn_unlabelled(app, cancel_order(2))
    assert served(app) == {}

    await learn_unlabelled(app, cancel_order(3))
    assert list(served(app)) == ["void_order"]


async def test_the_papers_setting_induces_from_one_success_on(server, start):
    online = {"judge_mode": "model", "admit_model_runs": 1, "serve_all": True}
    app = start(**online, model_induction="only", model_induction_runs=1)
    server.respond = lambda request: verdict() if request.purpose == "judge" else rewording(request)

    await learn_unlabelled(app, cancel_order(1))
    assert list(served(app)) == ["void_order"]

    await learn_unlabelled(app, add_product("Mug"))
    assert set(served(app, goal="Something else")) == {"void_order", "void_order_2"}
    assert (server.calls("judge"), server.calls("induce")) == (2, 2)


async def test_switched_off_it_calls_nothing(server, start):
    app = start(model_induction="off")
    app.learn(cancel_order(1))

    assert await induce(app) == server.calls() == 0


async def test_memory_is_ranked_by_embeddings_where_they_are_set(server, start):
    app = start(embedding_model="embedder", embedding_timeout=30)
    app.learn(cancel_order(1))
    goal = "Annuler la commande"
    server.respond = lambda request: Fault(
        200, {"data": [{"index": index, "embedding": [1, 0]} for index in range(len(request.body["input"]))]}
    )

    with app.http:
        assert [workflow["name"] for workflow in app.memory(goal=goal)["workflows"]] == ["cancel_order"]
        (related,) = app.memory(goal="Refund order 5")["workflows"]
        assert related["arguments"] == {}
        app.http.portal.call(app.parts.model.close)
    assert start().memory(goal=goal)["workflows"] == []


async def test_a_bug_that_one_workflow_brings_out_rests_only_that_workflow(server, start, monkeypatch):
    app = start()
    app.learn(add_product("Lamp"), cancel_order(1))
    server.respond = rewording
    monkeypatch.setattr(ModelInduction, "_apply", failing_on("Save product", ModelInduction._apply))

    with pytest.raises(Defect, match="KeyError"):
        await induce(app)

    assert "void_order" in served(app)
    calls = server.calls()
    assert await induce(app) == 0
    assert server.calls() == calls
