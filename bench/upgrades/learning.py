"""The real judge, inducer, store and API, with no broker between them, so that no run waits for one."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from awmd.core.model.runs import Run as ReportedRun
from awmd_client import Client, Run
from bench.replay.application import Application
from bench.replay.tasks import Case
from tests.client.servers import live_app
from tests.support.app import App

_USER = "ada"
_FLUSH_SECONDS = 120


class Learning:
    """Writes each run that it learns into `saved`, as a line that `awmd learn` takes."""

    def __init__(self, application: Application, daemon: App, client: Client, saved: BinaryIO) -> None:
        self._application, self._daemon, self._client, self._saved = application, daemon, client, saved
        self._learn, daemon.send = daemon.send, self._take
        self._aside: list[ReportedRun] | None = None
        self._told: set[str] = set()

    def start(self, case: Case, id: str | None = None) -> Run:
        home = self._application.url + self._application.home
        run = self._client.start(case.goal, url=home, run_id=id, user=_USER)
        if run.memory.status != "fresh":  # Or it would pass for abstaining.
            raise RuntimeError(f"the daemon did not answer: {run.memory.error}")
        return run

    def catch_up(self) -> list[dict[str, Any]]:
        """Waits until every finished run has been taken. Gives the events that are new."""
        if not self._client.flush(_FLUSH_SECONDS):
            raise RuntimeError("the daemon did not take a run")
        events = self._daemon.get("/v1/events", limit=100)["events"]
        news = [one for one in reversed(events) if one["id"] not in self._told]
        self._told.update(one["id"] for one in events)
        return news

    @contextmanager
    def set_aside(self) -> Iterator[list[ReportedRun]]:
        """The runs that finish within it teach nothing. The list has them afterwards."""
        self._aside = []
        yield self._aside
        self.catch_up()
        self._aside = None

    async def _take(self, runs: Sequence[bytes], stamp: bytes) -> None:
        if self._aside is not None:
            self._aside += map(ReportedRun.model_validate_json, runs)
            return
        self._saved.writelines(run.strip() + b"\n" for run in runs)
        self._saved.flush()
        await self._learn(runs, stamp)


@contextmanager
def learning_from(application: Application, store: Path, file: Path) -> Iterator[Learning]:
    with (
        live_app(store) as daemon,
        Client(daemon.url, agent="script", timeout=60, spool=application.folder / "spool") as client,
        file.open("wb") as saved,
    ):
        yield Learning(application, daemon, client, saved)
