"""`awmd relearn`."""

import asyncio
import sys
from collections.abc import Callable
from contextlib import closing
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

import httpx2
import typer
from rich import progress as bars
from rich.console import Console

from awmd.cli.commands.memory import say_diff
from awmd.cli.environment import Environment
from awmd.cli.flags import AsJson, Namespace, Reason, Site
from awmd.cli.remote import call, checked, connect, local_operator, site_path
from awmd.cli.terminal import counted, say, say_json
from awmd.core.model.errors import AwmdError, Transient
from awmd.core.site.history import Cause

if TYPE_CHECKING:
    from awmd.pipeline.relearn import Progress

Report = Callable[["Progress"], None]


def relearn(
    site: Site,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show the diff, and change nothing.")] = False,
    reason: Reason = "",
    namespace: Namespace = None,
    as_json: AsJson = False,
) -> None:
    """Learn a site again from its stored runs, as one version that can be rolled back."""
    reports: list[Progress] = []
    with bars.Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task("Learning again")

        def report(progress: "Progress") -> None:
            reports[:] = [progress]
            bar.update(task, completed=progress.done, total=progress.total)

        if Environment.read().url:
            asyncio.run(_at_daemon(site, namespace, {"dry_run": dry_run, "reason": reason}, report))
        else:
            _in_store(site, namespace, reason, report, dry_run=dry_run)
    if not (reports and (result := reports[0].result)):
        cause = reports[0].error if reports else None
        raise AwmdError(cause or "the daemon's answer broke off: see `awmd versions`")
    if as_json:
        say_json(result.model_dump(mode="json", exclude_none=True))
        return
    say_diff(result.diff)
    if dry_run:
        outcome = "Nothing was changed."
    elif result.frozen:
        outcome = "The site is frozen: what was learned goes into service when that ends."
    elif result.diff.before == result.diff.after:
        outcome = "What it serves is as it was."
    else:
        outcome = f"{result.site} serves version {result.diff.after}. Undo: --to {result.diff.before}"
    say(f"Read {counted(result.runs, 'run')}. {outcome}")


async def _at_daemon(site: str, namespace: str | None, order: object, report: Report) -> None:
    from awmd.pipeline.relearn import Progress

    async with connect(namespace) as client:
        request = client.build_request("POST", site_path(site, "relearn"), json=order)
        response = await checked(client, request, stream=True)
        try:
            async for line in response.aiter_lines():
                report(Progress.model_validate_json(line))
        except httpx2.TransportError:
            raise Transient("the daemon's answer broke off: see `awmd versions`") from None


def _in_store(site: str, namespace: str | None, reason: str, report: Report, *, dry_run: bool) -> None:
    """Not through the route, whose answer would come all at once in this process."""
    from awmd.cli.settings import Settings
    from awmd.core.text.redaction import redact_text
    from awmd.pipeline import relearn as relearning
    from awmd.pipeline.editing import Editor

    name, settings = call("GET", site_path(site), namespace)["site"], Settings.read()
    why = redact_text(reason, settings.redact_patterns) or relearning.USUAL_REASON
    cause = Cause(relearning.KIND, why, datetime.now(UTC), actor=local_operator().name)
    with closing(settings.open_store()) as store:
        row = store.sites.get(Environment.read(namespace=namespace).namespace, name)
        for progress in relearning.relearn(Editor(store, settings), row, cause, dry_run=dry_run):
            report(progress)
