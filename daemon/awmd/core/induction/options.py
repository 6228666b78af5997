"""Settings of induction without a model."""

from typing import Literal

from pydantic import BaseModel, Field


class MiningOptions(BaseModel):
    induction: Literal["mined", "rule"] = Field(
        "mined",
        description="`mined` finds routines and makes slots. `rule` keeps whole runs as they were typed, "
        "without invalid steps and duplicates, as the paper's rule induction does.",
    )
    max_workflows: int = Field(
        1000, ge=1, description="Mined workflows kept for a site. Past it, the longest unused age out."
    )
    literal_runs: int = Field(
        3, ge=2, le=6, description="Independent runs that must type one value before it is served as typed."
    )
    drift: bool = Field(
        True,
        description="Keep track records, repair drift and test new versions. Off, memory only grows, as the "
        "paper's does.",
    )
