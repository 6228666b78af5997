"""The loop of the method for one site: take in a run, decide what changes, release it."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

from pydantic import Field

from awmd.core.admission.admission import Admission, AdmissionOptions
from awmd.core.admission.own_hosts import OwnHosts
from awmd.core.drift.detector import Alarm, Detector, Reading
from awmd.core.drift.probes import Probe
from awmd.core.drift.repair.repairs import Repairs
from awmd.core.drift.traces import Trace
from awmd.core.induction.miner import Miner, MiningOptions
from awmd.core.induction.model.authoring import Authoring, AuthoringOptions
from awmd.core.model.evidence import JudgedRun
from awmd.core.model.workflows import Proposal
from awmd.core.release import lift
from awmd.core.release.releases import ReleaseOptions, Releases
from awmd.core.site import tally
from awmd.core.site.history import Cause, Changes
from awmd.core.site.site import Site


class LearningOptions(MiningOptions, AuthoringOptions, AdmissionOptions, ReleaseOptions):
    drift: bool = Field(
        True,
        description="Keep track records, repair drift and test new versions. Off, memory only grows, as the "
        "paper's does.",
    )


class Learner:
    """Changes a site in memory only. Whoever made it commits the site."""

    def __init__(self, site: Site, options: LearningOptions, aliases: Mapping[str, str]) -> None:
        self.site = site
        self.options = options
        self.miner = Miner(site, options)
        self.authoring = Authoring(site, options)
        self.hosts = OwnHosts(site, aliases)
        self.admission = Admission(site, self.hosts, options)
        self.detector = Detector(site, has_model=bool(options.model))
        self.repairs = Repairs(site, self.detector, self.miner, self.admission, self._propose)
        self.releases = Releases(site, self.detector, self.admission, options)

    def observe(self, run: JudgedRun, now: datetime) -> None:
        """Takes in a run that has not been seen before."""
        tally.count(self.site, run)
        lift.count(self.site, run)
        if self.hosts.note_start(run):
            self.admission.reconsider()
        self.admission.note_verdict(run)
        trace = None
        if self.options.drift:
            self.repairs.catch_up(now)
            trace = self._respond(self.detector.observe(run, now), now)
        self.admission.propose(self.authoring.learn(run, self.miner.learn(run)), run)
        self.release(Cause("learned", f"learned from run {run.id}", now, runs=(run.id,)), trace)
        tally.explain_drought(self.site, run)

    def observe_probe(self, probe: Probe, now: datetime) -> bool:
        """Takes in what the prober saw. Gives whether a step is in doubt, so that it should look again."""
        if not self.options.drift:
            return False
        self.repairs.catch_up(now)
        alarms, in_doubt = self.detector.observe_probe(probe, now)
        self._raise(alarms, None, now)
        self.release(Cause("learned", "released after a probe", now))
        return in_doubt

    def tick(self, now: datetime) -> None:
        """Ends the trials and findings whose time is up, or that an operator's change has overtaken."""
        self.releases.tick(now)
        if self.options.drift and (self.repairs.broken or self.site.new_versions):
            self.repairs.catch_up(now)

    def publish(self, changes: Changes, cause: Cause) -> None:
        """Puts an operator's changes into service at once, and watches them."""
        (self.releases if self.options.drift else self.site).publish(changes, cause)

    def rejudge(self, old: JudgedRun, new: JudgedRun, cause: Cause) -> None:
        """A stored run has a new verdict, and memory follows."""
        tally.recount(self.site, old.verdict.kind, new.verdict.kind)
        lift.count(self.site, new, old)
        affected, trace = self.retract([old.id]), None
        if self.options.drift:
            self.repairs.catch_up(cause.at)
            trace = self._respond(self.detector.observe_verdict(old, new, cause.at), cause.at)
        self.admission.propose(self.authoring.learn(new, self.miner.learn(new)), new)
        if not self.site.policy.frozen:
            self.site.publish(self.admission.take_unsupported(affected), cause)
        self.release(cause, trace)
        tally.explain_drought(self.site, new)

    def retract(self, run_ids: Collection[str]) -> list[str]:
        """Takes runs out of all that is being learned. Gives the ids of the workflows affected."""
        proposals = self.authoring.retract(run_ids, self.miner.retract(run_ids))
        self.admission.propose(proposals)
        return [proposal.id for proposal in proposals]

    def erase(self, run_ids: Collection[str], workflow_ids: Collection[str]) -> None:
        """For `forget`, after `retract`: drops other state that quotes these runs or workflows."""
        self.detector.erase(run_ids)
        self.repairs.erase(run_ids, workflow_ids)
        self.releases.erase(workflow_ids)

    def release(self, cause: Cause, trace: Trace | None = None) -> None:
        """Puts what is due into service, as far as the site's policy allows. `trace` is the run behind it."""
        if self.site.policy.frozen:
            return
        changes = self.admission.take_changes()
        if not self.options.drift:
            self.site.publish(changes, cause)
            return
        if changes or self.repairs.broken:
            self.repairs.catch_up(cause.at)
            self.releases.release(self.repairs.release(changes, trace, cause), cause)
        self.releases.tick_if_due(cause.at)
        if (reshaped := self.repairs.catch_up(cause.at)) and trace:
            self.detector.note_source(trace, reshaped)

    def _respond(self, reading: Reading, now: datetime) -> Trace:
        self._raise(reading.alarms, reading, now)
        if reading.is_recent:
            self.releases.observe(reading, now)
        return reading.trace

    def _raise(self, alarms: Sequence[Alarm], reading: Reading | None, now: datetime) -> None:
        drifts = [alarm for alarm in alarms if not self._blame_revision(alarm, now)]
        self.releases.void(self.repairs.note(drifts, now), now)
        self.repairs.mend(reading, now)

    def _blame_revision(self, alarm: Alarm, now: datetime) -> bool:
        """A step that never had a target, or a fall that came with a revision, is its fault and no drift."""
        id = alarm.outline.id
        if alarm.finding.signal == "success":
            return self.releases.own_fall(id, now)
        return alarm.was_never_seen and self.releases.disown(id, alarm.finding.step, now)

    def _propose(self, proposals: Sequence[Proposal], run: JudgedRun | None) -> None:
        self.admission.propose(self.authoring.filtered(proposals), run)
