"""What AWMD_STORE may hold: a SQLite path, or any way in which libpq names a database."""

import re
from pathlib import Path

from sqlalchemy import exc, make_url

from awmd.core.model.errors import Invalid

# A SQLite file, or libpq's connection parameters.
Location = Path | dict[str, str]

_KEYWORDS = re.compile(r"\s*[A-Za-z_ ]+=")
_SCHEME = re.compile(r"\s*(\w+)(?:\+\w+)?://")
# An @ after the end of the login and before the query, as when a password holds a bare @ or /.
_STRAY_AT = re.compile(r"[^@/]*[@/][^?]*@")
_PORTS = re.compile(r"[\d,\s]*")
_BAD_URL = "AWMD_STORE is not a URL that PostgreSQL reads. In a password, write @ / % as %40 %2F %25"
_BAD_KEYWORDS = (
    "AWMD_STORE is not a connection string that PostgreSQL reads, such as `host=db dbname=awmd`. "
    "If it is a SQLite path, begin it with ./"
)


def parse_location(text: str) -> Location:
    """No error quotes the text, which may hold a password."""
    if _KEYWORDS.match(text) and not _is_file(text):
        return _as_libpq_reads(text, _BAD_KEYWORDS)
    if "://" not in text:
        return Path(text).expanduser()
    if not (scheme := _SCHEME.match(text)):
        raise Invalid("AWMD_STORE is not a valid URL")
    backend, rest = scheme[1].lower(), text[scheme.end() :].strip()
    if backend in ("postgres", "postgresql"):
        # libpq would take a part of the password for the host or the database, which messages name.
        if _STRAY_AT.match(rest):
            raise Invalid(_BAD_URL)
        return _as_libpq_reads(f"postgresql://{rest}", _BAD_URL)
    if backend == "sqlite" and (path := _sqlite_path(rest)):
        return Path(path).expanduser()
    raise Invalid(f"AWMD_STORE must be a SQLite path or a postgresql:// URL, and is a {backend}:// URL")


def name_of(location: Location) -> str:
    """For messages, and so with no password."""
    if isinstance(location, Path):
        return str(location)
    shown = ("service", "host", "hostaddr", "port", "dbname", "user")
    return f"PostgreSQL ({' '.join(f'{name}={location[name]}' for name in shown if name in location)})"


def _is_file(text: str) -> bool:
    """A store that is already there stays one, whatever its name."""
    try:
        return Path(text).is_file()
    except OSError:
        return False


def _sqlite_path(rest: str) -> str | None:
    try:
        return make_url(f"sqlite://{rest}").database
    except (exc.ArgumentError, ValueError):
        return None


def _as_libpq_reads(text: str, refusal: str) -> dict[str, str]:
    # Slow to import, and of no use to SQLite.
    from psycopg import ProgrammingError
    from psycopg.conninfo import conninfo_to_dict

    try:
        parameters = {name: str(value) for name, value in conninfo_to_dict(text).items()}
    except (ProgrammingError, UnicodeError):
        raise Invalid(refusal) from None
    if not _PORTS.fullmatch(parameters.get("port", "")):
        raise Invalid(refusal)
    return parameters
