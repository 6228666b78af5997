"""Reads what a server answered. Nothing in it is trusted, and no error quotes it."""

import json
import re
from typing import Any, TypeVar

from pydantic import BaseModel, FiniteFloat, ValidationError

from awmd.llm.errors import Faltered, Unavailable, Unusable, error_for

Answer = TypeVar("Answer", bound=BaseModel)

_OBJECT_START = re.compile(r'\{\s*"')
_MAX_OBJECTS = 50


class Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None

    @property
    def output_tokens(self) -> int:
        """With the thinking, which Gemini counts only in the total."""
        rest = self.total_tokens - self.prompt_tokens if self.total_tokens and self.prompt_tokens else 0
        return max(self.completion_tokens or 0, rest)


class _Part(BaseModel):
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None


class _Choice(BaseModel):
    message: _Message = _Message()
    finish_reason: str | None = None
    error: Any = None


class _Vector(BaseModel):
    index: int = 0
    embedding: list[FiniteFloat]


class Reply(BaseModel):
    """A chat completion or a list of embeddings."""

    choices: list[_Choice] | None = None
    data: list[_Vector] | None = None
    usage: Usage | None = None
    error: Any = None

    @property
    def text(self) -> str:
        content = self.choices[0].message.content if self.choices else None
        return "".join(part.text for part in content) if isinstance(content, list) else content or ""


def read_reply(body: str) -> Reply:
    """A proxy's page is an outage. A gateway that has already sent status 200 puts its error in the body."""
    try:
        reply = Reply.model_validate_json(body)
    except ValidationError:
        reply = Reply()
    if error := reply.error or next((choice.error for choice in reply.choices or ()), None):
        code = str(error.get("code")) if isinstance(error, dict) else ""
        if re.fullmatch(r"[45][0-9][0-9]", code):
            raise error_for(int(code), str(error))
        raise Faltered("the model's server answered with an error")
    if reply.choices is None and reply.data is None:
        raise Unavailable(
            "outage", "the model's server did not answer in the OpenAI format: check OPENAI_BASE_URL"
        )
    return reply


def read_answer(reply: Reply, form: type[Answer]) -> Answer:
    """The last JSON object of that form, with any fence, prose or thinking around it ignored."""
    if reply.choices and reply.choices[0].finish_reason in ("length", "content_filter"):
        raise Unusable("the model's answer was cut off")
    text = reply.text.rpartition("</think>")[2]
    answer, position = None, 0
    for _ in range(_MAX_OBJECTS):
        start = _OBJECT_START.search(text, position)
        if not start:
            break
        position = start.end()
        try:
            document, position = json.JSONDecoder(strict=False).raw_decode(text, start.start())
            answer = form.model_validate_json(json.dumps(document))
        except (ValueError, RecursionError):
            continue
    if answer is None:
        raise Unusable("the model's answer was not the JSON that was asked for")
    return answer
