"""Secrets are removed from a message before awmd writes it to any topic."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from pydantic import ValidationError
from pydantic_core import from_json

from awmd.core.judging.whole_run import redact_run, redactor_of
from awmd.core.model.errors import Defect, Invalid
from awmd.core.model.runs import MAX_STEPS, Run, Step, parse_run
from awmd.core.text.redaction import Patterns
from awmd.pipeline.defects import contained
from awmd.telemetry import metrics

_OBJECT_START = re.compile(r'\{\s*"')
_MAX_OBJECTS = 3 * MAX_STEPS
_MAX_STEP_CHARS = 200_000


@dataclass(frozen=True)
class Redaction:
    patterns: Patterns = ()
    # An image cannot be redacted, so it goes on only where a model is to see it.
    keeps_screenshots: bool = False

    @cached_property
    def stamp(self) -> bytes:
        """Goes with a redacted run, so that a judge searches it again only if its patterns differ."""
        written = json.dumps([re.compile(pattern).pattern for pattern in self.patterns])
        return hashlib.sha256(written.encode()).hexdigest()[:16].encode()

    def of_run(self, run: Run) -> bytes:
        """Raises Defect."""
        if not self.keeps_screenshots:
            final = run.final.model_copy(update={"screenshot": None})
            run = run.model_copy(update={"id": run.key, "final": final})
        with contained("redaction"):
            run, kinds = redact_run(run, self.patterns)
        for kind in kinds:
            metrics.REDACTIONS.labels(kind).inc()
        return run.to_json()

    def of_refused(self, raw: bytes) -> bytes:
        """For any bytes. A run stays one that can be replayed. Raises Defect."""
        with suppress(Invalid, Defect), contained("redaction"):
            return self.of_run(parse_run(raw))
        # Without its zero bytes, the ASCII of UTF-16 can be read.
        text = raw.decode(errors="replace").replace("\0", "")
        with contained("redaction"):
            steps = Run.model_construct(goal="", steps=tuple(_steps_in(text)))
            [clean] = redactor_of(steps, self.patterns)[0].redact([text])
        return raw if clean == text else clean.encode()


def _steps_in(text: str) -> Iterator[Step]:
    """Each object that reads as a step, however broken the JSON is: its label may tell a secret."""
    decoder = json.JSONDecoder(strict=False)
    for start in islice(_OBJECT_START.finditer(text), _MAX_OBJECTS):
        rest = text[start.start() : start.start() + _MAX_STEP_CHARS]
        with suppress(ValueError, ValidationError, RecursionError):
            try:
                fields, _ = decoder.raw_decode(rest)
            except json.JSONDecodeError as error:
                end = len(rest) if error.msg.startswith("Unterminated") else error.pos
                fields = from_json(rest[:end], allow_partial="trailing-strings")
            if (step := Step.model_validate(fields | {"action": "fill"})).value or step.page:
                yield step
