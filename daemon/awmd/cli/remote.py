"""Commands always speak HTTP: to the daemon at AWMD_URL, or to the same routes in this process."""

import asyncio
import getpass
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from functools import cache
from typing import Any
from urllib.parse import quote

import httpx2

from awmd.cli.environment import Environment
from awmd.cli.terminal import warn
from awmd.core.model.errors import AwmdError, Invalid, Transient
from awmd.core.model.tokens import EVERY_NAMESPACE, SCOPES, Token
from awmd.core.shared.urls import host_of
from awmd.web.options import DEFAULT_PORT

_TIMEOUT = httpx2.Timeout(600, connect=5)


def call(method: str, path: str, namespace: str | None, body: object = None, **query: Any) -> Any:
    """The route's answer. A refusal is raised as an error with its cause."""
    return request(method, path, namespace, body, **query).json()


def request(
    method: str, path: str, namespace: str | None, body: object = None, **query: Any
) -> httpx2.Response:
    async def once() -> httpx2.Response:
        given = {name: value for name, value in query.items() if value is not None}
        async with connect(namespace, needs_kafka=path.startswith("/v1/dead-letters")) as client:
            return await checked(client, client.build_request(method, path, params=given, json=body))

    return asyncio.run(once())


def path_of(*segments: str) -> str:
    return "/v1/" + "/".join(quote(segment, safe="") for segment in segments)


def site_path(site: str, *rest: str) -> str:
    """A site may be given as one of its URLs."""
    return path_of("sites", host_of(site) or site, *rest)


async def checked(
    client: httpx2.AsyncClient, outgoing: httpx2.Request, *, stream: bool = False
) -> httpx2.Response:
    address = client.base_url.copy_with(username=None, password=None)
    try:
        response = await client.send(outgoing, stream=stream)
    except httpx2.TransportError as error:
        cause = str(error) or type(error).__name__
        raise Transient(f"no daemon answers at {address} ({cause}): run `awmd up`, or set AWMD_URL") from None
    kind = response.headers.get("content-type", "")
    if response.is_success and kind in ("application/json", "application/jsonl", "application/octet-stream"):
        return response
    await response.aread()
    problem = response.json() if kind == "application/json" else None
    detail = problem.get("detail") if isinstance(problem, dict) else None
    message = str(detail or f"{address} answered {response.status_code}, and not as awmd does")
    if response.status_code in (429, 502, 503, 504):
        raise Transient(message)
    raise Invalid(message) if response.status_code in (413, 422) else AwmdError(message)


@asynccontextmanager
async def connect(namespace: str | None, *, needs_kafka: bool = False) -> AsyncIterator[httpx2.AsyncClient]:
    """A command that needs Kafka, and is told of neither it nor a daemon, tries the default port."""
    environment = Environment.read(namespace=namespace)
    params = {"namespace": environment.namespace}
    async with AsyncExitStack() as stack:
        transport = None if environment.url else await _in_process(stack, needs_kafka)
        url = "http://localhost" if transport else environment.url or f"http://127.0.0.1:{DEFAULT_PORT}"
        url = url if "://" in url else f"http://{url}"
        if not host_of(url):
            raise Invalid("AWMD_URL: should be an http(s) address, such as http://127.0.0.1:8420")
        token = environment.token.get_secret_value().strip() if environment.token else ""
        if not (token.isascii() and token.isprintable()):
            raise Invalid("AWMD_TOKEN: holds characters that no token has")
        if token and transport:
            _warn_of_unused_token()
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        yield await stack.enter_async_context(
            httpx2.AsyncClient(
                base_url=url, params=params, headers=headers, timeout=_TIMEOUT, transport=transport
            )
        )


@cache
def _warn_of_unused_token() -> None:
    warn("AWMD_TOKEN is not used: without AWMD_URL, this command opens the store itself")


def local_operator() -> Token:
    """Whoever can open the store can do anything to it. The audit log names their account."""
    try:
        account = getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        account = "unknown"
    return Token(name=f"cli:{account}", scopes=SCOPES, namespaces=(EVERY_NAMESPACE,))


async def _in_process(stack: AsyncExitStack, needs_kafka: bool) -> httpx2.ASGITransport | None:
    # Slow to import, and not needed with a daemon.
    from awmd.cli.parts import Parts
    from awmd.cli.settings import Settings
    from awmd.telemetry.health import Health
    from awmd.web.app import create_app
    from awmd.web.services import NoKafka

    settings = Settings.read()
    if needs_kafka and not settings.kafka:
        return None
    parts = await stack.enter_async_context(Parts(settings))
    if needs_kafka:
        from awmd.stream.dead_letters import DeadLetters
        from awmd.stream.intake import Intake

        intake = await stack.enter_async_context(Intake(settings))
        services = parts.services(intake, DeadLetters(settings), local_operator())
    else:
        services = parts.services(NoKafka(), NoKafka(), local_operator())
    return httpx2.ASGITransport(create_app(settings, Health(), services, console=False))
