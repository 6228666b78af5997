"""What the prober remembers of a workflow: when it looked, and in spite of what it found each target."""

import hashlib
from datetime import datetime
from typing import Self

from awmd.browser.limits import Limits
from awmd.browser.sightings import OF_A_RECORD, Walk
from awmd.core.model.evidence import Value
from awmd.core.model.policy import Policy
from awmd.core.model.workflows import Workflow

_MAX_DOUBTS = 50


def limits_of(policy: Policy) -> Limits:
    return Limits.of(policy.probe_origins, policy.test_copy)


class Probed(Value):
    """Holds hashes only, so that `forget` has nothing to find here."""

    at: datetime | None = None
    # The steps and the limits of that probe.
    setting: str = ""
    # By step: the doubts under which its target has been found, and which so do not explain a miss.
    harmless: dict[str, frozenset[str]] = {}  # noqa: RUF012

    def is_due(self, workflow: Workflow, limits: Limits, stale_before: datetime) -> bool:
        return not self.at or self.at <= stale_before or self.setting != _setting(workflow, limits)

    def missing_steps(self, workflow: Workflow, walk: Walk) -> set[int]:
        """The steps whose target was not there, with nothing but a change of the site to explain it."""
        return {
            seen.step
            for seen in walk.sightings
            if seen.is_absent and _hashes(seen.doubts) <= self.harmless.get(_key(workflow, seen.step), set())
        }

    def after(self, workflow: Workflow, limits: Limits, walk: Walk, now: datetime) -> Self:
        keys = [_key(workflow, index) for index in range(len(workflow.steps))]
        harmless = {key: self.harmless[key] for key in keys if key in self.harmless}
        for seen in walk.sightings:
            if seen.found and seen.doubts:
                doubts = _hashes(seen.doubts - {OF_A_RECORD}) | harmless.get(keys[seen.step], set())
                harmless[keys[seen.step]] = frozenset(sorted(doubts)[:_MAX_DOUBTS])
        return type(self)(at=now, setting=_setting(workflow, limits), harmless=harmless)


def _hash(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


def _hashes(doubts: frozenset[str]) -> frozenset[str]:
    return frozenset(map(_hash, doubts))


def _key(workflow: Workflow, index: int) -> str:
    step = workflow.steps[index]
    return _hash(index, step.action, step.target and (step.target.role, step.target.name))


def _setting(workflow: Workflow, limits: Limits) -> str:
    keys = [_key(workflow, index) for index in range(len(workflow.steps))]
    return _hash(keys, workflow.start_url, limits.origins, limits.test_copy)
