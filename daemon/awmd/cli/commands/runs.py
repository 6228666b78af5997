"""Commands about runs that have been sent: `outcome`, `forget` and `dead-letters`."""

import sys
from typing import Annotated

import typer

from awmd.cli.environment import Environment
from awmd.cli.flags import TIME_HELP, AsJson, Limit, Namespace, Reason, moment
from awmd.cli.remote import call, path_of, request
from awmd.cli.terminal import counted, say, say_json, say_lines, say_table, warn, when
from awmd.core.model.errors import Invalid

dead_letters = typer.Typer(help="List and replay messages that could not be processed.")


def outcome(
    id: str,
    success: Annotated[bool, typer.Option("--success/--failure", show_default=False)],
    reason: Reason = "",
    namespace: Namespace = None,
) -> None:
    """Override a run's verdict. Memory follows."""
    answer = call("POST", path_of("runs", id, "outcome"), namespace, {"success": success, "reason": reason})
    if answer.get("pending"):
        environment = Environment.read(namespace=namespace)
        place = "the daemon" if environment.url else "the local store, as AWMD_URL is not set"
        warn(f"no run {id} has arrived in the namespace {environment.namespace} of {place}")
        say(f"Nothing has changed yet. The outcome is kept, and applies if run {id} arrives.")
    else:
        say(f"Run {id} now counts as a {answer['verdict']}.")


def forget(
    run: Annotated[list[str] | None, typer.Option(help="A run's id. May be repeated.")] = None,
    user: str | None = None,
    agent: Annotated[str | None, typer.Option(help="The agent's name.")] = None,
    since: Annotated[str | None, typer.Option(help=f"From this time, {TIME_HELP}.")] = None,
    until: Annotated[str | None, typer.Option(help="Up to, and not including, this time.")] = None,
    site: Annotated[str | None, typer.Option(help="Only on this site.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would be erased.")] = False,
    reason: Reason = "",
    namespace: Namespace = None,
    as_json: AsJson = False,
) -> None:
    """Erase the runs that meet every condition, and what rests on them alone. It cannot be undone."""
    if not (run or user or agent or since or until):
        raise Invalid("give --run, --user, --agent, --since or --until")
    selector = {"runs": run or [], "user": user, "agent": agent, "site": site}
    order = selector | {"since": moment(since), "until": moment(until), "dry_run": dry_run, "reason": reason}
    answer = call("POST", "/v1/forget", namespace, order)
    if as_json:
        say_json(answer)
        return
    say(f"{'Would forget' if dry_run else 'Forgot'} {counted(answer['runs'], 'run')}.")
    rows = [
        (
            one["site"],
            one["runs"],
            len(one["workflows_removed"]),
            len(one["workflows_rebuilt"]),
            one["revisions_erased"],
        )
        for one in answer["sites"]
    ]
    if rows:
        say_table(("site", "runs", "workflows removed", "workflows rebuilt", "revisions erased"), rows)
    ends = (answer.get(field) for field in ("kafka_expires_at", "kafka_events_expire_at"))
    runs_kept, events_kept = (f"until {when(end)}" if end else "with no known end" for end in ends)
    say(f"Kafka may hold copies of the runs {runs_kept}, and events about them {events_kept}.")


@dead_letters.callback(invoke_without_command=True)
def list_by_default(
    context: typer.Context, limit: Limit = 100, namespace: Namespace = None, as_json: AsJson = False
) -> None:
    if context.invoked_subcommand is None:
        list_letters(limit, namespace, as_json)
    elif namespace:
        context.default_map = {context.invoked_subcommand: {"namespace": namespace}}


@dead_letters.command("list")
def list_letters(limit: Limit = 100, namespace: Namespace = None, as_json: AsJson = False) -> None:
    """List them, newest first. This is the default."""
    answer = call("GET", "/v1/dead-letters", namespace, limit=limit)
    rows = [
        (
            one["id"],
            when(one["at"]),
            one["stage"],
            one["site"],
            one["run"],
            one["size"],
            "yes" if one["replayed"] else "",
            one["reason"],
        )
        for one in answer["dead_letters"]
    ]
    if as_json:
        say_json(answer)
    elif rows:
        say_table(("id", "at", "stage", "site", "run", "bytes", "replayed", "reason"), rows)
    else:
        say("No dead letters.")


@dead_letters.command()
def show(id: str, namespace: Namespace = None) -> None:
    """Print a letter's bytes, without their secrets. Mend them, and send them with `awmd send`."""
    content = request("GET", path_of("dead-letters", id), namespace).content
    if sys.stdout.isatty():
        say_lines(content.decode(errors="backslashreplace"))
    else:
        sys.stdout.buffer.write(content)


@dead_letters.command()
def replay(
    ids: Annotated[
        list[str] | None, typer.Argument(help="Without them, all that have not been replayed.")
    ] = None,
    namespace: Namespace = None,
) -> None:
    """Send letters again to the stage that set them aside."""
    answer = call("POST", "/v1/dead-letters/replay", namespace, {"ids": ids or None})
    say(f"Replayed {counted(answer['replayed'], 'letter')}.")
