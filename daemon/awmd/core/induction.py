"""All that turns runs into proposals: tasks or the paper's rule, dead ends, and the model's words."""

from collections.abc import Callable, Collection, Iterable
from datetime import UTC, datetime

from awmd.core.authoring.authoring import Authoring, AuthoringOptions
from awmd.core.model.evidence import JudgedRun
from awmd.core.model.proposals import Proposal
from awmd.core.site import state
from awmd.core.site.candidates import candidates_of
from awmd.core.site.site import Site
from awmd.core.tasks.pitfalls import Pitfalls
from awmd.core.tasks.sharing import Sharing
from awmd.core.tasks.tasks import Advice, Tasks
from awmd.core.tasks.whole_runs import WholeRuns


class Induction:
    """Changes only derived state and the model's. What it proposes is for admission to decide."""

    def __init__(
        self,
        site: Site,
        options: AuthoringOptions,
        advice: Advice = Advice(),  # noqa: B008
        is_used: Callable[[str, str], bool] = lambda role, name: False,
    ) -> None:
        """`is_used` says whether a way has a control of this role and name."""
        self.tasks = Tasks(site, options, advice)
        self.authoring = Authoring(site, options, advice, self.tasks.inputs)
        self._site, self._options = site, options
        self._pitfalls = Pitfalls(site, is_used)
        self._whole_runs = WholeRuns(site, options.max_workflows)
        self._sharing = site.ledger(state.SHARING, Sharing)

    def knows(self, id: str) -> bool:
        return any(one.knows(id) for one in (self.tasks, self._pitfalls, self._whole_runs, self.authoring))

    def lacking(self, ids: Iterable[str]) -> list[str]:
        """Those that it does not know. Nearly all are tasks, which are ruled out at once."""
        return [id for id in self.tasks.lacking(ids) if not self.knows(id)]

    def learn(self, run: JudgedRun) -> list[Proposal]:
        if self._options.induction == "rule":
            return self._whole_runs.learn(run)
        if run.succeeded:
            return [
                *self._pitfalls.note_success(run),
                *self._finished(self.tasks.learn(run), run.received_at),
            ]
        # With no task yet, or while the site is changing, a control that no task uses may be the right one.
        may_blame = run.verdict.kind == "failure" and self.tasks.has_any and not self._site.summary.broken
        return self._pitfalls.note_failure(run) if may_blame else []

    def revise(self, ids: Iterable[str], at: datetime | None = None) -> list[Proposal]:
        return self._finished(self.tasks.revise(dict.fromkeys(ids)), at)

    def follow_policy(self, now: datetime) -> list[Proposal]:
        """After an operator has changed what is everyone's."""
        sharing = Sharing.of(self._site.policy)
        if sharing == self._sharing.get("site", Sharing()):
            return []
        self._sharing["site"] = sharing
        return self.revise(self.tasks.ids(), now)

    def retract(self, run_ids: Collection[str]) -> list[Proposal]:
        """Afterwards no derived state quotes these runs. An orphan is left with its other sources."""
        orphans = [
            Proposal(
                id=id, workflow=one.workflow, sources=tuple(s for s in one.sources if s.run not in run_ids)
            )
            for id, one in candidates_of(self._site).items()
            if any(source.run in run_ids for source in one.sources) and not self.knows(id)
        ]
        withdrawn, noted = self.authoring.retract(run_ids)
        tasks = {one.id: one for one in (*self.tasks.retract(run_ids), *self.tasks.revise(noted))}
        return [
            *(one if one.sources else Proposal(id=one.id, workflow=None) for one in orphans),
            *withdrawn,
            *self._pitfalls.retract(run_ids),
            *self._whole_runs.retract(run_ids),
            *self._finished(tasks.values(), _LONG_AGO),
        ]

    def _finished(self, proposals: Iterable[Proposal], at: datetime | None) -> list[Proposal]:
        return self.authoring.finished({one.id: one for one in proposals}.values(), at)


# What the model has to describe again is due at once.
_LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)
