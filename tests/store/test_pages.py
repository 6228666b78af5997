"""The page digests that are stored with runs."""

from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import select, update

from awmd.core.model.runs import Run
from awmd.pipeline.retention import RetentionOptions, prune
from awmd.store import runs as stored_runs
from awmd.store.backup import back_up, restore
from awmd.store.database import Database
from awmd.store.schema import runs
from tests.support.runs import cancel_order, with_pages

NOW = datetime.now(UTC)


@pytest.fixture
def app(app_on_each_store):
    return app_on_each_store


def record(app, number, at=NOW, site="shop"):
    run = Run.from_document(with_pages(cancel_order(number, success=None, site=site), "Überblick"))
    judged = app.parts.judge().judge_run(run, at)
    assert judged.pages
    with app.services.editor.edit("default", site, create=True) as edit:
        stored_runs.record(edit.connection, {edit.site_id: [judged]})
    return judged


def read(database, run, **how):
    with database.read() as connection:
        return stored_runs.read(connection, "default", [run.id], **how)[run.id]


def stored_pages(app):
    with app.store.database.read() as connection:
        return list(filter(None, connection.scalars(select(runs.c.pages))))


def test_pages_come_back_only_on_request_and_never_through_the_api(app):
    run = record(app, 1)
    assert read(app.store.database, run, with_pages=True) == run
    assert read(app.store.database, run).pages == ()
    answers = [
        app.get("/v1/runs/cancel-1"),
        app.get("/v1/sites/shop/runs"),
        app.post("/v1/runs/cancel-1/outcome", success=True),
    ]
    assert "Section A" not in str(answers)
    assert read(app.store.database, run, with_pages=True).pages == run.pages


def test_a_sites_runs_are_paged_oldest_first_even_as_they_are_erased(app):
    expected = [record(app, number, NOW + timedelta(seconds=number // 3)) for number in range(7, -1, -1)][
        ::-1
    ]
    record(app, 99, site="other")
    site_id, seen = app.store.sites.get("default", "shop").id, []
    with app.store.database.write() as connection:
        while page := stored_runs.of_site(connection, site_id, after=seen[-1] if seen else None, limit=2):
            seen += page
            stored_runs.erase(connection, "default", [page[-1].id], "expired")
    assert seen == expected


def test_forget_and_retention_erase_pages(app):
    record(app, 1), record(app, 2)
    app.post("/v1/forget", runs=["cancel-1"])
    assert len(stored_pages(app)) == 1
    prune(app.services.editor, RetentionOptions(), NOW + timedelta(31))
    assert stored_pages(app) == []


def test_pruning_clears_the_pages_of_runs_that_an_older_replica_erased(app):
    record(app, 1), record(app, 2)
    with app.store.database.write() as connection:
        connection.execute(update(runs).filter_by(id="cancel-1").values(state="forgotten", body=None))
    prune(app.services.editor, RetentionOptions(), NOW)
    assert len(stored_pages(app)) == 1


def test_a_backup_carries_pages_to_the_other_backend(app, tmp_path, postgres):
    run = record(app, 1)
    back_up(app.store.database, tmp_path / "backup.db")
    other = postgres.new_database() if app.store.database.is_sqlite else str(tmp_path / "other.db")
    with closing(Database(other)) as database:
        restore(tmp_path / "backup.db", database)
        assert read(database, run, with_pages=True) == run
