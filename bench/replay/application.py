"""What the benchmark needs of an application, and the parts that they share.

An application is one folder beside this file, whose `__init__.py` defines one subclass of `Application`.
"""

import importlib
import inspect
import os
import secrets
import signal
import socket
import sqlite3
import subprocess
import sys
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any, ClassVar

from playwright.sync_api import Page

from bench.replay.hand import Hand
from bench.replay.manner import Detour
from bench.replay.tables import Noise, Tables
from bench.replay.tasks import Kind
from tests.support.daemon import eventually, free_port

TOOLS = Path(__file__).parents[2] / ".cache" / "tools"
_START_SECONDS = 300


class Application(ABC):
    """On a loopback port, with all that it writes in `folder`. Closing `running` stops it."""

    # Where its Debian package's files are. One from PyPI has `requirements.txt` in its folder instead.
    source: ClassVar[Path]
    # The path of the page on which every run starts.
    home: ClassVar[str]
    # A selector of something that the home page shows once it has been drawn.
    drawn: ClassVar[str] = "body"
    kinds: ClassVar[Sequence[Kind]]
    # Two links of the home page that no task needs. Every task can go on from the second's page.
    wrong_turns: ClassVar[tuple[str, str]]
    # Two statements that are false of the seeded data.
    untrue: ClassVar[tuple[str, str]]
    near_miss_count: ClassVar[int] = 66
    tampered_count: ClassVar[int] = 20
    # Names in its addresses that say whose data is meant.
    tenants: ClassVar[tuple[str, ...]] = ()
    # False of one that was written for this benchmark. Only its tampered goals count in the totals.
    is_real: ClassVar[bool] = True
    noise: ClassVar[Noise]

    def __init__(self, folder: Path, running: ExitStack) -> None:
        self.folder = folder
        self.port = free_port()
        self.host = f"127.0.0.1:{self.port}"
        self.url = f"http://{self.host}"
        self.password = secrets.token_hex(16)
        self._running = running
        self._log = folder / "log.txt"
        self._kept = sqlite3.connect(":memory:")

    @abstractmethod
    def start(self) -> None:
        """Installs it, seeds it and serves it."""

    @abstractmethod
    def sign_in(self, page: Page) -> None: ...

    def take_detour(self, hand: Hand, detour: Detour) -> None:
        hand.follow(self.wrong_turns[detour == "on"])
        hand.wait_for_scripts()
        if detour == "back":
            hand.back()

    def tables(self) -> Tables:
        return Tables(self._copy(), self.noise)

    def keep_state(self) -> None:
        self._kept = self._copy()

    def restore_state(self) -> None:
        with self._database() as database:
            self._kept.backup(database)

    def _install_requirements(self) -> Path:
        """Gives the `bin` folder of an environment that has the folder's `requirements.txt`."""
        here = Path(inspect.getfile(type(self))).parent
        install_pins(here / "requirements.txt", TOOLS / here.name)
        return TOOLS / here.name / "bin"

    def _database(self) -> closing[sqlite3.Connection]:
        return closing(sqlite3.connect(self.folder / "site.sqlite", timeout=30))

    def _copy(self) -> sqlite3.Connection:
        copy = sqlite3.connect(":memory:")
        with self._database() as database:
            database.backup(copy)
        return copy

    def _environment(self, more: Mapping[str, str]) -> dict[str, str]:
        site = {"SITE_FOLDER": str(self.folder), "SITE_URL": self.url, "SITE_PASSWORD": self.password}
        return {**os.environ, **site, **more}

    def _run(self, *command: Any, **environment: str) -> str:
        done = subprocess.run(command, env=self._environment(environment), capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(f"{command[0]} failed:\n{(done.stdout + done.stderr)[-2000:]}")
        return done.stdout

    def _serve(self, address: int | Path, *command: Any, **environment: str) -> None:
        """Returns once the command listens at that port or socket file."""
        with self._log.open("a") as log:
            server = subprocess.Popen(
                command, env=self._environment(environment), stdout=log, stderr=log, start_new_session=True
            )
        self._running.callback(_stop, server)
        eventually(lambda: server.poll() is not None or _listens(address), _START_SECONDS, every=0.2)
        if server.poll() is not None:
            raise SystemExit(f"{command[0]} did not start:\n{self._log.read_text()[-2000:]}")

    def _serve_php(self, root: Path, **environment: str) -> None:
        self._serve(self.port, "php", "-S", self.host, "-t", root, PHP_CLI_SERVER_WORKERS="3", **environment)


def application_names() -> list[str]:
    return sorted(file.parent.name for file in Path(__file__).parent.glob("*/__init__.py"))


def application_named(name: str) -> type[Application]:
    module = importlib.import_module(f"{__package__}.{name}")
    classes = (found for _, found in inspect.getmembers(module, inspect.isclass))
    return next(found for found in classes if issubclass(found, Application) and hasattr(found, "kinds"))


def install_pins(pins: Path, environment: Path) -> None:
    """On Python 3.11, since some of the pinned packages have no wheels for a later one."""
    uv, python = [sys.executable, "-m", "uv", "--quiet"], environment / "bin" / "python"
    if not python.exists():
        subprocess.run([*uv, "venv", "--python", "3.11", environment], check=True)
    subprocess.run([*uv, "pip", "sync", "--compile-bytecode", "--python", python, pins], check=True)


def _listens(address: int | Path) -> bool:
    if isinstance(address, Path):
        return address.exists()
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", address)) == 0


def _stop(server: subprocess.Popen[bytes]) -> None:
    """Its whole group, since PHP's workers outlive their parent. Its data is about to be thrown away."""
    with suppress(ProcessLookupError):
        os.killpg(server.pid, signal.SIGKILL)
    server.wait()
