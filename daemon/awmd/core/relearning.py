"""A site's derived state, worked out again from its runs while the site itself goes on."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from awmd.core.admission import decisions
from awmd.core.induction import Induction
from awmd.core.learner import Learner, LearningOptions
from awmd.core.model.evidence import JudgedRun
from awmd.core.model.proposals import Proposal
from awmd.core.site import state
from awmd.core.site.candidates import Candidate, candidates_of
from awmd.core.site.history import Cause
from awmd.core.site.merges import merge, merges_of
from awmd.core.site.site import Site
from awmd.core.tasks.orphans import Orphans


class Relearning:
    """Learns on a blank copy. The site lends it its ids, and what it knows of ways that are gone."""

    def __init__(self, site: Site, options: LearningOptions, aliases: Mapping[str, str]) -> None:
        self._options, self._aliases = options, aliases
        self._copy = Site(site.namespace, site.name, policy=site.policy)
        merges_of(self._copy).update(merges_of(site))
        self._lender = Learner(site, options, aliases)
        learned = (
            (id, one) for id, one in candidates_of(site).items() if one.workflow and not one.workflow.is_part
        )
        self._ids = {
            source.run: id
            for id, one in learned
            if one.workflow and one.workflow.kind == "workflow"
            for source in one.sources
        }
        self._orphans = Orphans(self._lender.known, lambda ids: ids)
        advice = replace(self._lender.advice, orphan=self._id_for, is_trusted=lambda workflow: False)
        self._induction = Induction(
            self._copy, options.model_copy(update={"model": None}), advice, self._lender.known.has_control
        )
        self._strayed: dict[str, dict[str, list[str]]] = {}

    def observe(self, run: JudgedRun) -> None:
        self._copy.summary.verdicts[run.verdict.kind] = (
            self._copy.summary.verdicts.get(run.verdict.kind, 0) + 1
        )
        for proposal in self._note(self._induction.learn(run)):
            if proposal.workflow and (hosts := self._lender.hosts.left_by(proposal.workflow, run)):
                self._strayed.setdefault(proposal.id, {})[run.id] = hosts

    def retract(self, run_ids: Collection[str]) -> None:
        self._note(self._induction.retract(run_ids))

    def apply(self, site: Site, cause: Cause) -> None:
        """Puts the new state in the place of the site's, and publishes what may be served of it."""
        for kind in state.DERIVED:
            site.copy_ledger(kind, self._copy)
        learner, new = Learner(site, self._options, self._aliases), candidates_of(self._copy)
        for id, merged in merges_of(self._copy).items():
            merge(site, id, merged.into)
        decisions.extend_to_tasks(site, cause)
        authoring, candidates = learner.induction.authoring, learner.admission.candidates
        proposals = [
            Proposal(id=id, workflow=None) for id in candidates if id not in new and not authoring.knows(id)
        ]
        proposals += [Proposal(id=id, workflow=one.workflow, sources=one.sources) for id, one in new.items()]
        knows = learner.induction.tasks.knows
        tasks = [one for one in proposals if knows(one.id) or not one.workflow]
        others = [one for one in proposals if one.workflow and not knows(one.id)]
        learner.propose([*others, *authoring.finished(tasks, cause.at)])
        for id, strayed in self._strayed.items():
            if id in new:
                behind = {source.run for source in new[id].sources}
                candidates[id].strayed = {run: hosts for run, hosts in strayed.items() if run in behind}
        if not site.policy.frozen:
            learner.publish(learner.findings.release(learner.admission.take_changes(), None, cause), cause)

    def _id_for(self, run: JudgedRun, steps: int) -> str | None:
        return self._orphans.asked_for(run, steps) or self._ids.get(run.id)

    def _note(self, proposals: list[Proposal]) -> list[Proposal]:
        candidates = candidates_of(self._copy)
        for one in proposals:
            if one.workflow:
                candidates[one.id] = Candidate(workflow=one.workflow, sources=one.sources)
            else:
                candidates.pop(one.id, None)
        return proposals
