import json
from types import SimpleNamespace

import pytest

from awmd.core.model.runs import Run
from tests.integrations import harness


@pytest.fixture(scope="module")
def played(request, tmp_path_factory):
    """Runs the agent that the test module is named for, once."""
    name = request.path.stem.removeprefix("test_")
    folder = tmp_path_factory.mktemp(name)
    with harness.serving() as server:
        seen = harness.run_agent(name, server, folder)
    runs = {fields["id"]: Run.from_document(fields) for fields in server.runs}
    return SimpleNamespace(seen=seen, runs=runs, sent=json.dumps(server.runs), site=server.url, folder=folder)
