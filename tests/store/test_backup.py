import sqlite3
import stat
from contextlib import closing

import pytest

from awmd.core.model.errors import Invalid
from awmd.store.backup import back_up, restore
from awmd.store.database import Database
from awmd.store.store import Store
from tests.support.app import running_app
from tests.support.daemon import awmd
from tests.support.runs import add_product, cancel_order, create_coupon
from tests.support.stores import contents


def fill(app):
    app.learn(cancel_order(1), add_product("Lamp"), cancel_order(2, namespace="eu"), cancel_order(3))
    app.post("/v1/sites/shop/rollback", to=1)
    app.post("/v1/forget", runs=["cancel-3"])
    assert app.http.put("/v1/aliases/*.example", json={"site": "shop"}).is_success


def test_a_backup_of_either_backend_restores_into_postgresql_and_goes_on_learning(
    app_on_each_store, store_location, postgres, tmp_path
):
    fill(original := app_on_each_store)
    file, target = tmp_path / "backup.db", postgres.new_database()
    assert awmd("backup", file, store=store_location).returncode == 0
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert awmd("restore", file, store=target).returncode == 0

    with running_app(target) as restored:
        restored.store.positions.note_journal_read()
        assert contents(restored.store) == contents(original.store)
        for app in (original, restored):
            app.learn(cancel_order(1), cancel_order(3), add_product("Desk"), create_coupon("TEN"))
            app.learn(cancel_order(4, site="other"))
        assert restored.memory() == original.memory()
        assert restored.controls() >= {"Issue coupon"} and "Save product" not in restored.controls()
        assert restored.get("/v1/sites/shop")["runs"] == 4


def test_a_live_sqlite_store_restores_with_its_latest_commits(app, store_location, tmp_path):
    fill(app)
    location = store_location.replace("store.db", "new.db")
    with closing(Database(location)) as target:
        restore(tmp_path / "store.db", target)
    with running_app(location) as restored:
        restored.store.positions.note_journal_read()
        assert contents(restored.store) == contents(app.store)


def test_a_snapshot_does_not_see_later_commits(app_on_each_store):
    app = app_on_each_store
    app.learn(cancel_order(1))
    with app.store.database.snapshot() as connection:
        assert connection.exec_driver_sql("SELECT count(*) FROM sites").scalar() == 1
        app.learn(cancel_order(2))
        assert connection.exec_driver_sql("SELECT count(*) FROM runs").scalar() == 1


def test_nothing_is_overwritten(app, tmp_path):
    fill(app)
    back_up(app.store.database, file := tmp_path / "backup.db")
    before = contents(app.store)
    with pytest.raises(Invalid, match="exists already"):
        back_up(app.store.database, file)
    with pytest.raises(Invalid, match="not empty"):
        restore(file, app.store.database)
    assert contents(app.store) == before


@pytest.mark.parametrize("keep", [0, 0.5])
def test_a_backup_that_is_cut_short_is_refused(app, tmp_path, keep):
    fill(app)
    back_up(app.store.database, file := tmp_path / "backup.db")
    file.write_bytes(file.read_bytes()[: int(file.stat().st_size * keep)])
    with pytest.raises(Invalid, match="damaged"):
        restore(file, Database(str(tmp_path / "new.db")))


def test_a_backup_from_a_later_release_is_refused(app, tmp_path):
    back_up(app.store.database, file := tmp_path / "backup.db")
    with closing(sqlite3.connect(file)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(Invalid, match="newer format"):
        restore(file, Database(str(tmp_path / "new.db")))


def test_only_its_owner_can_read_a_new_sqlite_store(tmp_path):
    with closing(Store(str(tmp_path / "store.db"))):
        modes = {file.name: file.stat().st_mode & 0o777 for file in tmp_path.glob("store.db*")}
    assert (modes["store.db"], modes["store.db-wal"]) == (0o600, 0o600)
