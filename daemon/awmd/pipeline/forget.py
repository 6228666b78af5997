"""Erases runs and what rests on them alone: the one exception to immutable versions."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import closing, suppress
from dataclasses import replace

from pydantic import BaseModel
from sqlalchemy import Connection

from awmd.core.admission.blocks import blocks_of
from awmd.core.admission.own_hosts import hosts_visited
from awmd.core.authoring.authoring import AuthoringOptions
from awmd.core.induction import Induction
from awmd.core.matching.steps import similarity, step_key
from awmd.core.matching.wordings import fixed_words
from awmd.core.model.errors import NotFound
from awmd.core.model.evidence import JudgedRun, VerdictKind
from awmd.core.model.forgetting import Forgetting, Selector
from awmd.core.model.policy import Policy
from awmd.core.model.proposals import Proposal
from awmd.core.model.workflows import UNNAMED, Workflow
from awmd.core.site import tally
from awmd.core.site.history import Cause, Snapshot, same
from awmd.core.site.merges import merges_of, task_id
from awmd.core.site.site import Site
from awmd.pipeline.editing import Edit, Editor
from awmd.store import events, forgettings, journal, revisions
from awmd.store import runs as stored_runs
from awmd.store.database import in_chunks
from awmd.store.sites import interrupt_writers

_STILL_THE_SAME_ROUTINE = 0.5


class Forgotten(BaseModel):
    site: str
    runs: int
    # Ids of served workflows that left service, and of those that were rebuilt from their other runs.
    workflows_removed: list[str] = []
    workflows_rebuilt: list[str] = []
    revisions_erased: int = 0


class _DryRun(Exception):
    """Rolls the transaction back."""


def forget(
    editor: Editor, namespace: str, selector: Selector, cause: Cause, *, dry_run: bool
) -> list[Forgotten]:
    """One transaction for each site. If it is interrupted, calling it again finishes the work."""
    store = editor.store
    with store.database.read() as connection:
        states = stored_runs.states(connection, namespace, selector.runs)
    expired = [id for id, state in states.items() if state == "expired"]
    if unknown := [id for id in selector.runs if states.get(id, "awaited") == "awaited"]:
        raise NotFound(f"there is no run {unknown[0]!r} in the namespace {namespace!r}")
    if not (selector.runs or dry_run):
        with store.database.write() as connection:
            forgettings.add(connection, namespace, forgetting := Forgetting.of(selector, cause.at))
            journal.add(connection, journal.Entry.of(namespace, cause, forgetting=forgetting))
            interrupt_writers(connection, namespace)
    if expired and not dry_run:
        # Nothing of them is left, but their ids would be dropped in time.
        with store.database.write() as connection:
            _erase(connection, namespace, expired, cause)
    results = []
    for name, verdicts in sorted(store.runs.select(namespace, selector).items()):
        with suppress(_DryRun), editor.edit(namespace, name) as edit:
            results.append(_forget_on_site(edit, editor, verdicts, cause))
            if dry_run:
                raise _DryRun
    store.database.flush_erased()
    return results


def _forget_on_site(
    edit: Edit, editor: Editor, verdicts: Mapping[str, VerdictKind], cause: Cause
) -> Forgotten:
    site, learner, served = edit.site, edit.learner, edit.site.stable
    states = stored_runs.states(edit.connection, site.namespace, verdicts)
    run_ids = {id for id, state in states.items() if state != "forgotten"}
    for id in run_ids:
        tally.recount(site, verdicts[id], None)
    hosts = _hosts_of(edit, run_ids)
    _erase(edit.connection, site.namespace, run_ids, cause)
    affected = learner.retract(run_ids)
    learner.hosts.erase({host for host in hosts & learner.hosts.noted if not _is_still_visited(edit, host)})
    learner.admission.erase(run_ids, hosts)

    tainted = _tainted(edit, run_ids)
    replacements = {revision: _replacement(edit, old, run_ids) for revision, old in tainted.items()}
    revisions.rewrite(editor.store.database, edit.connection, edit.site_id, replacements)
    journal.rewrite(edit.connection, site.namespace, site.name, replacements)
    editor.store.sites.note_erasure(edit.connection, edit.site_id)
    _rewrite_in_memory(site, replacements)
    _rewrite_blocks(edit, replacements)
    _rewrite_orphans(edit, affected)
    erased = [old for revision, old in tainted.items() if not same(old, replacements[revision])]
    workflow_ids = {workflow.id for workflow in tainted.values()}.union(affected)
    learner.erase(run_ids, workflow_ids)
    events.erase_details(edit.connection, site.namespace, site.name, workflow_ids)
    events.erase_findings(edit.connection, site.namespace, site.name, run_ids)

    cause = replace(cause, details={"runs": len(run_ids), "revisions": len(erased)})
    site.publish(learner.admission.take_unsupported(affected), cause)
    if served.workflows.keys() - site.stable.workflows.keys():
        # A later revision may have been waiting behind one that is now gone.
        learner.admission.reconsider()
    learner.release(cause)
    changes = served.changes_to(site.stable.workflows)
    if changes and site.stable.version == served.version:
        site.restore(site.stable.workflows, cause)
    elif all(event.kind != cause.kind for event in site.new_events):
        site.log(cause)
    return Forgotten(
        site=site.name,
        runs=len(run_ids),
        workflows_removed=sorted(id for id, workflow in changes.items() if not workflow),
        workflows_rebuilt=sorted(id for id, workflow in changes.items() if workflow),
        revisions_erased=len(erased),
    )


def _erase(connection: Connection, namespace: str, run_ids: Collection[str], cause: Cause) -> None:
    stored_runs.erase(connection, namespace, run_ids, "forgotten")
    for chunk in in_chunks(sorted(run_ids)):
        journal.add(connection, journal.Entry.of(namespace, cause, forgotten_runs=chunk))


def _hosts_of(edit: Edit, run_ids: set[str]) -> set[str]:
    return {
        host
        for chunk in in_chunks(list(run_ids))
        for run in stored_runs.read(edit.connection, edit.site.namespace, chunk).values()
        for host in hosts_visited(run)
    }


def _is_still_visited(edit: Edit, host: str) -> bool:
    with closing(stored_runs.containing(edit.connection, edit.site_id, host)) as runs:
        return any(host in hosts_visited(run) for run in runs)


def _tainted(edit: Edit, run_ids: set[str]) -> dict[str, Workflow]:
    """The revisions that these runs helped to shape. A rejected one stands only in its block."""
    wanted = revisions.resting_on(edit.connection, edit.site_id, run_ids)
    blocked = {
        revision: entry.workflow for revision, entry in blocks_of(edit.site).items() if revision in wanted
    }
    return blocked | revisions.read(edit.connection, edit.site_id, wanted)


def _replacement(edit: Edit, old: Workflow, forgotten: set[str]) -> Workflow | None:
    """What the revision would have been without the forgotten runs, credited to the runs that remain."""
    candidate = edit.learner.admission.candidates.get(old.id)
    is_mined_anew = edit.learner.induction.knows(old.id)
    if candidate and is_mined_anew and same(candidate.workflow, old.revised(pinned=False)):
        edit.site.credit(old, (source.run for source in candidate.sources))
        return old
    sources = revisions.sources(edit.connection, edit.site_id, [old.revision])[old.revision]
    remaining = set(sources) - forgotten
    if new := rebuilt(edit, old, remaining):
        edit.site.credit(new, {*remaining, *edit.site.new_sources.get(new.revision, ())})
    return new


def rebuilt(edit: Edit, old: Workflow, remaining: Collection[str]) -> Workflow | None:
    """What these of its runs alone would have made of it."""
    is_edited = old.origin in ("operator", "import")
    if is_edited and not (old.cases and remaining):
        return old if remaining else None
    runs = stored_runs.read(edit.connection, edit.site.namespace, remaining, with_pages=True).values()
    again = _induced_again(old, runs, edit.site.policy, edit.learner.options)
    return _with_cases_still_taught(old, again) if is_edited else again


def _induced_again(
    old: Workflow, runs: Iterable[JudgedRun], policy: Policy, options: AuthoringOptions
) -> Workflow | None:
    induction = Induction(Site("", "", policy=policy), options.model_copy(update={"model": None}))
    proposed = {
        proposal.id: proposal.workflow
        for run in sorted(runs, key=lambda run: (run.received_at, run.id))
        for proposal in induction.learn(run)
    }
    # What is left may be one user's alone, and is then not for everyone.
    alike = [one for one in proposed.values() if one and one.kind == old.kind and _may_stand_in(one, old)]
    best = max(alike, key=lambda workflow: similarity(old.steps, workflow.steps), default=None)
    # The ways of a task with a contract need not be alike.
    if not best or (not best.has_contract and similarity(old.steps, best.steps) < _STILL_THE_SAME_ROUTINE):
        return None
    return best.revised(id=old.id, pinned=old.pinned)


def _may_stand_in(new: Workflow, old: Workflow) -> bool:
    return new.owner == old.owner or (old.owner is None and new.owner == UNNAMED)


def _with_cases_still_taught(edited: Workflow, again: Workflow | None) -> Workflow:
    """An operator's steps and goals stay. Other ways and users' own cases need a remaining run."""
    taught = again.cases if again else ()
    wordings = {(case.owner, fixed_words(goal)) for case in taught for goal in case.goals}
    routes = {tuple(map(step_key, way.steps)) for case in taught for way in case.ways}
    cases = []
    for case in edited.cases:
        goals = tuple(
            goal
            for goal in case.goals
            if (case.owner == edited.owner and goal not in case.untold)
            or (case.owner, fixed_words(goal)) in wordings
        )
        ways = tuple(
            way for way in case.ways if way.steps == edited.steps or tuple(map(step_key, way.steps)) in routes
        )
        if ways and (goals or case is edited.cases[0]):
            untold = tuple(goal for goal in case.untold if goal in goals)
            cases.append(case.model_copy(update={"goals": goals, "untold": untold, "ways": ways}))
    known = {goal for case in cases for goal in case.goals}
    return edited.revised(cases=tuple(cases), goals=tuple(goal for goal in edited.goals if goal in known))


def _rewrite_orphans(edit: Edit, affected: Iterable[str]) -> None:
    """What an earlier miner proposed is not mined anew, so it becomes whatever is now served in its place."""
    learner = edit.learner
    for id in affected:
        if (candidate := learner.admission.candidates.get(id)) and not learner.induction.knows(id):
            served = edit.site.stable.workflows.get(id)
            learned = served if served and candidate.workflow and not served.curated else None
            learner.admission.propose([Proposal(id=id, workflow=learned, sources=candidate.sources)])


def _rewrite_in_memory(site: Site, replacements: Mapping[str, Workflow | None]) -> None:
    def rewritten(snapshot: Snapshot) -> Snapshot:
        changes = {
            id: replacements[workflow.revision]
            for id, workflow in snapshot.workflows.items()
            if workflow.revision in replacements
        }
        return Snapshot(snapshot.version, snapshot.with_changes(changes))

    site.head, site.stable = rewritten(site.head), rewritten(site.stable)
    site.canary = site.canary and rewritten(site.canary)


def _rewrite_blocks(edit: Edit, replacements: Mapping[str, Workflow | None]) -> None:
    """A task that an operator took out stays out, for as long as other runs teach it."""
    blocks = blocks_of(edit.site)
    lifted = {revision: blocks.pop(revision) for revision in replacements if revision in blocks}
    for revision, entry in lifted.items():
        new = replacements[revision]
        if not new and entry.whole and not entry.automatic:
            new = _still_learned(edit, entry.workflow.id)
        if new:
            blocks[new.revision] = entry.model_copy(update={"workflow": new})


def _still_learned(edit: Edit, id: str) -> Workflow | None:
    """What the remaining runs teach of a task that is out of service, credited to them."""
    id = task_id(merges_of(edit.site), id)
    candidate = edit.learner.admission.candidates.get(id)
    if not (candidate and candidate.workflow and edit.learner.induction.knows(id)):
        return None
    if id in edit.site.stable.workflows:
        return None
    edit.site.credit(candidate.workflow, (source.run for source in candidate.sources))
    return candidate.workflow
