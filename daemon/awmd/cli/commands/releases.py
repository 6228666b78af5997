"""Commands that change what a site serves."""

import json
from typing import Annotated

import typer

from awmd.cli.commands.memory import say_effect, title
from awmd.cli.flags import TIME_HELP, AsJson, Namespace, Reason, Site, moment
from awmd.cli.remote import call, path_of, site_path
from awmd.cli.terminal import percent, say, say_json, say_table, warn, when
from awmd.core.model.errors import Invalid
from awmd.core.model.policy import Policy
from awmd.core.model.workflows import Workflow

Seen = Annotated[
    int | None, typer.Option(help="The newest version that you have seen. If there is a newer one, it fails.")
]


def rollback(
    site: Site,
    to: Annotated[int | None, typer.Option(help="The version to serve again. 0 is the empty memory.")] = None,
    before: Annotated[str | None, typer.Option(help=f"Instead: a time, {TIME_HELP}.")] = None,
    seen: Seen = None,
    seen_stable: Annotated[
        int | None,
        typer.Option(help="The stable version that you have seen. If a canary was promoted since, it fails."),
    ] = None,
    reason: Reason = "",
    namespace: Namespace = None,
    as_json: AsJson = False,
) -> None:
    """Serve an earlier version's workflows again, and block the revisions that this removes."""
    if (to is None) == (before is None):
        raise Invalid("give either --to or --before")
    order = {"to": to, "before": moment(before), "reason": reason, "seen": seen, "seen_stable": seen_stable}
    answer = call("POST", site_path(site, "rollback"), namespace, order)
    if as_json:
        say_json(answer)
        return
    say_effect(answer)
    if answer["undo"] not in (answer["version"], answer["to"]):
        say(f"Undo: --to {answer['undo']}")


def promote(site: Site, seen: Seen = None, reason: Reason = "", namespace: Namespace = None) -> None:
    """Serve the canary to everyone."""
    say_effect(call("POST", site_path(site, "promote"), namespace, {"reason": reason, "seen": seen}))


def trials(site: Site, namespace: Namespace = None, as_json: AsJson = False) -> None:
    """List the changed workflows that are being tested for harm."""
    answer = call("GET", site_path(site, "trials"), namespace)
    if as_json:
        say_json(answer)
        return
    rows = [
        (
            *(one[field] for field in ("workflow", "version", "mode", "runs")),
            percent(one["success_rate"]),
            percent(one["expected_rate"]),
            when(one["ends_by"]),
        )
        for one in answer["trials"]
    ]
    say_table(("workflow", "version", "mode", "runs", "success", "expected", "ends by"), rows)


def blocks(site: Site, namespace: Namespace = None, as_json: AsJson = False) -> None:
    """List the revisions that learning may not bring back, and what each holds back."""
    answer = call("GET", site_path(site, "blocks"), namespace)
    if as_json:
        say_json(answer)
        return
    if not answer["blocks"]:
        say("Nothing is blocked.")
    for one in answer["blocks"]:
        say(title(Workflow.model_validate(one["workflow"])), "bold")
        say(f"  revision {one['revision']}, blocked {when(one['at'])} by {one['actor']}: {one['reason']}")
        for held in one["holds_back"]:
            say(f"  holds back {title(Workflow.model_validate(held))}", "yellow")
        if not one["holds_back"]:
            say("  holds nothing else back")


def unblock(
    site: Site,
    ids: Annotated[list[str] | None, typer.Argument(help="Workflow ids or revisions.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Lift every block on the site.")] = False,
    reason: Reason = "",
    namespace: Namespace = None,
) -> None:
    """Let blocked or disabled workflows back into service."""
    if bool(ids) == everything:
        raise Invalid("give either ids from `awmd blocks`, or --all")
    answer = call("POST", site_path(site, "unblock"), namespace, {"ids": ids or None, "reason": reason})
    say_effect(answer)


def policy(
    site: Site,
    changes: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME=VALUE]...", help="Such as frozen=true or hosts=a.test,b.test."),
    ] = None,
    reason: Reason = "",
    namespace: Namespace = None,
    as_json: AsJson = False,
) -> None:
    """Show or change a site's switches: frozen, off, approval, canary, holdout, hosts and the prober."""
    if changes:
        answer = call(
            "PATCH", site_path(site, "policy"), namespace, dict(map(_setting, changes), reason=reason)
        )
    else:
        answer = call("GET", site_path(site), namespace)
    if changes and not answer["runs"]:
        warn(f"{answer['site']} has had no runs: if that is a surprise, check its name with `awmd sites`")
    if as_json:
        say_json(answer)
        return
    rows = [
        (name, json.dumps(answer["policy"][name]), one.description)
        for name, one in Policy.model_fields.items()
    ]
    say_table(("setting", "value", "meaning"), rows)
    if changes:
        say(answer["effect"])


def alias(
    pattern: Annotated[str | None, typer.Argument(help="A host, with * and ? as wildcards.")] = None,
    site: Annotated[str | None, typer.Argument(help="The site that it stands for.")] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Remove the pattern's alias.")] = False,
    namespace: Namespace = None,
) -> None:
    """List, set or remove the aliases that map hosts to sites."""
    if pattern and bool(site) == remove:
        raise Invalid("give the pattern either a site or --remove")
    if not pattern:
        answer = call("GET", "/v1/aliases", namespace)
    elif remove:
        answer = call("DELETE", path_of("aliases", pattern), namespace)
    else:
        answer = call("PUT", path_of("aliases", pattern), namespace, {"site": site})
    say_table(("pattern", "site"), answer["aliases"].items())


def _setting(assignment: str) -> tuple[str, object]:
    name, equals, value = assignment.partition("=")
    name = name.lower().replace("-", "_")
    if not equals or name not in Policy.model_fields:
        raise Invalid(
            f"{assignment!r} should be NAME=VALUE, with a name among: {', '.join(Policy.model_fields)}"
        )
    if name == "constants":  # They may hold commas and spaces.
        return name, [line.strip() for line in value.splitlines() if line.strip()]
    if isinstance(Policy.model_fields[name].default, tuple):
        return name, value.replace(",", " ").split()
    return name, value.lower()
