"""Starts all that an arm needs, and takes the agent's commands at a socket."""

import asyncio
import json
import shlex
import sys
import tempfile
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, ExitStack, asynccontextmanager, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from bench.agent.arms import server_of
from bench.agent.goals import Check, Kind, interleaved
from bench.agent.host import Host
from bench.replay.application import Application
from tests.integrations.mcp_servers import connected

LOG = "attempts.jsonl"


@contextmanager
def prepared(
    arm: str, kind_of_application: type[Application], kinds: Sequence[Kind], folder: Path, **settings: Any
) -> Iterator[Callable[[], AbstractAsyncContextManager[Path]]]:
    """Gives what opens the host. That is a second step, since signing in cannot run in an event loop."""
    with ExitStack() as running:
        scratch = Path(running.enter_context(tempfile.TemporaryDirectory(prefix="awmd-agent-")))
        application, goals = kind_of_application(scratch, running), interleaved(kinds)
        application.start()
        for goal in goals:
            check = Check(goal, application.tables())
            if not (check.wanted or check.answer):
                raise SystemExit(f"The seeded data leaves nothing to do for: {goal.text}")
        (workspace := folder / "workspace").mkdir(parents=True)
        command, environment = running.enter_context(server_of(arm, application, folder, **settings))
        host = Host(application, goals, workspace, folder / LOG)
        callbacks = {"elicitation_callback": host.confirm, "message_handler": host.hear}
        connect = partial(connected, command, workspace, environment, **callbacks)
        yield partial(_listening, host, connect, scratch / "host.socket", folder / "agent")


@asynccontextmanager
async def _listening(
    host: Host, connect: Callable[[], Any], socket: Path, script: Path
) -> AsyncIterator[Path]:
    turn = asyncio.Lock()

    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer):
            words = json.loads(await reader.read())
            async with turn:
                writer.write(json.dumps(await host.answer(words)).encode())

    async with connect() as hands, await asyncio.start_unix_server(answer, socket):
        host.session = hands.session
        command = [sys.executable, "-I", "-S", str(Path(__file__).with_name("command.py")), str(socket)]
        script.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
        script.chmod(0o755)
        yield script
