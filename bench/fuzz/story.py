"""One input of the fuzzer: a site's short life, played through the real judge, inducer, store and API."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import Any

from awmd.core.model.errors import Defect, Invalid
from awmd.core.retrieval.showing import item_name
from awmd.core.shared.templates import slot_of
from bench.fuzz.choices import Choices
from bench.fuzz.tasks import Control, Document, Task
from tests.support.app import App
from tests.support.writes import recorded

_MOST_RUNS = 12


class Story:
    """`play` raises whatever the daemon would answer with a 500, or set aside as a bug."""

    def __init__(self, app: App, choices: Choices, namespace: str) -> None:
        self._app, self._choices, self._namespace = app, choices, namespace
        self._judge, self._inducer = app.parts.judge(), app.parts.inducer()
        start = [Control.made_up(choices) for _ in range(choices.below(3))]
        self._tasks = [Task(choices, start) for _ in range(1 + choices.below(2))]
        self._has_recorder = choices.one_in(2)
        self.learned: list[str] = []
        self.workflows_served = self.contracts_served = 0
        # The longest that judging and learning one run, or answering one request, took.
        self.slowest_seconds = 0.0

    def play(self) -> None:
        for number in range(2 + self._choices.below(_MOST_RUNS - 1)):
            self._attempt(self._choices.pick(self._tasks), f"r{number}")
            if self.learned and self._choices.one_in(6):
                self._interfere()
        self._memory({})

    def _attempt(self, task: Task, id: str) -> None:
        choices, values = self._choices, task.values()
        request = task.request(values)
        echo = self._echo(self._memory(request))
        success = choices.pick((True, True, True, True, False, None))
        run = (
            request | task.steps_and_final(values) | {"id": id, "namespace": self._namespace, "site": "shop"}
        )
        if self._has_recorder and not choices.one_in(8):
            # An address that cannot be parsed is one that no request went to.
            with suppress(ValueError):
                run = recorded(run)
        run |= {"memory": echo, "claimed_success": choices.pick((None, True, False))}
        run["outcome"] = None if success is None else {"success": success}
        with self._timed():
            try:
                judged = self._judge.judge(json.dumps(run).encode(), datetime.now(UTC))
            except Defect:
                raise
            except Invalid:
                return
            # Through JSON, as on the topic.
            new = self._inducer.learn([judged.model_validate_json(judged.model_dump_json())])
            self.learned += [id] * len(new)
        self._app.services.serving.invalidate()

    def _memory(self, request: Document) -> Document:
        if self._choices.one_in(4):
            # The client refuses a longer address.
            goal = request.get("goal", "")[:2000]
            memory = self._call("GET", "/v1/memory", params={"site": "shop", "goal": goal})
        else:
            memory = self._call("POST", "/v1/memory", json=request | {"site": "shop", "checks_writes": True})
        for rank, workflow in enumerate(memory.get("workflows", ())):
            # A step's `{title--slug}` has an argument too, beside the parameter `title`.
            given = set(map(slot_of, workflow["arguments"]))
            # So has each further item of a contract's list.
            lists = (workflow["contract"] or {}).get("lists", ())
            given -= {item_name(one, number) for one in lists for number in range(2, len(given) + 1)}
            assert given <= set(workflow["parameters"]), "an argument has no parameter"
            assert not (workflow["replayable"] and rank), "only the first workflow may run alone"
            assert not (workflow["for_another_task"] and workflow["arguments"]), "arguments for another task"
            assert workflow["contract"] or not workflow["replayable"], "it runs alone with no contract"
            self.workflows_served += 1
            self.contracts_served += bool(workflow["contract"])
        return memory

    def _echo(self, memory: Document) -> Document | None:
        choices = self._choices
        if not memory or choices.one_in(3):
            return None
        ids = [workflow["id"] for workflow in memory["workflows"]] + ["unknown"] * choices.one_in(8)
        echo = {"version": memory["version"], "workflows": ids}
        if not ids:
            return echo
        stop = {"workflow": ids[0], "step": choices.below(8), "reason": choices.pick(("missing", "popup"))}
        whole = {"followed": ids[:1], "finished": ids[:1], "replayed": ids[0]}
        return echo | choices.pick(({}, whole, {"stops": [stop]}, {"arm": "holdout"}, {"version": 10**6}))

    def _interfere(self) -> None:
        choices, site = self._choices, "/v1/sites/shop"
        match choices.below(7):
            case 0:
                choices.pick(choices.pick(self._tasks).controls).name = choices.text()
            case 1:
                self._inducer = self._app.parts.inducer()
            case 2:
                outcome = {"success": not choices.one_in(2)}
                self._call("POST", f"/v1/runs/{choices.pick(self.learned)}/outcome", json=outcome)
            case 3:
                self._call("POST", "/v1/forget", json={"runs": [choices.pick(self.learned)]})
            case 4:
                self._call("POST", f"{site}/rollback", json={"to": choices.below(3)})
            case 5:
                self._call("POST", f"{site}/{choices.pick(('unblock', 'promote'))}", json={})
            case _:
                policies = ({"release": "canary"}, {"approval": True}, {"frozen": True}, {"frozen": False})
                self._call("PATCH", f"{site}/policy", json=choices.pick(policies))

    def _call(self, method: str, path: str, params: Document | None = None, **body: Any) -> Document:
        """Empty for a refusal."""
        with self._timed():
            query = {"namespace": self._namespace, **(params or {})}
            answer = self._app.http.request(method, path, params=query, **body)
        assert answer.status_code < 500, f"{method} {path}: {answer.text}"
        return answer.json() if answer.is_success else {}

    @contextmanager
    def _timed(self) -> Iterator[None]:
        started = time.process_time()
        yield
        self.slowest_seconds = max(self.slowest_seconds, time.process_time() - started)
