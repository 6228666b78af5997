"""Which memory a run is served."""

from awmd.core.model.policy import Policy
from awmd.core.model.runs import Arm
from awmd.core.text.digests import draw


def arm_of(run_id: str | None, policy: Policy, *, has_canary: bool) -> Arm:
    """The same run always gets the same arm. Without an id, its result could not be traced to one."""
    if policy.off:
        return "off"
    if run_id is None:
        return "stable"
    if draw("holdout", run_id) < policy.holdout_share:
        return "holdout"
    return "canary" if has_canary and draw("canary", run_id) < policy.canary_share else "stable"


def share_of_canary(policy: Policy) -> float:
    """Of all runs with an id. Those that are held out are drawn first."""
    return 0 if policy.off else (1 - policy.holdout_share) * policy.canary_share
