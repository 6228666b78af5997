"""Where a way begins. A like control on another page may be another record's, or another tenant's."""

import re
from urllib.parse import urljoin, urlsplit

from awmd_client._memory import Workflow, WorkflowStep
from awmd_client._shared import templates
from awmd_client.playwright._actor import Actor
from awmd_client.playwright._execution import Stop
from awmd_client.playwright._plan import Plan, leaves_site


def first_page(plan: Plan, actor: Actor, values: templates.Values, *, is_retry: bool) -> str | None:
    """The address to load before the first step, if any. Stops where the way was not taught from here."""
    way, began = plan.way, actor.start_url
    if not began:
        raise Stop("elsewhere", "open the site first")
    for name, taught in way.start_parts:
        if values.get(name) != taught:
            raise Stop(
                "elsewhere", f'it was taught only from addresses with "{taught}": teach a run from this one'
            )
    if plan.moves and plan.moves[0].step.action == "goto":
        return None
    if not way.start_url or plan.is_at(way.start_url, began):
        has_left = way.start_url and not plan.is_at(way.start_url, actor.page.url)
        return began if is_retry or has_left else None
    page = templates.fill(way.start_url, plan.in_url) or ""
    folder, here = page.rpartition("/")[0] + "/", urlsplit(began).path
    is_near = here.startswith(folder) or folder.startswith(here.rstrip("/") + "/")
    if not page or "*" in page or not is_near or leaves_site(WorkflowStep("goto", value=page), began):
        taught = re.sub(r"\{[\w-]+\}", "*", way.start_url)
        raise Stop("elsewhere", f"it was taught only from {taught}: teach a run from this address")
    return urljoin(began, page)


def start_parts_of(workflow: Workflow) -> set[str]:
    """Those of the start's address that its contract compares, or that its best way needs."""
    fields = (
        field for write in (workflow.contract.writes if workflow.contract else ()) for field in write.fields
    )
    texts = (source.text for field in fields for source in field.sources if source.kind == "text")
    named = {
        name for text in texts for name in templates.names(text) if templates.slot_of(name) == templates.START
    }
    return named | {name for name, _ in workflow.ways[0].start_parts}
