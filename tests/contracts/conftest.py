import pytest

from tests.support.writes import cancel_order


@pytest.fixture
def id(app):
    """Of a workflow that runs alone."""
    app.learn(cancel_order(41), cancel_order(42))
    (workflow,) = app.memory(goal="Cancel order 77")["workflows"]
    assert workflow["replayable"]
    return workflow["id"]
