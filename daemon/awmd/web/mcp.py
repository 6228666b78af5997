"""Memory for agents that speak MCP. Each tool calls the HTTP API, so the same rules hold."""

import json
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from importlib.metadata import version
from typing import Annotated, Any

import httpx2
from fastapi import FastAPI
from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.transport_security import TransportSecuritySettings
from mcp.types import ToolAnnotations
from pydantic import Field, SkipValidation
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from awmd.core.model.errors import AwmdError
from awmd.core.model.runs import MAX_RUN_BYTES, Run
from awmd.web.api.memory import Memory
from awmd.web.api.runs import Accepted
from awmd.web.gate import Gate, bearer_of

_INSTRUCTIONS = (
    "Before a task on a website, call get_memory for routines that worked there before. "
    "Afterwards call report_run with the steps that you took, whether or not they succeeded."
)


def create_server(connect: Callable[[], AbstractAsyncContextManager[httpx2.AsyncClient]]) -> MCPServer:
    server = MCPServer("awmd", version=version("awmd"), instructions=_INSTRUCTIONS, log_level="WARNING")

    async def call(context: Context, method: str, path: str, **request: Any) -> Any:
        authorization = (context.headers or {}).get("authorization")
        headers = {"authorization": authorization} if authorization else {}
        try:
            async with connect() as client:
                response = await client.request(method, path, headers=headers, **request)
        except (httpx2.TransportError, AwmdError) as error:
            raise ToolError(f"awmd cannot be reached: {error}") from None
        if response.is_error:
            raise ToolError(response.text)
        return response.json()

    @server.tool(annotations=ToolAnnotations(read_only_hint=True))
    async def get_memory(
        context: Context,
        goal: Annotated[str, Field(description="The task, as it was given.")],
        site: Annotated[str | None, Field(description="The site's name or host.")] = None,
        url: Annotated[str | None, Field(description="The current page. Enough without `site`.")] = None,
        run_id: Annotated[str | None, Field(description="The id that you will report this run by.")] = None,
        max_tokens: int | None = None,
        namespace: str | None = None,
        user: Annotated[str | None, Field(description="The id of the person whom you serve.")] = None,
        task: Annotated[str | None, Field(description="Your own name for this kind of task.")] = None,
        inputs: Annotated[
            dict[str, Any] | None, Field(description="The task's values: texts, numbers or lists of them.")
        ] = None,
    ) -> Memory:
        """Workflows that have worked on this site for goals like this one. `text` is the readable form."""
        wanted = {"goal": goal, "site": site, "url": url, "run_id": run_id, "max_tokens": max_tokens}
        body = {**wanted, "user": user, "task": task, "inputs": inputs}
        params = {"namespace": namespace} if namespace else None
        return Memory.model_validate(await call(context, "POST", "/v1/memory", params=params, json=body))

    @server.tool()
    async def report_run(context: Context, run: SkipValidation[Run]) -> Accepted:
        """Reports a finished run. Put your own view in `claimed_success`: `outcome` is for a real check."""
        # The API checks it, and says what is wrong in plain words.
        return Accepted.model_validate(await call(context, "POST", "/v1/runs", content=json.dumps(run)))

    return server


def mount(app: FastAPI, gate: Gate) -> MCPServer:
    """Serves MCP at /mcp. The caller must run the server's session manager."""
    server = create_server(
        lambda: httpx2.AsyncClient(transport=httpx2.ASGITransport(app), base_url="http://localhost")
    )
    transport = server.streamable_http_app(
        json_response=True,
        stateless_http=True,
        max_request_body_size=MAX_RUN_BYTES,
        # The guard has checked Host and Origin already.
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
    )
    app.router.add_route("/mcp", _Authenticated(transport, gate), methods=["POST"], include_in_schema=False)  # type: ignore[arg-type]
    return server


class _Authenticated:
    def __init__(self, app: ASGIApp, gate: Gate) -> None:
        self._app = app
        self._gate = gate

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._gate.admit(bearer_of(Headers(scope=scope).get("authorization")))
        await self._app(scope, receive, send)
