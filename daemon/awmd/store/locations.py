"""What AWMD_STORE may hold: a SQLite path, or any way in which libpq names a database."""

import re
from pathlib import Path

from sqlalchemy import URL, exc, make_url

from awmd.core.model.errors import Invalid

_POSTGRES = "postgresql+psycopg"
_KEYWORDS = re.compile(r"\s*[A-Za-z_ ]+=")
_SEVERAL_HOSTS = re.compile(r"postgres(?:ql)?(?:\+\w+)?(://(?:[^/]*@)?[^/?@]*,[^/?@]*(?:[/?].*)?)", re.I)


def url_of(location: str) -> URL:
    """No error quotes the location, which may hold a password."""
    if _KEYWORDS.match(location) and not _is_file(location):
        return _as_libpq_reads(location)
    if "://" not in location:
        return URL.create("sqlite", database=str(Path(location).expanduser()))
    if several := _SEVERAL_HOSTS.fullmatch(location):
        return _as_libpq_reads(f"postgresql{several[1]}")
    try:
        url = make_url(location)
    except (exc.ArgumentError, ValueError):
        raise Invalid("AWMD_STORE is not a valid URL") from None
    backend = url.drivername.partition("+")[0].lower()
    if backend in ("postgres", "postgresql"):
        return url.set(drivername=_POSTGRES)
    if backend == "sqlite" and url.database:
        return URL.create("sqlite", database=str(Path(url.database).expanduser()))
    raise Invalid(f"AWMD_STORE must be a SQLite path or a postgresql:// URL, and is a {backend}:// URL")


def name_of(url: URL) -> str:
    """For messages, and so with no password."""
    if url.drivername == "sqlite":
        return str(url.database)
    shown = url.set(drivername="postgresql", query={})
    hosts = url.normalized_query.get("host", ())
    return f"{shown} at {', '.join(hosts)}" if hosts else str(shown)


def _is_file(location: str) -> bool:
    """A store that is already there stays one, whatever its name."""
    try:
        return Path(location).is_file()
    except OSError:
        return False


def _as_libpq_reads(location: str) -> URL:
    # Slow to import, and of no use to SQLite.
    from psycopg import ProgrammingError
    from psycopg.conninfo import conninfo_to_dict

    try:
        given = {name: str(value) for name, value in conninfo_to_dict(location).items()}
    except ProgrammingError:
        raise Invalid(
            "AWMD_STORE is not a connection string that PostgreSQL reads, such as `host=db dbname=awmd`. "
            "If it is a SQLite path, begin it with ./"
        ) from None
    # libpq lets one port stand for all hosts, and SQLAlchemy does not.
    if "port" in given and "," not in given["port"]:
        given["port"] = ",".join([given["port"]] * (given.get("host", "").count(",") + 1))
    user, password, database = (given.pop(name, None) for name in ("user", "password", "dbname"))
    return URL.create(_POSTGRES, user, password, database=database, query=given)
