"""`learn` and `send`: runs from files."""

import asyncio
import gzip
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

import httpx2
import stamina
import typer

from awmd.cli import remote
from awmd.cli.flags import Namespace
from awmd.cli.reading import Reading
from awmd.cli.terminal import counted, say, say_table, warn
from awmd.core.model.errors import AwmdError, Invalid, Transient
from awmd.formats.outcomes import REASON

if TYPE_CHECKING:
    from awmd.cli.parts import Parts
    from awmd.pipeline.offline import Totals
    from awmd.store.sites import SiteRow

Paths = Annotated[
    list[str],
    typer.Argument(metavar="PATH...", help="Files, also .gz or .xz, folders, or - for standard input."),
]
SiteFlag = Annotated[str | None, typer.Option(help="The site of runs that name none.")]
GoalFlag = Annotated[str | None, typer.Option(help="The goal of runs that have none.")]
OutcomeFlag = Annotated[
    str | None,
    typer.Option(
        metavar="success|failure|FILE",
        help="The outcome of runs that have none, or a file that gives each run's, by its id or file name.",
    ),
]
EveryoneFlag = Annotated[
    bool, typer.Option("--everyone", help="The runs with no user hold nothing private: serve them to all.")
]
IdsFlag = Annotated[bool, typer.Option("--ids", help="Print each run's id and where it stands, a line each.")]

_BODY_BYTES = 4 * 1024 * 1024
_BODY_RUNS = 500
_SITES_LISTED = 20
_HOW_TO_VOUCH = "run this again with `--outcome success`, or with `--outcome FILE` to give each run's"


def learn(
    paths: Paths,
    site: SiteFlag = None,
    goal: GoalFlag = None,
    outcome: OutcomeFlag = None,
    everyone: EveryoneFlag = False,
    namespace: Namespace = None,
) -> None:
    """Judge runs and learn from them, straight into the store, with no broker."""
    reading = Reading(paths, site, goal, namespace, outcome=outcome, everyone=everyone)
    totals = asyncio.run(_learn(reading))
    if totals.left_waiting:
        waiting = counted(totals.left_waiting, "run")
        raise AwmdError(f"{waiting} still need the model ({totals.model_trouble}): run this again later")
    if totals.model_trouble:
        warn(f"model induction must wait ({totals.model_trouble}): run this again later")
    reading.finish()


def send(
    paths: Paths,
    site: SiteFlag = None,
    goal: GoalFlag = None,
    outcome: OutcomeFlag = None,
    everyone: EveryoneFlag = False,
    ids: IdsFlag = False,
    namespace: Namespace = None,
) -> None:
    """Send runs to a running daemon. Sending a run twice does no harm."""
    reading = Reading(paths, site, goal, namespace, outcome=outcome, everyone=everyone, ids=ids)
    stamina.instrumentation.set_on_retry_hooks([])
    sent, unvouched = asyncio.run(_send(reading, namespace))
    reading.tell(
        f"Sent {counted(sent, 'run')}{reading.refusals}. `awmd sites` shows what is learned from them."
    )
    if reading.unchecked:
        reading.tell(
            f"{counted(reading.unchecked, 'run')} had no outcome, and a workflow waits for several claims"
            f" or model's verdicts. If you know how they ended, {_HOW_TO_VOUCH}."
        )
    if unvouched and everyone:
        runs = counted(unvouched, "run")
        warn(f"{runs} counted neither as everyone's nor as checked: the token lacks the scope `vouch`")
    elif unvouched:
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
        inducer = parts.inducer()
        offline = Offline(parts.store, parts.judge(), inducer)
        for found in reading:
            try:
                await offline.add(found.run, found.where)
            except Invalid as error:
                reading.refuse(found.where, error)
        await offline.flush()
        vouched = _vouch_for_known(reading, parts, offline.totals)
        await offline.finish(parts.model_induction(inducer))
        for where, reason in offline.totals.defects:
            reading.refuse(where, reason)
        _summarise(offline.totals, reading, parts, vouched)
    return offline.totals


def _vouch_for_known(reading: Reading, parts: "Parts", totals: "Totals") -> int:
    """A run that was learned before is not judged again, so its outcome comes as a late one."""
    from awmd.core.model.evidence import Verdict
    from awmd.core.site.history import Cause
    from awmd.pipeline.outcomes import set_outcome

    count = 0
    for (namespace, id), success in reading.vouched.items() if totals.seen_before else ():
        known = parts.store.runs.find(namespace, id)
        if known and reading.overrides(success, known.verdict.kind, known.verdict.basis):
            verdict = Verdict(kind="success" if success else "failure", basis="check", reason=REASON)
            who = remote.local_operator().name
            cause = Cause("outcome", f"a later outcome for run {id}", datetime.now(UTC), actor=who)
            set_outcome(parts.editor, namespace, id, verdict, cause)
            totals.sites.add((namespace, known.site))
            count += 1
    return count


def _summarise(totals: "Totals", reading: Reading, parts: "Parts", vouched: int) -> None:
    store = parts.store
    known = f" ({totals.seen_before:,} more were known already)" if totals.seen_before else ""
    say(f"Learned from {counted(totals.new, 'run')}{known}{reading.refusals}, into {store.database.name}")
    if vouched:
        say(f"Gave an outcome to {counted(vouched, 'known run')}.")
    if totals.verdicts:
        say("Verdicts: " + ", ".join(f"{number:,} {kind}" for kind, number in totals.verdicts.most_common()))
    if totals.model_changes:
        say(f"The model named and described {counted(totals.model_changes, 'workflow')}.")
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
    _say_what_waits(parts, rows)


def _say_what_waits(parts: "Parts", rows: list["SiteRow"]) -> None:
    from awmd.core.site.candidates import Candidate
    from awmd.core.site.state import CANDIDATES

    ledgers = (parts.store.sites.ledger(row.id, CANDIDATES, Candidate) for row in rows)
    waiting = Counter(one.waiting for ledger in ledgers for one in ledger.values() if one.workflow)
    if unknown := sum(row.summary.verdicts.get("unknown", 0) for row in rows):
        say(f"Nothing says how {counted(unknown, 'run')} ended, and such runs teach nothing.")
    if waiting["evidence"]:
        needs = f"{parts.settings.admit_claim_runs} claimed successes, {parts.settings.admit_model_runs}"
        say(
            f"Waiting for evidence: {counted(waiting['evidence'], 'workflow')}. Each needs {needs}"
            " that a model has judged, or 1 with an outcome."
        )
    if unknown or waiting["evidence"]:
        say(f"If you know how the runs ended, {_HOW_TO_VOUCH}.")
    if waiting["review"]:
        say(f"Waiting for review: {counted(waiting['review'], 'workflow')}. See `awmd workflow held SITE`.")


async def _send(reading: Reading, namespace: str | None) -> tuple[int, int]:
    sent = unvouched = 0
    async with remote.connect(namespace, needs_kafka=True) as client:
        for batch in _batches(reading):
            for answer in await _deliver(client, batch, reading, patient=sent > 0):
                sent += len(answer.json()["ids"])
                unvouched += answer.json().get("unvouched", 0)
        if not unvouched:
            await _send_late_outcomes(client, reading)
    return sent, unvouched


async def _send_late_outcomes(client: httpx2.AsyncClient, reading: Reading) -> None:
    """The daemon ignores a run that it was sent before, and with it the outcome that it now has."""
    for (namespace, id), success in reading.vouched.items():
        path, query = remote.path_of("runs", id), {"namespace": namespace}
        with suppress(AwmdError):  # It is still on its way, or the token may not read.
            known = (await remote.checked(client, client.build_request("GET", path, params=query))).json()
            if not reading.overrides(success, known["verdict"], known["basis"]):
                continue
        outcome = {"success": success, "reason": REASON}
        try:
            await remote.checked(
                client, client.build_request("POST", f"{path}/outcome", params=query, json=outcome)
            )
        except Transient:
            raise
        except AwmdError as error:
            reading.refuse(id, error)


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
    for (where, _), id in zip(batch, answer.json()["ids"], strict=True):
        reading.taken(id, where)
    return [answer]
