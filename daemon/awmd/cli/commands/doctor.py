"""`doctor`: what is wrong, and how to mend it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import closing, suppress
from typing import TYPE_CHECKING, NamedTuple

from awmd.cli import remote
from awmd.cli.terminal import counted, say
from awmd.core.model.errors import AwmdError

if TYPE_CHECKING:
    from awmd.cli.settings import Settings

_STYLES = {"ok": "green", "warning": "yellow", "error": "red"}


class Result(NamedTuple):
    level: str
    part: str
    detail: str


def doctor() -> None:
    """Check the store, Kafka, the topics, the model and the browser, and say how to mend each."""
    from awmd.cli.settings import Settings
    from awmd.telemetry import logs

    settings = Settings.read(log_level="error")
    logs.configure(settings)
    if errors := asyncio.run(_report(settings)):
        raise AwmdError(f"{counted(errors, 'check')} failed")


async def _report(settings: "Settings") -> int:
    errors = 0
    for check in (_daemon, _store, _kafka, _model, _budget, _browser):
        async for result in check(settings):
            say(f"{result.level:8} {result.part:8} {result.detail}", _STYLES[result.level])
            errors += result.level == "error"
    return errors


async def _daemon(settings: "Settings") -> AsyncIterator[Result]:
    if not settings.url:
        return
    try:
        async with remote.connect(None) as client:
            await remote.checked(client, client.build_request("GET", "/v1/sites", params={"limit": 1}))
            problems = (await client.get("/readyz")).json()["problems"]
    except AwmdError as error:
        yield Result("error", "daemon", str(error))
        return
    for part, problem in problems.items():
        yield Result("error", "daemon", f"{part}: {problem}. See its log.")
    if not problems:
        yield Result("ok", "daemon", "it is ready. The checks below use this shell's settings, not its own.")


async def _store(settings: "Settings") -> AsyncIterator[Result]:
    from awmd.store.store import Store

    try:
        store = Store(settings.store_location, auto_migrate=settings.auto_migrate)
        _, sites = store.sites.page(None, limit=0)
        store.database.check_writable()
    except (AwmdError, OSError) as error:
        yield Result("error", "store", f"{error}. Check AWMD_STORE, and that it can be written to.")
    else:
        yield Result("ok", "store", f"{store.database.name} holds {counted(sites, 'site')}")
        store.close()


async def _kafka(settings: "Settings") -> AsyncIterator[Result]:
    from awmd.stream.broker import local_address
    from awmd.stream.diagnosis import diagnose
    from awmd.stream.store_watch import is_store_behind

    servers = settings.kafka or local_address(settings.dir)
    if not servers:
        yield Result("warning", "Kafka", "none is set: `awmd up` starts its own, or set AWMD_KAFKA")
        return
    settings, is_own = settings.model_copy(update={"kafka": servers}), not settings.kafka
    findings = await diagnose(settings, has_model=bool(settings.model))
    for finding in findings:
        remedy = "start `awmd up`" if is_own and finding.is_unreachable else finding.remedy
        yield Result(finding.level, "Kafka", f"{finding.problem}. To mend it: {remedy}")
    if not findings:
        yield Result("ok", "Kafka", f"{servers} answers, and its topics and consumer groups are in order")
    # What keeps it from looking has been reported above.
    with suppress(AwmdError, OSError), closing(settings.open_store()) as store:
        if await is_store_behind(settings, store):
            problem = "the store is behind Kafka, as after a restore"
            yield Result(
                "error", "store", f"{problem}. To mend it: start the inducers on it, and they catch up"
            )


async def _model(settings: "Settings") -> AsyncIterator[Result]:
    from awmd.llm.client import ModelClient
    from awmd.llm.diagnosis import diagnose
    from awmd.llm.limits import estimate_tokens
    from awmd.pipeline import model_induction, model_judge

    # Outside the budget, so that the model can be checked while the store is away.
    model = ModelClient(settings, lambda day, calls, tokens: (0, 0))
    sizes = {"AWMD_JUDGE_TOKENS": estimate_tokens(model_judge.PROMPT.text) + settings.judge_tokens}
    if settings.model_induction != "off":
        tokens = estimate_tokens(model_induction.PROMPT.text) + settings.model_induction_tokens
        sizes["AWMD_MODEL_INDUCTION_TOKENS"] = tokens
    diagnosis = await diagnose(model, sizes)
    await model.close()
    yield Result("ok" if diagnosis.ok else "error", "model", diagnosis.detail)


async def _budget(settings: "Settings") -> AsyncIterator[Result]:
    from awmd.llm.limits import Budget, today

    if not settings.model or (settings.model_daily_calls, settings.model_daily_tokens) == (None, None):
        return
    # What keeps it from looking has been reported above.
    with suppress(AwmdError, OSError), closing(settings.open_store()) as store:
        calls, tokens = store.budget.spend(today(), 0, 0)
        used = f"today's {counted(calls, 'call')} and {counted(tokens, 'token')}"
        if Budget(settings, store.budget.spend).share((calls + 1, tokens + settings.judge_tokens)) <= 1:
            yield Result("ok", "budget", f"{used} leave room for more")
        else:
            remedy = "raise AWMD_MODEL_DAILY_CALLS or AWMD_MODEL_DAILY_TOKENS"
            yield Result(
                "warning",
                "budget",
                f"{used} have spent it. Runs wait until midnight UTC, or until you {remedy}",
            )


async def _browser(settings: "Settings") -> AsyncIterator[Result]:
    from awmd.pipeline.probe import diagnose

    diagnosis = await diagnose(settings)
    if diagnosis.ok:
        yield Result("ok", "browser", diagnosis.detail)
    else:
        yield Result("warning", "browser", f"{diagnosis.detail} (only the prober needs one)")
