"""What an agent did for one goal. An arm's log has one on each line."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

_REPLAYING_TOOLS = ("awmd_start_task", "awmd_run_workflow")
# How a replay ended, by the proxy's own words.
_ENDS = {"stopped": "Stopped ", "unverified": "Every step was done", "finished": "Now at "}


@dataclass
class Call:
    tool: str
    arguments: dict[str, Any]
    # All that the agent was shown.
    text: str
    failed: bool
    seconds: float
    confirmations: list[str]
    # Those that first appeared during this call, and that the goal does not ask for.
    other_changes: list[str]

    @property
    def may_replay(self) -> bool:
        return self.tool in _REPLAYING_TOOLS

    @property
    def replay(self) -> str | None:
        found = (end for end, words in _ENDS.items() if re.search(f"^{words}", self.text, re.MULTILINE))
        return next(found, None) if self.may_replay else None


@dataclass
class Attempt:
    kind: str
    round: int
    goal: str
    calls: list[Call] = field(default_factory=list)
    # From `next` to `done`, with the agent's thinking.
    seconds: float = 0
    answer: str = ""
    # Whether the tables, or the answer, are as the goal asks.
    checked: bool = False
    missing: list[str] = field(default_factory=list)
    other_changes: list[str] = field(default_factory=list)

    @property
    def succeeded(self) -> bool:
        return self.checked and not self.other_changes

    @property
    def characters(self) -> int:
        return sum(len(call.text) for call in self.calls)

    @property
    def replay(self) -> str | None:
        """How the last one ended."""
        return next((call.replay for call in reversed(self.calls) if call.replay), None)

    @property
    def wrong_changes_by_replay(self) -> list[str]:
        """Also those that the agent then undid."""
        return [change for call in self.calls if call.may_replay for change in call.other_changes]

    def __str__(self) -> str:
        notes = [
            f"{len(self.calls)} calls, {self.characters} characters, {self.seconds:.0f} s",
            self.replay and f"replay {self.replay}",
            self.answer and f"answered {self.answer!r}",
            self.missing and f"missing {self.missing}",
            self.other_changes and f"also changed {self.other_changes}",
            self.wrong_changes_by_replay and f"a replay WRONGLY changed {self.wrong_changes_by_replay}",
        ]
        head = f"{'done' if self.succeeded else 'FAILED':6} {self.kind} {self.round}: {self.goal}"
        return " | ".join([head, *filter(None, notes)])


def read_attempts(log: Path) -> list[Attempt]:
    lines = map(json.loads, log.read_text().splitlines())
    return [Attempt(**line | {"calls": [Call(**call) for call in line["calls"]]}) for line in lines]
