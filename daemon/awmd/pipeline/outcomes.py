"""An outcome that arrives after its run was sent."""

from dataclasses import replace

from awmd.core.model.errors import NotFound
from awmd.core.model.evidence import JudgedRun, Verdict
from awmd.core.site.history import Cause
from awmd.pipeline.editing import Editor
from awmd.store import runs as stored_runs


def set_outcome(
    editor: Editor, namespace: str, run_id: str, verdict: Verdict, cause: Cause
) -> JudgedRun | None:
    """Overrides the run's verdict. If the run has not come yet, keeps the verdict and gives None."""
    store = editor.store
    if store.runs.hold_verdict(namespace, run_id, verdict, cause.at):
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
        if (old.verdict.kind, old.verdict.basis) != (verdict.kind, verdict.basis):
            cause = replace(cause, runs=(run_id,), details={"was": old.verdict.kind, "is": verdict.kind})
            edit.learner.rejudge(old, new, cause)
            if not edit.site.new_events:
                edit.site.log(cause)
    return new.model_copy(update={"pages": ()})
