"""A site's derived state, worked out again from its runs while the site itself goes on."""

from collections.abc import Collection, Mapping

from awmd.core.admission.blocks import blocks_of
from awmd.core.induction.heirs import Orphans
from awmd.core.learner import Learner, LearningOptions
from awmd.core.model.evidence import JudgedRun
from awmd.core.model.policy import Policy
from awmd.core.model.workflows import Proposal
from awmd.core.site import state
from awmd.core.site.candidates import candidates_of
from awmd.core.site.history import Cause
from awmd.core.site.site import Site


class Relearning:
    """Lives through the site's history on a copy, drift included, so that a repair is made again."""

    def __init__(self, site: Site, options: LearningOptions, aliases: Mapping[str, str]) -> None:
        self._options = options
        self._aliases = aliases
        # What holds a release back, or rolls it back, is for the site itself to decide.
        policy = Policy(hosts=site.policy.hosts, sign_on_hosts=site.policy.sign_on_hosts, dry_run=True)
        self._copy = Site(site.namespace, site.name, policy=policy)
        blocks_of(self._copy).update(blocks_of(site))
        mining_only = options.model_copy(update={"model": None, "approval": False})
        self._learner = Learner(self._copy, mining_only, aliases)
        self._learner.induction.orphans = Orphans(candidates_of(site).items(), lends_only_ids=True)
        known = {id: one.workflow for id, one in candidates_of(site).items() if one.workflow}
        self._learner.induction.lent = known | dict(site.head.workflows)

    def observe(self, run: JudgedRun) -> None:
        self._learner.observe(run, run.received_at)
        self._copy.mark_saved()

    def retract(self, run_ids: Collection[str]) -> None:
        self._learner.retract(run_ids)

    def apply(self, site: Site, cause: Cause) -> None:
        """Puts the new state in the place of the site's, and publishes what may be served of it."""
        for kind in state.OUTDATED:
            site.drop_ledger(kind)
        for kind in state.DERIVED:
            site.copy_ledger(kind, self._copy)
        learner, new = Learner(site, self._options, self._aliases), candidates_of(self._copy)
        authoring, candidates = learner.induction.authoring, learner.admission.candidates
        withdrawn = [
            Proposal(id=id, workflow=None) for id in candidates if id not in new and not authoring.knows(id)
        ]
        proposed = [
            Proposal(id=id, workflow=one.workflow, sources=one.sources, held_back=one.held_back)
            for id, one in new.items()
        ]
        learner.propose(authoring.filtered([*withdrawn, *proposed]))
        for id in new.keys() & candidates.keys():
            candidates[id] = candidates[id].model_copy(update={"strayed": new[id].strayed})
        if not site.policy.frozen and learner.blocks.are_readable:
            changes, _ = learner.repairs.release(learner.admission.take_changes(), None, cause)
            learner.publish(changes, cause)
