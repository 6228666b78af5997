"""Between what is learned and what is served: enough evidence, no block, and nothing to review."""

from collections.abc import Iterable, Mapping, Sequence, Set
from fractions import Fraction

from pydantic import BaseModel, Field

from awmd.core.admission.blocks import Blocks
from awmd.core.admission.own_hosts import OwnHosts, destinations
from awmd.core.admission.votes import Votes
from awmd.core.matching.steps import similarity
from awmd.core.model.errors import Invalid, NotFound
from awmd.core.model.evidence import JudgedRun
from awmd.core.model.workflows import Proposal, Source, Workflow
from awmd.core.site.candidates import Candidate, Waiting, candidates_of
from awmd.core.site.history import Changes, same
from awmd.core.site.site import Site

# A served workflow that shares so many steps with a waiting one was merged into it.
_MERGED = 0.5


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
        return {"check": 1, "model": 1 / self.admit_model_runs, "claim": 1 / self.admit_claim_runs}


class Admission:
    def __init__(self, site: Site, hosts: OwnHosts, blocks: Blocks, options: AdmissionOptions) -> None:
        self.candidates = candidates_of(site)
        self._site = site
        self._hosts = hosts
        self._blocks = blocks
        self._options = options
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
            candidate.strayed, candidate.held_back = strayed, proposal.held_back
            self._make_due(proposal.id, candidate)

    def note_verdict(self, run: JudgedRun) -> None:
        # Where one verdict is to be enough, as in the paper, no other counts against it.
        if self._options.admit_model_runs > 1 and (path := self._votes.count(run)):
            for id in self._short_of_evidence.copy():
                if any(source.path == path for source in self.candidates[id].sources):
                    self._make_due(id, self.candidates[id])

    def reconsider(self) -> None:
        self._due.update(make_due(self._site))

    def take_unblocked(self) -> list[str]:
        """The ids that are due, and whose best way no block stops any longer."""
        due = ((id, self.candidates[id].held_back) for id in sorted(self._due))
        return [id for id, better in due if better and not self._blocks.stop(better)]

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
        if revisions := self._blocks.stopping(workflow):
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
        replaced: list[str] = []
        waiting: dict[str, Candidate] = {}
        for id in due:
            candidate = self.candidates[id]
            if candidate.is_weakened:
                candidate.is_weakened = False
                changes.update(self.take_unsupported([id]))
            if candidate.workflow is None:
                self.discard(id)
                withdrawn.append(id)
            elif self._admits(id, candidate, candidate.workflow):
                changes[id] = candidate.workflow
                self._site.credit(candidate.workflow, (source.run for source in candidate.sources))
                replaced += [old for old in candidate.replaces if old not in self.candidates]
                candidate.replaces = []
            elif candidate.waiting in ("blocked", "review"):
                waiting[id] = candidate
        for id in filter(self._is_learned, withdrawn):
            if heir := self._heir_of(id, waiting):
                waiting[heir].replaces.append(id)
            else:
                changes[id] = None
        return changes | dict.fromkeys(filter(self._is_learned, replaced))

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

    def _heir_of(self, id: str, waiting: Mapping[str, Candidate]) -> str | None:
        """The waiting workflow that this one was merged into. Until that is served, nothing replaces it."""
        old = self._site.stable.workflows.get(id) or self._site.head.workflows[id]
        for heir, candidate in waiting.items():
            if candidate.workflow and similarity(old.steps, candidate.workflow.steps) >= _MERGED:
                return heir
        return None

    def _end_review(self, id: str) -> tuple[Candidate, Workflow]:
        candidate = self.candidates.get(id)
        if not candidate or not candidate.workflow or id not in self._held:
            raise NotFound(f"no workflow {id!r} is held for review")
        candidate.waiting = None
        self._note_held(id, held=False)
        self._make_due(id, candidate)
        return candidate, candidate.workflow

    def _admits(self, id: str, candidate: Candidate, workflow: Workflow) -> bool:
        served = self._site.stable.workflows.get(id)
        wanted = not same(served, workflow) and not (served and served.curated)
        candidate.due = False
        candidate.waiting = self._obstacle(candidate, workflow) if wanted else None
        self.candidates[id] = candidate
        self._note_held(id, held=candidate.waiting == "review")
        if candidate.waiting == "evidence":
            self._short_of_evidence.add(id)
        else:
            self._short_of_evidence.discard(id)
        return wanted and candidate.waiting is None

    def _obstacle(self, candidate: Candidate, workflow: Workflow) -> Waiting | None:
        if not self._suffice([one for one in candidate.sources if not self._votes.is_outvoted(one.path)]):
            return "evidence"
        if self._blocks.stop(workflow):
            return "blocked"
        hosts = destinations(workflow).union(*candidate.strayed.values()) - set(candidate.approved_hosts)
        candidate.foreign_hosts = sorted(host for host in hosts if not self._hosts.allows(host))
        needs_approval = self._options.approval or self._site.policy.approval
        if candidate.foreign_hosts or (needs_approval and candidate.approved_revision != workflow.revision):
            return "review"
        return None

    def _suffice(self, sources: Sequence[Source]) -> bool:
        """One checked run is enough. Otherwise copies count once, and so do all the runs of one user."""
        if any(source.basis == "check" for source in sources):
            return True
        total, seen = Fraction(0), set[tuple[str, str]]()
        for source in sorted(sources, key=lambda source: source.basis == "claim"):
            marks = {("copy", source.fingerprint), *([("user", source.user)] if source.user else [])}
            if source.basis != "none" and not source.followed and seen.isdisjoint(marks):
                seen |= marks
                claimed = source.basis == "claim"
                total += Fraction(
                    1, self._options.admit_claim_runs if claimed else self._options.admit_model_runs
                )
        return total >= 1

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


def make_due(site: Site) -> list[str]:
    """The rules have changed, so all that is not served as proposed is to be decided again."""
    candidates, served = candidates_of(site), site.stable.workflows
    due = [id for id, one in candidates.items() if one.held_back or not same(one.workflow, served.get(id))]
    for id in due:
        candidates[id] = candidates[id].model_copy(update={"due": True})
    return due
