"""Whether a success is worth learning its task anew, which is the dearest thing that a run can cause."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from awmd.core.model.evidence import JudgedRun
from awmd.core.model.proposals import Source, independent
from awmd.core.model.workflows import Workflow
from awmd.core.retrieval.asks import Ask, Binding
from awmd.core.retrieval.binding import AMBIGUOUS, bind
from awmd.core.shared.contracts import misfit
from awmd.core.shared.urls import start_values
from awmd.core.tasks.examples import Example
from awmd.core.tasks.identity import Gist, identity_of
from awmd.core.tasks.keeping import MAX_EXAMPLES, MAX_SINGLE

# Until a contract has so many, each success is kept, for its way and for its values.
_ENOUGH_FOR_A_CONTRACT = 5
_LONGEST_GAP = 64


@dataclass(frozen=True)
class Novelty:
    is_worth_learning: bool
    # What `Task.repeats` is after this run.
    repeats: int
    # The example that gets its vote, if it is not learned.
    like: Example | None = None


@dataclass(frozen=True)
class Known:
    """What a task had before a success came."""

    examples: Sequence[Example]
    gists: Mapping[str, Gist]
    is_served: bool
    # How many examples of one wording and route are enough.
    enough: int
    suffice: Callable[[Sequence[Source]], bool]
    is_trusted: Callable[[Workflow], bool]

    def novelty_of(
        self, run: JudgedRun, new: Example, workflow: Workflow, repeats: int, tries_to_repair: int
    ) -> Novelty:
        if tries_to_repair and (_may_repair(tries_to_repair) or not self.repeated_by(new)):
            return Novelty(True, repeats)
        if new.is_recorded:
            return self._for_the_contract(run, new, workflow, repeats)
        if like := self.repeated_by(new):
            binding = bind(workflow, Ask.of(run))
            return Novelty(self._has_new_value(binding) if binding else self.is_served, repeats, like)
        if like := self._reworded_by(new):
            binding = bind(workflow, Ask.of(run))
            has_new_value = bool(binding and self._has_new_value(binding))
            return Novelty(has_new_value or _is_worth_a_try(repeats + 1), repeats + 1, like)
        return Novelty(True, repeats)

    def repeated_by(self, new: Example) -> Example | None:
        """The latest of enough examples with its wording and its steps, if it has nothing to add to them."""
        ours = identity_of(new).gist
        alike = [
            one
            for one in self.examples
            if one.is_recorded == new.is_recorded and self.gists.get(one.source.run, ())[:2] == ours[:2]
        ]
        # A full task would only drop another route's example for it, and take that in again next time.
        has_enough = len(alike) >= self.enough or (self._is_full and alike)
        return alike[-1] if has_enough and self._adds_no_evidence(new, alike) else None

    @property
    def _is_full(self) -> bool:
        return len(self.examples) >= MAX_EXAMPLES

    def _for_the_contract(self, run: JudgedRun, new: Example, workflow: Workflow, repeats: int) -> Novelty:
        binding = bind(workflow, Ask.of(run))
        if binding and not binding.why_not:
            is_spare = self.is_trusted(workflow) and self._could_have_done(run, new, workflow, binding)
            return Novelty(False, repeats) if is_spare else Novelty(True, 0)
        if not new.is_rescue and self.repeated_by(new):
            return Novelty(_is_worth_a_try(repeats + 1), repeats + 1)
        return Novelty(True, repeats)

    def _could_have_done(self, run: JudgedRun, new: Example, workflow: Workflow, binding: Binding) -> bool:
        """It runs alone in the goal's own words, and did or could have done all this, in as few steps."""
        contract, memory = binding.case.contract, run.memory
        if not (contract and (run.task == workflow.task or bind(workflow, Ask(run.goal, user=run.user)))):
            return False
        if memory and (memory.stops or memory.replayed == workflow.id):
            return not (memory.stops or memory.healed)
        values = {**start_values(new.start_url), **binding.values}
        fits = all(any(not misfit(rule, write, values) for write in new.writes) for rule in contract.writes)
        has_enough = len(self.examples) >= _ENOUGH_FOR_A_CONTRACT
        return fits and has_enough and len(new.steps) >= len(binding.workflow.steps)

    def _reworded_by(self, new: Example) -> Example | None:
        """The latest example with its steps, if it would only replace a wording that came once by another."""
        ours, gists = identity_of(new).gist, self.gists
        unrecorded = [one for one in self.examples if not one.is_recorded and one.source.run in gists]
        outlines = Counter(gists[one.source.run].outline for one in unrecorded)
        if ours.outline in outlines or list(outlines.values()).count(1) < MAX_SINGLE:
            return None
        alike = [one for one in unrecorded if gists[one.source.run].route == ours.route]
        return alike[-1] if alike and self._adds_no_evidence(new, alike) else None

    def _adds_no_evidence(self, new: Example, alike: Sequence[Example]) -> bool:
        """Neither of whose the steps are, nor of which texts are constant, nor that they work."""
        users = {one.source.user for one in alike}
        texts = {self.gists[one.source.run].own_texts for one in alike}
        sources = [one.source for one in alike]
        if new.source.is_checked:
            is_wanted = not any(one.is_checked for one in sources)
        else:
            is_wanted = not self.suffice(sources) and new.source in independent([*sources, new.source])
        return (
            (len(users - {None}) > 1 or new.source.user in users)
            and (len(texts) > 1 or texts == {identity_of(new).gist.own_texts})
            and not is_wanted
        )

    def _has_new_value(self, binding: Binding) -> bool:
        """A value that is unlike those seen is given to no slot, until an example has had its like."""
        # All of a full task's examples have not settled it, so one more will not.
        if binding.why_not == AMBIGUOUS and self._is_full:
            return False
        needed = (slot for slot in binding.values if slot in binding.workflow.parameters)
        return any(slot not in binding.arguments for slot in needed)


def _is_worth_a_try(repeats: int) -> bool:
    """Of runs that were like a task's examples and may add to them, ever fewer are learned."""
    return repeats.bit_count() == 1 or not repeats % _LONGEST_GAP


def _may_repair(tries: int) -> bool:
    """Any success may show the way through a changed site, until all the examples could have been renewed."""
    return tries <= MAX_EXAMPLES or _is_worth_a_try(tries)
