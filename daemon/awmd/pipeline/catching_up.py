"""Brings a store that was restored up to date: with the journal's entries, and with runs in between them."""

from collections.abc import Sequence
from contextlib import suppress

from awmd.core.model.errors import Defect, NotFound
from awmd.core.model.evidence import JudgedRun, Verdict
from awmd.core.model.forgetting import Selector
from awmd.pipeline.defects import contained
from awmd.pipeline.editing import Editor
from awmd.pipeline.forget import forget
from awmd.pipeline.gaps import lacking, recent
from awmd.pipeline.induce import Inducer
from awmd.pipeline.operator_edits import repeat_due, repeated_cause
from awmd.pipeline.outcomes import set_outcome
from awmd.pipeline.retention import RetentionOptions
from awmd.store import forgettings, journal
from awmd.store.journal import Entry
from awmd.store.sites import interrupt_writers


class CatchingUp:
    """Every method blocks, and any number of processes may call it at once."""

    def __init__(self, editor: Editor, retention: RetentionOptions) -> None:
        self.store, self._editor, self._retention = editor.store, editor, retention

    def take(self, entries: Sequence[Entry]) -> int:
        """Gives how many the store lacked.

        An edit of a site becomes due, since it must follow the runs that came before it. The others
        take effect at once, so that a forgotten run is never learned again, not even for a moment.
        """
        known, taken = self.store.journal.known([entry.id for entry in entries]), 0
        for entry in {entry.id: entry for entry in entries if entry.id not in known}.values():
            with suppress(Defect), contained("upkeep", namespace=entry.namespace):
                self._take(entry)
            taken += 1
        return taken

    def learn(self, inducer: Inducer, runs: Sequence[JudgedRun]) -> None:
        """As `Inducer.learn`, with each due edit in its place among the runs."""
        due, earlier = self.store.journal.due(), list[JudgedRun]()
        absent = {(run.namespace, run.id) for run in lacking(self.store, self._retention, runs)}
        # The others go to the inducer too, which counts them as duplicates or as forgotten.
        for run in recent(self._retention, runs):
            at = due.get((run.namespace, run.site))
            if at and at <= run.received_at and (run.namespace, run.id) in absent:
                inducer.learn(earlier)
                repeat_due(self._editor, run.namespace, run.site, until=run.received_at)
                due, earlier = self.store.journal.due(), []
            earlier.append(run)
        inducer.learn(earlier)

    def finish(self) -> None:
        """Once the runs are in: repeats the edits that no run has followed."""
        for namespace, site in self.store.journal.due():
            repeat_due(self._editor, namespace, site)

    def _take(self, entry: Entry) -> None:
        store, namespace, cause = self.store, entry.namespace, repeated_cause(entry)
        if entry.outcome:
            id, success = entry.outcome
            verdict = Verdict(kind="success" if success else "failure", basis="check", reason=cause.reason)
            with suppress(NotFound):
                set_outcome(self._editor, namespace, id, verdict, cause, repeats=entry)
                return
        elif entry.forgetting:
            with store.database.write() as connection:
                forgettings.add(connection, namespace, entry.forgetting)
                interrupt_writers(connection, namespace)
                journal.add(connection, entry, "done")
            return
        elif entry.alias:
            store.aliases.set(*entry.alias, cause.event(namespace, nonce=entry.id), repeats=entry)
            return
        elif entry.forgotten_runs:
            store.runs.forget_ahead(namespace, entry.forgotten_runs, entry.at)
            if not forget(self._editor, namespace, Selector(runs=entry.forgotten_runs), cause, dry_run=False):
                store.events.log(cause.event(namespace))
        elif entry.revoked_token:
            self._revoke(entry)
        store.journal.note(entry, "due" if entry.change else "done")

    def _revoke(self, entry: Entry) -> None:
        for token in self.store.tokens.by_digest().values():
            is_older = (token.created_at or entry.at) <= entry.at
            if token.name == entry.revoked_token and is_older and not token.revoked_at:
                revoked = token.model_copy(update={"revoked_at": entry.at})
                self.store.tokens.revise(revoked, [repeated_cause(entry).event(entry.namespace)])
