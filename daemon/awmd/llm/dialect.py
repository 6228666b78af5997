"""What one server accepts in a request for chat. Its refusals teach that, and no setting does."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self

from pydantic import BaseModel

from awmd.llm.errors import Refused
from awmd.llm.options import ModelOptions

# With less room than this an answer would only be cut off, so the prompt has to give way.
_LEAST_OUTPUT_TOKENS = 500


@dataclass(frozen=True)
class Dialect:
    options: ModelOptions
    format: Literal["json_schema", "json_object"] | None = "json_schema"
    # The older name goes first: OpenAI's reasoning models refuse it, but Ollama silently ignores the newer.
    length_field: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    # The most tokens of prompt and output cap together, for a server that has refused more.
    room: int | None = None

    def body(
        self, messages: list[dict[str, Any]], prompt_tokens: int, form: type[BaseModel] | None
    ) -> dict[str, Any]:
        # Importing `openai` takes about a second, which commands with no model should not pay.
        from awmd.llm.endpoint import strict_schema

        body: dict[str, Any] = {"model": self.options.model, "messages": messages}
        body[self.length_field] = self._output_cap(prompt_tokens)
        if form and self.format:
            body["response_format"] = {"type": self.format}
        if form and self.format == "json_schema":
            schema = {"name": "answer", "strict": True, "schema": strict_schema(form)}
            body["response_format"]["json_schema"] = schema
        if self.options.model_temperature is not None:
            body["temperature"] = self.options.model_temperature
        return body

    def after(self, refusal: Refused, prompt_tokens: int) -> Self | None:
        """What to try instead, where the refusal names what it would not take."""
        if refusal.is_too_long:
            smaller = replace(self, room=prompt_tokens + self._output_cap(prompt_tokens) // 2)
            return smaller if smaller._output_cap(prompt_tokens) < self._output_cap(prompt_tokens) else None
        if self.format and refusal.names("response_format", "json_object", "schema"):
            return replace(self, format="json_object" if self.format == "json_schema" else None)
        if self.length_field == "max_tokens" and refusal.names(self.length_field):
            return replace(self, length_field="max_completion_tokens")
        return None

    def _output_cap(self, prompt_tokens: int) -> int:
        most = self.options.model_output_tokens
        return most if self.room is None else min(most, max(self.room - prompt_tokens, _LEAST_OUTPUT_TOKENS))
