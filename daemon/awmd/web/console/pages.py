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
    trying,
    unpinning,
    versions,
    workflows,
)
from awmd.web.console.rendering import STATIC


def add_console(app: FastAPI) -> None:
    for module in (
        login,
        sites,
        trying,
        versions,
        releases,
        workflows,
        unpinning,
        editor,
        policy,
        runs,
        logs,
    ):
        app.include_router(module.router)
    app.mount("/static", StaticFiles(directory=STATIC))
