"""Which runs to forget."""

import hashlib
from datetime import datetime
from typing import Self

from pydantic import ConfigDict, Field, model_validator

from awmd.core.model.evidence import JudgedRun, Value
from awmd.core.model.runs import Label, Moment, Name

_ANYONE = ""


class Selector(Value):
    """Runs that meet every condition given. A misspelt one is refused: the rest would select more."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    runs: tuple[Label, ...] = Field((), max_length=10_000)
    user: Label | None = None
    agent: Label | None = Field(None, description="The agent's name.")
    since: Moment | None = None
    until: Moment | None = None
    site: Name | None = Field(None, description="Narrows the other conditions to one site.")

    @model_validator(mode="after")
    def _selects_something(self) -> Self:
        if not (self.runs or self.user or self.agent or self.since or self.until):
            raise ValueError("name a run, a user, an agent or a time range")
        return self


class Forgetting(Value):
    """The record of a selector, kept to drop matching runs that were still on their way. It names nobody."""

    until: datetime
    since: datetime | None = None
    user: str | None = None
    agent: str | None = None
    site: str | None = None

    @classmethod
    def of(cls, selector: Selector, now: datetime) -> Self:
        return cls(
            until=min(selector.until or now, now),
            since=selector.since,
            user=_hashed(selector.user),
            agent=_hashed(selector.agent),
            site=selector.site,
        )

    @property
    def subject(self) -> str:
        """What to look it up by. It covers only runs that have this among their `subjects_of`."""
        return self.user or self.agent or _ANYONE

    def covers(self, run: JudgedRun) -> bool:
        return (
            (self.since or run.at) <= run.at < self.until
            and self.site in (None, run.site)
            and self.user in (None, _hashed(run.user))
            and self.agent in (None, _hashed(run.agent.name))
        )


def subjects_of(run: JudgedRun) -> set[str]:
    return {_ANYONE, *filter(None, (_hashed(run.user), _hashed(run.agent.name)))}


def _hashed(name: str | None) -> str | None:
    return hashlib.sha256(name.encode()).hexdigest() if name else None
