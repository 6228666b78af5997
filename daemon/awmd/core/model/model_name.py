"""The one setting that the model client and learning share."""

from pydantic import BaseModel, Field


class ModelName(BaseModel):
    model: str | None = Field(None, description="The model's name. Unset, no model is ever called.")
