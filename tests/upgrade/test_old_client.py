import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.daemon import environment
from tests.support.old_release import RELEASES, python_path
from tests.support.scene import add_tokens, bearer, listening

AGENT = Path(__file__).with_name("old_agent.py")


@pytest.mark.parametrize("release", RELEASES)
def test_the_old_client_teaches_this_daemon_and_follows_what_it_serves(app, checkout_of, release):
    def agent(*numbers):
        settings = environment(PYTHONPATH=python_path(checkout_of(release)), url=url, token="agent")
        return json.loads(subprocess.check_output([sys.executable, AGENT, *numbers], env=settings))

    add_tokens(app.store.database.name, {"agent": {"scopes": ["read", "send", "vouch", "operate"]}})
    app.http.headers.update(bearer("agent"))
    with listening(app) as url:
        first, later = agent("1041", "1042", "1043"), agent("77")

    assert first["sent"] and later["sent"] and release in later["client"]
    (run,) = later["runs"]
    assert run["status"] == "fresh" and "Find an order" in run["text"]
    assert run["followed"] == [
        ["fill", "searchbox", "Find an order", "77"],
        ["click", "button", "Cancel order", None],
    ]
    stored = app.get("/v1/runs/run-77")
    assert stored["verdict"] == "success" and stored["run"]["memory"]["followed"]
