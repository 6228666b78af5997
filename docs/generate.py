"""Writes docs/reference from the code: `make generate`. A test holds that it is current."""

import json
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import typer
from prometheus_client.metrics import MetricWrapperBase
from pydantic.fields import FieldInfo
from pydantic_core import to_json

from awmd.cli import main, settings
from awmd.cli.parts import Parts
from awmd.core.model.policy import Policy
from awmd.telemetry import metrics
from awmd.telemetry.health import Health
from awmd.web import site_metrics
from awmd.web.app import create_app
from awmd.web.services import NoKafka

FOLDER = Path(__file__).with_name("reference")
_NOTICE = "<!-- Written by `make generate`. Edit the code instead. -->"
_SECTIONS = {
    "Environment": "Commands",
    "StoreOptions": "Store",
    "WebOptions": "HTTP and access",
    "KafkaOptions": "Kafka",
    "ModelOptions": "Model",
    "JudgeOptions": "Judge",
    "LearningOptions": "Learning",
    "CacheOptions": "Inducer",
    "RetrievalOptions": "Retrieval",
    "RetentionOptions": "Retention",
    "ProbeOptions": "Prober",
    "LogOptions": "Logs",
}


def pages() -> dict[str, str]:
    schema = _openapi()
    written = {"settings": _settings(), "metrics": _metrics(), "cli": _cli(), "api": _api(schema)}
    files = {f"{name}.md": "\n\n".join([_NOTICE, *blocks]) + "\n" for name, blocks in written.items()}
    return files | {"openapi.json": json.dumps(schema, indent=1) + "\n"}


def commands(group: Any = None, words: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Every command, with the words that lead to it."""
    for name, command in (group or typer.main.get_command(main.app)).commands.items():
        if getattr(command, "commands", None):
            yield from commands(command, (*words, name))
        else:
            yield (*words, name), command


def _settings() -> Iterator[str]:
    yield "# Settings"
    yield "Settings are environment variables. A flag wins over its variable, and an empty variable is unset."
    listed: set[str] = set()
    for model in settings.Settings.__bases__:
        yield f"## {_SECTIONS[model.__name__]}"
        fields = {name: field for name, field in model.model_fields.items() if name not in listed}
        listed.update(fields)
        yield _fields("variable", {f"AWMD_{name.upper()}": field for name, field in fields.items()})
    yield "## For each site"
    yield "These are kept in the store, and change at run time: `awmd policy SITE NAME=VALUE`."
    yield _fields("name", Policy.model_fields)


def _fields(heading: str, fields: dict[str, FieldInfo]) -> str:
    def row(name: str, field: FieldInfo) -> tuple[str, ...]:
        unset = field.default_factory or field.default in (None, ())
        default = to_json(field.default).decode().strip('"') if not unset else ""
        choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
        among = f" One of {', '.join(f'`{choice}`' for choice in choices)}." if choices else ""
        return f"`{name}`", default and f"`{default}`", f"{field.description}{among}"

    return _table((heading, "default", "meaning"), (row(*item) for item in fields.items()))


def _metrics() -> Iterator[str]:
    columns = ("name", "type", "labels", "meaning")
    yield "# Metrics"
    yield "Every role answers `/metrics`. [Monitoring](../monitoring.md) says how to scrape and combine them."
    yield "## Of each process"
    own = [metric for metric in vars(metrics).values() if isinstance(metric, MetricWrapperBase)]
    yield _table(
        columns,
        (
            (
                f"`{one._name}{'_total' * (one._type == 'counter')}`",
                one._type,
                ", ".join(one._labelnames),
                one._documentation,
            )
            for one in own
        ),
    )
    yield "## Of sites"
    yield "The `api` role reads these from the store, so every replica gives the same figures."
    yield _table(
        columns,
        (
            (f"`{one.name}`", one.type, ", ".join(one.labels), one.description)
            for one in site_metrics.FAMILIES
        ),
    )


def _cli() -> Iterator[str]:
    yield "# Commands"
    yield (
        "Commands talk to `AWMD_URL` where it is set, and to the store otherwise. "
        "A failure exits non-zero, with one line that names the cause."
    )
    for words, command in commands():
        arguments = [one for one in command.params if one.param_type_name == "argument"]
        options = [one for one in command.params if one.param_type_name == "option"]
        yield f"### `{' '.join(['awmd', *words, *map(_placeholder, arguments)])}`"
        yield " ".join(command.help.split())
        rows = [(f"`{_placeholder(one)}`", one.help) for one in arguments if one.help]
        rows += [(f"`{'`, `'.join(one.opts + one.secondary_opts)}`", one.help or "") for one in options]
        if rows:
            yield _table(("argument", "meaning"), rows)


def _placeholder(argument: Any) -> str:
    name = argument.metavar or argument.name.upper() + "..." * (argument.nargs == -1)
    return str(name if argument.required or name.startswith("[") else f"[{name}]")


def _api(schema: dict[str, Any]) -> Iterator[str]:
    yield "# HTTP API"
    yield (
        "Bodies and answers are in [openapi.json](openapi.json), which the daemon also serves at "
        '`/openapi.json`. Every route takes `namespace`. A refusal is `{"detail": "the cause"}`. '
        "[Access](../access.md) gives the scopes."
    )
    by_tag: dict[str, list[tuple[str, ...]]] = {}
    for path, methods in schema["paths"].items():
        for method, route in methods.items():
            query = [one["name"] for one in route.get("parameters", ()) if one["in"] == "query"]
            meaning = f"{route['summary'].capitalize()}. {route.get('description', '')}"
            taken = ", ".join(f"`{name}`" for name in query if name != "namespace")
            by_tag.setdefault(route["tags"][0], []).append((f"`{method.upper()} {path}`", taken, meaning))
    for tag, rows in by_tag.items():
        yield f"## {tag.capitalize()}"
        yield _table(("route", "query", "what it does"), rows)


def _openapi() -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        parts = Parts(settings.Settings(store=f"{folder}/store.db"))
        schema = create_app(parts.settings, Health(), parts.services(NoKafka(), NoKafka())).openapi()
        parts.store.close()
    return schema


def _table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [columns, ["---"] * len(columns), *rows]
    return "\n".join(
        "| " + " | ".join(" ".join(cell.split()).replace("|", r"\|") for cell in line) + " |"
        for line in lines
    )


if __name__ == "__main__":
    for name, text in pages().items():
        (FOLDER / name).write_text(text)
