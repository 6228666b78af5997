"""A workflow, and the evidence that it rests on."""

import hashlib
from functools import cached_property
from typing import Any, Literal, Self

from awmd.core.model.evidence import Basis, Value
from awmd.core.model.runs import Target
from awmd.core.text import slots

Origin = Literal["mined", "rule", "model", "operator", "import"]


class WorkflowStep(Value):
    """`value`, `url` and the target's name and context are text with slots."""

    action: str
    target: Target | None = None
    value: str | None = None
    # The page on which the step is taken: a path, or a whole URL on another host than the first step's.
    url: str | None = None
    reasoning: str | None = None

    @property
    def parameters(self) -> list[str]:
        texts = (self.target.name, self.target.context, self.value) if self.target else (self.value,)
        return [name for text in texts for name in slots.names(text)]


class Workflow(Value):
    """One revision of a workflow. The id is stable, and `revision` is a hash of the content."""

    id: str
    # A pitfall is a dead end. It is versioned like a workflow, and served apart, as a warning.
    kind: Literal["workflow", "pitfall"] = "workflow"
    name: str
    description: str
    start_url: str | None = None
    steps: tuple[WorkflowStep, ...]
    # Goals that it has served, as text with slots. Retrieval ranks and reads arguments by them.
    goals: tuple[str, ...] = ()
    # The ids of the shorter workflows that it is built from.
    uses: tuple[str, ...] = ()
    # A stretch that longer workflows share, and that no whole run was. Its goals are theirs.
    is_part: bool = False
    origin: Origin = "mined"
    # Not even drift takes a pinned workflow out of service.
    pinned: bool = False

    @property
    def curated(self) -> bool:
        """An operator put it there, so learning never overwrites it."""
        return self.pinned or self.origin in ("operator", "import")

    @cached_property
    def revision(self) -> str:
        return hashlib.sha256(self.model_dump_json(exclude_defaults=True).encode()).hexdigest()[:16]

    @property
    def parameters(self) -> list[str]:
        return list(dict.fromkeys(name for step in self.steps for name in step.parameters))

    def revised(self, **changes: Any) -> Self:
        """Use this and not `model_copy`, which would carry the cached revision over."""
        return type(self)(**{name: getattr(self, name) for name in type(self).model_fields} | changes)


class Source(Value):
    """A run that supports a workflow."""

    run: str
    fingerprint: str
    basis: Basis
    user: str | None = None
    # It was served this workflow and followed it, so it is no independent discovery.
    followed: bool = False
    # A hash of the controls that it used, unless it was checked.
    path: str | None = None


class Proposal(Value):
    """What an inducer now holds for one id. With no workflow, it withdraws that id."""

    id: str
    workflow: Workflow | None
    # Bounded. Holds every run whose text could have shaped the workflow, so that `forget` can find it.
    sources: tuple[Source, ...] = ()
