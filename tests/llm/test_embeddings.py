import asyncio

import pytest

from awmd.core.model.workflows import Workflow
from awmd.pipeline.embeddings import Embeddings
from tests.support.model_server import HANG, Fault

WORKFLOWS = [
    Workflow(id="a", name="cancel_order", description="Cancels an order.", steps=()),
    Workflow(id="b", name="post_comment", description="Posts one comment.", steps=()),
]


async def test_each_text_is_embedded_once_and_the_goal_is_redacted_first(server, connect):
    embeddings = Embeddings(connect(embedding_model="embedder", embedding_timeout=20))
    goal = "Cancel the order of ann@mail.example"

    first, *others = await asyncio.gather(*(embeddings.closeness(goal, WORKFLOWS) for _ in range(3)))

    assert first["a"] > first["b"]
    assert [*others, await embeddings.closeness(goal, WORKFLOWS)] == [first] * 3
    assert server.calls() == 2
    assert "Cancel the order of [redacted:email]" in [request.text for request in server.requests]


@pytest.mark.parametrize("fault", [HANG, Fault(503), Fault(400), Fault(200, {"data": []})])
async def test_a_slow_or_broken_server_leaves_the_ranking_to_words(server, connect, fault):
    server.outage = fault
    embeddings = Embeddings(connect(embedding_model="embedder", embedding_timeout=0.1))

    assert await embeddings.closeness("Cancel it", WORKFLOWS) is None


async def test_without_an_embedding_model_nothing_is_called(server, connect):
    assert await Embeddings(connect()).closeness("Cancel it", WORKFLOWS) is None
    assert server.calls() == 0
