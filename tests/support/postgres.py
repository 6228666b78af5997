"""A real PostgreSQL server on loopback."""

import os
import shutil
import subprocess
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest

from tests.support.daemon import free_port

# PostgreSQL refuses to run as root.
ACCOUNT = "nobody" if os.geteuid() == 0 else None


def programs():
    """Debian keeps the server's programs off PATH."""
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True), shutil.which("initdb")]
    if not found[0]:
        raise RuntimeError("PostgreSQL is not installed: run `make tools`")
    return Path(found[0]).resolve().parent


class Postgres:
    def __init__(self, folder, durable):
        self.folder, self.port, self.durable = Path(folder), free_port(), durable
        if ACCOUNT:
            shutil.chown(folder, ACCOUNT)
        self._run(
            "initdb", "-D", "data", "-U", "awmd", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync"
        )

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k {self.folder}"
        options += f" -c fsync={self.durable} -c max_connections=200"
        self._run("pg_ctl", "-D", "data", "-l", "log", "-o", options, "-w", "start")

    def stop(self, mode="fast"):
        """`immediate` is a crash."""
        if (self.folder / "data" / "postmaster.pid").exists():
            self._run("pg_ctl", "-D", "data", "-m", mode, "-w", "stop")

    def url(self, database="postgres"):
        return f"postgresql://awmd@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        name = f"d{uuid.uuid4().hex}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def _run(self, program, *arguments):
        command = [programs() / program, *arguments]
        subprocess.run(command, cwd=self.folder, user=ACCOUNT, check=True, stdout=subprocess.DEVNULL)


@contextmanager
def running_postgres(*, durable=False):
    with tempfile.TemporaryDirectory(prefix="awmd-postgres-") as folder:
        server = Postgres(folder, durable)
        server.start()
        try:
            yield server
        finally:
            server.stop("immediate")


@pytest.fixture(scope="session")
def postgres():
    """Shared. A test that stops its server takes one of its own from `running_postgres`."""
    with running_postgres() as server:
        yield server
