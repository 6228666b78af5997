"""Puts the routes of a process together."""

from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI

from awmd.core.model.runs import Run
from awmd.telemetry.health import Health
from awmd.web.api import (
    aliases,
    dead_letters,
    events,
    memory,
    relearning,
    releases,
    replay,
    runs,
    site_changes,
    sites,
    workflows,
)
from awmd.web.console.repeats import Repeats
from awmd.web.guard import Guard
from awmd.web.options import WebOptions
from awmd.web.probes import probe_routes
from awmd.web.problems import Problem, answer_problems
from awmd.web.services import Services

_API = (
    memory,
    runs,
    sites,
    site_changes,
    releases,
    replay,
    relearning,
    workflows,
    events,
    aliases,
    dead_letters,
)


def create_app(
    options: WebOptions, health: Health, services: Services | None, *, console: bool = True
) -> FastAPI:
    """With no services, as in a role other than `api`, it has only health and metrics."""
    app = FastAPI(
        title="awmd",
        version=version("awmd"),
        description="Where tokens have been made, send one as `Authorization: Bearer ...`.",
        # FastAPI's own pages load from another host.
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.services = services
    app.state.repeats = Repeats()
    app.add_middleware(Guard, options=options, gate=services.gate if services else None)
    answer_problems(app)
    if services:
        refusals: dict[str, Any] = {"model": Problem, "description": "A refusal, with its cause."}
        for module in _API:
            app.include_router(module.router, responses={"4XX": refusals, 503: refusals})
        app.openapi = partial(_with_run_schema, app.openapi)  # type: ignore[method-assign]
    if services and console:
        # Slow to import, and commands that call the API in their own process have no use for it.
        from awmd.web.console.pages import add_console

        add_console(app)
    app.include_router(probe_routes(health, services))
    return app


def _with_run_schema(generate: Callable[[], dict[str, Any]]) -> dict[str, Any]:
    """`POST /v1/runs` reads its own body, so FastAPI does not know that it takes runs."""
    schema = generate()
    run = Run.model_json_schema(ref_template="#/components/schemas/{model}")
    schemas = schema["components"]["schemas"]
    schema["components"]["schemas"] = run.pop("$defs") | {"Run": run} | schemas
    return schema
