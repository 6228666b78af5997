from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from subprocess import PIPE, Popen

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from awmd.core.model.errors import Invalid, Transient
from awmd.store.database import Database
from awmd.store.migrate import MIGRATIONS, has_reached, migrate
from awmd.store.schema import FORMAT, metadata
from awmd.store.store import Store
from tests.support.daemon import AWMD, awmd, environment, free_port


def test_the_migrations_add_up_to_the_schema(store):
    with store.database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
    assert ScriptDirectory(str(MIGRATIONS)).get_heads() == [FORMAT]


def test_a_dry_run_changes_nothing_and_a_waiting_process_ends_with_the_migration(store_location):
    def run(*flags):
        command = [*AWMD, "migrate", *flags]
        return Popen(command, env=environment(store=store_location), stdout=PIPE, stderr=PIPE, text=True)

    with closing(Database(store_location)) as database:
        migrate(database, to="0002")
        with run("--dry-run") as dry, run("--wait") as waiting:
            try:
                assert "needs migrating" in dry.stdout.read() and dry.wait() == 0
                assert "waiting" in waiting.stderr.readline()
                assert waiting.poll() is None and not has_reached(database)
            finally:
                migrate(database)
            assert waiting.wait() == 0


def test_a_later_format_is_refused_except_by_a_process_that_only_waits(app):
    with app.store.database.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    assert "has format 9999" in awmd("migrate", "--dry-run", store=app.store.database.name).stderr
    assert awmd("migrate", "--wait", store=app.store.database.name).returncode == 0


def test_replicas_that_start_together_all_migrate_safely(store_location):
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda _: awmd("migrate", store=store_location), range(3)))
    assert [(result.returncode, result.stderr) for result in results] == [(0, "")] * 3


def test_without_automatic_migration_the_error_names_the_command(store_location):
    with pytest.raises(Transient, match="awmd migrate"):
        Store(store_location, auto_migrate=False)


def test_a_file_that_is_no_database_is_named_and_left_alone(tmp_path):
    (path := tmp_path / "notes.txt").write_text("my notes\n" * 200)
    with pytest.raises(Transient, match=r"notes\.txt cannot be read"):
        Store(str(path))
    assert path.read_text() == "my notes\n" * 200


def test_errors_never_show_the_password():
    with pytest.raises(Transient, match="unavailable") as away:
        Store(f"postgresql://awmd:hunter2@127.0.0.1:{free_port()}/awmd")
    with pytest.raises(Invalid, match="mysql") as unsupported:
        Store("mysql://awmd:hunter2@127.0.0.1/awmd")
    assert "hunter2" not in f"{away.value} {unsupported.value}"
