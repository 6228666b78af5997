"""`awmd workflow ...`, `export` and `import`."""

import re
import sys
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from awmd.cli.commands.memory import in_words, say_effect, title
from awmd.cli.flags import AsJson, Namespace, Reason, Site
from awmd.cli.remote import call, site_path
from awmd.cli.terminal import counted, say, say_json, say_lines, say_table
from awmd.core.health.reports import TrackRecord
from awmd.core.model.errors import Invalid
from awmd.core.model.runs import MAX_RUN_BYTES, parse_json
from awmd.core.model.workflows import Workflow
from awmd.formats import sources
from awmd.formats.amounts import earned_of
from awmd.formats.workflows.notes import never_alone, workflow_notes

commands = typer.Typer(help="Look at, curate and review workflows.", no_args_is_help=True)

Id = Annotated[str, typer.Argument(help="The workflow's id, or its name.")]
File = Annotated[str, typer.Argument(help="A file, or - for standard input.")]

_GENERATED_ID = re.compile(r"[0-9a-f]{10}")
_ACTIONS = {
    "pin": "Keep a workflow as it is: neither learning nor drift changes it.",
    "unpin": "Hand a workflow back to learning, which replaces an edit with what it has learned.",
    "disable": "Take a workflow out of service, until `awmd unblock`.",
    "approve": "Put a held workflow into service.",
    "reject": "Block a held workflow, until `awmd unblock`.",
}


class Format(StrEnum):
    JSON = "json"
    WEBARENA = "webarena"
    MIND2WEB = "mind2web"
    SKILL = "skill"


@commands.command("list")
def list_workflows(site: Site, namespace: Namespace = None) -> None:
    """List the workflows in service."""
    rows = [
        (
            one["id"],
            one["name"],
            len(one["steps"]),
            "one user" if one.get("owner") else "all",
            one["description"],
        )
        for one in _in_service(site, namespace)
    ]
    say_table(("id", "name", "steps", "for", "description"), rows)


@commands.command()
def show(site: Site, id: Id, namespace: Namespace = None, as_json: AsJson = False) -> None:
    """Show a workflow, its track record, its revisions and the runs behind it."""
    answer = call("GET", _path(site, id, namespace), namespace)
    if as_json:
        say_json(answer)
        return
    _say_workflow(workflow := Workflow.model_validate(answer["workflow"]))
    waiting = f" What was learned last waits: {answer['waiting']}." if answer["waiting"] else ""
    canary = f" The canary {verb} it." if (verb := answer["canary"]) else ""
    say(f"{'In service' if answer['in_service'] else 'Not in service'}.{canary}{waiting}")
    say(
        "Rests on: " + (", ".join(f"{one['run']} ({one['basis']})" for one in answer["sources"]) or "no runs")
    )
    record = TrackRecord.model_validate(answer["track_record"])
    say(
        f"Served {counted(record.served, 'time')} and followed {record.followed:,}:"
        f" {record.succeeded:,} succeeded with no stop, {record.failed:,} failed."
    )
    say(f"It finished alone {counted(record.finished, 'time')}, and stopped {record.stopped:,}.")
    if record.healed or record.refused:
        say(f"It healed {counted(record.healed, 'time')}, and refused {counted(record.refused, 'write')}.")
    replay = answer["replay"]
    since = f", since {replay['withdrawn_for']}" if replay["withdrawn_for"] else ""
    earned = earned_of(replay["earned"], replay["needed"])
    if any(case.contract for case in workflow.cases):
        say(f"Towards replay it has earned {earned}{since}.")
    for reason in never_alone(workflow) if workflow.kind == "workflow" else ():
        say(f"Never alone: {reason}.")
    if off := replay["off"] or replay["site_off"]:
        say(f"Replay was switched off by {off['actor']}: {off['reason']}", "yellow")
    if finding := record.finding:
        say(f"Drift at step {finding.step + 1}: expected {finding.expected}, found {finding.found}", "yellow")
    rows = [
        (one["revision"], one["since"], one["until"], ", ".join(one["runs"])) for one in answer["revisions"]
    ]
    say_table(("revision", "from version", "until", "runs"), rows)


@commands.command()
def held(site: Site, namespace: Namespace = None, as_json: AsJson = False) -> None:
    """Show the workflows that wait for review."""
    answer = call("GET", site_path(site, "held"), namespace)
    if as_json:
        say_json(answer)
        return
    for one in answer["held"]:
        _say_workflow(Workflow.model_validate(one["workflow"]))
        if one["foreign_hosts"]:
            say(f"    It leads off the site, to {', '.join(one['foreign_hosts'])}", "yellow")
    say(f"{counted(len(answer['held']), 'workflow')} held.")


@commands.command()
def add(site: Site, file: File, reason: Reason = "", namespace: Namespace = None) -> None:
    """Add a workflow from JSON with a name, a description and steps. It is pinned."""
    answer = call(
        "POST", site_path(site, "workflows"), namespace, {"workflow": _draft(file), "reason": reason}
    )
    say(f"Added {answer['ids'][0]}.")
    say_effect(answer)


@commands.command()
def edit(site: Site, id: Id, file: File, reason: Reason = "", namespace: Namespace = None) -> None:
    """Replace a workflow with JSON, such as the changed output of `show --json`. It is pinned."""
    answer = call("PUT", _path(site, id, namespace), namespace, {"workflow": _draft(file), "reason": reason})
    say_effect(answer)


def _action(name: str) -> Callable[..., None]:
    def act(site: Site, id: Id, reason: Reason = "", namespace: Namespace = None) -> None:
        answer = call("POST", _path(site, id, namespace, name), namespace, {"reason": reason})
        say_effect(answer)

    return act


for _name, _help in _ACTIONS.items():
    commands.command(_name, help=_help)(_action(_name))


def export(
    site: Site,
    format: Annotated[Format, typer.Option(case_sensitive=False)] = Format.JSON,
    out: Annotated[Path | None, typer.Option(help="A folder for the files. Needed for a skill.")] = None,
    version: int | None = None,
    namespace: Namespace = None,
) -> None:
    """Write a site's workflows as JSON, in the AWM authors' text formats, or as an Agent Skill."""
    if format is Format.SKILL and not out:
        raise Invalid("a skill is a folder of two files: give --out")
    files = call("GET", site_path(site, "export"), namespace, format=format.value, version=version)["files"]
    for name, text in files.items():
        if out:
            out.mkdir(parents=True, exist_ok=True)
            (path := out / Path(name).name).write_text(text, encoding="utf-8")
            say(f"Wrote {path}")
        elif sys.stdout.isatty():
            say_lines(text)
        else:
            sys.stdout.buffer.write(text.encode())


def import_(site: Site, file: File, reason: Reason = "", namespace: Namespace = None) -> None:
    """Add workflows from JSON or the AWM authors' text formats. Learning never overwrites them."""
    answer = call("POST", site_path(site, "import"), namespace, {"text": _text_of(file), "reason": reason})
    say(f"Imported {counted(len(answer['ids']), 'workflow')}, as version {answer['version']}.")


def _in_service(site: str, namespace: str | None) -> Any:
    version = call("GET", site_path(site), namespace)["version"]
    # Memory would leave out what is one user's own.
    held = call("GET", site_path(site, "diff"), namespace, before=0, after=version)["added"]
    return sorted((one for one in held if one["kind"] == "workflow"), key=lambda one: one["name"])


def _path(site: str, id_or_name: str, namespace: str | None, *rest: str) -> str:
    return site_path(site, "workflows", id_of(site, id_or_name, namespace), *rest)


def id_of(site: str, id_or_name: str, namespace: str | None) -> str:
    ids = set()
    if not _GENERATED_ID.fullmatch(id_or_name):
        held = [one["workflow"] for one in call("GET", site_path(site, "held"), namespace)["held"]]
        known = {(one["id"], one["name"]) for one in (*_in_service(site, namespace), *held)}
        ids = {id for id, _ in known if id == id_or_name} or {id for id, name in known if name == id_or_name}
    if len(ids) > 1:
        raise Invalid(f"several workflows are called {id_or_name!r}: give one of {', '.join(sorted(ids))}")
    return min(ids, default=id_or_name)


def _say_workflow(workflow: Workflow) -> None:
    say(title(workflow) + (" (pinned)" if workflow.pinned else ""), "bold")
    for number, step in enumerate(workflow.steps, 1):
        say(f"  {number:2}. {in_words(step)}")
    for label, lines in workflow_notes(workflow).items():
        for line in lines:
            say(f"  {label}: {line}")


def _draft(file: str) -> object:
    document = parse_json(_text_of(file).encode())
    return document.get("workflow", document) if isinstance(document, dict) else document


def _text_of(file: str) -> str:
    try:
        with sources.opened(file, None) as stream:
            content = stream.read(MAX_RUN_BYTES + 1)
        if len(content) > MAX_RUN_BYTES:
            raise Invalid(f"{file}: larger than the limit of {MAX_RUN_BYTES:,} bytes")
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise Invalid(f"{file}: not UTF-8 text") from None
    except sources.READ_ERRORS as error:
        raise Invalid(f"{file}: {sources.why_unreadable(error)}") from None
