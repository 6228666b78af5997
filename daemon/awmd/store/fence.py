"""Keeps a release from writing to a store of a later format. It may still read it, and serve memory.

The database enforces this, so it holds for releases that know nothing of it. Every commit of a site moves
its epoch, so one trigger covers them all. A refused writer gets a `Transient`, and acknowledges nothing.
"""

from sqlalchemy import Connection

from awmd.store.schema import FORMAT

# How a writer shows its format: on SQLite by having this function, and on PostgreSQL by this setting.
SQLITE_FUNCTION = f"awmd_of_format_{FORMAT}"
POSTGRES_SETTING = "awmd.format"

_TRIGGERS = {
    "fence_new_sites": ("INSERT", "sites"),
    "fence_commits": ("UPDATE OF epoch", "sites"),
    "fence_forgettings": ("INSERT", "forgettings"),
}
_POSTGRES_FUNCTION = f"""
CREATE FUNCTION awmd_fence() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF current_setting('{POSTGRES_SETTING}', true) IS DISTINCT FROM '{FORMAT}' THEN
        RAISE object_not_in_prerequisite_state
            USING MESSAGE = 'only an awmd of format {FORMAT} may change it: upgrade this one';
    END IF;
    RETURN NULL;
END $$
"""


def create(connection: Connection) -> None:
    if connection.dialect.name == "sqlite":
        action = f"BEGIN SELECT {SQLITE_FUNCTION}(); END"
    else:
        connection.exec_driver_sql(_POSTGRES_FUNCTION)
        action = "EXECUTE FUNCTION awmd_fence()"
    for name, (event, table) in _TRIGGERS.items():
        connection.exec_driver_sql(f"CREATE TRIGGER {name} BEFORE {event} ON {table} {action}")


def drop(connection: Connection) -> None:
    if connection.dialect.name == "sqlite":
        for name in _TRIGGERS:
            connection.exec_driver_sql(f"DROP TRIGGER IF EXISTS {name}")
    else:
        connection.exec_driver_sql("DROP FUNCTION IF EXISTS awmd_fence CASCADE")
