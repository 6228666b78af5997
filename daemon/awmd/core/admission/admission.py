"""Between what is learned and what is served: enough evidence, no block, and nothing to review."""

from collections.abc import Callable, Iterable, Sequence, Set
from fractions import Fraction

from pydantic import BaseModel, Field

from awmd.core.admission.blocks import Blocks
from awmd.core.admission.own_hosts import OwnHosts, destinations
from awmd.core.admission.votes import Votes
from awmd.core.matching.wordings import fixed_words
from awmd.core.model.errors import Invalid, NotFound
from awmd.core.model.evidence import JudgedRun
from awmd.core.model.proposals import Proposal, Source, independent
from awmd.core.model.workflows import Workflow
from awmd.core.site.candidates import Candidate, candidates_of
from awmd.core.site.history import Changes, same
from awmd.core.site.merges import ids_of_task, merges_of, task_id
from awmd.core.site.site import Site

# As much of a workflow as fits the site, if any does, and the runs of other tasks that this rests on.
Fitting = Callable[[Workflow], tuple[Workflow | None, Sequence[str]]]


class AdmissionOptions(BaseModel):
    admit_model_runs: int = Field(
        3, ge=1, le=8, description="Independent runs needed to serve a workflow on a model's verdicts."
    )
    admit_claim_runs: int = Field(
        5, ge=1, le=8, description="Independent runs needed to serve a workflow on agents' bare claims."
    )
    approval: bool = Field(False, description="On every site, hold what is learned until it is approved.")

    @property
    def worth(self) -> dict[str, float]:
        """Of one success, as a share of a checked one, by the basis of its verdict."""
        return {
            "check": 1,
            "writes": 1,
            "model": 1 / self.admit_model_runs,
            "claim": 1 / self.admit_claim_runs,
        }


class Admission:
    def __init__(
        self, site: Site, hosts: OwnHosts, blocks: Blocks, options: AdmissionOptions, fitting: Fitting
    ) -> None:
        self.candidates = candidates_of(site)
        self._site = site
        self._hosts = hosts
        self._blocks = blocks
        self._options = options
        self._fitting = fitting
        self._votes = Votes(site)
        self._due = {id for id, candidate in self.candidates.items() if candidate.due}
        self._held = {id for id, candidate in self.candidates.items() if candidate.waiting == "review"}
        self._short_of_evidence = {id for id, one in self.candidates.items() if one.waiting == "evidence"}

    def propose(self, proposals: Iterable[Proposal], run: JudgedRun | None = None) -> None:
        """Notes what inducers now hold. `run` is the run that led to it, if one did."""
        for proposal in proposals:
            candidate = self.candidates.get(proposal.id) or Candidate()
            behind = {source.run for source in proposal.sources}
            strayed = {id: hosts for id, hosts in candidate.strayed.items() if id in behind}
            if run and proposal.workflow and (hosts := self._hosts.left_by(proposal.workflow, run)):
                strayed[run.id] = hosts
            candidate.workflow, candidate.sources = proposal.workflow, proposal.sources
            candidate.strayed = strayed
            self._make_due(proposal.id, candidate)

    def note_verdict(self, run: JudgedRun) -> list[str]:
        """Gives the ids that waited for evidence, and may have it now."""
        # Where one verdict is to be enough, as in the paper, no other counts against it.
        path = self._votes.count(run) if self._options.admit_model_runs > 1 else None
        waiting = sorted(self._short_of_evidence) if path else []
        return [id for id in waiting if any(source.path == path for source in self.candidates[id].sources)]

    def reconsider(self, ids: Iterable[str] | None = None) -> None:
        """These, or all that is not served as it was proposed."""
        if ids is None:
            self._due.update(make_due(self._site))
        for id in filter(self.candidates.__contains__, ids or ()):
            self._make_due(id, self.candidates[id])

    def suffice(self, sources: Sequence[Source]) -> bool:
        return self._suffice([one for one in sources if not self._votes.is_outvoted(one.path)])

    def discard(self, id: str) -> None:
        self.candidates.pop(id, None)
        self._due.discard(id)
        self._short_of_evidence.discard(id)
        self._note_held(id, held=False)

    def erase(self, run_ids: Set[str], hosts: Set[str]) -> None:
        """For `forget`: drops the `hosts` of these runs from each candidate that leads there no longer."""
        for id, candidate in list(self.candidates.items()):
            strayed = {run: there for run, there in candidate.strayed.items() if run not in run_ids}
            leads_to = destinations(candidate.workflow) if candidate.workflow else set()
            gone = hosts - leads_to.union(*strayed.values())
            if strayed != candidate.strayed or gone & {*candidate.foreign_hosts, *candidate.approved_hosts}:
                candidate.strayed = strayed
                candidate.foreign_hosts = [host for host in candidate.foreign_hosts if host not in gone]
                candidate.approved_hosts = [host for host in candidate.approved_hosts if host not in gone]
                self._make_due(id, candidate)

    def approve(self, id: str) -> None:
        candidate, workflow = self._end_review(id)
        if (revisions := self._blocks.stopping(workflow)) and not self._blocks.allowed(workflow):
            raise Invalid(
                f"workflow {id} has the steps of the blocked revision {revisions[0]}: unblock that first"
            )
        candidate.approved_revision = workflow.revision
        candidate.approved_hosts = sorted({*candidate.approved_hosts, *candidate.foreign_hosts})

    def reject(self, id: str) -> Workflow:
        """Gives the held revision, for the caller to block."""
        candidate, workflow = self._end_review(id)
        self._site.credit(workflow, (source.run for source in candidate.sources))
        return workflow

    def take_changes(self, ids: Iterable[str] | None = None) -> Changes:
        """Decides what is due, or those of `ids` that are, and gives the changes to the stable version."""
        due = sorted(self._due if ids is None else self._due.intersection(ids))
        self._due.difference_update(due)
        changes: dict[str, Workflow | None] = {}
        withdrawn: list[str] = []
        for id in due:
            candidate = self.candidates[id]
            if candidate.is_weakened:
                candidate.is_weakened = False
                changes.update(self.take_unsupported([id]))
            if candidate.workflow is None:
                self.discard(id)
            elif admitted := self._admit(id, candidate, candidate.workflow):
                changes[id] = admitted
            withdrawn += [one for one in ids_of_task(self._site, id) if one not in self.candidates]
        gone = (id for id in withdrawn if self._is_learned(id) and not self._waits_for_heir(id, changes))
        return changes | dict.fromkeys(gone)

    def take_unsupported(self, ids: Iterable[str]) -> Changes:
        """After evidence was retracted: removals of those served workflows that no longer have enough."""
        return dict.fromkeys(
            id
            for id in ids
            if self._is_learned(id) and not self._suffice(self.candidates.get(id, Candidate()).sources)
        )

    def note_weakened(self, ids: Iterable[str]) -> None:
        """On a frozen site, `take_unsupported` has to wait for the thaw."""
        for id in filter(self.candidates.__contains__, ids):
            self._make_due(id, self.candidates[id].model_copy(update={"is_weakened": True}))

    def _end_review(self, id: str) -> tuple[Candidate, Workflow]:
        candidate = self.candidates.get(id)
        if not candidate or not candidate.workflow or id not in self._held:
            raise NotFound(f"no workflow {id!r} is held for review")
        candidate.waiting = None
        self._note_held(id, held=False)
        self._make_due(id, candidate)
        return candidate, candidate.workflow

    def _admit(self, id: str, candidate: Candidate, learned: Workflow) -> Workflow | None:
        """The revision to serve in the place of the present one, if there is one."""
        served = self._site.stable.workflows.get(id)
        fitting, borrowed = self._fitting(learned)
        allowed = fitting and self._blocks.allowed(fitting)
        is_wanted = fitting and not same(served, fitting) and not (served and served.curated)
        is_new = is_wanted and allowed and not same(served, allowed)
        candidate.due, candidate.waiting = False, None
        if is_wanted and not self.suffice(candidate.sources):
            candidate.waiting = "evidence"
        elif is_new and allowed and self._needs_review(candidate, learned, allowed):
            candidate.waiting = "review"
        elif is_wanted and not same(allowed, fitting):
            candidate.waiting = "blocked"
        self.candidates[id] = candidate
        self._note_held(id, held=candidate.waiting == "review")
        (self._short_of_evidence.add if candidate.waiting == "evidence" else self._short_of_evidence.discard)(
            id
        )
        if not (is_new and allowed) or candidate.waiting in ("evidence", "review"):
            return None
        self._site.credit(allowed, (*(source.run for source in candidate.sources), *borrowed))
        return allowed

    def _needs_review(self, candidate: Candidate, learned: Workflow, allowed: Workflow) -> bool:
        hosts = destinations(allowed).union(*candidate.strayed.values()) - set(candidate.approved_hosts)
        candidate.foreign_hosts = sorted(host for host in hosts if not self._hosts.allows(host))
        needs_approval = self._options.approval or self._site.policy.approval
        return bool(candidate.foreign_hosts) or (
            needs_approval and candidate.approved_revision != learned.revision
        )

    def _suffice(self, sources: Sequence[Source]) -> bool:
        """One checked run is enough."""
        if any(source.is_checked for source in sources):
            return True
        options = self._options
        needed = (
            options.admit_claim_runs if source.basis == "claim" else options.admit_model_runs
            for source in independent(sources)
        )
        return sum(Fraction(1, runs) for runs in needed) >= 1

    def _waits_for_heir(self, id: str, changes: Changes) -> bool:
        """One that was merged into another stays while a pin, a block or a review keeps its wordings out."""
        heir_id, site = task_id(merges_of(self._site), id), self._site
        if not (heir := self.candidates.get(heir_id)):
            return False
        served = changes.get(heir_id) or site.stable.workflows.get(heir_id)
        if not (heir.waiting or (served and served.curated)):
            return False
        own = site.stable.workflows.get(id) or site.head.workflows[id]
        return not (served and _has_wordings_of(served, own))

    def _is_learned(self, id: str) -> bool:
        served = self._site.head.workflows.get(id) or self._site.stable.workflows.get(id)
        return served is not None and not served.curated

    def _make_due(self, id: str, candidate: Candidate) -> None:
        candidate.due = True
        self.candidates[id] = candidate
        self._due.add(id)

    def _note_held(self, id: str, *, held: bool) -> None:
        (self._held.add if held else self._held.discard)(id)
        self._site.summary.held = len(self._held)


def _has_wordings_of(workflow: Workflow, other: Workflow) -> bool:
    ours = {(case.owner, fixed_words(goal)) for case in workflow.as_cases for goal in case.goals}
    theirs = ((case.owner, fixed_words(goal)) for case in other.as_cases for goal in case.goals)
    return all((owner, words) in ours or (None, words) in ours for owner, words in theirs)


def make_due(site: Site) -> list[str]:
    """The rules have changed, so all that is not served as proposed is to be decided again."""
    candidates, served = candidates_of(site), site.stable.workflows
    due = [id for id, one in candidates.items() if one.waiting or not same(one.workflow, served.get(id))]
    for id in due:
        candidates[id] = candidates[id].model_copy(update={"due": True})
    return due
