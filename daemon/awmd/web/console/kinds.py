"""What the console calls each kind of event, and in which colour."""

from typing import Literal

Mark = Literal["finding", "repair", "rollback", "replay"]

# The events that stand on a site's chart.
MARKS: dict[str, Mark] = {
    "drift": "finding",
    "repaired": "repair",
    "patched": "repair",
    "recovered": "repair",
    "rollback": "rollback",
    "auto_rollback": "rollback",
    "replay_withdrawn": "replay",
    "replay_off": "replay",
    "replay_on": "replay",
}
_TONES = {
    "bad": (
        *("drift", "retired", "failure", "negative lift", "mostly failing", "removed"),
        *("would_roll_back", "replay_withdrawn"),
    ),
    "warn": (
        *("rollback", "auto_rollback", "disable", "reject", "forget", "blocked"),
        *("held for review", "replay_off", "freeze"),
    ),
    "good": (
        *("repaired", "patched", "recovered", "promote", "promoted", "approve"),
        *("success", "added", "returned", "replay_on", "thaw"),
    ),
    "info": ("edit", "add", "import", "policy", "pin", "unpin", "unblock", "outcome", "canary", "revised"),
}
_TONE_OF = {kind: tone for tone, kinds in _TONES.items() for kind in kinds}


def tone(kind: str) -> str:
    return _TONE_OF.get(kind, "plain")


def label(kind: str) -> str:
    return kind.replace("auto_", "automatic ").replace("_", " ")
