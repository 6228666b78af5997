from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from awmd.core.model.errors import Invalid, Transient
from awmd.store.backup import back_up
from awmd.store.migrate import MIGRATIONS
from awmd.store.schema import FORMAT, metadata
from awmd.store.store import Store
from tests.support.app import running_app
from tests.support.daemon import awmd, free_port
from tests.support.runs import cancel_order
from tests.support.stores import contents


def test_the_migrations_add_up_to_the_schema(store):
    with store.database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
    assert ScriptDirectory(str(MIGRATIONS)).get_heads() == [FORMAT]


def test_a_store_of_format_0002_is_backed_up_and_opened_whole(store_location, tmp_path):
    with running_app(store_location) as app:
        app.learn(cancel_order(1))
        with app.store.database.write() as connection:
            for statement in ("DROP TABLE journal", "DROP TABLE positions"):
                connection.exec_driver_sql(statement)
            connection.exec_driver_sql("UPDATE alembic_version SET version_num = '0002'")
        back_up(app.store.database, tmp_path / "backup.db")
    with running_app(store_location) as migrated, running_app(tmp_path / "backup.db") as copy:
        assert contents(migrated.store) == contents(copy.store)
        assert "Cancel order" in migrated.controls()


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
