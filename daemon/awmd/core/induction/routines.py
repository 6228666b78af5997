"""Writing routines: from instances to a named workflow that says what it is built from."""

from collections.abc import Sequence

from awmd.core.induction import keeping, matching, naming, ways, wording
from awmd.core.induction.catalogue import Catalogue, Heritage, Routine, Shape
from awmd.core.induction.generalising import Draft, generalise
from awmd.core.induction.instances import Instance
from awmd.core.induction.options import MiningOptions
from awmd.core.model.workflows import Workflow
from awmd.core.site.site import Site

_MAX_PARTS = 4
_MAX_GOALS = 12
_MAX_RIVALS = 6


class Routines(Catalogue):
    def __init__(self, site: Site, options: MiningOptions) -> None:
        super().__init__(site)
        self._options = options

    def draft(self, instances: Sequence[Instance]) -> Draft:
        if self._options.induction == "rule":
            instances = ways.strongest(instances)[:1]
        return generalise(instances, self._options.literal_runs)

    def rivals(self, instance: Instance) -> list[str]:
        """The routines for the same task, the most alike first."""
        alike = self.like(instance.shape, 2 * _MAX_RIVALS)
        ids = dict.fromkeys((*alike, *self.for_task(instance.goal)[:_MAX_RIVALS]))
        wholes = (self.routines[id].workflow for id in ids if not self.routines[id].is_part)
        return [workflow.id for workflow in wholes if matching.has_task(workflow, instance)][:_MAX_RIVALS]

    def save(self, id: str, instances: Sequence[Instance], heritage: Heritage | None = None) -> None:
        """Makes the routine anew from these instances, or from as many as it may keep."""
        old = self.routines.get(id)
        kept = keeping.within_bound(keeping.without_copies(instances), self._essence)
        draft = self.draft(kept)
        heritage = heritage or (old.heritage if old else None)
        stem = heritage.name if heritage else self._stem(draft)
        workflow = Workflow(
            id=id,
            name=old.workflow.name if old and old.stem == stem else self._free_name(id, stem, draft),
            description=wording.describe(draft.steps, draft.own_goals),
            start_url=draft.steps[0].url,
            steps=wording.with_reasoning(draft.steps, draft.variables, draft.examples),
            goals=tuple(dict.fromkeys((*(heritage.goals if heritage else ()), *draft.goals)))[-_MAX_GOALS:],
            is_part=not any(instance.whole for instance in kept),
            origin=self._options.induction,
        )
        sources = tuple(instance.source for instance in kept)
        sources += tuple(
            s for s in (heritage.sources if heritage else ()) if all(s.run != k.run for k in sources)
        )
        self.put(Routine(workflow=workflow, sources=sources, stem=stem, heritage=heritage), kept)
        if old is None:
            self.note_sighting(id, max(instance.at for instance in kept))
        self._link(id, old)

    def drop(self, id: str) -> None:
        self.remove(id)
        for user in self.users_of(id):
            self.name_parts(user)

    def merge(self, id: str, others: Sequence[str], new: Sequence[Instance] = ()) -> None:
        instances = [instance for member in (id, *others) for instance in self.instances(member)]
        for other in others:
            self.note_sighting(id, self.last_seen(other))
            self.drop(other)
        self.save(id, [*instances, *new])

    def name_parts(self, id: str) -> None:
        routine = self.routines[id]
        parts = self._parts_of(self.shapes[id]) if self._options.induction == "mined" else []
        workflow = wording.built_on(routine.workflow, [self.routines[part].workflow for part in parts])
        self.put(routine.model_copy(update={"workflow": workflow}))

    def _link(self, id: str, old: Routine | None) -> None:
        self.name_parts(id)
        new = self.routines[id].workflow
        if old and (old.workflow.name != new.name or old.workflow.steps != new.steps):
            for user in self.users_of(id):
                self.name_parts(user)

    def _parts_of(self, shape: Shape) -> list[str]:
        """The longest shorter routines that it holds, from its start on."""
        parts: list[str] = []
        start = 0
        while start < len(shape) - 1:
            ends = range(len(shape) - (start == 0), start + 1, -1)
            end, found = next(
                ((end, ids) for end in ends if (ids := self.with_shape(shape[start:end]))), (0, [])
            )
            parts += found[:1]
            start = end or start + 1
        return list(dict.fromkeys(parts))[:_MAX_PARTS]

    def _essence(self, instances: Sequence[Instance]) -> object:
        draft = self.draft(instances)
        return draft.steps, draft.goals

    @staticmethod
    def _stem(draft: Draft) -> str:
        if draft.own_goals:
            return naming.name_for_goal(draft.own_goals[0], draft.steps)
        return naming.name_for_steps(draft.steps)

    def _free_name(self, id: str, stem: str, draft: Draft) -> str:
        def holders(name: str) -> list[str]:
            return [holder for holder in self.named(name) if holder != id]

        if not holders(stem):
            return stem
        variants = naming.name_variants(stem, draft.steps, self.routines[holders(stem)[0]].workflow.steps)
        numbered = (*variants, *(f"{stem}_{number}" for number in range(2, 10)))
        return next((candidate for candidate in numbered if not holders(candidate)), f"{stem}_{id[:4]}")
