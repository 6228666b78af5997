"""Takes out of a zip archive only what tells of actions, into memory and within a limit."""

import re
import tempfile
import zipfile
import zlib
from typing import IO, Any

from awmd.core.model.errors import Invalid, TooLarge
from awmd.core.model.runs import parse_json
from awmd.formats.documents import MAX_SOURCE_BYTES

MAGIC = b"PK\x03\x04"
# Pictures of the screen make up most of it, and are never unpacked.
MAX_ARCHIVE_BYTES = 1024 * 1024 * 1024
_WANTED = re.compile(r"[^/]+\.(?:trace|network)|aria/[^/]+\.json")
# A name that begins with a dot is a file system's own note, as macOS packs them.
_EVENTS = re.compile(r"(.*/)?[^/.][^/]*\.trace")
_FRAME = re.compile(rb'\{"type":"frame-snapshot".{0,500}?"frameId":"([\w@]+)"')
_MAX_LINES = 1_000_000


class NoTrace(Invalid):
    pass


def unpack(stream: IO[bytes]) -> dict[str, bytes]:
    with tempfile.TemporaryFile() as file:
        while piece := stream.read(1024 * 1024):
            file.write(piece)
            if file.tell() > MAX_ARCHIVE_BYTES:
                raise TooLarge(f"the archive is past the limit of {MAX_ARCHIVE_BYTES:,} bytes")
        try:
            with zipfile.ZipFile(file) as archive:
                return {name: archive.read(member) for name, member in _members(archive).items()}
        except (zipfile.BadZipFile, zlib.error, RuntimeError, ValueError) as error:
            raise Invalid(f"the zip archive is damaged or cut short: {error}") from None


def _members(archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    """By their names within the trace."""
    folder = _folder_of_trace(archive)
    inside = {
        one.filename.removeprefix(folder): one
        for one in archive.infolist()
        if one.filename.startswith(folder)
    }
    named = {name: one for name, one in inside.items() if _WANTED.fullmatch(name) and name[0] != "."}
    members = named.values()
    if (size := sum(member.file_size for member in members)) > MAX_SOURCE_BYTES:
        raise TooLarge(f"the trace unpacks to {size:,} bytes, and the limit is {MAX_SOURCE_BYTES:,}")
    # Only deflate stops at the size that the archive states.
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
        raise Invalid("the trace is not packed as Playwright packs one")
    return named


def _folder_of_trace(archive: zipfile.ZipFile) -> str:
    """A trace that was unpacked and zipped again stands in a folder."""
    folders = {found[1] or "" for name in archive.namelist() if (found := _EVENTS.fullmatch(name))}
    if not folders:
        raise NoTrace("a zip archive that is no Playwright trace: unpack it, and give its folder")
    if "" not in folders and len(folders) > 1:
        raise NoTrace("a zip archive of several unpacked Playwright traces: zip each one's folder by itself")
    return min(folders)


def events_in(content: bytes) -> list[Any]:
    """A page that nests too deep to be read keeps its place, since later snapshots count back to theirs."""
    if content.count(b"\n") > _MAX_LINES:
        raise TooLarge(f"the trace has more than {_MAX_LINES:,} events")
    events = []
    for line in filter(bytes.strip, content.splitlines()):
        try:
            events.append(parse_json(line))
        except Invalid:
            if not (frame := _FRAME.match(line)):
                raise
            events.append({"type": "frame-snapshot", "snapshot": {"frameId": frame[1].decode()}})
    return events
