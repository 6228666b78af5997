"""Runs in, their verdicts out, late outcomes, and forgetting."""

import asyncio
import gzip
import zlib
from datetime import datetime
from io import BytesIO
from typing import Annotated

from fastapi import APIRouter, Header, HTTPException, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from awmd.core.model.errors import Invalid, NotFound, TooLarge
from awmd.core.model.evidence import Basis, JudgedRun, Verdict, VerdictKind
from awmd.core.model.forgetting import Selector
from awmd.core.model.hosts import site_of
from awmd.core.model.runs import Count, Label, Name, Run, check_size
from awmd.core.model.workflows import EVERYONE
from awmd.formats.body import read_body
from awmd.pipeline import forget, outcomes
from awmd.pipeline.redaction import Redaction
from awmd.telemetry import metrics
from awmd.web.access import Caller, Operator, Reader, Sender, Voucher, authorise
from awmd.web.api.common import Limit, Offset, Order, Search

_UNPROCESSED = (
    "has not been processed. If it was sent, it may wait for the model, as when the day's budget is spent:"
    " `awmd doctor` tells"
)

router = APIRouter(tags=["runs"])

_MAX_RUNS_IN_BODY = 10_000
_RUN_BODY = {
    "required": True,
    "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Run"}}},
}


class Accepted(BaseModel):
    ids: list[str]
    unvouched: int | None = Field(
        None,
        description="Runs whose outcome was taken only as a claim, or whose `user` of `*` was dropped,"
        " because the token lacks the scope `vouch`.",
    )


class ProcessedRun(BaseModel):
    id: str
    site: str
    verdict: VerdictKind
    basis: Basis
    reason: str
    model: str | None
    prompt_version: str | None
    received_at: datetime
    run: JudgedRun | None = Field(description="The redacted run, for the scope `operate`.")

    @classmethod
    def of(cls, run: JudgedRun, caller: Caller) -> "ProcessedRun":
        return cls(
            id=run.id,
            site=run.site,
            verdict=run.verdict.kind,
            received_at=run.received_at,
            run=run if caller.token.grants("operate") else None,
            **run.verdict.model_dump(include={"basis", "reason", "model", "prompt_version"}),
        )


class RunList(BaseModel):
    runs: list[ProcessedRun]


class LateOutcome(Order):
    success: bool


class Awaited(BaseModel):
    id: str
    pending: bool = True


class ForgetOrder(Order, Selector):
    model_config = ConfigDict(frozen=True, extra="forbid")

    dry_run: bool = False


class ForgetResult(BaseModel):
    dry_run: bool
    runs: int
    sites: list[forget.Forgotten]
    kafka_expires_at: datetime | None = Field(
        description="When the last copy of these runs in Kafka expires. Null if a topic keeps it for ever."
    )
    kafka_events_expire_at: datetime | None = Field(
        description="The same for events, which can quote the workflows that these runs taught."
    )


@router.post(
    "/v1/runs", status_code=202, response_model_exclude_none=True, openapi_extra={"requestBody": _RUN_BODY}
)
async def send_runs(
    caller: Sender,
    request: Request,
    awmd_dropped_runs: Annotated[Count, Header(description="Runs that the sender has had to drop.")] = 0,
) -> Accepted:
    """One run, an array or JSON Lines, plain or in gzip. One bad run refuses them all."""
    raw, encoding = await request.body(), request.headers.get("content-encoding", "identity").lower()
    accepted, messages = await asyncio.to_thread(_prepare, caller, raw, encoding)
    await caller.services.intake.send(messages, caller.services.redaction.stamp)
    metrics.RUNS_RECEIVED.inc(len(messages))
    metrics.CLIENT_DROPS.inc(awmd_dropped_runs)
    return accepted


@router.post("/v1/runs/{id:path}/outcome", responses={202: {"model": Awaited}})
def set_outcome(
    caller: Voucher, id: Label, outcome: LateOutcome, response: Response
) -> ProcessedRun | Awaited:
    """Overrides the verdict, and memory follows. 202 if the run has not come yet: it applies then."""
    cause = caller.cause("outcome", f"a later outcome for run {id}")
    reason = caller.cause("outcome", outcome.reason).reason or "an outcome that arrived later"
    verdict = Verdict(kind="success" if outcome.success else "failure", basis="check", reason=reason)
    if run := outcomes.set_outcome(caller.services.editor, caller.namespace, id, verdict, cause):
        return ProcessedRun.of(run, caller)
    response.status_code = 202
    return Awaited(id=id)


@router.get("/v1/runs/{id:path}")
def get_run(caller: Reader, id: Label) -> ProcessedRun:
    """404 until it has been processed."""
    runs = caller.services.store.runs
    if run := runs.find(caller.namespace, id):
        return ProcessedRun.of(run, caller)
    gone = {"expired": "has expired", "forgotten": "was forgotten"}
    raise NotFound(f"the run {id!r} {gone.get(runs.state(caller.namespace, id) or '', _UNPROCESSED)}")


@router.get("/v1/sites/{site}/runs")
def list_runs(
    caller: Operator,
    site: Name,
    verdict: Annotated[VerdictKind | None, Query()] = None,
    search: Search = "",
    limit: Limit = 50,
    offset: Offset = 0,
) -> RunList:
    """Newest first."""
    found = caller.services.store.runs.page(
        caller.site(site).id, verdict=verdict, search=search, limit=limit, offset=offset
    )
    return RunList(runs=[ProcessedRun.of(run, caller) for run in found])


@router.post("/v1/forget")
def forget_runs(caller: Operator, order: ForgetOrder) -> ForgetResult:
    """Erases the runs that meet every condition given, and what rests on them alone."""
    cause = caller.cause("forget", order.reason or "runs were forgotten")
    sites = forget.forget(caller.services.editor, caller.namespace, order, cause, dry_run=order.dry_run)
    runs_expire_at, events_expire_at = caller.services.kafka_expiries(cause.at)
    return ForgetResult(
        dry_run=order.dry_run,
        runs=sum(site.runs for site in sites),
        sites=sites,
        kafka_expires_at=runs_expire_at,
        kafka_events_expire_at=events_expire_at,
    )


def _prepare(caller: Caller, raw: bytes, encoding: str) -> tuple[Accepted, list[bytes]]:
    ids: list[str] = []
    messages, unvouched = [], 0
    for line, run in read_body(_decoded(raw, encoding, caller.services.options.max_body_bytes)):
        if len(ids) == _MAX_RUNS_IN_BODY:
            raise TooLarge(f"line {line}: a body holds at most {_MAX_RUNS_IN_BODY:,} runs")
        namespace = run.namespace if "namespace" in run.model_fields_set else caller.namespace
        authorise(caller.token, "send", namespace)
        run = run.model_copy(update={"id": run.key, "namespace": namespace})
        if not caller.token.grants("vouch"):
            unvouched += bool(run.outcome) or run.user == EVERYONE
            run = _unvouched(run)
        ids.append(run.key)
        messages.append(_message(run, line, caller.services.redaction))
    return Accepted(ids=ids, unvouched=unvouched or None), messages


def _unvouched(run: Run) -> Run:
    """Its sender could make up a check, a server's answers, or that the run is everyone's."""
    claim = run.outcome.success if run.outcome else run.claimed_success
    user = None if run.user == EVERYONE else run.user
    return run.model_copy(update={"outcome": None, "claimed_success": claim, "unvouched": True, "user": user})


def _message(run: Run, line: int, redaction: Redaction) -> bytes:
    """Refuses now what the judge would set aside later."""
    message = redaction.of_run(run)
    try:
        site_of(run, {})
        check_size(len(message))
    except Invalid as error:
        raise type(error)(f"line {line}: {error}") from None
    return message


def _decoded(raw: bytes, encoding: str, limit: int) -> bytes:
    if encoding == "identity":
        return raw
    if encoding != "gzip":
        raise HTTPException(415, "Content-Encoding: only gzip is understood")
    try:
        body = gzip.GzipFile(fileobj=BytesIO(raw)).read(limit + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise Invalid(f"the body is not valid gzip: {error}") from None
    if len(body) > limit:
        raise TooLarge(f"the body is larger than the limit of {limit:,} bytes once decompressed")
    return body
