"""The last step of the cascade: the model's verdict on one run."""

import base64
import binascii
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field, SkipValidation

from awmd.core.judging.distil import REASON_CHARS
from awmd.core.model.evidence import Verdict, VerdictKind
from awmd.core.model.pages import clip, tidy
from awmd.core.text.redaction import Patterns, redact_text
from awmd.llm.client import PATIENCE_SECONDS, ModelClient
from awmd.llm.errors import Refused, Unusable
from awmd.pipeline import prompts

PROMPT = prompts.load("judge")
_TRIES = 3
_REMINDER = (
    "\n\nNow give your answer, as the one JSON object with the keys needs, evidence, verdict and reason."
)
_MAX_SCREENSHOT_CHARS = 4_000_000
_IMAGE_TYPES = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpeg"}


class _Answer(BaseModel):
    # Never read. A strict schema without them would keep the model from weighing the run before its verdict.
    needs: SkipValidation[list[str]] = Field(default_factory=list)
    evidence: SkipValidation[list[str]] = Field(default_factory=list)
    verdict: Annotated[VerdictKind, BeforeValidator(lambda word: str(word).strip().lower())]
    reason: str | None = None


def screenshot_url(screenshot: str | None) -> str | None:
    """A data URL, or None for anything but a PNG or JPEG: the model's server must fetch no address."""
    if not screenshot or len(screenshot) > _MAX_SCREENSHOT_CHARS:
        return None
    encoded = "".join(screenshot.rpartition("base64,")[2].split())
    try:
        image = base64.b64decode(encoded, validate=True)
    except (binascii.Error, ValueError):
        return None
    kind = next((kind for magic, kind in _IMAGE_TYPES.items() if image.startswith(magic)), None)
    return f"data:image/{kind};base64,{encoded}" if kind else None


async def model_verdict(
    model: ModelClient,
    transcript: str,
    screenshot: str | None = None,
    patterns: Patterns = (),
    purpose: str = "judge",
    patience: float = PATIENCE_SECONDS,
) -> Verdict:
    """Abstains where the model gives nothing usable. Raises `Transient` while the model is away."""
    kind: VerdictKind = "unknown"
    reason = ""
    for _ in range(_TRIES):
        try:
            answer = await model.ask(
                purpose, PROMPT.text, transcript + _REMINDER, _Answer, image_url=screenshot, patience=patience
            )
        except Unusable as error:
            reason = str(error)
            if isinstance(error, Refused):  # The model may read no images, or have a small context.
                transcript, screenshot = transcript if screenshot else _halved(transcript), None
            elif model.options.model_temperature == 0:  # It would only say the same again.
                break
        else:
            kind, reason = answer.verdict, redact_text(tidy(answer.reason or ""), patterns)
            break
    return Verdict(
        kind=kind,
        basis="model",
        reason=clip(reason, REASON_CHARS) or "the model gave no reason",
        model=model.options.model,
        prompt_version=PROMPT.version,
    )


def _halved(transcript: str) -> str:
    """Keeps the goal and the first steps, and the last page and the answer."""
    lines = transcript.split("\n")
    quarter = len(lines) // 4 + 1
    return "\n".join([*lines[:quarter], "(lines left out)", *lines[quarter:][-quarter:]])
