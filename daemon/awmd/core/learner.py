"""The loop of the method for one site: each stage returns values, and this applies them."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime

from awmd.core.admission.admission import Admission, AdmissionOptions
from awmd.core.admission.blocks import Blocks
from awmd.core.admission.earning import Earning
from awmd.core.admission.own_hosts import OwnHosts
from awmd.core.drift.detector import Alarm, Detector, Observation
from awmd.core.drift.probes import Probe
from awmd.core.drift.repair.repairs import Repairs
from awmd.core.induction.induction import Induction, InductionOptions
from awmd.core.model.evidence import JudgedRun
from awmd.core.model.workflows import Proposal, Workflow
from awmd.core.release import lift, savings
from awmd.core.release.releases import ReleaseOptions, Releases
from awmd.core.retrieval.replayable import ReplayOptions
from awmd.core.site import tally
from awmd.core.site.history import Cause, Changes
from awmd.core.site.site import Site


class LearningOptions(InductionOptions, AdmissionOptions, ReleaseOptions, ReplayOptions):
    pass


class Learner:
    """Changes a site in memory only. Whoever made it commits the site."""

    def __init__(self, site: Site, options: LearningOptions, aliases: Mapping[str, str]) -> None:
        self.site = site
        self.options = options
        self.blocks = Blocks(site)
        self.earning = Earning(site, options.worth)
        self.induction = Induction(site, options, self.blocks.stop, self._is_trusted)
        self.hosts = OwnHosts(site, aliases)
        self.admission = Admission(site, self.hosts, self.blocks, options)
        self.detector = Detector(site, has_model=bool(options.model))
        self.repairs = Repairs(site, self.detector, self.blocks)
        self.releases = Releases(site, self.detector, self.blocks, options)
        if options.drift:
            self.detector.watch(self.repairs.retired)

    def observe(self, run: JudgedRun, now: datetime) -> None:
        """Takes in a run that has not been seen before."""
        tally.count(self.site, run)
        lift.count(self.site, run)
        if self.hosts.note_start(run):
            self.admission.reconsider()
        self.admission.note_verdict(run)
        observation = self.detector.observe(run, now) if self.options.drift else None
        self._learn(
            run, observation, run.at, Cause("learned", f"learned from run {run.id}", now, runs=(run.id,))
        )
        savings.count(self.site, run, now)

    def rejudge(self, old: JudgedRun, new: JudgedRun, cause: Cause) -> None:
        """A stored run has a new verdict, and memory follows."""
        tally.recount(self.site, old.verdict.kind, new.verdict.kind)
        lift.count(self.site, new, old)
        affected = self.retract([old.id])
        observation = self.detector.observe_verdict(old, new, cause.at) if self.options.drift else None
        self._learn(new, observation, cause.at, cause, affected)
        savings.recount(self.site, old, new, cause.at)

    def observe_probe(self, probe: Probe, now: datetime) -> bool:
        """Takes in what the prober saw. Gives whether a step is in doubt, so that it should look again."""
        if not self.options.drift:
            return False
        alarms, in_doubt = self.detector.observe_probe(probe, now)
        self._respond(alarms, None, now)
        self.release(Cause("learned", "released after a probe", now))
        return in_doubt

    def propose(self, proposals: Sequence[Proposal], run: JudgedRun | None = None) -> None:
        self.admission.propose(proposals, run)
        self.earning.note_sources(proposals)

    def release(self, cause: Cause, observation: Observation | None = None) -> None:
        """Puts what is due into service, as far as the policy allows. `reading` is the run behind it."""
        if self.site.policy.frozen or not self.blocks.are_readable:
            self._catch_up(cause.at, None)
            return
        self.propose(self.induction.reconsider(self.admission.take_unblocked()))
        changes = self.admission.take_changes()
        if not self.options.drift:
            self.site.publish(changes, cause)
            return
        ordinary, spreads = self.repairs.release(changes, observation, cause)
        for spread in spreads:
            self.propose(self.induction.splice(spread.workflow, spread.donor, spread.splices))
            self.repairs.patch(
                spread, self.admission.take_changes([spread.workflow]).get(spread.workflow), cause
            )
        self.releases.release(ordinary, cause)
        self.releases.tick_if_due(cause.at)
        self._catch_up(cause.at, observation)

    def tick(self, now: datetime) -> None:
        """Ends the trials and findings whose time is up, or that an operator's change has overtaken."""
        self.releases.tick(now)
        self._catch_up(now, None)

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
        self.repairs.erase(run_ids, workflow_ids)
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
        new_way = self.repairs.new_way(observation, cause.at) if observation else None
        repaired = self.induction.restart(new_way.workflow, run, new_way.steps) if new_way else []
        self.propose(repaired or self.induction.learn(run), run)
        if self.site.policy.frozen:
            self.admission.note_weakened(affected)
        else:
            self.site.publish(self.admission.take_unsupported(affected), cause)
        self.release(cause, observation)
        tally.explain_no_learning(self.site, run, are_blocks_readable=self.blocks.are_readable)

    def _respond(self, alarms: Sequence[Alarm], observation: Observation | None, now: datetime) -> None:
        found = self.repairs.note([one for one in alarms if not self.releases.takes_blame(one, now)], now)
        has_lapsed = self.releases.void(found, now)
        has_returned = self.repairs.recover(observation, now)
        if observation and observation.is_recent:
            has_lapsed |= self.releases.observe(observation, now)
        if found or has_lapsed or has_returned:
            self.admission.reconsider()

    def _catch_up(self, now: datetime, observation: Observation | None) -> None:
        if not self.options.drift:
            return
        for id in self.repairs.take_ended(now):
            self.propose(self.induction.withdraw(id))
            self.admission.discard(id)
        reshaped = self.detector.watch(self.repairs.retired)
        if observation:
            self.detector.note_source(observation.indexed, reshaped)
