"""All that turns runs into proposals: mining or the paper's rule, and the model's changes."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property

from awmd.core.induction.examples import Example
from awmd.core.induction.heirs import Orphans
from awmd.core.induction.miner import Miner
from awmd.core.induction.model.authoring import Authoring, AuthoringOptions
from awmd.core.induction.splices import Splice
from awmd.core.induction.whole_runs import WholeRuns
from awmd.core.model.evidence import JudgedRun
from awmd.core.model.workflows import Proposal, Workflow
from awmd.core.site import state
from awmd.core.site.candidates import candidates_of
from awmd.core.site.site import Site


class InductionOptions(AuthoringOptions):
    pass


class Induction:
    """Changes only derived state and the model's. What it proposes is for admission to decide."""

    def __init__(self, site: Site, options: InductionOptions, is_blocked: Callable[[Workflow], bool]) -> None:
        self.authoring = Authoring(site, options)
        self._site = site
        self._options = options
        self._miner = Miner(site, options, is_blocked)
        self._whole_runs = WholeRuns(site, options.max_workflows)

    @cached_property
    def orphans(self) -> Orphans:
        """What an earlier miner left in service or waiting, which this one has no examples of."""
        served = {*self._site.stable.workflows, *self._site.head.workflows}
        candidates = candidates_of(self._site).items()
        return Orphans(
            (id, one) for id, one in candidates if not self.knows(id) and (one.waiting or id in served)
        )

    def knows(self, id: str) -> bool:
        return self._miner.knows(id) or self._whole_runs.knows(id) or self.authoring.knows(id)

    def learn(self, run: JudgedRun) -> list[Proposal]:
        return self.authoring.learn(run, self.mine(run, lambda example: self.orphans.adopt(example)))

    def mine(self, run: JudgedRun, heir_to: Callable[[Example], Proposal | None]) -> list[Proposal]:
        is_rule = self._options.induction == "rule"
        return self._whole_runs.learn(run) if is_rule else self._miner.learn(run, heir_to)

    def retract(self, run_ids: Collection[str]) -> list[Proposal]:
        """Afterwards no derived state quotes these runs. An orphan is left with its other sources."""
        for kind in state.OUTDATED if run_ids else ():
            self._site.drop_ledger(kind)
        orphans = [
            Proposal(
                id=id, workflow=one.workflow, sources=tuple(s for s in one.sources if s.run not in run_ids)
            )
            for id, one in candidates_of(self._site).items()
            if any(source.run in run_ids for source in one.sources) and not self.knows(id)
        ]
        mined = [*self._miner.retract(run_ids), *self._whole_runs.retract(run_ids)]
        unsupported = (one if one.sources else Proposal(id=one.id, workflow=None) for one in orphans)
        self.__dict__.pop("orphans", None)
        return [*unsupported, *self.authoring.retract(run_ids, mined)]

    def restart(self, old: Workflow, run: JudgedRun, kept: Sequence[int] | None) -> list[Proposal]:
        candidate = candidates_of(self._site).get(old.id)
        before = Proposal(id=old.id, workflow=old, sources=candidate.sources if candidate else ())
        return self.authoring.filtered(self._miner.restart(before, run, kept), is_repair=True)

    def splice(self, id: str, donor: str, splices: Sequence[Splice]) -> list[Proposal]:
        return self.authoring.filtered(self._miner.splice(id, donor, splices), is_repair=True)

    def withdraw(self, id: str) -> list[Proposal]:
        return self.authoring.filtered([*self._miner.withdraw(id), *self._whole_runs.withdraw(id)])

    def reconsider(self, ids: Iterable[str]) -> list[Proposal]:
        return self.authoring.filtered(self._miner.reconsider(list(ids)))
