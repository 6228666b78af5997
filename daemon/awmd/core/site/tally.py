"""Counts a site's runs, and says why a site is not learning."""

from pydantic import BaseModel

from awmd.core.model.evidence import CHECKED, JudgedRun, VerdictKind
from awmd.core.site import state
from awmd.core.site.site import Site

_RECENT = 100
_RUNS_BEFORE_CONCERN = 20


class RunsThatTaughtNothing(BaseModel):
    """The runs since the last one that could teach, by why they could not."""

    causes: dict[str, int] = {}


def count(site: Site, run: JudgedRun) -> None:
    summary = site.summary
    recount(site, None, run.verdict.kind)
    summary.steps += len(run.steps)
    summary.recent = (summary.recent + run.verdict.kind[0])[-_RECENT:]


def recount(site: Site, old: VerdictKind | None, new: VerdictKind | None) -> None:
    verdicts = site.summary.verdicts
    if old:
        verdicts[old] = verdicts.get(old, 0) - 1
    if new:
        verdicts[new] = verdicts.get(new, 0) + 1
    if old and new:
        # A run's place among the latest is not kept, and a rate does not depend on it.
        site.summary.recent = new[0].join(site.summary.recent.rsplit(old[0], 1))


def explain_no_learning(site: Site, run: JudgedRun) -> None:
    """Call it once the run has been learned from."""
    if run.verdict.basis == "sample":
        return
    ledger = site.ledger(state.NOT_LEARNING, RunsThatTaughtNothing)
    cause = _why_it_taught_nothing(site, run)
    if cause is None:
        ledger.pop("runs", None)
        site.summary.not_learning = None
        return
    causes = ledger.get("runs", RunsThatTaughtNothing()).causes
    causes[cause] = causes.get(cause, 0) + 1
    ledger["runs"] = RunsThatTaughtNothing(causes=causes)
    if not site.stable.workflows or sum(causes.values()) >= _RUNS_BEFORE_CONCERN:
        site.summary.not_learning = max(causes, key=causes.__getitem__)


def _why_it_taught_nothing(site: Site, run: JudgedRun) -> str | None:
    kind, basis = run.verdict.kind, run.verdict.basis
    if kind == "failure":
        return "its runs fail"
    if kind == "blocked":
        return "its runs are blocked by a CAPTCHA, a login wall or an outage"
    if kind == "unknown":
        return (
            "the model cannot tell whether its runs succeed"
            if basis == "model"
            else "no outcomes and no model"
        )
    if site.stable.workflows:
        return None
    if site.summary.held:
        return "what it has learned is held for review"
    if site.policy.frozen:
        return "it is frozen"
    if len(run.steps) < 2:
        return "its successful runs have fewer than two steps"
    if basis in CHECKED:
        return "its successful runs hold no routine that may be served"
    if basis == "claim":
        return (
            "no outcomes and no model: agents' claims count only once several independent runs agree,"
            " and an outcome sent without the scope `vouch` is a claim"
        )
    return "the model's verdicts count only once several independent runs agree"
