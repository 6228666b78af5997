"""The `awmd` command."""

import atexit
import gc
import io
import os
import re
import sys
from collections.abc import Callable
from importlib.metadata import version
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from awmd.cli import collector
from awmd.cli.commands import (
    doctor,
    evaluate,
    evaluate_judge,
    intake,
    mcp,
    memory,
    relearn,
    releases,
    replay,
    runs,
    serve,
    store,
    tokens,
    workflows,
)
from awmd.cli.terminal import warn
from awmd.core.model.errors import AwmdError


class _MemoryByDefault(TyperGroup):
    """`awmd eval FILE` is short for `awmd eval memory FILE`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        is_named = not args or args[0] in (*self.commands, "--help")
        return super().parse_args(ctx, args if is_named else ["memory", *args])


_evaluations = typer.Typer(
    cls=_MemoryByDefault, no_args_is_help=True, help="Measure memory on a file of runs, or the judge."
)
_evaluations.command()(evaluate.memory)
_evaluations.command()(evaluate_judge.judge)

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

_COMMANDS: dict[str, list[Callable[..., object]]] = {
    "Run it": [serve.up, serve.serve, mcp.mcp, doctor.doctor],
    "Give it runs": [intake.send, intake.learn, runs.outcome, runs.forget],
    "Look": [
        memory.memory,
        memory.sites,
        memory.versions,
        memory.diff,
        memory.changes,
        memory.events,
        memory.run,
    ],
    "Change what is served": [
        releases.rollback,
        relearn.relearn,
        releases.promote,
        releases.trials,
        releases.blocks,
        releases.unblock,
        releases.policy,
        replay.replay,
        releases.alias,
        workflows.export,
        workflows.import_,
    ],
    "Look after the store": [store.backup, store.restore, store.rewind, store.prune, store.migrate],
}
for _panel, _commands in _COMMANDS.items():
    for _command in _commands:
        app.command(_command.__name__.rstrip("_"), rich_help_panel=_panel)(_command)
app.add_typer(_evaluations, name="eval", rich_help_panel="Look")
app.add_typer(runs.dead_letters, name="dead-letters", rich_help_panel="Give it runs")
app.add_typer(workflows.commands, name="workflow", rich_help_panel="Change what is served")
app.add_typer(tokens.commands, name="token", rich_help_panel="Look after the store")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"awmd {version('awmd')}")
        raise typer.Exit


@app.callback()
def _awmd(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, is_eager=True)] = False,
) -> None:
    """Workflow memory for fleets of web agents. Commands talk to AWMD_URL if set, else to AWMD_STORE."""


def _start_again_in_utf8() -> None:
    """Where the locale is ASCII, Python reads neither the other letters of an argument nor their file."""
    if sys.getfilesystemencoding() == "ascii" and not "".join(sys.orig_argv).isascii():
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])


def main() -> None:
    """A failure exits non-zero, with one line that names the cause."""
    _start_again_in_utf8()
    gc.set_threshold(collector.THRESHOLD)
    # Or Python would search all that was imported for cycles as it exits, in a quarter of a command's time.
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # Its encoding may lack the letters of a run.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        sys.exit(app(standalone_mode=False))
    except AwmdError as error:
        warn(f"awmd: {error}")
    except OSError as error:
        warn(f"awmd: {error.filename}: {error.strerror}" if error.filename else f"awmd: {error}")
    except UnicodeEncodeError:
        if not (unread := [one for one in sys.argv if re.search("[\udc80-\udcff]", one)]):
            raise
        warn(f"awmd: the argument {os.fsencode(unread[0])!r} is not {sys.getfilesystemencoding()} text")
    except typer.Abort:
        sys.exit(130)
    except typer.TyperException as error:
        if message := error.format_message():
            warn(f"awmd: {message} See --help.")
        sys.exit(2)
    sys.exit(1)
