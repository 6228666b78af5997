"""Runs roles in one process until it is told to stop, or one of them must exit."""

import asyncio
import gc
import signal
import socket
from collections.abc import Callable, Collection, Coroutine, Iterator
from contextlib import AsyncExitStack, contextmanager
from typing import Any

import uvicorn
from fastapi import FastAPI

from awmd.cli import collector
from awmd.cli.parts import Parts
from awmd.cli.settings import Settings
from awmd.core.model.errors import AwmdError
from awmd.pipeline.probe import run_prober
from awmd.pipeline.upkeep import keep_ending_trials, keep_pruning
from awmd.stream.consume import together
from awmd.stream.dead_letters import DeadLetters
from awmd.stream.intake import Intake
from awmd.stream.journal import keep_publishing_journal, keep_reading_journal, read_journal_at_start
from awmd.stream.roles import run_inducer, run_judge, run_outbox
from awmd.telemetry.health import Health
from awmd.web.app import create_app
from awmd.web.services import NoKafka

Job = Coroutine[Any, Any, None]

_HTTP_DRAIN_SECONDS = 8


def listen(settings: Settings) -> socket.socket:
    """Before anything slow is started, so that a port in use is reported at once."""
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family, backlog=2048)
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (while")[0]
        raise AwmdError(f"cannot listen on {settings.host}:{settings.port}: {cause}; try --port") from None


async def run_roles(
    settings: Settings, roles: Collection[str], listener: socket.socket, on_ready: Callable[[], None]
) -> None:
    stop, health = asyncio.Event(), Health()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)

    async def announce_then_wait() -> None:
        while health.not_ready():
            await asyncio.sleep(0.1)
        on_ready()
        await asyncio.Future()

    async def until_stopped() -> None:
        await stop.wait()

    async with AsyncExitStack() as stack:
        parts = await stack.enter_async_context(Parts(settings))
        if "api" in roles:
            app, jobs = await _api(parts, health, stack)
        else:
            app, jobs = create_app(settings, health, None), []
        jobs += _workers(parts, roles, health)
        # Each full collection would otherwise walk every module again, while heartbeats and requests wait.
        gc.freeze()
        if set(roles) == {"inducer"}:
            gc.set_threshold(collector.THRESHOLD_FOR_LEARNING)
        await together(_serve_http(app, listener, settings), *jobs, announce_then_wait(), until_stopped())


async def _api(parts: Parts, health: Health, stack: AsyncExitStack) -> tuple[FastAPI, list[Job]]:
    # A quarter of the time that a start takes, which the other roles need not pay.
    from awmd.web import mcp

    settings = parts.settings
    if settings.kafka:
        await read_journal_at_start(settings, parts.catching_up)
        services = parts.services(await stack.enter_async_context(Intake(settings)), DeadLetters(settings))
    else:
        services = parts.services(NoKafka(), NoKafka())
    app = create_app(settings, health, services)
    await stack.enter_async_context(mcp.mount(app, services.gate).session_manager.run())
    return app, [services.gate.keep_fresh()]


def _workers(parts: Parts, roles: Collection[str], health: Health) -> list[Job]:
    settings, jobs = parts.settings, []
    if "judge" in roles:
        judge = parts.judge()
        jobs += [run_judge(settings, judge, health), judge.audit_forever()]
    if "inducer" in roles:
        inducer = parts.inducer()
        jobs += [run_inducer(settings, inducer, health, parts.catching_up)]
        jobs += [parts.model_induction(inducer).run_forever()]
        jobs += [keep_ending_trials(parts.editor), keep_pruning(parts.editor, settings)]
    if "prober" in roles:
        jobs += [run_prober(parts.editor, settings, patterns=settings.redact_patterns)]
    # Either role can make a version, and each may be the only one running.
    if settings.kafka and ("inducer" in roles or "api" in roles):
        jobs += [run_outbox(settings, parts.store), keep_publishing_journal(settings, parts.store)]
        jobs += [keep_reading_journal(settings, parts.catching_up)]
    return jobs


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals belong to the process, which also has consumers to drain."""
        yield


async def _serve_http(app: FastAPI, listener: socket.socket, settings: Settings) -> None:
    config = uvicorn.Config(
        app,
        lifespan="off",
        log_config=None,
        log_level="warning",
        # Its lines would hold goals, which are not redacted.
        access_log=False,
        server_header=False,
        timeout_keep_alive=settings.keep_alive_seconds,
        timeout_graceful_shutdown=_HTTP_DRAIN_SECONDS,
    )
    server = _Server(config)
    serving = asyncio.create_task(server.serve([listener]))
    try:
        await asyncio.shield(serving)
    finally:
        server.should_exit = True
        await serving
