"""Induction without a model: runs in, proposals out."""

from collections.abc import Collection, Sequence

from awmd.core.induction import cleaning, joining, keeping, recognising, repair, splicing
from awmd.core.induction.abstraction import abstract, verbatim
from awmd.core.induction.instances import grade_of
from awmd.core.induction.options import MiningOptions
from awmd.core.induction.pitfalls import Pitfalls
from awmd.core.induction.routines import Routines
from awmd.core.model.evidence import JudgedRun, JudgedStep
from awmd.core.model.workflows import Proposal, Workflow
from awmd.core.site.site import Site

__all__ = ["Miner", "MiningOptions"]

# A run that is still longer than this without its detours is no routine.
MAX_WORKFLOW_STEPS = 60


class Miner:
    """Keeps all its state in the site's ledgers. Each call gives a proposal for every id that it changed."""

    def __init__(self, site: Site, options: MiningOptions) -> None:
        self._options = options
        self._routines = Routines(site, options)
        self._pitfalls = Pitfalls(site, self._routines)

    def learn(self, run: JudgedRun) -> list[Proposal]:
        """Successes teach workflows, failures teach pitfalls, and other runs teach nothing."""
        warnings: list[Proposal] = []
        if self._options.induction == "rule":
            self._keep_whole(run)
        elif run.verdict.kind == "failure" and (steps := cleaning.clean(run)):
            warnings = self._pitfalls.note_failure(abstract(run, steps[-MAX_WORKFLOW_STEPS:]))
        elif run.succeeded and 0 < len(steps := cleaning.clean(run)) <= MAX_WORKFLOW_STEPS:
            warnings = self._learn_success(run, steps)
        while len(self._routines.routines) > self._options.max_workflows:
            self._routines.drop(self._routines.longest_unused())
        return self._routines.take_proposals() + warnings

    def retract(self, run_ids: Collection[str]) -> list[Proposal]:
        """Afterwards nothing in the ledgers or the workflows rests on these runs, or quotes them."""
        run_ids, routines = set(run_ids), self._routines
        for id in routines.resting_on(run_ids):
            routine = routines.routines[id]
            kept = [instance for instance in routines.instances(id) if instance.source.run not in run_ids]
            heritage = routine.heritage
            if heritage and any(source.run in run_ids for source in heritage.sources):
                heritage = None
            # With no stem, it is named anew: what told its name from others' may have been these runs'.
            routines.put(routine.model_copy(update={"heritage": heritage, "stem": ""}))
            is_shared = len(kept) > 1 or any(instance.whole for instance in kept) or (kept and heritage)
            if is_shared:
                routines.save(id, kept)
            else:
                routines.drop(id)
        for id, heritage in list(routines.withdrawn.items()):
            if any(source.run in run_ids for source in heritage.sources):
                del routines.withdrawn[id]
        return routines.take_proposals() + self._pitfalls.retract(run_ids)

    def reseed(
        self, workflow_id: str, run: JudgedRun, start: int, end: int, old: Workflow | None = None
    ) -> list[Proposal]:
        """`run.steps[start:end]` becomes the workflow's only evidence of its steps.

        It keeps its id, name, slot names and goals, and absorbs any routine that duplicates it. Give `old`
        where the id may have been withdrawn. A stretch of fewer than two useful steps changes nothing.
        """
        steps = cleaning.clean(run, start, end)
        if 1 < len(steps) <= MAX_WORKFLOW_STEPS:
            instance = abstract(run, steps).revised(whole=len(steps) >= len(cleaning.clean(run)))
            repair.reseed(self._routines, workflow_id, instance, old)
        return self._routines.take_proposals()

    def splice(self, workflow_id: str, donor: str, splices: Sequence[splicing.Splice]) -> list[Proposal]:
        """Makes in one workflow the changes that the repair of another has shown."""
        if workflow_id in self._routines.routines and donor in self._routines.routines:
            splicing.splice(self._routines, workflow_id, donor, splices)
        return self._routines.take_proposals()

    def is_part(self, workflow_id: str) -> bool:
        routine = self._routines.routines.get(workflow_id)
        return routine is not None and routine.is_part

    def withdraw(self, workflow_id: str) -> list[Proposal]:
        """Drops a workflow and its evidence. Its name and goals are remembered for `reseed`."""
        routines = self._routines
        if routine := routines.routines.get(workflow_id):
            routines.drop(workflow_id)
            routines.remember_withdrawn(workflow_id, repair.heritage_of(routine))
        return routines.take_proposals() + self._pitfalls.withdraw(workflow_id)

    def _learn_success(self, run: JudgedRun, steps: Sequence[JudgedStep]) -> list[Proposal]:
        routines = self._routines
        if id := recognising.repeated(routines, run, steps):
            routines.note_use(id, run.at)
            return self._pitfalls.note_success(routines.instances(id)[-1], grade_of(run.verdict.basis))
        instance = abstract(run, steps)
        warnings = self._pitfalls.note_success(instance, instance.grade)
        if len(steps) > 1:
            joining.place(routines, instance, run)
        return warnings

    def _keep_whole(self, run: JudgedRun) -> None:
        """The paper's rule induction: the first run of each sequence of actions stands for all."""
        steps, routines = cleaning.valid_steps(run.steps) if run.succeeded else [], self._routines
        if not 1 < len(steps) <= MAX_WORKFLOW_STEPS:
            return
        # What one user typed is never served as it was, by any method.
        instance = abstract(run, steps) if run.user else verbatim(run, steps)
        id = next(iter(routines.with_shape(instance.shape)), None) or routines.new_id(instance.shape)
        kept = routines.instances(id) if id in routines.routines else ()
        instance = joining.as_taken(instance, id, run)
        if keeping.strengthens(kept, instance):
            routines.save(id, [*kept, instance])
        routines.note_sighting(id, instance.at)
