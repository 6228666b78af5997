"""All that turns runs into proposals: mining or the paper's rule, and the model's changes."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property

from awmd.core.induction.examples import Example
from awmd.core.induction.heirs import Orphans
from awmd.core.induction.miner import Miner
from awmd.core.induction.model.authoring import Authoring, AuthoringOptions
from awmd.core.induction.splices import Splice
from awmd.core.induction.whole_runs import WholeRuns
from awmd.core.model.evidence import JudgedRun
from awmd.core.model.workflows import Proposal, Workflow, owner_of
from awmd.core.retrieval.arguments import bind
from awmd.core.retrieval.asks import Ask
from awmd.core.site import state
from awmd.core.site.candidates import candidates_of
from awmd.core.site.site import Site
from awmd.core.site.trust import SwitchedOff
from awmd.core.tasks.examples import can_be_checked
from awmd.core.tasks.tasks import Tasks


class InductionOptions(AuthoringOptions):
    pass


class Induction:
    """Changes only derived state and the model's. What it proposes is for admission to decide."""

    def __init__(
        self,
        site: Site,
        options: InductionOptions,
        is_blocked: Callable[[Workflow], bool],
        is_trusted: Callable[[Workflow], bool] = lambda _: False,
    ) -> None:
        self.authoring = Authoring(site, options)
        self._site = site
        self._options = options
        # Runs whose requests were recorded teach these, and all others the miner.
        self._tasks = Tasks(site, options.max_workflows, is_trusted)
        self._miner = Miner(site, options, is_blocked, self._tasks.controls)
        self._whole_runs = WholeRuns(site, options.max_workflows)
        # On a copy that learns a site again: that site's workflows, whose ids their tasks keep.
        self.lent: Mapping[str, Workflow] = {}

    @cached_property
    def orphans(self) -> Orphans:
        """What an earlier miner left in service or waiting, which this one has no examples of."""
        served = {*self._site.stable.workflows, *self._site.head.workflows}
        candidates = candidates_of(self._site).items()
        return Orphans(
            (id, one) for id, one in candidates if not self.knows(id) and (one.waiting or id in served)
        )

    def knows(self, id: str) -> bool:
        return any(one.knows(id) for one in (self._tasks, self._miner, self._whole_runs, self.authoring))

    def learn(self, run: JudgedRun) -> list[Proposal]:
        mined = self.mine(run, lambda example: self.orphans.adopt(example))
        checked = [one for one in mined if self._tasks.knows(one.id)]
        return [*self.authoring.learn(run, [one for one in mined if one not in checked]), *checked]

    def mine(self, run: JudgedRun, heir_to: Callable[[Example], Proposal | None]) -> list[Proposal]:
        if self._options.induction == "rule":
            return self._whole_runs.learn(run)
        if run.succeeded and can_be_checked(run):
            return [*self._miner.refute(run), *self._learn_checked(run)]
        is_known = run.succeeded and self._tasks.has_any and self._tasks.knows(self._id_asked_for(run) or "")
        return self._miner.refute(run) if is_known else self._miner.learn(run, heir_to)

    def _learn_checked(self, run: JudgedRun) -> list[Proposal]:
        """Everyone's steps stay in service beside one user's contract, until a contract is everyone's."""
        withdrawn: list[Proposal] = []

        def inherit() -> str | None:
            id = self._id_asked_for(run)
            return None if run.user and self._is_left_to_everyone(id) else self._hand_over(id, withdrawn)

        learned = self._tasks.learn(run, inherit)
        if run.user and any(one.workflow and not one.workflow.owner for one in learned):
            old = self._id_asked_for(run, lambda one: not one.cases)
            withdrawn += self.withdraw(old) if old and self._is_left_to_everyone(old) else ()
        return [*withdrawn, *learned]

    def _is_left_to_everyone(self, id: str | None) -> bool:
        """Whether it serves everyone, and no operator's decision would be lost with its id."""
        served = self._site.head.workflows.get(id or "")
        is_switched_off = id in self._site.ledger(state.REPLAY_OFF, SwitchedOff)
        return bool(served and not (served.owner or served.cases or served.curated or is_switched_off))

    def _id_asked_for(
        self, run: JudgedRun, is_wanted: Callable[[Workflow], bool] = lambda _: True
    ) -> str | None:
        """The workflow whose task the goal asks for. It may be out of service, and must then stay so."""
        ask = Ask(run.goal, run.task, run.inputs, run.user)
        known = {id: one.workflow for id, one in candidates_of(self._site).items() if one.workflow}
        owners = (None, run.user and owner_of(run.user))
        everything = {**self.lent, **known, **self._site.head.workflows}
        routes = (one for one in everything.values() if one.kind == "workflow")
        bound = [
            (found.closeness, one.id)
            for one in routes
            if (one.cases or one.owner in owners) and is_wanted(one) and (found := bind(one, ask))
        ]
        return max(bound)[1] if bound else None

    def _hand_over(self, id: str | None, withdrawn: list[Proposal]) -> str | None:
        """A task keeps its id, and so an operator's decisions, once its runs have recorded requests."""
        if not id or self._tasks.knows(id):
            return None
        withdrawn += [one for one in self.withdraw(id) if one.id != id]
        if self.authoring.knows(id):
            self.authoring.drop(id)
        self.__dict__.pop("orphans", None)
        return id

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
        return [*unsupported, *self.authoring.retract(run_ids, mined), *self._tasks.retract(run_ids)]

    def restart(self, old: Workflow, run: JudgedRun, kept: Sequence[int] | None) -> list[Proposal]:
        if can_be_checked(run):
            withdrawn: list[Proposal] = []
            self._hand_over(old.id, withdrawn)
            return [*withdrawn, *self._tasks.restart(old.id, run, old)]
        self._tasks.withdraw(old.id)
        candidate = candidates_of(self._site).get(old.id)
        before = Proposal(
            id=old.id, workflow=old.revised(cases=()), sources=candidate.sources if candidate else ()
        )
        return self.authoring.filtered(self._miner.restart(before, run, kept), is_repair=True)

    def splice(self, id: str, donor: str, splices: Sequence[Splice]) -> list[Proposal]:
        return self.authoring.filtered(self._miner.splice(id, donor, splices), is_repair=True)

    def withdraw(self, id: str) -> list[Proposal]:
        mined = self.authoring.filtered([*self._miner.withdraw(id), *self._whole_runs.withdraw(id)])
        return [*mined, *self._tasks.withdraw(id)]

    def reconsider(self, ids: Iterable[str]) -> list[Proposal]:
        return self.authoring.filtered(self._miner.reconsider(list(ids)))
