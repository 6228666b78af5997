"""python -m bench.agent serve plain|awmd, and then python -m bench.agent report"""

import argparse
import asyncio
import os
import signal
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from pathlib import Path

import bench.agent
from bench.agent.arms import ARMS
from bench.agent.attempt import read_attempts
from bench.agent.report import report
from bench.agent.serving import LOG, prepared
from bench.agent.trac import Trac
from bench.agent.trac.tasks import KINDS


async def _until_stopped(listening: Callable[[], AbstractAsyncContextManager[Path]]) -> None:
    stopped = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stopped.set)
    async with listening() as command:
        print(f"Ready. The agent's command is {command}. To stop: kill {os.getpid()}", flush=True)
        await stopped.wait()


def _serve(arm: str, folder: Path) -> None:
    if folder.exists():
        raise SystemExit(f"{folder} holds an earlier run: remove it, or give another --out")
    # The daemon keeps to its defaults, and has no model.
    for name in [name for name in os.environ if name.startswith(("AWMD_", "OPENAI_"))]:
        del os.environ[name]
    # So that a stop during the start also ends what has been started.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with prepared(arm, Trac, KINDS, folder) as listening:
        asyncio.run(_until_stopped(listening))


def _report(out: Path) -> None:
    logs = [out / arm / LOG for arm in ARMS]
    if absent := [str(log) for log in logs if not log.exists()]:
        raise SystemExit(f"No goal has been closed in {' or '.join(absent)}")
    print(*report(*map(read_attempts, logs)), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.agent", description=bench.agent.__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    serve = commands.add_parser("serve", help="run one arm until it is stopped")
    serve.add_argument("arm", choices=ARMS)
    for command in (serve, commands.add_parser("report", help="compare the arms")):
        command.add_argument(
            "--out", type=Path, default=Path(".cache/agent"), help="has a folder for each arm"
        )
    options = parser.parse_args()
    if options.command == "serve":
        _serve(options.arm, options.out.absolute() / options.arm)
    else:
        _report(options.out)


if __name__ == "__main__":
    main()
