"""One run, while it is being recorded."""

import asyncio
import logging
from collections.abc import Callable, Mapping
from datetime import datetime, timezone
from types import TracebackType
from typing import Any

from awmd_client._memory import Memory
from awmd_client._passwords import Passwords

log = logging.getLogger("awmd_client")


def _present(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def _now() -> str:
    return datetime.now(timezone.utc).isoformat()


class Run:
    """Made by `Client.start`. Leaving its `with` or `async with` block finishes it, if nothing else has."""

    def __init__(
        self,
        fields: dict[str, Any],
        memory: Memory,
        passwords: Passwords,
        report: Callable[[dict[str, Any], Passwords], None],
        fetch: Callable[[str, Mapping[str, object]], Memory],
    ) -> None:
        self.id: str = fields["id"]
        self.goal: str = fields["goal"]
        self.task: str | None = fields.get("task")
        self.inputs: Mapping[str, str | tuple[str, ...]] = fields.get("inputs") or {}
        self.memory = memory
        self._fields = _present(**fields, started_at=_now())
        self._passwords = passwords
        self._report = report
        # The run's memory, as it is served for a task's name and inputs.
        self._fetch = fetch
        self._steps: list[dict[str, Any]] = []
        # A recorder's. Each gives further fields of the step at that index, which are known only at the end.
        self._traces: dict[int, Callable[[Run], dict[str, Any]]] = {}
        self._places: list[dict[str, Any]] | None = None
        self._followed: list[str] = []
        self._stops: list[dict[str, Any]] = []
        # An executor's: where a way stopped and another went on, and the workflows that it healed.
        self._misses: list[dict[str, Any]] = []
        self._healed: list[str] = []
        self._ended: list[str] = []
        self._replayed: str | None = None
        self._usage: dict[str, int] = {}
        self._finished = False

    def step(
        self,
        action: str,
        *,
        role: str | None = None,
        name: str | None = None,
        context: str | None = None,
        value: str | None = None,
        url: str | None = None,
        page: str | None = None,
        thought: str | None = None,
        error: str | None = None,
        secret: bool = False,
        changes_data: bool | None = None,
        checked: bool | None = None,
        workflow: str | None = None,
        column: str | None = None,
    ) -> None:
        """`url` and `page` are what the agent saw before acting. `secret` marks `value` as a password.

        `changes_data` says whether it sent a form, or a request that is not a GET. `checked` is the state
        that it left a tick box in, and `workflow` the id of the workflow whose executor took it. In a
        table, `column` is the heading over the row text in `context`, or with none, over the control.
        """
        target = _present(role=role, name=name, context=context) or None
        seen = _present(
            url=url, page=page, column=column, thought=thought, error=error, secret=secret or None
        )
        effects = _present(changes_data=changes_data, checked=checked, workflow=workflow)
        self._steps.append(_present(action=action, target=target, value=value, **seen, **effects))

    def hide(self, *secrets: str) -> None:
        """Keeps these values out of every field of the report, earlier steps too."""
        self._passwords.add(secrets)

    def followed(self, workflow_id: str) -> None:
        """Optional: where a run names none, the daemon infers it from the steps."""
        if workflow_id not in self._followed:
            self._followed.append(workflow_id)

    def stopped(self, workflow_id: str, step: int, reason: str = "missing") -> None:
        """A workflow could not go on. `step` is the index, from 0, of the step that was not done."""
        self._stops.append({"workflow": workflow_id, "step": step, "reason": reason})

    def reached_end(self, workflow_id: str) -> None:
        """The page showed the workflow's expected end, after its last step."""
        if workflow_id not in self._ended:
            self._ended.append(workflow_id)

    def replayed(self, workflow_id: str) -> None:
        """The workflow was run with no model's say."""
        self._replayed = workflow_id

    def used(self, *, input_tokens: int = 0, output_tokens: int = 0) -> None:
        """Adds to the run's token counts."""
        for name, count in (("input_tokens", input_tokens), ("output_tokens", output_tokens)):
            self._usage[name] = self._usage.get(name, 0) + (count or 0)

    def finish(
        self,
        *,
        success: bool | None = None,
        claimed_success: bool | None = None,
        answer: str | None = None,
        url: str | None = None,
        page: str | None = None,
        error: str | None = None,
    ) -> None:
        """Spools the run, once. `success` is your own check; `claimed_success` is only the agent's word."""
        if self._finished:
            return
        self._finished = True
        for index, trace in self._traces.items():
            try:
                self._steps[index].update(_present(**trace(self)))
            except Exception as fault:  # The run is still worth reporting. Its text may quote the page.
                log.warning("awmd could not read a step's requests: %s", type(fault).__name__)
        self._traces = {}
        ending = _present(
            final=_present(url=url, page=page, answer=answer, error=error, places=self._places),
            outcome=None if success is None else {"success": bool(success)},
            claimed_success=claimed_success,
            memory=self._echo(),
            usage=self._usage or None,
            finished_at=_now(),
        )
        self._report({**self._fields, "steps": self._steps, **ending}, self._passwords)

    def _name(self, task: str, inputs: Mapping[str, object]) -> None:
        """For an agent that says only at the end what kind of task it was."""
        self._fields |= {"task": task, "inputs": dict(inputs)}

    def _echo(self) -> dict[str, Any] | None:
        if self.memory.status == "unavailable":
            return None
        return _present(
            version=self.memory.version,
            arm=self.memory.arm,
            workflows=[workflow.id for workflow in self.memory.workflows],
            followed=self._followed or None,
            stops=self._stops or None,
            misses=self._misses or None,
            healed=self._healed or None,
            finished=self._ended or None,
            replayed=self._replayed,
        )

    def __enter__(self) -> "Run":
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self.finish(error=None if error is None else f"{type(error).__name__}: {error}")

    async def __aenter__(self) -> "Run":
        return self

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        await asyncio.to_thread(self.__exit__, kind, error, traceback)
