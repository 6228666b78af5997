"""What a change has done, in words. They are read from the site afterwards, and never assumed."""

from collections.abc import Iterable
from typing import Literal, get_args

from awmd.core.model.policy import Policy
from awmd.core.model.workflows import Workflow
from awmd.core.retrieval.arms import share_of_canary
from awmd.core.site.history import Snapshot, same
from awmd.core.site.site import Site
from awmd.core.site.state import TRUST
from awmd.core.site.trust import Trust
from awmd.formats.amounts import percent
from awmd.pipeline.editing import Edit

Verb = Literal["adds", "revises", "removes"]

_MOST_NAMES = 3
_NAME_CHARS = 60


def on_service(edit: Edit, *, waits_for_thaw: bool = False, policy_before: Policy | None = None) -> str:
    """What agents get now that they did not before. `waits_for_thaw` is for what only learning releases."""
    site, canary_before = edit.site, edit.canary_before
    said = _on_arms(policy_before, site) if policy_before else []
    if changes := _changes(edit.stable_before, site.stable):
        said.append(f"Version {site.stable.version} {changes}.")
    was_on_trial = canary_before and _changes(edit.stable_before, canary_before)
    if site.canary and (on_trial := _changes(site.stable, site.canary)) and on_trial != was_on_trial:
        said.append(f"The canary, version {site.canary.version}, {on_trial}.")
    if canary_before and not site.canary and site.stable.version != canary_before.version:
        said.append(f"The canary, version {canary_before.version}, has ended.")
    elif canary_before and not site.canary:
        said += ["That was the canary, which everyone now gets."] * bool(policy_before)
    said += _on_replay(edit)
    said = said or ["What is served is the same."]
    if waits_for_thaw and site.policy.frozen:
        said.append("The site is frozen, so what has been learned waits until it thaws.")
    return " ".join(said)


def named(workflows: Iterable[Workflow]) -> str:
    names = sorted(
        one.name if len(one.name) <= _NAME_CHARS else f"{one.name[:_NAME_CHARS]}…" for one in workflows
    )
    more = len(names) - _MOST_NAMES
    return ", ".join(names[:_MOST_NAMES]) + (f" and {more:,} more" if more > 0 else "")


def verb_for(old: Workflow | None, new: Workflow | None) -> Verb | None:
    if same(old, new):
        return None
    return "revises" if old and new else "adds" if new else "removes"


def _on_arms(old: Policy, site: Site) -> list[str]:
    """Which runs get which memory."""
    new, said = site.policy, []
    if old.off != new.off:
        said.append("Memory is off: agents are served nothing." if new.off else "Memory is served again.")
    when = "Once memory is on, " if new.off else "From now on, "
    if old.holdout_share != new.holdout_share:
        held_out = f"{percent(new.holdout_share)} of runs are" if new.holdout_share else "no run is"
        said.append(f"{when}{held_out} held out, and served no memory.")
    was, now = (share_of_canary(one.model_copy(update={"off": False})) for one in (old, new))
    if old.canary_share != new.canary_share or (site.canary and was != now):
        canary = f"the canary, version {site.canary.version}," if site.canary else "any canary"
        said.append(f"{when}{canary} is served to {percent(now)} of runs.")
    return said


def _on_replay(edit: Edit) -> list[str]:
    """Successes count only for the contract that they taught, by whatever steps."""
    earning, now = edit.site.ledger(TRUST, Trust), edit.site.stable.workflows
    reset = [
        now[id]
        for id, was in edit.stable_before.workflows.items()
        if _has_contract(was) and id in now and now[id].way != was.way and (trust := earning.get(id))
        if trust.earned(was) and not trust.earned(now[id])
    ]
    groups = (
        ("With another contract", [one for one in reset if _has_contract(one)]),
        ("With no contract", [one for one in reset if not _has_contract(one)]),
    )
    return [
        f"{why}, what {named(some)} had earned towards replay is back at 0." for why, some in groups if some
    ]


def _has_contract(workflow: Workflow) -> bool:
    return any(case.contract for case in workflow.cases)


def _changes(old: Snapshot, new: Snapshot) -> str:
    kinds: dict[Verb | None, list[Workflow]] = {verb: [] for verb in get_args(Verb)}
    for id, one in old.changes_to(new.workflows).items():
        kinds[verb_for(old.workflows.get(id), one)].append(one or old.workflows[id])
    return "; ".join(f"{verb} {named(workflows)}" for verb, workflows in kinds.items() if workflows)
