"""The command: starts the server, and relays until either side has gone."""

import argparse
import asyncio
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from awmd_client._client import Client
from awmd_client.proxy._bridge import Bridge
from awmd_client.proxy._browser import Browser
from awmd_client.proxy._launch import Launch
from awmd_client.proxy._peer import Peer
from awmd_client.proxy._relay import Relay
from awmd_client.proxy._tasks import Tasks
from awmd_client.proxy._user import USER_VARIABLE, installation_id

# Agents give a server about two seconds to end by itself.
_LAST_LOOK_SECONDS = 1.5
_SERVER_SECONDS = 5.0
_CHUNK_BYTES = 2**18


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="awmd-proxy",
        description="Stands in front of a browser's MCP server, records its tasks and replays known ones.",
        epilog="AWMD_URL and AWMD_TOKEN name the daemon.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--allow-changes", action="store_true", help="let workflows change data without asking the user")
    add("--site", help="the site of every task, in place of its address's host")
    add("--namespace", default=os.environ.get("AWMD_NAMESPACE") or "default")
    add(
        "--user",
        default=os.environ.get(USER_VARIABLE),
        help="an id of the person whom the agent serves: AWMD_USER, or else one of this installation",
    )
    add("--agent", help="the agent's name, for its runs")
    add("--model", help="the model's name, for its runs")
    add("--run-log", type=Path, metavar="FILE", help="add each run's id and goal to this file, as JSON Lines")
    add("--timeout", type=float, default=1.0, metavar="SECONDS", help="how long to wait for memory")
    add("command", nargs=argparse.REMAINDER, help="the server, such as: npx @playwright/mcp@latest")
    options = parser.parse_args()
    options.command = options.command[options.command[:1] == ["--"] :]
    if not options.command:
        parser.error("give the server's command, such as: awmd-proxy npx @playwright/mcp@latest")
    return options


def main() -> None:
    options = _options()
    logging.basicConfig(format="awmd-proxy: %(message)s")
    try:
        who = {"namespace": options.namespace, "agent": options.agent, "model": options.model}
        client = Client(timeout=options.timeout, **who)
    except ValueError as error:
        sys.exit(f"awmd-proxy: {error}")
    with client:
        sys.exit(asyncio.run(_relay(options, client)))


async def _relay(options: argparse.Namespace, client: Client) -> int | str:
    launch = Launch(options.command)
    bridge = Bridge(launch.may_upload, launch.timeouts.navigation)
    await bridge.listen()
    command, environment = launch.with_bridge(bridge.address)
    pipe = asyncio.subprocess.PIPE
    try:
        process = await asyncio.create_subprocess_exec(*command, env=environment, stdin=pipe, stdout=pipe)
    except OSError as error:
        return f"awmd-proxy: cannot start {command[0]}: {error.strerror}"
    assert process.stdin and process.stdout
    server = Peer(process.stdin.write)
    user = options.user or installation_id()
    tasks = Tasks(client, Browser(server, bridge), launch, options.site, user, options.run_log)
    relay = Relay(Peer(_write), server, tasks, launch, allows_changes=options.allow_changes)
    ended, loop = asyncio.Event(), asyncio.get_running_loop()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(ended.set))
    threading.Thread(target=_hear_agent, args=(loop, relay.from_agent, ended.set), daemon=True).start()
    hearing = asyncio.create_task(_hear_server(process.stdout, relay.from_server))
    hearing.add_done_callback(lambda _: ended.set())
    await ended.wait()
    with suppress(asyncio.TimeoutError):
        await asyncio.wait_for(relay.close(), _LAST_LOOK_SECONDS)
    process.stdin.close()
    try:
        return await asyncio.wait_for(process.wait(), _SERVER_SECONDS)
    except asyncio.TimeoutError:
        process.terminate()
        return 0


def _write(line: bytes | bytearray) -> None:
    with suppress(OSError):  # The agent has gone, and its end of the input with it.
        sys.stdout.buffer.write(line)
        sys.stdout.buffer.flush()


def _hear_agent(
    loop: asyncio.AbstractEventLoop, take: Callable[[bytes], None], end: Callable[[], None]
) -> None:
    """In a thread, since no event loop reads standard input on every system."""
    with suppress(OSError, RuntimeError), os.fdopen(os.dup(0), "rb") as lines:
        for line in lines:
            loop.call_soon_threadsafe(take, line)
        loop.call_soon_threadsafe(end)


async def _hear_server(stream: asyncio.StreamReader, take: Callable[[bytearray], None]) -> None:
    """`readline` would hold a huge line three times over."""
    line = bytearray()
    while chunk := await stream.read(_CHUNK_BYTES):
        *ends, rest = chunk.split(b"\n")
        for end in ends:
            line += end + b"\n"
            take(line)
            line = bytearray()
        line += rest
    if line:
        take(line)
