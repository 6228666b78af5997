"""Puts changes into service as the site's policy says, and shows each trial its runs and the time."""

from collections.abc import Collection
from dataclasses import replace
from datetime import datetime

from awmd.core.admission.blocks import Blocks
from awmd.core.health.alarms import Alarm
from awmd.core.health.detector import Detector
from awmd.core.health.observation import Observation
from awmd.core.release.blame import Blame
from awmd.core.release.endings import Endings
from awmd.core.release.lapses import Lapses
from awmd.core.release.options import ReleaseOptions
from awmd.core.release.running import Running
from awmd.core.release.trials import Trial
from awmd.core.site.history import Cause, Changes, same
from awmd.core.site.site import Site

# A trial that has been served so often with no verdict will not get one.
_MAX_RUNS = {"canary": 200, "watch": 600}
_RUNS_WITH_NO_BASELINE = 30


class Releases:
    def __init__(self, site: Site, detector: Detector, blocks: Blocks, options: ReleaseOptions) -> None:
        self._site, self._detector, self._blocks = site, detector, blocks
        self._running = Running(site, detector, options)
        self._trials = self._running.trials
        self._lapses = Lapses(site)
        self._endings = Endings(site, detector, blocks, self._running, self._lapses)
        self._blame = Blame(detector, self._running, self._endings)

    def release(self, changes: Changes, cause: Cause) -> None:
        site = self._site
        if not changes:
            return
        is_tested = any(new and new.kind == "workflow" for new in changes.values())
        # A site's first memory has no version to be compared with.
        if site.policy.release != "canary" or not is_tested or not site.stable.workflows:
            self.publish(changes, cause)
            return
        current = site.canary or site.stable
        changes = {id: new for id, new in changes.items() if not same(current.workflows.get(id), new)}
        tested = {id: new for id, new in changes.items() if not new or new.kind == "workflow"}
        site.publish({id: new for id, new in changes.items() if id not in tested}, cause)
        if not any(tested.values()):
            site.publish(tested, cause)
            return
        cause = replace(cause, kind="canary", details={**cause.details, "workflows": [*sorted(tested)]})
        site.start_canary(site.stable.changes_to((site.canary or site.stable).workflows) | tested, cause)
        self._running.begin(tested, {id: site.stable.workflows.get(id) for id in tested}, "canary", cause.at)

    def publish(self, changes: Changes, cause: Cause) -> None:
        """At once, and watched."""
        before = {id: self._site.stable.workflows.get(id) for id in changes}
        self._site.publish(changes, cause)
        has_echo = self._detector.rates.latest.has_echo
        watched = {
            id: new
            for id, new in changes.items()
            if not same(new, before[id])
            and (not new or (new.kind == "workflow" and (has_echo or new.curated)))
        }
        self._running.begin(watched, before, "watch", cause.at)

    def observe(self, observation: Observation, now: datetime) -> bool:
        """Takes in the outcomes of a run. Gives whether a block has lapsed."""
        rates, run = self._detector.rates, observation.indexed.run
        trials = self._running.served_to(run)
        is_canary = any(trial.mode == "canary" for trial in trials)
        is_usual = not is_canary and not (run.memory and run.memory.arm in ("holdout", "off"))
        for trial in trials:
            self._weigh(trial, observation)
        for outcome in observation.outcomes if is_usual or is_canary else ():
            rates.add(outcome, is_usual=is_usual, group="canary" if is_canary else None)
        for trial in sorted(trials, key=lambda trial: (-trial.blame, -trial.test.evidence)):
            if trial.workflow in self._trials:
                self._decide(trial, trials, now)
        return self._lapses.observe(observation, now)

    def explains(self, alarm: Alarm, now: datetime) -> bool:
        """Whether it is no drift: a revision is at fault, or runs keep to a way that an operator blocked."""
        if alarm.finding.signal in ("bypass", "detour") and self._blocks.hold_back_its_way(alarm.watched.id):
            return True
        return self._blame.takes(alarm, now)

    def tick(self, now: datetime) -> None:
        """Ends the trials whose time is up, and drops those that something else has overtaken."""
        site, running, endings, ends = self._site, self._running, self._endings, []
        for id, trial in list(self._trials.items()):
            if not running.is_live(trial):
                running.drop(id)
            elif trial.is_condemned and endings.may_roll_back(trial):
                endings.roll_back(trial, now, trial.harm_in_words)
            elif trial.mode == "canary" and same(site.stable.workflows.get(id), running.tested(trial)):
                running.prolong(trial, "watch", now)
            elif trial.mode == "canary" and site.policy.release != "canary" and not site.policy.frozen:
                endings.end(trial, "inconclusive", now, "the site no longer uses canaries")
            elif trial.ends_by <= now:
                endings.run_out(trial, now)
            if id in self._trials:
                ends.append(self._trials[id].ends_by)
        self._close_canary(now)
        running.next_end = min(ends, default=datetime.max.replace(tzinfo=now.tzinfo))

    def tick_if_due(self, now: datetime) -> None:
        if self._running.next_end is None or now >= self._running.next_end:
            self.tick(now)

    def void(self, ids: Collection[str], now: datetime) -> bool:
        """The site has changed under these workflows, so nothing from before can be compared with them.

        Gives whether a block has lapsed.
        """
        has_lapsed = False
        for id in ids:
            record = self._detector.records.get(id)
            for kind in record.success_tests if record else ():
                self._detector.rates.usual.pop(kind, None)
            if trial := self._trials.get(id):
                self._endings.void(trial, now)
            has_lapsed |= self._lapses.lift(id, "the site has changed since", now)
        return has_lapsed

    def erase(self, workflow_ids: Collection[str]) -> None:
        self._running.erase(workflow_ids)

    def _weigh(self, trial: Trial, observation: Observation) -> None:
        rates = self._detector.rates
        own = next((one for one in observation.encounters if one.watched.id == trial.workflow), None)
        trial.served += 1
        for outcome in () if self._blame.is_excused(observation) else observation.outcomes:
            if (
                trial.observe(outcome, rates.usual.get(outcome.kind), rates.latest.turn)
                and not outcome.success
            ):
                trial.blame += bool(own and own.followed) + bool(own and own.task)
        self._trials[trial.workflow] = trial
        if trial.wants_every_verdict:
            self._detector.doubt(trial.workflow, True)

    def _decide(self, trial: Trial, together: list[Trial], now: datetime) -> None:
        if trial.is_harmful:
            self._blame.judge_harm(trial, together, now)
        elif trial.is_harmless:
            self._endings.end(trial, "promoted", now)
        elif trial.served >= _MAX_RUNS[trial.mode] or (
            trial.served >= _RUNS_WITH_NO_BASELINE and trial.is_blind
        ):
            self._endings.run_out(trial, now)

    def _close_canary(self, now: datetime) -> None:
        """A canary whose trials were all overtaken has nothing left to wait for."""
        site = self._site
        if (
            site.canary
            and not site.policy.frozen
            and all(one.mode != "canary" for one in self._trials.values())
        ):
            site.promote(Cause("could_not_measure", "nothing in the canary is on trial any more", now))
