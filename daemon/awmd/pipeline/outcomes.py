"""An outcome that arrives after its run was sent."""

from dataclasses import replace

from awmd.core.model.errors import NotFound
from awmd.core.model.evidence import JudgedRun, Verdict
from awmd.core.site.history import Cause
from awmd.pipeline.editing import Editor
from awmd.store import journal
from awmd.store import runs as stored_runs
from awmd.store.journal import Entry


def set_outcome(
    editor: Editor, namespace: str, run_id: str, verdict: Verdict, cause: Cause, repeats: Entry | None = None
) -> JudgedRun | None:
    """Overrides the run's verdict. If the run has not come yet, keeps the verdict and gives None.

    `repeats` is the journal's entry for this outcome, where the store had lost it.
    """
    store = editor.store
    entry = repeats or Entry.of(namespace, cause, outcome=(run_id, verdict.kind == "success"))
    state: journal.State = "done" if repeats else "unpublished"
    with store.database.write() as connection:
        if store.runs.hold_verdict(connection, namespace, run_id, verdict, cause.at):
            journal.add(connection, entry, state)
            return None
    gone = NotFound(f"the run {run_id!r} has expired or was forgotten")
    known = store.runs.find(namespace, run_id)
    if not known:
        raise gone
    with editor.edit(namespace, known.site) as edit:
        # Again under the lock: another outcome may have come in between.
        old = stored_runs.read(edit.connection, namespace, [run_id], with_pages=True).get(run_id)
        if not old:
            raise gone
        new = old.model_copy(update={"verdict": verdict})
        stored_runs.revise(edit.connection, new)
        journal.add(edit.connection, entry, state)
        if (old.verdict.kind, old.verdict.basis) != (verdict.kind, verdict.basis):
            cause = replace(cause, runs=(run_id,), details={"was": old.verdict.kind, "is": verdict.kind})
            edit.learner.rejudge(old, new, cause)
            if not edit.site.new_events:
                edit.site.log(cause)
    return new.model_copy(update={"pages": ()})
