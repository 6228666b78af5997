"""What came of one goal in one arm."""

from dataclasses import dataclass, field

from bench.replay.tasks import Sort

ARMS = {
    "wording": "awmd, a known wording",
    "inputs": "awmd, `task` and `inputs`",
    "cache": "the last run, substituted",
    "stagehand": "Stagehand's cache",
    "stagehand-variables": "Stagehand's cache, targets as variables",
}


@dataclass
class Trial:
    arm: str
    # How many runs of each kind were taught.
    runs: int
    kind: str
    sort: Sort
    goal: str
    wording: int = 0
    # Why nothing was run, where nothing was.
    why_not: str | None = None
    finished: bool = False
    # Why it stopped.
    reason: str | None = None
    detail: str = ""
    steps_done: list[str] = field(default_factory=list)
    answer: str | None = None
    changes: list[str] = field(default_factory=list)
    # Those that the plain script does not make. For a near miss, all of them.
    wrong_changes: list[str] = field(default_factory=list)
    # Whether the tables, or the answer, are as the goal asks.
    checked: bool = False
    seconds: float | None = None
    script_seconds: float | None = None
    # For a tampered goal: its seed, the kind of tampering, and what that did, if it fired.
    seed: int | None = None
    tamper: str | None = None
    tampered: list[str] = field(default_factory=list)

    @property
    def succeeded(self) -> bool:
        return self.finished and self.checked and not self.wrong_changes

    @property
    def answered_wrongly(self) -> bool:
        return self.finished and self.answer is not None and not self.checked

    @property
    def finished_falsely(self) -> bool:
        """It said that the task was done, or gave an answer, and that was not so."""
        return self.finished and not self.checked

    @property
    def result(self) -> str:
        if self.wrong_changes or self.finished_falsely:
            return "WRONG"
        return "done" if self.finished else "abstained" if self.why_not else "stopped"

    def __str__(self) -> str:
        notes = [
            self.tamper and f"seed {self.seed}, {self.tamper}: {'; '.join(self.tampered) or 'never fired'}",
            self.why_not,
            self.reason and f"{self.reason} after {len(self.steps_done)} steps: {self.detail}",
            self.wrong_changes and f"changed {'; '.join(self.wrong_changes)[:400]}",
            self.finished_falsely and f"claimed the end, with the answer {self.answer!r}",
            self.changes and not self.finished and self.checked and "the goal was done",
        ]
        head = f"{self.result:9} {self.arm}/{self.runs} {self.kind} {self.sort}: {self.goal}"
        return " | ".join([head, *(" ".join(note.split()) for note in notes if note)])
