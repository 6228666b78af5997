"""`awmd replay`."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Annotated

import typer

from awmd.cli.commands.workflows import id_of
from awmd.cli.flags import AsJson, Namespace, Reason, Site
from awmd.cli.remote import call, site_path
from awmd.cli.terminal import counted, say, say_json, when
from awmd.core.model.errors import Invalid
from awmd.formats.amounts import saved


class Switch(StrEnum):
    ON = "on"
    OFF = "off"


def replay(
    site: Site,
    switch: Annotated[
        Switch | None, typer.Argument(case_sensitive=False, help="Without it, nothing changes.")
    ] = None,
    workflow: Annotated[str | None, typer.Option(help="An id or a name. Without it, the whole site.")] = None,
    reason: Reason = "",
    namespace: Namespace = None,
    as_json: AsJson = False,
) -> None:
    """Show what replay saves, or switch it off or on for a site or a workflow."""
    if switch:
        id = id_of(site, workflow, namespace) if workflow is not None else None
        order = {"on": switch is Switch.ON, "workflow": id, "reason": reason}
        answer = call("POST", site_path(site, "replay"), namespace, order)
    elif workflow is not None:
        raise Invalid("give `on` or `off` with --workflow, or look at one with `awmd workflow show`")
    else:
        answer = call("GET", site_path(site, "replay"), namespace)
    if as_json:
        say_json(answer)
        return
    say(f"Replay on {answer['site']} is {_off(answer['site_off']) if answer['site_off'] else 'on.'}")
    for id, off in answer["workflows_off"].items():
        say(f"For workflow {id} it is {_off(off)}")
    savings = answer["savings"]
    known = answer["saved"] if savings["without_model"] else None
    saving = f", and saved {saved(known['tokens'], known['seconds'])}" if known else ""
    say(f"{savings['without_model']:,} of {counted(savings['runs'], 'run')} used no model{saving}.")
    stops = ", ".join(f"{number:,} {why}" for why, number in savings["stops"].items())
    say(f"Stops: {stops or 'none'}. Replays that a check failed: {savings['failed_replays']:,}.")


def _off(switch: Mapping[str, str]) -> str:
    return f"off since {when(switch['at'])}, by {switch['actor']}: {switch['reason']}"
