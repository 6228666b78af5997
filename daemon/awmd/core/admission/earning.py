"""How a workflow earns the trust to run alone, and how it loses it."""

from collections.abc import Collection, Iterable, Mapping
from datetime import datetime

from awmd.core.induction.checking import reproduces
from awmd.core.induction.examples import source_of
from awmd.core.matching.steps import began_otherwise
from awmd.core.matching.targets import CUT
from awmd.core.model.evidence import JudgedRun
from awmd.core.model.runs import Stop
from awmd.core.model.workflows import Proposal, Source, Workflow, WorkflowStep
from awmd.core.retrieval.arguments import Ask, Binding, bind
from awmd.core.site import state
from awmd.core.site.history import Cause
from awmd.core.site.site import Site
from awmd.core.site.trust import Proof, Record, Trust
from awmd.core.text import slots
from awmd.core.text.words import places_of

# The most that `AWMD_REPLAY_RUNS` can be set to.
_ENOUGH = 20
_MAX_WAYS = 4
# The caller's doing, or that of a client that does not know the action.
_NOT_THE_WORKFLOWS_FAULT = ("declined", "arguments", "unsupported")
_NO_SUCH_RECORD = ("missing", "ambiguous", "disabled")


class Earning:
    def __init__(self, site: Site, worth: Mapping[str, float]) -> None:
        """`worth` is that of one success, by the basis of its verdict."""
        self._site = site
        self._worth = worth
        self._trust = site.ledger(state.TRUST, Trust)

    def note_sources(self, proposals: Iterable[Proposal]) -> None:
        for proposal in proposals:
            if proposal.workflow and proposal.workflow.kind == "workflow":
                self._add(proposal.workflow, [source for source in proposal.sources if source.proves])
            elif proposal.id not in self._site.stable.workflows:
                self._trust.pop(proposal.id, None)

    def observe(self, run: JudgedRun, related: Iterable[str], at: datetime) -> list[Cause]:
        """As of `at`. `related` are the workflows for its task. Gives why any has lost its trust."""
        memory, site, causes = run.memory, self._site, []
        snapshot = site.canary if memory and memory.arm == "canary" and site.canary else site.stable
        called = (
            (*(stop.workflow for stop in memory.stops), *memory.finished, memory.replayed) if memory else ()
        )
        for id in dict.fromkeys((*called, *(memory.workflows[:1] if memory else ()), *related)):
            workflow = snapshot.workflows.get(id or "")
            if not workflow:
                continue
            if id in called and (fault := self._fault(workflow, run)):
                had_earned = self._trust.get(workflow.id, Trust()).earned(workflow) > 0
                self._trust[workflow.id] = Trust(withdrawn_at=at, withdrawn_for=fault)
                details = {"workflow": workflow.id, "name": workflow.name}
                reason = f"workflow {workflow.id} may no longer run alone: {fault}"
                causes += [
                    Cause("replay_withdrawn", reason, at, runs=(run.id,), details=details)
                ] * had_earned
            elif run.succeeded and self._trust.get(workflow.id, Trust()).earned(workflow) < _ENOUGH:
                self._add(workflow, [source_of(run)] if reproduces(workflow, run) else [])
        return causes

    def retract(self, run_ids: Collection[str]) -> None:
        for id, trust in list(self._trust.items()):
            for record in trust.ways.values():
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
            fingerprint = None if source.basis == "check" else source.fingerprint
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

    def _fault(self, workflow: Workflow, run: JudgedRun) -> str | None:
        memory = run.memory
        record = self._trust.get(workflow.id, Trust()).ways.get(workflow.way, Record())
        if not memory or (memory.version is not None and memory.version < record.since_version):
            return None
        binding = bind(workflow, Ask(run.goal, run.task, run.inputs))
        # A model may call a workflow for any goal, and is then to blame itself.
        if memory.replayed != workflow.id and (not binding or binding.why_not):
            return None
        stops = [stop for stop in memory.stops if stop.workflow == workflow.id]
        if any(not _is_explained(stop, binding or Binding(workflow, {}, None), run) for stop in stops):
            return "an executor stopped in it"
        is_failure = run.verdict.kind == "failure" and run.verdict.basis in ("check", "model")
        return "a replay of it failed its check" if is_failure and not stops else None


def _is_explained(stop: Stop, binding: Binding, run: JudgedRun) -> bool:
    steps = binding.workflow.steps
    step = steps[stop.step] if stop.step < len(steps) else None
    if stop.reason in _NOT_THE_WORKFLOWS_FAULT:
        return True
    if stop.reason == "elsewhere":
        return not began_otherwise(binding.workflow, run)
    if step is None:
        return False
    if _is_from_old_client(run) and _needs_new_client(step):
        return True
    target = step.target
    chosen = (target.name, target.context, step.value if step.action == "select" else None) if target else ()
    values = [binding.arguments.get(name, "") for text in chosen for name in slots.names(text)]
    # If the agent then found the record by itself, it was there.
    used = (
        text
        for one in run.steps
        if not one.workflow
        for text in (one.name, one.context, one.action == "select" and one.value)
    )
    was_there = run.succeeded and any(text and places_of(value, text) for text in used for value in values)
    return stop.reason in _NO_SUCH_RECORD and bool(values) and not was_there


def _is_from_old_client(run: JudgedRun) -> bool:
    return not (
        run.finished_at or (run.memory and run.memory.replayed) or any(step.workflow for step in run.steps)
    )


def _needs_new_client(step: WorkflowStep) -> bool:
    texts = f"{step.target.name} {step.target.context}" if step.target else ""
    has_count = any(map(str.isdigit, " ".join(slots.split(texts)[0])))
    return step.optional or bool(step.needs) or CUT in texts or has_count
