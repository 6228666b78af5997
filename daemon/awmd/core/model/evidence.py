"""A run as the judge passes it on: redacted, distilled, and with a verdict."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from awmd.core.model.runs import Agent, MemoryEcho, Target, Usage
from awmd.core.shared.evidence import Evidence, Place

VerdictKind = Literal["success", "failure", "blocked", "unknown"]
# check: the sender's outcome or an operator's. writes: a claim that the run's writes or its last page bear
# out.
# sample: left out of the model's random sample.
Basis = Literal["check", "writes", "rule", "model", "claim", "sample", "none"]
CHECKED = ("check", "writes")


class Value(BaseModel):
    """Immutable, and stored or sent as JSON: a new field needs a default."""

    model_config = ConfigDict(frozen=True)


class Verdict(Value):
    kind: VerdictKind
    basis: Basis
    reason: str
    model: str | None = None
    prompt_version: str | None = None
    # How many runs this verdict stands for in a rate: 1 / the chance that it was sampled.
    weight: float = 1.0


class AnswerPlace(Value):
    """Where on the last page an answer stands: in a line of this role, between `prefix` and `suffix`."""

    role: str
    prefix: str = ""
    suffix: str = ""
    # The line is the `distance`th of its role after the line `below`. Without one, it is found by its text.
    below: str | None = None
    distance: int = Field(1, ge=1, le=100)
    # It is at most so many lines of any role after `below`, or else the page has no answer.
    within: int | None = Field(None, ge=1, le=100)
    # For a cell: a checksum of its table's headings. Under other headings, it may be in another column.
    headings: int | None = None


class PageDigest(Value):
    """As much of a page as learning and drift detection need."""

    title: str = ""
    # (role, name) of each distinct control, in page order.
    controls: tuple[tuple[str, str], ...] = ()
    # False where controls were left out, so that a control's absence proves nothing.
    complete: bool = True
    # Set where the page is not the site at work, but something in front of it.
    wall: Literal["outage", "captcha", "login"] | None = None
    # The index of an earlier page of the run that reads the same, whatever has the focus.
    same_as: int | None = None


class JudgedStep(Value):
    action: str
    target: Target | None = None
    value: str | None = None
    url: str | None = None
    thought: str | None = None
    error: str | None = None
    # An index into the run's `pages`.
    page: int | None = None
    # Whether the URL or the page differed afterwards. None where the run does not show it.
    changed: bool | None = None
    # Whether the target stands in a data row (a table row, an article), so that its name may be data.
    in_row: bool = False
    # Whether the target is a menu or another fold, which the page marks as expanded before or after.
    folds: bool = False
    # Whether other controls on the page have its role and name, as those that every row repeats do.
    has_namesakes: bool = False
    changes_data: bool | None = None
    checked: bool | None = None
    workflow: str | None = None
    column: str | None = None
    # None where its requests were not recorded.
    evidence: Evidence | None = None

    @property
    def role(self) -> str:
        return self.target.role if self.target else ""

    @property
    def name(self) -> str:
        return self.target.name if self.target else ""

    @property
    def context(self) -> str | None:
        return self.target.context if self.target else None


class JudgedRun(Value):
    id: str
    namespace: str
    site: str
    goal: str
    steps: tuple[JudgedStep, ...]
    verdict: Verdict
    # The same for copies of one run under different ids.
    fingerprint: str
    received_at: datetime
    started_at: datetime | None = None
    finished_at: datetime | None = None
    task: str | None = None
    inputs: dict[str, str | tuple[str, ...]] = {}
    final_url: str | None = None
    final_page: int | None = None
    answer: str | None = None
    places: tuple[Place, ...] = ()
    claimed_success: bool | None = None
    memory: MemoryEcho | None = None
    user: str | None = None
    usage: Usage | None = None
    agent: Agent = Agent()
    # Stored apart from the rest, and read back only on request.
    pages: tuple[PageDigest, ...] = ()

    @property
    def succeeded(self) -> bool:
        return self.verdict.kind == "success"

    @property
    def at(self) -> datetime:
        """When it ran. A sender's clock cannot put that in the future."""
        return min(self.started_at or self.received_at, self.received_at)

    def page_at(self, index: int | None) -> PageDigest | None:
        return self.pages[index] if index is not None and 0 <= index < len(self.pages) else None
