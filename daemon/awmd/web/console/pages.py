"""Puts the console's routes into an app."""

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from awmd.web.console import (
    editor,
    login,
    logs,
    policy,
    releases,
    runs,
    sites,
    unpinning,
    versions,
    workflows,
)
from awmd.web.console.rendering import STATIC


def add_console(app: FastAPI) -> None:
    for module in (login, sites, versions, releases, workflows, unpinning, editor, policy, runs, logs):
        app.include_router(module.router)
    app.mount("/static", StaticFiles(directory=STATIC))
