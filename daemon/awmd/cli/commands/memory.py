"""Commands that only read: `memory`, `sites`, `versions`, `diff`, `run` and `events`."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import typer

from awmd.cli.flags import TIME_HELP, AsJson, Limit, Namespace, Site, moment
from awmd.cli.remote import call, path_of, site_path
from awmd.cli.terminal import counted, percent, say, say_json, say_lines, say_table, warn, when
from awmd.core.model.errors import Invalid
from awmd.core.model.runs import parse_json
from awmd.core.model.steps import WorkflowStep
from awmd.core.model.workflows import Workflow
from awmd.core.shared.urls import host_of
from awmd.core.site.diffs import Diff, Revised, StepChange
from awmd.formats.amounts import duration
from awmd.formats.workflows.notes import numbered, step_notes

_MARKS = {"added": ("+", "green"), "removed": ("-", "red"), "same": (" ", "")}


def memory(
    site: Site,
    goal: Annotated[str | None, typer.Option(help="Without it, every workflow in service.")] = None,
    url: Annotated[str | None, typer.Option(help="The page that the agent is on.")] = None,
    max_tokens: int | None = None,
    version: int | None = None,
    user: Annotated[str | None, typer.Option(help="Also gives what only this user's runs taught.")] = None,
    task: Annotated[str | None, typer.Option(help="The caller's own name for this kind of task.")] = None,
    inputs: Annotated[str | None, typer.Option(help="The task's values, as a JSON object.")] = None,
    namespace: Namespace = None,
    as_json: AsJson = False,
) -> None:
    """Print what an agent would be served, and whether it may run alone."""
    wanted = {"site": host_of(site) or site, "goal": goal, "url": url, "max_tokens": max_tokens}
    wanted |= {"version": version, "user": user, "task": task}
    # With `checks_writes`, as the client asks.
    answer = call(
        "POST", "/v1/memory", namespace, {**wanted, "inputs": _inputs(inputs), "checks_writes": True}
    )
    if as_json:
        say_json(answer)
    elif answer["text"]:
        warn(
            f"{answer['site']}, version {answer['version']}: {counted(len(answer['workflows']), 'workflow')}"
        )
        for one in answer["workflows"] if goal or task else ():
            state = "replayable" if one["replayable"] else f"not replayable: {one['why_not']}"
            warn(f"{one['name']}: {state}")
        say_lines(answer["text"])
    elif answer["arm"] == "off":
        say(f"{answer['site']} is switched off, and serves nothing.")
    elif answer["version"] and (goal or task):
        say(f"Nothing in version {answer['version']} of {answer['site']} fits this goal and budget.")
    else:
        say(f"{answer['site']} has no workflows at version {answer['version']}. See `awmd sites`.")


def sites(namespace: Namespace = None, as_json: AsJson = False) -> None:
    """List sites, those in trouble first."""
    answer = call("GET", "/v1/sites", namespace)
    if as_json:
        return say_json(answer)
    if not answer["sites"]:
        return say("No sites yet. Give it runs with `awmd send` or `awmd learn`.")
    rows = []
    for site in answer["sites"]:
        rate = percent(site["success_rate"])
        notes = [switch for switch in ("frozen", "off") if site["policy"][switch]]
        notes += [f"canary {site['canary']}"] if site["canary"] else []
        if gain := site["lift"] and site["lift"]["success"]:
            notes += [f"lift {gain['estimate']:+.0%} ({gain['low']:+.0%} to {gain['high']:+.0%})"]
        if lift := site["lift"]:
            notes += [f"{counted(lift['runs_with'], 'run')} with memory, {lift['runs_without']:,} without"]
        notes += [f"repaired {when(at)}"] if (at := site["repaired_at"]) else []
        notes += [
            f"{one}: {site['not_learning']}" if one == "not learning" else one for one in site["concerns"]
        ]
        rows.append((site["site"], site["version"], site["workflows"], site["runs"], rate, "; ".join(notes)))
    return say_table(("site", "version", "workflows", "runs", "success", "notes"), rows)


def versions(
    site: Site,
    limit: Annotated[int | None, typer.Option(min=1, help="30 unless given, or all with --json.")] = None,
    namespace: Namespace = None,
    as_json: AsJson = False,
) -> None:
    """List a site's versions, newest first."""
    answer = call("GET", site_path(site, "versions"), namespace, limit=limit or (None if as_json else 30))
    if as_json:
        say_json(answer)
        return
    labels = {answer["stable"]: " stable", answer["canary"]: " canary"}
    rows = [
        (
            f"{one['version']}{labels.get(one['version'], '')}",
            when(one["at"]),
            one["kind"],
            one["workflows"],
            f"+{one['added']} ~{one['revised']} -{one['removed']}",
            one["actor"],
            one["reason"],
        )
        for one in answer["versions"]
    ]
    say_table(("version", "at", "kind", "workflows", "changes", "by", "reason"), rows)
    if answer["total"] > len(rows):
        say(f"and {answer['total'] - len(rows):,} older: see --limit")


def diff(site: Site, a: int, b: int, namespace: Namespace = None, as_json: AsJson = False) -> None:
    """Show what changed from version A to version B."""
    answer = call("GET", site_path(site, "diff"), namespace, before=a, after=b)
    if as_json:
        say_json(answer)
        return
    say_diff(Diff.model_validate(answer), [*map(Revised.model_validate, answer["returned"])])


def say_diff(found: Diff, back_in_service: Sequence[Revised] = ()) -> None:
    returned = {one.after.id: one for one in back_in_service}
    for change, workflows in (("removed", found.removed), ("added", found.added)):
        mark, style = _MARKS[change]
        for workflow in workflows:
            if back := returned.get(workflow.id):
                say(f"{mark} {title(workflow)} [back in service, beside the steps that it had]", "bold green")
            else:
                say(f"{mark} {title(workflow)}", f"bold {style}")
            _say_steps(
                back.steps if back else [StepChange(change=change, step=one) for one in workflow.steps]
            )
    for revised in found.revised:
        before, after = revised.before, revised.after
        fields = [name for name, value in after if value != getattr(before, name)]
        say(f"~ {title(after)} [{', '.join(fields)}]", "bold yellow")
        _say_steps(revised.steps if "steps" in fields else ())
    say(f"{len(found.added)} added, {len(found.revised)} revised, {len(found.removed)} removed")


def changes(site: Site, limit: Limit = 50, namespace: Namespace = None, as_json: AsJson = False) -> None:
    """Show how a site has changed: the steps that repairs have replaced, and how long recovery took."""
    answer = call("GET", site_path(site, "changes"), namespace, limit=limit)
    if as_json:
        say_json(answer)
        return
    if not answer["changes"]:
        say("No workflow has been repaired of late.")
    for change in answer["changes"]:
        say(f"First met {when(change['at'])}", "bold")
        for side, (mark, style) in (("before", _MARKS["removed"]), ("after", _MARKS["added"])):
            for step in change[side]:
                plain = WorkflowStep(action=step["action"], target=step["target"], value=step["value"])
                say(f"  {mark} {in_words(plain)}", style)
            for line in change[f"write_{side}"]:
                say(f"  {mark} {line}", style)
        for one in change["workflows"]:
            recovery = _recovery(one) + ", and since undone" * one["is_undone"]
            say(f"    {one['name']}, step {one['step'] + 1}, version {one['version']}: {recovery}")


def run(id: str, namespace: Namespace = None) -> None:
    """Print a processed run and its verdict, as JSON."""
    say_json(call("GET", path_of("runs", id), namespace))


def events(
    site: Annotated[str | None, typer.Argument(help="Without it, all sites.")] = None,
    kind: Annotated[list[str] | None, typer.Option(help="Such as drift, repaired or rollback.")] = None,
    since: Annotated[str | None, typer.Option(help=f"A time, {TIME_HELP}.")] = None,
    limit: Limit = 100,
    namespace: Namespace = None,
    as_json: AsJson = False,
) -> None:
    """List versions, findings, repairs, rollbacks and operators' changes, newest first."""
    answer = call("GET", "/v1/events", namespace, site=site, kind=kind, since=moment(since), limit=limit)
    if as_json:
        say_json(answer)
        return
    columns = ("site", "version", "kind", "actor")
    rows = [
        (when(event["at"]), *(event[column] for column in columns), _reason(event))
        for event in answer["events"]
    ]
    say_table(("at", *columns, "reason"), rows)


def _reason(event: Mapping[str, Any]) -> str:
    found = event["details"].get("found")
    return f"{event['reason']}. Found: {found}" if found else str(event["reason"])


def say_effect(answer: Mapping[str, Any]) -> None:
    """Of a route that has changed a site. One that saves a workflow also gives warnings."""
    for warning in answer.get("warnings", ()):
        warn(warning)
    say(f"{answer['effect']} {answer['site']} serves version {answer['version']}.".lstrip())


def title(workflow: Workflow) -> str:
    whose = ", one user's" if workflow.is_personal else ""
    return f"{workflow.name} ({workflow.id}{whose}): {workflow.description}"


def in_words(step: WorkflowStep) -> str:
    words = [step.action]
    if step.target:
        words += [
            step.target.role,
            f'"{step.target.name}"',
            f"in {step.target.context}" if step.target.context else "",
        ]
    words += [f'<- "{step.value}"' if step.value else "", f"(on {step.url})" if step.url else ""]
    return " ".join(filter(None, [*words, *(f"[{note}]" for note in step_notes(step))]))


def _recovery(workflow: Mapping[str, Any]) -> str:
    if not workflow["repaired_at"]:
        return "no run has taken it yet"
    runs = workflow["recovery_runs"]
    took = f"repaired after {duration(workflow['recovery_seconds'])}"
    return took if runs is None else f"{took} and {counted(runs, 'run')}"


def _say_steps(steps: Sequence[StepChange]) -> None:
    for number, one in numbered(steps):
        mark, style = _MARKS[one.change]
        say(f"{mark} {number:3}. {in_words(one.step)}", style)


def _inputs(text: str | None) -> object:
    try:
        return parse_json(text.encode(errors="replace")) if text else None
    except Invalid as error:
        raise Invalid(f"--inputs: {error}") from None
