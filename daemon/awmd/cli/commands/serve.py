"""`up` and `serve`."""

import shlex
import socket
from contextlib import nullcontext
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from awmd.cli.terminal import say
from awmd.core.model.errors import Invalid
from awmd.web.options import DEFAULT_PORT

if TYPE_CHECKING:
    from awmd.cli.settings import Settings


class Role(StrEnum):
    API = "api"
    JUDGE = "judge"
    INDUCER = "inducer"
    PROBER = "prober"


Port = Annotated[int | None, typer.Option(help=f"AWMD_PORT, or {DEFAULT_PORT}, unless given.")]
Host = Annotated[str | None, typer.Option(help="AWMD_HOST, or 127.0.0.1, unless given.")]
Anyone = Annotated[
    bool,
    typer.Option("--allow-anyone-without-token", help="Listen beyond loopback although there are no tokens."),
]


def up(
    dir: Annotated[Path | None, typer.Option(help="Where to keep Kafka's data and SQLite.")] = None,
    port: Port = None,
    host: Host = None,
    anyone: Anyone = False,
) -> None:
    """Run every role on this machine, with its own Kafka and SQLite unless told of others."""
    import uvloop

    from awmd.cli.process import listen, run_roles
    from awmd.stream.broker import local_broker

    settings = _settings(dir=dir, port=port, host=host, allow_anyone_without_token=anyone or None)
    _check_exposure(settings)
    own_broker = local_broker(settings.dir, settings.kafka_maven_repository)
    with listen(settings) as listener, nullcontext(settings.kafka) if settings.kafka else own_broker as kafka:
        settings = settings.model_copy(update={"kafka": kafka})
        url = _url_of(listener)
        uvloop.run(
            run_roles(settings, list(Role), listener, lambda: _welcome(settings, url, dir is not None))
        )


def serve(
    roles: Annotated[list[Role], typer.Argument(metavar="ROLE...", help="api, judge, inducer or prober.")],
    port: Port = None,
    host: Host = None,
    anyone: Anyone = False,
) -> None:
    """Run some roles in this process. With no Kafka set, api still serves memory."""
    import uvloop

    from awmd.cli.process import listen, run_roles

    settings = _settings(port=port, host=host, allow_anyone_without_token=anyone or None)
    for role in {Role.JUDGE, Role.INDUCER}.intersection(roles) if not settings.kafka else ():
        raise Invalid(f"the {role} needs AWMD_KAFKA; `awmd up` brings its own")
    if Role.API in roles:
        _check_exposure(settings)
    with listen(settings) as listener:
        ready = f"awmd is serving {', '.join(roles)} at {_url_of(listener)}"
        uvloop.run(run_roles(settings, roles, listener, lambda: say(ready)))


def _settings(**flags: object) -> "Settings":
    from awmd.cli.settings import Settings
    from awmd.telemetry import logs

    settings = Settings.read(**flags)
    logs.configure(settings)
    return settings


def _check_exposure(settings: "Settings") -> None:
    """Before a port is opened or Kafka is started. It also finds a store that cannot be opened."""
    from awmd.web.gate import Gate

    store = settings.open_store()
    Gate(store, settings).check_exposure()
    store.close()


def _url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


def _welcome(settings: "Settings", url: str, own_folder: bool) -> None:
    samples = Path("examples/runs.jsonl")
    if not samples.exists():  # Outside a clone, where that is a link to this.
        samples = Path(__file__).parents[1] / "example-runs.jsonl"
    say(f"awmd is up at {url}", "bold green")
    say(f"  console  {url}/")
    say(f"  metrics  {url}/metrics")
    say(f"  Kafka    {settings.kafka}")
    say(f"  data     {settings.dir}")
    say()
    say("In another terminal, try:")
    if Path(".venv/bin/awmd").exists():
        say("  source .venv/bin/activate")
    if own_folder or settings.port != DEFAULT_PORT:
        say(f"  export AWMD_URL={url}")
    say(f"  awmd send {shlex.quote(str(samples))}")
    say('  awmd memory shop --goal "Cancel order 77"')
