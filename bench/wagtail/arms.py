"""The kinds of memory. Each has awmd's own judge, inducer, store and routes, with no broker between them."""

import json
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import httpx2

from awmd.cli.parts import Parts
from awmd.cli.settings import Settings
from awmd.core.model.evidence import JudgedRun
from awmd.telemetry.health import Health
from awmd.web.app import create_app
from awmd.web.services import NoKafka
from awmd_client import Memory
from awmd_client._memory import parse_memory

SITE = "wagtail"
OURS = "ours"


@dataclass(frozen=True)
class Arm:
    title: str
    # The releases under which it learns.
    learns: tuple[str, ...] = ("old", "new")
    settings: Mapping[str, Any] = field(default_factory=dict)


ARMS = {
    OURS: Arm("awmd"),
    "none": Arm("no memory", learns=()),
    "frozen": Arm("frozen memory", learns=("old",)),
    "paper": Arm("the paper's grow-only memory", settings={"induction": "rule", "drift": False}),
    "no_drift": Arm("awmd without drift detection", settings={"drift": False}),
}


class Daemon:
    def __init__(self, parts: Parts) -> None:
        self._judge, self._inducer = parts.judge(), parts.inducer()
        self._services = parts.services(NoKafka(), NoKafka())
        transport = httpx2.ASGITransport(create_app(parts.settings, Health(), self._services))
        self._http = httpx2.AsyncClient(transport=transport, base_url="http://127.0.0.1")

    async def get(self, path: str, **query: str | int) -> Any:
        return (await self._http.get(path, params={"site": SITE, **query})).raise_for_status().json()

    async def memory(self, **query: str | int) -> Memory:
        # However busy the machine, a run is served what the one before it taught.
        while (answer := await self.get("/v1/memory", **query))["stale"]:
            self._services.serving.invalidate()
        return parse_memory(answer)

    def learn(self, run: Mapping[str, Any]) -> JudgedRun:
        judged = self._judge.judge(json.dumps(run).encode(), datetime.now(UTC))
        if not isinstance(judged, JudgedRun):
            raise RuntimeError("a run with a checked outcome was left to a model")
        self._inducer.learn([judged])
        self._services.serving.invalidate()
        return judged


@asynccontextmanager
async def daemon_for(arm: Arm, store: Path) -> AsyncIterator[Daemon]:
    async with Parts(Settings.model_validate({"store": str(store), **arm.settings})) as parts:
        yield Daemon(parts)
