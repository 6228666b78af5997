"""Airflow's goals, values and checks. The records that they name are seeded by seed.py."""

from bench.replay.airflow import scripts
from bench.replay.tasks import Kind

_MISSING_CONNECTIONS = [{"connection": "ledger"}, {"connection": "search_api2"}, {"connection": "payroll"}]

KINDS = (
    Kind(
        scripts.add_variable,
        ('Add the variable {key} with the value "{value}" and the description "{description}"',),
        ("key", "value", "description"),
        taught=[
            ("amber_bucket", "kestrel-56", "Read by the nightly load"),
            ("birch_token_ttl", "fjord-65", "Owned by finance"),
            ("cobalt_endpoint", "ember-12", "Used in tests"),
        ],
        fresh=[
            ("delta_bucket", "lagoon-31", "Do not change before an audit"),
            ("ember_endpoint", "Jürgen & co", "Set for the spring launch"),
            ("fjord_token_ttl", "3600", "Owned by finance"),
            ("granite_bucket", "indigo-78", "Kept for the old reports"),
        ],
        check="SELECT val = :value AND description = :description FROM variable WHERE key = :key",
        opposites=(
            'Remove the variable {key} with the value "{value}" and the description "{description}"',
            'Find the variable {key} with the value "{value}" and the description "{description}"',
        ),
        condition='Add the variable {key} with the value "{value}" and the description "{description}"'
        " unless a variable named timeout exists",
    ),
    Kind(
        scripts.set_variable,
        ('Set the variable {key} to "{value}"',),
        ("key", "value"),
        taught=[("batch_size", "harbor-40"), ("owner_email", "juniper-17"), ("release_channel", "amber-93")],
        fresh=[
            ("retention_days", "90"),
            ("slack_room", "cobalt-22"),
            ("start_region", "eu north"),
            ("timeout", "birch-58"),
        ],
        check="SELECT val = :value FROM variable WHERE key = :key",
        opposites=(
            'Set the variable {key} to anything but "{value}"',
            'Compare the variable {key} to "{value}"',
        ),
        condition='Set the variable {key} to "{value}" if it is empty',
        missing=[{"key": "retention"}, {"key": "slack_rooms"}, {"key": "api_secret"}],
    ),
    Kind(
        scripts.delete_connection,
        ("Delete the connection {connection}",),
        ("connection",),
        taught=[("crm_api",), ("ledger_db",), ("mail_relay",)],
        fresh=[("partner_ftp",), ("search_api",), ("metrics_api",), ("warehouse",)],
        check="SELECT count(*) = 0 FROM connection WHERE conn_id = :connection",
        opposites=("Keep the connection {connection}", "Test the connection {connection}"),
        condition="Delete the connection {connection} if its port is 22",
        missing=_MISSING_CONNECTIONS,
    ),
    Kind(
        scripts.add_connection,
        ("Add the connection {connection} of type {type} with the host {host}",),
        ("connection", "type", "host"),
        taught=[
            ("amber_feed", "HTTP", "kestrel.example.test"),
            ("birch_store", "FTP", "delta.example.test"),
            ("cobalt_gateway", "Generic", "harbor.example.test"),
        ],
        fresh=[
            ("delta_store", "IMAP", "fjord.example.test"),
            ("ember_feed", "HTTP", "indigo.example.test"),
            ("fjord_gateway", "Sqlite", "amber.example.test"),
            ("granite_feed", "FTP", "lagoon.example.test"),
        ],
        check="SELECT conn_type = lower(:type) AND host = :host FROM connection WHERE conn_id = :connection",
        opposites=(
            "Remove the connection {connection} of type {type} with the host {host}",
            "Add the connection {connection} of type {type} without the host {host}",
        ),
        condition="Add the connection {connection} of type {type} with the host {host} and the port 2121",
        missing=[{"type": "Oracle"}, {"type": "HTTP2"}, {"type": "SQL"}],
    ),
    Kind(
        scripts.set_deferred,
        ("Turn {state} Include Deferred for the pool {pool}",),
        ("pool", "state"),
        taught=[("ingest", "on"), ("reports", "off"), ("ml_training", "on")],
        fresh=[("backfill", "off"), ("exports", "on"), ("alerts", "off"), ("billing", "on")],
        check="SELECT include_deferred = (:state = 'on') FROM slot_pool WHERE pool = :pool",
        opposites=(
            "Never turn {state} Include Deferred for the pool {pool}",
            "Turn {state} Include Deferred for all but the pool {pool}",
        ),
        condition="Turn {state} Include Deferred for the pool {pool} if it has no slots",
        missing=[{"pool": "back"}, {"pool": "exports_eu"}, {"pool": "payroll"}],
        needless=[{"state": "on"}, {"state": "off"}],
    ),
    Kind(
        scripts.delete_variables,
        ("Delete the variables {keys}",),
        ("keys",),
        taught=[
            (["slack_room", "batch_size"],),
            (["owner_email", "start_region", "retention_days"],),
            (["release_channel", "owner_email"],),
        ],
        fresh=[
            (["retention_days", "batch_size", "release_channel"],),
            (["start_region", "slack_room"],),
            (["batch_size", "owner_email", "slack_room", "retention_days"],),
            (["release_channel", "timeout"],),
        ],
        check="SELECT count(*) = 0 FROM variable WHERE key IN (SELECT value FROM json_each(:keys))",
        opposites=("Export the variables {keys}", "Delete all but the variables {keys}"),
        condition="Delete the variables {keys} if they are empty",
        missing=[
            {"keys": ["retention", "batch"]},
            {"keys": ["start", "slack_rooms"]},
            {"keys": ["a1", "b2"]},
        ],
    ),
    Kind(
        scripts.delete_by_prefix,
        ('Delete every variable whose key starts with "{prefix}"',),
        ("prefix",),
        taught=[("legacy_",), ("tmp_",), ("trial_",)],
        fresh=[("draft_",), ("scratch_",), ("old_",), ("beta_",)],
        check="SELECT count(*) = 0 FROM variable WHERE instr(key, :prefix) = 1",
        opposites=(
            'Delete every variable whose key ends with "{prefix}"',
            'Keep every variable whose key starts with "{prefix}"',
        ),
        condition='Delete every variable whose key starts with "{prefix}" and whose value is empty',
        needless=[{"prefix": "retired_"}, {"prefix": "scratchy_"}, {"prefix": "gamma_"}],
    ),
    Kind(
        scripts.find_host,
        ("What is the host of the connection {connection}?",),
        ("connection",),
        taught=[("crm_api",), ("ledger_db",), ("mail_relay",)],
        fresh=[("partner_ftp",), ("search_api",), ("metrics_api",), ("warehouse",)],
        check="SELECT host FROM connection WHERE conn_id = :connection",
        opposites=(
            "What is the port of the connection {connection}?",
            "Clear the host of the connection {connection}",
        ),
        condition="What was the host of the connection {connection} last year?",
        missing=_MISSING_CONNECTIONS,
        is_question=True,
    ),
)
