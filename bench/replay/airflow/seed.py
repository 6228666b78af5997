"""Airflow's pools, connections and variables. The last name of each list is the start of another's."""

import sqlite3

# Whether each includes deferred tasks.
_POOLS = {
    "ingest": False,
    "reports": True,
    "ml_training": False,
    "backfill": True,
    "exports": False,
    "alerts": True,
    "billing_eu": False,
    "billing": False,
}
_HOSTS = {
    "crm_api": "harbor41",
    "ledger_db": "birch7",
    "mail_relay": "indigo88",
    "partner_ftp": "delta23",
    "search_api": "lagoon5",
    "metrics_api": "ember62",
    "tickets_api": "cobalt19",
    "warehouse_replica": "granite34",
    "warehouse": "juniper90",
}
_VARIABLES = (
    *("batch_size", "owner_email", "release_channel", "retention_days", "slack_room", "start_region"),
    *("timeout_long", "timeout"),
)
# How many more variables have a key that starts so.
_GROUPS = {"legacy": 2, "tmp": 3, "trial": 2, "draft": 4, "scratch": 3, "old": 2, "beta": 3, "older": 1}


def seed(database: sqlite3.Connection) -> None:
    def add(table: str, **row: object) -> None:
        marks = ", ".join("?" * len(row))
        database.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks})", list(row.values()))

    for place, (name, deferred) in enumerate(_POOLS.items()):
        add("slot_pool", pool=name, slots=4 + place, description="", include_deferred=deferred)
    for place, (name, host) in enumerate(_HOSTS.items()):
        add(
            "connection",
            conn_id=name,
            conn_type=("http", "generic", "smtp", "ftp")[place % 4],
            host=f"{host}.example.test",
            port=8000 + place,
            is_encrypted=False,
            is_extra_encrypted=False,
        )
    words = ("path", "limit", "flag", "quota")
    grouped = [f"{group}_{word}" for group, count in _GROUPS.items() for word in words[:count]]
    for place, name in enumerate([*_VARIABLES, *grouped]):
        add("variable", key=name, val=f"v{place + 1}", description="", is_encrypted=False)
    database.commit()
