"""The prober role: rehearses each site's workflows in a browser, so that quiet sites are covered.

Playwright is imported only once there is something to probe: an image for the other roles may lack it.
"""

import asyncio
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import structlog
from pydantic import BaseModel, Field

from awmd.browser.limits import Limits
from awmd.browser.logins import login_file
from awmd.browser.sightings import Walk
from awmd.core.health.probes import Probe, ProbedStep
from awmd.core.health.rehearsals import Rehearsal, rehearsal_of
from awmd.core.matching.steps import way_id
from awmd.core.model.errors import AwmdError, Defect, Transient
from awmd.core.model.workflows import Workflow
from awmd.core.site.state import EXAMPLES, PROBES
from awmd.core.tasks.heals import StandIns
from awmd.core.tasks.tasks import Examples
from awmd.core.text.redaction import Patterns, redact_text
from awmd.pipeline.defects import contained
from awmd.pipeline.editing import Editor
from awmd.pipeline.probe_log import Probed, limits_of
from awmd.store.sites import SiteRow
from awmd.telemetry import metrics

if TYPE_CHECKING:
    from playwright.async_api import Browser

    from awmd.browser.visit import Visit

log = structlog.get_logger()

_RESULTS = (
    "ok",
    "partial",
    "healed",
    "refused",
    "missing",
    "unchecked",
    "login",
    "captcha",
    "outage",
    "error",
)
_POLL_SECONDS = 5.0
_RETRY_SECONDS = 60.0
# Enough for a finding. Where the evidence is mixed, as with two designs live, the next round adds to it.
_MAX_LOOKS = 3
_DAY = 86_400


class ProbeOptions(BaseModel):
    probe_interval: float = Field(
        3600, gt=0, le=365 * _DAY, description="Seconds between two probes of one workflow."
    )
    probe_timeout: float = Field(
        15, gt=0, le=600, description="Seconds that the prober waits for a page, and a third for a control."
    )
    probe_browser: Path | None = Field(
        None, description="The Chromium or Chrome of the prober. Unset, the one on PATH, or Playwright's."
    )
    probe_needs_sandbox: bool = Field(
        True, description="Probe nothing where Chromium's sandbox does not start. False goes on without it."
    )
    probe_logins: Path | None = Field(
        None, description="A folder of saved Playwright login states, each as NAMESPACE/SITE.json."
    )


@dataclass(frozen=True)
class Diagnosis:
    ok: bool
    detail: str


async def diagnose(options: ProbeOptions) -> Diagnosis:
    """Whether a browser starts and, if not, how to mend it. It visits nothing."""
    if options.probe_logins and not options.probe_logins.expanduser().is_dir():
        return Diagnosis(False, f"{options.probe_logins} is not a folder: correct AWMD_PROBE_LOGINS")
    try:
        async with _chromium(options) as browser:
            from awmd.browser.chromium import NO_SANDBOX, is_sandboxed

            how = "in its sandbox" if is_sandboxed(browser) else f"with no sandbox: {NO_SANDBOX}"
            return Diagnosis(True, f"Chromium {browser.version} starts, {how}")
    except Transient as error:
        return Diagnosis(False, str(error))


async def run_prober(editor: Editor, options: ProbeOptions, patterns: Patterns = ()) -> None:
    """Runs until cancelled. `patterns` are the operator's further secrets.

    It has no readiness check, which would take the API of the same process away for want of a browser.
    """
    prober = Prober(editor, options, patterns)
    for result in _RESULTS:
        metrics.PROBES.labels(result)
    while True:
        pause = _POLL_SECONDS
        try:
            await prober.probe_due()
        except Transient as error:
            log.warning("the prober cannot work", cause=str(error))
            metrics.PROBES.labels("error").inc()
            pause = _RETRY_SECONDS
        await asyncio.sleep(min(pause, options.probe_interval))


def _chromium(options: ProbeOptions) -> "AbstractAsyncContextManager[Browser]":
    try:
        from awmd.browser.chromium import offline_chromium
    except ImportError:
        raise Transient("Playwright is not installed: run `pip install playwright`") from None
    return offline_chromium(options.probe_browser, needs_sandbox=options.probe_needs_sandbox)


class Prober:
    def __init__(self, editor: Editor, options: ProbeOptions, patterns: Patterns = ()) -> None:
        self._editor = editor
        self._store = editor.store
        self._options = options
        self._patterns = patterns
        self._interval = timedelta(seconds=options.probe_interval)
        # When to try again after a failure, by site and workflow. None stands for the whole site.
        self._resting: dict[tuple[int, str | None], datetime] = {}

    async def probe_due(self) -> None:
        """One round. The browser lives only as long as it does."""
        sites, _ = await asyncio.to_thread(self._store.sites.page, None)
        async with AsyncExitStack() as stack:
            browser = None
            for site in sites:
                if site.policy.probe_origins and (
                    due := await asyncio.to_thread(self._due_unless_defective, site)
                ):
                    if not browser or not browser.is_connected():
                        browser = await stack.enter_async_context(_chromium(self._options))
                    await self._probe_site(browser, site, due)

    def _due_unless_defective(self, site: SiteRow) -> list[tuple[Workflow, Probed]]:
        try:
            with contained("prober", namespace=site.namespace, site=site.name):
                return self._due(site)
        except Defect:
            self._rest(site, None, self._interval)
            return []

    def _due(self, site: SiteRow) -> list[tuple[Workflow, Probed]]:
        now, limits = datetime.now(UTC), limits_of(site.policy)
        if not limits.origins or self._resting.get((site.id, None), now) > now:
            return []
        stored = self._store.sites.ledger(site.id, PROBES, Probed)
        workflows = self._store.versions.snapshot(site.id, site.stable).workflows.values()
        probes = [
            (workflow, stored.get(workflow.id) or Probed())
            for workflow in workflows
            if workflow.kind == "workflow"
            and workflow.steps
            # A sub-routine may begin on a page that acts, and its tasks are probed.
            and not workflow.is_part
            and self._resting.get((site.id, workflow.id), now) <= now
        ]
        return [(one, last) for one, last in probes if last.is_due(one, limits, now - self._interval)]

    async def _probe_site(
        self, browser: "Browser", site: SiteRow, due: list[tuple[Workflow, Probed]]
    ) -> None:
        from playwright.async_api import Error

        from awmd.browser.visit import Visit

        folder, timeout = self._options.probe_logins, self._options.probe_timeout
        login = folder and login_file(folder, site.namespace, site.name)
        try:
            with contained("prober", Error, namespace=site.namespace, site=site.name):
                visiting = Visit(browser, site.name, login, timeout, self._patterns)
                for workflow, last in due:
                    await self._probe_workflow(visiting, site, workflow, last)
        except (AwmdError, Error) as error:
            cause = str(error) if isinstance(error, AwmdError) else "the browser failed"
            log.warning("a site was not probed", namespace=site.namespace, site=site.name, cause=cause)
            self._rest(site, None, min(self._interval, timedelta(seconds=_RETRY_SECONDS)))

    async def _probe_workflow(
        self, visiting: "Visit", site: SiteRow, workflow: Workflow, last: Probed
    ) -> None:
        from playwright.async_api import Error

        try:
            with contained("prober", Error, namespace=site.namespace, site=site.name, workflow=workflow.id):
                for _ in range(_MAX_LOOKS):
                    if not await self._probe(visiting, site, workflow, last):
                        break
        except Defect:
            self._rest(site, workflow.id, self._interval)

    def _rest(self, site: SiteRow, workflow_id: str | None, time: timedelta) -> None:
        metrics.PROBES.labels("error").inc()
        self._resting[site.id, workflow_id] = datetime.now(UTC) + time

    async def _probe(self, visiting: "Visit", site: SiteRow, workflow: Workflow, last: Probed) -> bool:
        """Gives whether to look again."""
        # A round can be long, and an operator who withdraws an origin means it now.
        site = await asyncio.to_thread(self._store.sites.get, site.namespace, site.name)
        limits = limits_of(site.policy)
        if not limits.origins:
            return False
        rehearsal = await asyncio.to_thread(self._rehearsal, site, workflow)
        walk = await visiting.rehearse(rehearsal, limits) if rehearsal.steps else Walk()
        missing = last.missing_steps(workflow, walk)
        if missing and await visiting.is_signed_out(rehearsal, limits, walk):
            walk, missing = Walk(wall="login"), set()
        in_doubt = await asyncio.to_thread(self._record, site, workflow, limits, walk, missing)
        result = _result(rehearsal, walk, missing)
        metrics.PROBES.labels(result).inc()
        say = log.info if result in ("ok", "partial", "unchecked") else log.warning
        doubts = sorted({doubt for seen in walk.sightings if not seen.found for doubt in seen.doubts})
        say(
            "probed",
            namespace=site.namespace,
            site=site.name,
            workflow=workflow.id,
            result=result,
            steps_checked=walk.reached,
            steps=len(workflow.steps),
            **({"field": redact_text(walk.refused_field, self._patterns)} if walk.refused_field else {}),
            **({"doubts": doubts} if doubts and result == "unchecked" else {}),
        )
        return in_doubt

    def _rehearsal(self, site: SiteRow, workflow: Workflow) -> Rehearsal:
        kept = self._store.sites.ledger(site.id, EXAMPLES, Examples).get(workflow.id) or Examples()
        return rehearsal_of(workflow, kept.examples, site.policy)

    def _record(
        self, row: SiteRow, workflow: Workflow, limits: Limits, walk: Walk, missing: set[int]
    ) -> bool:
        now = datetime.now(UTC)
        with self._editor.edit(row.namespace, row.name) as edit:
            serving = edit.site.stable.workflows
            probes = edit.site.ledger(PROBES, Probed)
            for gone in probes.keys() - serving.keys():
                del probes[gone]
            # A busy site rewords its workflows while they are being walked.
            current = serving.get(workflow.id)
            if not current or current.steps != workflow.steps:
                return False
            probes[workflow.id] = probes.get(workflow.id, Probed()).after(workflow, limits, walk, now)
            probe = Probe(
                workflow=workflow.id,
                revision=current.revision,
                way=way_id(current.as_cases[0].ways[0]),
                steps=_certain(walk, missing),
                stand_ins=walk.stand_ins
                if missing and _may_be_served(walk.stand_ins, self._patterns)
                else {},
            )
            return edit.learner.observe_probe(probe, now)


def _certain(walk: Walk, missing: set[int]) -> tuple[ProbedStep, ...]:
    """Some hosts serve a working single-page app with a 404, so a status counts only beside a miss."""
    return tuple(
        ProbedStep(step=seen.step, url=seen.url, page=seen.page, status=None if seen.found else seen.status)
        for seen in walk.sightings
        if seen.found or seen.step in missing
    )


def _may_be_served(stand_ins: StandIns, patterns: Patterns) -> bool:
    """Their names were read off a page."""
    targets = (step.target for step in stand_ins.values() if step and step.target)
    texts = (text for target in targets for text in (target.name, target.context) if text)
    return all(redact_text(text, patterns) == text for text in texts)


def _result(rehearsal: Rehearsal, walk: Walk, missing: set[int]) -> str:
    if missing:
        return "healed" if walk.stand_ins else "missing"
    if walk.refused_field is not None:
        return "refused"
    if walk.wall or not (walk.sightings or walk.is_held) or not all(seen.found for seen in walk.sightings):
        return walk.wall or "unchecked"
    is_whole = walk.is_held if rehearsal.contract else walk.reached == len(rehearsal.workflow.steps)
    return "ok" if is_whole else "partial"
