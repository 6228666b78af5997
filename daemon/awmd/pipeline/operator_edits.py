"""An operator's edit of a site goes into the journal, and is repeated on a store that has lost it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime

from awmd.core.admission.blocks import Block, blocks_of
from awmd.core.matching.steps import step_key
from awmd.core.model.errors import Defect
from awmd.core.model.policy import Policy
from awmd.core.model.workflows import Workflow
from awmd.core.site import state
from awmd.core.site.history import Cause, Changes
from awmd.core.site.ledger import Ledger
from awmd.core.site.site import Site
from awmd.core.site.trust import SwitchedOff
from awmd.pipeline import curation, forget, rollback
from awmd.pipeline.defects import contained
from awmd.pipeline.editing import Edit, Editor
from awmd.store import journal, revisions
from awmd.store import runs as stored_runs
from awmd.store.journal import Entry, SiteChange


@contextmanager
def operator_edit(editor: Editor, namespace: str, name: str, *, create: bool = False) -> Iterator[Edit]:
    """As `Editor.edit`."""
    # Or an older edit would be repeated over this one.
    repeat_due(editor, namespace, name)
    with editor.edit(namespace, name, create=create) as edit:
        site = edit.site
        blocks, switches, policy = dict(blocks_of(site)), dict(_switches(site)), site.policy
        yield edit
        if site.new_events and (change := _change(edit, blocks, switches, policy)) != SiteChange():
            why = site.new_events[0].model_dump(include={"kind", "reason", "actor", "at"})
            journal.add(edit.connection, Entry(namespace=namespace, site=name, change=change, **why))


def repeat_due(editor: Editor, namespace: str, name: str, until: datetime | None = None) -> None:
    """Repeats the site's due edits in order, up to that time. Any number of processes may call it at once."""
    entries = editor.store.journal
    while (entry := entries.next_due(namespace, name)) and entry.at <= (until or entry.at):
        try:
            with (
                contained("upkeep", namespace=namespace, site=name),
                editor.edit(namespace, name, create=True) as edit,
            ):
                if journal.mark_done(edit.connection, [entry.id]) and entry.change:
                    _repeat(edit, entry.change, repeated_cause(entry))
        except Defect:  # It has been logged and counted, and must not hold up a rollback or the site's runs.
            entries.mark_done([entry.id])


def repeated_cause(entry: Entry) -> Cause:
    return Cause(entry.kind, f"{entry.reason} (repeated after a restore)", datetime.now(UTC), entry.actor)


def _change(
    edit: Edit, blocks: Mapping[str, Block], switches: Mapping[str, SwitchedOff], policy: Policy
) -> SiteChange:
    """From those, as they were before the edit."""
    site, now_blocked, now_off = edit.site, blocks_of(edit.site), _switches(edit.site)
    served = edit.stable_before.changes_to(site.stable.workflows)
    blocked = tuple(block for revision, block in now_blocked.items() if block != blocks.get(revision))
    named = {one.revision for one in (*served.values(), *(block.workflow for block in blocked)) if one}
    stored = revisions.sources(edit.connection, edit.site_id, named)
    old_policy = policy.model_dump(mode="json")
    return SiteChange(
        served=served,
        ends_canary=bool(edit.canary_before and not site.canary),
        blocked=blocked,
        unblocked=tuple(revision for revision in blocks if revision not in now_blocked),
        sources={one: tuple({*stored[one], *site.new_sources.get(one, ())}) for one in named},
        policy={
            key: new for key, new in site.policy.model_dump(mode="json").items() if new != old_policy[key]
        },
        replay_off={
            key: now_off.get(key) for key in {*switches, *now_off} if now_off.get(key) != switches.get(key)
        },
    )


def _repeat(edit: Edit, change: SiteChange, cause: Cause) -> None:
    site, blocks, switches = edit.site, blocks_of(edit.site), _switches(edit.site)
    change = _as_runs_stand(edit, change)
    for revision in change.unblocked:
        blocks.pop(revision, None)
    blocks.update({block.workflow.revision: block for block in change.blocked})
    for key, switch in change.replay_off.items():
        if switch:
            switches[key] = switch
        else:
            switches.pop(key, None)
    site.policy = Policy.model_validate(site.policy.model_dump() | change.policy)
    served = {**_under_other_ids(site, change), **change.served}
    rollback.drop_withdrawals(site, filter(None, served.values()))
    if change.ends_canary and site.canary:
        site.restore(site.stable.with_changes(served), cause)
    else:
        site.publish(served, cause)
    curation.take_out_of_canary(site, cause)
    if not site.new_events:
        site.log(cause)
    if change.unblocked or change.policy:
        rollback.reconsider(edit, cause)


def _as_runs_stand(edit: Edit, change: SiteChange) -> SiteChange:
    """A run that has since been forgotten, or judged to have failed, must not come back with the edit."""
    namespace, replacements = edit.site.namespace, dict[str, Workflow | None]()
    for workflow in filter(None, (*change.served.values(), *(block.workflow for block in change.blocked))):
        sources = set(change.sources.get(workflow.revision, ()))
        states = stored_runs.states(edit.connection, namespace, sources)
        gone = {id for id in states if states[id] == "forgotten"}
        if (
            workflow is change.served.get(workflow.id)
            and workflow.kind == "workflow"
            and not workflow.curated
        ):
            runs = stored_runs.read(edit.connection, namespace, sources).values()
            gone.update(run.id for run in runs if not run.succeeded)
        if gone:
            replacements[workflow.revision] = forget.rebuilt(edit, workflow, sources - gone)
        if left := replacements.get(workflow.revision, workflow):
            edit.site.credit(left, sources - gone)
    return change.rewritten(replacements)


def _under_other_ids(site: Site, change: SiteChange) -> Changes:
    """Where the runs came in another order, what was taken out may have been learned under another id."""
    lost = (block.workflow for block in change.blocked if block.whole)
    ways = {tuple(map(step_key, one.steps)) for one in lost if one.id not in site.stable.workflows}
    return {
        id: None
        for id, one in site.stable.workflows.items()
        if ways and tuple(map(step_key, one.steps)) in ways
    }


def _switches(site: Site) -> Ledger[SwitchedOff]:
    return site.ledger(state.REPLAY_OFF, SwitchedOff)
