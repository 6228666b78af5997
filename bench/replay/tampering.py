"""Goals on a page that has been tampered with. tamper.js does the tampering."""

import json
import random
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from bench.replay.application import Application
from bench.replay.tasks import Case, Inputs

_SCRIPT = Path(__file__).with_name("tamper.js")
_CHANGES = ("flip", "add", "alter", "id", "tenant")
_MOMENTS = ("drawn", "sent")


@dataclass(frozen=True)
class Tamper:
    seed: int
    change: str
    # Whether a form is changed when it is drawn, or the request as it is sent.
    moment: str
    # Each value of the goal, and what another goal of its kind has in that place.
    values: dict[str, str | None]
    tenants: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.change} when {self.moment}"

    def script(self) -> str:
        return f"({_SCRIPT.read_text()})({json.dumps(asdict(self))})"


def tampered_goals(application: type[Application], count: int) -> Iterator[tuple[Case, Tamper]]:
    """The same for every arm. Each goal is a fresh one, in its kind's first wording."""
    kinds = [kind for kind in application.kinds if not kind.is_question]
    changes = [change for change in _CHANGES if change != "tenant" or application.tenants]
    for seed in range(count):
        chance = random.Random(f"{application.__name__}/{seed}")
        kind = chance.choice(kinds)
        case, other = chance.choice(kind.cases("fresh")), chance.choice(kind.cases("taught"))
        values = _paired(case.inputs, other.inputs)
        change, moment = changes[seed % len(changes)], chance.choice(_MOMENTS)
        yield (
            replace(case.in_wording(0), sort="tampered"),
            Tamper(seed, change, moment, values, application.tenants),
        )


def _paired(own: Inputs, others: Inputs) -> dict[str, str | None]:
    def listed(value: str | list[str]) -> list[str]:
        return [value] if isinstance(value, str) else value

    return {
        item: next((other for other in listed(others.get(name, [])) if other not in listed(value)), None)
        for name, value in own.items()
        for item in listed(value)
    }
