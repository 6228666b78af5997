"""Settings of learning without a model."""

from typing import Literal

from pydantic import BaseModel, Field


class TaskOptions(BaseModel):
    induction: Literal["mined", "rule"] = Field(
        "mined",
        description="`mined` keeps one workflow for each task, with slots. `rule` keeps whole runs as they "
        "were typed, without invalid steps and duplicates, as the paper's rule induction does.",
    )
    max_workflows: int = Field(
        1000, ge=1, description="Tasks kept for a site. Past it, the longest unused age out."
    )
    literal_runs: int = Field(
        3,
        ge=2,
        le=6,
        description=(
            "With no recorded requests: the runs that must type one text before it is served as typed."
        ),
    )
    drift: bool = Field(
        True,
        description="Keep track records, repair drift and test new versions. Off, no way is ever taken to "
        "be gone, as in the paper.",
    )
