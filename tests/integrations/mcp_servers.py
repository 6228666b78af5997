"""The real browser servers, as commands that keep Chromium to loopback, and an agent's hands on them."""

import json
import os
import re
import sys
from contextlib import asynccontextmanager

from mcp import ClientSession, StdioServerParameters, stdio_client

from tests.integrations.agents import chromium
from tests.integrations.harness import ROOT, npm_program

PLAYWRIGHT_MCP, DEVTOOLS_MCP = "@playwright/mcp@0.0.88", "chrome-devtools-mcp@1.17.0"
QUIET = {"CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS": "1", "CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS": "1"}
_IS_ROOT = os.geteuid() == 0
_TIMEOUTS = {"action": 30_000, "settle": 50}


def playwright_mcp(
    folder, package=PLAYWRIGHT_MCP, program="playwright-mcp", *, flags=(), timeouts=_TIMEOUTS, **browser
):
    arguments = [*chromium.ARGUMENTS, *flags]
    launch = {"executablePath": chromium.PATH, "args": arguments, "chromiumSandbox": not _IS_ROOT}
    config = {
        "browser": {"browserName": "chromium", "isolated": True, "launchOptions": launch, **browser},
        "timeouts": timeouts,
    }
    (folder / "config.json").write_text(json.dumps(config))
    return [npm_program(package, program), "--headless", "--config", str(folder / "config.json")]


def as_ini(config, prefix=""):
    def lines(name, value):
        if isinstance(value, dict):
            return as_ini(value, f"{name}.")
        if isinstance(value, list | tuple):
            return "".join(lines(f"{name}[]", one) for one in value)
        return f"{name} = {json.dumps(value)}\n"

    return "".join(lines(prefix + name, value) for name, value in config.items())


def devtools_mcp(folder):
    flags = [f"--chromeArg={flag}" for flag in [*chromium.ARGUMENTS, *["--no-sandbox"] * _IS_ROOT]]
    options = ["--headless", "--isolated", "--no-performance-crux", f"--workspace={folder}"]
    program = npm_program(DEVTOOLS_MCP, "chrome-devtools-mcp")
    return [program, *options, f"--executablePath={chromium.PATH}", *flags]


class Hands:
    """Calls tools as a model would, and keeps each call as (tool, arguments, text, failed)."""

    def __init__(self, session):
        self.session, self.calls = session, []

    async def __call__(self, tool, **arguments):
        result = await self.session.call_tool(tool, arguments)
        text = "\n".join(part.text for part in result.content if part.type == "text")
        self.calls.append((tool, arguments, text, bool(result.is_error)))
        return text

    def ref(self, pattern):
        """That of the last line to match, in the snapshots seen so far."""
        lines = re.findall(rf"^.*{pattern}.*$", "\n".join(call[2] for call in self.calls), re.MULTILINE)
        return [ref for line in lines for ref in re.findall(r"(?:\[ref|uid)=(\w+)", line)][-1]


@asynccontextmanager
async def connected(command, folder, environment=(), **options):
    program, *arguments = map(str, command)
    server = StdioServerParameters(command=program, args=arguments, cwd=folder, env=QUIET | dict(environment))
    async with stdio_client(server) as streams, ClientSession(*streams, **options) as session:
        await session.initialize()
        yield Hands(session)


def through_proxy(command, folder, daemon_url, *flags, settings=(), **options):
    """The proxy runs without site-packages, as on a machine that has only the client."""
    proxy = [sys.executable, "-S", "-m", "awmd_client.proxy", "--timeout=60", *flags, *command]
    environment = {"AWMD_URL": daemon_url, "XDG_STATE_HOME": str(folder), "PYTHONPATH": str(ROOT / "client")}
    return connected(proxy, folder, environment | dict(settings), **options)
