import gc
import os

import pytest
from hypothesis import HealthCheck, settings

from awmd.store.store import Store
from tests.support.app import running_app

pytest_plugins = ["tests.support.kafka", "tests.support.old_release", "tests.support.postgres"]

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")

# These start servers or browsers. They go first, so that no worker is left to finish one alone.
SLOW_FOLDERS = (
    "faults",
    "integrations",
    "deploy",
    "stream",
    "upgrade",
    "agent",
    "replay",
    "prober",
    "client",
    "cli",
    "console",
    "docs",
)


def pytest_collection_modifyitems(items):
    rank = {folder: place for place, folder in enumerate(SLOW_FOLDERS)}
    items.sort(key=lambda item: rank.get(item.path.parent.name, len(rank)))


def pytest_collection_finish():
    """As in the daemon: the collector would otherwise keep walking every module and every collected test."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(autouse=True, scope="session")
def _own_environment(tmp_path_factory):
    """No test may find a developer's daemon, store, spool or model."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("AWMD_", "OPENAI_"))]:
            patch.delenv(name)
        patch.setenv("AWMD_DIR", str(tmp_path_factory.mktemp("data")))
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(autouse=True, scope="session")
def _patient_serving():
    """On a busy machine a read may be slow, and a daemon in this process would then serve stale memory."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("awmd.pipeline.serve._PATIENCE", 60)
        yield


@pytest.fixture(params=["sqlite", "postgresql"])
def store_location(request, tmp_path):
    """An empty store on each backend in turn."""
    if request.param == "sqlite":
        return str(tmp_path / "store.db")
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def store(store_location):
    opened = Store(store_location)
    yield opened
    opened.close()


@pytest.fixture
def app_on_sqlite(tmp_path):
    with running_app(tmp_path / "store.db") as running:
        yield running


@pytest.fixture
def app(app_on_sqlite):
    """The daemon in this process."""
    return app_on_sqlite


@pytest.fixture
def app_on_each_store(store_location):
    with running_app(store_location) as running:
        yield running
