"""One request to an OpenAI-compatible server, with every fault sorted into wait or give up."""

import asyncio
import os
import re
from functools import cache
from typing import Any
from urllib.parse import parse_qsl

import openai
from pydantic import BaseModel

from awmd.llm.errors import TimedOut, Unavailable, error_for
from awmd.llm.options import ModelOptions

_MAX_RETRY_AFTER_SECONDS = 300


class Endpoint:
    def __init__(self, options: ModelOptions) -> None:
        self._timeout = options.model_timeout
        # The library would put each path after the query, where Azure's addresses name a version.
        address, _, query = (options.model_base_url or os.environ.get("OPENAI_BASE_URL", "")).partition("?")
        settings: dict[str, Any] = {
            "base_url": address or None,
            "default_query": dict(parse_qsl(query)),
            "max_retries": 0,
            "timeout": None,  # The library's applies to each read, so a trickle would never end.
            "http_client": openai.DefaultAioHttpClient(),
        }
        key = options.model_api_key.get_secret_value() if options.model_api_key else None
        try:
            self._client = openai.AsyncOpenAI(api_key=key or None, **settings)
        except openai.OpenAIError:  # No key is set. Local servers need none, but the library does.
            self._client = openai.AsyncOpenAI(api_key="none", **settings)

    async def post(self, path: str, body: dict[str, Any]) -> str:
        try:
            async with asyncio.timeout(self._timeout):
                return await self._client.post(path, body=body, cast_to=str)
        except TimeoutError:
            raise TimedOut(f"the model gave no answer in {self._timeout:g} s") from None
        except openai.APIStatusError as error:
            raise error_for(error.status_code, str(error.body), _retry_after(error)) from None
        except openai.APIError:
            raise Unavailable(
                "outage", "the model's server cannot be reached: check OPENAI_BASE_URL"
            ) from None

    async def close(self) -> None:
        await self._client.close()


@cache
def strict_schema(form: type[BaseModel]) -> object:
    """In the subset of JSON Schema that structured outputs take."""
    return openai.pydantic_function_tool(form)["function"]["parameters"]


def _retry_after(error: openai.APIStatusError) -> float | None:
    seconds = error.response.headers.get("retry-after", "")
    return min(float(seconds), _MAX_RETRY_AFTER_SECONDS) if re.fullmatch(r"\d+(\.\d+)?", seconds) else None
