"""`learn` and `send`: runs from files."""

import asyncio
import gzip
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import httpx2
import stamina
import typer
from rich.console import Console
from rich.progress import Progress

from awmd.cli import remote
from awmd.cli.environment import Environment
from awmd.cli.flags import Namespace
from awmd.cli.terminal import counted, say, say_table, warn
from awmd.core.model.errors import AwmdError, Invalid, Transient
from awmd.formats.files import Defaults, Fault, Found, read_runs, total_bytes

if TYPE_CHECKING:
    from awmd.pipeline.offline import Totals
    from awmd.store.store import Store

Paths = Annotated[
    list[str],
    typer.Argument(metavar="PATH...", help="Files, also .gz or .xz, folders, or - for standard input."),
]
SiteFlag = Annotated[str | None, typer.Option(help="The site of runs that name none.")]
GoalFlag = Annotated[str | None, typer.Option(help="The goal of runs that have none.")]

_BODY_BYTES = 4 * 1024 * 1024
_BODY_RUNS = 500
_SITES_LISTED = 20


class Reading:
    """The good runs in some files. It shows progress, and names each bad line as it is met."""

    def __init__(self, paths: list[str], site: str | None, goal: str | None, namespace: str | None) -> None:
        self._paths = paths
        self._defaults = Defaults(
            site=site, goal=goal, namespace=Environment.read(namespace=namespace).namespace
        )
        self._faults = self._skipped = 0

    def __iter__(self) -> Iterator[Found]:
        with Progress(
            console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()
        ) as progress:
            task = progress.add_task("Reading runs", total=total_bytes(self._paths))
            for item in read_runs(self._paths, self._defaults, lambda size: progress.advance(task, size)):
                if isinstance(item, Found):
                    yield item
                elif isinstance(item, Fault):
                    self.refuse(item.where, item.reason)
                else:
                    self._skipped += 1

    def refuse(self, where: str, reason: object) -> None:
        self._faults += 1
        warn(f"{where}: {reason}")

    def finish(self) -> None:
        if self._skipped:
            say(f"Skipped {counted(self._skipped, 'file')} with no runs.")
        if self._faults:
            raise typer.Exit(1)

    @property
    def refusals(self) -> str:
        return f", and refused {self._faults:,}" if self._faults else ""


def learn(paths: Paths, site: SiteFlag = None, goal: GoalFlag = None, namespace: Namespace = None) -> None:
    """Judge runs and learn from them, straight into the store, with no broker."""
    reading = Reading(paths, site, goal, namespace)
    totals = asyncio.run(_learn(reading))
    if totals.left_waiting:
        waiting = counted(totals.left_waiting, "run")
        raise AwmdError(f"{waiting} still need the model ({totals.model_trouble}): run this again later")
    if totals.model_trouble:
        warn(f"model induction must wait ({totals.model_trouble}): run this again later")
    reading.finish()


def send(paths: Paths, site: SiteFlag = None, goal: GoalFlag = None, namespace: Namespace = None) -> None:
    """Send runs to a running daemon. Sending a run twice does no harm."""
    reading = Reading(paths, site, goal, namespace)
    stamina.instrumentation.set_on_retry_hooks([])
    sent, unvouched = asyncio.run(_send(reading, namespace))
    say(f"Sent {counted(sent, 'run')}{reading.refusals}. `awmd sites` shows what is learned from them.")
    if unvouched:
        warn(f"{counted(unvouched, 'outcome')} counted only as claims: the token lacks the scope `vouch`")
    reading.finish()


async def _learn(reading: Reading) -> "Totals":
    from awmd.cli.parts import Parts
    from awmd.cli.settings import Settings
    from awmd.pipeline.offline import Offline
    from awmd.telemetry import logs

    settings = Settings.read()
    logs.configure(settings)
    async with Parts(settings) as parts:
        offline = Offline(parts.store, parts.judge(), parts.inducer())
        for found in reading:
            try:
                await offline.add(found.run, found.where)
            except Invalid as error:
                reading.refuse(found.where, error)
        await offline.finish(parts.model_induction())
        for where, reason in offline.totals.defects:
            reading.refuse(where, reason)
        _summarise(offline.totals, reading, parts.store)
    return offline.totals


def _summarise(totals: "Totals", reading: Reading, store: "Store") -> None:
    known = f" ({totals.seen_before:,} more were known already)" if totals.seen_before else ""
    say(f"Learned from {counted(totals.new, 'run')}{known}{reading.refusals}, into {store.database.name}")
    if totals.verdicts:
        say("Verdicts: " + ", ".join(f"{number:,} {kind}" for kind, number in totals.verdicts.most_common()))
    if totals.model_changes:
        say(f"The model wrote or revised {counted(totals.model_changes, 'workflow')}.")
    rows = [row for key in sorted(totals.sites)[:_SITES_LISTED] if (row := store.sites.find(*key))]
    if rows:
        say_table(
            ("site", "runs", "workflows", "version", "not learning"),
            [
                (row.name, row.summary.runs, row.workflows, row.stable, row.summary.not_learning)
                for row in rows
            ],
        )
    if len(totals.sites) > _SITES_LISTED:
        say(f"and {len(totals.sites) - _SITES_LISTED:,} more: see `awmd sites`")


async def _send(reading: Reading, namespace: str | None) -> tuple[int, int]:
    sent = unvouched = 0
    async with remote.connect(namespace, needs_kafka=True) as client:
        for batch in _batches(reading):
            for answer in await _deliver(client, batch, reading, patient=sent > 0):
                sent += len(answer.json()["ids"])
                unvouched += answer.json().get("unvouched", 0)
    return sent, unvouched


def _batches(reading: Reading) -> Iterator[list[tuple[str, bytes]]]:
    batch: list[tuple[str, bytes]] = []
    size = 0
    for found in reading:
        batch.append((found.where, line := found.run.to_json()))
        size += len(line)
        if size >= _BODY_BYTES or len(batch) >= _BODY_RUNS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


async def _deliver(
    client: httpx2.AsyncClient, batch: list[tuple[str, bytes]], reading: Reading, *, patient: bool
) -> list[httpx2.Response]:
    """Waits for a daemon that has answered before. A refused body is sent again by halves."""
    body = gzip.compress(b"\n".join(line for _, line in batch), compresslevel=1)
    outgoing = client.build_request("POST", "/v1/runs", content=body, headers={"Content-Encoding": "gzip"})
    try:
        async for attempt in stamina.retry_context(on=Transient, attempts=None if patient else 3, timeout=60):
            with attempt:
                answer = await remote.checked(client, outgoing)
    except Invalid as error:
        if len(batch) == 1:
            reading.refuse(batch[0][0], str(error).removeprefix("line 1: "))
            return []
        halves = (batch[: len(batch) // 2], batch[len(batch) // 2 :])
        return [one for half in halves for one in await _deliver(client, half, reading, patient=True)]
    return [answer]
