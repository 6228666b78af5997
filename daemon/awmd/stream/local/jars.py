"""The pinned jars of Apache Kafka, fetched once."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

import httpx2
from rich.console import Console
from rich.progress import track

from awmd.core.model.errors import AwmdError
from awmd.stream.local.cache import cache_folder, filling


@dataclass(frozen=True)
class Jar:
    group: str
    artifact: str
    version: str
    sha256: str

    @property
    def name(self) -> str:
        return f"{self.artifact}-{self.version}.jar"

    @property
    def repository_path(self) -> str:
        return "/".join([*self.group.split("."), self.artifact, self.version, self.name])

    def is_at(self, path: Path) -> bool:
        return path.exists() and hashlib.sha256(path.read_bytes()).hexdigest() == self.sha256


def pinned_jars() -> list[Jar]:
    lines = files(__package__).joinpath("jars.txt").read_text().splitlines()
    return [Jar(*line.replace(":", " ").split()) for line in lines if not line.startswith("#")]


def fetch_jars(repository: str | None = None) -> list[Path]:
    """The class path. Fetches each jar that is missing from the cache, or damaged there."""
    folder, jars = cache_folder("jars"), pinned_jars()

    def missing() -> list[Jar]:
        return [jar for jar in jars if not jar.is_at(folder / jar.name)]

    if missing():
        with filling(folder):
            _fetch_all(missing(), repository, folder)
    return [folder / jar.name for jar in jars]


def _fetch_all(jars: list[Jar], repository: str | None, folder: Path) -> None:
    if not jars:
        return
    # Slow to import, and needed once.
    from jgo.constants import MAVEN_CENTRAL_URL

    console = Console(stderr=True)
    console.print(
        f"Fetching Apache Kafka, once: {len(jars)} jars into {folder}", markup=False, soft_wrap=True
    )
    client = httpx2.Client(base_url=repository or MAVEN_CENTRAL_URL, follow_redirects=True, timeout=30)
    with client, ThreadPoolExecutor(4) as pool:
        fetched = pool.map(lambda jar: _fetch(client, jar, folder), jars)
        for _ in track(fetched, "Apache Kafka", total=len(jars), console=console):
            pass


def _fetch(client: httpx2.Client, jar: Jar, folder: Path) -> None:
    advice = "set AWMD_KAFKA_MAVEN_REPOSITORY to a mirror, or AWMD_KAFKA to a cluster"
    try:
        response = client.get(jar.repository_path)
    except httpx2.HTTPError as error:
        raise AwmdError(f"cannot fetch {jar.name} ({error}): {advice}") from error
    if not response.is_success:
        raise AwmdError(f"cannot fetch {jar.name} (HTTP {response.status_code}): {advice}")
    if hashlib.sha256(response.content).hexdigest() != jar.sha256:
        raise AwmdError(f"{jar.name} does not have its pinned checksum: {advice}")
    partial = folder / f"{jar.name}.part"
    partial.write_bytes(response.content)
    partial.replace(folder / jar.name)
