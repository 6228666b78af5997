"""A store that was restored from a backup, with Kafka ahead of it."""

import asyncio
import json
import sqlite3
import threading
from contextlib import closing

import pytest
from prometheus_client import REGISTRY

from awmd.core.model.errors import AwmdError
from awmd.pipeline.induce import Inducer
from awmd.store.backup import back_up, restore
from awmd.store.database import Database
from awmd.stream import journal
from awmd.stream.intake import Intake
from awmd.stream.journal import keep_publishing_journal
from awmd.stream.roles import run_inducer, run_judge
from awmd.telemetry.health import Health
from tests.stream.parts import lag, running, until
from tests.support.app import running_app
from tests.support.daemon import Daemon, awmd, eventually, free_port
from tests.support.kafka import options_for, read_topic
from tests.support.runs import add_product, cancel_order, create_coupon
from tests.support.scene import add_tokens, bearer
from tests.support.stores import contents


def roles(app, options, health=None):
    return running(
        run_judge(options, app.parts.judge(), Health()),
        run_inducer(options, app.parts.inducer(), health or Health(), app.parts.catching_up),
        keep_publishing_journal(options, app.store),
    )


async def send(app, options, *runs):
    """Returns once the inducers' group has committed them."""

    async def are_committed():
        return not await lag(options, "inducer")

    async with Intake(options) as intake:
        await intake.send([json.dumps(run).encode() for run in runs])
    await until(lambda: all(app.store.runs.state("default", run["id"]) for run in runs))
    await until(are_committed)


async def command(options, store, *arguments):
    place = {"kafka": options.kafka, "topic_prefix": options.topic_prefix}
    return (await asyncio.to_thread(awmd, *arguments, store=store, **place)).stdout


def is_behind():
    return REGISTRY.get_sample_value("awmd_store_behind")


def state_of(app):
    app.services.serving.invalidate()
    runs = {run["id"]: run["verdict"] for run in app.get("/v1/sites/shop/runs")["runs"]}
    return runs, app.controls(), len(app.get("/v1/sites/shop/blocks")["blocks"])


async def test_it_catches_up_with_runs_and_with_what_operators_did(
    kafka_options, store_location, tmp_path, monkeypatch
):
    options, backup = kafka_options, tmp_path / "backup.db"
    with running_app(tmp_path / "lost.db") as lost:
        async with roles(lost, options):
            await send(lost, options, cancel_order(1), cancel_order(2, user="alice"))
            back_up(lost.store.database, backup)
            await send(lost, options, add_product("Chemotherapy", id="r-7", user="alice"), cancel_order(3))
            lost.post("/v1/forget", user="alice")
            good = lost.memory()["version"]
            await send(lost, options, create_coupon("BAD"))
            lost.post("/v1/sites/shop/rollback", to=good)
            await send(lost, options, create_coupon("AGAIN"), cancel_order(4))
            lost.post("/v1/runs/cancel-4/outcome", success=False)
            lost.policy(holdout_share=0.0, dry_run=True)
            await until(lambda: not lost.store.journal.unpublished(1))
            assert not is_behind()
        expected = state_of(lost)
    assert "Issue coupon" not in expected[1] and len(expected[0]) == 5

    with closing(Database(store_location)) as database:
        restore(backup, database)
    assert "the store is behind Kafka" in await command(options, store_location, "doctor")
    go_on, health, learn = threading.Event(), Health(), Inducer.learn
    monkeypatch.setattr(Inducer, "learn", lambda *arguments: go_on.wait(60) and learn(*arguments))
    with running_app(store_location) as app:
        async with roles(app, options, health):
            await until(lambda: list(health.not_ready()) == ["catching up"])
            assert is_behind() and app.store.runs.state("default", "cancel-2") == "forgotten"
            go_on.set()
            await until(lambda: not health.not_ready())
            assert not is_behind()
        assert state_of(app) == expected
        assert app.store.sites.get("default", "shop").policy.dry_run
        assert "Chemotherapy" not in repr(contents(app.store))
    assert "the store lacks 0 of them" in await command(options, store_location, "rewind", "--dry-run")


async def test_a_store_that_goes_back_under_a_running_inducer_is_noticed(kafka_options, tmp_path):
    options, live, backup = kafka_options, tmp_path / "store.db", tmp_path / "backup.db"
    with running_app(live) as app:
        with pytest.raises(AwmdError, match="the store has lost commits"):
            async with roles(app, options) as (_, inducer, _):
                await send(app, options, cancel_order(1))
                back_up(app.store.database, backup)
                await send(app, options, cancel_order(2))
                with closing(sqlite3.connect(backup)) as old, closing(sqlite3.connect(live)) as current:
                    old.backup(current)
                async with Intake(options) as intake:
                    await intake.send([json.dumps(cancel_order(3)).encode()])
                await until(inducer.done)
        async with roles(app, options):
            await until(lambda: app.get("/v1/sites/shop")["runs"] == 3)

        # An inducer's offsets cannot tell of one row that is gone.
        with app.store.database.write() as connection:
            connection.exec_driver_sql("DELETE FROM runs WHERE id = 'cancel-2'")
    assert "holds 3 finished runs, and the store lacks 1" in await command(options, live, "rewind")
    assert [json.loads(one.value)["id"] for one in await read_topic(options, "judged")][3:] == ["cancel-2"]


def test_a_token_that_was_revoked_later_is_refused_from_the_first_request(kafka, tmp_path):
    def status(daemon, secret):
        return daemon.http.get("/v1/sites", headers=bearer(secret)).status_code

    lost, backup = tmp_path / "lost.db", tmp_path / "backup.db"
    place = {"kafka": kafka, "topic_prefix": options_for(kafka).topic_prefix}
    add_tokens(lost, {name: {"scopes": ["read"]} for name in ("leaked", "kept")})
    assert not awmd("backup", backup, store=lost).returncode
    assert not awmd("token", "revoke", "leaked", store=lost).returncode
    with Daemon("serve", "api", store=lost, **place), running_app(lost) as app:
        eventually(lambda: not app.store.journal.unpublished(1))
    with Daemon("serve", "api", store=backup, **place) as daemon:
        assert (status(daemon, "leaked"), status(daemon, "kept")) == (401, 200)


def test_a_restored_store_is_served_without_kafka_only_once_it_has_read_the_journal(app, kafka, tmp_path):
    app.learn(cancel_order(1))
    with closing(Database(store := str(tmp_path / "restored.db"))) as database:
        restore(tmp_path / "store.db", database)
    away = {"store": store, "kafka": f"127.0.0.1:{free_port()}"}

    with pytest.raises(RuntimeError, match="the store was restored"), Daemon("serve", "api", **away):
        pass

    with Daemon("serve", "api", store=store, kafka=kafka, topic_prefix=options_for(kafka).topic_prefix):
        pass
    with Daemon("serve", "api", **away) as daemon:
        assert daemon.get("/v1/memory", site="shop")["workflows"]


async def test_a_forget_just_before_a_stop_still_reaches_the_journal(app, kafka, monkeypatch):
    monkeypatch.setattr(journal, "_PUBLISH_EVERY_SECONDS", 3600)
    app.learn(cancel_order(1, user="ann"), cancel_order(2, user="bob"))
    app.post("/v1/forget", user="ann")

    async with running(keep_publishing_journal(options_for(kafka), app.store)):
        await until(lambda: not app.store.journal.unpublished(1))
        app.post("/v1/forget", user="bob")
        assert app.store.journal.unpublished(1)

    assert not app.store.journal.unpublished(1)
