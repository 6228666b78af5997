"""Whether the model answers, and whether it reads all of a prompt as long as ours."""

import secrets
import time
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import count, takewhile

from pydantic import BaseModel

from awmd.core.judging.transcript import BYTES_PER_TOKEN
from awmd.core.model.errors import AwmdError
from awmd.llm.client import ModelClient
from awmd.llm.errors import Unusable

_LEAST_TOKENS = 500
_LINE = '| link "Order {}"\n'


@dataclass(frozen=True)
class Diagnosis:
    ok: bool
    detail: str


class _Codes(BaseModel):
    first: str
    last: str


async def diagnose(model: ModelClient, sizes: Mapping[str, int]) -> Diagnosis:
    """`sizes` are the tokens of our longest prompts, each by the setting that would shorten it."""
    prompt_tokens = max(sizes.values())
    if not model.enabled:
        return Diagnosis(True, "no model is set, so none is called")
    try:
        if not await _reads_whole(model, 0):
            return Diagnosis(False, f"{model.options.model} could not copy two words into JSON: try another")
        if model.options.embedding_model:
            await model.embed(["ok"])
        started = time.monotonic()
        if await _reads_whole(model, prompt_tokens):
            took = f"{time.monotonic() - started:.1f} s"
            return Diagnosis(True, f"{model.options.model} read {prompt_tokens:,} tokens whole, in {took}")
        readable = await _most_readable(model, prompt_tokens)
    except AwmdError as error:
        return Diagnosis(False, str(error))
    cuts = [f"{name} by {size - readable}" for name, size in sizes.items() if readable and size > readable]
    return Diagnosis(
        False,
        f"the server refuses or cuts a prompt of {prompt_tokens:,} tokens. Raise its context length "
        "(OLLAMA_CONTEXT_LENGTH, or vLLM's --max-model-len)"
        + (f", or lower {' and '.join(cuts)}" if cuts else ""),
    )


async def _most_readable(model: ModelClient, too_many: int) -> int | None:
    for tokens in takewhile(_LEAST_TOKENS.__le__, (int(too_many * 0.7**n) for n in count(1))):
        if await _reads_whole(model, tokens):
            return tokens
    return None


async def _reads_whole(model: ModelClient, tokens: int) -> bool:
    """Ollama drops the start of a long prompt and says nothing, so only the answer can show it."""
    codes = _Codes(first=secrets.token_hex(3), last=secrets.token_hex(3))
    lines = "".join(map(_LINE.format, range(tokens)))[: tokens * BYTES_PER_TOKEN]
    question = 'Answer with the two codes in JSON, as {"first": "...", "last": "..."}.'
    try:
        answer = await model.ask(
            "doctor",
            f"The first code is {codes.first}.",
            f"{lines}\nThe last code is {codes.last}.\n{question}",
            _Codes,
            patience=0,
        )
    except Unusable:
        return False
    return answer == codes
