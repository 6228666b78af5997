"""PostgreSQL as it is hosted: behind a pooler, on several hosts, and named by a connection string."""

import shutil
import socket
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

import pytest

from awmd.core.model.errors import Invalid, Transient
from awmd.store.store import Store
from tests.support.app import running_app
from tests.support.daemon import eventually, free_port
from tests.support.postgres import ACCOUNT
from tests.support.runs import cancel_order

PGBOUNCER = """
[databases]
* = host=127.0.0.1 port={server} user=awmd
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 3
server_round_robin = 1
"""


@pytest.fixture
def database(postgres):
    return postgres.new_database().rpartition("/")[2]


@pytest.fixture
def pooler(postgres):
    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    port, program = free_port(), shutil.which("pgbouncer")
    assert program, "PgBouncer is not installed: run `make tools`"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        (settings := Path(folder, "pgbouncer.ini")).write_text(
            PGBOUNCER.format(server=postgres.port, port=port)
        )
        # It drops root's rights itself, since the other account may not reach the program.
        with subprocess.Popen([program, "-q", *(["-u", ACCOUNT] if ACCOUNT else []), settings]) as process:
            try:
                eventually(listens)
                yield port
            finally:
                process.kill()


def test_two_replicas_learn_through_pgbouncer_in_transaction_mode(pooler, database):
    location = f"postgresql://awmd@127.0.0.1:{pooler}/{database}"
    with running_app(location) as one, running_app(location) as other:
        # psycopg would prepare what it has run five times since a rollback, under a name that both then use.
        for replica in (one, other):
            for _ in range(7):
                replica.store.database.check_writable()
        for number in range(12):
            (one, other)[number % 2].learn(cancel_order(1000 + number))
        one.post("/v1/forget", runs=["cancel-1000"])
        assert other.get("/v1/sites/shop")["runs"] == 11
        assert "Cancel order" in other.controls()


@pytest.mark.parametrize(
    "location",
    [
        "host=127.0.0.1 port={port} dbname={database} user=awmd password='hunter2 ://'",
        " dbname = {database} user=awmd password=hunter2 host=127.0.0.1,127.0.0.1 port={port}",
        "postgresql://awmd:hunter2@127.0.0.1:{closed},127.0.0.1:{port}/{database}?target_session_attrs=read-write",
        "postgresql://awmd:hunter2,too@127.0.0.1:{port}/{database}",
        "postgresql+psycopg://awmd:hunter2@/{database}?host=127.0.0.1,127.0.0.1&port={closed},{port}",
        "postgresql://awmd:hunter2@/{database}?host=127.0.0.1,127.0.0.1&port={port}",
        "postgres://awmd:hunter2@{socket}:{port}/{database}",
        "postgresql:///{database}?host={socket}&port={port}&user=awmd&password=hunter2\n",
    ],
)
def test_every_form_that_libpq_takes_opens_postgresql(postgres, database, tmp_path, monkeypatch, location):
    monkeypatch.chdir(tmp_path)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        ports = {"port": postgres.port, "closed": closed.getsockname()[1]}
        ports["socket"] = quote(str(postgres.folder), safe="")
        with closing(Store(location.format(database=database, **ports))) as store:
            store.database.check_writable()
    assert not store.database.is_sqlite and not list(tmp_path.iterdir())
    assert database in store.database.name and "hunter2" not in store.database.name


@pytest.mark.parametrize(
    "login", ["awmd:a+b%40c@127.0.0.1:{port}/{name}", "127.0.0.1:{port}/{name}?user=awmd&password=a+b%40c"]
)
def test_a_password_reaches_the_server_as_it_was_written(postgres, database, login):
    store = Store("postgresql://" + login.format(port=postgres.port, name=database))
    with closing(store), store.database.read() as connection:
        assert connection.connection.driver_connection.info.password == "a+b@c"


def test_ssl_true_asks_for_tls(postgres):
    with pytest.raises(Transient, match="SSL was required"):
        Store(f"{postgres.url()}?ssl=true")


@pytest.mark.parametrize("password", ["x@hunter2", "hunter2/x", "1/hunter2", "hunter2/x?y", "hunter2%"])
def test_a_password_that_is_not_escaped_is_refused_and_not_shown(password):
    with pytest.raises(Invalid, match="%40") as refusal:
        Store(f"postgresql://awmd:{password}@127.0.0.1/awmd")
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    "location", ["Host=db;Password=hunter2", "host=db password='hunter2", "a=hunter2.db"]
)
def test_a_connection_string_that_is_wrong_makes_no_file(tmp_path, monkeypatch, location):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(Invalid, match="connection string") as refusal:
        Store(location)
    assert "hunter2" not in str(refusal.value) and not list(tmp_path.iterdir())


def test_a_sqlite_store_with_such_a_name_still_opens(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Store("./env=test.db").close()
    with closing(Store("env=test.db")) as store:
        assert store.database.is_sqlite
