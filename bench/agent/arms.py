"""The MCP server of each arm, as a user would set it up."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bench.replay.application import Application
from bench.replay.stage import loopback_browser
from tests.integrations.mcp_servers import playwright_mcp
from tests.support.daemon import Daemon

ARMS = ("plain", "awmd")


@contextmanager
def server_of(
    arm: str, application: Application, folder: Path, **settings: Any
) -> Iterator[tuple[list[str], dict[str, str]]]:
    """Its command and environment. The daemon keeps its store in `folder`, to be looked at afterwards."""
    command = _signed_in_playwright_mcp(application)
    if arm == "plain":
        yield command, {}
        return
    with Daemon("up", "--dir", folder / "daemon", **settings) as daemon:
        print(f"The daemon is at {daemon.url}", flush=True)
        proxy = str(Path(sys.executable).with_name("awmd-proxy"))
        environment = {"AWMD_URL": daemon.url, "XDG_STATE_HOME": str(application.folder)}
        try:
            yield [proxy, "--user", "ada", *command], environment
        finally:
            (folder / "daemon.log").write_text(daemon.log)


def _signed_in_playwright_mcp(application: Application) -> list[str]:
    state = application.folder / "storage.json"
    with loopback_browser() as context:
        application.sign_in(context.new_page())
        context.storage_state(path=state)
    return playwright_mcp(application.folder, timeouts={}, contextOptions={"storageState": str(state)})
