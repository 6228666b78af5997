"""The changes that are right for a goal: those that its plain script makes."""

import json
import time
from pathlib import Path

from bench.replay.scripts import Reference, run_plainly
from bench.replay.stage import Stage
from bench.replay.tasks import Case

# The application has another port each time.
_HOST = "<host>"


class References:
    """Runs a script when it is first asked for, and keeps its changes in `file`. Its time is not kept."""

    def __init__(self, stage: Stage, file: Path, reuse: bool) -> None:
        self._stage = stage
        self._file = file
        saved = file.read_text().replace(_HOST, stage.application.host) if reuse and file.exists() else "{}"
        self._known = {key: Reference(None, changes) for key, changes in json.loads(saved).items()}

    def of(self, case: Case) -> Reference:
        # A new record may hold the day on which it was made.
        key = f"{time.strftime('%F')} {case.kind.name} {case.inputs}"
        if key not in self._known:
            self._known[key] = run_plainly(self._stage, case)
            saved = json.dumps({key: known.changes for key, known in self._known.items()}, indent=1)
            self._file.write_text(saved.replace(self._stage.application.host, _HOST))
        return self._known[key]
