"""How a workflow earns the trust to run alone, and how it loses it."""

from collections.abc import Collection, Iterable, Mapping
from datetime import datetime

from awmd.core.model.evidence import JudgedRun
from awmd.core.model.proposals import Proposal, Source
from awmd.core.model.workflows import Workflow
from awmd.core.retrieval.asks import Ask
from awmd.core.retrieval.binding import bind
from awmd.core.site import state
from awmd.core.site.history import Cause
from awmd.core.site.site import Site
from awmd.core.site.trust import Proof, Record, Trust

# The most that `AWMD_REPLAY_RUNS` can be set to.
_ENOUGH = 20
_MAX_WAYS = 4
_FAILED_ITS_CHECK = "a replay of it failed its check"


class Earning:
    def __init__(self, site: Site, worth: Mapping[str, float]) -> None:
        """`worth` is that of one success, by the basis of its verdict."""
        self._site = site
        self._worth = worth
        self._trust = site.ledger(state.TRUST, Trust)

    def note_sources(self, proposals: Iterable[Proposal]) -> None:
        for proposal in proposals:
            if proposal.workflow and proposal.workflow.has_contract:
                proofs = [source for source in proposal.sources if source.proves]
                self._add(proposal.workflow, proofs)
                served = self._site.stable.workflows.get(proposal.id)
                if served and served.curated and _bears_out(proposal.workflow, served):
                    self._add(served, proofs)
            elif proposal.id not in self._site.stable.workflows:
                self._trust.pop(proposal.id, None)

    def earned(self, workflow: Workflow) -> float:
        return self._trust.get(workflow.id, Trust()).earned(workflow)

    def observe(self, run: JudgedRun, at: datetime) -> list[Cause]:
        """As of `at`. Gives why a workflow has lost its trust. A stop costs none: it has done no harm."""
        memory, site, causes = run.memory, self._site, []
        if not memory or run.verdict.kind != "failure" or run.verdict.basis not in ("check", "model"):
            return []
        snapshot = site.canary if memory.arm == "canary" and site.canary else site.stable
        for workflow in filter(None, map(snapshot.workflows.get, memory.finished)):
            if workflow.has_contract and self._is_to_blame(workflow, run):
                details = {"workflow": workflow.id, "name": workflow.name}
                reason = f"workflow {workflow.id} may no longer run alone: {_FAILED_ITS_CHECK}"
                cause = Cause("replay_withdrawn", reason, at, runs=(run.id,), details=details)
                causes += [cause] * (self.earned(workflow) > 0)
                before = self._trust.get(workflow.id, Trust())
                # Only a lone failure can be taken back, so that the chain stays short.
                is_first = not before.withdrawn_at or bool(before.ways)
                self._trust[workflow.id] = Trust(
                    withdrawn_at=at,
                    withdrawn_for=_FAILED_ITS_CHECK,
                    withdrawn_by=run.id if is_first else None,
                    before=before.model_copy(update={"before": None, "withdrawn_by": None})
                    if is_first
                    else None,
                )
        return causes

    def restore(self, run: JudgedRun) -> None:
        """For a replay whose failure has been corrected."""
        for id in run.memory.finished if run.memory else ():
            if (trust := self._trust.get(id)) and trust.before and trust.withdrawn_by == run.id:
                self._trust[id] = trust.before.model_copy(update={"ways": trust.ways | trust.before.ways})

    def retract(self, run_ids: Collection[str]) -> None:
        for id, trust in list(self._trust.items()):
            for record in (*trust.ways.values(), *(trust.before.ways.values() if trust.before else ())):
                if any(proof.run in run_ids for proof in record.proofs):
                    record.proofs = tuple(proof for proof in record.proofs if proof.run not in run_ids)
                    self._trust[id] = trust

    def _add(self, workflow: Workflow, sources: Iterable[Source]) -> None:
        trust = self._trust.get(workflow.id) or Trust()
        served = self._site.stable.workflows.get(workflow.id)
        is_new_way = served is not None and served.way != workflow.way
        record = trust.ways.get(workflow.way) or Record(
            since_version=(self._site.head.version + 1) * is_new_way
        )
        known = {mark for proof in record.proofs for mark in (proof.run, proof.fingerprint)}
        proofs = list(record.proofs)
        for source in sources:
            fingerprint = None if source.is_checked else source.fingerprint
            is_later = not trust.withdrawn_at or (source.at is not None and source.at > trust.withdrawn_at)
            if is_later and known.isdisjoint((source.run, fingerprint or source.run)):
                known.update((source.run, fingerprint))
                proofs.append(
                    Proof(run=source.run, worth=self._worth.get(source.basis, 0), fingerprint=fingerprint)
                )
        if len(proofs) > len(record.proofs) and trust.earned(workflow) < _ENOUGH:
            record.proofs, trust.ways[workflow.way] = tuple(proofs), record
            if len(trust.ways) > _MAX_WAYS:
                del trust.ways[next(way for way in trust.ways if not served or way != served.way)]
            self._trust[workflow.id] = trust

    def _is_to_blame(self, workflow: Workflow, run: JudgedRun) -> bool:
        memory = run.memory
        record = self._trust.get(workflow.id, Trust()).ways.get(workflow.way, Record())
        if not memory or (memory.version is not None and memory.version < record.since_version):
            return False
        # A model may call a workflow for any goal, and is then to blame itself.
        binding = bind(workflow, Ask.of(run))
        return memory.replayed == workflow.id or bool(binding and not binding.why_not)


def _bears_out(learned: Workflow, kept: Workflow) -> bool:
    """Whether runs have taught every contract of a revision that an operator keeps in service."""
    ours, theirs = ({case.effect for case in one.cases} - {None} for one in (kept, learned))
    return bool(ours) and ours <= theirs
