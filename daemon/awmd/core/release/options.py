"""How long a change stays on trial."""

from pydantic import BaseModel, Field


class ReleaseOptions(BaseModel):
    canary_seconds: float = Field(
        3600,
        gt=0,
        description="The longest that a change stays a canary. With no verdict, it then goes to all.",
    )
    watch_seconds: float = Field(
        7 * 86_400, gt=0, description="The longest that a published change is watched for harm."
    )
