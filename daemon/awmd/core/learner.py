"""The loop of the method for one site: each stage returns values, and this applies them."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime

from awmd.core.admission import decisions
from awmd.core.admission.admission import Admission, AdmissionOptions
from awmd.core.admission.blocks import Blocks
from awmd.core.admission.earning import Earning
from awmd.core.admission.own_hosts import OwnHosts
from awmd.core.authoring.authoring import AuthoringOptions
from awmd.core.health.alarms import Alarm
from awmd.core.health.broken import Retired
from awmd.core.health.detector import Detector
from awmd.core.health.findings import Findings
from awmd.core.health.fitting import Fitting
from awmd.core.health.observation import Observation
from awmd.core.health.probes import Probe
from awmd.core.induction import Induction
from awmd.core.model.evidence import JudgedRun
from awmd.core.model.proposals import Proposal
from awmd.core.model.workflows import Workflow
from awmd.core.release import lift, savings
from awmd.core.release.options import ReleaseOptions
from awmd.core.release.releases import Releases
from awmd.core.retrieval.known import Known
from awmd.core.retrieval.replayable import ReplayOptions
from awmd.core.site import tally
from awmd.core.site.history import Cause, Changes
from awmd.core.site.merges import merges_of
from awmd.core.site.site import Site
from awmd.core.tasks.orphans import Orphans
from awmd.core.tasks.tasks import Advice

# A repair may mend other workflows, and theirs no further ones.
_ROUNDS = 3


class LearningOptions(AuthoringOptions, AdmissionOptions, ReleaseOptions, ReplayOptions):
    pass


class Learner:
    """Changes a site in memory only. Whoever made it commits the site."""

    def __init__(self, site: Site, options: LearningOptions, aliases: Mapping[str, str]) -> None:
        self.site = site
        self.options = options
        self.known = Known(site, Retired(site))
        self.blocks = Blocks(site)
        self.earning = Earning(site, options.worth)
        self.hosts = OwnHosts(site, aliases)
        self.detector = Detector(site, self.known, has_model=bool(options.model))
        self.fitting = Fitting(site, self.detector)
        self.admission = Admission(site, self.hosts, self.blocks, options, self.fitting.of)
        orphans = Orphans(self.known, lambda ids: self.induction.lacking(ids))
        self.advice = Advice(
            self.admission.suffice,
            self.fitting.is_gone,
            self._is_trusted,
            orphans.asked_for,
            self.blocks.stopping,
        )
        self.induction: Induction = Induction(site, options, self.advice, self.known.has_control)
        self.findings = Findings(site, self.detector, self.fitting)
        self.releases = Releases(site, self.detector, self.blocks, options)
        # None at first, since a migration merges ids too.
        self._merges_seen: int | None = None

    def observe(self, run: JudgedRun, now: datetime) -> None:
        """Takes in a run that has not been seen before."""
        self._settle(now)
        tally.count(self.site, run)
        lift.count(self.site, run)
        if self.hosts.note_start(run):
            self.admission.reconsider()
        self.admission.reconsider(self.admission.note_verdict(run))
        observation = self.detector.observe(run, now) if self.options.drift else None
        self._learn(
            run, observation, run.at, Cause("learned", f"learned from run {run.id}", now, runs=(run.id,))
        )
        savings.count(self.site, run, now)

    def rejudge(self, old: JudgedRun, new: JudgedRun, cause: Cause) -> None:
        """A stored run has a new verdict, and memory follows."""
        self._settle(cause.at)
        tally.recount(self.site, old.verdict.kind, new.verdict.kind)
        lift.count(self.site, new, old)
        if new.succeeded:
            self.earning.restore(new)
        affected = self.retract([old.id])
        observation = self.detector.observe_verdict(old, new, cause.at) if self.options.drift else None
        self._learn(new, observation, cause.at, cause, affected)
        savings.recount(self.site, old, new, cause.at)

    def observe_probe(self, probe: Probe, now: datetime) -> bool:
        """Takes in what the prober saw. Gives whether a step is in doubt, so that it should look again."""
        if not self.options.drift:
            return False
        self._settle(now)
        if probe.way and probe.stand_ins:
            self.induction.tasks.note_heal(probe.workflow, probe.way, probe.stand_ins)
        alarms, in_doubt = self.detector.observe_probe(probe, now)
        self._respond(alarms, None, now)
        self.release(Cause("learned", "released after a probe", now))
        return in_doubt

    def propose(self, proposals: Sequence[Proposal], run: JudgedRun | None = None) -> None:
        self.admission.propose(proposals, run)
        self.earning.note_sources(proposals)
        self.known.note(one.id for one in proposals)

    def release(self, cause: Cause, observation: Observation | None = None) -> None:
        """Puts what is due into service, as far as the policy allows.

        `observation` is of the run behind it.
        """
        self.propose(self.induction.follow_policy(cause.at))
        for _ in range(_ROUNDS):
            self._follow_the_site()
            if self.site.policy.frozen:
                break
            changes = self.admission.take_changes()
            self._note_trust(changes)
            if not self.options.drift:
                self.site.publish(changes, cause)
                return
            self.releases.release(self.findings.release(changes, observation, cause), cause)
            self.releases.tick_if_due(cause.at)
            if not self.findings.changed:
                break
        self._settle(cause.at)

    def tick(self, now: datetime) -> None:
        """Ends the trials and findings whose time is up, or that an operator's change has overtaken."""
        self.releases.tick(now)
        self._settle(now)

    def publish(self, changes: Changes, cause: Cause) -> None:
        """Puts an operator's changes into service at once, and watches them."""
        (self.releases if self.options.drift else self.site).publish(changes, cause)
        learned = ((id, self.admission.candidates.get(id)) for id in changes)
        self.earning.note_sources(
            Proposal(id=id, workflow=one.workflow, sources=one.sources) for id, one in learned if one
        )
        self.tick(cause.at)

    def retract(self, run_ids: Collection[str]) -> list[str]:
        """Takes runs out of all that is being learned. Gives the ids of the workflows affected."""
        self.earning.retract(run_ids)
        self.propose(proposals := self.induction.retract(run_ids))
        return [proposal.id for proposal in proposals]

    def erase(self, run_ids: Collection[str], workflow_ids: Collection[str]) -> None:
        """For `forget`, after `retract`: drops other state that quotes these runs or workflows."""
        self.detector.erase(run_ids)
        self.findings.erase(run_ids, workflow_ids)
        self.releases.erase(workflow_ids)

    def _is_trusted(self, workflow: Workflow) -> bool:
        return self.earning.earned(workflow) >= self.options.replay_runs

    def _learn(
        self,
        run: JudgedRun,
        observation: Observation | None,
        at: datetime,
        cause: Cause,
        affected: Iterable[str] = (),
    ) -> None:
        for withdrawal in self.earning.observe(run, at):
            self.site.log(withdrawal)
        if observation:
            self._respond(observation.alarms, observation, cause.at)
        self.propose(proposals := self.induction.learn(run), run)
        for proposal in proposals:
            if observation and run.succeeded and proposal.workflow and proposal.workflow.kind == "workflow":
                self.detector.note_taught(observation, proposal.workflow)
        if self._merges_seen != merges_of(self.site).writes:
            self._merges_seen = merges_of(self.site).writes
            decisions.extend_to_tasks(self.site, cause)
        if self.site.policy.frozen:
            self.admission.note_weakened(affected)
        else:
            self.site.publish(self.admission.take_unsupported(affected), cause)
        self.release(cause, observation)
        tally.explain_no_learning(self.site, run)

    def _respond(self, alarms: Sequence[Alarm], observation: Observation | None, now: datetime) -> None:
        found = self.findings.note([one for one in alarms if not self.releases.explains(one, now)], now)
        for id in found:
            finding = self.detector.record(id).finding
            self.induction.tasks.forget_votes(id, before=(finding and finding.first_met_at) or now)
        has_lapsed = self.releases.void(found, now)
        self.findings.note_returns(observation)
        if observation and observation.is_recent:
            has_lapsed |= self.releases.observe(observation, now)
        if has_lapsed:
            self.admission.reconsider()

    def _follow_the_site(self) -> None:
        """Chooses anew among the ways of the tasks that have lost one, or got one back."""
        changed, self.findings.changed = sorted(self.findings.changed), set()
        self.propose(self.induction.revise(changed))
        self.admission.reconsider(changed)
        self.findings.note_gone_steps(changed)

    def _note_trust(self, changes: Changes) -> None:
        """What is served may be only a part of what was proposed, and rests on the same runs."""
        self.earning.note_sources(
            Proposal(id=id, workflow=new, sources=self.admission.candidates[id].sources)
            for id, new in changes.items()
            if new
        )

    def _settle(self, now: datetime) -> None:
        if self.options.drift:
            self.findings.settle(now)
