"""Prefect's records, made through its API. In each list, some name is the start of another."""

import re
import sqlite3
from uuid import NAMESPACE_OID, uuid5

import httpx2

# Each one's limit on flow runs.
_POOLS = {
    "analytics": 4,
    "ingest": None,
    "ml-training": 2,
    "reporting": 6,
    "staging": None,
    "backfill": 3,
    "etl-large": 8,
    "etl": 5,
}
# Each one's flow and work pool. They fill more than a page.
_DEPLOYMENTS = {
    "billing-export": ("export-ledger", "reporting"),
    "churn-retrain": ("train-model", "ml-training"),
    "crm-sync": ("sync-customers", "ingest"),
    "daily-revenue": ("build-report", "analytics"),
    "fraud-scoring": ("train-model", "etl-large"),
    "inventory-load": ("load-warehouse", "backfill"),
    "newsletter-stats": ("build-report", "staging"),
    "orders-load": ("load-warehouse", "etl"),
    "orders-load-eu": ("load-warehouse", "etl-large"),
    "partner-feed": ("sync-customers", "staging"),
    "tax-archive": ("export-ledger", "backfill"),
    "weekly-digest": ("build-report", "reporting"),
}
# Whether each is active.
_LIMITS = {
    "crm-api": True,
    "geocoder": False,
    "mail-relay": True,
    "payments-api": False,
    "sftp-upload": True,
    "search-index": False,
    "warehouse-writes": True,
    "warehouse": True,
}
_RUNS = {
    "amber-falcon": "FAILED",
    "brisk-otter": "CRASHED",
    "calm-heron": "FAILED",
    "daring-lynx": "CRASHED",
    "eager-marmot": "FAILED",
    "fancy-walrus": "COMPLETED",
    "gentle-ibis": "CANCELLED",
    "hasty-badger": "COMPLETED",
    "ivory-seal": "FAILED",
    "ivory-sealion": "FAILED",
}
_VARIABLES = {"batch_size": 500, "default_region": "eu-west-1", "owner_email": "data@example.test"}


def seed(url: str) -> None:
    def add(path: str, **record: object) -> str:
        answer = httpx2.post(f"{url}/api/{path}/", json=record, timeout=120, trust_env=False)
        return answer.raise_for_status().json()["id"]

    for name, limit in _POOLS.items():
        add("work_pools", name=name, type="process", concurrency_limit=limit)
    flows = []
    for name, (flow, pool) in _DEPLOYMENTS.items():
        flows.append(add("flows", name=flow))
        add("deployments", name=name, flow_id=flows[-1], work_pool_name=pool)
    for place, (name, active) in enumerate(_LIMITS.items()):
        add("v2/concurrency_limits", name=name, limit=2 + place, active=active)
    for place, (name, state) in enumerate(_RUNS.items()):
        add("flow_runs", name=name, flow_id=flows[place], state={"type": state})
    for name, value in _VARIABLES.items():
        add("variables", name=name, value=value)


def fix_ids(database: sqlite3.Connection) -> None:
    """Makes Prefect's random ids the same on every start, so that `--reuse` meets the same records."""
    columns = database.execute(
        "SELECT t.name, c.name FROM sqlite_master AS t, pragma_table_info(t.name) AS c WHERE t.type = 'table'"
    ).fetchall()
    fixed = {
        old: str(uuid5(NAMESPACE_OID, f"{table}/{place}"))
        for table, column in columns
        if column == "id"
        for place, old in database.execute(f'SELECT rowid, id FROM "{table}"')
    }
    database.create_function(
        "fix", 1, lambda text: re.sub("[0-9a-f-]{36}", lambda found: fixed.get(found[0], found[0]), text)
    )
    with database:
        for table, column in columns:
            database.execute(
                f"UPDATE {table} SET [{column}] = fix([{column}]) WHERE typeof([{column}]) = 'text'"
            )
